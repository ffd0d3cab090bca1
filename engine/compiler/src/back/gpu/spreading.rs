//! Which of an iteration's loops several threads can share, and how they then get its results.

use crate::analysis::{Uniformity, independent_loops, may_regroup, totals};
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each takes an array in workgroup memory.
const MOST_TERMS: usize = 4;

#[derive(Clone)]
pub enum Spread {
    /// The loop carries only totals, by these operations, whose terms may be combined in any order.
    Totals(Vec<Calc>),
    /// The loop uses the running value of its one total. `term` takes the counter, and gives what a trip adds.
    Scan { calc: Calc, term: Region },
    /// Only `terms` is shared, which takes the counter. One thread runs `chain` on what that gives, in the loop's order.
    /// It takes the counter, the carried values and the terms.
    InOrder { terms: Region, chain: Region },
}

/// The innermost loops that can be shared, each by its counter.
pub fn spreadable(kernel: &Function) -> FxHashMap<Value, Spread> {
    let mut found = FxHashMap::default();
    kernel.grid().body.walk(&mut |inst| {
        if inst.op.is_for() && stands_alone(kernel, inst) {
            found.extend(spread_of(kernel, inst).map(|spread| (counter(inst), spread)));
        }
    });
    if !found.is_empty() {
        let independent = independent_loops(kernel, |looping| found.contains_key(&counter(looping)));
        found.retain(|counter, _| independent.contains(counter));
    }
    found
}

pub fn counter(looping: &Inst) -> Value {
    looping.regions[0].params[0]
}

/// Whether any thread could run any of its trips.
fn stands_alone(kernel: &Function, looping: &Inst) -> bool {
    let body = &looping.regions[0];
    let own = body.declared();
    let is_foreign = |memory: Memory| kernel.memory(memory).space == Space::Local && !own.contains(&memory);
    // Of a serial loop's faults, rustc's code would only reach the first.
    let may_fail = looping.op == Op::For(Order::Any);
    !body.any(&|inst| match inst.op {
        Op::Check(_) => !may_fail,
        Op::For(_) => kernel.trips(inst).is_none(),
        Op::Loop | Op::Parallel(..) | Op::Broadcast(..) | Op::Print(_) | Op::Atomic(..) => true,
        _ => inst.op.memories().any(is_foreign),
    })
}

fn spread_of(kernel: &Function, looping: &Inst) -> Option<Spread> {
    let regroups = |(calc, total): (&Calc, &Value)| may_regroup(kernel, looping, *calc, kernel.ty(*total));
    if let Some(calcs) = totals(looping).filter(|calcs| calcs.iter().zip(&looping.results).all(regroups)) {
        return Some(Spread::Totals(calcs));
    }
    let body = &looping.regions[0];
    let carried = Uniformity::new(body, &body.params[1..], FxHashSet::default());
    if body.any(&|inst| matches!(inst.op, Op::Declare(_))) {
        return None;
    }
    let is_chained = |inst: &Inst| carried.any_varies(&inst.inputs());
    in_order(body, is_chained).or_else(|| scan(kernel, looping, is_chained))
}

fn in_order(body: &Region, is_chained: impl Fn(&Inst) -> bool) -> Option<Spread> {
    let (chained, free): (Vec<_>, Vec<_>) = body.insts.iter().cloned().partition(is_chained);
    let made: FxHashSet<_> = free.iter().flat_map(|inst| inst.results.clone()).collect();
    let mut terms = Values::new();
    for input in chained.iter().flat_map(Inst::inputs).chain(body.yields.clone()) {
        terms.extend((made.contains(&input) && !terms.contains(&input)).then_some(input));
    }
    let is_arithmetic = |inst: &Inst| !inst.any(&|inner| !inner.op.is_pure() && inner.op != Op::If);
    (chained.iter().all(is_arithmetic) && terms.len() <= MOST_TERMS).then(|| Spread::InOrder {
        chain: Region {
            params: [&body.params[..], &terms].concat().into(),
            insts: chained,
            yields: body.yields.clone(),
        },
        terms: Region { params: body.params[..1].into(), insts: free, yields: terms },
    })
}

fn scan(kernel: &Function, looping: &Inst, is_chained: impl Fn(&Inst) -> bool) -> Option<Spread> {
    let body = &looping.regions[0];
    let [counter, total] = body.params[..] else { return None };
    let position = body.insts.iter().position(|inst| inst.results[..] == body.yields[..])?;
    let (calc, term) = match (&body.insts[position].op, &body.insts[position].args[..]) {
        (&Op::Calc(calc @ (Add | Mul | And | Or | Xor | Min | Max)), &[left, right]) if left == total => (calc, right),
        (&Op::Calc(calc @ (Add | Mul | And | Or | Xor | Min | Max)), &[left, right]) if right == total => (calc, left),
        _ => return None,
    };
    // The term is worked out ahead of the rest of its trip, so it must not read what that stores.
    let mut written = FxHashSet::default();
    let mut insts = Vec::new();
    for inst in &body.insts[..position] {
        let is_late = is_chained(inst) || inst.any(&|inner| inner.op.written().is_some());
        let reads_stored = inst.any(&|inner| inner.op.read().is_some_and(|memory| written.contains(&memory)));
        if reads_stored || (is_late && !inst.results.is_empty() && !is_chained(inst)) {
            return None;
        }
        inst.walk(&mut |inner| written.extend(inner.op.written()));
        insts.extend((!is_late).then(|| inst.clone()));
    }
    let term_is_chained =
        term == total || body.insts.iter().any(|inst| inst.results.contains(&term) && is_chained(inst));
    let term = Region { params: [counter][..].into(), insts, yields: [term][..].into() };
    (!term_is_chained && !looping.has_check() && may_regroup(kernel, looping, calc, kernel.ty(total)))
        .then_some(Spread::Scan { calc, term })
}

/// The trips of a `For`, which count from zero in an unsigned type as wide as its counter.
#[derive(Clone, Copy)]
pub struct Trips {
    start: Value,
    pub count: Value,
}

impl Trips {
    pub fn between(b: &mut Builder, start: Value, end: Value) -> Self {
        let last = b.calc(Max, [start, end]);
        let distance = b.calc(Sub, [last, start]);
        let unsigned = b.ty(start).unsigned();
        Self { start, count: b.bitcast(distance, unsigned) }
    }

    /// A `u32` in the type of the trips.
    pub fn widen(self, b: &mut Builder, number: Value) -> Value {
        let ty = b.ty(self.count);
        b.cast(number, ty)
    }

    pub fn constant(self, b: &mut Builder, number: u32) -> Value {
        let ty = b.ty(self.count);
        b.int(ty, number)
    }

    /// What the loop's own counter is on a trip.
    pub fn counter(self, b: &mut Builder, trip: Value) -> Value {
        let ty = b.ty(self.start);
        let steps = b.bitcast(trip, ty);
        b.calc(Add, [self.start, steps])
    }

    /// A loop over every `stride`th trip from `first`, which is a `u32`. Its results are totals of just those.
    pub fn share(self, b: &mut Builder, looping: &Inst, calcs: &[Calc], first: Value, stride: u32) -> Inst {
        let first = self.widen(b, first);
        let skipped = b.calc(Min, [first, self.count]);
        let left = b.calc(Sub, [self.count, skipped]);
        let bounds = [self.constant(b, 0), b.div_ceil(left, stride)];
        let initial = neutral_totals(b, looping, calcs);
        b.count_carrying(bounds, &initial, |b, turn, carried| {
            let passed = b.calc_int(Mul, turn, stride);
            let trip = b.calc(Add, [first, passed]);
            let counter = self.counter(b, trip);
            b.splice(None, &looping.regions[0], &[&[counter], carried].concat())
        })
    }
}

/// What each share of a loop's totals starts from. A float has no identity for `min` or `max` but a NaN, which WebGPU
/// need not keep, so there each share starts from the loop's own first value.
pub fn neutral_totals(b: &mut Builder, looping: &Inst, calcs: &[Calc]) -> Values {
    let neutral = |(calc, initial): (&Calc, &Value)| {
        let ty = b.ty(*initial);
        if matches!(calc, Min | Max | Minimum | Maximum) { *initial } else { b.bits(ty, calc.identity(ty)) }
    };
    calcs.iter().zip(&looping.args[2..]).map(neutral).collect()
}

/// A value as workgroup memory can hold it.
pub fn storable(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) == Type::Bool { crate::back::log::words_of(b, &[value])[0] } else { value }
}

/// The type that `storable` gives.
pub fn storable_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::U32 } else { ty }
}

/// Undoes `storable`.
pub fn restored(b: &mut Builder, stored: Value, ty: Type) -> Value {
    if ty == Type::Bool { b.calc_int(Ne, stored, 0) } else { stored }
}
