//! Operators that choose among elements. How many they choose depends on the data, and is read back.

use super::gathering::gathered;
use super::scattering::replaced;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::{Order, Reduction, Reductions, Sorting};
use squall_tensors::{Argument, Dim, Expr, Operand, Outcome, Pick, Value, refuse};

/// `Unique` sorts once for each element of the slices that it compares.
const WIDEST_UNIQUE: i64 = 1024;

pub const OPERATORS: Operators = &[
    ("Compress", compress),
    ("NonMaxSuppression", suppress),
    ("NonZero", non_zero),
    ("TopK", top_k),
    ("Unique", unique),
];

/// For each element of a vector of `bool`s, how many up to it are `true`.
fn ranks(node: &mut Node, mask: Value) -> Outcome<Value> {
    let ones = node.cast(mask, DType::U32)?;
    node.graph.cumulative_sum(ones, None)
}

/// The row-major indices of the elements that are not zero, as `i64`.
fn positions(node: &mut Node, x: Value) -> Outcome<Value> {
    let mask = node.cast(x, DType::Bool).and_then(|mask| node.flattened(mask))?;
    let (length, ones) = (node.count(mask), node.cast(mask, DType::U32)?);
    let total = node.reduced(Reduction::Sum, ones, &[0], false).and_then(|total| node.cast(total, DType::I64))?;
    let count = node.counted(total, &length);
    // Those that are left out all go to a first element, which is then dropped.
    let ranks = ranks(node, mask)?;
    let targets = node.compute(mask.select(ranks, 0.0).to(DType::I64))?;
    let (start, index) = (node.full(0.0, DType::U32, &[&count + 1])?, node.index(&length, 0, 1)?);
    let index = node.cast(index, DType::U32)?;
    let all = node.scattered(Reduction::Max, start, targets, index)?;
    node.slice(all, 0, 1, count, 1).and_then(|kept| node.cast(kept, DType::I64))
}

/// The index along each axis of a shape, from a vector of row-major ones.
fn unravelled(node: &mut Node, flat: Value, shape: &[Dim]) -> Outcome<Vec<Value>> {
    let along = |(length, stride): (&Dim, Dim)| node.compute(flat / stride % length);
    shape.iter().zip(Dim::strides(shape)).map(along).collect()
}

fn stacked(node: &mut Node, vectors: &[Value], axis: usize) -> Outputs {
    let parts = vectors.iter().map(|vector| node.with_new_axis(*vector, axis)).collect::<Outcome<Vec<_>>>()?;
    Ok(vec![node.concatenated(&parts, axis)?])
}

fn non_zero(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let shape = Some(node.shape(x)).filter(|shape| !shape.is_empty()).unwrap_or(vec![1.into()]);
    let flat = positions(node, x)?;
    unravelled(node, flat, &shape).and_then(|rows| stacked(node, &rows, 0))
}

/// `x` with the axis that the node names, or else all of its elements as one axis.
fn along_axis_or_flat(node: &mut Node, x: Value) -> Outcome<(Value, usize)> {
    Ok(match node.int("axis")? {
        Some(axis) => (x, node.axis(x, axis)?),
        None => (node.flattened(x)?, 0),
    })
}

fn compress(node: &mut Node) -> Outputs {
    let [x, condition] = node.inputs()?;
    let (x, axis) = along_axis_or_flat(node, x)?;
    let (length, kept) = (node.shape(x).swap_remove(axis), positions(node, condition)?);
    let kept = node.compute(kept.within(&length))?;
    Ok(vec![gathered(node, x, axis, kept)?])
}

fn top_k(node: &mut Node) -> Outputs {
    let [x] = node.numbers()?;
    let k = match node.int("k")? {
        Some(k) => k.into(),
        None => node.inputs().and_then(|[k]| node.size(k))?,
    };
    let (axis, is_largest, _) = (node.stated_axis(x, -1)?, node.flag("largest", true)?, node.flag("sorted", true)?);
    Ok(node.graph.top_k(x, k, axis as isize, if is_largest { Order::Descending } else { Order::Ascending })?.into())
}

/// The order of the rows of a matrix, by their first elements, then by their second, and so on.
fn lexical_order(node: &mut Node, rows: Value) -> Outcome<Value> {
    let [length, width] = node.lengths("X", rows)?;
    let Some(width) = node.fixed(&width).filter(|width| *width <= WIDEST_UNIQUE) else {
        return refuse(format!("the slices that it compares must have a known size of at most {WIDEST_UNIQUE}"));
    };
    let mut order = node.index(&length, 0, 1)?;
    for column in (0..width).rev() {
        let keys = node.at(rows, 1, column).and_then(|keys| gathered(node, keys, 0, order))?;
        [_, order] = node.graph.sort_by_key(keys, order, 0, Order::Ascending)?;
    }
    Ok(order)
}

fn unique(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let (x, axis) = along_axis_or_flat(node, x)?;
    let slices = node.move_axis(x, axis, 0).and_then(|slices| node.widened(slices))?;
    let shape = node.shape(slices);
    let rows = node.reshaped(slices, &[shape[0].clone(), Dim::product(&shape[1..])])?;
    let (order, index) = (lexical_order(node, rows)?, node.index(&shape[0], 0, 1)?);
    let before = node.compute((index - 1.0).max(0.0))?;
    let sorted = gathered(node, rows, 0, order)?;
    let differs = gathered(node, sorted, 0, before).and_then(|before| node.compute(sorted.differs(before)))?;
    let differs = node.reduced(Reduction::Max, differs, &[1], false)?;
    let is_first = node.compute(differs | index.equal(0.0))?;

    let (starts, end) = (positions(node, is_first)?, node.dims(&shape[..1])?);
    let count = node.count(starts);
    let ends = node.concatenated(&[starts, end], 0).and_then(|bounds| node.slice(bounds, 0, 1, &count, 1))?;
    let (mut firsts, mut counts) = (gathered(node, order, 0, starts)?, node.compute(ends - starts)?);
    let mut groups = ranks(node, is_first).and_then(|ranks| node.compute(ranks.to(DType::I64) - 1.0))?;
    if !node.flag("sorted", true)? {
        let (by_place, numbers) = (node.graph.argsort(firsts, 0, Order::Ascending)?, node.index(&count, 0, 1)?);
        (firsts, counts) = (gathered(node, firsts, 0, by_place)?, gathered(node, counts, 0, by_place)?);
        groups = replaced(node, numbers, by_place, numbers).and_then(|renumbered| gathered(node, renumbered, 0, groups))?;
    }
    Ok(vec![gathered(node, x, axis, firsts)?, firsts, replaced(node, index, order, groups)?, counts])
}

/// As `[…, 4]`: the least coordinates, and then the greatest.
fn ordered_corners(node: &mut Node, boxes: Value) -> Outcome<Value> {
    let (first, second) = (node.slice(boxes, 2, 0, 2, 1)?, node.slice(boxes, 2, 2, 2, 1)?);
    let [least, greatest] = match node.flag("center_point_box", false)? {
        true => [first - second / 2.0, first + second / 2.0],
        false => [first.min(second), first.max(second)],
    };
    let corners = [node.compute(least)?, node.compute(greatest)?];
    node.concatenated(&corners, 2)
}

fn suppress(node: &mut Node) -> Outputs {
    let ([boxes, scores], most) = (node.numbers()?, node.optional()?);
    let (overlap, least_score) = (node.optional_numbers()?, node.optional_numbers()?);
    let ([batch, classes, candidates], dtype) = (node.lengths("scores", scores)?, node.dtype(boxes));
    let boxes = node.shaped("boxes", boxes, &[batch.clone(), candidates.clone(), 4.into()])?;
    let most = most.map_or(Ok(0.into()), |most| node.size(most))?;
    let most = node.greatest(most, 0);
    let most = node.least(most, &candidates);

    let [scores, order] = node.graph.top_k(scores, candidates.clone(), 2, Order::Descending)?;
    let (corners, places) = (ordered_corners(node, boxes)?, node.with_new_axis(order, 3)?);
    let picks = [Pick::Axis(0), Pick::Index(places), Pick::Axis(3)];
    let corners = node.take(corners, &[batch.clone(), classes.clone(), candidates.clone(), 4.into()], &picks)?;
    let least_score = least_score.map(|least| node.reshaped(least, &[])).transpose()?;
    let is_eligible = node.compute(least_score.map_or(scores.equal(scores), |least| scores.above(least)))?;
    let overlap = node.compute(overlap.map_or(Expr::from(0.0), Expr::from).to(dtype)).and_then(|own| node.reshaped(own, &[]))?;
    if !dtype.is_float() {
        return refuse("it takes floats");
    }
    let sizes = Argument::sizes(&[&batch * &classes, candidates, most.clone()]);
    let arguments = [Argument::Array(corners), Argument::Array(is_eligible), sizes, Argument::Array(overlap)];
    let shape = [batch, classes, most];
    let chosen = node.call_for_one("suppress_overlaps", arguments, DType::I64, &shape)?;

    let kept = node.compute(chosen.at_least(0.0)).and_then(|is_kept| positions(node, is_kept))?;
    let places = node.compute(chosen.max(0.0))?;
    let originals = node.take_along(order, 2, places).and_then(|originals| node.flattened(originals))?;
    let mut columns = unravelled(node, kept, &shape)?;
    columns[2] = gathered(node, originals, 0, kept)?;
    stacked(node, &columns, 1)
}
