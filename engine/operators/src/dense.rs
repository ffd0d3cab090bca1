//! Products of matrices, and least squares.

use crate::*;

/// The sizes of `a·b`: `rows × inner` times `inner × columns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Product {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
    /// Whether `a` is stored as its transpose, `inner × rows`.
    pub transposes_a: bool,
    pub transposes_b: bool,
}

impl Product {
    /// With neither side transposed.
    pub fn new(rows: usize, inner: usize, columns: usize) -> Self {
        Self { rows, inner, columns, transposes_a: false, transposes_b: false }
    }

    fn of_a(self, matrix: usize, row: usize, k: usize) -> usize {
        matrix * self.rows * self.inner + if self.transposes_a { k * self.rows + row } else { row * self.inner + k }
    }

    fn of_b(self, matrix: usize, k: usize, column: usize) -> usize {
        matrix * self.inner * self.columns + if self.transposes_b { column * self.inner + k } else { k * self.columns + column }
    }
}

/// `out = a·b`. A vector is a matrix of one row or column, and `XᵀX` has `X` on both sides.
pub fn matmul<T: Number>(sizes: Product, a: &[T], b: &[T], out: &mut [T]) {
    batched_matmul(sizes, a, [1], b, [1], out);
}

/// [`matmul`] of stacks of matrices, whose shapes `a_batch` and `b_batch` broadcast.
pub fn batched_matmul<T: Number, const R: usize>(sizes: Product, a: &[T], a_batch: [usize; R], b: &[T], b_batch: [usize; R], out: &mut [T]) {
    product(sizes, a, a_batch, b, b_batch, out, T::ZERO, |x| x);
}

/// [`batched_matmul`] of `f16`s, whose products are summed in `f32`. CUDA does that on tensor cores.
pub fn half_matmul<const R: usize>(sizes: Product, a: &[f16], a_batch: [usize; R], b: &[f16], b_batch: [usize; R], out: &mut [f32]) {
    product(sizes, a, a_batch, b, b_batch, out, f16::ZERO, |x| x.to_f32());
}

fn product<E: Copy, T: Number, const R: usize>(
    sizes: Product,
    a: &[E],
    a_batch: [usize; R],
    b: &[E],
    b_batch: [usize; R],
    out: &mut [T],
    zero: E,
    widen: impl Fn(E) -> T + Copy,
) {
    let (Product { rows, inner, columns, .. }, batch) = (sizes, broadcast(a_batch, b_batch));
    assert!(a.len() == count(a_batch) * rows * inner, "`a` has {} elements, not {} × {} × {}", a.len(), count(a_batch), rows, inner);
    assert!(b.len() == count(b_batch) * inner * columns, "`b` has {} elements, not {} × {} × {}", b.len(), count(b_batch), inner, columns);
    assert!(out.len() == count(batch) * rows * columns, "`out` has {} elements, not {} × {} × {}", out.len(), count(batch), rows, columns);
    if sizes.transposes_b && rows.min(columns) >= 8 {
        // Neighbouring lanes then read neighbouring elements.
        let mut turned = vec![zero; b.len()];
        for m in parallel(0..count(b_batch)) {
            for k in parallel(0..inner) {
                for column in parallel(0..columns) {
                    turned[(m * inner + k) * columns + column] = b[sizes.of_b(m, k, column)];
                }
            }
        }
        matmul_by_rows(Product { transposes_b: false, ..sizes }, a, a_batch, &turned, b_batch, out, widen);
    } else {
        matmul_by_rows(sizes, a, a_batch, b, b_batch, out, widen);
    }
}

fn matmul_by_rows<E: Copy, T: Number, const R: usize>(
    sizes: Product,
    a: &[E],
    a_batch: [usize; R],
    b: &[E],
    b_batch: [usize; R],
    out: &mut [T],
    widen: impl Fn(E) -> T + Copy,
) {
    let batch = broadcast(a_batch, b_batch);
    let of_a = |m, row, k| widen(a[sizes.of_a(source(batch, a_batch, m), row, k)]);
    let of_b = |m, k, column| widen(b[sizes.of_b(source(batch, b_batch, m), k, column)]);
    multiply([count(batch), sizes.rows, sizes.inner, sizes.columns], of_a, of_b, |_, _, _, sum| sum, out);
}

/// A column that is a difference of like columns magnifies their rounding, and so may leave a pivot far above the noise.
/// The same column of the triangle's inverse shows it. Gives `columns` if there is none.
fn first_dependent_column<T: Float>(triangle: &[T], width: usize, columns: usize, noise: T) -> usize {
    let mut inverse = vec![T::ZERO; columns * columns];
    let mut first = columns;
    for column in parallel(0..columns) {
        let mut squares = T::ZERO;
        for row in (0..=column).rev() {
            let mut rest = if row == column { noise } else { T::ZERO };
            for later in row + 1..=column {
                rest -= triangle[row * width + later] * inverse[column * columns + later];
            }
            inverse[column * columns + row] = rest / triangle[row * width + row];
            squares += inverse[column * columns + row].powi(2);
        }
        first = first.min(if squares < T::ONE { columns } else { column });
    }
    first
}

/// The `x` for which `a·x` is nearest to `b`, by Householder's QR. `a` is `rows × columns`, with independent columns;
/// `b` has `rows` rows, and a column for each problem.
pub fn least_squares<T: Float>(a: &[T], rows: usize, columns: usize, b: &[T], x: &mut [T]) {
    assert!(a.len() == rows * columns, "`a` has {} elements, not {} × {}", a.len(), rows, columns);
    assert!(rows >= columns, "`a` has fewer rows than columns, so there is no one solution");
    let problems = b.len() / rows.max(1);
    assert!(b.len() == rows * problems, "`b` has {} elements, which are not {} rows", b.len(), rows);
    assert!(x.len() == columns * problems, "`x` has {} elements, not {} × {}", x.len(), columns, problems);
    let width = columns + problems;
    let (mut work, mut products) = (vec![T::ZERO; rows * width], vec![T::ZERO; rows * width]);
    let (mut mirror, mut dots, mut scales) = (vec![T::ZERO; rows], vec![T::ZERO; width], vec![T::ZERO; columns]);
    place_columns(a, rows, 0, &mut work);
    place_columns(b, rows, columns, &mut work);
    // Columns of one size keep their squares from overflowing, whatever their units.
    unary(Unary::Abs, &work, &mut products);
    reduce(Reduction::Max, &products, [rows, width], [true, false], &mut dots);
    for column in parallel(0..columns) {
        scales[column] = dots[column].max(T::MIN_POSITIVE);
    }
    for row in parallel(0..rows) {
        for column in parallel(0..columns) {
            work[row * width + column] /= scales[column];
        }
    }
    let noise = T::EPSILON * T::from_usize(8 * rows).sqrt() * T::from_usize(columns);
    for pivot in 0..columns {
        let mut squares = T::ZERO;
        for row in parallel(pivot..rows) {
            squares += work[row * width + pivot].powi(2);
        }
        let (norm, corner) = (squares.sqrt(), work[pivot * width + pivot]);
        assert!(norm > noise, "column {} of `a` depends on those before it, or is not finite", pivot);
        for row in parallel(0..rows) {
            let along = if row == pivot { corner + norm.copysign(corner) } else { work[row * width + pivot] };
            mirror[row] = if row < pivot { T::ZERO } else { along / (norm * (norm + corner.copysign(T::ONE))).sqrt() };
        }
        binary(Binary::Mul, &mirror, [rows, 1], &work, [rows, width], &mut products);
        reduce(Reduction::Sum, &products, [rows, width], [true, false], &mut dots);
        for row in parallel(pivot..rows) {
            for column in parallel(pivot..width) {
                work[row * width + column] -= mirror[row] * dots[column];
            }
        }
    }
    let dependent = first_dependent_column(&work, width, columns, noise);
    assert!(dependent == columns, "column {} of `a` depends on those before it, up to rounding", dependent);
    for pivot in (0..columns).rev() {
        for problem in parallel(0..problems) {
            let mut rest = work[pivot * width + columns + problem];
            for later in pivot + 1..columns {
                rest -= work[pivot * width + later] * x[later * problems + problem];
            }
            x[pivot * problems + problem] = rest / work[pivot * width + pivot];
        }
    }
    for i in parallel(0..x.len()) {
        x[i] /= scales[i / problems.max(1)];
    }
}

/// Of each square matrix of a stack, by elimination with the greatest pivot of each column.
pub fn determinant<T: Float>(x: &[T], side: usize, out: &mut [T]) {
    assert!(x.len() == out.len() * side * side, "`x` has {} elements, not {} × {} × {}", x.len(), out.len(), side, side);
    let mut work = vec![T::ZERO; x.len()];
    copy(x, &mut work);
    for m in parallel(0..out.len()) {
        let at = |row: usize, column: usize| (m * side + row) * side + column;
        let mut product = T::ONE;
        for step in 0..side {
            let mut best = step;
            for row in step + 1..side {
                best = if work[at(row, step)].abs() > work[at(best, step)].abs() { row } else { best };
            }
            for column in step..side {
                work.swap(at(step, column), at(best, column));
            }
            let pivot = work[at(step, step)];
            product *= if best == step { pivot } else { -pivot };
            for row in step + 1..side {
                let factor = if pivot == T::ZERO { T::ZERO } else { work[at(row, step)] / pivot };
                for column in step + 1..side {
                    let above = work[at(step, column)];
                    work[at(row, column)] -= factor * above;
                }
            }
        }
        out[m] = product;
    }
}
