//! The loops of the graph of tensor operations. Each takes its operands as closures, which give an element from its place,
//! so that whatever is fused with it runs in the same launch. `finish` makes the result of a total.

use crate::*;

/// How many numbers are combined in a row. Errors of rounding grow with this, and with the logarithm of the length.
pub(crate) const RUN: usize = 64;
/// What one iteration reduces along a row: a run in each of as many lanes.
const BLOCK: usize = RUN * RUN;
/// The rows that are combined first. A processor fetches ahead along only so many at once.
const ROWS_AT_ONCE: usize = 16;
/// A product with no more results than this, and a long inner axis, is cut into parts of that axis.
const FEW_RESULTS: usize = 4096;
const INNER_PART: usize = 512;

#[doc(hidden)]
pub fn fill<T: Copy>(length: usize, value: impl Fn(usize) -> T, out: &mut [T]) {
    for i in parallel(0..length) {
        out[i] = value(i);
    }
}

#[doc(hidden)]
pub fn fill_rows<T: Copy>(rows: usize, columns: usize, value: impl Fn(usize, usize) -> T, out: &mut [T]) {
    place(rows, columns, 0, columns, value, out);
}

#[doc(hidden)]
pub fn fill_planes<T: Copy>(planes: usize, rows: usize, columns: usize, value: impl Fn(usize, usize, usize) -> T, out: &mut [T]) {
    for plane in parallel(0..planes) {
        for row in parallel(0..rows) {
            for column in parallel(0..columns) {
                out[(plane * rows + row) * columns + column] = value(plane, row, column);
            }
        }
    }
}

/// Fills some columns, from `start` on, of a matrix that has `width`.
#[doc(hidden)]
pub fn place<T: Copy>(rows: usize, columns: usize, start: usize, width: usize, value: impl Fn(usize, usize) -> T, out: &mut [T]) {
    for row in parallel(0..rows) {
        for column in parallel(0..columns) {
            out[row * width + start + column] = value(row, column);
        }
    }
}

/// Products of matrices. `a` takes the matrix, the row and the inner index; `b` the matrix, the inner index and the column.
#[doc(hidden)]
pub fn contract<T: Number, U: Copy>(
    [batch, rows, inner, columns]: [usize; 4],
    a: impl Fn(usize, usize, usize) -> T,
    b: impl Fn(usize, usize, usize) -> T,
    finish: impl Fn(usize, usize, usize, T) -> U,
    out: &mut [U],
) {
    let results = batch * rows * columns;
    if results > FEW_RESULTS || inner < 16 * INNER_PART {
        return multiply([batch, rows, inner, columns], a, b, finish, out);
    }
    let parts = inner / INNER_PART;
    let mut sums = vec![T::ZERO; parts * results];
    let of_a = |m: usize, row, k| a(m % batch.max(1), row, m / batch.max(1) * INNER_PART + k);
    let of_b = |m: usize, k, column| b(m % batch.max(1), m / batch.max(1) * INNER_PART + k, column);
    multiply([parts * batch, rows, INNER_PART, columns], of_a, of_b, |_, _, _, sum| sum, &mut sums);
    let with_rest = |_, i: usize, mut sum: T| {
        let (line, column) = (i / columns.max(1), i % columns.max(1));
        let (m, row) = (line / rows.max(1), line % rows.max(1));
        for k in parts * INNER_PART..inner {
            sum += a(m, row, k) * b(m, k, column);
        }
        finish(m, row, column, sum)
    };
    reduce_columns(Reduction::Sum, [1, parts, results], |_, part, i| sums[part * results + i], with_rest, out);
}

pub(crate) fn multiply<T: Number, U: Copy>(
    [batch, rows, inner, columns]: [usize; 4],
    a: impl Fn(usize, usize, usize) -> T,
    b: impl Fn(usize, usize, usize) -> T,
    finish: impl Fn(usize, usize, usize, T) -> U,
    out: &mut [U],
) {
    for m in parallel(0..batch) {
        for row in parallel(0..rows) {
            for column in parallel(0..columns) {
                let mut sum = T::ZERO;
                for k in parallel(0..inner) {
                    sum += a(m, row, k) * b(m, k, column);
                }
                out[(m * rows + row) * columns + column] = finish(m, row, column, sum);
            }
        }
    }
}

impl Reduction {
    /// One after the other.
    fn in_order<T: Number>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        let mut total = self.of_nothing();
        for k in 0..count {
            total = self.combine(total, term(k));
        }
        total
    }

    /// In any order, so that a vector's lanes or a workgroup's threads can share them.
    fn at_once<T: Number>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        let [mut sum, mut product, mut least, mut greatest] = [self.of_nothing(); 4];
        for k in parallel(0..count) {
            match self {
                Self::Sum | Self::Mean => sum += term(k),
                Self::Product => product *= term(k),
                Self::Min => least = minimum(least, term(k)),
                Self::Max => greatest = maximum(greatest, term(k)),
            }
        }
        match self {
            Self::Sum | Self::Mean => sum,
            Self::Product => product,
            Self::Min => least,
            Self::Max => greatest,
        }
    }

    /// Of up to a block of neighbours.
    fn of_block<T: Number>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        let steps = count / RUN;
        let lanes = if steps == 0 { 0 } else { RUN };
        let whole = self.at_once(lanes, |lane| self.in_order(steps, |step| term(step * RUN + lane)));
        self.combine(whole, self.at_once(count - steps * RUN, |k| term(steps * RUN + k)))
    }
}

/// Reduces each row, whose elements are neighbours in memory. `Mean` gives the sum.
#[doc(hidden)]
pub fn reduce_rows<T: Number, U: Copy>(
    how: Reduction,
    [rows, length]: [usize; 2],
    value: impl Fn(usize, usize) -> T,
    finish: impl Fn(usize, T) -> U,
    out: &mut [U],
) {
    if length <= BLOCK {
        return fill(rows, |row| finish(row, how.of_block(length, |k| value(row, k))), out);
    }
    let blocks = length / BLOCK;
    let mut totals = vec![T::ZERO; rows * blocks];
    fill_rows(rows, blocks, |row, block| how.of_block(BLOCK, |k| value(row, block * BLOCK + k)), &mut totals);
    let of_row = |row: usize| {
        let of_group = |group: usize| {
            let first = group * BLOCK;
            how.of_block((blocks - first).min(BLOCK), |k| totals[row * blocks + (first + k).min(blocks - 1)])
        };
        let rest = how.of_block(length - blocks * BLOCK, |k| value(row, blocks * BLOCK + k));
        finish(row, how.combine(how.in_order(blocks.div_ceil(BLOCK), of_group), rest))
    };
    fill(rows, of_row, out);
}

/// Where in each row its least or greatest element is, or else a NaN. The second look at a row finds it in a cache.
#[doc(hidden)]
pub fn position_in_rows<T: Number>(of: Reduction, takes_last: bool, [rows, length]: [usize; 2], x: &[T], out: &mut [i64]) {
    let (which, passed_over) = if takes_last { (Reduction::Max, 0) } else { (Reduction::Min, u32::MAX) };
    let of_row = |row: usize| {
        let best = of.at_once(length, |k| x[row * length + k]);
        let candidate = |k: usize| {
            let own = x[row * length + k];
            if (own == best) | is_not_a_number(own) { k as u32 } else { passed_over }
        };
        which.at_once(length, candidate) as i64
    };
    fill(rows, of_row, out);
}

/// Reduces the middle one of three axes. `Mean` gives the sum.
#[doc(hidden)]
pub fn reduce_columns<T: Number, U: Copy>(
    how: Reduction,
    [outer, length, inner]: [usize; 3],
    value: impl Fn(usize, usize, usize) -> T,
    finish: impl Fn(usize, usize, T) -> U,
    out: &mut [U],
) {
    if length <= RUN {
        return fill_rows(outer, inner, |line, i| finish(line, i, how.in_order(length, |k| value(line, k, i))), out);
    }
    let (runs, blocks) = (length / ROWS_AT_ONCE, length / (ROWS_AT_ONCE * RUN));
    let (mut of_runs, mut of_blocks) = (vec![T::ZERO; outer * runs * inner], vec![T::ZERO; outer * blocks * inner]);
    fill_planes(outer, runs, inner, |line, run, i| how.in_order(ROWS_AT_ONCE, |k| value(line, run * ROWS_AT_ONCE + k, i)), &mut of_runs);
    let of_run = |line: usize, run: usize, i: usize| of_runs[(line * runs + run) * inner + i];
    fill_planes(outer, blocks, inner, |line, block, i| how.in_order(RUN, |k| of_run(line, block * RUN + k, i)), &mut of_blocks);
    let of_column = |line: usize, i: usize| {
        let of_block = |block: usize| of_blocks[(line * blocks + block) * inner + i];
        let groups = blocks / RUN;
        let totals = [
            how.in_order(length - runs * ROWS_AT_ONCE, |k| value(line, runs * ROWS_AT_ONCE + k, i)),
            how.in_order(runs - blocks * RUN, |k| of_run(line, blocks * RUN + k, i)),
            how.in_order(blocks - groups * RUN, |k| of_block(groups * RUN + k)),
            how.in_order(groups, |group| how.in_order(RUN, |k| of_block(group * RUN + k))),
        ];
        finish(line, i, how.in_order(totals.len(), |level| totals[level]))
    };
    fill_rows(outer, inner, of_column, out);
}

/// Starts each element of `out` at `start`, and combines each of `count` values into the one at its `target`.
#[doc(hidden)]
pub fn scatter<T: Number>(
    how: Reduction,
    start: impl Fn(usize) -> T,
    count: usize,
    target: impl Fn(usize) -> i64,
    value: impl Fn(usize) -> T,
    out: &mut [T],
) {
    fill(out.len(), start, out);
    for i in parallel(0..count) {
        let (at, value) = (target(i) as usize, value(i));
        match how {
            Reduction::Sum | Reduction::Mean => out[at] += value,
            Reduction::Product => out[at] *= value,
            Reduction::Min => out[at] = minimum(out[at], value),
            Reduction::Max => out[at] = maximum(out[at], value),
        }
    }
}
