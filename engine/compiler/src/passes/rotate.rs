//! Moves a loop's test to its end, where the first trip is known to pass it. The test of one trip then overlaps the work
//! of that trip, and not of the next.

use crate::ir::*;
use rustc_hash::FxHashSet;

/// What stands before the test is written twice.
const LONGEST_TEST: usize = 16;

pub fn rotate(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        let Some(test) = (inst.op == Op::Loop).then(|| test_of(&inst.regions[0])).flatten() else {
            return b.push(inst);
        };
        b.open();
        let first = b.splice(None, &test, &inst.args);
        let peeled = b.close(&[], &[]);
        if b.constant(first[0]) != Some(1) {
            return b.push(inst);
        }
        peeled.insts.into_iter().for_each(|inner| b.push(inner));
        let Region { params, mut insts, yields } = inst.regions.remove(0);
        let leaving = 1 + inst.results.len();
        b.open();
        insts.drain(test.insts.len() + 1..).for_each(|inner| b.push(inner));
        let next = b.splice(None, &test, &yields);
        b.effect(Op::While, &next[..leaving]);
        let body = b.close(&[&params[..], &test.yields[leaving..]].concat(), &[&yields[..], &next[leaving..]].concat());
        inst.args.extend_from_slice(&first[leaving..]);
        b.push(Inst { regions: vec![body], ..inst });
    });
}

/// The arithmetic before a loop's `While`. It yields the arguments of that, and then what the rest of the trip uses of it.
fn test_of(body: &Region) -> Option<Region> {
    let length = body.insts.iter().position(|inst| !matches!(inst.op, Op::Calc(_)))?;
    let (test, [exit, rest @ ..]) = body.insts.split_at(length) else { return None };
    let used: FxHashSet<_> = rest.iter().flat_map(Inst::inputs).chain(body.yields.clone()).collect();
    let kept = test.iter().map(|inst| inst.results[0]).filter(|value| used.contains(value));
    (exit.op == Op::While && length <= LONGEST_TEST).then(|| Region {
        params: body.params.clone(),
        insts: test.into(),
        yields: exit.args.iter().copied().chain(kept).collect(),
    })
}
