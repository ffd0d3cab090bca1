//! Elements at indices that another tensor gives. An index outside its axis fails the run.

use super::{Node, Operators, Outputs};
use squall_tensors::{Dim, Operand, Outcome, Pick, Value, refuse};

pub const OPERATORS: Operators = &[("Gather", gather), ("GatherElements", elements), ("GatherND", slices)];

/// `x` with so many more axes of length 1 at its end.
pub fn with_trailing_axes(node: &mut Node, x: Value, count: usize) -> Outcome<Value> {
    let rank = node.rank(x);
    (rank..rank + count).try_fold(x, |wider, axis| node.with_new_axis(wider, axis))
}

/// The axes of `indices` stand in the place of `axis`. They must be within it.
pub fn gathered(node: &mut Node, x: Value, axis: usize, indices: Value) -> Outcome<Value> {
    let (shape, of_indices) = (node.shape(x), node.shape(indices));
    let indices = with_trailing_axes(node, indices, shape.len() - axis - 1)?;
    let pick = |own: usize| match own.cmp(&axis) {
        std::cmp::Ordering::Less => Pick::Axis(own),
        std::cmp::Ordering::Equal => Pick::Index(indices),
        std::cmp::Ordering::Greater => Pick::Axis(own - 1 + of_indices.len()),
    };
    let picks: Vec<_> = (0..shape.len()).map(pick).collect();
    node.take(x, &[&shape[..axis], &of_indices, &shape[axis + 1..]].concat(), &picks)
}

/// Indices into an axis of this length, counted from its start.
pub fn checked(node: &mut Node, indices: Value, length: &Dim) -> Outcome<Value> {
    if node.dtype(indices).is_float() {
        return refuse(format!("its indices are {}, where integers are needed", node.dtype(indices)));
    }
    node.compute(indices.within(length))
}

fn gather(node: &mut Node) -> Outputs {
    let [x, indices] = node.inputs()?;
    let axis = node.stated_axis(x, 0)?;
    let length = node.shape(x).swap_remove(axis);
    let indices = checked(node, indices, &length)?;
    Ok(vec![match node.elements(indices).filter(|_| node.rank(indices) == 0) {
        Some(index) => node.at(x, axis, &index[0])?,
        None => gathered(node, x, axis, indices)?,
    }])
}

/// For an operator with an index for each element along `axis`, and as many axes as `x`.
pub fn along_one_axis(node: &mut Node, x: Value, indices: Value, axis: usize) -> Outcome<Value> {
    let (shape, of_indices) = (node.shape(x), node.shape(indices));
    let fits = shape.len() == of_indices.len() && (0..shape.len()).all(|own| own == axis || node.may_be_at_most(&of_indices[own], &shape[own]));
    if !fits {
        return refuse(format!("`indices` has the shape {of_indices:?}, and `data` {shape:?}"));
    }
    checked(node, indices, &shape[axis])
}

fn elements(node: &mut Node) -> Outputs {
    let [x, indices] = node.inputs()?;
    let axis = node.stated_axis(x, 0)?;
    let (indices, shape) = (along_one_axis(node, x, indices, axis)?, node.shape(indices));
    let picks: Vec<_> = (0..shape.len()).map(|own| if own == axis { Pick::Index(indices) } else { Pick::Axis(own) }).collect();
    Ok(vec![node.take(x, &shape, &picks)?])
}

/// For an operator whose last axis of `indices` runs over the first of `lengths`: the index along each of those. Each has
/// axes of length 1 for the rest of `lengths`.
pub fn coordinates(node: &mut Node, indices: Value, lengths: &[Dim]) -> Outcome<Vec<Value>> {
    let shape = node.shape(indices);
    let Some(count) = shape.last().and_then(|count| node.fixed(count)).filter(|count| *count <= lengths.len() as i64) else {
        return refuse(format!("`indices` has the shape {shape:?}, whose last axis must be known, and at most {}", lengths.len()));
    };
    let coordinate = |axis: usize| {
        let own = node.at(indices, shape.len() - 1, axis)?;
        let own = checked(node, own, &lengths[axis])?;
        with_trailing_axes(node, own, lengths.len() - count as usize)
    };
    (0..count as usize).map(coordinate).collect()
}

fn slices(node: &mut Node) -> Outputs {
    let ([x, indices], batch) = (node.inputs()?, node.int("batch_dims")?.unwrap_or(0));
    let (shape, of_indices) = (node.shape(x), node.shape(indices));
    let batch = usize::try_from(batch).ok().filter(|batch| *batch < shape.len().min(of_indices.len()));
    let Some(batch) = batch.filter(|batch| (0..*batch).all(|axis| node.may_equal(&shape[axis], &of_indices[axis]))) else {
        return refuse(format!("`batch_dims` does not fit the shapes {shape:?} and {of_indices:?}"));
    };
    let coordinates = coordinates(node, indices, &shape[batch..])?;
    let (leading, rest) = (&of_indices[..of_indices.len() - 1], &shape[batch + coordinates.len()..]);
    let picks = (0..batch).map(Pick::Axis).chain(coordinates.into_iter().map(Pick::Index));
    let picks: Vec<_> = picks.chain((leading.len()..leading.len() + rest.len()).map(Pick::Axis)).collect();
    Ok(vec![node.take(x, &[leading, rest].concat(), &picks)?])
}
