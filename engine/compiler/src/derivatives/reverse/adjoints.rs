//! The way back through one operation.
//!
//! A value that nothing has used has the adjoint zero, and must hand on zero though its partial derivatives be infinite.
//! So an adjoint comes with whether it is used, and is set to zero by that before it is added to any other.

use super::Reverse;
use crate::derivatives::arrays::zero_in;
use crate::derivatives::rules::{self, Partial};
use crate::derivatives::update;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Adjoint {
    pub value: Value,
    pub is_used: Value,
    /// Whether the value is zero already where it is not used.
    pub is_clean: bool,
}

impl Adjoint {
    pub fn from_memory(b: &mut Builder, value: Value) -> Self {
        Self { value, is_used: rules::is_nonzero(b, value), is_clean: true }
    }

    fn cleaned(self, b: &mut Builder) -> Value {
        if self.is_clean { self.value } else { rules::without_nan(b, self.is_used, self.value) }
    }

    fn plus(self, b: &mut Builder, other: Self) -> Self {
        if self.is_used == other.is_used {
            return Self {
                value: b.calc(Add, [self.value, other.value]),
                is_clean: self.is_clean && other.is_clean,
                ..self
            };
        }
        let terms = [self.cleaned(b), other.cleaned(b)];
        Self { value: b.calc(Add, terms), is_used: b.calc(Or, [self.is_used, other.is_used]), is_clean: true }
    }

    fn through(self, b: &mut Builder, partial: Partial) -> Self {
        match partial {
            Partial::Times(factor) => {
                let is_clean = self.is_clean && rules::is_harmless(b, factor);
                Self { value: rules::scaled(b, self.value, factor), is_clean, ..self }
            }
            Partial::When(condition) => {
                let ty = b.ty(self.value);
                let choices = [condition, self.value, b.bits(ty, 0)];
                Self { value: b.calc(Select, choices), is_used: b.calc(And, [self.is_used, condition]), ..self }
            }
        }
    }
}

/// What has come together so far, for the values of one region.
#[derive(Default)]
pub struct Adjoints(FxHashMap<Value, Adjoint>);

impl Adjoints {
    pub fn add(&mut self, b: &mut Builder, value: Value, adjoint: Adjoint) {
        let sum = self.0.get(&value).map_or(adjoint, |earlier| earlier.plus(b, adjoint));
        self.0.insert(value, sum);
    }

    /// For the code in a branch or a loop to add to.
    pub fn move_to_variable(&mut self, b: &mut Builder, value: Value) -> Memory {
        let ty = b.ty(value);
        let so_far =
            self.0.remove(&value).map(|adjoint| adjoint.cleaned(b)).unwrap_or_else(|| b.bits(ty, Add.identity(ty)));
        let name = format!("d_{}", b.name_of(value).map_or("value", |name| name));
        b.variable(&name, so_far)
    }
}

impl Reverse<'_, '_> {
    fn hand_on(&self, b: &mut Builder, adjoints: &mut Adjoints, to: Value, adjoint: Adjoint) {
        if let Some(variable) = self.variables.get(&to) {
            let (first, term) = (b.word(0), adjoint.cleaned(b));
            update(b, *variable, Add, first, &[term]);
        } else if self.needs.activity.carries(to) {
            adjoints.add(b, to, adjoint);
        }
    }

    pub(super) fn reverse_operation(&mut self, b: &mut Builder, inst: &Inst, adjoints: &mut Adjoints) {
        match inst.op {
            Op::Allocate(..) => {}
            Op::Swap(first, second) => b.effect(Op::Swap(self.shadows[&first], self.shadows[&second]), &[]),
            Op::Calc(_) | Op::Derived => {
                let Some(adjoint) = adjoints.0.remove(&inst.results[0]) else { return };
                if let Some(name) = b.name_of(inst.results[0]).cloned() {
                    b.suggest_name(adjoint.value, &format!("d_{name}").into());
                }
                let args: Values = inst.args.iter().map(|arg| self.value(*arg)).collect();
                for position in self.needs.varying_arguments(inst) {
                    let partial = rules::partial(b, &inst.op, &args, self.value(inst.results[0]), position);
                    let mut share = adjoint.through(b, partial);
                    let ty = b.ty(inst.args[position]);
                    share.value = b.cast(share.value, ty);
                    self.hand_on(b, adjoints, inst.args[position], share);
                }
            }
            Op::Load(memory, ty) => {
                let Some(adjoint) = adjoints.0.remove(&inst.results[0]) else { return };
                let (index, term) = (self.value(inst.args[0]), adjoint.cleaned(b));
                let shadow = self.shadows[&memory];
                match self.election(memory, ty) {
                    Some(election) => election.add(b, shadow, index, term),
                    None => update(b, shadow, Add, index, &[term]),
                }
            }
            _ => {
                let gathered = self.take_from_element(b, inst);
                let adjoint = Adjoint::from_memory(b, gathered);
                inst.args[1..].iter().for_each(|operand| self.hand_on(b, adjoints, *operand, adjoint));
            }
        }
    }

    /// The adjoint of the element that a store or a sum wrote. What a store overwrote has had no part in it.
    fn take_from_element(&self, b: &mut Builder, write: &Inst) -> Value {
        let (memory, ty) = write.op.access().expect("it writes an element");
        let (shadow, index, zero) = (self.shadows[&memory], self.value(write.args[0]), zero_in(b, memory, ty));
        let take = |b: &mut Builder| {
            let adjoint = b.load(shadow, ty, index);
            if let Op::Store(..) = write.op {
                b.store(shadow, index, zero);
            }
            adjoint
        };
        let Some(election) = self.election(memory, ty).filter(|_| matches!(write.op, Op::Store(..))) else {
            return take(b);
        };
        let taken = b.variable("taken", zero);
        let is_own = election.is_own(b, index);
        b.when(is_own, |b| {
            let adjoint = take(b);
            b.set(taken, adjoint);
        });
        b.get(taken, ty)
    }
}
