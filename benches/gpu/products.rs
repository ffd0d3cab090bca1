//! Products of matrices that the gallery lacks.

use squall::ops::{self, Product};
use squall::prelude::*;

#[graph]
pub fn operator(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    ops::matmul(Product::new(n, n, n), a, b, c);
}

#[graph]
pub fn halves(n: usize, a: &[f16], b: &[f16], c: &mut [f32]) {
    ops::half_matmul(Product::new(n, n, n), a, [1], b, [1], c);
}

/// `XᵀX` of a tall matrix.
#[graph]
pub fn thin(n: usize, x: &[f32], c: &mut [f32]) {
    ops::matmul(Product { transposes_a: true, ..Product::new(n, x.len() / n, n) }, x, x, c);
}
