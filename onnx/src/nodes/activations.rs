//! Activation functions.

use super::{Node, Operators, Outputs};
use squall_tensors::{Expr, Function, Operand, Outcome, Value, refuse};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

pub const OPERATORS: Operators = &[
    ("Celu", |node| with_alpha(node, 1.0, |x, alpha| x.max(0.0) + (alpha * (x / alpha).apply(Function::ExpM1)).min(0.0))),
    ("Elu", |node| with_alpha(node, 1.0, elu)),
    ("GeGLU", gated_gelu),
    ("Gelu", |node| node.numbers().and_then(|[x]| stated_gelu(node, x)).and_then(|y| node.give(y))),
    ("HardSigmoid", |node| with_two(node, [("alpha", 0.2), ("beta", 0.5)], hard_sigmoid)),
    ("HardSwish", |node| plain(node, |x| x * hard_sigmoid(x, [1.0 / 6.0, 0.5]))),
    ("LeakyRelu", |node| with_alpha(node, 0.01, leaky)),
    ("Mish", |node| plain(node, |x| x * softplus(x).tanh())),
    ("PRelu", parametric),
    ("Relu", |node| plain(node, |x| x.max(0.0))),
    ("Selu", |node| with_two(node, [("alpha", 1.673_263_2), ("gamma", 1.050_701)], |x, [alpha, gamma]| gamma * elu(x, alpha))),
    ("Shrink", |node| with_two(node, [("bias", 0.0), ("lambd", 0.5)], shrink)),
    ("Softplus", |node| plain(node, softplus)),
    ("Softsign", |node| plain(node, softsign)),
    ("SwiGLU", gated_swish),
    ("Swish", |node| with_alpha(node, 1.0, swish)),
    ("ThresholdedRelu", |node| with_alpha(node, 1.0, |x, alpha| x.above(alpha).select(x, 0.0))),
    ("com.microsoft.BiasGelu", |node| biased(node, gelu)),
    ("com.microsoft.FastGelu", |node| biased(node, gelu_by_tanh)),
    ("com.microsoft.Gelu", |node| plain(node, gelu)),
    ("com.microsoft.QuickGelu", |node| with_alpha(node, 1.702, swish)),
];

fn plain(node: &mut Node, activation: fn(Value) -> Expr) -> Outputs {
    let [x] = node.numbers()?;
    node.give(activation(x))
}

fn with_alpha(node: &mut Node, usual: f32, activation: fn(Value, f64) -> Expr) -> Outputs {
    let ([x], alpha) = (node.numbers()?, node.float("alpha", usual)?);
    node.give(activation(x, alpha))
}

fn with_two(node: &mut Node, [first, second]: [(&str, f32); 2], activation: fn(Value, [f64; 2]) -> Expr) -> Outputs {
    let ([x], settings) = (node.numbers()?, [node.float(first.0, first.1)?, node.float(second.0, second.1)?]);
    node.give(activation(x, settings))
}

fn biased(node: &mut Node, activation: fn(Value) -> Expr) -> Outputs {
    let [x] = node.numbers()?;
    let x = node.optional_numbers()?.map_or(Ok(x), |bias| node.compute(x + bias))?;
    node.give(activation(x))
}

pub fn elu(x: Value, alpha: f64) -> Expr {
    x.below(0.0).select(alpha * x.apply(Function::ExpM1), x)
}

pub fn leaky(x: Value, alpha: f64) -> Expr {
    x.below(0.0).select(alpha * x, x)
}

pub fn hard_sigmoid(x: Value, [alpha, beta]: [f64; 2]) -> Expr {
    (alpha * x + beta).max(0.0).min(1.0)
}

pub fn softplus(x: Value) -> Expr {
    x.max(0.0) + (-x.abs()).exp().apply(Function::Log1p)
}

pub fn softsign(x: Value) -> Expr {
    x / (x.abs() + 1.0)
}

pub fn swish(x: Value, alpha: f64) -> Expr {
    x * (alpha * x).sigmoid()
}

fn shrink(x: Value, [bias, limit]: [f64; 2]) -> Expr {
    x.below(-limit).select(x + bias, x.above(limit).select(x - bias, 0.0))
}

fn gelu(x: Value) -> Expr {
    0.5 * x * (1.0 + (x * FRAC_1_SQRT_2).apply(Function::Erf))
}

fn gelu_by_tanh(x: Value) -> Expr {
    0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh())
}

fn stated_gelu(node: &mut Node, x: Value) -> Outcome<Expr> {
    Ok(if node.choice("approximate", &["none", "tanh"])? == "tanh" { gelu_by_tanh(x) } else { gelu(x) })
}

fn gate_and_value(node: &mut Node) -> Outcome<[Value; 2]> {
    let [gate, value] = node.numbers()?;
    let shape = node.shape(gate);
    Ok([gate, node.shaped("B", value, &shape)?])
}

fn gated_gelu(node: &mut Node) -> Outputs {
    let [gate, value] = gate_and_value(node)?;
    stated_gelu(node, gate).and_then(|gate| node.give(gate * value))
}

fn gated_swish(node: &mut Node) -> Outputs {
    let ([gate, value], alpha) = (gate_and_value(node)?, node.float("alpha", 1.0)?);
    node.give(swish(gate, alpha) * value)
}

fn parametric(node: &mut Node) -> Outputs {
    let [x, mut slope] = node.numbers()?;
    let rank = node.rank(x);
    // Before opset 7, a vector of slopes is for the channels.
    if node.opset < 7 && node.rank(slope) == 1 && rank > 2 {
        slope = node.along(slope, 1, rank)?;
    }
    if node.rank(slope) > rank {
        return refuse("`slope` has more axes than `X`");
    }
    node.give(x.below(0.0).select(slope * x, x))
}
