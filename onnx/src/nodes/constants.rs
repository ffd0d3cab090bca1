//! Tensors that are made of nothing but attributes and shapes.

use super::{Node, Operators, Outputs};
use squall::{DType, Tensor};
use squall_tensors::{Dim, Operand, Outcome, Value, refuse};

/// A range of up to this many is listed, so that it can be axes or a shape.
const LONGEST_LISTED: i64 = 16;

pub const OPERATORS: Operators = &[
    ("Constant", constant),
    ("ConstantOfShape", constant_of_shape),
    ("EyeLike", eye),
    ("OneHot", one_hot),
    ("Range", range),
    ("Shape", shape),
    ("Size", |node| node.inputs().map(|[x]| node.count(x)).and_then(|count| node.give(count))),
];

fn constant(node: &mut Node) -> Outputs {
    let forms = [
        node.tensor("value")?.map(Ok),
        node.optional_float("value_float")?.map(|number| Tensor::from_value(number as f32)),
        node.floats("value_floats")?.map(Tensor::from_slice),
        node.int("value_int")?.map(Tensor::from_value),
        node.ints("value_ints")?.map(Tensor::from_slice),
    ];
    let tensor = forms.into_iter().flatten().next().unwrap_or_else(|| refuse("its value is not a dense tensor of numbers"))?;
    Ok(vec![node.constant(tensor)?])
}

fn constant_of_shape(node: &mut Node) -> Outputs {
    let ([shape], value) = (node.inputs()?, node.tensor("value")?.map_or(Tensor::from_value(0.0_f32), |own| own.reshape(&[]))?);
    let (shape, value) = (node.sizes(shape)?, node.constant(value)?);
    Ok(vec![node.expand(value, &shape)?])
}

fn shape(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let (shape, rank) = (node.shape(x), node.rank(x) as i64);
    let clamped = |bound: i64| (if bound < 0 { bound + rank } else { bound }).clamp(0, rank) as usize;
    let (start, end) = (node.int("start")?.map_or(0, clamped), node.int("end")?.map_or(shape.len(), clamped));
    Ok(vec![node.dims(shape.get(start..end).unwrap_or_default())?])
}

fn eye(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let ([rows, columns], dtype) = (node.lengths("input", x)?, node.element_type("dtype")?.unwrap_or(node.dtype(x)));
    let diagonal = Dim::from(node.int("k")?.unwrap_or(0));
    let (row, column) = (node.index(&rows, 0, 2)?, node.index(&columns, 1, 2)?);
    node.give((column - row).equal(diagonal).to(dtype))
}

fn one_hot(node: &mut Node) -> Outputs {
    let [indices, depth, values] = node.inputs()?;
    let (depth, rank) = (node.size(depth)?, node.rank(indices));
    let spread = node.with_new_axis(indices, rank)?;
    let axis = node.stated_axis(spread, -1)?;
    let (indices, index) = (node.move_axis(spread, rank, axis)?.to(DType::I64), node.index(&depth, axis, rank + 1)?);
    let values = node.shaped("values", values, &[2.into()])?;
    let (off, on) = (node.at(values, 0, 0)?, node.at(values, 0, 1)?);
    node.give((indices.clone().equal(index) | indices.equal(index - depth)).select(on, off))
}

fn range(node: &mut Node) -> Outputs {
    let given: [Value; 3] = node.numbers()?;
    node.int("stash_type")?;
    node.of_one_type(&given)?;
    let [start, limit, delta] = [node.reshaped(given[0], &[])?, node.reshaped(given[1], &[])?, node.reshaped(given[2], &[])?];
    let dtype = node.dtype(start);
    let step = if dtype.is_float() { None } else { node.size(delta)?.constant().filter(|step| step.unsigned_abs() < 1 << 40) };
    let length = match step {
        Some(0) => return refuse("`delta` is 0"),
        Some(step) => {
            let distance = (node.size(limit)? - node.size(start)?) * step.signum();
            let distance = node.greatest(distance, 0);
            node.quotient_up(distance, step.abs())
        }
        None => length_by_device(node, [start, limit, delta])?,
    };
    let index = match length.constant() {
        Some(length @ ..=LONGEST_LISTED) => node.dims(&Vec::from_iter((0..length).map(Dim::from)))?,
        _ => node.index(&length, 0, 1)?,
    };
    node.give(start + index.to(dtype) * delta)
}

fn length_by_device(node: &mut Node, all: [Value; 3]) -> Outcome<Dim> {
    let [start, limit, delta] = all.map(|value| value.to(DType::F64));
    let length = node.compute(((limit - start) / delta).ceil().max(0.0))?;
    node.size(length)
}
