//! The page, a file for each part.

mod agreement;
mod checks;
mod code;
mod devices;
mod draft;
mod graph;
mod header;
mod operators;
mod output;
mod parameters;
mod picture;
mod plot;
mod progress;
mod remarks;
mod source;
mod sweep;
mod table;
mod timings;
mod widgets;
mod zoom;

use crate::bridge;
use crate::state::{Action, Page, part};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use squall_runner::analysis::Language;
use squall_runner::settings::Tab;
use widgets::{all, link, live};

const TABS: [(Tab, &str); 10] = [
    (Tab::Results, "Results"),
    (Tab::Sweep, "Sweep"),
    (Tab::Graph, "Graph"),
    (Tab::Checks, "Checks"),
    (Tab::Code(Language::Schedule), "Schedule"),
    (Tab::Code(Language::Wgsl), "WGSL"),
    (Tab::Code(Language::Ptx), "PTX"),
    (Tab::Code(Language::Wasm), "Wasm"),
    (Tab::Code(Language::Ir), "IR"),
    (Tab::Operators, "Ops"),
];

pub fn app(page: Page) -> impl IntoView {
    window_event_listener(leptos::ev::keydown, move |event| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            page.ask_for(Action::Run);
        }
    });
    let notice =
        move |text: String| view! { <p class="banner">{text}{link("Dismiss").does(move || page.notice.set(None))}</p> };
    let position = part(move || TABS.iter().position(|(tab, _)| *tab == page.tab.get()).unwrap_or_default());
    let panel = move || {
        let (tab, title) = TABS[position.get()];
        let panel = untrack(|| match tab {
            Tab::Results => results(page),
            Tab::Sweep => sweep::view(page),
            Tab::Graph => graph::view(page),
            Tab::Checks => checks::view(page),
            Tab::Code(language) => code::view(page, language, title),
            Tab::Operators => operators::view(),
        });
        widgets::anew(panel)
    };
    view! {
        {header::view(page)}
        <div role="alert">{live(move || page.notice.get().map(notice))}</div>
        <main>
            <section class="source" aria-label="Source">{draft::view(page)}{source::view(page)}{parameters::view(page)}</section>
            <section class="output" aria-label="Output">
                {devices::view(page)}
                {tabs(page, position)}
                <div class="panel" id="panel" role="tabpanel" tabindex="0" aria-label=move || TABS[position.get()].1>{live(panel)}</div>
            </section>
        </main>
    }
}

fn tabs(page: Page, position: Memo<usize>) -> AnyView {
    let choose = move |index: usize| page.desk.arrange(|settings| settings.tab = TABS[index].0);
    let on_key = move |event: KeyboardEvent| {
        let next = match event.key().as_str() {
            "ArrowRight" => (position.get_untracked() + 1) % TABS.len(),
            "ArrowLeft" => (position.get_untracked() + TABS.len() - 1) % TABS.len(),
            "Home" => 0,
            "End" => TABS.len() - 1,
            _ => return,
        };
        event.prevent_default();
        choose(next);
        bridge::focus(&format!("tab-{next}"));
    };
    let button = move |index: usize| {
        view! {
            <button
                role="tab"
                id=format!("tab-{index}")
                aria-controls="panel"
                aria-selected=move || (position.get() == index).to_string()
                tabindex=move || if position.get() == index { 0 } else { -1 }
                on:click=move |_| choose(index)
            >
                {TABS[index].1}
            </button>
        }
    };
    view! { <div role="tablist" aria-label="Views" on:keydown=on_key>{(0..TABS.len()).map(button).collect_view()}</div> }.into_any()
}

fn results(page: Page) -> AnyView {
    let invitation = "Press Run, or Ctrl+Enter, to time this on the ticked devices and check that they agree.";
    all([
        devices::caveats(page),
        progress::view(page, page.runs.run, invitation),
        live(move || timings::view(page, page.runs.rows.get())),
        output::view(page),
    ])
}

/// Three digits, or all the whole ones.
fn milliseconds(time: f64) -> String {
    format!("{time:.*}", [1.0, 10.0, 100.0].iter().filter(|limit| time < **limit).count().max(1))
}

/// The first with each key, in their order.
fn distinct<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut firsts = Vec::new();
    for item in items {
        if firsts.iter().all(|first| key(first) != key(&item)) {
            firsts.push(item);
        }
    }
    firsts
}
