//! Enums, references that are chosen at run time, wide integers, and the methods of slices.
#![allow(clippy::all, reason = "odd forms are the point")]

use squall::prelude::*;

#[derive(Clone, Copy)]
enum Shape {
    Point,
    Disc(u32),
    Box { width: u32, height: u32 },
}

#[derive(Debug, PartialEq)]
enum Problem {
    Empty,
    TooLarge(u32),
}

impl From<std::num::TryFromIntError> for Problem {
    fn from(_: std::num::TryFromIntError) -> Self {
        Problem::TooLarge(0)
    }
}

impl TryFrom<Shape> for u8 {
    type Error = Problem;

    fn try_from(shape: Shape) -> Result<u8, Problem> {
        let area = match shape {
            Shape::Point | Shape::Disc(0) | Shape::Box { width: 0, .. } => return Err(Problem::Empty),
            Shape::Disc(size @ 30..) | Shape::Box { height: size @ 30.., .. } => Err(Problem::TooLarge(size))?,
            Shape::Disc(radius) => 3 * radius * radius,
            Shape::Box { width, height } => width * height,
        };
        Ok(area.try_into()?)
    }
}

static NAMED: [(&str, &[u32]); 2] = [("short", &[1]), ("longer", &[2, 3, 4])];

#[kernel]
pub fn enums(#[input(integers(0, 40, 50))] x: &[u32], #[input(zeros(50))] out: &mut [u32]) {
    for i in parallel(0..x.len()) {
        let mut shapes = [Shape::Point, Shape::Disc(x[i]), Shape::Box { width: i as u32 % 9, height: x[i] }];
        if let Shape::Disc(radius) = &mut shapes[i % 2] {
            *radius /= 2;
        }
        let (name, numbers) = NAMED[i % 2];
        out[i] = match u8::try_from(shapes[i % 3]) {
            Ok(area) => area.into(),
            Err(Problem::TooLarge(size)) => 1000 + size,
            Err(problem) => (problem == Problem::Empty) as u32 + name.len() as u32 * numbers.iter().sum::<u32>(),
        };
    }
}

struct Pair<'p> {
    near: &'p [i32],
    far: &'p [i32],
}

fn summary(mut values: &[i32]) -> i32 {
    let mut total = 0;
    loop {
        values = match values {
            [] => return total,
            [0, ..] | [.., 0] => return -total,
            [only] => return total + only,
            [first, middle @ .., last] => {
                total += first * last;
                middle
            }
        };
    }
}

#[kernel]
pub fn chosen_references(
    #[input(integers(-9, 9, 21))] a: &[i32],
    #[input(integers(-9, 9, 8))] b: &[i32],
    #[input(zeros(21))] even: &mut [i32],
    #[input(zeros(21))] odd: &mut [i32],
) {
    for i in parallel(0..a.len()) {
        let local = [i as i32, 5, -2];
        let pair = if a[i] > 0 { Pair { near: a, far: &local } } else { Pair { near: &b[i % 4..], far: &[7, 8] } };
        let (mut left, mut right) = (1, 2);
        *(if i % 3 == 0 { &mut left } else { &mut right }) += summary(pair.near);
        let largest = pair.far.iter().chain(b).max().unwrap();
        let is_nine = matches!(b.get(i), Some(&3) | Some(&(5..)));
        let target = if i % 2 == 0 { &mut *even } else { &mut *odd };
        target[i] = left * 1000 + right + largest + is_nine as i32;
    }
}

#[kernel]
pub fn taking_turns(
    #[input(5)] steps: u32,
    #[input(arange(40))] first: &mut [u32],
    #[input(zeros(40))] second: &mut [u32],
) {
    let (mut now, mut next) = (first, second);
    for _ in 0..steps {
        for i in parallel(1..now.len()) {
            next[i] = now[i - 1] + now[i];
        }
        std::mem::swap(&mut now, &mut next);
    }
    now[0] = 99;
}

#[kernel]
pub fn wide_integers(#[input(integers(0, 4000000000, 17))] x: &[u64], #[input(zeros(17, 8))] out: &mut [[u64; 8]]) {
    for (i, out) in parallel(out.iter_mut().enumerate()) {
        let a = (x[i].wrapping_mul(0x9e37_79b9_7f4a_7c15) as u128).pow(2) + 1;
        let b = -(x[i] as i128) * (1 << (5 * i)) + 3;
        let fold = |value: u128| (value >> 64) as u64 ^ (value as u64).rotate_left(7);
        *out = [
            (a % 0xffff_ffff_0000_0001) as u64,
            fold((a as i128 / b) as u128),
            fold((b >> (7 * i)) as u128 ^ a << (8 * i)),
            (a as f64).to_bits() ^ (b as f32).to_bits() as u64,
            fold((b as f64 * 1e9) as i128 as u128),
            (a.leading_zeros() + b.count_ones() * 256) as u64 + (b < -(1 << 70)) as u64,
            fold(a.checked_add(u128::MAX / 2).unwrap_or(5)),
            fold(b.unsigned_abs().max(340_282_366_920_938_463_463_374_607_431_768_211_455 >> 60)),
        ];
    }
}

/// Digits that are nearly empty or nearly full make long division guess too high.
#[kernel]
pub fn wide_division(#[input(zeros(4096, 4))] out: &mut [[u64; 4]]) {
    const DIGITS: [u32; 8] = [0, 1, 0x1234_5677, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, 0xffff_fffe, 0xffff_ffff];
    for (i, out) in parallel(out.iter_mut().enumerate()) {
        let digit = |place: usize| u128::from(DIGITS[(i >> (3 * place)) % 8]);
        let number = digit(2) << 96 | digit(3) << 64 | digit(1) << 32 | digit(0);
        let divisor = (digit(0) << 32 | digit(1)).max(1);
        let [quotient, rest] = [number / divisor, number % divisor];
        *out = [quotient as u64, (quotient >> 64) as u64, rest as u64, (number % (divisor << 17)) as u64];
    }
}

/// The same for a device that has only 32 bits.
#[kernel]
pub fn long_division(#[input(zeros(4096, 4))] out: &mut [[u64; 4]]) {
    const DIGITS: [u16; 8] = [0, 1, 0x1235, 0x7fff, 0x8000, 0x8001, 0xfffe, 0xffff];
    for (i, out) in parallel(out.iter_mut().enumerate()) {
        let digit = |place: usize| u64::from(DIGITS[(i >> (3 * place)) % 8]);
        let number = digit(2) << 48 | digit(3) << 32 | digit(1) << 16 | digit(0);
        let short = (digit(0) << 16 | digit(1)).max(1);
        let long = short << (i % 33) | digit(3);
        *out = [number / short, number % short, number / long, number % long];
    }
}

#[kernel]
pub fn slices(#[input(integers(0, 50, 40))] x: &[u32], #[input(zeros(9, 12))] out: &mut [[u32; 12]]) {
    for (i, out) in parallel(out.iter_mut().enumerate()) {
        let digest = |values: &[u32]| values.iter().fold(0_u32, |total, v| total.wrapping_mul(31).wrapping_add(*v));
        let mut all: [u32; 30] = x[i..i + 30].try_into().unwrap();
        all[..22 + i].sort_unstable();
        let mut keyed: [(u32, usize); 7] = std::array::from_fn(|k| (x[i + k] % 3, k));
        keyed.sort_by_key(|pair| std::cmp::Reverse(pair.0));
        let mut floats = keyed.map(|(key, at)| key as f32 - at as f32 * 0.5);
        floats.sort_unstable_by(f32::total_cmp);
        let sorted = &all[..22];
        out[0] = digest(&all);
        out[1] = digest(&keyed.map(|(_, at)| at as u32));
        out[2] = floats[3].to_bits();
        out[3] = sorted.partition_point(|v| *v < 25) as u32;
        out[4] = sorted.binary_search(&x[i]).unwrap_or_else(|at| at + 100) as u32;
        out[5] =
            sorted.is_sorted() as u32 + 2 * x.contains(&(i as u32)) as u32 + 4 * (x[i..].starts_with(&x[2..4])) as u32;
        all.rotate_left(i);
        all.copy_within(2..9, i);
        let (front, back) = all.split_at_mut(10);
        front.swap_with_slice(&mut back[..10]);
        back[12..].fill(i as u32);
        out[6] = digest(&all);
        let (pairs, rest) = x[i..].as_chunks::<2>();
        out[7] = pairs.iter().map(|[a, b]| a * b).sum::<u32>() + rest.len() as u32 + digest(&pairs.as_flattened()[..3]);
        out[8] =
            x.get(5 * i..=5 * i + 1).map_or(0, digest) + x.split_last().map_or(0, |(last, others)| last + others[i]);
        out[9] = *all.select_nth_unstable(11).1;
        out[10] = u32::from_be_bytes(x[i].to_le_bytes()) + (x[..2] < x[i..i + 2]) as u32;
        out[11] =
            b"C6H12".iter().filter_map(|byte| (*byte as char).to_digit(10)).sum::<u32>() + size_of::<[f64; 3]>() as u32;
    }
}

/// Tolerance: 1e-12
#[kernel]
pub fn complex_numbers(
    #[input(normal(30, 2))] z: &[Complex<f64>],
    #[input(zeros(30, 2))] out: &mut [Complex<f64>],
) -> f64 {
    let mut total = Complex::ZERO;
    for i in parallel(0..z.len()) {
        out[i] = (2.0 * z[i].exp() - Complex::I).sqrt() / z[i].powi(-3) + z[i].ln().conj();
        total += z[i] * Complex::cis(i as f64);
    }
    total.norm()
}

/// Tolerance: 1e-4
#[kernel]
pub fn matrices(#[input(uniform(12, 4, 4))] m: &[Mat4], #[input(zeros(12, 4))] out: &mut [Vec4]) -> f32 {
    let mut total = Mat2::ZERO;
    for i in parallel(0..m.len()) {
        let whole = m[i] + Mat4::IDENTITY * 3.0;
        let corner = Mat3::from_fn(|row, column| whole[row][column]);
        out[i] = whole.inverse() * whole.transpose() * Vec4::new(1.0, corner.determinant(), corner.trace(), 2.0);
        total += Mat2::from_rows([[whole[0][0], 1.0], [whole[1][2], 2.0]]);
    }
    total.determinant()
}

/// Tolerance: 1e-15
#[kernel]
pub fn complementary_error(#[input(zeros(300))] scaled: &mut [f64]) {
    for i in parallel(0..scaled.len()) {
        let x = i as f64 * 0.0625 - 2.0;
        scaled[i] = erfc(x) * if x > 0.0 { (x * x).exp() * (1.0 + x) } else { 1.0 };
    }
}
