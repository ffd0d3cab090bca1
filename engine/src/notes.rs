//! Remarks on lines: those that are slow, and what became of their checks.

use crate::error::Error;
use crate::kernel::Kernel;
use squall_compiler::notes::{self, Latitude, Slowness};
use squall_compiler::verdicts::{Outcome, Verdict};
use squall_compiler::{Source, Span};
use std::collections::BTreeMap;

/// A remark on a line of a kernel file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Note {
    /// The name that the file was given.
    pub file: String,
    /// Counting from 1.
    pub line: usize,
    /// What there is to say.
    pub message: String,
    /// What became of the check that it is about, if it is about one.
    pub check: Option<Check>,
}

/// What became of a check of bounds, of a divisor, of an assertion or against a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Check {
    /// It cannot fail, so it was left out.
    Proved,
    /// It was made as the kernel ran.
    Made,
    /// The kernel turns it off.
    Skipped,
}

impl Note {
    /// One for each line and kind, in the order of the text.
    pub(crate) fn gather(found: impl Iterator<Item = (Span, Slowness)>, sources: &[Source]) -> Vec<Self> {
        sorted(Self::placed(found.map(|(span, kind)| (span, kind.explain(), None)), sources))
    }

    /// Without those on generated code.
    pub(crate) fn placed(found: impl Iterator<Item = (Span, String, Option<Check>)>, sources: &[Source]) -> Vec<Self> {
        let lines: Vec<_> = sources.iter().map(Source::lines).collect();
        let place = |(span, message, check): (Span, String, Option<Check>)| {
            let source = span.file as usize;
            let line = lines.get(source)?.of(span)?;
            Some(Self { file: sources[source].file_at(span.start).name, line, message, check })
        };
        found.filter_map(place).collect()
    }

    /// One for each line, subject and outcome, in the order of the text. Of the copies of one check, the dearest counts.
    pub(crate) fn of_verdicts(verdicts: impl Iterator<Item = Verdict>, sources: &[Source]) -> Vec<Self> {
        let mut dearest = BTreeMap::<(Span, String), Outcome>::new();
        for Verdict { span, subject, outcome } in verdicts {
            let known = dearest.entry((span, subject)).or_insert(Outcome::ProvedAlways);
            *known = outcome.max(known.clone());
        }
        let notes = dearest.into_iter().map(|((span, subject), outcome)| {
            let check = match outcome {
                Outcome::ProvedAlways | Outcome::ProvedAtLaunch => Some(Check::Proved),
                Outcome::Handled(_) => None,
                Outcome::Checked => Some(Check::Made),
                Outcome::Unchecked => Some(Check::Skipped),
            };
            (span, format!("{subject}: {}", outcome.text()), check)
        });
        sorted(Self::placed(notes, sources))
    }
}

fn sorted(mut notes: Vec<Note>) -> Vec<Note> {
    notes.sort();
    notes.dedup();
    notes
}

impl Kernel {
    /// Its gathers, and its uses of types that a browser emulates. [`ExecutionPlan::notes`](crate::ExecutionPlan::notes)
    /// has those that depend on the arguments.
    pub fn notes(&self) -> Result<Vec<Note>, Error> {
        let program = self.program()?;
        let found = self.optimised()?.iter().flat_map(|kernel| notes::of(kernel, &program.sites));
        Ok(Note::gather(found, std::slice::from_ref(&self.source)))
    }

    /// The lines on which devices may differ even with exact arithmetic, the order of reductions aside: atomics, math
    /// functions, and loops that are not checked for races.
    pub fn latitudes(&self) -> Result<Vec<Note>, Error> {
        let found = self.optimised()?.iter().flat_map(notes::latitudes);
        let notes = found
            .map(|(span, kind)| (span, kind.explain(), (kind == Latitude::UncheckedRaces).then_some(Check::Skipped)));
        Ok(sorted(Note::placed(notes, std::slice::from_ref(&self.source))))
    }
}
