//! Finds out why two devices disagree, by running the job again with one cause after another taken away.

use crate::agreement::Finished;
use crate::job::{Grouping, Job, Purpose};
use crate::measured::Measured;
use crate::offer::Offer;
use crate::problem::{Problem, Remark};
use serde::{Deserialize, Serialize};
use squall::{Check, DType, Tensor, Tolerance};

/// Either may be what a device uses anyway.
const GROUPINGS: [Grouping; 2] = [Grouping { vectors: 1, threads: 32 }, Grouping { vectors: 8, threads: 128 }];
/// Another order explains a gap if it moves a device's own result by this share of it. Two orders can be close by chance.
const TELLING_SHARE: f64 = 1.0 / 32.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// They agree with exact arithmetic.
    Rounding,
    /// Every element in dispute changes, some of them by much, when a device groups the iterations in another way.
    Order,
    /// One is WebGPU, and they differ only where an `f32` is NaN, infinite or subnormal.
    SpecialFloats,
    /// None of those.
    Unexplained {
        /// Those on which devices are free to differ.
        lines: Vec<Remark>,
        /// Whether one is WebGPU, where a special float may also be lost on the way to an ordinary result.
        has_webgpu: bool,
    },
    /// A run with exact arithmetic failed, with this message.
    Unknown(String),
}

/// A result on which two devices disagree.
struct Dispute<'d> {
    position: usize,
    tensors: [&'d Tensor; 2],
    /// For each element, the most that another grouping has changed it.
    moves: Vec<f64>,
}

fn distances<'t>(first: &'t Tensor, second: &'t Tensor) -> impl Iterator<Item = f64> + 't {
    first.values().zip(second.values()).map(|(a, b)| match (a - b).abs() {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    })
}

impl Dispute<'_> {
    /// Whether the tensors agree but for the elements that are excused.
    fn is_settled_without(&self, is_excused: impl Iterator<Item = bool>) -> bool {
        let [first, second] = self.tensors;
        let size = first.dtype().size();
        let mut bytes = second.bytes().to_vec();
        let elements = bytes.chunks_exact_mut(size).zip(first.bytes().chunks_exact(size));
        elements
            .zip(is_excused)
            .filter(|(_, is_excused)| *is_excused)
            .for_each(|((own, other), _)| own.copy_from_slice(other));
        Tensor::from_bytes(second.dtype(), second.shape(), &bytes)
            .is_ok_and(|rest| Tolerance::default().compare(first, &rest).is_none())
    }

    fn is_over_special_floats(&self) -> bool {
        let [first, second] = self.tensors;
        let is_special = |value: f64| !value.is_finite() || (value as f32).is_subnormal();
        let pairs = first.values().zip(second.values());
        first.dtype() == DType::F32 && self.is_settled_without(pairs.map(|(a, b)| is_special(a) || is_special(b)))
    }

    fn is_over_order(&self) -> bool {
        let gap = distances(self.tensors[0], self.tensors[1]).fold(0.0, f64::max);
        self.moves.iter().any(|moved| *moved >= TELLING_SHARE * gap)
            && self.is_settled_without(self.moves.iter().map(|moved| *moved > 0.0))
    }
}

/// `pair` are the job's own results, which disagree.
pub async fn diagnose(job: &Job, pair: [&Finished; 2], run: impl AsyncFn(&Job, &Offer) -> Measured) -> Cause {
    let probe = async |device: &Offer, grouping| -> Result<Finished, Problem> {
        let measured = run(&Job { exact: true, grouping, purpose: Purpose::Probe, ..job.clone() }, device).await;
        measured.failure.map_or(Ok(Finished { device: device.clone(), results: measured.results }), Err)
    };
    let latitudes = job.kernel().and_then(|kernel| kernel.latitudes()).unwrap_or_default();
    let may_race = latitudes.iter().any(|note| note.check == Some(Check::Skipped));
    let has_webgpu = pair.iter().any(|own| own.device.is_webgpu());
    let unexplained = Cause::Unexplained { lines: Remark::all(latitudes), has_webgpu };
    // What a race gives may change with anything, so no other run would prove a cause.
    if may_race {
        return unexplained;
    }
    let mut exact = pair.map(Finished::clone);
    // The reference device fuses nothing anyway.
    for own in exact.iter_mut().filter(|own| !job.exact && !own.device.is_checker()) {
        match probe(&own.device, None).await {
            Ok(finished) => *own = finished,
            Err(problem) => return Cause::Unknown(problem.message),
        }
    }
    let results = exact[0].results.iter().zip(&exact[1].results).enumerate();
    let mut disputes: Vec<_> = results
        .map(|(position, (first, second))| (position, [&first.array.0, &second.array.0]))
        .filter(|(_, [first, second])| Tolerance::default().compare(first, second).is_some())
        .map(|(position, tensors)| Dispute { position, tensors, moves: vec![0.0; tensors[0].len()] })
        .collect();
    if disputes.is_empty() {
        return Cause::Rounding;
    }
    if has_webgpu && disputes.iter().all(Dispute::is_over_special_floats) {
        return Cause::SpecialFloats;
    }
    for (side, own) in exact.iter().enumerate().filter(|(_, own)| !own.device.is_checker()) {
        for grouping in GROUPINGS {
            let Ok(regrouped) = probe(&own.device, Some(grouping)).await else { continue };
            for Dispute { position, tensors, moves } in &mut disputes {
                let moved = distances(tensors[side], &regrouped.results[*position].array.0);
                moves.iter_mut().zip(moved).for_each(|(most, moved)| *most = most.max(moved));
            }
            if disputes.iter().all(Dispute::is_over_order) {
                return Cause::Order;
            }
        }
    }
    unexplained
}
