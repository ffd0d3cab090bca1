//! Divisions of integers, which the processor has only for scalars, and which may trap.

use crate::analysis::{Interval, Ranges, Uniformity};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// The processor traps where the IR gives any value, and an inactive lane may hold any divisor.
pub fn make_total(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        if let (Op::Calc(Div | Rem), &[dividend, divisor]) = (&inst.op, &inst.args[..])
            && let ty = b.ty(divisor)
            && ty.is_integer()
            && b.constant(divisor).is_none_or(|bits| bits == 0 || bits == ty.mask())
        {
            let mut traps = b.calc_int(Eq, divisor, 0);
            if ty.is_signed() {
                let overflows = [b.calc_int(Eq, dividend, ty.bounds().0), b.calc_int(Eq, divisor, -1)];
                let overflows = b.calc(And, overflows);
                traps = b.calc(Or, [traps, overflows]);
            }
            let one = b.int(ty, 1);
            inst.args[1] = b.calc(Select, [traps, one, divisor]);
        }
        b.push(inst);
    });
}

/// Divides the 32-bit lanes of a vector as `f64`s. Rounding to 53 bits takes no such quotient across a whole number.
pub fn as_floats(function: &mut Function) {
    let uniformity = Uniformity::across_lanes(function);
    function.rewrite(|b, inst| {
        let (&Op::Calc(calc @ (Div | Rem)), &[dividend, divisor]) = (&inst.op, &inst.args[..]) else {
            return b.push(inst);
        };
        let ty = b.ty(divisor);
        if !ty.is_word() || b.constant(divisor).is_some() || !uniformity.varies(inst.results[0]) {
            return b.push(inst);
        }
        let floats = [dividend, divisor].map(|operand| b.cast(operand, Type::F64));
        let exact = b.calc(Div, floats);
        let mut result = b.cast(exact, ty);
        if calc == Rem {
            let multiple = b.calc(Mul, [result, divisor]);
            result = b.calc(Sub, [dividend, multiple]);
        }
        b.replace(inst.results[0], result);
    });
}

/// Multiplies by the reciprocal of a constant, where the dividend has 32 bits and is not negative. LLVM does so itself.
pub fn by_reciprocals(function: &mut Function) {
    let divisor_of = |function: &Function, inst: &Inst| {
        let is_division = matches!(inst.op, Op::Calc(Div | Rem)) && function.ty(inst.args[0]).is_word();
        is_division.then(|| function.constant(inst.args[1]))?.filter(|divisor| (2..1 << 31).contains(divisor))
    };
    if !function.body.any(&|inst| divisor_of(function, inst).is_some()) {
        return;
    }
    let mut dividends = FxHashMap::<Value, Interval>::default();
    Ranges::new(function).walk(function, &[], &mut |inst, known| {
        dividends.extend(divisor_of(function, inst).map(|_| (inst.results[0], known.range(inst.args[0]))));
    });
    function.rewrite(|b, inst| {
        let range = inst.results.first().and_then(|result| dividends.get(result)).filter(|range| range.least >= 0);
        let Some((range, divisor)) = range.zip(divisor_of(b, &inst)) else { return b.push(inst) };
        let dividend = b.cast(inst.args[0], Type::U32);
        let mut result = quotient(b, dividend, range.greatest as u64, divisor);
        if inst.op == Op::Calc(Rem) {
            let multiple = b.calc_int(Mul, result, divisor);
            result = b.calc(Sub, [dividend, multiple]);
        }
        let result = b.cast(result, b.ty(inst.results[0]));
        b.replace(inst.results[0], result);
    });
}

/// Rounded up, `2^shift / divisor` is too large by less than one. Times the dividend that is less than `2^shift / divisor`,
/// which the shift drops.
fn quotient(b: &mut Builder, dividend: Value, greatest: u64, divisor: u64) -> Value {
    let shift = (greatest * divisor + 1).next_power_of_two().ilog2();
    let factor = (1_u64 << shift).div_ceil(divisor);
    if shift < 32 && factor * greatest < 1 << 32 {
        let product = b.calc_int(Mul, dividend, factor);
        return b.calc_int(Shr, product, shift);
    }
    // The factor may have 33 bits, so its top one is an addition.
    let shift = divisor.next_power_of_two().ilog2();
    let wide = b.cast(dividend, Type::U64);
    let product = b.calc_int(Mul, wide, (1_u64 << (32 + shift)).div_ceil(divisor) - (1 << 32));
    let high = b.calc_int(Shr, product, 32);
    let sum = b.calc(Add, [high, wide]);
    let quotient = b.calc_int(Shr, sum, shift);
    b.cast(quotient, Type::U32)
}
