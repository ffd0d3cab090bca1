//! The line above the editor: where the document came from, and whether it is saved.

use super::widgets::{Field, all, anew, link, live, paragraph, span};
use crate::bridge;
use crate::state::{Keeping, Origin, Page, Saving, confirm, part, storage};
use leptos::prelude::*;

/// Where `squall` opens the page unless it is told otherwise.
const USUAL_HOST: &str = "127.0.0.1:8642";

pub fn view(page: Page) -> AnyView {
    let about = move || {
        anew(match page.desk.origin.get() {
            Origin::Example(example) => span("", example.notice),
            Origin::Link => untrack(|| shared(page)),
            Origin::Draft(_) => untrack(|| draft(page)),
        })
    };
    let is_elsewhere = storage::is_on_this_machine() && storage::host() != USUAL_HOST;
    let elsewhere = move || {
        let here = storage::host();
        let text =
            format!("A browser keeps drafts apart by address: any made at {USUAL_HOST} are not listed at {here}.");
        (is_elsewhere && page.desk.drafts.read().is_empty()).then(|| paragraph("elsewhere", text))
    };
    view! { <div class="about">{live(about)}</div>{live(elsewhere)} }.into_any()
}

fn shared(page: Page) -> AnyView {
    let senders = move || {
        let offers = page.runs.offers.read();
        let keys = &page.desk.document.read().devices;
        let label =
            |key: &String| offers.iter().find(|own| own.key() == *key && !own.is_missing).map(|own| own.label.clone());
        let labels: Vec<_> = keys.iter().filter_map(label).collect();
        (!labels.is_empty()).then(|| format!(" Of your devices, its sender had ticked {}.", labels.join(", ")))
    };
    live(move || {
        span("", format!("This came from a link. Nothing runs until you say so.{}", senders().unwrap_or_default()))
    })
}

fn draft(page: Page) -> AnyView {
    let desk = page.desk;
    let name = Field {
        id: "title".into(),
        class: "title",
        label: "Draft name".into(),
        placeholder: "Untitled".into(),
        text: Box::new(move || desk.document.read().title.clone()),
        on_key: Box::new(move |title| desk.rename(title)),
        on_finish: Box::new(|| ()),
    };
    let delete = move || {
        if confirm("Delete this draft and its data files for good?") {
            desk.delete();
            bridge::focus("example");
        }
    };
    view! { {name.view()}<span class="saving" role="status">{saving(page)}</span>{link("Delete draft").does(delete)} }
        .into_any()
}

fn saving(page: Page) -> AnyView {
    let Page { desk, vault, .. } = page;
    let file = part(move || vault.keeping().filter(|(keeping, _)| *keeping != Keeping::Kept));
    let are_files_arriving = part(move || page.arrivals.are_pending());
    let state = part(move || desk.saving.get());
    let save = move || {
        desk.save();
        vault.try_again();
    };
    let full = "the browser's storage is full or switched off.";
    live(move || {
        let warning = |text: String, remedy: AnyView| all([span("bad", text + " "), remedy]);
        match (state.get(), file.get()) {
            (Saving::Refused, _) => {
                warning(format!("Not saved: {full} Share or Export keeps your work."), link("Try again").does(save))
            }
            (Saving::Overtaken, _) => warning(
                "Another tab has changed this draft, so an edit here makes a copy.".into(),
                link("Show its version").does(move || _ = desk.open(desk.origin.get().key())),
            ),
            (Saving::Deleted, _) => warning("Another tab has deleted this draft.".into(), link("Keep it").does(save)),
            (_, Some((Keeping::Refused, name))) => {
                warning(format!("{name} is not saved: {full}"), link("Try again").does(save))
            }
            (_, Some((Keeping::Missing, name))) => span("bad", format!("This browser does not have {name}.")),
            (_, Some((Keeping::Reading, name))) => span("", format!("Reading {name}…")),
            (_, Some((_, name))) => span("", format!("Saving {name}…")),
            _ if are_files_arriving.get() => span("", "Reading…"),
            _ => span("", "Saved in this browser."),
        }
    })
}
