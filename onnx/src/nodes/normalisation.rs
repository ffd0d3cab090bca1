//! The normalisations.

use super::rearranging::zeros;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::padding::padded;
use squall_shaders::operators::{BatchNorm, Networks, Reduction};
use squall_tensors::{Coordinate, Dim, Expr, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("BatchNormalization", batch),
    ("GroupNormalization", group),
    ("InstanceNormalization", instance),
    ("LRN", local_response),
    ("LayerNormalization", layer),
    ("LpNormalization", by_norm),
    ("MeanVarianceNormalization", mean_variance),
    ("RMSNormalization", root_mean_square),
    ("SimplifiedLayerNormalization", root_mean_square),
    ("com.microsoft.SkipLayerNormalization", |node| with_skip(node, true)),
    ("com.microsoft.SkipSimplifiedLayerNormalization", |node| with_skip(node, false)),
];

/// A tensor whose mean square is 1 over some axes.
struct Standardised {
    value: Expr,
    mean: Value,
    inverse_deviation: Value,
}

fn mean_of(node: &mut Node, terms: impl Into<Expr>, axes: &[usize]) -> Outcome<Value> {
    let terms = node.compute(terms)?;
    node.reduced(Reduction::Mean, terms, axes, true)
}

fn standardised(node: &mut Node, x: Value, axes: &[usize], is_centred: bool, epsilon: f64) -> Outcome<Standardised> {
    let mean = mean_of(node, x, axes)?;
    let centred = if is_centred { node.compute(x - mean)? } else { x };
    let variance = mean_of(node, centred * centred, axes)?;
    let inverse_deviation = node.compute(1.0 / (variance + epsilon).sqrt())?;
    Ok(Standardised { value: centred * inverse_deviation, mean, inverse_deviation })
}

/// Over the axes from `axis` on.
fn over_last_axes(node: &mut Node, x: Value, is_centred: bool) -> Outcome<Standardised> {
    let (axes, epsilon) = (Vec::from_iter(node.stated_axis(x, -1)?..node.rank(x)), node.float("epsilon", 1e-5)?);
    // Statistics are never worked out in less than `f32`.
    node.int("stash_type")?;
    standardised(node, x, &axes, is_centred, epsilon)
}

fn layer(node: &mut Node) -> Outputs {
    let ([x, scale], bias) = (node.numbers()?, node.optional_numbers()?);
    let Standardised { value, mean, inverse_deviation } = over_last_axes(node, x, true)?;
    let dtype = if std::mem::take(&mut node.is_half) { DType::F16 } else { node.dtype(x) };
    let scaled = bias.into_iter().fold(value * scale, |scaled, bias| scaled + bias);
    [scaled.to(dtype), mean.to(DType::F32), inverse_deviation.to(DType::F32)].into_iter().map(|output| node.compute(output)).collect()
}

/// Its result has the type of the scale.
fn root_mean_square(node: &mut Node) -> Outputs {
    let [x, scale] = node.inputs()?;
    let (dtype, x) = (node.dtype(scale), node.widened(x)?);
    let (working, Standardised { value, .. }) = (node.dtype(x), over_last_axes(node, x, false)?);
    node.give((value * scale.to(working)).to(dtype))
}

fn with_skip(node: &mut Node, is_centred: bool) -> Outputs {
    let [x, skip, scale] = node.numbers()?;
    let shift = if is_centred { node.optional_numbers()? } else { None };
    let sum = node.optional_numbers()?.into_iter().fold(x + skip, |sum, bias| sum + bias);
    let (sum, epsilon) = (node.compute(sum)?, node.float("epsilon", 1e-12)?);
    let last = node.axis(sum, -1)?;
    let Standardised { value, mean, inverse_deviation } = standardised(node, sum, &[last], is_centred, epsilon)?;
    Ok(vec![node.compute(shift.into_iter().fold(value * scale, |scaled, shift| scaled + shift))?, mean, inverse_deviation, sum])
}

/// With a scale and a bias for each index along axis 1.
fn scaled(node: &mut Node, value: Expr, [scale, bias]: [Value; 2]) -> Outcome<Value> {
    let value = node.compute(value)?;
    let shape = node.shape(value);
    let mut along = |name, vector| node.shaped(name, vector, &shape[1..2]).and_then(|vector| node.along(vector, 1, shape.len()));
    let result = value * along("scale", scale)? + along("bias", bias)?;
    node.compute(result)
}

fn instance(node: &mut Node) -> Outputs {
    let ([x, scale, bias], epsilon) = (node.numbers()?, node.float("epsilon", 1e-5)?);
    let pixels = Vec::from_iter(node.axis(x, 1)? + 1..node.rank(x));
    let Standardised { value, .. } = standardised(node, x, &pixels, true, epsilon)?;
    Ok(vec![scaled(node, value, [scale, bias])?])
}

fn group(node: &mut Node) -> Outputs {
    let ([x, scale, bias], epsilon) = (node.numbers()?, node.float("epsilon", 1e-5)?);
    let (groups, shape, _) = (node.positive("num_groups")?, node.shape(x), node.int("stash_type")?);
    let each = node.axis(x, 1).map(|axis| node.quotient(&shape[axis], groups))?;
    let grouped = node.reshaped(x, &[&[shape[0].clone(), groups.into(), each], &shape[2..]].concat())?;
    let Standardised { value, .. } = standardised(node, grouped, &Vec::from_iter(2..=shape.len()), true, epsilon)?;
    // Before opset 21, the scale and the bias are those of each group.
    if node.opset < 21 {
        return scaled(node, value, [scale, bias]).and_then(|result| Ok(vec![node.reshaped(result, &shape)?]));
    }
    let value = node.compute(value).and_then(|value| node.reshaped(value, &shape))?;
    Ok(vec![scaled(node, value.into(), [scale, bias])?])
}

fn mean_variance(node: &mut Node) -> Outputs {
    let ([x], listed, epsilon) = (node.numbers()?, node.ints("axes")?.unwrap_or(&[0, 2, 3]), node.float("epsilon", 1e-9)?);
    let axes = if listed.is_empty() { (0..node.rank(x)).collect() } else { node.distinct_axes(x, listed)? };
    let centred = mean_of(node, x, &axes).and_then(|mean| node.compute(x - mean))?;
    let variance = mean_of(node, centred * centred, &axes)?;
    node.give(centred / (variance.sqrt() + epsilon))
}

fn by_norm(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let (axis, order) = (node.stated_axis(x, -1)?, node.int("p")?.unwrap_or(2));
    if !(1..=2).contains(&order) {
        return refuse("`p` must be 1 or 2");
    }
    let terms = node.compute(if order == 1 { x.abs() } else { x * x })?;
    let sum = node.reduced(Reduction::Sum, terms, &[axis], true)?;
    node.give(sum.equal(0.0).select(0.0, if order == 1 { x / sum } else { x / sum.sqrt() }))
}

fn local_response(node: &mut Node) -> Outputs {
    let ([x], size) = (node.numbers()?, node.positive("size")?);
    let (alpha, beta, bias) = (node.float("alpha", 1e-4)?, node.float("beta", 0.75)?, node.float("bias", 1.0)?);
    let last = node.axis(x, 1).map(|_| node.rank(x) - 1)?;
    let pixels = node.move_axis(x, 1, last)?;
    let mut amounts = vec![<[Dim; 2]>::default(); last + 1];
    amounts[last] = [((size - 1) / 2).into(), (size / 2).into()];
    let (squares, border) = (node.compute(pixels * pixels)?, zeros(node, x)?);
    let (squares, mut shape) = (padded(node, squares, &amounts, border)?, node.shape(pixels));
    shape.insert(last, size.into());
    let coordinates = (0..last).map(Coordinate::along).chain([Coordinate::along(last).and(last + 1, 1)]).collect();
    let windows = node.view(squares, &shape, coordinates)?;
    let sums = node.reduced(Reduction::Sum, windows, &[last], false)?;
    let result = node.compute(pixels / (bias + alpha / size as f64 * sums).power(beta))?;
    Ok(vec![node.move_axis(result, last, 1)?])
}

fn batch(node: &mut Node) -> Outputs {
    let [x, scale, bias, old_mean, old_variance] = node.inputs()?;
    let (epsilon, momentum) = (node.float("epsilon", 1e-5)?, node.float("momentum", 0.9)?);
    let (is_training, _) = (node.flag("training_mode", false)?, node.int("is_test")?);
    let (dtype, shape, of_mean) = (node.dtype(x), node.shape(x), node.dtype(old_mean));
    // The parameters may be wider than the data, so all is worked out in the widest type, and never in `f16`.
    let widest = [DType::F32, node.dtype(scale), of_mean, dtype].into_iter().max_by_key(|own| own.size()).unwrap_or(dtype);
    let mut all = [x, scale, bias, old_mean, old_variance];
    let is_by_element = !node.flag("spatial", true)? || shape.len() == 1;
    for (position, value) in all.iter_mut().enumerate() {
        *value = node.cast(*value, widest)?;
        *value = match shape.split_first().filter(|_| is_by_element) {
            Some((batch, rest)) if position == 0 => node.reshaped(*value, &[batch.clone(), Dim::product(rest)])?,
            Some(_) => node.flattened(*value)?,
            None => *value,
        };
    }
    let [x, scale, bias, old_mean, old_variance] = all;
    let (mean, variance) = if is_training { node.graph.batch_statistics(x)? } else { (old_mean, old_variance) };
    let normalised = node.graph.batch_norm(x, BatchNorm { scale, bias, mean, variance, epsilon })?;
    let normalised = node.cast(normalised, dtype)?;
    let mut outputs = vec![node.reshaped(normalised, &shape)?];
    for (old, new) in [(old_mean, mean), (old_variance, variance)].into_iter().filter(|_| is_training) {
        outputs.push(node.compute((momentum * old + (1.0 - momentum) * new).to(of_mean))?);
    }
    Ok(outputs)
}
