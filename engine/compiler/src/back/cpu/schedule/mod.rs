//! Chooses how a nest of loops is to run. A schedule is data: it changes no code, and no meaning.
//!
//! Each axis of the grid is tried across the lanes of vectors, alone and with each other axis inside it. So is running
//! the grid one iteration at a time, with vectors along the inner loops that allow it. `cost` prices each from the
//! `patterns` of its accesses and from its chains of dependent operations, and the cheapest wins.

mod cost;
pub mod patterns;
mod report;
mod vectors;

pub use cost::instructions;
pub use patterns::Pattern;
pub use report::report;

use crate::analysis::{Polynomials, Uniformity, independent_loops, may_regroup, totals};
use crate::ir::*;
use crate::passes::Tiling;
use crate::target::CpuTarget;
use crate::{Choices, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// The order of the source stays, unless another takes less than this share of its time.
const CLEAR_GAIN: f32 = 0.85;
/// The share of its time that a loop keeps when the rows of a tile share its loads.
const TILED: f32 = 0.6;
/// With more instructions than this, only the order of the source is tried.
const LONGEST_REORDERED: usize = 2000;

pub struct Schedule {
    pub chosen: Candidate,
    /// The best of the others.
    pub runner_up: Option<Candidate>,
}

/// One way to run a grid.
#[derive(Clone)]
pub struct Candidate {
    /// The position of the axis across the lanes.
    pub across: Option<usize>,
    /// That of an axis whose loop stands inside the vector. The others stand outside, in the order of the source.
    pub inside: Option<usize>,
    /// How many iterations of the inner axis run together, and share what they load.
    pub rows: u32,
    pub plan: Plan,
}

/// How some code runs, and what one pass through it costs.
#[derive(Clone, Default)]
pub struct Plan {
    pub cycles: f32,
    pub vectors: Vec<VectorLoop>,
}

/// A loop whose iterations run across the lanes of vectors.
#[derive(Clone)]
pub struct VectorLoop {
    pub counter: Value,
    pub span: Span,
    pub width: u32,
    /// That of the masked vectors, for edges and for what is left over.
    pub masked_width: u32,
    /// The counters of the loops in its body that leave the vector, and run for one lane after the other.
    pub apart: Vec<Value>,
    pub accesses: Vec<PlannedAccess>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct PlannedAccess {
    pub span: Span,
    pub memory: Memory,
    pub pattern: Pattern,
}

impl Plan {
    fn add(&mut self, other: Plan, times: f32) {
        self.cycles += other.cycles * times;
        self.vectors.extend(other.vectors);
    }

    pub fn by_counter(&self) -> FxHashMap<Value, &VectorLoop> {
        self.vectors.iter().map(|vector| (vector.counter, vector)).collect()
    }

    pub fn widest(&self) -> Option<u32> {
        self.vectors.iter().map(|vector| vector.width).max()
    }
}

impl Candidate {
    /// The positions of the grid's axes, outermost first.
    pub fn order(&self, rank: usize) -> Vec<usize> {
        let outer = (0..rank).filter(|axis| ![self.across, self.inside].contains(&Some(*axis)));
        outer.chain(self.across).chain(self.inside).collect()
    }
}

/// The loops of a kernel whose iterations may run at once, each by its counter.
pub fn free_loops(kernel: &Function) -> FxHashSet<Value> {
    independent_loops(kernel, |looping| {
        let body = &looping.regions[0];
        let is_marked = looping.op == Op::For(Order::Any);
        let may_reorder = |(calc, total): (&Calc, &Value)| may_regroup(kernel, looping, *calc, kernel.ty(*total));
        // Of two checks, the lanes could fail the later trip's first, which rustc's code would never reach.
        let mut checks = body.insts.iter().filter(|inst| inst.has_check());
        let fails_in_order = checks.next().is_none_or(|inst| inst.regions.is_empty()) && checks.next().is_none();
        // A trip that is to fail must not wait for a later one, which may never end.
        let mut before_last_check = body.insts.iter().rev().skip_while(|inst| !inst.has_check());
        let may_stall = |inst: &Inst| inst.op == Op::Loop || inst.op.is_for() && kernel.trips(inst).is_none();
        kernel.ty(body.params[0]).is_word()
            && !before_last_check.any(|inst| inst.any(&may_stall))
            && (is_marked || fails_in_order)
            && !body.any(&|inst| matches!(inst.op, Op::Parallel(..)))
            && totals(looping).is_some_and(|calcs| calcs.iter().zip(&looping.results).all(may_reorder))
    })
}

/// What prices the ways to run one kernel.
struct Model<'m> {
    function: &'m Function,
    target: CpuTarget,
    choices: Choices,
    free: &'m FxHashSet<Value>,
    polynomials: Polynomials,
    /// The values that depend on what is loaded.
    from_data: Uniformity,
}

impl Schedule {
    /// `free` are the kernel's [`free_loops`].
    pub fn choose(kernel: &Function, free: &FxHashSet<Value>, target: CpuTarget, choices: Choices) -> Self {
        let grid = kernel.grid();
        let from_data = Uniformity::from_data(kernel);
        let model = Model { function: kernel, target, choices, free, polynomials: Polynomials::of(kernel), from_data };
        let one_by_one = Candidate { across: None, inside: None, rows: 1, plan: model.one_by_one(&grid.body.insts) };
        let Some(last) = grid.rank().checked_sub(1).filter(|_| grid.level == Level::Grid) else {
            return Self { chosen: one_by_one, runner_up: None };
        };
        let tried = if grid.body.size() > LONGEST_REORDERED { last..last + 1 } else { 0..last + 1 };
        let mut candidates = Vec::new();
        for across in tried.clone().rev() {
            let insides = tried.clone().rev().filter(|inside| *inside != across).map(Some);
            candidates.extend([None].into_iter().chain(insides).map(|inside| model.candidate(across, inside)));
        }
        // Scalar code is the shortest, so it goes first unless it is dearer. But whoever asks for vectors wants some.
        if choices.vectors.is_none() || !one_by_one.plan.vectors.is_empty() {
            let is_cheapest = candidates.iter().all(|other| one_by_one.plan.cycles <= other.plan.cycles);
            candidates.insert(if is_cheapest { 0 } else { candidates.len() }, one_by_one);
        }
        let chosen = take_best(&mut candidates).expect("there is a candidate for each axis");
        Self { chosen, runner_up: take_best(&mut candidates) }
    }
}

/// Of those that are about as good, the earliest.
fn take_best(candidates: &mut Vec<Candidate>) -> Option<Candidate> {
    let cycles = |position: usize| candidates[position].plan.cycles;
    let best =
        (0..candidates.len()).reduce(|best, next| if cycles(next) < CLEAR_GAIN * cycles(best) { next } else { best });
    best.map(|position| candidates.remove(position))
}

impl Model<'_> {
    fn candidate(&self, across: usize, inside: Option<usize>) -> Candidate {
        let grid = self.function.grid();
        let index = grid.body.params[across];
        let extent = self.function.constant(grid.inst.args[across]);
        let Some(inner) = inside else {
            let plan = self.across_or_apart(grid.body, index, extent, grid.span());
            return Candidate { across: Some(across), inside, rows: 1, plan };
        };
        // The loop is only priced, so its extent can stand for both of its bounds.
        let body = Region { params: [grid.body.params[inner]][..].into(), ..grid.body.clone() };
        let args = [grid.inst.args[inner]; 2][..].into();
        let op = Op::For(Order::Any);
        let looping = Inst { op, args, results: Values::new(), regions: vec![body], span: grid.span() };
        let trips = self.trips(&looping, false);
        let nest = Region { insts: vec![looping], ..Region::default() };
        let mut plan = self.across(&nest, index, &[], extent, grid.span());
        plan.cycles /= trips;

        let mut rows = 1;
        if let Some(tiling) = Tiling::of(self.function, grid.body, grid.body.params[inner], index) {
            // The sums take three quarters of the registers, where the code generator keeps all those in place.
            let vectors = self.choices.vectors.unwrap_or(if self.target.vector_bytes == 64 { 4 } else { 2 });
            let for_sums =
                if self.target.takes_any_width() { 3 * self.target.registers / 4 } else { self.target.registers / 2 };
            let fitting = (for_sums / vectors / tiling.sums).min(vectors::MOST_ROWS);
            rows = self.choices.rows.unwrap_or(fitting).max(1);
            if rows > 1 {
                plan.cycles *= TILED;
                let width = vectors::fitting(vectors * self.target.vector_bytes / tiling.sum_bytes, extent);
                plan.vectors[0].width = width;
                plan.vectors[0].masked_width = width;
            }
        }
        Candidate { across: Some(across), inside, rows, plan }
    }

    /// As `across`, but each loop of the body that is cheaper for one lane after the other is taken out of the vector.
    fn across_or_apart(&self, body: &Region, index: Value, extent: Option<u64>, span: Span) -> Plan {
        let whole = self.across(body, index, &[], extent, span);
        if body.insts.iter().any(|inst| matches!(inst.op, Op::Declare(_))) {
            return whole;
        }
        let mut apart = Plan::default();
        let mut counters = Vec::new();
        let shares = self.shares_across(body, index);
        for (inst, share) in body.insts.iter().zip(shares).filter(|(inst, _)| inst.op.is_for()) {
            let alone = self.one_by_one(std::slice::from_ref(inst));
            if !alone.vectors.is_empty() && alone.cycles < CLEAR_GAIN * share && counters.len() < vectors::MOST_APART {
                counters.push(inst.regions[0].params[0]);
                apart.add(alone, 1.0);
            }
        }
        if counters.is_empty() {
            return whole;
        }
        let mut plan = self.across_without(body, index, counters, extent, span);
        plan.add(apart, 1.0);
        plan
    }
}
