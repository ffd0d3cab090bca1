//! Which buffers a function binds, and what becomes of those beyond the device's limit.

use crate::Buffer;
use crate::ir::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub buffer: u32,
    pub writable: bool,
}

/// A buffer that is copied into `Buffer::PACKED` for the launch, at a multiple of 8 bytes, and back if it is writable.
/// The function takes that offset, divided by 8.
pub type Packed = Binding;

/// In the order of the buffers' numbers.
pub(super) fn used(function: &Function) -> Vec<(Memory, Binding)> {
    let mut used = BTreeMap::new();
    function.body.walk(&mut |inst| {
        if let Some((memory, _)) = inst.op.access()
            && let Space::Buffer(buffer) = function.memory(memory).space
        {
            let (_, binding) = used.entry(buffer).or_insert((memory, Binding { buffer, writable: false }));
            binding.writable |= inst.op.written().is_some();
        }
    });
    used.into_values().collect()
}

pub(super) fn pack(function: &mut Function, limit: u32) -> Vec<Packed> {
    let mut used = used(function);
    if used.len() <= limit as usize {
        return Vec::new();
    }
    // What is only read need not be copied back, so it goes first.
    used.sort_by_key(|(_, binding)| (!binding.writable, binding.buffer));
    let surplus = used.split_off(limit as usize - 1);
    let packed = function.buffer("packed", Buffer::PACKED);
    let offset = |(memory, _): &(Memory, _)| {
        (*memory, function.new_named(Type::U32, &format!("{}_offset", function.memory(*memory).name)))
    };
    let offsets: Vec<_> = surplus.iter().map(offset).collect();
    function.body.params.extend(offsets.iter().map(|(_, offset)| *offset));
    function.rewrite(|b, mut inst| {
        if let Some((memory, ty)) = inst.op.access()
            && let Some((_, offset)) = offsets.iter().find(|(moved, _)| *moved == memory)
        {
            let start = b.calc_int(Calc::Mul, *offset, 8 / ty.size());
            inst.args[0] = b.calc(Calc::Add, [start, inst.args[0]]);
            inst.op.memory_mut().into_iter().for_each(|memory| *memory = packed);
        }
        b.push(inst);
    });
    surplus.into_iter().map(|(_, binding)| binding).collect()
}
