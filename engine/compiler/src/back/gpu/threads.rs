//! Maps a grid onto workgroups of threads, and `lanes` loops onto those threads.

use super::combine::Combiner;
use super::geometry::{MOST_GROUPS, REDUCING_GROUPS};
use super::layout::{Coverage, Layout, Mapping};
use super::spreading::{Spread, spreadable};
use super::team::Teamwork;
use super::tiles::Product;
use super::{Geometry, Nest, Step, coarsen, copies, registers};
use crate::back::reduce::{Accumulator, Reduction};
use crate::ir::{Calc::*, *};
use crate::passes::{DEAD_CODE, SHARE_SCRATCH, TIDY, Tiling};
use crate::target::{GpuTarget, Matrices, Subgroups};
use crate::{Buffer, Choices};
use rustc_hash::{FxHashMap, FxHashSet};

/// The rows that a thread takes of a grid that has no tiles in workgroup memory, where rows share loads.
const ROWS_IN_REGISTERS: u32 = 4;

/// The step that runs a grid, and the one that finishes its reductions if it has any.
pub(super) fn steps(nest: Nest, layout: &Layout, choices: Choices, target: &GpuTarget) -> Vec<Step> {
    let Nest { mut function, mut extents, partial_bytes } = nest;
    let reductions = Reduction::within(&function, &function.body, false);
    let finish = (!reductions.is_empty()).then(|| finishing(&function, &reductions, target.subgroups));
    let contended = if layout.copies.is_some() { copies::contended(&function) } else { Vec::new() };
    let copies = layout.copies.filter(|copies| copies.arrays == contended.len());
    let written = function.body.written();
    let Arrangement { mapping, per_group, loops, rest } = arrange(&mut function, layout, choices, target);
    let threads = mapping.threads();
    assert!(
        per_group[extents.len().max(1)..].iter().all(|count| *count == 1),
        "several threads would run one iteration"
    );
    extents.iter_mut().rev().zip(per_group).for_each(|(extent, count)| extent.per_group = count);

    let private = registers::privatise(&mut function, threads);
    let teamwork = Teamwork::new(&function, loops, target);
    let coverage = match layout.coverage {
        _ if mapping != layout.mapping => Coverage::Any,
        Coverage::Exact if per_group != mapping.per_group() => Coverage::Enough,
        planned => planned,
    };
    function.rebuild_grid(|b, grid| {
        private.into_iter().for_each(|memory| b.effect(Op::Declare(memory), &[]));
        let combiner = Combiner::new(b, threads, target.subgroups);
        Thread { combiner, mapping, coverage, rest, written, teamwork, accumulators: Vec::new() }.grid(
            b,
            grid,
            &reductions,
        );
    });
    function.stage = Stage::Thread;
    if let Some(copies) = copies {
        copies::privatise(&mut function, &contended, copies.elements, threads);
    }
    // A tile repeats code that it needs only a part of. The rest must go before it is merged with anything that stays.
    DEAD_CODE.run(&mut function);
    TIDY.run(&mut function);
    SHARE_SCRATCH.run(&mut function);

    let most_groups = if reductions.is_empty() && copies.is_none() { MOST_GROUPS } else { REDUCING_GROUPS };
    let mut geometry = Geometry::new(threads, &extents, most_groups);
    geometry.partial_bytes = partial_bytes + 8 * u64::from(REDUCING_GROUPS) * reductions.len() as u64;
    let finish = finish.map(|function| Step { function, geometry: Geometry::FINISH });
    [Step { function, geometry }].into_iter().chain(finish).collect()
}

/// How a grid has been made ready for its threads.
struct Arrangement {
    mapping: Mapping,
    /// The iterations of the original grid that a workgroup takes along each axis, innermost first.
    per_group: [u32; 3],
    /// The loops that a workgroup's threads are to share.
    loops: FxHashMap<Value, Spread>,
    /// The iterations that the grid has lost, which one thread is to run.
    rest: Region,
}

/// Falls back to a thread for each iteration where the checks that are left rule out what the planner wanted.
fn arrange(function: &mut Function, layout: &Layout, choices: Choices, target: &GpuTarget) -> Arrangement {
    let wanted = layout.mapping;
    let as_wanted =
        |loops| Arrangement { mapping: wanted, per_group: wanted.per_group(), loops, rest: Region::default() };
    let block = match wanted {
        Mapping::Threads(block) => block,
        Mapping::Explicit(_) => {
            let mut loops = spreadable(function);
            // Its terms are in workgroup memory already.
            loops.retain(|_, spread| layout.shares_serial_loops && !matches!(spread, Spread::InOrder { .. }));
            return as_wanted(loops);
        }
        Mapping::Teams(threads) => match spreadable(function) {
            loops if loops.is_empty() => [threads, 1, 1],
            loops => return as_wanted(loops),
        },
        Mapping::Tiles(shape) => {
            let matrices = if shape.suits_matrices() { target.matrices } else { Matrices::None };
            if let Some(product) = Product::of(function, matrices) {
                function.rebuild_grid(|b, grid| {
                    let tiles = product.apply(b, grid, shape);
                    b.push(tiles);
                });
                return as_wanted(FxHashMap::default());
            }
            [shape.columns.threads, shape.rows.threads, 1]
        }
    };
    let grid = function.grid().inst;
    let bundle = coarsen::factor(function, grid, target);
    let tiling = Tiling::of_grid(function, grid);
    let rows = tiling.as_ref().map_or(1, |_| choices.rows.unwrap_or(ROWS_IN_REGISTERS));
    let mut rest = Region::default();
    function.rebuild_grid(|b, mut grid| {
        if bundle > 1 {
            (grid, rest) = coarsen::bundle(b, grid, bundle, target);
        }
        let grid = if let Some(tiling) = tiling.filter(|_| rows > 1) { tiling.apply(b, grid, rows) } else { grid };
        b.push(grid);
    });
    let per_group = [block[0] * bundle, block[1] * rows, block[2]];
    Arrangement { mapping: Mapping::Threads(block), per_group, loops: FxHashMap::default(), rest }
}

pub(super) fn lane_count(function: &Function, lanes: &Inst) -> u64 {
    lanes.args.iter().fold(1, |product: u64, extent| product.saturating_mul(function.constant(*extent).unwrap_or(1)))
}

pub(super) struct Thread {
    pub combiner: Combiner,
    mapping: Mapping,
    coverage: Coverage,
    /// The iterations that a grid of one axis has lost to its bundles.
    rest: Region,
    /// By the kernel's own code.
    pub written: FxHashSet<Memory>,
    pub teamwork: Teamwork,
    accumulators: Vec<Accumulator>,
}

impl Thread {
    fn grid(&mut self, b: &mut Builder, mut grid: Inst, reductions: &[Reduction]) {
        let Region { params, insts, .. } = grid.regions.remove(0);
        self.begin(b, reductions);
        let axes: Vec<_> = params.into_iter().zip(grid.args).collect();
        let is_alone = axes.is_empty() && !matches!(self.mapping, Mapping::Teams(_));
        let is_needed = if is_alone { b.calc_int(Eq, self.combiner.lane, 0) } else { b.bits(Type::Bool, 1) };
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
        let [(index, extent), ref inner @ ..] = *axes else {
            return if let Mapping::Teams(_) = self.mapping { self.team(b, body) } else { self.body(b, body) };
        };
        let axis = inner.len();
        let coverage = self.coverage;
        let rest = std::mem::take(&mut self.rest);
        let tile = if let Mapping::Threads(block) = self.mapping { block } else { [1; 3] };
        let row = b.calc_int(Div, self.combiner.lane, tile[..axis].iter().product::<u32>());
        let is_last = tile[axis] > 1 && tile[axis + 1..].iter().all(|count| *count == 1);
        let within = if is_last { row } else { b.calc_int(Rem, row, tile[axis]) };
        let group = builtin(b, Builtin::Group(axis as u8));
        let groups = builtin(b, Builtin::Groups(axis as u8));
        let corner = b.calc_int(Mul, group, tile[axis]);
        let stride = b.calc_int(Mul, groups, tile[axis]);
        let first = b.calc(Add, [corner, within]);
        let run = |b: &mut Builder, current| {
            b.replace(index, current);
            self.over_axes(b, inner, body);
        };
        if coverage == Coverage::Exact {
            return run(b, first);
        }
        if coverage == Coverage::Any {
            strided(b, first, extent, stride, run);
            let is_first = b.calc_int(Eq, first, 0);
            return b.when(is_first, |b| self.body(b, rest.insts));
        }
        let exists = b.calc(Lt, [first, extent]);
        let within = b.region(&[], |b| run(b, first));
        let beyond = b.region(&[], |b| {
            let is_next = b.calc(Eq, [first, extent]);
            b.when(is_next, |b| self.body(b, rest.insts));
        });
        b.emit(Op::If, &[exists], &[], vec![within, beyond]);
    }

    pub fn body(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            match inst.op {
                Op::Parallel(..) if inst.args.is_empty() && self.is_for_a_team(b, &inst) => {
                    self.team(b, inst.regions.remove(0).insts);
                }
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

    /// Whether all threads should run some serial code that stands between `lanes` loops.
    fn is_for_a_team(&self, function: &Function, serial: &Inst) -> bool {
        self.teamwork.shares_a_loop(serial) && Reduction::within(function, &serial.regions[0], true).is_empty()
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
        let threads = self.combiner.threads;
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
            let stride = b.word(threads);
            strided(b, lane, end, stride, run);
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

/// A loop from `first` to `end`. It counts its trips, so that the index cannot wrap, and so that a driver can unroll it.
pub(super) fn strided(
    b: &mut Builder,
    first: Value,
    end: Value,
    stride: Value,
    body: impl FnOnce(&mut Builder, Value),
) {
    b.span = crate::Span::default();
    let left = b.distance(first, end);
    let last = b.calc_int(Sub, left, 1);
    let further = b.calc(Div, [last, stride]);
    let zero = b.word(0);
    let choices = [b.calc(Lt, [first, end]), b.calc_int(Add, further, 1), zero];
    let turns = b.calc(Select, choices);
    b.count(zero, turns, |b, turn| {
        let passed = b.calc(Mul, [turn, stride]);
        let index = b.calc(Add, [first, passed]);
        body(b, index);
    });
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
    let mut combiner = Combiner::new(&mut b, Geometry::FINISH.threads, subgroups);
    let start = |reduction: &Reduction| {
        let identity = reduction.identity(&mut b);
        b.variable("total", identity)
    };
    let totals: Vec<_> = reductions.iter().map(start).collect();
    let zero = b.word(0);
    let stride = b.word(Geometry::FINISH.threads);
    strided(&mut b, combiner.lane, count, stride, |b, group| {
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
