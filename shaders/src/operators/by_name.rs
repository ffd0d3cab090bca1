//! The operators by name, with their options as JSON, for other languages. Nothing here is stable.
#![allow(missing_docs)]

use super::builder::Builder;
use super::*;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use squall::{DType, Error, Slot, TaskGraph};
use squall_tensors::{Dim, Graph, Value};
use std::fmt::Debug;

pub struct Options<'o> {
    pub values: &'o Json,
    /// In place of values that are lengths, so that the task is not compiled for those.
    pub lengths: Vec<(&'o str, Vec<Dim>)>,
}

impl Options<'_> {
    fn get<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Error> {
        let read = |value| {
            T::deserialize(value).map_err(|error| Error::Input(format!("`{name}`: {error}")))
        };
        self.values.get(name).map_or_else(|| Ok(T::default()), read)
    }

    fn lengths(&self, name: &str) -> Result<Vec<Dim>, Error> {
        match self.lengths.iter().find(|(own, _)| *own == name) {
            Some((_, lengths)) => Ok(lengths.clone()),
            None if self.values[name].is_number() => Ok(vec![self.get::<usize>(name)?.into()]),
            None => Ok(Dim::list(&self.get::<Vec<_>>(name)?)),
        }
    }

    fn exactly<const N: usize>(&self, name: &str) -> Result<[Dim; N], Error> {
        self.lengths(name)?
            .try_into()
            .map_err(|_| Error::Input(format!("`{name}` must be {N} lengths")))
    }

    fn length(&self, name: &str) -> Result<Dim, Error> {
        self.exactly(name).map(|[length]| length)
    }

    fn order(&self) -> Result<Order, Error> {
        Ok(if self.get("descending")? { Order::Descending } else { Order::Ascending })
    }

    fn pick<T: Debug + Copy>(&self, among: &[T]) -> Result<T, Error> {
        let how: String = self.get("how")?;
        let found = among.iter().find(|own| format!("{own:?}").eq_ignore_ascii_case(&how));
        found.copied().ok_or_else(|| Error::Input(format!("`{how}` is none of {among:?}")))
    }

    fn sliding(&self) -> Result<Sliding, Error> {
        Ok(Sliding {
            stride: self.get("stride")?,
            dilation: self.get("dilation")?,
            before: self.get("before")?,
            after: self.get("after")?,
            groups: self.get("groups")?,
            rounds_up: self.get("rounds_up")?,
            counts_padding: self.get("counts_padding")?,
        })
    }
}

/// The position of the operand that an operator changes in place.
pub fn changed_operand(operator: &str) -> Option<usize> {
    (operator == "axpy" || operator.ends_with("_encode") || operator.ends_with("_decode"))
        .then_some(1)
}

/// As [`apply`], for slots whose shapes the task is compiled for.
pub fn apply_to_slots(
    tasks: &mut TaskGraph,
    operator: &str,
    slots: &[Slot],
    options: &Json,
) -> Result<Vec<Slot>, Error> {
    let add = |tasks: &mut TaskGraph| {
        tasks.begin(operator);
        let values = slots
            .iter()
            .map(|slot| tasks.value_of(*slot, "operand"))
            .collect::<Result<Vec<_>, _>>()?;
        let results = apply(
            tasks.graph(),
            operator,
            &values,
            &Options { values: options, lengths: Vec::new() },
        )?;
        results.into_iter().map(|result| tasks.array_of(result, operator)).collect()
    };
    match changed_operand(operator) {
        Some(position) => tasks.changing(slots[position], add),
        None => add(tasks),
    }
}

/// Gives the results. A sparse matrix is three operands.
///
/// # Panics
/// If there are too few operands.
pub fn apply(g: &mut Graph, operator: &str, x: &[Value], o: &Options) -> Result<Vec<Value>, Error> {
    let (listed, kernel): (Option<Vec<isize>>, Vec<usize>) = (o.get("axes")?, o.get("kernel")?);
    let axes = match listed.as_deref() {
        None => Axes::All,
        Some(axes) if o.get("keeps")? => Axes::Keeping(axes),
        Some(axes) => Axes::Of(axes),
    };
    let csr = |first: usize, shape| {
        o.exactly(shape).map(|shape| Csr {
            shape,
            offsets: x[first],
            columns: x[first + 1],
            values: x[first + 2],
        })
    };
    let parts = |own: Csr<Value, Dim>| vec![own.offsets, own.columns, own.values];
    let norm = || {
        o.get("epsilon").map(|epsilon| BatchNorm {
            scale: x[1],
            bias: x[2],
            mean: x[3],
            variance: x[4],
            epsilon,
        })
    };
    let binary = || {
        use Binary::*;
        o.pick(&[Add, Sub, Mul, Div, Min, Max, ReluGradient])
    };
    let one = match operator {
        "binary" => g.binary(binary()?, x[0], x[1]),
        "bias" => g.bias(binary()?, x[0], x[1], o.get("axis")?),
        "compare" => {
            use Comparison::*;
            g.compare(
                o.pick(&[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual])?,
                x[0],
                x[1],
            )
        }
        "unary" => {
            use Unary::*;
            let all =
                [Neg, Abs, Relu, Sqrt, Exp, Log, Sin, Cos, Tanh, Erf, Sigmoid, Floor, Ceil, Round];
            g.unary(o.pick(&all)?, x[0])
        }
        "cast" => g.cast(x[0], o.pick(DType::ALL)?),
        "power" => g.power(x[0], x[1]),
        "select" => g.select(x[0], x[1], x[2]),
        "axpy" => return g.axpy(o.get("alpha")?, x[0], x[1]).map(|()| Vec::new()),
        "axpby" => g.axpby(o.get("alpha")?, x[0], o.get("beta")?, x[1]),
        "expand" => g.expand(x[0], &o.lengths("shape")?),
        "reduce" => {
            use Reduction::*;
            g.reduce(o.pick(&[Sum, Product, Mean, Min, Max])?, x[0], axes)
        }
        "variance" => g.variance(x[0], axes, o.get("correction")?),
        "argmin" => g.argmin(x[0], axes),
        "argmax" => g.argmax(x[0], axes),
        "log_sum_exp" => g.log_sum_exp(x[0], axes),
        "softmax" => g.softmax(x[0], axes),
        "cumulative_sum" => g.cumulative_sum(x[0], o.get("axis")?),
        "histogram" => g.histogram(x[0], o.get("bins")?, o.get("low")?, o.get("high")?),
        "matmul" => g.matmul_transposed(x[0], o.get("transposes_a")?, x[1], o.get("transposes_b")?),
        "gram" => g.gram(x[0]),
        "transpose" => g.transpose(x[0]),
        "permute" => g.permute(x[0], &o.get::<Vec<_>>("order")?),
        "reshape" => g.reshape(x[0], &o.lengths("shape")?),
        "concatenate" => g.concatenate(x, o.get("axis")?),
        "least_squares" => g.least_squares(x[0], x[1]),
        "to_dense" => g.to_dense(csr(0, "shape")?),
        "sparse_times_dense" => g.sparse_times_dense(csr(0, "shape")?, x[3]),
        "dense_times_sparse" => g.dense_times_sparse(x[3], csr(0, "shape")?),
        "to_sparse" => return g.to_sparse(x[0], o.length("room")?).map(parts),
        "sparse_transpose" => return g.sparse_transpose(csr(0, "shape")?).map(parts),
        "sparse_add" => return g.sparse_add(csr(0, "shape")?, csr(3, "other")?).map(parts),
        "sparse_times_sparse" => {
            return g
                .sparse_times_sparse(csr(0, "shape")?, csr(3, "other")?, o.length("room")?)
                .map(parts);
        }
        "convolve" => g.convolve(x[0], x[1], x.get(2).copied(), o.get("relu")?, &o.sliding()?),
        "convolve_data_gradient" => g.convolve_data_gradient(x[0], x[1], x[2], &o.sliding()?),
        "convolve_filter_gradient" => g.convolve_filter_gradient(x[0], x[1], x[2], &o.sliding()?),
        "max_pool" => g.max_pool(x[0], &kernel, &o.sliding()?),
        "max_pool_gradient" => g.max_pool_gradient(x[0], x[1], &kernel, &o.sliding()?),
        "average_pool" => g.average_pool(x[0], &kernel, &o.sliding()?),
        "average_pool_gradient" => g.average_pool_gradient(x[0], x[1], &kernel, &o.sliding()?),
        "batch_statistics" => {
            return g.batch_statistics(x[0]).map(|both| <[_; 2]>::from(both).into());
        }
        "batch_norm" => g.batch_norm(x[0], norm()?),
        "batch_norm_gradient" => {
            return g
                .batch_norm_gradient(x[0], norm()?, o.get("is_training")?, x[5])
                .map(Vec::from);
        }
        "resize" => g.resize(x[0], o.get("size")?, o.pick(&[Filter::Bilinear, Filter::Bicubic])?),
        "crop" => g.crop(x[0], o.get("corner")?, o.get("size")?),
        "normalise" => g.normalise(x[0], &o.get::<Vec<_>>("mean")?, &o.get::<Vec<_>>("deviation")?),
        "hwc_to_chw" => g.hwc_to_chw(x[0]),
        "threshold_encode" => {
            g.threshold_encode(x[0], o.get("threshold")?, x[1], o.length("room")?)
        }
        "bitmap_encode" => g.bitmap_encode(x[0], o.get("threshold")?, x[1]),
        "threshold_decode" => {
            return g.threshold_decode(x[0], o.get("threshold")?, x[1]).map(|()| Vec::new());
        }
        "bitmap_decode" => {
            return g.bitmap_decode(x[0], o.get("threshold")?, x[1]).map(|()| Vec::new());
        }
        "sort" => g.sort(x[0], o.get("axis")?, o.order()?),
        "argsort" => g.argsort(x[0], o.get("axis")?, o.order()?),
        "sort_by_key" => {
            return g.sort_by_key(x[0], x[1], o.get("axis")?, o.order()?).map(Vec::from);
        }
        "top_k" => return g.top_k(x[0], o.length("k")?, o.get("axis")?, o.order()?).map(Vec::from),
        "fft" => g.fft(x[0], o.get("axis")?),
        "inverse_fft" => g.inverse_fft(x[0], o.get("axis")?),
        other => Err(Error::Input(format!("there is no operator `{other}`"))),
    };
    Ok(vec![one?])
}
