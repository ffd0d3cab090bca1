//! Moves what no iteration changes out of its loop.

use crate::ir::*;
use rustc_hash::FxHashSet;

/// Arithmetic is safe to do even if the loop then has no trips.
pub fn hoist(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        if inst.op.is_loop() {
            let body = &mut inst.regions[0];
            let mut changing: FxHashSet<_> = body.params.iter().copied().collect();
            for inner in std::mem::take(&mut body.insts) {
                if inner.op.is_pure() && !inner.args.iter().any(|arg| changing.contains(arg)) {
                    b.push(inner);
                } else {
                    changing.extend(&inner.results);
                    body.insts.push(inner);
                }
            }
        }
        b.push(inst);
    });
}

/// A load is safe only where the loop has a trip, and no check stands before it.
pub fn hoist_loads(function: &mut Function) {
    let written = function.body.written();
    let only_reads = |inst: &Inst| match inst.op {
        Op::Load(memory, _) => !written.contains(&memory),
        _ => inst.op.is_pure() || inst.op == Op::If,
    };
    function.rewrite(|b, mut inst| {
        if !inst.op.is_for() {
            return b.push(inst);
        }
        let body = &mut inst.regions[0];
        let inside: FxHashSet<_> = body.definitions().collect();
        let unchecked = body.insts.iter().take_while(|inner| !inner.has_check()).count();
        let is_fixed_load = |inner: &mut Inst| {
            !inner.op.is_pure()
                && !inner.any(&|part| !only_reads(part))
                && !inner.inputs().iter().any(|input| inside.contains(input))
        };
        let loads: Vec<_> = body.insts.extract_if(..unchecked, is_fixed_load).collect();
        if loads.is_empty() {
            return b.push(inst);
        }
        let yields: Values = loads.iter().flat_map(|load| load.results.clone()).collect();
        let types: Vec<_> = yields.iter().map(|value| b.ty(*value)).collect();
        let unused = Region { yields: types.iter().map(|ty| b.bits(*ty, 0)).collect(), ..Region::default() };
        let has_trips = b.calc(Calc::Lt, [inst.args[0], inst.args[1]]);
        let loading = Region { params: Values::new(), insts: loads, yields: yields.clone() };
        let loaded = b.emit(Op::If, &[has_trips], &types, vec![loading, unused]);
        inst.substitute(&yields.into_iter().zip(loaded).collect());
        b.push(inst);
    });
}
