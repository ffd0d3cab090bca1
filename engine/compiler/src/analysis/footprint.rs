//! What a kernel does to each buffer: the ground for fusing launches, reordering them and sparing copies.

use super::{Access, accesses};
use crate::ir::*;
use crate::{Kernel, limits};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// A longer loop gains little from sparing a trip to memory.
const MOST_FUSED_INSTRUCTIONS: usize = 500;

#[derive(Clone, Debug)]
pub struct Footprint {
    /// In the order of the buffers' numbers.
    pub uses: Vec<Usage>,
    pub prints: bool,
    /// Whether it is one short parallel loop with no loop inside.
    pub can_fuse: bool,
    rounding: Rounding,
}

#[derive(Clone, Debug)]
pub struct Usage {
    pub buffer: u32,
    pub reads: bool,
    pub writes: bool,
    reach: Reach,
    /// Each iteration overwrites so many bytes, one block after the other, and nothing reads them.
    pub replaces: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
enum Reach {
    /// Each iteration stays in its own block of so many bytes.
    Block(u64),
    /// These bytes, whatever the iteration.
    Fixed(Vec<Range<u64>>),
    Anywhere,
}

impl Footprint {
    pub fn of(kernel: &Kernel) -> Self {
        let function = &kernel.function;
        let grid = function.grid();
        let index = grid.body.params.first().copied().filter(|_| grid.level == Level::Grid && grid.rank() == 1);
        let accesses = limits::with_deep_stack(|| accesses(function));
        let mut uses: Vec<Usage> = Vec::new();
        for access in &accesses {
            let Space::Buffer(buffer) = function.memory(access.memory).space else { continue };
            let position = uses.partition_point(|usage| usage.buffer < buffer);
            if uses.get(position).is_none_or(|usage| usage.buffer != buffer) {
                let is_of_buffer = |other: &&Access| function.memory(other.memory).space == Space::Buffer(buffer);
                uses.insert(position, Usage::of(buffer, &Vec::from_iter(accesses.iter().filter(is_of_buffer)), index));
            }
        }
        let prints = grid.body.any(&|inst| matches!(inst.op, Op::Print(_)));
        let is_short = grid.body.size() <= MOST_FUSED_INSTRUCTIONS && !grid.has_inner_loop();
        Self { uses, prints, can_fuse: index.is_some() && is_short && !prints, rounding: grid.origin.rounding }
    }

    pub fn of_buffer(&self, buffer: u32) -> Option<&Usage> {
        self.uses.iter().find(|usage| usage.buffer == buffer)
    }

    /// Whether the two give the same in either order.
    pub fn commutes_with(&self, other: &Footprint) -> bool {
        !(self.prints || other.prints) && self.conflicts(other).next().is_none()
    }

    /// Whether each iteration of `later` needs only the same iteration of this to have run.
    pub fn fuses_with(&self, later: &Footprint) -> bool {
        let are_aligned = |[first, second]: [&Reach; 2]| matches!(first, Reach::Block(_)) && first == second;
        self.can_fuse && later.can_fuse && self.rounding == later.rounding && self.conflicts(later).all(are_aligned)
    }

    /// How far each of the two reaches in the buffers where one may write what the other touches.
    fn conflicts<'f>(&'f self, other: &'f Footprint) -> impl Iterator<Item = [&'f Reach; 2]> {
        self.uses.iter().filter_map(|first| {
            let second = other.of_buffer(first.buffer)?;
            let conflicts = (first.writes || second.writes) && first.reach.may_overlap(&second.reach);
            conflicts.then_some([&first.reach, &second.reach])
        })
    }
}

impl Usage {
    /// `index` is that of a grid with one axis.
    fn of(buffer: u32, accesses: &[&Access], index: Option<Value>) -> Self {
        let reach = accesses.iter().map(|access| Reach::of(access, index)).reduce(Reach::joined);
        let reach = reach.unwrap_or(Reach::Anywhere);
        let reads = accesses.iter().any(|access| access.reads());
        let surely_made = accesses.iter().filter(|access| access.nest.len() == 1 && access.guards.is_empty());
        let places: FxHashSet<Range<u64>> = surely_made.map(|access| bytes_from_constant(access)).collect();
        let stored = places.iter().map(|bytes| bytes.end - bytes.start).sum();
        let replaces = (!reads && reach == Reach::Block(stored)).then_some(stored);
        Self { buffer, reads, writes: accesses.iter().any(|access| access.writes()), reach, replaces }
    }
}

impl Reach {
    fn of(access: &Access, index: Option<Value>) -> Self {
        match index.and_then(|index| access.index.place_in_block(index)) {
            Some(place) => Self::Block(u64::from(place.size) * u64::from(access.ty.size())),
            None if access.index.as_constant().is_some() => Self::Fixed(Vec::from([bytes_from_constant(access)])),
            None => Self::Anywhere,
        }
    }

    fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Fixed(mut all), Self::Fixed(more)) => {
                all.extend(more);
                Self::Fixed(all)
            }
            (first, second) if first == second => first,
            _ => Self::Anywhere,
        }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let (Self::Fixed(first), Self::Fixed(second)) = (self, other) else { return true };
        first.iter().any(|first| second.iter().any(|second| first.start < second.end && second.start < first.end))
    }
}

/// The bytes that the access touches when every symbol of its index is zero.
fn bytes_from_constant(access: &Access) -> Range<u64> {
    let size = u64::from(access.ty.size());
    let start = u64::from(access.index.constant() as u32) * size;
    start..start + size
}
