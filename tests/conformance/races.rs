//! Iterations that meet in an array: those that race, and those that only seem to.

use squall::prelude::*;

/// Races: the iteration i = 0 reads an element that the iteration i = 1 writes
#[kernel]
pub fn shift_in_place(#[input(arange(9))] a: &mut [u32]) {
    for i in parallel(0..a.len() - 1) {
        a[i] = a[i + 1];
    }
}

/// Races everywhere: a race on `heat`
#[kernel]
pub fn smooth_in_place(#[input(uniform(5000))] heat: &mut [f32]) {
    for i in parallel(1..heat.len() - 1) {
        heat[i] = 0.5 * (heat[i - 1] + heat[i + 1]);
    }
}

/// Races everywhere: a race on
#[kernel]
pub fn nearest_by_data(
    #[input(integers(0, 64, 1000))] pixel: &[u32],
    #[input(uniform(1000))] distance: &[f32],
    #[input(full(2.0, 64))] depth: &mut [f32],
) {
    for i in parallel(0..pixel.len()) {
        let p = pixel[i] as usize;
        if distance[i] < depth[p] {
            depth[p] = distance[i];
        }
    }
}

/// Races everywhere: a race on `out`
#[kernel]
pub fn values_that_differ_in_the_top_bit(#[input([0, 5, 3, 5])] to: &[u32], #[input(zeros(6))] out: &mut [f64]) {
    for i in parallel(0..to.len()) {
        out[to[i] as usize] = if i == 3 { -1.0 } else { 1.0 };
    }
}

/// Races everywhere: a race on `out`
#[kernel]
pub fn rows_that_overlap_for_these_sizes(#[input(7)] width: usize, #[input(zeros(100))] out: &mut [u32]) {
    for row in parallel(0..10) {
        for column in parallel(0..8) {
            out[row * width + column] = column as u32;
        }
    }
}

/// Races everywhere: a race on `bins`
#[kernel]
pub fn two_operators(#[input(integers(0, 4, 100))] at: &[u32], #[input(zeros(4))] bins: &mut [u32]) {
    for i in parallel(0..at.len()) {
        bins[at[i] as usize] += 3;
        bins[at[i] as usize] ^= 1;
    }
}

/// Races everywhere: a race on `counts`
#[kernel]
pub fn plain_read_of_an_atomic(#[input(zeros(4))] counts: &mut [u32], #[input(zeros(50))] seen: &mut [u32]) {
    for i in parallel(0..seen.len()) {
        atomic_add(&mut counts[i % 4], 1);
        seen[i] = counts[0];
    }
}

/// Races everywhere: a race on `out`
#[kernel]
pub fn between_workgroups(#[input(zeros(40))] out: &mut [u32]) {
    for g in workgroups(0..4) {
        for t in lanes(0..8) {
            out[g * 7 + t] = t as u32;
        }
    }
}

/// Races: a race on `tile`
#[kernel]
pub fn missing_barrier(#[input(zeros(8))] out: &mut [u32]) {
    for _ in workgroups(0..1) {
        let mut tile = [0; 8];
        for t in lanes(0..8) {
            tile[t] = t as u32;
            out[t] = tile[7 - t];
        }
    }
}

/// Races: a race on `row`
#[kernel]
pub fn in_an_inner_loop(#[input(zeros(5))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        let mut row = [1; 100];
        for j in parallel(1..100) {
            row[j] = row[j - 1] + i as u32;
        }
        out[i] = row[99];
    }
}

#[kernel]
pub fn same_value_is_no_race(#[input(zeros(2))] flags: &mut [u8], #[input(zeros(10))] halves: &mut [f64]) {
    for i in parallel(0..100) {
        flags[i % 2] = 7;
        halves[i / 10] = (i / 10) as f64 / 2.0;
    }
}

#[kernel]
pub fn permutation(#[input(uniform(1009, 3))] x: &[Vec3], #[input(zeros(1009, 3))] out: &mut [Vec3]) {
    for i in parallel(0..x.len()) {
        let to = i * i * i % x.len();
        if i < 3 {
            out[to] = x[i] + out[to];
        }
    }
    for i in parallel(0..x.len()) {
        out[i * 17 % x.len()] = x[i].max(out[i * 17 % x.len()]);
    }
}

#[kernel]
pub fn sorting_segments(
    #[input([0, 3, 3, 20, 41])] starts: &[u32],
    #[input(integers(0, 99, 41))] keys: &mut [u32],
) -> u32 {
    let mut swaps = 0;
    for segment in parallel(0..starts.len() - 1) {
        let first = starts[segment] as usize;
        println!("from {first}");
        for next in first..starts[segment + 1] as usize {
            let mut at = next;
            while at > first && keys[at - 1] > keys[at] {
                keys.swap(at - 1, at);
                swaps += 1;
                at -= 1;
            }
        }
    }
    swaps
}

#[kernel]
pub fn atomic_reads_beside_an_owner(#[input([2, 0, 1])] own: &[u32], #[input(arange(6))] cells: &mut [u32]) -> u32 {
    let mut sum = 0;
    for i in parallel(0..own.len()) {
        let cell = own[i] as usize;
        sum += cells[cell];
        atomic_add(&mut cells[cell], 0);
        sum += atomic_load(&cells[own[0] as usize]);
        cells[cell + 3] = 9;
    }
    sum
}

#[kernel]
pub fn ranks_within_a_workgroup(#[input(integers(0, 1000, 128))] keys: &mut [u32]) {
    for g in workgroups(0..2) {
        let mut sorted = [0; 64];
        for t in lanes(0..64) {
            let mut rank = 0;
            for other in 0..64 {
                rank += ((keys[g * 64 + other], other) < (keys[g * 64 + t], t)) as usize;
            }
            sorted[rank] = keys[g * 64 + t];
        }
        for t in lanes(0..64) {
            keys[g * 64 + t] = sorted[t];
        }
    }
}
