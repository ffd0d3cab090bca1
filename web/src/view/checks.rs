//! Which checks a run proved away, and which it made.

use super::widgets::{all, live, paragraph};
use super::{devices, progress, remarks};
use crate::protocol::Row;
use crate::state::Page;
use leptos::prelude::*;
use squall_runner::measured::Checks;

pub fn view(page: Page) -> AnyView {
    let invitation = "Press Run to see which checks of bounds, divisors and races were proved away, and which remain.";
    let (choice, shown) = devices::choice(page);
    all([
        progress::view(page, page.runs.run, invitation),
        choice,
        live(move || shown.get().map(|row| lists(page, row))),
    ])
}

fn lists(page: Page, Row { device, measured, .. }: Row) -> AnyView {
    if device.is_checker() {
        return paragraph("", "Reference proves nothing: it makes every check as it runs, and none failed.");
    }
    let Checks { proved, made, skipped, handled } = measured.checks;
    let outcome = match (made.is_empty(), skipped.is_empty()) {
        (_, false) => "Some loops were not checked for races. Tick Reference to check them.",
        (true, true) => "No check was left to make as the kernel ran, and no race affected the results.",
        (false, true) => "No check failed, and no race affected the results.",
    };
    let sections = [
        ("Turned off", skipped),
        ("Checks that remain", made),
        ("Proved away", proved),
        ("Reductions and wide integers", handled),
    ];
    let section = |(title, notes)| {
        view! { <h2>{title}</h2>{remarks::notes(page, title, notes, move || page.runs.run.sources())} }.into_any()
    };
    let sections = sections.into_iter().filter(|(_, notes)| !notes.is_empty()).map(section);
    all([paragraph("verdict", outcome)].into_iter().chain(sections))
}
