//! Remarks on slow lines.

use crate::error::Error;
use crate::kernel::Kernel;
use squall_compiler::notes::{self, Slowness};
use squall_compiler::{Source, Span};
use std::collections::BTreeSet;

/// A line of a kernel file that costs more than it seems to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Note {
    /// The name that the file was given.
    pub file: String,
    /// Counting from 1.
    pub line: usize,
    /// What is slow, and why.
    pub message: String,
}

impl Note {
    /// One for each line and kind, in the order of the text.
    pub(crate) fn gather(found: impl Iterator<Item = (Span, Slowness)>, sources: &[Source]) -> Vec<Self> {
        let lines: Vec<_> = sources.iter().map(Source::lines).collect();
        let place = |(span, kind): (Span, Slowness)| {
            let source = span.file as usize;
            Some((source, lines.get(source)?.of(span)?, kind))
        };
        let note = |(source, line, kind): (usize, usize, Slowness)| Self {
            file: sources[source].name.to_string(),
            line,
            message: kind.explain(),
        };
        found.filter_map(place).collect::<BTreeSet<_>>().into_iter().map(note).collect()
    }
}

impl Kernel {
    /// Its gathers, and its uses of types that a browser emulates. [`ExecutionPlan::notes`](crate::ExecutionPlan::notes)
    /// has those that depend on the arguments.
    pub fn notes(&self) -> Result<Vec<Note>, Error> {
        Ok(Note::gather(self.optimised()?.iter().flat_map(notes::of), std::slice::from_ref(&self.source)))
    }
}
