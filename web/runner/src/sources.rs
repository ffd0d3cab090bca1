//! A kernel file with the files of its modules.

use serde::{Deserialize, Serialize};
use squall::{Error, Kernel, KernelFile};
use std::collections::BTreeMap;

/// The path of the kernel file itself.
pub const ROOT: &str = "kernel.rs";

/// Each file's text, by its path. Lines end in `\n` alone, as they do in the editor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources(BTreeMap<String, String>);

impl Sources {
    pub fn new(root: &str) -> Self {
        let mut sources = Self::default();
        sources.set(ROOT, root);
        sources
    }

    pub fn set(&mut self, path: &str, text: &str) {
        self.0.insert(path.into(), text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    pub fn remove(&mut self, path: &str) {
        self.0.remove(path);
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> &str {
        self.0.get(path).map_or("", String::as_str)
    }

    /// The root comes first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [ROOT].into_iter().chain(self.0.keys().map(String::as_str).filter(|path| *path != ROOT))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    /// Where a file of this name belongs, if one of these declares it as a module.
    pub fn place_for(&self, name: &str) -> Option<String> {
        let declaration = format!("mod {};", name.strip_suffix(".rs")?);
        let declares = |line: &str| line.split("//").next().is_some_and(|code| code.contains(&declaration));
        Some(match self.paths().find(|path| self.text(path).lines().any(declares))? {
            ROOT => name.into(),
            parent => format!("{}/{name}", parent.trim_end_matches(".rs").trim_end_matches("/mod")),
        })
    }

    pub fn file(&self) -> KernelFile {
        let root = KernelFile::new(ROOT, self.text(ROOT));
        self.paths().skip(1).fold(root, |file, path| file.with_module(path, self.text(path)))
    }
}

pub fn has_word(code: &str, word: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|own| own == word)
}

/// The entry chosen, if the file still has it; or else its only graph or kernel; or else its last.
pub fn pick(file: &KernelFile, chosen: Option<&str>) -> Result<Kernel, Error> {
    let unnamed = |error: &Error| matches!(error, Error::Entry(_));
    match chosen.map(|name| file.entry(name)).filter(|found| !found.as_ref().is_err_and(unnamed)) {
        Some(found) => found,
        None => file.default_entry().or_else(|error| file.entry(file.entries()?.last().ok_or(error)?)),
    }
}
