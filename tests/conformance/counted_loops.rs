//! Loops that count, in every spelling, and loops that only seem to.

use squall::prelude::*;

#[kernel]
pub fn spellings(#[input(integers(0, 50, 70))] x: &[u32], #[input(zeros(70, 5))] out: &mut [[u32; 5]]) {
    for i in parallel(0..out.len()) {
        let mut sums = [0; 5];
        let mut k = 0;
        while k < i {
            sums[0] += x[k];
            k += 1;
        }
        loop {
            if k >= x.len() {
                break;
            }
            sums[1] += x[k];
            k += 1;
        }
        while k > i {
            k -= 1;
            sums[2] = sums[2] / 2 + x[k];
        }
        loop {
            sums[3] += x[k];
            k += 1;
            if k >= 40 {
                break;
            }
        }
        while k != x.len() {
            sums[4] ^= x[k] << (k % 7);
            k += 1;
        }
        out[i] = sums;
    }
}

#[kernel]
pub fn an_iterator_written_out(#[input(integers(0, 50, 70))] x: &[u32], #[input(zeros(70))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        let mut start = i / 2;
        loop {
            let next = if start < i {
                start += 1;
                Some(start - 1)
            } else {
                None
            };
            let Some(k) = next else { break };
            out[i] += x[k];
        }
        out[i] += 1000 * start as u32;
    }
}

#[kernel]
pub fn the_last_index_is_handed_on(#[input(zeros(70, 2))] out: &mut [[u32; 2]]) {
    for i in parallel(0..out.len()) {
        let mut last = 99;
        let mut before_last = 98;
        let mut k = 3;
        while k < i as u32 {
            before_last = last;
            last = k;
            k += 1;
        }
        out[i] = [before_last, last];
    }
}

#[kernel]
pub fn a_bound_from_memory(#[input(integers(0, 60, 71))] ends: &[u32], #[input(zeros(70))] out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        let mut k = ends[i];
        while k < ends[i + 1] {
            out[i] += k;
            k += 1;
        }
        // This bound falls as the loop runs.
        k = 0;
        while k < out[i] {
            out[i] -= 1;
            k += 1;
        }
    }
}

#[kernel]
pub fn counters_that_wrap(#[input(zeros(40, 3))] out: &mut [[u32; 3]]) {
    for i in parallel(0..out.len()) {
        let mut k = u32::MAX - i as u32;
        while k != 5 {
            out[i][0] += 1;
            k = k.wrapping_add(1);
        }
        let mut wide = i as u32;
        while wide < 4_000_000_000 {
            out[i][1] += 1;
            wide = wide.wrapping_add(1_500_000_000);
        }
        let mut signed = -(i as i64);
        while signed <= 3 {
            out[i][2] += signed as u32 & 7;
            signed += 1;
        }
    }
}

/// Fails with: index out of bounds: the length is 200 but the index is 200
#[kernel]
pub fn a_place_that_walks_off(#[input(20)] steps: usize, #[input(zeros(200))] out: &mut [u32]) {
    for i in parallel(0..10) {
        let mut place = i + 1;
        for _ in 0..steps {
            out[place] = 1;
            place += 10;
        }
    }
}

#[kernel]
pub fn exits_through_the_counters_own_test(
    #[input(integers(0, 4, 50))] x: &[u32],
    #[input(zeros(40, 2))] out: &mut [[u32; 2]],
) {
    for i in parallel(0..out.len()) {
        let mut k = 0;
        loop {
            out[i][0] += 1;
            k = if x[i + k] == 0 { 8 } else { k + 1 };
            if k >= 8 {
                break;
            }
        }
        k = 0;
        while (if x[i + k] != 0 { k } else { 100 }) < 9 {
            out[i][1] += 1;
            k += 1;
        }
    }
}

/// Fails with: index out of bounds: the length is 50 but the index is 50
#[kernel]
pub fn one_trip_past_the_bound(#[input(10)] n: usize, #[input(zeros(50))] out: &mut [u32]) {
    for i in parallel(0..5) {
        let mut k = 0;
        let mut last = false;
        while (if last { 0 } else { k }) < n {
            out[i * n + k] = 1;
            if last {
                break;
            }
            last = k + 1 == n;
            k += 1;
        }
    }
}
