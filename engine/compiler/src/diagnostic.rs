//! What the compiler tells the user: what is wrong, where, and what to write instead.

use crate::front::parse::parse;
use crate::{Source, Span};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt;
use std::ops::Range;

/// The kinds of diagnostic. `docs/errors.md` explains each; a number never changes its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Syntax = 1,
    UnknownName = 2,
    TypeMismatch = 3,
    NeedsAnnotation = 4,
    NoSuchMember = 5,
    Arguments = 6,
    Immutable = 7,
    Unsupported = 8,
    Recursion = 9,
    Pattern = 10,
    LeavesParallelLoop = 11,
    SharedWrite = 12,
    ReductionRead = 13,
    Misplaced = 14,
    Constant = 15,
    Entry = 16,
    Limit = 17,
    Uninitialised = 18,
    Aliasing = 19,
    Duplicate = 20,
    Private = 21,
    Derivative = 22,
    Race = 102,
}

impl Code {
    pub fn is_warning(self) -> bool {
        self as u32 > 100
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:03}", if self.is_warning() { 'W' } else { 'E' }, *self as u32 % 100)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// `None` for a fault at run time.
    pub code: Option<Code>,
    pub message: String,
    pub span: Span,
    /// Remarks on places; one at `span` labels the main underline.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

/// An edit that carries out a diagnostic's help.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// The last place in the span where the first text stands becomes the second.
    Replace(String, String),
    Prefix(&'static str),
    /// An expression is cast to this type.
    Cast(&'static str),
    /// A whole number gets a decimal point.
    Float,
}

impl Fix {
    /// The bytes of the text to replace, and what replaces them.
    pub fn apply(&self, text: &str) -> Option<(Range<usize>, String)> {
        let range = self.span.range();
        let old = text.get(self.span.range()).filter(|old| !old.is_empty())?;
        let within = |at: usize, len: usize, new: &str| Some((range.start + at..range.start + at + len, new.into()));
        match &self.edit {
            Edit::Replace(from, to) => within(old.rfind(from)?, from.len(), to),
            Edit::Prefix(prefix) => within(0, 0, prefix),
            Edit::Cast(ty) => {
                let operand = match parse(old, 0).ok()? {
                    syn::Expr::Binary(_) => format!("({old})"),
                    _ => old.into(),
                };
                // After a type, `<` would open generic arguments.
                let is_before_less = text[range.end..].trim_start().starts_with('<');
                Some((
                    range,
                    if is_before_less { format!("({operand} as {ty})") } else { format!("{operand} as {ty}") },
                ))
            }
            Edit::Float => old.replace('_', "").parse::<i64>().ok().and_then(|_| within(old.len(), 0, ".0")),
        }
    }
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code: Some(code), ..Self::fault(span, message) }
    }

    pub fn fault(span: Span, message: impl Into<String>) -> Self {
        Self { code: None, message: message.into(), span, labels: Vec::new(), help: None, fix: None }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    pub fn fix(mut self, title: impl Into<String>, span: Span, edit: Edit) -> Self {
        self.fix = Some(Fix { title: title.into(), span, edit }.into());
        self
    }

    /// Adds the candidate nearest to `name` as help, if one is near enough to be a misspelling.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match nearest(name, candidates) {
            Some(found) => {
                let span = self.span;
                let edit = Edit::Replace(name.into(), found.clone());
                self.help(format!("did you mean `{found}`?")).fix(format!("Write `{found}`"), span, edit)
            }
            None => self,
        }
    }

    pub fn is_warning(&self) -> bool {
        self.code.is_some_and(Code::is_warning)
    }

    /// The diagnostic in rustc's style, with the source lines that it is about.
    pub fn render(&self, source: &Source) -> String {
        let level = if self.is_warning() { Level::WARNING } else { Level::ERROR };
        let mut title = level.primary_title(&self.message);
        if let Some(code) = self.code {
            title = title.id(code.to_string());
        }
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        // An operator that a host has added has no text to point at.
        if source.text.is_empty() {
            return Renderer::plain().render(&[Group::with_title(title).elements(help)]);
        }
        let file = source.file_at(self.span.start);
        let text = &source.text[file.bytes.clone()];
        let within = |span: Span| {
            let boundary = |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(file.bytes.start));
            boundary(span.start)..boundary(span.end)
        };
        let mut snippet = Snippet::source(text).path(&file.name);
        if self.labels.iter().all(|(span, _)| *span != self.span) {
            snippet = snippet.annotation(AnnotationKind::Primary.span(within(self.span)));
        }
        let is_in_file = |span: Span| span.file == self.span.file && source.file_at(span.start).bytes == file.bytes;
        for (span, text) in self.labels.iter().filter(|(span, _)| is_in_file(*span)) {
            let kind = if *span == self.span { AnnotationKind::Primary } else { AnnotationKind::Context };
            snippet = snippet.annotation(kind.span(within(*span)).label(text));
        }
        Renderer::plain().render(&[title.element(snippet).elements(help)])
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    let distance = |other: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    candidates
        .into_iter()
        .filter(|other| other.as_ref() != name && other.as_ref().len().abs_diff(name.len()) <= name.len())
        .map(|other| (distance(other.as_ref()), other.as_ref().to_owned()))
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3) && *distance < name.len())
        .min()
        .map(|(_, other)| other)
}
