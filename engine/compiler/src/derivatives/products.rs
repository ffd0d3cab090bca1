//! Takes a product, a `min` or a `max` out of its parallel loop. Each iteration leaves its term in an array, and serial
//! loops combine those in their order. The ordinary rules then serve, with zeros among the factors and with ties.

use super::arrays::{Arrays, is_buffer};
use super::update;
use crate::ir::{Calc::*, *};

/// So many runs of terms are combined side by side.
const RUNS: u32 = 256;

/// An element that the loop reduces into.
#[derive(Clone, Copy, PartialEq)]
struct Total {
    memory: Memory,
    index: Value,
    ty: Type,
    calc: Calc,
}

impl Total {
    fn of(inst: &Inst) -> Option<Self> {
        let Op::Update(memory, ty, calc) = inst.op else { return None };
        Some(Self { memory, index: inst.args[0], ty, calc })
    }

    fn start(self, b: &mut Builder, rounding: Rounding) -> Memory {
        // The identity of `min` and `max` is a NaN, which `fast_math` need not pass over.
        let calc = match self.calc {
            Min if rounding == Rounding::Fast => Minimum,
            Max if rounding == Rounding::Fast => Maximum,
            calc => calc,
        };
        let identity = b.bits(self.ty, calc.identity(self.ty));
        b.variable("term", identity)
    }
}

/// Whether these updates of a loop are all reductions into the scalars of variables.
pub fn can_combine_afterwards(function: &Function, looping: &Inst, updates: &[Inst]) -> bool {
    let is_indexed = |memory| {
        looping.any(&|inst| {
            inst.op.access().is_some_and(|(own, _)| own == memory) && function.constant(inst.args[0]).is_none()
        })
    };
    updates.iter().filter_map(Total::of).all(|total| !is_buffer(function, total.memory) && !is_indexed(total.memory))
}

pub fn combine_afterwards(b: &mut Builder, arrays: &mut Arrays, mut looping: Inst, updates: &[Inst]) {
    let mut totals = Vec::new();
    updates.iter().filter_map(Total::of).for_each(|total| totals.extend((!totals.contains(&total)).then_some(total)));
    let rounding = arrays.origin.rounding;
    let (count, iteration) = (looping.args[0], looping.regions[0].params[0]);
    let length = b.cast(count, Type::Usize);
    let terms: Vec<_> = totals.iter().map(|total| arrays.allocate(b, "terms", total.ty, length)).collect();
    let span = looping.span;
    b.rebuild_regions(&mut looping, |b, insts| {
        let own: Vec<_> = totals.iter().map(|total| total.start(b, rounding)).collect();
        b.rewrite(insts, &mut |b, inst| match totals.iter().position(|total| Total::of(&inst) == Some(*total)) {
            Some(position) => {
                let first = b.word(0);
                update(b, own[position], totals[position].calc, first, &inst.args[1..]);
            }
            None => b.push(inst),
        });
        b.span = span;
        for (position, total) in totals.iter().enumerate() {
            let term = b.get(own[position], total.ty);
            b.store(terms[position], iteration, term);
        }
    });
    b.push(looping);
    totals.into_iter().zip(terms).for_each(|(total, terms)| combine(b, arrays, total, terms, count));
}

fn combine(b: &mut Builder, arrays: &mut Arrays, total: Total, terms: Memory, count: Value) {
    let zero = b.word(0);
    let run_length = b.div_ceil(count, RUNS);
    let runs = b.calc_int(Min, count, RUNS);
    let length = b.cast(runs, Type::Usize);
    let partials = arrays.allocate(b, "partials", total.ty, length);
    let run = b.new_named(Type::U32, "run");
    let body = b.region(&[run], |b| {
        let own = total.start(b, arrays.origin.rounding);
        let passed = b.calc(Mul, [run, run_length]);
        let first = b.calc(Min, [passed, count]);
        let left = b.calc(Sub, [count, first]);
        let steps = b.calc(Min, [left, run_length]);
        b.count(zero, steps, |b, step| {
            let index = b.calc(Add, [first, step]);
            let term = b.load(terms, total.ty, index);
            update(b, own, total.calc, zero, &[term]);
        });
        let partial = b.get(own, total.ty);
        b.store(partials, run, partial);
    });
    b.emit(Op::Parallel(Level::Grid, arrays.origin.clone()), &[runs], &[], vec![body]);
    b.count(zero, runs, |b, run| {
        let partial = b.load(partials, total.ty, run);
        update(b, total.memory, total.calc, total.index, &[partial]);
    });
}
