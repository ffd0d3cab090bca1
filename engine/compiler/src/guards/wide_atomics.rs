//! Atomics of 64 bits, as those of a `usize` are, on a GPU that has only 32.
//!
//! If an array is only updated, with one operation whose result nothing uses, it becomes a reduction. Any other atomic
//! on an integer works on the low word, and fails the run if the high word would have to change.

use crate::ir::{Calc::*, *};
use crate::passes::atomics::{retry, updated};
use crate::site::Part;
use crate::target::Target;
use crate::{Kernel, Site, Sites};
use rustc_hash::FxHashMap;

const PAST_32_BITS: &str = "this device has no atomics of 64 bits, and this one would change more than the low 32; \
                            use a 32-bit type, a reduction, or the `cpu` device";

pub fn do_without_wide_atomics(mut kernel: Kernel, target: Target, sites: &mut Sites) -> Kernel {
    let is_wide = |inst: &Inst| matches!(inst.op, Op::Atomic(_, ty, _) if ty.size() == 8);
    let Target::Gpu(gpu) = target else { return kernel };
    if !kernel.function.body.any(&is_wide) {
        return kernel;
    }
    let capable = super::atomics::wide_memories(&kernel.function, &gpu);
    let reducible = if kernel.rank() == 0 { FxHashMap::default() } else { only_updated(&kernel.function) };
    kernel.function.rewrite(|b, inst| match inst.op {
        Op::Atomic(memory, ..) if !is_wide(&inst) || capable.contains(&memory) => b.push(inst),
        Op::Atomic(memory, ty, _) if let Some(Some(calc)) = reducible.get(&memory) => {
            b.effect(Op::Update(memory, ty, *calc), &inst.args);
        }
        Op::Atomic(memory, ty, atomic) if ty.is_integer() => {
            let old = on_low_word(b, memory, atomic, &inst, sites);
            b.replace(inst.results[0], old);
        }
        _ => b.push(inst),
    });
    kernel
}

/// For each memory, the operation of which all its accesses are wide atomics with an unused result, if there is one.
fn only_updated(function: &Function) -> FxHashMap<Memory, Option<Calc>> {
    let uses = function.use_counts();
    let mut found = FxHashMap::default();
    function.body.walk(&mut |inst| {
        let Some((memory, ty)) = inst.op.access() else { return };
        let calc = match inst.op {
            Op::Atomic(.., Atomic::Update(calc)) if ty.size() == 8 && uses[inst.results[0].index()] == 0 => Some(calc),
            _ => None,
        };
        let known = found.entry(memory).or_insert(calc);
        *known = known.filter(|_| *known == calc);
    });
    found
}

/// Gives the old value.
fn on_low_word(b: &mut Builder, memory: Memory, atomic: Atomic, inst: &Inst, sites: &mut Sites) -> Value {
    let ty = b.ty(inst.results[0]);
    let low_word = b.calc_int(Mul, inst.args[0], 2);
    let high_word = b.calc_int(Add, low_word, 1);
    let high = b.atomic(memory, Atomic::Load, &[high_word]);
    if atomic == Atomic::Load {
        let low = b.atomic(memory, Atomic::Load, &[low_word]);
        return b.calc_as(Join, &[low, high], ty);
    }
    let low = retry(b, memory, Type::U32, low_word, |b, seen| {
        let old = b.calc_as(Join, &[seen, high], ty);
        let new = updated(b, atomic, old, &inst.args[1..]);
        b.calc(Low, [new])
    });
    let old = b.calc_as(Join, &[low, high], ty);
    let new = updated(b, atomic, old, &inst.args[1..]);
    let new_high = b.calc(High, [new]);
    let keeps_high = b.calc(Eq, [new_high, high]);
    let check =
        b.new_check(sites.add(Site { span: inst.span, parts: vec![Part::Text(PAST_32_BITS.into())], race: None }));
    b.effect(Op::Check(check), &[keeps_high]);
    old
}
