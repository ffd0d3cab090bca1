//! Which rows of a long array a line plot goes through. Every point is a real number at its real index.

use crate::numbers::each_run;
use crate::output::Output;
use std::ops::Range;

/// About one for each pixel across a plot.
const STRETCHES: usize = 600;

/// What one column holds in one stretch of rows.
#[derive(Clone)]
struct Notable {
    ends: [f64; 2],
    /// The rows of the least and the greatest finite number, of a NaN, and of each infinity.
    rows: [Option<usize>; 5],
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
        let mut notable = vec![Notable { ends: [f64::INFINITY, f64::NEG_INFINITY], rows: [None; 5] }; columns];
        let (mut row, mut column) = (first, 0);
        each_run(&output.array.0, first * columns..rows.end.min(first + stretch) * columns, &mut |_, values| {
            for &value in values {
                let Notable { ends, rows } = &mut notable[column];
                match value {
                    f64::INFINITY => rows[3] = Some(row),
                    f64::NEG_INFINITY => rows[4] = Some(row),
                    _ if value.is_nan() => rows[2] = Some(row),
                    _ => {
                        if value < ends[0] {
                            (ends[0], rows[0]) = (value, Some(row));
                        }
                        if value > ends[1] {
                            (ends[1], rows[1]) = (value, Some(row));
                        }
                    }
                }
                (row, column) = if column + 1 == columns { (row + 1, 0) } else { (row, column + 1) };
            }
        });
        chosen.extend(notable.iter().flat_map(|column| column.rows).flatten());
    }
    chosen.sort();
    chosen.dedup();
    chosen
}
