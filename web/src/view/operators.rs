//! The operators' own source, to read.

use crate::bridge::{self, Listing, callback};
use leptos::prelude::*;
use squall::ops::SOURCES;

pub fn view() -> AnyView {
    let host = NodeRef::<leptos::html::Div>::new();
    let listing = RwSignal::new_local(None::<Listing>);
    let family = RwSignal::new(SOURCES[0].0.to_owned());
    host.on_load(move |host| listing.set(Some(bridge::create_listing(&host, "Rust", callback(|_: usize| {})))));
    on_cleanup(move || _ = listing.try_get_untracked().flatten().map(|listing| listing.destroy()));
    Effect::new(move |_| {
        let (_, text) = SOURCES.iter().find(|(name, _)| *name == *family.read())?;
        listing.get().map(|listing| listing.show(text, None))
    });
    view! {
        <div class="code">
            <div class="tools">
                <label>"Family"<select on:change=move |event| family.set(event_target_value(&event))>{SOURCES.iter().map(|(name, _)| view! { <option>{*name}</option> }).collect_view()}</select></label>
                <span class="hint">"Call these from a #[graph], after "<code>"use squall::ops;"</code></span>
            </div>
            <div class="listing" node_ref=host></div>
        </div>
    }
    .into_any()
}
