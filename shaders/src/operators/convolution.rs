//! Windows that slide over images, and convolution. Not stable.
//!
//! With many channels, those are laid out last: a convolution is then a product of matrices, whose rows are windows of the
//! image. Its result is a view that puts the channels second again, so the layers after it work in that layout too.

use super::builder::Outcome;
use super::padding::{Border, padded};
use super::{Reduction, winograd};
use squall::DType;
use squall_tensors::{Argument, Coordinate, Dim, Graph, Operand, Value, refuse};

/// Keeps every sum and product of a window's numbers within a kernel's 32 bits.
pub const LARGEST_REACH: i64 = 1 << 30;
/// Fewer channels than this would leave most lanes of a vector idle, which then run along the pixels.
const FEWEST_ACROSS: i64 = 8;

/// How a window moves along one axis of an image.
#[derive(Clone)]
pub struct Track {
    pub taps: Dim,
    pub stride: i64,
    pub dilation: i64,
    pub padding: [Dim; 2],
}

impl Track {
    pub fn span(&self) -> Dim {
        (&self.taps - 1) * self.dilation + 1
    }
}

/// A window over images of one size.
pub struct Window {
    pub size: Vec<Dim>,
    pub tracks: Vec<Track>,
    /// Whether a last window may reach past the padding.
    rounds_up: bool,
    /// The size of the result.
    pub output: Vec<Dim>,
}

impl Window {
    /// There is a track for each axis of `size`.
    pub fn new(
        graph: &mut Graph,
        size: &[Dim],
        tracks: Vec<Track>,
        rounds_up: bool,
    ) -> Outcome<Self> {
        let kernel: Vec<_> = tracks.iter().map(|track| track.taps.clone()).collect();
        for Track { taps, stride, dilation, padding: [before, after] } in &tracks {
            let (stride, dilation) = (Dim::from(*stride), Dim::from(*dilation));
            for (name, number, least) in [
                ("kernel", taps, 1),
                ("stride", &stride, 1),
                ("dilation", &dilation, 1),
                ("before", before, 0),
                ("after", after, 0),
            ] {
                if !graph.may_be_at_most(least, number)
                    || number.example().is_some_and(|number| number >= LARGEST_REACH)
                {
                    return refuse(format!(
                        "`{name}` has {number}, and each must be from {least} to 2³⁰"
                    ));
                }
            }
        }
        if kernel.iter().map(Dim::estimate).fold(1, i64::saturating_mul) >= LARGEST_REACH {
            return refuse(format!("`kernel` {kernel:?} has 2³⁰ taps or more"));
        }
        let padded: Vec<_> = size
            .iter()
            .zip(&tracks)
            .map(|(size, track)| size + &track.padding[0] + &track.padding[1])
            .collect();
        let mut output = Vec::new();
        for (axis, track) in tracks.iter().enumerate() {
            let overhang = if rounds_up { track.stride - 1 } else { 0 };
            if !graph.may_be_at_most(track.span(), &padded[axis] + overhang) {
                return refuse(format!(
                    "`kernel` {kernel:?}, with its dilation, is larger than the padded images of `x`, {padded:?}"
                ));
            }
            let room = &padded[axis] - track.span();
            let room = if rounds_up { graph.greatest(room, 0) } else { room };
            let mut steps = graph.quotient(&room, track.stride);
            if rounds_up {
                let more = graph.quotient_up(&room, track.stride);
                steps = graph.is_less(&more * track.stride, &size[axis] + &track.padding[0])
                    * (&more - &steps)
                    + steps;
            }
            output.push(steps + 1);
        }
        Ok(Self { size: size.into(), tracks, rounds_up, output })
    }

    /// As a `squall::ops::Window`.
    pub fn argument(&self) -> Argument {
        let each = |part: fn(&Track) -> Dim| {
            Argument::sizes(&Vec::from_iter(self.tracks.iter().map(part)))
        };
        let fields = vec![
            ("size", Argument::sizes(&self.size)),
            ("kernel", each(|track| track.taps.clone())),
            ("stride", each(|track| track.stride.into())),
            ("dilation", each(|track| track.dilation.into())),
            ("before", each(|track| track.padding[0].clone())),
            ("after", each(|track| track.padding[1].clone())),
            ("rounds_up", Argument::flag(self.rounds_up)),
        ];
        Argument::Struct("Window", fields)
    }

    /// Of the result for `x`, with so many channels.
    pub fn shape(&self, graph: &Graph, x: Value, channels: &Dim) -> Vec<Dim> {
        [&[graph.shape(x).swap_remove(0), channels.clone()], &self.output[..]].concat()
    }

    /// The greatest or, with `Mean`, the mean under each window of `x`.
    pub fn pool(
        &self,
        graph: &mut Graph,
        how: Reduction,
        counts_padding: bool,
        x: Value,
    ) -> Outcome<Value> {
        let (shape, dtype) = (graph.shape(x), graph.dtype(x));
        let (last, padding) = (shape.len() - 1, Argument::flag(counts_padding));
        if graph.memory_order(x).is_none_or(|order| order[last] != 1) {
            let shape = self.shape(graph, x, &shape[1]);
            return match how {
                Reduction::Max => graph.call_for_one(
                    "max_pool",
                    [self.argument(), Argument::Array(x)],
                    dtype,
                    &shape,
                ),
                _ => graph.call_for_one(
                    "average_pool",
                    [self.argument(), padding, Argument::Array(x)],
                    dtype,
                    &shape,
                ),
            };
        }
        let pixels = Argument::Array(graph.move_axis(x, 1, last)?);
        let arguments = [
            Argument::reduction(how),
            self.argument(),
            padding,
            Argument::sizes(&shape[..2]),
            pixels,
        ];
        let pooled = graph.call_for_one(
            "pool_channels",
            arguments,
            dtype,
            &[&shape[..1], &self.output, &shape[1..2]].concat(),
        )?;
        graph.move_axis(pooled, last, 1)
    }

    /// `x` as `[batch, output…, kernel…, channels]`, with zeros for the padding.
    fn patches(&self, graph: &mut Graph, x: Value) -> Outcome<Value> {
        let (shape, axes) = (graph.shape(x), self.tracks.len());
        let pixels = graph.move_axis(x, 1, axes + 1)?;
        let amounts = self.tracks.iter().map(|track| track.padding.clone());
        let amounts: Vec<_> =
            [Default::default()].into_iter().chain(amounts).chain([Default::default()]).collect();
        let zero = graph.number(0.0, graph.dtype(x))?;
        let pixels = padded(graph, pixels, &amounts, Border::Constant(zero))?;
        let sliding = |(axis, track): (usize, &Track)| {
            Coordinate::stepping(0, 1 + axis, track.stride).and(1 + axes + axis, track.dilation)
        };
        let coordinates = self.tracks.iter().enumerate().map(sliding);
        let coordinates = [Coordinate::along(0)]
            .into_iter()
            .chain(coordinates)
            .chain([Coordinate::along(1 + 2 * axes)]);
        let kernel: Vec<_> = self.tracks.iter().map(|track| track.taps.clone()).collect();
        graph.view(
            pixels,
            &[&shape[..1], &self.output, &kernel, &shape[1..2]].concat(),
            coordinates.collect(),
        )
    }
}

/// The numbers of images and channels, which the filter has been checked against.
pub struct Channels {
    pub batch: Dim,
    /// Those of one group.
    pub inputs: Dim,
    pub outputs: Dim,
    pub groups: i64,
}

impl Channels {
    pub fn new(graph: &mut Graph, x: Value, filter: Value, groups: i64) -> Outcome<Self> {
        let (of_x, of_filter) = (graph.shape(x), graph.shape(filter));
        if !(3..=5).contains(&of_x.len()) {
            return refuse(format!(
                "`x` has the shape {of_x:?}, where [batch, channels] and one to three more axes is needed"
            ));
        }
        let outputs = graph.quotient(of_filter.first().cloned().unwrap_or_default(), groups);
        let is_fit = of_filter.len() == of_x.len()
            && (1..LARGEST_REACH).contains(&groups)
            && graph.may_equal(&outputs * groups, &of_filter[0])
            && graph.may_equal(&of_filter[1] * groups, &of_x[1]);
        if !is_fit {
            let wanted = format!(
                "[a multiple of {groups}, {} / {groups}, kernel…] for `x` {of_x:?} and `groups`",
                of_x[1]
            );
            return refuse(format!(
                "`filter` has the shape {of_filter:?}, where {wanted} is needed"
            ));
        }
        Ok(Self { batch: of_x[0].clone(), inputs: of_filter[1].clone(), outputs, groups })
    }

    /// As a `squall::ops::Channels`.
    pub fn argument(&self) -> Argument {
        let sizes = [
            ("batch", self.batch.clone()),
            ("inputs", &self.inputs * self.groups),
            ("outputs", &self.outputs * self.groups),
            ("groups", self.groups.into()),
        ];
        Argument::Struct(
            "Channels",
            sizes.map(|(field, size)| (field, Argument::Size(size))).into(),
        )
    }
}

/// With the products and their sums as `dtype`.
pub fn convolution(
    graph: &mut Graph,
    x: Value,
    filter: Value,
    channels: &Channels,
    window: &Window,
    dtype: DType,
) -> Outcome<Value> {
    let Channels { inputs, outputs, groups, .. } = channels;
    let (axes, all_outputs) = (window.tracks.len(), outputs * *groups);
    let is_depthwise = *groups >= FEWEST_ACROSS
        && [inputs, outputs].iter().all(|each| graph.assume_equal(*each, 1) == Some(true));
    let last = if is_depthwise {
        let patches = window.patches(graph, x)?;
        let taps = graph.at(filter, 1, 0).and_then(|taps| graph.move_axis(taps, 0, axes))?;
        let taps = graph.stored(taps)?;
        let terms = graph.compute(patches.to(dtype) * taps.to(dtype))?;
        graph.reduced(Reduction::Sum, terms, &Vec::from_iter(1 + axes..1 + 2 * axes), false)?
    } else if dtype == DType::F32 && winograd::suits(graph, filter, channels, window) {
        winograd::convolution(graph, x, filter, window)?
    } else if graph.assume_at_most(FEWEST_ACROSS, outputs) == Some(true) {
        let patches = window.patches(graph, x)?;
        by_product(graph, patches, filter, channels, dtype)?
    } else {
        let operands = [
            graph.cast(x, dtype)?,
            graph.cast(filter, dtype)?,
            graph.full(0.0, dtype, std::slice::from_ref(&all_outputs))?,
        ];
        let arguments = [channels.argument(), window.argument()]
            .into_iter()
            .chain(operands.map(Argument::Array));
        let shape = window.shape(graph, x, &all_outputs);
        return graph.call_for_one(
            "convolve",
            arguments.chain([Argument::flag(false)]),
            dtype,
            &shape,
        );
    };
    graph.move_axis(last, axes + 1, 1)
}

/// Gives `[batch, output…, channels]`.
fn by_product(
    graph: &mut Graph,
    patches: Value,
    filter: Value,
    Channels { inputs, outputs, groups, .. }: &Channels,
    dtype: DType,
) -> Outcome<Value> {
    let (of_patches, of_filter) = (graph.shape(patches), graph.shape(filter));
    let (axes, last) = (of_filter.len() - 2, of_patches.len() - 1);
    // One group needs no axis, so that the layers after it can fuse with the product.
    let group_axis = Vec::from_iter((*groups > 1).then(|| Dim::from(*groups)));
    let batch = group_axis.len();
    let patches = graph.reshaped(
        patches,
        &[&of_patches[..last], &group_axis, std::slice::from_ref(inputs)].concat(),
    )?;
    let rows = if batch == 1 { graph.move_axis(patches, last, 0)? } else { patches };
    let filter = graph.reshaped(
        filter,
        &[&group_axis, std::slice::from_ref(outputs), &of_filter[1..]].concat(),
    )?;
    let columns = graph.permuted(
        filter,
        &Vec::from_iter((0..batch).chain(batch + 2..batch + 2 + axes).chain([batch + 1, batch])),
    )?;
    let columns = graph.stored(columns)?;
    let product = graph.contracted(rows, columns, batch, axes + 1, dtype)?;
    let product = if batch == 1 { graph.move_axis(product, 0, axes + 1)? } else { product };
    graph.reshaped(product, &[&of_patches[..=axes], &[outputs * *groups]].concat())
}
