//! Derivatives in source. Plain Rust takes them from Squall too, so each is held against a formula.

use squall::prelude::*;

fn agree(found: f32, expected: f32) {
    assert!((found - expected).abs() <= 1e-4 * (1.0 + expected.abs()), "{found} is not {expected}");
}

#[kernel]
#[gradient(cubes_gradient, x, scale)]
#[tangent(cubes_tangent, x)]
pub fn cubes(x: &[f32], scale: f32) -> f32 {
    let mut total = 0.0;
    for i in parallel(0..x.len()) {
        total += scale * x[i].powi(3);
    }
    total
}

#[graph]
#[tangent(hessian_times, x, slopes)]
pub fn slopes_of_cubes(x: &[f32], slopes: &mut [f32]) {
    cubes_gradient(x, 2.0, slopes, &mut [0.0]);
}

/// Tolerance: 1e-5
#[graph]
pub fn both_modes_and_one_over_the_other(
    #[input([0.5, 0.0, -2.0])] x: &[f32],
    #[input([1.0, 3.0, 0.25])] along: &[f32],
) -> f32 {
    let mut slopes = vec![9.0; x.len()];
    let mut by_scale = [9.0];
    let value = cubes_gradient(x, 2.0, &mut slopes, &mut by_scale);
    agree(value, -15.75);
    agree(by_scale[0], -7.875);
    agree(cubes_tangent(x, 2.0, along).1, 7.5);
    let mut product = vec![0.0; x.len()];
    hessian_times(x, &mut slopes, along, &mut product);
    for i in parallel(0..x.len()) {
        agree(slopes[i], 6.0 * x[i] * x[i]);
        agree(product[i], 12.0 * x[i] * along[i]);
    }
    value
}

#[kernel]
#[gradient(root_gradient, square)]
pub fn root(square: f32) -> f32 {
    let mut guess = square;
    while (guess * guess - square).abs() > 1e-6 * square {
        guess = 0.5 * (guess + square / guess);
    }
    guess
}

/// Tolerance: 1e-5
#[graph]
pub fn inside_a_parallel_loop(#[input(zeros(9))] out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let (square, mut slope) = (2.0 + (i * i * i) as f32, [0.0]);
        root_gradient(square, &mut slope);
        agree(slope[0], 0.5 / square.sqrt());
        out[i] = slope[0];
    }
}

#[kernel]
#[gradient(product_gradient, x)]
pub fn product_and_most(x: &[f32]) -> f32 {
    let (mut product, mut most) = (1.0, f32::MIN);
    for i in parallel(0..x.len()) {
        product *= x[i];
        most = most.max(x[i]);
    }
    product + most
}

#[graph]
pub fn a_product_with_a_zero(#[input([2.0, 0.0, 5.0, -3.0])] x: &[f32], #[input(zeros(4))] slopes: &mut [f32]) {
    product_gradient(x, slopes);
    for (i, expected) in [0.0, -30.0, 1.0, 0.0].into_iter().enumerate() {
        agree(slopes[i], expected);
    }
}

#[derivative(straight_through)]
fn quantised(x: f32, step: f32) -> f32 {
    (x / step).round() * step
}

fn straight_through(_: f32, _: f32) -> [f32; 2] {
    [1.0, 0.0]
}

#[kernel]
#[gradient(awkward_gradient, x)]
pub fn awkward(x: [f32; 3]) -> f32 {
    let unused = x[1].sqrt();
    let guarded = if x[1] > 0.0 { unused } else { 0.0 };
    3.0 * quantised(x[0], 0.5) + guarded + erfc(x[2])
}

/// Tolerance: 1e-5
#[graph]
pub fn own_rules_and_branches_not_taken(#[input([0.7, 0.0, 0.0])] x: [f32; 3]) -> f32 {
    let mut slopes = [[0.0; 3]];
    let value = awkward_gradient(x, &mut slopes);
    agree(slopes[0][0], 3.0);
    agree(slopes[0][1], 0.0);
    agree(slopes[0][2], -std::f32::consts::FRAC_2_SQRT_PI);
    value
}
