//! The page, a file for each part.

mod code;
mod devices;
mod graph;
mod header;
mod operators;
mod outputs;
mod parameters;
mod plot;
mod remarks;
mod source;
mod sweep;
mod table;
mod timings;

use crate::state::{Page, Progress, Tab};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use squall_runner::analysis::Language;

const TABS: [(Tab, &str); 8] = [
    (Tab::Results, "Results"),
    (Tab::Sweep, "Sweep"),
    (Tab::Graph, "Graph"),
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
            // A field that has the focus has not yet reported its change.
            document()
                .active_element()
                .map(|field| web_sys::Event::new("change").map(|change| field.dispatch_event(&change)));
            page.run();
        }
    });
    let notice = move |text: String| {
        view! { <p class="banner">{text}<button class="link" on:click=move |_| page.notice.set(None)>"Dismiss"</button></p> }
    };
    let position = Memo::new(move |_| TABS.iter().position(|(tab, _)| *tab == page.tab.get()).unwrap_or_default());
    let panel = move || {
        let (tab, title) = TABS[position.get()];
        untrack(|| match tab {
            Tab::Results => results(page),
            Tab::Sweep => sweep::view(page),
            Tab::Operators => operators::view(),
            Tab::Graph => graph::view(page),
            Tab::Code(language) => code::view(page, language, title),
        })
    };
    view! {
        {header::view(page)}
        <div role="alert">{move || page.notice.get().map(notice)}</div>
        <main>
            <section class="source" aria-label="Source">{source::view(page)}{parameters::view(page)}</section>
            <section class="output" aria-label="Output">
                {devices::view(page)}
                {tabs(page, position)}
                <div class="panel" id="panel" role="tabpanel" tabindex="0" aria-label=move || TABS[position.get()].1>{panel}</div>
            </section>
        </main>
    }
}

fn tabs(page: Page, position: Memo<usize>) -> AnyView {
    let buttons = TABS.map(|_| NodeRef::<leptos::html::Button>::new());
    let on_key = move |event: KeyboardEvent| {
        let next = match event.key().as_str() {
            "ArrowRight" => (position.get_untracked() + 1) % TABS.len(),
            "ArrowLeft" => (position.get_untracked() + TABS.len() - 1) % TABS.len(),
            "Home" => 0,
            "End" => TABS.len() - 1,
            _ => return,
        };
        event.prevent_default();
        page.tab.set(TABS[next].0);
        buttons[next].get_untracked().map(|button| button.focus());
    };
    let button = move |index: usize| {
        let (tab, title) = TABS[index];
        view! {
            <button
                role="tab"
                node_ref=buttons[index]
                aria-controls="panel"
                aria-selected=move || (position.get() == index).to_string()
                tabindex=move || if position.get() == index { 0 } else { -1 }
                on:click=move |_| page.tab.set(tab)
            >
                {title}
            </button>
        }
    };
    view! { <div role="tablist" aria-label="Views" on:keydown=on_key>{(0..TABS.len()).map(button).collect_view()}</div> }.into_any()
}

fn results(page: Page) -> AnyView {
    let invitation = "Press Run, or Ctrl+Enter, to time this on the ticked devices and check that they agree.";
    view! {
        {devices::caveats(page)}
        {progress(page, page.runs.run, invitation)}
        {move || timings::view(page.runs.rows.get())}
        {outputs::view(page)}
    }
    .into_any()
}

/// What stands above the figures of a run or a sweep.
fn progress(page: Page, progress: Progress, invitation: &'static str) -> AnyView {
    let is_stale = Memo::new(move |_| progress.stamp.read().as_ref().is_some_and(|stamp| *stamp != page.stamp()));
    view! {
        {move || progress.stamp.read().is_none().then(|| view! { <p class="empty">{invitation}</p> })}
        {move || is_stale.get().then(|| view! { <p class="notice">"The source or the parameters have changed since these figures."</p> })}
        <p class="hint" role="status">{move || progress.status.get()}</p>
        {move || remarks::problems(page, progress.failures.get())}
    }
    .into_any()
}

/// A memo, for what is cut out of something that changes more often.
fn part<T: PartialEq + Send + Sync + 'static>(cut: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    Memo::new(move |_| cut())
}

/// Three digits, or all the whole ones.
fn milliseconds(time: f64) -> String {
    format!("{time:.*}", [1.0, 10.0, 100.0].iter().filter(|limit| time < **limit).count().max(1))
}

fn grouped(number: usize) -> String {
    js_sys::Number::from(number as f64).to_locale_string("en").into()
}
