//! Whether a kernel is faster one iteration at a time.
//!
//! Where each iteration walks through a stretch of memory of its own, as through a row of a sparse matrix, a vector of
//! iterations gathers at every step and waits for its longest. Scalar code reads each stretch in order. Updates of a
//! shared array and marks against races are made lane by lane in any case, so with those less is left to gain.

use crate::analysis::{Strides, Uniformity};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// A gathered element costs about as much as this many operations save.
const OPERATIONS_PER_GATHER: usize = 8;
/// So does a mark, or a gathered element that must be taken out of its vector again for an update.
const OPERATIONS_PER_LANE_BY_LANE: usize = 16;
/// With more scatters than this, vectors gain nothing and take seconds to compile.
const MOST_SCATTERS: usize = 32;

pub fn outweigh_vectors(function: &Function) -> bool {
    let grid = function.grid();
    let (Level::Grid, Some(&last_index)) = (grid.level, grid.body.params.last()) else { return false };
    let uniformity = Uniformity::new(grid.body, &[last_index], FxHashSet::default());
    let strides = Strides::within(function, grid.body, &[last_index], 1, |value| uniformity.varies(value));
    let is_varying_in_buffer = |inst: &Inst| {
        inst.op.access().is_some_and(|(memory, _)| function.memory(memory).bytes == 0)
            && uniformity.varies(inst.args[0])
    };
    let is_scattered = |inst: &Inst| is_varying_in_buffer(inst) && strides.get(inst.args[0]).is_none();

    let mut walking_gathers = 0;
    let mut walking_operations = 0;
    grid.body.walk(&mut |inst| {
        if inst.op.is_for() && uniformity.varies(inst.args[0]) {
            walking_gathers += count(&inst.regions[0], is_varying_in_buffer);
            walking_operations += count(&inst.regions[0], |inner| matches!(inner.op, Op::Calc(_)));
        }
    });
    let scatters = count(grid.body, |inst| matches!(inst.op, Op::Store(..)) && is_scattered(inst));
    let mut lane_by_lane =
        count(grid.body, |inst| matches!(inst.op, Op::Atomic(.., Atomic::Swap | Atomic::Update(Calc::Or))));
    if grid.body.any(&|inst| matches!(inst.op, Op::Update(..))) {
        lane_by_lane += count(grid.body, |inst| matches!(inst.op, Op::Load(..)) && is_scattered(inst));
    }
    let size = grid.body.size();
    walking_operations < OPERATIONS_PER_GATHER * walking_gathers
        || size < OPERATIONS_PER_LANE_BY_LANE * lane_by_lane
        || scatters > MOST_SCATTERS && size < OPERATIONS_PER_GATHER * scatters
}

fn count(region: &Region, test: impl Fn(&Inst) -> bool) -> usize {
    let mut count = 0;
    region.walk(&mut |inst| count += usize::from(test(inst)));
    count
}
