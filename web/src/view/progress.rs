//! What stands above the figures of a run or a sweep: whether they are current, what is going on, and what has failed.

use super::widgets::{all, live, paragraph};
use super::{distinct, remarks};
use crate::protocol::Occasion;
use crate::state::{Failure, Page, Progress, part};
use leptos::prelude::*;
use squall_runner::output::grouped;

pub fn view(page: Page, progress: Progress, invitation: &'static str) -> AnyView {
    let is_stale =
        part(move || progress.work.read().as_ref().is_some_and(|work| *work != page.desk.document.read().work));
    let status = move || match (!page.wanted.read().is_empty()).then(|| page.awaited()).flatten() {
        Some(awaited) => format!("Waiting for {awaited}…"),
        None => progress.status.get(),
    };
    let remark = move || match page.runs.refusal.get() {
        _ if progress.work.read().is_none() => Some(paragraph("empty", invitation)),
        Some(refusal) => Some(paragraph("notice", format!("Playing goes on with the earlier arguments. {refusal}"))),
        None => is_stale
            .get()
            .then(|| paragraph("notice", "The source or the parameters have changed since these figures.")),
    };
    let failure = move |Failure { problem, occasions }| {
        let heading = where_it_failed(&occasions, &page.runs.swept.read_untracked());
        remarks::problem(page, heading, problem, move || progress.sources())
    };
    view! {
        {live(remark)}
        <p class="hint" role="status">{status}</p>
        {live(move || all(progress.failures.get().into_iter().map(failure)))}
    }
    .into_any()
}

/// As in "Failed on CPU at n = 1; 2 and on WebGPU at n = 1."
fn where_it_failed(occasions: &[Occasion], swept: &str) -> Option<String> {
    let devices = distinct(occasions.iter().filter_map(|occasion| occasion.device.as_ref()), |device| *device);
    let clause = |device: &&String| {
        let own = occasions.iter().filter(|occasion| occasion.device.as_ref() == Some(device));
        match own.filter_map(|occasion| occasion.size.map(grouped)).collect::<Vec<_>>() {
            sizes if sizes.is_empty() => format!("on {device}"),
            sizes => format!("on {device} at {swept} = {}", sizes.join("; ")),
        }
    };
    (!devices.is_empty()).then(|| format!("Failed {}.", devices.iter().map(clause).collect::<Vec<_>>().join(" and ")))
}
