// `f64` from integers, correctly rounded, subnormals included. None of these has a loop.

fn size_of(x: f64) -> u64 { join(low(x), high(x) & 0x7fff_ffff) }

fn soft_neg(x: f64) -> f64 { negated_if(x, true) }
fn soft_abs(x: f64) -> f64 { f64::from_bits(size_of(x)) }
fn soft_sub(a: f64, b: f64) -> f64 { a + -b }

fn soft_lt(a: f64, b: f64) -> bool {
    let ordered = if (high(a) | high(b)) >> 31 == 0 { a.to_bits() < b.to_bits() } else { b.to_bits() < a.to_bits() };
    ordered & !is_nan(a) & !is_nan(b) & !(is_zero(a) & is_zero(b))
}

fn soft_le(a: f64, b: f64) -> bool { !(b < a) & !is_nan(a) & !is_nan(b) }

fn soft_add(a: f64, b: f64) -> f64 {
    let (large, small) = if size_of(a) < size_of(b) { (b, a) } else { (a, b) };
    let ((first, exponent), (second, small_exponent)) = (unaligned(large), unaligned(small));
    let second = shift_sticky(second << 9, (exponent - small_exponent) as u32);
    let opposed = (high(a) ^ high(b)) >> 31 == 1;
    let total = if opposed { (first << 9) - second } else { (first << 9) + second };
    let sum = pack(large.is_sign_negative() & !(opposed & (total == 0)), total, exponent - 9);
    if large.is_finite() { sum } else if opposed & !small.is_finite() { f64::NAN } else { large }
}

/// Like `unpack`, but leaves a subnormal's mantissa short.
fn unaligned(x: f64) -> (u64, i32) {
    let field = (high(x) >> 20 & 0x7ff) as i32;
    (join(low(x), high(x) & 0xf_ffff | ((field != 0) as u32) << 20), field.max(1) - 1075)
}

fn soft_mul(a: f64, b: f64) -> f64 {
    let ((first, a_exponent), (second, b_exponent)) = (unpack(a), unpack(b));
    let (upper, lower) = full_product(first << 8, second << 8);
    let negative = (high(a) ^ high(b)) >> 31 == 1;
    let product = pack(negative, upper | (lower != 0) as u64, a_exponent + b_exponent + 48);
    let is_undefined = is_nan(a) | is_nan(b) | is_zero(a) | is_zero(b);
    if a.is_finite() & b.is_finite() { product } else if is_undefined { f64::NAN } else { negated_if(f64::INFINITY, negative) }
}

/// `a · 2⁵⁶ / b` rounded down, and whether that is inexact, for `b` of 53 bits and `a` up to about twice `b`.
fn long_quotient(a: u64, b: u64) -> (u64, bool) {
    let (mut quotient, mut rest, divisor) = (0u64, a, (high(b) >> 4) + 1);
    // Each digit is estimated from the leading bits and is never too large, so the rest stays below twice `b`.
    for _ in 0..4 {
        let digit = (low(rest >> 22) / divisor) as u64;
        (quotient, rest) = ((quotient << 14) + digit, (rest << 14) - digit * b);
    }
    (quotient + (rest >= b) as u64, (rest != 0) & (rest != b))
}

fn soft_div(a: f64, b: f64) -> f64 {
    let ((first, a_exponent), (second, b_exponent)) = (unpack(a), unpack(b));
    let (digits, inexact) = long_quotient(first, second);
    let negative = (high(a) ^ high(b)) >> 31 == 1;
    let quotient = pack(negative, digits | inexact as u64, a_exponent - b_exponent - 56);
    if is_nan(a) | is_nan(b) | (is_zero(a) & is_zero(b)) | !(a.is_finite() | b.is_finite()) {
        f64::NAN
    } else if is_zero(b) | !a.is_finite() {
        negated_if(f64::INFINITY, negative)
    } else if b.is_finite() {
        quotient
    } else {
        negated_if(0.0, negative)
    }
}

fn soft_sqrt(x: f64) -> f64 {
    let (mantissa, exponent) = unpack(x);
    let square = mantissa << (exponent & 1);
    // `f32` gives some 20 bits of the root, and each of two Newton steps doubles them.
    let estimate: u32 = cast_in_range((high(square << 8) as f32).sqrt() * 65536.0);
    let first = ((estimate as u64) << 22).max(1 << 52).min((1 << 53) - 1);
    let second = ((first + (long_quotient(square, first).0 >> 4)) >> 1).max(1 << 52).min((1 << 53) - 1);
    let above = ((second << 4) + long_quotient(square, second).0) >> 1;
    let rest = (square << 60) - above * above;
    let digits = (above - (high(rest) >> 31) as u64) | (rest != 0) as u64;
    let root = pack(false, digits, (exponent >> 1) - 30);
    if is_zero(x) { x } else if x.is_sign_negative() { f64::NAN } else if x.is_finite() { root } else { x }
}

fn soft_trunc(x: f64) -> f64 {
    let exponent = (high(x) >> 20 & 0x7ff) as i32 - 1023;
    let fraction = if exponent < 0 { u64::MAX >> 1 } else { ((1u64 << 52) - 1) >> exponent.min(52) };
    f64::from_bits(x.to_bits() & !fraction)
}

fn soft_floor(x: f64) -> f64 {
    let whole = x.trunc();
    if x < whole { whole - 1.0 } else { whole }
}

fn soft_ceil(x: f64) -> f64 { -(-x).floor() }

fn soft_round_ties_even(x: f64) -> f64 {
    let magic = 1.0 / f64::EPSILON;
    if x.abs() < magic { (x.abs() + magic - magic).copysign(x) } else { x }
}

fn soft_float_cast<A: AnyFloat, B: AnyFloat>(x: A) -> B {
    let (mantissa, exponent) = unpack(x);
    let converted = pack(x.is_sign_negative(), mantissa, exponent);
    if x.is_finite() { converted } else if is_nan(x) { B::NAN } else { negated_if(B::INFINITY, x.is_sign_negative()) }
}

fn soft_from_integer<I: AnyInteger, F: AnyFloat>(x: I) -> F { pack(is_below_zero(x), magnitude(x), 0) }

/// For a float within the integer's range.
fn soft_to_integer<F: AnyFloat, I: AnyInteger>(x: F) -> I {
    let (mantissa, exponent) = unpack(x);
    signed_as(if exponent >= 0 { mantissa << exponent } else { mantissa >> (-exponent).min(63) }, x.is_sign_negative())
}
