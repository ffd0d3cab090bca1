//! `usize` has 64 bits, however few a device computes it in.

use squall::prelude::*;

/// Needs 64 bits: the products
#[kernel]
pub fn products(#[input(98_001)] first: usize, #[input(zeros(70))] out: &mut [usize]) -> usize {
    let mut sum = 0;
    for i in parallel(0..out.len()) {
        let k = first + i;
        out[i] = k * k % 1_000_003 + i * 2_654_435_761 % out.len() + (k << 40);
        sum += k * k;
    }
    sum
}

/// Needs 64 bits: the limits
#[kernel]
pub fn limits(#[input(5_000_000_000)] large: usize, #[input(-1)] signed: i32, #[input(zeros(8))] out: &mut [u64]) {
    for i in parallel(0..out.len()) {
        out[i] = [
            usize::MAX,
            usize::BITS as usize,
            signed as usize,
            large / (i + 1),
            i.wrapping_sub(5) >> 1,
            (large + i).leading_zeros() as usize,
            (large as f64 * 3.0) as usize,
            i.wrapping_sub(9).min(large),
        ][i] as u64;
    }
}

/// Needs 64 bits: the casts
#[kernel]
pub fn from_floats(
    #[input([0.5, -3.0, 4294967296.0, 4294967040.0, 1e30, 2.0, f32::NAN])] x: &[f32],
    #[input(zeros(7, 4))] out: &mut [[usize; 4]],
) {
    for i in parallel(0..x.len()) {
        let whole = x[i] as usize;
        out[i] = [
            whole.min(5),
            (whole == u32::MAX as usize) as usize,
            (whole < x.len()) as usize,
            (whole + 1) as u32 as usize,
        ];
    }
}

/// Needs 64 bits: the step
#[kernel]
pub fn steps_past_32_bits(#[input(4_294_967_297)] step: usize, #[input(arange(9))] x: &[u32]) -> (u32, usize) {
    let mut sum = 0;
    for item in x.iter().step_by(step) {
        sum += item + 1;
    }
    for item in x.iter().skip(step) {
        sum += item * 10;
    }
    for chunk in x.chunks(step) {
        sum += chunk.len() as u32 * 100;
    }
    let mut last = 0;
    for i in parallel(step..step + 3) {
        last = last.max(i);
    }
    (sum, last)
}

/// Fails with: the length is 4 but the index is 4294967297
#[kernel]
pub fn an_index_past_32_bits(#[input(4_294_967_296)] far: usize, #[input(zeros(4))] out: &mut [u32]) {
    for i in parallel(1..2) {
        out[i + far] = 1;
    }
}

/// Fails with: the length is 4 but the index is 18446744073709551615
#[kernel]
pub fn an_index_below_zero(#[input(zeros(4))] x: &[u32], #[input(zeros(4))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        out[i] = x[i.wrapping_sub(1)];
    }
}

#[kernel]
pub fn atomics(
    #[input(integers(0, 4, 300))] label: &[u32],
    #[input(zeros(1))] next: &mut [usize],
    #[input(full(18446744073709551615, 4))] first: &mut [usize],
) -> usize {
    let mut tickets = 0;
    for i in parallel(0..label.len()) {
        tickets += atomic_add(&mut next[0], 1);
        atomic_min(&mut first[label[i] as usize], i);
    }
    tickets
}
