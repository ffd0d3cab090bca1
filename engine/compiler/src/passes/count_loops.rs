//! Makes a `For` of each `Loop` whose number of trips is known as it starts, however the source wrote it.
//!
//! A loop is a head, a `While` and the rest, and one comparison of its counter decides whether it goes on. The `For`
//! runs the trips that pass that test. Behind it stands what the loop would run as the test fails:
//!
//! ```text
//! the test is in the head:   for … { head; rest }   head
//! the test is in the rest:   for … { head; rest }   head; rest   head
//! ```
//!
//! In each copy the test is a constant, so little of it is left.
//!
//! A loop that can end early stays a `Loop`, as does one whose counter might step over its bound and wrap.
//! `analysis::induction` still knows their counters.

use super::{DEAD_CODE, SIMPLIFY};
use crate::analysis::{Assumptions, Counter, Definitions, Fact, Induction, Inductions, Polynomials, Relation};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

/// What the loop runs as it finds its end is copied behind the `For`, if it has at most so many instructions.
const LONGEST_LAST_TRIP: usize = 64;

pub fn count_loops(function: &mut Function) {
    if !function.body.any(&|inst| inst.op == Op::Loop) {
        return;
    }
    let definitions = Definitions::of(function);
    let inductions = Inductions::of(function, &definitions, &Polynomials::of(function));
    let mut has_changed = false;
    function.rewrite(|b, inst| {
        match inductions.get(&inst).and_then(|induction| Counted::of(b, &definitions, &inst, induction)) {
            Some(counted) => {
                counted.write(b, inst);
                has_changed = true;
            }
            None => b.push(inst),
        }
    });
    if has_changed {
        SIMPLIFY.run(function);
        DEAD_CODE.run(function);
    }
}

/// A `Loop` that can be a `For`.
struct Counted<'a> {
    counter: &'a Counter,
    flags: &'a [Fact],
    test: Fact,
    offset: i64,
    step: i64,
    /// If the counter's first value and its bound are constants, and it goes in larger steps or includes the bound.
    constant_trips: Option<i128>,
    /// The positions in the loop's region of the instructions that move out of it, so that the bound is known.
    hoisted: Vec<usize>,
    /// The conditions of the branches that go only one way as the test fails.
    settled_at_end: Vec<Fact>,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Passes,
    Fails,
}

impl<'a> Counted<'a> {
    fn of(b: &Builder, definitions: &Definitions, looping: &Inst, induction: &'a Induction) -> Option<Self> {
        let counter = induction.counter.as_ref().filter(|counter| !counter.exits_early)?;
        let test = counter.test?;
        let offset = counter.offset.as_constant()?;
        let step = counter.variable.step.as_constant()?;
        let stops_at_bound = matches!(
            (counter.relation, step),
            (Relation::Below, 1) | (Relation::Above, -1) | (Relation::Unequal, 1 | -1)
        );
        let constant_trips = if stops_at_bound { None } else { Some(constant_trips(b, counter, offset, step)?) };
        let body = &looping.regions[0];
        let hoisted = invariant_before_test(body, test.condition, b.resolve(counter.bound))?;

        let mut leaving = Assumptions::new(b, definitions);
        induction.flags.iter().for_each(|flag| leaving.assume(*flag));
        leaving.assume(Fact { holds: !test.holds, ..test });
        let last_trip = body.insts.iter().take_while(|inst| !counter.is_tested_first || inst.op != Op::While);
        let mut settled_at_end = Vec::new();
        let size: usize = last_trip.map(|inst| size_given(&leaving, inst, &mut settled_at_end)).sum();
        let flags = &induction.flags;
        let counted = Self { counter, flags, test, offset, step, constant_trips, hoisted, settled_at_end };
        (size <= LONGEST_LAST_TRIP).then_some(counted)
    }

    fn write(&self, b: &mut Builder, mut looping: Inst) {
        let mut body = looping.regions.remove(0);
        for (position, inst) in std::mem::take(&mut body.insts).into_iter().enumerate() {
            if self.hoisted.contains(&position) { b.push(inst) } else { body.insts.push(inst) }
        }
        let exit_position = body.insts.iter().take_while(|inst| inst.op != Op::While).count();
        let exit = body.insts.remove(exit_position);
        let head = Region {
            params: body.params.clone(),
            insts: body.insts[..exit_position].to_vec(),
            yields: exit.args[1..].into(),
        };

        let mut carried = self.write_for(b, &body, &looping.args);
        self.set_flags(b, &body.params, &mut carried);
        let results = if self.counter.is_tested_first {
            self.copy(b, &head, &carried, Test::Fails)
        } else {
            let carried = self.copy(b, &body, &carried, Test::Fails);
            b.splice(None, &head, &carried)
        };
        looping.results.iter().zip(results).for_each(|(result, value)| b.replace(*result, value));
    }

    /// Writes the trips that pass the test, and returns what they hand on. `trip` is the loop's region less its `While`.
    fn write_for(&self, b: &mut Builder, trip: &Region, initial: &[Value]) -> Values {
        let variable = &self.counter.variable;
        let first = b.resolve(variable.initial);
        let [start, end] = self.bounds(b, first);
        let types: Vec<_> = trip.params.iter().map(|param| b.ty(*param)).collect();
        let index_type = b.ty(start);
        let mut named_as = |original: Value, ty: Type| {
            let name = b.name_of(original).cloned().unwrap_or_default();
            b.new_named(ty, &name)
        };
        let index = named_as(variable.param, index_type);
        let mut args: Values = trip.params.iter().zip(&types).map(|(param, ty)| named_as(*param, *ty)).collect();
        let params = [&[index], &args[..]].concat();

        b.open();
        let current = if start == first && self.step == 1 {
            index
        } else {
            let trips = b.calc(Sub, [index, start]);
            let ty = b.ty(first);
            let trips = b.cast(trips, ty);
            let advance = b.calc_int(Mul, trips, self.step.unsigned_abs());
            b.calc(if self.step < 0 { Sub } else { Add }, [first, advance])
        };
        for (arg, param) in args.iter_mut().zip(&trip.params) {
            if *param == variable.param {
                *arg = current;
            }
        }
        self.set_flags(b, &trip.params, &mut args);
        let yields = self.copy(b, trip, &args, Test::Passes);
        let region = b.close(&params, &yields);
        b.emit(Op::For(Order::Sequential), &[&[start, end], initial].concat(), &types, vec![region])
    }

    /// The start and the end of a `For` with as many trips as pass the test.
    fn bounds(&self, b: &mut Builder, first: Value) -> [Value; 2] {
        let bound = b.resolve(self.counter.bound);
        let ty = b.ty(bound);
        let zero = b.int(ty.unsigned(), 0);
        if let Some(trips) = self.constant_trips {
            return [zero, b.int(ty.unsigned(), trips)];
        }
        let first = b.cast(first, ty);
        let compared = b.calc_int(Add, first, self.offset);
        let ends = if self.step > 0 { [compared, bound] } else { [bound, compared] };
        if self.counter.relation != Relation::Unequal {
            return ends;
        }
        // The counter may wrap on its way to the bound.
        let trips = b.calc(Sub, [ends[1], ends[0]]);
        [zero, b.cast(trips, ty.unsigned())]
    }

    fn set_flags(&self, b: &mut Builder, params: &[Value], values: &mut [Value]) {
        for (param, value) in params.iter().zip(values) {
            if let Some(flag) = self.flags.iter().find(|flag| flag.condition == *param) {
                *value = b.bits(Type::Bool, flag.holds.into());
            }
        }
    }

    /// Writes a copy of the region in which the test's outcome is a constant.
    fn copy(&self, b: &mut Builder, region: &Region, args: &[Value], test: Test) -> Values {
        let mut region = region.clone();
        region.insts.retain(|inst| inst.results[..] != [self.test.condition]);
        region.params.push(self.test.condition);
        if test == Test::Fails {
            // An arm that holds the loop's work would otherwise be copied once more at each level of a nest.
            region.walk_mut(&mut |inst| empty_untaken_arm(b, inst, &self.settled_at_end));
        }
        let outcome = b.bits(Type::Bool, ((test == Test::Passes) == self.test.holds).into());
        b.splice(None, &region, &[args, &[outcome]].concat())
    }
}

/// `None` unless the counter gets past its bound without wrapping.
fn constant_trips(b: &Builder, counter: &Counter, offset: i64, step: i64) -> Option<i128> {
    let ty = b.ty(counter.bound);
    let step = i128::from(step);
    let first = ty.integer(ty.wrap(ty.integer(b.constant(b.resolve(counter.variable.initial))?) + i128::from(offset)));
    let bound = ty.integer(b.constant(b.resolve(counter.bound))?);
    let last_allowed = match counter.relation {
        Relation::Below if step > 0 => bound - 1,
        Relation::Above if step < 0 => bound + 1,
        Relation::AtMost if step > 0 => bound,
        Relation::AtLeast if step < 0 => bound,
        _ => return None,
    };
    let trips = (((last_allowed - first) * step.signum()).div_euclid(step.abs()) + 1).max(0);
    ty.holds(first + trips * step).then_some(trips)
}

/// The positions of the instructions before the test that every trip runs alike, if they are enough to give the bound.
/// The first trip always gets as far as the test, so a load or a check may move too, unless it would pass an effect.
fn invariant_before_test(body: &Region, test: Value, bound: Value) -> Option<Vec<usize>> {
    let test_position = body.insts.iter().position(|inst| inst.results[..] == [test])?;
    let written = body.written();
    let declared: FxHashSet<_> = body.insts.iter().flat_map(Inst::declared).collect();
    let mut changing: FxHashSet<_> = body.params.iter().copied().collect();
    let mut follows_effect = false;
    let mut hoisted = Vec::new();
    for (position, inst) in body.insts[..test_position].iter().enumerate() {
        let may_move = match inst.op {
            Op::Load(memory, _) => !follows_effect && !written.contains(&memory) && !declared.contains(&memory),
            Op::Check(_) => !follows_effect,
            _ => inst.op.is_pure(),
        };
        if may_move && !inst.args.iter().any(|arg| changing.contains(arg)) {
            hoisted.push(position);
        } else {
            changing.extend(&inst.results);
            follows_effect |= !inst.op.is_pure() && inst.op != Op::While;
        }
    }
    (!changing.contains(&bound)).then_some(hoisted)
}

/// How many instructions are left of one once the branches that the assumptions settle are taken. Notes those.
fn size_given(assumptions: &Assumptions, inst: &Inst, settled: &mut Vec<Fact>) -> usize {
    let regions = match inst.op {
        Op::If if let Some(holds) = assumptions.truth(inst.args[0]) => {
            settled.push(Fact { condition: inst.args[0], holds });
            std::slice::from_ref(&inst.regions[usize::from(!holds)])
        }
        _ if inst.op.is_loop() => return LONGEST_LAST_TRIP + 1,
        _ => &inst.regions,
    };
    let inside = regions.iter().flat_map(|region| &region.insts);
    1 + inside.map(|inner| size_given(assumptions, inner, settled)).sum::<usize>()
}

fn empty_untaken_arm(b: &mut Builder, inst: &mut Inst, settled: &[Fact]) {
    if inst.op == Op::If
        && let Some(fact) = settled.iter().find(|fact| fact.condition == inst.args[0])
    {
        inst.args[0] = b.bits(Type::Bool, fact.holds.into());
        let untaken = &mut inst.regions[usize::from(fact.holds)];
        untaken.insts.clear();
        for value in &mut untaken.yields {
            let ty = b.ty(*value);
            *value = b.bits(ty, 0);
        }
    }
}
