//! Source text to IR: `parse`, collect the `names`, `check` what an entry reaches into a typed `tree`, and `lower` it.
//! The last two ask `declarations` what an item's types are, and `traits` which `impl` applies.

mod check;
mod constants;
mod declarations;
mod entries;
pub mod glossary;
mod infer;
mod library;
mod lower;
mod names;
pub(crate) mod parse;
mod scalars;
mod sources;
mod traits;
mod tree;
mod types;

pub(crate) use entries::{describe_entries, lower_entries};
pub use library::faults as library_faults;
pub(crate) use library::routine;
pub(crate) use lower::{Lowered, lower_procedure, lower_tasks};
pub(crate) use sources::{mentioned_options, missing_files, with_constant};

use crate::{Code, Diagnostic, Layout, Span, limits};
use names::{ConstId, FunctionId, Items, ScopeId};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;
use types::{List, Ty};

/// What is wrong. It is empty where the cause is part of another error.
#[derive(Clone, Debug, Default)]
struct Error(Vec<Diagnostic>);

type Result<T, E = Error> = std::result::Result<T, E>;

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Error {
    /// An error in the library has no place of its own, and takes that of the code that led to it.
    fn placed(mut self, span: Span) -> Self {
        self.0.iter_mut().filter(|error| error.span.is_empty()).for_each(|error| error.span = span);
        self
    }

    fn label(self, span: Span, text: String) -> Self {
        Self(self.0.into_iter().map(|error| error.label(span, &text)).collect())
    }

    fn is_ambiguity(&self) -> bool {
        self.0.iter().any(|error| error.code == Some(Code::Duplicate))
    }

    fn add(&mut self, other: Error) {
        for diagnostic in other.0 {
            if !self.0.contains(&diagnostic) {
                self.0.push(diagnostic);
            }
        }
    }
}

fn unsupported(span: Span, what: &str, help: &str) -> Error {
    Diagnostic::new(Code::Unsupported, span, format!("a kernel cannot use {what}")).help(help).into()
}

/// The answer to a question that is asked on demand, and once.
struct Memo<T>(RefCell<Progress<T>>);

#[derive(Clone)]
enum Progress<T> {
    Unasked,
    Started,
    Done(Result<T>),
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Progress::Unasked.into())
    }
}

type Memos<K, T> = RefCell<FxHashMap<K, Rc<Memo<T>>>>;

/// What is known of one source. What concerns a single item is kept with that item.
#[derive(Default)]
struct Front {
    file: u32,
    items: Items,
    depth: Cell<usize>,
    constants: Memos<(ConstId, List), constants::Constant>,
    layouts: Memos<Ty, Rc<Layout>>,
    parts: Memos<Ty, List>,
    revealed: Memos<Ty, Ty>,
    instances: Memos<(FunctionId, List), traits::Instance>,
    /// What has been made a function pointer, whose value is its position here.
    pointees: RefCell<Vec<lower::Pointee>>,
}

impl Front {
    /// Library code has no place of its own: it takes that of its caller.
    fn span(&self, scope: ScopeId, syntax: &impl syn::spanned::Spanned) -> Span {
        if self.items.is_library(scope) { Span::default() } else { parse::convert(syntax.span(), self.file) }
    }

    /// Answers a question about an item of this scope. `span` is where it was asked.
    fn once<T: Clone>(
        &self,
        memo: &Memo<T>,
        scope: ScopeId,
        span: Span,
        answer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let known = memo.0.borrow().clone();
        match known {
            Progress::Done(known) => return known.map_err(|error| error.placed(span)),
            Progress::Started => {
                let message = "this is defined in terms of itself";
                return Err(Diagnostic::new(Code::Recursion, span, message).help("break the cycle").into());
            }
            Progress::Unasked if self.depth.get() >= limits::NESTING => {
                let message = format!("definitions depend on each other more than {} deep", limits::NESTING);
                return Err(Diagnostic::new(Code::Limit, span, message).help("shorten the chain").into());
            }
            Progress::Unasked => memo.0.replace(Progress::Started),
        };
        self.depth.update(|depth| depth + 1);
        let result = answer();
        self.depth.update(|depth| depth - 1);
        // The library fails only at a limit that the source has led it to, and other sources will use it too.
        let is_passing = result.is_err() && self.items.is_library(scope);
        memo.0.replace(if is_passing { Progress::Unasked } else { Progress::Done(result.clone()) });
        result.map_err(|error| error.placed(span))
    }

    fn once_for<K: Hash + Eq, T: Clone>(
        &self,
        memos: &Memos<K, T>,
        key: K,
        answer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let memo = memos.borrow_mut().entry(key).or_default().clone();
        self.once(&memo, self.items.root, Span::default(), answer)
    }
}
