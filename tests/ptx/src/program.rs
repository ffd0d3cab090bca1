//! The decoded form of a kernel.

use crate::matrices::Multiplication;
use crate::memory::Layout;
use crate::types::Type;

/// An index into a thread's register file, which also holds special registers and constants so that all operands are
/// read alike. The bits of a slot above its register's width are zero.
pub type Slot = u32;

pub type Function = fn(u64, u64, u64) -> u64;

/// These take the first slots, in this order.
pub const SPECIAL_REGISTERS: [&str; 13] = [
    "%tid.x",
    "%tid.y",
    "%tid.z",
    "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
    "%laneid",
];

#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    pub line: usize,
    pub param_bytes: usize,
    pub block_rule: Option<BlockRule>,
    pub shared: Layout,
    pub local: Layout,
    pub initial_registers: Vec<u64>,
    /// Ends with an unguarded exit.
    pub code: Vec<Instruction>,
    /// The source line of each instruction.
    pub lines: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum BlockRule {
    AtMost([u32; 3]),
    Exactly([u32; 3]),
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub guard: Option<Guard>,
    pub op: Op,
}

#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub predicate: Slot,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Compute { function: Function, destination: Slot, sources: [Slot; 3] },
    Compare { ty: Type, true_for: u8, destination: Slot, sources: [Slot; 2] },
    Convert { to: Type, from: Type, destination: Slot, source: Slot },
    Unpack { low: Slot, high: Slot, source: Slot },
    Load { ty: Type, address: Address, non_coherent: bool, destinations: Vector },
    Store { ty: Type, address: Address, sources: Vector },
    Atomic { ty: Type, address: Address, update: Function, destination: Option<Slot>, sources: [Slot; 2] },
    Shuffle(Shuffle),
    Multiply(Multiplication),
    Barrier,
    Branch { target: usize },
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Shuffle {
    pub destination: Slot,
    pub value: Slot,
    pub lane_xor: Slot,
    pub segment_and_clamp: Slot,
    pub members: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Param,
    Global,
    Shared,
    Local,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub space: Space,
    pub base: Slot,
    pub offset: i32,
    pub wraps_at_32_bits: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Vector {
    pub slots: [Slot; 4],
    pub len: u8,
}

impl Vector {
    pub fn elements(&self) -> &[Slot] {
        &self.slots[..usize::from(self.len)]
    }
}
