//! Whether a kernel is faster one iteration at a time.
//!
//! Where each iteration walks through a stretch of memory of its own, as through a row of a sparse matrix, a vector of
//! iterations gathers at every step and waits for its longest. Scalar code reads each stretch in order.

use crate::analysis::Uniformity;
use crate::ir::*;
use rustc_hash::FxHashSet;

/// A gathered element costs about as much as this many operations save.
const OPERATIONS_PER_GATHER: usize = 8;

pub fn outweigh_vectors(function: &Function) -> bool {
    let grid = function.grid();
    let (Level::Grid, Some(&last_index)) = (grid.level, grid.body.params.last()) else { return false };
    let uniformity = Uniformity::new(grid.body, &[last_index], FxHashSet::default());
    let mut gathers = 0;
    let mut operations = 0;
    grid.body.walk(&mut |inst| {
        if inst.op.is_for() && uniformity.varies(inst.args[0]) {
            inst.regions[0].walk(&mut |inner| match inner.op.access() {
                Some((memory, _)) if function.memory(memory).bytes == 0 && uniformity.varies(inner.args[0]) => {
                    gathers += 1
                }
                _ => operations += usize::from(matches!(inner.op, Op::Calc(_))),
            });
        }
    });
    operations < OPERATIONS_PER_GATHER * gathers
}
