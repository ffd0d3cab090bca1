//! Tiles in workgroup memory and registers, for a grid whose iterations pair up two sides in a loop: a product of
//! matrices, a table of distances, the shortest paths through one more node.
//!
//! Each trip works out some values from the row and some from the column, and then combines them. A workgroup takes a
//! tile of the grid. Its threads work out each side's values once, a few trips at a time, and leave them in workgroup
//! memory. Each thread then combines them for several rows and columns, whose sums it keeps in registers.

mod matrices;
mod write;

use super::coalescing::{Traffic, is_inside};
use super::spreading::storable_type;
use crate::analysis::{Access, Uniformity};
use crate::ir::*;
use crate::target::{GpuTarget, Matrices};
use matrices::MatrixProduct;
use rustc_hash::FxHashSet;

/// How many values of each row and column a round leaves in workgroup memory.
const DEPTH: u32 = 8;
/// The most trips in a round, where a value is a pair of `f16`s.
pub const LONGEST_ROUND: u32 = 2 * DEPTH;
/// Spreads the threads that go down a column of a staged array over the banks of workgroup memory.
const PADDING: u32 = 8;
/// The instructions that the copies of an iteration's code may come to, in one thread.
const MOST_INSTRUCTIONS: u32 = 8192;

/// A tile along one of its axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub threads: u32,
    /// How many iterations each of those takes.
    pub each: u32,
}

impl Edge {
    pub fn width(self) -> u32 {
        self.threads * self.each
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub rows: Edge,
    pub columns: Edge,
}

impl Shape {
    pub fn thread_count(self) -> u32 {
        self.rows.threads * self.columns.threads
    }
}

/// What a trip works out from the row alone, or from the column.
struct Side {
    /// Takes the grid's indices and the loop's counter. It is all of the trip that does not need the sums, so that each
    /// load keeps the checks before it.
    values: Region,
    /// Whether its loads lie side by side from trip to trip, rather than along its own axis.
    lies_along_trips: bool,
}

/// A grid that can run in tiles, taken apart.
pub struct Product {
    pub counter: Value,
    /// Takes the indices, and gives the loop's bounds, the first values of its sums, and what else `combine` needs.
    start: Region,
    /// The row's, then the column's.
    sides: [Side; 2],
    /// Takes the counter, the sums, the rest of what `start` gives, and each side's values. Gives the next sums.
    combine: Region,
    /// Takes the indices and the sums.
    finish: Region,
    span: crate::Span,
    /// Whether an iteration reads, before the loop, what it may write after it.
    reads_result: bool,
    /// The registers that each iteration holds through the loop.
    words: u32,
    matrix: Option<MatrixProduct>,
}

/// The position of a body's first loop, if it is counted, and if what stands before it can be repeated at will.
pub fn first_loop(body: &Region) -> Option<usize> {
    let position = body.insts.iter().position(|inst| !only_reads(inst))?;
    body.insts[position].op.is_for().then_some(position)
}

fn only_reads(inst: &Inst) -> bool {
    !inst.any(&|inner| !matches!(inner.op, Op::Calc(_) | Op::Load(..) | Op::Check(_) | Op::If))
}

/// Whether it can give or do something else as the values change. What a check would report does not count.
fn follows(inst: &Inst, values: &Uniformity) -> bool {
    values.any_varies(&inst.results)
        || inst.any(&|inner| !inner.op.is_pure() && inner.args.first().is_some_and(|first| values.varies(*first)))
}

impl Product {
    /// For the last two axes of a kernel's grid.
    pub fn of(kernel: &Function, matrices: Matrices) -> Option<Self> {
        let grid = kernel.grid();
        let (Level::Grid, &[.., row, column]) = (grid.level, &grid.body.params[..]) else { return None };
        let (before, [looping, after @ ..]) = grid.body.insts.split_at(first_loop(grid.body)?) else { return None };
        let trip = &looping.regions[0];
        let written = grid.body.written();
        let along = [row, column].map(|index| Uniformity::new(grid.body, &[index], written.clone()));
        let bounds_vary = |values: &Uniformity| values.any_varies(looping.controls());
        if !trip.insts.iter().all(only_reads)
            || along.iter().any(bounds_vary)
            || bounds_vary(&Uniformity::from_data(kernel))
        {
            return None;
        }

        let sums = Uniformity::new(trip, &trip.params[1..], FxHashSet::default());
        let needs_sums = |inst: &Inst| sums.any_varies(&inst.inputs());
        let is_combining = |inst: &&Inst| needs_sums(inst) || along.iter().all(|axis| follows(inst, axis));
        let combining: Vec<_> = trip.insts.iter().filter(is_combining).cloned().collect();
        if combining.iter().any(|inst| inst.any(&|inner| !inner.op.is_pure() && inner.op != Op::If)) {
            return None;
        }
        let mut combine = Region { params: trip.params.clone(), insts: combining, yields: trip.yields.clone() };
        let in_trip: FxHashSet<_> = trip.definitions().collect();
        let in_grid: FxHashSet<_> = grid.body.definitions().collect();
        let mut known: FxHashSet<_> = combine.definitions().collect();
        let mut fixed = Values::new();
        let mut staged = [Values::new(), Values::new()];
        for input in combine.insts.iter().flat_map(Inst::inputs).chain(trip.yields.clone()) {
            match known.insert(input) {
                true if in_trip.contains(&input) => staged[usize::from(along[1].varies(input))].push(input),
                true if in_grid.contains(&input) => fixed.push(input),
                _ => {}
            }
        }
        combine.params.extend(fixed.iter().chain(staged.iter().flatten()).copied());
        let matrix = MatrixProduct::of(kernel, looping, &combine, &mut staged, matrices);

        let indices = &grid.body.params[..];
        let traffic = Traffic::of(kernel);
        let side = |number: usize| {
            let is_own = |access: &Access| is_inside(access, looping) && along[number].any_varies(&access.inst.results);
            let axis = indices.len() - 2 + number;
            let values = Region {
                params: [indices, &trip.params[..1]].concat().into(),
                insts: before.iter().chain(trip.insts.iter().filter(|inst| !needs_sums(inst))).cloned().collect(),
                yields: staged[number].clone(),
            };
            let lies_along_trips = traffic.cost(looping, 0, is_own) < traffic.cost(grid.inst, axis, is_own);
            let loads = trip.any(&|inst| matches!(inst.op, Op::Load(..)) && along[number].any_varies(&inst.results));
            (loads && !staged[number].is_empty()).then_some(Side { values, lies_along_trips })
        };
        let held = fixed.iter().filter(|value| along.iter().all(|axis| axis.varies(**value))).chain(&looping.results);
        let reads_written = |inst: &Inst| inst.op.read().is_some_and(|memory| written.contains(&memory));
        Some(Self {
            counter: trip.params[0],
            sides: [side(0)?, side(1)?],
            start: Region {
                params: indices.into(),
                insts: before.into(),
                yields: [&looping.args[..], &fixed].concat().into(),
            },
            finish: Region {
                params: [indices, &looping.results].concat().into(),
                insts: [before, after].concat(),
                yields: Values::new(),
            },
            words: held.map(|value| kernel.ty(*value).size().div_ceil(4)).sum(),
            reads_result: before.iter().any(|inst| inst.any(&reads_written)),
            span: looping.span,
            combine,
            matrix,
        })
    }

    /// Whether a GPU has the registers and the workgroup memory for it, and the code stays of a sensible size.
    pub fn fits(&self, kernel: &Function, shape: Shape, target: &GpuTarget) -> bool {
        let iterations = shape.rows.each * shape.columns.each;
        let bytes = |side: &Side, edge: Edge| {
            let sizes = side.values.yields.iter().map(|value| storable_type(kernel.ty(*value)).size());
            sizes.sum::<u32>() * DEPTH * (edge.width() + PADDING)
        };
        let mut instructions = 0;
        for (region, copies) in [(&self.combine, DEPTH + 1), (&self.finish, 1)] {
            region
                .walk(&mut |inst| instructions += copies * if let Op::Calc(Calc::Math(_)) = inst.op { 40 } else { 1 });
        }
        self.words * iterations <= target.tile_words
            && instructions * iterations <= MOST_INSTRUCTIONS
            && bytes(&self.sides[0], shape.rows) + bytes(&self.sides[1], shape.columns) <= target.workgroup_bytes / 2
    }
}
