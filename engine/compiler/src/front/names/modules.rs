//! Modules, and the files that hold them. Paths start from the folder of the root file, and have `/` between their parts.

use super::collect::{Collector, Site};
use super::*;
use crate::front::parse::{attribute, attribute_text, name};
use crate::{Code, Diagnostic, limits};

/// The paths at which a module's file may be, of which only one may exist.
pub type ModuleFile = Vec<String>;

#[derive(Clone, Default)]
pub struct Folders {
    /// Where the files of the module's own modules are. Both are empty or end in `/`.
    modules: String,
    /// Where a `#[path]` starts.
    paths: String,
    /// Whether the module is written in the root file.
    pub is_of_root: bool,
}

impl Folders {
    pub fn of_root() -> Self {
        Self { is_of_root: true, ..Self::default() }
    }

    pub fn candidates(&self, name: &str, attributes: &[syn::Attribute]) -> ModuleFile {
        match attribute_text(attributes, "path") {
            Some(path) => vec![self.beside(&path)],
            None => vec![format!("{}{name}.rs", self.modules), format!("{}{name}/mod.rs", self.modules)],
        }
    }

    pub fn beside(&self, path: &str) -> String {
        if path.starts_with('/') { path.into() } else { format!("{}{path}", self.paths) }
    }

    pub fn of_inline(&self, name: &str, attributes: &[syn::Attribute]) -> Self {
        let folder = attribute_text(attributes, "path")
            .map_or(format!("{}{name}", self.modules), |path| self.beside(&path))
            + "/";
        Self { modules: folder.clone(), paths: folder, is_of_root: self.is_of_root }
    }

    pub fn of_file(path: &str, attributes: &[syn::Attribute]) -> Self {
        let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let owns_folder = file == "mod.rs" || attribute_text(attributes, "path").is_some();
        let modules = if owns_folder { folder.into() } else { format!("{}/", path.trim_end_matches(".rs")) };
        Self { modules, paths: folder.into(), is_of_root: false }
    }
}

impl Collector<'_> {
    pub(super) fn module(&mut self, item: syn::ItemMod) {
        let visibility = self.visibility(&item.vis);
        let word = name(&item.ident);
        let outer = self.site.clone();
        let content = match item.content {
            Some((_, items)) => Ok((self.site.folders.of_inline(&word, &item.attrs), items)),
            None => self.module_file(&item),
        };
        let (folders, items) = content.unwrap_or_else(|error| {
            self.refuse(error);
            Default::default()
        });
        let scope = self.new_scope(true);
        self.define(&item.ident, visibility, Namespace::Type, Def::Module(scope));
        self.site = Site {
            scope,
            folders: folders.into(),
            depth: outer.depth + usize::from(item.semi.is_some()),
            ..outer.clone()
        };
        items.into_iter().for_each(|item| self.item(item));
        let inner = std::mem::replace(&mut self.site, outer);
        if attribute(&item.attrs, "macro_use").is_some() {
            self.site.macros = inner.macros;
        }
    }

    fn module_file(&mut self, item: &syn::ItemMod) -> Result<(Folders, Vec<syn::Item>)> {
        let candidates = self.site.folders.candidates(&name(&item.ident), &item.attrs);
        let span = self.span(&item.ident);
        // The root file may itself be a module of some crate, and then its modules are in a folder of its name.
        let in_own_folder = candidates.iter().map(|path| format!("{}/{path}", self.files.root_stem())).collect();
        let is_in_root = self.site.folders.is_of_root;
        let (path, mut file) = self.file(candidates, span).or_else(|error| match is_in_root {
            true => self
                .file(in_own_folder, span)
                .map_err(|other| if other.0[0].code == Some(Code::UnknownName) { error } else { other }),
            false => Err(error),
        })?;
        let items = if self.keeps(&mut file.attrs) { file.items } else { Vec::new() };
        Ok((Folders::of_file(&path, &item.attrs), items))
    }

    pub(super) fn include(&mut self, call: &syn::Macro) -> Result<Vec<syn::Item>> {
        let path = call.parse_body::<syn::LitStr>().map_err(|error| self.malformed(error))?;
        let (_, file) = self.file(vec![self.site.folders.beside(&path.value())], self.span(&path))?;
        Ok(file.items)
    }

    fn file(&mut self, candidates: ModuleFile, span: Span) -> Result<(String, syn::File)> {
        self.budget = self.budget.saturating_sub(limits::MACRO_TOKENS / limits::FILES);
        if self.site.depth >= limits::NESTING || self.budget == 0 {
            let message = format!("modules include each other in a circle, or more than {} times", limits::FILES);
            return Err(Diagnostic::new(Code::Limit, span, message).help("declare each module once").into());
        }
        let mut found = candidates.iter().filter_map(|path| Some((path.clone(), self.files.module(path)?)));
        match (found.next(), found.next()) {
            (Some((path, file)), None) => Ok((path, file?)),
            (Some(_), Some(_)) => {
                let message = format!("both `{}` exist", candidates.join("` and `"));
                Err(Diagnostic::new(Code::Duplicate, span, message).help("remove one").into())
            }
            (None, _) => {
                let message = format!("cannot read the file `{}`", candidates[0]);
                self.items.missing_files.push(candidates);
                let help = "put it beside the kernel file, or write the module's items between braces";
                Err(Diagnostic::new(Code::UnknownName, span, message).help(help).into())
            }
        }
    }
}
