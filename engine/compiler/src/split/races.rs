//! The races that any long enough input must have, found while compiling so that an editor can show them. Every
//! iteration makes both accesses, and their indices are a fixed number of iterations apart.

use crate::analysis::{Access, Axis, Uniformity, accesses};
use crate::ir::*;
use crate::{Code, Diagnostic};

pub fn warnings(function: &Function) -> Vec<Diagnostic> {
    let accesses = accesses(function);
    let plain = || accesses.iter().filter(|access| matches!(access.inst.op, Op::Load(..) | Op::Store(..)));
    let mut warnings: Vec<Diagnostic> = Vec::new();
    for write in plain().filter(|access| access.writes() && may_be_shared(function, access)) {
        for axis in write.nest.iter().filter(|axis| axis.is_parallel() && !write.is_conditional_along(axis)) {
            let is_beside = |other: &&Access| {
                (other.memory, other.ty) == (write.memory, write.ty)
                    && other.nest.contains(axis)
                    && !other.is_conditional_along(axis)
            };
            if let Some(other) = plain().filter(is_beside).find(|other| must_race(function, write, other, axis))
                && warnings.iter().all(|known| known.span != write.inst.span)
            {
                warnings.push(warning(function, write, other, axis));
            }
        }
    }
    warnings
}

/// It leaves out the many stores to scalar variables, which `reductions` has judged.
fn may_be_shared(function: &Function, access: &Access) -> bool {
    function.memory(access.memory).space != Space::Local || function.constant(access.inst.args[0]).is_none()
}

fn must_race(function: &Function, write: &Access, other: &Access, axis: &Axis) -> bool {
    let extent = function.constant(axis.looping.args[axis.position]).unwrap_or(u64::MAX);
    let slope = axis.symbol().and_then(|symbol| write.index.slope(symbol)?.as_constant());
    let iterations_apart = match (slope, write.index.distance_from(&other.index)) {
        (Some(0), Some(0)) => 1,
        (Some(stride), Some(distance)) if stride != 0 && distance % stride == 0 => (distance / stride).unsigned_abs(),
        _ => return false,
    };
    let may_store_the_same = || {
        let uniformity = Uniformity::across_iterations(axis.looping);
        other.writes() && !uniformity.any_varies(&[write.inst.args[1], other.inst.args[1]])
    };
    (1..extent).contains(&iterations_apart)
        && write.stride(axis).is_some()
        && !axis.looping.declared().contains(&write.memory)
        && !may_store_the_same()
}

fn warning(function: &Function, write: &Access, other: &Access, axis: &Axis) -> Diagnostic {
    let name = &function.memory(write.memory).name;
    let verb = if other.writes() { "writes" } else { "reads" };
    let message = format!("a race on `{name}`: one iteration writes an element that another {verb}");
    let warning = Diagnostic::new(Code::Race, write.inst.span, message)
        .label(axis.looping.span, "these iterations run at the same time")
        .help(crate::guards::race_help(name, other.reads()));
    match other.inst.span == write.inst.span {
        true => warning,
        false => warning.label(other.inst.span, format!("another iteration {verb} it here")),
    }
}
