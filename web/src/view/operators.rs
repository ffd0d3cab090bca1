//! The operators' own source, to read.

use super::widgets::{all, block, host, option, select, span};
use crate::bridge::{self, Listing, callback};
use crate::state::effect;
use leptos::prelude::*;
use squall::ops::SOURCES;

pub fn view() -> AnyView {
    let on_point = callback(|_: Vec<usize>| {});
    let (element, listing) =
        host("listing", |parent| bridge::create_listing(parent, "Rust", on_point), Listing::destroy);
    let family = RwSignal::new(SOURCES[0].0.to_owned());
    effect(move || {
        let (_, text) = SOURCES.iter().find(|(name, _)| *name == *family.read())?;
        listing.get().map(|listing| listing.show(text, None))
    });
    let options = all(SOURCES.iter().map(|(name, _)| option(*name, *name, *name == SOURCES[0].0)));
    let menu = select("family", "Family", options, move |name| family.set(name));
    block(
        "code",
        [block("tools", [menu, span("hint", "Call these from a #[graph], after `use squall::ops;`")]), element],
    )
}
