//! Time against size, and from what size a GPU is worth it.

use super::plot::{self, Figure, Kind, Mark, Series};
use super::widgets::{self, Field, all, block, button, cell, live, option, paragraph, select, span};
use super::{agreement, devices, distinct, milliseconds, progress};
use crate::bridge;
use crate::protocol::Disagreement;
use crate::state::{Action, Page, part};
use leptos::prelude::*;
use squall_runner::arguments::Parameter;
use squall_runner::offer::Offer;
use squall_runner::output::grouped;
use squall_runner::report;
use squall_runner::settings::Sizes;
use squall_runner::speed::{Point, crossover, sweep_verdict};

pub fn view(page: Page) -> AnyView {
    let runs = page.runs;
    let invitation =
        "A sweep times each ticked device at doubling sizes, copies included, to find where a GPU starts to pay.";
    let candidates = part(move || candidates(page));
    let sizes = part(move || {
        let candidates = candidates.read();
        let set = page.desk.document.read().settings.sweep.clone();
        set.filter(|set| candidates.iter().any(|own| own.name == set.parameter)).or(candidates.first().map(usual_sizes))
    });
    let has_points = part(move || !runs.points.read().is_empty());
    let export = move || {
        let points = runs.points.read();
        let lines = points.iter().map(|Point { device, size, timing, agrees }| report::Line {
            device,
            size: Some(*size),
            agrees: *agrees,
            timing,
        });
        bridge::download("sweep.csv", report::csv(lines));
    };
    let disagreement = move |Disagreement { device, size, agreement }| {
        let subject = format!("At {} = {}, {device}", runs.swept.get(), grouped(size));
        agreement::view(page, &subject, agreement, runs.sweep, sizes.get().map_or(Action::Run, Action::Sweep))
    };
    let figures = move || {
        let figure = move || Some(figure(&runs.swept.read(), &runs.points.read()));
        let rule = "An array grows in whole rows. A device leaves the sweep once a run takes a quarter of a second.";
        all([
            plot::view("Time against size, on log axes".into(), figure, |_| {}),
            live(move || verdicts(&runs.swept.read(), &runs.points.read())),
            live(move || all(runs.disagreements.get().into_iter().map(disagreement))),
            block("tools", [span("hint", rule), button("Export CSV").does(export)]),
            live(move || table(&runs.swept.read(), &runs.points.read())),
        ])
    };
    let has_sizes = part(move || sizes.read().is_some());
    let lacking = "A sweep needs an integer parameter, or an array that is generated, as by #[input(uniform(1000))], and \
                   not taken from a file.";
    all([
        devices::caveats(page),
        live(
            move || {
                if has_sizes.get() { untrack(|| form(page, candidates, sizes)) } else { paragraph("notice", lacking) }
            },
        ),
        progress::view(page, runs.sweep, invitation),
        live(move || has_points.get().then(|| untrack(figures))),
    ])
}

/// The likeliest first. What a file settles cannot be varied.
fn candidates(page: Page) -> Vec<Parameter> {
    let work = &page.desk.document.read().work;
    let parameters = page.compiler.parameters.get();
    let derived = page.derived.get().unwrap_or_default();
    let is_free = |own: &&Parameter| {
        work.file_for(&own.name).is_none() && derived.iter().all(|other| other.parameter != own.name)
    };
    let free = || parameters.iter().filter(|own| own.is_size).filter(is_free).cloned();
    free().filter(|own| own.sizes_data).chain(free().filter(|own| !own.sizes_data)).collect()
}

fn whole_number(text: &str) -> Option<usize> {
    text.replace(['_', ',', ' '], "").parse::<f64>().ok().filter(|size| size.fract() == 0.0).map(|size| size as usize)
}

fn usual_sizes(parameter: &Parameter) -> Sizes {
    let (from, to) = match whole_number(&parameter.default) {
        Some(usual) => ((usual / 32).max(1), usual.saturating_mul(4).max(4)),
        None => (256, 1 << 22),
    };
    Sizes { parameter: parameter.name.clone(), from, to }
}

fn form(page: Page, candidates: Memo<Vec<Parameter>>, sizes: Memo<Option<Sizes>>) -> AnyView {
    let set = move |sizes: Option<Sizes>| page.desk.arrange(|settings| settings.sweep = sizes);
    let options = move || {
        let chosen = sizes.get()?.parameter;
        Some(all(candidates.read().iter().map(|own| option(&own.name, own.size_name(), own.name == chosen))))
    };
    let choose = move |name| set(candidates.read().iter().find(|own| own.name == name).map(usual_sizes));
    let are_sound = move || sizes.get().is_some_and(|Sizes { from, to, .. }| (1..=to).contains(&from));
    let start =
        move || sizes.get().filter(|_| are_sound()).into_iter().for_each(|sizes| page.ask_for(Action::Sweep(sizes)));
    let end = move |name: &'static str, of: fn(&mut Sizes) -> &mut usize| {
        let on_key = move |text: String| {
            let mut changed = sizes.get();
            changed.iter_mut().for_each(|sizes| *of(sizes) = whole_number(&text).unwrap_or(0));
            set(changed)
        };
        let field = Field {
            id: name.into(),
            class: "size",
            label: name.into(),
            placeholder: String::new(),
            text: Box::new(move || sizes.get().map(|mut sizes| of(&mut sizes).to_string()).unwrap_or_default()),
            on_key: Box::new(on_key),
            on_finish: Box::new(|| ()),
        };
        block("field", [span("", name), field.view()])
    };
    let can_start = move || are_sound() && !page.compiler.has_errors.get() && !page.is_busy();
    let advice = move || (!are_sound()).then(|| span("bad", "Give whole numbers from 1 on, with the smaller first."));
    let controls = [
        select("vary", "Vary", live(options), choose),
        end("from", |sizes| &mut sizes.from),
        end("to", |sizes| &mut sizes.to),
        button("Start sweep").class("primary").enabled(can_start).does(start),
        live(advice),
    ];
    block("tools sizes", controls)
}

fn devices_in(points: &[Point]) -> Vec<&Offer> {
    distinct(points.iter().map(|point| &point.device), |device| device.key())
}

fn sizes_in(points: &[Point]) -> Vec<usize> {
    let mut sizes: Vec<_> = points.iter().map(|point| point.size).collect();
    sizes.dedup();
    sizes
}

fn time(points: &[Point], device: &Offer, size: usize) -> Option<f64> {
    points.iter().find(|point| point.size == size && point.device.key() == device.key()).map(|point| point.timing.total)
}

fn label(device: &Offer) -> String {
    format!("{}{}", device.label, if device.is_software { " (software)" } else { "" })
}

fn figure(swept: &str, points: &[Point]) -> Figure {
    let sizes = sizes_in(points);
    let series = |device: &Offer| {
        let times = || sizes.iter().map(|size| time(points, device, *size));
        Series {
            label: label(device),
            values: times().map(|time| time.filter(|time| *time > 0.0).unwrap_or(f64::NAN)).collect(),
            texts: times().map(|time| time.map(milliseconds).unwrap_or_default()).collect(),
            is_dashed: device.is_software,
        }
    };
    let mark = |device: &Offer| {
        Some(Mark::Rule { x: crossover(device, points)? as f64, text: format!("{} is faster from here", device.label) })
    };
    Figure {
        kind: Kind::LogLog,
        x_label: swept.into(),
        y_label: "ms, with copies",
        x: sizes.iter().map(|size| *size as f64).collect(),
        series: devices_in(points).into_iter().map(series).collect(),
        marks: devices_in(points).into_iter().filter_map(mark).collect(),
    }
}

fn verdicts(swept: &str, points: &[Point]) -> AnyView {
    let verdicts = devices_in(points).into_iter().filter_map(|device| sweep_verdict(device, swept, points));
    all(verdicts.map(|verdict| paragraph("verdict", verdict)))
}

fn table(swept: &str, points: &[Point]) -> AnyView {
    let devices = devices_in(points);
    let row = |size| {
        let time = |device: &&Offer| cell("", time(points, device, size).map(milliseconds).unwrap_or_default());
        (grouped(size).into_any(), all(devices.iter().map(time)))
    };
    let headings = [swept.to_owned()].into_iter().chain(devices.iter().map(|device| label(device)));
    widgets::table("Milliseconds at each size", headings.collect(), sizes_in(points).into_iter().map(row).collect())
}
