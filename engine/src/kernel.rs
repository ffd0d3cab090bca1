//! Kernel files and their entries.

use crate::error::{Diagnostic, Error};
use crate::tensor::ElementType;
use squall_compiler::input::{Formula, Input};
use squall_compiler::ir::Mode;
use squall_compiler::{Checked, Differentiation, Entry, EntryName, Param, Passing, Program, Source, passes};
use std::sync::{Arc, OnceLock};

/// Source text in the kernel language.
///
/// ```
/// let file = squall::KernelFile::new("twice.rs", "#[kernel] fn twice(x: f32) -> f32 { 2.0 * x }");
/// assert!(file.check().is_empty());
/// assert_eq!(file.default_entry()?.name(), "twice");
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelFile {
    source: Source,
    checked: Arc<OnceLock<Checked>>,
}

/// A `#[kernel]` or `#[graph]` function.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) source: Source,
    pub(crate) entry: Arc<Entry>,
    compiled: Arc<Compiled>,
}

/// What checking and printing a kernel share. A plan compiles its whole graph itself.
#[derive(Debug, Default)]
struct Compiled {
    program: OnceLock<Result<Arc<Program>, Error>>,
    optimised: OnceLock<Vec<squall_compiler::Kernel>>,
}

/// A parameter of a [`Kernel`].
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'k> {
    param: &'k Param,
    source: &'k Source,
}

enum NotFound {
    Faulty(Vec<squall_compiler::Diagnostic>),
    Unnamed(String),
}

impl From<Vec<squall_compiler::Diagnostic>> for NotFound {
    fn from(diagnostics: Vec<squall_compiler::Diagnostic>) -> Self {
        Self::Faulty(diagnostics)
    }
}

impl KernelFile {
    /// `name` is what messages call the file, and what the paths of its `#[input(file(…))]` start from.
    pub fn new(name: &str, text: &str) -> Self {
        Self::of(Source::new(name, text))
    }

    /// Reads a file, and those of the modules that it declares with `mod name;`.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = |path: &std::path::Path| {
            std::fs::read_to_string(path)
                .map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))
        };
        let read_module = |module: &str| {
            Some(path.with_file_name(module)).filter(|path| path.is_file()).as_deref().map(read).transpose()
        };
        Source::new(&path.to_string_lossy(), &read(path)?).with_modules(read_module).map(Self::of)
    }

    fn of(source: Source) -> Self {
        Self { source, checked: Arc::default() }
    }

    /// The same file with that of a module. The path starts from the file's folder, as in `terms.rs` or `terms/bonds.rs`.
    pub fn with_module(&self, path: &str, text: &str) -> Self {
        Self::of(self.source.with_module(path, text))
    }

    /// The paths and the texts of its modules' files.
    pub fn modules(&self) -> impl Iterator<Item = (&str, &str)> {
        self.source.modules()
    }

    /// For the macros: the entry whose name is at a byte of the source, with the options of `cfg` that rustc had.
    #[doc(hidden)]
    pub fn entry_at(self, offset: u32, options: &[(&str, bool)]) -> Result<Kernel, Error> {
        let options = options.iter().map(|(option, is_set)| (option.to_string(), *is_set));
        let position = |names: &[EntryName]| names.iter().position(|entry| entry.span.start == offset);
        Self::of(self.source.with_options(options))
            .find(|names| position(names).ok_or_else(|| "lacks the entry".into()))
    }

    /// The same file with another value, in Rust, for one of its `const`s.
    pub fn with_const(&self, name: &str, value: &str) -> Result<Self, Error> {
        squall_compiler::with_constant(&self.source, name, value).map(Self::of).map_err(|error| {
            match (&error.code, &error.help) {
                (Some(_), _) => Error::compile(&[error], std::slice::from_ref(&self.source)),
                (None, Some(help)) => Error::Input(format!("{}; {help}", error.message)),
                (None, None) => Error::Input(error.message),
            }
        })
    }

    /// The errors and warnings of every entry, in the order of the text.
    pub fn check(&self) -> Vec<Diagnostic> {
        let sources = std::slice::from_ref(&self.source);
        self.checked
            .get_or_init(|| Checked::new(&self.source))
            .diagnostics
            .iter()
            .map(|diagnostic| Diagnostic::new(diagnostic, sources))
            .collect()
    }

    /// For an editor: has [`check`](Self::check) compile a kernel that a graph launches only as part of that.
    pub fn checked_briefly(self) -> Self {
        self.checked.get_or_init(|| Checked::briefly(&self.source));
        self
    }

    /// The names of the functions that can be run.
    pub fn entries(&self) -> Result<Vec<String>, Error> {
        let names = self.checked().map_or_else(|| Entry::list(&self.source), |checked| Ok(checked.names.clone()));
        let names = names.map_err(|errors| Error::compile(&errors, std::slice::from_ref(&self.source)))?;
        Ok(names.into_iter().filter(|entry| !entry.is_generic).map(|entry| entry.name).collect())
    }

    /// The entry of that name.
    pub fn entry(&self, name: &str) -> Result<Kernel, Error> {
        self.find(|names| {
            names.iter().position(|entry| entry.name == name).ok_or_else(|| format!("has no entry `{name}`"))
        })
    }

    /// The file's only `#[graph]`, or else its only `#[kernel]`.
    pub fn default_entry(&self) -> Result<Kernel, Error> {
        self.find(|names| {
            let wants_graph = names.iter().any(|entry| entry.is_graph);
            match (0..names.len()).filter(|position| names[*position].is_graph == wants_graph).collect::<Vec<_>>()[..] {
                [only] => Ok(only),
                [] => Err("has no function marked `#[kernel]` or `#[graph]`".into()),
                _ => Err("has several entries, so one must be named".into()),
            }
        })
    }

    /// What [`check`](Self::check) has compiled, which an editor then need not wait for again.
    fn checked(&self) -> Option<&Checked> {
        self.checked.get().filter(|checked| !checked.names.is_empty())
    }

    fn find(&self, pick: impl Fn(&[EntryName]) -> Result<usize, String>) -> Result<Kernel, Error> {
        if let Some((entry, program)) =
            self.checked().and_then(|checked| checked.programs[pick(&checked.names).ok()?].clone())
        {
            let compiled = Compiled { program: Ok(program).into(), ..Compiled::default() }.into();
            return Ok(Kernel { source: self.source.clone(), entry, compiled });
        }
        let found = Entry::find(&self.source, |names| {
            pick(names).map(Some).map_err(|problem| {
                let list: Vec<_> = names.iter().map(|entry| format!("`{}`", entry.name)).collect();
                let list = if list.is_empty() { String::new() } else { format!("; it has {}", list.join(", ")) };
                NotFound::Unnamed(format!("{} {problem}{list}", self.source.name))
            })
        });
        match found {
            Ok(entry) => Ok(Kernel {
                source: self.source.clone(),
                entry: entry.expect("an entry was picked").into(),
                compiled: Arc::default(),
            }),
            Err(NotFound::Faulty(errors)) => Err(Error::compile(&errors, std::slice::from_ref(&self.source))),
            Err(NotFound::Unnamed(message)) => Err(Error::Entry(message)),
        }
    }
}

impl Kernel {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Parameter<'_>> {
        self.entry.params.iter().map(|param| Parameter { param, source: &self.source })
    }

    /// How many scalars it returns.
    pub fn return_count(&self) -> usize {
        self.entry.returns.len()
    }

    /// Whether it returns them as a tuple, which may also be of one.
    pub fn returns_tuple(&self) -> bool {
        self.entry.returns_tuple
    }

    /// The kernel that also gives the gradient of the returned float. It has one more parameter for each of these, `d_x`
    /// for `x`, which is a `&mut` slice of the same elements, and by default a new one of the same shape.
    ///
    /// ```
    /// # use squall::*;
    /// let square = KernelFile::new("square.rs", "#[kernel] fn square(x: f64) -> f64 { x * x }").default_entry()?;
    /// let mut graph = TaskGraph::new();
    /// let call = graph.call(&square.gradient(&["x"])?, Inputs::new().expression("x", "3.0"))?;
    /// let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu")?)?;
    /// plan.execute()?;
    /// assert_eq!(plan.get(call.outputs[0].1)?.to_vec::<f64>()?, [6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn gradient(&self, by: &[impl AsRef<str>]) -> Result<Self, Error> {
        self.differentiated(Mode::Reverse, by)
    }

    /// The kernel that also gives the derivative along one direction. It has one more parameter for each of these, `t_x`
    /// for `x`: the direction, or for a `&mut` slice how its contents change, before and after. A returned float becomes a
    /// pair, with its derivative second. The tangent of a gradient is the product of the Hessian and a vector.
    pub fn tangent(&self, by: &[impl AsRef<str>]) -> Result<Self, Error> {
        self.differentiated(Mode::Forward, by)
    }

    fn differentiated(&self, mode: Mode, by: &[impl AsRef<str>]) -> Result<Self, Error> {
        let names: Vec<_> = self.parameters().map(|param| param.name()).collect();
        let position = |name: &str| {
            let unknown = || format!("`{}` has no parameter `{name}`; it takes ({})", self.name(), names.join(", "));
            names.iter().position(|own| *own == name).ok_or_else(|| Error::Input(unknown()))
        };
        let by = by.iter().map(|name| position(name.as_ref())).collect::<Result<_, _>>()?;
        let entry =
            self.entry.differentiated(&Differentiation { mode, by }).map_err(|why| Error::Input(why.to_string()))?;
        Ok(Self { source: self.source.clone(), entry: entry.into(), compiled: Arc::default() })
    }

    /// Compiles it, short of any device's code, and returns the warnings.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        let sources = std::slice::from_ref(&self.source);
        Ok(self.program()?.warnings.iter().map(|warning| Diagnostic::new(warning, sources)).collect())
    }

    pub(crate) fn program(&self) -> Result<&Program, Error> {
        let compile = || {
            let program = Program::of_entry(&self.source, &self.entry).map(Arc::new);
            program.map_err(|errors| Error::compile(&errors, std::slice::from_ref(&self.source)))
        };
        self.compiled.program.get_or_init(compile).as_deref().map_err(Error::clone)
    }

    pub(crate) fn optimised(&self) -> Result<&[squall_compiler::Kernel], Error> {
        let Program { kernels, buffers, .. } = self.program()?;
        Ok(self
            .compiled
            .optimised
            .get_or_init(|| kernels.iter().map(|kernel| passes::optimise(kernel, buffers)).collect()))
    }
}

impl<'k> Parameter<'k> {
    /// Its name.
    pub fn name(&self) -> &'k str {
        &self.param.name
    }

    /// Its type, as Rust writes it.
    pub fn type_name(&self) -> &'k str {
        &self.param.type_name
    }

    /// Whether it is a slice, `&mut` or not.
    pub fn is_slice(&self) -> bool {
        self.param.passing != Passing::Value
    }

    /// Whether it is a `&mut` slice.
    pub fn is_output(&self) -> bool {
        self.param.passing == Passing::MutSlice
    }

    /// The type of its value, or of one element of its slice.
    pub fn element_type(&self) -> ElementType {
        ElementType::of(&self.param.layout)
    }

    /// The text of its `#[input]`, if it has one.
    pub fn default_input(&self) -> Option<&'k str> {
        let (_, span) = self.param.input.as_ref()?;
        self.source.text.get(span.range()).filter(|text| !text.is_empty())
    }

    /// For each dimension of a generated `#[input]`, the parameter that it is, if it is just one: `[None, Some("n")]` for
    /// `zeros(3, n)`.
    pub fn dimension_names(&self) -> Vec<Option<&'k str>> {
        let Some((Input::Generated(_, dims), _)) = &self.param.input else { return Vec::new() };
        dims.iter().map(|dim| if let Formula::Param(name) = dim { Some(name.as_str()) } else { None }).collect()
    }

    /// Whether its `#[input]` is generated, so that [`Inputs::length`](crate::Inputs::length) can size it.
    pub fn is_generated(&self) -> bool {
        matches!(&self.param.input, Some((Input::Generated(_, dims), _)) if !dims.is_empty())
    }
}
