//! An honest comparison of devices: the same inputs, compilation apart, and the results checked.

use crate::devices::Device;
use crate::error::Error;
use crate::graph::{Slot, TaskGraph};
use crate::options::PlanOptions;
use crate::plan::ExecutionPlan;
use crate::profile::Profile;
use crate::tensor::Tensor;
use squall_compiler::input::Number;
use std::fmt;
use std::time::Duration;
use web_time::Instant;

/// A browser's clock ticks every 100 µs, so one sample there is the mean of the executions in this long.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(if cfg!(target_arch = "wasm32") { 10 } else { 0 });
const FEWEST_SAMPLES: usize = 3;
const MOST_SAMPLES: usize = 10_000;

/// How far a float may be from the expected one: `relative × |expected| + absolute`. Integers must be equal.
///
/// By default `relative` is 1e-2 for `f16`, 1e-4 for `f32` and 1e-10 for `f64`, and `absolute` is that times the root
/// mean square of the expected tensor, which allows for sums that cancel.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tolerance {
    /// In place of the default for the type.
    pub relative: Option<f64>,
    /// In place of the default.
    pub absolute: Option<f64>,
}

/// Where two tensors differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// How many numbers are outside the tolerance.
    pub count: usize,
    /// How many were compared.
    pub total: usize,
    /// The row-major index of the worst.
    pub index: usize,
    /// The worst one's expected value.
    pub expected: String,
    /// The worst one.
    pub found: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, total, index, expected, found } = self;
        write!(f, "{count} of {total} elements differ; the worst, at index {index}, is {found} against {expected}")
    }
}

impl Tolerance {
    /// `None` if the tensors agree. A NaN agrees with a NaN, and an infinity with the same infinity.
    pub fn compare(&self, expected: &Tensor, found: &Tensor) -> Option<Difference> {
        let relative = self.relative.unwrap_or([1e-2, 1e-2, 1e-4, 1e-10][expected.dtype().size().ilog2() as usize]);
        let absolute = self.absolute.unwrap_or_else(|| {
            let finite = || expected.values().filter(|value| value.is_finite());
            let largest = finite().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
            relative
                * largest
                * (finite().map(|value| (value / largest).powi(2)).sum::<f64>() / expected.len() as f64).sqrt()
        });
        let excess = |index: usize| match (expected.number(index), found.number(index)) {
            _ if index >= expected.len().min(found.len()) => Some(f64::INFINITY),
            (Number::Integer(a), Number::Integer(b)) => (a != b).then(|| a.abs_diff(b) as f64),
            (a, b) => match (a.to_f64(), b.to_f64()) {
                (a, b) if a == b || (a.is_nan() && b.is_nan()) => None,
                (a, b) if !a.is_finite() || !b.is_finite() => Some(f64::INFINITY),
                (a, b) => Some((a - b).abs()).filter(|gap| *gap > relative * a.abs() + absolute),
            },
        };
        let total = expected.len().max(found.len());
        let mut count = 0;
        let mut widest_gap = 0.0;
        let mut worst = 0;
        for index in 0..total {
            let Some(gap) = excess(index) else { continue };
            count += 1;
            if gap > widest_gap {
                widest_gap = gap;
                worst = index;
            }
        }
        let show = |tensor: &Tensor| tensor.format(worst).unwrap_or("nothing".into());
        (count > 0).then(|| Difference { count, total, index: worst, expected: show(expected), found: show(found) })
    }
}

/// The least, the quartiles and the greatest of several times.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Spread {
    pub min: Duration,
    pub lower_quartile: Duration,
    pub median: Duration,
    pub upper_quartile: Duration,
    pub max: Duration,
}

/// The times and the results of a graph on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// Where it ran, which with `auto` is the device chosen.
    pub device: Device,
    /// The first execution, which compiles.
    pub first: Profile,
    /// Over the warm executions, as are the next three.
    pub upload: Spread,
    /// All the tasks of one execution, to completion.
    pub kernel: Spread,
    /// [`Profile::on_device`].
    pub on_device: Option<Spread>,
    /// Copying the results to the host.
    pub download: Spread,
    /// Upload, kernel and download together.
    pub total: Spread,
    /// How many warm executions there were.
    pub executions: usize,
    /// What the first execution gave, for each slot asked for.
    pub results: Vec<Tensor>,
    /// What the first execution printed.
    pub printed: String,
}

/// Times a graph. Every execution starts from the graph's own inputs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Benchmark {
    /// How long to go on with warm executions, of which there are at least three.
    pub duration: Duration,
    /// Those of the plan.
    pub options: PlanOptions,
}

impl Default for Benchmark {
    fn default() -> Self {
        Self { duration: Duration::from_secs(1), options: PlanOptions::default() }
    }
}

impl Benchmark {
    /// Measures the graph on a device, and keeps the contents of the `results`.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn measure(&self, graph: &TaskGraph, device: &Device, results: &[Slot]) -> Result<Measurement, Error> {
        pollster::block_on(self.measure_async(graph, device, results))
    }

    /// As [`measure`](Self::measure), for a browser, which cannot block.
    pub async fn measure_async(
        &self,
        graph: &TaskGraph,
        device: &Device,
        results: &[Slot],
    ) -> Result<Measurement, Error> {
        self.measure_plan(&mut ExecutionPlan::with_options(graph, device, self.options)?, results).await
    }

    /// As [`measure_async`](Self::measure_async), for a plan that the caller goes on to use. The plan must be new. It
    /// keeps its own options, and is left with the data that it had.
    pub async fn measure_plan(&self, plan: &mut ExecutionPlan, slots: &[Slot]) -> Result<Measurement, Error> {
        if plan.monitor().launches() > 0 {
            return Err(Error::Input("a plan that has run already cannot be measured; make a new one".into()));
        }
        let inputs = plan.data.clone();
        let first = plan.execute_async().await?;
        let mut results = Vec::new();
        for slot in slots {
            results.push(plan.fetch_async(*slot).await?.clone());
        }
        let printed = plan.printed();
        // Without a clock on the device, only a wait can tell the kernels from the copies.
        plan.times_phases_apart = first.on_device.is_none();

        let start = Instant::now();
        let mut samples = Vec::new();
        let mut executions = 0;
        while samples.len() < FEWEST_SAMPLES || (start.elapsed() < self.duration && samples.len() < MOST_SAMPLES) {
            let sample_start = Instant::now();
            let mut sums = [Duration::ZERO; 5];
            let mut count = 0;
            while count == 0 || sample_start.elapsed() < SHORTEST_SAMPLE {
                plan.rewind(&inputs);
                let Profile { upload, kernel, download, on_device, .. } = plan.execute_async().await?;
                let times = [upload, kernel, download, upload + kernel + download, on_device.unwrap_or_default()];
                sums.iter_mut().zip(times).for_each(|(sum, time)| *sum += time);
                count += 1;
            }
            samples.push(sums.map(|sum| sum / count));
            executions += count as usize;
        }
        plan.rewind(&inputs);
        plan.times_phases_apart = false;
        let [upload, kernel, download, total, on_device] = std::array::from_fn(|phase| {
            samples.sort_by_key(|sample| sample[phase]);
            Spread {
                min: samples[0][phase],
                lower_quartile: samples[samples.len() / 4][phase],
                median: samples[samples.len() / 2][phase],
                upper_quartile: samples[3 * samples.len() / 4][phase],
                max: samples[samples.len() - 1][phase],
            }
        });
        let on_device = first.on_device.map(|_| on_device);
        Ok(Measurement {
            device: plan.device().clone(),
            first,
            upload,
            kernel,
            on_device,
            download,
            total,
            executions,
            results,
            printed,
        })
    }
}
