//! Copies of the arrays that a kernel changes, so that it can run again as if for the first time.

use super::grain;
use super::helpers::{Array, Helper, Helpers};
use super::script::{Step, Window, Writer};
use crate::analysis::read_memories;
use crate::ir::*;

pub struct Snapshot {
    memory: Memory,
    ty: Type,
    scratch: u32,
    save: Helper,
    restore: Helper,
}

/// `untouched` are those whose updates go to scratch.
pub fn of(function: &Function, untouched: &[Memory], helpers: &mut Helpers) -> Vec<Snapshot> {
    // An array that is only stored into gets the same again, unless the order of some atomics decides where.
    let has_atomics = function.body.any(&|inst| matches!(inst.op, Op::Atomic(..)));
    let read = read_memories(function);
    let written = function.body.written();
    let is_needed = |(memory, info): &(Memory, &MemoryInfo)| {
        matches!(info.space, Space::Buffer(_))
            && written.contains(memory)
            && (has_atomics || read.contains(memory))
            && !untouched.contains(memory)
    };
    let snapshot = |(memory, _)| {
        let ty = grain(function, memory);
        let array = Array::of(function, memory);
        let scratch = helpers.scratch("snapshot");
        let save = helpers.copying(&array, &scratch, ty);
        Snapshot { memory, ty, scratch: scratch.number, save, restore: helpers.copying(&scratch, &array, ty) }
    };
    function.memories().filter(is_needed).map(snapshot).collect()
}

impl Snapshot {
    pub(super) fn take(&self, writer: &mut Writer, undo: &mut Vec<Step>) {
        let Window { first, len } = writer.window(self.memory, self.ty);
        writer.allocate(self.scratch, len * u64::from(self.ty.size()));
        writer.launch(self.save, &[len, first, 0]);
        undo.push(Step::Launch { kernel: self.restore, args: vec![len, 0, first], parts: None });
    }
}
