//! What the browser keeps for the page: its storage and its address.

use leptos::prelude::window;
use wasm_bindgen::JsValue;

const PREFIX: &str = "squall/";

/// A browser may refuse either; then nothing is found, and nothing can be kept.
#[derive(Clone, Copy)]
pub enum Storage {
    Lasting,
    ThisTab,
}

impl Storage {
    fn open(self) -> Option<web_sys::Storage> {
        match self {
            Self::Lasting => window().local_storage().ok()?,
            Self::ThisTab => window().session_storage().ok()?,
        }
    }

    pub fn get(self, key: &str) -> Option<String> {
        self.open()?.get_item(&format!("{PREFIX}{key}")).ok()?
    }

    /// Returns whether it is kept.
    pub fn set(self, key: &str, value: &str) -> bool {
        self.open().is_some_and(|storage| storage.set_item(&format!("{PREFIX}{key}"), value).is_ok())
    }

    pub fn remove(self, key: &str) {
        self.open().map(|storage| storage.remove_item(&format!("{PREFIX}{key}")));
    }

    pub fn keys(self) -> Vec<String> {
        let Some(storage) = self.open() else { return Vec::new() };
        let key = |index| Some(storage.key(index).ok()??.strip_prefix(PREFIX)?.to_owned());
        (0..storage.length().unwrap_or(0)).filter_map(key).collect()
    }
}

/// A name that no other tab will make, and that sorts after the earlier ones.
pub fn new_id() -> String {
    format!("{}-{:08x}", js_sys::Date::now(), (js_sys::Math::random() * 4e9) as u32)
}

/// The name and the port that the page was opened at. A browser keeps separate storage for each.
pub fn host() -> String {
    window().location().host().unwrap_or_default()
}

pub fn is_on_this_machine() -> bool {
    ["127.0.0.1", "localhost"].contains(&window().location().hostname().unwrap_or_default().as_str())
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').into()
}

/// Drops the query, adds nothing to the history, and loads nothing.
pub fn set_address(fragment: Option<&str>) {
    let path = window().location().pathname().unwrap_or_default();
    let address = fragment.map_or(path.clone(), |fragment| format!("{path}#{fragment}"));
    window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&address))).ok();
}

/// The server's. It moves from the address to the tab's storage, so that no share link holds it.
pub fn token() -> Option<String> {
    let query = window().location().search().unwrap_or_default();
    let Some(token) = query.strip_prefix("?token=") else { return Storage::ThisTab.get("token") };
    Storage::ThisTab.set("token", token);
    set_address(Some(fragment()).filter(|fragment| !fragment.is_empty()).as_deref());
    Some(token.into())
}
