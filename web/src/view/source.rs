//! The editor, with the document's files above it and its problems below.

use super::remarks;
use super::widgets::{all, block, button, host, link, live, span};
use crate::bridge::{self, Editor, callback, json};
use crate::state::{Page, Pointed, confirm, effect, part};
use leptos::prelude::*;
use squall_runner::settings::Tab;
use squall_runner::sources::ROOT;

pub fn view(page: Page) -> AnyView {
    let Page { desk, compiler, editor, .. } = page;
    let open_file = part(move || desk.open_file());
    let on_change = callback(move |text: String| {
        let path = open_file.get_untracked();
        desk.edit(|work| work.sources.set(&path, &text));
        // The compiler starts at once, and works while the text is drawn.
        compiler.ask();
    });
    let on_point = move |lines: Vec<usize>| page.point(Some(Pointed { lines: lines[0]..=lines[1], in_source: true }));
    let create = move |parent: &web_sys::HtmlDivElement| {
        editor.set(Some(bridge::create_editor(parent, on_change, callback(on_point))))
    };
    let (element, _) = host("editor", create, |()| {});
    let mut shown = None;
    effect(move || {
        let opening = desk.openings.get();
        let path = open_file.get();
        let editor = editor.get()?;
        if shown.replace(opening) != Some(opening) {
            editor.forget();
        }
        page.show_file(&path);
        Some(())
    });
    effect(move || {
        let problems = compiler.problems.read();
        let own: Vec<_> = problems
            .iter()
            .filter(|own| own.place.as_ref().is_some_and(|place| place.file == *open_file.read()))
            .collect();
        // Otherwise the editor moves the old marks along with the text.
        let is_fresh = compiler.is_fresh.get();
        editor.get().filter(|_| is_fresh).map(|editor| editor.underline(&json(&own)))
    });
    effect(move || editor.get().zip(compiler.glossary.get()).map(|(editor, terms)| editor.teach(&terms)));
    effect(move || {
        let pointed = page.pointed.get().filter(|_| matches!(page.tab.get(), Tab::Code(_)));
        let lines = Vec::from_iter(pointed.as_ref().map(|pointed| *pointed.lines.start()));
        page.with_editor(|editor: &Editor| editor.light(&lines, pointed.is_some_and(|pointed| !pointed.in_source)));
    });
    let problem = move |problem| remarks::problem(page, None, problem, move || compiler.sources());
    view! {
        {files(page, open_file)}
        {element}
        <div class="problems" aria-live="polite">{live(move || all(compiler.problems.get().into_iter().map(problem)))}</div>
    }
    .into_any()
}

fn files(page: Page, open_file: Memo<String>) -> AnyView {
    let paths = part(move || Vec::from_iter(page.desk.document.read().work.sources.paths().map(String::from)));
    let tab = move |path: String| {
        let own = path.clone();
        button(&path).pressed(move || *open_file.read() == own).does(move || page.show_file(&path))
    };
    let remove = move || {
        let path = open_file.get();
        if confirm(&format!("Remove {path} from this draft for good?")) {
            page.desk.edit(|work| work.sources.remove(&path));
            bridge::focus("editor");
        }
    };
    block(
        "files",
        [
            live(move || block("looks", paths.get().into_iter().map(tab))),
            link("Add module").does(move || add_module(page)),
            live(move || (*open_file.read() != ROOT).then(|| link("Remove module").does(remove))),
            span("hint", "Escape and then Tab leaves the editor."),
        ],
    )
}

fn add_module(page: Page) {
    let Ok(Some(answer)) = window().prompt_with_message("The module's name, as in `mod terms;`") else { return };
    let name = answer.trim().trim_end_matches(".rs");
    let sources = page.desk.document.read().work.sources.clone();
    let is_name = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let declared = sources.place_for(&format!("{name}.rs"));
    let path = declared.clone().unwrap_or(format!("{name}.rs"));
    if !is_name || sources.has(&path) {
        return page.notice.set(Some(format!("`{name}` is taken, or is no name for a module.")));
    }
    if declared.is_none() {
        page.notice.set(Some(format!("To use {path}, write `mod {name};` in {ROOT}.")));
    }
    page.desk.edit(|work| work.sources.set(&path, ""));
    page.show_file(&path);
    bridge::focus("editor");
}
