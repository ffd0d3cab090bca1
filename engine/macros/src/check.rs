//! Runs the compiler on the file that a macro is called in.

use crate::sources::{self, Found};
use proc_macro::{Span, TokenStream, TokenTree};
use squall_compiler::{Diagnostic, Entry, Param, Source};
use std::path::PathBuf;

pub struct Checked {
    pub source: Source,
    /// The source's first file, unless the function is not in one as written: it may be in a doc comment, or made by a
    /// macro.
    pub root: Option<PathBuf>,
    /// The options of `cfg` that the source asks about.
    pub options: Vec<String>,
    /// Where the function's name is in the source.
    pub offset: u32,
    pub is_generic: bool,
    /// The entry's arguments, which are not its parameters if one of those is a struct of slices.
    pub arguments: Option<Vec<Param>>,
    pub errors: Vec<(Span, String)>,
}

/// The entry in one configuration of its source.
struct Located {
    source: Source,
    position: usize,
    name: squall_compiler::EntryName,
}

/// `alone` is the function's own text, and `name` the place of its name.
pub fn check(item: &TokenStream, name: Span, alone: &str) -> Checked {
    // The compiler needs positions in its own text, which the tokens of the real compiler do not give.
    proc_macro2::fallback::force();
    let locate_in_file = |source: &Source, start: usize| {
        locate(source, |offset| {
            source.file_at(offset).bytes.start == start && source.position(offset) == (name.line(), name.column())
        })
    };
    let is_enough = |source: &Source| errors(&locate_in_file(source, 0)).is_empty();
    let found = name.local_file().and_then(|path| sources::find(&path, &name.file(), is_enough));
    let in_file = found.and_then(|Found { source, root, start }| {
        let located = locate_in_file(&source, start);
        (!located.is_empty()).then_some((source, Some(root), located))
    });
    let (source, root, located) = in_file.unwrap_or_else(|| {
        let source = Source::new("kernel", alone);
        (source.clone(), None, locate(&source, |_| true))
    });
    // An editor gives no file, and would be told that every helper is missing.
    let errors = if name.local_file().is_some() { errors(&located) } else { Vec::new() };
    let describe =
        |first: &Located| Entry::find(&first.source, |_| Ok::<_, Vec<_>>(Some(first.position))).ok().flatten();
    let entry = located.first().and_then(describe);
    let options = located.iter().flat_map(|located| located.source.options()).map(|(option, _)| option.clone());
    let options = Vec::from_iter(options.collect::<std::collections::BTreeSet<_>>());
    proc_macro2::fallback::unforce();

    let offset = located.first().map_or(0, |first| first.name.span.start);
    let placed = |error: &Diagnostic| {
        let is_in_file = root.is_some() && source.file_at(error.span.start) == source.file_at(offset);
        let place = token_at(item.clone(), source.position(error.span.start)).filter(|_| is_in_file);
        (place.unwrap_or(name), error.render(&source))
    };
    Checked {
        errors: errors.iter().map(placed).collect(),
        is_generic: located.first().is_some_and(|first| first.name.is_generic),
        arguments: entry.map(|entry| entry.params),
        source,
        root,
        options,
        offset,
    }
}

fn locate(source: &Source, is_own: impl Fn(u32) -> bool) -> Vec<Located> {
    let configurations =
        if source.text.contains("cfg") { sources::configurations(source).into() } else { vec![source.clone()] };
    let locate = |source: Source| {
        let (position, name) =
            Entry::list(&source).ok()?.into_iter().enumerate().find(|(_, entry)| is_own(entry.span.start))?;
        Some(Located { source, position, name })
    };
    configurations.into_iter().filter_map(locate).collect()
}

/// There are none if some configuration has none, since that may be rustc's.
fn errors(located: &[Located]) -> Vec<Diagnostic> {
    let of = |located: &Located| {
        let mut errors = squall_compiler::check_entry(&located.source, located.position);
        errors.retain(|diagnostic| !diagnostic.is_warning());
        (!errors.is_empty()).then_some(errors)
    };
    located.iter().map(of).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next()).unwrap_or_default()
}

fn token_at(tokens: TokenStream, position: (usize, usize)) -> Option<Span> {
    tokens.into_iter().find_map(|token| match token {
        _ if (token.span().line(), token.span().column()) == position => Some(token.span()),
        TokenTree::Group(group) => token_at(group.stream(), position),
        _ => None,
    })
}
