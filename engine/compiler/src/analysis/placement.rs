//! An access's index, and what is known where it stands, as linear constraints on some unknown integers.
//!
//! Sizes that the arguments fix become numbers, so `row * n + column` is linear at a launch. The unknowns are tied
//! together by the loops and branches around the access, and by how they were computed: a quotient, a remainder and a
//! field of bits are all linear in one further unknown. So is a sum that may wrap, by the number of times that it does.

use super::constraints::{Constraints, Linear};
use super::{Access, Assumptions, Definition, Definitions, Fact, Inductions, Interval, Known};
use super::{Polynomial, Polynomials, Symbol};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Once there are so many unknowns, nothing more is added that would bring others.
const MOST_UNKNOWNS: usize = 16;
/// Each doubles the work of a solver.
const MOST_INEQUATIONS: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub enum Unknown {
    Product(SmallVec<[Symbol; 2]>),
    /// A value that is not negative, divided by a number.
    Quotient(Value, i128),
    /// How often a sum has wrapped.
    Wraps,
}

pub struct Placement {
    pub unknowns: Vec<Unknown>,
    /// In elements. `None` if it is too large to describe.
    pub index: Option<Linear>,
    pub constraints: Constraints,
}

/// The analyses of a function that hold for any arguments.
pub struct Context<'f> {
    pub function: &'f Function,
    pub definitions: Definitions,
    pub polynomials: Polynomials,
    pub inductions: Inductions,
}

impl<'f> Context<'f> {
    pub fn of(function: &'f Function) -> Self {
        let definitions = Definitions::of(function);
        let polynomials = Polynomials::of(function);
        let inductions = Inductions::of(function, &definitions, &polynomials);
        Self { function, definitions, polynomials, inductions }
    }
}

impl Placement {
    /// `known` holds the ranges at the access.
    pub fn of(context: &Context, access: &Access, known: &Known) -> Self {
        let mut assumptions = Assumptions::new(context.function, &context.definitions);
        access.guards.iter().for_each(|guard| assumptions.assume(*guard));
        let mut describer = Describer {
            context,
            access,
            known,
            assumptions: &assumptions,
            unknowns: Vec::new(),
            ranges: Vec::new(),
            defined: 0,
            described: FxHashMap::default(),
            constraints: Constraints::default(),
        };
        for symbol in access.nest.iter().filter_map(|axis| axis.symbol()) {
            describer.product([symbol][..].into());
        }
        let index = describer.value(access.inst.args[0]);
        describer.define_new_unknowns();
        for fact in assumptions.facts() {
            describer.add_fact(*fact);
            describer.define_new_unknowns();
        }
        Self { unknowns: describer.unknowns, index, constraints: describer.constraints }
    }
}

/// Its methods give `None` where a number overflows or nothing is known, and then only leave a constraint out.
struct Describer<'d> {
    context: &'d Context<'d>,
    access: &'d Access<'d>,
    known: &'d Known,
    assumptions: &'d Assumptions<'d>,
    unknowns: Vec<Unknown>,
    /// By unknown.
    ranges: Vec<Interval>,
    /// How many of the unknowns have been tied to what they are computed from.
    defined: usize,
    described: FxHashMap<Value, Linear>,
    constraints: Constraints,
}

impl Describer<'_> {
    fn unknown(&mut self, unknown: Unknown, range: Interval) -> Linear {
        if let Some(position) = self.unknowns.iter().position(|known| *known == unknown && unknown != Unknown::Wraps) {
            return Linear::of_unknown(position);
        }
        let linear = Linear::of_unknown(self.unknowns.len());
        self.unknowns.push(unknown);
        self.ranges.push(range);
        self.bound(&linear, range);
        linear
    }

    fn bound(&mut self, linear: &Linear, range: Interval) {
        let above = range.least.checked_neg().and_then(|least| linear.clone().offset(least));
        let below = Linear::of_constant(range.greatest).plus(-1, linear);
        self.constraints.not_negative.extend(above.into_iter().chain(below));
    }

    /// Requires that `lesser + gap <= greater`.
    fn order(&mut self, lesser: &Linear, gap: i128, greater: Linear) -> Option<()> {
        self.constraints.not_negative.push(greater.plus(-1, lesser)?.offset(-gap)?);
        Some(())
    }

    fn range_of_symbol(&self, symbol: Symbol) -> Interval {
        self.known.range_of_symbol(symbol).unwrap_or(Interval::of_type(Type::U64))
    }

    fn product(&mut self, symbols: SmallVec<[Symbol; 2]>) -> Option<Linear> {
        let mut ranges = symbols.iter().map(|symbol| self.range_of_symbol(*symbol));
        let range = ranges.try_fold(Interval::point(1), Interval::times)?;
        Some(self.unknown(Unknown::Product(symbols), range))
    }

    /// The narrower value that is the same number, if there is one.
    fn unextended(&self, value: Value) -> Value {
        let is_same = |source: &Value| {
            self.context.function.ty(value).is_integer()
                && (self.known.range(*source).least >= 0 || Type::I64.holds(self.known.range(value).greatest))
        };
        self.context.polynomials.source_of(value).filter(is_same).unwrap_or(value)
    }

    fn value(&mut self, value: Value) -> Option<Linear> {
        let Context { function, definitions, polynomials, .. } = self.context;
        let value = match definitions.get(value) {
            Some(Definition::Calc(CastInRange, wide)) if function.ty(wide[0]).is_integer() => wide[0],
            _ => value,
        };
        let value = self.unextended(value);
        if !self.described.contains_key(&value) {
            let linear = self.unwrapped(&polynomials.get(function, value), value)?;
            self.described.insert(value, linear);
        }
        self.described.get(&value).cloned()
    }

    /// The very number of a value that the polynomial gives, but for wrapping.
    fn unwrapped(&mut self, polynomial: &Polynomial, value: Value) -> Option<Linear> {
        let mut sum = Linear::of_constant(polynomial.constant().into());
        for term in polynomial.terms() {
            let mut factor = i128::from(term.factor);
            let mut symbols = SmallVec::<[Symbol; 2]>::new();
            for &symbol in &term.symbols {
                match self.range_of_symbol(symbol).as_point() {
                    Some(number) => factor = factor.checked_mul(number)?,
                    None => symbols.push(symbol),
                }
            }
            let part = match symbols[..] {
                [] => Linear::of_constant(1),
                [Symbol::Value(only)] if self.unextended(only) != only => self.value(only)?,
                _ => self.product(symbols)?,
            };
            sum = sum.plus(factor, &part)?;
        }
        let reach = self.reach(&sum)?;
        let range = self.known.range(value);
        if reach.lies_within(range) {
            return Some(sum);
        }
        let modulus = 1 << self.context.function.ty(value).bits();
        let excess = reach.minus(range)?;
        let wraps =
            Interval::new(-(excess.least.checked_neg()?.div_euclid(modulus)), excess.greatest.div_euclid(modulus));
        let wraps = wraps.as_point().map_or_else(|| self.unknown(Unknown::Wraps, wraps), Linear::of_constant);
        let exact = sum.plus(-modulus, &wraps)?;
        self.bound(&exact, range);
        Some(exact)
    }

    fn reach(&self, linear: &Linear) -> Option<Interval> {
        let mut terms = linear.factors.iter().zip(&self.ranges);
        terms.try_fold(Interval::point(linear.constant), |sum, (factor, range)| {
            sum.plus(range.times(Interval::point(*factor))?)
        })
    }

    fn define_new_unknowns(&mut self) {
        while self.defined < self.unknowns.len() && self.unknowns.len() < MOST_UNKNOWNS {
            let position = self.defined;
            self.defined += 1;
            if let Unknown::Product(symbols) = &self.unknowns[position]
                && let [Symbol::Value(value)] = symbols[..]
            {
                let own = Linear::of_unknown(position);
                self.limit(value, &own);
                let formula = self.induction_formula(value).or_else(|| self.formula(value));
                self.constraints.zero.extend(formula.and_then(|formula| own.plus(-1, &formula)));
            }
        }
    }

    /// Adds the bounds that a value has in terms of others.
    fn limit(&mut self, value: Value, own: &Linear) -> Option<()> {
        let is_counted_by = |looping: &&Inst| looping.op.is_for() && looping.regions[0].params[0] == value;
        if let Some(looping) = self.access.nest.iter().map(|axis| axis.looping).find(is_counted_by) {
            let start = self.value(looping.args[0])?;
            self.order(&start, 0, own.clone())?;
            let end = self.value(looping.args[1])?;
            return self.order(own, 1, end);
        }
        let Definition::Calc(calc @ (Min | Max), operands) = self.context.definitions.get(value)? else { return None };
        operands.iter().try_for_each(|operand| {
            let operand = self.value(*operand)?;
            if *calc == Min { self.order(own, 0, operand) } else { self.order(&operand, 0, own.clone()) }
        })
    }

    fn induction_formula(&mut self, value: Value) -> Option<Linear> {
        let Context { function, polynomials, inductions, .. } = self.context;
        let mut loops = self.access.nest.iter().map(|axis| axis.looping);
        let looping = loops.find(|looping| looping.regions[0].params.contains(&value))?;
        let variable = inductions.get(looping)?.variables.iter().find(|variable| variable.param == value)?;
        if !looping.op.is_for() && !self.access.guards.contains(&Fact { condition: looping.controls()[0], holds: true })
        {
            return None;
        }
        let trip = Polynomial::of_symbol(function.ty(value), Symbol::Trip(looping.regions[0].params[0]));
        self.unwrapped(&polynomials.get(function, variable.initial).plus(&variable.step.times(&trip)), value)
    }

    /// For what a polynomial does not take apart.
    fn formula(&mut self, value: Value) -> Option<Linear> {
        if let Some(arm) = self.assumptions.chosen(value) {
            return self.value(arm);
        }
        let Definition::Calc(calc, operands) = self.context.definitions.get(value)? else { return None };
        let &[mut left, mut right] = &operands[..] else { return None };
        if calc.is_commutative() && self.known.range(left).as_point().is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        let number = self.known.range(right).as_point().filter(|_| self.known.range(left).least >= 0)?;
        let ty = self.context.function.ty(value);
        let is_count = (0..ty.bits().into()).contains(&number);
        match calc {
            Div if number > 0 => self.quotient(left, number),
            Rem if number > 0 => self.value(left)?.plus(-number, &self.quotient(left, number)?),
            Shr if is_count => self.quotient(left, 1 << number),
            Shl if is_count && ty.holds(self.known.range(left).greatest << number) => {
                self.value(left)?.times(1 << number)
            }
            And => self.field(left, number),
            Or => self.value(left)?.offset(number)?.plus(-1, &self.field(left, number)?),
            Xor => self.value(left)?.offset(number)?.plus(-2, &self.field(left, number)?),
            _ => None,
        }
    }

    fn quotient(&mut self, dividend: Value, divisor: i128) -> Option<Linear> {
        let whole = self.value(dividend)?;
        let range = self.known.range(dividend);
        let range = Interval::new(range.least / divisor, range.greatest / divisor);
        if let Some(number) = range.as_point() {
            return Some(Linear::of_constant(number));
        }
        let quotient = self.unknown(Unknown::Quotient(dividend, divisor), range);
        self.bound(&whole.plus(-divisor, &quotient)?, Interval::new(0, divisor - 1));
        Some(quotient)
    }

    /// `value & mask`, if the mask's bits lie together.
    fn field(&mut self, value: Value, mask: i128) -> Option<Linear> {
        let lowest = mask & -mask;
        let beyond = Some(mask + lowest).filter(|beyond| mask > 0 && beyond.count_ones() == 1)?;
        self.quotient(value, lowest)?.times(lowest)?.plus(-beyond, &self.quotient(value, beyond)?)
    }

    /// Adds a comparison, if it is about any of the unknowns so far.
    fn add_fact(&mut self, fact: Fact) -> Option<()> {
        let Definition::Calc(calc, operands) = self.context.definitions.get(fact.condition)? else { return None };
        if !calc.is_comparison()
            || !self.context.function.ty(operands[0]).is_integer()
            || self.unknowns.len() >= MOST_UNKNOWNS
            || !operands.iter().any(|operand| self.is_relevant(*operand, 2))
        {
            return None;
        }
        let left = self.value(operands[0])?;
        let right = self.value(operands[1])?;
        match (calc, fact.holds) {
            (Lt | Le, true) => self.order(&left, (*calc == Lt).into(), right)?,
            (Lt | Le, false) => self.order(&right, (*calc == Le).into(), left)?,
            (Eq, true) | (Ne, false) => self.constraints.zero.push(left.plus(-1, &right)?),
            _ if self.constraints.not_zero.len() < MOST_INEQUATIONS => {
                self.constraints.not_zero.push(left.plus(-1, &right)?)
            }
            _ => {}
        }
        Some(())
    }

    /// Whether the value is computed from an unknown, by a polynomial and at most `depth` other operations.
    fn is_relevant(&self, value: Value, depth: usize) -> bool {
        let Context { function, definitions, polynomials, .. } = self.context;
        polynomials.get(function, value).symbols().any(|symbol| {
            let is_known =
                |unknown: &Unknown| matches!(unknown, Unknown::Product(symbols) if symbols.contains(&symbol));
            let Symbol::Value(part) = symbol else { return false };
            let operands = match definitions.get(part) {
                Some(Definition::Calc(_, operands)) if depth > 0 => &operands[..],
                _ => &[],
            };
            let is_relevant =
                |operand: &Value| function.ty(*operand).is_integer() && self.is_relevant(*operand, depth - 1);
            self.unknowns.iter().any(is_known) || operands.iter().any(is_relevant)
        })
    }
}
