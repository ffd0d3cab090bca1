//! Operators that a graph calls directly. `tests/outside/operator_cases.py` holds them against NumPy.

use squall::ops::{self, Reduction};
use squall::prelude::*;

#[graph]
pub fn mean_of_bytes(#[input(integers(200, 256, 300))] x: &[u8], #[input(zeros(1))] mean: &mut [u8]) {
    ops::reduce(Reduction::Mean, x, [x.len()], [true], mean);
    assert!(mean[0] >= 200);
}
