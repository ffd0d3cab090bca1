//! Computes from its loop's counter an index that the source advances by hand, as in `at += stride`. It then has a
//! slope, like any other.

use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

pub fn from_counters(function: &mut Function) {
    let uses = function.use_counts();
    function.rewrite(|b, mut inst| {
        if inst.op.is_for() && b.ty(inst.args[0]).is_word() {
            let inside: FxHashSet<_> = inst.regions[0].definitions().collect();
            for (position, carried) in inst.carried().enumerate().collect::<Vec<_>>() {
                let is_read = b.ty(carried.param).is_word() && uses[carried.param.index()] > 1;
                let body = &mut inst.regions[0];
                let step = body.insts.iter().find(|inner| inner.results[..] == [carried.next]);
                let Some(Inst { op: Op::Calc(calc @ (Add | Sub)), args, .. }) = step.filter(|_| is_read) else {
                    continue;
                };
                let (calc, step) = match args[..] {
                    [old, step] if old == carried.param => (*calc, step),
                    [step, old] if old == carried.param && *calc == Add => (Add, step),
                    _ => continue,
                };
                if inside.contains(&step) {
                    continue;
                }
                let formula = b.region(&[], |b| {
                    let trips = b.calc(Sub, [body.params[0], inst.args[0]]);
                    let trips = b.cast(trips, b.ty(step));
                    let args = [carried.initial, b.calc(Mul, [trips, step])][..].into();
                    let results = [carried.param][..].into();
                    b.push(Inst { op: Op::Calc(calc), args, results, regions: Vec::new(), span: b.span });
                });
                body.insts.splice(..0, formula.insts);
                body.params[1 + position] = b.new_like(carried.param);
            }
        }
        b.push(inst);
    });
}
