//! One job on several devices, at one size or at many.

use super::{Send, devices, results};
use crate::protocol::{Contest, Reply, Row, Sizes};
use squall_runner::compare::{Agreement, Point, agreement};
use squall_runner::job::Offer;
use squall_runner::problem::Problem;
use squall_runner::wire::Array;
use std::mem::take;

/// A device leaves a sweep once an execution takes this long, since the next may take eight times longer.
const SLOW_MILLISECONDS: f64 = 250.0;

/// The results of the first device to finish, which the others must match.
#[derive(Default)]
struct Standard(Option<Finished>);

struct Finished {
    device: Offer,
    results: Vec<(String, Array)>,
}

impl Standard {
    fn judge(&mut self, device: &Offer, found: Vec<(String, Array)>) -> Option<Agreement> {
        let Some(first) = &self.0 else {
            self.0 = Some(Finished { device: device.clone(), results: found });
            return None;
        };
        Some(agreement(&first.device, &first.results, &found))
    }
}

pub async fn run(Contest { job, devices, token }: Contest, send: Send<'_>) {
    let mut standard = Standard::default();
    for mut device in devices {
        send(Reply::Status(format!("Running on {}…", device.label)));
        let mut measured = devices::measure(&job, &mut device, token.as_deref()).await;
        let found = take(&mut measured.results);
        let prints = take(&mut measured.prints);
        if standard.0.is_none() && (measured.failure.is_none() || !prints.is_empty()) {
            send(results(&device.label, found.clone(), prints));
        }
        let agreement = if measured.failure.is_none() { standard.judge(&device, found) } else { None };
        send(Reply::Row(Row { device, measured, agreement }.into()));
    }
    send(Reply::Done);
}

pub async fn sweep(
    Contest { mut job, mut devices, token }: Contest,
    Sizes { parameter, from, to }: Sizes,
    send: Send<'_>,
) {
    devices.retain(|device| !device.is_checker());
    for size in std::iter::successors(Some(from), |size| size.checked_mul(2)).take_while(|size| *size <= to) {
        let mut standard = Standard::default();
        job.size = Some((parameter.clone(), size));
        for mut device in take(&mut devices) {
            send(Reply::Status(format!("{parameter} = {size} on {}…", device.label)));
            let measured = devices::measure(&job, &mut device, token.as_deref()).await;
            if let Some(problem) = measured.failure {
                let rendered = format!("At {parameter} = {size}:\n{}", problem.rendered);
                send(Reply::Failed(Problem { rendered, ..problem }));
            } else if let Some(timing) = measured.timing {
                let agrees = standard.judge(&device, measured.results).is_none_or(|agreement| agreement.agrees);
                devices.extend((timing.total < SLOW_MILLISECONDS).then(|| device.clone()));
                send(Reply::Point(Point { device, size, timing, agrees }));
            }
        }
    }
    send(Reply::Done);
}
