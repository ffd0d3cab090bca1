// Exponentials, logarithms, powers, hyperbolic functions and `erf`.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, SQRT_2};

/// ln 2, with so few digits in the first part that its product with an exponent is exact.
fn split_ln_2<T: AnyFloat>() -> (T, T) {
    (either(0.693145751953125, 0.6931471803691238), either(1.4286068203094173e-6, 1.9082149292705877e-10))
}

/// Beyond this, either way, `exp` is zero or infinite. NaN passes.
fn clamped<T: AnyFloat>(x: T) -> T {
    let limit: T = either(110.0, 750.0);
    let below = if x > limit { limit } else { x };
    if below < -limit { -limit } else { below }
}

/// exp(`x` + `tail`) is 2^n · (1 + q).
fn exp_parts<T: AnyFloat>(x: T, tail: T) -> (T, i32) {
    let ((whole, n), (lead, rest)) = (nearest(x * LOG2_E as T), split_ln_2::<T>());
    let r = opaque(opaque(x - whole * lead) + (tail - whole * rest));
    (opaque(r + r * r * exp_series(r)), n)
}

/// In two steps, so that `n` may be past the normal range.
fn scaled<T: AnyFloat>(x: T, n: i32) -> T { opaque(x * two_to(n >> 1)) * two_to(n - (n >> 1)) }

fn exp<T: AnyFloat>(x: T) -> T {
    let (q, n) = exp_parts(clamped(x), -T::ZERO);
    scaled(T::ONE + q, n)
}

fn exp2<T: AnyFloat>(x: T) -> T {
    let limit: T = either(160.0, 1100.0);
    let x = if x.abs() > limit { limit.copysign(x) } else { x };
    let (whole, n) = nearest(x);
    let r = opaque(x - whole) * LN_2 as T;
    scaled(T::ONE + opaque(r + r * r * exp_series(r)), n)
}

fn exp_m1<T: AnyFloat>(x: T) -> T {
    let (q, n) = exp_parts(clamped(x), -T::ZERO);
    let power = two_to::<T>(n.max(-100).min(100));
    if n == 0 { q.copysign(x) } else if n > 100 { scaled(T::ONE + q, n) } else { power * q + opaque(power - T::ONE) }
}

/// A positive finite `x` is 2^e · m, with m from √½ to √2.
fn ln_parts<T: AnyFloat>(x: T) -> (T, T) {
    let is_tiny = top(x) < top(T::MIN_POSITIVE);
    let x = if is_tiny { x * two_to(64) } else { x };
    let exponent = (top(x) - top((SQRT_2 / 2.0) as T)) as i32 >> top_fraction::<T>();
    let mantissa = from_words(bottom(x), top(x) - ((exponent as u32) << top_fraction::<T>()));
    ((exponent - if is_tiny { 64 } else { 0 }) as T, mantissa)
}

/// ln m is 2 atanh s, for s = (m − 1) / (m + 1). Only the correction to m − 1 bears the division's error.
fn ln_near_one<T: AnyFloat>(m: T) -> T {
    let f = opaque(m - T::ONE);
    let s = f / (m + T::ONE);
    let z = s * s;
    opaque(f - s * (f - z * ln_series(z)))
}

/// `result`, unless `x` is zero, negative, infinite or NaN.
fn logarithm_of<T: AnyFloat>(x: T, result: T) -> T {
    let special = if x == T::ZERO { T::NEG_INFINITY } else if x.is_sign_negative() { T::NAN } else { x };
    if (top(x) < top(T::INFINITY)) & (x != T::ZERO) { result } else { special }
}

fn ln<T: AnyFloat>(x: T) -> T {
    let ((exponent, mantissa), (lead, rest)) = (ln_parts(x), split_ln_2::<T>());
    logarithm_of(x, exponent * lead + opaque(exponent * rest + ln_near_one(mantissa)))
}

fn log2<T: AnyFloat>(x: T) -> T {
    let (exponent, mantissa) = ln_parts(x);
    logarithm_of(x, exponent + ln_near_one(mantissa) * LOG2_E as T)
}

/// Through a pair, so that powers of ten give whole numbers.
fn log10<T: AnyFloat>(x: T) -> T { logarithm_of(x, pair_product(ln_pair(x), pair(LOG10_E, 1.098319650216765e-17)).0) }

fn ln_1p<T: AnyFloat>(x: T) -> T {
    let sum = opaque(T::ONE + x);
    let lost = opaque(x - opaque(sum - T::ONE));
    if sum == T::ONE { x } else if (lost == T::ZERO) | (sum > two_to(60)) | !sum.is_finite() { sum.ln() } else { sum.ln() + lost / sum }
}

fn ln_pair<T: AnyFloat>(x: T) -> (T, T) {
    let ((exponent, m), (lead, rest)) = (ln_parts(x), split_ln_2::<T>());
    let (f, divisor) = (opaque(m - T::ONE), ordered_sum(T::ONE, m));
    let first = opaque(f / divisor.0);
    let back = pair_product((first, T::ZERO), divisor);
    let s = (first, opaque(opaque(f - back.0) - back.1) / divisor.0);
    let z = pair_product(s, s);
    let two_thirds = pair::<T>(2.0 / 3.0, 3.700743415417188e-17);
    let series = ordered_sum(two_thirds.0, two_thirds.1 + z.0 * ln_long_series(z.0));
    let cubic = pair_product(pair_product(z, s), series);
    let near_one = ordered_sum(s.0 + s.0, cubic.0);
    let whole = ordered_sum(exponent * lead, near_one.0);
    ordered_sum(whole.0, whole.1 + (near_one.1 + (s.1 + s.1 + cubic.1) + exponent * rest))
}

fn powf<T: AnyFloat>(x: T, y: T) -> T {
    let size = x.abs();
    let bounded = if y.abs() > two_to(100) { two_to::<T>(100).copysign(y) } else { y };
    let (head, tail) = pair_product(ln_pair(size), (bounded, T::ZERO));
    let (q, n) = exp_parts(clamped(head), if head.abs() < 1000 as T { tail } else { T::ZERO });
    let half = bounded * 0.5 as T;
    let (is_whole, is_even) = (bounded.trunc() == bounded, half.trunc() == half);
    let extreme = if is_zero(x) == y.is_sign_negative() { T::INFINITY } else { T::ZERO };
    let is_extreme = is_zero(x) | !x.is_finite();
    let result = negated_if(if is_extreme { extreme } else { scaled(T::ONE + q, n) }, x.is_sign_negative() & is_whole & !is_even);
    if is_zero(y) | (x == T::ONE) {
        T::ONE
    } else if is_nan(x) | is_nan(y) | (x.is_sign_negative() & !is_extreme & !is_whole) {
        T::NAN
    } else {
        result
    }
}

fn cbrt<T: AnyFloat>(x: T) -> T {
    let (exponent, mantissa) = ln_parts(x.abs());
    let (third, n) = nearest(exponent * (1.0 / 3.0) as T);
    let cube = mantissa * two_to(nearest(exponent - third * 3 as T).1);
    let near = opaque((cube.ln() * (1.0 / 3.0) as T).exp());
    let wrong_by = pair_product(pair_product((near, T::ZERO), (near, T::ZERO)), (near, T::ZERO));
    let root = near - (opaque(wrong_by.0 - cube) + wrong_by.1) / (near * near * 3 as T);
    if is_zero(x) | !x.is_finite() { x } else { (opaque(root) * two_to(n)).copysign(x) }
}

fn hypot<T: AnyFloat>(x: T, y: T) -> T {
    let field = ((top(x) << 1).max(top(y) << 1) >> (top_fraction::<T>() + 1)) as i32;
    let n = (field - (T::MAX_EXP - 1)).max(2 - T::MAX_EXP).min(T::MAX_EXP - 2);
    let (a, b) = (opaque(x * two_to(-n)), opaque(y * two_to(-n)));
    let length = opaque((a * a + b * b).sqrt()) * two_to(n);
    if x.is_infinite() | y.is_infinite() { T::INFINITY } else if is_nan(x) | is_nan(y) { T::NAN } else { length }
}

/// exp(`x`) / 2, which may be finite when exp(`x`) is not.
fn half_exp<T: AnyFloat>(x: T) -> T {
    let (q, n) = exp_parts(clamped(x), -T::ZERO);
    scaled(T::ONE + q, n - 1)
}

fn sinh<T: AnyFloat>(x: T) -> T {
    let (size, z) = (x.abs(), x * x);
    let half = half_exp(size);
    let large = if size > 40 as T { half } else { half - 0.25 as T / half };
    (if size < T::ONE { size + size * z * sinh_series(z) } else { large }).copysign(x)
}

fn cosh<T: AnyFloat>(x: T) -> T {
    let half = half_exp(x.abs());
    if x.abs() > 40 as T { half } else { half + 0.25 as T / half }
}

fn tanh<T: AnyFloat>(x: T) -> T {
    let (size, z) = (if x.abs() > 20 as T { 20 as T } else { x.abs() }, x * x);
    let large = T::ONE - 2 as T / ((size + size).exp() + T::ONE);
    (if size < 0.75 as T { size + size * z * tanh_series(z) } else { large }).copysign(x)
}

fn asinh<T: AnyFloat>(x: T) -> T {
    let (size, z) = (x.abs(), x * x);
    let is_huge = size > two_to(30);
    let result = (if is_huge { size - T::ONE } else { size + z / (T::ONE + (T::ONE + z).sqrt()) }).ln_1p();
    (if is_huge { result + LN_2 as T } else { result }).copysign(x)
}

fn acosh<T: AnyFloat>(x: T) -> T {
    let (t, is_huge) = (opaque(x - T::ONE), x > two_to(30));
    let result = (if is_huge { t } else { t + (t + t + t * t).sqrt() }).ln_1p();
    if x < T::ONE { T::NAN } else if is_huge { result + LN_2 as T } else { result }
}

fn atanh<T: AnyFloat>(x: T) -> T {
    let (size, twice) = (x.abs(), x.abs() + x.abs());
    let result = 0.5 as T * (twice + twice * size / opaque(T::ONE - size)).ln_1p();
    (if size < T::ONE { result } else if size == T::ONE { T::INFINITY } else { T::NAN }).copysign(x)
}

fn erf<T: AnyFloat>(x: T) -> T {
    let limit: T = either(4.0, 6.0);
    let size = if x.abs() > limit { limit } else { x.abs() };
    let large = T::ONE - (-size * size).exp() * erfc_series(3 as T / (size + 2 as T) - 0.7 as T);
    (if size < T::ONE { size + size * erf_series(size * size) } else { large }).copysign(x)
}
