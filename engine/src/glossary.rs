//! What kernels can call, for an editor's completions.

/// A function, type, method or constant of the kernel language's library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Term {
    /// What is written to use it.
    pub name: String,
    /// Its declaration, in Rust.
    pub signature: String,
    /// The first paragraph of its documentation.
    pub doc: String,
    /// Whether it follows a `.` or a `::`.
    pub is_member: bool,
}

/// The prelude's functions and types, every method and associated constant, and the operators, sorted by name.
///
/// ```
/// assert!(squall::glossary().iter().any(|term| term.name == "sqrt" && term.is_member));
/// ```
pub fn glossary() -> Vec<Term> {
    let terms = squall_compiler::glossary::terms().into_iter();
    terms
        .map(|term| Term { name: term.name, signature: term.signature, doc: term.doc, is_member: term.is_member })
        .collect()
}
