//! A job whose file is an ONNX model.

use crate::Error;
use crate::job::{Argument, Job, is_path, load_tensor, with_longest_name};
use squall::{Call, Inputs, KernelFile, TaskGraph, Tensor};
use squall_onnx::{Input, Model};
use std::path::Path;

pub fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("onnx"))
}

pub fn prepare(mut job: Job) -> Result<(TaskGraph, Call), Error> {
    if job.entry.is_some() || !job.constants.is_empty() {
        return Err(Error::Usage("a model has no entries and no constants".into()));
    }
    if !job.gradients.is_empty() {
        return Err(Error::Usage("`--gradient` needs a kernel file, not a model".into()));
    }
    let model = Model::load(&job.file)?;
    let names: Vec<_> = model.inputs().iter().map(|input| input.name.as_str()).collect();
    for Argument { name, value } in &mut job.args {
        if let Some(name) = name {
            (*name, *value) = with_longest_name(name, value, &names);
        }
    }
    job.refuse_repeated_args()?;
    let mut graph = TaskGraph::new();
    let mut slots = Vec::new();
    let mut archived = job.archived_args(&names)?;
    for input in model.inputs() {
        if let Some(tensor) = archived.remove(&input.name) {
            slots.push((input.name.as_str(), graph.tensor(tensor.convert(input.dtype)?)));
        }
    }
    for (position, (name, text)) in (0..).zip(job.named_args()) {
        let Some(input) = model.inputs().iter().find(|input| input.name == name) else {
            let needed: Vec<_> =
                model.inputs().iter().filter(|input| !input.is_optional).map(Input::to_string).collect();
            return Err(Error::Usage(format!("the model has no input `{name}`; it takes {}", needed.join(", "))));
        };
        let tensor = value(input, text, job.seed.wrapping_mul(1 << 8).wrapping_add(position));
        slots.push((name, graph.tensor(tensor.map_err(|error| Error::Failed(format!("{input}: {error}")))?)));
    }
    if let Some(input) =
        model.inputs().iter().find(|input| !input.is_optional && slots.iter().all(|(name, _)| *name != input.name))
    {
        let name = &input.name;
        let shape = format!("{:?}", input.least_shape()).replace([' ', '[', ']'], "");
        return Err(Error::Failed(format!(
            "no value for {input}; give a file, or try `--arg '{name}=zeros({shape})'`"
        )));
    }
    let call = model.call(&mut graph, &slots)?;
    Ok((graph, call))
}

fn value(input: &Input, text: &str, seed: u64) -> Result<Tensor, squall::Error> {
    if is_path(text, &[]) {
        return load_tensor(text, &input.name)?.convert(input.dtype);
    }
    // An expression means what it would for a kernel's parameter of that type.
    let ty = if input.least_shape().is_empty() { input.dtype.to_string() } else { format!("&[{}]", input.dtype) };
    let kernel = KernelFile::new("", &format!("#[kernel] fn take(input: {ty}) {{}}")).default_entry()?;
    Ok(Inputs::new()
        .seed(seed)
        .files(|path| load_tensor(&path.to_string_lossy(), ""))
        .expression("input", text)
        .resolve(&kernel)?
        .remove(0))
}
