//! Reductions, running totals and the softmax.

use super::{Node, Operators, Outputs};
use crate::scope::Origin;
use squall::DType;
use squall_shaders::operators::padding::{Border, padded};
use squall_shaders::operators::{Axes, Reduction, Reductions};
use squall_tensors::{Dim, Expr, Function, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("ArgMax", |node| position(node, Reduction::Max)),
    ("ArgMin", |node| position(node, Reduction::Min)),
    ("CumProd", |node| running(node, "cumulative_product", 1.0)),
    ("CumSum", |node| running(node, "cumulative_sum", 0.0)),
    ("Hardmax", |node| along_axis(node, hardmax)),
    ("LogCumSumExp", running_log_sum_exp),
    ("LogSoftmax", |node| along_axis(node, log_softmax)),
    ("ReduceL1", |node| sum_of(node, |x| x.abs(), None)),
    ("ReduceL2", |node| sum_of(node, |x| x * x, Some(Function::Sqrt))),
    ("ReduceLogSum", |node| sum_of(node, Expr::from, Some(Function::Log))),
    ("ReduceLogSumExp", log_sum_exp),
    ("ReduceMax", |node| reduce(node, Reduction::Max)),
    ("ReduceMean", |node| reduce(node, Reduction::Mean)),
    ("ReduceMin", |node| reduce(node, Reduction::Min)),
    ("ReduceProd", |node| reduce(node, Reduction::Product)),
    ("ReduceSum", |node| reduce(node, Reduction::Sum)),
    ("ReduceSumSquare", |node| sum_of(node, |x| x * x, None)),
    ("Softmax", |node| along_axis(node, |node, x, axis| node.graph.softmax(x, Axes::Of(&[axis as isize])))),
];

/// What a node reduces.
struct Over {
    x: Value,
    axes: Vec<isize>,
    keeps: bool,
}

impl Over {
    fn of(node: &mut Node) -> Outcome<Self> {
        let ([x], keeps, spares) = (node.numbers()?, node.flag("keepdims", true)?, node.flag("noop_with_empty_axes", false)?);
        let listed = node.integers_or("axes")?.unwrap_or_default();
        let mut axes = listed.iter().map(|axis| Ok(node.axis(x, *axis)? as isize)).collect::<Outcome<Vec<_>>>()?;
        // ONNX Runtime lets an axis be named twice.
        axes.sort_unstable();
        axes.dedup();
        if axes.is_empty() && !spares {
            axes.extend(0..node.rank(x) as isize);
        }
        Ok(Self { x, axes, keeps })
    }

    fn axes(&self) -> Axes<'_> {
        if self.keeps { Axes::Keeping(&self.axes) } else { Axes::Of(&self.axes) }
    }
}

fn reduce(node: &mut Node, how: Reduction) -> Outputs {
    let over = Over::of(node)?;
    let result = node.graph.reduce(how, over.x, over.axes())?;
    let mut origins = node.scope.translation.origins.borrow_mut();
    if let (Reduction::Sum, Some(&Origin::Exp(exponents))) = (how, origins.get(&over.x)) {
        origins.insert(result, Origin::SumOfExp { exponents, axes: over.axes, keeps: over.keeps });
    }
    Ok(vec![result])
}

/// The type in which a function of floats is worked out for one of these.
fn as_float(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { DType::F64 }
}

fn sum_of(node: &mut Node, term: fn(Value) -> Expr, then: Option<Function>) -> Outputs {
    let over = Over::of(node)?;
    let (dtype, terms) = (node.dtype(over.x), node.compute(term(over.x))?);
    let sum = node.graph.reduce(Reduction::Sum, terms, over.axes())?;
    node.give(then.map_or(sum.into(), |function| sum.to(as_float(dtype)).apply(function).to(dtype)))
}

fn log_sum_exp(node: &mut Node) -> Outputs {
    let over = Over::of(node)?;
    let dtype = node.dtype(over.x);
    let x = node.cast(over.x, as_float(dtype))?;
    let result = node.graph.log_sum_exp(x, over.axes())?;
    node.give(result.to(dtype))
}

fn position(node: &mut Node, of: Reduction) -> Outputs {
    let [x] = node.numbers()?;
    let over = Over { x, axes: vec![node.stated_axis(x, 0)? as isize], keeps: node.flag("keepdims", true)? };
    let takes_last = node.flag("select_last_index", false)?;
    Ok(vec![node.graph.position(of, x, over.axes(), takes_last)?])
}

fn running(node: &mut Node, function: &'static str, nothing: f64) -> Outputs {
    let [mut x, axis] = node.numbers()?;
    let [axis] = node.integers(axis)?[..] else { return refuse("`axis` must be one number") };
    let (axis, is_reversed) = (node.axis(x, axis)?, node.flag("reverse", false)?);
    x = if is_reversed { node.reversed(x, axis)? } else { x };
    if node.flag("exclusive", false)? {
        let (dtype, length) = (node.dtype(x), node.shape(x).swap_remove(axis));
        let mut amounts = vec![<[Dim; 2]>::default(); node.rank(x)];
        amounts[axis][0] = 1.into();
        let fill = node.number(nothing, dtype)?;
        x = padded(node, x, &amounts, Border::Constant(fill)).and_then(|shifted| node.slice(shifted, axis, 0, length, 1))?;
    }
    let totals = node.graph.running(function, x, Some(axis as isize))?;
    Ok(vec![if is_reversed { node.reversed(totals, axis)? } else { totals }])
}

fn running_log_sum_exp(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let axis = node.stated_axis(x, 0)?;
    if !node.dtype(x).is_float() {
        return refuse("it takes floats");
    }
    Ok(vec![node.graph.running("cumulative_log_sum_exp", x, Some(axis as isize))?])
}

fn along_axis(node: &mut Node, apply: fn(&mut Node, Value, usize) -> Outcome<Value>) -> Outputs {
    let [x] = node.numbers()?;
    let (axis, shape) = (node.stated_axis(x, if node.opset >= 13 { -1 } else { 1 })?, node.shape(x));
    if node.opset >= 13 {
        return Ok(vec![apply(node, x, axis)?]);
    }
    // Earlier, it ran over every axis from that one on.
    let rows = node.reshaped(x, &[&shape[..axis], &[Dim::product(&shape[axis..])]].concat())?;
    let result = apply(node, rows, axis)?;
    Ok(vec![node.reshaped(result, &shape)?])
}

pub fn log_softmax(node: &mut Node, x: Value, axis: usize) -> Outcome<Value> {
    let greatest = node.reduced(Reduction::Max, x, &[axis], true)?;
    // The terms that are 1 are counted apart, so that small ones are not lost beside them.
    let ties = node.compute(x.equal(greatest).to(DType::U32))?;
    let ties = node.reduced(Reduction::Sum, ties, &[axis], true)?;
    let rest = node.compute(x.equal(greatest).select(x - greatest, (x - greatest).exp()))?;
    let rest = node.reduced(Reduction::Sum, rest, &[axis], true)?;
    let excess = (rest + (ties - 1.0).to(node.dtype(x))).apply(Function::Log1p);
    node.compute(x - greatest - excess)
}

fn hardmax(node: &mut Node, x: Value, axis: usize) -> Outcome<Value> {
    let (shape, dtype) = (node.shape(x), node.dtype(x));
    let best = node.graph.argmax(x, Axes::Keeping(&[axis as isize]))?;
    let index = node.index(&shape[axis], axis, shape.len())?;
    node.compute(index.equal(best).to(dtype))
}
