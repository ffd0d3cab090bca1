//! A reduction on a GPU, by atomics. One iteration's updates stay in order, but those of different ones do not.

use super::Updated;
use crate::ir::{Calc::*, *};
use crate::passes::atomics::retry;
use crate::target::GpuTarget;

pub fn can_update(function: &Function, memory: Memory, gpu: &GpuTarget) -> bool {
    let is_possible =
        |update: &Updated| update.ty.size() < 8 || has_wide_atomics(function, memory, gpu) || works_in_halves(update);
    Updated::all(function, memory).iter().all(is_possible)
}

/// WGSL has those of 64 bits only in storage, and only in an array that holds nothing else.
fn has_wide_atomics(function: &Function, memory: Memory, gpu: &GpuTarget) -> bool {
    gpu.wide_atomics && function.memory(memory).space != Space::Workgroup && super::grain(function, memory).size() == 8
}

fn works_in_halves(update: &Updated) -> bool {
    update.ty.is_integer() && matches!(update.calc, Add | And | Or | Xor)
}

/// `is_wide` is whether the memory can have atomics of 64 bits.
pub fn update(b: &mut Builder, inst: &Inst, is_wide: bool) {
    let Some(Updated { memory, ty, calc }) = Updated::of(inst) else { return };
    let index = inst.args[0];
    for &operand in &inst.args[1..] {
        match ty.size() {
            8 if !is_wide => in_halves(b, memory, calc, index, operand),
            4 | 8 => _ = b.value(Op::Atomic(memory, ty, Atomic::Update(calc)), &[index, operand], ty),
            _ => in_word(b, Updated { memory, ty, calc }, index, operand),
        }
    }
}

/// The memories of a kernel for which `update` may use atomics of 64 bits.
pub fn wide_memories(function: &Function, gpu: &GpuTarget) -> Vec<Memory> {
    let written = function.body.written().into_iter();
    written.filter(|memory| has_wide_atomics(function, *memory, gpu)).collect()
}

/// Nothing reads the element before all is done, so a carry may arrive late.
fn in_halves(b: &mut Builder, memory: Memory, calc: Calc, index: Value, operand: Value) {
    let [low, mut high] = [Low, High].map(|half| b.calc(half, [operand]));
    let first = b.calc_int(Mul, index, 2);
    let old = b.atomic(memory, Atomic::Update(calc), &[first, low]);
    if calc == Add {
        let sum = b.calc(Add, [old, low]);
        let choices = [b.calc(Lt, [sum, old]), b.word(1), b.word(0)];
        let carry = b.calc(Select, choices);
        high = b.calc(Add, [high, carry]);
    }
    let changes = b.calc_int(Ne, high, calc.identity(Type::U32));
    let second = b.calc_int(Add, first, 1);
    b.when(changes, |b| _ = b.atomic(memory, Atomic::Update(calc), &[second, high]));
}

/// For an element that shares its word with others.
fn in_word(b: &mut Builder, Updated { memory, ty, calc }: Updated, index: Value, operand: Value) {
    let bytes = b.memory(memory).bytes.next_multiple_of(4);
    b.memory_mut(memory).bytes = bytes;
    let per_word = 4 / ty.size();
    let word = b.calc_int(Shr, index, per_word.ilog2());
    let position = b.calc_int(And, index, per_word - 1);
    let shift = b.calc_int(Mul, position, ty.bits());
    retry(b, memory, Type::U32, word, |b, seen| {
        let lowered = b.calc(Shr, [seen, shift]);
        let typed = b.bitcast(lowered, ty.widened());
        let old = b.extend_from(typed, ty);
        let new = b.calc(calc, [old, operand]);
        let new = b.bitcast(new, Type::U32);
        let difference = b.calc(Xor, [new, lowered]);
        let own_bits = b.calc_int(And, difference, ty.mask());
        let raised = b.calc(Shl, [own_bits, shift]);
        b.calc(Xor, [seen, raised])
    });
}
