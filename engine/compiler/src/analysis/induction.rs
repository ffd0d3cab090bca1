//! What a loop counts: the variables that change by the same amount on every trip, and the one that ends it.
//!
//! A `For` says so itself. A `Loop` may come from a `while`, from a `loop` or a `for` with a `break`, or from an
//! iterator's `next`, and no shape is matched here. Instead a trip is assumed to be followed by another: then its own
//! `While` has passed, and it leaves the flags of the jumps as the next `While` needs them. Whatever follows from that
//! holds on every trip but the last.

use super::{Assumptions, Definition, Definitions, Fact, Polynomial, Polynomials, Symbol, Uniformity};
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many choices may lie one behind the other between a variable and its next value.
const MOST_CHOICES: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Induction {
    /// The index of a `For` is among them.
    pub variables: Vec<Variable>,
    pub counter: Option<Counter>,
    /// The flags that the loop carries, each as it is on every trip that passes the `While`.
    pub flags: Vec<Fact>,
}

/// Past the `While` of trip `t`, `param` is `initial + t * step`. Before it, that fails once a trip has broken off.
#[derive(Clone, Debug)]
pub struct Variable {
    pub param: Value,
    pub initial: Value,
    /// Its symbols are defined outside the loop.
    pub step: Polynomial,
}

/// The loop goes on only while `variable + offset` stands in a relation to a bound that no trip changes.
#[derive(Clone, Debug)]
pub struct Counter {
    pub variable: Variable,
    /// Its symbols are defined outside the loop.
    pub offset: Polynomial,
    pub relation: Relation,
    /// It may be computed inside the loop. Its type is that of the comparison.
    pub bound: Value,
    /// The bound less the first value that is compared with it, unless the loop itself loads the bound.
    pub distance: Option<Polynomial>,
    /// The comparison, as it comes out while the loop goes on. A `For` has none.
    pub test: Option<Fact>,
    /// Whether a trip is tested before it starts. If not, the trip that fails the test runs too, and breaks off.
    pub is_tested_first: bool,
    /// Whether anything else can end the loop.
    pub exits_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Below,
    AtMost,
    Above,
    AtLeast,
    Unequal,
}

impl Relation {
    /// That of the left operand to the right one.
    fn of(comparison: Calc, holds: bool) -> Option<Self> {
        match (comparison, holds) {
            (Lt, true) => Some(Self::Below),
            (Le, true) => Some(Self::AtMost),
            (Le, false) => Some(Self::Above),
            (Lt, false) => Some(Self::AtLeast),
            (Ne, true) | (Eq, false) => Some(Self::Unequal),
            _ => None,
        }
    }

    fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::Above => Self::Below,
            Self::AtLeast => Self::AtMost,
            Self::Unequal => Self::Unequal,
        }
    }
}

/// Those of all the loops of a function, by the first parameter of each one's region.
pub struct Inductions(FxHashMap<Value, Induction>);

impl Inductions {
    pub fn of(function: &Function, definitions: &Definitions, polynomials: &Polynomials) -> Self {
        let mut inductions = FxHashMap::default();
        function.body.walk(&mut |looping| {
            if let (Op::For(_) | Op::Loop, [body]) = (&looping.op, &looping.regions[..])
                && let Some(name) = body.params.first()
            {
                let search = Search { function, definitions, polynomials, looping, inside: body.all_definitions() };
                inductions.insert(*name, if looping.op.is_for() { search.of_for() } else { search.of_loop() });
            }
        });
        Self(inductions)
    }

    /// `None` for what is neither a `For` nor a `Loop` that carries something.
    pub fn get(&self, looping: &Inst) -> Option<&Induction> {
        self.0.get(looping.regions.first()?.params.first()?)
    }
}

struct Search<'a> {
    function: &'a Function,
    definitions: &'a Definitions,
    polynomials: &'a Polynomials,
    looping: &'a Inst,
    /// The values that are defined inside the loop.
    inside: FxHashSet<Value>,
}

impl Search<'_> {
    fn of_for(&self) -> Induction {
        let [start, end] = [self.looping.args[0], self.looping.args[1]];
        let constant = |number| Polynomial::of_constant(self.function.ty(start), number);
        let index = Variable { param: self.looping.regions[0].params[0], initial: start, step: constant(1) };
        let mut variables = vec![index.clone()];
        variables.extend(self.variables(&self.nothing_assumed()));
        let counter = Counter {
            variable: index,
            offset: constant(0),
            relation: Relation::Below,
            bound: end,
            distance: Some(self.polynomial(end).minus(&self.polynomial(start))),
            test: None,
            is_tested_first: true,
            exits_early: false,
        };
        Induction { variables, counter: Some(counter), flags: Vec::new() }
    }

    fn of_loop(&self) -> Induction {
        // What holds on a trip that another follows. The last trip may contradict it.
        let mut going_on = self.nothing_assumed();
        going_on.assume(self.passes_while());
        let facts_of_while = going_on.facts().len();
        let mut flags = Vec::new();
        for carried in self.looping.carried() {
            let fact = going_on.facts()[..facts_of_while].iter().find(|fact| fact.condition == carried.param);
            if let Some(&flag) = fact {
                flags.push(flag);
                going_on.assume(Fact { condition: carried.next, ..flag });
            }
        }
        let variables = self.variables(&going_on);

        // What holds on every trip, the last included, and however its tests come out. A test is taken apart under this
        // alone: one that could end the loop for a second reason must not pass for a plain comparison of the counter.
        let mut running = self.nothing_assumed();
        flags.iter().for_each(|flag| running.assume(*flag));
        let counter = going_on.facts().iter().enumerate().find_map(|(position, test)| {
            let counter = self.counter(&running, &variables, *test)?;
            let is_tested_first = position < facts_of_while;
            let exits_early = self.exits_early(&running, &flags, *test, is_tested_first);
            Some(Counter { is_tested_first, exits_early, ..counter })
        });
        Induction { variables, counter, flags }
    }

    fn variables(&self, going_on: &Assumptions) -> Vec<Variable> {
        let integers = self.looping.carried().filter(|carried| self.function.ty(carried.param).is_integer());
        let variable = |Carried { param, initial, next }| {
            let step = self.polynomial_given(going_on, next).minus(&self.polynomial(param));
            self.is_from_outside(&step).then_some(Variable { param, initial, step })
        };
        integers.filter_map(variable).collect()
    }

    fn counter(&self, running: &Assumptions, variables: &[Variable], test: Fact) -> Option<Counter> {
        let Definition::Calc(comparison, operands) = self.definitions.get(test.condition)? else { return None };
        let relation = Relation::of(*comparison, test.holds)?;
        if !self.function.ty(operands[0]).is_integer() {
            return None;
        }
        let counter = |compared: Value, relation: Relation, bound: Value| {
            let compared = self.polynomial_given(running, compared);
            let mentioned =
                |variable: &&Variable| compared.symbols().any(|symbol| symbol == Symbol::Value(variable.param));
            let has_width =
                |variable: &&Variable| self.function.ty(variable.param).size() == self.function.ty(bound).size();
            let variable = variables.iter().find(mentioned).filter(has_width)?;
            let offset = compared.minus(&self.polynomial(variable.param));
            if !self.is_from_outside(&offset) || !self.is_invariant(bound) {
                return None;
            }
            let distance = self.polynomial(bound).minus(&self.polynomial(variable.initial)).minus(&offset);
            Some(Counter {
                variable: variable.clone(),
                offset,
                relation,
                bound,
                distance: Some(distance).filter(|distance| self.is_from_outside(distance)),
                test: Some(test),
                is_tested_first: true,
                exits_early: true,
            })
        };
        counter(operands[0], relation, operands[1]).or_else(|| counter(operands[1], relation.mirrored(), operands[0]))
    }

    /// Whether the loop may end although the counter's test has passed.
    fn exits_early(&self, running: &Assumptions, flags: &[Fact], test: Fact, is_tested_first: bool) -> bool {
        let mut tested = running.clone();
        tested.assume(test);
        let starts = if is_tested_first { &tested } else { running }.implies(self.passes_while());
        let keeps_flag = |carried: Carried| {
            flags.iter().filter(|flag| flag.condition == carried.param).all(|flag| {
                self.function.constant(carried.initial) == Some(flag.holds.into())
                    && tested.implies(Fact { condition: carried.next, ..*flag })
            })
        };
        !(starts && self.looping.carried().all(keeps_flag))
    }

    fn nothing_assumed(&self) -> Assumptions<'_> {
        Assumptions::new(self.function, self.definitions)
    }

    fn passes_while(&self) -> Fact {
        Fact { condition: self.looping.controls()[0], holds: true }
    }

    fn polynomial(&self, value: Value) -> Polynomial {
        self.polynomials.get(self.function, value)
    }

    /// With the arm that is taken in place of each choice that the assumptions settle.
    fn polynomial_given(&self, assumptions: &Assumptions, value: Value) -> Polynomial {
        let chosen = |symbol| match symbol {
            Symbol::Value(choice) if self.inside.contains(&choice) => assumptions.chosen(choice),
            _ => None,
        };
        let mut polynomial = self.polynomial(value);
        for _ in 0..MOST_CHOICES {
            if polynomial.symbols().all(|symbol| chosen(symbol).is_none()) {
                break;
            }
            polynomial = polynomial.substitute(&|symbol| chosen(symbol).map(|arm| self.polynomial(arm)));
        }
        polynomial
    }

    fn is_from_outside(&self, polynomial: &Polynomial) -> bool {
        polynomial.symbols().all(|symbol| matches!(symbol, Symbol::Value(value) if !self.inside.contains(&value)))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.is_from_outside(&self.polynomial(value)) || !Uniformity::across_iterations(self.looping).varies(value)
    }
}
