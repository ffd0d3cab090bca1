//! How the lanes of a vector reach memory, and which accesses can be made cheaper by a copy in the frame.

use crate::analysis::{Formulas, Slopes, Strides, Uniformity};
use crate::back::cpu::lane::LINE_BYTES;
use crate::ir::*;

/// Each takes a tile or a panel in the frame.
const MOST_COPIED: usize = 8;
/// In one vector loop, so many inner loops may have copies. Each takes several more loops to compile.
pub const MOST_COPYING_LOOPS: usize = 8;
/// A loop of fewer trips does not repay a copy.
const FEWEST_REUSES: u64 = 4;
/// A step of more bytes leaves lines of the cache unused, and the processor does not fetch ahead of it.
const NEAR_BYTES: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// All lanes have one element.
    Same,
    Consecutive,
    /// The lanes are a few elements apart, as the fields of neighbouring structs are.
    Interleaved,
    /// Each lane has a few neighbouring elements, anywhere.
    Run,
    /// Each lane walks along a row. Blocks of the rows are turned on their side.
    Transposed,
    /// It is read again and again, so it is first copied into whole vectors that follow each other.
    Packed,
    /// A gather or a scatter.
    Scattered,
}

/// Whether an index with this slope stays among lines that are at hand.
pub fn is_near(slope: Option<i64>, ty: Type) -> bool {
    slope.is_some_and(|slope| slope.unsigned_abs() * u64::from(ty.size()) <= NEAR_BYTES)
}

fn is_buffer(function: &Function, memory: Memory) -> bool {
    matches!(function.memory(memory).space, Space::Buffer(_))
}

/// Whether it is a `For` over `u32`s that all lanes go through together.
fn is_in_step(function: &Function, lanes: &Slopes, inst: &Inst) -> bool {
    inst.op.is_for()
        && function.ty(inst.args[0]) == Type::U32
        && !inst.controls().iter().any(|bound| lanes.varies(*bound))
}

/// How many of a region's instructions stand before any check. A load among those is safe to make early.
fn unchecked(region: &Region) -> usize {
    region.insts.iter().take_while(|inst| !inst.has_check()).count()
}

/// The positions, in a loop's body, of the accesses by which each lane walks along a row of its own.
pub fn transposable(function: &Function, lanes: &Slopes, looping: &Inst) -> Vec<usize> {
    if !is_in_step(function, lanes, looping) {
        return Vec::new();
    }
    let body = &looping.regions[0];
    let is_apart = |inst: &Inst| match inst.op {
        Op::Load(memory, ty) | Op::Store(memory, ty) => {
            is_buffer(function, memory)
                && ty.size() >= 4
                && lanes.get(inst.args[0]).is_none_or(|slope| slope.abs() > 1)
                && function.trips(looping).is_none_or(|trips| trips == 0 || trips >= u64::from(LINE_BYTES / ty.size()))
        }
        _ => false,
    };
    if !body.insts.iter().any(is_apart) {
        return Vec::new();
    }
    let counter = body.params[0];
    let trips = Uniformity::across_iterations(looping);
    let strides = Strides::within(function, body, &[counter], 1, |value| trips.varies(value));
    let formulas = Formulas::within(body);
    let unchecked = unchecked(body);
    let walks = |position: &usize| {
        let inst = &body.insts[*position];
        is_apart(inst)
            && (inst.op.written().is_some() || *position < unchecked)
            && strides.get(inst.args[0]) == Some(1)
            && formulas.is_made_of(inst.args[0], &[counter])
    };
    let walking: Vec<_> = (0..body.insts.len()).filter(walks).take(MOST_COPIED).collect();

    // Loads move up and stores down. So a row that is written must have one store, after all loads of that element.
    let written = body.written();
    let can_move = |position: &usize| {
        let Some((memory, _)) = body.insts[*position].op.access().filter(|(memory, _)| written.contains(memory)) else {
            return true;
        };
        let touches = |at: &usize| body.insts[*at].any(&|inst| inst.op.memories().any(|other| other == memory));
        let touching: Vec<_> = (0..body.insts.len()).filter(touches).collect();
        let model = &body.insts[*position];
        let is_alike = |at: &usize| {
            let inst = &body.insts[*at];
            walking.contains(at)
                && inst.args[0] == model.args[0]
                && inst.op.access() == model.op.access()
                && inst.op.written().is_some() == (Some(at) == touching.last())
        };
        touching.iter().all(is_alike)
    };
    walking.iter().copied().filter(can_move).collect()
}

/// The loads of an inner loop that are the same on every trip of an outer one.
pub struct Panel {
    /// The position of the inner loop in the outer one's body.
    pub looping: usize,
    /// Positions in the inner loop's body.
    pub loads: Vec<usize>,
}

/// Those that are worth a copy, since their lanes or their trips lie apart. `width` is that of the vectors, once it is chosen.
pub fn packable(function: &Function, lanes: &Slopes, outer: &Inst, width: Option<u32>) -> Vec<Panel> {
    if !is_in_step(function, lanes, outer)
        || function.trips(outer).is_some_and(|trips| (1..FEWEST_REUSES).contains(&trips))
    {
        return Vec::new();
    }
    let around = &outer.regions[0];
    // A loop that holds a check may still load before it.
    let safe = around.insts.iter().enumerate().take(unchecked(around) + 1);
    let inner_loops: Vec<_> = safe.filter(|(_, inst)| is_in_step(function, lanes, inst)).collect();
    if inner_loops.is_empty() {
        return Vec::new();
    }
    let formulas = Formulas::within(around);
    let written = around.written();
    let panel = |(looping, inner): (usize, &Inst)| {
        let body = &inner.regions[0];
        let trips = Slopes::of_loop(function, inner);
        let gains = |position: &usize| {
            let Inst { op: Op::Load(memory, ty), ref args, .. } = body.insts[*position] else { return false };
            let index = args[0];
            let is_a_panel = width.is_some_and(|width| trips.get(index) == Some(width.into()));
            let is_dense = lanes.get(index) == Some(1) && (is_a_panel || is_near(trips.get(index), ty));
            is_buffer(function, memory)
                && !written.contains(&memory)
                && lanes.get(index) != Some(0)
                && trips.varies(index)
                && !is_dense
                && formulas.is_made_of(index, &body.params[..1])
        };
        let loads: Vec<_> = (0..unchecked(body)).filter(gains).take(MOST_COPIED).collect();
        let has_fixed_bounds = inner.controls().iter().all(|bound| formulas.is_made_of(*bound, &[]));
        (has_fixed_bounds && !loads.is_empty()).then_some(Panel { looping, loads })
    };
    inner_loops.into_iter().filter_map(panel).collect()
}
