//! Gives each chunk its own copy of the start of an array that a kernel only adds to, as a histogram does.
//!
//! An atomic costs dozens of cycles, and far more when cores fight over a few elements. The copy needs none.

use crate::Buffer;
use crate::ir::{Calc::*, *};
use std::collections::BTreeMap;

/// The elements that are copied. Later ones are left to atomics, since clearing and adding up a copy takes time too.
const PRIVATE: u32 = 1024;

/// An array that is only added to, and the chunk's copy of its start.
#[derive(Clone, Copy)]
struct Counted {
    shared: Memory,
    private: Memory,
    ty: Type,
}

/// `function` runs one chunk.
pub fn count_privately(function: &mut Function) {
    let arrays = only_added_to(function);
    if arrays.is_empty() {
        return;
    }
    function.rebuild(|b, insts| {
        let start = b.word(0);
        let end = b.word(PRIVATE);
        let with_copy = |(shared, ty): (Memory, Type)| Counted {
            shared,
            private: b.new_memory("private", Space::Workgroup, PRIVATE * ty.size()),
            ty,
        };
        let counted: Vec<_> = arrays.into_iter().map(with_copy).collect();
        for &Counted { private, ty, .. } in &counted {
            let nothing = b.bits(ty.unsigned(), Add.identity(ty));
            b.count(start, end, |b, index| b.store(private, index, nothing));
        }
        b.rewrite(insts, &mut |b, inst| {
            let array = counted.iter().find(|array| inst.op.written() == Some(array.shared));
            let Some(&Counted { private, ty, .. }) = array else { return b.push(inst) };
            let is_private = b.calc(Lt, [inst.args[0], end]);
            let privately = b.region(&[], |b| add(b, private, ty, &inst.args));
            let sides = vec![privately, b.region(&[], |b| b.push(inst))];
            b.emit(Op::If, &[is_private], &[], sides);
        });
        for &Counted { shared, private, ty } in &counted {
            let nothing = b.bits(ty.unsigned(), Add.identity(ty));
            b.count(start, end, |b, index| {
                // Only an element that an iteration has added to is known to exist.
                let bits = b.load(private, ty.unsigned(), index);
                let is_touched = b.calc(Ne, [bits, nothing]);
                let total = b.bitcast(bits, ty);
                b.when(is_touched, |b| add(b, shared, ty, &[index, total]));
            });
        }
    });
}

fn add(b: &mut Builder, memory: Memory, ty: Type, index_and_value: &[Value]) {
    b.value(Op::Atomic(memory, ty, Atomic::Update(Add)), index_and_value, ty);
}

/// The buffers whose every access is an atomic sum of one type, with a result that is not used.
fn only_added_to(function: &Function) -> Vec<(Memory, Type)> {
    let uses = function.use_counts();
    let mut added = BTreeMap::new();
    function.body.walk(&mut |inst| {
        let Some((memory, ty)) = inst.op.access() else { return };
        let is_addition =
            matches!(inst.op, Op::Atomic(_, _, Atomic::Update(Add))) && uses[inst.results[0].index()] == 0;
        let known = added.entry(memory).or_insert(Some(ty));
        *known = known.filter(|known| *known == ty && is_addition);
    });
    added.retain(|memory, _| {
        !matches!(function.memory(*memory).space, Space::Local | Space::Workgroup | Space::Buffer(Buffer::STATUS))
    });
    added.into_iter().filter_map(|(memory, ty)| Some((memory, ty?))).collect()
}
