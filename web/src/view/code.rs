//! Generated code, line by line against its source.

use super::{part, remarks};
use crate::bridge::{self, Listing, callback};
use crate::state::Page;
use leptos::prelude::*;
use squall_runner::analysis::{Code, Language};

pub fn view(page: Page, language: Language, title: &'static str) -> AnyView {
    let compiler = page.compiler;
    let outcome = part(move || {
        compiler
            .compiled
            .read()
            .as_ref()
            .filter(|compiled| compiled.language == language)
            .map(|compiled| compiled.code.clone())
    });
    let code = part(move || outcome.get().and_then(Result::ok));
    let host = NodeRef::<leptos::html::Div>::new();
    let listing = RwSignal::new_local(None::<Listing>);
    let on_point = move |line: usize| {
        let source_line = code.read_untracked().as_ref().and_then(|code| *code.source_lines.get(line - 1)?);
        source_line.map_or_else(|| page.pointed.set(None), |line| page.point(line, false));
    };
    host.on_load(move |host| listing.set(Some(bridge::create_listing(&host, title, callback(on_point)))));
    on_cleanup(move || _ = listing.try_get_untracked().flatten().map(|listing| listing.destroy()));
    Effect::new(move |drawn: Option<Option<(String, Option<String>)>>| {
        let (listing, Code { text, source_lines, previous }) = listing.get().zip(code.get())?;
        if drawn.flatten().is_none_or(|drawn| (&drawn.0, &drawn.1) != (&text, &previous)) {
            listing.show(&text, previous.as_deref());
        }
        let pointed = page.pointed.get();
        let lines = (1..)
            .zip(source_lines)
            .filter(|(_, source_line)| source_line.is_some() && *source_line == pointed.map(|pointed| pointed.line));
        listing
            .light(&lines.map(|(line, _)| line).collect::<Vec<_>>(), pointed.is_some_and(|pointed| pointed.in_source));
        Some((text, previous))
    });

    let text = move || code.get_untracked().map(|code| code.text).unwrap_or_default();
    let copy = move |_| {
        let text = text();
        wasm_bindgen_futures::spawn_local(async move {
            let outcome =
                bridge::copy(&text).await.map_or("The browser refused the clipboard; use Download.", |()| "Copied.");
            page.notice.set(Some(outcome.into()));
        });
    };
    let ending = if language == Language::Wasm { "wat".into() } else { title.to_lowercase() };
    let state = move || match &*code.read() {
        _ if compiler.has_errors.get() => "The code follows once the errors are mended.",
        Some(Code { previous: None, .. }) if compiler.wants_diff.get() => "No edit has changed the code yet.",
        _ => "Point at a line, here or in the source, to light its counterpart.",
    };
    view! {
        <div class="code">
            <div class="tools">
                <span class="hint">{state}</span>
                <label title="Against the last source whose code was different"><input type="checkbox" bind:checked=compiler.wants_diff />"Diff"</label>
                <button disabled=move || code.read().is_none() on:click=copy>"Copy"</button>
                <button disabled=move || code.read().is_none() on:click=move |_| bridge::download(&format!("kernel.{ending}"), text().into())>"Download"</button>
            </div>
            {move || remarks::problems(page, outcome.get().and_then(Result::err).into_iter().collect())}
            <div class="listing" hidden=move || code.read().is_none() node_ref=host></div>
            {notes(page)}
        </div>
    }
    .into_any()
}

fn notes(page: Page) -> AnyView {
    let notes = part(move || {
        let mut notes = page.compiler.notes.get();
        if page.runs.run.stamp.read().as_ref().is_some_and(|stamp| stamp.source == page.desk.work.read().source) {
            notes.extend(page.runs.rows.read().first().into_iter().flat_map(|row| row.measured.notes.clone()));
        }
        notes
    });
    view! {
        <details class="slow" open hidden=move || notes.read().is_empty()>
            <summary>"Slow lines"</summary>
            {move || remarks::notes(page, notes.get())}
        </details>
    }
    .into_any()
}
