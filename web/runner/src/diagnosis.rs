//! Finds out why two devices disagree, by running the job again with one cause after another taken away.

use crate::agreement::Finished;
use crate::job::{Grouping, Job, Purpose};
use crate::measured::Measured;
use crate::offer::Offer;
use crate::problem::{Problem, Remark};
use serde::{Deserialize, Serialize};
use squall::{DType, Tensor, Tolerance};

/// Either may be what a device uses anyway.
const GROUPINGS: [Grouping; 2] = [Grouping { vectors: 1, threads: 32 }, Grouping { vectors: 8, threads: 128 }];
/// Another order explains a gap if it moves a device's own result by this share of it. Two orders can be close by chance.
const TELLING_SHARE: f64 = 1.0 / 32.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// They agree with exact arithmetic.
    Rounding,
    /// The device with this label differs from itself about as much when it groups the iterations in another way.
    Order(String),
    /// One is WebGPU, and they differ only where an `f32` is NaN, infinite or subnormal.
    SpecialFloats,
    /// None of those, but devices are free to differ on these lines.
    Latitude(Vec<Remark>),
    /// Nothing allows it.
    Fault,
    /// A run with exact arithmetic failed, with this message.
    Unknown(String),
}

/// A result on which two devices disagree.
struct Dispute<'d> {
    position: usize,
    tensors: [&'d Tensor; 2],
}

/// The greatest distance between two numbers at one index.
fn gap(first: &Tensor, second: &Tensor) -> f64 {
    let distance = |(a, b): (f64, f64)| match (a - b).abs() {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    };
    first.values().zip(second.values()).map(distance).fold(0.0, f64::max)
}

impl Dispute<'_> {
    fn is_over_special_floats(&self) -> bool {
        let [first, second] = self.tensors;
        let is_special = |value: f64| !value.is_finite() || (value as f32).is_subnormal();
        let ordinary = |own: &Tensor, other: &Tensor| {
            let kept = |(own, other)| if is_special(own) || is_special(other) { 0.0 } else { own as f32 };
            Tensor::from_slice(&own.values().zip(other.values()).map(kept).collect::<Vec<_>>()).ok()
        };
        first.dtype() == DType::F32
            && ordinary(first, second)
                .zip(ordinary(second, first))
                .is_some_and(|(first, second)| Tolerance::default().compare(&first, &second).is_none())
    }
}

/// `pair` are the job's own results, which disagree.
pub async fn diagnose(job: &Job, pair: [&Finished; 2], run: impl AsyncFn(&Job, &Offer) -> Measured) -> Cause {
    let probe = async |device: &Offer, grouping| -> Result<Finished, Problem> {
        let measured = run(&Job { exact: true, grouping, purpose: Purpose::Probe, ..job.clone() }, device).await;
        measured.failure.map_or(Ok(Finished { device: device.clone(), results: measured.results }), Err)
    };
    let mut exact = pair.map(Finished::clone);
    // The reference device fuses nothing anyway.
    for own in exact.iter_mut().filter(|own| !job.exact && !own.device.is_checker()) {
        match probe(&own.device, None).await {
            Ok(finished) => *own = finished,
            Err(problem) => return Cause::Unknown(problem.message),
        }
    }
    let results = exact[0].results.iter().zip(&exact[1].results).enumerate();
    let disputes: Vec<_> = results
        .map(|(position, (first, second))| Dispute { position, tensors: [&first.array.0, &second.array.0] })
        .filter(|Dispute { tensors: [first, second], .. }| Tolerance::default().compare(first, second).is_some())
        .collect();
    if disputes.is_empty() {
        return Cause::Rounding;
    }
    if exact.iter().any(|own| own.device.is_webgpu()) && disputes.iter().all(Dispute::is_over_special_floats) {
        return Cause::SpecialFloats;
    }

    let latitudes = job.kernel().and_then(|kernel| kernel.latitudes()).unwrap_or_default();
    // A race would also move with the grouping.
    let may_race = latitudes.iter().any(|note| note.check == Some(squall::Check::Skipped));
    for (side, own) in exact.iter().enumerate().filter(|(_, own)| !own.device.is_checker() && !may_race) {
        for grouping in GROUPINGS {
            let Ok(regrouped) = probe(&own.device, Some(grouping)).await else { continue };
            let has_moved = |Dispute { position, tensors }: &Dispute| {
                let moved = gap(tensors[side], &regrouped.results[*position].array.0);
                moved > 0.0 && moved >= TELLING_SHARE * gap(tensors[0], tensors[1])
            };
            if disputes.iter().all(has_moved) {
                return Cause::Order(own.device.label.clone());
            }
        }
    }
    if latitudes.is_empty() { Cause::Fault } else { Cause::Latitude(Remark::all(latitudes)) }
}
