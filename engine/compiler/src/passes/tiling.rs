//! Register tiling: one iteration does several rows of a grid, and loads once what they all need.
//!
//! A row is a step along the last axis but one. In a product of matrices, the rows of a tile share each element of the
//! right side, so the inner loop waits for arithmetic and not for memory.

use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

const LONGEST_LOOP: usize = 100;
const LONGEST_BODY: usize = 400;

/// A grid that gains from tiling.
pub struct Tiling {
    /// The values that differ between rows.
    differing: FxHashSet<Value>,
    /// How many instructions of the body the rows do together. They have no effects.
    together: usize,
    /// The sums that each row carries through the loop, and the size of the widest.
    pub sums: u32,
    pub sum_bytes: u32,
}

impl Tiling {
    /// For the last two axes of a grid.
    pub fn of_grid(function: &Function, grid: &Inst) -> Option<Self> {
        let (Op::Parallel(Level::Grid, _), body) = (&grid.op, &grid.regions[0]) else { return None };
        let [.., row, column] = body.params[..] else { return None };
        Self::of(function, body, row, column)
    }

    /// For any two of its indices, once they have become the last.
    pub fn of(function: &Function, body: &Region, row: Value, column: Value) -> Option<Self> {
        if body.size() > LONGEST_BODY || body.any(&|inst| matches!(inst.op, Op::Declare(_) | Op::Print(_))) {
            return None;
        }
        let differing = depending_on(body, row);
        let along = depending_on(body, column);
        let shares_a_load = |inst: &Inst| {
            matches!(inst.op, Op::Load(..)) && along.contains(&inst.args[0]) && !differing.contains(&inst.args[0])
        };
        let gains = |inst: &Inst| {
            inst.op.is_for()
                && is_shared(inst, &differing)
                && inst.regions[0].size() <= LONGEST_LOOP
                && inst.any(&shares_a_load)
        };
        let pure = body.insts.iter().take_while(|inst| !inst.any(&|inner| inner.op.written().is_some())).count();
        let last = body.insts[..pure].iter().rposition(gains)?;
        let sums = || body.insts[last].results.iter().filter(|result| differing.contains(result));
        let sum_bytes = sums().map(|sum| function.ty(*sum).size().max(4)).max()?;
        let sums = sums().count() as u32;
        Some(Self { differing, together: last + 1, sums, sum_bytes })
    }

    /// A grid of tiles. A last tile that is short repeats its last row, and leaves out the repeats' effects.
    pub fn apply(&self, b: &mut Builder, mut grid: Inst, rows: u32) -> Inst {
        let Region { mut params, mut insts, .. } = grid.regions.remove(0);
        let axis = grid.args.len() - 2;
        let row = params[axis];
        let last = b.calc_int(Sub, grid.args[axis], 1);
        let whole = b.calc_int(Div, last, rows);
        (grid.args[axis], params[axis]) = (b.calc_int(Add, whole, 1), b.new_named(Type::U32, "tile"));
        let rest = Region { insts: insts.split_off(self.together), ..Region::default() };
        let region = b.region(&params, |b| {
            let first = b.calc_int(Mul, params[axis], rows);
            let beyond = b.calc(Sub, [last, first]);
            let clamped = |step| {
                let step = if step == 0 { b.word(0) } else { b.calc_int(Min, beyond, step) };
                b.calc(Add, [first, step])
            };
            let copies = [(row, (0..rows).map(clamped).collect())].into_iter().collect();
            let mut jam = Jam { differing: &self.differing, rows: rows as usize, copies };
            jam.insts(b, insts);
            for step in 0..rows {
                let offset = b.word(step);
                let copy = |b: &mut Builder| _ = jam.copy(b, &rest, step as usize);
                match step {
                    0 => copy(b),
                    _ => {
                        let exists = b.calc(Le, [offset, beyond]);
                        b.when(exists, copy);
                    }
                }
            }
        });
        Inst { regions: vec![region], ..grid }
    }
}

/// Whether every row takes the same way through a branch or a counted loop.
fn is_shared(inst: &Inst, differing: &FxHashSet<Value>) -> bool {
    let deciding = match inst.op {
        Op::If => &inst.args[..1],
        Op::For(_) => &inst.args[..2],
        _ => return false,
    };
    !deciding.iter().any(|arg| differing.contains(arg))
}

fn depending_on(body: &Region, index: Value) -> FxHashSet<Value> {
    fn spread(region: &Region, found: &mut FxHashSet<Value>) {
        for inst in &region.insts {
            if !is_shared(inst, found) {
                if inst.inputs().iter().any(|input| found.contains(input)) {
                    found.extend(&inst.results);
                }
                continue;
            }
            inst.regions.iter().for_each(|inner| spread(inner, found));
            for (position, result) in inst.results.iter().enumerate() {
                let mut sources =
                    inst.regions.iter().map(|inner| &inner.yields[position]).chain(inst.args.get(2 + position));
                if sources.any(|source| found.contains(source)) {
                    found.extend([result].into_iter().chain(inst.regions[0].params.get(1 + position)));
                }
            }
        }
    }
    let mut found = FxHashSet::from_iter([index]);
    let mut before = 0;
    while std::mem::replace(&mut before, found.len()) < found.len() {
        spread(body, &mut found);
    }
    found
}

/// Writes code once for what rows share, and once a row for the rest.
struct Jam<'j> {
    differing: &'j FxHashSet<Value>,
    rows: usize,
    copies: FxHashMap<Value, SmallVec<[Value; 8]>>,
}

impl Jam<'_> {
    fn of(&self, value: Value, row: usize) -> Value {
        self.copies.get(&value).map_or(value, |copies| copies[row])
    }

    /// Writes a region for one row, and gives what it yields.
    fn copy(&self, b: &mut Builder, region: &Region, row: usize) -> Values {
        let inputs: FxHashSet<_> = region.insts.iter().flat_map(Inst::inputs).collect();
        let params: Values = inputs.into_iter().filter(|input| self.copies.contains_key(input)).collect();
        let args: Values = params.iter().map(|param| self.of(*param, row)).collect();
        b.splice(None, &Region { params, ..region.clone() }, &args)
    }

    /// Each of `values`, once for every row where its counterpart in `like` differs between them.
    fn widened(&self, values: &[Value], like: &[Value]) -> Values {
        let rows = |like| if self.differing.contains(like) { self.rows } else { 1 };
        values.iter().zip(like).flat_map(|(value, like)| (0..rows(like)).map(|row| self.of(*value, row))).collect()
    }

    fn define(&mut self, b: &mut Builder, values: &[Value]) -> Values {
        for value in values.iter().filter(|value| self.differing.contains(value)) {
            let ty = b.ty(*value);
            let name = b.name_of(*value).cloned().unwrap_or_default();
            self.copies.insert(*value, (0..self.rows).map(|_| b.new_named(ty, &name)).collect());
        }
        self.widened(values, values)
    }

    fn insts(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        // What differs waits, and is then written row by row, so that few of one row's values are alive at once.
        let mut waiting = Vec::new();
        for mut inst in insts {
            if is_shared(&inst, self.differing) {
                self.row_by_row(b, &mut waiting);
                b.span = inst.span;
                let (deciding, carried) = inst.args.split_at(inst.args.len().min(2));
                inst.args = deciding.iter().copied().chain(self.widened(carried, &inst.results)).collect();
                for region in &mut inst.regions {
                    let params = self.define(b, &region.params);
                    b.open();
                    self.insts(b, std::mem::take(&mut region.insts));
                    *region = b.close(&params, &self.widened(&region.yields, &inst.results));
                }
                inst.results = self.define(b, &inst.results);
                b.push(inst);
            } else if inst.inputs().iter().any(|input| self.differing.contains(input)) {
                waiting.push(inst);
            } else {
                // A waiting check may be what makes a load safe, or a loop end. Even a shared load's own check waits,
                // since its message names the row.
                if !inst.op.is_pure() && waiting.iter().any(Inst::has_check) {
                    self.row_by_row(b, &mut waiting);
                }
                b.push(inst);
            }
        }
        self.row_by_row(b, &mut waiting);
    }

    fn row_by_row(&mut self, b: &mut Builder, waiting: &mut Vec<Inst>) {
        let yields = waiting.iter().flat_map(|inst| inst.results.clone()).collect();
        let all = Region { params: Values::new(), insts: std::mem::take(waiting), yields };
        let copies: Vec<_> = (0..self.rows).map(|row| self.copy(b, &all, row)).collect();
        for (position, result) in all.yields.iter().enumerate() {
            self.copies.insert(*result, copies.iter().map(|copy| copy[position]).collect());
        }
    }
}
