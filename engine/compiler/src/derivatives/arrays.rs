//! Makes, clears and copies whole memories, in whatever way suits the place where that is done.

use crate::ir::{Calc::*, *};
use crate::site::{Part, Site};
use crate::{Buffer, Sites};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Up to so many elements are written one by one, and up to four times as many by a serial loop.
const FEW: u64 = 16;

/// Who runs the code that is being written.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Host,
    /// A workgroup, between its `lanes` loops.
    Workgroup,
    Thread,
}

/// Some scalars of a memory, all of one type. Each must keep the type that it is accessed with, or it could not become
/// a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    /// Where several types share a memory, each covers all of it. Integers come last, since they keep any bits.
    order: u8,
    pub ty: Type,
    /// The index of its one scalar, or `None` for the whole memory.
    only: Option<u32>,
}

pub struct Arrays<'a> {
    buffers: &'a mut Vec<Buffer>,
    sites: &'a mut Sites,
    element_bytes: &'a mut FxHashMap<Memory, u32>,
    /// Of the views, in elements.
    lengths: FxHashMap<Memory, Value>,
    stretches: FxHashMap<Memory, Vec<Stretch>>,
    pub origin: Arc<Origin>,
}

impl<'a> Arrays<'a> {
    pub fn new(
        buffers: &'a mut Vec<Buffer>,
        sites: &'a mut Sites,
        element_bytes: &'a mut FxHashMap<Memory, u32>,
    ) -> Self {
        let (lengths, stretches, origin) = Default::default();
        Self { buffers, sites, element_bytes, lengths, stretches, origin }
    }

    pub fn note_length(&mut self, view: Memory, length: Value) {
        self.lengths.insert(view, length);
    }

    /// Learns how the code accesses each memory.
    pub fn survey(&mut self, function: &Function, code: &Region) {
        let mut found = FxHashMap::<Memory, BTreeSet<Stretch>>::default();
        let mut swapped = Vec::new();
        code.walk(&mut |inst| {
            if let Op::Swap(first, second) = inst.op {
                swapped.extend([[first, second], [second, first]]);
            } else if let Some((memory, ty)) = inst.op.access() {
                let only = function.constant(inst.args[0]).filter(|_| !is_buffer(function, memory));
                let order = if ty == Type::Bool { 0 } else { 1 + u8::from(ty.is_integer()) };
                found.entry(memory).or_default().insert(Stretch { order, ty, only: only.map(|index| index as u32) });
            }
        });
        for [to, from] in swapped.repeat(swapped.len()) {
            let theirs = found.get(&from).cloned().unwrap_or_default();
            found.entry(to).or_default().extend(theirs);
        }
        for (memory, mut stretches) in found {
            if stretches.iter().any(|stretch| stretch.only.is_none()) {
                stretches = stretches.into_iter().map(|stretch| Stretch { only: None, ..stretch }).collect();
            }
            self.stretches.insert(memory, stretches.into_iter().collect());
        }
    }

    /// For a variable that is newer than the survey.
    pub fn note_scalar(&mut self, variable: Memory, ty: Type) {
        self.stretches.insert(variable, vec![Stretch { order: 0, ty, only: Some(0) }]);
    }

    pub fn stretches(&self, memory: Memory) -> Vec<Stretch> {
        self.stretches.get(&memory).cloned().unwrap_or_default()
    }

    /// A memory of the same kind and size, which is yet to be declared or allocated.
    pub fn like(&mut self, b: &mut Builder, memory: Memory, prefix: &str) -> Memory {
        let MemoryInfo { name, bytes, .. } = b.memory(memory).clone();
        let name = format!("{prefix}{name}");
        let new = match is_buffer(b, memory) {
            true => self.new_buffer(b, &name, self.element_bytes[&memory]),
            false => b.new_memory(&name, Space::Local, bytes),
        };
        self.stretches.insert(new, self.stretches(memory));
        new
    }

    /// The same, ready for use. Its contents are unspecified.
    pub fn blank(&mut self, b: &mut Builder, memory: Memory, prefix: &str) -> Memory {
        let new = self.like(b, memory, prefix);
        if is_buffer(b, memory) {
            let length = self.length(b, memory);
            let length = b.cast(length, Type::Usize);
            b.effect(Op::Allocate(new, self.element_bytes[&memory]), &[length]);
        } else {
            b.effect(Op::Declare(new), &[]);
        }
        new
    }

    fn new_buffer(&mut self, b: &mut Builder, name: &str, element_bytes: u32) -> Memory {
        let memory = b.new_memory(name, Space::Buffer(self.buffers.len() as u32), 0);
        self.buffers.push(Buffer::Temporary { grain: 1 << element_bytes.trailing_zeros().min(2) });
        self.element_bytes.insert(memory, element_bytes);
        memory
    }

    /// A buffer of so many scalars, which are a `usize`.
    pub fn allocate(&mut self, b: &mut Builder, name: &str, ty: Type, count: Value) -> Memory {
        let memory = self.new_buffer(b, name, ty.size());
        b.effect(Op::Allocate(memory, ty.size()), &[count]);
        memory
    }

    fn length(&self, b: &mut Builder, buffer: Memory) -> Value {
        self.lengths
            .get(&buffer)
            .map(|length| b.resolve(*length))
            .unwrap_or_else(|| b.value(Op::Len(buffer), &[], Type::U32))
    }

    /// How many scalars of a type fit into a memory, as a `u32`.
    pub fn capacity(&self, b: &mut Builder, memory: Memory, ty: Type) -> Value {
        if !is_buffer(b, memory) {
            let bytes = b.memory(memory).bytes;
            return b.word(bytes / ty.size());
        }
        let length = self.length(b, memory);
        b.calc_int(Mul, length, self.element_bytes[&memory] / ty.size())
    }

    pub fn count(&self, b: &mut Builder, memory: Memory, stretch: Stretch) -> Value {
        if stretch.only.is_some() { b.word(1) } else { self.capacity(b, memory, stretch.ty) }
    }

    /// Visits each scalar, with its index in the memory and its place in the stretch.
    pub fn for_each(
        &self,
        b: &mut Builder,
        memory: Memory,
        stretch: Stretch,
        context: Context,
        visit: impl Fn(&mut Builder, Value, Value),
    ) {
        if let Some(only) = stretch.only {
            let [index, place] = [only, 0].map(|number| b.word(number));
            return visit(b, index, place);
        }
        let count = self.capacity(b, memory, stretch.ty);
        self.repeat(b, count, context, |b, index| visit(b, index, index));
    }

    /// A loop of independent iterations.
    pub fn repeat(&self, b: &mut Builder, count: Value, context: Context, visit: impl Fn(&mut Builder, Value)) {
        let level = match (context, b.constant(count)) {
            (_, Some(count @ ..=FEW)) => {
                return (0..count as u32).for_each(|index| {
                    let index = b.word(index);
                    visit(b, index)
                });
            }
            (Context::Workgroup, Some(_)) => Level::Lanes,
            (Context::Host, known) if known.is_none_or(|count| count > 4 * FEW) => Level::Grid,
            _ => {
                let zero = b.word(0);
                return b.count(zero, count, visit);
            }
        };
        let index = b.new_named(Type::U32, "i");
        let body = b.region(&[index], |b| visit(b, index));
        b.emit(Op::Parallel(level, self.origin.clone()), &[count], &[], vec![body]);
    }

    /// Sets its floats to zero.
    pub fn clear(&self, b: &mut Builder, memory: Memory, context: Context) {
        for stretch in self.stretches(memory).into_iter().filter(|stretch| stretch.ty.is_float()) {
            let zero = zero_in(b, memory, stretch.ty);
            self.for_each(b, memory, stretch, context, |b, index, _| b.store(memory, index, zero));
        }
    }

    pub fn copy(&self, b: &mut Builder, from: Memory, to: Memory, context: Context) {
        for stretch in self.stretches(from) {
            self.for_each(b, from, stretch, context, |b, index, _| {
                let value = b.load(from, stretch.ty, index);
                b.store(to, index, value);
            });
        }
    }

    /// Fails the run with this message unless the condition holds.
    pub fn require(&mut self, b: &mut Builder, condition: Value, message: &str) {
        if b.constant(condition) != Some(1) {
            let site = self.sites.add(Site { span: b.span, parts: vec![Part::Text(message.into())], race: None });
            let check = b.new_check(site);
            b.effect(Op::Check(check), &[condition]);
        }
    }
}

/// Whether its size is known only at run time.
pub fn is_buffer(function: &Function, memory: Memory) -> bool {
    matches!(function.memory(memory).space, Space::Buffer(_))
}

/// What a cleared float of a memory holds. In a variable that is −0, since a sum that starts from it need not add it.
pub fn zero_in(b: &mut Builder, memory: Memory, ty: Type) -> Value {
    let bits = if is_buffer(b, memory) { 0 } else { Add.identity(ty) };
    b.bits(ty, bits)
}
