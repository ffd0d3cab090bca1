//! Convolution, as networks use the word: the filter is not flipped.
//!
//! `x` is `[batch, inputs, image…]`, `filter` is `[outputs, inputs / groups, kernel…]`, and the result is
//! `[batch, outputs, image…]`.

use crate::*;

/// A loop of a multiple of this leaves few lanes idle on any device.
const WHOLE_VECTORS: usize = 16;

/// The numbers of images and channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Channels {
    pub batch: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// Each group of outputs sees only its own share of the inputs.
    pub groups: usize,
}

impl Channels {
    /// The inputs and the outputs of one group.
    fn checked<const D: usize>(self, window: Window<D>, x: usize, filter: usize, result: usize) -> (usize, usize) {
        let divides = self.groups > 0 && self.inputs.is_multiple_of(self.groups) && self.outputs.is_multiple_of(self.groups);
        assert!(divides, "`groups` is {}, which must divide {} inputs and {} outputs", self.groups, self.inputs, self.outputs);
        let (pixels, taps, places) = (count(window.size), count(window.kernel), count(window.output()));
        let inputs = self.inputs / self.groups;
        assert!(x == self.batch * self.inputs * pixels, "`x` has {} elements, not {} × {} × {}", x, self.batch, self.inputs, pixels);
        assert!(filter == self.outputs * inputs * taps, "`filter` has {} elements, not {} × {} × {}", filter, self.outputs, inputs, taps);
        assert!(result == self.batch * self.outputs * places, "the result has {} elements, not {} × {} × {}", result, self.batch, self.outputs, places);
        (inputs, self.outputs / self.groups)
    }
}

/// A padded image, dealt out by the stride into planes. In each, one tap is at one distance from every result's index,
/// so neighbouring results read neighbouring pixels.
#[derive(Clone, Copy)]
struct Planes<const D: usize> {
    phases: [usize; D],
    size: [usize; D],
}

impl<const D: usize> Planes<D> {
    fn new(window: Window<D>) -> Self {
        let (mut phases, mut size) = (window.stride, window.output());
        for axis in 0..D {
            phases[axis] = window.stride[axis].min(window.span(axis));
            size[axis] += (window.span(axis) - 1) / window.stride[axis];
        }
        Self { phases, size }
    }

    fn fill<T: Number>(self, window: Window<D>, x: &[T], images: usize, planes: &mut [T]) {
        let (width, rows) = (self.size[D - 1], count(self.size) / self.size[D - 1]);
        for plane in parallel(0..images * count(self.phases)) {
            for row in parallel(0..rows) {
                for column in parallel(0..width) {
                    let (mut phase, mut rest, mut step, mut is_inside) = (plane, row, 1, true);
                    let mut pixel = plane / count(self.phases) * count(window.size);
                    for axis in (0..D).rev() {
                        let place = if axis == D - 1 { column } else { rest % self.size[axis] };
                        let along = (place * window.stride[axis] + phase % self.phases[axis]).wrapping_sub(window.before[axis]);
                        is_inside &= along < window.size[axis];
                        pixel = pixel.wrapping_add(along.wrapping_mul(step));
                        rest /= if axis == D - 1 { 1 } else { self.size[axis] };
                        (phase, step) = (phase / self.phases[axis], step * window.size[axis]);
                    }
                    planes[(plane * rows + row) * width + column] = if is_inside { x[pixel] } else { T::ZERO };
                }
            }
        }
    }

    fn distance(self, window: Window<D>, tap: usize) -> usize {
        let (mut tap, mut distance, mut step, mut phase_step) = (tap, 0, 1, count(self.size));
        for axis in (0..D).rev() {
            let reach = tap % window.kernel[axis] * window.dilation[axis];
            distance += reach / window.stride[axis] * step + reach % window.stride[axis] * phase_step;
            (tap, step, phase_step) = (tap / window.kernel[axis], step * self.size[axis], phase_step * self.phases[axis]);
        }
        distance
    }

    /// Takes the results out of arrays laid out as planes are, whose rows are longer.
    fn trim<T: Copy>(self, output: [usize; D], wide: &[T], length: usize, out: &mut [T]) {
        let (width, rows) = (output[D - 1], count(output) / output[D - 1]);
        for image in parallel(0..out.len() / count(output)) {
            for row in parallel(0..rows) {
                for column in parallel(0..width) {
                    let start = image * length + in_corner(self.size, output, row * width);
                    out[(image * rows + row) * width + column] = wide[start + column];
                }
            }
        }
    }
}

/// `out = filter ⋆ x + bias`, and then ReLU if it is asked for. With a `Window<2>`, this is `conv2d`.
pub fn convolve<T: Number, const D: usize>(channels: Channels, window: Window<D>, x: &[T], filter: &[T], bias: &[T], relu: bool, out: &mut [T]) {
    let (inputs, outputs) = channels.checked(window, x.len(), filter.len(), out.len());
    assert!(bias.len() == channels.outputs, "`bias` has {} elements, not {}", bias.len(), channels.outputs);
    let (layout, output, taps) = (Planes::new(window), window.output(), count(window.kernel));
    let (image, depth) = (count(layout.phases) * count(layout.size), inputs * taps);
    let (images, results) = (channels.batch * channels.inputs, channels.batch * channels.outputs);
    let needed = in_corner(layout.size, output, count(output) - 1) + 1;
    let length = needed.next_multiple_of(WHOLE_VECTORS);
    let (mut planes, mut distances) = (vec![T::ZERO; images * image + WHOLE_VECTORS], vec![0; depth]);
    layout.fill(window, x, images, &mut planes);
    for k in parallel(0..depth) {
        distances[k] = k / taps * image + layout.distance(window, k % taps);
    }
    // Outputs that see the same inputs are rows of the grid, which the compiler tiles. With few, each has its own.
    let sharing = if outputs < 3 { 1 } else { outputs };
    let mut wide = vec![T::ZERO; results * length];
    for group in parallel(0..results / sharing) {
        for row in parallel(0..sharing) {
            for index in parallel(0..length) {
                let result = if sharing == 1 { group } else { group * sharing + row };
                let channel = if channels.groups * outputs == sharing && sharing > 1 { row } else { result % channels.outputs.max(1) };
                let (first, mut sum) = (group / (outputs / sharing).max(1) * inputs * image, bias[channel]);
                for k in 0..depth {
                    // No distance is longer; saying so settles the bounds check beforehand.
                    let distance = distances[k].min((inputs * image).saturating_sub(needed));
                    sum += filter[channel * depth + k] * planes[first + distance + index];
                }
                wide[result * length + index] = if relu { maximum(sum, T::ZERO) } else { sum };
            }
        }
    }
    layout.trim(output, &wide, length, out);
}

/// The gradient of [`convolve`] with respect to `x`, from that with respect to its result before any ReLU.
pub fn convolve_data_gradient<T: Number, const D: usize>(channels: Channels, window: Window<D>, filter: &[T], gradient: &[T], out: &mut [T]) {
    let (inputs, outputs) = channels.checked(window, out.len(), filter.len(), gradient.len());
    let (output, taps, pixels) = (window.output(), count(window.kernel), count(window.size));
    for group in parallel(0..channels.batch * channels.groups) {
        for input in parallel(0..inputs) {
            for pixel in parallel(0..pixels) {
                let mut sum = T::ZERO;
                for tap in 0..taps {
                    let (place, exists) = window.over(output, pixel, tap);
                    for channel in 0..if exists { outputs } else { 0 } {
                        let weight = filter[((group % channels.groups * outputs + channel) * inputs + input) * taps + tap];
                        sum += weight * gradient[(group * outputs + channel) * count(output) + place];
                    }
                }
                out[(group * inputs + input) * pixels + pixel] = sum;
            }
        }
    }
}

/// Likewise with respect to `filter`. That of `bias` is the sum of `gradient` over all but its channels.
pub fn convolve_filter_gradient<T: Number, const D: usize>(channels: Channels, window: Window<D>, x: &[T], gradient: &[T], out: &mut [T]) {
    let (inputs, outputs) = channels.checked(window, x.len(), out.len(), gradient.len());
    let (output, taps, weights) = (window.output(), count(window.kernel), out.len());
    let mut shares = vec![T::ZERO; channels.batch * weights];
    for n in parallel(0..channels.batch) {
        for channel in parallel(0..channels.outputs) {
            for k in parallel(0..inputs * taps) {
                let (image, mut sum) = (n * channels.inputs + channel / outputs.max(1) * inputs + k / taps, T::ZERO);
                for place in 0..count(output) {
                    let (pixel, is_inside, _) = window.under(output, place, k % taps);
                    if is_inside {
                        sum += x[image * count(window.size) + pixel] * gradient[(n * channels.outputs + channel) * count(output) + place];
                    }
                }
                shares[n * weights + channel * inputs * taps + k] = sum;
            }
        }
    }
    reduce(Reduction::Sum, &shares, [channels.batch, weights], [true, false], out);
}
