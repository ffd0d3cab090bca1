//! How a run or a sweep is going.

use crate::protocol::Occasion;
use leptos::prelude::*;
use squall_runner::document::Work;
use squall_runner::problem::Problem;
use squall_runner::sources::Sources;

#[derive(Clone)]
pub struct Failure {
    pub problem: Problem,
    pub occasions: Vec<Occasion>,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// What its figures were made from, which is `None` before the first.
    pub work: RwSignal<Option<Work>>,
    pub status: RwSignal<String>,
    pub failures: RwSignal<Vec<Failure>>,
}

impl Progress {
    pub fn sources(self) -> Sources {
        self.work.read_untracked().as_ref().map(|work| work.sources.clone()).unwrap_or_default()
    }

    pub(super) fn begin(self, work: Option<Work>) {
        self.work.set(work);
        self.status.set(String::new());
        self.failures.set(Vec::new());
    }

    /// Two devices may name different iterations for one fault, so a place is reported once.
    pub(super) fn fail(self, problem: Problem, occasion: Occasion) {
        let repeats = |other: &Problem| *other == problem || (other.place.is_some() && other.place == problem.place);
        let mut failures = self.failures.write();
        match failures.iter_mut().find(|failure| repeats(&failure.problem)) {
            Some(failure) => failure.occasions.push(occasion),
            None => failures.push(Failure { problem, occasions: vec![occasion] }),
        }
    }
}
