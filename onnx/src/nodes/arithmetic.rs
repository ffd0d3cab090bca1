//! Arithmetic, comparisons, logic and casts.

use super::{Node, Operators, Outputs};
use crate::scope::Origin;
use squall::DType;
use squall_shaders::operators::{Axes, Elementwise, Reductions};
use squall_tensors::{Expr, Function, Operand, Outcome, Value, refuse};

macro_rules! functions {
    (unary: $($unary:literal $Unary:ident),*; binary: $($binary:literal $Binary:ident),*; $($rest:expr,)*) => {
        &[
            $(($unary, |node| unary(node, Function::$Unary)),)*
            $(($binary, |node| binary(node, |a, b| a.with(Function::$Binary, b))),)*
            $($rest,)*
        ]
    };
}

pub const OPERATORS: Operators = functions! {
    unary: "Abs" Abs, "Acos" Acos, "Acosh" Acosh, "Asin" Asin, "Asinh" Asinh, "Atan" Atan, "Atanh" Atanh, "BitwiseNot" Not,
        "Ceil" Ceil, "Cos" Cos, "Cosh" Cosh, "Erf" Erf, "Expm1" ExpM1, "Floor" Floor, "IsNaN" IsNan, "Log1p" Log1p, "Neg" Neg,
        "Not" Not, "Round" Round, "Sigmoid" Sigmoid, "Sin" Sin, "Sinh" Sinh, "Sqrt" Sqrt, "Tan" Tan, "Tanh" Tanh;
    binary: "Add" Add, "And" And, "BitwiseAnd" And, "BitwiseOr" Or, "BitwiseXor" Xor, "Div" Div, "Equal" Equal, "Less" Less,
        "LessOrEqual" LessOrEqual, "Mul" Mul, "Or" Or, "Sub" Sub, "Xor" Xor;
    ("BitCast", bit_cast),
    ("BitShift", shift),
    ("Cast", |node| cast(node, false)),
    ("CastLike", |node| cast(node, true)),
    ("Clip", clip),
    ("Exp", exp),
    ("Greater", |node| binary(node, Operand::above)),
    ("GreaterOrEqual", |node| binary(node, Operand::at_least)),
    ("IsInf", is_infinite),
    ("Log", log),
    ("Max", |node| variadic(node, Function::Max, false)),
    ("Mean", |node| variadic(node, Function::Add, true)),
    ("Min", |node| variadic(node, Function::Min, false)),
    ("Mod", modulo),
    ("Pow", power),
    ("Reciprocal", |node| node.numbers().and_then(|[x]| node.give(1.0 / x))),
    ("Sign", sign),
    ("Sum", |node| variadic(node, Function::Add, false)),
    ("Where", |node| node.inputs().and_then(|[condition, a, b]| node.give(condition.select(a, b)))),
};

fn unary(node: &mut Node, function: Function) -> Outputs {
    let [x] = node.numbers()?;
    node.give(x.apply(function))
}

fn operands(node: &mut Node) -> Outcome<[Value; 2]> {
    let [a, mut b] = node.numbers()?;
    // Before opset 7, `axis` says where the shape of `b` starts within that of `a`.
    if node.opset < 7 && node.flag("broadcast", false)? && let Some(axis) = node.int("axis")? {
        for _ in node.axis(a, axis)? + node.rank(b)..node.rank(a) {
            let rank = node.rank(b);
            b = node.with_new_axis(b, rank)?;
        }
    }
    Ok([a, b])
}

fn binary(node: &mut Node, combine: fn(Value, Value) -> Expr) -> Outputs {
    let [a, b] = operands(node)?;
    node.give(combine(a, b))
}

fn variadic(node: &mut Node, function: Function, is_mean: bool) -> Outputs {
    let ([mut total], rest) = (node.numbers()?, node.rest()?);
    for next in &rest {
        let next = node.widened(*next)?;
        total = node.compute(total.with(function, next))?;
    }
    if is_mean { node.give(total / (rest.len() + 1) as f64) } else { Ok(vec![total]) }
}

fn exp(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let result = node.compute(x.exp())?;
    node.scope.translation.origins.borrow_mut().insert(result, Origin::Exp(x));
    Ok(vec![result])
}

fn log(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    match node.scope.translation.origins.borrow().get(&x) {
        Some(Origin::SumOfExp { exponents, axes, keeps }) => {
            Ok(vec![node.graph.log_sum_exp(*exponents, if *keeps { Axes::Keeping(axes) } else { Axes::Of(axes) })?])
        }
        _ => node.give(x.log()),
    }
}

fn power(node: &mut Node) -> Outputs {
    let [a, b] = operands(node)?;
    let known = (node.rank(b) <= node.rank(a) && node.count(b).is(1)).then(|| node.known(b)).flatten();
    let dtype = node.dtype(a);
    match known.and_then(|exponent| exponent.values().next()) {
        Some(2.0) => node.give(a * a),
        Some(3.0) => node.give(a * a * a),
        // A small constant need not take the way of integers of any size.
        Some(exponent) if dtype.is_float() && exponent.fract() == 0.0 && exponent.abs() <= 2048.0 => node.give(a.power(exponent)),
        _ => Ok(vec![node.graph.power(a, b)?]),
    }
}

fn modulo(node: &mut Node) -> Outputs {
    let [a, b] = node.numbers()?;
    let rest = node.compute(a % b)?;
    if node.flag("fmod", false)? {
        return Ok(vec![rest]);
    }
    let floored = (rest.differs(0.0) & rest.below(0.0).differs(b.below(0.0))).select(rest + b, rest);
    node.give(if node.dtype(a).is_float() { floored.with(Function::CopySign, b) } else { floored })
}

fn shift(node: &mut Node) -> Outputs {
    let [x, by] = node.inputs()?;
    let is_left = node.choice("direction", &["LEFT", "RIGHT"])? == "LEFT";
    node.give(x.with(if is_left { Function::ShiftLeft } else { Function::ShiftRight }, by))
}

fn sign(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let dtype = node.dtype(x);
    node.give((x.above(0.0) | x.below(0.0)).select(x.above(0.0).to(dtype) - x.below(0.0).to(dtype), x))
}

fn is_infinite(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let ends = [("detect_negative", f64::NEG_INFINITY), ("detect_positive", f64::INFINITY)];
    let mut found = Expr::from(0.0).to(DType::Bool) & x.equal(x);
    for (name, end) in ends {
        found = if node.flag(name, true)? { found | x.equal(end) } else { found };
    }
    node.give(found)
}

fn clip(node: &mut Node) -> Outputs {
    let [mut x] = node.numbers()?;
    let dtype = node.dtype(x);
    // A bound that is left out is the type's last finite number; while bounds were attributes, it was that of `f32`.
    let largest = match dtype {
        _ if !dtype.is_float() => None,
        _ if node.is_half && node.opset >= 11 => Some(65504.0),
        DType::F64 if node.opset >= 11 => Some(f64::MAX),
        _ => Some(f32::MAX.into()),
    };
    // In this order, a `min` above `max` gives `max`, as it must.
    for (name, function, sign) in [("min", Function::Max, -1.0), ("max", Function::Min, 1.0)] {
        let stated = node.optional_float(name)?.or(largest.map(|largest| sign * largest));
        let given = node.optional_numbers()?.map(|bound| node.reshaped(bound, &[])).transpose()?;
        if let Some(bound) = given.map(Expr::from).or(stated.map(Expr::from)) {
            x = node.compute(x.with(function, bound))?;
        }
    }
    Ok(vec![x])
}

fn target_type(node: &mut Node) -> Outcome<DType> {
    node.element_type("to")?.map_or_else(|| refuse("it lacks `to`"), Ok)
}

fn cast(node: &mut Node, is_like_input: bool) -> Outputs {
    let [x] = node.inputs()?;
    let dtype = if is_like_input { node.inputs().map(|[like]| node.dtype(like))? } else { target_type(node)? };
    // These concern only floats of eight bits.
    node.int("saturate").and(node.text("round_mode"))?;
    node.give(x.to(dtype))
}

fn bit_cast(node: &mut Node) -> Outputs {
    let ([x], dtype) = (node.inputs()?, target_type(node)?);
    Ok(vec![node.reinterpreted(x, dtype)?])
}
