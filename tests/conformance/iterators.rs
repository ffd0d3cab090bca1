//! Closures and iterators.
#![allow(clippy::all, reason = "odd forms are the point")]

use squall::prelude::*;

#[kernel]
pub fn chains(#[input(integers(-9, 9, 37))] x: &[i32], #[input(zeros(5, 24))] out: &mut [[i64; 24]]) {
    for (i, row) in parallel(out.iter_mut().enumerate()) {
        let x = &x[i..];
        let wide = || x.iter().map(|&v| i64::from(v));
        *row = [
            wide().sum(),
            wide().filter(|v| v % 2 != 0).take(6).product(),
            wide().zip(x.iter().skip(3)).map(|(a, b)| a * *b as i64).sum(),
            wide().rev().step_by(3).fold(0, |total, v| total * 3 + v),
            wide().enumerate().max_by_key(|&(_, v)| v).unwrap().0 as i64,
            wide().enumerate().min_by(|a, b| a.1.cmp(&b.1)).map_or(-1, |(at, _)| at as i64),
            x.iter().position(|v| *v > 6).map_or(-1, |at| at as i64),
            x.iter().rposition(|v| *v < -6).map_or(-1, |at| at as i64),
            x.windows(2).filter(|pair| pair[0] < pair[1]).count() as i64,
            x.chunks(5).map(|chunk| chunk.iter().copied().max().unwrap() as i64).sum(),
            x.chunks_exact(4).rev().flatten().take(7).fold(0, |total, v| total * 5 + *v as i64),
            x.chunks_exact(4).remainder().len() as i64,
            wide().take_while(|v| *v < 8).chain(std::iter::once(100)).chain(1..=3).sum(),
            wide().skip_while(|v| *v < 0).nth(2).unwrap_or_default(),
            wide()
                .scan(0, |sum, v| {
                    *sum += v;
                    (*sum < 20).then_some(*sum)
                })
                .last()
                .unwrap_or(0),
            (0..4).flat_map(|a| (a..5).map(move |b| a * b + i as i64)).sum(),
            wide().filter_map(|v| u8::try_from(v).ok()).map(i64::from).sum(),
            x.iter().any(|&v| v == 3) as i64 + 2 * x.iter().all(|v| v.abs() < 9) as i64,
            wide().cycle().skip(40).take(9).sum(),
            (1..).zip(x).find(|&(n, &v)| n > 3 && v > 0).map_or(0, |(n, _)| n),
            std::iter::successors(Some(i as i64 + 7), |&n| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 }))
                .count() as i64,
            wide().try_fold(0_i8, |sum, v| sum.checked_add(9 * v as i8)).map_or(1000, i64::from),
            wide().reduce(i64::max).unwrap() * 100 + wide().min().unwrap(),
            (0..20)
                .step_by(3)
                .rev()
                .skip(i)
                .filter(|n| n % 2 == 0)
                .rev()
                .fold(0, |total, n: i32| total * 20 + n as i64),
        ];
    }
}

#[kernel]
pub fn one_by_one(#[input(integers(0, 4, 23))] x: &[u32], #[input(zeros(16))] out: &mut [u32]) {
    let mut items = x.iter().copied().peekable();
    let mut runs = 0;
    while let Some(first) = items.next() {
        while items.next_if(|next| *next == first).is_some() {}
        runs += 1;
    }
    out[0] = runs;
    let mut rest = x.iter().enumerate();
    out[1] = rest.by_ref().take(4).map(|(_, v)| v).sum();
    out[2] = rest.next_back().unwrap().0 as u32;
    out[3] = rest.find(|(_, v)| **v == 3).map_or(99, |(at, _)| at as u32);
    out[4] = rest.len() as u32;
    out[5] = rest.map(|(at, v)| at as u32 * v).sum();
    let mut nested = x.chunks(3).flat_map(|chunk| chunk.iter().rev());
    out[6] = nested.next().unwrap() + 10 * nested.next_back().unwrap() + 100 * nested.nth(4).unwrap();
    out[7] = nested.count() as u32;
    let mut range = 3..=5;
    out[8] = range.next().unwrap() + range.next_back().unwrap() + range.next().unwrap() + range.next().unwrap_or(50);
    let mut calls = 0;
    out[9] = x
        .iter()
        .map(|v| {
            calls += 1;
            v + calls
        })
        .skip(5)
        .step_by(4)
        .take(3)
        .sum();
    out[10] = calls;
    out[11] = (0..9)
        .map(|n| {
            calls += n;
            calls
        })
        .take(3)
        .rev()
        .sum();
    out[12] = x.iter().zip(&x[1..]).rev().map(|(a, b)| a * b).take(5).sum();
    out[13] = x.iter().eq(x.iter().rev()) as u32 + 2 * x[..2].iter().lt(&x[1..]) as u32;
    out[14] = x.iter().map(|v| v.checked_sub(1)).sum::<Option<u32>>().unwrap_or(77);
    out[15] = [Some(1), None, Some(5)].into_iter().flatten().sum();
}

struct Digits {
    rest: u32,
    base: u32,
}

impl Iterator for Digits {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let digit = (self.rest > 0).then_some(self.rest % self.base)?;
        self.rest /= self.base;
        Some(digit)
    }
}

fn neighbours(at: usize, length: usize) -> impl Iterator<Item = usize> {
    [-1_isize, 1].into_iter().filter_map(move |step| at.checked_add_signed(step)).filter(move |other| *other < length)
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / count as f32
}

#[kernel]
pub fn own_iterators(#[input(arange(41))] x: &[f32], #[input(zeros(41))] out: &mut [f32]) {
    for i in parallel(0..x.len()) {
        let mut digits = 0;
        'outer: for digit in (Digits { rest: i as u32 * 77, base: 5 }).map(|digit| digit + 1) {
            for other in neighbours(i, x.len()) {
                match other % 7 {
                    0 => continue 'outer,
                    3 if digit > 3 => break 'outer,
                    _ => digits += digit,
                }
            }
        }
        out[i] = mean(neighbours(i, x.len()).map(|other| x[other])) + digits as f32;
    }
}

#[kernel]
pub fn parallel_chains(
    #[input(arange(96))] x: &[i32],
    #[input(zeros(96))] rows: &mut [i32],
    #[input(zeros(96))] each: &mut [i32],
) -> (i32, usize, bool, i32) {
    for (number, (row, source)) in parallel(rows.chunks_exact_mut(12).zip(x.chunks_exact(12)).enumerate()) {
        let least = source.iter().min().unwrap();
        row.iter_mut().zip(source).for_each(|(target, value)| *target = value - least + number as i32);
    }
    parallel(each.iter_mut().zip(x)).for_each(|(target, value)| *target = value * value);
    (
        parallel(x).map(|value| value * 3).sum(),
        parallel(0..x.len()).filter(|i| x[*i] % 5 == 0).count(),
        parallel(x).any(|value| *value == 95),
        parallel(rows.iter()).fold(i32::MIN, |most, value| most.max(*value)),
    )
}

fn twice(f: impl Fn(i32) -> i32) -> impl Fn(i32) -> i32 {
    move |x| f(f(x))
}

fn repeat<F: FnMut() -> i32>(times: usize, mut f: F) -> i32 {
    (0..times).map(|_| f()).sum()
}

fn counter(mut next: i32) -> impl FnMut() -> i32 + Copy {
    move || {
        next += 1;
        next
    }
}

const STEPS: [fn(i32) -> i32; 3] = [i32::abs, |x| x * x, std::ops::Neg::neg];

#[kernel]
pub fn closures(#[input(integers(-9, 9, 19))] x: &[i32], #[input(zeros(19, 8))] out: &mut [[i32; 8]]) {
    for i in parallel(0..x.len()) {
        let value = x[i];
        let mut log = [0; 3];
        let mut note = |slot: usize, amount| log[slot % 3] += amount;
        note(i, value);
        note(i + 1, 2);
        let mut original = counter(value);
        original();
        let mut copy = original;
        let mut step: fn(i32) -> i32 = if value > 0 { |x| x + 1 } else { i32::signum };
        let mut walked = value;
        for _ in 0..3 {
            walked = step(walked);
            step = if walked % 2 == 0 { |x| x * 5 + 1 } else { STEPS[i % 3] };
        }
        let mut rest = x;
        let first = || rest[0];
        rest = &x[3..];
        let clipped = |limit| {
            if value > limit {
                return limit;
            }
            value
        };
        out[i] = [
            twice(twice(|x| x * 2 + value))(1),
            log[0] * 100 + log[1] * 10 + log[2],
            original() + repeat(2, original) * 10 + copy() * 1000,
            repeat(2, &mut original) + original(),
            walked,
            first() * 10 + rest[0],
            clipped(3),
            Some(value).map(Some).flatten().and_then(|v| v.checked_rem(i as i32 % 3)).unwrap_or_else(|| -7),
        ];
    }
}

/// Fails with: no largest
#[kernel]
pub fn expectation(#[input(zeros(4))] x: &[u32]) -> u32 {
    *x[4..].iter().max().expect("no largest")
}
