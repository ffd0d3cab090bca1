//! Atomic operations that a target lacks, or does not need.

use super::Pass;
use crate::ir::*;

pub const PRIVATE_ATOMICS: Pass = Pass::new("private_atomics", drop_private);

/// What an atomic operation leaves in memory.
pub fn updated(b: &mut Builder, atomic: Atomic, old: Value, operands: &[Value]) -> Value {
    match atomic {
        Atomic::Load => old,
        Atomic::Swap => operands[0],
        Atomic::Update(calc) => b.calc(calc, [old, operands[0]]),
        Atomic::FlushingAdd => unreachable!("only a target that has it asks for it"),
        Atomic::CompareSwap => {
            let matches = b.calc(Calc::Eq, [old, operands[0]]);
            b.calc(Calc::Select, [matches, operands[1], old])
        }
    }
}

/// Nothing else can reach a local variable.
fn drop_private(function: &mut Function) {
    function.rewrite(|b, inst| match inst.op {
        Op::Atomic(memory, ty, atomic) if b.memory(memory).space == Space::Local => {
            let old = b.load(memory, ty, inst.args[0]);
            let new = updated(b, atomic, old, &inst.args[1..]);
            b.store(memory, inst.args[0], new);
            b.replace(inst.results[0], old);
        }
        _ => b.push(inst),
    });
}

/// Makes every atomic work on unsigned bits, retrying a compare-and-swap for the updates that are not `native`.
pub fn on_bits(function: &mut Function, native: impl Fn(Calc, Type) -> bool) {
    function.rewrite(|b, inst| {
        let Op::Atomic(memory, ty, atomic) = inst.op else { return b.push(inst) };
        let bits = ty.unsigned();
        let index = inst.args[0];
        let old = match atomic {
            Atomic::Update(calc)
                if !matches!(calc, Calc::Add | Calc::And | Calc::Or | Calc::Min | Calc::Max) || !native(calc, ty) =>
            {
                retry(b, memory, bits, index, |b, seen| {
                    let old = b.bitcast(seen, ty);
                    let new = updated(b, atomic, old, &inst.args[1..]);
                    b.bitcast(new, bits)
                })
            }
            // These mean something else on the bits.
            Atomic::Update(calc) if ty.is_float() || matches!(calc, Calc::Min | Calc::Max) => return b.push(inst),
            Atomic::FlushingAdd => return b.push(inst),
            _ => {
                let operands = inst.args[1..].iter().map(|operand| b.bitcast(*operand, bits));
                let args: Values = std::iter::once(index).chain(operands).collect();
                b.value(Op::Atomic(memory, bits, atomic), &args, bits)
            }
        };
        let old = b.bitcast(old, ty);
        b.replace(inst.results[0], old);
    });
}

/// Replaces an element by what `update` makes of it, trying a compare-and-swap until it succeeds. Gives the old bits.
pub fn retry(
    b: &mut Builder,
    memory: Memory,
    bits: Type,
    index: Value,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let first = b.value(Op::Atomic(memory, bits, Atomic::Load), &[index], bits);
    let seen = b.new_value(bits);
    b.open();
    let new = update(b, seen);
    // Most candidates for a minimum or a maximum change nothing, and need not contend.
    let changes = b.calc(Calc::Ne, [new, seen]);
    b.open();
    let found = b.value(Op::Atomic(memory, bits, Atomic::CompareSwap), &[index, seen, new], bits);
    let sides = vec![b.close(&[], &[found]), Region { yields: [seen][..].into(), ..Region::default() }];
    let found = b.emit(Op::If, &[changes], &[bits], sides)[0];
    let failed = b.calc(Calc::Ne, [found, seen]);
    b.effect(Op::While, &[failed, seen]);
    let body = b.close(&[seen], &[found]);
    b.emit(Op::Loop, &[first], &[bits], vec![body])[0]
}
