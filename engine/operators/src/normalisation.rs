//! Batch normalisation of an array of the shape `[batch, channels, pixels]`.
//!
//! In training, `mean` and `variance` are the batch's own: [`reduce`] and [`variance`] over the first and last axes.

use crate::*;

fn check_channels(shape: [usize; 3], x: usize, scale: usize, mean: usize, variance: usize, out: usize) {
    assert!(x == count(shape), "`x` has {} elements, and its shape has {}", x, count(shape));
    assert!(scale == shape[1], "`scale` has {} elements, and there are {} channels", scale, shape[1]);
    assert!(mean == shape[1], "`mean` has {} elements, and there are {} channels", mean, shape[1]);
    assert!(variance == shape[1], "`variance` has {} elements, and there are {} channels", variance, shape[1]);
    assert!(out == x, "`out` has {} elements, and `x` has {}", out, x);
}

/// `out = (x − mean) / √(variance + epsilon) · scale + bias`, with those of each channel.
pub fn batch_norm<T: Float>(x: &[T], shape: [usize; 3], scale: &[T], bias: &[T], mean: &[T], variance: &[T], epsilon: T, out: &mut [T]) {
    check_channels(shape, x.len(), scale.len(), mean.len(), variance.len(), out.len());
    let [batch, channels, pixels] = shape;
    assert!(bias.len() == channels, "`bias` has {} elements, and there are {} channels", bias.len(), channels);
    for n in parallel(0..batch) {
        for c in parallel(0..channels) {
            for pixel in parallel(0..pixels) {
                let i = (n * channels + c) * pixels + pixel;
                out[i] = (x[i] - mean[c]) * (scale[c] / (variance[c] + epsilon).sqrt()) + bias[c];
            }
        }
    }
}

/// The gradients of [`batch_norm`] with respect to `x`, `scale` and `bias`, from that with respect to its result. In
/// training, `mean` and `variance` depend on `x` too.
pub fn batch_norm_gradient<T: Float>(
    x: &[T],
    shape: [usize; 3],
    scale: &[T],
    mean: &[T],
    variance: &[T],
    epsilon: T,
    is_training: bool,
    gradient: &[T],
    out: &mut [T],
    out_scale: &mut [T],
    out_bias: &mut [T],
) {
    check_channels(shape, x.len(), scale.len(), mean.len(), variance.len(), out.len());
    assert!(gradient.len() == x.len(), "`gradient` has {} elements, and `x` has {}", gradient.len(), x.len());
    let [batch, channels, pixels] = shape;
    for i in parallel(0..out.len()) {
        let c = source(shape, [1, channels, 1], i);
        out[i] = gradient[i] * (x[i] - mean[c]) / (variance[c] + epsilon).sqrt();
    }
    reduce(Reduction::Sum, out, shape, [true, false, true], out_scale);
    reduce(Reduction::Sum, gradient, shape, [true, false, true], out_bias);
    for i in parallel(0..out.len()) {
        let c = source(shape, [1, channels, 1], i);
        let spread = (variance[c] + epsilon).sqrt();
        let shared = (out_bias[c] + (x[i] - mean[c]) / spread * out_scale[c]) / T::from_usize(batch * pixels);
        out[i] = scale[c] / spread * if is_training { gradient[i] - shared } else { gradient[i] };
    }
}
