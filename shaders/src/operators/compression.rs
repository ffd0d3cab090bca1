use super::builder::{Builder, Given, Outcome, Site, Takes, number, operator, operator_with};
use squall::DType;
use squall_tensors::{Argument, refuse};

/// Gradients in few bytes. An encoder adds `gradient` to `residual`, in place, and takes out of that one step of
/// `threshold` for every element that has reached it. A decoder adds those steps to `target`, in place.
pub trait Compression: Builder {
    /// Gives `room` numbers of type `i32`: each step's index plus one, with its sign, and then zeros. Steps that do not
    /// fit wait in the residual.
    fn threshold_encode(
        &mut self,
        gradient: Self::Array,
        threshold: f64,
        residual: Self::Array,
        room: Self::Length,
    ) -> Outcome<Self::Array> {
        let add = |site: &mut Site<Self>| {
            let (arguments, _) = encoding(site, gradient, threshold, residual)?;
            site.call("threshold_encode", arguments, DType::I32, &[room.into()])
        };
        self.changing(residual, |builder| operator(builder, "threshold_encode", add))
    }

    /// A message that is out of order, or names an element that `target` lacks, fails the run.
    fn threshold_decode(
        &mut self,
        message: Self::Array,
        threshold: f64,
        target: Self::Array,
    ) -> Outcome<()> {
        let add = |site: &mut Site<Self>| {
            let message = site.typed("message", message, DType::I32)?;
            let target = site.state(Takes::Floats, ("target", target), &message)?;
            site.graph()
                .call("threshold_decode", stepping(&message, threshold, &target)?, Vec::new())
                .map(|_| [])
        };
        self.changing(target, |builder| operator_with(builder, "threshold_decode", add).map(drop))
    }

    /// Gives two bits for each element, in words of `u32`. It is the smaller once a sixteenth of the elements step.
    fn bitmap_encode(
        &mut self,
        gradient: Self::Array,
        threshold: f64,
        residual: Self::Array,
    ) -> Outcome<Self::Array> {
        let add = |site: &mut Site<Self>| {
            let (arguments, residual) = encoding(site, gradient, threshold, residual)?;
            let words = site.graph().quotient_up(residual.count(), 16);
            site.call("bitmap_encode", arguments, DType::U32, &[words])
        };
        self.changing(residual, |builder| operator(builder, "bitmap_encode", add))
    }

    /// For a message from [`bitmap_encode`](Self::bitmap_encode).
    fn bitmap_decode(
        &mut self,
        message: Self::Array,
        threshold: f64,
        target: Self::Array,
    ) -> Outcome<()> {
        let add = |site: &mut Site<Self>| {
            let message = site.typed("message", message, DType::U32)?;
            let target = site.state(Takes::Floats, ("target", target), &message)?;
            let words = site.graph().quotient_up(target.count(), 16);
            site.shaped(&message, &[words])?;
            site.graph()
                .call("bitmap_decode", stepping(&message, threshold, &target)?, Vec::new())
                .map(|_| [])
        };
        self.changing(target, |builder| operator_with(builder, "bitmap_decode", add).map(drop))
    }
}

impl<T: Builder> Compression for T {}

/// The arguments of an encoder or a decoder.
fn stepping(source: &Given, threshold: f64, state: &Given) -> Outcome<[Argument; 3]> {
    match threshold > 0.0 {
        true => Ok([
            source.read(),
            number("threshold", threshold, state.dtype)?,
            Argument::Changed(state.value),
        ]),
        false => refuse("`threshold` must be above zero"),
    }
}

/// Those of an encoder, and its residual.
fn encoding<B: Builder>(
    site: &mut Site<B>,
    gradient: B::Array,
    threshold: f64,
    residual: B::Array,
) -> Outcome<([Argument; 3], Given)> {
    let gradient = site.operand("gradient", gradient)?;
    let residual = site.state(Takes::Floats, ("residual", residual), &gradient)?;
    site.alike(&gradient, &residual)?;
    Ok((stepping(&gradient, threshold, &residual)?, residual))
}
