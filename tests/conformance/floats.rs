//! Float operations whose results Rust defines exactly, on special values too.

use squall::prelude::*;

const SPECIAL: [f64; 22] = [
    0.0,
    -0.0,
    0.5,
    -1.0,
    1.5,
    2.5,
    -2.5,
    0.49999997,
    3.0,
    255.9,
    -129.0,
    65536.5,
    1e10,
    2147483648.0,
    -2147483904.0,
    4294967296.0,
    9.3e18,
    -1e19,
    3e38,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn flags<T: Float>(a: T, b: T) -> u32 {
    let tests = [
        a < b,
        a <= b,
        a > b,
        a >= b,
        a == b,
        a != b,
        !(a < b),
        a.is_nan(),
        a.is_finite(),
        a.is_infinite(),
        a.is_normal(),
    ];
    let mut bits = 0;
    for test in tests {
        bits = bits << 1 | test as u32;
    }
    bits
}

fn exact<T: Float>(a: T, b: T) -> [T; 8] {
    [a.min(b), a.max(b), maximum(a, b), a % b, a.mul_add(b, -a), a.abs(), T::ONE.copysign(a.min(T::ONE)), a.signum()]
}

fn rounded<T: Float>(a: T) -> [T; 6] {
    [a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.clamp(-T::ONE, T::from_f32(3.0))]
}

#[kernel]
pub fn singles(
    #[input(zeros(484))] tests: &mut [u32],
    #[input(zeros(484, 8))] pairs: &mut [[f32; 8]],
    #[input(zeros(22, 6))] whole: &mut [[f32; 6]],
    #[input(zeros(22, 8))] casts: &mut [[i64; 8]],
) {
    for i in parallel(0..tests.len()) {
        let (a, b) = (SPECIAL[i / 22] as f32, SPECIAL[i % 22] as f32);
        (tests[i], pairs[i]) = (flags(a, b), exact(a, b));
    }
    for i in parallel(0..casts.len()) {
        let a = SPECIAL[i] as f32;
        whole[i] = rounded(if a.is_finite() { a } else { 0.0 });
        casts[i] = [
            a as u8 as i64,
            a as i8 as i64,
            a as u16 as i64,
            a as i16 as i64,
            a as u32 as i64,
            a as i32 as i64,
            a as u64 as i64,
            a as i64,
        ];
    }
}

#[kernel]
pub fn doubles(
    #[input(zeros(484))] tests: &mut [u32],
    #[input(zeros(484, 8))] pairs: &mut [[f64; 8]],
    #[input(zeros(22, 6))] whole: &mut [[f64; 6]],
    #[input(zeros(22, 8))] casts: &mut [[i64; 8]],
) {
    for i in parallel(0..tests.len()) {
        let (a, b) = (SPECIAL[i / 22], SPECIAL[i % 22]);
        (tests[i], pairs[i]) = (flags(a, b), exact(a, b));
    }
    for i in parallel(0..casts.len()) {
        let a = SPECIAL[i];
        whole[i] = rounded(a);
        casts[i] = [
            a as u8 as i64,
            a as i8 as i64,
            a as u16 as i64,
            a as i16 as i64,
            a as u32 as i64,
            a as i32 as i64,
            a as u64 as i64,
            a as i64,
        ];
    }
}

#[kernel]
pub fn doubles_round_at_every_size(#[input(zeros(864, 6))] whole: &mut [[f64; 6]]) {
    for i in parallel(0..whole.len()) {
        let size = ((1_u64 << (i / 16)) - 1) as f64 + (i % 8) as f64 * 0.25;
        whole[i] = rounded(if i % 16 < 8 { size } else { -size });
    }
}

#[kernel]
pub fn doubles_are_not_rearranged(#[input(normal(40))] x: &[f64], #[input(zeros(40, 5))] out: &mut [[f64; 5]]) {
    for i in parallel(0..x.len()) {
        let (tiny, wild) = (x[i] * 0.000244140625, SPECIAL[i % 22]);
        out[i] = [(x[i] + 1e15) - 1e15, ((1.0 + tiny) - 1.0) - tiny, x[i] / 3.0, wild * 0.0, wild - wild];
    }
}

#[kernel]
pub fn halves(#[input(normal(301))] x: &mut [f16], #[input(zeros(301, 3))] out: &mut [[u16; 3]]) -> f16 {
    for i in parallel(0..x.len()) {
        let scaled = f16::from_f32(x[i].to_f32() * 2.0_f32.powi(i as i32 % 45 - 26));
        out[i] =
            [scaled.to_bits(), (x[i] * x[i] - f16::ONE).to_bits(), (scaled < x[i]) as u16 + 2 * (-x[i] == x[i]) as u16];
        x[i] += f16::from_f32(0.1);
    }
    x[0]
}

fn functions<T: Float>(x: T) -> [T; 8] {
    [x.exp(), x.abs().ln(), x.sin(), x.cos(), x.abs().sqrt(), x.atan(), x.abs().powf(x), erf(x)]
}

/// Tolerance: 1e-6
#[kernel]
pub fn single_functions(#[input(normal(50))] x: &[f32], #[input(zeros(50, 8))] out: &mut [[f32; 8]]) {
    for i in parallel(0..x.len()) {
        out[i] = functions(x[i]);
    }
}

/// Tolerance: 1e-14
#[kernel]
pub fn double_functions(#[input(normal(50))] x: &[f64], #[input(zeros(50, 3))] out: &mut [[f64; 3]]) {
    for i in parallel(0..x.len()) {
        out[i] = [x[i].exp(), x[i].abs().ln_1p(), x[i].cbrt()];
    }
}

/// Tolerance: 1e-3
#[kernel(fast_math)]
pub fn fast_functions(#[input(uniform(50))] x: &[f32], #[input(zeros(50, 8))] out: &mut [[f32; 8]]) {
    for i in parallel(0..x.len()) {
        out[i] = functions(x[i].max(0.1).mul_add(2.0, 0.5));
    }
}

/// Tolerance: 1e-6
#[kernel]
pub fn sine_with_cosine(#[input(zeros(22, 4))] out: &mut [[f64; 4]]) {
    for i in parallel(0..out.len()) {
        let (double, single) = (SPECIAL[i], SPECIAL[i] as f32);
        let (cosine, sine) = (single.cos(), single.sin());
        out[i] = [double.sin(), double.cos(), sine as f64, cosine as f64];
    }
}

/// A fused or reassociated operation would change some of these bits.
#[kernel(exact)]
pub fn rustcs_roundings(
    #[input(normal(300, 3))] x: &[[f32; 3]],
    #[input(zeros(300, 4))] singles: &mut [[f32; 4]],
    #[input(zeros(300))] doubles: &mut [f64],
) {
    for i in parallel(0..x.len()) {
        let [a, b, c] = x[i];
        singles[i] = [a * b + c, (a + 1000.0) - 1000.0, a / b, c.abs().sqrt()];
        doubles[i] = (a as f64 / 3.0) * (b as f64 / 7.0) - c as f64;
    }
}
