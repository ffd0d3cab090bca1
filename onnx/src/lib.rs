//! Runs ONNX models on Squall's devices.
//!
//! A model becomes one `#[graph]` of calls to [`squall::ops`], specialised to the inputs given.
//!
//! ```no_run
//! use squall::{DType, Device, ExecutionPlan, TaskGraph, Tensor};
//!
//! let model = squall_onnx::Model::load("resnet18.onnx")?;
//! let mut graph = TaskGraph::new();
//! let image = graph.tensor(Tensor::zeros(DType::F32, &[1, 3, 224, 224])?);
//! let call = model.call(&mut graph, &[("input", image)])?;
//!
//! let mut plan = ExecutionPlan::new(&graph, &Device::open("auto")?)?;
//! plan.execute()?;
//! println!("{}", plan.get(call.outputs[0].1)?);
//! # Ok::<(), squall::Error>(())
//! ```
#![warn(missing_docs)]

mod nodes;
mod proto;
mod tensors;
mod writer;

#[doc(hidden)]
pub use writer::{Parameter, Program};

use prost::Message;
use squall::{Call, DType, Error, Slot, TaskGraph, Tensor};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use writer::Writer;

/// Before this, operators did not broadcast as NumPy does.
const OLDEST_OPSET: i64 = 7;
/// A later one may give an operator another meaning, as 13 did to `Softmax`.
const NEWEST_OPSET: i64 = 29;

fn refuse<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Input(message.into()))
}

fn about(subject: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| Error::Input(format!("{subject}: {error}"))
}

/// A model whose operators Squall has.
#[derive(Debug)]
pub struct Model {
    nodes: Vec<proto::Node>,
    opset: i64,
    weights: Vec<(String, Tensor)>,
    inputs: Vec<Input>,
    outputs: Vec<String>,
    path: Option<PathBuf>,
}

/// What a model takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// As the model has it.
    pub name: String,
    /// The type of its numbers.
    pub dtype: DType,
    /// `None` for an axis of any length, or for any shape at all.
    pub shape: Option<Vec<Option<usize>>>,
    /// Whether the model has a value for it.
    pub is_optional: bool,
}

impl Input {
    /// A shape that fits, with 1 for an axis of any length.
    pub fn least_shape(&self) -> Vec<usize> {
        self.shape.as_ref().map_or(vec![1], |shape| shape.iter().map(|length| length.unwrap_or(1)).collect())
    }

    fn check(&self, dtype: DType, shape: &[usize]) -> Result<(), Error> {
        let fits = |wanted: &[Option<usize>]| {
            wanted.len() == shape.len()
                && wanted.iter().zip(shape).all(|(wanted, own)| wanted.is_none_or(|wanted| wanted == *own))
        };
        if dtype == self.dtype && self.shape.as_deref().is_none_or(fits) {
            return Ok(());
        }
        refuse(format!("the model takes {self}, and is given {dtype}{shape:?}"))
    }
}

impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let length = |length: &Option<usize>| length.map_or("any".into(), |length| length.to_string());
        let shape =
            self.shape.as_ref().map_or("…".into(), |shape| shape.iter().map(length).collect::<Vec<_>>().join(", "));
        write!(f, "`{}: {}[{shape}]`", self.name, self.dtype)
    }
}

impl Model {
    /// Reads a file, and any weights that it keeps in its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let contents = std::fs::read(path).or_else(|error| refuse(error.to_string()));
        contents
            .and_then(|contents| Self::decode(contents, Some(path)))
            .map_err(about(format!("cannot read {}", path.display())))
    }

    /// From the contents of a file that holds its own weights.
    pub fn from_bytes(contents: &[u8]) -> Result<Self, Error> {
        Self::decode(contents.into(), None)
    }

    fn decode(contents: Vec<u8>, path: Option<&Path>) -> Result<Self, Error> {
        if contents.starts_with(b"version https://git-lfs") {
            return refuse("it is a pointer of Git LFS, not the model; run `git lfs pull`");
        }
        let model = proto::Model::decode(prost::bytes::Bytes::from(contents));
        let model = model.or_else(|error| refuse(format!("it is not an ONNX model, or is cut short: {error}")))?;
        let graph = model.graph.map_or_else(|| refuse("it is not an ONNX model: it has no graph"), Ok)?;
        let lacking: BTreeSet<_> = graph.nodes.iter().filter_map(nodes::lacking).collect();
        if !lacking.is_empty() {
            return refuse(format!(
                "the model uses operators that Squall lacks: {}",
                Vec::from_iter(lacking).join(", ")
            ));
        }
        let opset = match model.opsets.iter().find(|opset| nodes::is_standard(&opset.domain)) {
            Some(opset) if (OLDEST_OPSET..=NEWEST_OPSET).contains(&opset.version) => opset.version,
            Some(other) => {
                return refuse(format!(
                    "its opset is {}; convert it to one from {OLDEST_OPSET} to {NEWEST_OPSET} with `onnx.version_converter`",
                    other.version
                ));
            }
            None => return refuse("it names no opset, so it may be cut short"),
        };
        if !graph.sparse_initializers.is_empty() {
            return refuse("it has sparse weights; save them as dense ones");
        }
        let weight = |stored: &proto::Tensor| {
            Ok((stored.name.clone(), tensors::read(stored, path).map_err(about(format!("`{}`", stored.name)))?))
        };
        let weights = graph.initializers.iter().map(weight).collect::<Result<Vec<_>, Error>>()?;
        let weighted: BTreeSet<_> = weights.iter().map(|(name, _)| name).collect();
        let input = |proto::Port { name, kind }| {
            let kind = kind
                .and_then(|kind| kind.tensor)
                .map_or_else(|| refuse(format!("the input `{name}` is not a plain tensor")), Ok)?;
            let lengths =
                |shape: proto::TensorShape| shape.axes.iter().map(|axis| axis.length?.try_into().ok()).collect();
            let dtype = tensors::dtype(kind.element).map_err(about(format!("the input `{name}`")))?;
            Ok(Input { is_optional: weighted.contains(&name), name, dtype, shape: kind.shape.map(lengths) })
        };
        let inputs = graph.inputs.into_iter().map(input).collect::<Result<_, Error>>()?;
        let mut listed = BTreeSet::new();
        let outputs =
            graph.outputs.into_iter().map(|port| port.name).filter(|name| listed.insert(name.clone())).collect();
        Ok(Self { nodes: graph.nodes, opset, weights, inputs, outputs, path: path.map(Into::into) })
    }

    /// What it takes, in order.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Adds the model as a task. The inputs may be other tasks' results; the call's outputs have the model's names.
    ///
    /// The task is for inputs of these shapes. An input that gives a shape or axes is fixed at what it holds now.
    pub fn call(&self, graph: &mut TaskGraph, inputs: &[(&str, Slot)]) -> Result<Call, Error> {
        self.call_with(graph, inputs, true)
    }

    /// Unless it `may_fix_inputs`, the task suits any contents, or is refused.
    #[doc(hidden)]
    pub fn call_with(
        &self,
        graph: &mut TaskGraph,
        inputs: &[(&str, Slot)],
        may_fix_inputs: bool,
    ) -> Result<Call, Error> {
        let describe = |(name, slot): &(&str, Slot)| {
            let ((dtype, shape), contents) = (graph.describe(*slot)?, graph.contents(*slot).filter(|_| may_fix_inputs));
            Ok(Given { name: name.to_string(), dtype, shape: shape.to_vec(), contents: contents.cloned() })
        };
        let program = self.translate(inputs.iter().map(describe).collect::<Result<_, Error>>()?)?;
        program.call(graph, &|name| inputs.iter().find(|(own, _)| *own == name).map(|(_, slot)| *slot))
    }

    /// For the playground: the source, for inputs of their least shapes.
    #[doc(hidden)]
    pub fn program(&self) -> Result<Program, Error> {
        let needed = self.inputs.iter().filter(|input| !input.is_optional);
        self.translate(
            needed
                .map(|own| Given { name: own.name.clone(), dtype: own.dtype, shape: own.least_shape(), contents: None })
                .collect(),
        )
    }

    fn translate(&self, given: Vec<Given>) -> Result<Program, Error> {
        let (mut writer, mut values) = (Writer::default(), HashMap::new());
        let needed = || self.inputs.iter().filter(|input| !input.is_optional);
        let listed = || needed().map(Input::to_string).collect::<Vec<_>>().join(", ");
        for own in given {
            let input = self.inputs.iter().find(|input| input.name == own.name);
            input
                .map_or_else(|| refuse(format!("the model has no input `{}`; it takes {}", own.name, listed())), Ok)?
                .check(own.dtype, &own.shape)?;
            if let Some(name) = values.insert(own.name.clone(), writer.input(own.clone())?).map(|_| own.name) {
                return refuse(format!("the input `{name}` is given twice"));
            }
        }
        if let Some(missing) = needed().find(|input| !values.contains_key(&input.name)) {
            return refuse(format!("no value for the model's input {missing}"));
        }
        for (name, tensor) in &self.weights {
            writer.naming = name.clone();
            values.entry(name.clone()).or_insert_with(|| writer.constant(tensor.clone()));
        }
        nodes::translate(self, &mut writer, &mut values)?;
        let output = |name: &String| {
            values.get(name).map_or_else(
                || refuse(format!("no node gives the output `{name}`")),
                |value| Ok((name.clone(), *value)),
            )
        };
        Ok(writer.program(&self.outputs.iter().map(output).collect::<Result<Vec<_>, _>>()?))
    }
}

/// An input, as this use of the model has it.
#[derive(Clone)]
struct Given {
    name: String,
    dtype: DType,
    shape: Vec<usize>,
    /// Unless only a run can tell.
    contents: Option<Tensor>,
}
