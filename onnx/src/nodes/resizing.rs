//! `Resize`, one axis after the other.
//!
//! Positions are worked out in `f64` and rounded to `f32`, which gives ONNX Runtime's on every device, though a GPU's own
//! division need not be exact. They are few, and mostly constant.

use super::{Node, Operators, Outputs};
use squall::{DType, Tensor};
use squall_shaders::operators::Reduction;
use squall_tensors::{Dim, Expr, Operand, Outcome, Pick, Value, refuse};

/// Up to this many taps are terms of one kernel, and more are a reduction.
const MOST_UNROLLED: i64 = 4;

pub const OPERATORS: Operators = &[("Resize", resize), ("Upsample", resize)];

fn exact(number: impl Into<Expr>) -> Expr {
    number.into().to(DType::F64)
}

fn rounded(number: Expr) -> Expr {
    exact(number.to(DType::F32))
}

/// The cubic of Keys (1981), with the parameter `a`, at a distance that is not negative.
pub fn cubic(distance: Value, a: f64) -> Expr {
    let near = ((a + 2.0) * distance - (a + 3.0)) * distance * distance + 1.0;
    let far = ((a * distance - 5.0 * a) * distance + 8.0 * a) * distance - 4.0 * a;
    distance.at_most(1.0).select(near, distance.below(2.0).select(far, 0.0))
}

/// What becomes of one axis.
struct Change {
    axis: usize,
    from: Dim,
    to: Dim,
    scale: Expr,
    /// The start and the end of the part to take, as shares of the axis.
    region: [Expr; 2],
}

struct Settings {
    mode: &'static str,
    transformation: &'static str,
    rounding: &'static str,
    cubic_parameter: f64,
    excludes_outside: bool,
    antialiases: bool,
}

impl Settings {
    fn of(node: &mut Node) -> Outcome<Self> {
        let transformations = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"];
        let is_old = node.opset < 11;
        Ok(Self {
            mode: node.choice("mode", &["nearest", "linear", "bilinear", "cubic"])?,
            transformation: if is_old { "asymmetric" } else { node.choice("coordinate_transformation_mode", &transformations)? },
            rounding: if is_old { "by scale" } else { node.choice("nearest_mode", &["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])? },
            cubic_parameter: node.float("cubic_coeff_a", -0.75)?,
            excludes_outside: node.flag("exclude_outside", false)?,
            antialiases: node.flag("antialias", false)?,
        })
    }

    /// Where in the input each result lies, as a vector.
    fn positions(&self, node: &mut Node, Change { from, to, scale, region: [start, end], .. }: &Change) -> Outcome<Value> {
        let (index, last) = (exact(node.index(to, 0, 1)?), exact(from - 1));
        let (is_one, gaps) = (exact(to).equal(1.0), exact(to - 1).max(1.0));
        let centre = rounded((index.clone() + 0.5) / scale.clone());
        node.compute(rounded(match self.transformation {
            "asymmetric" => index / scale.clone(),
            "tf_half_pixel_for_nn" => centre,
            "pytorch_half_pixel" => is_one.select(0.0, centre - 0.5),
            "align_corners" => index * last / gaps,
            "half_pixel_symmetric" => exact(from) / 2.0 * (1.0 - exact(to) / (scale.clone() * from)) + centre - 0.5,
            "tf_crop_and_resize" => {
                let share = is_one.select(0.5, index / gaps);
                (start.clone() + share * (end.clone() - start.clone())) * last
            }
            _ => centre - 0.5,
        }))
    }

    fn nearest(&self, node: &mut Node, x: Value, change: &Change, positions: Value) -> Outcome<Value> {
        let index = match self.rounding {
            "round_prefer_floor" => (positions - 0.5).ceil(),
            "round_prefer_ceil" => (positions + 0.5).floor(),
            "floor" => positions.floor(),
            "ceil" => positions.ceil(),
            _ => change.scale.clone().below(1.0).select(positions.ceil(), positions.floor()),
        };
        let (index, rank) = (node.compute(index.max(0.0).min(&change.from - 1).to(DType::I32))?, node.rank(x));
        node.along(index, change.axis, rank).and_then(|index| node.take_along(x, change.axis, index))
    }

    /// The indices and the weights of the taps, as `[taps, results]`.
    fn taps(&self, node: &mut Node, change: &Change, positions: Value) -> Outcome<[Value; 2]> {
        let radius = if self.mode == "cubic" { 2.0 } else { 1.0 };
        let squeeze = if self.antialiases { change.scale.clone().min(1.0) } else { exact(1.0) };
        let reach = node.compute((radius / squeeze.clone()).ceil()).and_then(|reach| node.size(reach))?;
        let place = exact(node.index(&(&reach * 2), 0, 2)? - reach + 1.0) + positions.floor();
        let distance = node.compute((place.clone() - positions).abs() * squeeze)?;
        let mut weights = if self.mode == "cubic" { cubic(distance, self.cubic_parameter) } else { (1.0 - distance).max(0.0) };
        if self.excludes_outside {
            weights = (place.clone().at_least(0.0) & place.clone().below(&change.from)).select(weights, 0.0);
        }
        let weights = node.compute(weights)?;
        let sum = node.reduced(Reduction::Sum, weights, &[0], true)?;
        Ok([node.compute(place.max(0.0).min(&change.from - 1).to(DType::I32))?, node.compute(weights / sum)?])
    }

    fn interpolated(&self, node: &mut Node, x: Value, change: &Change, positions: Value) -> Outcome<Value> {
        let [indices, weights] = self.taps(node, change, positions)?;
        let (count, mut shape, dtype) = (node.shape(indices).swap_remove(0), node.shape(x), node.dtype(x));
        let (axis, rank, weights) = (change.axis, shape.len(), node.cast(weights, dtype)?);
        if let Some(count @ ..=MOST_UNROLLED) = count.constant() {
            let mut sum = Expr::from(0.0);
            for tap in 0..count {
                let mut along = |all| node.at(all, 0, tap).and_then(|own| node.along(own, axis, rank));
                let (index, weight) = (along(indices)?, along(weights)?);
                sum = sum + weight * node.take_along(x, axis, index)?;
            }
            return node.compute(sum);
        }
        let mut spread = vec![Dim::from(1); rank + 1];
        spread.splice(axis..axis + 2, [count.clone(), change.to.clone()]);
        shape.splice(axis..=axis, [count, change.to.clone()]);
        let (indices, weights) = (node.reshaped(indices, &spread)?, node.reshaped(weights, &spread)?);
        let pick = |own: usize| if own == axis { Pick::Index(indices) } else { Pick::Axis(own + usize::from(own > axis)) };
        let terms = node.take(x, &shape, &Vec::from_iter((0..rank).map(pick))).and_then(|taken| node.compute(taken * weights))?;
        node.reduced(Reduction::Sum, terms, &[axis], false)
    }
}

fn element(node: &mut Node, vector: Value, position: usize) -> Outcome<Expr> {
    node.at(vector, 0, position).map(exact)
}

/// The length and the scale of each axis.
fn by_scales(node: &mut Node, lengths: &[Dim], scales: Value) -> Outcome<Vec<(Dim, Expr)>> {
    let scales = node.shaped("scales", scales, &[lengths.len().into()])?;
    let known: Option<Vec<_>> = node.known(scales).map(|scales| scales.values().collect());
    let scaled = |(position, length): (usize, &Dim)| match known.as_ref().map(|known| known[position]) {
        Some(scale) if scale.is_nan() || scale <= 0.0 => refuse(format!("a scale is {scale}")),
        Some(scale) if scale.fract() == 0.0 && scale < 1e9 => Ok((length * scale as i64, exact(scale))),
        _ => {
            let scale = element(node, scales, position)?;
            let to = node.compute(rounded(scale.clone() * length).floor())?;
            Ok((node.size(to)?, scale))
        }
    };
    lengths.iter().enumerate().map(scaled).collect()
}

fn by_sizes(node: &mut Node, lengths: &[Dim], sizes: Value, policy: &str) -> Outcome<Vec<(Dim, Expr)>> {
    let sizes = node.sizes(sizes)?;
    if sizes.len() != lengths.len() {
        return refuse(format!("`sizes` is {sizes:?}, for {} axes", lengths.len()));
    }
    let scales = sizes.iter().zip(lengths).map(|(to, from)| rounded(exact(to) / from));
    let joint = scales.clone().reduce(|a, b| if policy == "not_larger" { a.min(b) } else { a.max(b) });
    let Some(joint) = joint.filter(|_| policy != "stretch") else { return Ok(sizes.iter().cloned().zip(scales).collect()) };
    let scaled = |length: &Dim| {
        let to = node.compute((rounded(joint.clone() * length) + 0.5).floor())?;
        Ok((node.size(to)?, joint.clone()))
    };
    lengths.iter().map(scaled).collect()
}

fn changes(node: &mut Node, x: Value, crops: bool) -> Outcome<Vec<Change>> {
    let mut given = || Ok::<_, squall::Error>(node.optional()?.filter(|list| node.graph.assume_equal(node.graph.count(*list), 0) != Some(true)));
    let (first, second, sizes) = (given()?, given()?, given()?);
    let (region, scales) = if node.opset < 11 { (None, first) } else { (first.filter(|_| crops), second) };
    let stated = node.floats("scales")?.map(|stated| Tensor::from_slice(stated).and_then(|own| node.constant(own))).transpose()?;
    let axes = node.ints("axes")?.map_or(Ok((0..node.rank(x)).collect()), |listed| node.distinct_axes(x, listed))?;
    let lengths: Vec<_> = axes.iter().map(|axis| node.shape(x).swap_remove(*axis)).collect();
    let policy = node.choice("keep_aspect_ratio_policy", &["stretch", "not_larger", "not_smaller"])?;
    let targets = match (scales.or(stated), sizes) {
        (Some(scales), None) => by_scales(node, &lengths, scales)?,
        (None, Some(sizes)) => by_sizes(node, &lengths, sizes, policy)?,
        _ => return refuse("it must have either `scales` or `sizes`"),
    };
    let region = region.map(|region| node.shaped("roi", region, &[(2 * axes.len()).into()])).transpose()?;
    let mut changes = Vec::new();
    for (position, (to, scale)) in targets.into_iter().enumerate() {
        let stays = to == lengths[position] && (sizes.is_some() || node.compute(scale.clone()).map(|scale| node.known(scale))?.is_some_and(|scale| scale.values().eq([1.0])));
        let region = match region {
            Some(region) => [element(node, region, position)?, element(node, region, axes.len() + position)?],
            None if stays => continue,
            None => [exact(0.0), exact(1.0)],
        };
        changes.push(Change { axis: axes[position], from: lengths[position].clone(), to, scale, region });
    }
    Ok(changes)
}

fn resize(node: &mut Node) -> Outputs {
    let ([given], settings) = (node.inputs()?, Settings::of(node)?);
    let (crops, outside) = (settings.transformation == "tf_crop_and_resize", node.float("extrapolation_value", 0.0)?);
    let (dtype, rank, is_nearest) = (node.dtype(given), node.rank(given), settings.mode == "nearest");
    let mut x = if is_nearest || dtype == DType::F64 { given } else { node.cast(given, DType::F32)? };
    let mut limits = Vec::new();
    for change in changes(node, given, crops)? {
        let positions = settings.positions(node, &change)?;
        x = if is_nearest { settings.nearest(node, x, &change, positions)? } else { settings.interpolated(node, x, &change, positions)? };
        let positions = node.along(positions, change.axis, rank)?;
        limits.extend(crops.then(|| positions.at_least(0.0) & positions.at_most(change.from - 1)));
    }
    let result = limits.into_iter().fold(Expr::from(x), |result, is_inside| is_inside.select(result, outside));
    node.give(if is_nearest || dtype.is_float() { result } else { result.round() }.to(dtype))
}
