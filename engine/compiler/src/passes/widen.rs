//! Leaves only `bool` and types of 32 and 64 bits. A narrower integer is held extended, and is narrow only in memory.

use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

fn is_narrow(ty: Type) -> bool {
    ty.is_integer() && ty.size() < 4
}

pub fn widen(function: &mut Function) {
    if function.stage == Stage::Kernel {
        function.stage = Stage::Widened;
    }
    let indexed = function.indexed_memories();
    function.rewrite(|b, inst| compute_wide(b, inst, &indexed));
    function.rebuild(|b, insts| {
        let declared = b.retype(Type::widened);
        b.rewrite(insts, &mut |b, mut inst| {
            match &mut inst.op {
                Op::Calc(Cast) => {
                    let value = convert(b, inst.args[0], declared[inst.results[0].index()]);
                    return b.replace(inst.results[0], value);
                }
                Op::Load(_, ty)
                | Op::Store(_, ty)
                | Op::Broadcast(_, ty)
                | Op::Atomic(_, ty, _)
                | Op::Reduce(_, ty, _)
                | Op::Update(_, ty, _)
                    if *ty == Type::Usize =>
                {
                    *ty = Type::U64;
                }
                _ => {}
            }
            b.push(inst);
        });
    });
}

/// Makes casts the only operations that depend on a narrow type's width, and keeps `bool`s in memory as bytes.
fn compute_wide(b: &mut Builder, mut inst: Inst, indexed: &FxHashSet<Memory>) {
    let value = match inst.op {
        Op::Iteration(_) => return,
        Op::Check(_) | Op::Print(_) => {
            inst.args = inst.args.iter().flat_map(|value| in_message(b, *value)).collect();
            return b.push(inst);
        }
        Op::Load(memory, ref mut ty @ Type::Bool)
        | Op::Peek(memory, ref mut ty @ Type::Bool)
        | Op::Broadcast(memory, ref mut ty @ Type::Bool)
            if !is_flag(b, memory, indexed) =>
        {
            *ty = Type::U8;
            let byte = b.value(inst.op, &inst.args, Type::U8);
            b.calc_int(Ne, byte, 0)
        }
        Op::Store(memory, ref mut ty @ Type::Bool)
        | Op::Reduce(memory, ref mut ty @ Type::Bool, _)
        | Op::Update(memory, ref mut ty @ Type::Bool, _)
            if !is_flag(b, memory, indexed) =>
        {
            *ty = Type::U8;
            inst.args[1..].iter_mut().for_each(|value| *value = b.cast(*value, Type::U8));
            return b.push(inst);
        }
        Op::Calc(calc) if let Some(value) = widen_calc(b, calc, &inst) => value,
        _ => return b.push(inst),
    };
    b.replace(inst.results[0], value);
}

/// A `usize` goes as its two halves, so that a message does not keep it from being computed in 32 bits.
fn in_message(b: &mut Builder, value: Value) -> Values {
    match b.ty(value) {
        Type::Usize => [b.cast(value, Type::U32), b.calc(High, [value])][..].into(),
        _ => [value][..].into(),
    }
}

/// A local that is never indexed becomes values, so its `bool`s need not pass through a byte.
fn is_flag(function: &Function, memory: Memory, indexed: &FxHashSet<Memory>) -> bool {
    function.memory(memory).space == Space::Local && !indexed.contains(&memory)
}

fn widen_calc(b: &mut Builder, calc: Calc, inst: &Inst) -> Option<Value> {
    let ty = b.ty(inst.args[0]);
    let first = inst.args[0];
    if ty == Type::Bool && matches!(calc, Lt | Le | Eq | Ne) {
        let not_first = b.calc(Not, [first]);
        let (calc, first) = match calc {
            Lt => (And, not_first),
            Le => (Or, not_first),
            Eq => (Xor, not_first),
            _ => (Xor, first),
        };
        return Some(b.calc(calc, [first, inst.args[1]]));
    }
    let wide = ty.widened();
    let result = match calc {
        Neg if ty.is_integer() => {
            let zero = b.int(wide, 0);
            let first = b.cast(first, wide);
            b.calc(Sub, [zero, first])
        }
        _ if !is_narrow(ty) => return None,
        LeadingZeros | TrailingZeros | CountOnes => {
            let unsigned = b.cast(first, ty.unsigned());
            let spare = 32 - ty.bits();
            let word = b.cast(unsigned, Type::U32);
            let word = b.calc_int(Or, word, if calc == TrailingZeros { 1 << ty.bits() } else { 0 });
            let count = b.calc(calc, [word]);
            return Some(b.calc_int(Sub, count, if calc == LeadingZeros { spare } else { 0 }));
        }
        Shl | Shr => {
            let operands = [b.cast(first, wide), b.calc_int(And, inst.args[1], ty.bits() - 1)];
            b.calc(calc, operands)
        }
        Not | Add | Sub | Mul | Div => {
            let operands: Values = inst.args.iter().map(|arg| b.cast(*arg, wide)).collect();
            b.calc_as(calc, &operands, wide)
        }
        _ => return None,
    };
    Some(b.cast(result, ty))
}

fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    let from = b.ty(value);
    let wide = to.widened();
    if from == Type::Bool && to != Type::Bool {
        let one = b.bits(wide, Cast.evaluate(Type::U32, wide, [1, 0, 0]));
        let zero = b.bits(wide, 0);
        return b.calc(Select, [value, one, zero]);
    }
    let value = b.cast(value, wide);
    if !is_narrow(to) {
        value
    } else if from.is_float() {
        let above = b.calc_int(Max, value, to.bounds().0);
        b.calc_int(Min, above, to.bounds().1)
    } else {
        b.extend_from(value, to)
    }
}

impl Builder {
    /// Extends the low bits of a 32-bit value as the `narrow` type would.
    pub(crate) fn extend_from(&mut self, value: Value, narrow: Type) -> Value {
        if !narrow.is_signed() {
            return self.calc_int(And, value, narrow.mask());
        }
        let raised = self.calc_int(Shl, value, 32 - narrow.bits());
        self.calc_int(Shr, raised, 32 - narrow.bits())
    }
}
