//! A source as the files of a crate.

use super::names::{Files, ModuleFile};
use super::{Front, Result, library, parse};
use crate::{Diagnostic, Source, Span};
use std::cell::RefCell;

struct SourceFiles<'s> {
    source: &'s Source,
    number: u32,
    asked_options: RefCell<Vec<String>>,
}

impl<'s> SourceFiles<'s> {
    fn new(source: &'s Source, number: u32) -> Self {
        Self { source, number, asked_options: RefCell::default() }
    }

    fn front(&self) -> Result<Front> {
        let mut items = library::items();
        items.add_crate(self)?;
        Ok(Front { file: self.number, items, ..Front::default() })
    }
}

impl Files for SourceFiles<'_> {
    fn number(&self) -> u32 {
        self.number
    }

    fn is_library(&self) -> bool {
        false
    }

    fn root(&self) -> Result<syn::File> {
        Ok(parse::parse(&self.source.text[self.source.file_at(0).bytes], self.number)?)
    }

    fn root_stem(&self) -> String {
        std::path::Path::new(&*self.source.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    fn module(&self, path: &str) -> Option<Result<syn::File>> {
        let bytes = self.source.module(path)?;
        // With blanks for the files before it, its spans count from the start of the source.
        let text = " ".repeat(bytes.start) + &self.source.text[bytes];
        Some(parse::parse(&text, self.number).map_err(Into::into))
    }

    fn option(&self, option: &str) -> Option<bool> {
        self.asked_options.borrow_mut().push(option.into());
        self.source.option(option)
    }
}

impl Front {
    pub(super) fn of(source: &Source, number: u32) -> Result<Self> {
        SourceFiles::new(source, number).front()
    }
}

pub fn missing_files(source: &Source) -> Vec<ModuleFile> {
    Front::of(source, 0).map(|front| front.items.missing_files).unwrap_or_default()
}

/// The options of `cfg` that the source depends on, as it is configured.
pub fn mentioned_options(source: &Source) -> Vec<String> {
    let files = SourceFiles::new(source, 0);
    files.front().ok();
    files.asked_options.into_inner()
}

pub fn with_constant(source: &Source, wanted: &str, value: &str) -> Result<Source, Diagnostic> {
    let refuse = |message: String| Diagnostic::fault(Span::default(), message);
    let front = Front::of(source, 0).map_err(|mut errors| errors.0.swap_remove(0))?;
    let value =
        parse::parse::<syn::Expr>(value, 0).map_err(|_| refuse(format!("`{value}` is not a Rust expression")))?;
    let own = || front.items.tables.constants.iter().filter(|constant| !front.items.is_library(constant.head.scope));
    let old = match own().filter(|own| own.head.name == wanted).filter_map(|own| own.text).collect::<Vec<_>>()[..] {
        [only] => only.range(),
        [] => {
            let names = own().map(|constant| &constant.head.name);
            return Err(refuse(format!("there is no `const {wanted}`")).suggest(wanted, names));
        }
        _ => return Err(refuse(format!("there are several of `const {wanted}`"))),
    };
    let lines = "\n".repeat(source.text[old.clone()].matches('\n').count());
    Ok(source.edited(old, &format!("{}{lines}", quote::ToTokens::to_token_stream(&value))))
}
