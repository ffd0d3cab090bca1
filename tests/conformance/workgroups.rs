//! Workgroups, lanes and atomics.

use squall::prelude::*;

#[kernel]
pub fn reverse_tiles(#[input(arange(300))] a: &mut [u16]) {
    for g in workgroups(0..a.len() / 100) {
        let mut tile = [0; 100];
        for t in lanes(0..100) {
            tile[t] = a[g * 100 + t];
        }
        for t in lanes(0..100) {
            a[g * 100 + t] = tile[99 - t];
        }
    }
}

#[kernel]
pub fn serial_code_between_lanes(
    #[input(integers(0, 100, 4, 300))] rows: &mut [[u32; 300]],
    #[input(zeros(4))] rounds: &mut [u32],
) -> u32 {
    let mut total = 0;
    for g in workgroups(0..rows.len()) {
        let mut largest = 1000;
        while largest > 10 + g as u32 {
            largest = 0;
            for t in lanes(0..300) {
                rows[g][t] /= 2;
                largest = largest.max(rows[g][t]);
                total += 1;
            }
            rounds[g] += 1;
        }
        let first = rows[g][0];
        for t in lanes(1..7) {
            rows[g][t] = first + largest;
        }
        total += largest;
    }
    total
}

#[kernel]
pub fn private_histograms(#[input(integers(0, 16, 640))] x: &[u32], #[input(zeros(16))] counts: &mut [u32]) {
    for g in workgroups(0..5) {
        let mut own = [0; 16];
        for t in lanes(0..128) {
            atomic_add(&mut own[x[g * 128 + t] as usize], 1);
        }
        for t in lanes(0..16) {
            atomic_add(&mut counts[t], own[t]);
        }
    }
}

#[kernel]
pub fn atomics(
    #[input(integers(-50, 50, 200))] x: &[i32],
    #[input(zeros(5))] signed: &mut [i32],
    #[input(full(255, 5))] unsigned: &mut [u32],
    #[input(zeros(3))] floats: &mut [f32],
    #[input(zeros(200))] tickets: &mut [u32],
) {
    for i in parallel(0..x.len()) {
        atomic_add(&mut signed[0], x[i]);
        atomic_min(&mut signed[1], x[i]);
        atomic_max(&mut signed[2], x[i]);
        if atomic_compare_swap(&mut signed[3], 0, 5) == 0 {
            atomic_add(&mut signed[4], atomic_load(&x[0]));
        }
        atomic_and(&mut unsigned[0], x[i] as u32 | 0x55);
        atomic_or(&mut unsigned[1], 256 << (i % 7));
        atomic_max(&mut unsigned[2], x[i] as u32);
        atomic_swap(&mut unsigned[3], 9);
        let ticket = atomic_add(&mut unsigned[4], 1) - 255;
        tickets[ticket as usize] += 1;
        atomic_add(&mut floats[0], x[i] as f32);
        atomic_min(&mut floats[1], x[i] as f32);
        atomic_max(&mut floats[2], x[i] as f32);
    }
}

/// WebGPU may refuse with: no atomics of 64 bits
#[kernel]
pub fn wide_atomics(#[input(zeros(2))] integers: &mut [i64], #[input(zeros(1))] floats: &mut [f64]) {
    for i in parallel(0..100) {
        atomic_add(&mut integers[0], (i as i64) << 33);
        atomic_min(&mut integers[1], -(i as i64) << 33);
        atomic_add(&mut floats[0], i as f64);
    }
}

/// WebGPU may refuse with: limit of 65,535 iterations
#[kernel]
pub fn long_loop(#[input(70000)] n: u32, #[input(zeros(2))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        for k in 0..n {
            out[i] = out[i] * 3 + k;
        }
    }
}

fn repeats(x: &[u32], first: usize, factor: usize) -> u32 {
    let mut table = [0; 64];
    for k in 0..50 {
        table[x[(first + k) % x.len()] as usize * factor % 64] += 1;
    }
    table[x[first] as usize * factor % 64]
}

#[kernel]
pub fn local_arrays_take_turns(#[input(integers(0, 30, 99))] x: &[u32], #[input(zeros(8))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        out[i] =
            repeats(x, i, 1) + repeats(x, i, 2) * 3 + repeats(x, i, 3) * 9 + repeats(x, i, 4) * 27 + repeats(x, i, 32);
    }
}

fn reverse(values: &mut [u32], start: usize) {
    let mut tile = [0; 1536];
    for t in lanes(0..1536) {
        tile[t] = values[start + t] + t as u32;
    }
    for t in lanes(0..1536) {
        values[start + t] = tile[1535 - t];
    }
}

#[kernel]
pub fn workgroup_arrays_take_turns(#[input(arange(3072))] values: &mut [u32]) {
    for g in workgroups(0..2) {
        reverse(values, g * 1536);
        reverse(values, g * 1536);
        reverse(values, g * 1536);
    }
}
