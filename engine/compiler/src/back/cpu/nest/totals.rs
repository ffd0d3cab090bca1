//! A total for each lane of a vector loop, and the tree that combines them after it.

use super::{Lanes, vector};
use crate::analysis::totals;
use crate::back::reduce::Reduction;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// So many lanes are combined as scalars.
const LAST_LANES: u32 = 4;

/// Room for the totals of so many lanes, each with nothing in it yet.
pub fn start(b: &mut Builder, calc: Calc, ty: Type, width: u32) -> Memory {
    let memory = b.new_memory("partial", Space::Workgroup, width * ty.size());
    let identity = b.bits(ty, calc.identity(ty));
    let all = b.word(width);
    match width {
        1 => b.set(memory, identity),
        _ => vector(b, width, all, |b, lane| b.store(memory, lane, identity)),
    }
    memory
}

/// Combines the upper half of the lanes into the lower, until one is left.
pub fn fold(b: &mut Builder, memory: Memory, calc: Calc, ty: Type, mut width: u32) -> Value {
    while width > LAST_LANES {
        width /= 2;
        let all = b.word(width);
        vector(b, width, all, |b, lane| {
            let upper = b.calc(Calc::Add, [lane, all]);
            let halves = [lane, upper].map(|index| b.load(memory, ty, index));
            let combined = b.calc(calc, halves);
            b.store(memory, lane, combined);
        });
    }
    let load = |lane| {
        let index = b.word(lane);
        b.load(memory, ty, index)
    };
    let mut values: Vec<_> = (0..width).map(load).collect();
    while values.len() > 1 {
        values = values.chunks(2).map(|pair| b.calc(calc, [pair[0], pair[1]])).collect();
    }
    values[0]
}

/// Has each lane of a vector loop reduce into its own element of the accumulators. What an iteration brings under a branch
/// or in a loop goes to a variable first, which needs no mask and stays in registers.
pub(super) fn reduce_by_lane(b: &mut Builder, looping: &mut Inst, lanes: Lanes) {
    let mut nested = Vec::new();
    for inst in &looping.regions[0].insts {
        inst.regions.iter().for_each(|region| nested.extend(Reduction::within(b, region, true)));
    }
    b.rebuild_regions(looping, |b, insts| {
        let mut variables = FxHashMap::default();
        for reduction in &nested {
            let identity = reduction.identity(b);
            variables.entry(reduction.memory).or_insert_with(|| b.variable("total", identity));
        }
        b.rewrite(insts, &mut |b, inst| match Reduction::of(&inst) {
            Some(own) if let Some(variable) = variables.get(&own.memory) => {
                own.accumulate(b, *variable, own.index, inst.args[1])
            }
            Some(own) => own.accumulate(b, own.memory, lanes.number, inst.args[1]),
            None => b.push(inst),
        });
        for reduction in &nested {
            if let Some(variable) = variables.remove(&reduction.memory) {
                let total = b.get(variable, reduction.ty());
                reduction.accumulate(b, reduction.memory, lanes.number, total);
            }
        }
    });
}

struct Total {
    calc: Calc,
    memory: Memory,
    initial: Value,
    result: Value,
}

/// What a loop used to carry.
pub struct Totals {
    all: Vec<Total>,
    width: u32,
}

impl Totals {
    /// Leaves the loop with nothing to carry. Its body must start by finding the lane's number.
    pub(super) fn give_to_lanes(b: &mut Builder, looping: &mut Inst, lanes: Lanes) -> Self {
        let calcs = totals(looping).expect("a loop that is scheduled as vectors carries only totals");
        let carried: Vec<_> = looping.carried().collect();
        looping.args.truncate(2);
        let body = &mut looping.regions[0];
        body.params.truncate(1);
        body.yields.clear();
        let mut all = Vec::new();
        for ((carried, calc), result) in carried.into_iter().zip(calcs).zip(std::mem::take(&mut looping.results)) {
            let ty = b.ty(result);
            let memory = start(b, calc, ty, lanes.width);
            let access = |op, args: &[Value], results: &[Value]| Inst {
                op,
                args: args.into(),
                results: results.into(),
                regions: Vec::new(),
                span: b.span,
            };
            body.insts.insert(1, access(Op::Load(memory, ty), &[lanes.number], &[carried.param]));
            body.insts.push(access(Op::Store(memory, ty), &[lanes.number, carried.next], &[]));
            all.push(Total { calc, memory, initial: carried.initial, result });
        }
        Self { all, width: lanes.width }
    }

    /// Defines the loop's results.
    pub(super) fn finish(self, b: &mut Builder) {
        for Total { calc, memory, initial, result } in self.all {
            let total = fold(b, memory, calc, b.ty(result), self.width);
            let args = [initial, total][..].into();
            b.push(Inst { op: Op::Calc(calc), args, results: [result][..].into(), regions: Vec::new(), span: b.span });
        }
    }
}
