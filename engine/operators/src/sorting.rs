//! Sorting each row of a matrix. It is stable, and a NaN counts as greater than any number.

use crate::*;

/// How many results of a merge one iteration gives, after it has searched for its place in both runs.
const STRETCH: usize = 32;

fn goes_before<T: Number>(a: T, b: T, descending: bool) -> bool {
    let (lesser, greater) = if descending { (b, a) } else { (a, b) };
    (lesser < greater) | (is_not_a_number(greater) & !is_not_a_number(lesser))
}

/// Sorts rows of `length`, and gives in `order` where in its row each result was. To sort other data by these keys, take
/// it in that order.
pub fn sort<T: Number, I: Integer>(keys: &[T], length: usize, descending: bool, sorted: &mut [T], order: &mut [I]) {
    top_k(keys, length, length, descending, sorted, order);
}

/// The first `k` of each row, as [`sort`] gives them: the greatest if `descending`.
pub fn top_k<T: Number, I: Integer>(keys: &[T], length: usize, k: usize, descending: bool, sorted: &mut [T], order: &mut [I]) {
    let rows = keys.len() / length.max(1);
    assert!(keys.len() == rows * length, "`keys` has {} elements, which are not rows of {}", keys.len(), length);
    assert!(k <= length, "`k` is {}, and a row has {} elements", k, length);
    assert!(sorted.len() == rows * k && order.len() == rows * k, "`sorted` and `order` must have {} × {} elements", rows, k);
    let (mut from, mut to) = (vec![T::ZERO; keys.len()], vec![T::ZERO; keys.len()]);
    let (mut from_order, mut to_order) = (vec![0_u32; keys.len()], vec![0_u32; keys.len()]);
    for row in parallel(0..rows) {
        for i in parallel(0..length) {
            (from[row * length + i], from_order[row * length + i]) = (keys[row * length + i], i as u32);
        }
    }
    // Each pass merges pairs of sorted runs, of which only the first `k` count.
    let mut width = 1;
    while width < length {
        let stretch = STRETCH.min(2 * width);
        for row in parallel(0..rows) {
            for piece in parallel(0..length.div_ceil(stretch)) {
                let done = piece * stretch % (2 * width);
                let pair = piece * stretch - done;
                let (left, right) = (row * length + pair, row * length + pair + width);
                let in_left = (length - pair).min(width).min(k);
                let in_right = (length - pair).saturating_sub(width).min(width).min(k);
                if done < k.min(in_left + in_right) {
                    let (mut taken, mut most) = (done.saturating_sub(in_right), done.min(in_left));
                    while taken < most {
                        let middle = (taken + most) / 2;
                        let is_past = goes_before(from[right + done - middle - 1], from[left + middle], descending);
                        (taken, most) = if is_past { (taken, middle) } else { (middle + 1, most) };
                    }
                    for step in 0..stretch {
                        if piece * stretch + step < length && done + step < in_left + in_right {
                            let others = done + step - taken;
                            let takes_right = taken == in_left
                                || others < in_right && goes_before(from[right + others], from[left + taken], descending);
                            let source = if takes_right { right + others } else { left + taken };
                            let target = row * length + piece * stretch + step;
                            (to[target], to_order[target]) = (from[source], from_order[source]);
                            taken += !takes_right as usize;
                        }
                    }
                }
            }
        }
        std::mem::swap(&mut from, &mut to);
        std::mem::swap(&mut from_order, &mut to_order);
        width *= 2;
    }
    for row in parallel(0..rows) {
        for i in parallel(0..k) {
            (sorted[row * k + i], order[row * k + i]) = (from[row * length + i], from_order[row * length + i].cast());
        }
    }
}
