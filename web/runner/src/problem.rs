//! Errors and warnings, placed as an editor counts: in UTF-16 units.

use crate::sources::Sources;
use serde::{Deserialize, Serialize};
use squall::{Diagnostic, Error, Note};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub place: Option<Place>,
    pub is_warning: bool,
    pub message: String,
    /// With the source lines, as the command line prints it.
    pub rendered: String,
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub units: Range<usize>,
}

/// An edit of the file that its problem is in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    pub units: Range<usize>,
    pub replacement: String,
}

impl Problem {
    pub fn at(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let text = sources.text(diagnostic.file());
        let mark = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        let unit = |offset: usize| text[..text.floor_char_boundary(offset + mark)].encode_utf16().count();
        let units = |bytes: Range<usize>| unit(bytes.start)..unit(bytes.end);
        let help = diagnostic.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
        Self {
            place: Some(Place { file: diagnostic.file().into(), units: units(diagnostic.bytes()) }),
            is_warning: diagnostic.is_warning(),
            message: format!("{}{help}", diagnostic.message()),
            rendered: diagnostic.to_string(),
            fix: diagnostic.fix().map(|fix| Fix {
                title: fix.title,
                units: units(fix.bytes),
                replacement: fix.replacement,
            }),
        }
    }

    pub fn of(error: &Error, sources: &Sources) -> Self {
        error.diagnostics().first().map_or_else(|| Self::plain(error), |first| Self::at(first, sources))
    }

    pub fn plain(message: impl ToString) -> Self {
        let message = message.to_string();
        Self { place: None, is_warning: false, rendered: message.clone(), message, fix: None }
    }
}

/// Text that belongs to a line of the source: a note, or what a `println!` gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl Remark {
    pub fn all(notes: Vec<Note>) -> Vec<Self> {
        notes.into_iter().map(Self::from).collect()
    }

    /// The start of its line, in the sources that it is about.
    pub fn place(&self, sources: &Sources) -> Place {
        let above = sources.text(&self.file).split_inclusive('\n').take(self.line.saturating_sub(1));
        let start = above.map(|line| line.encode_utf16().count()).sum();
        Place { file: self.file.clone(), units: start..start }
    }
}

impl From<Note> for Remark {
    fn from(note: Note) -> Self {
        Self { file: note.file, line: note.line, text: note.message }
    }
}
