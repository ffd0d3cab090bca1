//! The bar at the top: what is open, and what can be done with it.

use super::widgets::{all, anew, block, button, chooser, live, option, select};
use crate::bridge;
use crate::state::{Action, Origin, Page, Storage, part, storage};
use leptos::prelude::*;
use squall_runner::document::Document;
use squall_shaders::GALLERY;

const THEMES: [(&str, &str); 3] = [("system", "System theme"), ("light", "Light"), ("dark", "Dark")];
const BLANK: &str = "use squall::prelude::*;\n\n#[kernel]\npub fn compute() {\n    \n}\n";

pub fn view(page: Page) -> AnyView {
    let is_busy = part(move || page.is_busy());
    let is_sound = move || !page.compiler.has_errors.get();
    let start = move |text, action: Action| {
        (button(text).enabled(move || is_sound() && !is_busy.get()), move || page.ask_for(action.clone()))
    };
    let (run, on_run) = start("Run", Action::Run);
    let (play, on_play) = start("Play", Action::Play);
    let has_frame = part(move || page.runs.last_frame.read().is_some());
    let resume = move || {
        let (resume, on_resume) = start("Resume", Action::Resume);
        has_frame.get().then(|| resume.title("Play on from the last frame").does(on_resume))
    };
    let actions = [
        run.class("primary").title("Ctrl+Enter").does(on_run),
        play.title("Execute again and again, each time from the last results").does(on_play),
        button("Stop").enabled(move || is_busy.get()).does(move || page.stop()),
        live(resume),
    ];
    let blank = move || {
        if page.may_leave() {
            page.desk.open_new(Document::new("Untitled", BLANK));
            bridge::focus("editor");
        }
    };
    let extras = [
        button("New").class("quiet").title("A blank draft").does(blank),
        chooser("Open…", "Open source files, data or a model".into(), true),
        button("Share").class("quiet").does(move || page.share()),
        button("Export Cargo project").class("quiet").enabled(is_sound).does(move || page.ask_for(Action::Export)),
        theme(),
    ];
    view! {
        <header>
            <h1><img src="icon.svg" alt="" />"Squall"</h1>
            {examples(page)}
            {block("actions", actions)}
            {entries(page)}
            {block("extras", extras)}
        </header>
    }
    .into_any()
}

fn examples(page: Page) -> AnyView {
    let desk = page.desk;
    let options = move || {
        let origin = desk.origin.get();
        let open = origin.key();
        let drafts = desk.drafts.get();
        let unlisted = match origin {
            Origin::Link => Some("Shared link".into()),
            Origin::Draft(_) if drafts.iter().all(|draft| draft.key != open) => {
                Some(format!("{} (not saved)", desk.document.read_untracked().title))
            }
            _ => None,
        };
        let listed = drafts.iter().map(|draft| {
            option(&draft.key, if draft.title.trim().is_empty() { "Untitled" } else { &draft.title }, draft.key == open)
        });
        let own = all(unlisted.map(|title| option(open, title, true)).into_iter().chain(listed));
        let gallery = all(GALLERY.iter().map(|example| option(example.name, example.title, example.name == open)));
        let heading = format!("{} drafts at {}", if drafts.is_empty() { "No" } else { "Your" }, storage::host());
        anew(
            view! { <optgroup label=heading>{own}</optgroup><optgroup label="Gallery">{gallery}</optgroup> }.into_any(),
        )
    };
    select("example", "Example", live(options), move |key| {
        if !page.may_leave() || !desk.open(&key) {
            // The menu goes back to what is open.
            desk.origin.notify();
        }
    })
}

fn entries(page: Page) -> AnyView {
    let compiled = page.compiler.compiled;
    let entries = part(move || compiled.read().as_ref().map(|own| (own.entries.clone(), own.entry.clone())));
    live(move || {
        let (names, chosen) = entries.get().filter(|(names, _)| names.len() > 1)?;
        let options = all(names.iter().map(|name| option(name, name, *name == chosen)));
        Some(select("entry", "Entry", options, move |name| page.desk.choose(|work| work.entry = Some(name))))
    })
}

fn theme() -> AnyView {
    let apply = |theme: &str| _ = document().document_element().map(|root| root.set_attribute("data-theme", theme));
    let stored = Storage::Lasting.get("theme").unwrap_or(THEMES[0].0.into());
    apply(&stored);
    select("theme", "Theme", all(THEMES.map(|(theme, title)| option(theme, title, theme == stored))), move |theme| {
        Storage::Lasting.set("theme", &theme);
        apply(&theme);
    })
}
