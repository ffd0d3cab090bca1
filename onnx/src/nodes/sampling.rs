//! Images read between their pixels, at places that another tensor gives.

use super::gathering::{checked, with_trailing_axes};
use super::resizing::cubic;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::{Dense, Reduction};
use squall_tensors::{Dim, Expr, Operand, Outcome, Pick, Value, refuse};

/// Past any image, and within an `i32`.
const FAR: f64 = 1e9;

pub const OPERATORS: Operators = &[("AffineGrid", affine_grid), ("GridSample", grid_sample), ("RoiAlign", align_regions)];

/// One of the pixels along an axis that a place is interpolated from.
struct Tap {
    index: Value,
    weight: Expr,
}

/// The weighted sum over every way to take one tap of each axis. `leading` picks the axes of `x` before those.
fn interpolated(node: &mut Node, x: Value, shape: &[Dim], leading: &[Pick], taps: &[Vec<Tap>]) -> Outcome<Value> {
    let Some((first, rest)) = taps.split_first() else { return node.take(x, shape, leading) };
    let mut sum = Expr::from(0.0);
    for Tap { index, weight } in first {
        sum = sum + weight.clone() * interpolated(node, x, shape, &[leading, &[Pick::Index(*index)]].concat(), rest)?;
    }
    node.compute(sum)
}

fn grid_sample(node: &mut Node) -> Outputs {
    let ([x, grid], aligns) = (node.numbers()?, node.flag("align_corners", false)?);
    let mode = node.choice("mode", &["linear", "bilinear", "nearest", "cubic", "bicubic"])?;
    let padding = node.choice("padding_mode", &["zeros", "border", "reflection"])?;
    let (of_x, of_grid, dtype) = (node.shape(x), node.shape(grid), node.dtype(x));
    let axes = of_x.len().saturating_sub(2);
    if !(1..=3).contains(&axes) || of_grid.len() != of_x.len() || !node.may_equal(&of_grid[0], &of_x[0]) || !node.may_equal(&of_grid[axes + 1], axes) {
        return refuse(format!("`grid` has the shape {of_grid:?}, which does not fit {of_x:?}"));
    }
    let mut taps = Vec::new();
    for (axis, length) in of_x[2..].iter().enumerate() {
        let unit = node.at(grid, axes + 1, axes - 1 - axis).and_then(|unit| node.with_new_axis(unit, 1))?;
        let place = if aligns { (unit + 1.0) / 2.0 * (length - 1) } else { ((unit + 1.0) * length - 1.0) / 2.0 };
        let place = node.compute(place.max(-FAR).min(FAR))?;
        let period = if aligns { node.greatest((length - 1) * 2, 1) } else { length * 2 };
        let tap = |offset: i32| {
            let pixel = node.compute(if mode == "nearest" { place.round() } else { place.floor() + f64::from(offset) })?;
            let (distance, index) = (node.compute((pixel - place).abs())?, node.cast(pixel, DType::I32)?);
            let mut weight = match mode {
                "nearest" => distance.at_least(0.0).to(node.dtype(place)),
                "cubic" | "bicubic" => cubic(distance, -0.75),
                _ => 1.0 - distance,
            };
            if padding == "zeros" {
                weight = (index.at_least(0.0) & index.below(length)).select(weight, 0.0);
            }
            let turn = (index % &period + &period) % &period;
            let mirrored = turn.clone().min(Expr::from(&period - i64::from(!aligns)) - turn);
            let index = if padding == "reflection" { mirrored } else { index.into() };
            Ok(Tap { index: node.compute(index.max(0.0).min(length - 1))?, weight: weight.to(dtype) })
        };
        let offsets = match mode {
            "nearest" => 0..1,
            "cubic" | "bicubic" => -1..3,
            _ => 0..2,
        };
        taps.push(offsets.map(tap).collect::<Outcome<_>>()?);
    }
    Ok(vec![interpolated(node, x, &[&of_x[..2], &of_grid[1..=axes]].concat(), &[Pick::Axis(0), Pick::Axis(1)], &taps)?])
}

fn affine_grid(node: &mut Node) -> Outputs {
    let ([theta, shape], aligns) = (node.numbers()?, node.flag("align_corners", false)?);
    let (shape, dtype) = (node.sizes(shape)?, node.dtype(theta));
    let Some(size) = shape.get(2..).filter(|size| (2..=3).contains(&size.len())) else { return refuse("`size` must have 4 or 5 numbers") };
    let theta = node.shaped("theta", theta, &[shape[0].clone(), size.len().into(), (size.len() + 1).into()])?;
    let of_part = [size, &[1.into()]].concat();
    let mut parts = Vec::new();
    for (axis, length) in size.iter().enumerate().rev() {
        let index = node.index(length, axis, size.len() + 1)?.to(dtype);
        let unit = if aligns { 2.0 * index / node.greatest(length - 1, 1) } else { (2.0 * index + 1.0) / length };
        parts.push(node.compute(unit - 1.0).and_then(|unit| node.expand(unit, &of_part))?);
    }
    parts.push(node.full(1.0, dtype, &of_part)?);
    let places = node.concatenated(&parts, size.len())?;
    let places = node.reshaped(places, &[Dim::product(size), parts.len().into()])?;
    let grid = node.graph.matmul_transposed(places, false, theta, true)?;
    Ok(vec![node.reshaped(grid, &[&shape[..1], size, &[size.len().into()]].concat())?])
}

/// The samples are `[regions, channels, rows, columns, samples down, samples across]`. A region may need fewer than the most.
fn align_regions(node: &mut Node) -> Outputs {
    let [x, regions, images] = node.numbers()?;
    let ([batch, channels, height, width], [count, _], dtype) = (node.lengths("X", x)?, node.lengths("rois", regions)?, node.dtype(x));
    let regions = node.shaped("rois", regions, &[count.clone(), 4.into()])?;
    let images = node.shaped("batch_indices", images, std::slice::from_ref(&count)).and_then(|images| checked(node, images, &batch))?;
    let usual: &[_] = if node.opset < 16 { &["output_half_pixel"] } else { &["half_pixel", "output_half_pixel"] };
    let is_centred = node.choice("coordinate_transformation_mode", usual)? == "half_pixel";
    let (scale, ratio) = (node.float("spatial_scale", 1.0)?, node.int("sampling_ratio")?.unwrap_or(0));

    let (mut shape, mut sample_counts, mut taps) = (vec![count, channels], Vec::new(), Vec::new());
    let mut samples_per_bin = Expr::from(1.0);
    for (axis, (name, length)) in [("output_height", height), ("output_width", width)].into_iter().enumerate() {
        let bins = Dim::from(node.int(name)?.unwrap_or(1));
        let mut edge = |column: usize| Ok::<_, squall::Error>(node.at(regions, 1, column).and_then(|own| with_trailing_axes(node, own, 5))? * scale);
        let (start, end) = (edge(1 - axis)?, edge(3 - axis)?);
        let bin = node.compute(if is_centred { end - start.clone() } else { (end - start.clone()).max(1.0) } / &bins)?;
        let own_samples = node.compute(if ratio > 0 { Expr::from(Dim::from(ratio)).to(dtype) } else { bin.ceil() })?;
        let all_axes = Vec::from_iter(0..node.rank(own_samples));
        let most = node.reduced(Reduction::Max, own_samples, &all_axes, false).and_then(|most| node.size(most))?;
        let most = node.greatest(most, 1);
        let (number, sample) = (node.index(&bins, 2 + axis, 6)?.to(dtype), node.index(&most, 4 + axis, 6)?.to(dtype));
        let place = node.compute(start - if is_centred { 0.5 } else { 0.0 } + (number + (sample.clone() + 0.5) / own_samples.max(1.0)) * bin)?;
        let counts = sample.below(own_samples) & place.at_least(-1.0) & place.at_most(&length);
        let place = node.compute(place.max(0.0).min(&length - 1))?;
        let (low, rest) = (place.floor(), place - place.floor());
        let mut tap = |pixel: Expr, weight: Expr| Ok::<_, squall::Error>(Tap { index: node.compute(pixel.min(&length - 1).to(DType::I32))?, weight: counts.clone().select(weight, 0.0) });
        taps.push(vec![tap(low.clone(), 1.0 - rest.clone())?, tap(low + 1.0, rest)?]);
        samples_per_bin = samples_per_bin * own_samples.max(1.0);
        shape.push(bins);
        sample_counts.push(most);
    }
    if node.choice("mode", &["avg", "max"])? == "max" {
        return refuse("Squall does not take `mode` = \"max\", which ONNX Runtime and its definition disagree on");
    }
    let leading = [Pick::Index(with_trailing_axes(node, images, 5)?), Pick::Axis(1)];
    let samples = interpolated(node, x, &[shape, sample_counts].concat(), &leading, &taps)?;
    let shares = node.compute(samples / samples_per_bin)?;
    Ok(vec![node.reduced(Reduction::Sum, shares, &[4, 5], false)?])
}
