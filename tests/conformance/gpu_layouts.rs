//! Kernels that a GPU runs in tiles, in teams, with split sums or with private copies, at sizes that fill none of those.
//! Where a float sum may be regrouped, its terms are small whole numbers, so every order gives the same bits.

use squall::ops::{self, Product};
use squall::prelude::*;

#[kernel]
pub fn product_with_ragged_edges(
    #[input(37)] rows: usize,
    #[input(21)] depth: usize,
    #[input(integers(-9, 9, rows, depth))] a: &[f32],
    #[input(integers(-9, 9, depth, 70))] b: &[f32],
    #[input(integers(0, 9, rows, 70))] c: &mut [f32],
) {
    let columns = c.len() / rows;
    for row in parallel(0..rows) {
        for column in parallel(0..columns) {
            for k in 0..depth {
                c[row * columns + column] += a[row * depth + k] * b[k * columns + column];
            }
        }
    }
}

#[kernel(exact)]
pub fn tiles_keep_the_order_of_a_sum(
    #[input(19)] n: usize,
    #[input(uniform(2, 43, n))] a: &[f32],
    #[input(uniform(2, n, 43))] b: &[f32],
    #[input(zeros(2, n, n))] c: &mut [f32],
) {
    let depth = a.len() / 2 / n;
    for m in parallel(0..2) {
        for column in parallel(0..n) {
            for row in parallel(0..n) {
                let mut sum = 0.5;
                for k in 3..depth {
                    sum = sum * 0.75 + a[(m * depth + k) * n + row] * b[(m * n + column) * depth + k];
                }
                c[(m * n + row) * n + column] = sum;
            }
        }
    }
}

#[kernel]
pub fn tiles_with_several_values_and_a_reduction(
    #[input(17)] depth: i32,
    #[input(integers(0, 200, 23, depth))] left: &[u8],
    #[input(integers(0, 200, 18, depth, 2))] right: &[[i16; 2]],
    #[input(integers(0, 23, 20))] picked: &[u32],
    #[input(zeros(20, 18, 2))] nearest: &mut [[i32; 2]],
) -> i64 {
    let mut total = 0;
    for row in parallel(0..picked.len()) {
        for column in parallel(0..18) {
            let start = picked[row] as usize * depth as usize;
            let (mut least, mut place) = (i32::MAX, -99);
            for k in -2..depth - 2 {
                let own = left[start + (k + 2) as usize];
                let [x, y] = right[column * depth as usize + (k + 2) as usize];
                let distance =
                    (i32::from(own) - i32::from(x)).abs() + if own % 2 == 0 { i32::from(y) } else { row as i32 };
                if distance < least {
                    (least, place) = (distance, k);
                }
            }
            nearest[row * 18 + column] = [least, place];
            total += i64::from(least);
        }
    }
    total
}

/// Fails with: the length is 339
#[kernel]
pub fn a_tile_reports_a_fault(
    #[input(17)] depth: usize,
    #[input(arange(340))] a: &[u32],
    #[input(arange(339))] b: &[u32],
    #[input(zeros(400))] c: &mut [u32],
) {
    for row in parallel(0..20) {
        for column in parallel(0..20) {
            let mut sum = 0;
            for k in 0..depth {
                sum += a[row * depth + k] * b[k * 20 + column];
            }
            c[row * 20 + column] = sum;
        }
    }
}

#[graph]
pub fn product_of_halves(
    #[input(37)] depth: usize,
    #[input(integers(-9, 9, 35, depth))] a: &[f16],
    #[input(integers(-9, 9, depth, 41))] b: &[f16],
    #[input(zeros(35, 41))] c: &mut [f32],
) {
    ops::half_matmul(Product::new(a.len() / depth, depth, b.len() / depth), a, [1], b, [1], c);
}

#[kernel(tf32)]
pub fn product_in_tf32(
    #[input(19)] n: usize,
    #[input(integers(-99, 99, n, n))] a: &[f32],
    #[input(integers(-99, 99, n, n))] b: &[f32],
    #[input(zeros(n, n))] c: &mut [f32],
) {
    for row in parallel(0..n) {
        for column in parallel(0..n) {
            c[row * n + column] = (0..n).map(|k| a[row * n + k] * b[k * n + column]).sum();
        }
    }
}

#[kernel]
pub fn thin_product(#[input(integers(-3, 4, 4201, 3))] x: &[[f32; 3]], #[input(arange(9))] c: &mut [f64]) {
    for row in parallel(0..3) {
        for column in parallel(0..3) {
            let (mut sum, mut greatest) = (c[row * 3 + column], -9.0_f32);
            for k in parallel(1..x.len()) {
                sum += f64::from(x[k][row] * x[k][column]);
                greatest = greatest.max(x[k][row] - k as f32);
            }
            c[row * 3 + column] = sum + f64::from(greatest);
        }
    }
}

#[graph]
pub fn thin_product_in_tiles(#[input(integers(-3, 4, 4133, 9))] x: &[i32], #[input(zeros(9, 9))] c: &mut [i32]) {
    ops::matmul(Product { transposes_a: true, ..Product::new(9, x.len() / 9, 9) }, x, x, c);
}

#[kernel(exact)]
pub fn a_team_keeps_the_order_of_a_sum(
    #[input(77)] columns: usize,
    #[input(uniform(5, columns))] x: &[f32],
    #[input(zeros(5, columns))] out: &mut [f32],
    #[input(zeros(5))] places: &mut [u32],
) {
    for row in parallel(0..places.len()) {
        let (mut greatest, mut place, mut is_any_small) = (-1.0, 0, false);
        for column in 0..columns {
            if x[row * columns + column] > greatest {
                (greatest, place) = (x[row * columns + column], column as u32);
            }
            is_any_small |= x[row * columns + column] < 0.01;
        }
        places[row] = place + if is_any_small { 1000 } else { 0 };
        let mut sum = 0.0;
        for column in 0..columns {
            out[row * columns + column] = greatest - x[row * columns + column];
            sum += out[row * columns + column];
        }
        for column in 0..columns {
            out[row * columns + column] = out[row * columns + column] * sum + places[row] as f32;
        }
    }
}

#[kernel]
pub fn a_team_repeats_and_branches(
    #[input(531)] columns: usize,
    #[input(integers(0, 1000, 3, columns))] x: &mut [u32],
    #[input(zeros(3))] rounds: &mut [u32],
) -> u32 {
    let mut total = 0;
    for row in parallel(0..rounds.len()) {
        let mut greatest = u32::MAX;
        while greatest > 10 * row as u32 {
            greatest = 0;
            for column in 0..columns {
                x[row * columns + column] /= 3;
                greatest = greatest.max(x[row * columns + column]);
            }
            rounds[row] += 1;
        }
        if row != 1 {
            let mut running = 5;
            for column in 0..columns {
                running += x[row * columns + column];
                x[row * columns + column] = running;
            }
            total += running;
        }
    }
    total
}

#[kernel]
pub fn a_team_follows_lists(
    #[input(integers(0, 90, 7))] lengths: &[u32],
    #[input(integers(0, 50, 7, 90))] neighbours: &[u32],
    #[input(integers(-9, 9, 50))] charges: &[f64],
    #[input(zeros(7))] sums: &mut [f64],
) {
    for atom in parallel(0..sums.len()) {
        let mut sum = 0.0;
        for k in parallel(0..lengths[atom] as usize) {
            sum += charges[neighbours[atom * 90 + k] as usize] * charges[atom];
        }
        sums[atom] = sum;
    }
}

/// Fails with: the length is 49
#[kernel]
pub fn a_team_reports_a_fault(
    #[input(90)] count: usize,
    #[input(integers(0, 50, 7, count))] neighbours: &[u32],
    #[input(arange(49))] charges: &[f32],
    #[input(zeros(7, count))] shares: &mut [f32],
) {
    for atom in parallel(0..7) {
        let mut sum = 0.0;
        for k in parallel(0..count) {
            sum += charges[neighbours[atom * count + k] as usize];
        }
        for k in 0..count {
            shares[atom * count + k] = sum;
        }
    }
}

#[graph]
pub fn serial_running_total(
    #[input(integers(0, 100, 1500))] x: &[u32],
    #[input(zeros(1500))] before: &mut [u32],
) -> u32 {
    let mut total = 0;
    for i in 0..x.len() {
        before[i] = total;
        total += x[i];
    }
    total
}

#[kernel]
pub fn private_copies(
    #[input(integers(0, 37, 33_001))] labels: &[u8],
    #[input(arange(37))] counts: &mut [u32],
    #[input(integers(0, 9, 37, 2))] sums: &mut [[f32; 2]],
    #[input(zeros(37))] least: &mut [i32],
) {
    for i in parallel(0..labels.len()) {
        let label = usize::from(labels[i]);
        counts[label] += 1;
        sums[label][0] += (i % 5) as f32;
        sums[label][1] -= 2.0;
        atomic_min(&mut least[label], 100 - i as i32);
    }
}

#[kernel]
pub fn collectives(
    #[input(integers(-50, 50, 3, 100))] x: &mut [[i32; 100]],
    #[input(zeros(3, 6))] found: &mut [[f32; 6]],
) {
    for group in workgroups(0..x.len()) {
        let (mut values, mut halves, mut flags, mut sources) = ([0; 100], [0.0; 100], [false; 100], [0; 100]);
        for lane in lanes(0..100) {
            values[lane] = x[group][lane];
            halves[lane] = values[lane] as f32 / 2.0;
            flags[lane] = values[lane] > group as i32;
            sources[lane] = (7 * lane as u32 + 3) % 100;
        }
        let (sum, least, greatest) = (group_sum(&halves), group_min(&values), group_max(&halves));
        let (count, total, half) = (group_count(&flags), group_scan(&mut values), group_scan(&mut halves));
        found[group] = [sum, least as f32, greatest, count as f32, total as f32, half];
        group_permute(&mut values, &sources);
        for lane in lanes(0..100) {
            x[group][lane] = values[lane] + halves[lane] as i32 + least;
        }
    }
}

#[kernel]
pub fn collectives_longer_than_a_workgroup(#[input(integers(0, 1000, 2, 700))] x: &mut [[u64; 700]]) {
    for group in workgroups(0..x.len()) {
        let mut values = [0; 700];
        for lane in lanes(0..700) {
            values[lane] = x[group][lane] << 25;
        }
        let total = group_scan(&mut values) + group_max(&values);
        for lane in lanes(0..700) {
            x[group][lane] = total - values[lane];
        }
    }
}
