//! Whether a device agrees with the first, and why not.

use super::remarks;
use super::widgets::{all, block, button, paragraph, span};
use crate::bridge;
use crate::state::{Action, Page, Progress};
use leptos::prelude::*;
use squall_runner::agreement::Agreement;
use squall_runner::diagnosis::Cause;

fn explanation(cause: &Cause) -> String {
    match cause {
        Cause::Rounding => "With exact arithmetic the two agree. Otherwise a device may fuse a multiplication with an \
                            addition, and WebGPU may regroup f32 arithmetic. A branch, a count or a long chain of steps \
                            can make that last digit a large difference."
            .into(),
        Cause::Order => "They differ with exact arithmetic too, and the same elements change when one device takes the \
                         iterations in other groups. A sum of floats depends on its order, most where its terms cancel, \
                         and so may what atomics give. A wider type makes a sum's difference smaller."
            .into(),
        Cause::SpecialFloats => "With exact arithmetic they differ only where an f32 is NaN, infinite or subnormal, which \
                                 WebGPU's own arithmetic need not keep. Its f64 does."
            .into(),
        Cause::Unexplained { lines, has_webgpu } => {
            let suspects = [
                (!lines.is_empty()).then_some(" Devices are free to differ on the lines below."),
                has_webgpu.then_some(" WebGPU may lose an f32 that is NaN, infinite or subnormal on the way to a result."),
            ];
            let suspects: String = suspects.into_iter().flatten().collect();
            let rest = if suspects.is_empty() { "That points to" } else { "If that cannot account for it, it is" };
            format!("Neither rounding nor the order of a sum was found to explain it.{suspects} {rest} a fault in Squall or in a driver.")
        }
        Cause::Unknown(message) => format!("The cause is not known, since a run with exact arithmetic failed: {message}"),
    }
}

/// `subject` is the device, and `again` repeats what found this.
pub fn view(page: Page, subject: &str, agreement: Agreement, progress: Progress, again: Action) -> AnyView {
    let Agreement { with, agrees, worst, cause } = agreement;
    let (class, verdict) = match cause {
        _ if agrees => ("verdict good", format!("agrees with {with}")),
        Some(Cause::Rounding) => ("verdict caution", format!("differs from {with} by rounding")),
        Some(Cause::Order) => ("verdict caution", format!("differs from {with} by the order of its sums or atomics")),
        Some(Cause::SpecialFloats) => ("verdict caution", format!("differs from {with} in special floats")),
        _ => ("verdict bad", format!("disagrees with {with}")),
    };
    let detail = if worst.is_empty() { "Every element is identical.".into() } else { worst.join(" ") };
    let verdict = view! { <p class=class>{format!("{subject} {verdict}. ")}{span("hint", detail)}</p> }.into_any();
    let Some(cause) = cause else { return verdict };
    let offer = |text, change: fn(Page), action: Action| {
        button(text).enabled(move || !page.is_busy()).does(move || {
            change(page);
            page.ask_for(action.clone());
            bridge::focus("panel");
        })
    };
    let remedy = match cause {
        Cause::Rounding => Some(offer("Run exactly", |page| page.desk.choose(|work| work.exact = true), again)),
        Cause::Unexplained { .. } | Cause::Unknown(_) => {
            let tick = |page: Page| page.ticks.set("reference".into(), true);
            Some(offer("Check for races, and compare with Reference", tick, Action::Run))
        }
        _ => None,
    };
    let lines = match &cause {
        Cause::Unexplained { lines, .. } if !lines.is_empty() => {
            Some(remarks::notes(page, "Possible causes", lines.clone(), move || progress.sources()))
        }
        _ => None,
    };
    all([verdict, block("cause", [paragraph("", explanation(&cause))].into_iter().chain(lines).chain(remedy))])
}
