//! Operators that pad, repeat or shuffle elements.

use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::padding::{Border, padded};
use squall_tensors::{Coordinate, Dim, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("CenterCropPad", centre),
    ("DepthToSpace", depth_to_space),
    ("Pad", pad),
    ("ReverseSequence", reverse_sequence),
    ("SpaceToDepth", space_to_depth),
    ("Tile", tile),
    ("Trilu", triangle),
];

/// A border of zeros.
pub fn zeros(node: &mut Node, like: Value) -> Outcome<Border> {
    let dtype = node.dtype(like);
    node.number(0.0, dtype).map(Border::Constant)
}

/// The amounts for every axis of `x`, from those for the listed ones.
fn amounts(node: &Node, x: Value, axes: &[usize], given: impl IntoIterator<Item = [Dim; 2]>) -> Vec<[Dim; 2]> {
    let mut amounts = vec![<[Dim; 2]>::default(); node.rank(x)];
    axes.iter().zip(given).for_each(|(axis, amount)| amounts[*axis] = amount);
    amounts
}

pub fn listed_axes(node: &mut Node, x: Value) -> Outcome<Vec<usize>> {
    node.integers_or("axes")?.map_or(Ok((0..node.rank(x)).collect()), |listed| node.distinct_axes(x, &listed))
}

fn pad(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let pads = node.sizes_or(if node.opset < 2 { "paddings" } else { "pads" })?.unwrap_or_default();
    let (dtype, stated) = (node.dtype(x), node.float("value", 0.0)?);
    let fill = match node.optional()?.filter(|fill| !node.count(*fill).is(0)) {
        Some(fill) => node.reshaped(fill, &[])?,
        None => node.number(stated, dtype)?,
    };
    let axes = listed_axes(node, x)?;
    if pads.len() != 2 * axes.len() {
        return refuse(format!("`pads` is {pads:?}, for {} axes", axes.len()));
    }
    let border = match node.choice("mode", &["constant", "edge", "reflect", "wrap"])? {
        "edge" => Border::Edge,
        "reflect" => Border::Reflect,
        "wrap" => Border::Wrap,
        _ => Border::Constant(fill),
    };
    node.of_one_type(&[x, fill])?;
    let amounts = amounts(node, x, &axes, pads.iter().zip(&pads[axes.len()..]).map(|(before, after)| [before.clone(), after.clone()]));
    Ok(vec![padded(node, x, &amounts, border)?])
}

fn centre(node: &mut Node) -> Outputs {
    let [x, wanted] = node.inputs()?;
    let (wanted, axes, shape) = (node.sizes(wanted)?, listed_axes(node, x)?, node.shape(x));
    if wanted.len() != axes.len() {
        return refuse(format!("`shape` is {wanted:?}, for {} axes", axes.len()));
    }
    let mut given = Vec::new();
    for (axis, wanted) in axes.iter().zip(wanted) {
        let growth = wanted - &shape[*axis];
        let before = node.quotient(&growth, 2);
        given.push([before.clone(), growth - before]);
    }
    let (amounts, border) = (amounts(node, x, &axes, given), zeros(node, x)?);
    Ok(vec![padded(node, x, &amounts, border)?])
}

fn tile(node: &mut Node) -> Outputs {
    let [x, repeats] = node.inputs()?;
    let (shape, repeats) = (node.shape(x), node.sizes(repeats)?);
    if repeats.len() != shape.len() {
        return refuse(format!("`repeats` is {repeats:?}, and the shape {shape:?}"));
    }
    let spread: Vec<_> = repeats.iter().zip(&shape).flat_map(|(times, length)| [times.clone(), length.clone()]).collect();
    let repeated = node.view(x, &spread, (0..shape.len()).map(|axis| Coordinate::along(2 * axis + 1)).collect())?;
    Ok(vec![node.reshaped(repeated, &Vec::from_iter(spread.chunks(2).map(Dim::product)))?])
}

fn triangle(node: &mut Node) -> Outputs {
    let [x] = node.inputs()?;
    let diagonal = node.optional()?.map_or(Ok(None), |k| node.reshaped(k, &[]).map(Some))?;
    let diagonal = diagonal.map_or_else(|| node.dim(&0.into()), Ok)?;
    let [.., rows, columns] = &node.shape(x)[..] else { return refuse("it takes matrices") };
    let distance = node.index(columns, 1, 2)? - node.index(rows, 0, 2)?;
    let is_kept = if node.flag("upper", true)? { distance.at_least(diagonal) } else { distance.at_most(diagonal) };
    node.give(is_kept.select(x, 0.0))
}

fn regrouped(node: &mut Node, x: Value, split: [&Dim; 6], order: [usize; 6], merged: [Dim; 4]) -> Outputs {
    let blocks = node.reshaped(x, &split.map(Dim::clone))?;
    let turned = node.permuted(blocks, &order)?;
    Ok(vec![node.reshaped(turned, &merged)?])
}

fn depth_to_space(node: &mut Node) -> Outputs {
    let ([x], side) = (node.inputs()?, Dim::from(node.positive("blocksize")?));
    let [batch, channels, height, width] = node.lengths("input", x)?;
    let fewer = node.quotient(channels, &side * &side);
    let merged = [batch.clone(), fewer.clone(), &height * &side, &width * &side];
    match node.choice("mode", &["DCR", "CRD"])? {
        "DCR" => regrouped(node, x, [&batch, &side, &side, &fewer, &height, &width], [0, 3, 4, 1, 5, 2], merged),
        _ => regrouped(node, x, [&batch, &fewer, &side, &side, &height, &width], [0, 1, 4, 2, 5, 3], merged),
    }
}

fn space_to_depth(node: &mut Node) -> Outputs {
    let ([x], side) = (node.inputs()?, Dim::from(node.positive("blocksize")?));
    let [batch, channels, height, width] = node.lengths("input", x)?;
    let (rows, columns) = (node.quotient(height, &side), node.quotient(width, &side));
    let order = if node.choice("mode", &["DCR", "CRD"])? == "DCR" { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    let merged = [batch.clone(), &channels * &side * &side, rows.clone(), columns.clone()];
    regrouped(node, x, [&batch, &channels, &rows, &side, &columns, &side], order, merged)
}

fn reverse_sequence(node: &mut Node) -> Outputs {
    let [x, lengths] = node.inputs()?;
    let listed = [node.int("batch_axis")?.unwrap_or(1), node.int("time_axis")?.unwrap_or(0)];
    let (axes, shape) = (node.distinct_axes(x, &listed)?, node.shape(x));
    let lengths = node.shaped("sequence_lens", lengths, &shape[axes[0]..=axes[0]])?;
    let (lengths, time) = (node.along(lengths, axes[0], shape.len())?.to(DType::I64), node.index(&shape[axes[1]], axes[1], shape.len())?);
    let source = node.compute(time.below(lengths.clone()).select(lengths - 1.0 - time, time).within(&shape[axes[1]]))?;
    Ok(vec![node.take_along(x, axes[1], source)?])
}
