//! Rewrites what PTX lacks, or defines otherwise than Rust.

use crate::back::gpu::faults::{self, Hazards};
use crate::ir::{Calc::*, *};
use crate::passes::expand::{self, Arithmetic};
use crate::passes::{DEAD_CODE, HOIST, MULTIPLY_ADD, Pass, SIMPLIFY, TIDY, UNROLL, atomics};
use std::f64::consts::{LN_2, LOG2_E};

const WARP: u32 = 32;
const HAZARDS: Hazards = Hazards { unguarded_memory: true, capped_loops: false, may_exit: true };
const HARDWARE_MATH: &[&str] = &["exp", "exp2", "ln", "log2", "sin", "cos"];

const ATOMICS: Pass = Pass::new("ptx_atomics", |function| {
    keep_subnormals_in_atomic_sums(function);
    atomics::on_bits(function, |calc, ty| !ty.is_float() || (calc, ty) == (Add, Type::F64));
});
const WARPS: Pass = Pass::new("warps", |function| function.rewrite(fix_warps));
const SIGNS_OF_NANS: Pass = Pass::new("signs_of_nans", keep_signs_of_nans);
const APPROXIMATE: Pass = Pass::new("approximate", use_approximate_instructions);
const EXPONENTIALS: Pass = Pass::new("exponentials", use_hardware_for_exp);
const INSTRUCTIONS: Pass = Pass::new("ptx_instructions", |function| function.rewrite(lower));
const RUNS: Pass = Pass::new("runs", super::runs::form);
/// With the size of a warp known, the loops of shuffles can be unrolled.
const IMPROVE: Pass = Pass::pipeline("improve_for_ptx", &[WARPS, SIMPLIFY, UNROLL, TIDY, HOIST]);

pub const PASSES: &[Pass] = &[
    Pass::new("exit_on_fault", |function| faults::lower(function, HAZARDS)),
    ATOMICS,
    WARPS,
    SIGNS_OF_NANS,
    APPROXIMATE,
    EXPONENTIALS,
    INSTRUCTIONS,
    RUNS,
];

/// In the result, a `Call` names an instruction.
pub fn legalise(mut function: Function, rounding: Rounding) -> Function {
    let fast = (rounding == Rounding::Fast).then_some(HARDWARE_MATH);
    let arithmetic =
        Arithmetic { wide: true, wide_counts: true, fma: true, ieee: true, min_max: true, halves: true, fast };
    faults::lower(&mut function, HAZARDS);
    ATOMICS.run(&mut function);
    if fast.is_none() {
        EXPONENTIALS.run(&mut function);
    }
    expand::inline(&mut function, &arithmetic);
    IMPROVE.run(&mut function);
    if rounding != Rounding::Exact {
        MULTIPLY_ADD.run(&mut function);
    }
    SIGNS_OF_NANS.run(&mut function);
    if rounding == Rounding::Fast {
        APPROXIMATE.run(&mut function);
    }
    INSTRUCTIONS.run(&mut function);
    RUNS.run(&mut function);
    DEAD_CODE.run(&mut function);
    function
}

fn use_approximate_instructions(function: &mut Function) {
    function.rewrite(|b, inst| match inst.op {
        Op::Calc(calc) if let Some(value) = approximate(b, calc, &inst.args) => b.replace(inst.results[0], value),
        _ => b.push(inst),
    });
}

/// The hardware's power of two is within 2 ULP, so only the reduction of the argument needs care: exp(x) is 2ⁿ · 2ʳ.
/// With n kept to the normal range, what is beyond it stays in r, which then overflows or vanishes as it should.
fn use_hardware_for_exp(function: &mut Function) {
    /// Adding this rounds to a whole number, and leaves that in the low bits as a biased exponent.
    const SHIFT: f64 = 12_582_912.0 + 127.0;
    function.rewrite(|b, inst| {
        if !matches!(inst.op, Op::Calc(calc) if calc.name() == "exp") || b.ty(inst.args[0]) != Type::F32 {
            return b.push(inst);
        }
        let x = inst.args[0];
        let lead = f64::from(LOG2_E as f32);
        let [lead, rest, shift, least, greatest] = [lead, LOG2_E - lead, SHIFT, SHIFT - 126.0, SHIFT + 127.0]
            .map(|number| b.bits(Type::F32, Type::F32.round(number)));
        let shifted = b.calc(Fma, [x, lead, shift]);
        let above = b.calc(Max, [shifted, least]);
        let within = b.calc(Min, [above, greatest]);
        let minus_n = b.calc(Sub, [shift, within]);
        let rough = b.calc(Fma, [x, lead, minus_n]);
        let r = b.calc(Fma, [x, rest, rough]);
        let bits = b.bitcast(within, Type::U32);
        let exponent = b.calc_int(Shl, bits, 23);
        let factors = [b.bitcast(exponent, Type::F32), instruction(b, "ex2.approx.ftz.f32", &[r], Type::F32)];
        // The product must be rounded before anything is added to it, as the result of a function is.
        let product = b.calc(Mul, factors);
        b.push(Inst { op: Op::Calc(Opaque), args: [product][..].into(), ..inst });
    });
}

fn instruction(b: &mut Builder, name: &str, args: &[Value], ty: Type) -> Value {
    b.value(Op::Call(name.into()), args, ty)
}

/// The hardware's sum flushes subnormals, which can show only when the value added is tiny itself.
fn keep_subnormals_in_atomic_sums(function: &mut Function) {
    function.rewrite(|b, inst| {
        let Op::Atomic(memory, Type::F32, Atomic::Update(Add)) = inst.op else { return b.push(inst) };
        let bounds = [b.calc(Abs, [inst.args[1]]), b.bits(Type::F32, Type::F32.round(2_f64.powi(-100)))];
        let is_tiny = b.calc(Lt, bounds);
        let sides = [Atomic::Update(Add), Atomic::FlushingAdd].map(|atomic| {
            b.open();
            let old = b.value(Op::Atomic(memory, Type::F32, atomic), &inst.args, Type::F32);
            b.close(&[], &[old])
        });
        b.push(Inst { op: Op::If, args: [is_tiny][..].into(), regions: sides.into(), ..inst });
    });
}

/// `neg` and `abs` give any NaN for a NaN, and Rust changes only its sign. So where the bits can show, they are used.
fn keep_signs_of_nans(function: &mut Function) {
    let mut shown = rustc_hash::FxHashSet::default();
    function.body.walk(&mut |inst| {
        if matches!(inst.op, Op::Calc(Bitcast | Low | High) | Op::Store(..)) {
            shown.extend(inst.args.last().copied());
        }
    });
    function.rewrite(|b, inst| match inst.op {
        Op::Calc(calc @ (Neg | Abs)) if b.ty(inst.args[0]).is_float() && shown.contains(&inst.results[0]) => {
            let ty = b.ty(inst.args[0]);
            let bits = b.bitcast(inst.args[0], ty.unsigned());
            let sign = 1_u64 << (ty.bits() - 1);
            let changed = if calc == Neg { b.calc_int(Xor, bits, sign) } else { b.calc_int(And, bits, sign - 1) };
            let value = b.bitcast(changed, ty);
            b.replace(inst.results[0], value);
        }
        _ => b.push(inst),
    });
}

fn fix_warps(b: &mut Builder, inst: Inst) {
    let value = match inst.op {
        Op::Builtin(Builtin::SubgroupSize) => b.word(WARP),
        Op::Builtin(part @ (Builtin::Subgroup | Builtin::SubgroupLane)) => {
            let lane = b.value(Op::Builtin(Builtin::Lane), &[], Type::U32);
            b.calc_int(if part == Builtin::Subgroup { Div } else { Rem }, lane, WARP)
        }
        _ => return b.push(inst),
    };
    b.replace(inst.results[0], value);
}

fn approximate(b: &mut Builder, calc: Calc, args: &[Value]) -> Option<Value> {
    let hardware =
        |b: &mut Builder, name, args: &[Value]| instruction(b, &format!("{name}.approx.f32"), args, Type::F32);
    let times = |b: &mut Builder, value, factor: f64| {
        let factor = b.bits(Type::F32, Type::F32.round(factor));
        b.calc(Mul, [value, factor])
    };
    (b.ty(args[0]) == Type::F32).then_some(())?;
    Some(match calc.name() {
        "exp" => {
            let power = times(b, args[0], LOG2_E);
            hardware(b, "ex2", &[power])
        }
        "ln" => {
            let power = hardware(b, "lg2", args);
            times(b, power, LN_2)
        }
        "exp2" => hardware(b, "ex2", args),
        "log2" => hardware(b, "lg2", args),
        name @ ("sin" | "cos" | "sqrt" | "div") => hardware(b, name, args),
        _ => return None,
    })
}

fn lower(b: &mut Builder, mut inst: Inst) {
    let ty = inst.results.first().map_or(Type::Bool, |result| b.ty(*result));
    let value = match (&inst.op, &inst.args[..]) {
        // PTX clamps a count, and Rust wraps it.
        (Op::Calc(Shl | Shr), &[_, count]) => {
            inst.args[1] = b.calc_int(And, count, ty.bits() - 1);
            return b.push(inst);
        }
        // With 64 bits on either side, PTX makes a NaN the least integer.
        (Op::Calc(Cast), &[x]) if b.ty(x).is_float() && ty.is_integer() && b.ty(x).size().max(ty.size()) == 8 => {
            let choices = [b.calc(Eq, [x, x]), b.cast(x, ty), b.bits(ty, 0)];
            b.calc(Select, choices)
        }
        (Op::Calc(TrailingZeros), &[x]) => {
            let reversed = instruction(b, &format!("brev.b{}", b.ty(x).bits()), &[x], b.ty(x));
            b.calc(LeadingZeros, [reversed])
        }
        (Op::Calc(Select), &[condition, yes, no]) if ty == Type::Bool => {
            let otherwise = b.calc(Not, [condition]);
            let sides = [b.calc(And, [condition, yes]), b.calc(And, [otherwise, no])];
            b.calc(Or, sides)
        }
        (&Op::Load(memory, Type::Bool), args) => {
            let byte = b.value(Op::Load(memory, Type::U8), args, Type::U32);
            b.calc_int(Ne, byte, 0)
        }
        (&Op::Store(memory, Type::Bool), &[index, flag]) => {
            let byte = crate::back::log::words_of(b, &[flag])[0];
            return b.effect(Op::Store(memory, Type::U8), &[index, byte]);
        }
        (&Op::Broadcast(memory, access), _) => {
            b.effect(Op::Barrier(false), &[]);
            lower(b, Inst { op: Op::Load(memory, access), ..inst });
            return b.effect(Op::Barrier(false), &[]);
        }
        _ => return b.push(inst),
    };
    b.replace(inst.results[0], value);
}
