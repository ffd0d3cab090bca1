//! Gradients in few bytes (Strom, 2015). Each encoder adds a gradient to a residual, and sends one step of `threshold`
//! for every element that has reached it. What is not sent stays in the residual, so nothing is lost.

use crate::*;

fn accumulate<T: Float>(gradient: &[T], threshold: T, residual: &mut [T]) {
    assert!(threshold > T::ZERO, "`threshold` must be above zero");
    assert!(residual.len() == gradient.len(), "`residual` has {} elements, and `gradient` has {}", residual.len(), gradient.len());
    axpy(T::ONE, gradient, residual);
}

/// Lists the steps in order, each as its index plus one with the step's sign, and fills the rest of `message` with zeros.
/// Those that do not fit wait in the residual.
pub fn threshold_encode<T: Float>(gradient: &[T], threshold: T, residual: &mut [T], message: &mut [i32]) {
    assert!(residual.len() < 1 << 31, "`residual` has more elements than a message can name");
    accumulate(gradient, threshold, residual);
    let (mut is_due, mut ranks) = (vec![0_usize; residual.len()], vec![0; residual.len()]);
    for i in parallel(0..residual.len()) {
        is_due[i] = (residual[i].abs() >= threshold) as usize;
    }
    cumulative_sum(&is_due, [1, residual.len(), 1], &mut ranks);
    for place in parallel(0..message.len()) {
        message[place] = 0;
    }
    for i in parallel(0..residual.len()) {
        if is_due[i] == 1 && ranks[i] <= message.len() {
            message[ranks[i] - 1] = if residual[i] < T::ZERO { -1 - i as i32 } else { 1 + i as i32 };
            residual[i] -= threshold.copysign(residual[i]);
        }
    }
}

/// Adds the steps of a message from [`threshold_encode`] to `target`.
pub fn threshold_decode<T: Float>(message: &[i32], threshold: T, target: &mut [T]) {
    for place in parallel(0..message.len()) {
        let (own, before) = (message[place].unsigned_abs(), message[place.saturating_sub(1)].unsigned_abs());
        assert!(own as usize <= target.len(), "`message` names element {}, and `target` has {}", own - 1, target.len());
        assert!(own == 0 || place == 0 || (0 < before && before < own), "`message` is out of order at {}", place);
    }
    for place in parallel(0..message.len()) {
        if message[place] != 0 {
            target[message[place].unsigned_abs() as usize - 1] += if message[place] < 0 { -threshold } else { threshold };
        }
    }
}

/// Two bits for each element, from the low end of each word: 1 is a step up, and 2 a step down.
pub fn bitmap_encode<T: Float>(gradient: &[T], threshold: T, residual: &mut [T], message: &mut [u32]) {
    assert!(message.len() == residual.len().div_ceil(16), "`message` has {} words, not {}", message.len(), residual.len().div_ceil(16));
    accumulate(gradient, threshold, residual);
    for word in parallel(0..message.len()) {
        let mut bits = 0;
        for i in 16 * word..(16 * word + 16).min(residual.len()) {
            if residual[i].abs() >= threshold {
                bits |= (1 + (residual[i] < T::ZERO) as u32) << (i % 16 * 2);
                residual[i] -= threshold.copysign(residual[i]);
            }
        }
        message[word] = bits;
    }
}

/// Adds the steps of a message from [`bitmap_encode`] to `target`.
pub fn bitmap_decode<T: Float>(message: &[u32], threshold: T, target: &mut [T]) {
    assert!(message.len() == target.len().div_ceil(16), "`message` has {} words, not {}", message.len(), target.len().div_ceil(16));
    for i in parallel(0..target.len()) {
        let bits = (message[i / 16] >> (i % 16 * 2)) & 3;
        assert!(bits != 3, "`message` steps both up and down at element {}", i);
        if bits != 0 {
            target[i] += if bits == 2 { -threshold } else { threshold };
        }
    }
}
