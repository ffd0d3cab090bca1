//! The contents of the document's data files, in memory and in IndexedDB.
//!
//! A draft names a file before its contents are written, and contents go only once no draft names them. So no tab can
//! drop what another is saving.

use super::{Desk, Saving, drafts, effect, part, storage};
use crate::bridge;
use leptos::prelude::*;
use std::sync::Arc;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::spawn_local;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeping {
    Kept,
    Reading,
    /// As the files of someone else's link are.
    Missing,
    Unwritten,
    Writing,
    /// The browser's storage is full or switched off.
    Refused,
}

struct Held {
    id: String,
    contents: Option<Arc<[u8]>>,
    keeping: Keeping,
}

#[derive(Clone, Copy)]
pub struct Vault {
    desk: Desk,
    held: RwSignal<Vec<Held>>,
}

impl Vault {
    pub fn new(desk: Desk) -> Self {
        let vault = Self { desk, held: RwSignal::default() };
        let ids = part(move || Vec::from_iter(desk.document.read().work.attachments().map(|file| file.id.clone())));
        let draft = part(move || (desk.saving.get() == Saving::Saved).then(|| desk.origin.read().key().to_owned()));
        let mut earlier = None;
        effect(move || {
            desk.drafts.track();
            ids.with(|ids| vault.held.write().retain(|held| ids.contains(&held.id)));
            // While no draft named the files, another tab may have dropped them.
            if std::mem::replace(&mut earlier, draft.get()) != draft.get() {
                vault.mark_unwritten(|_| true);
            }
            vault.write();
            let is_used = move |id: String| ids.read_untracked().contains(&id) || drafts::any_uses(&id);
            bridge::drop_unused_files(Closure::<dyn Fn(String) -> bool>::new(is_used).into_js_value());
        });
        vault
    }

    /// That of the file which is the furthest from being kept, with its name.
    pub fn keeping(self) -> Option<(Keeping, String)> {
        let held = self.held.read();
        let keeping = |id: &str| held.iter().find(|held| held.id == id).map_or(Keeping::Reading, |held| held.keeping);
        self.desk.document.read().work.attachments().map(|file| (keeping(&file.id), file.name.clone())).max()
    }

    /// Gives its id, which the document must name before anything else happens.
    pub fn add(self, contents: Vec<u8>) -> String {
        let id = storage::new_id();
        self.held.write().push(Held { id: id.clone(), contents: Some(contents.into()), keeping: Keeping::Unwritten });
        id
    }

    pub async fn contents(self, id: &str) -> Option<Arc<[u8]>> {
        if let Some(held) = self.held.read_untracked().iter().find(|held| held.id == id) {
            return held.contents.clone();
        }
        let stored = bridge::stored_file(id).await.dyn_into::<js_sys::Uint8Array>().ok();
        let contents: Option<Arc<[u8]>> = stored.map(|bytes| bytes.to_vec().into());
        let keeping = if contents.is_some() { Keeping::Kept } else { Keeping::Missing };
        self.held.write().push(Held { id: id.into(), contents: contents.clone(), keeping });
        contents
    }

    pub fn try_again(self) {
        self.mark_unwritten(|keeping| keeping == Keeping::Refused);
        self.write();
    }

    fn mark_unwritten(self, applies: fn(Keeping) -> bool) {
        for held in self.held.write().iter_mut().filter(|held| held.contents.is_some() && applies(held.keeping)) {
            held.keeping = Keeping::Unwritten;
        }
    }

    fn write(self) {
        if self.desk.saving.get_untracked() != Saving::Saved {
            return;
        }
        for held in self.held.write().iter_mut().filter(|held| held.keeping == Keeping::Unwritten) {
            held.keeping = Keeping::Writing;
            let id = held.id.clone();
            let contents = held.contents.as_deref().unwrap_or_default().to_vec();
            spawn_local(async move {
                let keeping = bridge::store_file(&id, contents).await.map_or(Keeping::Refused, |()| Keeping::Kept);
                self.held.write().iter_mut().filter(|held| held.id == id).for_each(|held| held.keeping = keeping);
            });
        }
    }
}
