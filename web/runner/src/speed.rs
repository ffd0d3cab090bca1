//! Which device is faster, in sentences that claim no more than was measured.

use crate::measured::Timing;
use crate::offer::Offer;
use crate::output::grouped;
use serde::{Deserialize, Serialize};

/// Medians closer than this ratio are called the same.
const CLEAR_RATIO: f64 = 1.1;

/// That of a GPU against the fastest CPU device.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Ahead,
    Level,
    Behind,
}

/// A lead counts if it is clear, and the middle halves of the two sets of samples do not meet.
fn standing(gpu: &Timing, cpu: &Timing) -> Standing {
    let leads =
        |own: &Timing, other: &Timing| CLEAR_RATIO * own.total <= other.total && own.quartiles[1] < other.quartiles[0];
    match (leads(gpu, cpu), leads(cpu, gpu)) {
        (true, _) => Standing::Ahead,
        (_, true) => Standing::Behind,
        _ => Standing::Level,
    }
}

fn fastest_cpu<'t>(timed: impl Iterator<Item = (&'t Offer, &'t Timing)>) -> Option<(&'t Offer, &'t Timing)> {
    timed.filter(|(device, _)| device.is_cpu()).min_by(|(_, a), (_, b)| a.total.total_cmp(&b.total))
}

/// A sentence for each real GPU, against the fastest CPU device.
pub fn verdicts(timed: &[(&Offer, &Timing)]) -> Vec<String> {
    let Some((cpu, cpu_time)) = fastest_cpu(timed.iter().copied()) else { return Vec::new() };
    let verdict = |(gpu, time): &(&Offer, &Timing)| {
        let gpu = &gpu.label;
        let cpu = &cpu.label;
        let ratio = cpu_time.total / time.total;
        match standing(time, cpu_time) {
            Standing::Ahead => {
                let slower_start = time.first.iter().sum::<f64>() - cpu_time.first.iter().sum::<f64>();
                let runs = 1.0 + (slower_start / (cpu_time.total - time.total)).ceil().max(0.0);
                format!(
                    "{gpu} is {ratio:.1}× as fast as {cpu}, copies included. Counting compilation, it is ahead from run {runs} on."
                )
            }
            Standing::Level => format!("{gpu} and {cpu} are too close to call, copies included."),
            Standing::Behind if cpu_time.warm[1] >= CLEAR_RATIO * time.warm[1] => format!(
                "{cpu} is {:.1}× as fast as {gpu}. The kernel alone is faster on {gpu}, but the copies cost more than it saves.",
                1.0 / ratio
            ),
            Standing::Behind => format!("{cpu} is {:.1}× as fast as {gpu} at this size.", 1.0 / ratio),
        }
    };
    timed.iter().filter(|(device, time)| device.is_real_gpu() && time.total > 0.0).map(verdict).collect()
}

/// One size of a sweep on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub device: Offer,
    pub size: usize,
    pub timing: Timing,
    pub agrees: bool,
}

/// Neighbouring sizes with one standing.
struct Stretch {
    standing: Standing,
    first: usize,
    last: usize,
}

/// Those of a real GPU, at the sizes where a CPU device was timed too. The points are in order of size.
fn stretches(gpu: &Offer, points: &[Point]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for own in points.iter().filter(|point| gpu.is_real_gpu() && point.device.key() == gpu.key()) {
        let rivals = points.iter().filter(|point| point.size == own.size).map(|point| (&point.device, &point.timing));
        let Some((_, cpu_time)) = fastest_cpu(rivals) else { continue };
        let standing = standing(&own.timing, cpu_time);
        match stretches.last_mut().filter(|last| last.standing == standing) {
            Some(last) => last.last = own.size,
            None => stretches.push(Stretch { standing, first: own.size, last: own.size }),
        }
    }
    stretches
}

/// The size from which a GPU that was not ahead is so at every one compared.
pub fn crossover(gpu: &Offer, points: &[Point]) -> Option<usize> {
    match stretches(gpu, points)[..] {
        [_, .., Stretch { standing: Standing::Ahead, first, .. }] => Some(first),
        _ => None,
    }
}

/// How a GPU stands at each size of a sweep. `size` is what was varied.
pub fn sweep_verdict(gpu: &Offer, size: &str, points: &[Point]) -> Option<String> {
    let clause = |Stretch { standing, first, last }: &Stretch| {
        let standing = match standing {
            Standing::Ahead => "faster",
            Standing::Level => "too close to call",
            Standing::Behind => "slower",
        };
        match first == last {
            true => format!("{standing} at {size} = {}", grouped(*first)),
            false => format!("{standing} from {size} = {} to {}", grouped(*first), grouped(*last)),
        }
    };
    let clauses: Vec<_> = stretches(gpu, points).iter().map(clause).collect();
    (!clauses.is_empty()).then(|| format!("Against the fastest CPU device, {} is {}.", gpu.label, clauses.join("; ")))
}
