//! Rewrites a kernel as its schedule says, into the function that runs one chunk of its grid.
//!
//! `axes` shapes the grid, and `chunks` makes plain loops of it. Each loop that is to be a vector loop then goes through
//! the other steps in turn: `fission` takes out the inner loops that leave the vector, `packing` and `transposing` copy
//! what it would gather, `totals` gives each lane its own, and `strips` deals the iterations into vectors, cut at `edges`.

pub mod axes;
mod chunks;
mod edges;
mod fission;
mod packing;
mod strips;
mod totals;
mod transposing;

pub use chunks::Cut;

use super::schedule::{Candidate, VectorLoop};
use crate::analysis::read_memories;
use crate::back::reduce::{Accumulator, Reduction};
use crate::ir::*;
use crate::passes::{HOIST, HOIST_LOADS};
use crate::target::CpuTarget;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Nest {
    /// For each axis of the launch, the innermost of the nest first.
    pub cuts: Vec<Cut>,
    /// Those of the grid's reductions. In the end, the first element of each holds the chunk's part.
    pub accumulators: Vec<Accumulator>,
    /// The buffers that are only written, so that their old lines need not be read.
    pub streamed: FxHashSet<Memory>,
}

pub fn build(function: &mut Function, axes: &axes::Axes, candidate: &Candidate, target: CpuTarget) -> Nest {
    let mut streamed = &function.body.written() - &read_memories(function);
    streamed
        .retain(|memory| target.has_streaming_stores() && matches!(function.memory(*memory).space, Space::Buffer(_)));
    let (cuts, accumulators) = chunks::lower(function, axes, candidate);

    let mut plans: FxHashMap<Value, &VectorLoop> = candidate.plan.by_counter();
    let written = function.body.written();
    function.rewrite(|b, inst| match planned(&plans, &inst).filter(|plan| !plan.apart.is_empty()) {
        Some(plan) => plans.extend(fission::split(b, inst, plan, &written).into_iter().map(|counter| (counter, plan))),
        None => b.push(inst),
    });
    function.verify("fission");
    HOIST.run(function);
    HOIST_LOADS.run(function);
    HOIST.run(function);

    function.rewrite(|b, inst| match planned(&plans, &inst) {
        Some(plan) => vectorise(b, inst, plan, &streamed),
        None => b.push(inst),
    });
    function.rewrite(|b, inst| match Reduction::of(&inst) {
        Some(scalar) => scalar.accumulate(b, scalar.memory, scalar.index, inst.args[1]),
        None => b.push(inst),
    });
    function.verify("strips");
    Nest { cuts, accumulators, streamed }
}

fn planned<'p>(plans: &FxHashMap<Value, &'p VectorLoop>, inst: &Inst) -> Option<&'p VectorLoop> {
    inst.op.is_for().then(|| plans.get(&inst.regions[0].params[0]).copied())?
}

fn vectorise(b: &mut Builder, mut looping: Inst, plan: &VectorLoop, streamed: &FxHashSet<Memory>) {
    let may_repeat = may_repeat(&looping);
    let mut lane = None;
    let mut prefix = b.region(&[], |b| lane = Some(b.value(Op::Builtin(Builtin::Lane), &[], Type::U32)));
    let lanes = Lanes { width: plan.width, number: lane.expect("it was just made") };
    prefix.insts.append(&mut looping.regions[0].insts);
    looping.regions[0].insts = prefix.insts;

    let totals = totals::Totals::give_to_lanes(b, &mut looping, lanes);
    totals::reduce_by_lane(b, &mut looping, lanes);
    packing::pack(b, &mut looping, lanes);
    transposing::transpose(b, &mut looping, lanes);
    strips::Strips { looping: &looping, plan, may_repeat, streamed }.emit(b);
    totals.finish(b);
}

/// Whether an iteration does no harm if it runs twice.
fn may_repeat(looping: &Inst) -> bool {
    let body = &looping.regions[0];
    let shared = &body.written() - &body.declared();
    looping.results.is_empty() && !body.any(&|inst| inst.op.read().is_some_and(|memory| shared.contains(&memory)))
}

/// The lanes of the vector loop that is being written.
#[derive(Clone, Copy)]
struct Lanes {
    width: u32,
    number: Value,
}

impl Lanes {
    /// Room in the frame for so many vectors.
    fn table(self, b: &mut Builder, name: &str, ty: Type, rows: u32) -> Memory {
        b.new_memory(name, Space::Workgroup, rows * self.width * ty.size())
    }

    /// The index of this lane's element in a row of such a table.
    fn slot(self, b: &mut Builder, row: Value) -> Value {
        let start = b.calc_int(Calc::Mul, row, self.width);
        b.calc(Calc::Add, [start, self.number])
    }
}

/// One vector, of which `count` lanes are active. `write` takes the lane's number.
fn vector(b: &mut Builder, width: u32, count: Value, write: impl FnOnce(&mut Builder, Value)) {
    let lane = b.new_value(Type::U32);
    let body = b.region(&[lane], |b| write(b, lane));
    b.emit(Op::Parallel(Level::Vector(width), Default::default()), &[count], &[], vec![body]);
}

/// Pushes a `For` as a loop over blocks of its trips. `write` takes a block's start, its length, and what the loop carries.
fn over_blocks(
    b: &mut Builder,
    looping: &Inst,
    block: u32,
    write: impl FnOnce(&mut Builder, [Value; 2], &[Value]) -> Values,
) {
    let start = looping.args[0];
    let trips = b.distance(start, looping.args[1]);
    let bounds = [b.word(0), b.div_ceil(trips, block)];
    let blocks = b.count_carrying(bounds, &looping.args[2..], |b, number, carried| {
        let passed = b.calc_int(Calc::Mul, number, block);
        let left = b.calc(Calc::Sub, [trips, passed]);
        let is_always_whole = b.constant(trips).is_some_and(|trips| trips % u64::from(block) == 0);
        let count = if is_always_whole { b.word(block) } else { b.calc_int(Calc::Min, left, block) };
        let first = b.advanced(start, passed);
        write(b, [first, count], carried)
    });
    b.push(Inst { results: looping.results.clone(), ..blocks });
}

/// A loop that makes `count` trips of a `For`'s body from `first` on. The body has one more parameter than its loop:
/// the slot of the trip in a table.
fn over_slots(b: &mut Builder, body: &Region, [first, count]: [Value; 2], initial: &[Value], lanes: Lanes) -> Values {
    let zero = b.word(0);
    let looping = b.count_carrying([zero, count], initial, |b, trip, carried| {
        let args = [&[b.advanced(first, trip)], carried, &[lanes.slot(b, trip)]].concat();
        b.splice(None, body, &args)
    });
    let results = looping.results.clone();
    b.push(looping);
    results
}
