//! Quantised tensors, and products of them. Those are exact, in 32 bits.

use super::windows::{biased, convolved};
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::{Dense, Reduction};
use squall_tensors::{Dim, Expr, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("ConvInteger", convolve),
    ("DequantizeLinear", dequantise),
    ("DynamicQuantizeLinear", dynamic),
    ("MatMulInteger", matmul),
    ("QLinearConv", linear_convolve),
    ("QLinearMatMul", linear_matmul),
    ("QuantizeLinear", quantise),
    ("com.microsoft.DequantizeLinear", dequantise),
    ("com.microsoft.QuantizeLinear", quantise),
];

/// How the scales and the zero points of a node lie along its tensor.
struct Spread {
    axis: i64,
    block: i64,
}

impl Spread {
    fn of(node: &mut Node) -> Outcome<Self> {
        Ok(Self { axis: node.int("axis")?.unwrap_or(1), block: node.int("block_size")?.unwrap_or(0) })
    }

    fn along(axis: i64) -> Self {
        Self { axis, block: 0 }
    }

    /// A parameter, so that it broadcasts against `x`.
    fn over(&self, node: &mut Node, parameter: Value, x: Value) -> Outcome<Value> {
        let (shape, own) = (node.shape(x), node.shape(parameter));
        if self.block > 0 && own.len() == shape.len() {
            let axis = node.axis(x, self.axis)?;
            let index = node.index(&shape[axis], axis, shape.len())?;
            let block = node.compute((index / Dim::from(self.block)).within(&own[axis]))?;
            return node.take_along(parameter, axis, block);
        }
        match &own[..] {
            [length] if node.assume_equal(length, 1) == Some(true) => node.reshaped(parameter, &[]),
            [_] => node.axis(x, self.axis).and_then(|axis| node.along(parameter, axis, shape.len())),
            _ => Ok(parameter),
        }
    }
}

/// Rounds, adds the zero point, and saturates.
fn to_levels(scaled: Expr, working: DType, zero: Expr, dtype: DType) -> Outcome<Expr> {
    match dtype {
        DType::U8 | DType::I8 | DType::U16 | DType::I16 => Ok((scaled.round() + zero.to(working)).to(dtype)),
        _ => refuse(format!("Squall does not quantise to {dtype}")),
    }
}

fn quantise(node: &mut Node) -> Outputs {
    let ([x, scale], zero, spread) = (node.inputs()?, node.optional()?, Spread::of(node)?);
    let dtype = node.element_type("output_dtype")?.or(zero.map(|zero| node.dtype(zero))).unwrap_or(DType::U8);
    let (precision, _) = (node.element_type("precision")?.unwrap_or(node.dtype(scale)), node.int("saturate")?);
    let scale = spread.over(node, scale, x)?;
    let zero = zero.map_or(Ok(0.0.into()), |zero| spread.over(node, zero, x).map(Expr::from))?;
    let quotient = (x.to(DType::F32) / scale.to(DType::F32)).to(precision).to(DType::F32);
    node.give(to_levels(quotient, DType::F32, zero, dtype)?)
}

/// Levels less their zero point, which for those of 8 bits fits 16.
fn centred(node: &mut Node, x: Value, zero: Option<Value>, spread: &Spread) -> Outcome<Value> {
    let dtype = match node.dtype(x) {
        DType::U8 | DType::I8 => DType::I16,
        DType::U16 | DType::I16 | DType::I32 => DType::I32,
        other => return refuse(format!("{other} is no type of quantised numbers")),
    };
    let zero = zero.map(|zero| spread.over(node, zero, x)).transpose()?;
    node.compute(zero.into_iter().fold(x.to(dtype), |levels, zero| levels - zero.to(dtype)))
}

fn dequantise(node: &mut Node) -> Outputs {
    let ([x, scale], zero, spread) = (node.inputs()?, node.optional()?, Spread::of(node)?);
    let dtype = node.element_type("output_dtype")?.unwrap_or(node.dtype(scale));
    let (levels, scale) = (centred(node, x, zero, &spread)?, spread.over(node, scale, x)?);
    node.give((levels.to(DType::F32) * scale.to(DType::F32)).to(dtype))
}

fn dynamic(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let axes = Vec::from_iter(0..node.rank(x));
    let (least, greatest) = (node.reduced(Reduction::Min, x, &axes, false)?.min(0.0), node.reduced(Reduction::Max, x, &axes, false)?.max(0.0));
    let (range, dtype) = (node.compute(greatest - least.clone())?, node.dtype(x));
    let scale = node.compute(range.equal(0.0).select(1.0, range / 255.0))?;
    let zero = node.compute((-least / scale).round().to(DType::U8))?;
    Ok(vec![node.compute(to_levels(x / scale, dtype, zero.into(), DType::U8)?)?, scale, zero])
}

fn product(node: &mut Node, [a, b]: [Value; 2], [a_zero, b_zero]: [Option<Value>; 2]) -> Outcome<Value> {
    let (a, b) = (centred(node, a, a_zero, &Spread::along(-2))?, centred(node, b, b_zero, &Spread::along(-1))?);
    node.graph.matmul_as(a, b, DType::I32)
}

fn matmul(node: &mut Node) -> Outputs {
    let (sides, zeros) = (node.inputs()?, [node.optional()?, node.optional()?]);
    Ok(vec![product(node, sides, zeros)?])
}

fn convolution(node: &mut Node, [x, filter]: [Value; 2], [x_zero, filter_zero]: [Option<Value>; 2]) -> Outcome<Value> {
    let (x, filter) = (centred(node, x, x_zero, &Spread::along(1))?, centred(node, filter, filter_zero, &Spread::along(0))?);
    convolved(node, x, filter, DType::I32)
}

fn convolve(node: &mut Node) -> Outputs {
    let (sides, zeros) = (node.inputs()?, [node.optional()?, node.optional()?]);
    Ok(vec![convolution(node, sides, zeros)?])
}

/// Sums of products as levels again. Each scale comes with the axis of the sums that it may lie along.
fn requantised(node: &mut Node, sums: Value, scales: [(Value, i64); 3], zero: Value) -> Outputs {
    let mut over = |(scale, axis): (Value, i64)| Ok::<_, squall::Error>(Spread::along(axis).over(node, scale, sums)?.to(DType::F32));
    let factor = over(scales[0])? * over(scales[1])? / over(scales[2])?;
    let (dtype, zero) = (node.dtype(zero), Spread::along(scales[2].1).over(node, zero, sums)?);
    node.give(to_levels(sums.to(DType::F32) * factor, DType::F32, zero.into(), dtype)?)
}

fn linear_matmul(node: &mut Node) -> Outputs {
    let [a, a_scale, a_zero, b, b_scale, b_zero, scale, zero] = node.inputs()?;
    let sums = product(node, [a, b], [Some(a_zero), Some(b_zero)])?;
    requantised(node, sums, [(a_scale, -2), (b_scale, -1), (scale, -2)], zero)
}

fn linear_convolve(node: &mut Node) -> Outputs {
    let ([x, x_scale, x_zero, filter, filter_scale, filter_zero, scale, zero], bias) = (node.inputs()?, node.optional()?);
    let sums = convolution(node, [x, filter], [Some(x_zero), Some(filter_zero)]).and_then(|sums| biased(node, sums, bias))?;
    requantised(node, sums, [(x_scale, 1), (filter_scale, 1), (scale, 1)], zero)
}
