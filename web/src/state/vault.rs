//! The contents of the document's data files, in memory and in IndexedDB.
//!
//! A draft names a file before its contents are written, and contents go only once no draft names them. So no tab can
//! drop what another is saving.

use super::{Desk, Notice, Saving, drafts, effect, on_change, part};
use crate::bridge;
use leptos::prelude::*;
use squall_runner::document::Attachment;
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
    /// Those of the document's files.
    pub ids: Memo<Vec<String>>,
    desk: Desk,
    held: RwSignal<Vec<Held>>,
    /// How many are being written, also for a document that has been left since.
    writes: StoredValue<u32>,
    notice: Notice,
}

impl Vault {
    pub fn new(desk: Desk, notice: Notice) -> Self {
        let ids = part(move || Vec::from_iter(desk.document.read().work.attachments().map(|file| file.id.clone())));
        let vault = Self { ids, desk, held: RwSignal::default(), writes: StoredValue::new(0), notice };
        let saved_as = part(move || (desk.saving.get() == Saving::Saved).then(|| desk.origin.read().key().to_owned()));
        on_change(
            move || ids.with(|_| ()),
            move || {
                vault.held.write().retain(|held| ids.read().contains(&held.id));
                vault.write(|keeping| keeping == Keeping::Unwritten);
            },
        );
        // While no draft of this tab's named the files, another tab may have dropped them.
        on_change(move || saved_as.with(|_| ()), move || vault.write(|keeping| keeping != Keeping::Writing));
        effect(move || {
            desk.drafts.track();
            ids.with(|_| ());
            let is_used = move |id: String| ids.read_untracked().contains(&id) || drafts::any_uses(&id);
            bridge::drop_unused_files(Closure::<dyn Fn(String) -> bool>::new(is_used).into_js_value());
        });
        vault
    }

    pub fn is_writing(self) -> bool {
        self.writes.get_value() > 0
    }

    /// That of the file which is the furthest from being kept, with its name.
    pub fn keeping(self) -> Option<(Keeping, String)> {
        let held = self.held.read();
        let keeping = |id: &str| held.iter().find(|held| held.id == id).map_or(Keeping::Reading, |held| held.keeping);
        self.desk.document.read().work.attachments().map(|file| (keeping(&file.id), file.shown_name().to_owned())).max()
    }

    /// The document must name the id before anything else happens.
    pub fn add(self, id: String, contents: Vec<u8>) {
        self.held.write().push(Held { id, contents: Some(contents.into()), keeping: Keeping::Unwritten });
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
        self.write(|keeping| keeping == Keeping::Refused);
    }

    /// Those of the document's files that are in such a state, if its draft names them.
    fn write(self, is_due: fn(Keeping) -> bool) {
        if self.desk.saving.get_untracked() != Saving::Saved {
            return;
        }
        let work = &self.desk.document.read_untracked().work;
        for held in self.held.write().iter_mut().filter(|held| is_due(held.keeping)) {
            if let Some((file, contents)) =
                work.attachments().find(|file| file.id == held.id).zip(held.contents.as_ref())
            {
                held.keeping = Keeping::Writing;
                *self.writes.write_value() += 1;
                spawn_local(self.store(file.clone(), contents.to_vec()));
            }
        }
    }

    async fn store(self, file: Attachment, contents: Vec<u8>) {
        let keeping = bridge::store_file(&file.id, contents).await.map_or(Keeping::Refused, |()| Keeping::Kept);
        *self.writes.write_value() -= 1;
        match self.held.write().iter_mut().find(|held| held.id == file.id) {
            Some(held) => held.keeping = keeping,
            None if keeping == Keeping::Refused => {
                let name = file.shown_name();
                self.notice.set(Some(format!(
                    "{name} was not saved with the draft that you left: the browser's storage is full."
                )))
            }
            None => {}
        }
    }
}
