//! The range of every integer at each instruction, given as many of the function's arguments as are known.
//!
//! One walk follows the ranges forwards, and narrows them by each condition and check on the way. A loop's induction
//! variables get their range from the number of its trips. For anything else that it carries, the body is tried a few
//! times, until ranges are found that one more trip does not leave.

use super::{Counter, Definition, Definitions, Fact, Inductions, Interval, Polynomial, Polynomials, Relation, Symbol};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// How many definitions a condition is followed back through.
const DEEPEST_CONDITION: usize = 8;
const MOST_TRIALS: usize = 4;
/// How many of the conditions before a subtraction are searched for one that orders its operands.
const RECENT_ORDERINGS: usize = 16;

/// It is made once for a function, and walks it anew for each set of arguments.
pub struct Ranges {
    definitions: Definitions,
    inductions: Inductions,
    /// By the result of a comparison.
    gaps: FxHashMap<Value, Gap>,
    known: Known,
}

/// Two compared integers that have terms in common, as `row * n` and `(row + 1) * n` do. Their own ranges overlap, but
/// that of their difference may settle the matter.
struct Gap {
    sides: [Polynomial; 2],
    difference: Polynomial,
}

/// Two integers that a condition has put in order.
struct Ordering {
    less: Value,
    more: Value,
    /// The least that they are apart.
    gap: i128,
    /// The length of the trail before it was assumed.
    mark: usize,
}

/// What holds at the instruction that the walk has reached.
pub struct Known {
    /// By the index of a value.
    intervals: Vec<Interval>,
    /// By the index of a value, where its range is kept. A cast that loses nothing shares that of its operand, so that
    /// a condition on either narrows both.
    homes: Vec<Value>,
    /// Ranges as they were before a condition narrowed them.
    trail: Vec<(Value, Interval)>,
    orderings: Vec<Ordering>,
    /// For the loops that are known to end, how many trips they can have completed.
    trips: FxHashMap<Value, Interval>,
}

/// Is shown an instruction once its results are known, and a check before its condition is taken to hold.
type Observer<'o, 'f> = dyn FnMut(&'f Inst, &Known) + 'o;

impl Ranges {
    pub fn new(function: &Function) -> Self {
        let definitions = Definitions::of(function);
        let polynomials = Polynomials::of(function);
        let inductions = Inductions::of(function, &definitions, &polynomials);
        let intervals = function.values().map(|value| initial_range(function, value, function.constant(value)));
        let mut homes: Vec<_> = function.values().collect();
        function.body.walk(&mut |inst| {
            if let (Op::Calc(Cast), &[source], &[result]) = (&inst.op, &inst.args[..], &inst.results[..])
                && let [from, to] = [source, result].map(|value| function.ty(value))
                && from.is_integer()
                && to.is_integer()
                && Interval::of_type(from).lies_within(Interval::of_type(to))
            {
                homes[result.index()] = homes[source.index()];
            }
        });
        let known = Known {
            intervals: intervals.collect(),
            homes,
            trail: Vec::new(),
            orderings: Vec::new(),
            trips: FxHashMap::default(),
        };
        Self { definitions, inductions, gaps: gaps(function, &polynomials), known }
    }

    /// The most trips of each loop that is known to end, whatever the arguments, by the first parameter of its region.
    pub fn most_trips(function: &Function) -> FxHashMap<Value, i128> {
        let mut ranges = Self::new(function);
        ranges.walk(function, &[], &mut |_, _| {});
        ranges.known.trips.into_iter().map(|(name, completed)| (name, completed.greatest + 1)).collect()
    }

    /// Shows `observe` each instruction that can be reached, once. `function` is the one that this was made for, and
    /// `arguments` are those of its first parameters.
    pub fn walk<'f>(&mut self, function: &'f Function, arguments: &[u64], observe: &mut Observer<'_, 'f>) {
        for (position, &param) in function.body.params.iter().enumerate() {
            self.known.set(param, initial_range(function, param, arguments.get(position).copied()));
        }
        let Self { definitions, inductions, gaps, known } = self;
        Walk { function, definitions, inductions, gaps, known, observe, is_trial: false }.region(&function.body, None);
    }
}

fn gaps(function: &Function, polynomials: &Polynomials) -> FxHashMap<Value, Gap> {
    let mut gaps = FxHashMap::default();
    function.body.walk(&mut |inst| {
        if matches!(inst.op, Op::Calc(Lt | Le)) && function.ty(inst.args[0]).is_integer() {
            let sides = [0, 1].map(|side| polynomials.get(function, inst.args[side]));
            // With small factors, the difference has not wrapped either.
            let is_small = |side: &Polynomial| {
                let mut numbers = side.terms().iter().map(|term| term.factor).chain([side.constant()]);
                numbers.all(|number| number.unsigned_abs() < 1 << 30)
            };
            let difference = sides[1].minus(&sides[0]);
            if difference.terms().len() < sides[0].terms().len() + sides[1].terms().len() && sides.iter().all(is_small)
            {
                gaps.insert(inst.results[0], Gap { sides, difference });
            }
        }
    });
    gaps
}

fn initial_range(function: &Function, value: Value, bits: Option<u64>) -> Interval {
    let ty = function.ty(value);
    bits.filter(|_| !ty.is_float()).map_or(Interval::of_type(ty), |bits| Interval::point(ty.integer(bits)))
}

impl Known {
    pub fn range(&self, value: Value) -> Interval {
        self.intervals[self.homes[value.index()].index()]
    }

    /// `None` for the trips of a loop that may never end.
    pub fn range_of_symbol(&self, symbol: Symbol) -> Option<Interval> {
        match symbol {
            Symbol::Value(value) => Some(self.range(value)),
            Symbol::Trip(looping) => self.trips.get(&looping).copied(),
        }
    }

    /// The range of the polynomial's exact value, before it wraps.
    fn range_of_polynomial(&self, polynomial: &Polynomial) -> Option<Interval> {
        let mut sum = Interval::point(polynomial.constant().into());
        for term in polynomial.terms() {
            let mut product = Interval::point(term.factor.into());
            for symbol in &term.symbols {
                product = product.times(self.range_of_symbol(*symbol)?)?;
            }
            sum = sum.plus(product)?;
        }
        Some(sum)
    }

    /// It has no effect on a value that shares another's range.
    fn set(&mut self, value: Value, range: Interval) {
        self.intervals[value.index()] = range;
    }

    /// Returns whether the value can lie in the range.
    fn narrow(&mut self, value: Value, range: Interval) -> bool {
        let value = self.homes[value.index()];
        let narrowed = self.range(value).intersection(range);
        if !narrowed.is_empty() {
            self.trail.push((value, self.range(value)));
            self.set(value, narrowed);
        }
        !narrowed.is_empty()
    }

    fn undo_to(&mut self, mark: usize) {
        self.trail.drain(mark..).rev().for_each(|(value, range)| self.intervals[value.index()] = range);
        self.orderings.truncate(self.orderings.partition_point(|ordering| ordering.mark < mark));
    }

    /// How far the second side lies beyond the first, unless one of them may wrap.
    fn range_of_gap(&self, gap: &Gap, ty: Type) -> Option<Interval> {
        let is_exact =
            |side| self.range_of_polynomial(side).is_some_and(|side| side.lies_within(Interval::of_type(ty)));
        self.range_of_polynomial(&gap.difference).filter(|_| gap.sides.iter().all(is_exact))
    }

    /// That of `more - less`, where a condition has shown it not to be negative.
    fn range_of_ordered(&self, more: Value, less: Value, ty: Type) -> Option<Interval> {
        let homes = [more, less].map(|value| self.homes[value.index()]);
        let ordering = self.orderings.iter().rev().take(RECENT_ORDERINGS).find(|own| [own.more, own.less] == homes)?;
        let exact = self.range(more).minus(self.range(less))?;
        let range = Interval::new(exact.least.max(ordering.gap), exact.greatest);
        (!range.is_empty() && range.lies_within(Interval::of_type(ty))).then_some(range)
    }
}

struct Walk<'w, 'f> {
    function: &'f Function,
    definitions: &'w Definitions,
    inductions: &'w Inductions,
    gaps: &'w FxHashMap<Value, Gap>,
    known: &'w mut Known,
    observe: &'w mut Observer<'w, 'f>,
    /// Whether the ranges rest on a guess about a loop, which the observer must not see.
    is_trial: bool,
}

impl<'f> Walk<'_, 'f> {
    /// Returns the ranges of what the region yields, or `None` if its condition cannot hold.
    fn region(&mut self, region: &'f Region, condition: Option<Fact>) -> Option<Vec<Interval>> {
        self.scoped(region, |walk| {
            let is_reached = condition.is_none_or(|fact| walk.assume(fact));
            if is_reached {
                region.insts.iter().for_each(|inst| walk.inst(inst));
            }
            is_reached
        })
    }

    /// `run` returns whether the end of the region is reached. What it has assumed is then forgotten.
    fn scoped(&mut self, region: &Region, run: impl FnOnce(&mut Self) -> bool) -> Option<Vec<Interval>> {
        let mark = self.known.trail.len();
        let yields = run(self).then(|| region.yields.iter().map(|value| self.known.range(*value)).collect());
        self.known.undo_to(mark);
        yields
    }

    fn inst(&mut self, inst: &'f Inst) {
        inst.results.iter().for_each(|result| self.known.set(*result, self.whole_range(*result)));
        match inst.op {
            Op::Calc(calc) => self.calc(calc, inst),
            // The result has the widened type.
            Op::Load(_, ty) | Op::Peek(_, ty) | Op::Broadcast(_, ty) | Op::LoadRun(_, ty, _) => {
                inst.results.iter().for_each(|result| self.known.set(*result, Interval::of_type(ty)))
            }
            Op::If => self.branch(inst),
            Op::Parallel(..) => self.parallel(inst),
            Op::For(_) | Op::Loop => self.looping(inst),
            _ => {}
        }
        if !self.is_trial {
            (self.observe)(inst, self.known);
        }
        if let Op::Check(_) = inst.op {
            self.assume(Fact { condition: inst.args[0], holds: true });
        }
    }

    fn whole_range(&self, value: Value) -> Interval {
        Interval::of_type(self.function.ty(value))
    }

    fn calc(&mut self, calc: Calc, inst: &Inst) {
        let operand =
            |position: usize| inst.args.get(position).map_or(Interval::point(0), |arg| self.known.range(*arg));
        let [operand_type, result_type] = [inst.args[0], inst.results[0]].map(|value| self.function.ty(value));
        let related = match calc {
            Sub => self.known.range_of_ordered(inst.args[0], inst.args[1], result_type),
            Lt | Le => (self.gaps.get(&inst.results[0]).and_then(|gap| self.known.range_of_gap(gap, operand_type)))
                .map(|gap| [gap.least, gap.greatest].map(|end| end >= i128::from(calc == Lt)))
                .and_then(|[surely, possibly]| (surely == possibly).then(|| Interval::point(surely.into()))),
            _ => None,
        };
        if let Some(range) =
            related.or_else(|| Interval::of_calc(calc, operand_type, result_type, [0, 1, 2].map(operand)))
        {
            self.known.set(inst.results[0], range);
        }
    }

    fn branch(&mut self, inst: &'f Inst) {
        let condition = inst.args[0];
        let if_true = self.region(&inst.regions[0], Some(Fact { condition, holds: true }));
        let if_false = self.region(&inst.regions[1], Some(Fact { condition, holds: false }));
        if let Some(yields) = if_true.into_iter().chain(if_false).reduce(|first, second| unions(&first, Some(second))) {
            self.set_all(&inst.results, &yields);
        }
    }

    fn parallel(&mut self, inst: &'f Inst) {
        let body = &inst.regions[0];
        for (index, extent) in body.params.iter().zip(&inst.args) {
            self.known.set(*index, Interval::new(0, self.known.range(*extent).greatest - 1));
        }
        if !body.params.iter().any(|index| self.known.range(*index).is_empty()) {
            self.region(body, None);
        }
    }

    fn set_all(&mut self, values: &[Value], ranges: &[Interval]) {
        values.iter().zip(ranges).for_each(|(value, range)| self.known.set(*value, *range));
    }

    fn looping(&mut self, inst: &'f Inst) {
        let initial: Vec<_> = inst.carried().map(|carried| self.known.range(carried.initial)).collect();
        let carried = self.carried_ranges(inst, &initial);
        let yields = self.trip(inst, &carried);
        if inst.op.is_for() {
            self.set_all(&inst.results, &unions(&initial, yields));
        }
    }

    /// Ranges that hold for the carried values as each trip starts.
    fn carried_ranges(&mut self, inst: &'f Inst, initial: &[Interval]) -> Vec<Interval> {
        let whole: Vec<_> = inst.carried().map(|carried| self.whole_range(carried.param)).collect();
        // Trials within trials would take a time that is exponential in the depth of the nest.
        if self.is_trial || whole == initial {
            return whole;
        }
        let mut guess = initial.to_vec();
        for trial in 0..MOST_TRIALS {
            self.is_trial = true;
            let reached = unions(initial, self.trip(inst, &guess));
            self.is_trial = false;
            if reached.iter().zip(&guess).all(|(reached, guess)| reached.lies_within(*guess)) {
                return reached;
            }
            // An end that has moved twice would probably go on moving, so it is given up.
            for (position, guess) in guess.iter_mut().enumerate() {
                let farthest = if trial == 0 { reached[position] } else { whole[position] };
                if reached[position].least < guess.least {
                    guess.least = farthest.least;
                }
                if reached[position].greatest > guess.greatest {
                    guess.greatest = farthest.greatest;
                }
            }
        }
        whole
    }

    /// Walks a loop's body for all of its trips at once. Returns what they yield, unless none gets to the end.
    fn trip(&mut self, inst: &'f Inst, carried: &[Interval]) -> Option<Vec<Interval>> {
        let body = &inst.regions[0];
        self.set_all(&body.params[body.params.len() - carried.len()..], carried);
        // What stands before the `While` runs once more than the rest, so the count is known only behind it.
        if let Some(name) = body.params.first() {
            self.known.trips.remove(name);
        }
        self.scoped(body, |walk| {
            if inst.op.is_for() {
                let [start, end] = [inst.args[0], inst.args[1]].map(|bound| walk.known.range(bound));
                walk.known.set(body.params[0], Interval::new(start.least, end.greatest - 1));
                if start.least >= end.greatest || !walk.narrow_induction_variables(inst) {
                    return false;
                }
            }
            for inner in &body.insts {
                if inner.op != Op::While {
                    walk.inst(inner);
                } else if !walk.pass_while(inst, inner) {
                    return false;
                }
            }
            true
        })
    }

    /// Sets the results of a `Loop`, and returns whether it can go on.
    fn pass_while(&mut self, looping: &Inst, exit: &Inst) -> bool {
        let condition = exit.args[0];
        let mark = self.known.trail.len();
        self.assume(Fact { condition, holds: false });
        for (result, value) in looping.results.iter().zip(&exit.args[1..]) {
            self.known.set(*result, self.known.range(*value));
        }
        self.known.undo_to(mark);
        self.assume(Fact { condition, holds: true }) && self.narrow_induction_variables(looping)
    }

    /// Returns whether a trip can start at all.
    fn narrow_induction_variables(&mut self, looping: &Inst) -> bool {
        let Some(induction) = self.inductions.get(looping) else { return true };
        let name = looping.regions[0].params[0];
        let Some(most) = induction.counter.as_ref().and_then(|counter| self.most_trips(counter)) else { return true };
        let completed = Interval::new(0, most - 1);
        self.known.trips.insert(name, completed);
        most > 0
            && induction.variables.iter().all(|variable| {
                let step = self.known.range_of_polynomial(&variable.step);
                let exact = step.and_then(|step| step.times(completed)?.plus(self.known.range(variable.initial)));
                let range = exact.and_then(|exact| exact.wrapped(self.function.ty(variable.param)));
                range.is_none_or(|range| self.known.narrow(variable.param, range))
            })
    }

    /// How many trips can pass the `While`, unless the counter may wrap round before it meets its bound.
    fn most_trips(&self, counter: &Counter) -> Option<i128> {
        let ty = self.function.ty(counter.bound);
        let whole = Interval::of_type(ty);
        let offset = self.known.range_of_polynomial(&counter.offset)?;
        let first = self.known.range(counter.variable.initial).plus(offset)?.wrapped(ty).unwrap_or(whole);
        // A bound that is tested later in the trip may not have been walked yet.
        let is_walked = counter.is_tested_first || self.function.constant(counter.bound).is_some();
        let bound = if is_walked { self.known.range(counter.bound) } else { whole };
        let step = self.known.range_of_polynomial(&counter.variable.step)?;
        let distance = counter.distance.as_ref().and_then(|distance| self.known.range_of_polynomial(distance));

        // A counter that falls is one that rises, seen in a mirror.
        let rises = step.least > 0;
        let mirror = |range: Interval| if rises { range } else { Interval::new(-range.greatest, -range.least) };
        let [whole, first, bound, step] = [whole, first, bound, step].map(mirror);
        let short_of_bound = match (counter.relation, rises) {
            (Relation::Below, true) | (Relation::Above, false) => 1,
            (Relation::AtMost, true) | (Relation::AtLeast, false) => 0,
            (Relation::Unequal, _) if step.as_point() == Some(1) && first.greatest <= bound.least => 1,
            _ => return None,
        };
        // One more step from the last value that passes must stay within the type.
        let last_passing = bound.greatest - short_of_bound;
        if step.least <= 0 || step.greatest > whole.greatest - last_passing {
            return None;
        }
        let mut gap = bound.greatest - first.least;
        // The two ends may each have a wide range and still lie close together, as in `i..i + 3`.
        if let Some(distance) = distance.map(mirror).and_then(|distance| distance.wrapped(ty.unsigned())) {
            gap = gap.min(distance.greatest);
        }
        let passed_tests = (gap - short_of_bound).div_euclid(step.least).max(-1) + 1;
        Some(passed_tests + i128::from(!counter.is_tested_first))
    }

    /// Narrows the ranges by a fact. Returns whether it can be so.
    fn assume(&mut self, fact: Fact) -> bool {
        self.assume_within(fact.condition, fact.holds, DEEPEST_CONDITION)
    }

    fn assume_within(&mut self, condition: Value, holds: bool, depth: usize) -> bool {
        if !self.known.narrow(condition, Interval::point(holds.into())) {
            return false;
        }
        let Some(depth) = depth.checked_sub(1) else { return true };
        match self.definitions.get(condition) {
            Some(Definition::Calc(Not, operands)) => self.assume_within(operands[0], !holds, depth),
            Some(Definition::Calc(calc @ (And | Or), operands)) if holds == (*calc == And) => {
                operands.iter().all(|operand| self.assume_within(*operand, holds, depth))
            }
            Some(Definition::Calc(calc, operands)) if calc.is_comparison() => {
                !self.function.ty(operands[0]).is_integer() || self.compare(*calc, holds, operands[0], operands[1])
            }
            // This is how `a && b` comes out where `b` must not be evaluated early.
            Some(&Definition::Choice { condition, if_true, if_false }) => {
                let gives_it = |arm: Value| self.function.constant(arm) != Some((!holds).into());
                match (gives_it(if_true), gives_it(if_false)) {
                    (true, false) => {
                        self.assume_within(condition, true, depth) && self.assume_within(if_true, holds, depth)
                    }
                    (false, true) => {
                        self.assume_within(condition, false, depth) && self.assume_within(if_false, holds, depth)
                    }
                    _ => true,
                }
            }
            _ => true,
        }
    }

    fn compare(&mut self, comparison: Calc, holds: bool, left: Value, right: Value) -> bool {
        let known = &mut *self.known;
        match (comparison, holds) {
            (Lt | Le, _) => {
                let (less, more) = if holds { (left, right) } else { (right, left) };
                let gap = i128::from((comparison == Lt) == holds);
                let mark = known.trail.len();
                let is_possible = known.narrow(less, Interval::new(i128::MIN, known.range(more).greatest - gap))
                    && known.narrow(more, Interval::new(known.range(less).least + gap, i128::MAX));
                if is_possible {
                    let [less, more] = [less, more].map(|value| known.homes[value.index()]);
                    known.orderings.push(Ordering { less, more, gap, mark });
                }
                is_possible
            }
            (Eq, true) | (Ne, false) => known.narrow(left, known.range(right)),
            _ => {
                let Interval { least, greatest } = known.range(left);
                let is_excluded = |end: i128| i128::from(known.range(right).as_point() == Some(end));
                known.narrow(left, Interval::new(least + is_excluded(least), greatest - is_excluded(greatest)))
            }
        }
    }
}

/// Each range, grown to hold its counterpart if there are any.
fn unions(ranges: &[Interval], others: Option<Vec<Interval>>) -> Vec<Interval> {
    let Some(others) = others else { return ranges.to_vec() };
    ranges.iter().zip(others).map(|(range, other)| range.union(other)).collect()
}
