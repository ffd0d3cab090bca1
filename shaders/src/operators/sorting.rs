use super::builder::{Builder, Given, Outcome, Site, Takes, operator, operator_with};
use squall::DType;
use squall_tensors::{Argument, Dim, Pick, Value, refuse};

/// Which way to sort. A NaN counts as greater than any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Order {
    Ascending,
    Descending,
}

/// Along one axis. Every sort is stable: equal elements keep their order, whichever way it goes.
pub trait Sorting: Builder {
    /// The elements in order.
    fn sort(&mut self, x: Self::Array, axis: isize, order: Order) -> Outcome<Self::Array> {
        operator(self, "sort", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            first_in_order(site, &x, axis, None, order).map(|[sorted, _]| sorted)
        })
    }

    /// Where along the axis each element of [`sort`](Self::sort) was, as `i64`.
    fn argsort(&mut self, x: Self::Array, axis: isize, order: Order) -> Outcome<Self::Array> {
        operator(self, "argsort", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            first_in_order(site, &x, axis, None, order).map(|[_, positions]| positions)
        })
    }

    /// The keys in order, and the values in the order of their keys. The values may be of any type, and may have further
    /// axes after those of the keys.
    fn sort_by_key(
        &mut self,
        keys: Self::Array,
        values: Self::Array,
        axis: isize,
        order: Order,
    ) -> Outcome<[Self::Array; 2]> {
        operator_with(self, "sort_by_key", |site| {
            let (keys, values) = (site.operand("keys", keys)?, site.operand("values", values)?);
            let graph = site.graph();
            let starts_alike = keys
                .shape
                .iter()
                .zip(&values.shape)
                .all(|(key, value)| graph.may_equal(key, value));
            if !starts_alike || values.shape.len() < keys.shape.len() {
                return values.misshapen(format!("one that starts with {:?}", keys.shape));
            }
            let working = if matches!(keys.dtype, DType::F16 | DType::Bool) {
                DType::F32
            } else {
                keys.dtype
            };
            let numbers = site.converted(keys.clone(), working)?;
            let [sorted, mut positions] = first_in_order(site, &numbers, axis, None, order)?;
            let (graph, axis) = (site.graph(), keys.axis(axis)?);
            for further in keys.shape.len()..values.shape.len() {
                positions = graph.with_new_axis(positions, further)?;
            }
            let pick = |own| if own == axis { Pick::Index(positions) } else { Pick::Axis(own) };
            let picks: Vec<_> = (0..values.shape.len()).map(pick).collect();
            Ok([graph.cast(sorted, keys.dtype)?, graph.take(values.value, &values.shape, &picks)?])
        })
    }

    /// The first `k` of [`sort`](Self::sort) and of [`argsort`](Self::argsort): with `Descending`, the greatest.
    fn top_k(
        &mut self,
        x: Self::Array,
        k: Self::Length,
        axis: isize,
        order: Order,
    ) -> Outcome<[Self::Array; 2]> {
        operator_with(self, "top_k", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            first_in_order(site, &x, axis, Some(k.into()), order)
        })
    }
}

impl<T: Builder> Sorting for T {}

/// The elements and their positions.
fn first_in_order<B: Builder>(
    site: &mut Site<B>,
    x: &Given,
    axis: isize,
    k: Option<Dim>,
    order: Order,
) -> Outcome<[Value; 2]> {
    let (graph, axis) = (site.graph(), x.axis(axis)?);
    let (last, length) = (x.shape.len() - 1, &x.shape[axis]);
    let k = k.unwrap_or(length.clone());
    if !graph.may_be_at_most(&k, length) {
        return refuse(format!("`k` is {k}, and the axis has {length} elements"));
    }
    let rows = graph.move_axis(x.value, axis, last)?;
    let shape = [&graph.shape(rows)[..last], std::slice::from_ref(&k)].concat();
    let arguments = [
        Argument::Array(rows),
        Argument::Size(length.clone()),
        Argument::Size(k),
        Argument::flag(order == Order::Descending),
    ];
    let results =
        graph.call("top_k", arguments, vec![(x.dtype, shape.clone()), (DType::I64, shape)])?;
    Ok([graph.move_axis(results[0], last, axis)?, graph.move_axis(results[1], last, axis)?])
}
