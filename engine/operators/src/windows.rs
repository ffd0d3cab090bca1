//! The window that a convolution or a pool slides over an image.

use crate::*;

/// Each field has a number for each of the image's `D` axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window<const D: usize> {
    /// Of the image.
    pub size: [usize; D],
    /// How many taps the window has.
    pub kernel: [usize; D],
    /// How far it moves for each result.
    pub stride: [usize; D],
    /// How far apart its taps are.
    pub dilation: [usize; D],
    /// The padding at the start.
    pub before: [usize; D],
    /// The padding at the end.
    pub after: [usize; D],
    /// Whether a last window may reach past the padding.
    pub rounds_up: bool,
}

impl<const D: usize> Window<D> {
    /// With no gaps and no padding.
    pub fn new(size: [usize; D], kernel: [usize; D]) -> Self {
        Self { size, kernel, stride: [1; D], dilation: [1; D], before: [0; D], after: [0; D], rounds_up: false }
    }

    /// The size of the result.
    pub fn output(self) -> [usize; D] {
        let (mut output, mut taps) = (self.size, 1_u64);
        for axis in 0..D {
            taps *= self.kernel[axis] as u64;
            assert!(taps < 1 << 30, "`window` has 2³⁰ taps or more");
            let (stride, padded) = (self.stride[axis], self.before[axis] + self.size[axis] + self.after[axis]);
            assert!(self.kernel[axis].min(stride).min(self.dilation[axis]) > 0, "`window` has a kernel, stride or dilation of 0");
            let overhang = if self.rounds_up { stride - 1 } else { 0 };
            assert!(self.span(axis) <= padded + overhang, "`window` spans {}, and the padded image only {}", self.span(axis), padded);
            let room = padded.saturating_sub(self.span(axis));
            let has_extra = self.rounds_up && room.div_ceil(stride) * stride < self.before[axis] + self.size[axis];
            output[axis] = 1 + if has_extra { room.div_ceil(stride) } else { room / stride };
        }
        output
    }

    pub(crate) fn span(self, axis: usize) -> usize {
        (self.kernel[axis] - 1) * self.dilation[axis] + 1
    }

    /// The pixel under a tap of the window for result `place`, whether it is in the image, and whether in its padding too.
    pub(crate) fn under(self, output: [usize; D], place: usize, tap: usize) -> (usize, bool, bool) {
        let (mut place, mut tap, mut pixel, mut step) = (place, tap, 0_usize, 1);
        let (mut is_inside, mut is_padded) = (true, true);
        for axis in (0..D).rev() {
            let along = place % output[axis] * self.stride[axis] + tap % self.kernel[axis] * self.dilation[axis];
            is_inside &= along.wrapping_sub(self.before[axis]) < self.size[axis];
            is_padded &= along < self.before[axis] + self.size[axis] + self.after[axis];
            pixel = pixel.wrapping_add(along.wrapping_sub(self.before[axis]).wrapping_mul(step));
            (place, tap, step) = (place / output[axis], tap / self.kernel[axis], step * self.size[axis]);
        }
        (pixel, is_inside, is_padded)
    }

    /// The result whose window has this tap on the pixel, and whether there is one.
    pub(crate) fn over(self, output: [usize; D], pixel: usize, tap: usize) -> (usize, bool) {
        let (mut pixel, mut tap, mut place, mut step, mut exists) = (pixel, tap, 0, 1, true);
        for axis in (0..D).rev() {
            let (size, stride) = (self.size[axis].max(1), self.stride[axis]);
            let (padded, reach) = (pixel % size + self.before[axis], tap % self.kernel[axis] * self.dilation[axis]);
            let corner = padded.saturating_sub(reach);
            exists &= padded >= reach && corner.is_multiple_of(stride) && corner / stride < output[axis];
            place += corner / stride * step;
            (pixel, tap, step) = (pixel / size, tap / self.kernel[axis], step * output[axis]);
        }
        (place, exists)
    }

    /// How many images there are in an array `x` of them, with `out` as many results.
    pub(crate) fn images(self, x: usize, out: usize) -> usize {
        let images = out / count(self.output());
        assert!(out == images * count(self.output()), "`out` has {} elements, not a multiple of {}", out, count(self.output()));
        assert!(x == images * count(self.size), "`x` has {} elements, not {} × {}", x, images, count(self.size));
        images
    }
}
