//! Splits a long sum where the grid is too small to fill a GPU, as in `XᵀX` of a tall matrix. One kernel sums parts of
//! it, and a second sums those and goes on with the iteration.

use super::Nest;
use super::geometry::Extent;
use super::layout::{Layout, Mapping};
use super::spreading::{Spread, Trips, counter, neutral_totals, spreadable};
use super::tiles::{LONGEST_ROUND, first_loop};
use crate::Buffer;
use crate::ir::{Calc::*, *};
use crate::passes::DEAD_CODE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub parts: u32,
    /// No fewer than the iterations of the grid.
    pub slots: u32,
    /// Whether a part is a run of trips, and the parts make one more axis, as tiles need. If not, a part takes every
    /// so many trips, and the grid becomes one axis, so that neighbouring threads read neighbouring elements.
    pub in_runs: bool,
}

/// A loop that can be split.
pub struct LongSum {
    /// Among the instructions of the grid's body.
    position: usize,
    calcs: Vec<Calc>,
    pub counter: Value,
}

impl LongSum {
    pub fn of(kernel: &Function) -> Option<Self> {
        let grid = kernel.grid();
        let position = first_loop(grid.body).filter(|_| grid.level == Level::Grid && grid.rank() > 0)?;
        let looping = &grid.body.insts[position];
        // A reduction of the grid needs the buffer of partial results for itself.
        let is_sum = !looping.results.is_empty()
            && looping.regions[0].written().is_empty()
            && !grid.body.any(&|inst| matches!(inst.op, Op::Reduce(..)));
        let counter = counter(looping);
        match is_sum.then(|| spreadable(kernel).remove(&counter))?? {
            Spread::Totals(calcs) => Some(Self { position, calcs, counter }),
            _ => None,
        }
    }

    pub fn totals(&self) -> u32 {
        self.calcs.len() as u32
    }
}

impl Split {
    /// For the second kernel that `apply` gives.
    pub(super) fn layout_of_totals(self, totals: &Function) -> Layout {
        let grid = totals.grid();
        let mut loops = 0;
        grid.body.walk(&mut |inst| loops += u32::from(inst.op.is_loop()));
        let mapping = match self.parts {
            32..1024 if loops == 1 => Mapping::Teams(32),
            1024.. if loops == 1 => Mapping::Teams(256),
            _ if grid.rank() == 1 => Mapping::Threads([256, 1, 1]),
            _ => Mapping::Threads([32, 8, 1]),
        };
        Layout::new(0, mapping)
    }

    /// The kernel of the parts, and that of the totals.
    pub(super) fn apply(self, nest: &Nest) -> Option<[Nest; 2]> {
        let sum = LongSum::of(&nest.function)?;
        let partial_bytes = 8 * u64::from(sum.totals() * self.slots * self.parts);
        let mut parts = Nest { function: nest.function.clone(), extents: self.extents(&nest.extents), partial_bytes };
        parts.function.rebuild_grid(|b, grid| self.sum_parts(b, grid, &sum));
        let mut totals = Nest { function: nest.function.clone(), extents: nest.extents.clone(), partial_bytes };
        totals.function.name = format!("{}_totals", nest.function.name).into();
        totals.function.rebuild_grid(|b, grid| self.sum_totals(b, grid, &sum));
        DEAD_CODE.run(&mut parts.function);
        DEAD_CODE.run(&mut totals.function);
        Some([parts, totals])
    }

    /// How many of a grid's axes become one with the parts.
    fn merged_axes(self, rank: usize) -> usize {
        if self.in_runs { rank.saturating_sub(2) } else { rank }
    }

    fn extents(self, extents: &[Extent]) -> Vec<Extent> {
        let (merged, kept) = extents.split_at(self.merged_axes(extents.len()));
        let factors = merged.iter().fold(0, |factors, extent| factors | extent.factors);
        [&[Extent { factors, times: self.parts, per_group: 1 }], kept].concat()
    }

    /// Where one part's share of one total lies.
    fn partial(self, b: &mut Builder, total: usize, ty: Type, iteration: Value, part: Value) -> (Memory, Value) {
        let start = total as u32 * self.slots * self.parts * (8 / ty.size());
        let row = b.calc_int(Mul, iteration, self.parts);
        let place = b.calc(Add, [row, part]);
        (b.buffer("partials", Buffer::PARTIALS), b.calc_int(Add, place, start))
    }

    fn sum_parts(self, b: &mut Builder, mut grid: Inst, sum: &LongSum) {
        let Region { params: indices, mut insts, .. } = grid.regions.remove(0);
        insts.truncate(sum.position + 1);
        let mut looping = insts.remove(sum.position);
        let merged = self.merged_axes(indices.len());
        let parts = b.word(self.parts);
        let outer = grid.args[..merged].iter().fold(parts, |product, extent| b.calc(Mul, [product, *extent]));
        let params: Values = [&[b.new_value(Type::U32)], &indices[merged..]].concat().into();
        let body = b.region(&params, |b| {
            let mut part = params[0];
            for axis in (0..merged).rev() {
                let index = b.calc(Rem, [part, grid.args[axis]]);
                b.replace(indices[axis], index);
                part = b.calc(Div, [part, grid.args[axis]]);
            }
            let code = b.region(&[], |b| {
                insts.into_iter().for_each(|inst| b.push(inst));
                b.span = looping.span;
                let trips = Trips::between(b, looping.args[0], looping.args[1]);
                if self.in_runs {
                    let bounds = self.run(b, trips, part);
                    looping.args = [&bounds[..], &neutral_totals(b, &looping, &sum.calcs)].concat().into();
                } else {
                    looping = trips.share(b, &looping, &sum.calcs, part, self.parts);
                }
                let shares = looping.results.clone();
                b.push(looping);
                let iteration = flat_index(b, &indices, &grid.args);
                for (total, share) in shares.into_iter().enumerate() {
                    let ty = b.ty(share);
                    let (partials, index) = self.partial(b, total, ty, iteration, part);
                    b.store(partials, index, share);
                }
            });
            b.extend(code.insts);
        });
        let args = [&[outer], &grid.args[merged..]].concat().into();
        b.push(Inst { args, regions: vec![body], ..grid });
    }

    /// The bounds of one part's loop. The planner splits no sum so long that these could wrap.
    fn run(self, b: &mut Builder, trips: Trips, part: Value) -> [Value; 2] {
        let rounds = b.div_ceil(trips.count, self.parts * LONGEST_ROUND);
        let length = b.calc_int(Mul, rounds, LONGEST_ROUND);
        let part = trips.widen(b, part);
        let first = b.calc(Mul, [part, length]);
        [first, b.calc(Add, [first, length])].map(|trip| {
            let within = b.calc(Min, [trip, trips.count]);
            trips.counter(b, within)
        })
    }

    fn sum_totals(self, b: &mut Builder, mut grid: Inst, sum: &LongSum) {
        let indices = grid.regions[0].params.clone();
        let extents = grid.args.clone();
        b.rebuild_regions(&mut grid, |b, mut insts| {
            let after = insts.split_off(sum.position + 1);
            let looping = insts.remove(sum.position);
            b.extend(insts);
            b.span = looping.span;
            let iteration = flat_index(b, &indices, &extents);
            let bounds = [0, self.parts].map(|bound| b.word(bound));
            let over_parts = b.count_carrying(bounds, &looping.args[2..], |b, part, carried| {
                let add_share = |(total, so_far): (usize, &Value)| {
                    let ty = b.ty(*so_far);
                    let (partials, index) = self.partial(b, total, ty, iteration, part);
                    let share = b.load(partials, ty, index);
                    b.calc(sum.calcs[total], [*so_far, share])
                };
                carried.iter().enumerate().map(add_share).collect()
            });
            b.push(Inst { op: Op::For(Order::Any), results: looping.results, ..over_parts });
            b.extend(after);
        });
        b.push(grid);
    }
}

fn flat_index(b: &mut Builder, indices: &[Value], extents: &[Value]) -> Value {
    let zero = b.word(0);
    indices.iter().zip(extents).fold(zero, |outer, (index, extent)| {
        let row = b.calc(Mul, [outer, *extent]);
        b.calc(Add, [row, *index])
    })
}
