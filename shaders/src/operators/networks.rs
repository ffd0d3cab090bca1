use super::builder::{Builder, Given, Outcome, Site, Takes, number, operator, operator_with};
use super::convolution::{Channels, Track, Window, convolution};
use super::{Axes, Reduction, Reductions};
use squall::{DType, Slot};
use squall_tensors::{Argument, Dim, Operand, Value, refuse};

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
        operator(self, "convolve", |site| {
            let [images, filter] = site.operands(Takes::Numbers, [("x", x), ("filter", filter)])?;
            let (channels, window) = sliding.for_convolution(site, &images, &filter)?;
            let mut result = convolution(
                site.graph(),
                images.value,
                filter.value,
                &channels,
                &window,
                images.dtype,
            )?;
            if let Some(bias) = bias {
                let [_, bias] = site.operands(Takes::Numbers, [("x", x), ("bias", bias)])?;
                site.shaped(&bias, &filter.shape[..1])?;
                let bias = site.graph().along(bias.value, 1, images.shape.len())?;
                result = site.graph().compute(result + bias)?;
            }
            if relu { site.graph().compute(result.max(0.0)) } else { Ok(result) }
        })
    }

    /// The gradient with respect to `x`, from that with respect to the result before any ReLU.
    fn convolve_data_gradient(
        &mut self,
        x: Self::Array,
        filter: Self::Array,
        gradient: Self::Array,
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        convolution_gradient(
            self,
            "convolve_data_gradient",
            [x, filter, gradient],
            sliding,
            |[x, filter]| [x, filter],
        )
    }

    /// Likewise with respect to `filter`. That of the bias is the sum of `gradient` over all but its channels.
    fn convolve_filter_gradient(
        &mut self,
        x: Self::Array,
        filter: Self::Array,
        gradient: Self::Array,
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        convolution_gradient(
            self,
            "convolve_filter_gradient",
            [x, filter, gradient],
            sliding,
            |[x, filter]| [filter, x],
        )
    }

    /// The greatest under each window of the size `kernel`.
    fn max_pool(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        operator(self, "max_pool", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            sliding.for_pool(site, &x, kernel)?.pool(site.graph(), Reduction::Max, false, x.value)
        })
    }

    /// The row-major index in `x` of each greatest, as `i64`.
    fn max_pool_indices(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        operator(self, "max_pool_indices", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            let window = sliding.for_pool(site, &x, kernel)?;
            site.call(
                "max_pool_indices",
                [window.argument(), x.read()],
                DType::I64,
                &[&x.shape[..2], &window.output].concat(),
            )
        })
    }

    /// The gradient with respect to `x`, from that with respect to the result.
    fn max_pool_gradient(
        &mut self,
        x: Self::Array,
        gradient: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        operator(self, "max_pool_gradient", |site| {
            let [x, gradient] =
                site.operands(Takes::Numbers, [("x", x), ("gradient", gradient)])?;
            let window = sliding.for_pool(site, &x, kernel)?;
            site.shaped(&gradient, &[&x.shape[..2], &window.output].concat())?;
            site.call(
                "max_pool_gradient",
                [window.argument(), x.read(), gradient.read()],
                x.dtype,
                &x.shape,
            )
        })
    }

    /// The mean under each window of the size `kernel`.
    fn average_pool(
        &mut self,
        x: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        operator(self, "average_pool", |site| {
            let [x] = site.operands(Takes::Floats, [("x", x)])?;
            sliding.for_pool(site, &x, kernel)?.pool(
                site.graph(),
                Reduction::Mean,
                sliding.counts_padding,
                x.value,
            )
        })
    }

    /// The gradient with respect to `x`, from that with respect to the result.
    fn average_pool_gradient(
        &mut self,
        x: Self::Array,
        gradient: Self::Array,
        kernel: &[usize],
        sliding: &Sliding,
    ) -> Outcome<Self::Array> {
        operator(self, "average_pool_gradient", |site| {
            let [x, gradient] = site.operands(Takes::Floats, [("x", x), ("gradient", gradient)])?;
            let window = sliding.for_pool(site, &x, kernel)?;
            site.shaped(&gradient, &[&x.shape[..2], &window.output].concat())?;
            let arguments =
                [window.argument(), Argument::flag(sliding.counts_padding), gradient.read()];
            site.call("average_pool_gradient", arguments, x.dtype, &x.shape)
        })
    }

    /// The mean and the variance of each channel, which [`batch_norm`](Self::batch_norm) takes in training.
    fn batch_statistics(&mut self, x: Self::Array) -> Outcome<(Self::Array, Self::Array)> {
        let both = operator_with(self, "batch_statistics", |site| {
            let [x] = site.operands(Takes::Floats, [("x", x)])?;
            around_channels(&x)?;
            let axes: Vec<_> = (0..x.shape.len() as isize).filter(|axis| *axis != 1).collect();
            let graph = site.graph();
            Ok([
                graph.reduce(Reduction::Mean, x.value, Axes::Of(&axes))?,
                graph.variance(x.value, Axes::Of(&axes), 0)?,
            ])
        });
        both.map(Into::into)
    }

    /// `(x − mean) / √(variance + epsilon) · scale + bias`
    fn batch_norm(&mut self, x: Self::Array, norm: BatchNorm<Self::Array>) -> Outcome<Self::Array> {
        operator(self, "batch_norm", |site| {
            let given = [
                ("x", x),
                ("scale", norm.scale),
                ("bias", norm.bias),
                ("mean", norm.mean),
                ("variance", norm.variance),
            ];
            let [x, vectors @ ..] = site.operands(Takes::Floats, given)?;
            number("epsilon", norm.epsilon, x.dtype)?;
            let shape = around_channels(&x)?;
            vectors.iter().try_for_each(|vector| site.shaped(vector, &shape[1..2]))?;
            let ([scale, bias, mean, variance], graph) =
                (vectors.map(|vector| vector.value), site.graph());
            let factor = graph.compute(scale / (variance + norm.epsilon).sqrt())?;
            let mut along = |vector: Value| graph.along(vector, 1, x.shape.len());
            let normalised = (x.value - along(mean)?) * along(factor)? + along(bias)?;
            graph.compute(normalised)
        })
    }

    /// The gradients with respect to `x`, the scale and the bias. In training, the mean and the variance depend on `x` too.
    fn batch_norm_gradient(
        &mut self,
        x: Self::Array,
        norm: BatchNorm<Self::Array>,
        is_training: bool,
        gradient: Self::Array,
    ) -> Outcome<[Self::Array; 3]> {
        operator_with(self, "batch_norm_gradient", |site| {
            let given = [
                ("x", x),
                ("gradient", gradient),
                ("scale", norm.scale),
                ("mean", norm.mean),
                ("variance", norm.variance),
            ];
            let [x, gradient, vectors @ ..] = site.operands(Takes::Floats, given)?;
            let shape = around_channels(&x)?;
            vectors.iter().try_for_each(|vector| site.shaped(vector, &shape[1..2]))?;
            site.shaped(&gradient, &x.shape)?;
            let rest = [
                number("epsilon", norm.epsilon, x.dtype)?,
                Argument::flag(is_training),
                gradient.read(),
            ];
            let arguments = [x.read(), Argument::sizes(&shape)]
                .into_iter()
                .chain(vectors.iter().map(Given::read))
                .chain(rest);
            let forms =
                [&x.shape[..], &shape[1..2], &shape[1..2]].map(|shape| (x.dtype, shape.to_vec()));
            site.graph()
                .call("batch_norm_gradient", arguments, forms.into())
                .map(|all| [all[0], all[1], all[2]])
        })
    }
}

impl<T: Builder> Networks for T {}

fn around_channels(x: &Given) -> Outcome<[Dim; 3]> {
    match &x.shape[..] {
        [batch, channels, pixels @ ..] => {
            Ok([batch.clone(), channels.clone(), Dim::product(pixels)])
        }
        _ => x.misshapen("[batch, channels, …]"),
    }
}

impl Sliding {
    fn window<B: Builder>(
        &self,
        site: &mut Site<B>,
        x: &Given,
        kernel: &[Dim],
        rounds_up: bool,
    ) -> Outcome<Window> {
        let Some(size) = x.shape.get(2..).filter(|size| (1..=3).contains(&size.len())) else {
            return x.misshapen("[batch, channels] and one to three more axes");
        };
        let each = |name: &str, list: &[Dim]| match list {
            [one] => Ok(vec![one.clone(); size.len()]),
            _ if list.len() == size.len() => Ok(list.to_vec()),
            _ => refuse(format!("`{name}` is {list:?}, and the images have {} axes", size.len())),
        };
        let (kernel, stride, dilation) = (
            each("kernel", kernel)?,
            each("stride", &Dim::list(&self.stride))?,
            each("dilation", &Dim::list(&self.dilation))?,
        );
        let (before, after) =
            (each("before", &Dim::list(&self.before))?, each("after", &Dim::list(&self.after))?);
        let track = |axis: usize| Track {
            taps: kernel[axis].clone(),
            stride: stride[axis].estimate(),
            dilation: dilation[axis].estimate(),
            padding: [before[axis].clone(), after[axis].clone()],
        };
        Window::new(site.graph(), size, (0..size.len()).map(track).collect(), rounds_up)
    }

    fn for_pool<B: Builder>(
        &self,
        site: &mut Site<B>,
        x: &Given,
        kernel: &[usize],
    ) -> Outcome<Window> {
        self.window(site, x, &Dim::list(kernel), self.rounds_up)
    }

    /// The code is compiled for the shape of the filter.
    fn for_convolution<B: Builder>(
        &self,
        site: &mut Site<B>,
        x: &Given,
        filter: &Given,
    ) -> Outcome<(Channels, Window)> {
        let graph = site.graph();
        filter.shape.iter().for_each(|length| _ = graph.fixed(length));
        let channels =
            Channels::new(graph, x.value, filter.value, Dim::from(self.groups).estimate())?;
        let kernel = graph.shape(filter.value).split_off(2);
        Ok((channels, self.window(site, x, &kernel, false)?))
    }
}

/// `order` puts the operand whose gradient is wanted before the other.
fn convolution_gradient<B: Builder>(
    builder: &mut B,
    function: &'static str,
    [x, filter, gradient]: [B::Array; 3],
    sliding: &Sliding,
    order: fn([Given; 2]) -> [Given; 2],
) -> Outcome<B::Array> {
    operator(builder, function, |site| {
        let [x, filter, gradient] =
            site.operands(Takes::Numbers, [("x", x), ("filter", filter), ("gradient", gradient)])?;
        let (channels, window) = sliding.for_convolution(site, &x, &filter)?;
        let shape = window.shape(site.graph(), x.value, &filter.shape[0]);
        site.shaped(&gradient, &shape)?;
        let [wanted, other] = order([x, filter]);
        site.call(
            function,
            [channels.argument(), window.argument(), other.read(), gradient.read()],
            wanted.dtype,
            &wanted.shape,
        )
    })
}
