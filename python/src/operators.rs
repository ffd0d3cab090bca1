//! Operators and models, called on arrays. One plan serves all lengths, unless a graph has had to assume something of them.

use crate::arrays::{Kind, Offer, lendable, memory};
use crate::devices::Device;
use crate::errors::{Outcome, refuse};
use crate::execution::{execute, is_usable, new_plan, size_class};
use crate::files::Model;
use crate::idle::Idle;
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use smallvec::SmallVec;
use squall::{DType, ExecutionPlan, Slot, TaskGraph, Tensor};
use squall_shaders::operators::builder::Builder;
use squall_shaders::operators::by_name::{self, Options};
use squall_tensors::{Fit, Lengths, Operators};

/// The most elements of an input that may give axes.
const LARGEST_EXAMPLE: usize = 64;

type Array<'py> = Bound<'py, PyUntypedArray>;

struct Input {
    name: String,
    slot: Slot,
    kind: Kind,
    /// What it must hold, if the graph may have assumed that.
    contents: Option<Tensor>,
}

struct Variant {
    plan: ExecutionPlan,
    device: squall::Device,
    size_class: u32,
    inputs: Vec<Input>,
    /// Each length that an option gives is the first axis of an empty array.
    lengths: Vec<Slot>,
    outputs: Vec<(Slot, Kind)>,
    fit: Fit,
}

/// The plans for one operator with its options, or for one model, on one device.
#[pyclass(frozen, module = "squall._native")]
pub struct Variants {
    /// The position of the operand that changes in place.
    changed: Option<usize>,
    /// They are boxed because a plan is large, and moves out and back at every call.
    idle: Idle<Box<Variant>>,
}

fn bytes_of<'a>(array: &'a Array) -> &'a [u8] {
    // SAFETY: The array is alive and in row-major order, and this thread has the GIL.
    unsafe { &*memory(array) }
}

fn total_bytes(arrays: &[Array]) -> usize {
    arrays.iter().map(|array| memory(array).len()).sum()
}

/// Adds a slot of each array's type and shape, and of a small one's contents.
fn stand_ins(tasks: &mut TaskGraph, operands: &[(String, Array)]) -> Outcome<Vec<Input>> {
    let input = |(name, array): &(String, Array)| {
        let kind = Kind::of(array)
            .filter(|_| array.is_c_contiguous())
            .ok_or_else(|| refuse(format!("`{name}` cannot be lent")))?;
        let is_example = array.len() <= LARGEST_EXAMPLE && !kind.dtype.is_float();
        let contents =
            is_example.then(|| Tensor::from_bytes(kind.dtype, array.shape(), bytes_of(array))).transpose()?;
        let slot = tasks.tensor(contents.clone().map_or_else(|| Tensor::zeros(kind.dtype, array.shape()), Ok)?);
        Ok(Input { name: name.clone(), slot, kind, contents })
    };
    operands.iter().map(input).collect()
}

impl Variant {
    /// The shapes of the results, if it suits these.
    fn results(&self, arrays: &[Array], lengths: &[[usize; 2]]) -> Option<Vec<Option<Lengths>>> {
        let holds = |input: &Input, array: &Array| {
            input.contents.as_ref().is_none_or(|contents| contents.bytes() == bytes_of(array))
        };
        let suits = arrays.len() == self.inputs.len()
            && lengths.len() == self.lengths.len()
            && self.inputs.iter().zip(arrays).all(|(input, array)| input.kind.is_that_of(array) && holds(input, array))
            && self.size_class == size_class(&self.device, || total_bytes(arrays))
            && is_usable(&self.device);
        suits.then(|| {
            self.fit.results(|argument| {
                arrays.get(argument).map_or_else(|| &lengths[argument - arrays.len()][..], |array| array.shape())
            })
        })?
    }

    fn run<'py>(
        &mut self,
        py: Python<'py>,
        arrays: &[Array<'py>],
        changed: Option<usize>,
        shapes: Vec<Option<Lengths>>,
    ) -> Outcome<Vec<Array<'py>>> {
        let mut offers = SmallVec::<[Offer; 8]>::new();
        for (position, (Input { name, slot, .. }, array)) in self.inputs.iter().zip(arrays).enumerate() {
            offers.push(Offer { name, slot: *slot, array: array.clone(), is_written: changed == Some(position) });
        }
        for ((slot, kind), shape) in self.outputs.iter().zip(&shapes) {
            if let Some(shape) = shape {
                squall::Shape::new(shape)?;
                offers.push(Offer { name: "", slot: *slot, array: kind.empty(py, shape)?, is_written: true });
            }
        }
        execute(py, &mut self.plan, &offers)?;
        let mut lent = offers.drain(arrays.len()..).map(|offer| offer.array);
        let result = |((slot, kind), shape): (&(Slot, Kind), &Option<Lengths>)| {
            if let Some(array) = shape.as_ref().and_then(|_| lent.next()) {
                return Ok(array);
            }
            let tensor = self.plan.get(*slot)?;
            let array = kind.empty(py, tensor.shape())?;
            // SAFETY: The array is new, and has the tensor's type and shape.
            unsafe { &mut *memory(&array) }.copy_from_slice(tensor.bytes());
            Ok(array)
        };
        self.outputs.iter().zip(&shapes).map(result).collect()
    }
}

impl Variants {
    /// The last task of `tasks` takes the inputs and then the lengths, and gives the outputs.
    fn add(
        &self,
        py: Python,
        mut tasks: TaskGraph,
        mut inputs: Vec<Input>,
        slots: [Vec<Slot>; 2],
        device: &Device,
    ) -> Outcome<()> {
        let ([lengths, results], fit) = (slots, Operators::fit(&mut tasks)?);
        let mut outputs = Vec::new();
        for slot in results {
            tasks.output(slot)?;
            outputs.push((slot, Kind::new(py, tasks.describe(slot)?.0)?));
        }
        inputs.iter_mut().filter(|_| !fit.assumes_contents).for_each(|input| input.contents = None);
        let sizes = inputs.iter().filter_map(|input| tasks.describe(input.slot).ok());
        let size_class = size_class(&device.0, || sizes.map(|(dtype, shape)| dtype.size() * shape.count()).sum());
        let plan = new_plan(py, &tasks, &device.0)?;
        self.idle.keep(Box::new(Variant { plan, device: device.0.clone(), size_class, inputs, lengths, outputs, fit }));
        Ok(())
    }
}

#[pymethods]
impl Variants {
    #[new]
    fn new(capacity: usize, changed: Option<usize>) -> Self {
        Self { changed, idle: Idle::new(capacity) }
    }

    /// Gives the results, or `None` unless the operands are plain arrays for which a plan waits.
    fn try_call<'py>(
        &self,
        py: Python<'py>,
        operands: Vec<Bound<'py, PyAny>>,
        lengths: Vec<usize>,
    ) -> Outcome<Option<Vec<Array<'py>>>> {
        let arrays =
            operands.iter().enumerate().map(|(position, operand)| lendable(operand, self.changed == Some(position)));
        let Some(arrays) = arrays.collect::<Option<SmallVec<[_; 8]>>>() else { return Ok(None) };
        let lengths: Vec<_> = lengths.into_iter().map(|length| [length, 0]).collect();
        let found = self.idle.take(|variant| variant.results(&arrays, &lengths));
        let Some((mut variant, shapes)) = found else { return Ok(None) };
        for (slot, shape) in variant.lengths.iter().zip(&lengths) {
            variant.plan.set(*slot, Tensor::zeros(DType::U8, shape)?)?;
        }
        let results = variant.run(py, &arrays, self.changed, shapes);
        self.idle.keep(variant);
        results.map(Some)
    }

    /// `lengths` are the options that are such, in the order in which a call gives them.
    fn add_operator(
        &self,
        py: Python,
        name: &str,
        operands: Vec<(String, Array)>,
        options: &str,
        lengths: Vec<(String, Vec<usize>)>,
        device: &Device,
    ) -> Outcome<()> {
        let mut tasks = TaskGraph::new();
        let (inputs, values) = (stand_ins(&mut tasks, &operands)?, crate::graph::options(name, options)?);
        let operands = inputs.iter().map(|input| Operators::free_input(&mut tasks, input.slot, &input.name));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        // An axis of one makes a vector of a matrix, which is worth a plan of its own.
        for length in operands.iter().flat_map(|operand| tasks.graph().shape(*operand)).collect::<Vec<_>>() {
            tasks.graph().assume_equal(length, 1);
        }
        let (mut options, mut carriers) = (Options { values: &values, lengths: Vec::new() }, Vec::new());
        for (option, given) in &lengths {
            let mut dims = Vec::new();
            for length in given {
                carriers.push(tasks.tensor(Tensor::zeros(DType::U8, &[*length, 0])?));
                let carrier = Operators::free_input(&mut tasks, carriers[carriers.len() - 1], option)?;
                dims.push(tasks.graph().shape(carrier).swap_remove(0));
            }
            options.lengths.push((option, dims));
        }
        tasks.begin(name);
        let results = by_name::apply(tasks.graph(), name, &operands, &options)?;
        if let Some(Input { slot, name, .. }) = self.changed.map(|position| &inputs[position]) {
            Operators::change(&mut tasks, *slot, name)?;
        }
        let results =
            results.into_iter().map(|result| Operators::result(&mut tasks, result, name)).collect::<Result<_, _>>()?;
        self.add(py, tasks, inputs, [carriers, results], device)
    }

    fn add_model(&self, py: Python, model: &Model, operands: Vec<(String, Array)>, device: &Device) -> Outcome<()> {
        let mut tasks = TaskGraph::new();
        let inputs = stand_ins(&mut tasks, &operands)?;
        let named: Vec<_> = inputs.iter().map(|input| (input.name.as_str(), input.slot)).collect();
        let call = py.detach(|| model.0.call(&mut tasks, &named))?;
        self.add(py, tasks, inputs, [Vec::new(), call.outputs.into_iter().map(|(_, slot)| slot).collect()], device)
    }
}
