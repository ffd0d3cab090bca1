//! Counted loops: unrolled when they are short, or rewritten as plain ones.

use crate::ir::*;

const MOST_TRIPS: u32 = 32;
/// A longer sum that may run in any order stays a loop, which a schedule can tile.
const MOST_FREE_TRIPS: u32 = 8;
const MOST_INSTRUCTIONS: usize = 1024;

pub fn unroll(function: &mut Function) {
    function.rewrite(|b, inst| match inst.op {
        Op::For(Order::Any) if only_reads_buffers(b, &inst) => unroll_if_short(b, inst, MOST_FREE_TRIPS),
        Op::For(_) => unroll_if_short(b, inst, MOST_TRIPS),
        _ => b.push(inst),
    });
}

fn only_reads_buffers(function: &Function, looping: &Inst) -> bool {
    let is_local = |memory| !matches!(function.memory(memory).space, Space::Buffer(_));
    !looping.any(&|inst| inst.op.written().is_some() || inst.op.read().is_some_and(is_local))
}

pub fn unroll_if_short(b: &mut Builder, inst: Inst, most_trips: u32) {
    let ty = b.ty(inst.args[0]);
    let body = &inst.regions[0];
    let bounds =
        b.constant(inst.args[0]).zip(b.constant(inst.args[1])).map(|(start, end)| ty.integer(start)..ty.integer(end));
    // A math function stands for a routine of dozens of instructions, and gains nothing from being repeated.
    let mut size = 0;
    body.walk(&mut |inst| {
        size +=
            if matches!(inst.op, Op::Calc(Calc::Math(_)) | Op::Loop | Op::For(_) | Op::Parallel(..)) { 100 } else { 1 }
    });
    let is_short =
        |trips: i128| trips <= 1 || (trips <= most_trips.into() && trips as usize * size <= MOST_INSTRUCTIONS);
    let Some(indices) = bounds.filter(|range| is_short(range.end - range.start)) else { return b.push(inst) };
    let mut carried = Values::from(&inst.args[2..]);
    for index in indices {
        carried.insert(0, b.int(ty, index));
        carried = b.splice(None, body, &carried);
    }
    inst.results.iter().zip(carried).for_each(|(result, value)| b.replace(*result, value));
}

/// Pushes a `For` as a `Loop`.
pub fn as_loop(b: &mut Builder, mut inst: Inst) {
    let Region { params, insts, mut yields } = inst.regions.remove(0);
    let end = inst.args.remove(1);
    b.open();
    let go_on = b.calc(Calc::Lt, [params[0], end]);
    b.effect(Op::While, &[&[go_on], &params[1..]].concat());
    insts.into_iter().for_each(|inner| b.push(inner));
    yields.insert(0, b.calc_int(Calc::Add, params[0], 1));
    let regions = vec![b.close(&params, &yields)];
    b.push(Inst { op: Op::Loop, regions, ..inst });
}
