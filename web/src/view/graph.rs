//! The task graph of a run. Each array is an upright line from the host and back, which the tasks cross in order.

use super::widgets::{block, button, live, paragraph, span};
use super::{devices, distinct, milliseconds, progress};
use crate::bridge;
use crate::state::Page;
use leptos::prelude::*;
use squall_runner::measured::{Task, Use};

const TASK_WIDTH: usize = 210;
const ROW: usize = 62;
/// Above the tasks: the arrays' names and their uploads.
const TOP: usize = 52;
// Attributes rather than the style sheet, so that the downloaded file looks the same.
const ACCENT: &str = "#2f7fd8";
const FAINT: &str = "#8892a0";

pub fn view(page: Page) -> AnyView {
    let (choice, shown) = devices::choice(page);
    let host = NodeRef::<leptos::html::Div>::new();
    let download =
        move || host.get().into_iter().for_each(|host| bridge::download("graph.svg", host.inner_html().into()));
    let invitation = "Press Run to see the tasks, what they read and write, what is copied, and how long each takes.";
    view! {
        {progress::view(page, page.runs.run, invitation)}
        <div hidden=move || shown.read().is_none()>
            {block("tools", [choice, span("hint", "○ reads, ● writes, ↓ copied"), button("Download").does(download)])}
            <div class="wide graph" tabindex="0" node_ref=host>{live(move || shown.get().map(|row| drawing(&row.measured.tasks)))}</div>
            {paragraph("hint", "From one run that waits after each launch, so the times add up to more than a run's.")}
        </div>
    }
    .into_any()
}

fn size(bytes: u64) -> String {
    let unit = (bytes.max(1).ilog2() as usize / 10).min(3);
    format!("{:.*} {}", unit.min(1), bytes as f64 / (1_u64 << (10 * unit)) as f64, ["B", "KiB", "MiB", "GiB"][unit])
}

fn text(x: usize, y: usize, anchor: &'static str, size: usize, content: String) -> AnyView {
    view! { <text x=x y=y text-anchor=anchor font-size=size fill="currentColor">{content}</text> }.into_any()
}

fn drawing(tasks: &[Task]) -> AnyView {
    let uses = || tasks.iter().flat_map(|task| &task.arrays);
    let arrays = distinct(uses().map(|usage| &usage.array), |array| *array);
    let room = |names: &mut dyn Iterator<Item = &String>| 8 * names.map(|name| name.chars().count()).max().unwrap_or(0);
    let left = TASK_WIDTH.max(room(&mut tasks.iter().map(|task| &task.name)) + 24);
    let column = room(&mut arrays.iter().copied()).max(72);
    let x =
        |array: &String| left + 8 + column / 2 + column * arrays.iter().position(|known| *known == array).unwrap_or(0);
    let width = left + 16 + column * arrays.len();
    let bottom = TOP + ROW * tasks.len();
    let lifeline = |array: &&String| {
        let copied = |bytes: fn(&Use) -> u64, y| {
            let total: u64 = uses().filter(|usage| usage.array == **array).map(bytes).sum();
            (total > 0).then(|| text(x(array), y, "middle", 11, format!("↓ {}", size(total))))
        };
        view! {
            {text(x(array), 16, "middle", 13, array.to_string())}
            {copied(|usage| usage.uploaded, 36)}
            <line x1=x(array) x2=x(array) y1=TOP - 8 y2=bottom stroke=FAINT stroke-dasharray="2 4" />
            {copied(|usage| usage.downloaded, bottom + 16)}
        }
    };
    let task = |(row, task): (usize, &Task)| {
        let y = TOP + ROW * row + ROW / 2;
        let joined = task.name.split(" + ").count();
        let launches = format!("{} launch{}", task.launches, if task.launches == 1 { "" } else { "es" });
        let fused = if joined > 1 { format!(", {joined} fused") } else { String::new() };
        let touch = |usage: &Use| view! { <circle cx=x(&usage.array) cy=y r="6" stroke=ACCENT stroke-width="2" fill=if usage.writes { ACCENT } else { "Canvas" } /> };
        view! {
            <line x1=left x2=task.arrays.iter().map(|usage| x(&usage.array)).fold(left, usize::max) y1=y y2=y stroke=ACCENT />
            <rect x="1" y=y - 24 width=left - 1 height="48" rx="7" fill=ACCENT fill-opacity="0.1" stroke=ACCENT />
            {text(12, y - 4, "start", 13, task.name.clone())}
            {text(12, y + 14, "start", 11, format!("{} ms, {launches}{fused}", milliseconds(task.milliseconds)))}
            {task.arrays.iter().map(touch).collect_view()}
        }
    };
    let names: Vec<_> = tasks.iter().map(|task| task.name.as_str()).collect();
    view! {
        <svg xmlns="http://www.w3.org/2000/svg" width=width height=bottom + 26 viewBox=format!("0 0 {width} {}", bottom + 26) role="img" aria-label=format!("Task graph: {}", names.join(", then ")) font-family="system-ui, sans-serif">
            {text(12, 36, "start", 11, "From the host".into())}
            {text(12, bottom + 16, "start", 11, "To the host".into())}
            {arrays.iter().map(lifeline).collect_view()}
            {tasks.iter().enumerate().map(task).collect_view()}
        </svg>
    }
    .into_any()
}
