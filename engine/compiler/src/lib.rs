//! Squall's compiler: source text in, code out. It does no I/O, so it also runs in a browser.
//!
//! `front` turns source into `ir`; `split` parts that into a host program and kernels; `passes` improve the kernels;
//! `guards` make those safe whose iterations may meet; `back` schedules, legalises and prints them for each target. All of them ask `analysis` what is true of the IR.
//!
//! This crate is an internal part of `squall`, with no stable interface of its own.

pub mod analysis;
pub mod back;
pub mod catalogue;
mod derivatives;
mod diagnostic;
mod front;
pub mod guards;
pub mod input;
pub mod ir;
mod layout;
pub mod limits;
pub mod link;
mod listing;
pub mod notes;
pub mod passes;
pub mod procedure;
mod program;
mod site;
mod source;
mod split;
pub mod status;
pub mod target;
pub mod verdicts;
pub mod wanted;

pub use diagnostic::{Code, Diagnostic, Edit, nearest};
pub use front::{glossary, library_faults};
pub use layout::{Layout, Structure};
pub use listing::Listing;
pub use program::{
    Argument, Buffer, Checked, Choices, Differentiation, Entry, EntryName, Kernel, NoDerivative, Param, Passing,
    Program, Task,
};
pub use site::{Site, Sites};
pub use source::{File, Source, Span};

/// The source with another value for a `const`, on the same lines, or what is wrong with the name or the value.
pub fn with_constant(source: &Source, name: &str, value: &str) -> Result<Source, Diagnostic> {
    limits::with_deep_stack(|| front::with_constant(source, name, value))
}

/// The errors and warnings of one entry. A generic one is checked where it is called.
pub fn check_entry(source: &Source, position: usize) -> Vec<Diagnostic> {
    let compile = || {
        let entry = Entry::find(source, |names| Ok::<_, Vec<_>>((!names[position].is_generic).then_some(position)))?;
        entry.map(|entry| Program::of_entry(source, &entry)).transpose()
    };
    compile().map_or_else(|errors| errors, |program| program.map(|program| program.warnings).unwrap_or_default())
}
