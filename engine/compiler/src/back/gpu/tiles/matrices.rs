//! Combines the two sides of a tile on tensor cores, where the loop is a plain sum of products in `f32`.
//!
//! One instruction has a warp multiply 16 rows by 8 columns. The warp's threads stand in 8 groups of 4: a group holds a
//! row of the sums and the one 8 below it, and each of its threads two neighbouring columns.

use super::{DEPTH, Shape};
use crate::analysis::may_regroup;
use crate::ir::{Calc::*, *};
use crate::target::Matrices;

const WARP: u32 = 32;
const GROUPS: u32 = 8;
const MEMBERS: u32 = 4;

impl Shape {
    /// Whether it can be made of whole instructions.
    pub fn suits_matrices(self) -> bool {
        let pairs_up = self.rows.each.is_multiple_of(2) && self.columns.each.is_multiple_of(2);
        pairs_up && self.rows.threads.is_multiple_of(GROUPS) && self.columns.threads.is_multiple_of(MEMBERS)
    }
}

#[derive(Clone, Copy)]
pub struct MatrixProduct(Factors);

impl MatrixProduct {
    /// For `f16`s, each side then gives their bits in place of their values.
    pub fn of(
        kernel: &Function,
        looping: &Inst,
        combine: &Region,
        staged: &mut [Values; 2],
        matrices: Matrices,
    ) -> Option<Self> {
        let (&[_, sum, ..], [[left], [right]]) = (&combine.params[..], [&staged[0][..], &staged[1][..]]) else {
            return None;
        };
        let are = |args: &[Value], pair: [Value; 2]| args == pair || args == [pair[1], pair[0]];
        let is_sum_of_products = match &combine.insts[..] {
            [only] => only.op == Op::Calc(Fma) && are(&only.args[..2], [*left, *right]) && only.args[2] == sum,
            [product, total] => {
                [&product.op, &total.op] == [&Op::Calc(Mul), &Op::Calc(Add)]
                    && are(&product.args, [*left, *right])
                    && are(&total.args, [sum, product.results[0]])
            }
            _ => false,
        };
        if !is_sum_of_products || combine.insts.last()?.results != combine.yields || kernel.ty(sum) != Type::F32 {
            return None;
        }
        let bits_of = |value: Value| {
            let converts = |inst: &&Inst| inst.op == Op::Calc(FromHalf) && inst.results[0] == value;
            looping.regions[0].insts.iter().find(converts).map(|inst| inst.args[0])
        };
        let rounding = kernel.grid().origin.rounding;
        match (bits_of(*left), bits_of(*right), matrices) {
            (.., Matrices::None) => None,
            (Some(left), Some(right), _) if may_regroup(kernel, looping, Add, Type::F32) => {
                *staged = [left, right].map(|bits| [bits][..].into());
                Some(Self(if matrices == Matrices::Halves { Factors::EightHalves } else { Factors::SixteenHalves }))
            }
            (.., Matrices::HalvesAndTf32) if rounding == Rounding::Tf32 => Some(Self(Factors::EightTf32)),
            _ => None,
        }
    }

    pub fn trips_per_word(self) -> u32 {
        if self.0 == Factors::EightTf32 { 1 } else { 2 }
    }

    /// One word of a side, from the values of its trips and whether each exists. Past the loop's end it holds zeros.
    pub fn word(self, b: &mut Builder, values: &[Value], exist: &[Value]) -> Value {
        let zero = b.word(0);
        if let [value] = *values {
            // The hardware drops the last 13 bits, so adding half of that rounds to the nearest.
            let bits = b.bitcast(value, Type::U32);
            let raised = b.calc_int(Add, bits, 1 << 12);
            let rounded = b.calc_int(And, raised, u32::MAX << 13);
            let choices = [b.calc(Eq, [value, value]), rounded, b.word(f32::NAN.to_bits())];
            let word = b.calc(Select, choices);
            return b.calc(Select, [exist[0], word, zero]);
        }
        let [low, high] = [0, 1].map(|half| b.calc(Select, [exist[half], values[half], zero]));
        let raised = b.calc_int(Shl, high, 16);
        b.calc(Or, [low, raised])
    }
}

/// Where a thread stands in a tile.
pub struct Seat {
    /// The first row and the first column of its warp's part.
    corner: [Value; 2],
    group: Value,
    member: Value,
}

impl Seat {
    pub fn new(b: &mut Builder, lane: Value, shape: Shape) -> Self {
        let warp = b.calc_int(Div, lane, WARP);
        let warps_across = shape.columns.threads / MEMBERS;
        let down = b.calc_int(Div, warp, warps_across);
        let across = b.calc_int(Rem, warp, warps_across);
        let in_warp = b.calc_int(Rem, lane, WARP);
        Self {
            corner: [
                b.calc_int(Mul, down, GROUPS * shape.rows.each),
                b.calc_int(Mul, across, MEMBERS * shape.columns.each),
            ],
            group: b.calc_int(Div, in_warp, MEMBERS),
            member: b.calc_int(Rem, in_warp, MEMBERS),
        }
    }

    /// The rows and the columns of the tile whose sums the thread holds.
    pub fn places(&self, b: &mut Builder, shape: Shape) -> [Vec<Value>; 2] {
        let row = b.calc(Add, [self.corner[0], self.group]);
        let pair = b.calc_int(Mul, self.member, 2);
        let column = b.calc(Add, [self.corner[1], pair]);
        let rows = (0..shape.rows.each).map(|number| b.calc_int(Add, row, number * GROUPS)).collect();
        let columns = (0..shape.columns.each).map(|number| b.calc_int(Add, column, number / 2 * GROUPS + number % 2));
        [rows, columns.collect()]
    }

    /// Adds one round's products to the sums, which are by row and then by column. `load` gives a side's word, at a depth
    /// and a place.
    pub fn multiply(
        &self,
        b: &mut Builder,
        MatrixProduct(factors): MatrixProduct,
        shape: Shape,
        sums: &mut [Value],
        load: impl Fn(&mut Builder, usize, Value, Value) -> Value,
    ) {
        let words = factors.words();
        let columns = shape.columns.each as usize;
        for first in (0..DEPTH).step_by((words * MEMBERS) as usize) {
            // For each eight rows or columns, the thread's words of one of them.
            let mut fragments = |side: usize, count: u32| -> Vec<Vec<Value>> {
                let own = b.calc(Add, [self.corner[side], self.group]);
                let mut word = |eighth: u32, word: u32| {
                    let depth = b.calc_int(Add, self.member, first + word * MEMBERS);
                    let place = b.calc_int(Add, own, eighth * GROUPS);
                    load(b, side, depth, place)
                };
                (0..count).map(|eighth| (0..words).map(|number| word(eighth, number)).collect()).collect()
            };
            let lefts = fragments(0, shape.rows.each);
            let rights = fragments(1, shape.columns.each / 2);
            for (down, rows) in lefts.chunks(2).enumerate() {
                for (across, right) in rights.iter().enumerate() {
                    let corner = 2 * (down * columns + across);
                    let held = [corner, corner + 1, corner + columns, corner + columns + 1];
                    let left = rows[0].iter().zip(&rows[1]).flat_map(|(upper, lower)| [*upper, *lower]);
                    let args: Vec<_> = left.chain(right.iter().copied()).chain(held.map(|sum| sums[sum])).collect();
                    let next = b.emit(Op::MultiplyMatrices(factors), &args, &[Type::F32; 4], Vec::new());
                    held.into_iter().zip(next).for_each(|(sum, next)| sums[sum] = next);
                }
            }
        }
    }
}
