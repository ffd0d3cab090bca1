use super::builder::{Argument, Builder, Operand, Outcome, Site, Takes};
use squall::DType;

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
        room: usize,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "threshold_encode");
        site.produce(
            "threshold_encode",
            encoding(&site, gradient, threshold, residual)?,
            DType::I32,
            &[room],
        )
    }

    /// A message that is out of order, or names an element that `target` lacks, fails the run.
    fn threshold_decode(
        &mut self,
        message: Self::Array,
        threshold: f64,
        target: Self::Array,
    ) -> Outcome<()> {
        let site = Site::new(self, "threshold_decode");
        let (message, target) = (
            site.typed("message", message, DType::I32)?,
            site.state("target", target, Takes::Floats)?,
        );
        site.builder.apply(
            "threshold_decode",
            vec![message.read(), step(&site, threshold, &target)?, target.write()],
        )
    }

    /// Gives two bits for each element, in words of `u32`. It is the smaller once a sixteenth of the elements step.
    fn bitmap_encode(
        &mut self,
        gradient: Self::Array,
        threshold: f64,
        residual: Self::Array,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "bitmap_encode");
        let words = site.operand("residual", residual)?.count().div_ceil(16);
        site.produce(
            "bitmap_encode",
            encoding(&site, gradient, threshold, residual)?,
            DType::U32,
            &[words],
        )
    }

    /// For a message from [`bitmap_encode`](Self::bitmap_encode).
    fn bitmap_decode(
        &mut self,
        message: Self::Array,
        threshold: f64,
        target: Self::Array,
    ) -> Outcome<()> {
        let site = Site::new(self, "bitmap_decode");
        let (message, target) = (
            site.typed("message", message, DType::U32)?,
            site.state("target", target, Takes::Floats)?,
        );
        site.shaped(&message, &[target.count().div_ceil(16)])?;
        site.builder.apply(
            "bitmap_decode",
            vec![message.read(), step(&site, threshold, &target)?, target.write()],
        )
    }
}

impl<T: Builder> Compression for T {}

fn step<T: Builder>(
    site: &Site<T>,
    threshold: f64,
    like: &Operand<T::Array>,
) -> Outcome<Argument<T::Array>> {
    if threshold > 0.0 {
        site.number("threshold", threshold, like.dtype)
    } else {
        site.refuse("`threshold` must be above zero")
    }
}

fn encoding<T: Builder>(
    site: &Site<T>,
    gradient: T::Array,
    threshold: f64,
    residual: T::Array,
) -> Outcome<[Argument<T::Array>; 3]> {
    let residual = site.state("residual", residual, Takes::Floats)?;
    let gradient = site.typed("gradient", gradient, residual.dtype)?;
    site.shaped(&gradient, &residual.shape)?;
    Ok([gradient.read(), step(site, threshold, &residual)?, residual.write()])
}
