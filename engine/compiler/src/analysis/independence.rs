//! The counted loops whose iterations never meet in memory, whatever the arguments are.

use super::{Access, Dependences, Iterations};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// Each pair of them takes a search, so a loop with more accesses to what it writes is left in order.
const MOST_ACCESSES: usize = 32;

/// Those among the loops that pass `is_wanted`, each by its counter.
pub fn independent_loops(function: &Function, is_wanted: impl Fn(&Inst) -> bool) -> FxHashSet<Value> {
    let mut independent = FxHashSet::default();
    let mut in_doubt = FxHashSet::default();
    let mut memories = FxHashSet::default();
    function.body.walk(&mut |looping| {
        if !looping.op.is_for() || !is_wanted(looping) {
            return;
        }
        let body = &looping.regions[0];
        let private = body.declared();
        let mut written = FxHashSet::default();
        body.walk(&mut |inst| written.extend(changed(inst).filter(|memory| !private.contains(memory))));
        let mut accesses = 0;
        body.walk(&mut |inst| accesses += inst.op.memories().filter(|memory| written.contains(memory)).count());
        if accesses <= MOST_ACCESSES {
            independent.insert(body.params[0]);
            in_doubt.extend((accesses > 0).then_some(body.params[0]));
            memories.extend(written);
        }
    });
    if in_doubt.is_empty() {
        return independent;
    }
    let dependences = Dependences::within(function, &[], &memories);
    let conflict = |first: &Access, second: &Access| changed(first.inst).or(changed(second.inst)).is_some();
    for axis in dependences.axes() {
        if let Some(counter) = axis.looping.regions[0].params.first().filter(|counter| in_doubt.contains(counter))
            && dependences.along(&Iterations::along(function, axis), conflict).next().is_some()
        {
            independent.remove(counter);
        }
    }
    independent
}

/// A reduction of the grid takes its operands in any order.
fn changed(inst: &Inst) -> Option<Memory> {
    inst.op.written().filter(|_| !matches!(inst.op, Op::Reduce(..)))
}
