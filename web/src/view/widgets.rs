//! Small parts that every view uses. They box their closures, so that the page holds the code of each only once.

use leptos::prelude::*;
use leptos::tachys::view::keyed::keyed;
use std::sync::atomic::{AtomicUsize, Ordering};

type Shared<T> = Box<dyn Fn() -> T + Send + Sync>;

/// It is drawn again whenever a signal that it reads has changed.
pub fn live<V: IntoAny>(view: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
    fn erased(view: Shared<AnyView>) -> AnyView {
        (move || view()).into_any()
    }
    erased(Box::new(move || view().into_any()))
}

/// In `live`, it replaces what was there. Otherwise the old elements are reused, along with their focus and their scrolling.
pub fn anew(view: AnyView) -> AnyView {
    static NEXT_KEY: AtomicUsize = AtomicUsize::new(0);
    let key = NEXT_KEY.fetch_add(1, Ordering::Relaxed);
    keyed([view], move |_| key, |_, view| (|_| (), view)).into_any()
}

pub fn all(views: impl IntoIterator<Item = AnyView>) -> AnyView {
    views.into_iter().collect::<Vec<_>>().into_any()
}

pub fn paragraph(class: &'static str, text: impl Into<String>) -> AnyView {
    view! { <p class=class>{text.into()}</p> }.into_any()
}

pub fn span(class: &'static str, text: impl Into<String>) -> AnyView {
    view! { <span class=class>{text.into()}</span> }.into_any()
}

pub fn block(class: &'static str, children: impl IntoIterator<Item = AnyView>) -> AnyView {
    view! { <div class=class>{all(children)}</div> }.into_any()
}

pub struct Button {
    text: String,
    class: &'static str,
    /// What a screen reader says, if not the text.
    label: Option<String>,
    title: Option<&'static str>,
    is_enabled: Shared<bool>,
    is_pressed: Shared<Option<bool>>,
}

pub fn button(text: impl Into<String>) -> Button {
    let text = text.into();
    Button { text, class: "", label: None, title: None, is_enabled: Box::new(|| true), is_pressed: Box::new(|| None) }
}

pub fn link(text: impl Into<String>) -> Button {
    button(text).class("link")
}

impl Button {
    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn title(self, title: &'static str) -> Self {
        Self { title: Some(title), ..self }
    }

    pub fn enabled(self, is_enabled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { is_enabled: Box::new(is_enabled), ..self }
    }

    pub fn pressed(self, is_pressed: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { is_pressed: Box::new(move || Some(is_pressed())), ..self }
    }

    pub fn does(self, act: impl Fn() + 'static) -> AnyView {
        self.view(Box::new(act))
    }

    /// It is never `disabled`, which would take the keyboard's focus away from it.
    fn view(self, act: Box<dyn Fn()>) -> AnyView {
        let Self { text, class, label, title, is_enabled, is_pressed } = self;
        let is_enabled = Signal::derive(is_enabled);
        let click = move |_| {
            if is_enabled.get_untracked() {
                untrack(&act)
            }
        };
        view! {
            <button
                type="button"
                class=class
                title=title
                aria-label=label
                aria-disabled=move || (!is_enabled.get()).then_some("true")
                aria-pressed=move || is_pressed().map(|is_pressed| is_pressed.to_string())
                on:click=click
            >
                {text}
            </button>
        }
        .into_any()
    }
}

pub fn checkbox(
    content: AnyView,
    title: impl Into<String>,
    is_ticked: impl Fn() -> Option<bool> + Send + Sync + 'static,
    tick: impl Fn(bool) + 'static,
) -> AnyView {
    /// `None` is for one that cannot be ticked.
    fn erased(content: AnyView, title: String, is_ticked: Signal<Option<bool>>, tick: Box<dyn Fn(bool)>) -> AnyView {
        view! {
            <label title=title>
                <input
                    type="checkbox"
                    disabled=move || is_ticked.get().is_none()
                    prop:checked=move || is_ticked.get() == Some(true)
                    on:change=move |event| tick(event_target_checked(&event))
                />
                {content}
            </label>
        }
        .into_any()
    }
    erased(content, title.into(), Signal::derive(Box::new(is_ticked) as Shared<_>), Box::new(tick))
}

pub fn option(value: impl Into<String>, text: impl Into<String>, is_selected: bool) -> AnyView {
    view! { <option value=value.into() prop:selected=is_selected>{text.into()}</option> }.into_any()
}

/// `choose` is given an option's value.
pub fn select(id: &'static str, label: &'static str, options: AnyView, choose: impl Fn(String) + 'static) -> AnyView {
    fn erased(id: &'static str, label: &'static str, options: AnyView, choose: Box<dyn Fn(String)>) -> AnyView {
        let change = move |event| untrack(|| choose(event_target_value(&event)));
        view! { <div class=format!("field {id}")><label for=id>{label}</label><select id=id on:change=change>{options}</select></div> }
            .into_any()
    }
    erased(id, label, options, Box::new(choose))
}

/// A line of text that is passed on at every key, so that closing the page loses none.
pub struct Field {
    pub id: String,
    pub class: &'static str,
    pub label: String,
    pub placeholder: String,
    pub text: Shared<String>,
    pub on_key: Box<dyn Fn(String)>,
    /// On Enter, and on leaving it changed.
    pub on_finish: Box<dyn Fn()>,
}

impl Field {
    pub fn view(self) -> AnyView {
        let Self { id, class, label, placeholder, text, on_key, on_finish } = self;
        // What the page makes of half a word must not be written over it.
        let being_typed = RwSignal::new(None::<String>);
        let input = move |event| {
            being_typed.set(Some(event_target_value(&event)));
            untrack(|| on_key(event_target_value(&event)));
        };
        let finish = move |_| {
            being_typed.try_set(None);
            untrack(&on_finish);
        };
        view! {
            <input
                type="text"
                id=id
                class=class
                aria-label=label
                placeholder=placeholder
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
                prop:value=move || being_typed.get().unwrap_or_else(&text)
                on:input=input
                on:change=finish
                on:blur=move |_| _ = being_typed.try_set(None)
            />
        }
        .into_any()
    }
}

/// `ts/page.ts` takes the files from there.
pub fn chooser(text: &'static str, label: String, takes_several: bool) -> AnyView {
    view! { <label class="file">{text}<input type="file" multiple=takes_several aria-label=label /></label> }.into_any()
}

/// An element for one of the parts in `ts/`, which `create` makes once it is on the page.
pub fn host<T: Clone + 'static>(
    class: &'static str,
    create: impl FnOnce(&web_sys::HtmlDivElement) -> T + 'static,
    destroy: fn(&T),
) -> (AnyView, RwSignal<Option<T>, LocalStorage>) {
    let element = NodeRef::<leptos::html::Div>::new();
    let made = RwSignal::new_local(None::<T>);
    element.on_load(move |element| made.set(Some(create(&element))));
    on_cleanup(move || made.try_get_untracked().flatten().iter().for_each(destroy));
    (view! { <div class=class node_ref=element></div> }.into_any(), made)
}

/// Its rows each start with their heading.
pub fn table(caption: &'static str, headings: Vec<String>, rows: Vec<(AnyView, AnyView)>) -> AnyView {
    let headings = headings.into_iter().map(|heading| view! { <th scope="col">{heading}</th> });
    let rows = rows.into_iter().map(|(heading, cells)| view! { <tr><th scope="row">{heading}</th>{cells}</tr> });
    view! {
        <div class="wide" tabindex="0">
            <table class="timings">
                <caption>{caption}</caption>
                <thead><tr>{headings.collect_view()}</tr></thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

pub fn cell(class: &'static str, text: String) -> AnyView {
    view! { <td class=class>{text}</td> }.into_any()
}
