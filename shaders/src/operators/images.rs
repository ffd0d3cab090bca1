use super::builder::{Builder, Operand, Outcome, Site, Takes, literal, named};
use super::{Dense, Elementwise, Filter};
use squall::DType;

/// Pictures of the shape `[height, width, channels]`, or `[height, width]`, as files give them.
pub trait Images: Builder {
    /// To `[height, width]`, as `f32` on the same scale. Shrinking does not alias, as in Pillow.
    fn resize(&mut self, x: Self::Array, size: [usize; 2], filter: Filter) -> Outcome<Self::Array> {
        let x = if self.form(x)?.0 == DType::F16 { self.cast(x, DType::F32)? } else { x };
        let mut site = Site::new(self, "resize");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let shape = picture(&site, &x)?;
        if x.count() == 0 {
            return site.misshapen(&x, "one that is not empty");
        }
        site.produce(
            "resize",
            [named("Filter::", filter), x.read(), literal(shape), literal(size)],
            DType::F32,
            &[&size, &x.shape[2..]].concat(),
        )
    }

    /// The part of the size `[height, width]` whose corner is at `[top, left]`.
    fn crop(
        &mut self,
        x: Self::Array,
        corner: [usize; 2],
        size: [usize; 2],
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "crop");
        let x = site.operand("x", x)?;
        let shape = picture(&site, &x)?;
        if (0..2).any(|axis| corner[axis].saturating_add(size[axis]) > shape[axis]) {
            return site.refuse(format!(
                "`corner` {corner:?} and `size` {size:?} reach past `x` {:?}",
                x.shape
            ));
        }
        site.produce(
            "crop",
            [x.read(), literal(shape), literal(corner), literal(size)],
            x.dtype,
            &[&size, &x.shape[2..]].concat(),
        )
    }

    /// `(x − mean) / deviation` as `f32`, with those of each channel on the scale of `x`.
    fn normalise(
        &mut self,
        x: Self::Array,
        mean: &[f32],
        deviation: &[f32],
    ) -> Outcome<Self::Array> {
        let x = if self.form(x)?.0 == DType::F16 { self.cast(x, DType::F32)? } else { x };
        let mut site = Site::new(self, "normalise");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let [.., channels] = picture(&site, &x)?;
        for (name, list) in [("mean", mean), ("deviation", deviation)] {
            if list.len() != channels
                || list.is_empty()
                || !list.iter().all(|number| number.is_finite())
            {
                return site.refuse(format!("`{name}` is {list:?}, where a finite number is needed for each of {channels} channels"));
            }
        }
        site.produce(
            "normalise",
            [x.read(), literal(mean), literal(deviation)],
            DType::F32,
            &x.shape,
        )
    }

    /// To `[channels, height, width]`, as networks take them.
    fn hwc_to_chw(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        let site = Site::new(self, "hwc_to_chw");
        let own = site.operand("x", x)?;
        let [height, width, _] = picture(&site, &own)?;
        if own.shape.len() == 2 {
            self.reshape(x, &[1, height, width])
        } else {
            self.permute(x, &[2, 0, 1])
        }
    }
}

impl<T: Builder> Images for T {}

fn picture<T: Builder>(site: &Site<T>, x: &Operand<T::Array>) -> Outcome<[usize; 3]> {
    if let [height, width] = x.shape[..] {
        Ok([height, width, 1])
    } else {
        site.lengths(x, "[height, width, channels]")
    }
}
