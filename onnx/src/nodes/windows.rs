//! Convolutions and pools.

use super::activations::swish;
use super::rearranging::zeros;
use super::scattering::replaced;
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::convolution::{Channels, LARGEST_REACH, Track, Window, convolution};
use squall_shaders::operators::padding::padded;
use squall_shaders::operators::Reduction;
use squall_tensors::{Argument, Dim, Expr, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("AveragePool", average_pool),
    ("CausalConvWithState", causal),
    ("Col2Im", columns_to_image),
    ("Conv", convolve),
    ("ConvTranspose", transposed),
    ("GlobalAveragePool", |node| global(node, Reduction::Mean)),
    ("GlobalLpPool", global_norm),
    ("GlobalMaxPool", |node| global(node, Reduction::Max)),
    ("LpPool", norm_pool),
    ("MaxPool", max_pool),
    ("MaxUnpool", unpool),
];

/// The size of the images of `x`.
fn size(node: &Node, x: Value) -> Outcome<Vec<Dim>> {
    let shape = node.shape(x);
    match shape.len() {
        3..=5 => Ok(shape[2..].into()),
        _ => refuse(format!("its input has the shape {shape:?}, where [batch, channels] and one to three more axes are needed")),
    }
}

fn list(node: &mut Node, name: &str, usual: i64, length: usize) -> Outcome<Vec<i64>> {
    match node.ints(name)?.map_or(vec![usual; length], Vec::from) {
        list if list.len() == length && list.iter().all(|own| (usual..LARGEST_REACH).contains(own)) => Ok(list),
        list => refuse(format!("`{name}` is {list:?}, where {length} numbers from {usual} to 2³⁰ are needed")),
    }
}

/// As the attributes have them, before any `auto_pad`.
fn stated_tracks(node: &mut Node, kernel: &[Dim]) -> Outcome<Vec<Track>> {
    let axes = kernel.len();
    let (strides, dilations, pads) = (list(node, "strides", 1, axes)?, list(node, "dilations", 1, axes)?, list(node, "pads", 0, 2 * axes)?);
    let track = |axis: usize| Track {
        taps: kernel[axis].clone(),
        stride: strides[axis],
        dilation: dilations[axis],
        padding: [pads[axis].into(), pads[axes + axis].into()],
    };
    Ok((0..axes).map(track).collect())
}

fn automatic_padding(node: &mut Node) -> Outcome<&'static str> {
    node.choice("auto_pad", &["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
}

/// The greater half is at the end if `is_upper`.
fn halves(node: &mut Node, total: Dim, is_upper: bool) -> [Dim; 2] {
    let lesser = node.quotient(&total, 2);
    let lesser = node.least(&total - &lesser, lesser);
    if is_upper { [lesser.clone(), total - lesser] } else { [total - &lesser, lesser] }
}

fn window(node: &mut Node, x: Value, kernel: &[Dim], rounds_up: bool) -> Outcome<Window> {
    let size = size(node, x)?;
    if kernel.len() != size.len() {
        return refuse(format!("the kernel is {kernel:?}, and the images have {} axes", size.len()));
    }
    let (mut tracks, mode) = (stated_tracks(node, kernel)?, automatic_padding(node)?);
    for (track, length) in tracks.iter_mut().zip(&size).filter(|_| mode != "NOTSET") {
        if mode != "VALID" && !node.may_be_at_most(1, length) {
            return refuse("an axis of the images is empty");
        }
        let last_start = node.quotient(length - 1, track.stride) * track.stride;
        let total = if mode == "VALID" { 0.into() } else { node.greatest(last_start + track.span() - length, 0) };
        track.padding = halves(node, total, mode == "SAME_UPPER");
    }
    Window::new(node, &size, tracks, rounds_up)
}

fn kernel_of(node: &mut Node, filter: Value) -> Outcome<Vec<Dim>> {
    let kernel = size(node, filter)?;
    match node.ints("kernel_shape")? {
        Some(stated) if stated.len() != kernel.len() || !stated.iter().zip(&kernel).all(|(stated, own)| node.may_equal(own, *stated)) => {
            refuse(format!("`kernel_shape` is {stated:?}, and the weights' is {kernel:?}"))
        }
        _ => Ok(kernel),
    }
}

/// As the attributes say, with the products and their sums as `dtype`.
pub fn convolved(node: &mut Node, x: Value, filter: Value, dtype: DType) -> Outcome<Value> {
    let (groups, kernel) = (node.int("group")?.unwrap_or(1), kernel_of(node, filter)?);
    let (channels, window) = (Channels::new(node, x, filter, groups)?, window(node, x, &kernel, false)?);
    convolution(node, x, filter, &channels, &window, dtype)
}

/// Adds a number for each channel.
pub fn biased(node: &mut Node, x: Value, bias: Option<Value>) -> Outcome<Value> {
    let (Some(bias), shape) = (bias, node.shape(x)) else { return Ok(x) };
    let bias = node.shaped("B", bias, &shape[1..2]).and_then(|bias| node.along(bias, 1, shape.len()))?;
    node.compute(x + bias)
}

fn image_and_filter(node: &mut Node) -> Outcome<(Value, Value, DType)> {
    let [x, filter] = node.numbers()?;
    node.of_one_type(&[x, filter])?;
    if node.dtype(x) == DType::Bool { refuse("it takes numbers") } else { Ok((x, filter, node.dtype(x))) }
}

fn convolve(node: &mut Node) -> Outputs {
    let ((x, filter, dtype), bias) = (image_and_filter(node)?, node.optional_numbers()?);
    convolved(node, x, filter, dtype).and_then(|sums| Ok(vec![biased(node, sums, bias)?]))
}

fn causal(node: &mut Node) -> Outputs {
    let (x, filter, dtype) = image_and_filter(node)?;
    let (bias, past, dilation) = (node.optional_numbers()?, node.optional_numbers()?, node.int("dilation")?.unwrap_or(1));
    let ([batch, count, length], [_, _, taps]) = (node.lengths("input", x)?, node.lengths("weight", filter)?);
    let track = Track { taps, stride: 1, dilation: dilation.clamp(0, LARGEST_REACH), padding: Default::default() };
    let of_state = [batch, count.clone(), track.span() - 1];
    let past = match past {
        Some(past) => node.shaped("past_state", past, &of_state)?,
        None => node.full(0.0, dtype, &of_state)?,
    };
    let (all, groups) = (node.concatenated(&[past, x], 2)?, node.fixed(&count).unwrap_or(0));
    let (channels, window) = (Channels::new(node, all, filter, groups)?, Window::new(node, &[&of_state[2] + &length], vec![track], false)?);
    let sums = convolution(node, all, filter, &channels, &window, dtype).and_then(|sums| biased(node, sums, bias))?;
    let is_plain = node.choice("activation", &["none", "silu", "swish"])? == "none";
    Ok(vec![if is_plain { sums } else { node.compute(swish(sums, 1.0))? }, node.slice(all, 2, length, &of_state[2], 1)?])
}

/// The taps of one axis of a filter as `[phases, taps]`: for each place within a stride, those that reach it, last first.
fn by_phase(node: &mut Node, filter: Value, axis: usize, track: &Track) -> Outcome<Value> {
    let (mut shape, stride) = (node.shape(filter), Dim::from(track.stride));
    let (taps, dilation) = (node.quotient_up(track.span(), track.stride), Dim::from(track.dilation));
    let reach = node.index(&(&taps * &stride), axis, shape.len())?;
    let tap = node.compute((reach / &dilation).min(&track.taps - 1))?;
    let spread = node.take_along(filter, axis, tap)?;
    let spread = node.compute(reach.equal(tap * dilation).select(spread, 0.0))?;
    shape.splice(axis..=axis, [taps, stride]);
    let split = node.reshaped(spread, &shape)?;
    node.reversed(split, axis).and_then(|reversed| node.move_axis(reversed, axis + 1, axis))
}

/// Each place within a stride is a channel of one plain convolution, so no tap meets the zeros between the inputs.
fn transposed(node: &mut Node) -> Outputs {
    let ((x, filter, dtype), bias) = (image_and_filter(node)?, node.optional_numbers()?);
    let (size, kernel, groups) = (size(node, x)?, kernel_of(node, filter)?, node.int("group")?.unwrap_or(1));
    let (shape, of_filter, axes) = (node.shape(x), node.shape(filter), size.len());
    if kernel.len() != axes || !(1..LARGEST_REACH).contains(&groups) || !node.may_equal(&shape[1], &of_filter[0]) {
        return refuse(format!("the weights have the shape {of_filter:?}, which does not fit {shape:?} and `group`"));
    }
    let (tracks, inputs, outputs) = (stated_tracks(node, &kernel)?, node.quotient(&shape[1], groups), &of_filter[1]);
    let mut phased = node.reshaped(filter, &[&[groups.into(), inputs.clone(), outputs.clone()], &kernel[..]].concat())?;
    for (axis, track) in tracks.iter().enumerate().rev() {
        phased = by_phase(node, phased, 3 + axis, track)?;
    }
    let each_axis = |first: usize, apart: usize| (0..axes).map(move |axis| first + apart * axis);
    let phased = node.permuted(phased, &Vec::from_iter([0].into_iter().chain(each_axis(3, 2)).chain([2, 1]).chain(each_axis(4, 2))))?;
    let (taps, strides) = (node.shape(phased).split_off(3 + axes), Vec::from_iter(tracks.iter().map(|track| Dim::from(track.stride))));
    let phased = node.reshaped(phased, &[&[Dim::product(&strides) * outputs * groups, inputs], &taps[..]].concat())?;

    let whole = |taps: &Dim| Track { taps: taps.clone(), stride: 1, dilation: 1, padding: [taps - 1, taps - 1] };
    let (channels, window) = (Channels::new(node, x, phased, groups)?, Window::new(node, &size, taps.iter().map(whole).collect(), false)?);
    let sums = convolution(node, x, phased, &channels, &window, dtype).and_then(|sums| node.move_axis(sums, 1, axes + 1))?;
    let sums = node.reshaped(sums, &[&shape[..1], &window.output, &[groups.into()], &strides, std::slice::from_ref(outputs)].concat())?;
    let interleaved = (0..axes).flat_map(|axis| [1 + axis, 2 + axes + axis]);
    let sums = node.permuted(sums, &Vec::from_iter([0].into_iter().chain(interleaved).chain([1 + axes, 2 + 2 * axes])))?;
    let reached: Vec<_> = window.output.iter().zip(&strides).map(|(places, stride)| places * stride).collect();
    let image = node.reshaped(sums, &[&shape[..1], &reached, &[outputs * groups]].concat())?;

    let (amounts, border) = (transposed_margins(node, &size, &tracks, &reached)?, zeros(node, x)?);
    let image = padded(node, image, &amounts, border).and_then(|image| node.move_axis(image, axes + 1, 1))?;
    Ok(vec![biased(node, image, bias)?])
}

/// What to add to each axis of `[batch, reached…, channels]` for the size that the attributes ask for.
fn transposed_margins(node: &mut Node, size: &[Dim], tracks: &[Track], reached: &[Dim]) -> Outcome<Vec<[Dim; 2]>> {
    let (extra, mode) = (list(node, "output_padding", 0, size.len())?, automatic_padding(node)?);
    let stated = node.ints("output_shape")?.map(|stated| &stated[stated.len().saturating_sub(size.len())..]);
    let mut amounts = vec![<[Dim; 2]>::default(); size.len() + 2];
    for (axis, track) in tracks.iter().enumerate() {
        let full = (&size[axis] - 1) * track.stride + track.span() + extra[axis];
        let wanted = match stated.map(|stated| stated.get(axis)) {
            Some(Some(length @ 0..LARGEST_REACH)) => Some(Dim::from(*length)),
            Some(_) => return refuse("`output_shape` does not fit the images"),
            None => mode.starts_with("SAME").then(|| &size[axis] * track.stride),
        };
        let [before, after] = match wanted {
            Some(wanted) => {
                let total = node.greatest(&full - &wanted, 0);
                let [before, _] = halves(node, total, mode == "SAME_UPPER");
                [before.clone(), &full - before - wanted]
            }
            None if mode == "VALID" => Default::default(),
            None => track.padding.clone(),
        };
        amounts[1 + axis] = [-before, full - after - &reached[axis]];
    }
    Ok(amounts)
}

fn stated_kernel(node: &mut Node) -> Outcome<Vec<Dim>> {
    Ok(node.ints("kernel_shape")?.unwrap_or_default().iter().map(|taps| Dim::from((*taps).clamp(0, LARGEST_REACH))).collect())
}

/// With whether it rounds up.
fn pool(node: &mut Node, takes_integers: bool) -> Outcome<(Value, Window, bool)> {
    let ([x], kernel, rounds_up) = (node.numbers()?, stated_kernel(node)?, node.flag("ceil_mode", false)?);
    if node.dtype(x) == DType::Bool || !takes_integers && !node.dtype(x).is_float() {
        return refuse(format!("it does not take {}", node.dtype(x)));
    }
    let window = window(node, x, &kernel, rounds_up)?;
    // The definition, its reference and ONNX Runtime each treat a last window that is all padding in another way.
    if rounds_up && !window.tracks.iter().all(|track| node.may_be_at_most(&track.padding[1] + 1, track.span())) {
        return refuse("with `ceil_mode`, `pads` must be smaller than the window");
    }
    Ok((x, window, rounds_up))
}

/// The window of the same results, whose padding reaches as far as the last of them does.
fn with_overhang_as_padding(node: &mut Node, Window { size, mut tracks, output, .. }: Window) -> Outcome<Window> {
    for (axis, track) in tracks.iter_mut().enumerate() {
        let reach = (&output[axis] - 1) * track.stride + track.span();
        track.padding[1] = node.greatest(reach - &size[axis] - &track.padding[0], 0);
    }
    Window::new(node, &size, tracks, true)
}

/// Indices that nothing uses are dropped later.
fn max_pool(node: &mut Node) -> Outputs {
    let ((x, window, _), is_column_major) = (pool(node, true)?, node.flag("storage_order", false)?);
    let greatest = window.pool(node, Reduction::Max, false, x)?;
    let shape = node.shape(greatest);
    let indices = node.call_for_one("max_pool_indices", [window.argument(), Argument::Array(x)], DType::I64, &shape)?;
    let pixels = Dim::product(&window.size);
    let mut renumbered = indices / &pixels * &pixels;
    for (axis, stride) in Dim::strides(&window.size).into_iter().enumerate() {
        renumbered = renumbered + indices / stride % &window.size[axis] * Dim::product(&window.size[..axis]);
    }
    Ok(vec![greatest, if is_column_major { node.compute(renumbered)? } else { indices }])
}

fn average_pool(node: &mut Node) -> Outputs {
    let ((x, mut window, rounds_up), counts_padding) = (pool(node, false)?, node.flag("count_include_pad", false)?);
    // Where a last window reaches past the padding, PyTorch and ONNX Runtime do not count that part. PyTorch has no
    // dilated pool, and for those ONNX's own tests do count it.
    if counts_padding && rounds_up && window.tracks.iter().any(|track| track.dilation > 1) {
        window = with_overhang_as_padding(node, window)?;
    }
    Ok(vec![window.pool(node, Reduction::Mean, counts_padding, x)?])
}

fn norm_order(node: &mut Node) -> Outcome<f64> {
    Ok(if node.opset < 2 { node.float("p", 2.0)? } else { node.int("p")?.unwrap_or(2) as f64 })
}

fn norm_pool(node: &mut Node) -> Outputs {
    let ((x, window, _), order) = (pool(node, false)?, norm_order(node)?);
    let (window, powers) = (with_overhang_as_padding(node, window)?, node.compute(x.abs().power(order))?);
    let mean = window.pool(node, Reduction::Mean, true, powers)?;
    node.give((mean * Dim::product(window.tracks.iter().map(|track| &track.taps))).power(1.0 / order))
}

fn over_images(node: &mut Node, how: Reduction, terms: Expr) -> Outcome<Value> {
    let terms = node.compute(terms)?;
    let axes = Vec::from_iter(2..node.rank(terms));
    node.reduced(how, terms, &axes, true)
}

fn global(node: &mut Node, how: Reduction) -> Outputs {
    let [x] = node.numbers()?;
    Ok(vec![over_images(node, how, x.into())?])
}

fn global_norm(node: &mut Node) -> Outputs {
    let ([x], order) = (node.numbers()?, norm_order(node)?);
    over_images(node, Reduction::Sum, x.abs().power(order)).and_then(|sum| node.give(sum.power(1.0 / order)))
}

fn unpool(node: &mut Node) -> Outputs {
    let ([x, indices], kernel) = (node.inputs()?, stated_kernel(node)?);
    let (size, of_x, dtype, tracks) = (size(node, x)?, node.shape(x), node.dtype(x), stated_tracks(node, &kernel)?);
    let length = |(places, track): (&Dim, &Track)| (places - 1) * track.stride + track.span() - &track.padding[0] - &track.padding[1];
    let inferred: Vec<_> = of_x[..2].iter().cloned().chain(size.iter().zip(&tracks).map(length)).collect();
    let shape = node.sizes_or("output_shape")?.unwrap_or(inferred);
    let (indices, blank) = (node.shaped("I", indices, &of_x)?, node.full(0.0, dtype, &shape)?);
    let targets = node.compute(indices.within(&Dim::product(&shape)))?;
    Ok(vec![replaced(node, blank, targets, x)?])
}

fn columns_to_image(node: &mut Node) -> Outputs {
    let [x, size, kernel] = node.numbers()?;
    let ([batch, rows, _], size, kernel) = (node.lengths("input", x)?, node.sizes(size)?, node.sizes(kernel)?);
    if size.len() != kernel.len() {
        return refuse(format!("`image_shape` is {size:?}, and `block_shape` {kernel:?}"));
    }
    let window = stated_tracks(node, &kernel).and_then(|tracks| Window::new(node, &size, tracks, false))?;
    let (channels, axes, dtype) = (node.quotient(rows, Dim::product(&kernel)), size.len(), node.dtype(x));
    let images = &batch * &channels;
    let blocks = node.reshaped(x, &[std::slice::from_ref(&images), &kernel, &window.output].concat())?;
    let (mut target, mut amounts, mut wide) = (Expr::from(node.index(&images, 0, 1 + 2 * axes)?), vec![<[Dim; 2]>::default(); 2], vec![batch, channels]);
    for (axis, Track { taps, stride, dilation, padding: [before, after] }) in window.tracks.iter().enumerate() {
        let (tap, place) = (node.index(taps, 1 + axis, 1 + 2 * axes)?, node.index(&window.output[axis], 1 + axes + axis, 1 + 2 * axes)?);
        wide.push(&size[axis] + before + after);
        amounts.push([-before, -after]);
        target = target * &wide[2 + axis] + tap * Dim::from(*dilation) + place * Dim::from(*stride);
    }
    let (blank, targets, border) = (node.full(0.0, dtype, &wide)?, node.compute(target)?, zeros(node, x)?);
    let sums = node.scattered(Reduction::Sum, blank, targets, blocks)?;
    Ok(vec![padded(node, sums, &amounts, border)?])
}
