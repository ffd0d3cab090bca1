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

/// Writes a module's file into the text, in the place of its `mod name;`, so that drafts and links hold it too.
pub fn take_module(page: Page, module: String, file: web_sys::File) {
    wasm_bindgen_futures::spawn_local(async move {
        let items = wasm_bindgen_futures::JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
        let source = page.desk.work.read_untracked().source.clone();
        let declaration = format!("mod {module};");
        let is_in_code = |start: &usize| !source[..*start].rsplit('\n').next().is_some_and(|line| line.contains("//"));
        let start = source.match_indices(&declaration).map(|(start, _)| start).find(is_in_code);
        match (items, start) {
            (Some(items), Some(start)) => {
                let end = source[..start + declaration.len()].encode_utf16().count();
                page.with_editor(|editor| editor.replace(end - 1, end, &format!(" {{\n{}\n}}", items.trim_end())));
            }
            (None, _) => page.notice.set(Some(format!("{module}.rs cannot be read."))),
            (_, None) => {
                page.notice.set(Some(format!("Write `{declaration}` where {module}.rs belongs, and drop it again.")))
            }
        }
    });
}
