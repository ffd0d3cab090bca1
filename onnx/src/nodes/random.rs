//! Random numbers. Each execution of a plan draws others, and every device draws the same.

use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::{Reduction, Reductions};
use squall_tensors::{Dim, Expr, Function, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("Bernoulli", bernoulli),
    ("Dropout", dropout),
    ("Multinomial", multinomial),
    ("RandomNormal", |node| stated_form(node).and_then(|form| normal(node, form))),
    ("RandomNormalLike", |node| form_of_input(node).and_then(|form| normal(node, form))),
    ("RandomUniform", |node| stated_form(node).and_then(|form| uniform(node, form))),
    ("RandomUniformLike", |node| form_of_input(node).and_then(|form| uniform(node, form))),
];

struct Form {
    dtype: DType,
    shape: Vec<Dim>,
}

fn stated_form(node: &mut Node) -> Outcome<Form> {
    let Some(shape) = node.sizes_or("shape")? else { return refuse("it lacks `shape`") };
    Ok(Form { dtype: node.element_type("dtype")?.unwrap_or(DType::F32), shape })
}

fn form_of_input(node: &mut Node) -> Outcome<Form> {
    let [like] = node.inputs()?;
    Ok(Form { dtype: node.element_type("dtype")?.unwrap_or(node.dtype(like)), shape: node.shape(like) })
}

fn stated_seed(node: &mut Node) -> Outcome<u32> {
    Ok((node.float("seed", 0.0)? as f32).to_bits())
}

/// `f32`s.
fn drawn(node: &mut Node, distribution: Function, seed: u32, shape: &[Dim]) -> Outcome<Value> {
    let (key, element) = (node.draw() + (i64::from(seed as i32) << 31), node.index(&Dim::product(shape), 0, 1)?);
    let element = node.reshaped(element, shape)?;
    node.compute(Expr::from(key).with(distribution, element))
}

fn normal(node: &mut Node, Form { dtype, shape }: Form) -> Outputs {
    let (mean, scale, seed) = (node.float("mean", 0.0)?, node.float("scale", 1.0)?, stated_seed(node)?);
    drawn(node, Function::Normal, seed, &shape).and_then(|numbers| node.give((mean + scale * numbers).to(dtype)))
}

fn uniform(node: &mut Node, Form { dtype, shape }: Form) -> Outputs {
    let (low, high, seed) = (node.float("low", 0.0)?, node.float("high", 1.0)?, stated_seed(node)?);
    drawn(node, Function::Uniform, seed, &shape).and_then(|numbers| node.give((low + (high - low) * numbers).to(dtype)))
}

fn bernoulli(node: &mut Node) -> Outputs {
    let ([chances], seed) = (node.inputs()?, stated_seed(node)?);
    let (dtype, shape) = (node.element_type("dtype")?.unwrap_or(node.dtype(chances)), node.shape(chances));
    drawn(node, Function::Uniform, seed, &shape).and_then(|numbers| node.give(numbers.below(chances.to(DType::F32)).to(dtype)))
}

fn multinomial(node: &mut Node) -> Outputs {
    let ([logits], samples, seed) = (node.numbers()?, node.int("sample_size")?.unwrap_or(1), stated_seed(node)?);
    let ([batch, classes], dtype) = (node.lengths("input", logits)?, node.element_type("dtype")?.unwrap_or(DType::I32));
    let greatest = node.reduced(Reduction::Max, logits, &[1], true)?;
    let weights = node.compute((logits - greatest).exp().to(DType::F32))?;
    let bounds = node.graph.cumulative_sum(weights, Some(1)).and_then(|bounds| node.with_new_axis(bounds, 1))?;
    if !node.may_be_at_most(1, &classes) {
        return refuse("there are no classes");
    }
    let (total, numbers) = (node.slice(bounds, 2, &classes - 1, 1, 1)?, drawn(node, Function::Uniform, seed, &[batch, samples.into(), 1.into()])?);
    let passed = node.compute(bounds.at_most(numbers * total).to(DType::I32))?;
    let class = node.reduced(Reduction::Sum, passed, &[2], false)?;
    node.give(class.min(classes - 1).to(dtype))
}

fn dropout(node: &mut Node) -> Outputs {
    let ([x], ratio, is_training) = (node.inputs()?, node.optional()?, node.optional()?);
    let (seed, shape, dtype) = (node.int("seed")?.unwrap_or(0) as u32, node.shape(x), node.dtype(x));
    node.optional_float("ratio").and(node.int("is_test"))?;
    let is_off = |flag: &Value| node.elements(*flag).is_some_and(|flag| flag.iter().all(|own| own.is(0)));
    let Some(is_training) = is_training.filter(|flag| !is_off(flag)) else {
        let of_mask = if node.opset < 10 { dtype } else { DType::Bool };
        return Ok(vec![x, node.full(1.0, of_mask, &shape)?]);
    };
    let ratio = node.compute(is_training.select(ratio.map_or(Expr::from(0.5), Expr::from).to(DType::F32), 0.0))?;
    let is_kept = drawn(node, Function::Uniform, seed, &shape).and_then(|numbers| node.compute(numbers.at_least(ratio)))?;
    let x = node.widened(x)?;
    let scaled = x / (1.0 - ratio).to(node.dtype(x));
    Ok(vec![node.compute(is_kept.select(scaled, 0.0).to(dtype))?, is_kept])
}
