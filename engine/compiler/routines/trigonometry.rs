// Circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

fn half_pi<T: AnyFloat>() -> (T, T) { pair(FRAC_PI_2, 6.123233995736766e-17) }

/// `size` is so many quarter turns, plus a pair of at most π/4.
fn quarter_turns<T: AnyFloat>(size: T) -> (i32, (T, T)) {
    // π/2 in pieces of half a float's digits, so that their products with the number of turns are exact.
    let pieces: (T, T, T, T) = (
        either(1.5703125, 1.5707963109016418),
        either(0.0004837512969970703, 1.5893254712295857e-08),
        either(7.549533620476723e-08, 6.123233601181349e-17),
        either(2.563344151594519e-12, 3.9455541665632055e-24),
    );
    let (whole, turns) = nearest(size * FRAC_2_PI as T);
    let (head, tail) = exact_sum(opaque(size - whole * pieces.0) - whole * pieces.1, -whole * pieces.2);
    if (size > either(4096.0, 67108864.0)) & size.is_finite() { many_turns(size) } else { (turns, (head, tail - whole * pieces.3)) }
}

/// The same for a large angle, from the 128 bits of 2/π that decide the turns modulo four and their fraction.
fn many_turns<T: AnyFloat>(size: T) -> (i32, (T, T)) {
    let (mantissa, exponent) = unpack(size);
    let last_bit = (exponent + 126) as u32;
    let (mut upper, mut lower, mut next) = (0u64, 0u64, 0u32);
    for word in 0..if is_double::<T>() { 35 } else { 7 } {
        let bits = word_of_two_over_pi::<T>(word);
        if word <= last_bit / 32 {
            (upper, lower, next) = (join(high(lower), low(upper)), join(next, low(lower)), bits);
        }
    }
    let shift = last_bit % 32;
    let (upper, lower) = (upper << shift | lower >> 1 >> (63 - shift), lower << shift | (next >> 1 >> (31 - shift)) as u64);
    let (carry, beyond) = full_product(mantissa, lower);
    let turns = mantissa * upper + carry;
    // The fraction, from −½ to ½, in parts that any float holds exactly.
    let fraction = turns << 2;
    let first = (high(fraction) as i32 >> 10) as T * two_to(-22);
    let second = (low(fraction >> 20) & 0x3f_ffff) as i32 as T * two_to(-44);
    let third = (low(fraction) & 0xf_ffff) as i32 as T * two_to(-64);
    let fourth = (high(beyond) >> 10) as i32 as T * two_to(-84);
    let (head, tail) = exact_sum(first, second);
    (((high(turns) + (1 << 29)) >> 30) as i32, pair_product(exact_sum(head, tail + (third + fourth)), half_pi()))
}

fn word_of_two_over_pi<T: AnyFloat>(word: u32) -> u32 {
    if is_double::<T>() && word >= 7 {
        match word {
            7 => 0xdebbc561, 8 => 0xb7246e3a, 9 => 0x424dd2e0, 10 => 0x06492eea, 11 => 0x09d1921c, 12 => 0xfe1deb1c,
            13 => 0xb129a73e, 14 => 0xe88235f5, 15 => 0x2ebb4484, 16 => 0xe99c7026, 17 => 0xb45f7e41, 18 => 0x3991d639,
            19 => 0x835339f4, 20 => 0x9c845f8b, 21 => 0xbdf9283b, 22 => 0x1ff897ff, 23 => 0xde05980f, 24 => 0xef2f118b,
            25 => 0x5a0a6d1f, 26 => 0x6d367ecf, 27 => 0x27cb09b7, 28 => 0x4f463f66, 29 => 0x9e5fea2d, 30 => 0x7527bac7,
            31 => 0xebe5f17b, 32 => 0x3d0739f7, 33 => 0x8a5292ea,
            _ => 0x6bfb5fb1,
        }
    } else {
        match word {
            0 => 0xa2f9836e, 1 => 0x4e441529, 2 => 0xfc2757d1, 3 => 0xf534ddc0, 4 => 0xdb629599, 5 => 0x3c439041,
            _ => 0xfe5163ab,
        }
    }
}

fn sine_and_cosine<T: AnyFloat>((head, tail): (T, T)) -> (T, T) {
    let (z, half) = (head * head, 0.5 as T);
    let sine = head + opaque(head * z * sin_series(z) + (tail - tail * z * half));
    (sine, T::ONE - opaque(z * half - (z * z * cos_series(z) - head * tail)))
}

/// The sine of `x`, or with one extra quarter turn its cosine.
fn turned_sine<T: AnyFloat>(x: T, extra: i32) -> T {
    let (turns, angle) = quarter_turns(x.abs());
    let (turns, (sine, cosine)) = (turns + extra, sine_and_cosine(angle));
    let result = negated_if(if turns & 1 == 0 { sine } else { cosine }, (turns & 2 != 0) != (x.is_sign_negative() & (extra == 0)));
    if x.is_finite() { result } else { T::NAN }
}

fn sin<T: AnyFloat>(x: T) -> T { turned_sine(x, 0) }
fn cos<T: AnyFloat>(x: T) -> T { turned_sine(x, 1) }

/// Where a kernel takes both of one angle.
fn sin_with_cos<T: AnyFloat>(x: T) -> (T, T) {
    let (turns, angle) = quarter_turns(x.abs());
    let (sine, cosine) = sine_and_cosine(angle);
    let (sine, cosine) = if turns & 1 == 0 { (sine, cosine) } else { (cosine, sine) };
    let (sine, cosine) = (negated_if(sine, (turns & 2 != 0) != x.is_sign_negative()), negated_if(cosine, (turns + 1) & 2 != 0));
    if x.is_finite() { (sine, cosine) } else { (T::NAN, T::NAN) }
}

fn tan<T: AnyFloat>(x: T) -> T {
    let (turns, angle) = quarter_turns(x.abs());
    let (sine, cosine) = sine_and_cosine(angle);
    let (above, below) = if turns & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    if x.is_finite() { negated_if(refined_quotient(above, below), x.is_sign_negative()) } else { T::NAN }
}

/// WebGPU's division may be off by 2.5 units in the last place; this one, by little more than half.
fn refined_quotient<T: AnyFloat>(a: T, b: T) -> T {
    let first = opaque(a / b);
    let back = pair_product((first, T::ZERO), (b, T::ZERO));
    first + opaque(opaque(a - back.0) - back.1) / b
}

/// The arcsine of `size` if that is small, and otherwise half of its arccosine.
fn inverse_sine<T: AnyFloat>(size: T) -> (T, bool) {
    let is_small = size <= 0.5 as T;
    let z = if is_small { size * size } else { opaque(T::ONE - size) * 0.5 as T };
    let s = if is_small { size } else { z.sqrt() };
    (if size <= T::ONE { opaque(s + s * z * asin_series(z)) } else { T::NAN }, is_small)
}

/// So many right angles, plus `angle`.
fn right_angles_plus<T: AnyFloat>(count: T, angle: T) -> T {
    count * half_pi::<T>().0 + opaque(count * half_pi::<T>().1 + angle)
}

fn asin<T: AnyFloat>(x: T) -> T {
    let (angle, is_small) = inverse_sine(x.abs());
    (if is_small { angle } else { right_angles_plus(T::ONE, -(angle + angle)) }).copysign(x)
}

fn acos<T: AnyFloat>(x: T) -> T {
    let (angle, is_small) = inverse_sine(x.abs());
    let count = if is_small { T::ONE } else if x.is_sign_negative() { 2 as T } else { T::ZERO };
    right_angles_plus(count, (if is_small { -angle } else { angle + angle }) * T::ONE.copysign(x))
}

fn atan<T: AnyFloat>(x: T) -> T { atan2(x, T::ONE) }

fn atan2<T: AnyFloat>(y: T, x: T) -> T {
    let (mut rise, mut run) = (y.abs(), x.abs());
    if !(x.is_finite() & y.is_finite()) {
        (rise, run) = (y.is_infinite() as i32 as T, x.is_infinite() as i32 as T);
    } else if is_zero(y) {
        run = T::ONE;
    }
    // Scaled so that the sum cannot overflow, nor the products that refine the quotient underflow.
    let larger = rise.max(run);
    let scale = if larger > two_to(100) { two_to(-4) } else if larger < two_to(-40) { two_to(80) } else { T::ONE };
    let (rise, run) = (opaque(rise * scale), opaque(run * scale));
    let (count, above, below) = if rise <= 0.6 as T * run {
        (T::ZERO, rise, run)
    } else if run <= 0.6 as T * rise {
        (T::ONE, -run, rise)
    } else {
        (0.5 as T, opaque(rise - run), opaque(rise + run))
    };
    let t = refined_quotient(above, below);
    let angle = t + t * (t * t) * atan_series(t * t);
    let backwards = x.is_sign_negative();
    let result = right_angles_plus(if backwards { 2 as T - count } else { count }, negated_if(angle, backwards));
    if is_nan(x) | is_nan(y) { T::NAN } else { result.copysign(y) }
}
