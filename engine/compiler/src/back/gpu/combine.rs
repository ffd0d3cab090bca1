//! Combines one value from each thread of a workgroup, in a tree of fixed shape.

use super::threads::builtin;
use crate::back::log::{from_words, words_of};
use crate::ir::{Calc::*, *};
use crate::target::Subgroups;
use rustc_hash::FxHashMap;

/// More reductions of one kind than this share one tree, in a loop. A driver's time grows steeply with the barriers.
const MOST_SEPARATE_TREES: usize = 2;

pub struct Combiner {
    pub lane: Value,
    /// A power of two.
    threads: u32,
    subgroups: Subgroups,
    scratch: FxHashMap<Type, Memory>,
}

impl Combiner {
    pub fn new(b: &mut Builder, threads: u32, subgroups: Subgroups) -> Self {
        // A subgroup has at most 128 threads, and a shuffle needs all of them.
        let subgroups = if threads >= 128 { subgroups } else { Subgroups::None };
        Self { lane: builtin(b, Builtin::Lane), threads, subgroups, scratch: FxHashMap::default() }
    }

    /// Combines each value by its operation. `deliver` runs in the first thread alone, with a position and its total.
    pub fn combine_all(
        &mut self,
        b: &mut Builder,
        values: &[(Calc, Value)],
        deliver: impl Fn(&mut Builder, usize, Value),
    ) {
        let kinds: Vec<_> = values.iter().map(|(calc, value)| (*calc, b.ty(*value))).collect();
        for (first, &(calc, ty)) in kinds.iter().enumerate().filter(|(first, kind)| !kinds[..*first].contains(kind)) {
            let alike: Vec<_> = (first..values.len()).filter(|position| kinds[*position] == (calc, ty)).collect();
            if alike.len() <= MOST_SEPARATE_TREES {
                for position in alike {
                    self.combine(b, calc, values[position].1, |b, total| deliver(b, position, total));
                }
                continue;
            }
            let span = std::mem::take(&mut b.span);
            let totals = b.declare("totals", Space::Local, alike.len() as u32 * ty.size());
            let slots: Vec<_> = (0..=alike.len() as u32).map(|slot| b.word(slot)).collect();
            alike.iter().zip(&slots).for_each(|(position, slot)| b.store(totals, *slot, values[*position].1));
            b.count(slots[0], slots[alike.len()], |b, slot| {
                let value = b.load(totals, ty, slot);
                self.combine(b, calc, value, |b, total| b.store(totals, slot, total));
            });
            b.span = span;
            let is_first = b.calc_int(Eq, self.lane, 0);
            b.when(is_first, |b| {
                for (position, slot) in alike.iter().zip(&slots) {
                    let total = b.load(totals, ty, *slot);
                    deliver(b, *position, total);
                }
            });
        }
    }

    fn combine(&mut self, b: &mut Builder, calc: Calc, value: Value, deliver: impl FnOnce(&mut Builder, Value)) {
        let ty = b.ty(value);
        let lane = self.lane;
        let zero = b.word(0);
        // Its loops are the scheduler's own, which need not look out for faults.
        let span = std::mem::take(&mut b.span);
        let bytes = self.threads * ty.size();
        let scratch = *self.scratch.entry(ty).or_insert_with(|| b.new_memory("scratch", Space::Workgroup, bytes));
        let is_first = b.calc(Eq, [lane, zero]);
        let tree = Tree { calc, value, scratch, lane, is_first, threads: self.threads };
        match self.subgroups {
            Subgroups::None => tree.in_memory(b),
            Subgroups::Full => tree.by_shuffles(b),
            Subgroups::MaybePartial => {
                let sizes = [builtin(b, Builtin::Subgroups), builtin(b, Builtin::SubgroupSize)];
                let places = b.calc(Mul, sizes);
                let are_full = b.calc_int(Eq, places, self.threads);
                let ways = vec![b.region(&[], |b| tree.by_shuffles(b)), b.region(&[], |b| tree.in_memory(b))];
                b.emit(Op::If, &[are_full], &[], ways);
            }
        }
        b.span = span;
        b.when(is_first, |b| {
            let total = b.load(scratch, ty, zero);
            deliver(b, total);
        });
        b.effect(Op::Barrier(false), &[]);
    }
}

/// Either way leaves the total at the start of `scratch`, for the first thread.
struct Tree {
    calc: Calc,
    value: Value,
    scratch: Memory,
    lane: Value,
    is_first: Value,
    threads: u32,
}

impl Tree {
    fn absorb(&self, b: &mut Builder, into: Value, from: Value) {
        let ty = b.ty(self.value);
        let pair = [b.load(self.scratch, ty, into), b.load(self.scratch, ty, from)];
        let combined = b.calc(self.calc, pair);
        b.store(self.scratch, into, combined);
    }

    fn by_shuffles(&self, b: &mut Builder) {
        let ty = b.ty(self.value);
        let zero = b.word(0);
        let one = b.word(1);
        let size = builtin(b, Builtin::SubgroupSize);
        let total = b.variable("total", self.value);
        let steps = b.calc(TrailingZeros, [size]);
        b.count(zero, steps, |b, step| {
            let partial = b.get(total, ty);
            let distance = b.calc(Shl, [one, step]);
            let other = shuffled(b, partial, distance);
            let combined = b.calc(self.calc, [partial, other]);
            b.set(total, combined);
        });
        let position = builtin(b, Builtin::SubgroupLane);
        let subgroup = builtin(b, Builtin::Subgroup);
        let leads = b.calc(Eq, [position, zero]);
        let total = b.get(total, ty);
        b.when(leads, |b| b.store(self.scratch, subgroup, total));
        b.effect(Op::Barrier(false), &[]);
        let threads = b.word(self.threads);
        let count = b.calc(Shr, [threads, steps]);
        b.when(self.is_first, |b| b.count(one, count, |b, other| self.absorb(b, zero, other)));
    }

    fn in_memory(&self, b: &mut Builder) {
        b.store(self.scratch, self.lane, self.value);
        for half in (0..self.threads.ilog2()).rev().map(|level| 1 << level) {
            b.effect(Op::Barrier(false), &[]);
            let is_active = b.calc_int(Lt, self.lane, half);
            let other = b.calc_int(Add, self.lane, half);
            b.when(is_active, |b| self.absorb(b, self.lane, other));
        }
    }
}

fn shuffled(b: &mut Builder, value: Value, distance: Value) -> Value {
    let ty = b.ty(value);
    let words: Vec<_> = words_of(b, &[value]);
    let words: Vec<_> = words.into_iter().map(|word| b.value(Op::ShuffleXor, &[word, distance], Type::U32)).collect();
    from_words(b, &words, ty)
}
