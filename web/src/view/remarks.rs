//! Text that leads to its line: problems, notes and prints.

use crate::state::Page;
use leptos::prelude::*;
use squall_runner::problem::{Fix, Problem, Remark};

const MOST_LINKED: usize = 200;

pub fn problems(page: Page, problems: Vec<Problem>) -> AnyView {
    let show = move |problem: Problem| {
        let link = problem.place.clone().map(|place| {
            view! { <button class="link" on:click=move |_| page.with_editor(|editor| editor.reveal(place.start))>"Go to line"</button> }
        });
        let is_warning = problem.is_warning;
        let rendered = problem.rendered.clone();
        let fix = problem.fix.clone().map(|Fix { title, place, replacement }| {
            let apply = move |_| {
                // Its place is right only in the text that was analysed.
                if page.compiler.is_current(&problem) {
                    page.with_editor(|editor| editor.replace(place.start, place.end, &replacement));
                }
            };
            view! { <button on:click=apply>{title}</button> }
        });
        view! { <div class="problem" class:warning=is_warning><pre tabindex="0">{rendered}</pre><div class="tools">{fix}{link}</div></div> }
    };
    problems.into_iter().map(show).collect_view().into_any()
}

fn link(page: Page, line: Option<usize>) -> AnyView {
    let button = |line| view! { <button class="link" on:click=move |_| page.with_editor(|editor| editor.reveal_line(line))>{format!("line {line}")}</button> };
    line.map(button).into_any()
}

pub fn prints(page: Page, mut prints: Vec<Remark>) -> AnyView {
    let rest: String = prints.split_off(MOST_LINKED.min(prints.len())).into_iter().map(|print| print.text).collect();
    prints.extend((!rest.is_empty()).then_some(Remark { line: None, text: rest }));
    let show = |Remark { line, text }| view! { <li><span>{text}</span>{link(page, line)}</li> };
    view! { <ul class="printed" aria-label="Printed" tabindex="0">{prints.into_iter().map(show).collect_view()}</ul> }
        .into_any()
}

/// Each is said once, with all its lines.
pub fn notes(page: Page, mut notes: Vec<Remark>) -> AnyView {
    notes.sort_by(|a, b| (&a.text, a.line).cmp(&(&b.text, b.line)));
    let show = |same: &[Remark]| view! { <li>{same[0].text.clone()}{same.iter().map(|note| link(page, note.line)).collect_view()}</li> };
    view! { <ul class="notes" aria-label="Slow lines" tabindex="0">{notes.chunk_by(|a, b| a.text == b.text).map(show).collect_view()}</ul> }.into_any()
}
