//! Traits, names and macros.
#![allow(clippy::all, unused, non_snake_case, reason = "odd forms are the point")]

use squall::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, Deref, DerefMut, Index, IndexMut, Mul};

trait Potential {
    type Parameters: Default + Copy;
    const CUTOFF: i32 = 5;

    fn energy(parameters: Self::Parameters, distance: i32) -> i32;

    fn total(distances: impl Iterator<Item = i32>) -> i32 {
        distances.filter(|d| *d < Self::CUTOFF).map(|d| Self::energy(Default::default(), d)).sum()
    }
}

struct Spring;
struct Scaled<P, const BY: i32>(std::marker::PhantomData<P>);

#[derive(Clone, Copy)]
struct Stiffness(i32);

impl Default for Stiffness {
    fn default() -> Self {
        Self(3)
    }
}

impl Potential for Spring {
    type Parameters = (Stiffness, i32);

    fn energy((Stiffness(k), rest): Self::Parameters, distance: i32) -> i32 {
        k * (distance - rest).pow(2)
    }
}

impl<P, const BY: i32> Potential for Scaled<P, BY>
where
    P: Potential,
{
    type Parameters = P::Parameters;
    const CUTOFF: i32 = P::CUTOFF + BY;

    fn energy(parameters: P::Parameters, distance: i32) -> i32 {
        BY * P::energy(parameters, distance)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
struct Dual<T> {
    value: T,
    slope: T,
}

impl<T: Add<Output = T>> Add for Dual<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Dual { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

impl<T: Copy + Add<Output = T> + Mul<Output = T>> Mul for Dual<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self::Output {
        Dual { value: self.value * other.value, slope: self.value * other.slope + self.slope * other.value }
    }
}

impl<T: Default> From<T> for Dual<T> {
    fn from(value: T) -> Self {
        Dual { value, slope: T::default() }
    }
}

fn cubic<T>(x: T) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    x * x * x + x
}

#[kernel]
pub fn generic_code(#[input(arange(11))] x: &[i32], #[input(zeros(11, 4))] out: &mut [[i32; 4]]) {
    for i in parallel(0..x.len()) {
        let inner = Dual { value: x[i], slope: 1 };
        let second = cubic(Dual { value: inner, slope: 1.into() });
        out[i] = [
            Spring::total(x[..i].iter().copied()),
            <Scaled<Spring, 2> as Potential>::total(x[..i].iter().copied()),
            second.slope.slope,
            (second.value == cubic(inner)) as i32,
        ];
    }
}

struct Grid<'g, T> {
    cells: &'g mut [T],
    width: usize,
}

impl<T> Index<(usize, usize)> for Grid<'_, T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.cells[row * self.width + column]
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<'_, T> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.cells[row * self.width + column]
    }
}

struct Stack<const N: usize> {
    items: [u32; N],
    length: usize,
}

impl<const N: usize> Deref for Stack<N> {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.items[..self.length]
    }
}

impl<const N: usize> DerefMut for Stack<N> {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.items[..self.length]
    }
}

fn spread(values: &[u32]) -> u32 {
    values.last().unwrap() - values[0]
}

#[kernel]
pub fn places(#[input(integers(0, 99, 35))] x: &[u32], #[input(zeros(35))] out: &mut [u32]) {
    let mut grid = Grid { cells: out, width: 7 };
    for row in parallel(0..5) {
        for column in parallel(0..7) {
            let mut stack = Stack::<8> { items: std::array::from_fn(|k| x[(row + k * column) % 35]), length: row + 2 };
            stack.sort_unstable();
            stack[0] /= 2;
            grid[(row, column)] += spread(&stack) + stack.len() as u32;
        }
    }
}

#[derive(PartialEq, Eq, Clone, Copy)]
struct ByDigit(u32);

impl PartialOrd for ByDigit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ByDigit {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 10).cmp(&(other.0 % 10)).then_with(|| other.0.cmp(&self.0))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy, Default)]
enum Rank {
    #[default]
    Low,
    Middle(ByDigit, bool),
    High {
        by: [u8; 2],
    },
}

#[derive(Copy)]
struct Generation(u32);

impl Clone for Generation {
    fn clone(&self) -> Self {
        Generation(self.0 + 1)
    }
}

#[kernel]
pub fn written_and_derived(#[input(integers(0, 99, 33))] x: &[u32], #[input(zeros(32, 4))] out: &mut [[u32; 4]]) {
    let rank = |v: u32| match v % 4 {
        0 => Rank::default(),
        1 | 2 => Rank::Middle(ByDigit(v), v > 50),
        _ => Rank::High { by: [v as u8 % 3, v as u8] },
    };
    for (pair, out) in parallel(x.windows(2).zip(out)) {
        let [a, b] = [pair[0], pair[1]];
        let clones =
            ((Generation(a),).clone().0.0, Some(Generation(b)).clone().unwrap().0, [Generation(1); 2].clone()[1].0);
        out[0] = (rank(a).cmp(&rank(b)) as i32 + 1) as u32;
        out[1] = (rank(a) <= rank(b)) as u32
            + 2 * (rank(a) == rank(a / 2 * 2)) as u32
            + 4 * ((a % 2, b) > (b % 2, a)) as u32;
        out[2] = ByDigit(a).max(ByDigit(b)).0;
        out[3] = clones.0 + clones.1 + clones.2;
    }
}

mod shapes {
    pub trait Size {
        fn len(&self) -> usize;
    }

    impl Size for [u32; 2] {
        fn len(&self) -> usize {
            (self[0] + self[1]) as usize
        }
    }

    #[derive(Clone, Copy)]
    pub enum Cell {
        Air,
        Wall,
    }

    fn scale() -> usize {
        100
    }

    pub fn hidden_scale() -> usize {
        scale()
    }

    pub(super) mod inner {
        pub use super::super::again::*;
        pub const DEPTH: usize = 3;
    }
}

mod again {
    pub use super::shapes::inner::*;
    pub use super::shapes::{Cell::*, *};
}

#[cfg(not(any()))]
const CHOSEN: usize = 2;
#[cfg(any())]
const CHOSEN: usize = 1;

fn scale() -> usize {
    2
}

fn in_order<T: Number>(cells: &mut [T; 4]) {
    let mut step = 0;
    cells[{
        step += 1;
        step
    }] += {
        step += 1;
        T::from_usize(step)
    };
}

#[kernel]
pub fn names(#[input([3, 4])] pair: [u32; 2], #[input(zeros(12))] out: &mut [usize]) {
    out[0] = pair.len();
    {
        use again::*;
        out[1] = pair.len();
        out[2] = scale() + hidden_scale() + DEPTH;
        out[3] = match if pair[0] > 0 { Wall } else { Air } {
            Air => 1,
            Wall => 2,
        };
    }
    let N = 1;
    {
        const N: usize = 2;
        out[4] = N;
    }
    out[5] = N + 10 * CHOSEN;
    let many = pair[0] as i32 * 123;
    out[6] = (if many > 255 { 255 } else { many }) as u8 as usize;
    let mut cells = [0; 4];
    in_order(&mut cells);
    out[7] = cells[1];
    match pair[0] {
        3 | 3 | 1..=4
            if {
                out[8] += 1;
                false
            } => {}
        _ => {}
    }
}

macro_rules! exchange {
    ($a:expr, $b:expr) => {
        let held = $a;
        $a = $b;
        $b = held;
    };
}

macro_rules! horner {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+ $(,)?) => { $first + $x * horner!($x; $($rest),+) };
}

macro_rules! units {
    ($($name:ident($ty:ty) = $factor:literal),*) => {$(
        struct $name($ty);

        impl From<$name> for i64 {
            fn from(value: $name) -> i64 {
                value.0 as i64 * $factor
            }
        }
    )*};
}

units!(Dozens(u8) = 12, Debts(i32) = -1);

#[kernel]
pub fn macros(#[input(5)] n: i64, #[input(zeros(4))] out: &mut [i64]) {
    let (mut held, mut other) = (n, 2);
    exchange!(held, other);
    let step = 10;
    macro_rules! stepped {
        ($value:expr) => {
            $value * step
        };
    }
    let step = 1000;
    out[0] = held * 10 + other;
    out[1] = horner!(n - 3; 1, 2 + 1, 4,);
    out[2] = stepped!(step + 1);
    out[3] = i64::from(Dozens(n as u8)) + Into::<i64>::into(Debts(7));
}

/// Fails with: index out of bounds
#[kernel]
pub fn a_check_before_an_empty_axis(
    #[input(0)] columns: usize,
    #[input(zeros(4))] x: &[u32],
    #[input(zeros(4))] out: &mut [u32],
) {
    for row in parallel(0..5) {
        let value = x[row];
        for column in parallel(0..columns) {
            out[row * columns + column] = value;
        }
    }
}
