//! A WGSL array has one element type, of at least 32 bits. Memory that is accessed in any other way becomes words.

use crate::back::Refusal;
use crate::ir::{Calc::*, *};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Element {
    pub ty: Type,
    pub atomic: bool,
    /// Whether the array holds vectors of four. A store to one part of those may rewrite the others.
    pub in_fours: bool,
}

/// The element type of every memory that is accessed.
pub struct Elements(pub BTreeMap<Memory, Element>);

pub fn assign(function: &mut Function, wide_atomics: bool) -> Result<Elements, Refusal> {
    let mut elements = BTreeMap::new();
    let mut wide = Vec::new();
    function.body.walk(&mut |inst| {
        let Some((memory, ty)) = inst.op.access() else { return };
        let is_shared_byte =
            ty.size() < 4 && inst.op.written().is_some() && function.memory(memory).space != Space::Local;
        let accessed = if ty.size() < 4 { Type::U32 } else { ty };
        let element = elements.entry(memory).or_insert(Element { ty: accessed, atomic: false, in_fours: false });
        element.ty = if element.ty == accessed { accessed } else { Type::U32 };
        element.atomic |= is_shared_byte || matches!(inst.op, Op::Atomic(..));
        element.in_fours |= matches!(inst.op, Op::LoadRun(..) | Op::StoreRun(..));
        wide.extend((matches!(inst.op, Op::Atomic(..)) && ty.size() == 8).then_some((memory, inst.span)));
    });
    elements.values_mut().filter(|element| element.atomic).for_each(|element| element.ty = Type::U32);
    for (memory, span) in wide {
        let has_narrower =
            function.body.any(&|inst| inst.op.access().is_some_and(|(other, ty)| other == memory && ty.size() < 8));
        if !wide_atomics || has_narrower {
            let message =
                "this device has no atomics of 64 bits; use a 32-bit type, a reduction, or the `cpu` device".into();
            return Err(Refusal { message, span });
        }
        elements.insert(memory, Element { ty: Type::U64, atomic: true, in_fours: false });
    }
    function.rewrite(|b, inst| match inst.op {
        Op::Load(memory, ty) if elements[&memory].ty != ty => {
            let value = load(b, memory, elements[&memory].ty, ty, inst.args[0]);
            b.replace(inst.results[0], value);
        }
        Op::Store(memory, ty) if elements[&memory].ty != ty => {
            store(b, memory, elements[&memory], ty, inst.args[0], inst.args[1])
        }
        _ => b.push(inst),
    });
    Ok(Elements(elements))
}

/// The word that holds a narrow element, and the bit at which it starts.
fn locate(b: &mut Builder, ty: Type, index: Value) -> (Value, Value) {
    let per_word = 4 / ty.size();
    let position = b.calc_int(And, index, per_word - 1);
    (b.calc_int(Shr, index, per_word.ilog2()), b.calc_int(Mul, position, 8 * ty.size()))
}

fn halves(b: &mut Builder, index: Value) -> [Value; 2] {
    let low = b.calc_int(Mul, index, 2);
    [low, b.calc_int(Add, low, 1)]
}

fn load(b: &mut Builder, memory: Memory, word: Type, ty: Type, index: Value) -> Value {
    if ty.size() == word.size() {
        let bits = b.load(memory, word, index);
        return b.bitcast(bits, ty);
    }
    if ty.size() == 8 {
        let words = halves(b, index).map(|index| b.load(memory, word, index));
        return b.calc_as(Join, &words, ty);
    }
    let (index, shift) = locate(b, ty, index);
    let bits = b.load(memory, word, index);
    let lowered = b.calc(Shr, [bits, shift]);
    if ty == Type::Bool {
        let byte = b.extend_from(lowered, Type::U8);
        return b.calc_int(Ne, byte, 0);
    }
    let lowered = b.bitcast(lowered, ty.widened());
    b.extend_from(lowered, ty)
}

fn store(b: &mut Builder, memory: Memory, element: Element, ty: Type, index: Value, value: Value) {
    if ty.size() == element.ty.size() {
        let bits = b.bitcast(value, element.ty);
        return b.store(memory, index, bits);
    }
    let words = crate::back::log::words_of(b, &[value]);
    if ty.size() == 8 {
        return halves(b, index).into_iter().zip(words).for_each(|(index, word)| b.store(memory, index, word));
    }
    let (index, shift) = locate(b, ty, index);
    let field = b.word((1 << (8 * ty.size())) - 1);
    let bits = b.extend_from(words[0], ty.unsigned());
    let field = b.calc(Shl, [field, shift]);
    let bits = b.calc(Shl, [bits, shift]);
    let others = b.calc(Not, [field]);
    if element.atomic {
        // Neighbours store into the same word. Clearing only the bits that must be clear is also right when two
        // iterations store the same value.
        let keep = b.calc(Or, [others, bits]);
        b.value(Op::Atomic(memory, Type::U32, Atomic::Update(And)), &[index, keep], Type::U32);
        b.value(Op::Atomic(memory, Type::U32, Atomic::Update(Or)), &[index, bits], Type::U32);
    } else {
        let old = b.load(memory, Type::U32, index);
        let kept = b.calc(And, [old, others]);
        let new = b.calc(Or, [kept, bits]);
        b.store(memory, index, new);
    }
}
