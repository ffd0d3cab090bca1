//! One job on several devices, at one size or at many.

use super::{Send, devices, results};
use crate::protocol::{Contest, Disagreement, Occasion, Reply, Row};
use squall_runner::agreement::{Finished, agreement};
use squall_runner::diagnosis::{Cause, diagnose};
use squall_runner::job::Job;
use squall_runner::offer::Offer;
use squall_runner::problem::Problem;
use squall_runner::settings::Sizes;
use squall_runner::speed::Point;
use std::mem::take;

/// A device leaves a sweep once an execution takes this long, since the next may take eight times longer.
const SLOW_MILLISECONDS: f64 = 250.0;

async fn cause(job: &Job, pair: [&Finished; 2], token: Option<&str>, send: Send<'_>) -> Option<Cause> {
    send(Reply::Status(format!("Finding out why {} differs…", pair[1].device.label)));
    Some(diagnose(job, pair, async |job, device| devices::measure(job, &mut device.clone(), token).await).await)
}

pub async fn run(Contest { job, devices, token }: Contest, send: Send<'_>) {
    let token = token.as_deref();
    // The first device to finish, which the others must match.
    let mut standard = None;
    for mut device in devices {
        let pace =
            if device.is_checker() { " It interprets one iteration at a time, so it may take long." } else { "" };
        send(Reply::Status(format!("Running on {}…{pace}", device.label)));
        let mut measured = devices::measure(&job, &mut device, token).await;
        let finished = Finished { device: device.clone(), results: take(&mut measured.results) };
        let prints = take(&mut measured.prints);
        if standard.is_none() && (measured.failure.is_none() || !prints.is_empty()) {
            send(Reply::Results(results(&device.label, finished.results.clone(), prints)));
        }
        let mut row = Row { device, measured, agreement: None };
        match (&row.measured.failure, &standard) {
            (Some(problem), _) => {
                send(Reply::Failed(problem.clone(), Occasion { device: Some(row.device.label.clone()), size: None }))
            }
            (None, None) => standard = Some(finished),
            (None, Some(standard)) => {
                let mut agreement = agreement(standard, &finished);
                if !agreement.agrees {
                    send(Reply::Row(Row { agreement: Some(agreement.clone()), ..row.clone() }.into()));
                    agreement.cause = cause(&job, [standard, &finished], token, send).await;
                }
                row.agreement = Some(agreement);
            }
        }
        send(Reply::Row(row.into()));
    }
    send(Reply::Done);
}

/// A device that is still in a sweep.
struct Contestant {
    device: Offer,
    has_run: bool,
    has_disagreed: bool,
}

pub async fn sweep(Contest { job, devices, token }: Contest, Sizes { parameter, from, to }: Sizes, send: Send<'_>) {
    let token = token.as_deref();
    let mut contestants: Vec<_> =
        devices.into_iter().map(|device| Contestant { device, has_run: false, has_disagreed: false }).collect();
    let row_length = match job.row_length(&parameter) {
        Ok(row_length) => row_length,
        Err(error) => {
            send(Reply::Failed(Problem::of(&error, &job.sources), Occasion::default()));
            return send(Reply::Done);
        }
    };
    let mut last_size = None;
    for wanted in std::iter::successors(Some(from.max(1)), |size| size.checked_mul(2)).take_while(|size| *size <= to) {
        let (job, size) = job.at_size(&parameter, wanted, row_length);
        if last_size.replace(size) == Some(size) {
            continue;
        }
        let mut standard = None;
        for mut own in take(&mut contestants) {
            let label = own.device.label.clone();
            send(Reply::Status(format!("Timing {label} at {size}…")));
            let measured = devices::measure(&job, &mut own.device, token).await;
            if let Some(problem) = measured.failure {
                send(Reply::Failed(problem, Occasion { device: Some(label), size: Some(size) }));
                // A kernel that refuses small sizes may take larger ones.
                contestants.extend((!own.has_run && !measured.device_failed).then_some(own));
                continue;
            }
            let timing = measured.timing.unwrap_or_default();
            let finished = Finished { device: own.device.clone(), results: measured.results };
            let standard = &*standard.get_or_insert_with(|| finished.clone());
            let mut agreement = agreement(standard, &finished);
            let stays = timing.total < SLOW_MILLISECONDS;
            send(Reply::Point(Point { device: own.device.clone(), size, timing, agrees: agreement.agrees }));
            if !agreement.agrees && !own.has_disagreed {
                own.has_disagreed = true;
                agreement.cause = cause(&job, [standard, &finished], token, send).await;
                send(Reply::Disagreement(Disagreement { device: label, size, agreement }));
            }
            contestants.extend(stays.then_some(Contestant { has_run: true, ..own }));
        }
    }
    send(Reply::Done);
}
