//! The work on show, and the drafts that keep it. Only editing a draft, or deleting it, ever changes one.

use super::Notice;
use super::storage::{self, Storage};
use leptos::prelude::*;
use squall_runner::work::Work;
use squall_shaders::{Example, GALLERY};

const DRAFT: &str = "work/";
const USUAL_DEVICES: &str = "cpu webgpu native/cpu native/webgpu native/cuda";

#[derive(Clone)]
pub enum Origin {
    Example(&'static Example),
    Link,
    Model,
    /// With its key.
    Draft(String),
}

impl Origin {
    pub fn key(&self) -> &str {
        match self {
            Self::Example(example) => example.name,
            Self::Link | Self::Model => "unsaved",
            Self::Draft(key) => key,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Desk {
    pub work: RwSignal<Work>,
    pub origin: RwSignal<Origin>,
    /// Each one's key and title, oldest first.
    pub drafts: RwSignal<Vec<(String, String)>>,
    /// Fires when other work takes the place of this.
    pub opened: Trigger,
    /// The open draft as this tab last saw it in storage.
    seen: StoredValue<Option<String>>,
    notice: Notice,
}

fn drafts() -> Vec<(String, String)> {
    let titled = |key: String| Some((key.clone(), Work::from_json(Storage::Lasting.get(&key)?.as_bytes()).ok()?.title));
    let mut drafts: Vec<_> =
        Storage::Lasting.keys().into_iter().filter(|key| key.starts_with(DRAFT)).filter_map(titled).collect();
    drafts.sort();
    drafts
}

impl Desk {
    pub fn new(notice: Notice) -> Self {
        let devices = Storage::Lasting.get("devices").unwrap_or(USUAL_DEVICES.into());
        let desk = Self {
            work: RwSignal::new(Work {
                devices: devices.split_whitespace().map(Into::into).collect(),
                ..Work::default()
            }),
            origin: RwSignal::new(Origin::Link),
            drafts: RwSignal::new(drafts()),
            opened: Trigger::new(),
            seen: StoredValue::new(None),
            notice,
        };
        let last = Storage::ThisTab.get("open").or(Storage::Lasting.get("open"));
        if !desk.open_link() && !last.is_some_and(|key| desk.open(&key)) {
            desk.open(GALLERY[0].name);
        }
        window_event_listener(leptos::ev::hashchange, move |_| _ = desk.open_link());
        window_event_listener(leptos::ev::storage, move |_| desk.drafts.set(drafts()));
        desk
    }

    fn show(self, origin: Origin, work: Work) {
        self.work.set(work);
        self.origin.set(origin);
        self.opened.notify();
    }

    fn open_link(self) -> bool {
        match Work::from_fragment(&storage::fragment()) {
            Some(Ok(work)) => self.show(Origin::Link, work),
            other => {
                self.notice
                    .set(other.and_then(Result::err).map(|error| format!("This link cannot be opened: {error}.")));
                return false;
            }
        }
        true
    }

    pub fn open_model(self, title: String, source: String) {
        let devices = self.work.read_untracked().devices.clone();
        self.show(Origin::Model, Work { title, source, devices, ..Work::default() });
    }

    /// An example or a draft. Returns whether there is one with that key.
    pub fn open(self, key: &str) -> bool {
        let devices = self.work.read_untracked().devices.clone();
        let stored = Storage::Lasting.get(key);
        if let Some(example) = GALLERY.iter().find(|example| example.name == key) {
            let work = Work { title: example.title.into(), source: example.source.into(), devices, ..Work::default() };
            self.show(Origin::Example(example), work);
        } else if let Some(work) = stored.as_ref().and_then(|json| Work::from_json(json.as_bytes()).ok()) {
            self.show(Origin::Draft(key.into()), Work { devices, ..work });
        } else {
            return false;
        }
        self.seen.set_value(stored);
        remember(key);
        true
    }

    /// The first edit of an example or a link makes a draft, as does one of a draft that another tab has changed.
    pub fn edit(self, change: impl FnOnce(&mut Work)) {
        self.work.update(change);
        let (key, is_new) = match self.origin.get_untracked() {
            Origin::Draft(key) if Storage::Lasting.get(&key) == self.seen.get_value() => (key, false),
            _ => (format!("{DRAFT}{}-{:08x}", js_sys::Date::now(), (js_sys::Math::random() * 4e9) as u32), true),
        };
        let mut work = self.work.get_untracked();
        if is_new {
            let taken = drafts();
            let stem = work.title.split(", draft ").next().unwrap_or_default();
            let mut titles = (1..).map(|number| format!("{stem}, draft {number}"));
            work.title = titles.find(|title| taken.iter().all(|(_, other)| other != title)).unwrap_or_default();
        }
        if !Storage::Lasting.set(&key, &work.to_json()) {
            let warning = "Your work is not being saved: the browser's storage is full or switched off. Share makes a link that keeps it.";
            return self.notice.set(Some(warning.into()));
        }
        self.seen.set_value(Some(work.to_json()));
        remember(&key);
        if is_new {
            self.work.set(work);
            self.drafts.set(drafts());
            self.origin.set(Origin::Draft(key));
        }
    }

    /// Not worth a draft by itself.
    pub fn choose_entry(self, name: String) {
        match self.origin.get_untracked() {
            Origin::Draft(_) => self.edit(|work| work.entry = Some(name)),
            _ => self.work.write().entry = Some(name),
        }
    }

    pub fn tick(self, device: String, is_ticked: bool) {
        let devices = &mut self.work.write().devices;
        devices.retain(|other| *other != device);
        devices.extend(is_ticked.then_some(device));
        Storage::Lasting.set("devices", &devices.join(" "));
    }

    pub fn delete(self) {
        if let Origin::Draft(key) = self.origin.get_untracked() {
            Storage::Lasting.remove(&key);
            self.drafts.set(drafts());
            self.open(GALLERY[0].name);
        }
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
