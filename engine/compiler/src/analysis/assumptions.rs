//! What follows once some conditions are taken to hold or to fail.
//!
//! Jumps are flags in the IR, so "the loop goes on" reaches the test of its counter only through negations,
//! conjunctions and the results of branches. This follows them in both directions.

use super::{Definition, Definitions};
use crate::ir::{Calc::*, *};

/// How many definitions are followed from one value. It bounds the time, which can grow with a power of it.
const DEEPEST: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub condition: Value,
    pub holds: bool,
}

#[derive(Clone)]
pub struct Assumptions<'a> {
    function: &'a Function,
    definitions: &'a Definitions,
    facts: Vec<Fact>,
}

impl<'a> Assumptions<'a> {
    pub fn new(function: &'a Function, definitions: &'a Definitions) -> Self {
        Self { function, definitions, facts: Vec::new() }
    }

    /// Those that were assumed and those that they imply, in the order in which they were found.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    pub fn assume(&mut self, fact: Fact) {
        self.assume_within(fact, DEEPEST);
    }

    /// Whether the condition holds, if that is settled.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.bits(condition, DEEPEST).map(|bits| bits != 0)
    }

    pub fn implies(&self, fact: Fact) -> bool {
        self.truth(fact.condition) == Some(fact.holds)
    }

    /// The arm that a choice takes, if that is settled.
    pub fn chosen(&self, value: Value) -> Option<Value> {
        let &Definition::Choice { condition, if_true, if_false } = self.definitions.get(value)? else { return None };
        Some(if self.truth(condition)? { if_true } else { if_false })
    }

    fn assume_within(&mut self, fact: Fact, depth: usize) {
        if depth == 0 || self.facts.contains(&fact) {
            return;
        }
        self.facts.push(fact);
        // An input that would contradict the fact if it went one way must go the other.
        for condition in self.deciding_inputs(fact.condition) {
            for holds in [true, false] {
                if self.truth(condition).is_none() && self.contradicts(Fact { condition, holds }, fact) {
                    self.assume_within(Fact { condition, holds: !holds }, depth - 1);
                }
            }
        }
        if let Some(arm) = self.chosen(fact.condition) {
            self.assume_within(Fact { condition: arm, ..fact }, depth - 1);
        }
    }

    /// The conditions that a condition is made from. One that compares a choice, such as the tag of an `Option`, is
    /// made from the condition of that choice.
    fn deciding_inputs(&self, condition: Value) -> Values {
        let deciding = |operand: &Value| match self.definitions.get(*operand) {
            _ if self.function.ty(*operand) == Type::Bool => Some(*operand),
            Some(Definition::Choice { condition, .. }) => Some(*condition),
            _ => None,
        };
        match self.definitions.get(condition) {
            Some(Definition::Calc(_, operands)) => operands.iter().filter_map(deciding).collect(),
            Some(Definition::Choice { condition, .. }) => [*condition][..].into(),
            None => Values::new(),
        }
    }

    fn contradicts(&mut self, trial: Fact, fact: Fact) -> bool {
        self.facts.push(trial);
        let outcome = self.evaluate(fact.condition, DEEPEST);
        self.facts.pop();
        outcome == Some((!fact.holds).into())
    }

    fn bits(&self, value: Value, depth: usize) -> Option<u64> {
        let assumed = || self.facts.iter().find(|fact| fact.condition == value).map(|fact| fact.holds.into());
        self.function.constant(value).or_else(assumed).or_else(|| self.evaluate(value, depth))
    }

    /// The value as its definition gives it, whatever is assumed of the value itself.
    fn evaluate(&self, value: Value, depth: usize) -> Option<u64> {
        let depth = depth.checked_sub(1)?;
        let ty = self.function.ty(value);
        match self.definitions.get(value)? {
            &Definition::Choice { condition, if_true, if_false } => {
                let arm = if self.bits(condition, depth)? != 0 { if_true } else { if_false };
                self.bits(arm, depth)
            }
            Definition::Calc(calc @ (And | Or), operands) if ty == Type::Bool => {
                let decisive = Some(u64::from(*calc == Or));
                let [left, right] = [operands[0], operands[1]].map(|operand| self.bits(operand, depth));
                if left == decisive || right == decisive { decisive } else { left.and(right) }
            }
            Definition::Calc(calc @ (Not | Xor | Eq | Ne | Lt | Le | Cast), operands) => {
                let mut bits = [0; 3];
                for (known, operand) in bits.iter_mut().zip(operands) {
                    *known = self.bits(*operand, depth)?;
                }
                Some(calc.evaluate(self.function.ty(operands[0]), ty, bits))
            }
            Definition::Calc(..) => None,
        }
    }
}
