//! The devices that are ticked. They belong to the browser, whatever document is open.

use super::Storage;
use leptos::prelude::*;
use squall_runner::offer::Offer;

const USUAL: &str = "cpu webgpu native/cpu native/webgpu native/cuda";

#[derive(Clone, Copy)]
pub struct Ticks {
    pub keys: RwSignal<Vec<String>>,
}

impl Ticks {
    pub fn new() -> Self {
        let stored = Storage::Lasting.get("devices").unwrap_or(USUAL.into());
        Self { keys: RwSignal::new(stored.split_whitespace().map(Into::into).collect()) }
    }

    pub fn has(self, device: &Offer) -> bool {
        self.keys.read().contains(&device.key())
    }

    pub fn set(self, key: String, is_ticked: bool) {
        let mut keys = self.keys.write();
        keys.retain(|other| *other != key);
        keys.extend(is_ticked.then_some(key));
        Storage::Lasting.set("devices", &keys.join(" "));
    }
}
