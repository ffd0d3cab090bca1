//! The editor, with what to notice above it and its problems below.

use super::remarks;
use crate::bridge::{self, callback, json};
use crate::state::{Origin, Page, Tab};
use leptos::prelude::*;

pub fn view(page: Page) -> AnyView {
    let Page { desk, compiler, editor, .. } = page;
    let host = NodeRef::<leptos::html::Div>::new();
    host.on_load(move |host| {
        let on_change = callback(move |text: String| {
            // The compiler starts at once, and works while the text is saved and drawn.
            desk.work.write().source = text;
            compiler.ask();
            desk.edit(|_| ());
        });
        editor.set(Some(bridge::create_editor(&host, on_change, callback(move |line| page.point(line, true)))));
    });
    Effect::new(move || {
        desk.opened.track();
        if let Some(editor) = editor.get() {
            let text = editor.open(&desk.work.read_untracked().source);
            desk.work.write().source = text;
        }
    });
    Effect::new(move |_| editor.get().map(|editor| editor.underline(&json(&*compiler.problems.read()))));
    Effect::new(move |_| editor.get().zip(compiler.glossary.get()).map(|(editor, terms)| editor.teach(&terms)));
    Effect::new(move || {
        let pointed = page.pointed.get().filter(|_| matches!(page.tab.get(), Tab::Code(_)));
        let (lines, scroll) = pointed.map(|pointed| (vec![pointed.line], !pointed.in_source)).unwrap_or_default();
        page.with_editor(|editor| editor.light(&lines, scroll));
    });
    let delete = move |_| {
        if window().confirm_with_message("Delete this draft for good?").unwrap_or(false) {
            desk.delete();
        }
    };
    let about = move || match desk.origin.get() {
        Origin::Example(example) => example.notice.into_any(),
        Origin::Link => {
            "This came from a link. Nothing runs until you say so, and your own work is in the menu above.".into_any()
        }
        Origin::Model => "Your model, as calls of operators. Its weights last until the page is closed.".into_any(),
        Origin::Draft(_) => {
            view! { "Saved in this browser as you type."<button class="link" on:click=delete>"Delete draft"</button> }
                .into_any()
        }
    };
    view! {
        <p class="about">{about}</p>
        <div class="editor" node_ref=host></div>
        <div class="problems" aria-live="polite">{move || remarks::problems(page, compiler.problems.get())}</div>
    }
    .into_any()
}
