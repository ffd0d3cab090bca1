//! What is known of lengths, what must hold of them, and what is assumed.
//!
//! A graph may be built with an example of its inputs' shapes. Where the nodes depend on a question that symbols cannot
//! answer, such as whether two axes are equal or one is broadcast, the example answers it, and the answer becomes an
//! assumption. Every execution checks those, so inputs for which one fails need another graph. An answer that only
//! chooses between two right ways is an expectation: no execution checks it, but whoever keeps several graphs can.

use super::{Graph, Op, TOP, Value};
use crate::dim::{Dim, LONGEST, Symbol};
use std::collections::HashMap;

/// How a run works out a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    Least(Dim, Dim),
    Greatest(Dim, Dim),
    /// Rounded towards zero. It is zero for a divisor of zero.
    Quotient(Dim, Dim),
    /// The first, unless that is 1.
    Broadcast(Dim, Dim),
    /// Of the node's operand, which holds `i64`s.
    Element(usize),
    /// Another number every time.
    Draw,
}

impl Rule {
    /// For a rule of two integers.
    pub fn evaluate(&self, value: impl Fn(&Dim) -> Option<i64>) -> Option<i64> {
        Some(match self {
            Self::Least(a, b) => value(a)?.min(value(b)?),
            Self::Greatest(a, b) => value(a)?.max(value(b)?),
            Self::Quotient(a, b) => value(a)?.checked_div(value(b)?).unwrap_or(0),
            Self::Broadcast(a, b) => Some(value(a)?).filter(|a| *a != 1).or(value(b))?,
            Self::Element(_) | Self::Draw => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Differs,
    AtMost,
    /// The left is the right, or 1.
    Broadcasts,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub left: Dim,
    pub relation: Relation,
    pub right: Dim,
    /// Whether inputs for which it fails may be right all the same.
    pub is_assumption: bool,
}

/// Which side of a limit a length was on when the faster of two ways was chosen.
#[derive(Clone, PartialEq)]
pub struct Expectation {
    pub length: Dim,
    pub limit: i64,
    pub is_within: bool,
}

impl Relation {
    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Differs => left != right,
            Self::AtMost => left <= right,
            Self::Broadcasts => left == right || left == 1,
        }
    }

    /// Unless the bounds leave it open.
    fn settled(self, left: &Dim, right: &Dim) -> Option<bool> {
        if let Some((left, right)) = left.constant().zip(right.constant()) {
            return Some(self.holds(left, right));
        }
        // The difference from a number near the end of `i64` would wrap.
        let ([left_least, left_most], [right_least, right_most]) = (left.bounds(), right.bounds());
        let is_far = |dim: &Dim| dim.constant().is_some_and(|number| number.unsigned_abs() > 1 << 62);
        let [least, most] = match is_far(left) || is_far(right) {
            true => [left_least.saturating_sub(right_most), left_most.saturating_sub(right_least)],
            false => (left - right).bounds(),
        };
        let is_equal = if least > 0 || most < 0 { Some(false) } else { (least == most).then_some(true) };
        match self {
            Self::Equal => is_equal,
            Self::Differs => is_equal.map(|is_equal| !is_equal),
            Self::AtMost => (most <= 0 || least > 0).then_some(most <= 0),
            Self::Broadcasts => (left.is(1) || is_equal == Some(true)).then_some(true),
        }
    }
}

/// The one that is never greater than the other, if that can be told.
fn lesser<'d>(a: &'d Dim, b: &'d Dim) -> Option<&'d Dim> {
    [(a, b), (b, a)]
        .into_iter()
        .find(|(one, other)| Relation::AtMost.settled(one, other) == Some(true))
        .map(|(one, _)| one)
}

#[derive(Clone, Default)]
pub struct Symbols {
    pub count: usize,
    /// What a symbol equals in every execution, in terms of earlier ones.
    aliases: HashMap<usize, Dim>,
    /// The node of each definition, by its rule and its operand.
    definitions: HashMap<(Rule, Option<Value>), Value>,
    requirements: HashMap<Condition, Value>,
    /// For a symbol that is a broadcast, the lengths that went into it.
    covered: HashMap<Dim, Vec<Dim>>,
    /// Whether an assumption rests on what an input holds.
    pub assumes_contents: bool,
    pub expectations: Vec<Expectation>,
}

impl Symbols {
    pub fn add(&mut self, [least, greatest]: [i64; 2], is_of_shapes: bool, example: Option<i64>) -> Symbol {
        self.count += 1;
        Symbol { number: self.count - 1, least, greatest, is_of_shapes, example }
    }
}

impl Graph {
    pub fn simplified(&self, dim: &Dim) -> Dim {
        dim.substitute(&|symbol| self.symbols.aliases.get(&symbol.number).cloned())
    }

    pub(super) fn define(&mut self, rule: Rule, operand: Option<Value>, bounds: [i64; 2], example: Option<i64>) -> Dim {
        let key = (rule.clone(), operand);
        let known = self.symbols.definitions.get(&key).filter(|node| rule != Rule::Draw && self.is_in_sight(**node));
        if let Some(Op::Define(symbol, _)) = known.map(|node| &self[*node].op) {
            return self.simplified(&(*symbol).into());
        }
        let is_of_shapes = match &rule {
            Rule::Least(a, b) | Rule::Greatest(a, b) | Rule::Quotient(a, b) | Rule::Broadcast(a, b) => {
                a.is_of_shapes() && b.is_of_shapes()
            }
            Rule::Element(_) | Rule::Draw => false,
        };
        let symbol = self.symbols.add(bounds, is_of_shapes, example.or(rule.evaluate(Dim::example)));
        let region = if is_of_shapes { TOP } else { self.region() };
        let node = self.push_step(Op::Define(symbol, rule), operand.into_iter().collect(), region);
        self.symbols.definitions.insert(key, node);
        symbol.into()
    }

    /// A number that differs between executions, and between the trips of a loop.
    pub fn draw(&mut self) -> Dim {
        self.define(Rule::Draw, None, [0, i64::MAX], None)
    }

    pub fn least(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.simplified(&a.into()), self.simplified(&b.into()));
        if let Some(lesser) = lesser(&a, &b) {
            return lesser.clone();
        }
        let bounds = [0, 1].map(|end| a.bounds()[end].min(b.bounds()[end]));
        self.define(Rule::Least(a, b), None, bounds, None)
    }

    pub fn greatest(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.simplified(&a.into()), self.simplified(&b.into()));
        if let Some(lesser) = lesser(&a, &b) {
            return if *lesser == a { b } else { a };
        }
        let bounds = [0, 1].map(|end| a.bounds()[end].max(b.bounds()[end]));
        self.define(Rule::Greatest(a, b), None, bounds, None)
    }

    /// Rounded towards zero.
    pub fn quotient(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.simplified(&a.into()), self.simplified(&b.into()));
        let rule = Rule::Quotient(a.clone(), b.clone());
        if let Some(exact) = rule.evaluate(Dim::constant).map(Dim::from).or(a.divided_exactly(&b)) {
            return exact;
        }
        let [least, most] = a.bounds();
        let size = most.max(least.saturating_neg());
        self.define(rule, None, [if least >= 0 && b.bounds()[0] >= 0 { 0 } else { -size }, size], None)
    }

    /// Of a number that is not negative, by one that is positive.
    pub fn quotient_up(&mut self, a: impl Into<Dim>, b: i64) -> Dim {
        let a = a.into();
        a.divided_exactly(&b.into()).unwrap_or_else(|| self.quotient(a + (b - 1), b))
    }

    /// 1 if `a < b`, and otherwise 0.
    pub fn is_less(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.simplified(&a.into()), self.simplified(&b.into()));
        if let Some(is_not) = Relation::AtMost.settled(&b, &a) {
            return i64::from(!is_not).into();
        }
        let excess = self.greatest(b - a, 0);
        self.least(excess, 1)
    }

    /// 1 if `a == b`, and otherwise 0.
    pub fn is_equal(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.simplified(&a.into()), self.simplified(&b.into()));
        match Relation::Equal.settled(&a, &b) {
            Some(is_equal) => i64::from(is_equal).into(),
            None => Dim::from(1) - self.is_less(&a, &b) - self.is_less(&b, &a),
        }
    }

    /// Whether they can be equal. If so, an execution in which they are not fails.
    #[must_use]
    pub fn may_equal(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> bool {
        self.require(a.into(), Relation::Equal, b.into())
    }

    /// As [`may_equal`](Self::may_equal), for `a ≤ b`.
    #[must_use]
    pub fn may_be_at_most(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> bool {
        self.require(a.into(), Relation::AtMost, b.into())
    }

    #[must_use]
    pub fn may_have_shape(&mut self, value: Value, shape: &[Dim]) -> bool {
        let own = self.shape(value);
        own.len() == shape.len() && own.iter().zip(shape).all(|(own, wanted)| self.may_equal(own, wanted))
    }

    pub(super) fn require(&mut self, left: Dim, relation: Relation, right: Dim) -> bool {
        let (left, right) = (self.simplified(&left), self.simplified(&right));
        if let Some(holds) = relation.settled(&left, &right) {
            return holds;
        }
        // A branch need not suit the example, which may never take it.
        let may_hold = self.region() != TOP || self.for_example(&left, relation, &right) != Some(false);
        if may_hold {
            self.note(Condition { left, relation, right, is_assumption: false }, self.region());
        }
        may_hold
    }

    fn for_example(&self, left: &Dim, relation: Relation, right: &Dim) -> Option<bool> {
        let example = |dim: &Dim| dim.example().filter(|_| dim.is_of_shapes());
        Some(relation.holds(example(left)?, example(right)?))
    }

    fn note(&mut self, condition: Condition, region: usize) {
        if self.symbols.requirements.get(&condition).is_some_and(|node| self.is_in_sight(*node)) {
            return;
        }
        let Condition { left, right, relation, .. } = &condition;
        if region == TOP && *relation == Relation::Equal {
            // What is read from data is checked only once it is read, and so stands for nothing that is used before.
            let may_replace = |symbol: &Symbol, other: &Dim| {
                symbol.is_of_shapes && other.symbols().all(|own| own.is_of_shapes && own.number < symbol.number)
            };
            let alias = [(left, right), (right, left)]
                .into_iter()
                .find_map(|(one, other)| Some((one.as_symbol().filter(|one| may_replace(one, other))?, other)));
            self.symbols.aliases.extend(alias.map(|(symbol, other)| (symbol.number, other.clone())));
        }
        let node = self.push_step(Op::Require(condition.clone()), Vec::new(), region);
        self.symbols.requirements.insert(condition, node);
    }

    /// Whether `a == b`, for every execution. `None` if only a run can tell.
    pub fn assume_equal(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Option<bool> {
        self.assume(a.into(), Relation::Equal, b.into())
    }

    /// Likewise, whether `a ≤ b`.
    pub fn assume_at_most(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Option<bool> {
        self.assume(a.into(), Relation::AtMost, b.into())
    }

    /// Whether a length is likely to be within a limit, for a choice that changes only the speed.
    pub fn expects_at_most(&mut self, length: &Dim, limit: i64) -> bool {
        let length = self.simplified(length);
        let is_within = length.estimate() <= limit;
        let may_differ = length.constant().is_none() && length.is_of_shapes() && length.example().is_some();
        let expectation = Expectation { length, limit, is_within };
        if may_differ && self.region() == TOP && !self.symbols.expectations.contains(&expectation) {
            self.symbols.expectations.push(expectation);
        }
        is_within
    }

    fn assume(&mut self, left: Dim, relation: Relation, right: Dim) -> Option<bool> {
        let (left, right) = (self.simplified(&left), self.simplified(&right));
        if let Some(holds) = relation.settled(&left, &right) {
            return Some(holds);
        }
        let holds = self.for_example(&left, relation, &right)?;
        let (left, relation, right) = match relation {
            _ if holds => (left, relation, right),
            Relation::Equal => (left, Relation::Differs, right),
            _ => (right + 1, Relation::AtMost, left),
        };
        self.note(Condition { left, relation, right, is_assumption: true }, TOP);
        Some(holds)
    }

    /// Its value, which is assumed to stay that of the example.
    pub fn fixed(&mut self, dim: &Dim) -> Option<i64> {
        let dim = self.simplified(dim);
        let example = dim.example()?;
        if dim.constant().is_none() {
            let region = if dim.is_of_shapes() { TOP } else { self.region() };
            self.symbols.assumes_contents |= !dim.is_of_shapes();
            self.note(
                Condition { left: dim, relation: Relation::Equal, right: example.into(), is_assumption: true },
                region,
            );
        }
        Some(example)
    }

    /// The length that two broadcast to, unless they cannot.
    pub(super) fn joint_length(&mut self, a: &Dim, b: &Dim) -> Option<Dim> {
        let (a, b) = (self.simplified(a), self.simplified(b));
        let covers = |wide: &Dim, other: &Dim| {
            wide == other || other.is(1) || self.symbols.covered.get(wide).is_some_and(|all| all.contains(other))
        };
        if covers(&a, &b) || covers(&b, &a) {
            return Some(if covers(&a, &b) { a } else { b });
        }
        match [a.example(), b.example()] {
            [Some(first), Some(second)] if a.is_of_shapes() && b.is_of_shapes() => {
                let is_settled = match [first, second] {
                    _ if first == second => self.assume_equal(&a, &b),
                    [1, _] => self.assume_equal(&a, 1),
                    [_, 1] => self.assume_equal(&b, 1),
                    _ => None,
                };
                if is_settled.is_some() {
                    return Some(self.simplified(if first == 1 { &b } else { &a }));
                }
            }
            _ => {}
        }
        let joint = match [a.constant(), b.constant()] {
            [Some(_), Some(_)] => return None,
            [Some(_), None] => a.clone(),
            [None, Some(_)] => b.clone(),
            [None, None] => {
                let joint = self.define(Rule::Broadcast(a.clone(), b.clone()), None, [0, LONGEST], None);
                let inner = [&a, &b].into_iter().flat_map(|own| self.symbols.covered.get(own)).flatten();
                let all = inner.chain([&a, &b]).cloned().collect();
                self.symbols.covered.insert(joint.clone(), all);
                joint
            }
        };
        [a, b].into_iter().all(|own| self.require(own, Relation::Broadcasts, joint.clone())).then_some(joint)
    }
}
