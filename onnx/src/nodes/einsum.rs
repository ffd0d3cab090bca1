//! `Einsum`, as products of two operands at a time.

use super::{Node, Operators, Outputs};
use squall_shaders::operators::Reduction;
use squall_tensors::{Coordinate, Dim, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[("Einsum", einsum)];

/// What an equation calls an axis. Those of an ellipsis come first in a result that it does not spell out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// Counted back from the end of the ellipsis, so that they broadcast.
    Ellipsis(std::cmp::Reverse<usize>),
    Letter(char),
}

/// A tensor whose axes all have different labels.
struct Labelled {
    value: Value,
    labels: Vec<Label>,
}

/// `dotted` is how many axes an ellipsis stands for.
fn labels(term: &str, dotted: usize) -> Outcome<Vec<Label>> {
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    if !before.chars().chain(after.chars()).all(|letter| letter.is_ascii_alphabetic()) {
        return refuse(format!("{term:?} is no term of an equation"));
    }
    let ellipsis = (0..if term.contains("...") { dotted } else { 0 }).rev().map(|back| Label::Ellipsis(std::cmp::Reverse(back)));
    Ok(before.chars().map(Label::Letter).chain(ellipsis).chain(after.chars().map(Label::Letter)).collect())
}

impl Labelled {
    /// A label that comes twice takes a diagonal.
    fn new(node: &mut Node, x: Value, given: &[Label]) -> Outcome<Self> {
        let (shape, mut labels, mut lengths) = (node.shape(x), Vec::new(), Vec::<Dim>::new());
        let mut coordinates = Vec::new();
        for (label, length) in given.iter().zip(&shape) {
            let axis = labels.iter().position(|known| known == label).unwrap_or_else(|| {
                labels.push(*label);
                lengths.push(length.clone());
                labels.len() - 1
            });
            if !node.may_equal(&lengths[axis], length) {
                return refuse(format!("axes of one label differ in the shape {shape:?}"));
            }
            coordinates.push(Coordinate::along(axis));
        }
        Ok(Self { value: node.view(x, &lengths, coordinates)?, labels })
    }

    /// With these axes in this order, summed over the rest.
    fn arranged(&self, node: &mut Node, wanted: &[Label]) -> Outcome<Value> {
        let (kept, summed): (Vec<_>, Vec<_>) = (0..self.labels.len()).partition(|axis| wanted.contains(&self.labels[*axis]));
        let sum = node.reduced(Reduction::Sum, self.value, &summed, false)?;
        let order = wanted.iter().map(|label| kept.iter().position(|axis| self.labels[*axis] == *label));
        match order.collect::<Option<Vec<_>>>().filter(|order| order.len() == kept.len()) {
            Some(order) => node.permuted(sum, &order),
            None => refuse("the result's labels must each come once, and from an operand"),
        }
    }

    /// Summed over the axes that are not needed later.
    fn times(&self, node: &mut Node, other: &Labelled, needed: &[Label]) -> Outcome<Self> {
        let only = |one: &Labelled, another: &Labelled| {
            Vec::from_iter(one.labels.iter().copied().filter(|label| needed.contains(label) && !another.labels.contains(label)))
        };
        let (rows, columns) = (only(self, other), only(other, self));
        let shared = self.labels.iter().copied().filter(|label| other.labels.contains(label));
        let (batch, inner): (Vec<_>, Vec<_>) = shared.partition(|label| needed.contains(label));
        let a = self.arranged(node, &[&batch[..], &rows, &inner].concat())?;
        let b = other.arranged(node, &[&batch[..], &inner, &columns].concat())?;

        let (of_a, of_b, first_inner) = (node.shape(a), node.shape(b), batch.len() + rows.len());
        let shared = [[&of_a[..batch.len()], &of_a[first_inner..]].concat(), of_b[..batch.len() + inner.len()].into()];
        let Some(joint) = node.joint_shape(&shared) else { return refuse(format!("axes of one label differ: {shared:?}")) };
        let a = node.expand(a, &[&joint[..batch.len()], &of_a[batch.len()..first_inner], &joint[batch.len()..]].concat())?;
        let b = node.expand(b, &[&joint, &of_b[joint.len()..]].concat())?;
        let dtype = node.dtype(a);
        Ok(Self { value: node.contracted(a, b, batch.len(), inner.len(), dtype)?, labels: [batch, rows, columns].concat() })
    }
}

fn einsum(node: &mut Node) -> Outputs {
    let ([first], rest) = (node.numbers()?, node.rest()?);
    let operands = [first].into_iter().chain(rest).map(|operand| node.widened(operand)).collect::<Outcome<Vec<_>>>()?;
    node.of_one_type(&operands)?;
    let equation = node.text("equation")?.unwrap_or_default().replace(' ', "");
    let (left, right) = equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    let mut terms = Vec::new();
    for (term, operand) in left.split(',').zip(&operands) {
        terms.push(labels(term, node.rank(*operand).saturating_sub(term.replace('.', "").len()))?);
    }
    let fits = terms.iter().zip(&operands).all(|(term, operand)| term.len() == node.rank(*operand));
    if !fits || left.split(',').count() != operands.len() || node.dtype(first) == squall::DType::Bool {
        return refuse(format!("the equation {equation:?} does not fit its inputs"));
    }
    let mut all = terms.concat();
    all.sort_unstable();
    let groups = all.chunk_by(|a, b| a == b);
    let dotted = groups.clone().filter(|group| matches!(group[0], Label::Ellipsis(_))).count();
    let implied = groups.filter(|group| group.len() == 1 || matches!(group[0], Label::Ellipsis(_))).map(|group| group[0]);
    let result = right.map_or(Ok(implied.collect()), |right| labels(right, dotted))?;

    let mut product = Labelled::new(node, operands[0], &terms[0])?;
    for position in 1..operands.len() {
        let next = Labelled::new(node, operands[position], &terms[position])?;
        product = product.times(node, &next, &[result.clone(), terms[position + 1..].concat()].concat())?;
    }
    Ok(vec![product.arranged(node, &result)?])
}
