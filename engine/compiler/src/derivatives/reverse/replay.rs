//! Writes copies of the code that run forward: the first half of a sweep, and the parts that are only run again.

use super::Reverse;
use super::needs::Plan;
use crate::derivatives::arrays::Context;
use crate::derivatives::{push_plain, refusal};
use crate::ir::*;

impl Reverse<'_, '_> {
    /// A new value that stands for one of the code's.
    pub(super) fn define(&mut self, b: &mut Builder, value: Value) -> Value {
        let copy = b.new_like(value);
        b.name_of(value).cloned().iter().for_each(|name| b.suggest_name(copy, name));
        self.values.insert(value, copy);
        copy
    }

    /// The first half of a sweep. What its branches declare must last until the second.
    pub(super) fn run_forward(&mut self, b: &mut Builder, insts: &[Inst], plan: &Plan, context: Context) {
        let mut lasting = Vec::new();
        let code = b.region(&[], |b| self.forward(b, insts, plan, context, &mut lasting));
        lasting.into_iter().for_each(|memory| b.effect(Op::Declare(memory), &[]));
        code.insts.into_iter().for_each(|inst| b.push(inst));
    }

    fn forward(&mut self, b: &mut Builder, insts: &[Inst], plan: &Plan, context: Context, lasting: &mut Vec<Memory>) {
        for inst in insts {
            if self.postponed.contains(&std::ptr::from_ref(inst)) {
                continue;
            }
            b.span = inst.span;
            let preparation = b.region(&[], |b| self.prepare(b, inst, plan, context));
            for inner in preparation.insts {
                if let Op::Declare(memory) = inner.op { lasting.push(memory) } else { b.push(inner) }
            }
            match inst.op {
                Op::Declare(_) => {}
                _ if !plan.keeps(inst) => {}
                Op::If => {
                    let arm = |arm: &Region| b.region(&[], |b| self.forward_arm(b, arm, plan, context, lasting));
                    let arms = inst.regions.iter().map(arm).collect();
                    b.emit(Op::If, &[self.value(inst.args[0])], &[], arms);
                }
                _ => self.copy(b, inst, plan),
            }
        }
    }

    fn forward_arm(&mut self, b: &mut Builder, arm: &Region, plan: &Plan, context: Context, lasting: &mut Vec<Memory>) {
        self.forward(b, &arm.insts, plan, context, lasting);
        for value in arm.definitions().filter(|value| plan.for_way_back.contains(value)) {
            let (name, bytes) = (b.name_of(value).cloned().unwrap_or_default(), b.ty(value).size());
            let variable = b.new_memory(&name, Space::Local, bytes);
            b.set(variable, self.value(value));
            lasting.push(variable);
            self.saved.insert(value, variable);
        }
    }

    /// Makes what the way back through an instruction will need: a variable with its shadow, or a loop's snapshots.
    fn prepare(&mut self, b: &mut Builder, inst: &Inst, plan: &Plan, context: Context) {
        if let Op::Declare(_) = inst.op {
            self.copy(b, inst, plan);
        }
        if let Op::Declare(memory) | Op::Allocate(memory, _) = inst.op
            && self.needs.activity.holds(memory)
        {
            let shadow = self.arrays.like(b, memory, "d_");
            let mut op = inst.op.clone();
            if let Op::Declare(made) | Op::Allocate(made, _) = &mut op {
                *made = shadow;
            }
            b.effect(op, &Values::from_iter(inst.args.iter().map(|length| self.value(*length))));
            self.arrays.clear(b, shadow, context);
            self.shadows.insert(memory, shadow);
        }
        if let Some(wanted) = plan.snapshots.get(&std::ptr::from_ref(inst)) {
            let snapshots =
                wanted.iter().map(|it| [it.memory, self.snapshot(b, it.memory, it.needs_contents, context)]).collect();
            self.snapshots.insert(inst, snapshots);
        }
    }

    pub(super) fn snapshot(
        &mut self,
        b: &mut Builder,
        memory: Memory,
        needs_contents: bool,
        context: Context,
    ) -> Memory {
        let current = self.memory(memory);
        let copy = self.arrays.blank(b, current, "");
        if needs_contents {
            self.arrays.copy(b, current, copy, context);
        }
        copy
    }

    /// Runs what the plan keeps, with no way back.
    pub(super) fn replay(&mut self, b: &mut Builder, insts: &[Inst], plan: &Plan) {
        for inst in insts.iter().filter(|inst| plan.keeps(inst) || matches!(inst.op, Op::Declare(_))) {
            self.copy(b, inst, plan);
        }
    }

    fn copy(&mut self, b: &mut Builder, inst: &Inst, plan: &Plan) {
        b.span = inst.span;
        let mut op = inst.op.clone();
        let mut args: Values = inst.args.iter().map(|arg| self.value(*arg)).collect();
        match &mut op {
            Op::Declare(memory) | Op::Allocate(memory, _) => {
                let new = self.arrays.like(b, *memory, "");
                self.memories.insert(std::mem::replace(memory, new), new);
            }
            Op::Swap(first, second) => [*first, *second] = [self.memory(*first), self.memory(*second)],
            Op::Check(check) => *check = b.new_check(check.site),
            Op::Derived if !self.needs.is_nested() => {
                self.values.insert(inst.results[0], args[0]);
                return;
            }
            Op::Load(memory, _) if let Some((tape, place)) = self.needs.taped.get(&inst.results[0]) => {
                *memory = *tape;
                args[0] = self.value(*place);
            }
            Op::Atomic(.., atomic)
                if !plan.is_whole && (plan.uses(inst.results[0]) || !matches!(atomic, Atomic::Update(_))) =>
            {
                let what =
                    "code that depends on the result of this atomic operation, which could differ on the way back";
                let help = "do it before the function that is differentiated, and pass its results in";
                self.refusal.get_or_insert(refusal(inst.span, what, help));
            }
            other => other.memory_mut().into_iter().for_each(|memory| *memory = self.memory(*memory)),
        }
        let copy_region = |region: &Region| {
            let params: Values = region.params.iter().map(|param| self.define(b, *param)).collect();
            b.region(&params, |b| self.replay(b, &region.insts, plan))
        };
        let regions = inst.regions.iter().map(copy_region).collect();
        let results = inst.results.iter().map(|result| self.define(b, *result)).collect();
        push_plain(b, Inst { op, args, results, regions, span: inst.span });
    }
}
