//! Time against size, and from what size a GPU is worth it.

use super::plot::{self, Figure, Kind, Series};
use super::{devices, grouped, milliseconds, part, progress};
use crate::bridge;
use crate::protocol::Sizes;
use crate::state::{Activity, Page};
use leptos::prelude::*;
use squall_runner::analysis::Parameter;
use squall_runner::compare::{Crossover, Point, crossover};
use squall_runner::job::Offer;
use squall_runner::report;

pub fn view(page: Page) -> AnyView {
    let runs = page.runs;
    let invitation =
        "A sweep times each ticked device at doubling sizes, copies included, to find where a GPU starts to pay.";
    let has_points = part(move || !runs.points.read().is_empty());
    let export = move |_| {
        let points = runs.points.read_untracked();
        let lines = points.iter().map(|Point { device, size, timing, agrees }| report::Line {
            device,
            size: Some(*size),
            agrees: *agrees,
            timing,
        });
        bridge::download("sweep.csv", report::csv(lines));
    };
    let figures = move || {
        view! {
            {plot::view("Time against size, on log axes".into(), move || Some(figure(&runs.swept.read(), &runs.points.read())))}
            {move || verdicts(&runs.swept.read(), &runs.points.read())}
            <div class="tools"><span class="hint">"A device leaves the sweep once a run takes a quarter of a second."</span><button on:click=export>"Export CSV"</button></div>
            {move || table(&runs.swept.read(), &runs.points.read())}
        }
    };
    view! { {devices::caveats(page)}{form(page)}{progress(page, runs.sweep, invitation)}{move || has_points.get().then(figures)} }.into_any()
}

fn usual_sizes(parameter: &Parameter) -> Sizes {
    let usual = parameter.default.as_ref().and_then(|text| text.replace('_', "").parse::<usize>().ok());
    let (from, to) = usual.map_or((256, 1 << 22), |usual| ((usual / 32).max(1), usual.saturating_mul(4).max(4)));
    Sizes { parameter: parameter.name.clone(), from, to }
}

fn form(page: Page) -> AnyView {
    let candidates = part(move || {
        let mut sizes: Vec<_> =
            page.compiler.parameters.get().into_iter().filter(|parameter| parameter.is_size).collect();
        sizes.sort_by_key(|parameter| !parameter.sizes_data);
        sizes
    });
    let form = move || {
        let Some(first) = candidates.read().first().map(usual_sizes) else {
            return view! { <p class="notice">"A sweep needs an integer parameter, or an array that is generated, as by #[input(uniform(1000))]."</p> }.into_any();
        };
        let sizes = RwSignal::new(first);
        let choose = move |event| {
            if let Some(parameter) =
                candidates.read_untracked().iter().find(|parameter| parameter.name == event_target_value(&event))
            {
                sizes.set(usual_sizes(parameter))
            }
        };
        let option = |parameter: Parameter| view! { <option value=parameter.name.clone()>{format!("{}{}", parameter.name, if parameter.is_array() { ".len()" } else { "" })}</option> };
        let number = |event| event_target::<web_sys::HtmlInputElement>(&event).value_as_number() as usize;
        let start = move |event: leptos::ev::SubmitEvent| {
            event.prevent_default();
            page.sweep(sizes.get_untracked());
        };
        view! {
            <form class="tools sizes" on:submit=start>
                <label>"Vary"<select on:change=choose>{candidates.get().into_iter().map(option).collect_view()}</select></label>
                <label>"from"<input type="number" required min="1" prop:value=move || sizes.read().from on:change=move |event| sizes.write().from = number(event) /></label>
                <label>"to"<input type="number" required min=move || sizes.read().from prop:value=move || sizes.read().to on:change=move |event| sizes.write().to = number(event) /></label>
                <button class="primary" disabled=move || page.compiler.has_errors.get() || page.runs.activity.get() != Activity::Idle>"Start sweep"</button>
            </form>
        }
        .into_any()
    };
    form.into_any()
}

fn devices_and_sizes(points: &[Point]) -> (Vec<&Offer>, Vec<usize>) {
    let mut sizes: Vec<_> = points.iter().map(|point| point.size).collect();
    sizes.dedup();
    (points.iter().take_while(|point| point.size == points[0].size).map(|point| &point.device).collect(), sizes)
}

fn time(points: &[Point], device: &Offer, size: usize) -> Option<f64> {
    points.iter().find(|point| point.size == size && point.device.label == device.label).map(|point| point.timing.total)
}

fn label(device: &Offer) -> String {
    format!("{}{}", device.label, if device.is_software { " (software)" } else { "" })
}

fn figure(parameter: &str, points: &[Point]) -> Figure {
    let (devices, sizes) = devices_and_sizes(points);
    let series = |device: &&Offer| Series {
        label: label(device),
        values: sizes
            .iter()
            .map(|size| time(points, device, *size).filter(|time| *time > 0.0).unwrap_or(f64::NAN))
            .collect(),
        is_dashed: device.is_software,
    };
    let mark = |device: &&Offer| match crossover(device, points)? {
        Crossover::From(size) => Some((size as f64, format!("{} overtakes", device.label))),
        _ => None,
    };
    Figure {
        kind: Kind::LogLog,
        x_label: parameter.into(),
        y_label: "ms, with copies",
        x: sizes.iter().map(|size| *size as f64).collect(),
        series: devices.iter().map(series).collect(),
        marks: devices.iter().filter_map(mark).collect(),
    }
}

fn verdicts(parameter: &str, points: &[Point]) -> AnyView {
    let verdict = |device: &Offer| {
        let text = match crossover(device, points)? {
            Crossover::From(size) => format!("overtakes the CPU from {parameter} = {}", grouped(size)),
            Crossover::Always => "is ahead of the CPU at every size tried".into(),
            Crossover::NotBy(size) => format!("has not overtaken the CPU by {parameter} = {}", grouped(size)),
        };
        Some(view! { <p class="verdict">{format!("{} {text}.", device.label)}</p> })
    };
    let disagreement = points.iter().find(|point| !point.agrees).map(|Point { device, size, .. }| {
        view! { <p class="verdict bad">{format!("{} gives different results at {parameter} = {}.", device.label, grouped(*size))}</p> }
    });
    view! { {devices_and_sizes(points).0.into_iter().filter_map(verdict).collect_view()}{disagreement} }.into_any()
}

fn table(parameter: &str, points: &[Point]) -> AnyView {
    let (devices, sizes) = devices_and_sizes(points);
    let row = |size| {
        let cells = devices.iter().map(|device| view! { <td>{time(points, device, size).map(milliseconds)}</td> });
        view! { <tr><th scope="row">{grouped(size)}</th>{cells.collect_view()}</tr> }
    };
    let headings = [parameter.to_owned()].into_iter().chain(devices.iter().map(|device| label(device)));
    view! {
        <div class="wide" tabindex="0">
            <table class="timings">
                <caption>"Milliseconds at each size"</caption>
                <thead><tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> }).collect_view()}</tr></thead>
                <tbody>{sizes.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
