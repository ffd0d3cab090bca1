//! Remarks on lines: those that are slow, and what became of their checks.

use crate::error::Error;
use crate::kernel::Kernel;
use squall_compiler::notes::{self, Slowness};
use squall_compiler::verdicts::{Outcome, Verdict};
use squall_compiler::{Source, Span};
use std::collections::{BTreeMap, BTreeSet};

/// A remark on a line of a kernel file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Note {
    /// The name that the file was given.
    pub file: String,
    /// Counting from 1.
    pub line: usize,
    /// What there is to say.
    pub message: String,
}

impl Note {
    /// One for each line and kind, in the order of the text.
    pub(crate) fn gather(found: impl Iterator<Item = (Span, Slowness)>, sources: &[Source]) -> Vec<Self> {
        let lines: Vec<_> = sources.iter().map(Source::lines).collect();
        let place = |(span, kind): (Span, Slowness)| {
            let source = span.file as usize;
            Some((sources.get(source)?.file_at(span.start).name, lines[source].of(span)?, kind))
        };
        let note = |(file, line, kind): (String, usize, Slowness)| Self { file, line, message: kind.explain() };
        found.filter_map(place).collect::<BTreeSet<_>>().into_iter().map(note).collect()
    }

    /// One for each line, subject and outcome, in the order of the text. Of the copies of one check, the dearest counts.
    pub(crate) fn of_verdicts(verdicts: impl Iterator<Item = Verdict>, sources: &[Source]) -> Vec<Self> {
        let mut dearest = BTreeMap::<(Span, String), Outcome>::new();
        for Verdict { span, subject, outcome } in verdicts {
            let known = dearest.entry((span, subject)).or_insert(Outcome::ProvedAlways);
            *known = outcome.max(known.clone());
        }
        let lines: Vec<_> = sources.iter().map(Source::lines).collect();
        let mut notes = BTreeSet::new();
        for ((span, subject), outcome) in dearest {
            let source = span.file as usize;
            let line = lines.get(source).and_then(|lines| lines.of(span));
            notes.extend(line.map(|line| {
                (sources[source].file_at(span.start).name, line, format!("{subject}: {}", outcome.text()))
            }));
        }
        let note = |(file, line, message)| Self { file, line, message };
        notes.into_iter().map(note).collect()
    }
}

impl Kernel {
    /// Its gathers, and its uses of types that a browser emulates. [`ExecutionPlan::notes`](crate::ExecutionPlan::notes)
    /// has those that depend on the arguments.
    pub fn notes(&self) -> Result<Vec<Note>, Error> {
        let program = self.program()?;
        Ok(Note::gather(
            self.optimised()?.iter().flat_map(|kernel| notes::of(kernel, &program.sites)),
            std::slice::from_ref(&self.source),
        ))
    }
}
