//! Conjugate gradients for Poisson's equation on a square: a graph that loops until a value from the device is small.

use squall::prelude::*;

/// The five-point Laplacian, with zero outside the square.
#[kernel]
pub fn laplacian(size: usize, x: &[f64], y: &mut [f64]) {
    for row in parallel(0..size) {
        for col in parallel(0..size) {
            let i = row * size + col;
            let up = if row > 0 { x[i - size] } else { 0.0 };
            let down = if row + 1 < size { x[i + size] } else { 0.0 };
            let left = if col > 0 { x[i - 1] } else { 0.0 };
            let right = if col + 1 < size { x[i + 1] } else { 0.0 };
            y[i] = 4.0 * x[i] - up - down - left - right;
        }
    }
}

#[kernel]
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    parallel(x.iter().zip(y)).map(|(x, y)| x * y).sum()
}

/// `y = a·x + b·y`
#[kernel]
pub fn combine(a: f64, x: &[f64], b: f64, y: &mut [f64]) {
    for (x, y) in parallel(x.iter().zip(y)) {
        *y = a * x + b * *y;
    }
}

/// Returns the number of steps that it took.
#[graph]
pub fn solve(
    #[input(48)] size: usize,
    #[input(uniform(size, size))] source: &[f64],
    #[input(zeros(size, size))] solution: &mut [f64],
) -> u32 {
    let (mut residual, mut direction, mut image) =
        (vec![0.0; source.len()], vec![0.0; source.len()], vec![0.0; source.len()]);
    solution.fill(0.0);
    residual.copy_from_slice(source);
    direction.copy_from_slice(source);
    let mut error = dot(&residual, &residual);
    let (goal, mut steps) = (1e-24 * error, 0);
    while error > goal {
        laplacian(size, &direction, &mut image);
        let length = error / dot(&direction, &image);
        combine(length, &direction, 1.0, solution);
        combine(-length, &image, 1.0, &mut residual);
        let next = dot(&residual, &residual);
        combine(1.0, &residual, next / error, &mut direction);
        (error, steps) = (next, steps + 1);
    }
    steps
}
