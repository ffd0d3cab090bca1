//! Source files, and places in them.

use std::ops::Range;
use std::sync::Arc;

/// A kernel file: the name that messages call it by, and its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.strip_prefix('\u{feff}').unwrap_or(text).into() }
    }

    pub fn lines(&self) -> Lines {
        Lines([0].into_iter().chain(self.text.match_indices('\n').map(|(newline, _)| newline + 1)).collect())
    }

    /// The line and the column, in characters, of a byte offset. Both count from 1.
    pub fn position(&self, offset: u32) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset as usize)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}

/// Where each line of a source starts.
pub struct Lines(Vec<usize>);

impl Lines {
    /// The line where a place starts, counting from 1. Generated code has none.
    pub fn of(&self, span: Span) -> Option<usize> {
        (!span.is_empty()).then(|| self.0.partition_point(|start| *start <= span.start as usize))
    }
}

/// A range of bytes in one of a compilation's files. Generated code has the empty default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }
}
