// Integers of 128 bits. The compiler calls the function that has an operation's name, and says whether they are signed.

#[derive(Clone, Copy)]
struct Halves {
    low: u64,
    high: u64,
}

const ZERO: Halves = Halves { low: 0, high: 0 };

fn is_negative(a: Halves, signed: bool) -> bool {
    signed & ((a.high as i64) < 0)
}
fn negated_if(a: Halves, negates: bool) -> Halves {
    if negates { neg(a, true) } else { a }
}

fn not(a: Halves, _: bool) -> Halves {
    Halves { low: !a.low, high: !a.high }
}
fn and(a: Halves, b: Halves, _: bool) -> Halves {
    Halves { low: a.low & b.low, high: a.high & b.high }
}
fn or(a: Halves, b: Halves, _: bool) -> Halves {
    Halves { low: a.low | b.low, high: a.high | b.high }
}
fn xor(a: Halves, b: Halves, _: bool) -> Halves {
    Halves { low: a.low ^ b.low, high: a.high ^ b.high }
}
fn neg(a: Halves, signed: bool) -> Halves {
    sub(ZERO, a, signed)
}
fn add(a: Halves, b: Halves, _: bool) -> Halves {
    Halves { low: a.low + b.low, high: a.high + b.high + (a.low + b.low < a.low) as u64 }
}
fn sub(a: Halves, b: Halves, _: bool) -> Halves {
    Halves { low: a.low - b.low, high: a.high - b.high - (a.low < b.low) as u64 }
}

fn eq(a: Halves, b: Halves, _: bool) -> bool {
    (a.low == b.low) & (a.high == b.high)
}
fn ne(a: Halves, b: Halves, signed: bool) -> bool {
    !eq(a, b, signed)
}
fn le(a: Halves, b: Halves, signed: bool) -> bool {
    !lt(b, a, signed)
}
fn min(a: Halves, b: Halves, signed: bool) -> Halves {
    if lt(b, a, signed) { b } else { a }
}
fn max(a: Halves, b: Halves, signed: bool) -> Halves {
    if lt(a, b, signed) { b } else { a }
}

fn lt(a: Halves, b: Halves, signed: bool) -> bool {
    let is_high_less = if signed { (a.high as i64) < b.high as i64 } else { a.high < b.high };
    is_high_less | (a.high == b.high) & (a.low < b.low)
}

fn count_ones(a: Halves, _: bool) -> u32 {
    a.low.count_ones() + a.high.count_ones()
}
fn leading_zeros(a: Halves, _: bool) -> u32 {
    if a.high == 0 { 64 + a.low.leading_zeros() } else { a.high.leading_zeros() }
}
fn trailing_zeros(a: Halves, _: bool) -> u32 {
    if a.low == 0 { 64 + a.high.trailing_zeros() } else { a.low.trailing_zeros() }
}

// The bits that cross are shifted in two steps, since one of 64 would be taken as none.
fn shl(a: Halves, count: u32, _: bool) -> Halves {
    let low = a.low << count;
    if count & 64 == 0 {
        Halves { low, high: a.high << count | a.low >> 1 >> !count }
    } else {
        Halves { low: 0, high: low }
    }
}

fn shr(a: Halves, count: u32, signed: bool) -> Halves {
    let high = if signed { (a.high as i64 >> count) as u64 } else { a.high >> count };
    let sign = if is_negative(a, signed) { u64::MAX } else { 0 };
    if count & 64 == 0 {
        Halves { low: a.low >> count | a.high << 1 << !count, high }
    } else {
        Halves { low: high, high: sign }
    }
}

fn mul(a: Halves, b: Halves, _: bool) -> Halves {
    let [a0, a1, b0, b1] = [a.low as u32 as u64, a.low >> 32, b.low as u32 as u64, b.low >> 32];
    let first = a1 * b0 + (a0 * b0 >> 32);
    let second = a0 * b1 + first as u32 as u64;
    Halves { low: a.low * b.low, high: a1 * b1 + (first >> 32) + (second >> 32) + a.low * b.high + a.high * b.low }
}

/// The quotient and the remainder.
fn divide(a: Halves, b: Halves, signed: bool) -> (Halves, Halves) {
    assert!(ne(b, ZERO, signed), "attempt to divide by zero");
    assert!(
        !(signed && eq(a, Halves { low: 0, high: 1 << 63 }, signed) && eq(not(b, signed), ZERO, signed)),
        "attempt to divide by -1, which overflows"
    );
    let [is_a_negative, is_b_negative] = [is_negative(a, signed), is_negative(b, signed)];
    let [size, divisor] = [negated_if(a, is_a_negative), negated_if(b, is_b_negative)];
    let (quotient, rest) = if divisor.high == 0 { by_digits(size, divisor.low) } else { by_bits(size, divisor) };
    (negated_if(quotient, is_a_negative != is_b_negative), negated_if(rest, is_a_negative))
}

fn by_bits(mut rest: Halves, divisor: Halves) -> (Halves, Halves) {
    let mut quotient = 0;
    let mut bits = (leading_zeros(divisor, false) + 1).saturating_sub(leading_zeros(rest, false));
    while bits > 0 {
        bits -= 1;
        let part = shl(divisor, bits, false);
        let fits = le(part, rest, false);
        quotient = quotient << 1 | fits as u64;
        rest = if fits { sub(rest, part, false) } else { rest };
    }
    (Halves { low: quotient, high: 0 }, rest)
}

/// Long division with digits of 32 bits, which needs no loop. Modular arithmetic spends its time here.
fn by_digits(a: Halves, divisor: u64) -> (Halves, Halves) {
    let shift = divisor.leading_zeros();
    let shifted = shl(Halves { low: a.low, high: a.high % divisor }, shift, false);
    let (upper, rest) = next_digit(shifted.high, shifted.low >> 32, divisor << shift);
    let (lower, rest) = next_digit(rest, shifted.low as u32 as u64, divisor << shift);
    (Halves { low: upper << 32 | lower, high: a.high / divisor }, Halves { low: rest >> shift, high: 0 })
}

/// A digit of the quotient and the new rest, once another digit is put behind the rest. The divisor's top bit is set,
/// so its upper half alone gives a guess that is at most two too large.
fn next_digit(rest: u64, brought_down: u64, divisor: u64) -> (u64, u64) {
    let [upper, lower] = [divisor >> 32 | 1 << 31, divisor as u32 as u64];
    let guess = rest / upper;
    let [needed, available] = [guess * lower, (rest - guess * upper) << 32 | brought_down];
    let excess = if needed <= available { 0 } else { 1 + (needed - available > divisor) as u64 };
    (guess - excess, available - needed + excess * divisor)
}

fn div(a: Halves, b: Halves, signed: bool) -> Halves {
    divide(a, b, signed).0
}
fn rem(a: Halves, b: Halves, signed: bool) -> Halves {
    divide(a, b, signed).1
}

/// The leading 64 bits round as the whole would, once any bit below them is kept in the last.
fn to_float<T: AnyFloat>(a: Halves, signed: bool) -> T {
    let size = negated_if(a, is_negative(a, signed));
    let dropped = 64 - size.high.leading_zeros();
    let leading = shr(size, dropped, false);
    let is_inexact = ne(shl(leading, dropped, false), size, false);
    let scale = f64::from_bits(((1023 + dropped) as u64) << 52) as T;
    let rounded = (leading.low | is_inexact as u64) as T * scale;
    if is_negative(a, signed) { -rounded } else { rounded }
}

fn to_f32(a: Halves, signed: bool) -> f32 {
    to_float(a, signed)
}
fn to_f64(a: Halves, signed: bool) -> f64 {
    to_float(a, signed)
}

fn from_f64(value: f64, signed: bool) -> Halves {
    let exponent = (value.to_bits() >> 52) as i32 & 0x7ff;
    let is_below_zero = value.is_sign_negative();
    if value.is_nan() || exponent < 1023 || is_below_zero && !signed {
        return ZERO;
    }
    if exponent - 1023 >= 128 - signed as i32 {
        let greatest = Halves { low: u64::MAX, high: u64::MAX >> signed as u32 };
        return if is_below_zero { not(greatest, signed) } else { greatest };
    }
    let significand = Halves { low: 0, high: value.to_bits() << 11 | 1 << 63 };
    negated_if(shr(significand, (1023 + 127 - exponent) as u32, false), is_below_zero)
}
