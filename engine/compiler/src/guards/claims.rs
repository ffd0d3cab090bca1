//! Shows before a launch, with no atomics, that it will have no race because no element is written twice. That is usual
//! for a permutation.
//!
//! An *inspector* is the kernel with only what decides its indices. In it, an iteration *claims* an element that it would
//! write, by setting a bit for it and counting one. Any other read sets a bit in a second map. Each part of the grid has
//! maps of its own, and with no data passing by they stay in a cache. Then the bits that are set in some first map and in
//! no second are counted. If there are as many as there were claims, every claim has its element to itself. If not,
//! there may still be no race, and `marks` must decide.

use super::choice::parts_for;
use super::grain;
use super::helpers::{Array, Helper, Helpers};
use super::script::{Setback, Step, Writer};
use crate::analysis::read_memories;
use crate::ir::{Calc::*, *};
use crate::passes::{TIDY, updates};
use rustc_hash::FxHashSet;

pub struct Claims {
    memory: Memory,
    grain: Type,
    has_reads: bool,
    maps: u32,
    /// The claims, less the bits that have been counted.
    balance: u32,
    clear_maps: Helper,
    clear_balance: Helper,
    inspector: Helper,
    count: Helper,
}

struct Claimer {
    memory: Memory,
    grain: Type,
    maps: Memory,
    balance: Memory,
    /// What takes an element to its bit.
    offset: Value,
    words_per_map: Value,
    words_per_part: Value,
    /// The indices at which there is a write. A read at one of them claims too, for the write that may follow.
    written: FxHashSet<Value>,
    /// Those that the iteration has claimed on its way here.
    claimed: Vec<Value>,
    has_reads: bool,
}

/// Whether the indices can be known before the kernel runs. They cannot if they depend on what it writes.
pub fn can_inspect(kernel: &Function, memory: Memory) -> bool {
    let is_unfit = |inst: &Inst| match inst.op {
        Op::Atomic(updated, ..) => updated == memory,
        // If the inspector failed a check, what was to be printed before that would be lost.
        Op::Print(_) => true,
        _ => false,
    };
    if kernel.grid().level != Level::Grid || kernel.body.any(&is_unfit) {
        return false;
    }
    let [maps, balance] = [u32::MAX, u32::MAX - 1].map(|number| Array::new("", number));
    let (inspector, _) = inspector(kernel, memory, &maps, &balance);
    let written = kernel.body.written();
    !read_memories(&inspector).iter().any(|read| written.contains(read) && kernel.memory(*read).space != Space::Local)
}

/// It takes the kernel's arguments, and then those of a `Claimer`. Also gives whether it uses the second map.
fn inspector(kernel: &Function, memory: Memory, maps: &Array, balance: &Array) -> (Function, bool) {
    let mut function = kernel.clone();
    let mut written = FxHashSet::default();
    kernel.body.walk(&mut |inst| written.extend(inst.args.first().filter(|_| inst.op.written() == Some(memory))));
    let mut claimer = Claimer {
        memory,
        grain: grain(kernel, memory),
        maps: maps.within(&mut function),
        balance: balance.within(&mut function),
        offset: function.new_param(Type::U32, "claims_offset").0,
        words_per_map: function.new_param(Type::U32, "words_per_map").0,
        words_per_part: function.new_param(Type::U32, "words_per_part").0,
        written,
        claimed: Vec::new(),
        has_reads: false,
    };
    function.memory_mut(claimer.balance).bytes = 8;
    function.rebuild(|b, insts| claimer.visit(b, insts));
    TIDY.run(&mut function);
    (function, claimer.has_reads)
}

impl Claims {
    pub(super) fn new(kernel: &Function, memory: Memory, helpers: &mut Helpers) -> Self {
        let [maps, balance] = ["claims", "balance"].map(|name| helpers.scratch(name));
        let (inspector, has_reads) = inspector(kernel, memory, &maps, &balance);
        let count = helpers.add("count_claims", |b, [word]| {
            let [maps, balance] = [&maps, &balance].map(|array| array.within(b));
            b.memory_mut(balance).bytes = 8;
            let in_second_map = b.past_parameter("words_per_map", word);
            let [words_per_part, parts] = ["words_per_part", "parts"].map(|name| b.new_param(Type::U32, name).0);
            let in_any_part = |b: &mut Builder, word: Value| {
                let zero = b.word(0);
                let all = b.variable("bits", zero);
                b.count(zero, parts, |b, part| {
                    let start = b.calc(Mul, [part, words_per_part]);
                    let index = b.calc(Add, [start, word]);
                    let operands = [b.get(all, Type::U32), b.load(maps, Type::U32, index)];
                    let joined = b.calc(Or, operands);
                    b.set(all, joined);
                });
                b.get(all, Type::U32)
            };
            let mut alone = in_any_part(b, word);
            if has_reads {
                let read = in_any_part(b, in_second_map);
                let unread = b.calc(Not, [read]);
                alone = b.calc(And, [alone, unread]);
            }
            let count = b.calc(CountOnes, [alone]);
            let operands = [b.int(Type::U64, 0), b.cast(count, Type::U64)];
            let args = [b.word(0), b.calc(Sub, operands)];
            b.effect(Op::Reduce(balance, Type::U64, Add), &args);
        });
        let [clear_maps, clear_balance] = [&maps, &balance].map(|array| helpers.clearing(array));
        Self {
            memory,
            grain: grain(kernel, memory),
            has_reads,
            maps: maps.number,
            balance: balance.number,
            clear_maps,
            clear_balance,
            inspector: helpers.adopt(inspector),
            count,
        }
    }

    /// `kernels` are the guarded kernel's.
    pub(super) fn confirm(&self, writer: &mut Writer, kernels: &[crate::Kernel]) {
        let window = writer.window(self.memory, self.grain);
        // A map fills whole lines of the cache, so that parts share none.
        let words_per_map = window.len.div_ceil(32).next_multiple_of(32);
        let words_per_part = if self.has_reads { 2 * words_per_map } else { words_per_map };
        let parts = parts_for(&kernels[self.inspector], words_per_part, 4 * words_per_part, writer.occasion);
        let words = u64::from(parts) * words_per_part;
        writer.allocate(self.maps, 4 * words);
        writer.launch(self.clear_maps, &[words]);
        writer.allocate(self.balance, 8);
        writer.launch(self.clear_balance, &[2]);
        let args = [writer.occasion.args, &[window.offset(), words_per_map, words_per_part]].concat();
        writer.steps.push(Step::Launch { kernel: self.inspector, args, parts: Some(parts) });
        writer.launch(self.count, &[words_per_map, words_per_map, words_per_part, parts.into()]);
        writer.steps.push(Step::Confirm { buffer: self.balance, limit: 0, setback: Setback::ClaimsOverlap });
    }
}

impl Claimer {
    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        let outer_claims = self.claimed.len();
        for mut inst in insts {
            b.span = inst.span;
            if let Some((memory, ty)) = inst.op.access()
                && memory == self.memory
                && !matches!(inst.op, Op::Reduce(..))
                && !self.claimed.contains(&inst.args[0])
            {
                self.note(b, inst.args[0], ty);
            }
            b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts));
            match inst.op {
                // The load stays only if its result is needed.
                Op::Atomic(memory, ty, _) => {
                    b.push(Inst { op: Op::Load(memory, ty), args: inst.args[..1].into(), ..inst })
                }
                _ if inst.op.written().is_some_and(|memory| b.memory(memory).space != Space::Local) => {}
                _ => updates::in_place(b, inst),
            }
        }
        self.claimed.truncate(outer_claims);
    }

    fn note(&mut self, b: &mut Builder, index: Value, ty: Type) {
        let is_claim = self.written.contains(&index);
        let element = b.calc_int(Mul, index, ty.size() / self.grain.size());
        let bit = b.calc(Add, [element, self.offset]);
        let owner = [b.value(Op::Part, &[], Type::U32), self.words_per_part];
        let mut map = b.calc(Mul, owner);
        if !is_claim {
            map = b.calc(Add, [map, self.words_per_map]);
        }
        let word = b.calc_int(Shr, bit, 5);
        let one = b.word(1);
        let args = [b.calc(Add, [map, word]), b.calc(Shl, [one, bit])];
        b.effect(Op::Update(self.maps, Type::U32, Or), &args);
        if is_claim {
            let args = [b.word(0), b.int(Type::U64, 1)];
            b.effect(Op::Reduce(self.balance, Type::U64, Add), &args);
            self.claimed.push(index);
        }
        self.has_reads |= !is_claim;
    }
}
