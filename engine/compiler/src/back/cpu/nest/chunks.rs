//! Makes plain loops of a kernel's parallel ones, in the order of its schedule. Those of the grid cover one chunk.
//! A `Reduce` now names an accumulator in the frame, and `totals` deals with it.

use super::axes::Axes;
use super::totals;
use crate::back::cpu::schedule::Candidate;
use crate::back::reduce::{Accumulator, Reduction};
use crate::ir::*;
use crate::passes::Tiling;

/// The rows over which a chunk's copies and transposed blocks pay.
const FEWEST_ROWS_INSIDE: u32 = 96;

/// How one axis of a launch may be cut into chunks.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// Its position among the launch's extents.
    pub axis: usize,
    /// A chunk starts at a multiple of this.
    pub multiple: u32,
    /// It should have this many iterations at least.
    pub fewest: u32,
}

/// Gives the function further parameters: the part, and the start and the end of the chunk along each axis.
pub fn lower(function: &mut Function, axes: &Axes, candidate: &Candidate) -> (Vec<Cut>, Vec<Accumulator>) {
    let grid = function.grid();
    let order = candidate.order(grid.rank());
    let cuts = cuts(axes, candidate, &order);
    let (part, _) = function.new_param(Type::U32, "part");
    let mut bounds_of_axis = |_| ["start", "end"].map(|name| function.new_param(Type::U32, name).0);
    let chunk_bounds: Vec<_> = (0..axes.launch_rank).map(&mut bounds_of_axis).collect();
    let mut chunk = Chunk { width: candidate.plan.widest().unwrap_or(1), part, accumulators: Vec::new() };
    let mut partials = Vec::new();
    function.rebuild_grid(|b, mut grid| {
        b.span = grid.span;
        let zero = b.word(0);
        let of_axis = |axis: &usize| axes.in_launch[*axis].map_or([zero, grid.args[*axis]], |own| chunk_bounds[own]);
        let mut bounds: Vec<_> = order.iter().map(of_axis).collect();
        grid.regions[0].params = order.iter().map(|axis| grid.regions[0].params[*axis]).collect();
        grid.args = order.iter().map(|axis| grid.args[*axis]).collect();
        if candidate.rows > 1 {
            grid = tiled(b, grid, candidate.rows);
            let rows = bounds.last_mut().expect("a tile has two axes");
            *rows = rows.map(|bound| b.div_ceil(bound, candidate.rows));
        }
        chunk.parallel(b, grid, &bounds, false, |b, accumulator, total| {
            b.store(accumulator.memory, zero, total);
            b.effect(Op::Export(accumulator.memory), &[]);
            partials.push(accumulator);
        });
    });
    function.stage = Stage::Chunk;
    function.verify("chunks");
    (cuts, partials)
}

fn cuts(axes: &Axes, candidate: &Candidate, order: &[usize]) -> Vec<Cut> {
    let cut = |position: &usize| {
        let axis = axes.in_launch[*position]?;
        Some(match Some(*position) {
            across if across == candidate.across => Cut { axis, multiple: candidate.plan.vectors[0].width, fewest: 1 },
            inside if inside == candidate.inside => Cut { axis, multiple: candidate.rows, fewest: FEWEST_ROWS_INSIDE },
            _ => Cut { axis, multiple: 1, fewest: 1 },
        })
    };
    let unrolled = (0..axes.launch_rank).filter(|axis| !axes.in_launch.contains(&Some(*axis)));
    let whole = unrolled.map(|axis| Cut { axis, multiple: u32::MAX, fewest: 1 });
    whole.chain(order.iter().rev().filter_map(cut)).collect()
}

/// The grid's last axis counts in tiles. `Tiling` wants that axis before the lanes'.
fn tiled(b: &mut Builder, mut grid: Inst, rows: u32) -> Inst {
    let swap_last_axes = |grid: &mut Inst| {
        let last = grid.args.len() - 1;
        grid.args.swap(last - 1, last);
        grid.regions[0].params.swap(last - 1, last);
    };
    swap_last_axes(&mut grid);
    let tiling = Tiling::of_grid(b, &grid).expect("the schedule has found it");
    let mut tiled = tiling.apply(b, grid, rows);
    swap_last_axes(&mut tiled);
    tiled
}

struct Chunk {
    /// The most lanes of any vector.
    width: u32,
    part: Value,
    /// Each lane accumulates into its own element.
    accumulators: Vec<Accumulator>,
}

impl Chunk {
    fn parallel(
        &mut self,
        b: &mut Builder,
        mut inst: Inst,
        bounds: &[[Value; 2]],
        is_inner: bool,
        mut deliver: impl FnMut(&mut Builder, Accumulator, Value),
    ) {
        let body = inst.regions.remove(0);
        let reductions = Reduction::within(b, &body, is_inner);
        for &reduction in &reductions {
            let memory = totals::start(b, reduction.calc, reduction.ty(), self.width);
            self.accumulators.push(Accumulator { reduction, memory });
        }
        self.over_axes(b, &body.params, bounds, body.insts);
        for accumulator in self.accumulators.split_off(self.accumulators.len() - reductions.len()) {
            let Accumulator { reduction, memory } = accumulator;
            let total = totals::fold(b, memory, reduction.calc, reduction.ty(), self.width);
            deliver(b, accumulator, total);
        }
    }

    fn over_axes(&mut self, b: &mut Builder, indices: &[Value], bounds: &[[Value; 2]], body: Vec<Inst>) {
        let Some((&index, inner_indices)) = indices.split_first() else { return self.body(b, body) };
        let inner = b.region(&[index], |b| self.over_axes(b, inner_indices, &bounds[1..], body));
        b.emit(Op::For(Order::Any), &bounds[0], &[], vec![inner]);
    }

    fn body(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            match inst.op {
                Op::Parallel(..) => {
                    let bounds: Vec<_> = inst.args.iter().map(|extent| [b.word(0), *extent]).collect();
                    self.parallel(b, inst, &bounds, true, |b, accumulator, total| {
                        accumulator.reduction.finish(b, total)
                    });
                }
                Op::Part => b.replace(inst.results[0], self.part),
                Op::Reduce(..) => {
                    let Accumulator { reduction, memory } = Accumulator::of(&self.accumulators, &inst);
                    let first = b.word(0);
                    b.effect(Op::Reduce(memory, reduction.ty(), reduction.calc), &[first, inst.args[1]]);
                }
                _ => {
                    b.rebuild_regions(&mut inst, |b, insts| self.body(b, insts));
                    b.push(inst);
                }
            }
        }
    }
}
