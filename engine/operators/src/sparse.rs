//! Sparse matrices, as compressed rows (CSR).
//!
//! Row `r` is the entries from `offsets[r]` up to `offsets[r + 1]` of `columns` and `values`, which may be longer than
//! needed. As in SciPy, a row's entries may be in any order, and those of one column add up. Results are sorted, with no
//! column twice.

use crate::*;

/// The number of rows.
fn checked_offsets<T: Number, I: Integer, J: Integer>(offsets: &[I], columns: &[J], values: &[T]) -> usize {
    assert!(!offsets.is_empty(), "`offsets` must be one longer than there are rows");
    assert!(columns.len() == values.len(), "`columns` has {} entries, and `values` has {}", columns.len(), values.len());
    for r in parallel(0..offsets.len()) {
        let is_in_order = if r == 0 { offsets[r] == I::ZERO } else { offsets[r - 1] <= offsets[r] };
        assert!(is_in_order, "`offsets` must start at 0 and never fall, but element {} is {}", r, offsets[r]);
        assert!(offsets[r].to_usize() <= columns.len(), "`offsets` reaches {}, past the {} entries", offsets[r], columns.len());
    }
    offsets.len() - 1
}

fn checked_column<I: Integer>(column: I, width: usize) -> usize {
    assert!(column.to_usize() < width, "`columns` holds {}, and there are {} columns", column, width);
    column.to_usize()
}

/// The number of rows, once the columns are checked too.
fn checked_rows<T: Number>(offsets: &[u32], columns: &[u32], values: &[T], width: usize) -> usize {
    let rows = checked_offsets(offsets, columns, values);
    for entry in parallel(0..columns.len()) {
        if entry < offsets[rows] as usize {
            checked_column(columns[entry], width);
        }
    }
    rows
}

/// Where row `r` starts among `entries`. A GPU runs on after a failed check, and must not then loop for billions.
fn start<I: Integer>(offsets: &[I], r: usize, entries: usize) -> usize {
    offsets[r].to_usize().min(entries)
}

/// `counts` has each row's one place after the row's own, and zero first.
fn offsets_from(counts: &[u32], capacity: usize, offsets: &mut [u32]) {
    assert!(offsets.len() == counts.len(), "the result's `offsets` has {} elements, not {}", offsets.len(), counts.len());
    cumulative_sum(counts, [1, counts.len(), 1], offsets);
    for r in parallel(1..offsets.len()) {
        assert!(offsets[r - 1] <= offsets[r], "there are more than 2³² entries");
    }
    let needed = offsets[offsets.len() - 1] as usize;
    assert!(needed <= capacity, "the result has {} entries, and room for {}", needed, capacity);
}

/// Zeros the spare entries.
fn clear<T: Number>(columns: &mut [u32], values: &mut [T]) {
    assert!(columns.len() == values.len(), "the result's `columns` and `values` differ in length");
    for entry in parallel(0..columns.len()) {
        (columns[entry], values[entry]) = (0, T::ZERO);
    }
}

/// The entries of a dense matrix that are not zero.
pub fn to_sparse<T: Number>(x: &[T], shape: [usize; 2], offsets: &mut [u32], columns: &mut [u32], values: &mut [T]) {
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    let [rows, width] = shape;
    let mut counts = vec![0; rows + 1];
    for r in parallel(0..rows) {
        for column in 0..width {
            counts[r + 1] += (x[r * width + column] != T::ZERO) as u32;
        }
    }
    offsets_from(&counts, columns.len(), offsets);
    clear(columns, values);
    for r in parallel(0..rows) {
        let mut entry = offsets[r] as usize;
        for column in 0..width {
            if x[r * width + column] != T::ZERO {
                (columns[entry], values[entry]) = (column as u32, x[r * width + column]);
                entry += 1;
            }
        }
    }
}

/// A sparse matrix of `width` columns as a dense one.
pub fn to_dense<T: Number>(offsets: &[u32], columns: &[u32], values: &[T], width: usize, out: &mut [T]) {
    let rows = checked_rows(offsets, columns, values, width);
    assert!(out.len() == rows * width, "`out` has {} elements, not {} × {}", out.len(), rows, width);
    for i in parallel(0..out.len()) {
        out[i] = T::ZERO;
    }
    for r in parallel(0..rows) {
        for entry in start(offsets, r, values.len())..start(offsets, r + 1, values.len()) {
            out[r * width + columns[entry] as usize] += values[entry];
        }
    }
}

/// `out = S·x`, where `x` has the shape `[S's columns, n]`. For a vector, `n` is 1.
pub fn sparse_times_dense<T: Number, I: Integer, J: Integer>(offsets: &[I], columns: &[J], values: &[T], x: &[T], shape: [usize; 2], out: &mut [T]) {
    let (rows, n) = (checked_offsets(offsets, columns, values), shape[1]);
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(out.len() == rows * n, "`out` has {} elements, not {} × {}", out.len(), rows, n);
    let element = |r: usize, width: usize, column: usize| {
        let mut sum = T::ZERO;
        for entry in start(offsets, r, values.len())..start(offsets, r + 1, values.len()) {
            sum += values[entry] * x[checked_column(columns[entry], shape[0]) * width + column];
        }
        sum
    };
    if n == 1 { fill(rows, |r| element(r, 1, 0), out) } else { fill_rows(rows, n, |r, column| element(r, n, column), out) }
}

/// `out = Sᵀ·x`, where `x` has the shape `[S's rows, n]`, and `S` has `width` columns.
pub fn transposed_times_dense<T: Number, I: Integer, J: Integer>(offsets: &[I], columns: &[J], values: &[T], width: usize, x: &[T], n: usize, out: &mut [T]) {
    let rows = checked_offsets(offsets, columns, values);
    assert!(x.len() == rows * n, "`x` has {} elements, not {} × {}", x.len(), rows, n);
    assert!(out.len() == width * n, "`out` has {} elements, not {} × {}", out.len(), width, n);
    fill(out.len(), |_| T::ZERO, out);
    for r in parallel(0..rows) {
        for entry in start(offsets, r, values.len())..start(offsets, r + 1, values.len()) {
            let (column, value) = (checked_column(columns[entry], width), values[entry]);
            for j in 0..n {
                out[column * n + j] += value * x[r * n + j];
            }
        }
    }
}

/// `out = x·Sᵀ`, where `x` has the shape `[n, S's columns]`. For `x·S`, take [`sparse_transpose`] first.
pub fn dense_times_transposed<T: Number>(x: &[T], shape: [usize; 2], offsets: &[u32], columns: &[u32], values: &[T], out: &mut [T]) {
    let (rows, [n, width]) = (checked_rows(offsets, columns, values, shape[1]), shape);
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(out.len() == n * rows, "`out` has {} elements, not {} × {}", out.len(), n, rows);
    for line in parallel(0..n) {
        for r in parallel(0..rows) {
            let mut sum = T::ZERO;
            for entry in start(offsets, r, values.len())..start(offsets, r + 1, values.len()) {
                sum += values[entry] * x[line * width + columns[entry] as usize];
            }
            out[line * rows + r] = sum;
        }
    }
}

/// Sinks the root of a heap in `order[first..first + size]` to its place.
fn sink(keys: &[u32], order: &mut [u32], first: usize, root: usize, size: usize) {
    let (mut at, moving) = (root, order[first + root]);
    while at < size / 2 {
        let (left, right) = (order[first + 2 * at + 1], order[first + (2 * at + 2).min(size - 1)]);
        let (child, later) = if precedes(keys, left, right) { (2 * at + 2, right) } else { (2 * at + 1, left) };
        if !precedes(keys, moving, later) {
            break;
        }
        (order[first + at], at) = (later, child);
    }
    order[first + at] = moving;
}

fn precedes(keys: &[u32], a: u32, b: u32) -> bool {
    keys[a as usize] < keys[b as usize] || (keys[a as usize] == keys[b as usize] && a < b)
}

/// Makes a matrix of loose entries. `order` lists each row's, from its place in `starts` on; `keys` are their columns.
/// They are added up in the order of their own numbers, so the result does not depend on how `order` came about.
fn gather_rows<T: Number>(starts: &[u32], order: &mut [u32], keys: &[u32], loose: &[T], offsets: &mut [u32], columns: &mut [u32], values: &mut [T]) {
    let mut counts = vec![0; starts.len()];
    for r in parallel(0..starts.len() - 1) {
        let (first, end) = (start(starts, r, order.len()), start(starts, r + 1, order.len()));
        let size = end.saturating_sub(first);
        for root in (0..size / 2).rev() {
            sink(keys, order, first, root, size);
        }
        for last in (1..size).rev() {
            order.swap(first, first + last);
            sink(keys, order, first, 0, last);
        }
        for at in first..end {
            counts[r + 1] += (at == first || keys[order[at] as usize] != keys[order[at - 1] as usize]) as u32;
        }
    }
    offsets_from(&counts, columns.len(), offsets);
    clear(columns, values);
    for r in parallel(0..starts.len() - 1) {
        let (first, mut entry) = (start(starts, r, order.len()), offsets[r] as usize);
        for at in first..start(starts, r + 1, order.len()) {
            let own = order[at] as usize;
            entry += (at > first && keys[own] != keys[order[at - 1] as usize]) as usize;
            columns[entry] = keys[own];
            values[entry] += loose[own];
        }
    }
}

/// The transpose of a sparse matrix of `width` columns. It needs room for as many entries.
pub fn sparse_transpose<T: Number>(
    offsets: &[u32],
    columns: &[u32],
    values: &[T],
    width: usize,
    out_offsets: &mut [u32],
    out_columns: &mut [u32],
    out_values: &mut [T],
) {
    let (rows, entries) = (checked_rows(offsets, columns, values, width), values.len());
    let (mut counts, mut starts) = (vec![0; width + 1], vec![0; width + 1]);
    let (mut keys, mut ranks, mut order) = (vec![0; entries], vec![0; entries], vec![0; entries]);
    for r in parallel(0..rows) {
        for entry in start(offsets, r, entries)..start(offsets, r + 1, entries) {
            (keys[entry], ranks[entry]) = (r as u32, atomic_add(&mut counts[columns[entry] as usize + 1], 1));
        }
    }
    offsets_from(&counts, entries, &mut starts);
    for entry in parallel(0..entries) {
        if entry < offsets[rows] as usize {
            order[(starts[columns[entry] as usize] + ranks[entry]) as usize] = entry as u32;
        }
    }
    gather_rows(&starts, &mut order, &keys, values, out_offsets, out_columns, out_values);
}

/// The sum of two sparse matrices of `width` columns. Room for the entries of both is always enough.
pub fn sparse_add<T: Number>(
    a_offsets: &[u32],
    a_columns: &[u32],
    a_values: &[T],
    b_offsets: &[u32],
    b_columns: &[u32],
    b_values: &[T],
    width: usize,
    out_offsets: &mut [u32],
    out_columns: &mut [u32],
    out_values: &mut [T],
) {
    let rows = checked_rows(a_offsets, a_columns, a_values, width);
    assert!(checked_rows(b_offsets, b_columns, b_values, width) == rows, "`b` does not have the {} rows of `a`", rows);
    let (in_a, entries) = (a_values.len(), a_values.len() + b_values.len());
    let (mut starts, mut keys, mut loose, mut order) = (vec![0; rows + 1], vec![0; entries], vec![T::ZERO; entries], vec![0; entries]);
    binary(Binary::Add, a_offsets, [rows + 1], b_offsets, [rows + 1], &mut starts);
    for entry in parallel(0..entries) {
        (keys[entry], loose[entry]) = if entry < in_a { (a_columns[entry], a_values[entry]) } else { (b_columns[entry - in_a], b_values[entry - in_a]) };
    }
    for r in parallel(0..rows) {
        for entry in start(a_offsets, r, in_a)..start(a_offsets, r + 1, in_a) {
            order[b_offsets[r] as usize + entry] = entry as u32;
        }
        for entry in start(b_offsets, r, entries)..start(b_offsets, r + 1, entries) {
            order[a_offsets[r + 1] as usize + entry] = (in_a + entry) as u32;
        }
    }
    gather_rows(&starts, &mut order, &keys, &loose, out_offsets, out_columns, out_values);
}

/// The product of two sparse matrices, where `b` has `width` columns. With too little room, the fault says how much it needs.
pub fn sparse_times_sparse<T: Number>(
    a_offsets: &[u32],
    a_columns: &[u32],
    a_values: &[T],
    b_offsets: &[u32],
    b_columns: &[u32],
    b_values: &[T],
    width: usize,
    out_offsets: &mut [u32],
    out_columns: &mut [u32],
    out_values: &mut [T],
) {
    let rows = checked_rows(a_offsets, a_columns, a_values, checked_rows(b_offsets, b_columns, b_values, width));
    let (in_a, in_b) = (a_values.len(), b_values.len());
    let (mut counts, mut starts) = (vec![0_u32; rows + 1], vec![0; rows + 1]);
    for r in parallel(0..rows) {
        for entry in start(a_offsets, r, in_a)..start(a_offsets, r + 1, in_a) {
            let k = a_columns[entry] as usize;
            counts[r + 1] = counts[r + 1].saturating_add(b_offsets[k + 1].wrapping_sub(b_offsets[k]));
        }
    }
    offsets_from(&counts, u32::MAX as usize, &mut starts);
    let entries = starts[rows] as usize;
    let (mut keys, mut loose, mut order) = (vec![0; entries], vec![T::ZERO; entries], vec![0; entries]);
    for r in parallel(0..rows) {
        let mut at = starts[r] as usize;
        for entry in start(a_offsets, r, in_a)..start(a_offsets, r + 1, in_a) {
            let k = a_columns[entry] as usize;
            for other in start(b_offsets, k, in_b)..start(b_offsets, k + 1, in_b) {
                (keys[at], loose[at], order[at]) = (b_columns[other], a_values[entry] * b_values[other], at as u32);
                at += 1;
            }
        }
    }
    gather_rows(&starts, &mut order, &keys, &loose, out_offsets, out_columns, out_values);
}

/// Indices of another type, such as SciPy's `i32` or `i64`, as `u32`. One that does not fit fails the run.
pub fn to_indices<I: Integer>(x: &[I], out: &mut [u32]) {
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    for i in parallel(0..out.len()) {
        out[i] = x[i].cast();
        assert!(x[i] >= I::ZERO && out[i].cast::<I>() == x[i], "{} cannot be an index", x[i]);
    }
}
