//! Forward mode: beside each float, how fast it changes as the parameters move in one direction.

use super::activity::Activity;
use super::arrays::{Arrays, Context};
use super::rules::{self, Partial};
use super::{push_plain, reverse};
use crate::Diagnostic;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

struct Forward<'f, 'a> {
    arrays: &'f mut Arrays<'a>,
    activity: &'f Activity,
    shadows: FxHashMap<Memory, Memory>,
    tangents: FxHashMap<Value, Value>,
}

/// Gives what the code yields, and then the tangents of that.
pub fn write(
    b: &mut Builder,
    arrays: &mut Arrays,
    code: Region,
    activity: &Activity,
    derivative: &Derivative,
    context: Context,
) -> Result<Values, Diagnostic> {
    let shadows = reverse::outer_shadows(b, arrays, &code, activity, derivative, context)?;
    let mut forward = Forward { arrays, activity, shadows, tangents: FxHashMap::default() };
    forward.visit(b, code.insts);
    let tangents: Values = code.yields.iter().map(|value| forward.tangent(b, *value)).collect();
    Ok(code.yields.into_iter().chain(tangents).collect())
}

impl Forward<'_, '_> {
    fn tangent(&self, b: &mut Builder, value: Value) -> Value {
        let ty = b.ty(value);
        self.tangents.get(&value).copied().unwrap_or_else(|| b.bits(ty, 0))
    }

    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts));
            b.span = inst.span;
            let is_active =
                self.activity.touches(&inst) || matches!(inst.op, Op::Declare(memory) if self.activity.holds(memory));
            let beside = is_active.then(|| inst.clone());
            push_plain(b, inst);
            beside.into_iter().for_each(|inst| self.differentiate(b, inst));
        }
    }

    fn differentiate(&mut self, b: &mut Builder, mut inst: Inst) {
        match &mut inst.op {
            Op::Declare(memory) | Op::Allocate(memory, _) => {
                let shadow = self.arrays.like(b, *memory, "t_");
                self.shadows.insert(std::mem::replace(memory, shadow), shadow);
            }
            Op::Swap(first, second) => [*first, *second] = [self.shadows[first], self.shadows[second]],
            Op::Calc(_) | Op::Derived => {
                let tangent = self.of_result(b, &inst);
                self.tangents.insert(inst.results[0], tangent);
                return;
            }
            access => {
                access.memory_mut().into_iter().for_each(|memory| *memory = self.shadows[memory]);
                inst.args[1..].iter_mut().for_each(|stored| *stored = self.tangent(b, *stored));
                for result in &mut inst.results {
                    let tangent = b.new_like(*result);
                    self.tangents.insert(std::mem::replace(result, tangent), tangent);
                }
            }
        }
        push_plain(b, inst);
    }

    fn of_result(&self, b: &mut Builder, inst: &Inst) -> Value {
        let result = inst.results[0];
        let ty = b.ty(result);
        let zero = b.bits(ty, 0);
        let mut sum = None;
        for (position, arg) in
            inst.args.iter().enumerate().filter(|(position, _)| rules::passes_on(&inst.op, *position))
        {
            let Some(tangent) = self.tangents.get(arg).map(|tangent| b.cast(*tangent, ty)) else { continue };
            let term = match rules::partial(b, &inst.op, &inst.args, result, position) {
                Partial::When(condition) => b.calc(Select, [condition, tangent, zero]),
                Partial::Times(factor) if rules::is_harmless(b, factor) => rules::scaled(b, tangent, factor),
                // What does not move adds nothing, however steep the function is there.
                Partial::Times(factor) => {
                    let both = [tangent, factor].map(|side| rules::is_nonzero(b, side));
                    let counts = b.calc(And, both);
                    let product = b.calc(Mul, [tangent, factor]);
                    rules::without_nan(b, counts, product)
                }
            };
            sum = Some(sum.map_or(term, |sum| b.calc(Add, [sum, term])));
        }
        sum.unwrap_or(zero)
    }
}
