//! The devices to tick, and what a reader must know about them.

use super::widgets::{all, block, checkbox, live, option, select, span};
use crate::protocol::Row;
use crate::state::{Action, Page, part};
use leptos::prelude::*;
use squall_runner::offer::Offer;

pub fn tag(applies: bool, text: &'static str) -> AnyView {
    all(applies.then(|| all([" ".into_any(), span("tag", text)])))
}

pub fn view(page: Page) -> AnyView {
    let device = move |offer: Offer| {
        let tags = [tag(offer.is_software, "software"), tag(offer.is_missing, "not available")];
        let content = all([offer.label.clone().into_any()].into_iter().chain(tags));
        let key = offer.key();
        let description = offer.description.clone();
        let is_ticked = move || (!offer.is_missing).then(|| page.ticks.has(&offer));
        checkbox(content, description, is_ticked, move |is_ticked| page.ticks.set(key.clone(), is_ticked))
    };
    let exact = checkbox(
        "Exact arithmetic".into_any(),
        "No float operations are fused or regrouped, which may be slower",
        move || Some(page.desk.document.read().work.exact),
        move |is_ticked| {
            page.desk.choose(|work| work.exact = is_ticked);
            page.ask_for(Action::TakeUpArguments);
        },
    );
    let offers = part(move || page.runs.offers.get());
    view! { <div class="devices" role="group" aria-label="Devices">{live(move || all(offers.get().into_iter().map(device)))}{exact}</div> }
        .into_any()
}

/// A menu of the devices that finished the last run, and the row of the one chosen.
pub fn choice(page: Page) -> (AnyView, Signal<Option<Row>>) {
    let chosen = RwSignal::new(String::new());
    let finished = move || page.runs.rows.get().into_iter().filter(|row| row.measured.failure.is_none());
    let rank = move |Row { device, .. }: &Row| (device.label != *chosen.read(), device.is_checker(), device.is_cpu());
    let shown = Signal::derive(move || finished().min_by_key(rank));
    let menu = move || {
        let shown = shown.get()?.device.label;
        let options = finished().map(|Row { device, .. }| option(&device.label, &device.label, device.label == shown));
        Some(block("tools", [select("device", "Device", all(options), move |label| chosen.set(label))]))
    };
    (live(menu), shown)
}

pub fn caveats(page: Page) -> AnyView {
    let caveat = move || {
        let offers = page.runs.offers.read();
        let missing = offers.iter().filter(|offer| offer.is_missing && !offer.is_native);
        let missing = missing.map(|offer| format!("{}. Kernels still run on the other devices.", offer.description));
        let software = offers.iter().filter(|offer| offer.is_software && page.ticks.has(offer));
        let software = match software.map(|offer| offer.label.as_str()).collect::<Vec<_>>()[..] {
            [] => None,
            [one] => {
                Some(format!("{one} is a software adapter here. It checks results, but its times are not a GPU's."))
            }
            ref all => Some(format!(
                "{} are software adapters here. They check results, but their times are not a GPU's.",
                all.join(" and ")
            )),
        };
        missing.chain(software).collect::<Vec<_>>().join(" ")
    };
    let text = part(caveat);
    view! { <p class="notice" role="note" hidden=move || text.read().is_empty()>{move || text.get()}</p> }.into_any()
}
