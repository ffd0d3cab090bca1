//! What a diff is against: the source of the last run that had another, or else the source as it was opened.

use super::{Desk, on_change};
use leptos::prelude::*;
use squall_runner::sources::{Sources, has_word};

#[derive(Clone)]
pub struct Baseline {
    pub sources: Sources,
    /// To follow "since".
    pub occasion: &'static str,
}

#[derive(Clone, Copy)]
pub struct Baselines {
    desk: Desk,
    /// The last two that differ, the newer first.
    known: RwSignal<Vec<Baseline>>,
}

const OPENING: &str = "it was opened";

impl Baselines {
    pub fn new(desk: Desk) -> Self {
        let baselines = Self { desk, known: RwSignal::default() };
        baselines.begin(OPENING);
        on_change(move || desk.openings.track(), move || baselines.begin(OPENING));
        baselines
    }

    fn now(self, occasion: &'static str) -> Baseline {
        Baseline { sources: self.desk.document.read_untracked().work.sources.clone(), occasion }
    }

    fn begin(self, occasion: &'static str) {
        self.known.set(vec![self.now(occasion)]);
    }

    /// A kernel that was pasted in has nothing to do with the one before.
    pub fn note_entry(self, name: &str) {
        let name = name.rsplit("::").next().unwrap_or(name);
        let has_it = |baseline: &Baseline| baseline.sources.texts().any(|text| has_word(text, name));
        if !self.known.read_untracked().iter().any(has_it) {
            self.begin("this kernel first compiled");
        }
    }

    pub fn note_run(self) {
        let run = self.now("the last run of other code");
        let mut known = self.known.write();
        known.retain(|baseline| baseline.sources != run.sources);
        known.truncate(1);
        known.insert(0, run);
    }

    pub fn before_edit(self) -> Option<Baseline> {
        let document = self.desk.document.read();
        self.known.read().iter().find(|baseline| baseline.sources != document.work.sources).cloned()
    }
}
