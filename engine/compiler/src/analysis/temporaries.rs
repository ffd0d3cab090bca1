//! The buffers whose contents need never reach memory, if the launches that write and read them are fused.

use crate::ir::*;
use crate::{Buffer, Program};

/// A buffer that only launches read, each at most once in its life.
pub struct ShortLived {
    pub buffer: u32,
    /// The kernels that read it.
    pub readers: Vec<u32>,
}

/// An instruction of the host, with the innermost loop around it.
struct Placed<'h> {
    host: &'h Function,
    inst: &'h Inst,
    within: Option<*const Inst>,
}

/// Looks at the temporaries and at the parameters that are `scratch`. `reads` tells whether a kernel reads a buffer.
pub fn short_lived(program: &Program, scratch: &[u32], reads: impl Fn(u32, u32) -> bool) -> Vec<ShortLived> {
    let mut insts = Vec::new();
    program.hosts().for_each(|host| flatten(host, &host.body, None, &mut insts));
    let describe = |buffer: u32| {
        let mut allocated_within = None;
        let mut readers = Vec::new();
        for &Placed { host, inst, within } in &insts {
            let is_it = |memory| host.memory(memory).space == Space::Buffer(buffer);
            match inst.op {
                Op::Allocate(memory, _) if is_it(memory) => allocated_within = within,
                Op::Readback(..) | Op::Swap(..) if inst.op.memories().any(is_it) => return None,
                // A launch in a further loop reads the same contents again and again.
                Op::Launch(kernel) if reads(kernel, buffer) && within != allocated_within => return None,
                Op::Launch(kernel) if reads(kernel, buffer) => readers.push(kernel),
                _ => {}
            }
        }
        Some(ShortLived { buffer, readers })
    };
    let is_candidate = |buffer: &u32| {
        matches!(program.buffers[*buffer as usize], Buffer::Temporary { .. }) || scratch.contains(buffer)
    };
    (0..program.buffers.len() as u32).filter(is_candidate).filter_map(describe).collect()
}

fn flatten<'h>(host: &'h Function, region: &'h Region, within: Option<*const Inst>, all: &mut Vec<Placed<'h>>) {
    for inst in &region.insts {
        all.push(Placed { host, inst, within });
        let inside = if inst.op.is_loop() { Some(std::ptr::from_ref(inst)) } else { within };
        inst.regions.iter().for_each(|inner| flatten(host, inner, inside, all));
    }
}
