//! The losses of classification.

use super::reductions::log_softmax;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::Reduction;
use squall_tensors::{Dim, Expr, Operand, Outcome, Pick, Value};

pub const OPERATORS: Operators = &[("NegativeLogLikelihoodLoss", likelihood), ("SoftmaxCrossEntropyLoss", cross_entropy)];

fn likelihood(node: &mut Node) -> Outputs {
    let [logarithms, labels] = node.numbers()?;
    Ok(vec![loss(node, logarithms, labels)?])
}

fn cross_entropy(node: &mut Node) -> Outputs {
    let [scores, labels] = node.numbers()?;
    let logarithms = node.axis(scores, 1).and_then(|classes| log_softmax(node, scores, classes))?;
    Ok(vec![loss(node, logarithms, labels)?, logarithms])
}

fn loss(node: &mut Node, logarithms: Value, labels: Value) -> Outcome<Value> {
    let (mut shape, dtype) = (node.shape(logarithms), node.dtype(logarithms));
    let classes = shape.remove(node.axis(logarithms, 1)?);
    let labels = node.shaped("target", labels, &shape).and_then(|labels| node.cast(labels, DType::I64))?;
    let is_ignored = node.int("ignore_index")?.map_or(labels.differs(labels), |ignored| labels.equal(Dim::from(ignored)));
    let labels = node.compute(is_ignored.clone().select(0.0, labels).within(&classes))?;
    let weights = node.optional_numbers()?.map(|weights| node.shaped("weight", weights, &[classes])).transpose()?;
    let weights = weights.map_or(Ok(Expr::from(1.0).to(dtype)), |all| node.take(all, &shape, &[Pick::Index(labels)]).map(Expr::from))?;
    let picks: Vec<_> = [Pick::Axis(0), Pick::Index(labels)].into_iter().chain((1..shape.len()).map(Pick::Axis)).collect();
    let chosen = node.take(logarithms, &shape, &picks)?;
    let losses = node.compute(is_ignored.clone().select(0.0, -chosen * weights.clone()))?;
    let weights = node.compute(is_ignored.select(0.0, weights))?;
    let axes = Vec::from_iter(0..shape.len());
    let (sum, total_weight) = (node.reduced(Reduction::Sum, losses, &axes, false)?, node.reduced(Reduction::Sum, weights, &axes, false)?);
    match node.choice("reduction", &["mean", "sum", "none"])? {
        "none" => Ok(losses),
        "sum" => Ok(sum),
        _ => node.compute(sum / total_weight),
    }
}
