//! What can go wrong.

use squall_compiler::Source;
use std::fmt;
use std::ops::Range;

/// Any failure. Its text is meant for the person who wrote the kernel or supplied the data.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source is not a valid kernel.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))]
    Compile(Vec<Diagnostic>),
    /// A run failed at a place in the source: an index out of bounds, a failed `assert!`, a race.
    #[error("{0}")]
    Fault(Diagnostic),
    /// No entry has the name given, or a file with several needs one named.
    #[error("{0}")]
    Entry(String),
    /// An argument or a file does not fit what it is for.
    #[error("{0}")]
    Input(String),
    /// A device is missing, lost, or over one of its limits.
    #[error("{0}")]
    Device(String),
    /// A [`Monitor`](crate::Monitor) stopped the execution.
    #[error("the execution was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn compile(diagnostics: &[squall_compiler::Diagnostic], sources: &[Source]) -> Self {
        Self::Compile(diagnostics.iter().map(|diagnostic| Diagnostic::new(diagnostic, sources)).collect())
    }

    /// The diagnostics, if the error has a place in the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Compile(diagnostics) => diagnostics,
            Self::Fault(diagnostic) => std::slice::from_ref(diagnostic),
            _ => &[],
        }
    }
}

/// An error or a warning at a place in a kernel file. It displays as rustc's do, with the source lines.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Located>);

#[derive(Clone, Debug)]
struct Located {
    diagnostic: squall_compiler::Diagnostic,
    source: Source,
    file: squall_compiler::File,
}

/// A change to a kernel file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fix {
    /// What a button for it says.
    pub title: String,
    /// What goes, counted as in [`Diagnostic::bytes`].
    pub bytes: Range<usize>,
    /// What comes in its place.
    pub replacement: String,
}

impl Diagnostic {
    pub(crate) fn new(diagnostic: &squall_compiler::Diagnostic, sources: &[Source]) -> Self {
        let source = sources[diagnostic.span.file as usize].clone();
        Self(Box::new(Located { diagnostic: diagnostic.clone(), file: source.file_at(diagnostic.span.start), source }))
    }

    /// Such as `E012`. A fault at run time has none.
    pub fn code(&self) -> Option<String> {
        self.0.diagnostic.code.map(|code| code.to_string())
    }

    /// Whether the kernel compiles all the same.
    pub fn is_warning(&self) -> bool {
        self.0.diagnostic.is_warning()
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.diagnostic.message
    }

    /// What to write instead.
    pub fn help(&self) -> Option<&str> {
        self.0.diagnostic.help.as_deref()
    }

    /// An edit that does what the help says, where Squall can tell which.
    pub fn fix(&self) -> Option<Fix> {
        let fix = self.0.diagnostic.fix.as_ref()?;
        let (bytes, replacement) =
            fix.apply(&self.0.source.text).filter(|(bytes, _)| self.0.file.bytes.start <= bytes.start)?;
        Some(Fix { title: fix.title.clone(), bytes: self.within_file(bytes), replacement })
    }

    fn within_file(&self, bytes: Range<usize>) -> Range<usize> {
        let start = self.0.file.bytes.start;
        bytes.start - start..bytes.end.min(self.0.file.bytes.end) - start
    }

    /// The name that the file was given, or the path of a module's file.
    pub fn file(&self) -> &str {
        &self.0.file.name
    }

    /// The line and column where it starts, counting characters from 1.
    pub fn start(&self) -> (usize, usize) {
        self.0.source.position(self.0.diagnostic.span.start)
    }

    /// The line and column just past its end.
    pub fn end(&self) -> (usize, usize) {
        self.0.source.position(self.0.diagnostic.span.end)
    }

    /// Its bytes in the file's text, less any byte order mark.
    pub fn bytes(&self) -> Range<usize> {
        self.within_file(self.0.diagnostic.span.range())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.diagnostic.render(&self.0.source))
    }
}
