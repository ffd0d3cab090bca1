use super::Filter;
use super::builder::{Builder, Given, Outcome, Site, Takes, number, operator};
use squall::DType;
use squall_tensors::{Argument, Dim, refuse};

/// Pictures of the shape `[height, width, channels]`, or `[height, width]`, as files give them.
pub trait Images: Builder {
    /// To `[height, width]`, as `f32` on the same scale. Shrinking does not alias, as in Pillow.
    fn resize(&mut self, x: Self::Array, size: [usize; 2], filter: Filter) -> Outcome<Self::Array> {
        operator(self, "resize", |site| {
            let (x, size) = (levels(site, x)?, Dim::list(&size));
            let shape = picture(&x)?;
            if !site.graph().may_be_at_most(1, x.count()) {
                return x.misshapen("one that is not empty");
            }
            let filter = Argument::Variant(if filter == Filter::Bicubic {
                "Filter::Bicubic"
            } else {
                "Filter::Bilinear"
            });
            let arguments = [filter, x.read(), Argument::sizes(&shape), Argument::sizes(&size)];
            site.call("resize", arguments, DType::F32, &[&size, &x.shape[2..]].concat())
        })
    }

    /// The part of the size `[height, width]` whose corner is at `[top, left]`.
    fn crop(
        &mut self,
        x: Self::Array,
        corner: [usize; 2],
        size: [usize; 2],
    ) -> Outcome<Self::Array> {
        operator(self, "crop", |site| {
            let (x, graph) = (site.operand("x", x)?, site.graph());
            let shape = picture(&x)?;
            if !(0..2).all(|axis| {
                graph.may_be_at_most(corner[axis].saturating_add(size[axis]), &shape[axis])
            }) {
                return refuse(format!(
                    "`corner` {corner:?} and `size` {size:?} reach past `x` {:?}",
                    x.shape
                ));
            }
            (0..2).try_fold(x.value, |part, axis| {
                graph.slice(part, axis, corner[axis], size[axis], 1)
            })
        })
    }

    /// `(x − mean) / deviation` as `f32`, with those of each channel on the scale of `x`.
    fn normalise(
        &mut self,
        x: Self::Array,
        mean: &[f32],
        deviation: &[f32],
    ) -> Outcome<Self::Array> {
        operator(self, "normalise", |site| {
            let x = levels(site, x)?;
            let [.., channels] = picture(&x)?;
            let mut arguments = vec![x.read()];
            for (name, list) in [("mean", mean), ("deviation", deviation)] {
                let is_fit = !list.is_empty() && list.iter().all(|number| number.is_finite());
                if !is_fit || !site.graph().may_equal(&channels, list.len()) {
                    return refuse(format!(
                        "`{name}` is {list:?}, where a finite number is needed for each of {channels} channels"
                    ));
                }
                let numbers = list.iter().map(|own| number(name, (*own).into(), DType::F32));
                arguments.push(Argument::List(numbers.collect::<Outcome<_>>()?));
            }
            site.call("normalise", arguments, DType::F32, &x.shape)
        })
    }

    /// To `[channels, height, width]`, as networks take them.
    fn hwc_to_chw(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        operator(self, "hwc_to_chw", |site| {
            let x = site.operand("x", x)?;
            let pixels = site.graph().reshaped(x.value, &picture(&x)?)?;
            site.graph().permuted(pixels, &[2, 0, 1])
        })
    }
}

impl<T: Builder> Images for T {}

/// For an operator that gives `f32`s for any numbers.
fn levels<B: Builder>(site: &mut Site<B>, x: B::Array) -> Outcome<Given> {
    match site.operand("x", x)? {
        half if half.dtype == DType::F16 => site.converted(half, DType::F32),
        _ => site.operands(Takes::Numbers, [("x", x)]).map(|[x]| x),
    }
}

fn picture(x: &Given) -> Outcome<[Dim; 3]> {
    match &x.shape[..] {
        [height, width] => Ok([height.clone(), width.clone(), 1.into()]),
        _ => x.lengths("[height, width, channels]"),
    }
}
