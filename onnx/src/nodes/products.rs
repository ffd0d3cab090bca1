//! Products of matrices, and determinants.

use super::gathering::{checked, gathered};
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::{Dense, Reduction};
use squall_tensors::{Argument, Expr, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("Det", determinant),
    ("Gemm", gemm),
    ("GroupedMatMul", grouped),
    ("MatMul", |node| node.inputs().and_then(|[a, b]| Ok(vec![node.graph.matmul(a, b)?]))),
    ("com.microsoft.FusedMatMul", fused),
];

/// Of the next two inputs, as `transA`, `transB` and `alpha` say. The product of `f16`s is `f32`.
fn scaled_product(node: &mut Node, are_matrices: bool) -> Outcome<Value> {
    let mut sides: [Value; 2] = node.inputs()?;
    node.of_one_type(&sides)?;
    for (side, [name, flag]) in sides.iter_mut().zip([["A", "transA"], ["B", "transB"]]) {
        if are_matrices {
            node.lengths::<2>(name, *side)?;
        }
        let rank = node.rank(*side);
        if node.flag(flag, false)? && rank >= 2 {
            *side = node.move_axis(*side, rank - 1, rank - 2)?;
        }
    }
    node.is_half = node.dtype(sides[0]) == DType::F16;
    let dtype = if node.is_half { DType::F32 } else { node.dtype(sides[0]) };
    let product = node.graph.matmul_as(sides[0], sides[1], dtype)?;
    let alpha = node.float("alpha", 1.0)?;
    node.compute(scaled(alpha, product))
}

fn scaled(factor: f64, x: Value) -> Expr {
    if factor == 1.0 { x.into() } else { factor * x }
}

fn gemm(node: &mut Node) -> Outputs {
    let (product, c, beta) = (scaled_product(node, true)?, node.optional_numbers()?, node.float("beta", 1.0)?);
    node.int("broadcast")?;
    let Some(c) = c.filter(|_| beta != 0.0) else { return Ok(vec![product]) };
    let shape = node.shape(product);
    let c = node.expand(c, &shape).or_else(|_| refuse("`C` does not broadcast to the product"))?;
    node.give(product + scaled(beta, c))
}

fn fused(node: &mut Node) -> Outputs {
    if node.flag("transBatchA", false)? | node.flag("transBatchB", false)? {
        return refuse("Squall does not take `transBatchA` or `transBatchB`");
    }
    Ok(vec![scaled_product(node, false)?])
}

fn grouped(node: &mut Node) -> Outputs {
    let ([x, weights, groups], bias) = (node.numbers()?, node.optional_numbers()?);
    node.lengths::<3>("weights", weights)?;
    let weights = if node.flag("transB", false)? { node.move_axis(weights, 2, 1)? } else { weights };
    let ([count, inner, columns], [rows, choices]) = (node.lengths("weights", weights)?, node.lengths("group_indices", groups)?);
    let (x, groups) = (node.shaped("input", x, &[rows.clone(), inner.clone()])?, checked(node, groups, &count)?);
    let (x, chosen) = (node.reshaped(x, &[rows.clone(), 1.into(), inner, 1.into()])?, gathered(node, weights, 0, groups)?);
    let terms = node.compute(x * chosen)?;
    let products = node.reduced(Reduction::Sum, terms, &[2], false)?;
    let Some(bias) = bias else { return Ok(vec![products]) };
    let bias = node.shaped("bias", bias, &[count, columns.clone()]).and_then(|bias| gathered(node, bias, 0, groups))?;
    let bias = node.expand(bias, &[rows, choices, columns])?;
    node.give(products + bias)
}

fn determinant(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let (shape, dtype) = (node.shape(x), node.dtype(x));
    match &shape[..] {
        [batch @ .., rows, columns] if dtype.is_float() && node.may_equal(rows, columns) => {
            Ok(vec![node.call_for_one("determinant", [Argument::Array(x), Argument::Size(rows.clone())], dtype, batch)?])
        }
        _ => refuse(format!("it takes square matrices of floats, and is given {dtype}{shape:?}")),
    }
}
