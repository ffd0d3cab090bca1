use super::Reduction;
use super::builder::{Builder, Given, Outcome, Takes, number, operator};
use squall::DType;
use squall_tensors::{Argument, Dim, Expr, Function, Graph, Operand, Value, refuse};

/// A longer row would not stay in a cache, and is worth sharing among threads.
const LONGEST_ROW: i64 = 1 << 15;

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
        operator(self, "reduce", |site| {
            let has_bools = matches!(how, Reduction::Min | Reduction::Max)
                && site.operand("x", x)?.dtype == DType::Bool;
            let [x] = site
                .operands(if has_bools { Takes::Anything } else { Takes::Numbers }, [("x", x)])?;
            let over = Over::new(&x, axes)?;
            site.graph().reduced(how, x.value, &over.axes, over.keeps)
        })
    }

    /// `correction` is 0 for a population, and 1 for a sample.
    fn variance(&mut self, x: Self::Array, axes: Axes, correction: usize) -> Outcome<Self::Array> {
        operator(self, "variance", |site| {
            let [x] = site.operands(Takes::Floats, [("x", x)])?;
            let (over, graph) = (Over::new(&x, axes)?, site.graph());
            let mean = over.keeping(graph, Reduction::Mean, x.value)?;
            let squares =
                over.keeping(graph, Reduction::Sum, (x.value - mean) * (x.value - mean))?;
            let divisor = graph.greatest(&over.length - correction, 0);
            over.finish(graph, squares / divisor)
        })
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
        operator(self, if of == Reduction::Min { "argmin" } else { "argmax" }, |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            let (over, graph) = (Over::new(&x, axes)?, site.graph());
            if !graph.may_be_at_most(1, &over.length) {
                return x.misshapen("one that is not empty along `axes`");
            }
            let outer = &x.shape[..x.shape.len() - over.axes.len()];
            let is_along_rows = over.axes.first() == Some(&outer.len());
            if is_along_rows && graph.expects_at_most(&over.length, LONGEST_ROW) {
                let arguments = [
                    Argument::reduction(of),
                    Argument::flag(takes_last),
                    Argument::sizes(&[Dim::product(outer), over.length.clone()]),
                    Argument::Array(x.value),
                ];
                let shape = [outer, &vec![1.into(); over.axes.len()]].concat();
                let found =
                    graph.call_for_one("position_in_rows", arguments, DType::I64, &shape)?;
                return over.finish(graph, found.into());
            }
            let best = over.keeping(graph, of, x.value)?;
            let mut index = Expr::from(0.0);
            for axis in &over.axes {
                index =
                    index * &x.shape[*axis] + graph.index(&x.shape[*axis], *axis, x.shape.len())?;
            }
            let is_best = x.value.equal(best);
            let is_best =
                if x.dtype.is_float() { is_best | x.value.apply(Function::IsNan) } else { is_best };
            let (which, passed_over) =
                if takes_last { (Reduction::Max, 0.0) } else { (Reduction::Min, u32::MAX.into()) };
            let found =
                over.keeping(graph, which, is_best.select(index.to(DType::U32), passed_over))?;
            over.finish(graph, found.to(DType::I64))
        })
    }

    /// `exp(x)`, scaled to add up to one over the axes. The shape stays.
    fn softmax(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        operator(self, "softmax", |site| {
            let [x] = site.operands(Takes::Floats, [("x", x)])?;
            let (over, graph) = (Over::new(&x, axes)?, site.graph());
            let greatest = over.keeping(graph, Reduction::Max, x.value)?;
            let terms = graph.compute((x.value - greatest).exp())?;
            let sum = over.keeping(graph, Reduction::Sum, terms)?;
            graph.compute(terms / sum)
        })
    }

    /// `ln(Σ exp(x))`, with no overflow, and with small terms not lost beside the greatest.
    fn log_sum_exp(&mut self, x: Self::Array, axes: Axes) -> Outcome<Self::Array> {
        operator(self, "log_sum_exp", |site| {
            let [x] = site.operands(Takes::Floats, [("x", x)])?;
            let (over, graph) = (Over::new(&x, axes)?, site.graph());
            let greatest = over.keeping(graph, Reduction::Max, x.value)?;
            // The terms that are 1 are counted apart.
            let ties =
                over.keeping(graph, Reduction::Sum, x.value.equal(greatest).to(DType::U32))?;
            let rest = over.keeping(
                graph,
                Reduction::Sum,
                x.value.below(greatest).select((x.value - greatest).exp(), 0.0),
            )?;
            let excess = (rest + (ties - 1.0).to(x.dtype)).apply(Function::Log1p);
            over.finish(
                graph,
                greatest.abs().below(f64::INFINITY).select(greatest + excess, greatest),
            )
        })
    }

    /// Running totals along an axis, or with `None` along all the elements as one row.
    fn cumulative_sum(&mut self, x: Self::Array, axis: Option<isize>) -> Outcome<Self::Array> {
        self.running("cumulative_sum", x, axis)
    }

    /// As [`cumulative_sum`](Self::cumulative_sum), by another such function of `squall::ops`.
    #[doc(hidden)]
    fn running(
        &mut self,
        function: &'static str,
        x: Self::Array,
        axis: Option<isize>,
    ) -> Outcome<Self::Array> {
        operator(self, function, |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            let (shape, axis) = match axis {
                Some(axis) => (x.shape.clone(), x.axis(axis)?),
                None => (vec![x.count()], 0),
            };
            let around =
                [&shape[..axis], &shape[axis..=axis], &shape[axis + 1..]].map(Dim::product);
            site.call(function, [x.read(), Argument::sizes(&around)], x.dtype, &shape)
        })
    }

    /// Counts, as `u32`, in equal bins from `low` to `high`. The last includes `high`.
    fn histogram(
        &mut self,
        x: Self::Array,
        bins: usize,
        low: f64,
        high: f64,
    ) -> Outcome<Self::Array> {
        operator(self, "histogram", |site| {
            let x = site.operand("x", x)?;
            let working =
                if matches!(x.dtype, DType::F16 | DType::F32) { DType::F32 } else { DType::F64 };
            let x = site.converted(x, working)?;
            if bins == 0 || low >= high || !(high - low).is_finite() {
                return refuse(
                    "`bins` must be above zero, and `low` below `high`, and both finite",
                );
            }
            let arguments =
                [x.read(), number("low", low, DType::F64)?, number("high", high, DType::F64)?];
            site.call("histogram_between", arguments, DType::U32, &[bins.into()])
        })
    }
}

impl<T: Builder> Reductions for T {}

/// The axes of one reduction.
struct Over {
    /// In order.
    axes: Vec<usize>,
    keeps: bool,
    /// How many elements go into each result.
    length: Dim,
}

impl Over {
    fn new(x: &Given, given: Axes) -> Outcome<Self> {
        let mut axes = Vec::new();
        match given {
            Axes::All => axes.extend(0..x.shape.len()),
            Axes::Of(listed) | Axes::Keeping(listed) => {
                for axis in listed {
                    if axes.contains(&x.axis(*axis)?) {
                        return refuse(format!("`axes` names axis {axis} twice"));
                    }
                    axes.push(x.axis(*axis)?);
                }
            }
        }
        axes.sort_unstable();
        let length = Dim::product(axes.iter().map(|axis| &x.shape[*axis]));
        Ok(Self { axes, keeps: matches!(given, Axes::Keeping(_)), length })
    }

    fn keeping(&self, graph: &mut Graph, how: Reduction, terms: impl Into<Expr>) -> Outcome<Value> {
        let terms = graph.compute(terms)?;
        graph.reduced(how, terms, &self.axes, true)
    }

    /// Takes away the axes that were kept, unless they are to stay.
    fn finish(&self, graph: &mut Graph, result: Expr) -> Outcome<Value> {
        let result = graph.compute(result)?;
        self.axes
            .iter()
            .rev()
            .filter(|_| !self.keeps)
            .try_fold(result, |result, axis| graph.at(result, *axis, 0))
    }
}
