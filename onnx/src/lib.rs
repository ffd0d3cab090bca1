//! Runs ONNX models on Squall's devices.
//!
//! A model becomes one task of a graph, which is compiled once for inputs of any lengths along its free axes.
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
mod scope;
mod tensors;

#[doc(hidden)]
pub use squall_tensors::{Listing, Parameter};

use prost::Message;
use scope::Scope;
use squall::{Call, DType, Error, Slot, TaskGraph, Tensor};
use squall_tensors::{Axis, Dim, Graph, Operators, Value, refuse};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use tensors::Companions;

/// A later one may give an operator another meaning, as 13 did to `Softmax`.
const NEWEST_OPSET: i64 = 29;

fn about(subject: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| Error::Input(format!("{subject}: {error}"))
}

/// A model whose operators Squall has.
#[derive(Debug)]
pub struct Model {
    nodes: Vec<proto::Node>,
    functions: Vec<proto::Function>,
    opset: i64,
    weights: Vec<(String, Tensor)>,
    inputs: Vec<Input>,
    outputs: Vec<String>,
    companions: Companions,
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
    /// What the model calls each axis of any length.
    axis_names: Vec<String>,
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
            .and_then(|contents| Self::decode(contents, Companions::Beside(path.into())))
            .map_err(about(format!("cannot read {}", path.display())))
    }

    /// From the contents of a file that holds its own weights.
    pub fn from_bytes(contents: &[u8]) -> Result<Self, Error> {
        Self::from_files(contents, BTreeMap::new())
    }

    /// From the contents of a model's file, and those of the files that it keeps weights in, by their names.
    pub fn from_files(contents: &[u8], weights: BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        Self::decode(contents.into(), Companions::Given(weights))
    }

    fn decode(contents: Vec<u8>, companions: Companions) -> Result<Self, Error> {
        if contents.starts_with(b"version https://git-lfs") {
            return refuse("it is a pointer of Git LFS, not the model; run `git lfs pull`");
        }
        let model = proto::Model::decode(prost::bytes::Bytes::from(contents));
        let model = model.or_else(|error| refuse(format!("it is not an ONNX model, or is cut short: {error}")))?;
        let graph = model.graph.map_or_else(|| refuse("it is not an ONNX model: it has no graph"), Ok)?;
        let lacking = scope::lacking(&graph.nodes, &model.functions);
        if !lacking.is_empty() {
            return refuse(format!(
                "the model uses operators that Squall lacks: {}",
                Vec::from_iter(lacking).join(", ")
            ));
        }
        let opset = match model.opsets.iter().find(|opset| nodes::is_standard(&opset.domain)) {
            Some(opset) if (1..=NEWEST_OPSET).contains(&opset.version) => opset.version,
            Some(other) => {
                return refuse(format!(
                    "its opset is {}; convert it to one of at most {NEWEST_OPSET} with `onnx.version_converter`",
                    other.version
                ));
            }
            None => return refuse("it names no opset, so it may be cut short"),
        };
        let weights = tensors::weights(&graph, &companions)?;
        let weighted: BTreeSet<_> = weights.iter().map(|(name, _)| name).collect();
        let input = |proto::Port { name, kind }| {
            let kind = kind
                .and_then(|kind| kind.tensor)
                .map_or_else(|| refuse(format!("the input `{name}` is not a plain tensor")), Ok)?;
            let lengths =
                |shape: proto::TensorShape| shape.axes.iter().map(|axis| axis.length?.try_into().ok()).collect();
            let dtype = tensors::dtype(kind.element).map_err(about(format!("the input `{name}`")))?;
            let axis_names = kind.shape.iter().flat_map(|shape| &shape.axes).map(|axis| axis.name.clone()).collect();
            Ok(Input { is_optional: weighted.contains(&name), name, dtype, shape: kind.shape.map(lengths), axis_names })
        };
        let inputs = graph.inputs.into_iter().map(input).collect::<Result<_, Error>>()?;
        let mut listed = BTreeSet::new();
        let outputs =
            graph.outputs.into_iter().map(|port| port.name).filter(|name| listed.insert(name.clone())).collect();
        Ok(Self { nodes: graph.nodes, functions: model.functions, opset, weights, inputs, outputs, companions })
    }

    /// What it takes, in order.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The names of what it gives, in order.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.outputs.iter().map(String::as_str)
    }

    /// Adds the model as a task. The inputs may be other tasks' results; the call's outputs have the model's names.
    ///
    /// A plan may later be given inputs with other lengths along the model's free axes, and its results then change their
    /// shapes. A length that depends on data is zero until a run has told it. An input that gives axes is fixed at what it
    /// holds now, and an execution with another fails.
    pub fn call(&self, graph: &mut TaskGraph, inputs: &[(&str, Slot)]) -> Result<Call, Error> {
        let mut tasks = graph.clone();
        Operators::close(&mut tasks);
        let mut lengths = NamedLengths::default();
        let mut given = HashMap::new();
        for (name, slot) in inputs {
            let input = self.input(name)?;
            let (dtype, shape) = tasks.describe(*slot)?;
            input.check(dtype, &shape)?;
            let axes = lengths.axes(input, &Vec::from_iter(shape.iter().copied().map(Some)));
            let value = Operators::input(&mut tasks, *slot, name, &axes, true)?;
            lengths.learn(input, Operators::graph(&mut tasks).shape(value));
            if given.insert(name.to_string(), value).is_some() {
                return refuse(format!("the input `{name}` is given twice"));
            }
        }
        let values = self.translate(Operators::graph(&mut tasks), given)?;
        let mut outputs = Vec::new();
        for (name, value) in self.outputs.iter().zip(values) {
            let slot = Operators::result(&mut tasks, value, name)?;
            tasks.output(slot)?;
            outputs.push((name.clone(), slot));
        }
        Operators::close(&mut tasks);
        *graph = tasks;
        Ok(Call::new(
            inputs.iter().map(|(_, slot)| *slot).chain(outputs.iter().map(|(_, slot)| *slot)).collect(),
            outputs,
        ))
    }

    /// For the playground: the model as a kernel file, which takes the lengths of its free axes from its inputs.
    #[doc(hidden)]
    pub fn listing(&self) -> Result<Listing, Error> {
        let (mut graph, mut lengths, mut given) = (Graph::default(), NamedLengths::default(), HashMap::new());
        for (argument, input) in self.needed().enumerate() {
            let axes = lengths.axes(input, &vec![None; input.least_shape().len()]);
            let value = graph.input(argument, &input.name, input.dtype, &axes, None)?;
            lengths.learn(input, graph.shape(value));
            given.insert(input.name.clone(), value);
        }
        let first_result = given.len();
        for (argument, value) in (first_result..).zip(self.translate(&mut graph, given)?) {
            graph.output(argument, value);
        }
        graph.listing(&self.outputs)
    }

    fn needed(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| !input.is_optional)
    }

    fn input(&self, name: &str) -> Result<&Input, Error> {
        let listed = || self.needed().map(Input::to_string).collect::<Vec<_>>().join(", ");
        let found = self.inputs.iter().find(|input| input.name == name);
        found.map_or_else(|| refuse(format!("the model has no input `{name}`; it takes {}", listed())), Ok)
    }

    /// Gives the outputs.
    fn translate(&self, graph: &mut Graph, mut values: HashMap<String, Value>) -> Result<Vec<Value>, Error> {
        if let Some(missing) = self.needed().find(|input| !values.contains_key(&input.name)) {
            return refuse(format!("no value for the model's input {missing}"));
        }
        for (name, tensor) in &self.weights {
            graph.label("", name);
            let weights = graph.constant(tensor.clone())?;
            values.entry(name.clone()).or_insert(weights);
        }
        Scope::translate_model(self, graph, values)
    }
}

/// The free axes so far, by the model's names for them.
#[derive(Default)]
struct NamedLengths(HashMap<String, Dim>);

impl NamedLengths {
    /// Axes of one name are one length, unless the examples show that they are not.
    fn axes(&self, input: &Input, examples: &[Option<usize>]) -> Vec<Axis> {
        let axis = |(axis, example): (usize, &Option<usize>)| {
            let stated = input.shape.as_ref().and_then(|shape| shape[axis]).map(Dim::from);
            let named = input.axis_names.get(axis).and_then(|name| self.0.get(name));
            let named = named.filter(|known| known.example() == example.map(|length| length as i64));
            stated.or(named.cloned()).map_or(Axis::Free(*example), Axis::Is)
        };
        examples.iter().enumerate().map(axis).collect()
    }

    fn learn(&mut self, input: &Input, shape: Vec<Dim>) {
        for (name, length) in input.axis_names.iter().zip(shape).filter(|(name, _)| !name.is_empty()) {
            self.0.entry(name.clone()).or_insert(length);
        }
    }
}
