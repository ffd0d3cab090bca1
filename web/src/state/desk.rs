//! The document on show, and the draft that keeps it. No tab overwrites or deletes a version that it has not shown.

use super::Notice;
use super::drafts::{self, Listed, Stored};
use super::storage::{self, Storage};
use leptos::prelude::*;
use squall_runner::document::{Argument, Document, Work};
use squall_runner::settings::Settings;
use squall_runner::sources::ROOT;
use squall_shaders::{Example, GALLERY};

#[derive(Clone)]
pub enum Origin {
    Example(&'static Example),
    Link,
    /// With its key.
    Draft(String),
}

impl Origin {
    pub fn key(&self) -> &str {
        match self {
            Self::Example(example) => example.name,
            Self::Link => "link",
            Self::Draft(key) => key,
        }
    }
}

/// How the document stands to its draft.
#[derive(Clone, Copy, PartialEq)]
pub enum Saving {
    /// It is an example or a link, and has not been edited.
    Needless,
    Saved,
    /// The browser's storage is full or switched off.
    Refused,
    /// Another tab has gone on from this version.
    Overtaken,
    /// By another tab.
    Deleted,
}

#[derive(Clone, Copy)]
pub struct Desk {
    pub document: ReadSignal<Document>,
    pub origin: RwSignal<Origin>,
    pub saving: RwSignal<Saving>,
    pub drafts: RwSignal<Vec<Listed>>,
    /// Counts the times that another document has taken the place of the one on show.
    pub openings: RwSignal<u32>,
    editing: WriteSignal<Document>,
    /// The open draft as this tab last read or wrote it.
    seen: StoredValue<Option<Document>>,
    notice: Notice,
}

impl Desk {
    pub fn new(notice: Notice) -> Self {
        let (document, editing) = signal(Document::default());
        let desk = Self {
            document,
            origin: RwSignal::new(Origin::Link),
            saving: RwSignal::new(Saving::Needless),
            drafts: RwSignal::new(drafts::list()),
            openings: RwSignal::new(0),
            editing,
            seen: StoredValue::new(None),
            notice,
        };
        let last = Storage::ThisTab.get("open").or(Storage::Lasting.get("open"));
        if !desk.open_link() {
            let about_the_link = notice.get_untracked();
            if !last.is_some_and(|key| desk.open(&key)) {
                desk.open(GALLERY[0].name);
            }
            notice.set(about_the_link);
        }
        window_event_listener(leptos::ev::storage, move |_| desk.notice_other_tabs());
        desk
    }

    /// The path of the file in the editor.
    pub fn open_file(self) -> String {
        let Document { work, settings, .. } = &*self.document.read();
        settings.module.clone().filter(|path| work.sources.has(path)).unwrap_or(ROOT.into())
    }

    fn show(self, origin: Origin, document: Document) {
        let is_draft = matches!(origin, Origin::Draft(_));
        self.seen.set_value(is_draft.then(|| document.clone()));
        self.saving.set(if is_draft { Saving::Saved } else { Saving::Needless });
        self.editing.set(document);
        self.notice.set(None);
        self.origin.set(origin);
        *self.openings.write() += 1;
    }

    /// The one in the address. Returns whether there is one.
    pub fn open_link(self) -> bool {
        match Document::from_fragment(&storage::fragment()) {
            Some(Ok(linked)) => match drafts::find(&linked) {
                Some(key) => return self.open(&key),
                None => self.show(Origin::Link, linked),
            },
            Some(Err(error)) => {
                self.notice.set(Some(format!("This link cannot be opened: {error}.")));
                return false;
            }
            None => return false,
        }
        true
    }

    /// An example or a draft. Returns whether there is one with that key.
    pub fn open(self, key: &str) -> bool {
        if let Some(example) = GALLERY.iter().find(|example| example.name == key) {
            let mut document = Document::new(example.title, example.source);
            document.settings.tab = self.document.read_untracked().settings.tab;
            self.show(Origin::Example(example), document);
        } else if let Stored::Draft(document) = drafts::read(key) {
            self.show(Origin::Draft(key.into()), *document);
        } else {
            return false;
        }
        remember(key);
        true
    }

    /// It gets a draft at once, as an edited link does.
    pub fn open_new(self, document: Document) {
        self.show(Origin::Link, document);
        self.save();
    }

    /// Saves the change, in a new draft if there is none yet.
    pub fn edit(self, change: impl FnOnce(&mut Work)) {
        self.editing.update(|Document { work, .. }| {
            change(work);
            work.arguments.retain(|_, argument| *argument != Argument::default());
        });
        self.save();
    }

    pub fn rename(self, title: String) {
        self.editing.write().title = title;
        self.save();
        self.list_drafts();
    }

    /// As `edit`, for what is not worth a draft by itself.
    pub fn choose(self, change: impl FnOnce(&mut Work)) {
        change(&mut self.editing.write().work);
        if self.saving.get_untracked() != Saving::Needless {
            self.save();
        }
    }

    /// Looking at a document never makes a draft.
    pub fn arrange(self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.editing.write().settings);
        if self.saving.get_untracked() == Saving::Saved && self.as_stored() == Saving::Saved {
            self.write();
        }
    }

    /// Whether the storage still holds what this tab last saw there.
    fn as_stored(self) -> Saving {
        let Origin::Draft(key) = self.origin.get_untracked() else { return Saving::Needless };
        match (drafts::read(&key), &*self.seen.read_value()) {
            (Stored::Nothing, _) => Saving::Deleted,
            (Stored::Draft(stored), Some(seen)) if stored.is_version(seen) => Saving::Saved,
            _ => Saving::Overtaken,
        }
    }

    fn notice_other_tabs(self) {
        self.list_drafts();
        if self.saving.get_untracked() != Saving::Refused {
            self.saving.set(self.as_stored());
        }
    }

    /// An example or a link gets a draft of its own, and so does a version that another tab has gone on from.
    pub fn save(self) {
        let as_stored = self.as_stored();
        if let Saving::Needless | Saving::Overtaken = as_stored {
            let title = drafts::numbered_title(&self.document.read_untracked().title);
            self.editing.write().title = title;
            self.origin.set(Origin::Draft(drafts::new_key()));
        }
        self.write();
        if as_stored != Saving::Saved {
            self.list_drafts();
        }
    }

    fn write(self) {
        let key = self.origin.read_untracked().key().to_owned();
        let document = self.document.get_untracked();
        if !Storage::Lasting.set(&key, &document.to_json()) {
            return self.saving.set(Saving::Refused);
        }
        self.seen.set_value(Some(document));
        self.saving.set(Saving::Saved);
        remember(&key);
    }

    /// Another tab writes at every key, which must not redraw the menu or search for unused files.
    fn list_drafts(self) {
        let listed = drafts::list();
        if *self.drafts.read_untracked() != listed {
            self.drafts.set(listed);
        }
    }

    pub fn delete(self) {
        let key = self.origin.read_untracked().key().to_owned();
        if self.as_stored() == Saving::Overtaken {
            self.open(&key);
            let reason = "Another tab has changed this draft, so it was not deleted. This is its newer version.";
            return self.notice.set(Some(reason.into()));
        }
        Storage::Lasting.remove(&key);
        self.list_drafts();
        self.open(GALLERY[0].name);
    }
}

/// For a reload, which a link left in the address would override.
fn remember(key: &str) {
    Storage::ThisTab.set("open", key);
    Storage::Lasting.set("open", key);
    if !storage::fragment().is_empty() {
        storage::set_address(None);
    }
}
