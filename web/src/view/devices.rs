//! The devices to tick, and what a reader must know about them.

use crate::state::Page;
use leptos::prelude::*;
use squall_runner::job::Offer;

pub fn tag(applies: bool, text: &'static str) -> AnyView {
    applies.then(|| view! { " "<span class="tag">{text}</span> }).into_any()
}

pub fn view(page: Page) -> AnyView {
    let checkbox = move |offer: Offer| {
        let key = offer.key();
        let checked_key = offer.key();
        view! {
            <label title=offer.description>
                <input
                    type="checkbox"
                    disabled=offer.is_missing
                    prop:checked=move || !offer.is_missing && page.desk.work.read().devices.contains(&checked_key)
                    on:change=move |event| page.desk.tick(key.clone(), event_target_checked(&event))
                />
                {offer.label}
                {tag(offer.is_software, "software")}
                {tag(offer.is_missing, "not available")}
            </label>
        }
    };
    view! {
        <div class="devices" role="group" aria-label="Devices">
            <For each=move || page.runs.offers.get() key=Offer::clone children=checkbox />
        </div>
    }
    .into_any()
}

pub fn caveats(page: Page) -> AnyView {
    let caveat = move || {
        let offers = page.runs.offers.read();
        let work = page.desk.work.read();
        let missing = offers.iter().filter(|offer| offer.is_missing && !offer.is_native);
        let missing = missing.map(|offer| format!("{}. Kernels still run on the other devices.", offer.description));
        let software = offers.iter().filter(|offer| offer.is_software && work.devices.contains(&offer.key()));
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
    let text = super::part(caveat);
    view! { <p class="notice" role="note" hidden=move || text.read().is_empty()>{move || text.get()}</p> }.into_any()
}
