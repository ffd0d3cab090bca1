//! Updates of an outer variable in short loops over its elements. Those are unrolled, since an element with a constant
//! index is reduced in registers, and any other in memory.

use crate::analysis::Uniformity;
use crate::ir::*;
use crate::passes;
use rustc_hash::FxHashSet;

const MOST_TRIPS: u32 = 64;
/// The bounds of `for column in row..3` are constants only once the loop around it is unrolled.
const ROUNDS: usize = 3;

/// The memories from outside that a parallel loop writes.
pub fn outer_written(parallel: &Inst) -> FxHashSet<Memory> {
    &parallel.regions[0].written() - &parallel.declared()
}

/// The variables from outside that a parallel loop writes.
pub fn outer_variables(function: &Function, parallel: &Inst) -> FxHashSet<Memory> {
    outer_written(parallel).into_iter().filter(|memory| function.memory(*memory).space == Space::Local).collect()
}

/// `for axis in 0..3 { total[axis] += … }` in a parallel loop is three reductions.
pub fn unroll_within(b: &mut Builder, parallel: &mut Inst) {
    let outer = outer_variables(b, parallel);
    let is_write = |inst: &Inst| inst.op.written().is_some_and(|memory| outer.contains(&memory));
    for _ in 0..if outer.is_empty() { 0 } else { ROUNDS } {
        b.rebuild_regions(parallel, |b, insts| {
            b.rewrite(insts, &mut |b, inner| match inner.op.is_for() && indexes_by_counter(&inner, is_write) {
                true => passes::unroll_if_short(b, inner, MOST_TRIPS),
                false => b.push(inner),
            });
        });
    }
}

/// So is that loop around the parallel one.
pub fn unroll_around(function: &mut Function) {
    function.rewrite(|b, inst| {
        let mut indices = Vec::new();
        if inst.op.is_for() {
            inst.walk(&mut |inner| indices.extend(common_indices(b, inner)));
        }
        let is_update = |inner: &Inst| matches!(inner.op, Op::Store(..)) && indices.contains(&inner.args[0]);
        match !indices.is_empty() && indexes_by_counter(&inst, is_update) {
            true => passes::unroll_if_short(b, inst, MOST_TRIPS),
            false => b.push(inst),
        }
    });
}

/// The indices at which every iteration of a grid stores into a variable.
fn common_indices(function: &Function, parallel: &Inst) -> Vec<Value> {
    let mut indices = Vec::new();
    // One lane often works on a workgroup's array for all.
    if matches!(parallel.op, Op::Parallel(level, _) if level != Level::Lanes) {
        let outer = outer_variables(function, parallel);
        parallel.walk(&mut |inst| {
            let is_indexed = matches!(inst.op, Op::Store(memory, _) if outer.contains(&memory));
            indices.extend(inst.args.first().filter(|index| is_indexed && function.constant(**index).is_none()));
        });
    }
    if !indices.is_empty() {
        let uniformity = Uniformity::across_iterations(parallel);
        indices.retain(|index| !uniformity.varies(*index));
    }
    indices
}

/// Whether a `For` holds a write whose index is computed from its counter.
fn indexes_by_counter(looping: &Inst, is_write: impl Fn(&Inst) -> bool) -> bool {
    let mut derived = FxHashSet::from_iter([looping.regions[0].params[0]]);
    let mut found = false;
    looping.walk(&mut |inst| {
        if inst.op.is_pure() && inst.args.iter().any(|arg| derived.contains(arg)) {
            derived.extend(&inst.results);
        }
        found |= is_write(inst) && derived.contains(&inst.args[0]);
    });
    found
}
