//! A result, with the figures that sum it up.

use crate::numbers::{each_run, fraction, read};
use crate::wire::{Array, Named};
use serde::{Deserialize, Serialize};
use squall::{DType, Tensor};

const BINS: usize = 64;
/// Numbers whose range is a smaller share of their size have one bin, since doubles could not place more.
const NARROWEST: f64 = 1e-12;
/// An array with more columns than this is not a list of records.
const MOST_COLUMNS: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub array: Array,
    /// The indices of the least and of the greatest finite number.
    pub extremes: Option<[usize; 2]>,
    /// With every digit, for integers.
    pub sum: String,
    /// Of the finite numbers.
    pub mean: f64,
    pub nans: usize,
    pub infinities: usize,
}

pub struct Bin {
    pub middle: f64,
    pub count: u32,
}

/// With commas between the thousands.
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// The indices of the least and of the greatest, and the sum, none of which `f64` could tell.
fn of_long_integers(numbers: &mut dyn Iterator<Item = i128>) -> ([usize; 2], i128) {
    let mut ends = [i128::MAX, i128::MIN];
    let mut extremes = [0; 2];
    let mut sum = 0;
    for (index, number) in numbers.enumerate() {
        for (end, is_beyond) in [number < ends[0], number > ends[1]].into_iter().enumerate() {
            if is_beyond {
                ends[end] = number;
                extremes[end] = index;
            }
        }
        sum += number;
    }
    (extremes, sum)
}

impl Output {
    pub fn new(Named { name, array }: Named) -> Self {
        let tensor = &array.0;
        let mut ends = [f64::INFINITY, f64::NEG_INFINITY];
        let mut extremes = [0; 2];
        let (mut nans, mut infinities) = (0, 0);
        let (mut sum, mut whole_sum, mut mean) = (0.0, 0_i128, 0.0);
        let share = 1.0 / tensor.len() as f64;
        each_run(tensor, 0..tensor.len(), &mut |start, values| {
            let mut run_sum = 0.0;
            for (index, &value) in (start..).zip(values) {
                run_sum += value;
                if !value.is_finite() {
                    *(if value.is_nan() { &mut nans } else { &mut infinities }) += 1;
                    continue;
                }
                mean += value * share;
                if value < ends[0] {
                    (ends[0], extremes[0]) = (value, index);
                }
                if value > ends[1] {
                    (ends[1], extremes[1]) = (value, index);
                }
            }
            sum += run_sum;
            // A run of integers of up to 32 bits is added without rounding.
            whole_sum += run_sum as i64 as i128;
        });
        if let Some(numbers) = tensor.as_slice::<u64>() {
            (extremes, whole_sum) = of_long_integers(&mut numbers.iter().map(|number| i128::from(*number)));
        } else if let Some(numbers) = tensor.as_slice::<i64>() {
            (extremes, whole_sum) = of_long_integers(&mut numbers.iter().map(|number| i128::from(*number)));
        }
        let finite = tensor.len() - nans - infinities;
        Self {
            extremes: (finite > 0).then_some(extremes),
            sum: if tensor.dtype().is_float() { show(sum, tensor.dtype()) } else { whole_sum.to_string() },
            mean: mean * (tensor.len() as f64 / finite.max(1) as f64),
            name,
            array,
            nans,
            infinities,
        }
    }

    pub fn value(&self, index: usize) -> f64 {
        let mut values = Vec::new();
        read(&self.array.0, index..index + 1, &mut values);
        values[0]
    }

    /// As Rust prints it.
    pub fn text(&self, index: usize) -> String {
        self.array.0.format(index).unwrap_or_default()
    }

    /// Of the finite numbers.
    pub fn range(&self) -> Option<[f64; 2]> {
        self.extremes.map(|extremes| extremes.map(|index| self.value(index)))
    }

    /// How many numbers a row of a table or a point of a line has.
    pub fn columns(&self) -> usize {
        let in_row = self.array.0.shape().iter().skip(1).product();
        if (1..=MOST_COLUMNS).contains(&in_row) { in_row } else { 1 }
    }

    pub fn rows(&self) -> usize {
        self.array.0.len() / self.columns()
    }

    /// Of the finite numbers.
    pub fn histogram(&self) -> Vec<Bin> {
        let Some([low, high]) = self.range() else { return Vec::new() };
        // Bins of integers are equally many integers wide.
        let (bins, [low, high]) = if high - low <= NARROWEST * high.abs() {
            (1, [low, high])
        } else if self.array.0.dtype().is_float() {
            (BINS, [low, high])
        } else {
            let width = ((high - low + 1.0) / BINS as f64).ceil();
            let bins = ((high - low + 1.0) / width).ceil();
            (bins as usize, [low - 0.5, low - 0.5 + bins * width])
        };
        let middle = |bin: usize| {
            let share = (bin as f64 + 0.5) / bins as f64;
            low * (1.0 - share) + high * share
        };
        let mut histogram: Vec<_> = (0..bins).map(|bin| Bin { middle: middle(bin), count: 0 }).collect();
        each_run(&self.array.0, 0..self.array.0.len(), &mut |_, values| {
            for value in values.iter().filter(|value| value.is_finite()) {
                histogram[((fraction(*value, [low, high]) * bins as f64) as usize).min(bins - 1)].count += 1;
            }
        });
        histogram
    }
}

/// With no more digits than numbers of that type have.
pub fn show(value: f64, dtype: DType) -> String {
    match dtype {
        _ if !dtype.is_float() => value.to_string(),
        DType::F32 | DType::F16 if (value as f32).is_normal() => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}

/// The index along each of these axes, as in `3, 5`.
pub fn position(axes: &[usize], index: usize) -> String {
    let along = |axis: usize| (index / axes[axis + 1..].iter().product::<usize>() % axes[axis]).to_string();
    (0..axes.len()).map(along).collect::<Vec<_>>().join(", ")
}

/// As in `300 × 451 × u8`.
pub fn describe(tensor: &Tensor) -> String {
    let lengths = tensor.shape().iter().map(|length| grouped(*length));
    lengths.chain([tensor.dtype().to_string()]).collect::<Vec<_>>().join(" × ")
}
