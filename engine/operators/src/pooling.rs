//! The greatest or the mean under a window, for any number of images one after another.

use crate::*;

impl<const D: usize> Window<D> {
    /// Combines the pixels of one image under the window for one result. The padding does not count.
    fn reduce<T: Number>(self, how: Reduction, output: [usize; D], place: usize, value: impl Fn(usize) -> T) -> T {
        let mut total = how.of_nothing();
        for tap in 0..count(self.kernel) {
            let (pixel, is_inside, _) = self.under(output, place, tap);
            if is_inside {
                total = how.combine(total, value(pixel));
            }
        }
        total
    }
}

/// The greatest under each window, or NaN if there is one. The padding does not count.
pub fn max_pool<T: Number, const D: usize>(window: Window<D>, x: &[T], out: &mut [T]) {
    let (output, pixels) = (window.output(), count(window.size));
    let greatest = |image: usize, place| window.reduce(Reduction::Max, output, place, |pixel| x[image * pixels + pixel]);
    fill_rows(window.images(x.len(), out.len()), count(output), greatest, out);
}

/// A [`max_pool`] or, with `Mean`, an [`average_pool`] of images whose channels are their last axis.
#[doc(hidden)]
pub fn pool_channels<T: Number, const D: usize>(how: Reduction, window: Window<D>, counts_padding: bool, [images, channels]: [usize; 2], x: &[T], out: &mut [T]) {
    let (output, pixels) = (window.output(), count(window.size));
    let pooled = |image: usize, place, channel: usize| {
        let total = window.reduce(how, output, place, |pixel| x[(image * pixels + pixel) * channels + channel]);
        if how == Reduction::Mean { total / T::from_usize(divisor(window, output, place, counts_padding)) } else { total }
    };
    fill_planes(images, count(output), channels, pooled, out);
}

/// The index in `x` of what [`max_pool`] takes: the first of equals. A window that is all padding gives −1, wrapped.
pub fn max_pool_indices<T: Number, I: Integer, const D: usize>(window: Window<D>, x: &[T], out: &mut [I]) {
    let output = window.output();
    let places = count(output);
    let mut greatest = vec![T::ZERO; out.len()];
    max_pool(window, x, &mut greatest);
    for image in parallel(0..window.images(x.len(), out.len())) {
        for place in parallel(0..places) {
            let mut found = I::from_i32(-1);
            for tap in (0..count(window.kernel)).rev() {
                let (pixel, is_inside, _) = window.under(output, place, tap);
                if is_inside {
                    let value = x[image * count(window.size) + pixel];
                    let is_best = value == greatest[image * places + place] || !(value < T::ONE || value > T::ZERO);
                    found = if is_best { I::from_usize(image * count(window.size) + pixel) } else { found };
                }
            }
            out[image * places + place] = found;
        }
    }
}

/// The gradient of [`max_pool`] with respect to `x`, from that with respect to its result.
pub fn max_pool_gradient<T: Number, const D: usize>(window: Window<D>, x: &[T], gradient: &[T], out: &mut [T]) {
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    let (output, mut indices) = (window.output(), vec![0_usize; gradient.len()]);
    let (places, pixels) = (count(output), count(window.size));
    max_pool_indices(window, x, &mut indices);
    for image in parallel(0..gradient.len() / places) {
        for pixel in parallel(0..pixels) {
            let (own, mut sum) = (image * count(window.size) + pixel, T::ZERO);
            for tap in 0..count(window.kernel) {
                let (place, exists) = window.over(output, pixel, tap);
                if exists && indices[image * places + place] == own {
                    sum += gradient[image * places + place];
                }
            }
            out[own] = sum;
        }
    }
}

fn divisor<const D: usize>(window: Window<D>, output: [usize; D], place: usize, counts_padding: bool) -> usize {
    let mut counted = 0;
    for tap in 0..count(window.kernel) {
        let (_, is_inside, is_padded) = window.under(output, place, tap);
        counted += (if counts_padding { is_padded } else { is_inside }) as usize;
    }
    counted.max(1)
}

/// The mean under each window. The padding counts as zeros, or else not at all.
pub fn average_pool<T: Float, const D: usize>(window: Window<D>, counts_padding: bool, x: &[T], out: &mut [T]) {
    let (output, pixels) = (window.output(), count(window.size));
    let mean = |image: usize, place| {
        let sum = window.reduce(Reduction::Sum, output, place, |pixel| x[image * pixels + pixel]);
        sum / T::from_usize(divisor(window, output, place, counts_padding))
    };
    fill_rows(window.images(x.len(), out.len()), count(output), mean, out);
}

/// The gradient of [`average_pool`] with respect to `x`, from that with respect to its result.
pub fn average_pool_gradient<T: Float, const D: usize>(window: Window<D>, counts_padding: bool, gradient: &[T], out: &mut [T]) {
    let (output, images) = (window.output(), window.images(out.len(), gradient.len()));
    let (places, pixels) = (count(output), count(window.size));
    let mut divisors = vec![T::ONE; places];
    for place in parallel(0..places) {
        divisors[place] = T::from_usize(divisor(window, output, place, counts_padding));
    }
    for image in parallel(0..images) {
        for pixel in parallel(0..pixels) {
            let mut sum = T::ZERO;
            for tap in 0..count(window.kernel) {
                let (place, exists) = window.over(output, pixel, tap);
                if exists {
                    sum += gradient[image * places + place] / divisors[place];
                }
            }
            out[image * count(window.size) + pixel] = sum;
        }
    }
}
