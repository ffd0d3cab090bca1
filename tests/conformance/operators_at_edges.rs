//! Operators that a graph calls directly. `tests/outside/operator_cases.py` holds them against NumPy.

use squall::ops::{self, Reduction};
use squall::prelude::*;

#[graph]
pub fn mean_of_bytes(#[input(integers(200, 256, 300))] x: &[u8], #[input(zeros(1))] mean: &mut [u8]) {
    ops::reduce(Reduction::Mean, x, [x.len()], [true], mean);
    assert!(mean[0] >= 200);
}

#[graph]
pub fn integer_functions_at_the_ends_of_their_range(
    #[input([-128, -1, 0, 127])] x: &[i8],
    #[input(zeros(4))] negated: &mut [i8],
    #[input(zeros(4))] sizes: &mut [i8],
) {
    ops::integer_unary(ops::Unary::Neg, x, negated);
    ops::integer_unary(ops::Unary::Abs, x, sizes);
    assert!(negated[0] == -128 && negated[3] == -127 && sizes[1] == 1);
}

#[graph]
pub fn a_dense_matrix_times_a_sparse_one_with_an_empty_row(
    #[input([1, 2, 3, 4])] x: &[i32],
    #[input([0, 2, 2, 3])] offsets: &[u32],
    #[input([0, 1, 1])] columns: &[u32],
    #[input([10, 100, -1])] values: &[i32],
    #[input(full(9, 6))] out: &mut [i32],
) {
    ops::dense_times_transposed(x, [2, 2], offsets, columns, values, out);
    assert!(out[0] == 210 && out[1] == 0 && out[5] == -4);
}
