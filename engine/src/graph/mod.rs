//! Tasks, and the data that they share.

pub mod scripts;

use crate::devices::Device;
use crate::error::Error;
use crate::inputs::Inputs;
use crate::kernel::Kernel;
use crate::tensor::conform::{fit, naming};
use crate::tensor::{DType, Element, Shape, Tensor};
use scripts::ScriptTask;
use squall_compiler::{Argument, Entry, Layout, Param, Passing, Source, Span, Task};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Data in a [`TaskGraph`]: an array (`Slot<[f32]>`), a value (`Slot<f32>`), or what a task returns.
pub struct Slot<T: ?Sized = Untyped> {
    graph: u64,
    pub(crate) source: Argument,
    marker: PhantomData<fn(&T)>,
}

/// The type of a [`Slot`] that is checked only when it is used.
#[derive(Debug)]
pub enum Untyped {}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> PartialEq for Slot<T> {
    fn eq(&self, other: &Self) -> bool {
        self.graph == other.graph && self.source == other.source
    }
}

impl<T: ?Sized> std::fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Slot({:?})", self.source)
    }
}

impl<T: ?Sized> Slot<T> {
    /// Forgets the type.
    pub fn untyped(self) -> Slot {
        Slot { graph: self.graph, source: self.source, marker: PhantomData }
    }
}

impl Slot {
    /// Gives the slot a type, which is checked when it is used.
    pub fn typed<T: ?Sized>(self) -> Slot<T> {
        Slot { graph: self.graph, source: self.source, marker: PhantomData }
    }
}

/// Calls of kernels, in order, and their data. An [`ExecutionPlan`](crate::ExecutionPlan) runs it.
#[derive(Clone, Debug)]
pub struct TaskGraph {
    id: u64,
    pub(crate) sources: Vec<Source>,
    pub(crate) tasks: Vec<Task>,
    /// For each of the tasks.
    pub(crate) task_info: Vec<TaskInfo>,
    data: Vec<Data>,
    /// That of the tasks still to come.
    device: Option<Device>,
}

/// A task's signature, and the device that it names.
#[derive(Clone, Debug)]
pub(crate) struct TaskInfo {
    pub entry: Arc<Entry>,
    pub device: Option<Device>,
    /// What runs in place of a kernel.
    pub script: Option<ScriptTask>,
}

/// A graph that can no longer change, and is cheap to clone and to share between threads. It derefs to the graph.
#[derive(Clone, Debug)]
pub struct Snapshot(Arc<TaskGraph>);

impl std::ops::Deref for Snapshot {
    type Target = TaskGraph;

    fn deref(&self) -> &TaskGraph {
        &self.0
    }
}

/// What a plan does with the data in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Copied out after every execution that may change it.
    Copied,
    /// Copied out only on demand.
    Kept,
    /// Out of the caller's reach.
    Temporary,
    /// A scalar that a task returns.
    Returned,
}

/// What a plan starts from, for one slot.
pub(crate) struct SlotData {
    pub tensor: Tensor,
    pub param: Param,
    pub role: Role,
}

#[derive(Clone, Debug)]
struct Data {
    tensor: Result<Tensor, Error>,
    /// What the tasks take it as.
    param: Option<Param>,
    once: bool,
    role: Role,
}

/// The slots of a task that [`TaskGraph::call`] has added.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// One for each parameter.
    pub arguments: Vec<Slot>,
    /// The `&mut` parameters by name, then `return`, or `return.0`, `return.1` and so on for a tuple.
    pub outputs: Vec<(String, Slot)>,
}

impl Call {
    #[doc(hidden)]
    pub fn new(arguments: Vec<Slot>, outputs: Vec<(String, Slot)>) -> Self {
        Self { arguments, outputs }
    }
}

impl Default for TaskGraph {
    fn default() -> Self {
        Self::new()
    }
}

impl TaskGraph {
    /// With no tasks.
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Self { id, sources: Vec::new(), tasks: Vec::new(), task_info: Vec::new(), data: Vec::new(), device: None }
    }

    /// Adds a copy of a slice.
    pub fn array<T: Element>(&mut self, items: &[T]) -> Slot<[T]> {
        self.add(Tensor::from_slice(items)).typed()
    }

    /// Adds a number, an array or a struct, for a parameter that takes it by value.
    pub fn value<T: Element>(&mut self, value: T) -> Slot<T> {
        self.add(Tensor::from_value(value)).typed()
    }

    /// Adds a tensor. The first task that takes it converts it to the parameter's type.
    pub fn tensor(&mut self, tensor: Tensor) -> Slot {
        self.add(Ok(tensor))
    }

    /// Adds an array of zeros for tasks to pass data through. It is not copied out, and fusion may do away with it.
    pub fn temporary<T: Element>(&mut self, len: usize) -> Slot<[T]> {
        self.add_temporary(Tensor::of_elements(&T::layout(), &[len])).typed()
    }

    /// As [`temporary`](Self::temporary), with a shape.
    pub fn temporary_tensor(&mut self, dtype: DType, shape: &[usize]) -> Result<Slot, Error> {
        Ok(self.add_temporary(Ok(Tensor::zeros(dtype, shape)?)))
    }

    fn add_temporary(&mut self, tensor: Result<Tensor, Error>) -> Slot {
        self.data.push(Data { tensor, param: None, once: false, role: Role::Temporary });
        self.slot(Argument::Param(self.data.len() - 1))
    }

    /// Has a temporary, such as an operator's result, copied out after every execution like any other array.
    pub fn output<T: ?Sized>(&mut self, slot: Slot<T>) -> Result<(), Error> {
        if let Argument::Param(position) = self.locate(slot)?
            && self.data[position].role == Role::Temporary
        {
            self.data[position].role = Role::Copied;
        }
        Ok(())
    }

    /// The type and the shape of the data in a slot.
    pub fn describe<T: ?Sized>(&self, slot: Slot<T>) -> Result<(DType, Shape), Error> {
        match self.locate(slot)? {
            Argument::Param(position) => {
                self.data[position].tensor.clone().map(|tensor| (tensor.dtype(), tensor.shape().clone()))
            }
            Argument::Result { task, position } => {
                Ok((DType::of(&self.task_info[task].entry.returns[position]), Shape::default()))
            }
        }
    }

    /// What a slot holds, unless a task may change it.
    #[doc(hidden)]
    pub fn contents(&self, slot: Slot) -> Option<&Tensor> {
        let Ok(Argument::Param(position)) = self.locate(slot) else { return None };
        let Data { tensor, param, .. } = &self.data[position];
        tensor.as_ref().ok().filter(|_| param.as_ref().is_none_or(|param| param.passing != Passing::MutSlice))
    }

    fn add(&mut self, tensor: Result<Tensor, Error>) -> Slot {
        self.data.push(Data { tensor, param: None, once: false, role: Role::Copied });
        self.slot(Argument::Param(self.data.len() - 1))
    }

    fn slot(&self, source: Argument) -> Slot {
        Slot { graph: self.id, source, marker: PhantomData }
    }

    /// Copies an array to the device on a plan's first execution only, as `#[once]` does.
    pub fn once<T: ?Sized>(&mut self, slot: Slot<T>) -> Result<(), Error> {
        self.data_mut(slot).map(|data| data.once = true)
    }

    /// As [`once`](Self::once), and copies the array out only on demand, with `ExecutionPlan::fetch`.
    pub fn keep_on_device<T: ?Sized>(&mut self, slot: Slot<T>) -> Result<(), Error> {
        let data = self.data_mut(slot)?;
        data.once = true;
        data.role = Role::Kept;
        Ok(())
    }

    fn data_mut<T: ?Sized>(&mut self, slot: Slot<T>) -> Result<&mut Data, Error> {
        match self.locate(slot)? {
            Argument::Param(position) if self.data[position].role != Role::Temporary => Ok(&mut self.data[position]),
            _ => Err(Error::Input("a temporary or a returned value is never copied in".into())),
        }
    }

    /// Has the tasks that are added from now on run on this device, or with `None` on the plan's. A plan copies what
    /// crosses between devices, and runs tasks that share no data on theirs at the same time.
    pub fn run_on(&mut self, device: Option<&Device>) -> Result<(), Error> {
        if device.is_some_and(|device| device.chooser().is_some()) {
            return Err(Error::Input("`auto` picks a device for a plan, not for a task".into()));
        }
        self.device = device.cloned();
        Ok(())
    }

    /// The graph as it is now.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.clone().into())
    }

    /// Where in a plan's data, which lists the graph's and then what each task returns.
    pub(crate) fn position(&self, source: Argument) -> usize {
        match source {
            Argument::Param(position) => position,
            Argument::Result { task, position } => self.returned_by(task).start + position,
        }
    }

    pub(crate) fn returned_by(&self, task: usize) -> Range<usize> {
        let start = self.data.len() + self.task_info[..task].iter().map(|info| info.entry.returns.len()).sum::<usize>();
        start..start + self.task_info[task].entry.returns.len()
    }

    /// The data of every slot, by its [`position`](Self::position).
    pub(crate) fn slot_data(&self) -> Result<Vec<SlotData>, Error> {
        let mut slots = Vec::new();
        for data in &self.data {
            let mut param = data.param.clone().unwrap_or_else(|| unnamed_value(Layout::fields([])));
            param.once = data.once && data.role != Role::Temporary;
            slots.push(SlotData { tensor: data.tensor.clone()?, param, role: data.role });
        }
        for layout in self.task_info.iter().flat_map(|info| &info.entry.returns) {
            let tensor = Tensor::of_elements(layout, &[])?;
            slots.push(SlotData { tensor, param: unnamed_value(layout.clone()), role: Role::Returned });
        }
        Ok(slots)
    }

    /// A plan holds the tensors itself, and must be able to change them in place.
    pub(crate) fn without_tensors(&self) -> Self {
        let mut graph = self.clone();
        graph.data.iter_mut().for_each(|data| data.tensor = Tensor::zeros(DType::U8, &[0]));
        graph
    }

    pub(crate) fn locate<T: ?Sized>(&self, slot: Slot<T>) -> Result<Argument, Error> {
        let exists = match slot.source {
            Argument::Param(position) => position < self.data.len(),
            Argument::Result { task, position } => {
                self.task_info.get(task).is_some_and(|info| position < info.entry.returns.len())
            }
        };
        (slot.graph == self.id && exists)
            .then_some(slot.source)
            .ok_or_else(|| Error::Input("this slot is not of this graph".into()))
    }

    /// Adds a call with one slot for each parameter, and gives a slot for each scalar that it returns.
    /// For a `#[kernel]` of this crate, `NAME::task` does the same with the types checked by rustc.
    pub fn task(&mut self, kernel: &Kernel, args: &[Slot]) -> Result<Vec<Slot>, Error> {
        let params = &kernel.entry.params;
        if args.len() != params.len() {
            return Err(Error::Input(format!(
                "`{}` takes {} arguments, not {}",
                kernel.name(),
                params.len(),
                args.len()
            )));
        }
        let args = args.iter().map(|slot| self.locate(*slot)).collect::<Result<Vec<_>, _>>()?;
        let mut data = self.data.clone();
        for (position, arg) in args.iter().enumerate() {
            let param = &params[position];
            let writes = |other: &Param| other.passing == Passing::MutSlice || param.passing == Passing::MutSlice;
            if let Some((_, other)) =
                args[..position].iter().zip(params).find(|(other, taken)| *other == arg && writes(taken))
            {
                return Err(Error::Input(format!(
                    "`{}` and `{}` are one tensor, which the kernel may write; pass a copy",
                    other.name, param.name
                )));
            }
            match *arg {
                Argument::Param(position) => data[position].take_as(param)?,
                Argument::Result { task, position } => {
                    let returned = &self.task_info[task].entry.returns[position];
                    if *returned != param.layout || param.passing != Passing::Value {
                        let problem = format!("a returned `{}` is given", DType::of(returned));
                        return Err(naming(param, Error::Input(problem)));
                    }
                }
            }
        }
        self.data = data;
        let source = self.source_number(&kernel.source);
        let task = self.tasks.len();
        self.tasks.push(Task {
            source,
            entry: kernel.name().into(),
            args,
            derivatives: kernel.entry.derivatives.clone(),
        });
        self.task_info.push(TaskInfo { entry: kernel.entry.clone(), device: self.device.clone(), script: None });
        Ok((0..kernel.entry.returns.len()).map(|position| self.slot(Argument::Result { task, position })).collect())
    }

    fn source_number(&mut self, source: &Source) -> usize {
        self.sources.iter().position(|known| known == source).unwrap_or_else(|| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        })
    }

    /// Adds a call whose arguments are given by name, or by the kernel's `#[input]`s.
    pub fn call(&mut self, kernel: &Kernel, inputs: &Inputs) -> Result<Call, Error> {
        let arguments: Vec<_> = inputs.resolve(kernel)?.into_iter().map(|tensor| self.tensor(tensor)).collect();
        let returned = self.task(kernel, &arguments)?.into_iter().enumerate();
        let written = kernel.parameters().zip(&arguments).filter(|(param, _)| param.is_output());
        let name = |position| if kernel.entry.returns_tuple { format!("return.{position}") } else { "return".into() };
        let outputs = written
            .map(|(param, slot)| (param.name().into(), *slot))
            .chain(returned.map(|(position, slot)| (name(position), slot)));
        Ok(Call { outputs: outputs.collect(), arguments })
    }
}

impl Data {
    fn take_as(&mut self, param: &Param) -> Result<(), Error> {
        self.once |= param.once;
        let Some(earlier) = &mut self.param else {
            self.tensor = Ok(fit(self.tensor.clone(), param)?);
            self.param = Some(param.clone());
            return Ok(());
        };
        if earlier.layout != param.layout || (earlier.passing == Passing::Value) != (param.passing == Passing::Value) {
            let problem = format!("another task takes the same data as `{}`", earlier.type_name);
            return Err(naming(param, Error::Input(problem)));
        }
        if param.passing == Passing::MutSlice {
            earlier.passing = Passing::MutSlice;
        }
        Ok(())
    }
}

/// Stands for the parameter of data that no task takes.
fn unnamed_value(layout: Layout) -> Param {
    Param {
        name: String::new(),
        type_name: String::new(),
        passing: Passing::Value,
        layout,
        once: false,
        input: None,
        span: Span::default(),
        holder: Default::default(),
    }
}
