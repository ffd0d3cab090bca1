//! Fourier transforms, and the windows and filters that go with them.

use super::rearranging::zeros;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::Fourier;
use squall_shaders::operators::padding::padded;
use squall_tensors::{Coordinate, Dim, Expr, Function, Operand, Outcome, Value, refuse};
use std::f64::consts::TAU;

pub const OPERATORS: Operators = &[
    ("BlackmanWindow", |node| window(node, [0.42, 0.5, 0.08])),
    ("DFT", transform),
    ("HammingWindow", hamming),
    ("HannWindow", |node| window(node, [0.5, 0.5, 0.0])),
    ("MelWeightMatrix", mel_weights),
    ("STFT", short_time),
];

fn hamming(node: &mut Node) -> Outputs {
    // Before opset 29 its coefficients are those that cancel the first side lobe.
    let usual = if node.opset < 29 { [25.0 / 46.0, 21.0 / 46.0] } else { [0.54, 0.46] };
    let terms = [node.float("alpha", usual[0])?, node.float("beta", usual[1])?, 0.0];
    window(node, terms)
}

fn window(node: &mut Node, [constant, once, twice]: [f64; 3]) -> Outputs {
    let size = node.inputs().and_then(|[size]| node.size(size))?;
    let (dtype, period) = (node.element_type("output_datatype")?.unwrap_or(DType::F32), &size - i64::from(!node.flag("periodic", true)?));
    let angle = node.index(&size, 0, 1)?.to(if dtype == DType::F64 { dtype } else { DType::F32 }) * TAU / period;
    node.give((constant - once * angle.clone().apply(Function::Cos) + twice * (2.0 * angle).apply(Function::Cos)).to(dtype))
}

/// With an imaginary part, and cut or filled with zeros to `length` along `axis`.
fn as_complex(node: &mut Node, x: Value, axis: usize, length: &Dim) -> Outcome<Value> {
    let (shape, border) = (node.shape(x), zeros(node, x)?);
    let last = shape.len() - 1;
    if axis == last || !node.may_be_at_most(1, &shape[last]) || !node.may_be_at_most(&shape[last], 2) {
        return refuse(format!("its input has the shape {shape:?}, whose last axis must hold a real part and any imaginary one"));
    }
    let mut amounts = vec![<[Dim; 2]>::default(); shape.len()];
    (amounts[axis][1], amounts[last][1]) = (length - &shape[axis], Dim::from(2) - &shape[last]);
    padded(node, x, &amounts, border)
}

fn forward(node: &mut Node, x: Value, axis: usize, length: &Dim, is_one_sided: bool) -> Outputs {
    let spectrum = as_complex(node, x, axis, length).and_then(|x| node.graph.fft(x, axis as isize))?;
    let kept = if is_one_sided { node.quotient(length, 2) + 1 } else { length.clone() };
    Ok(vec![node.slice(spectrum, axis, 0, kept, 1)?])
}

fn transform(node: &mut Node) -> Outputs {
    let ([x], length) = (node.numbers()?, node.optional()?);
    let given_axis = node.optional()?.map(|axis| node.integers(axis)).transpose()?.and_then(|axis| axis.first().copied());
    let axis = node.stated_axis(x, given_axis.unwrap_or(if node.opset < 20 { 1 } else { -2 }))?;
    let (is_inverse, is_one_sided, shape) = (node.flag("inverse", false)?, node.flag("onesided", false)?, node.shape(x));
    let usual = if is_inverse && is_one_sided { (&shape[axis] - 1) * 2 } else { shape[axis].clone() };
    let length = length.map_or(Ok(usual), |length| node.size(length))?;
    if !is_inverse {
        return forward(node, x, axis, &length, is_one_sided);
    }
    let (mut spectrum, rank) = (as_complex(node, x, axis, &length)?, shape.len());
    if is_one_sided {
        // The second half of a real signal's spectrum is the conjugate of the first, mirrored.
        let (index, part) = (node.index(&length, axis, rank)?, node.index(&2.into(), rank - 1, rank)?);
        let source = node.compute(index.min(Expr::from(&length) - index))?;
        let mirrored = node.take_along(spectrum, axis, source)?;
        spectrum = node.compute((source.below(index) & part.equal(1.0)).select(-mirrored, mirrored))?;
    }
    let signal = node.graph.inverse_fft(spectrum, axis as isize)?;
    Ok(vec![if is_one_sided { node.slice(signal, rank - 1, 0, 1, 1)? } else { signal }])
}

fn short_time(node: &mut Node) -> Outputs {
    let ([signal, step], window, length) = (node.numbers()?, node.optional_numbers()?, node.optional()?);
    let signal = if node.rank(signal) == 2 { node.with_new_axis(signal, 2)? } else { signal };
    let ([batch, samples, parts], step) = (node.lengths("signal", signal)?, node.size(step)?);
    let length = match (length, window) {
        (Some(length), _) => node.size(length)?,
        (None, Some(window)) => node.count(window),
        (None, None) => samples.clone(),
    };
    if !node.may_be_at_most(1, &step) || !node.may_be_at_most(&length, &samples) {
        return refuse(format!("frames of {length}, {step} apart, do not fit {samples} samples"));
    }
    let count = node.quotient(samples - &length, &step) + 1;
    let coordinates = vec![Coordinate::along(0), Coordinate::stepping(0, 1, step).and(2, 1), Coordinate::along(3)];
    let mut frames = node.view(signal, &[batch, count, length.clone(), parts], coordinates)?;
    if let Some(window) = window {
        let window = node.shaped("window", window, std::slice::from_ref(&length)).and_then(|window| node.along(window, 2, 4))?;
        frames = node.compute(frames * window)?;
    }
    let is_one_sided = node.flag("onesided", true)?;
    forward(node, frames, 2, &length, is_one_sided)
}

/// Triangles whose corners are evenly spaced on the mel scale, each rounded down to a bin of the spectrum.
fn mel_weights(node: &mut Node) -> Outputs {
    let [bands, length, rate, lowest, highest] = node.inputs()?;
    let (bands, length, dtype) = (node.size(bands)?, node.size(length)?, node.element_type("output_datatype")?.unwrap_or(DType::F32));
    let [lowest, highest] = [lowest, highest].map(|hertz| (1.0 + hertz.to(DType::F64) / 700.0).log());
    let (band, bins) = (node.index(&bands, 1, 2)?.to(DType::F64), node.quotient(&length, 2) + 1);
    let corner = |which: f64| {
        let mel = lowest.clone() + (band.clone() + which) * (highest.clone() - lowest.clone()) / (&bands + 2);
        (700.0 * (mel.exp() - 1.0) * (&length + 1) / rate.to(DType::F64)).floor()
    };
    let [start, peak, end] = [node.compute(corner(0.0))?, node.compute(corner(1.0))?, node.compute(corner(2.0))?];
    let bin = node.index(&bins, 0, 2).and_then(|bin| node.cast(bin, DType::F64))?;
    let slope = bin.below(peak).select((bin - start) / (peak - start).max(1.0), (end - bin) / (end - peak).max(1.0));
    node.give(bin.equal(peak).select(1.0, slope.max(0.0)).to(dtype))
}
