//! A product of matrices, by the operator and by the plain loop.

use squall::ops::{self, Product};
use squall::prelude::*;

#[graph]
pub fn operator_f32(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    ops::matmul(Product::new(n, n, n), a, b, c);
}

#[graph]
pub fn operator_f64(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    ops::matmul(Product::new(n, n, n), a, b, c);
}

fn plain<T: Float>(n: usize, a: &[T], b: &[T], c: &mut [T]) {
    for row in parallel(0..n) {
        for column in parallel(0..n) {
            let mut sum = T::ZERO;
            for k in 0..n {
                sum += a[row * n + k] * b[k * n + column];
            }
            c[row * n + column] = sum;
        }
    }
}

#[kernel]
pub fn loop_f32(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    plain(n, a, b, c);
}

#[kernel]
pub fn loop_f64(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    plain(n, a, b, c);
}
