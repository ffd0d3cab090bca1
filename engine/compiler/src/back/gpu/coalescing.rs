//! What a kernel's accesses cost, depending on the index along which neighbouring threads lie. Memory serves
//! neighbouring elements in one transaction, and scattered ones in many.

use crate::analysis::{Access, Symbol, Uniformity, accesses};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// A stride up to this is between the fields of a struct, all of which are likely to be used.
const LONGEST_DENSE_STRIDE: i64 = 4;
/// A transaction holds this many numbers, of which a scattered access uses one.
const SCATTERED: u64 = 8;
/// What a loop counts for.
const USUAL_TRIPS: u64 = 16;

pub struct Traffic<'f> {
    accesses: Vec<Access<'f>>,
}

impl<'f> Traffic<'f> {
    pub fn of(function: &'f Function) -> Self {
        let mut accesses = accesses(function);
        accesses.retain(|access| matches!(function.memory(access.memory).space, Space::Buffer(_)));
        Self { accesses }
    }

    /// Of the accesses that `counts`, with threads along one of the indices of `looping`.
    pub fn cost(&self, looping: &Inst, position: usize, counts: impl Fn(&Access) -> bool) -> u64 {
        let body = &looping.regions[0];
        let index = body.params[position];
        let own = if looping.op.is_for() { Symbol::Trip(index) } else { Symbol::Value(index) };
        let moving = Uniformity::new(body, &[index], FxHashSet::default());
        let of_access = |access: &Access| {
            let is_moved = |symbol| symbol != own && matches!(symbol, Symbol::Value(value) if moving.varies(value));
            let stride = access.index.slope(own).filter(|_| !access.index.symbols().any(is_moved));
            let transactions = match stride.and_then(|stride| stride.as_constant()) {
                Some(0) => 0,
                Some(stride) if stride.abs() <= LONGEST_DENSE_STRIDE => 1,
                _ => SCATTERED,
            };
            // A part of a line that is stored must be read first.
            let passes = 1 + u64::from(access.writes());
            (transactions * passes).saturating_mul(USUAL_TRIPS.saturating_pow(access.nest.len() as u32))
        };
        self.accesses.iter().filter(|access| counts(access)).map(of_access).fold(0, u64::saturating_add)
    }
}

pub fn is_inside(access: &Access, looping: &Inst) -> bool {
    access.nest.iter().any(|axis| std::ptr::eq(axis.looping, looping))
}
