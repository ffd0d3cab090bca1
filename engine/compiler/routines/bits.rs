// Taking numbers apart and putting them together.

fn opaque<T: AnyFloat>(x: T) -> T { builtin!(opaque, x) }
fn low<T: AnyNumber>(wide: T) -> u32 { builtin!(low, wide) }
fn high<T: AnyNumber>(wide: T) -> u32 { builtin!(high, wide) }
fn join<T: AnyNumber>(low: u32, high: u32) -> T { builtin!(join, low, high) }
fn cast_in_range<F: AnyFloat, I: AnyInteger>(x: F) -> I { builtin!(cast_in_range, x) }
fn is_double<T: AnyFloat>() -> bool { T::MANTISSA_DIGITS == 53 }
fn either<T: AnyFloat>(single: f64, double: f64) -> T { (if is_double::<T>() { double } else { single }) as T }

/// The 32 bits that hold the sign and the exponent, and how many of them hold the fraction.
fn top<T: AnyFloat>(x: T) -> u32 { if is_double::<T>() { high(x) } else { (x as f32).to_bits() } }
fn top_fraction<T: AnyFloat>() -> u32 { (T::MANTISSA_DIGITS - 1) % 32 }
fn bottom<T: AnyFloat>(x: T) -> u32 { if is_double::<T>() { low(x) } else { 0 } }
fn from_words<T: AnyFloat>(bottom: u32, top: u32) -> T { if is_double::<T>() { join(bottom, top) } else { f32::from_bits(top) as T } }

fn is_nan<T: AnyFloat>(x: T) -> bool { (top(x) & 0x7fff_ffff | bottom(x).min(1)) > top(T::INFINITY) }
fn is_zero<T: AnyFloat>(x: T) -> bool { top(x) << 1 | bottom(x) == 0 }
fn negated_if<T: AnyFloat>(x: T, negate: bool) -> T { from_words(bottom(x), top(x) ^ (negate as u32) << 31) }

/// For `n` in the normal range.
fn two_to<T: AnyFloat>(n: i32) -> T { from_words(0, ((n + T::MAX_EXP - 1) as u32) << top_fraction::<T>()) }

/// The nearest whole number, as a float and as an integer. `x` must be below 2²² in size, or 2³¹ for `f64`.
fn nearest<T: AnyFloat>(x: T) -> (T, i32) {
    let magic = 1.5 as T / T::EPSILON;
    let shifted = opaque(x + magic);
    (opaque(shifted - magic), (if is_double::<T>() { low(shifted) } else { top(shifted) - top(magic) }) as i32)
}

/// A nonzero finite `x` is ± `mantissa` · 2^`exponent`, with the mantissa's leading bit at place 52.
fn unpack<T: AnyFloat>(x: T) -> (u64, i32) {
    let places = top_fraction::<T>();
    let field = (top(x) << 1 >> (places + 1)) as i32;
    let upper = top(x) & ((1 << places) - 1) | ((field != 0) as u32) << places;
    let raw: u64 = if is_double::<T>() { join(low(x), upper) } else { upper as u64 };
    let shift = raw.leading_zeros() - 11;
    (raw << shift, field.max(1) - (T::MAX_EXP - 1) - (T::MANTISSA_DIGITS as i32 - 1) - shift as i32)
}

/// Shifts right, and sets the last bit if any bit was lost.
fn shift_sticky(bits: u64, count: u32) -> u64 {
    let kept = bits >> count.min(63);
    kept | (kept << count.min(63) != bits) as u64
}

/// The float nearest to ± `mantissa` · 2^`exponent`. An inexact mantissa has two spare bits, the last of them sticky.
fn pack<T: AnyFloat>(negative: bool, mantissa: u64, exponent: i32) -> T {
    let zeros = mantissa.leading_zeros();
    let field = exponent + 63 - zeros as i32 + T::MAX_EXP - 1;
    let extended = shift_sticky(mantissa << zeros, 62 - T::MANTISSA_DIGITS + (1 - field).max(0) as u32);
    let rounded = (extended + (1 + (low(extended) >> 2 & 1)) as u64) >> 2;
    // The leading bit, and a carry out of the rounding, add to the exponent's field.
    let base = ((field.max(1) - 1) as u32) << top_fraction::<T>();
    let finite: T = if is_double::<T>() { from_words(low(rounded), high(rounded) + base) } else { from_words(0, low(rounded) + base) };
    negated_if(if zeros == 64 { T::ZERO } else if field >= 2 * T::MAX_EXP - 1 { T::INFINITY } else { finite }, negative)
}

// Comparisons for drivers that assume that NaN never occurs.
fn guarded_eq<T: AnyFloat>(a: T, b: T) -> bool { !is_nan(a) & (top(a) == top(b)) & (bottom(a) == bottom(b)) | is_zero(a) & is_zero(b) }
fn guarded_ne<T: AnyFloat>(a: T, b: T) -> bool { !guarded_eq(a, b) }
fn guarded_lt<T: AnyFloat>(a: T, b: T) -> bool { (a < b) & !is_nan(a) & !is_nan(b) }
fn guarded_le<T: AnyFloat>(a: T, b: T) -> bool { (a <= b) & !is_nan(a) & !is_nan(b) }

// The first choice of these two is one instruction of x86.
fn float_min<T: AnyFloat>(a: T, b: T) -> T { let less = if b < a { b } else { a }; if a.is_nan() { b } else { less } }
fn float_max<T: AnyFloat>(a: T, b: T) -> T { let more = if b > a { b } else { a }; if a.is_nan() { b } else { more } }
fn float_minimum<T: AnyFloat>(a: T, b: T) -> T { if (b < a) | b.is_nan() { b } else { a } }
fn float_maximum<T: AnyFloat>(a: T, b: T) -> T { if (b > a) | b.is_nan() { b } else { a } }

/// For targets whose own conversion is defined only within the integer's range.
fn saturating_cast<F: AnyFloat, I: AnyInteger>(x: F) -> I {
    let limit = two_to::<F>(I::MAX.count_ones() as i32);
    let is_large = top(x) & 0x7fff_ffff >= top(limit);
    if is_nan(x) | (x.is_sign_negative() & (I::MIN == I::ZERO)) {
        I::ZERO
    } else if is_large {
        if x.is_sign_negative() { I::MIN } else { I::MAX }
    } else {
        cast_in_range(x)
    }
}

fn from_half<Bits: AnyInteger, T: AnyFloat>(bits: Bits) -> T {
    let (sign, size) = ((bits as u32 & 0x8000) << 16, bits as u32 & 0x7fff);
    let subnormal = (size as i32 as f32 * 5.9604645e-8).to_bits();
    let rebiased = (size << 13) + if size >= 0x7c00 { 224 << 23 } else { 112 << 23 };
    f32::from_bits(sign | if size < 0x400 { subnormal } else { rebiased }) as T
}
