use super::builder::{Argument, Builder, Operand, Outcome, Site, Takes, literal, named};
use super::{Elementwise, Reduction};
use squall::DType;

/// What a reduction runs over. An axis counts from the end if it is negative.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Axes<'a> {
    /// Every one, leaving a single number.
    All,
    /// These, which the result lacks.
    Of(&'a [isize]),
    /// These, which stay with a length of 1, so that the result broadcasts against the input.
    Keeping(&'a [isize]),
}

/// Many elements to one.
pub trait Reductions: Builder {
    /// A sum, product, mean, least or greatest. The mean of integers is rounded towards zero.
    fn reduce(&mut self, how: Reduction, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        let dtype = self.form(x)?.0;
        let working = match (how, dtype) {
            (Reduction::Min | Reduction::Max, DType::Bool) => DType::U8,
            _ => dtype,
        };
        let x = self.cast(x, working)?;
        let mut site = Site::new(self, "reduce");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let (shape, over) = over(&site, &x, axes)?;
        let reduced = site.produce(
            "reduce",
            [named("Reduction::", how)].into_iter().chain(over),
            x.dtype,
            &shape,
        )?;
        self.cast(reduced, dtype)
    }

    /// `correction` is 0 for a population, and 1 for a sample.
    fn variance(&mut self, x: Self::Array, axes: Axes, correction: usize) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "variance");
        let [x] = site.operands(Takes::Floats, [("x", x)])?;
        let (shape, over) = over(&site, &x, axes)?;
        site.produce("variance", over.into_iter().chain([literal(correction)]), x.dtype, &shape)
    }

    /// Where the least is, as `i64`, counting along the axes in row-major order: the first of equals. A NaN wins.
    fn argmin(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        self.position(Reduction::Min, x, axes, false)
    }

    /// Likewise, the greatest.
    fn argmax(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        self.position(Reduction::Max, x, axes, false)
    }

    #[doc(hidden)]
    fn position(
        &mut self,
        of: Reduction,
        x: Self::Array,
        axes: Axes,
        takes_last: bool,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, if of == Reduction::Min { "argmin" } else { "argmax" });
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        if marked(&site, &x, axes)?
            .into_iter()
            .zip(&x.shape)
            .any(|(is_marked, length)| is_marked && *length == 0)
        {
            return site.misshapen(&x, "one that is not empty along `axes`");
        }
        let (shape, over) = over(&site, &x, axes)?;
        site.produce(
            "position",
            [named("Reduction::", of)].into_iter().chain(over).chain([literal(takes_last)]),
            DType::I64,
            &shape,
        )
    }

    /// `exp(x)`, scaled to add up to one over the axes. The shape stays.
    fn softmax(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "softmax");
        let [x] = site.operands(Takes::Floats, [("x", x)])?;
        site.produce("softmax", over(&site, &x, axes)?.1, x.dtype, &x.shape)
    }

    /// `ln(Σ exp(x))`, with no overflow, and with small terms not lost beside the greatest.
    fn log_sum_exp(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "log_sum_exp");
        let [x] = site.operands(Takes::Floats, [("x", x)])?;
        let (shape, over) = over(&site, &x, axes)?;
        site.produce("log_sum_exp", over, x.dtype, &shape)
    }

    /// Running totals along an axis, or with `None` along all the elements as one row.
    fn cumulative_sum(&mut self, x: Self::Array, axis: Option<isize>) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "cumulative_sum");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let (shape, axis) = match axis {
            Some(axis) => (x.shape.clone(), site.axis(&x, axis)?),
            None => (vec![x.count()], 0),
        };
        let around = [&shape[..axis], &shape[axis..=axis], &shape[axis + 1..]]
            .map(|part| part.iter().product::<usize>());
        site.produce("cumulative_sum", [x.read(), literal(around)], x.dtype, &shape)
    }

    /// Counts, as `u32`, in equal bins from `low` to `high`. The last includes `high`.
    fn histogram(
        &mut self,
        x: Self::Array,
        bins: usize,
        low: f64,
        high: f64,
    ) -> Outcome<Self::Array> {
        let x = if self.form(x)?.0.is_float() { x } else { self.cast(x, DType::F64)? };
        let mut site = Site::new(self, "histogram");
        let [x] = site.operands(Takes::Floats, [("x", x)])?;
        if bins == 0 || low >= high || !(high - low).is_finite() {
            return site
                .refuse("`bins` must be above zero, and `low` below `high`, and both finite");
        }
        site.produce(
            "histogram_between",
            [
                x.read(),
                site.number("low", low, DType::F64)?,
                site.number("high", high, DType::F64)?,
            ],
            DType::U32,
            &[bins],
        )
    }
}

impl<T: Builder> Reductions for T {}

fn marked<T: Builder>(site: &Site<T>, x: &Operand<T::Array>, axes: Axes) -> Outcome<Vec<bool>> {
    let (Axes::Of(listed) | Axes::Keeping(listed)) = axes else {
        return Ok(vec![true; x.shape.len()]);
    };
    let mut marked = vec![false; x.shape.len()];
    for axis in listed {
        if std::mem::replace(&mut marked[site.axis(x, *axis)?], true) {
            return site.refuse(format!("`axes` names axis {axis} twice"));
        }
    }
    Ok(marked)
}

type Over<A> = (Vec<usize>, [Argument<A>; 3]);

/// The shape of the result, and `x` with its shape and marks. Like neighbours are merged, which spares divisions.
fn over<T: Builder>(site: &Site<T>, x: &Operand<T::Array>, axes: Axes) -> Outcome<Over<T::Array>> {
    let mut all: Vec<_> = x.shape.iter().copied().zip(marked(site, x, axes)?).collect();
    let left = |(length, is_marked): &(usize, bool)| {
        if *is_marked { matches!(axes, Axes::Keeping(_)).then_some(1) } else { Some(*length) }
    };
    let shape = all.iter().filter_map(left).collect();
    all.retain(|(length, _)| *length != 1);
    all.insert(0, (1, false));
    let merge =
        |run: &[(usize, bool)]| (run.iter().map(|(length, _)| length).product::<usize>(), run[0].1);
    let (lengths, marks): (Vec<_>, Vec<_>) = all.chunk_by(|a, b| a.1 == b.1).map(merge).unzip();
    Ok((shape, [x.read(), literal(lengths), literal(marks)]))
}
