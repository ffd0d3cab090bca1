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
