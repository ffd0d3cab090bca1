//! Which rows of a long array a line plot goes through. Every point is a real number at its real index.

use crate::numbers::each_run;
use crate::output::Output;
use std::ops::Range;

/// About one for each pixel across a plot.
const STRETCHES: usize = 600;

/// What one column holds in one stretch of rows.
#[derive(Clone, Default)]
struct Notable {
    /// Of the finite numbers, each with its row.
    least: Option<(f64, usize)>,
    greatest: Option<(f64, usize)>,
    nan: Option<usize>,
    infinity: Option<usize>,
    negative_infinity: Option<usize>,
}

impl Notable {
    fn see(&mut self, value: f64, row: usize) {
        match value {
            f64::INFINITY => self.infinity = Some(row),
            f64::NEG_INFINITY => self.negative_infinity = Some(row),
            _ if value.is_nan() => self.nan = Some(row),
            _ => {
                if self.least.is_none_or(|(least, _)| value < least) {
                    self.least = Some((value, row));
                }
                if self.greatest.is_none_or(|(greatest, _)| value > greatest) {
                    self.greatest = Some((value, row));
                }
            }
        }
    }

    fn rows(&self) -> impl Iterator<Item = usize> {
        let extremes = [self.least, self.greatest].map(|extreme| extreme.map(|(_, row)| row));
        extremes.into_iter().chain([self.nan, self.infinity, self.negative_infinity]).flatten()
    }
}

/// In order: the first and the last, and in each stretch each column's extremes and what is not finite.
pub fn rows_to_plot(output: &Output, rows: Range<usize>) -> Vec<usize> {
    if rows.len() <= 2 * STRETCHES {
        return rows.collect();
    }
    let columns = output.columns();
    let stretch = rows.len().div_ceil(STRETCHES);
    let mut chosen = vec![rows.start, rows.end - 1];
    for first in rows.clone().step_by(stretch) {
        let mut notable = vec![Notable::default(); columns];
        let (mut row, mut column) = (first, 0);
        each_run(&output.array.0, first * columns..rows.end.min(first + stretch) * columns, &mut |_, values| {
            for &value in values {
                notable[column].see(value, row);
                (row, column) = if column + 1 == columns { (row + 1, 0) } else { (row, column + 1) };
            }
        });
        chosen.extend(notable.iter().flat_map(Notable::rows));
    }
    chosen.sort();
    chosen.dedup();
    chosen
}
