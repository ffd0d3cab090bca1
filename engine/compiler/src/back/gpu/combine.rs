//! Combines one value from each thread of a workgroup, in a tree of fixed shape: into a total, or into running totals.

use super::threads::builtin;
use crate::back::log::{from_words, words_of};
use crate::ir::{Calc::*, *};
use crate::target::Subgroups;
use rustc_hash::FxHashMap;

/// The size of the subgroups that are always full.
const WARP: u32 = 32;
/// More reductions of one kind than this share one tree, in a loop. A driver's time grows steeply with the barriers.
const MOST_SEPARATE_TREES: usize = 2;

pub struct Combiner {
    pub lane: Value,
    /// A power of two.
    pub threads: u32,
    subgroups: Subgroups,
    scratch: FxHashMap<Type, Memory>,
}

/// What a scan gives a thread.
pub struct Scanned {
    /// The total of the threads at earlier places.
    pub before: Value,
    pub all: Value,
}

impl Combiner {
    pub fn new(b: &mut Builder, threads: u32, subgroups: Subgroups) -> Self {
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

    /// Gives every thread each total.
    pub fn combine_for_all(&mut self, b: &mut Builder, values: &[(Calc, Value)]) -> Vec<Value> {
        let span = std::mem::take(&mut b.span);
        let totals = if self.subgroups == Subgroups::Full && self.threads == WARP {
            values.iter().map(|(calc, value)| self.tree(b, *calc, *value).within_subgroup(b)).collect()
        } else {
            let types: Vec<_> = values.iter().map(|(_, value)| b.ty(*value)).collect();
            let cells: Vec<_> = types.iter().map(|ty| b.new_memory("total", Space::Workgroup, ty.size())).collect();
            self.combine_all(b, values, |b, position, total| b.set(cells[position], total));
            let zero = b.word(0);
            cells.into_iter().zip(types).map(|(cell, ty)| b.value(Op::Broadcast(cell, ty), &[zero], ty)).collect()
        };
        b.span = span;
        totals
    }

    /// The thread's place in a scan. WebGPU does not say how subgroups are made of lanes.
    pub fn place(&self, b: &mut Builder) -> Value {
        if self.subgroups != Subgroups::MaybePartial {
            return self.lane;
        }
        let [subgroup, size, within] =
            [Builtin::Subgroup, Builtin::SubgroupSize, Builtin::SubgroupLane].map(|which| builtin(b, which));
        let first = b.calc(Mul, [subgroup, size]);
        let choices = [self.are_subgroups_full(b), b.calc(Add, [first, within]), self.lane];
        b.calc(Select, choices)
    }

    /// `neutral` is what the first place has before it.
    pub fn scan(&mut self, b: &mut Builder, calc: Calc, value: Value, neutral: Value) -> Scanned {
        let span = std::mem::take(&mut b.span);
        let [before, all] = ["before", "all"].map(|name| b.variable(name, neutral));
        let tree = self.tree(b, calc, value);
        self.either_way(b, |b| tree.scan_by_shuffles(b, before, all), |b| tree.scan_in_memory(b, before, all));
        b.effect(Op::Barrier(false), &[]);
        b.span = span;
        let ty = b.ty(value);
        Scanned { before: b.get(before, ty), all: b.get(all, ty) }
    }

    fn combine(&mut self, b: &mut Builder, calc: Calc, value: Value, deliver: impl FnOnce(&mut Builder, Value)) {
        // Its loops are the scheduler's own, which need not look out for faults.
        let span = std::mem::take(&mut b.span);
        let tree = self.tree(b, calc, value);
        self.either_way(b, |b| tree.by_shuffles(b), |b| tree.in_memory(b));
        b.span = span;
        b.when(tree.is_first, |b| {
            let total = b.get(tree.scratch, tree.ty);
            deliver(b, total);
        });
        b.effect(Op::Barrier(false), &[]);
    }

    fn tree(&mut self, b: &mut Builder, calc: Calc, value: Value) -> Tree {
        let ty = b.ty(value);
        let bytes = self.threads * ty.size();
        let scratch = *self.scratch.entry(ty).or_insert_with(|| b.new_memory("scratch", Space::Workgroup, bytes));
        let is_first = b.calc_int(Eq, self.lane, 0);
        Tree { calc, value, ty, scratch, lane: self.lane, is_first, threads: self.threads }
    }

    /// A shuffle needs all the threads of its subgroup.
    fn either_way(
        &self,
        b: &mut Builder,
        by_shuffles: impl FnOnce(&mut Builder),
        in_memory: impl FnOnce(&mut Builder),
    ) {
        match self.subgroups {
            Subgroups::None => in_memory(b),
            Subgroups::Full => by_shuffles(b),
            Subgroups::MaybePartial => {
                let are_full = self.are_subgroups_full(b);
                let ways = vec![b.region(&[], by_shuffles), b.region(&[], in_memory)];
                b.emit(Op::If, &[are_full], &[], ways);
            }
        }
    }

    fn are_subgroups_full(&self, b: &mut Builder) -> Value {
        let sizes = [builtin(b, Builtin::Subgroups), builtin(b, Builtin::SubgroupSize)];
        let places = b.calc(Mul, sizes);
        b.calc_int(Eq, places, self.threads)
    }
}

/// One value from each thread.
struct Tree {
    calc: Calc,
    value: Value,
    ty: Type,
    scratch: Memory,
    lane: Value,
    is_first: Value,
    threads: u32,
}

impl Tree {
    fn absorb(&self, b: &mut Builder, into: Value, from: Value) {
        let pair = [b.load(self.scratch, self.ty, into), b.load(self.scratch, self.ty, from)];
        let combined = b.calc(self.calc, pair);
        b.store(self.scratch, into, combined);
    }

    /// Combines a value into a variable, where the condition holds.
    fn accumulate_if(&self, b: &mut Builder, condition: Value, variable: Memory, value: Value) {
        let old = b.get(variable, self.ty);
        let new = b.calc(self.calc, [old, value]);
        let chosen = b.calc(Select, [condition, new, old]);
        b.set(variable, chosen);
    }

    /// The total of the thread's subgroup, by exchanges between halves of doubling size. `observe` sees each distance,
    /// with the total of the other half.
    fn butterfly(&self, b: &mut Builder, observe: impl FnOnce(&mut Builder, Value, Value)) -> Value {
        let [zero, one] = [0, 1].map(|number| b.word(number));
        let size = builtin(b, Builtin::SubgroupSize);
        let total = b.variable("total", self.value);
        let steps = b.calc(TrailingZeros, [size]);
        b.count(zero, steps, |b, step| {
            let partial = b.get(total, self.ty);
            let distance = b.calc(Shl, [one, step]);
            let other = shuffled(b, partial, distance);
            observe(b, distance, other);
            let combined = b.calc(self.calc, [partial, other]);
            b.set(total, combined);
        });
        b.get(total, self.ty)
    }

    fn within_subgroup(&self, b: &mut Builder) -> Value {
        self.butterfly(b, |_, _, _| {})
    }

    /// Leaves each subgroup's total in `scratch`, and gives how many there are.
    fn publish(&self, b: &mut Builder, total: Value) -> Value {
        let [subgroup, size, within] =
            [Builtin::Subgroup, Builtin::SubgroupSize, Builtin::SubgroupLane].map(|which| builtin(b, which));
        let leads = b.calc_int(Eq, within, 0);
        b.when(leads, |b| b.store(self.scratch, subgroup, total));
        b.effect(Op::Barrier(false), &[]);
        let operands = [b.word(self.threads), b.calc(TrailingZeros, [size])];
        b.calc(Shr, operands)
    }

    /// Leaves the total at the start of `scratch`, for the first thread, as `in_memory` does.
    fn by_shuffles(&self, b: &mut Builder) {
        let total = self.within_subgroup(b);
        let count = self.publish(b, total);
        let [zero, one] = [0, 1].map(|number| b.word(number));
        b.when(self.is_first, |b| b.count(one, count, |b, other| self.absorb(b, zero, other)));
    }

    fn scan_by_shuffles(&self, b: &mut Builder, before: Memory, all: Memory) {
        let [subgroup, within] = [Builtin::Subgroup, Builtin::SubgroupLane].map(|which| builtin(b, which));
        let total = self.butterfly(b, |b, distance, other| {
            let bit = b.calc(And, [within, distance]);
            let is_in_upper_half = b.calc_int(Ne, bit, 0);
            self.accumulate_if(b, is_in_upper_half, before, other);
        });
        let count = self.publish(b, total);
        let zero = b.word(0);
        let always = b.bits(Type::Bool, 1);
        b.count(zero, count, |b, other| {
            let total = b.load(self.scratch, self.ty, other);
            let is_earlier = b.calc(Lt, [other, subgroup]);
            self.accumulate_if(b, is_earlier, before, total);
            self.accumulate_if(b, always, all, total);
        });
    }

    /// The same exchanges as in a subgroup, across the whole workgroup.
    fn scan_in_memory(&self, b: &mut Builder, before: Memory, all: Memory) {
        let [zero, one, levels] = [0, 1, self.threads.ilog2()].map(|number| b.word(number));
        b.set(all, self.value);
        b.count(zero, levels, |b, level| {
            let partial = b.get(all, self.ty);
            b.store(self.scratch, self.lane, partial);
            b.effect(Op::Barrier(false), &[]);
            let distance = b.calc(Shl, [one, level]);
            let partner = b.calc(Xor, [self.lane, distance]);
            let other = b.load(self.scratch, self.ty, partner);
            b.effect(Op::Barrier(false), &[]);
            let is_earlier = b.calc(Lt, [partner, self.lane]);
            self.accumulate_if(b, is_earlier, before, other);
            let combined = b.calc(self.calc, [partial, other]);
            b.set(all, combined);
        });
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
