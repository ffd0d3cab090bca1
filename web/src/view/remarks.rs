//! Text that leads to its line: problems, notes and prints.

use super::widgets::{all, block, button, link, paragraph, span};
use crate::state::Page;
use leptos::prelude::*;
use squall_runner::problem::{Fix, Problem, Remark};
use squall_runner::sources::{ROOT, Sources};

const MOST_LINKED: usize = 200;

/// Gives the sources that something was said of, which may have been edited since.
pub trait About: Fn() -> Sources + Copy + 'static {}

impl<F: Fn() -> Sources + Copy + 'static> About for F {}

pub fn problem(page: Page, heading: Option<String>, problem: Problem, about: impl About) -> AnyView {
    let Problem { place, is_warning, rendered, fix, .. } = problem;
    let fix = place.clone().zip(fix).map(|(place, Fix { title, units, replacement })| {
        // Its place is right only in the text that was analysed.
        let is_current = move || about() == page.desk.document.read().work.sources;
        button(title).does(move || {
            if is_current() {
                page.show_file(&place.file);
                page.with_editor(|editor| editor.replace(units.start, units.end, &replacement));
            }
        })
    });
    let go = place.map(|place| link("Go to line").does(move || page.reveal(&place, &about())));
    let parts = [verbatim(rendered), block("tools", fix.into_iter().chain(go))];
    let heading = heading.map(|heading| paragraph("verdict", heading));
    block(if is_warning { "problem warning" } else { "problem" }, heading.into_iter().chain(parts))
}

fn verbatim(text: String) -> AnyView {
    view! { <pre tabindex="0">{text}</pre> }.into_any()
}

fn line_link(page: Page, remark: Remark, about: impl About) -> AnyView {
    let file = if remark.file == ROOT { "line ".into() } else { format!("{}:", remark.file) };
    link(format!("{file}{}", remark.line)).does(move || page.reveal(&remark.place(&about()), &about()))
}

fn list(class: &'static str, label: &'static str, items: Vec<AnyView>) -> AnyView {
    let items = items.into_iter().map(|item| view! { <li>{item}</li> });
    view! { <ul class=class aria-label=label tabindex="0">{items.collect_view()}</ul> }.into_any()
}

pub fn prints(page: Page, mut prints: Vec<Remark>) -> AnyView {
    let rest: String = prints.split_off(MOST_LINKED.min(prints.len())).into_iter().map(|print| print.text).collect();
    let show = |print: Remark| all([span("", &print.text), line_link(page, print, move || page.runs.run.sources())]);
    list("printed", "Printed", prints.into_iter().map(show).chain((!rest.is_empty()).then(|| span("", rest))).collect())
}

/// Each is said once, with all its lines.
pub fn notes(page: Page, label: &'static str, notes: Vec<Remark>, about: impl About) -> AnyView {
    let mut groups: Vec<(String, Vec<AnyView>)> = Vec::new();
    for note in notes {
        let text = note.text.clone();
        let link = line_link(page, note, about);
        match groups.iter_mut().find(|(known, _)| *known == text) {
            Some((_, links)) => links.push(link),
            None => groups.push((text, vec![link])),
        }
    }
    list("notes", label, groups.into_iter().map(|(text, links)| all([span("", text), all(links)])).collect())
}
