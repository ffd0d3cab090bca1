//! Preparing pictures of the shape `[height, width, channels]`. [`transpose`] by `[2, 0, 1]` puts the channels first.

use crate::*;

/// How [`resize`] weighs pixels. Shrinking widens the filter, so that fine detail does not alias, as in Pillow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Filter {
    Bilinear,
    Bicubic,
}

impl Filter {
    fn weight(self, distance: f32) -> f32 {
        let d = distance.abs();
        match self {
            Self::Bilinear => (1.0 - d).max(0.0),
            Self::Bicubic if d < 1.0 => (1.5 * d - 2.5) * d * d + 1.0,
            Self::Bicubic if d < 2.0 => -0.5 * (((d - 5.0) * d + 8.0) * d - 4.0),
            Self::Bicubic => 0.0,
        }
    }
}

/// Along the middle axis.
fn resample<T: Number>(filter: Filter, x: &[T], shape: [usize; 3], length: usize, out: &mut [f32]) {
    let [outer, from, inner] = shape;
    let step = from as f32 / length as f32;
    let reach = step.max(1.0) * if filter == Filter::Bicubic { 2.0 } else { 1.0 };
    for line in parallel(0..outer) {
        for i in parallel(0..length * inner) {
            let centre = ((i / inner.max(1)) as f32 + 0.5) * step;
            let (mut sum, mut weights) = (0.0, 0.0);
            for pixel in (centre - reach) as usize..((centre + reach) as usize + 1).min(from) {
                let weight = filter.weight((pixel as f32 + 0.5 - centre) / step.max(1.0));
                sum += weight * x[(line * from + pixel) * inner + i % inner.max(1)].to_f32();
                weights += weight;
            }
            out[line * length * inner + i] = sum / weights;
        }
    }
}

/// The picture at the size `[height, width]`, as `f32` on the same scale.
pub fn resize<T: Number>(filter: Filter, x: &[T], shape: [usize; 3], size: [usize; 2], out: &mut [f32]) {
    let ([rows, columns, channels], [height, width]) = (shape, size);
    assert!(x.len() == count(shape) && !x.is_empty(), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(out.len() == height * width * channels, "`out` has {} elements, not {} × {} × {}", out.len(), height, width, channels);
    let mut between = vec![0.0; height * columns * channels];
    resample(filter, x, [1, rows, columns * channels], height, &mut between);
    resample(filter, &between, [height, columns, channels], width, out);
}

/// The part of the size `[height, width]` whose corner is at `[top, left]`.
pub fn crop<T: Copy>(x: &[T], shape: [usize; 3], corner: [usize; 2], size: [usize; 2], out: &mut [T]) {
    let ([rows, columns, channels], [top, left], [height, width]) = (shape, corner, size);
    assert!(x.len() == count(shape), "`x` has {} elements, and its shape has {}", x.len(), count(shape));
    assert!(top + height <= rows && left + width <= columns, "`corner` and `size` reach past {} × {}", rows, columns);
    assert!(out.len() == height * width * channels, "`out` has {} elements, not {} × {} × {}", out.len(), height, width, channels);
    for row in parallel(0..height) {
        for i in parallel(0..width * channels) {
            out[row * width * channels + i] = x[((top + row) * columns + left) * channels + i];
        }
    }
}

/// `out = (x − mean) / deviation`, with those of each channel.
pub fn normalise<T: Number, const C: usize>(x: &[T], mean: [f32; C], deviation: [f32; C], out: &mut [f32]) {
    assert!(x.len().is_multiple_of(C), "`x` has {} elements, which are not pixels of {} channels", x.len(), C);
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    for pixel in parallel(0..x.len() / C) {
        for c in 0..C {
            out[pixel * C + c] = (x[pixel * C + c].to_f32() - mean[c]) / deviation[c];
        }
    }
}

/// Non-maximum suppression. Each group has `boxes` candidates, the best first, each as two opposite corners in order.
/// Up to `most` of those that are eligible are chosen, of which none overlaps an earlier one by more than `overlap` of
/// their union. `chosen` gets their positions, and then −1.
#[doc(hidden)]
pub fn suppress_overlaps<T: Float>(corners: &[T], is_eligible: &[bool], [groups, boxes, most]: [usize; 3], overlap: &[T], chosen: &mut [i64]) {
    for group in parallel(0..groups) {
        let corners_of = |own: usize| [0, 1, 2, 3].map(|part| corners[(group * boxes + own) * 4 + part]);
        let area = |[top, left, bottom, right]: [T; 4]| (bottom - top).max(T::ZERO) * (right - left).max(T::ZERO);
        for place in 0..most {
            chosen[group * most + place] = -1;
        }
        let mut found = 0;
        for candidate in 0..boxes {
            let mut is_kept = found < most && is_eligible[group * boxes + candidate];
            for place in 0..if is_kept { found } else { 0 } {
                let (a, b) = (corners_of(candidate), corners_of(chosen[group * most + place] as usize));
                let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
                is_kept &= !(shared > T::ZERO && shared / (area(a) + area(b) - shared) > overlap[0]);
            }
            if is_kept {
                chosen[group * most + found] = candidate as i64;
                found += 1;
            }
        }
    }
}
