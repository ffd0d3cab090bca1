//! Indices in arrays of several axes, and moving elements about.

use crate::*;

pub(crate) fn count<const R: usize>(shape: [usize; R]) -> usize {
    let mut count = 1;
    for length in shape {
        count *= length;
    }
    count
}

/// The shape that two broadcast to, by NumPy's rule.
pub fn broadcast<const R: usize>(a: [usize; R], b: [usize; R]) -> [usize; R] {
    let mut shape = a;
    for axis in 0..R {
        let fits = a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1;
        assert!(fits, "the shapes do not broadcast: axis {} has the lengths {} and {}", axis, a[axis], b[axis]);
        shape[axis] = if a[axis] == 1 { b[axis] } else { a[axis] };
    }
    shape
}

/// Which element of an array of shape `of`, broadcast to `shape`, is at index `i`.
pub(crate) fn source<const R: usize>(shape: [usize; R], of: [usize; R], i: usize) -> usize {
    let (mut index, mut rest, mut stride) = (0, i, 1);
    for axis in (0..R).rev() {
        index += if of[axis] == 1 { 0 } else { rest % shape[axis].max(1) * stride };
        rest /= shape[axis].max(1);
        stride *= of[axis];
    }
    if count(of) == count(shape) { i } else { index }
}

/// The index in `shape` of element `i` of its corner of shape `corner`.
pub(crate) fn in_corner<const R: usize>(shape: [usize; R], corner: [usize; R], i: usize) -> usize {
    let (mut index, mut rest, mut stride, mut left) = (0, i, 1, count(corner));
    for axis in (0..R).rev() {
        let length = corner[axis].max(1);
        left /= length;
        // With no remainder on the first axis that counts, neighbours stay neighbours, and load as a vector.
        index += stride * if length > 1 && left == 1 { rest } else { rest % length };
        rest /= length;
        stride *= shape[axis];
    }
    index
}

/// `out = x`
pub fn copy<T: Copy>(x: &[T], out: &mut [T]) {
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    for i in parallel(0..out.len()) {
        out[i] = x[i];
    }
}

/// Repeats `x` along its axes of length 1, to fill `shape`.
pub fn expand<T: Copy, const R: usize>(x: &[T], x_shape: [usize; R], shape: [usize; R], out: &mut [T]) {
    assert!(x.len() == count(x_shape), "`x` has {} elements, and its shape has {}", x.len(), count(x_shape));
    assert!(count(broadcast(x_shape, shape)) == count(shape), "`x_shape` is larger than `shape`");
    assert!(out.len() == count(shape), "`out` has {} elements, not {}", out.len(), count(shape));
    for i in parallel(0..out.len()) {
        out[i] = x[source(shape, x_shape, i)];
    }
}

/// Makes axis `k` of `out` what `order[k]` is of `x`.
pub fn transpose<T: Copy, const R: usize>(x: &[T], shape: [usize; R], order: [usize; R], out: &mut [T]) {
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    let (mut strides, mut is_taken) = ([1; R], [false; R]);
    for axis in (1..R).rev() {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    let (mut lengths, mut steps) = (shape, strides);
    for axis in 0..R {
        assert!(order[axis] < R && !is_taken[order[axis]], "`order` must name each axis once");
        (lengths[axis], steps[axis], is_taken[order[axis]]) = (shape[order[axis]].max(1), strides[order[axis]], true);
    }
    for i in parallel(0..out.len()) {
        let (mut index, mut rest) = (0, i);
        for axis in (0..R).rev() {
            index += rest % lengths[axis] * steps[axis];
            rest /= lengths[axis];
        }
        out[i] = x[index];
    }
}

/// Copies a matrix of `rows` into a wider one, from column `start` on. With one row, it joins matrices by their rows.
pub fn place_columns<T: Copy>(x: &[T], rows: usize, start: usize, out: &mut [T]) {
    let (columns, width) = (x.len() / rows.max(1), out.len() / rows.max(1));
    assert!(x.len() == rows * columns, "`x` has {} elements, which are not {} rows", x.len(), rows);
    assert!(out.len() == rows * width && start + columns <= width, "`out` has no room for `x` from column {}", start);
    for row in parallel(0..rows) {
        for column in parallel(0..columns) {
            out[row * width + start + column] = x[row * columns + column];
        }
    }
}
