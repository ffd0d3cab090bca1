//! What `run` and `bench` share: a kernel file, its arguments and the plan's options.

use crate::{Error, model, note};
use squall::{Call, Inputs, Kernel, KernelFile, PlanOptions, TaskGraph, Tensor, Tolerance, files};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
pub struct Job {
    /// The kernel file, or an .onnx model
    pub file: PathBuf,
    /// The function to run [default: the only graph, or else the only kernel]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// A parameter's value: a data file, or an input such as 2.5, [1,2,3] or uniform(1000). An .npz or .safetensors
    /// file alone gives every other parameter that it has a tensor for
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = argument)]
    pub args: Vec<Argument>,
    /// Another value for a `const` of the file
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = pair)]
    pub constants: Vec<(String, String)>,
    /// Also give the derivative of the returned float by a parameter, as the result `d_NAME`; `run` saves it to PATH
    #[arg(long = "gradient", value_name = "NAME[=PATH]", value_parser = gradient)]
    pub gradients: Vec<Gradient>,
    /// The seed of random inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The most memory to use on the device, such as 64MiB; larger data streams through
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_size::parse_size(text))]
    memory_limit: Option<u64>,
    /// Launch every parallel loop by itself
    #[arg(long)]
    no_fusion: bool,
    /// Fuse and reassociate no float operations, so that `+ - * /` and `sqrt` round as in rustc's build
    #[arg(long)]
    exact: bool,
    /// The threads of a GPU's workgroup, for `parallel` loops
    #[arg(long, value_name = "N", value_parser = workgroup_size)]
    workgroup_size: Option<u32>,
    /// Find the fastest workgroup size, tile and vector width for the device, and remember them for later runs
    #[arg(long)]
    pub tune: bool,
}

#[derive(Clone)]
pub struct Argument {
    /// `None` for an archive of several.
    pub name: Option<String>,
    pub value: String,
}

#[derive(Clone)]
pub struct Gradient {
    pub by: String,
    pub path: Option<String>,
}

fn gradient(text: &str) -> Result<Gradient, String> {
    let (by, path) =
        if text.contains('=') { pair(text).map(|(by, path)| (by, Some(path)))? } else { (text.into(), None) };
    Ok(Gradient { by, path })
}

pub fn with_gradients(kernel: Kernel, by: &[impl AsRef<str>]) -> Result<Kernel, Error> {
    if by.is_empty() { Ok(kernel) } else { kernel.gradient(by).map_err(|error| Error::Usage(error.to_string())) }
}

#[derive(clap::Args)]
pub struct Tolerances {
    /// Floats agree within RTOL × |expected| + ATOL [default: 1e-2 for f16, 1e-4 for f32, 1e-10 for f64]
    #[arg(long, value_parser = tolerance)]
    pub rtol: Option<f64>,
    /// [default: RTOL × the root mean square of the expected array]
    #[arg(long, value_parser = tolerance)]
    pub atol: Option<f64>,
}

impl Tolerances {
    pub fn get(&self) -> Tolerance {
        let mut tolerance = Tolerance::default();
        tolerance.relative = self.rtol;
        tolerance.absolute = self.atol;
        tolerance
    }
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..f64::INFINITY).contains(value)).ok_or("a number of zero or more is needed")
}

fn workgroup_size(text: &str) -> Result<u32, &'static str> {
    let is_fit = |size: &u32| size.is_power_of_two() && (32..=1024).contains(size);
    text.parse().ok().filter(is_fit).ok_or("a power of two from 32 to 1024 is needed")
}

pub fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, value)| !name.is_empty() && !value.is_empty())
        .ok_or("a name, `=` and a value are needed")?;
    Ok((name.into(), value.into()))
}

/// A model's names may hold `=`, so a pair is cut anew after the longest of these that it starts with.
pub fn with_longest_name(name: &str, value: &str, names: &[&str]) -> (String, String) {
    let whole = format!("{name}={value}");
    let cuts = names.iter().filter_map(|known| Some((*known, whole.strip_prefix(known)?.strip_prefix('=')?)));
    let (name, value) = cuts.max_by_key(|(known, _)| known.len()).unwrap_or((name, value));
    (name.into(), value.into())
}

fn argument(text: &str) -> Result<Argument, String> {
    if files::is_archive(text) && (!text.contains('=') || Path::new(text).exists()) {
        return Ok(Argument { name: None, value: text.into() });
    }
    let (name, value) =
        pair(text).map_err(|problem| format!("{problem}, or the path of an .npz or .safetensors file"))?;
    Ok(Argument { name: Some(name), value })
}

pub fn load_file(path: &Path, constants: &[(String, String)]) -> Result<KernelFile, Error> {
    if model::is_model(path) {
        return Err(Error::Usage(format!("{} is a model, and this needs a kernel file", path.display())));
    }
    let file = constants.iter().try_fold(KernelFile::load(path)?, |file, (name, value)| file.with_const(name, value));
    file.map_err(|error| if let squall::Error::Input(message) = error { Error::Usage(message) } else { error.into() })
}

pub fn pick_entry(file: &KernelFile, entry: Option<&str>) -> Result<Kernel, Error> {
    entry.map_or_else(|| file.default_entry(), |name| file.entry(name)).map_err(|error| match error {
        squall::Error::Entry(message) if file.entries().is_ok_and(|names| !names.is_empty()) => {
            Error::Usage(format!("{message}. Choose with `--entry NAME`"))
        }
        other => other.into(),
    })
}

/// The path in `PATH#PART`, and the part.
pub fn split_part(text: &str) -> (&str, Option<&str>) {
    let splits = text.match_indices('#').map(|(at, _)| (&text[..at], Some(&text[at + 1..])));
    splits.filter(|_| !Path::new(text).exists()).find(|(path, _)| files::is_known(path)).unwrap_or((text, None))
}

/// A file that happens to be called `10`, or after a parameter, must not turn `n=10` into a path.
pub fn is_path(value: &str, parameters: &[&str]) -> bool {
    files::is_known(split_part(value).0)
        || (value.parse::<f64>().is_err() && Path::new(value).exists() && !parameters.contains(&value))
}

/// From an archive of several, the tensor called `name` is taken unless the text names another.
pub fn load_tensor(text: &str, name: &str) -> Result<Tensor, squall::Error> {
    match split_part(text) {
        (path, None) if files::is_archive(path) && !name.is_empty() => {
            files::load(path, Some(name)).or_else(|error| files::load(path, None).map_err(|_| error))
        }
        (path, part) => files::load(path, part),
    }
}

impl Job {
    pub fn options(&self) -> PlanOptions {
        let mut options = PlanOptions::default();
        options.fusion = !self.no_fusion;
        options.exact = self.exact;
        options.workgroup_size = self.workgroup_size;
        options.workspace.maximum = self.memory_limit;
        options
    }

    /// Those of the arguments and of the constants.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.args.iter_mut().map(|arg| &mut arg.value).chain(self.constants.iter_mut().map(|(_, value)| value))
    }

    /// The arguments that are given by name.
    pub fn named_args(&self) -> impl Iterator<Item = (&str, &str)> {
        self.args.iter().filter_map(|arg| Some((arg.name.as_deref()?, arg.value.as_str())))
    }

    /// What the archives give for those of these parameters that are not given by name.
    pub fn archived_args(&self, parameters: &[&str]) -> Result<BTreeMap<String, Tensor>, Error> {
        let mut tensors = BTreeMap::new();
        for archive in self.args.iter().filter(|arg| arg.name.is_none()) {
            for (name, tensor) in files::load_named(&archive.value, parameters)? {
                if self.named_args().all(|(given, _)| given != name) && tensors.insert(name.clone(), tensor).is_some() {
                    return Err(Error::Usage(format!("two files have `{name}`; choose with `--arg {name}=PATH`")));
                }
            }
        }
        Ok(tensors)
    }

    pub fn kernel(&self) -> Result<Kernel, Error> {
        let kernel = pick_entry(&load_file(&self.file, &self.constants)?, self.entry.as_deref())?;
        with_gradients(kernel, &Vec::from_iter(self.gradients.iter().map(|gradient| &gradient.by)))
    }

    pub fn refuse_repeated_args(&self) -> Result<(), Error> {
        let mut named = std::collections::HashSet::new();
        match self.named_args().find(|(name, _)| !named.insert(*name)) {
            Some((name, _)) => Err(Error::Usage(format!("`--arg {name}=…` is given twice"))),
            None => Ok(()),
        }
    }

    /// Finds every error in the source and the data, before any device is touched.
    pub fn prepare(&self) -> Result<(TaskGraph, Call), Error> {
        if model::is_model(&self.file) {
            return model::prepare(self.clone());
        }
        self.refuse_repeated_args()?;
        let kernel = self.kernel()?;
        kernel.check()?.iter().for_each(note);
        let names = kernel.parameters().map(|param| param.name()).collect::<Vec<_>>();
        let mut inputs = Inputs::new();
        for (name, tensor) in self.archived_args(&names)? {
            inputs.tensor(&name, tensor);
        }
        for (name, value) in self.named_args() {
            if !names.contains(&name) {
                return Err(Error::Usage(format!(
                    "`{}` has no parameter `{name}`; it takes ({})",
                    kernel.name(),
                    names.join(", ")
                )));
            }
            if is_path(value, &names) {
                inputs.tensor(name, load_tensor(value, name)?)
            } else {
                inputs.expression(name, value)
            };
        }
        let mut graph = TaskGraph::new();
        let call =
            graph.call(&kernel, inputs.seed(self.seed).files(|path| load_tensor(&path.to_string_lossy(), "")))?;
        Ok((graph, call))
    }
}
