//! Makes a list of steps of a graph, which suits inputs of any lengths.
//!
//! `fusion` picks the values that get an array. `launches` composes a call for each, of closures from `formula`. `sharing`
//! then has values that are never alive together take turns in one array.

mod draft;
mod formula;
mod fusion;
mod launches;
mod sharing;

pub use draft::Passed;

use crate::dim::{Dim, LONGEST, Symbol};
use crate::graph::{Branch, Condition, Graph, Input, Looping, Op, Rule, TOP, Value, Weights};
use fusion::Fusion;
use squall::internal::scripts::Procedure;
use squall::{DType, Tensor};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone)]
pub enum Step {
    /// `source` is the array that an element is read from.
    Define {
        symbol: Symbol,
        rule: Rule,
        source: Option<usize>,
    },
    /// All at once.
    Assign(Vec<(Symbol, Dim)>),
    Require {
        condition: Condition,
        place: Arc<str>,
    },
    Upload {
        array: usize,
        tensor: Tensor,
        name: Arc<str>,
    },
    Allocate(Allocation),
    Release(usize),
    Swap(usize, usize),
    Call {
        procedure: usize,
        passed: Vec<Passed>,
        place: Arc<str>,
    },
    If {
        condition: Dim,
        branches: [Vec<Step>; 2],
    },
    Loop {
        counter: Symbol,
        most_trips: Option<Dim>,
        goes_on: Symbol,
        body: Vec<Step>,
        stacks: Vec<Stack>,
    },
}

#[derive(Clone)]
pub struct Allocation {
    pub array: usize,
    pub dtype: DType,
    pub shape: Vec<Dim>,
    pub name: Arc<str>,
}

/// What a loop puts aside after every trip, and joins after the last.
#[derive(Clone)]
pub struct Stack {
    pub item: usize,
    pub item_shape: Vec<Dim>,
    pub result: Allocation,
    pub procedure: usize,
}

/// Arrays are numbered as a `Machine` numbers them.
pub struct Schedule {
    pub inputs: Vec<Input>,
    /// What follows from the shapes of the inputs alone.
    pub prelude: Vec<Step>,
    /// What is the same in every execution, and so is done by the first.
    pub set_up: Vec<Step>,
    pub steps: Vec<Step>,
    pub procedures: Vec<Procedure>,
    pub symbol_count: usize,
    pub array_count: usize,
}

struct Scheduler<'s> {
    graph: &'s Graph,
    fusion: Fusion,
    /// The nodes of each region.
    regions: HashMap<usize, Vec<Value>>,
    arrays: HashMap<Value, usize>,
    array_count: usize,
    /// The shapes of the arrays that are results, which may differ from those of the values that fill them.
    result_shapes: HashMap<usize, Vec<Dim>>,
    /// The arrays that are no one value's own.
    reserved: HashSet<usize>,
    procedures: HashMap<Procedure, usize>,
}

impl Schedule {
    /// `is_wanted` has an entry for each argument.
    pub fn of(graph: &Graph, is_wanted: &[bool]) -> Self {
        let (arrays, results): (Vec<_>, Vec<_>) =
            graph.outputs.iter().filter(|(argument, _)| is_wanted[*argument]).copied().unzip();
        let mut scheduler = Scheduler {
            graph,
            fusion: Fusion::of(graph, results.iter().copied()),
            regions: HashMap::new(),
            arrays: HashMap::new(),
            array_count: is_wanted.len(),
            result_shapes: HashMap::new(),
            reserved: (0..is_wanted.len()).collect(),
            procedures: HashMap::new(),
        };
        let (mut prelude, mut set_up) = (Vec::new(), Vec::new());
        for value in (0..graph.nodes.len()).map(Value) {
            let node = &graph[value];
            let is_of_shapes = match &node.op {
                Op::Define(symbol, _) => symbol.is_of_shapes,
                Op::Require(Condition { left, right, .. }) => {
                    node.region == TOP && left.is_of_shapes() && right.is_of_shapes()
                }
                _ => false,
            };
            if !scheduler.fusion.is_stored(value) {
                continue;
            }
            if is_of_shapes {
                scheduler.node(value, &mut prelude);
            } else if node.is_constant {
                scheduler.node(value, &mut set_up);
            } else {
                scheduler.regions.entry(node.region).or_default().push(value);
            }
        }
        let mut steps = scheduler.region(TOP, &results, &arrays);
        sharing::share(&mut set_up, &mut steps, &scheduler.reserved);
        let mut procedures = Vec::from_iter(scheduler.procedures);
        procedures.sort_by_key(|(_, position)| *position);
        Self {
            inputs: graph.inputs.clone(),
            prelude,
            set_up,
            steps,
            procedures: procedures.into_iter().map(|(procedure, _)| procedure).collect(),
            symbol_count: graph.symbols.count,
            array_count: scheduler.array_count,
        }
    }
}

impl Scheduler<'_> {
    /// The value whose array a stored one is in.
    fn owner(&self, mut value: Value) -> Value {
        while self.graph[value].op == Op::Reshape || self.graph.is_whole_view(value) {
            value = self.graph[value].operands[0];
        }
        value
    }

    fn array(&mut self, value: Value) -> usize {
        let owner = self.owner(value);
        if let Op::Input(argument) = self.graph[owner].op {
            return argument;
        }
        *self.arrays.entry(owner).or_insert_with(|| {
            self.array_count += 1;
            self.array_count - 1
        })
    }

    fn reserve(&mut self) -> usize {
        self.reserved.insert(self.array_count);
        self.array_count += 1;
        self.array_count - 1
    }

    /// It stands for a size that the interpreter passes itself.
    fn any_symbol(&self) -> Dim {
        Symbol { number: 0, least: 0, greatest: LONGEST, is_of_shapes: false, example: None }.into()
    }

    fn allocation(&self, value: Value, array: usize) -> Allocation {
        let shape = self.result_shapes.get(&array).cloned().unwrap_or_else(|| self.graph.shape(value));
        Allocation { array, dtype: self.graph.dtype(value), shape, name: self.graph[value].label.name.clone() }
    }

    fn copy(&mut self, value: Value, array: usize) -> [Step; 2] {
        self.result_shapes.remove(&array);
        [Step::Allocate(self.allocation(value, array)), self.fill(value, false, array)]
    }

    /// The steps that leave each result in its array.
    fn region(&mut self, region: usize, results: &[Value], arrays: &[usize]) -> Vec<Step> {
        let graph = self.graph;
        let mut copies = Vec::new();
        for (result, array) in results.iter().zip(arrays) {
            let owner = self.owner(*result);
            let is_made_here = match graph[owner].op {
                Op::Input(_) | Op::Carried => false,
                Op::Output => matches!(graph[graph[owner].operands[0]].op, Op::Call { .. }),
                _ => true,
            };
            // A length that is read from the result's own data is not known when it is allocated.
            let has_known_shape = owner == *result || graph.shape(*result).iter().all(Dim::is_of_shapes);
            if is_made_here
                && has_known_shape
                && graph[owner].region == region
                && !graph[owner].is_constant
                && !self.arrays.contains_key(&owner)
            {
                self.arrays.insert(owner, *array);
                self.result_shapes.insert(*array, graph.shape(*result));
            } else {
                copies.push((*result, *array));
            }
        }
        let mut steps = Vec::new();
        self.regions.remove(&region).unwrap_or_default().into_iter().for_each(|value| self.node(value, &mut steps));
        steps.extend(copies.into_iter().flat_map(|(result, array)| self.copy(result, array)));
        steps
    }

    fn branch(&mut self, Branch { region, results, lengths }: &Branch, arrays: &[usize]) -> Vec<Step> {
        let mut steps = self.region(*region, results, arrays);
        steps.push(Step::Assign(lengths.clone()));
        steps
    }

    /// Gives the outputs of a branch or a loop arrays that others may write.
    fn reserve_outputs(&mut self, node: Value, count: usize) -> Vec<usize> {
        let arrays: Vec<_> = (0..count).map(|_| self.reserve()).collect();
        self.arrays.extend((node.0 + 1..).map(Value).zip(arrays.iter().copied()));
        arrays
    }

    fn node(&mut self, value: Value, steps: &mut Vec<Step>) {
        let graph = self.graph;
        let node = &graph[value];
        match &node.op {
            Op::Input(_) | Op::Output | Op::Carried => {}
            _ if self.owner(value) != value => {}
            Op::Define(symbol, rule) => {
                let source = node.operands.first().map(|source| self.array(*source));
                steps.push(Step::Define { symbol: *symbol, rule: rule.clone(), source });
            }
            Op::Require(condition) => {
                steps.push(Step::Require { condition: condition.clone(), place: node.label.place.clone() })
            }
            Op::Constant(Weights(tensor)) => {
                steps.push(Step::Upload {
                    array: self.array(value),
                    tensor: tensor.clone(),
                    name: node.label.name.clone(),
                });
            }
            Op::Dims(_) if let Some(tensor) = graph.known(value) => {
                steps.push(Step::Upload { array: self.array(value), tensor, name: node.label.name.clone() });
            }
            Op::Call { function, arguments, results } => {
                let results: Vec<_> = (value.0 + 1..).take(*results).map(Value).collect();
                for result in &results {
                    let array = self.array(*result);
                    steps.push(Step::Allocate(self.allocation(*result, array)));
                }
                steps.push(self.call(value, function, arguments, &results));
            }
            Op::If { condition, branches } => {
                let arrays = self.reserve_outputs(value, branches[0].results.len());
                let branches = branches.each_ref().map(|branch| self.branch(branch, &arrays));
                steps.push(Step::If { condition: condition.clone(), branches });
            }
            Op::Loop(looping) => self.looping(value, looping, steps),
            _ => {
                let array = self.array(value);
                steps.push(Step::Allocate(self.allocation(value, array)));
                if !graph.count(value).is(0) {
                    steps.extend(self.compute(value, array));
                }
            }
        }
    }

    fn looping(&mut self, node: Value, looping: &Looping, steps: &mut Vec<Step>) {
        let Looping { body, carried, counter, most_trips, goes_on, first_lengths } = looping;
        let outputs = self.reserve_outputs(node, body.results.len());
        for ((first, within), array) in self.graph[node].operands.iter().zip(carried).zip(&outputs) {
            steps.extend(self.copy(*first, *array));
            self.arrays.insert(*within, *array);
        }
        steps.push(Step::Assign(first_lengths.clone()));
        let next: Vec<_> = outputs.iter().map(|_| self.reserve()).collect();
        let mut trip = self.branch(body, &next);
        trip.extend(outputs.iter().zip(&next).take(carried.len()).map(|(now, next)| Step::Swap(*now, *next)));
        let stack = |position: usize| {
            let result = self.allocation(Value(node.0 + 1 + position), outputs[position]);
            Stack {
                item: next[position],
                item_shape: result.shape[1..].into(),
                procedure: self.stacking(result.dtype),
                result,
            }
        };
        let stacks = (carried.len()..outputs.len()).map(stack).collect();
        steps.push(Step::Loop {
            counter: *counter,
            most_trips: most_trips.clone(),
            goes_on: *goes_on,
            body: trip,
            stacks,
        });
    }
}
