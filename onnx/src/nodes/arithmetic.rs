//! Element-wise operators and reductions.

use super::Outputs;
use super::node::{Node, axis};
use crate::writer::Origin;
use squall::{DType, Tensor};
use squall_shaders::operators::builder::Builder;
use squall_shaders::operators::*;

pub fn binary(node: &mut Node, op: Binary) -> Outputs {
    let [a, b] = node.inputs()?;
    Ok(vec![node.writer.binary(op, a, b)?])
}

pub fn variadic(node: &mut Node, op: Binary) -> Outputs {
    let all = node.variadic()?;
    let mut total = node.widened(all[0])?;
    for next in &all[1..] {
        let next = node.widened(*next)?;
        total = node.writer.binary(op, total, next)?;
    }
    node.narrowed(total, all[0])
}

pub fn unary(node: &mut Node, op: Unary) -> Outputs {
    let [x] = node.inputs()?;
    let result = match (op, node.writer.origins.get(&x).cloned()) {
        (Unary::Log, Some(Origin::SumOfExp(exponents, axes, keeps))) => {
            node.writer.log_sum_exp(exponents, over(&axes, keeps))?
        }
        (Unary::Relu, Some(Origin::Convolution(image, filter, bias, sliding))) => {
            node.writer.convolve(image, filter, bias, true, &sliding)?
        }
        _ => node.writer.unary(op, x)?,
    };
    node.writer.origins.extend((op == Unary::Exp).then_some((result, Origin::Exp(x))));
    Ok(vec![result])
}

pub fn compare(node: &mut Node, op: Comparison) -> Outputs {
    let [a, b] = node.inputs()?;
    Ok(vec![node.writer.compare(op, a, b)?])
}

pub fn power(node: &mut Node) -> Outputs {
    let [a, b] = node.inputs()?;
    // A small constant, such as the 2 of a square, need not take the way of integers of any size.
    let is_small = |own: &Tensor| !own.dtype().is_float() && own.values().all(|number| number.abs() <= 2048.0);
    let (dtype, small) = (node.writer.form(a)?.0, node.writer.weights(b).filter(is_small));
    let b = small
        .filter(|_| dtype.is_float())
        .map_or(Ok(b), |own| own.convert(dtype).map(|own| node.writer.constant(own)))?;
    Ok(vec![node.writer.power(a, b)?])
}

pub fn select(node: &mut Node) -> Outputs {
    let [condition, a, b] = node.inputs()?;
    Ok(vec![node.writer.select(condition, a, b)?])
}

pub fn clip(node: &mut Node) -> Outputs {
    let [mut x] = node.inputs()?;
    // In this order, a `min` above `max` gives `max`, as it must.
    let dtype = node.writer.form(x)?.0;
    // A bound that is left out is the type's last finite number; while bounds were attributes, it was that of `f32`.
    let largest = match dtype {
        _ if !dtype.is_float() => None,
        DType::F16 if node.opset >= 11 => Some(65504.0),
        DType::F64 if node.opset >= 11 => Some(f64::MAX),
        _ => Some(f32::MAX.into()),
    };
    for (name, op, sign) in [("min", Binary::Max, -1.0), ("max", Binary::Min, 1.0)] {
        let stated = node.float(name)?.map(f64::from).or(largest.map(|own| sign * own));
        // ONNX Runtime computes `f16` as `f32`, and rounds the result. From this size on, that is infinite.
        let stated =
            stated.map(|own| if dtype == DType::F16 && own.abs() >= 65520.0 { own * f64::INFINITY } else { own });
        let bound = match (node.optional(), stated) {
            (None, Some(bound)) => Some(node.writer.constant(Tensor::from_value(bound)?.convert(dtype)?)),
            (given, _) => given,
        };
        if let Some(bound) = bound {
            let bound = node.writer.reshaped(bound, &[])?;
            x = node.writer.binary(op, x, bound)?;
        }
    }
    Ok(vec![x])
}

fn over(axes: &[isize], keeps: bool) -> Axes<'_> {
    if keeps { Axes::Keeping(axes) } else { Axes::Of(axes) }
}

pub fn reduce(node: &mut Node, how: Reduction) -> Outputs {
    let ([x], keeps, spares) =
        (node.inputs()?, node.flag("keepdims", true)?, node.flag("noop_with_empty_axes", false)?);
    let listed = match node.ints("axes")? {
        Some(axes) => axes.into(),
        None => node.optional().map_or(Ok(Vec::new()), |axes| node.integers(axes))?,
    };
    let rank = node.writer.shape(x).len() as isize;
    let mut axes: Vec<_> =
        listed.into_iter().map(axis).map(|own| if (-rank..0).contains(&own) { own + rank } else { own }).collect();
    // ONNX Runtime lets an axis be named twice.
    axes.sort();
    axes.dedup();
    if axes.is_empty() && !spares {
        axes.extend(0..rank);
    }
    let result = node.writer.reduce(how, x, over(&axes, keeps))?;
    if let (Reduction::Sum, Some(&Origin::Exp(exponents))) = (how, node.writer.origins.get(&x)) {
        node.writer.origins.insert(result, Origin::SumOfExp(exponents, axes, keeps));
    }
    Ok(vec![result])
}

pub fn position(node: &mut Node, of: Reduction) -> Outputs {
    let ([x], axes) = (node.inputs()?, [node.int("axis")?.map_or(0, axis)]);
    let (keeps, takes_last) = (node.flag("keepdims", true)?, node.flag("select_last_index", false)?);
    Ok(vec![node.writer.position(of, x, over(&axes, keeps), takes_last)?])
}
