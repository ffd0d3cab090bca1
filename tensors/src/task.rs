//! A graph as a task of a `TaskGraph`, whose slots are its inputs and its results.

use crate::dim::Dim;
use crate::graph::{Axis, Expectation, Graph, Value};
use crate::run::{Lengths, Symbols};
use crate::schedule::Schedule;
use crate::{Outcome, refuse};
use futures_util::FutureExt;
use squall::internal::scripts::{Access, Runnable, Script};
use squall::{Device, ExecutionPlan, Slot, TaskGraph, Tensor};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// Neighbouring operators are one task, so that they can fuse.
#[derive(Clone, Debug, Default)]
pub struct Operators {
    graph: Graph,
    /// What each slot is here that the task has taken or given.
    values: Vec<(Slot, Value)>,
    argument_count: usize,
    is_closed: bool,
}

impl Script for Operators {
    fn duplicate(&self) -> Arc<dyn Script> {
        Arc::new(self.clone())
    }

    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.graph.nodes.iter().for_each(|node| node.operation.hash(&mut hasher));
        hasher.finish()
    }

    fn prepare(&self, is_wanted: &[bool]) -> Outcome<Box<dyn Runnable>> {
        Ok(Box::new(Schedule::of(&self.graph, is_wanted)))
    }
}

impl Operators {
    fn open(tasks: &mut TaskGraph) -> &mut Self {
        if tasks.last_script::<Self>().is_none_or(|last| last.is_closed) {
            tasks.add_script(Self::default());
        }
        tasks.last_script().expect("there is one now")
    }

    /// The graph that the next operator joins.
    pub fn graph(tasks: &mut TaskGraph) -> &mut Graph {
        &mut Self::open(tasks).graph
    }

    /// Has the next operator start another task.
    pub fn close(tasks: &mut TaskGraph) {
        if let Some(last) = tasks.last_script::<Self>() {
            last.is_closed = true;
        }
    }

    fn pass(tasks: &mut TaskGraph, slot: Slot, name: &str, access: Access) -> Outcome<usize> {
        Self::open(tasks);
        let argument = tasks.pass_to_script(slot, name, access)?;
        let own = Self::open(tasks);
        own.argument_count = own.argument_count.max(argument + 1);
        Ok(argument)
    }

    /// A slot as an input with these axes. With `is_example`, what it holds now stands for any axes that it gives.
    pub fn input(tasks: &mut TaskGraph, slot: Slot, name: &str, axes: &[Axis], is_example: bool) -> Outcome<Value> {
        let (dtype, _) = tasks.describe(slot)?;
        let contents = tasks.contents(slot).filter(|_| is_example).cloned();
        let argument = Self::pass(tasks, slot, name, Access::Reads)?;
        Self::graph(tasks).input(argument, name, dtype, axes, contents)
    }

    /// A slot as an input whose axes may have any lengths.
    pub fn free_input(tasks: &mut TaskGraph, slot: Slot, name: &str) -> Outcome<Value> {
        let axes: Vec<_> = tasks.describe(slot)?.1.iter().map(|length| Axis::Free(Some(*length))).collect();
        let value = Self::input(tasks, slot, name, &axes, false)?;
        Self::open(tasks).values.push((slot, value));
        Ok(value)
    }

    /// What a slot holds. If it is new to the task, that is compiled for its shape.
    pub fn value(tasks: &mut TaskGraph, slot: Slot, name: &str) -> Outcome<Value> {
        if let Some((_, value)) = Self::open(tasks).values.iter().find(|(known, _)| *known == slot) {
            return Ok(*value);
        }
        let axes: Vec<_> = tasks.describe(slot)?.1.iter().map(|length| Axis::Is((*length).into())).collect();
        let value = Self::input(tasks, slot, name, &axes, false)?;
        let own = Self::open(tasks);
        own.graph.inputs.last_mut().into_iter().for_each(|input| input.is_flat = true);
        own.values.push((slot, value));
        Ok(value)
    }

    /// Lets the task change an input in place.
    pub fn change(tasks: &mut TaskGraph, slot: Slot, name: &str) -> Outcome<()> {
        Self::pass(tasks, slot, name, Access::Changes).map(drop)
    }

    /// A new temporary for a value. Until a run has told, a length that depends on data is zero.
    pub fn result(tasks: &mut TaskGraph, value: Value, name: &str) -> Outcome<Slot> {
        let graph = Self::graph(tasks);
        let length = |length: &Dim| usize::try_from(length.example().unwrap_or(0)).unwrap_or(usize::MAX);
        let (dtype, shape) = (graph.dtype(value), Vec::from_iter(graph.shape(value).iter().map(length)));
        let slot = tasks.temporary_tensor(dtype, &shape)?;
        let argument = Self::pass(tasks, slot, name, Access::Produces)?;
        let own = Self::open(tasks);
        own.graph.output(argument, value);
        own.values.push((slot, value));
        Ok(slot)
    }

    /// Of the last task.
    pub fn fit(tasks: &mut TaskGraph) -> Outcome<Fit> {
        let Some(Self { graph, argument_count, .. }) = tasks.last_script::<Self>() else {
            return refuse("the last task is no operator");
        };
        let shape =
            |(_, value): &(usize, Value)| Some(graph.shape(*value)).filter(|shape| shape.iter().all(Dim::is_of_shapes));
        Ok(Fit {
            schedule: Schedule::of(graph, &vec![false; *argument_count]),
            result_shapes: graph.outputs.iter().map(shape).collect(),
            expectations: graph.symbols.expectations.clone(),
            assumes_contents: graph.symbols.assumes_contents,
        })
    }
}

/// Tells which inputs a task is right and fast for, and the shapes of its results, without running it.
pub struct Fit {
    schedule: Schedule,
    result_shapes: Vec<Option<Vec<Dim>>>,
    expectations: Vec<Expectation>,
    /// Whether it suits only inputs that hold what the examples did, where those give axes.
    pub assumes_contents: bool,
}

impl Fit {
    /// For the shapes of the inputs, in the order in which they were added. A result's is `None` if it depends on data.
    pub fn results<'s>(&self, shape_of: impl Fn(usize) -> &'s [usize]) -> Option<Vec<Option<Lengths>>> {
        let symbols = Symbols::of_shapes(&self.schedule, shape_of).ok()?;
        let is_met = |Expectation { length, limit, is_within }: &Expectation| {
            symbols.value(length).is_ok_and(|length| (length <= *limit) == *is_within)
        };
        if !self.expectations.iter().all(is_met) {
            return None;
        }
        self.result_shapes
            .iter()
            .map(|shape| shape.as_ref().map(|shape| symbols.lengths(shape)).transpose().ok())
            .collect()
    }
}

/// What a value of a graph with no inputs holds.
pub fn evaluate(graph: Graph, value: Value) -> Outcome<Tensor> {
    let mut tasks = TaskGraph::new();
    tasks.add_script(Operators { graph, ..Operators::default() });
    let slot = Operators::result(&mut tasks, value, "constant")?;
    tasks.output(slot)?;
    let run = async {
        let mut plan = ExecutionPlan::new(&tasks, &Device::open_async("reference").await?)?;
        plan.execute_async().await?;
        plan.get(slot).cloned()
    };
    run.now_or_never().expect("the interpreter never waits")
}
