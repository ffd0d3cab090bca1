//! The bar at the top: what is open, and what can be done with it.

use super::part;
use crate::state::{Activity, Origin, Page, Storage};
use leptos::prelude::*;
use squall_shaders::GALLERY;

const THEMES: [&str; 3] = ["system", "light", "dark"];

pub fn view(page: Page) -> AnyView {
    let is_idle = part(move || page.runs.activity.get() == Activity::Idle);
    let cannot_start = move || page.compiler.has_errors.get() || !is_idle.get();
    view! {
        <header>
            <h1><img src="icon.svg" alt="" />"Squall"</h1>
            {examples(page)}
            <div class="actions">
                <button class="primary" title="Ctrl+Enter" disabled=cannot_start on:click=move |_| page.run()>"Run"</button>
                <button title="Execute again and again, each time from the last results" disabled=cannot_start on:click=move |_| page.play()>"Play"</button>
                <button disabled=move || is_idle.get() on:click=move |_| page.runs.stop()>"Stop"</button>
            </div>
            {entries(page)}
            <div class="extras">
                <button class="quiet" on:click=move |_| page.share()>"Share"</button>
                <button class="quiet" disabled=move || page.compiler.has_errors.get() on:click=move |_| page.data.export(page.job())>"Export Cargo project"</button>
                {theme()}
            </div>
        </header>
    }
    .into_any()
}

fn examples(page: Page) -> AnyView {
    let desk = page.desk;
    let option = move |key: String, title: String| {
        view! { <option value=key.clone() prop:selected=move || desk.origin.read().key() == key>{title}</option> }
    };
    let your_work = move || {
        let link = match desk.origin.get() {
            origin @ Origin::Link => Some((origin.key().into(), "Shared link".into())),
            origin @ Origin::Model => Some((origin.key().into(), desk.work.read_untracked().title.clone())),
            _ => None,
        };
        let options: Vec<_> =
            link.into_iter().chain(desk.drafts.get()).map(|(key, title)| option(key, title)).collect();
        (!options.is_empty()).then(|| view! { <optgroup label="Your work">{options}</optgroup> })
    };
    view! {
        <div class="field examples">
            <label for="example">"Example"</label>
            <select id="example" on:change=move |event| _ = desk.open(&event_target_value(&event))>
                <optgroup label="Gallery">{GALLERY.iter().map(|example| option(example.name.into(), example.title.into())).collect_view()}</optgroup>
                {your_work}
            </select>
        </div>
    }
    .into_any()
}

fn entries(page: Page) -> AnyView {
    let entries = part(move || {
        page.compiler.compiled.read().as_ref().map(|compiled| compiled.entries.clone()).unwrap_or_default()
    });
    let option = move |name: String| {
        let label = name.clone();
        view! { <option prop:selected=move || page.compiler.compiled.read().as_ref().is_some_and(|compiled| compiled.entry == name)>{label}</option> }
    };
    view! {
        <div class="field" hidden=move || { entries.read().len() < 2 }>
            <label for="entry">"Entry"</label>
            <select id="entry" on:change=move |event| page.desk.choose_entry(event_target_value(&event))>
                {move || entries.get().into_iter().map(option).collect_view()}
            </select>
        </div>
    }
    .into_any()
}

fn theme() -> AnyView {
    let apply = |theme: &str| _ = document().document_element().map(|root| root.set_attribute("data-theme", theme));
    let stored = Storage::Lasting.get("theme").unwrap_or_default();
    apply(&stored);
    let choose = move |event| {
        Storage::Lasting.set("theme", &event_target_value(&event));
        apply(&event_target_value(&event));
    };
    let titles = ["System theme", "Light", "Dark"];
    let options = THEMES
        .into_iter()
        .zip(titles)
        .map(|(theme, title)| view! { <option value=theme selected=theme == stored>{title}</option> });
    view! { <select class="quiet" aria-label="Theme" on:change=choose>{options.collect_view()}</select> }.into_any()
}
