//! Collects calls of operators, and writes them out as one `#[graph]`.

use crate::{Given, refuse};
use futures_util::FutureExt;
use squall::{Call, DType, Device, Error, ExecutionPlan, KernelFile, Shape, Slot, TaskGraph, Tensor};
use squall_shaders::operators::Sliding;
use squall_shaders::operators::builder::{Argument, Builder};
use std::collections::{BTreeSet, HashMap, HashSet};

/// What decides a shape is worked out by an interpreter, which must not take long.
const LARGEST_EVALUATED: usize = 1 << 12;

/// A buffer in one of its shapes. Reshaping makes another, and copies nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(usize);

#[derive(Clone)]
#[doc(hidden)]
pub enum Parameter {
    /// With the model's name for it, and its shape.
    Input(String, Vec<usize>),
    Weights(Tensor),
    Output(String, DType, Vec<usize>),
}

#[doc(hidden)]
pub struct Program {
    pub source: String,
    /// With their names in the source.
    pub parameters: Vec<(String, Parameter)>,
}

/// How a value came about, for a later node that can do better by starting over. What nothing needs then is dropped.
#[derive(Clone)]
pub enum Origin {
    Exp(Value),
    /// With the axes, and whether they stay.
    SumOfExp(Value, Vec<isize>, bool),
    /// Of an image, with a filter and a bias, for which no other node has a use.
    Convolution(Value, Value, Option<Value>, Sliding),
}

struct Buffer {
    name: String,
    dtype: DType,
    count: usize,
    /// `None` for one that operators write.
    parameter: Option<Parameter>,
    contents: Option<Tensor>,
}

#[derive(Default)]
pub struct Writer {
    /// What new buffers are called after.
    pub naming: String,
    pub origins: HashMap<Value, Origin>,
    buffers: Vec<Buffer>,
    values: Vec<(usize, Shape)>,
    calls: Vec<(String, Vec<Argument<Value>>)>,
    names: HashSet<String>,
}

impl Builder for Writer {
    type Array = Value;

    fn form(&self, value: Value) -> Result<(DType, Shape), Error> {
        Ok((self.buffers[self.buffer(value)].dtype, self.shape(value).clone()))
    }

    fn fresh(&mut self, dtype: DType, shape: &[usize]) -> Result<Value, Error> {
        Ok(self.add(dtype, Shape::new(shape)?, None, None))
    }

    fn apply(&mut self, function: &str, arguments: Vec<Argument<Value>>) -> Result<(), Error> {
        self.calls.push((function.into(), arguments));
        Ok(())
    }
}

impl Writer {
    fn buffer(&self, value: Value) -> usize {
        self.values[value.0].0
    }

    fn buffer_in(&self, argument: &Argument<Value>) -> Option<usize> {
        match argument {
            Argument::Read(value) | Argument::Write(value) => Some(self.buffer(*value)),
            Argument::Literal(_) => None,
        }
    }

    /// What a value holds, if it is one of the model's weights.
    pub fn weights(&self, value: Value) -> Option<Tensor> {
        let Some(Parameter::Weights(tensor)) = &self.buffers[self.buffer(value)].parameter else { return None };
        tensor.reshape(self.shape(value)).ok()
    }

    pub fn shape(&self, value: Value) -> &Shape {
        &self.values[value.0].1
    }

    /// A new identifier, as near to a model's name as Rust allows.
    fn identifier(&mut self, name: &str) -> String {
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let plain: String = words.join("_").to_lowercase().chars().take(48).collect();
        let plain = if syn::parse_str::<syn::Ident>(&plain).is_ok() { plain } else { format!("t_{plain}") };
        let numbered = (self.names.len()..).map(|number| format!("{plain}_{number}"));
        [plain.clone()].into_iter().chain(numbered).find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    fn add(&mut self, dtype: DType, shape: Shape, parameter: Option<Parameter>, contents: Option<Tensor>) -> Value {
        let name = self.identifier(&self.naming.clone());
        self.buffers.push(Buffer { name, dtype, count: shape.count(), parameter, contents });
        self.values.push((self.buffers.len() - 1, shape));
        Value(self.values.len() - 1)
    }

    pub fn input(&mut self, Given { name, dtype, shape, contents }: Given) -> Result<Value, Error> {
        self.naming = name.clone();
        Ok(self.add(dtype, Shape::new(&shape)?, Some(Parameter::Input(name, shape)), contents))
    }

    pub fn constant(&mut self, tensor: Tensor) -> Value {
        self.add(tensor.dtype(), tensor.shape().clone(), Some(Parameter::Weights(tensor.clone())), Some(tensor))
    }

    pub fn reshaped(&mut self, value: Value, shape: &[usize]) -> Result<Value, Error> {
        let shape = Shape::new(shape)?;
        if shape.count() != self.shape(value).count() {
            return refuse(format!("the shape {:?} cannot become {shape:?}", self.shape(value)));
        }
        self.values.push((self.buffer(value), shape));
        Ok(Value(self.values.len() - 1))
    }

    /// The buffers that these depend on, and the calls.
    fn needed(&self, values: impl Iterator<Item = Value>) -> (BTreeSet<usize>, Vec<usize>) {
        let (mut buffers, mut calls): (BTreeSet<_>, _) = (values.map(|value| self.buffer(value)).collect(), Vec::new());
        for (position, (_, arguments)) in self.calls.iter().enumerate().rev() {
            let is_wanted = |id| buffers.contains(&id) && self.buffers[id].parameter.is_none();
            if arguments.iter().any(|own| matches!(own, Argument::Write(value) if is_wanted(self.buffer(*value)))) {
                calls.push(position);
                buffers.extend(arguments.iter().filter_map(|own| self.buffer_in(own)));
            }
        }
        calls.reverse();
        (buffers, calls)
    }

    /// What a value holds, which may take running the part of the model that makes it.
    pub fn known(&mut self, value: Value) -> Result<Tensor, Error> {
        let (own, (needed, calls)) = (self.buffer(value), self.needed([value].into_iter()));
        // A window's work is not bounded by the sizes of its arrays.
        let has_window =
            calls.iter().any(|call| self.calls[*call].0.contains("pool") || self.calls[*call].0 == "convolve");
        let is_unknown = |buffer: &Buffer| {
            buffer.count > LARGEST_EVALUATED || (buffer.parameter.is_some() && buffer.contents.is_none())
        };
        if has_window || needed.iter().any(|buffer| is_unknown(&self.buffers[*buffer])) {
            return refuse("a shape or an axis depends on data that only a run has; Squall must know it beforehand");
        }
        if let Some(contents) = &self.buffers[own].contents {
            return Ok(contents.clone());
        }
        let (program, mut graph) = (self.program(&[("known".into(), value)]), TaskGraph::new());
        let given = |buffer: &Buffer| match (&buffer.parameter, &buffer.contents) {
            (Some(Parameter::Input(name, _)), Some(contents)) => Some((name.clone(), graph.tensor(contents.clone()))),
            _ => None,
        };
        let inputs: Vec<_> = self.buffers.iter().filter_map(given).collect();
        let call =
            program.call(&mut graph, &|name| inputs.iter().find(|(own, _)| own == name).map(|(_, slot)| *slot))?;
        let run = async {
            let mut plan = ExecutionPlan::new(&graph, &Device::open_async("reference").await?)?;
            plan.execute_async().await?;
            plan.get(call.outputs[0].1).cloned()
        };
        let contents = run.now_or_never().expect("the interpreter never waits")?;
        // From here on it is a constant, so what follows from it does not start over.
        self.buffers[own].parameter = Some(Parameter::Weights(contents.clone()));
        Ok(self.buffers[own].contents.insert(contents).clone())
    }

    /// With only what the outputs need.
    pub fn program(&mut self, outputs: &[(String, Value)]) -> Program {
        let (needed, calls) = self.needed(outputs.iter().map(|(_, value)| *value));
        let given = needed.iter().filter_map(|id| {
            Some((self.buffers[*id].name.clone(), self.buffers[*id].dtype, self.buffers[*id].parameter.clone()?))
        });
        let (mut parameters, mut copies): (Vec<_>, _) = (given.collect(), Vec::new());
        let mut temporaries: BTreeSet<_> =
            needed.into_iter().filter(|id| self.buffers[*id].parameter.is_none()).collect();
        for (name, value) in outputs {
            let (id, shape) = (self.buffer(*value), self.shape(*value).to_vec());
            // Operators write straight into an output, unless its buffer is a parameter already.
            let own = if temporaries.remove(&id) { self.buffers[id].name.clone() } else { self.identifier(name) };
            copies.extend(
                (own != self.buffers[id].name).then(|| format!("    ops::copy({}, {own});\n", self.buffers[id].name)),
            );
            parameters.push((
                own,
                self.buffers[id].dtype,
                Parameter::Output(name.clone(), self.buffers[id].dtype, shape),
            ));
        }
        let mut source = "use squall::ops;\nuse squall::prelude::*;\n\n#[graph]\npub fn model(\n".to_owned();
        source.extend(parameters.iter().map(|(name, dtype, parameter)| declaration(name, *dtype, parameter)));
        source += ") {\n";
        let mut unmade = temporaries.clone();
        for (function, arguments) in calls.into_iter().map(|position| &self.calls[position]) {
            // Made as late as can be, its zeros fuse with the call, or at least are still in a cache.
            let first_uses =
                arguments.iter().filter_map(|argument| self.buffer_in(argument)).filter(|id| unmade.remove(id));
            source.extend(first_uses.map(|id| allocation(&self.buffers[id])));
            let borrow = |how: &str, id| {
                format!("{}{}", if temporaries.contains(&id) { how } else { "" }, self.buffers[id].name)
            };
            let texts = arguments.iter().map(|argument| match argument {
                Argument::Literal(text) => text.clone(),
                Argument::Read(value) => borrow("&", self.buffer(*value)),
                Argument::Write(value) => borrow("&mut ", self.buffer(*value)),
            });
            source += &format!("    ops::{function}({});\n", texts.collect::<Vec<_>>().join(", "));
        }
        source.extend(copies.into_iter().chain(["}\n".into()]));
        Program { source, parameters: parameters.into_iter().map(|(name, _, parameter)| (name, parameter)).collect() }
    }
}

fn declaration(name: &str, dtype: DType, parameter: &Parameter) -> String {
    let generated = |by: &str, shape: &[usize]| {
        format!("#[input({by}({}))]", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
    };
    match parameter {
        Parameter::Input(_, shape) => format!(
            "    {} {name}: &[{dtype}],\n",
            generated(if dtype.is_float() { "uniform" } else { "zeros" }, shape)
        ),
        Parameter::Weights(_) => format!("    #[once] {name}: &[{dtype}],\n"),
        Parameter::Output(.., shape) => format!("    {} {name}: &mut [{dtype}],\n", generated("zeros", shape)),
    }
}

fn allocation(Buffer { name, dtype, count, .. }: &Buffer) -> String {
    let zero = match dtype {
        DType::Bool => "false".into(),
        DType::F16 => "f16::ZERO".into(),
        _ => format!("0_{dtype}"),
    };
    format!("    let mut {name} = vec![{zero}; {count}];\n")
}

impl Program {
    pub(crate) fn call(&self, graph: &mut TaskGraph, input: &dyn Fn(&str) -> Option<Slot>) -> Result<Call, Error> {
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for (_, parameter) in &self.parameters {
            arguments.push(match parameter {
                Parameter::Input(name, _) => input(name).expect("a program has only inputs that were given"),
                Parameter::Weights(tensor) => graph.tensor(tensor.clone()),
                Parameter::Output(name, dtype, shape) => {
                    outputs.push((name.clone(), graph.tensor(Tensor::zeros(*dtype, shape)?)));
                    outputs[outputs.len() - 1].1
                }
            });
        }
        graph.task(&KernelFile::new("model", &self.source).entry("model")?, &arguments)?;
        Ok(Call::new(arguments, outputs))
    }
}
