//! Rewrites that keep drivers from computing something else than the IR says.

use crate::back::log::{from_words, words_of};
use crate::ir::{Builtin, Calc, Function, Inst, Op, Type, Value, Values};
use crate::passes;

pub fn prepare(function: &mut Function, wide: bool) {
    function.rewrite(|b, mut inst| match inst.op {
        Op::For(_) if b.ty(inst.args[0]).size() == 8 => passes::as_loop(b, inst),
        // Mesa 22 compares a constant with a sign-extended number wrongly, if it sees the extension.
        Op::Calc(Calc::Cast)
            if wide && b.ty(inst.args[0]) == Type::I32 && matches!(b.ty(inst.results[0]), Type::I64 | Type::U64) =>
        {
            let sign = b.calc_int(Calc::Shr, inst.args[0], 31);
            let args = words_of(b, &[inst.args[0], sign]).into();
            b.push(Inst { op: Op::Calc(Calc::Join), args, ..inst });
        }
        // SwiftShader rounds twice from 2³¹ on. Both halves convert exactly, so their sum rounds once.
        Op::Calc(Calc::Cast) if (b.ty(inst.args[0]), b.ty(inst.results[0])) == (Type::U32, Type::F32) => {
            let halves = [b.calc_int(Calc::Shr, inst.args[0], 16), b.calc_int(Calc::And, inst.args[0], 0xffff)];
            let [high, low] = halves.map(|half| b.cast(half, Type::F32));
            let scale = b.bits(Type::F32, Type::F32.round(65536.0));
            let args = [b.calc(Calc::Mul, [high, scale]), low][..].into();
            b.push(Inst { op: Op::Calc(Calc::Add), args, ..inst });
        }
        // Without AVX-512, lavapipe gets only `floor` and `ceil` of an `f64` right.
        Op::Calc(calc @ (Calc::Trunc | Calc::RoundEven)) if wide && b.ty(inst.args[0]) == Type::F64 => {
            let x = inst.args[0];
            let floor = b.calc(Calc::Floor, [x]);
            let ceil = b.calc(Calc::Ceil, [x]);
            let [zero, half] = [0.0, 0.5].map(|number: f64| b.bits(Type::F64, number.to_bits()));
            let up = if calc == Calc::Trunc {
                b.calc(Calc::Lt, [x, zero])
            } else {
                let fraction = b.calc(Calc::Sub, [x, floor]);
                let halved = b.calc(Calc::Mul, [floor, half]);
                let halved_whole = b.calc(Calc::Floor, [halved]);
                let odd = b.calc(Calc::Lt, [halved_whole, halved]);
                let tie = b.calc(Calc::Eq, [fraction, half]);
                let past = b.calc(Calc::Lt, [half, fraction]);
                let odd_tie = b.calc(Calc::And, [odd, tie]);
                b.calc(Calc::Or, [past, odd_tie])
            };
            b.push(Inst { op: Op::Calc(Calc::Select), args: [up, ceil, floor][..].into(), ..inst });
        }
        // Drivers simplify `f64` as freely as `f32`, but only `f32` may be reassociated or lose a NaN.
        Op::Calc(calc @ (Calc::Add | Calc::Sub | Calc::Mul | Calc::Div)) if wide && b.ty(inst.args[0]) == Type::F64 => {
            if b.constant(inst.args[1]).is_some_and(|bits| calc == Calc::Div || bits << 1 == 0)
                || inst.args[0] == inst.args[1] && calc != Calc::Mul
            {
                inst.args[1] = b.calc(Calc::Opaque, [inst.args[1]]);
            }
            let exposed = b.calc_as(calc, &inst.args, Type::F64);
            b.push(Inst { op: Op::Calc(Calc::Opaque), args: [exposed][..].into(), ..inst });
        }
        _ => b.push(inst),
    });
}

/// Hides each `f32` result from the driver, which can then neither fuse nor reassociate. WGSL's division and `sqrt` need
/// not round correctly, so those are done in `f64`, whose extra digits make rounding twice harmless.
pub fn keep_roundings(function: &mut Function) {
    function.rewrite(|b, inst| {
        let rounded = match inst.op {
            _ if inst.results.first().is_none_or(|result| b.ty(*result) != Type::F32) => return b.push(inst),
            Op::Calc(calc @ (Calc::Add | Calc::Sub | Calc::Mul)) => {
                // A driver would drop `+ 0.0` and the like, whatever the other operand's sign.
                let hide = |arg: &Value| if b.constant(*arg).is_some() { b.calc(Calc::Opaque, [*arg]) } else { *arg };
                let operands: Values = inst.args.iter().map(hide).collect();
                b.calc_as(calc, &operands, Type::F32)
            }
            Op::Calc(calc @ (Calc::Div | Calc::Sqrt)) => {
                let operands: Values = inst.args.iter().map(|arg| b.cast(*arg, Type::F64)).collect();
                let precise = b.calc_as(calc, &operands, Type::F64);
                let hidden = b.calc(Calc::Opaque, [precise]);
                b.cast(hidden, Type::F32)
            }
            _ => return b.push(inst),
        };
        b.push(Inst { op: Op::Calc(Calc::Opaque), args: [rounded][..].into(), ..inst });
    });
}

/// Mixes each argument with a zero that is no uniform, which ends the driver's search there.
pub fn disguise_arguments(function: &mut Function) {
    let params = function.body.params.clone();
    function.rebuild(|b, insts| {
        let groups = b.value(Op::Builtin(Builtin::Groups(0)), &[], Type::U32);
        let zero = b.calc_int(Calc::Shr, groups, 31);
        for param in &params {
            let words: Vec<_> =
                words_of(b, &[*param]).into_iter().map(|word| b.calc(Calc::Xor, [word, zero])).collect();
            let disguised = from_words(b, &words, b.ty(*param));
            b.replace(*param, disguised);
        }
        b.extend(insts);
    });
}
