//! Generated code and schedules, line by line against their source.

use super::remarks;
use super::widgets::{block, button, checkbox, host, live, span};
use crate::bridge::{self, Listing, callback};
use crate::state::{Page, Pointed, effect, part};
use leptos::prelude::*;
use squall_runner::analysis::{Code, Language};

/// What a listing shows.
#[derive(Default)]
struct Drawn {
    text: String,
    earlier: Option<String>,
}

impl Drawn {
    fn show(&mut self, listing: &Listing, text: &str, earlier: Option<&str>) {
        if self.text != text || self.earlier.as_deref() != earlier {
            listing.show(text, earlier);
            *self = Self { text: text.into(), earlier: earlier.map(Into::into) };
        }
    }
}

pub fn view(page: Page, language: Language, title: &'static str) -> AnyView {
    let compiler = page.compiler;
    let outcome = part(move || {
        let compiled = compiler.compiled.read();
        compiled.as_ref().filter(|compiled| compiled.language == language).map(|compiled| compiled.code.clone())
    });
    let code = part(move || outcome.get().and_then(Result::ok));
    let on_point = move |lines: Vec<usize>| {
        let line = code.read_untracked().as_ref().and_then(|code| *code.source_lines.get(lines[0] - 1)?);
        page.point(line.map(|line| Pointed { lines: line..=line, in_source: false }))
    };
    let (element, listing) =
        host("listing", move |parent| bridge::create_listing(parent, title, callback(on_point)), Listing::destroy);
    // Pointing must not send the whole text to the listing again.
    let mut drawn = Drawn::default();
    effect(move || {
        let listing = listing.get()?;
        let code = code.read();
        let Some(Code { text, source_lines, earlier }) = &*code else {
            drawn.show(&listing, "", None);
            return None;
        };
        drawn.show(&listing, text, earlier.as_deref().filter(|earlier| earlier != text));
        let pointed = page.pointed.get();
        let is_lit =
            |line: &Option<usize>| pointed.as_ref().zip(*line).is_some_and(|(own, line)| own.lines.contains(&line));
        let lit: Vec<_> = (1..).zip(source_lines).filter(|(_, line)| is_lit(line)).map(|(number, _)| number).collect();
        listing.light(&lit, pointed.is_some_and(|pointed| pointed.in_source));
        Some(())
    });

    let text = move || code.get().map(|code| code.text).unwrap_or_default();
    let copy = move || {
        let text = text();
        wasm_bindgen_futures::spawn_local(async move {
            let outcome =
                bridge::copy(&text).await.map_or("The browser refused the clipboard; use Download.", |()| "Copied.");
            page.notice.set(Some(outcome.into()));
        });
    };
    let ending = match language {
        Language::Wasm => "wat".into(),
        Language::Schedule => "txt".into(),
        _ => title.to_lowercase(),
    };
    let shows_diff = move || page.desk.document.read().settings.shows_diff;
    let state = move || match (&*code.read(), compiler.baselines.before_edit().map(|baseline| baseline.occasion)) {
        _ if compiler.has_errors.get() => "The code follows once the errors are mended.".into(),
        _ if !shows_diff() => "Point at a line, here or in the source, to light its counterpart.".into(),
        (_, None) => "The source has not been edited yet.".into(),
        (Some(Code { earlier: None, .. }), _) if compiler.is_fresh.get() => {
            "The earlier source has no such code.".into()
        }
        (Some(Code { text, earlier: Some(earlier), .. }), Some(occasion)) if text == earlier => {
            format!("The edits since {occasion} have not changed this code.")
        }
        (_, Some(occasion)) => format!("The changes since {occasion}."),
    };
    let has_code = move || code.read().is_some();
    let tools = [
        live(move || span("hint", state())),
        checkbox(
            "Diff".into_any(),
            "What your edits have changed",
            move || Some(shows_diff()),
            move |is_ticked| page.desk.arrange(|settings| settings.shows_diff = is_ticked),
        ),
        button("Copy").enabled(has_code).does(copy),
        button("Download").enabled(has_code).does(move || bridge::download(&format!("kernel.{ending}"), text().into())),
    ];
    let refusal = move || Some(remarks::problem(page, None, outcome.get()?.err()?, move || compiler.sources()));
    block("code", [block("tools", tools), live(refusal), element, notes(page)])
}

fn notes(page: Page) -> AnyView {
    let notes = part(move || {
        let mut notes = page.compiler.notes.get();
        if page.runs.run.work.read().as_ref().is_some_and(|work| work.sources == page.desk.document.read().work.sources)
        {
            notes.extend(page.runs.rows.read().first().into_iter().flat_map(|row| row.measured.notes.clone()));
        }
        notes
    });
    view! {
        <details class="slow" open hidden=move || notes.read().is_empty()>
            <summary>"Slow lines"</summary>
            {live(move || remarks::notes(page, "Slow lines", notes.get(), move || page.compiler.sources()))}
        </details>
    }
    .into_any()
}
