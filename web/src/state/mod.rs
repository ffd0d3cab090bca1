//! All that the page knows. The views only show it, and call its methods.

mod actions;
mod arrivals;
mod baselines;
mod compiler;
mod data;
mod desk;
mod drafts;
mod formats;
mod progress;
mod reactive;
mod runs;
pub mod storage;
mod ticks;
mod vault;

pub use actions::Action;
pub use desk::{Desk, Origin, Saving};
pub use progress::{Failure, Progress};
pub use reactive::{effect, on_change, part};
pub use runs::Activity;
pub use storage::Storage;
pub use vault::Keeping;

use crate::bridge::Editor;
use arrivals::Arrivals;
use baselines::Baselines;
use compiler::Compiler;
use data::Data;
use formats::Formats;
use leptos::prelude::*;
use runs::Runs;
use squall_runner::arguments::{Derived, Obstacle, derived};
use squall_runner::problem::Place;
use squall_runner::settings::Tab;
use squall_runner::sources::Sources;
use std::ops::RangeInclusive;
use ticks::Ticks;
use vault::Vault;

/// One line for what has no other place, until it is dismissed.
pub type Notice = RwSignal<Option<String>>;

/// A line of the open file, or all those of a loop, and whether they were pointed at there or through their code.
#[derive(Clone, PartialEq)]
pub struct Pointed {
    pub lines: RangeInclusive<usize>,
    pub in_source: bool,
}

#[derive(Clone, Copy)]
pub struct Page {
    pub desk: Desk,
    pub vault: Vault,
    pub data: Data,
    pub formats: Formats,
    pub arrivals: Arrivals,
    pub compiler: Compiler,
    pub runs: Runs,
    pub ticks: Ticks,
    pub notice: Notice,
    pub tab: Memo<Tab>,
    /// The dimensions that follow files.
    pub derived: Memo<Result<Vec<Derived>, Obstacle>>,
    pub wanted: RwSignal<Vec<Action>>,
    pub pointed: RwSignal<Option<Pointed>>,
    pub editor: RwSignal<Option<Editor>, LocalStorage>,
}

impl Page {
    pub fn new() -> Self {
        let notice = RwSignal::new(None);
        let runs = Runs::new(notice);
        let desk = Desk::new(notice);
        let formats = Formats::new(notice);
        let vault = Vault::new(desk, notice);
        let data = Data::new(desk, vault, formats);
        let compiler = Compiler::new(desk);
        let page = Self {
            desk,
            vault,
            data,
            formats,
            arrivals: Arrivals::default(),
            compiler,
            runs,
            ticks: Ticks::new(),
            notice,
            tab: part(move || desk.document.read().settings.tab),
            derived: part(move || {
                derived(&desk.document.read().work, &compiler.parameters.read(), &|file| data.read(file))
            }),
            wanted: RwSignal::default(),
            pointed: RwSignal::new(None),
            editor: RwSignal::new_local(None),
        };
        let forget = move || {
            // A run that was asked for while a model was being read is meant for that model.
            page.wanted.write().retain(|_| page.arrivals.are_pending());
            page.pointed.set(None);
            runs.clear();
        };
        on_change(move || desk.openings.track(), forget);
        arrivals::listen(page);
        actions::listen(page);
        window_event_listener(leptos::ev::hashchange, move |_| _ = page.may_leave() && desk.open_link());
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if untrack(|| page.is_refused_storage() || vault.is_writing() || page.arrivals.are_pending()) {
                event.prevent_default();
            }
        });
        page
    }

    fn is_refused_storage(self) -> bool {
        self.desk.saving.get() == Saving::Refused || matches!(self.vault.keeping(), Some((Keeping::Refused, _)))
    }

    /// Whether another document may take the place of this one. A file that is being written is finished anyway.
    pub fn may_leave(self) -> bool {
        !untrack(|| self.is_refused_storage())
            || confirm("This work could not be saved. Leave it, and lose what is not saved?")
    }

    pub fn with_editor(self, act: impl FnOnce(&Editor)) {
        self.editor.get_untracked().as_ref().map(act);
    }

    /// Puts one of the document's files in the editor, at once.
    pub fn show_file(self, path: &str) {
        if untrack(|| self.desk.open_file()) != path {
            self.desk.arrange(|settings| settings.module = Some(path.into()));
            self.pointed.set(None);
        }
        let text = self.desk.document.read_untracked().work.sources.text(path).to_owned();
        self.with_editor(|editor| editor.show(path, &text));
    }

    /// `sources` are those that the place is in. The editor follows it through the edits since.
    pub fn reveal(self, Place { file, units }: &Place, sources: &Sources) {
        if self.desk.document.read_untracked().work.sources.has(file) {
            self.show_file(file);
            self.with_editor(|editor| editor.reveal(units.start, sources.text(file)));
        }
    }

    pub fn point(self, pointed: Option<Pointed>) {
        if *self.pointed.read_untracked() != pointed {
            self.pointed.set(pointed);
        }
    }
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}
