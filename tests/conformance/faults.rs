//! Failed checks name their values and their iteration, and end the run.

use squall::prelude::*;

/// Fails with: the length is 40 but the index is 40, in the iteration i = 39
#[kernel]
pub fn one_past_the_end(#[input(arange(40))] a: &[u32], #[input(zeros(40))] out: &mut [u32]) {
    for i in parallel(0..a.len()) {
        out[i] = a[i + 1];
    }
}

/// Fails with: the length is 4 but the index is 4000000000, in the iteration i = 2
#[kernel]
pub fn wild_store(#[input([0, 1, 4000000000])] indices: &[u32], #[input(zeros(4))] out: &mut [f32]) {
    for i in parallel(0..indices.len()) {
        out[indices[i] as usize] = 1.0;
    }
}

/// Fails with: the length is 3 but the index is 3, in the iteration row = 1, col = 2
#[kernel]
pub fn local_array(#[input(zeros(6))] out: &mut [u32]) {
    for row in parallel(0..2) {
        for col in parallel(0..3) {
            let mut local = [1, 2, 3];
            local[row + col] += 1;
            out[row * 3 + col] = local[0];
        }
    }
}

/// Fails with: the length is 0 but the index is 0
#[kernel]
pub fn first_of_nothing(#[input(zeros(0))] a: &[f32]) -> f32 {
    a[0]
}

/// Fails with: the length is 5 but the index is 5
#[kernel]
pub fn search_with_no_end(#[input(zeros(5))] a: &[u32], #[input(zeros(3))] out: &mut [usize]) {
    for i in parallel(0..out.len()) {
        let mut k = i;
        while a[k] == 0 {
            k += 1;
        }
        out[i] = k;
    }
}

/// Fails with: attempt to divide 12 by zero, in the iteration i = 1
#[kernel]
pub fn division_by_zero(#[input([3, 0, 2])] a: &mut [u32]) {
    for i in parallel(0..a.len()) {
        a[i] = 12 / a[i];
    }
}

/// Fails with: attempt to divide -9223372036854775808 by -1
#[kernel]
pub fn overflowing_remainder(#[input([-1, 2])] a: &mut [i64]) {
    for i in parallel(0..a.len()) {
        a[i] = i64::MIN % a[i];
    }
}

/// Fails with: by zero
#[kernel]
pub fn division_on_the_host(#[input(0)] n: i32) -> i32 {
    7 / n
}

/// Fails with: -2.5 is negative at 1
#[kernel]
pub fn assertion(#[input([1, -2.5, 3])] x: &[f64]) {
    for i in parallel(0..x.len()) {
        assert!(x[i] >= 0.0, "{} is negative at {i}", x[i]);
    }
}

/// Fails with: left = 2 and right = 3
#[kernel]
pub fn unequal_lengths(#[input(zeros(2))] x: &[u8], #[input(zeros(3))] y: &[u8]) {
    assert_eq!(x.len(), y.len());
}

/// Fails with: range end index 11 is out of range for a slice of length 10
#[kernel]
pub fn sub_slice(#[input(zeros(10))] a: &mut [u32]) {
    for i in parallel(0..3) {
        a[4 * i..4 * i + 3].fill(1);
    }
}

/// Fails with: the length is 8 but the index is 8
#[kernel]
pub fn before_a_barrier(#[input(zeros(8))] a: &[u32], #[input(zeros(1))] out: &mut [u32]) {
    for g in workgroups(0..1) {
        let (mut found, mut start) = (0, 0);
        while found == 0 {
            for t in lanes(0..3) {
                found += a[start + t];
            }
            start += 3;
        }
        out[g] = found;
    }
}

/// Fails with: index out of bounds
#[kernel]
pub fn before_a_branch_around_barriers(
    #[input(integers(0, 130, 128))] at: &[u32],
    #[input([0, 1, 1])] flags: &[u32],
    #[input(zeros(3))] out: &mut [u32],
) {
    for g in workgroups(0..out.len()) {
        let mut tile = [0; 128];
        for t in lanes(0..128) {
            tile[t] = at[t + (g == 2 && t == 100) as usize * 999];
        }
        if flags[g] != 0 {
            let mut sum = 0;
            for t in lanes(0..128) {
                sum += tile[127 - t];
            }
            out[g] = sum;
        }
    }
}

/// On a GPU the second loop is queued before the first has failed, and with a start of zero it would never end.
/// Fails with: a start must be positive
#[kernel]
pub fn before_a_loop_that_would_not_end(#[input(arange(100))] starts: &[u32], #[input(zeros(64))] steps: &mut [u32]) {
    for start in parallel(starts) {
        assert!(*start > 0, "a start must be positive");
    }
    for i in parallel(0..steps.len()) {
        let mut n = starts[i];
        while n != 1 {
            n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
            steps[i] += 1;
        }
    }
}
