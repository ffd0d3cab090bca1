//! A run's comparison: the times as a table and as bars, the agreement, and the verdict.

use super::devices::tag;
use super::widgets::{self, all, button, cell, paragraph};
use super::{agreement, milliseconds};
use crate::bridge;
use crate::protocol::Row;
use crate::state::{Action, Page};
use leptos::prelude::*;
use squall_runner::measured::Timing;
use squall_runner::offer::Offer;
use squall_runner::output::grouped;
use squall_runner::{report, speed};

const PHASES: [&str; 4] = ["Compile", "Upload", "Kernel", "Download"];
const METHOD: &str = "Times are medians of warm runs, which start from the same inputs and do not compile. A browser's clock is coarse, \
                      so each sample there is the mean of a batch of at least 10 ms. The spread is from the fastest sample to the \
                      slowest. A device is called faster only if it leads by a tenth, and the middle halves of the samples do \
                      not meet. To agree, integers must be equal, and a float within 1e-2 (f16), 1e-4 (f32) or 1e-10 (f64) \
                      times the sum of its own size and its array's root mean square.";
const EMULATION: &str = "An emulated device lacks f64 or 64-bit integers, so they are built from 32-bit ones: exact, but dozens of \
                         operations where f32 needs one.";

pub fn view(page: Page, rows: Vec<Row>) -> AnyView {
    let timed: Vec<_> = rows.iter().filter_map(|row| Some((&row.device, row.measured.timing.as_ref()?))).collect();
    let checks = all(rows.iter().map(|row| checked(page, row)));
    if timed.is_empty() {
        return checks;
    }
    let lines = rows.iter().filter_map(|row| {
        let agrees = row.agreement.as_ref().is_none_or(|agreement| agreement.agrees);
        Some(report::Line { device: &row.device, size: None, agrees, timing: row.measured.timing.as_ref()? })
    });
    let csv = report::csv(lines);
    let verdicts = all(speed::verdicts(&timed).into_iter().map(|verdict| paragraph("verdict", verdict)));
    let about = timed.iter().map(|(device, timing)| {
        view! { <li>{format!("{}: {}; {} warm runs.", device.label, device.description, grouped(timing.executions))}</li> }
    });
    view! {
        {table(&rows)}
        <div class="charts">{bars("Warm run", &timed, false)}{bars("First run", &timed, true)}</div>
        <div class="tools">
            <ul class="legend" aria-label="Legend">{PHASES.map(|phase| view! { <li><i class=phase.to_lowercase()></i>{phase}</li> })}<li><i class="spread"></i>"Spread"</li></ul>
            {button("Export CSV").does(move || bridge::download("timings.csv", csv.clone()))}
        </div>
        {verdicts}
        {checks}
        {all(timed.iter().any(|(_, timing)| timing.emulated).then(|| paragraph("hint", EMULATION)))}
        <details class="hint"><summary>"How this was measured"</summary><p>{METHOD}</p><ul>{about.collect_view()}</ul></details>
    }
    .into_any()
}

fn checked(page: Page, Row { device, measured, agreement }: &Row) -> AnyView {
    let race = (device.is_checker() && measured.failure.is_none())
        .then(|| paragraph("verdict good", "The reference device found no race."));
    let agreement = agreement.clone().map(|own| agreement::view(page, &device.label, own, page.runs.run, Action::Run));
    all(race.into_iter().chain(agreement))
}

fn table(rows: &[Row]) -> AnyView {
    let line = |Row { device, measured, .. }: &Row| {
        let cells = match &measured.timing {
            Some(Timing { first, warm, total, fastest, slowest, .. }) => {
                let phases = [first[0], warm[0], warm[1], warm[2]].map(|time| cell("", milliseconds(time)));
                let spread = format!("{}–{}", milliseconds(*fastest), milliseconds(*slowest));
                all(phases.into_iter().chain([cell("total", milliseconds(*total)), cell("faint", spread)]))
            }
            None => view! { <td colspan="6" class="faint">{if device.is_missing { "not available" } else { "failed" }}</td> }.into_any(),
        };
        let is_emulated = measured.timing.as_ref().is_some_and(|timing| timing.emulated);
        let tags = [tag(device.is_software, "software"), tag(is_emulated, "emulated")];
        (all([device.label.clone().into_any()].into_iter().chain(tags)), cells)
    };
    let headings = ["ms"].into_iter().chain(PHASES).chain(["Warm total", "Spread"]).map(String::from);
    widgets::table(
        "Timings",
        headings.collect(),
        rows.iter().filter(|row| !row.device.is_checker()).map(line).collect(),
    )
}

fn bars(title: &'static str, timed: &[(&Offer, &Timing)], is_first: bool) -> AnyView {
    let parts =
        |timing: &Timing| if is_first { timing.first } else { [0.0, timing.warm[0], timing.warm[1], timing.warm[2]] };
    let sum = |timing: &Timing| parts(timing).iter().sum::<f64>();
    let longest = timed.iter().map(|(_, timing)| sum(timing)).fold(1e-9, f64::max);
    // One slow sample must not squeeze the bars, so its whisker may run off the end.
    let slowest = timed.iter().map(|(_, timing)| timing.slowest).fold(longest, f64::max);
    let scale = if is_first { longest } else { slowest.min(1.3 * longest) };
    let percent = |time: f64| format!("{:.2}%", 100.0 * time / scale);
    let bar = |(device, timing): &(&Offer, &Timing)| {
        let part = |(phase, time): (&str, f64)| {
            view! { <i class=phase.to_lowercase() style:width=percent(time) title=format!("{phase}: {} ms", milliseconds(time))></i> }
        };
        let whisker = (!is_first).then(|| view! { <i class="spread" style:left=percent(timing.fastest) style:width=percent(timing.slowest - timing.fastest)></i> });
        view! {
            <div class="bar">
                <span>{device.label.clone()}</span>
                <span class="faint">{format!("{} ms", milliseconds(if is_first { sum(timing) } else { timing.total }))}</span>
                <div class="track">{PHASES.into_iter().zip(parts(timing)).map(part).collect_view()}{whisker}</div>
            </div>
        }
    };
    view! { <figure aria-label=title><figcaption>{title}</figcaption>{timed.iter().map(bar).collect_view()}</figure> }
        .into_any()
}
