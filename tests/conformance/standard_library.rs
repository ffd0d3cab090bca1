//! The less usual parts of `std`.
#![allow(clippy::all, reason = "odd forms are the point")]

use squall::prelude::*;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::num::{FpCategory, NonZero, NonZeroU8, Saturating, Wrapping};
use std::ops::{Bound, RangeBounds};

/// It depends on every byte, and on where each call of `write` ends.
#[derive(Default)]
struct Digest(u32);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0 + 1, |digest, byte| digest * 31 + u32::from(*byte));
    }

    // A browser's `usize` is shorter.
    fn write_usize(&mut self, value: usize) {
        self.write_u16(value as u16);
    }

    fn finish(&self) -> u64 {
        self.0.into()
    }
}

impl Extend<u8> for Digest {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.write_u8(byte));
    }
}

impl FromIterator<u8> for Digest {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut digest = Self::default();
        digest.extend(bytes);
        digest
    }
}

fn digest<T: Hash>(items: impl IntoIterator<Item = T>) -> u32 {
    let mut digest = Digest::default();
    items.into_iter().for_each(|item| item.hash(&mut digest));
    digest.finish() as u32
}

#[derive(Hash)]
enum Shape {
    Point,
    Line(i16, bool),
}

#[derive(Hash)]
#[repr(u8)]
enum Side {
    Left = 3,
    Right = 200,
}

#[derive(Hash)]
enum Lone {
    Only(char),
}

#[kernel]
pub fn pieces(#[input(integers(0, 4, 9))] bytes: &[u8], #[input(zeros(10, 10))] out: &mut [[u32; 10]]) {
    for (length, row) in parallel(out.iter_mut().enumerate()) {
        let x = &bytes[..length];
        *row = [
            digest(x.split(|byte| *byte == 0)),
            digest(x.splitn(length % 4, |byte| *byte < 2)),
            digest(x.split_inclusive(|byte| *byte > 1)),
            digest(x.chunk_by(|a, b| a <= b)),
            digest(x.rchunks(4)),
            digest(x.split_first_chunk::<3>()),
            digest(x.split_last_chunk::<2>()),
            digest(x.strip_prefix(&bytes[..2])),
            digest(x.strip_suffix(&[1])),
            digest(x.last().map(std::slice::from_ref)),
        ];
    }
}

#[kernel]
pub fn wrappers_and_text(#[input(arange(7))] x: &[u8], #[input(zeros(7, 12))] out: &mut [[u32; 12]]) {
    for (&x, row) in parallel(x.iter().zip(out)) {
        let shape = if x % 2 == 0 { Shape::Point } else { Shape::Line(-i16::from(x), x > 3) };
        let mut wrapped = Wrapping(x) * Wrapping(100);
        wrapped -= 7;
        let mut slots = [1, 2, 3, 4];
        let swapped = slots.get_disjoint_mut([2, x.into()]).map(|[a, b]| std::mem::swap(a, b));
        let (low, high): (Digest, Digest) = (0..x).partition(|byte| *byte < 3);
        let (first, second): (Digest, Digest) = (0..x).map(|byte| (byte, !byte)).unzip();
        *row = [
            digest([(shape, if x < 3 { Side::Left } else { Side::Right }, Lone::Only('é'), "text")]),
            (wrapped ^ wrapped >> 3).0.into(),
            (Saturating(x) * Saturating(60) - Saturating(70)).0.into(),
            NonZeroU8::new(x).map_or(0, |x| u32::from(200 / x) + x.ilog2()),
            NonZero::new(i32::from(x) - 2).map_or(0, |x| x.get().unsigned_abs()),
            "aé€😀z".chars().nth(x.into()).map_or(0, |letter| letter as u32 + letter.len_utf8() as u32),
            "aé€😀z".chars().nth_back(x.into()).map_or(0, u32::from),
            digest([char::from_digit(u32::from(x) * 3, 16), char::from_u32(u32::from(x) * 0x3600)]),
            digest(slots) + u32::from(swapped.is_ok()),
            digest([low.0, high.0, first.0, second.0]),
            (0..x).map(|byte| (byte < 4).then_some(byte)).collect::<Option<Digest>>().map_or(1, |digest| digest.0),
            std::iter::once_with(|| f32::from(x)).filter(|x| x.classify() == FpCategory::Normal).count() as u32,
        ];
    }
}

#[kernel]
pub fn extremes(#[input(integers(-99, 99, 300))] x: &[i32]) -> (i32, i32, bool, bool) {
    let items = || parallel(x).copied();
    let of_none = items().filter(|x| *x > 100).max();
    let of_least = items().map(|_| i32::MIN).max();
    (items().max().unwrap(), items().filter(|x| *x > 0).min().unwrap(), of_none.is_some(), of_least.is_some())
}

fn count_within(range: impl RangeBounds<u8>) -> u32 {
    (0..10).filter(|byte| range.contains(byte)).count() as u32 + u32::from(range.end_bound() == Bound::Unbounded)
}

#[kernel]
pub fn ascii_and_bounds(#[input(arange(7))] x: &[u8], #[input(zeros(7, 8))] out: &mut [[u32; 8]]) {
    for (&x, row) in parallel(x.iter().zip(out)) {
        let mut word = *b" \tFor \xe9 ";
        word[..x.into()].make_ascii_uppercase();
        let mut rest = &word[x.into()..];
        let ends = [rest.split_off_first(), rest.split_off_last()];
        let shape = if x % 2 == 0 { Shape::Point } else { Shape::Line(x.into(), true) };
        *row = [
            digest(word[x.into()..].trim_ascii()),
            digest(word[..x.into()].trim_ascii_end()),
            u32::from(word[..x.into()].trim_ascii().eq_ignore_ascii_case(b"fOr")),
            u32::from(word[..=x.into()].is_ascii()),
            digest(ends) + digest(rest),
            u32::from(discriminant(&shape) == discriminant(&Shape::Line(0, false))),
            count_within(2..x) + 16 * count_within(x..) + 256 * count_within(..=x),
            count_within((Bound::Excluded(x), Bound::Included(std::hint::black_box(5)))),
        ];
    }
}
