//! Products, windows and normalisation.

use super::Outputs;
use super::node::{Node, axis};
use super::shaping::as_matrix;
use crate::refuse;
use crate::writer::{Origin, Value, Writer};
use squall::{DType, Error, Tensor};
use squall_shaders::operators::builder::Builder;
use squall_shaders::operators::*;

pub fn matmul(node: &mut Node) -> Outputs {
    let [a, b] = node.inputs()?;
    Ok(vec![node.writer.matmul(a, b)?])
}

pub fn gemm(node: &mut Node) -> Outputs {
    let ([given, b], c) = (node.inputs()?, node.optional());
    let (a, b, c) = (node.widened(given)?, node.widened(b)?, c.map(|c| node.widened(c)).transpose()?);
    let (transposes_a, transposes_b) = (node.flag("transA", false)?, node.flag("transB", false)?);
    let (alpha, beta) = (node.float("alpha")?.unwrap_or(1.0).into(), node.float("beta")?.unwrap_or(1.0).into());
    if node.writer.shape(b).len() != 2 {
        return refuse("`B` must be a matrix");
    }
    let product = node.writer.matmul_transposed(a, transposes_a, b, transposes_b)?;
    let sum = match c.filter(|_| beta != 0.0) {
        None if alpha == 1.0 => product,
        c => {
            let c = c.map_or_else(|| node.writer.fresh(node.writer.form(a)?.0, &[]), Ok)?;
            node.writer.axpby(alpha, product, beta, c)?
        }
    };
    if node.writer.shape(sum) == node.writer.shape(product) {
        node.narrowed(sum, given)
    } else {
        refuse("`C` is larger than the product")
    }
}

fn sliding(node: &mut Node, x: Value, kernel: &[usize]) -> Result<Sliding, Error> {
    let (size, mut sliding) = (node.writer.shape(x).get(2..).unwrap_or_default().to_vec(), Sliding::new(1, 0));
    let mut list = |name, usual, length| match node.lengths(name)?.unwrap_or(vec![usual; length]) {
        list if list.len() == length => Ok(list),
        list => refuse(format!("`{name}` is {list:?}, and the images have {} axes", size.len())),
    };
    (sliding.stride, sliding.dilation, sliding.before) =
        (list("strides", 1, size.len())?, list("dilations", 1, size.len())?, list("pads", 0, 2 * size.len())?);
    sliding.after = sliding.before.split_off(size.len());
    if kernel.len() != size.len() {
        return refuse(format!("the kernel is {kernel:?}, and the images have {} axes", size.len()));
    }
    let mode = node.text("auto_pad")?.unwrap_or(b"NOTSET");
    for own in 0..size.len() {
        let stride = sliding.stride[own].max(1);
        let span = kernel[own].saturating_sub(1).saturating_mul(sliding.dilation[own]).saturating_add(1);
        let total = (size[own].saturating_sub(1) / stride * stride).saturating_add(span).saturating_sub(size[own]);
        (sliding.before[own], sliding.after[own]) = match mode {
            b"NOTSET" | b"" => continue,
            b"VALID" => (0, 0),
            b"SAME_UPPER" | b"SAME_LOWER" if size[own] == 0 => return refuse("an axis of the images is empty"),
            b"SAME_UPPER" => (total / 2, total - total / 2),
            b"SAME_LOWER" => (total - total / 2, total / 2),
            _ => return refuse(format!("`auto_pad` is \"{}\"", mode.escape_ascii())),
        };
    }
    Ok(sliding)
}

pub fn convolve(node: &mut Node) -> Outputs {
    let ([x, filter], bias) = (node.inputs()?, node.optional());
    let kernel = node.writer.shape(filter).get(2..).unwrap_or_default().to_vec();
    if let Some(stated) = node.lengths("kernel_shape")?.filter(|stated| *stated != kernel) {
        return refuse(format!("`kernel_shape` is {stated:?}, and the weights' is {kernel:?}"));
    }
    let mut sliding = sliding(node, x, &kernel)?;
    sliding.groups = node.int("group")?.map_or(1, |groups| groups.try_into().unwrap_or(0));
    convolution(node, x, filter, bias, sliding)
}

fn convolution(node: &mut Node, x: Value, filter: Value, bias: Option<Value>, sliding: Sliding) -> Outputs {
    let result = node.writer.convolve(x, filter, bias, false, &sliding)?;
    node.writer.origins.extend(node.has_one_use.then_some((result, Origin::Convolution(x, filter, bias, sliding))));
    Ok(vec![result])
}

/// The filter and the bias of a convolution that does its normalisation too, if all are weights.
fn folded(writer: &mut Writer, filter: Value, bias: Option<Value>, norm: BatchNorm<Value>) -> Option<[Value; 2]> {
    let filter =
        writer.weights(filter).filter(|own| matches!(own.dtype(), DType::F32 | DType::F64) && !own.is_empty())?;
    let channels = filter.shape()[0];
    let vector =
        |value| Some(writer.weights(value).filter(|own| own.shape()[..] == [channels])?.values().collect::<Vec<_>>());
    let (scale, shift, mean, variance) =
        (vector(norm.scale)?, vector(norm.bias)?, vector(norm.mean)?, vector(norm.variance)?);
    let bias = bias.map_or(Some(vec![0.0; channels]), vector)?;
    let factors: Vec<_> = (0..channels).map(|own| scale[own] / (variance[own] + norm.epsilon).sqrt()).collect();
    let taps =
        filter.values().enumerate().map(|(index, tap)| tap * factors[index / (filter.len() / channels)]).collect();
    let bias = (0..channels).map(|own| (bias[own] - mean[own]) * factors[own] + shift[own]).collect();
    let tensor = |numbers: Vec<f64>, shape: &[usize]| {
        Tensor::from_vec(numbers, shape).and_then(|own| own.convert(filter.dtype())).ok()
    };
    Some([tensor(taps, filter.shape())?, tensor(bias, &[channels])?].map(|own| writer.constant(own)))
}

fn pool(node: &mut Node) -> Result<(Value, Vec<usize>, Sliding), Error> {
    let ([x], kernel) = (node.inputs()?, node.lengths("kernel_shape")?.unwrap_or_default());
    let mut sliding = sliding(node, x, &kernel)?;
    sliding.rounds_up = node.flag("ceil_mode", false)?;
    // The definition, its reference and ONNX Runtime each treat a last window that is all padding in another way.
    let span = |own: usize| kernel[own].saturating_sub(1).saturating_mul(sliding.dilation[own]);
    if sliding.rounds_up && (0..kernel.len()).any(|own| sliding.after[own] > span(own)) {
        return refuse("with `ceil_mode`, `pads` must be smaller than the window");
    }
    Ok((x, kernel, sliding))
}

/// Indices that nothing uses are dropped later.
pub fn max_pool(node: &mut Node) -> Outputs {
    let ((x, kernel, sliding), is_column_major) = (pool(node)?, node.flag("storage_order", false)?);
    let greatest = node.writer.max_pool(x, &kernel, &sliding)?;
    let indices = node.writer.max_pool_indices(x, &kernel, &sliding)?;
    Ok(vec![greatest, if is_column_major { column_major(node, x, indices)? } else { indices }])
}

/// Renumbers the pixels of each image, with the first axis changing fastest.
fn column_major(node: &mut Node, x: Value, mut rest: Value) -> Result<Value, Error> {
    let (size, writer) = (node.writer.shape(x)[2..].to_vec(), &mut *node.writer);
    let mut renumbered = writer.constant(Tensor::from_value(0_i64)?);
    for (own, length) in size.iter().enumerate().rev() {
        let divisor = writer.constant(Tensor::from_value(*length as i64)?);
        let quotient = writer.binary(Binary::Div, rest, divisor)?;
        let along = writer.axpby(1.0, rest, -(*length as f64), quotient)?;
        renumbered = writer.axpby(1.0, renumbered, size[..own].iter().product::<usize>() as f64, along)?;
        rest = quotient;
    }
    writer.axpby(1.0, renumbered, size.iter().product::<usize>() as f64, rest)
}

pub fn average_pool(node: &mut Node) -> Outputs {
    let (x, kernel, mut sliding) = pool(node)?;
    sliding.counts_padding = node.flag("count_include_pad", false)?;
    let pooled = node.writer.average_pool(x, &kernel, &sliding)?;
    // Where a last window reaches past the padding, PyTorch and ONNX Runtime do not count that part. PyTorch has no
    // dilated pool, and for those ONNX's own tests do count it.
    if !(sliding.counts_padding && sliding.rounds_up && sliding.dilation.iter().any(|gap| *gap > 1)) {
        return Ok(vec![pooled]);
    }
    for (own, (size, places)) in node.writer.shape(x)[2..].iter().zip(&node.writer.shape(pooled)[2..]).enumerate() {
        let reach = (places - 1) * sliding.stride[own] + (kernel[own] - 1) * sliding.dilation[own] + 1;
        sliding.after[own] = reach.saturating_sub(size + sliding.before[own]);
    }
    Ok(vec![node.writer.average_pool(x, &kernel, &sliding)?])
}

pub fn global_average_pool(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let axes: Vec<_> = (2..node.writer.shape(x).len() as isize).collect();
    Ok(vec![node.writer.reduce(Reduction::Mean, x, Axes::Keeping(&axes))?])
}

pub fn batch_norm(node: &mut Node) -> Outputs {
    let [x, scale, bias, old_mean, old_variance] = node.inputs()?;
    let (epsilon, momentum) =
        (node.float("epsilon")?.unwrap_or(1e-5).into(), f64::from(node.float("momentum")?.unwrap_or(0.9)));
    let (is_training, is_spatial, writer) =
        (node.flag("training_mode", false)?, node.flag("spatial", true)?, &mut *node.writer);
    if !is_spatial {
        return refuse("Squall does not take `spatial` = 0");
    }
    if let Some(Origin::Convolution(image, filter, own_bias, sliding)) =
        writer.origins.get(&x).cloned().filter(|_| !is_training)
        && let Some([filter, bias]) =
            folded(writer, filter, own_bias, BatchNorm { scale, bias, mean: old_mean, variance: old_variance, epsilon })
    {
        return convolution(node, image, filter, Some(bias), sliding);
    }
    // The parameters may be wider than the data, so all is worked out in the widest type, and never in `f16`.
    let [(dtype, shape), (of_scale, _), (of_mean, _)] = [writer.form(x)?, writer.form(scale)?, writer.form(old_mean)?];
    let widest = [DType::F32, of_scale, of_mean, dtype].into_iter().max_by_key(|own| own.size()).unwrap_or(dtype);
    let x = if let [batch] = shape[..] { writer.reshaped(x, &[batch, 1])? } else { x };
    let [x, scale, bias] = [writer.cast(x, widest)?, writer.cast(scale, widest)?, writer.cast(bias, widest)?];
    let old = [writer.cast(old_mean, widest)?, writer.cast(old_variance, widest)?];
    let (mean, variance) = if is_training { writer.batch_statistics(x)? } else { old.into() };
    let normalised = writer.batch_norm(x, BatchNorm { scale, bias, mean, variance, epsilon })?;
    let normalised = writer.cast(normalised, dtype)?;
    let mut outputs = vec![writer.reshaped(normalised, &shape)?];
    for (old, new) in old.into_iter().zip([mean, variance]).filter(|_| is_training) {
        let running = writer.axpby(momentum, old, 1.0 - momentum, new)?;
        outputs.push(writer.cast(running, of_mean)?);
    }
    Ok(outputs)
}

pub fn softmax(node: &mut Node) -> Outputs {
    let ([x], stated) = (node.inputs()?, node.int("axis")?);
    if node.opset >= 13 {
        return Ok(vec![node.writer.softmax(x, Axes::Of(&[stated.map_or(-1, axis)]))?]);
    }
    // Earlier, it ran over every axis from that one on.
    let (shape, matrix) = (node.writer.shape(x).clone(), as_matrix(node, x, stated.unwrap_or(1))?);
    let scaled = node.writer.softmax(matrix, Axes::Of(&[1]))?;
    Ok(vec![node.writer.reshaped(scaled, &shape)?])
}
