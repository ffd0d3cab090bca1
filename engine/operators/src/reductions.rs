//! Many elements to one, over the axes that are marked `true`.

use crate::*;

/// What [`reduce`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    Product,
    Mean,
    /// NaN if any element is, as is `Max`. Of no elements, it is the type's greatest value.
    Min,
    Max,
}

impl Reduction {
    pub(crate) fn of_nothing<T: Number>(self) -> T {
        match self {
            Self::Sum | Self::Mean => T::ZERO,
            Self::Product => T::ONE,
            Self::Min => T::from_f32(f32::INFINITY),
            Self::Max => T::from_f32(f32::NEG_INFINITY),
        }
    }

    pub(crate) fn combine<T: Number>(self, a: T, b: T) -> T {
        match self {
            Self::Sum | Self::Mean => a + b,
            Self::Product => a * b,
            Self::Min => minimum(a, b),
            Self::Max => maximum(a, b),
        }
    }

    fn finish<T: Number>(self, total: T, length: usize) -> T {
        if self == Self::Mean { total / T::from_usize(length) } else { total }
    }
}

/// The shape of the result, and that of what each of its elements is made of.
fn kept_and_across<const R: usize>(x: usize, shape: [usize; R], axes: [bool; R]) -> ([usize; R], [usize; R]) {
    assert!(x == count(shape), "`x` has {} elements, and its shape has {}", x, count(shape));
    let (mut kept, mut across) = (shape, shape);
    for axis in 0..R {
        (kept[axis], across[axis]) = if axes[axis] { (1, shape[axis]) } else { (shape[axis], 1) };
    }
    (kept, across)
}

/// A sum, product, mean, least or greatest. The mean of integers is rounded towards zero, and does not wrap.
pub fn reduce<T: Number, const R: usize>(how: Reduction, x: &[T], shape: [usize; R], axes: [bool; R], out: &mut [T]) {
    let is_integer = T::from_f32(0.5) == T::ZERO;
    if is_integer && how == Reduction::Mean { integer_mean(x, shape, axes, out) } else { in_tree(how, x, shape, axes, out) }
}

fn in_tree<T: Number, const R: usize>(how: Reduction, x: &[T], shape: [usize; R], axes: [bool; R], out: &mut [T]) {
    let (kept, across) = kept_and_across(x.len(), shape, axes);
    let (outputs, length) = (count(kept), count(across));
    assert!(out.len() == outputs, "`out` has {} elements, not {}", out.len(), outputs);
    let value = |o: usize, k: usize| x[in_corner(shape, kept, o) + in_corner(shape, across, k)];
    // The inner loop is the one that walks along memory.
    if axes[R - 1] {
        reduce_rows(how, [outputs, length], value, |_, total| how.finish(total, length), out);
    } else {
        reduce_columns(how, [1, length, outputs], |_, k, o| value(o, k), |_, _, total| how.finish(total, length), out);
    }
}

/// The upper and the lower 32 bits of the numbers are summed apart, since 64 bits hold either sum.
fn integer_mean<T: Number, const R: usize>(x: &[T], shape: [usize; R], axes: [bool; R], out: &mut [T]) {
    let length = count(kept_and_across(x.len(), shape, axes).1) as i128;
    assert!(length > 0 || out.is_empty(), "`x` is empty, and the mean of no integers has no value");
    let (mut uppers, mut lowers) = (vec![0_i64; x.len()], vec![0_u64; x.len()]);
    for i in parallel(0..x.len()) {
        let bits = x[i].cast::<u64>();
        (uppers[i], lowers[i]) = (if x[i] < T::ZERO { bits as i64 >> 32 } else { (bits >> 32) as i64 }, bits & 0xffff_ffff);
    }
    let (mut upper_sums, mut lower_sums) = (vec![0_i64; out.len()], vec![0_u64; out.len()]);
    in_tree(Reduction::Sum, &uppers, shape, axes, &mut upper_sums);
    in_tree(Reduction::Sum, &lowers, shape, axes, &mut lower_sums);
    for o in parallel(0..out.len()) {
        // Only signed numbers have a sum below zero.
        let upper = if T::from_i32(-1) < T::ZERO { upper_sums[o] as i128 } else { upper_sums[o] as u64 as i128 };
        out[o] = ((((upper << 32) + lower_sums[o] as i128) / length) as u64).cast();
    }
}

/// The squares of the distances from the mean, divided by their number less `correction`: 0 for a population, 1 for a sample.
pub fn variance<T: Float, const R: usize>(x: &[T], shape: [usize; R], axes: [bool; R], correction: usize, out: &mut [T]) {
    let (kept, across) = kept_and_across(x.len(), shape, axes);
    reduce(Reduction::Mean, x, shape, axes, out);
    let mut squares = vec![T::ZERO; x.len()];
    for i in parallel(0..x.len()) {
        squares[i] = (x[i] - out[source(shape, kept, i)]).powi(2);
    }
    reduce(Reduction::Sum, &squares, shape, axes, out);
    for o in parallel(0..out.len()) {
        out[o] /= T::from_usize(count(across).saturating_sub(correction));
    }
}

/// Where the `Min` or the `Max` is, counting along the marked axes: the first of equals, or else the last. A NaN wins.
pub fn position<T: Number, I: Integer, const R: usize>(of: Reduction, x: &[T], shape: [usize; R], axes: [bool; R], takes_last: bool, out: &mut [I]) {
    let (kept, across) = kept_and_across(x.len(), shape, axes);
    assert!(matches!(of, Reduction::Min | Reduction::Max), "`of` must be `Min` or `Max`");
    assert!(count(across) > 0, "`x` is empty along the marked axes");
    let (mut best, mut found) = (vec![T::ZERO; count(kept)], vec![0; count(kept)]);
    let mut candidates = vec![0; x.len()];
    reduce(of, x, shape, axes, &mut best);
    for i in parallel(0..x.len()) {
        let best = best[source(shape, kept, i)];
        let passed_over = if takes_last { 0 } else { u32::MAX };
        candidates[i] = if x[i] == best || is_not_a_number(x[i]) { source(shape, across, i) as u32 } else { passed_over };
    }
    reduce(if takes_last { Reduction::Max } else { Reduction::Min }, &candidates, shape, axes, &mut found);
    cast(&found, out);
}

/// `exp(x)`, scaled to add up to one over the marked axes.
pub fn softmax<T: Float, const R: usize>(x: &[T], shape: [usize; R], axes: [bool; R], out: &mut [T]) {
    let (kept, _) = kept_and_across(x.len(), shape, axes);
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    let mut reduced = vec![T::ZERO; count(kept)];
    reduce(Reduction::Max, x, shape, axes, &mut reduced);
    for i in parallel(0..out.len()) {
        out[i] = (x[i] - reduced[source(shape, kept, i)]).exp();
    }
    reduce(Reduction::Sum, out, shape, axes, &mut reduced);
    for i in parallel(0..out.len()) {
        out[i] /= reduced[source(shape, kept, i)];
    }
}

/// `ln(Σ exp(x))`, with no overflow, and with small terms not lost beside the greatest.
pub fn log_sum_exp<T: Float, const R: usize>(x: &[T], shape: [usize; R], axes: [bool; R], out: &mut [T]) {
    let (kept, _) = kept_and_across(x.len(), shape, axes);
    reduce(Reduction::Max, x, shape, axes, out);
    let (mut terms, mut is_greatest) = (vec![T::ZERO; x.len()], vec![0_u32; x.len()]);
    let (mut rest, mut ties) = (vec![T::ZERO; out.len()], vec![0_u32; out.len()]);
    for i in parallel(0..x.len()) {
        let greatest = out[source(shape, kept, i)];
        let below = x[i] - greatest;
        // A tie's 1 is counted apart. What is left of its term is zero, and has the term's slope.
        (terms[i], is_greatest[i]) = if x[i] == greatest { (below, 1) } else { (below.exp(), 0) };
    }
    reduce(Reduction::Sum, &terms, shape, axes, &mut rest);
    reduce(Reduction::Sum, &is_greatest, shape, axes, &mut ties);
    for o in parallel(0..out.len()) {
        if out[o].is_finite() {
            out[o] += (rest[o] + (ties[o] - 1).cast::<T>()).ln_1p();
        }
    }
}

/// Running totals along the middle axis, each with its own element.
pub fn cumulative_sum<T: Number>(x: &[T], shape: [usize; 3], out: &mut [T]) {
    running(x, shape, T::ZERO, |a, b| a + b, out);
}

/// Likewise, products.
pub fn cumulative_product<T: Number>(x: &[T], shape: [usize; 3], out: &mut [T]) {
    running(x, shape, T::ONE, |a, b| a * b, out);
}

/// Likewise, [`log_sum_exp`].
pub fn cumulative_log_sum_exp<T: Float>(x: &[T], shape: [usize; 3], out: &mut [T]) {
    let combine = |a: T, b: T| {
        let (greater, lesser) = (maximum(a, b), minimum(a, b));
        if greater.is_finite() && lesser.is_finite() { greater + (lesser - greater).exp().ln_1p() } else { greater }
    };
    running(x, shape, T::NEG_INFINITY, combine, out);
}

fn running<T: Number>(x: &[T], shape: [usize; 3], nothing: T, combine: impl Fn(T, T) -> T, out: &mut [T]) {
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    let [outer, length, inner] = shape;
    // As many blocks as each is long keeps both serial loops, and their errors, small.
    let (block, inner) = (length.isqrt().max(RUN), inner.max(1));
    let blocks = if x.is_empty() { 0 } else { length.div_ceil(block) };
    let mut before = vec![T::ZERO; outer * blocks * inner];
    for t in parallel(0..before.len()) {
        let (line, first, mut total) = (t / inner / blocks, t / inner % blocks * block, nothing);
        for step in first..(first + block).min(length) {
            total = combine(total, x[(line * length + step) * inner + t % inner]);
            out[(line * length + step) * inner + t % inner] = total;
        }
        before[t] = total;
    }
    for t in parallel(0..outer * inner) {
        let mut total = nothing;
        for own in 0..blocks {
            let at = (t / inner * blocks + own) * inner + t % inner;
            (before[at], total) = (total, combine(total, before[at]));
        }
    }
    for i in parallel(0..out.len()) {
        out[i] = combine(out[i], before[(i / inner / length.max(1) * blocks + i / inner % length.max(1) / block) * inner + i % inner]);
    }
}

/// Counts `x` into equal bins from `low` to `high`. The last includes `high`; what lies outside, and NaN, is left out.
pub fn histogram<T: Float>(x: &[T], low: T, high: T, counts: &mut [u32]) {
    histogram_between(x, low.to_f64(), high.to_f64(), counts);
}

/// The edges are worked out in `f64` and then rounded, as NumPy's are.
#[doc(hidden)]
pub fn histogram_between<T: Float>(x: &[T], low: f64, high: f64, counts: &mut [u32]) {
    let (first, last) = (T::from_f64(low), T::from_f64(high));
    assert!(first < last && (last - first).is_finite(), "`low` must be below `high`, and both finite");
    assert!(!counts.is_empty(), "`counts` has no bins");
    let (bins, width) = (counts.len(), (high - low) / counts.len() as f64);
    let mut starts = vec![T::ZERO; bins];
    for bin in parallel(0..bins) {
        let edge = |bin: usize| if bin == bins { last } else { T::from_f64(low + bin as f64 * width) };
        assert!(edge(bin) < edge(bin + 1), "the type of `x` has too few numbers from `low` to `high` for {} bins", bins);
        (starts[bin], counts[bin]) = (edge(bin), 0);
    }
    for i in parallel(0..x.len()) {
        if x[i] >= first && x[i] <= last {
            // The quotient may round across an edge.
            let near = ((x[i] - first) / (last - first) * T::from_usize(bins)).to_usize().min(bins - 1);
            let is_below = x[i] < starts[near];
            let is_above = near + 1 < bins && x[i] >= starts[(near + 1).min(bins - 1)];
            atomic_add(&mut counts[near + is_above as usize - is_below as usize], 1);
        }
    }
}
