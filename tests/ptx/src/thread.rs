//! The execution of one thread, up to the point where it needs the others.

use crate::arithmetic::{compare, convert};
use crate::error::Fault;
use crate::memory::{Access, Memory};
use crate::program::{Address, Kernel, Op, Slot, Space};

/// The memory that a thread can reach.
pub struct Spaces<'a> {
    pub params: &'a mut [u8],
    pub global: &'a mut Memory,
    pub shared: &'a mut [u8],
    pub local: &'a mut [u8],
}

#[derive(PartialEq)]
pub enum Stop {
    /// At a barrier, a shuffle, an `mma` or its exit.
    Waits,
    /// It has had its turn, and can go on.
    Yields,
}

/// Runs from instruction `*position`, and leaves it at the one that stops the thread. With `accesses`, it yields once
/// it has made so many to memory.
pub fn run(
    kernel: &Kernel,
    position: &mut usize,
    registers: &mut [u64],
    spaces: &mut Spaces,
    mut accesses: Option<u32>,
) -> Result<Stop, Fault> {
    let mut next = *position;
    loop {
        let instruction = &kernel.code[next];
        *position = next;
        if accesses == Some(0) {
            return Ok(Stop::Yields);
        }
        next += 1;
        if instruction.guard.is_some_and(|guard| (registers[guard.predicate as usize] != 0) == guard.negated) {
            continue;
        }
        if let (Op::Load { .. } | Op::Store { .. } | Op::Atomic { .. }, Some(left)) = (&instruction.op, &mut accesses) {
            *left -= 1;
        }
        let read = |slot: Slot| registers[slot as usize];
        match instruction.op {
            Op::Compute { function, destination, sources: [a, b, c] } => {
                registers[destination as usize] = function(read(a), read(b), read(c));
            }
            Op::Compare { ty, true_for, destination, sources: [a, b] } => {
                registers[destination as usize] = u64::from(compare(ty, read(a), read(b)) & true_for != 0);
            }
            Op::Convert { to, from, destination, source } => {
                registers[destination as usize] = convert(to, from, read(source));
            }
            Op::Unpack { low, high, source } => {
                let whole = read(source);
                registers[low as usize] = u64::from(whole as u32);
                registers[high as usize] = whole >> 32;
            }
            Op::Load { ty, address, non_coherent, ref destinations } => {
                let access = if non_coherent { Access::NonCoherentRead } else { Access::Read };
                let slots = destinations.elements();
                let bytes = spaces.access(kernel, address, read(address.base), slots.len() * ty.bytes(), access)?;
                for (&slot, element) in slots.iter().zip(bytes.chunks(ty.bytes())) {
                    registers[slot as usize] = ty.in_register(load(element));
                }
            }
            Op::Store { ty, address, ref sources } => {
                let slots = sources.elements();
                let len = slots.len() * ty.bytes();
                let bytes = spaces.access(kernel, address, read(address.base), len, Access::Write)?;
                for (&slot, element) in slots.iter().zip(bytes.chunks_mut(ty.bytes())) {
                    store(element, read(slot));
                }
            }
            Op::Atomic { ty, address, update, destination, sources: [b, c] } => {
                let bytes = spaces.access(kernel, address, read(address.base), ty.bytes(), Access::Write)?;
                let old = load(bytes);
                store(bytes, update(old, read(b), read(c)));
                if let Some(destination) = destination {
                    registers[destination as usize] = old;
                }
            }
            Op::Branch { target } => next = target,
            Op::Shuffle(_) | Op::Multiply(_) | Op::Barrier | Op::Exit => return Ok(Stop::Waits),
        }
    }
}

impl Spaces<'_> {
    fn access(
        &mut self,
        kernel: &Kernel,
        at: Address,
        base: u64,
        len: usize,
        access: Access,
    ) -> Result<&mut [u8], Fault> {
        let sum = base.wrapping_add_signed(i64::from(at.offset));
        let address = if at.wraps_at_32_bits { u64::from(sum as u32) } else { sum };
        // Every access is a power of two long.
        if address & (len as u64 - 1) != 0 {
            return Err(Fault::Misaligned { address, len });
        }
        let outside = Fault::OutOfBounds { address, len };
        match at.space {
            Space::Param => Ok(&mut self.params[address as usize..][..len]),
            Space::Global => self.global.access(address, len, access),
            Space::Shared => Ok(&mut self.shared[kernel.shared.locate(address, len).ok_or(outside)?]),
            Space::Local => Ok(&mut self.local[kernel.local.locate(address, len).ok_or(outside)?]),
        }
    }
}

// The common sizes are spelled out because a copy of unknown length is a call.
fn load(bytes: &[u8]) -> u64 {
    if let Ok(word) = bytes.try_into() {
        u64::from(u32::from_le_bytes(word))
    } else if let Ok(double_word) = bytes.try_into() {
        u64::from_le_bytes(double_word)
    } else {
        bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

fn store(bytes: &mut [u8], value: u64) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(value as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&value.to_le_bytes()),
        len => bytes.copy_from_slice(&value.to_le_bytes()[..len]),
    }
}
