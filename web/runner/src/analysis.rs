//! What the compiler says about the text in the editor.

use crate::arguments::Parameter;
use crate::problem::{Problem, Remark};
use crate::sources::{ROOT, Sources, pick};
use serde::{Deserialize, Serialize};
use squall::{Error, Kernel, KernelFile, Target};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Language {
    Schedule,
    Wgsl,
    Ptx,
    Wasm,
    Ir,
}

impl From<Language> for Target {
    fn from(language: Language) -> Self {
        match language {
            Language::Schedule => Self::Schedule,
            Language::Wgsl => Self::Wgsl,
            Language::Ptx => Self::Ptx,
            Language::Wasm => Self::Wasm,
            Language::Ir => Self::Ir,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub sources: Sources,
    pub entry: Option<String>,
    pub language: Language,
    /// The path of the file in the editor.
    pub open_file: String,
    /// What a diff is against.
    pub earlier: Option<Sources>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    pub problems: Vec<Problem>,
    /// `None` if there are errors.
    pub compiled: Option<Compiled>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    pub entries: Vec<String>,
    pub entry: String,
    pub parameters: Vec<Parameter>,
    pub language: Language,
    pub code: Result<Code, Problem>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub text: String,
    /// For each of its lines, that of the open file which it is for.
    pub source_lines: Vec<Option<usize>>,
    /// That of the earlier sources, if they have this entry and it compiles.
    pub earlier: Option<String>,
}

#[derive(Default)]
pub struct Analyser {
    latest: Option<Kernel>,
    /// A diff is against the same code for many keystrokes.
    earlier: Option<(Earlier, Option<String>)>,
}

/// What the code of a diff's other side depends on.
#[derive(PartialEq)]
struct Earlier {
    sources: Sources,
    entry: String,
    language: Language,
}

impl Earlier {
    fn code(&self) -> Option<String> {
        self.sources.file().checked_briefly().entry(&self.entry).ok()?.emit(self.language.into()).ok()
    }
}

impl Analyser {
    pub fn answer(&mut self, question: &Question) -> Analysis {
        let sources = &question.sources;
        let file = sources.file().checked_briefly();
        let mut problems: Vec<_> = file.check().iter().map(|diagnostic| Problem::at(diagnostic, sources)).collect();
        let compiled = problems.iter().all(|problem| problem.is_warning).then(|| self.compile(&file, question));
        let compiled =
            compiled.and_then(|outcome| outcome.map_err(|error| problems.push(Problem::of(&error, sources))).ok());
        Analysis { problems, compiled }
    }

    /// On the last source that compiled. They take as long as all the rest, so they are asked for apart.
    pub fn notes(&self) -> Vec<Remark> {
        Remark::all(self.latest.as_ref().and_then(|kernel| kernel.notes().ok()).unwrap_or_default())
    }

    fn compile(&mut self, file: &KernelFile, question: &Question) -> Result<Compiled, Error> {
        let kernel = pick(file, question.entry.as_deref())?;
        self.latest = Some(kernel.clone());
        let earlier = question.earlier.clone().and_then(|sources| {
            self.code_of(Earlier { sources, entry: kernel.name().into(), language: question.language })
        });
        let code = kernel.listing(question.language.into()).map(|mut listing| {
            let source_lines = match question.open_file.as_str() {
                ROOT => listing.source_lines,
                module => listing.module_lines.remove(module).unwrap_or_default(),
            };
            Code { text: listing.text, source_lines, earlier }
        });
        Ok(Compiled {
            entries: file.entries()?,
            entry: kernel.name().into(),
            parameters: Parameter::all(&kernel),
            language: question.language,
            code: code.map_err(|error| Problem::of(&error, &question.sources)),
        })
    }

    fn code_of(&mut self, earlier: Earlier) -> Option<String> {
        let code = match self.earlier.take() {
            Some((known, code)) if known == earlier => code,
            _ => earlier.code(),
        };
        self.earlier = Some((earlier, code.clone()));
        code
    }
}
