//! Maps a grid onto workgroups of threads, and `lanes` loops onto those threads.

use super::combine::Combiner;
use super::{Geometry, REDUCING_GROUPS, Schedule, coarsen, registers};
use crate::back::log;
use crate::back::reduce::{Accumulator, Reduction};
use crate::ir::{Calc::*, *};
use crate::passes::{SHARE_SCRATCH, TIDY, Tiling};
use crate::target::{GpuTarget, Subgroups};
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
    let (threads, tile) = match (kernel.grid().level, kernel.rank()) {
        (Level::Workgroups, _) => {
            let lanes = most_lanes(&kernel.function).clamp(FEWEST_THREADS.into(), MOST_THREADS.into());
            (lanes.next_power_of_two() as u32, [1; 3])
        }
        (_, 0) => (FEWEST_THREADS, [1; 3]),
        (_, 1) if let Some(threads) = kernel.choices.threads => (threads, [threads, 1, 1]),
        _ if let Some(threads) = kernel.choices.threads => (threads, [32, threads / 32, 1]),
        (_, 1) if reductions == 0 && kernel.grid().has_inner_loop() => (THREADS_FOR_LOOPS, [THREADS_FOR_LOOPS, 1, 1]),
        (_, 1) => (MOST_THREADS, [MOST_THREADS, 1, 1]),
        _ => (MOST_THREADS, [32, MOST_THREADS / 32, 1]),
    };
    Geometry { threads, tile, bundle: [1; 3], reductions }
}

/// Whether a GPU should start a thread for every iteration, so that none needs a loop over several.
pub fn has_thread_for_each(kernel: &Kernel, extents: &[u64]) -> bool {
    // Beside a loop of the kernel's own, that one costs little.
    if kernel.grid().has_inner_loop() {
        return false;
    }
    let geometry = plain_geometry(kernel);
    let groups = geometry.groups(extents);
    let is_covered = |(axis, extent): (usize, &u64)| *extent <= u64::from(groups[axis] * geometry.tile[axis]);
    geometry.reductions == 0 && extents.iter().rev().enumerate().all(is_covered)
}

pub fn schedule(kernel: &Kernel, target: &GpuTarget) -> Schedule {
    let GpuTarget { subgroups, vector_accesses, .. } = *target;
    let Grid { inst: grid, level, .. } = kernel.grid();
    let mut main = kernel.function.clone();
    let reductions = Reduction::within(&main, &main.body, false);
    let plain = plain_geometry(kernel);
    let bundle = if vector_accesses && level == Level::Grid { coarsen::factor(&main, grid) } else { 1 };
    let tiling = Tiling::of_grid(&main, grid);
    let rows = tiling.as_ref().map_or(1, |_| kernel.choices.rows.unwrap_or(TILE_ROWS));
    let geometry = Geometry { bundle: [bundle, rows, 1], ..plain };
    let threads = geometry.threads;
    let strides = !kernel.choices.thread_for_each;
    log::lower_prints(&mut main);
    let written = main.body.written();
    let private = registers::privatise(&mut main, threads);
    main.rebuild_grid(|b, grid| {
        let grid = if bundle > 1 { coarsen::bundle(b, grid, bundle) } else { grid };
        let grid = if let Some(tiling) = tiling.filter(|_| rows > 1) { tiling.apply(b, grid, rows) } else { grid };
        private.into_iter().for_each(|memory| b.effect(Op::Declare(memory), &[]));
        let combiner = Combiner::new(b, threads, subgroups);
        Thread { combiner, geometry, strides, written, accumulators: Vec::new() }.grid(b, grid, &reductions);
    });
    main.stage = Stage::Thread;
    TIDY.run(&mut main);
    SHARE_SCRATCH.run(&mut main);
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
    accumulators: Vec<Accumulator>,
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
            let position = builtin(b, Builtin::Group(axis));
            let count = builtin(b, Builtin::Groups(axis));
            let row = b.calc(Mul, [group, count]);
            group = b.calc(Add, [row, position]);
        }
        self.end(b, reductions, |b, slot, total| {
            let (partials, index) = partial(b, slot, b.ty(total), group);
            b.store(partials, index, total);
        });
    }

    fn begin(&mut self, b: &mut Builder, reductions: &[Reduction]) {
        for reduction in reductions {
            let identity = reduction.identity(b);
            self.accumulators.push(Accumulator { reduction: *reduction, memory: b.variable("partial", identity) });
        }
    }

    /// Has the first thread `deliver` the workgroup's total of each reduction.
    fn end(&mut self, b: &mut Builder, reductions: &[Reduction], deliver: impl Fn(&mut Builder, usize, Value)) {
        let ended = self.accumulators.split_off(self.accumulators.len() - reductions.len());
        let own = |Accumulator { reduction, memory }| (reduction.calc, b.get(memory, reduction.ty()));
        let values: Vec<_> = ended.into_iter().map(own).collect();
        self.combiner.combine_all(b, &values, deliver);
    }

    fn over_axes(&mut self, b: &mut Builder, axes: &[(Value, Value)], body: Vec<Inst>) {
        let [(index, extent), ref inner @ ..] = *axes else { return self.body(b, body) };
        let axis = inner.len();
        let tile = self.geometry.tile;
        let row = b.calc_int(Div, self.combiner.lane, tile[..axis].iter().product::<u32>());
        let within =
            if tile[axis] == self.geometry.threads && tile[axis] > 1 { row } else { b.calc_int(Rem, row, tile[axis]) };
        let group = builtin(b, Builtin::Group(axis as u8));
        let groups = builtin(b, Builtin::Groups(axis as u8));
        let corner = b.calc_int(Mul, group, tile[axis]);
        let stride = b.calc_int(Mul, groups, tile[axis]);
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
                    let Accumulator { reduction, memory } = Accumulator::of(&self.accumulators, &inst);
                    let first = b.word(0);
                    reduction.accumulate(b, memory, first, inst.args[1]);
                }
                Op::Broadcast(memory, ty) if !self.written.contains(&memory) => {
                    b.push(Inst { op: Op::Load(memory, ty), ..inst })
                }
                Op::Broadcast(memory, access) => {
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
        let count = lane_count(b, &inst).min(u32::MAX.into()) as u32;
        let lane = self.combiner.lane;
        let body = inst.regions.remove(0);
        let reductions = Reduction::within(b, &body, true);
        let is_shared_buffer =
            |memory| self.written.contains(&memory) && matches!(b.memory(memory).space, Space::Buffer(_));
        let orders_buffers = body.any(&|inst| inst.op.access().is_some_and(|(memory, _)| is_shared_buffer(memory)));
        self.begin(b, &reductions);
        let end = b.word(count);
        let threads = self.geometry.threads;
        let run = |b: &mut Builder, mut rest: Value| {
            for (position, index) in body.params.iter().enumerate().rev() {
                let extent = inst.args[position];
                let along_axis = if position == 0 { rest } else { b.calc(Rem, [rest, extent]) };
                b.replace(*index, along_axis);
                rest = b.calc(Div, [rest, extent]);
            }
            self.body(b, body.insts);
        };
        if count > threads {
            let index = b.new_value(Type::U32);
            let stride = b.word(threads);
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
    let cell = b.new_memory("broadcast", Space::Workgroup, ty.size());
    let lane = builtin(b, Builtin::Lane);
    let zero = b.word(0);
    let is_first = b.calc(Eq, [lane, zero]);
    b.when(is_first, |b| {
        let value = compute(b);
        b.set(cell, value);
    });
    b.value(Op::Broadcast(cell, ty), &[zero], ty)
}

/// A loop of `index` from `first` to `end`. It tests the distance left, since `index + stride` may wrap.
fn strided(b: &mut Builder, index: Value, first: Value, end: Value, stride: Value, body: impl FnOnce(&mut Builder)) {
    b.span = crate::Span::default();
    let starts = b.calc(Lt, [first, end]);
    let more = b.new_named(Type::Bool, "more");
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

fn finishing(kernel: &Function, reductions: &[Reduction], subgroups: Subgroups) -> Function {
    let mut b = Builder::new(kernel.clone());
    b.name = format!("{}_finish", kernel.name).into();
    let count = b.new_named(Type::U32, "groups");
    let mut combiner = Combiner::new(&mut b, Geometry::FINISH_THREADS, subgroups);
    let start = |reduction: &Reduction| {
        let identity = reduction.identity(&mut b);
        b.variable("total", identity)
    };
    let totals: Vec<_> = reductions.iter().map(start).collect();
    let zero = b.word(0);
    let stride = b.word(Geometry::FINISH_THREADS);
    let group = b.new_named(Type::U32, "group");
    strided(&mut b, group, combiner.lane, count, stride, |b| {
        for (slot, reduction) in reductions.iter().enumerate() {
            let (partials, index) = partial(b, slot, reduction.ty(), group);
            let value = b.load(partials, reduction.ty(), index);
            reduction.accumulate(b, totals[slot], zero, value);
        }
    });
    let own = |(reduction, total): (&Reduction, Memory)| (reduction.calc, b.get(total, reduction.ty()));
    let values: Vec<_> = reductions.iter().zip(totals).map(own).collect();
    combiner.combine_all(&mut b, &values, |b, slot, total| reductions[slot].finish(b, total));
    let mut function = b.finish(&[count], &[]);
    function.stage = Stage::Thread;
    TIDY.run(&mut function);
    function
}
