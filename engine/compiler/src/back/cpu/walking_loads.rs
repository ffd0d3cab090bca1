//! Strength reduction: a load that walks through an array has its first index, and how far it has come, apart.
//!
//! Their sum may wrap, in general, so the address must be made anew in every iteration. But if every iteration loads,
//! each index is in bounds, and a short step from one cannot wrap. So the start can be added to the base just once.

use crate::analysis::Strides;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// Within the slack of `limits::ARRAY_SCALARS`.
const LONGEST_STEP: i64 = 1 << 15;

/// Makes a `LoadAdvanced` of each such load in an innermost loop.
pub fn split(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        if inst.op.is_for() && b.ty(inst.args[0]) == Type::U32 && !inst.regions[0].any(&|inner| inner.op.is_loop()) {
            split_in_loop(b, inst.args[0], &mut inst.regions[0]);
        }
        b.push(inst);
    });
}

fn split_in_loop(b: &mut Builder, start: Value, body: &mut Region) {
    let counter = body.params[0];
    let inside = body.all_definitions();
    let strides = Strides::within(b, body, &[counter], LONGEST_STEP, |value| inside.contains(&value));

    // Before the loop, compute what each evenly spaced value is in the first iteration.
    let mut firsts = FxHashMap::from_iter([(counter, start)]);
    for inst in &body.insts {
        if let (&Op::Calc(calc), &[result]) = (&inst.op, &inst.results[..])
            && strides.get(result).is_some()
        {
            let args: Values = inst.args.iter().map(|arg| *firsts.get(arg).unwrap_or(arg)).collect();
            let ty = b.ty(result);
            firsts.insert(result, b.calc_as(calc, &args, ty));
        }
    }

    b.open();
    for mut inst in std::mem::take(&mut body.insts) {
        if let Op::Load(memory, ty) = inst.op
            && matches!(b.memory(memory).space, Space::Buffer(_) | Space::Workgroup)
            && let Some(step @ 1..) = strides.get(inst.args[0])
        {
            let trips = b.calc(Sub, [counter, start]);
            inst.op = Op::LoadAdvanced(memory, ty);
            inst.args = [firsts[&inst.args[0]], b.calc_int(Mul, trips, step)][..].into();
        }
        b.push(inst);
    }
    *body = b.close(&body.params, &body.yields);
}
