//! Maps a grid onto workgroups of threads, and `lanes` loops onto those threads.

use super::combine::Combiner;
use super::{Geometry, REDUCING_GROUPS, Schedule, coarsen, registers};
use crate::back::log;
use crate::back::reduce::Reduction;
use crate::ir::{Calc::*, *};
use crate::passes::{self, TIDY, Tiling};
use crate::target::GpuTarget;
use crate::{Buffer, Kernel};
use rustc_hash::FxHashSet;

/// lavapipe runs the unused lanes of a smaller workgroup through its loops, which may then never end.
const FEWEST_THREADS: u32 = 32;
const MOST_THREADS: u32 = 256;
/// Long iterations are often few, and small workgroups spread those over more of the GPU.
const THREADS_FOR_LOOPS: u32 = 64;
const TILE_ROWS: u32 = 4;

/// The geometry of a launch whose threads take one iteration at a time.
fn plain_geometry(kernel: &Kernel) -> Geometry {
    let reductions = Reduction::within(&kernel.function, &kernel.function.body, false).len() as u32;
    let (threads, tile) = match (kernel.level_and_origin().0, kernel.rank()) {
        (Level::Workgroups, _) => {
            let lanes = most_lanes(&kernel.function).clamp(FEWEST_THREADS.into(), MOST_THREADS.into());
            (lanes.next_power_of_two() as u32, [1; 3])
        }
        (_, 0) => (FEWEST_THREADS, [1; 3]),
        (_, 1) if let Some(threads) = kernel.choices.threads => (threads, [threads, 1, 1]),
        _ if let Some(threads) = kernel.choices.threads => (threads, [32, threads / 32, 1]),
        (_, 1) if reductions == 0 && kernel.grid().regions[0].any(&|inst| inst.op.is_loop()) => {
            (THREADS_FOR_LOOPS, [THREADS_FOR_LOOPS, 1, 1])
        }
        (_, 1) => (MOST_THREADS, [MOST_THREADS, 1, 1]),
        _ => (MOST_THREADS, [32, MOST_THREADS / 32, 1]),
    };
    Geometry { threads, tile, bundle: [1; 3], reductions }
}

/// Whether a GPU should start a thread for every iteration, so that none needs a loop over several.
pub fn has_thread_for_each(kernel: &Kernel, extents: &[u64]) -> bool {
    // Beside a loop of the kernel's own, that one costs little.
    if kernel.grid().regions[0].any(&|inst| inst.op.is_loop()) {
        return false;
    }
    let geometry = plain_geometry(kernel);
    let mut axes = extents.iter().rev().zip(geometry.groups(extents)).zip(geometry.tile);
    geometry.reductions == 0 && axes.all(|((extent, groups), tile)| *extent <= u64::from(groups * tile))
}

pub fn schedule(kernel: &Kernel, target: &GpuTarget) -> Schedule {
    let GpuTarget { subgroups, vector_accesses, .. } = *target;
    let (level, _) = kernel.level_and_origin();
    let mut main = kernel.function.clone();
    let (reductions, plain) = (Reduction::within(&main, &main.body, false), plain_geometry(kernel));
    let bundle = if vector_accesses && level == Level::Grid { coarsen::factor(&main, kernel.grid()) } else { 1 };
    let tiling = Tiling::of(&main, kernel.grid());
    let rows = tiling.as_ref().map_or(1, |_| kernel.choices.rows.unwrap_or(TILE_ROWS));
    let geometry = Geometry { bundle: [bundle, rows, 1], ..plain };
    let (threads, strides) = (geometry.threads, !kernel.choices.thread_for_each);
    log::lower_prints(&mut main);
    let (written, private) = (main.body.written(), registers::privatise(&mut main, threads));
    main.rebuild(|b, mut insts| {
        let grid = insts.pop().expect("a kernel ends with its grid");
        b.extend(insts);
        let grid = if bundle > 1 { coarsen::bundle(b, grid, bundle) } else { grid };
        let grid = if let Some(tiling) = tiling.filter(|_| rows > 1) { tiling.apply(b, grid, rows) } else { grid };
        private.into_iter().for_each(|memory| b.effect(Op::Declare(memory), &[]));
        let combiner = Combiner::new(b, threads, subgroups);
        Thread { combiner, geometry, strides, written, accumulators: Vec::new() }.grid(b, grid, &reductions);
    });
    passes::run(&mut main, TIDY);
    let finish = (!reductions.is_empty()).then(|| finishing(&kernel.function, &reductions, subgroups));
    Schedule { main, finish, geometry }
}

pub(super) fn lane_count(function: &Function, lanes: &Inst) -> u64 {
    lanes.args.iter().fold(1, |product: u64, extent| product.saturating_mul(function.constant(*extent).unwrap_or(1)))
}

fn most_lanes(function: &Function) -> u64 {
    let mut most = 1;
    function.body.walk(&mut |inst| {
        if let Op::Parallel(Level::Lanes, _) = inst.op {
            most = most.max(lane_count(function, inst));
        }
    });
    most
}

struct Thread {
    combiner: Combiner,
    geometry: Geometry,
    /// Whether a thread may have to take further iterations, a whole launch's width apart.
    strides: bool,
    written: FxHashSet<Memory>,
    accumulators: Vec<(Reduction, Memory)>,
}

impl Thread {
    fn grid(&mut self, b: &mut Builder, mut grid: Inst, reductions: &[Reduction]) {
        let Region { params, insts, .. } = grid.regions.remove(0);
        self.begin(b, reductions);
        let axes: Vec<_> = params.into_iter().zip(grid.args).collect();
        let is_needed = if axes.is_empty() { b.calc_int(Eq, self.combiner.lane, 0) } else { b.bits(Type::Bool, 1) };
        b.when(is_needed, |b| self.over_axes(b, &axes, insts));
        if reductions.is_empty() {
            return;
        }
        let mut group = b.word(0);
        for axis in (0..axes.len() as u8).rev() {
            let (own, count) = (builtin(b, Builtin::Group(axis)), builtin(b, Builtin::Groups(axis)));
            let row = b.calc(Mul, [group, count]);
            group = b.calc(Add, [row, own]);
        }
        self.end(b, reductions, |b, slot, total| {
            let (partials, index) = partial(b, slot, b.ty(total), group);
            b.store(partials, index, total);
        });
    }

    fn begin(&mut self, b: &mut Builder, reductions: &[Reduction]) {
        for reduction in reductions {
            let identity = reduction.identity(b);
            self.accumulators.push((*reduction, b.variable("partial", identity)));
        }
    }

    /// Has the first thread `deliver` the workgroup's total of each reduction.
    fn end(&mut self, b: &mut Builder, reductions: &[Reduction], deliver: impl Fn(&mut Builder, usize, Value)) {
        let own = self.accumulators.split_off(self.accumulators.len() - reductions.len());
        for (slot, (reduction, accumulator)) in own.into_iter().enumerate() {
            let value = b.get(accumulator, reduction.ty());
            self.combiner.combine(b, reduction.calc, value, |b, total| deliver(b, slot, total));
        }
    }

    fn over_axes(&mut self, b: &mut Builder, axes: &[(Value, Value)], body: Vec<Inst>) {
        let Some((&(index, extent), inner)) = axes.split_first() else { return self.body(b, body) };
        let (axis, tile) = (inner.len(), self.geometry.tile);
        let row = b.calc_int(Div, self.combiner.lane, tile[..axis].iter().product::<u32>());
        let within =
            if tile[axis] == self.geometry.threads && tile[axis] > 1 { row } else { b.calc_int(Rem, row, tile[axis]) };
        let (group, groups) = (builtin(b, Builtin::Group(axis as u8)), builtin(b, Builtin::Groups(axis as u8)));
        let (corner, stride) = (b.calc_int(Mul, group, tile[axis]), b.calc_int(Mul, groups, tile[axis]));
        let first = b.calc(Add, [corner, within]);
        if self.strides {
            return strided(b, index, first, extent, stride, |b| self.over_axes(b, inner, body));
        }
        b.replace(index, first);
        let exists = b.calc(Lt, [first, extent]);
        b.when(exists, |b| self.over_axes(b, inner, body));
    }

    fn body(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            match inst.op {
                Op::Parallel(..) => self.lanes(b, inst),
                Op::Reduce(..) => {
                    let own = self.accumulators.iter().rfind(|own| Some(own.0) == Reduction::of(&inst));
                    let ((reduction, accumulator), first) = (own.expect("every reduction has begun"), b.word(0));
                    reduction.accumulate(b, *accumulator, first, inst.args[1]);
                }
                Op::Fetch(memory, ty) if !self.written.contains(&memory) => {
                    b.push(Inst { op: Op::Load(memory, ty), ..inst })
                }
                Op::Fetch(memory, access) => {
                    let ty = b.ty(inst.results[0]);
                    let value = broadcast(b, ty, |b| b.value(Op::Load(memory, access), &inst.args, ty));
                    b.replace(inst.results[0], value);
                    // The broadcast orders only workgroup memory, and a lane may go on to write this element.
                    if matches!(b.memory(memory).space, Space::Buffer(_)) {
                        b.effect(Op::Barrier(true), &[]);
                    }
                }
                _ => {
                    b.rebuild_regions(&mut inst, |b, insts| self.body(b, insts));
                    b.push(inst);
                }
            }
        }
        b.span = crate::Span::default();
    }

    fn lanes(&mut self, b: &mut Builder, mut inst: Inst) {
        let (count, lane) = (lane_count(b, &inst).min(u32::MAX.into()) as u32, self.combiner.lane);
        let body = inst.regions.remove(0);
        let reductions = Reduction::within(b, &body, true);
        let is_shared_buffer =
            |memory| self.written.contains(&memory) && matches!(b.memory(memory).space, Space::Buffer(_));
        let orders_buffers = body.any(&|inst| inst.op.access().is_some_and(|(memory, _)| is_shared_buffer(memory)));
        self.begin(b, &reductions);
        let (end, threads) = (b.word(count), self.geometry.threads);
        let run = |b: &mut Builder, mut rest: Value| {
            for (position, (index, extent)) in body.params.iter().zip(&inst.args).enumerate().rev() {
                let own = if position == 0 { rest } else { b.calc(Rem, [rest, *extent]) };
                b.replace(*index, own);
                rest = b.calc(Div, [rest, *extent]);
            }
            self.body(b, body.insts);
        };
        if count > threads {
            let (index, stride) = (b.new_value(Type::U32), b.word(threads));
            strided(b, index, lane, end, stride, |b| run(b, index));
        } else {
            let is_active = if count == threads { b.bits(Type::Bool, 1) } else { b.calc(Lt, [lane, end]) };
            b.when(is_active, |b| run(b, lane));
        }
        self.end(b, &reductions, |b, slot, total| reductions[slot].finish(b, total));
        b.effect(Op::Barrier(orders_buffers), &[]);
    }
}

pub(super) fn builtin(b: &mut Builder, builtin: Builtin) -> Value {
    b.value(Op::Builtin(builtin), &[], Type::U32)
}

/// The value that the first thread computes, in every thread.
pub(super) fn broadcast(b: &mut Builder, ty: Type, compute: impl FnOnce(&mut Builder) -> Value) -> Value {
    let (cell, lane, zero) =
        (b.new_memory("broadcast", Space::Workgroup, ty.size()), builtin(b, Builtin::Lane), b.word(0));
    let is_first = b.calc(Eq, [lane, zero]);
    b.when(is_first, |b| {
        let value = compute(b);
        b.set(cell, value);
    });
    b.value(Op::Fetch(cell, ty), &[zero], ty)
}

/// A loop of `index` from `first` to `end`. It tests the distance left, since `index + stride` may wrap.
fn strided(b: &mut Builder, index: Value, first: Value, end: Value, stride: Value, body: impl FnOnce(&mut Builder)) {
    b.span = crate::Span::default();
    let (starts, more) = (b.calc(Lt, [first, end]), b.new_named(Type::Bool, "more"));
    b.open();
    b.effect(Op::While, &[more]);
    body(b);
    let left = b.calc(Sub, [end, index]);
    let next = [b.calc(Lt, [stride, left]), b.calc(Add, [index, stride])];
    let region = b.close(&[more, index], &next);
    b.emit(Op::Loop, &[starts, first], &[], vec![region]);
}

/// Where a workgroup's result for one reduction lies.
fn partial(b: &mut Builder, slot: usize, ty: Type, group: Value) -> (Memory, Value) {
    let start = slot as u32 * REDUCING_GROUPS * (8 / ty.size());
    (b.buffer("partials", Buffer::PARTIALS), b.calc_int(Add, group, start))
}

fn finishing(kernel: &Function, reductions: &[Reduction], subgroups: bool) -> Function {
    let mut b = Builder::new(kernel.clone());
    b.name = format!("{}_finish", kernel.name).into();
    let (count, mut combiner) =
        (b.new_named(Type::U32, "groups"), Combiner::new(&mut b, Geometry::FINISH_THREADS, subgroups));
    for (slot, reduction) in reductions.iter().enumerate() {
        let (identity, zero, stride) = (reduction.identity(&mut b), b.word(0), b.word(Geometry::FINISH_THREADS));
        let (total, group) = (b.variable("total", identity), b.new_named(Type::U32, "group"));
        strided(&mut b, group, combiner.lane, count, stride, |b| {
            let (partials, index) = partial(b, slot, reduction.ty(), group);
            let value = b.load(partials, reduction.ty(), index);
            reduction.accumulate(b, total, zero, value);
        });
        let value = b.get(total, reduction.ty());
        combiner.combine(&mut b, reduction.calc, value, |b, total| reduction.finish(b, total));
    }
    let mut function = b.finish(&[count], &[]);
    passes::run(&mut function, TIDY);
    function
}
