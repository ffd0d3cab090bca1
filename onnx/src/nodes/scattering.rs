//! Tensors with some elements replaced or updated. Of two values for one element, the later wins on every device.

use super::gathering::{along_one_axis, coordinates, gathered};
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::Reduction;
use squall_tensors::{Dim, Expr, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[("Scatter", elements), ("ScatterElements", elements), ("ScatterND", slices), ("TensorScatter", cache)];

/// `data`, with each of `updates` at its row-major index in `targets`.
pub fn replaced(node: &mut Node, data: Value, targets: Value, updates: Value) -> Outcome<Value> {
    node.of_one_type(&[data, updates])?;
    let (shape, of_updates, dtype) = (node.shape(data), node.shape(updates), node.dtype(data));
    let numbers = node.index(&Dim::product(&of_updates), 0, 1)?;
    let numbers = node.compute((numbers + 1.0).to(DType::U32)).and_then(|numbers| node.reshaped(numbers, &of_updates))?;
    let nobody = node.full(0.0, DType::U32, &shape)?;
    let winners = node.scattered(Reduction::Max, nobody, targets, numbers)?;
    let listed = [node.full(0.0, dtype, &[1.into()])?, node.flattened(updates)?];
    let listed = node.concatenated(&listed, 0)?;
    let chosen = gathered(node, listed, 0, winners)?;
    node.compute(winners.above(0.0).select(chosen, data))
}

/// `index` has the index along each axis of `data`.
fn scatter(node: &mut Node, data: Value, index: &[Value], updates: Value) -> Outputs {
    let dtype = node.dtype(data);
    let targets = index.iter().zip(Dim::strides(&node.shape(data))).fold(Expr::from(0.0), |sum, (own, stride)| sum + *own * stride);
    let targets = node.compute(targets)?;
    let how = match node.choice("reduction", &["none", "add", "mul", "min", "max"])? {
        "none" => return Ok(vec![replaced(node, data, targets, updates)?]),
        "add" if dtype == DType::Bool => Reduction::Max,
        "add" => Reduction::Sum,
        "mul" => Reduction::Product,
        "min" => Reduction::Min,
        _ => Reduction::Max,
    };
    let working = if matches!(dtype, DType::Bool | DType::F16) { DType::F32 } else { dtype };
    node.of_one_type(&[data, updates])?;
    let (data, updates) = (node.cast(data, working)?, node.cast(updates, working)?);
    let result = node.scattered(how, data, targets, updates)?;
    node.give(result.to(dtype))
}

fn elements(node: &mut Node) -> Outputs {
    let [data, indices, updates] = node.inputs()?;
    let (axis, shape) = (node.stated_axis(data, 0)?, node.shape(indices));
    let (indices, updates) = (along_one_axis(node, data, indices, axis)?, node.shaped("updates", updates, &shape)?);
    let along = |own: usize| if own == axis { Ok(indices) } else { node.index(&shape[own], own, shape.len()) };
    let index = (0..shape.len()).map(along).collect::<Outcome<Vec<_>>>()?;
    scatter(node, data, &index, updates)
}

fn slices(node: &mut Node) -> Outputs {
    let [data, indices, updates] = node.inputs()?;
    let (shape, of_indices) = (node.shape(data), node.shape(indices));
    let mut index = coordinates(node, indices, &shape)?;
    let rest = &shape[index.len()..];
    let updates = node.shaped("updates", updates, &[&of_indices[..of_indices.len() - 1], rest].concat())?;
    for (axis, length) in rest.iter().enumerate() {
        index.push(node.index(length, axis, rest.len())?);
    }
    scatter(node, data, &index, updates)
}

/// Each element of the cache looks up whether the update covers it.
fn cache(node: &mut Node) -> Outputs {
    let ([past, update], starts) = (node.inputs()?, node.optional()?);
    let (axis, shape) = (node.stated_axis(past, -2)?, node.shape(past));
    let (mut of_update, room) = (shape.clone(), &shape[axis]);
    of_update[axis] = node.shape(update).get(axis).cloned().unwrap_or_default();
    let (update, length) = (node.shaped("update", update, &of_update)?, &of_update[axis]);
    if axis == 0 || !node.may_be_at_most(length, room) {
        return refuse("`axis` must not be 0, and `update` not longer than the cache");
    }
    let starts = starts.map_or_else(|| node.full(0.0, DType::I64, &shape[..1]), Ok)?;
    let starts = node.shaped("write_indices", starts, &shape[..1]).and_then(|starts| node.along(starts, 0, shape.len()))?;
    let index = node.index(room, axis, shape.len())?;
    let mode = node.choice("mode", &["linear", "circular"])?;
    let source = node.compute(match mode {
        "linear" => index - starts.within(&(room - length + 1)),
        _ => ((index - starts) % room + room) % room,
    })?;
    let clamped = node.compute(source.max(0.0).min(length - 1))?;
    let written = node.take_along(update, axis, clamped)?;
    node.give((source.at_least(0.0) & source.below(length)).select(written, past))
}
