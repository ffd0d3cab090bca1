use super::builder::{Argument, Builder, Operand, Outcome, Site, Takes, literal, named};
use super::{Axes, Reduction, Reductions};
use squall::ops::{Channels, Window};
use squall::{DType, Slot};

/// Keeps every sum and product of a window's numbers within a kernel's 32 bits.
const LARGEST_REACH: usize = 1 << 30;

/// How a convolution or a pool moves over images of one to three axes. Each list has a number for each axis, or one for all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sliding {
    /// How far the window moves for each result.
    pub stride: Vec<usize>,
    /// How far apart its taps are.
    pub dilation: Vec<usize>,
    /// The padding at the start of each axis.
    pub before: Vec<usize>,
    /// The padding at the end.
    pub after: Vec<usize>,
    /// For a convolution: each group of outputs sees only its own share of the inputs.
    pub groups: usize,
    /// For a pool: whether a last window may reach past the padding.
    pub rounds_up: bool,
    /// For an average pool: whether the padding counts, as zeros.
    pub counts_padding: bool,
}

impl Sliding {
    /// The same along every axis, with no dilation and one group.
    pub fn new(stride: usize, padding: usize) -> Self {
        let (before, after) = (vec![padding], vec![padding]);
        Self {
            stride: vec![stride],
            dilation: vec![1],
            before,
            after,
            groups: 1,
            rounds_up: false,
            counts_padding: false,
        }
    }
}

/// What batch normalisation has for each channel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct BatchNorm<A = Slot> {
    pub scale: A,
    pub bias: A,
    pub mean: A,
    pub variance: A,
    pub epsilon: f64,
}

/// Layers, and their gradients. Images are `[batch, channels, height, width]`, or have one or three axes in place of
/// those two. ReLU is [`Unary::Relu`](super::Unary), and its gradient [`Binary::ReluGradient`](super::Binary).
pub trait Networks: Builder {
    /// `conv2d` and its kin, with a bias and ReLU in the same launch. `filter` is `[outputs, inputs / groups, kernel…]`.
    fn convolve(
        &mut self,
        x: Self::Array,
        filter: Self::Array,
        bias: Option<Self::Array>,
        relu: bool,
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let (dtype, shape) = self.form(filter)?;
        let bias = bias.map_or_else(|| self.fresh(dtype, &shape[..shape.len().min(1)]), Ok)?;
        let mut site = Site::new(self, "convolve");
        let [x, filter, bias] =
            site.operands(Takes::Numbers, [("x", x), ("filter", filter), ("bias", bias)])?;
        let (shape, sizes) = convolution(&site, &x, &filter, sliding)?;
        site.shaped(&bias, &filter.shape[..1])?;
        site.produce(
            "convolve",
            sizes.into_iter().chain([x.read(), filter.read(), bias.read(), literal(relu)]),
            x.dtype,
            &shape,
        )
    }

    /// The gradient with respect to `x`, from that with respect to the result before any ReLU.
    fn convolve_data_gradient(
        &mut self,
        x: Self::Array,
        filter: Self::Array,
        gradient: Self::Array,
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let site = Site::new(self, "convolve_data_gradient");
        convolution_gradient(site, [x, filter, gradient], sliding, |[x, filter]| [x, filter])
    }

    /// Likewise with respect to `filter`. That of the bias is the sum of `gradient` over all but its channels.
    fn convolve_filter_gradient(
        &mut self,
        x: Self::Array,
        filter: Self::Array,
        gradient: Self::Array,
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let site = Site::new(self, "convolve_filter_gradient");
        convolution_gradient(site, [x, filter, gradient], sliding, |[x, filter]| [filter, x])
    }

    /// The greatest under each window of the size `kernel`.
    fn max_pool(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "max_pool");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let (shape, window) = window(&site, &x, kernel, sliding)?;
        site.produce("max_pool", [window, x.read()], x.dtype, &shape)
    }

    /// The row-major index in `x` of each greatest, as `i64`.
    fn max_pool_indices(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "max_pool_indices");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let (shape, window) = window(&site, &x, kernel, sliding)?;
        site.produce("max_pool_indices", [window, x.read()], DType::I64, &shape)
    }

    /// The gradient with respect to `x`, from that with respect to the result.
    fn max_pool_gradient(
        &mut self,
        x: Self::Array,
        gradient: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "max_pool_gradient");
        let [x, gradient] = site.operands(Takes::Numbers, [("x", x), ("gradient", gradient)])?;
        let (shape, window) = window(&site, &x, kernel, sliding)?;
        site.shaped(&gradient, &shape)?;
        site.produce("max_pool_gradient", [window, x.read(), gradient.read()], x.dtype, &x.shape)
    }

    /// The mean under each window of the size `kernel`.
    fn average_pool(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "average_pool");
        let [x] = site.operands(Takes::Floats, [("x", x)])?;
        let (shape, window) = window(&site, &x, kernel, sliding)?;
        site.produce(
            "average_pool",
            [window, literal(sliding.counts_padding), x.read()],
            x.dtype,
            &shape,
        )
    }

    /// The gradient with respect to `x`, from that with respect to the result.
    fn average_pool_gradient(
        &mut self,
        x: Self::Array,
        gradient: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "average_pool_gradient");
        let [x, gradient] = site.operands(Takes::Floats, [("x", x), ("gradient", gradient)])?;
        let (shape, window) = window(&site, &x, kernel, sliding)?;
        site.shaped(&gradient, &shape)?;
        site.produce(
            "average_pool_gradient",
            [window, literal(sliding.counts_padding), gradient.read()],
            x.dtype,
            &x.shape,
        )
    }

    /// The mean and the variance of each channel, which [`batch_norm`](Self::batch_norm) takes in training.
    fn batch_statistics(&mut self, x: Self::Array) -> Outcome<(Self::Array, Self::Array)> {
        let site = Site::new(self, "batch_statistics");
        let own = site.operand("x", x)?;
        around_channels(&site, &own)?;
        let axes: Vec<_> = (0..own.shape.len() as isize).filter(|axis| *axis != 1).collect();
        Ok((
            self.reduce(Reduction::Mean, x, Axes::Of(&axes))?,
            self.variance(x, Axes::Of(&axes), 0)?,
        ))
    }

    /// `(x − mean) / √(variance + epsilon) · scale + bias`
    fn batch_norm(&mut self, x: Self::Array, norm: BatchNorm<Self::Array>) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "batch_norm");
        let given = [
            ("x", x),
            ("scale", norm.scale),
            ("bias", norm.bias),
            ("mean", norm.mean),
            ("variance", norm.variance),
        ];
        let [x, vectors @ ..] = site.operands(Takes::Floats, given)?;
        let (shape, epsilon) =
            (around_channels(&site, &x)?, site.number("epsilon", norm.epsilon, x.dtype)?);
        vectors.iter().try_for_each(|vector| site.shaped(vector, &shape[1..2]))?;
        let arguments = [x.read(), literal(shape)]
            .into_iter()
            .chain(vectors.iter().map(Operand::read))
            .chain([epsilon]);
        site.produce("batch_norm", arguments, x.dtype, &x.shape)
    }

    /// The gradients with respect to `x`, the scale and the bias. In training, the mean and the variance depend on `x` too.
    fn batch_norm_gradient(
        &mut self,
        x: Self::Array,
        norm: BatchNorm<Self::Array>,
        is_training: bool,
        gradient: Self::Array,
    ) -> Outcome<[Self::Array; 3]> {
        let mut site = Site::new(self, "batch_norm_gradient");
        let given = [
            ("x", x),
            ("gradient", gradient),
            ("scale", norm.scale),
            ("mean", norm.mean),
            ("variance", norm.variance),
        ];
        let [x, gradient, vectors @ ..] = site.operands(Takes::Floats, given)?;
        let (shape, epsilon) =
            (around_channels(&site, &x)?, site.number("epsilon", norm.epsilon, x.dtype)?);
        vectors.iter().try_for_each(|vector| site.shaped(vector, &shape[1..2]))?;
        site.shaped(&gradient, &x.shape)?;
        let (of_x, of_scale) = (site.fresh(x.dtype, &x.shape)?, site.fresh(x.dtype, &shape[1..2])?);
        let rest = [
            epsilon,
            literal(is_training),
            gradient.read(),
            Argument::Write(of_x),
            Argument::Write(of_scale),
        ];
        let arguments = [x.read(), literal(shape)]
            .into_iter()
            .chain(vectors.iter().map(Operand::read))
            .chain(rest);
        let of_bias = site.produce("batch_norm_gradient", arguments, x.dtype, &shape[1..2])?;
        Ok([site.narrowed(of_x)?, site.narrowed(of_scale)?, of_bias])
    }
}

impl<T: Builder> Networks for T {}

fn around_channels<T: Builder>(site: &Site<T>, x: &Operand<T::Array>) -> Outcome<[usize; 3]> {
    match x.shape[..] {
        [batch, channels, ref pixels @ ..] => Ok([batch, channels, pixels.iter().product()]),
        _ => site.misshapen(x, "[batch, channels, …]"),
    }
}

/// The shape of a pool's result, and the window.
fn window<T: Builder>(
    site: &Site<T>,
    x: &Operand<T::Array>,
    kernel: &[usize],
    sliding: &Sliding,
) -> Outcome<(Vec<usize>, Argument<T::Array>)> {
    match x.shape.len() {
        3 => window_of::<T, 1>(site, x, kernel, sliding),
        4 => window_of::<T, 2>(site, x, kernel, sliding),
        5 => window_of::<T, 3>(site, x, kernel, sliding),
        _ => site.misshapen(x, "[batch, channels] and one to three more axes"),
    }
}

fn window_of<T: Builder, const D: usize>(
    site: &Site<T>,
    x: &Operand<T::Array>,
    kernel: &[usize],
    sliding: &Sliding,
) -> Outcome<(Vec<usize>, Argument<T::Array>)> {
    let each = |name: &str, list: &[usize], least: usize| match list {
        _ if list.iter().any(|number| !(least..LARGEST_REACH).contains(number)) => {
            site.refuse(format!("`{name}` is {list:?}, and each must be from {least} to 2³⁰"))
        }
        [one] => Ok([*one; D]),
        _ => list.try_into().or_else(|_| {
            site.refuse(format!("`{name}` is {list:?}, and the images have {D} axes"))
        }),
    };
    let window = Window {
        size: std::array::from_fn(|axis| x.shape[2 + axis]),
        kernel: each("kernel", kernel, 1)?,
        stride: each("stride", &sliding.stride, 1)?,
        dilation: each("dilation", &sliding.dilation, 1)?,
        before: each("before", &sliding.before, 0)?,
        after: each("after", &sliding.after, 0)?,
        rounds_up: sliding.rounds_up,
    };
    let padded: [_; D] = std::array::from_fn(|axis| {
        window.size[axis].saturating_add(window.before[axis] + window.after[axis])
    });
    let room = |axis: usize| {
        padded[axis].saturating_add(if window.rounds_up { window.stride[axis] - 1 } else { 0 })
    };
    if (0..D)
        .any(|axis| (window.kernel[axis] - 1).saturating_mul(window.dilation[axis]) >= room(axis))
    {
        return site.refuse(format!("`kernel` {kernel:?}, with its dilation, is larger than the padded images of `x`, {padded:?}"));
    }
    if window.kernel.into_iter().fold(1, usize::saturating_mul) >= LARGEST_REACH {
        return site.refuse(format!("`kernel` {kernel:?} has 2³⁰ taps or more"));
    }
    // A convolution's copy of the images is padded further, to whole strides.
    let copy =
        (0..D).map(|axis| padded[axis].saturating_add(window.stride[axis].min(padded[axis])));
    if copy.chain(x.shape[..2].iter().map(|length| 1.max(*length))).fold(1, usize::saturating_mul)
        >= u32::MAX as usize / 2
    {
        return site.refuse(format!(
            "`x` {:?}, with its padding, has more elements than a kernel can index",
            x.shape
        ));
    }
    Ok(([&x.shape[..2], &window.output()].concat(), named("", window)))
}

type Sizes<A> = (Vec<usize>, [Argument<A>; 2]);

/// The shape of the result, the channels and the window.
fn convolution<T: Builder>(
    site: &Site<T>,
    x: &Operand<T::Array>,
    filter: &Operand<T::Array>,
    sliding: &Sliding,
) -> Outcome<Sizes<T::Array>> {
    let ([batch, inputs, _], groups) = (around_channels(site, x)?, sliding.groups);
    let is_fit = |[outputs, shared, ..]: [usize; 2]| {
        groups > 0 && outputs.is_multiple_of(groups) && shared.checked_mul(groups) == Some(inputs)
    };
    if filter.shape.len() != x.shape.len() || !is_fit([filter.shape[0], filter.shape[1]]) {
        return site.misshapen(
            filter,
            format!(
                "[a multiple of {groups}, {inputs} / {groups}, kernel…] for `x` {:?} and `groups`",
                x.shape
            ),
        );
    }
    let (mut shape, window) =
        window(site, x, &filter.shape[2..], &Sliding { rounds_up: false, ..sliding.clone() })?;
    shape[1] = filter.shape[0];
    Ok((shape, [named("", Channels { batch, inputs, outputs: filter.shape[0], groups }), window]))
}

type Pair<A> = [Operand<A>; 2];

/// `order` puts the operand whose gradient is wanted before the other.
fn convolution_gradient<T: Builder>(
    mut site: Site<T>,
    [x, filter, gradient]: [T::Array; 3],
    sliding: &Sliding,
    order: fn(Pair<T::Array>) -> Pair<T::Array>,
) -> Outcome<T::Array> {
    let [x, filter, gradient] =
        site.operands(Takes::Numbers, [("x", x), ("filter", filter), ("gradient", gradient)])?;
    let (shape, sizes) = convolution(&site, &x, &filter, sliding)?;
    site.shaped(&gradient, &shape)?;
    let [wanted, other] = order([x, filter]);
    let arguments = sizes.into_iter().chain([other.read(), gradient.read()]);
    site.produce(site.name, arguments, wanted.dtype, &wanted.shape)
}
