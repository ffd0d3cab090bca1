//! Gives a grid the axes that are worth scheduling, whichever loops the source has marked.

use crate::ir::*;
use crate::passes::{self, HOIST, TIDY};
use rustc_hash::FxHashSet;

const MOST_AXES: usize = 4;
/// An axis of so few iterations, such as the channels of a pixel, is written out in the body.
const SHORT_AXIS: u64 = 4;
/// So is an inner loop of this many, once the launch has told its bounds.
const SHORT_LOOP: u32 = 8;

pub struct Axes {
    /// For each axis of the grid, its position among the launch's. One that was a serial loop has none.
    pub in_launch: Vec<Option<usize>>,
    pub launch_rank: usize,
}

/// Writes out the short axes and loops of a kernel.
pub fn unroll_short(kernel: &mut Function) -> Axes {
    let grid = kernel.grid();
    let launch_rank = grid.rank();
    let is_short = |extent: &Value| kernel.constant(*extent).is_some_and(|extent| extent <= SHORT_AXIS);
    let mut short: Vec<_> = grid.inst.args.iter().map(is_short).collect();
    if grid.level != Level::Grid || !short.contains(&false) {
        short.fill(false);
    }
    kernel.rebuild_grid(|b, mut grid| {
        for axis in (0..launch_rank).rev().filter(|axis| short[*axis]) {
            let mut body = std::mem::take(&mut grid.regions[0]);
            let mut others = std::mem::take(&mut body.params);
            body.params.push(others.remove(axis));
            let bounds = [b.word(0), grid.args.remove(axis)];
            b.span = grid.span;
            grid.regions[0] = b.region(&others, |b| _ = b.emit(Op::For(Order::Any), &bounds, &[], vec![body]));
        }
        b.push(grid);
    });
    kernel
        .rewrite(|b, inst| if inst.op.is_for() { passes::unroll_if_short(b, inst, SHORT_LOOP) } else { b.push(inst) });
    TIDY.run(kernel);
    HOIST.run(kernel);
    Axes { in_launch: (0..launch_rank).filter(|axis| !short[*axis]).map(Some).collect(), launch_rank }
}

/// Makes an axis of each `free` loop that the grid's body ends with, if its bounds are the same for all.
pub fn absorb_loops(kernel: &mut Function, axes: &mut Axes, free: &FxHashSet<Value>) {
    if kernel.grid().level != Level::Grid || axes.launch_rank == 0 {
        return;
    }
    let written = kernel.body.written();
    let can_absorb = |b: &Builder, body: &Region| {
        let Some((inner, before)) = body.insts.split_last() else { return false };
        let defined: FxHashSet<_> = body.definitions().collect();
        inner.op.is_for()
            && free.contains(&inner.regions[0].params[0])
            && inner.results.is_empty()
            && b.ty(inner.args[0]) == Type::U32
            && (inner.op.is_parallel() || !inner.has_check())
            && !inner.args.iter().any(|bound| defined.contains(bound))
            && before.iter().all(|inst| is_repeatable(inst, &written))
    };
    kernel.rebuild_grid(|b, mut grid| {
        while grid.args.len() < MOST_AXES && can_absorb(b, &grid.regions[0]) {
            let body = &mut grid.regions[0];
            let mut inner = body.insts.pop().expect("it was found above");
            let Region { params, insts, .. } = inner.regions.remove(0);
            grid.args.push(b.distance(inner.args[0], inner.args[1]));
            let name = b.name_of(params[0]).cloned().unwrap_or_default();
            let index = b.new_named(Type::U32, &name);
            body.params.push(index);
            let args = [index, inner.args[0]][..].into();
            body.insts.push(Inst { op: Op::Calc(Calc::Add), args, results: params, ..inner });
            body.insts.extend(insts);
            axes.in_launch.push(None);
        }
        b.push(grid);
    });
}

/// Whether an instruction gives the same again, at any later time.
pub(super) fn is_repeatable(inst: &Inst, written: &FxHashSet<Memory>) -> bool {
    inst.op.is_pure() || matches!(inst.op, Op::Load(memory, _) if !written.contains(&memory))
}
