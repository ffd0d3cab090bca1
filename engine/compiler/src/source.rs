//! Source files, and places in them.

use crate::{front, limits};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

/// A kernel file, with the files of its modules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What messages call the kernel file.
    pub name: Arc<str>,
    /// All its files, one after another and the kernel file first, so that one offset tells a place in any.
    pub text: Arc<str>,
    modules: Arc<[Module]>,
    /// The options of `cfg` that are known to be set or unset.
    options: Arc<[(String, bool)]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Module {
    /// From the kernel file's folder.
    path: String,
    start: usize,
}

/// One of a source's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// What messages call it.
    pub name: String,
    /// Its part of the source's text.
    pub bytes: Range<usize>,
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: without_mark(text).into(), modules: Arc::default(), options: Arc::default() }
    }

    /// With the file of a module, whose path starts from the kernel file's folder.
    pub fn with_module(&self, path: &str, text: &str) -> Self {
        let module = Module { path: path.into(), start: self.text.len() + 1 };
        let modules = self.modules.iter().cloned().chain([module]).collect();
        Self { text: format!("{}\n{}", self.text, without_mark(text)).into(), modules, ..self.clone() }
    }

    /// With the files of all its modules that `read` has, and of theirs.
    pub fn with_modules<E>(mut self, mut read: impl FnMut(&str) -> Result<Option<String>, E>) -> Result<Self, E> {
        let mut asked = BTreeSet::new();
        // Most files can be spared a parse.
        while self.text.contains("mod") || self.text.contains("include") {
            let known = self.modules.len();
            for path in limits::with_deep_stack(|| front::missing_files(&self)).concat() {
                if asked.insert(path.clone())
                    && self.text.len() <= limits::SOURCE_BYTES
                    && let Some(text) = read(&path)?
                {
                    self = self.with_module(&path, &text);
                }
            }
            if self.modules.len() == known {
                break;
            }
        }
        Ok(self)
    }

    /// The paths and the texts of its modules' files.
    pub fn modules(&self) -> impl Iterator<Item = (&str, &str)> {
        self.modules.iter().map(|module| (module.path.as_str(), &self.text[self.file_at(module.start as u32).bytes]))
    }

    /// The part of the text that is a module's file.
    pub fn module(&self, path: &str) -> Option<Range<usize>> {
        self.modules.iter().find(|module| module.path == path).map(|module| self.file_at(module.start as u32).bytes)
    }

    /// An option is written as in a `cfg`, such as `test` or `feature = "fast"`.
    pub fn with_options(self, options: impl IntoIterator<Item = (String, bool)>) -> Self {
        Self { options: options.into_iter().collect(), ..self }
    }

    pub fn options(&self) -> &[(String, bool)] {
        &self.options
    }

    pub(crate) fn option(&self, wanted: &str) -> Option<bool> {
        self.options.iter().find(|(option, _)| option == wanted).map(|(_, is_set)| *is_set)
    }

    /// The options that it asks about, with those that it has been given.
    pub fn mentioned_options(&self) -> BTreeSet<String> {
        limits::with_deep_stack(|| front::mentioned_options(self)).into_iter().collect()
    }

    pub(crate) fn edited(&self, bytes: Range<usize>, new: &str) -> Self {
        let mut text = self.text.to_string();
        text.replace_range(bytes.clone(), new);
        let moved = |Module { path, start }: &Module| Module {
            path: path.clone(),
            start: if *start > bytes.start { start + new.len() - bytes.len() } else { *start },
        };
        Self { text: text.into(), modules: self.modules.iter().map(moved).collect(), ..self.clone() }
    }

    pub fn file_at(&self, offset: u32) -> File {
        let next = self.modules.partition_point(|module| module.start <= offset as usize);
        let end = self.modules.get(next).map_or(self.text.len(), |module| module.start - 1);
        let Some(Module { path, start }) = next.checked_sub(1).map(|own| &self.modules[own]) else {
            return File { name: self.name.to_string(), bytes: 0..end };
        };
        File { name: std::path::Path::new(&*self.name).with_file_name(path).display().to_string(), bytes: *start..end }
    }

    pub fn lines(&self) -> Lines {
        let starts = [0].into_iter().chain(self.text.match_indices('\n').map(|(newline, _)| newline + 1)).collect();
        Lines { starts, files: self.modules.iter().map(|module| module.start).collect() }
    }

    /// The line within its file and the column, in characters, of a byte offset. Both count from 1.
    pub fn position(&self, offset: u32) -> (usize, usize) {
        let before = &self.text[self.file_at(offset).bytes.start..self.text.floor_char_boundary(offset as usize)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}

/// Where each line of a source starts, and each file but the first.
pub struct Lines {
    starts: Vec<usize>,
    files: Vec<usize>,
}

impl Lines {
    /// The line of its file where a place starts, counting from 1. Generated code has none.
    pub fn of(&self, span: Span) -> Option<usize> {
        let file = self.files.iter().rfind(|start| **start <= span.start as usize).unwrap_or(&0);
        let lines_before = self.starts.partition_point(|start| start < file);
        (!span.is_empty()).then(|| self.starts.partition_point(|start| *start <= span.start as usize) - lines_before)
    }

    /// Likewise, for a place in the kernel file itself.
    pub fn in_root(&self, span: Span) -> Option<usize> {
        self.of(span).filter(|_| self.files.first().is_none_or(|start| (span.start as usize) < *start))
    }
}

/// A range of bytes in one of a compilation's sources. Generated code has the empty default.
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
