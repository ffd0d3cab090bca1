//! What is compiled, and what comes out: a host program and its kernels.

use crate::input::Input;
use crate::ir::{Function, Grid, Mode, Op, Rounding};
use crate::procedure::Procedure;
use crate::{Diagnostic, Layout, Sites, Source, Span, front, limits, split};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct EntryName {
    pub name: String,
    pub is_graph: bool,
    pub is_generic: bool,
    pub span: Span,
}

/// The signature of a `#[kernel]` or `#[graph]` function.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub span: Span,
    pub params: Vec<Param>,
    pub returns: Vec<Layout>,
    pub returns_tuple: bool,
    /// Those that have been taken of the function.
    pub derivatives: Vec<Differentiation>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub type_name: String,
    pub passing: Passing,
    /// Of the value, or of one element of the slice.
    pub layout: Layout,
    pub once: bool,
    /// With the place of its text.
    pub input: Option<(Input, Span)>,
    pub span: Span,
    pub holder: Holder,
}

/// Where an argument lies among the function's own parameters.
#[derive(Clone, Debug, Default)]
pub struct Holder {
    pub position: usize,
    /// Those that lead to it, in a struct of slices.
    pub fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Value,
    Slice,
    MutSlice,
}

/// A call of an entry of one of the sources. The arguments' layouts are those of its parameters.
#[derive(Clone)]
pub struct Task {
    pub source: usize,
    pub entry: String,
    pub args: Vec<Argument>,
    /// Those to take of the entry, one after the other.
    pub derivatives: Vec<Differentiation>,
}

/// Stored choices and tunings are found by this text, so that of a plain call must stay as it is.
impl std::fmt::Debug for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = f.debug_struct("Task");
        text.field("source", &self.source).field("entry", &self.entry).field("args", &self.args);
        if !self.derivatives.is_empty() {
            text.field("derivatives", &self.derivatives);
        }
        text.finish()
    }
}

/// A derivative of an entry, which is an entry with one more parameter for each that it is by.
#[derive(Clone, Debug, PartialEq)]
pub struct Differentiation {
    pub mode: Mode,
    /// The positions of those.
    pub by: Vec<usize>,
}

/// Why an entry has no such derivative.
#[derive(Debug, thiserror::Error)]
pub enum NoDerivative {
    #[error("`{0}` must return one `f32` or `f64` to be differentiated")]
    Result(String),
    #[error("`{name}: {type_name}` has no `f32` or `f64` to differentiate by")]
    Parameter { name: String, type_name: String },
    #[error("`{0}` would be a parameter twice")]
    Repeated(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Param(usize),
    /// A scalar that an earlier task returned.
    Result {
        task: usize,
        position: usize,
    },
}

/// What a buffer on the device is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Buffer {
    /// See [`crate::status`].
    Status,
    /// The partial results of the running launch's reductions.
    Partials,
    /// Arrays beyond a device's number of bindings, copied together for one launch.
    Packed,
    /// Variables that live on the device between launches.
    Variables {
        bytes: u32,
    },
    Param(usize),
    /// A parameter of a procedure, which stands for another buffer at each call.
    Operand,
    Table(Arc<[u8]>),
    /// A `vec!`, with the size of its smallest scalar.
    Temporary {
        grain: u32,
    },
}

impl Buffer {
    pub const STATUS: u32 = 0;
    pub const PARTIALS: u32 = 1;
    pub const PACKED: u32 = 2;

    pub(crate) fn reserved() -> Vec<Buffer> {
        vec![Buffer::Status, Buffer::Partials, Buffer::Packed]
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    /// Yields what the tasks return.
    pub host: Function,
    /// Those of the programs that were [linked](Program::link) in.
    pub linked_hosts: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub buffers: Vec<Buffer>,
    pub sites: Sites,
    pub warnings: Vec<Diagnostic>,
}

/// One launch. Its function takes the extents, then the other arguments, and ends with one `Parallel`.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub function: Function,
    pub choices: Choices,
}

/// What a user or a tuner has chosen in place of a back end's own guess. None changes what a kernel means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    /// The size of a GPU's workgroup for a `parallel` loop.
    pub threads: Option<u32>,
    /// The rows of a tile, where tiling gains.
    pub rows: Option<u32>,
    /// The CPU's vectors for each value.
    pub vectors: Option<u32>,
    /// What a GPU's planner has chosen, which ties the kernel to the launches for which it chooses the same.
    pub layout: Option<crate::back::gpu::Layout>,
}

impl From<Function> for Kernel {
    fn from(function: Function) -> Self {
        Self { function, choices: Choices::default() }
    }
}

impl Kernel {
    pub fn grid(&self) -> Grid<'_> {
        self.function.grid()
    }

    pub fn set_rounding(&mut self, rounding: Rounding) {
        self.function.body.walk_mut(&mut |inst| {
            if let Op::Parallel(_, origin) = &mut inst.op {
                Arc::make_mut(origin).rounding = rounding;
            }
        });
    }

    pub fn rank(&self) -> usize {
        self.grid().rank()
    }
}

impl Program {
    pub fn compile(sources: &[Source], params: &[Param], tasks: &[Task]) -> Result<Program, Vec<Diagnostic>> {
        limits::with_deep_stack(|| split::split(front::lower_tasks(sources, params, tasks)?))
    }

    /// Its faults are placed in the source with the number `file`.
    pub fn of_procedure(procedure: &Procedure, file: u32) -> Result<Program, Vec<Diagnostic>> {
        limits::with_deep_stack(|| split::split(front::lower_procedure(procedure, file)?))
    }

    /// The program that calls one entry with its own parameters.
    pub fn of_entry(source: &Source, entry: &Entry) -> Result<Program, Vec<Diagnostic>> {
        Self::compile(std::slice::from_ref(source), &entry.params, &[entry.task()])
    }

    pub fn prints(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.function.body.any(&|inst| matches!(inst.op, Op::Print(_))))
    }
}

/// A whole file, compiled short of any device's code.
#[derive(Debug, Default)]
pub struct Checked {
    /// Every error and warning, in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub names: Vec<EntryName>,
    /// For each name, unless it is generic or has errors.
    pub programs: Vec<Option<(Arc<Entry>, Arc<Program>)>>,
}

impl Checked {
    pub fn new(source: &Source) -> Self {
        Self::of(source, false)
    }

    /// For an editor: a kernel that a graph launches is compiled only as part of that, and has no program here.
    pub fn briefly(source: &Source) -> Self {
        Self::of(source, true)
    }

    fn of(source: &Source, is_brief: bool) -> Self {
        limits::with_deep_stack(|| {
            let mut checked = Self::default();
            for (name, lowered) in front::lower_entries(source, is_brief)
                .map_err(|errors| checked.diagnostics = errors)
                .unwrap_or_default()
            {
                let compiled = lowered.map(|lowered| {
                    let (entry, lowered) = lowered?;
                    Ok((Arc::new(entry), Arc::new(split::split(lowered)?)))
                });
                let messages = compiled
                    .iter()
                    .flat_map(|outcome| outcome.as_ref().map_or_else(Vec::as_slice, |(_, program)| &program.warnings));
                let new: Vec<_> = messages.filter(|new| !checked.diagnostics.contains(new)).cloned().collect();
                checked.diagnostics.extend(new);
                checked.names.push(name);
                checked.programs.push(compiled.and_then(Result::ok));
            }
            checked.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
            checked
        })
    }
}

impl Entry {
    /// A call of it with its own parameters.
    pub(crate) fn task(&self) -> Task {
        let args = (0..self.params.len()).map(Argument::Param).collect();
        Task { source: 0, entry: self.name.clone(), args, derivatives: self.derivatives.clone() }
    }

    pub fn differentiated(&self, step: &Differentiation) -> Result<Entry, NoDerivative> {
        let returns_a_float = matches!(&self.returns[..], [only] if only.has_floats());
        if !returns_a_float && (step.mode == Mode::Reverse || !self.returns.is_empty()) {
            return Err(NoDerivative::Result(self.name.clone()));
        }
        let mut entry = self.clone();
        for (position, param) in step.by.iter().map(|position| (*position, &self.params[*position])) {
            if !param.layout.has_floats() {
                return Err(NoDerivative::Parameter { name: param.name.clone(), type_name: param.type_name.clone() });
            }
            let name = format!("{}{}", step.mode.prefix(), param.name);
            if entry.params.iter().any(|other| other.name == name) {
                return Err(NoDerivative::Repeated(name));
            }
            let is_written = step.mode == Mode::Reverse || param.passing == Passing::MutSlice;
            let element = param.type_name.trim_start_matches("&mut ").trim_start_matches('&');
            let slice = if param.passing == Passing::Value { format!("[{element}]") } else { element.into() };
            entry.params.push(Param {
                name,
                type_name: format!("&{}{slice}", if is_written { "mut " } else { "" }),
                passing: if is_written { Passing::MutSlice } else { Passing::Slice },
                once: false,
                input: is_written.then_some((Input::ZerosLike(position), Span::default())),
                ..param.clone()
            });
        }
        if step.mode == Mode::Forward && returns_a_float {
            entry.returns.push(self.returns[0].clone());
            entry.returns_tuple = true;
        }
        entry.derivatives.push(step.clone());
        Ok(entry)
    }

    pub fn list(source: &Source) -> Result<Vec<EntryName>, Vec<Diagnostic>> {
        let mut names = Vec::new();
        Self::find(source, |all| {
            names = all.to_vec();
            Ok::<_, Vec<Diagnostic>>(None)
        })?;
        Ok(names)
    }

    /// Describes the entry that `pick` picks from the file's list.
    pub fn find<E: From<Vec<Diagnostic>>>(
        source: &Source,
        pick: impl FnOnce(&[EntryName]) -> Result<Option<usize>, E>,
    ) -> Result<Option<Entry>, E> {
        limits::with_deep_stack(|| front::describe_entries(source, pick))
    }
}
