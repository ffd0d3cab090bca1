//! Reductions into arrays, at any index and of every type.

use squall::prelude::*;

#[kernel]
pub fn products_of_columns(
    #[input(integers(-9, 9, 1000, 7))] x: &[[i32; 7]],
    #[input(zeros(7, 7))] out: &mut [[i32; 7]],
) {
    let mut sums = [[0; 7]; 7];
    for r in parallel(0..x.len()) {
        for a in 0..7 {
            for b in 0..7 {
                sums[a][b] += x[r][a] * x[r][b];
            }
        }
    }
    out.copy_from_slice(&sums);
}

#[kernel]
pub fn sums_of_many_columns(#[input(integers(-9, 9, 513, 32))] x: &[[i32; 32]], #[input(zeros(32))] out: &mut [i32]) {
    let mut sums = [0; 32];
    for r in parallel(0..x.len()) {
        for c in 0..32 {
            sums[c] += x[r][c];
        }
    }
    out.copy_from_slice(&sums);
}

#[kernel]
pub fn narrow_types(
    #[input(integers(0, 11, 3000))] label: &[u8],
    #[input(arange(11))] bytes: &mut [u8],
    #[input(zeros(11))] least: &mut [i16],
    #[input(zeros(11))] seen: &mut [bool],
    #[input(full(1, 11))] products: &mut [u32],
) {
    for i in parallel(0..label.len()) {
        let k = label[i] as usize;
        bytes[k] -= i as u8;
        least[k] = least[k].min(1000 - i as i16);
        seen[k] = seen[k] || i % 900 == 0;
        products[k] *= i as u32 | 1;
    }
}

/// Needs 64 bits: the sums of `usize`
#[kernel]
pub fn wide_types(
    #[input(integers(0, 11, 3000))] label: &[u8],
    #[input(full(4294967290, 11))] counts: &mut [usize],
    #[input(zeros(11))] most: &mut [i64],
    #[input(zeros(11))] least: &mut [f64],
) {
    for i in parallel(0..label.len()) {
        let k = label[i] as usize;
        counts[k] += i * i * i;
        most[k] = most[k].max((i as i64 - 2990) << 40);
        least[k] = minimum(least[k], 100.0 - i as f64);
    }
}

/// Tolerance: 1e-12
#[kernel]
pub fn forces_over_pairs(
    #[input(normal(50, 3))] positions: &[Vec3<f64>],
    #[input(integers(0, 50, 6000, 2))] pairs: &[[u32; 2]],
    #[input(normal(50, 3))] forces: &mut [Vec3<f64>],
) -> f64 {
    let mut energy = 0.0;
    for [a, b] in parallel(pairs) {
        let pull = positions[*b as usize] - positions[*a as usize];
        forces[*a as usize] += pull;
        forces[*b as usize] -= pull;
        energy += pull.length_squared();
    }
    energy
}

/// The first guess at how many updates there are falls short.
/// Tolerance: 1e-13
#[kernel]
pub fn updates_in_loops_of_any_length(
    #[input([3, 900, 0, 400])] lengths: &[u32],
    #[input(zeros(9))] sums: &mut [f64],
    #[input(zeros(4))] runs: &mut [u32],
) {
    for i in parallel(0..lengths.len()) {
        runs[i] += 1;
        println!("{i}");
        for k in 0..lengths[i] as usize {
            sums[(i + k) % 9] += k as f64 / 3.0;
        }
    }
}

/// With each element updated by one iteration alone, the sums are rustc's to the bit.
#[kernel(exact)]
pub fn one_iteration_keeps_its_order(
    #[input(normal(101, 400))] terms: &[[f32; 400]],
    #[input(normal(101))] singles: &mut [f32],
    #[input(normal(101))] doubles: &mut [f64],
) {
    for i in parallel(0..terms.len()) {
        let own = i * 37 % terms.len();
        for term in terms[i] {
            singles[own] += term;
            doubles[own] -= term as f64 * 0.1;
        }
    }
}

#[kernel]
pub fn the_same_index_in_every_iteration(
    #[input(integers(0, 100, 3001))] x: &[u32],
    #[input(2)] k: usize,
    #[input(arange(4))] sums: &mut [f64],
) {
    for i in parallel(0..x.len()) {
        sums[0] += x[i] as f64;
        sums[k] -= 1.0;
        if x[i] > 100 {
            sums[9] += 1.0;
        }
    }
}

#[derive(Clone, Copy, squall::Element)]
pub struct Bin {
    sum: f32,
    count: u32,
}

#[graph]
pub fn fields_of_two_types(#[input(integers(0, 5, 40_000))] label: &[u32], #[input(zeros(10))] out: &mut [f32]) {
    let mut bins = vec![Bin { sum: 1.0, count: 2 }; out.len() / 2];
    for i in parallel(0..label.len()) {
        let bin = &mut bins[label[i] as usize];
        bin.sum += 0.5;
        bin.sum += 0.25;
        bin.count += 1;
    }
    for i in parallel(0..bins.len()) {
        out[2 * i] = bins[i].sum;
        out[2 * i + 1] = bins[i].count as f32;
    }
}

#[kernel]
pub fn flags(
    #[input(integers(0, 1000, 700))] x: &[u32],
    #[input(full(1, 700))] alive: &mut [bool],
) -> (bool, bool, bool) {
    let (mut any, mut all, mut none) = (false, true, false);
    for i in parallel(0..x.len()) {
        any = any || x[i] > 990 || x[i] == 3;
        all = all && x[i] < 1000;
        none = none || x[i] > 1000;
        // The second line would be out of bounds, but for the first.
        alive[i] = alive[i] && i + 1 < x.len();
        alive[i] = alive[i] && x[i + 1] > 500;
    }
    (any, all, none)
}

#[kernel]
pub fn in_workgroup_memory(
    #[input(integers(0, 16, 256))] label: &[u32],
    #[input(zeros(16))] counts: &mut [u32],
    #[input(zeros(16))] sums: &mut [f64],
) {
    for g in workgroups(0..4) {
        let mut own_counts = [0; 16];
        let mut own_sums = [0.0; 16];
        for t in lanes(0..64) {
            own_counts[label[g * 64 + t] as usize] += 1;
        }
        for t in lanes(0..64) {
            own_sums[label[g * 64 + t] as usize] += t as f64;
        }
        for t in lanes(0..16) {
            counts[t] += own_counts[t];
            sums[t] += own_sums[t];
        }
    }
}

/// Fails with: index out of bounds
#[kernel]
pub fn out_of_bounds(#[input([1, 2, 900_000, 1])] at: &[u32], #[input(zeros(3))] sums: &mut [f64]) {
    for i in parallel(0..at.len()) {
        sums[at[i] as usize] += 1.0;
    }
}

#[kernel]
pub fn updates_that_change_nothing(#[input(arange(3))] counts: &mut [u32]) -> u32 {
    let weight = 0;
    let mut total = 7;
    for i in parallel(0..100) {
        total += weight;
        counts[i % 3] += weight;
        counts[i % 2] += 1;
    }
    total
}
