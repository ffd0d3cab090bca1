//! Removes what no effect depends on, including values that a loop carries only for themselves.

use crate::analysis::Liveness;
use crate::ir::*;

pub fn remove(function: &mut Function) {
    let liveness = Liveness::of(function);
    sweep(&liveness, &mut function.body);
}

fn sweep(liveness: &Liveness, region: &mut Region) {
    region.insts.retain(|inst| liveness.is_needed(inst));
    for inst in region.insts.iter_mut().filter(|inst| !inst.regions.is_empty()) {
        let mut keeps_result: Vec<_> = inst.results.iter().map(|result| liveness.is_live(*result)).collect();
        let keeps_carried: Vec<_> = inst.carried().map(|carried| liveness.is_live(carried.param)).collect();
        if let (Op::For(_) | Op::Loop, [body]) = (&inst.op, &mut inst.regions[..]) {
            keep(&mut body.params, &keeps_carried);
            keep(&mut body.yields, &keeps_carried);
            keep(&mut inst.args, &keeps_carried);
            match body.insts.iter_mut().find(|inner| inner.op == Op::While) {
                Some(exit) => keep(&mut exit.args, &keeps_result),
                None => keeps_result = keeps_carried,
            }
        } else {
            inst.regions.iter_mut().for_each(|region| keep(&mut region.yields, &keeps_result));
        }
        keep(&mut inst.results, &keeps_result);
        inst.regions.iter_mut().for_each(|inner| sweep(liveness, inner));
    }
}

/// Applies the flags to the end of the list.
fn keep(values: &mut Values, flags: &[bool]) {
    let mut flags = std::iter::repeat_n(&true, values.len() - flags.len()).chain(flags);
    values.retain(|_| flags.next() == Some(&true));
}
