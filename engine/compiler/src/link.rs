//! Joins programs, so that they run on one device with one set of buffers, and any may be run any number of times.

use crate::ir::{Function, Op, Space};
use crate::{Buffer, Program};

/// A program within the one that it was linked into.
#[derive(Clone)]
pub struct Linked {
    /// The position of its host program among the [`hosts`](Program::hosts).
    pub host: usize,
    /// The buffer of each of its parameters that has one, in their order.
    pub operands: Vec<u32>,
}

/// Whose parameters those of a program are.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameters {
    /// They are those of the program that it is linked into.
    Shared,
    /// Each gets a buffer that the engine exchanges for an argument's while the program runs.
    Own,
}

/// What the numbers of one program have become.
struct Renumbering {
    buffers: Vec<u32>,
    first_kernel: u32,
    first_site: u32,
}

impl Renumbering {
    fn apply(&self, function: &mut Function) {
        let memories: Vec<_> = function.memories().map(|(memory, _)| memory).collect();
        for memory in memories {
            if let Space::Buffer(number) = &mut function.memory_mut(memory).space {
                *number = self.buffers[*number as usize];
            }
        }
        function.body.walk_mut(&mut |inst| match &mut inst.op {
            Op::Launch(kernel) => *kernel += self.first_kernel,
            Op::Check(check) => check.site += self.first_site,
            Op::Print(site) | Op::Iteration(site) => *site += self.first_site,
            _ => {}
        });
    }
}

impl Program {
    /// Its own host program, and then those that were linked in.
    pub fn hosts(&self) -> impl Iterator<Item = &Function> {
        [&self.host].into_iter().chain(&self.linked_hosts)
    }

    pub fn link(&mut self, mut other: Program, parameters: Parameters) -> Linked {
        let mut operands = Vec::new();
        let mut place = |buffer: Buffer| {
            let (buffer, is_shared) = match buffer {
                Buffer::Param(_) if parameters == Parameters::Own => (Buffer::Operand, false),
                Buffer::Variables { .. } | Buffer::Temporary { .. } => (buffer, false),
                _ => (buffer, true),
            };
            let known = self.buffers.iter().position(|known| is_shared && *known == buffer);
            let number = known.unwrap_or(self.buffers.len()) as u32;
            operands.extend((buffer == Buffer::Operand).then_some(number));
            self.buffers.extend(known.is_none().then_some(buffer));
            number
        };
        let renumbering = Renumbering {
            buffers: other.buffers.into_iter().map(&mut place).collect(),
            first_kernel: self.kernels.len() as u32,
            first_site: self.sites.append(other.sites),
        };
        renumbering.apply(&mut other.host);
        other.kernels.iter_mut().for_each(|kernel| renumbering.apply(&mut kernel.function));
        self.kernels.extend(other.kernels);
        self.warnings.extend(other.warnings);
        self.linked_hosts.push(other.host);
        Linked { host: self.linked_hosts.len(), operands }
    }
}
