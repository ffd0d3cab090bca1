//! A 3 × 3 convolution by Winograd's minimal filtering, F(2 × 2, 3 × 3).
//!
//! Each 2 × 2 block of the result takes 16 products for each pair of channels, where the sums as they stand take 36.
//! The blocks of the image and the filters are transformed by additions and halvings alone, so little accuracy is lost.

use super::builder::Outcome;
use super::convolution::{Channels, Track, Window};
use super::padding::{Border, padded};
use squall::{DType, Tensor};
use squall_tensors::{Coordinate, Dim, Expr, Graph, Operand, Pick, Value};

/// With fewer channels the transforms cost what the products save.
const FEWEST_CHANNELS: i64 = 64;
/// With fewer pixels, reading the larger weights does.
const FEWEST_PIXELS: i64 = 128;
/// The transformed image is four times as large as the image, and is worth it only while it stays in a cache.
const MOST_NUMBERS: i64 = 1 << 21;
/// What makes four weights of a filter's three, along one axis.
const FILTER_TRANSFORM: [[f32; 3]; 4] =
    [[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0.0, 0.0, 1.0]];

/// Only a network's own weights are worth it, since they are transformed once.
pub fn suits(graph: &mut Graph, filter: Value, channels: &Channels, window: &Window) -> bool {
    let is_plain = |track: &Track| track.taps.is(3) && track.stride == 1 && track.dilation == 1;
    let is_wide = |count: &Dim| count.constant().is_some_and(|count| count >= FEWEST_CHANNELS);
    let is_possible = window.tracks.len() == 2
        && window.tracks.iter().all(is_plain)
        && channels.groups == 1
        && graph.is_constant(filter)
        && graph.dtype(filter) == DType::F32;
    let pixels = &channels.batch * Dim::product(&window.output);
    is_possible
        && is_wide(&channels.inputs)
        && is_wide(&channels.outputs)
        && !graph.expects_at_most(&pixels, FEWEST_PIXELS - 1)
        && graph.expects_at_most(&(pixels * &channels.inputs), MOST_NUMBERS)
}

/// Gives `[batch, height, width, channels]`.
pub fn convolution(graph: &mut Graph, x: Value, filter: Value, window: &Window) -> Outcome<Value> {
    let (image, weights) =
        (transformed_image(graph, x, window)?, transformed_filter(graph, filter)?);
    let products = graph.contracted(image, weights, 2, 1, DType::F32)?;
    pixels_of(graph, products, window)
}

/// Gives `[4, 4, inputs, outputs]`.
fn transformed_filter(graph: &mut Graph, filter: Value) -> Outcome<Value> {
    let factor =
        |i: usize| FILTER_TRANSFORM[i / 36][i / 3 % 3] * FILTER_TRANSFORM[i / 9 % 4][i % 3];
    let factors =
        graph.constant(Tensor::from_vec((0..144).map(factor).collect(), &[4, 4, 3, 3])?)?;
    let taps = graph.permuted(filter, &[2, 3, 1, 0])?;
    graph.contracted(factors, taps, 0, 2, DType::F32)
}

/// Gives `[4, 4, batch, rows of blocks, columns of blocks, inputs]`.
fn transformed_image(graph: &mut Graph, x: Value, window: &Window) -> Outcome<Value> {
    let (of_x, blocks) =
        (graph.shape(x), [0, 1].map(|axis| graph.quotient_up(&window.output[axis], 2)));
    let mut amounts = vec![<[Dim; 2]>::default(); 4];
    for (axis, Track { padding: [before, after], .. }) in window.tracks.iter().enumerate() {
        amounts[1 + axis] = [before.clone(), after + &blocks[axis] * 2 - &window.output[axis]];
    }
    let (pixels, zero) = (graph.move_axis(x, 1, 3)?, graph.number(0.0, DType::F32)?);
    let pixels = padded(graph, pixels, &amounts, Border::Constant(zero))?;
    let shape = [&[4.into(), 4.into()], &of_x[..1], &blocks, &of_x[1..2]].concat();
    let [down, across] = [0, 1].map(|axis| Coordinate::stepping(0, 3 + axis, 2).and(axis, 1));
    let patches = graph.view(
        pixels,
        &shape,
        vec![Coordinate::along(2), down, across, Coordinate::along(5)],
    )?;

    // Along each axis, a, b, c and d become a − c, b + c, c − b and b − d.
    let mut pairs = Vec::new();
    for axis in 0..2 {
        let own = graph.index(&4.into(), axis, shape.len())?;
        let first = graph.compute(own.equal(3.0).select(1.0, own))?;
        let second = graph.compute(own.equal(2.0).select(1.0, own.max(2.0)))?;
        pairs.push(Pair { places: [first, second], adds: graph.compute(own.equal(1.0))? });
    }
    let mut of_rows = Vec::new();
    for row in pairs[0].places {
        let mut corner = |column| {
            let picks = [row, column].map(Pick::Index).into_iter().chain((2..6).map(Pick::Axis));
            graph.take(patches, &shape, &Vec::from_iter(picks))
        };
        of_rows.push(plus_or_minus(
            pairs[1].adds,
            corner(pairs[1].places[0])?,
            corner(pairs[1].places[1])?,
        ));
    }
    graph.compute(plus_or_minus(pairs[0].adds, of_rows[0].clone(), of_rows[1].clone()))
}

/// The two pixels along an axis whose sum or difference a transformed one is.
struct Pair {
    places: [Value; 2],
    adds: Value,
}

fn plus_or_minus(adds: Value, a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
    let b = b.into();
    a.into() + adds.select(b.clone(), -b)
}

/// Along each axis, the products a, b, c and d give the two pixels a + b + c and b − c − d.
fn pixels_of(graph: &mut Graph, products: Value, window: &Window) -> Outcome<Value> {
    let of_products = graph.shape(products);
    let shape = [&of_products[2..3], &window.output, &of_products[5..]].concat();
    let (mut blocks, mut places) = (Vec::new(), Vec::new());
    for axis in 1..3 {
        let pixel = graph.index(&shape[axis], axis, shape.len())?;
        blocks.push(Pick::Index(graph.compute(pixel / 2.0)?));
        places.push(graph.compute(pixel % 2.0)?);
    }
    let adds = [graph.compute(places[0].equal(0.0))?, graph.compute(places[1].equal(0.0))?];
    let mut of_rows = Vec::new();
    for down in [0.0, 1.0, 2.0] {
        let mut term = |across: f64| {
            let [row, column] =
                [graph.compute(places[0] + down)?, graph.compute(places[1] + across)?]
                    .map(Pick::Index);
            graph.take(
                products,
                &shape,
                &[row, column, Pick::Axis(0), blocks[0], blocks[1], Pick::Axis(3)],
            )
        };
        of_rows.push(plus_or_minus(adds[1], term(0.0)?, term(1.0)? + term(2.0)?));
    }
    graph.compute(plus_or_minus(
        adds[0],
        of_rows[0].clone(),
        of_rows[1].clone() + of_rows[2].clone(),
    ))
}
