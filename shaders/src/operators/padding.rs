//! Tensors with a border. Not stable.

use super::builder::Outcome;
use squall_tensors::{Dim, Expr, Graph, Operand, Pick, Value, refuse};

/// What lies past the ends of an axis.
#[derive(Clone, Copy)]
pub enum Border {
    /// One number, of the tensor's type.
    Constant(Value),
    Edge,
    /// The axis mirrored, without a second copy of its end.
    Reflect,
    Wrap,
}

/// How much is added at the start and at the end of each axis. Less than nothing takes elements away.
pub fn padded(
    graph: &mut Graph,
    mut x: Value,
    amounts: &[[Dim; 2]],
    border: Border,
) -> Outcome<Value> {
    let rank = amounts.len();
    let mut added = Vec::new();
    for (axis, [before, after]) in amounts.iter().enumerate() {
        let cuts = [before, after].map(|amount| graph.greatest(-amount, 0));
        let left = &graph.shape(x)[axis] - &cuts[0] - &cuts[1];
        x = graph.slice(x, axis, &cuts[0], left, 1)?;
        added.push([before + &cuts[0], after + &cuts[1]]);
    }
    let lengths = graph.shape(x);
    let shape: Vec<_> = lengths
        .iter()
        .zip(&added)
        .map(|(length, [before, after])| length + before + after)
        .collect();
    if shape == lengths {
        return Ok(x);
    }
    match border {
        Border::Constant(fill) if graph.assume_equal(graph.count(x), 0) == Some(true) => {
            return graph.expand(fill, &shape);
        }
        Border::Constant(_) => {}
        _ if !graph.may_be_at_most(1, graph.count(x)) => {
            return refuse("an empty tensor has no edge to pad it with");
        }
        _ => {}
    }
    let mut picks: Vec<_> = (0..rank).map(Pick::Axis).collect();
    let mut is_inside: Option<Expr> = None;
    for axis in (0..rank).filter(|axis| shape[*axis] != lengths[*axis]) {
        let (length, last) = (&lengths[axis], &lengths[axis] - 1);
        let index = graph.index(&shape[axis], axis, rank)?;
        let index = graph.compute(index - &added[axis][0])?;
        let wrapped = |period: &Dim| (index % period + period) % period;
        let source = match border {
            Border::Constant(_) | Border::Edge => index.max(0.0).min(&last),
            Border::Wrap => wrapped(length),
            Border::Reflect => {
                let period = graph.greatest(&last * 2, 1);
                Expr::from(&last) - (wrapped(&period) - &last).abs()
            }
        };
        picks[axis] = Pick::Index(graph.compute(source)?);
        let is_within = index.at_least(0.0) & index.below(length);
        is_inside = Some(is_inside.map_or(is_within.clone(), |all| all & is_within));
    }
    let taken = graph.take(x, &shape, &picks)?;
    match (border, is_inside) {
        (Border::Constant(fill), Some(is_inside)) => graph.compute(is_inside.select(taken, fill)),
        _ => Ok(taken),
    }
}
