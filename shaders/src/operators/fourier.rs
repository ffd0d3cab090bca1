use super::builder::{Builder, Outcome, Takes, operator};
use squall_tensors::Argument;

/// The discrete Fourier transform, of any length. The last axis holds a real and an imaginary part, and does not count
/// among those that `axis` names, so −1 is the one before it.
pub trait Fourier: Builder {
    /// As NumPy's `fft`.
    fn fft(&mut self, x: Self::Array, axis: isize) -> Outcome<Self::Array> {
        transform(self, x, axis, false)
    }

    /// As NumPy's `ifft`, which divides by the length.
    fn inverse_fft(&mut self, x: Self::Array, axis: isize) -> Outcome<Self::Array> {
        transform(self, x, axis, true)
    }
}

impl<T: Builder> Fourier for T {}

fn transform<B: Builder>(
    builder: &mut B,
    x: B::Array,
    axis: isize,
    is_inverse: bool,
) -> Outcome<B::Array> {
    operator(builder, if is_inverse { "inverse_fft" } else { "fft" }, |site| {
        let ([mut x], graph) = (site.operands(Takes::Floats, [("x", x)])?, site.graph());
        if !x.shape.last().is_some_and(|parts| graph.may_equal(parts, 2)) {
            return x.misshapen("one whose last axis holds a real and an imaginary part");
        }
        x.shape.pop();
        let axis = x.axis(axis)?;
        if !graph.may_be_at_most(1, &x.shape[axis]) {
            return x.misshapen("one that is not empty along `axis`");
        }
        let rows = graph.move_axis(x.value, axis, x.shape.len() - 1)?;
        let arguments = [
            Argument::Array(rows),
            Argument::Size(x.shape[axis].clone()),
            Argument::flag(is_inverse),
        ];
        let spectra = graph.call_for_one("fft", arguments, x.dtype, &graph.shape(rows))?;
        graph.move_axis(spectra, x.shape.len() - 1, axis)
    })
}
