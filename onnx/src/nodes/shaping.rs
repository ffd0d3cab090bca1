//! Operators that change a shape, or take a part of one.

use super::{Node, Operators, Outputs};
use crate::scope::Held;
use squall_tensors::{Dim, Outcome, Value, refuse};

/// Past any axis, and far from the ends of `i64`.
const FAR: i64 = 1 << 33;

pub const OPERATORS: Operators = &[
    ("Concat", concatenate),
    ("Expand", expand),
    ("Flatten", flatten),
    ("Identity", identity),
    ("OptionalGetElement", identity),
    ("OptionalHasElement", has_element),
    ("Reshape", reshape),
    ("Slice", slice),
    ("Split", split),
    ("Squeeze", squeeze),
    ("Transpose", transpose),
    ("Unsqueeze", unsqueeze),
];

fn identity(node: &mut Node) -> Outputs {
    match node.held() {
        Some(Held::Tensor(value)) => return Ok(vec![value]),
        Some(Held::Sequence(items)) => node.sequence = Some(items),
        None => return refuse("it has too few inputs"),
    }
    Ok(Vec::new())
}

fn has_element(node: &mut Node) -> Outputs {
    let is_given = node.held().is_some();
    Ok(vec![node.constant(squall::Tensor::from_value(is_given)?)?])
}

fn transpose(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let order = match node.ints("perm")? {
        Some(order) if order.len() != node.rank(x) => return refuse(format!("`perm` is {order:?}, and the shape {:?}", node.shape(x))),
        Some(order) => node.distinct_axes(x, order)?,
        None => (0..node.rank(x)).rev().collect(),
    };
    Ok(vec![node.permuted(x, &order)?])
}

fn concatenate(node: &mut Node) -> Outputs {
    let ([first], rest) = (node.inputs()?, node.rest()?);
    let Some(axis) = node.int("axis")?.or((node.opset < 4).then_some(1)) else { return refuse("it lacks `axis`") };
    let axis = node.axis(first, axis)?;
    Ok(vec![node.concatenated(&[&[first], &rest[..]].concat(), axis)?])
}

fn expand(node: &mut Node) -> Outputs {
    let [x, shape] = node.inputs()?;
    let shapes = [node.shape(x), node.sizes(shape)?];
    let Some(shape) = node.joint_shape(&shapes) else { return refuse(format!("the shapes {shapes:?} do not broadcast")) };
    Ok(vec![node.expand(x, &shape)?])
}

fn flatten(node: &mut Node) -> Outputs {
    let ([x], cut) = (node.inputs()?, node.int("axis")?.unwrap_or(1));
    let shape = node.shape(x);
    let (before, after) = shape.split_at(if cut == shape.len() as i64 { shape.len() } else { node.axis(x, cut)? });
    Ok(vec![node.reshaped(x, &[Dim::product(before), Dim::product(after)])?])
}

fn reshape(node: &mut Node) -> Outputs {
    let ([x], allows_zero) = (node.inputs()?, node.flag("allowzero", false)?);
    let (Some(mut wanted), old) = (node.sizes_or("shape")?, node.shape(x)) else { return refuse("it lacks `shape`") };
    for (own, old) in wanted.iter_mut().zip(&old).filter(|_| !allows_zero) {
        *own = unless_zero(node, own, old);
    }
    // A length that was taken from a shape is never −1.
    let is_from_data = |length: &Dim| length.bounds()[0] < 0 && !length.is_of_shapes();
    let is_free = |length: &Dim| if length.is(-1) || is_from_data(length) { node.is_less(length, 0) } else { 0.into() };
    let is_free: Vec<_> = wanted.iter().map(is_free).collect();
    if is_free.iter().filter(|is_free| is_free.is(1)).count() > 1 {
        return refuse(format!("the shape {wanted:?} has more than one free axis"));
    }
    if is_free.iter().any(|is_free| !is_free.is(0)) {
        let mut stated = Vec::new();
        for (length, is_free) in wanted.iter().zip(&is_free) {
            stated.push(if is_free.is(0) { length.clone() } else { node.greatest(length, is_free) });
        }
        let rest = node.quotient(Dim::product(&old), Dim::product(&stated));
        for ((length, stated), is_free) in wanted.iter_mut().zip(stated).zip(is_free).filter(|(_, is_free)| !is_free.is(0)) {
            *length = if is_free.is(1) { rest.clone() } else { node.greatest(stated + is_free * (&rest - 1), 0) };
        }
    }
    Ok(vec![node.reshaped(x, &wanted)?])
}

/// In `Reshape`, a zero stands for the input's own length.
fn unless_zero(node: &mut Node, stated: &Dim, old: &Dim) -> Dim {
    if stated == old {
        return old.clone();
    }
    match node.assume_equal(stated, 0) {
        Some(false) => stated.clone(),
        Some(true) => old.clone(),
        // With no example to go by, empty inputs are refused, since a choice here would hide which lengths are equal.
        None if stated.is_of_shapes() && node.may_be_at_most(1, stated) => stated.clone(),
        None => stated + node.is_equal(stated, 0) * old,
    }
}

fn squeeze(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let shape = node.shape(x);
    let mut axes = match node.integers_or("axes")?.filter(|listed| !listed.is_empty()) {
        Some(listed) => node.distinct_axes(x, &listed)?,
        None => (0..shape.len()).filter(|axis| is_one(node, &shape[*axis])).collect(),
    };
    axes.sort_unstable();
    if !axes.iter().all(|axis| node.may_equal(&shape[*axis], 1)) {
        return refuse(format!("the shape {shape:?} is not 1 along {axes:?}"));
    }
    Ok(vec![axes.iter().rev().try_fold(x, |rest, axis| node.at(rest, *axis, 0))?])
}

/// A length that depends on data is taken not to be 1, and a run in which it is fails.
fn is_one(node: &mut Node, length: &Dim) -> bool {
    node.assume_equal(length, 1).unwrap_or_else(|| {
        let is_one = node.is_equal(length, 1);
        !node.may_equal(is_one, 0)
    })
}

fn unsqueeze(node: &mut Node) -> Outputs {
    let ([x], Some(listed)) = (node.inputs()?, node.integers_or("axes")?) else { return refuse("it lacks `axes`") };
    let rank = (node.rank(x) + listed.len()) as i64;
    let mut axes: Vec<_> = listed.iter().filter(|axis| (-rank..rank).contains(axis)).map(|axis| axis.rem_euclid(rank) as usize).collect();
    axes.sort_unstable();
    axes.dedup();
    if axes.len() != listed.len() {
        return refuse(format!("`axes` is {listed:?}, which are not different axes of a result with {rank}"));
    }
    Ok(vec![axes.iter().try_fold(x, |wider, axis| node.with_new_axis(wider, *axis))?])
}

fn slice(node: &mut Node) -> Outputs {
    let [mut x] = node.inputs()?;
    let (Some(starts), Some(ends)) = (node.sizes_or("starts")?, node.sizes_or("ends")?) else { return refuse("it lacks `starts` or `ends`") };
    let axes = node.integers_or("axes")?.unwrap_or((0..starts.len() as i64).collect());
    let steps = node.integers_or("steps")?.unwrap_or(vec![1; starts.len()]);
    if [ends.len(), axes.len(), steps.len()] != [starts.len(); 3] || steps.contains(&0) {
        return refuse("`starts`, `ends`, `axes` and `steps` must be of one length, and no step may be 0");
    }
    for (position, axis) in node.distinct_axes(x, &axes)?.into_iter().enumerate() {
        let (length, step) = (node.shape(x).swap_remove(axis), steps[position].clamp(-FAR, FAR));
        let mut place = |index: &Dim, least: i64| {
            let index = node.least(index, FAR);
            let index = node.greatest(index, -FAR);
            let index = &index + node.is_less(&index, 0) * &length;
            let index = node.greatest(index, least);
            node.least(index, &length - i64::from(step < 0))
        };
        let (start, end) = (place(&starts[position], 0), place(&ends[position], -i64::from(step < 0)));
        let distance = node.greatest((end - &start) * step.signum(), 0);
        let count = node.quotient_up(distance, step.abs());
        x = node.slice(x, axis, start, count, step)?;
    }
    Ok(vec![x])
}

/// Cuts `x` into parts of these lengths.
pub fn parts(node: &mut Node, x: Value, axis: usize, lengths: &[Dim]) -> Outcome<Vec<Value>> {
    let whole = node.shape(x).swap_remove(axis);
    if !node.may_equal(lengths.iter().fold(Dim::default(), |sum, length| sum + length), &whole) {
        return refuse(format!("the lengths {lengths:?} do not add up to {whole}"));
    }
    let mut start = Dim::default();
    let part = |length: &Dim| {
        let end = &start + length;
        node.slice(x, axis, std::mem::replace(&mut start, end), length, 1)
    };
    lengths.iter().map(part).collect()
}

fn split(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let (axis, count) = (node.stated_axis(x, 0)?, node.output_count().max(1));
    if node.int("num_outputs")?.is_some_and(|stated| stated != count as i64) {
        return refuse(format!("it has {count} outputs, and `num_outputs` says otherwise"));
    }
    let lengths = match node.sizes_or("split")?.filter(|lengths| !lengths.is_empty()) {
        Some(lengths) => lengths,
        None => {
            let whole = node.shape(x).swap_remove(axis);
            let each = node.quotient_up(&whole, count as i64);
            [vec![each.clone(); count - 1], vec![whole - each * (count - 1)]].concat()
        }
    };
    parts(node, x, axis, &lengths)
}
