//! The nodes, and what all the ways to add one share.
//!
//! There are few kinds of node. `views` rearrange without copying, `elementwise` nodes apply a function, and `kernels`
//! reduce, multiply or call an operator; `control` branches and loops. `symbols` keeps what is known of lengths, and
//! `contents` follows the small tensors of integers that shapes are computed from.

mod contents;
mod control;
mod elementwise;
mod kernels;
mod symbols;
mod views;

pub use control::Iteration;
pub(crate) use control::{Branch, Looping};
pub(crate) use elementwise::conversion;
pub use elementwise::{Expr, Function, Operand};
pub use kernels::Argument;
pub(crate) use symbols::{Condition, Expectation, Relation, Rule};
pub use views::{Coordinate, Pick};

use crate::dim::{Dim, LONGEST, Symbol};
use crate::{Outcome, refuse};
use squall::ops::Reduction;
use squall::{DType, Tensor};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// They keep the time and the memory that building takes finite.
const MOST_NODES: usize = 1 << 21;
const MOST_AXES: usize = 32;
/// The region that no branch or loop is around.
pub(crate) const TOP: usize = 0;

/// A tensor in a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) usize);

/// Two are equal if they are one tensor.
#[derive(Clone, Debug)]
pub struct Weights(pub Tensor);

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.bytes(), other.0.bytes())
    }
}

impl Eq for Weights {}

impl Hash for Weights {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.bytes().iter().take(64).for_each(|byte| byte.hash(state));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An argument of the task, by its position.
    Input(usize),
    Constant(Weights),
    /// One float or integer, by its bits.
    Number(u64),
    /// The elements of a small tensor of integers or `bool`s.
    Dims(Vec<Dim>),
    /// 0, 1, 2 and so on.
    Index,
    /// A function of `squall::ops::scalar`. The operands have the result's shape.
    Map(&'static str),
    /// With a coordinate for each axis of the operand.
    View(Vec<Coordinate>),
    /// With a pick for each axis of the first operand. The others are indices, of the result's shape.
    Take(Vec<Pick>),
    /// The operand's own array, in another shape.
    Reshape,
    Concatenate {
        axis: usize,
    },
    Reduce {
        how: Reduction,
        axes: Range<usize>,
    },
    /// With how many axes of each kind there are. The operands are `[batch…, rows…, inner…]` and `[batch…, inner…, columns…]`.
    Contract {
        batch: usize,
        rows: usize,
        inner: usize,
    },
    /// A function of `squall::ops`. Its results are the `Output`s that follow it, as are those of a branch and of a loop.
    Call {
        function: &'static str,
        arguments: Vec<Argument>,
        results: usize,
    },
    Output,
    /// What a loop carries, within its body.
    Carried,
    If {
        condition: Dim,
        branches: [Branch; 2],
    },
    Loop(Looping),
    Define(Symbol, Rule),
    Require(Condition),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    pub operands: Vec<Value>,
    pub dtype: DType,
    pub shape: Vec<Dim>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub operation: Operation,
    pub region: usize,
    /// Whether it is the same in every execution.
    pub is_constant: bool,
    pub label: Label,
}

impl std::ops::Deref for Node {
    type Target = Operation;

    fn deref(&self) -> &Operation {
        &self.operation
    }
}

#[derive(Clone, Debug, Default)]
pub struct Label {
    /// What a message says of where a fault lies.
    pub place: Arc<str>,
    /// What a listing calls the value.
    pub name: Arc<str>,
}

/// An axis of an input.
#[derive(Clone)]
pub enum Axis {
    /// It must be this long.
    Is(Dim),
    /// It may have any length, such as this.
    Free(Option<usize>),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub argument: usize,
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<Dim>,
    /// The symbol that each free axis defines.
    pub symbols: Vec<Option<Symbol>>,
    /// Whether any shape of as many elements will do.
    pub is_flat: bool,
    /// What it holds now, as the example for any length or axis that it gives.
    pub contents: Option<Tensor>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<Input>,
    /// The argument that takes each result.
    pub(crate) outputs: Vec<(usize, Value)>,
    /// Where the same operation was added last.
    known: HashMap<Operation, Value>,
    /// The branches and loop bodies that are being built, the outermost first.
    open_regions: Vec<usize>,
    region_count: usize,
    label: Label,
    pub(crate) symbols: symbols::Symbols,
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a graph of {} tensor operations", self.nodes.len())
    }
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0]
    }
}

/// Of a tensor of one number.
fn bits_of(number: &Tensor) -> u64 {
    number.bytes().iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

impl Graph {
    /// For the nodes that follow: where messages place their faults, and what a listing calls them.
    pub fn label(&mut self, place: &str, name: &str) {
        self.label = Label { place: place.into(), name: name.into() };
    }

    pub fn dtype(&self, value: Value) -> DType {
        self[value].dtype
    }

    pub fn shape(&self, value: Value) -> Vec<Dim> {
        self[value].shape.iter().map(|length| self.simplified(length)).collect()
    }

    pub fn rank(&self, value: Value) -> usize {
        self[value].shape.len()
    }

    pub fn count(&self, value: Value) -> Dim {
        Dim::product(&self.shape(value))
    }

    /// Whether it is worked out once, before the first execution's own work.
    pub fn is_constant(&self, value: Value) -> bool {
        self[value].is_constant
    }

    /// Counts from the end if it is negative.
    pub fn axis(&self, value: Value, axis: i64) -> Outcome<usize> {
        let rank = self.rank(value) as i64;
        match axis {
            _ if (-rank..rank).contains(&axis) => Ok(axis.rem_euclid(rank) as usize),
            _ => refuse(format!("the shape {:?} has no axis {axis}", self.shape(value))),
        }
    }

    /// The task's argument at this position, with what it holds now if that is to serve as an example.
    pub fn input(
        &mut self,
        argument: usize,
        name: &str,
        dtype: DType,
        axes: &[Axis],
        contents: Option<Tensor>,
    ) -> Outcome<Value> {
        let mut input = Input {
            argument,
            name: name.into(),
            dtype,
            shape: Vec::new(),
            symbols: Vec::new(),
            is_flat: false,
            contents,
        };
        for axis in axes {
            let (length, symbol) = match axis {
                Axis::Is(length) => (length.clone(), None),
                Axis::Free(example) => {
                    let symbol = self.symbols.add([0, LONGEST], true, example.map(|length| length as i64));
                    (symbol.into(), Some(symbol))
                }
            };
            input.shape.push(length);
            input.symbols.push(symbol);
        }
        let shape = input.shape.clone();
        self.inputs.push(input);
        self.add(Op::Input(argument), &[], dtype, shape)
    }

    /// Has the task's argument at this position take a value.
    pub fn output(&mut self, argument: usize, value: Value) {
        self.outputs.push((argument, value));
    }

    pub fn constant(&mut self, tensor: Tensor) -> Outcome<Value> {
        let (dtype, shape) = (tensor.dtype(), Dim::list(tensor.shape()));
        if let Some(elements) = contents::tracked(&tensor) {
            return self.add(Op::Dims(elements), &[], dtype, shape);
        }
        if tensor.len() != 1 {
            return self.add(Op::Constant(Weights(tensor)), &[], dtype, shape);
        }
        let number = self.add(Op::Number(bits_of(&tensor)), &[], dtype, Vec::new())?;
        self.expand(number, &shape)
    }

    /// Refused if the type cannot hold it.
    pub fn number(&mut self, number: f64, dtype: DType) -> Outcome<Value> {
        self.constant(Tensor::from_value(number)?.convert(dtype)?)
    }

    pub fn full(&mut self, number: f64, dtype: DType, shape: &[Dim]) -> Outcome<Value> {
        let number = self.number(number, dtype)?;
        self.expand(number, shape)
    }

    /// A vector of `i64`s.
    pub fn dims(&mut self, elements: &[Dim]) -> Outcome<Value> {
        self.add(Op::Dims(elements.into()), &[], DType::I64, vec![elements.len().into()])
    }

    /// One `i64`, with no axes.
    pub fn dim(&mut self, element: &Dim) -> Outcome<Value> {
        self.add(Op::Dims(vec![element.clone()]), &[], DType::I64, Vec::new())
    }

    /// The `i64`s from zero up to `length`, along one of `rank` axes.
    pub fn index(&mut self, length: &Dim, axis: usize, rank: usize) -> Outcome<Value> {
        let index = self.add(Op::Index, &[], DType::I64, vec![length.clone()])?;
        self.along(index, axis, rank)
    }

    fn region(&self) -> usize {
        self.open_regions.last().copied().unwrap_or(TOP)
    }

    /// Adds an operation with no effect, unless the graph has it already or can tell its result.
    fn add(&mut self, op: Op, operands: &[Value], dtype: DType, shape: Vec<Dim>) -> Outcome<Value> {
        let shape = self.checked(shape)?;
        let operation = Operation { op, operands: operands.into(), dtype, shape };
        let operation = match self.folded(&operation) {
            Some(elements) => Operation { op: Op::Dims(elements), operands: Vec::new(), ..operation },
            None => operation,
        };
        if let Some(known) = self.known.get(&operation).filter(|known| self.is_in_sight(**known)) {
            return Ok(*known);
        }
        let value = self.push(operation.clone(), self.region());
        self.known.insert(operation, value);
        Ok(value)
    }

    fn is_in_sight(&self, value: Value) -> bool {
        self[value].region == TOP || self.open_regions.contains(&self[value].region)
    }

    fn checked(&mut self, shape: Vec<Dim>) -> Outcome<Vec<Dim>> {
        if self.nodes.len() > MOST_NODES {
            return refuse(format!("there are more operations than the limit of {MOST_NODES}"));
        }
        if shape.len() > MOST_AXES {
            return refuse(format!("a shape has {} axes, over the limit of {MOST_AXES}", shape.len()));
        }
        let shape: Vec<_> = shape.iter().map(|length| self.simplified(length)).collect();
        if !shape.iter().all(|length| self.may_be_at_most(0, length)) {
            return refuse(format!("{shape:?} is no shape"));
        }
        // A view may be far larger than any array, as a window's is.
        let known = shape.iter().filter_map(Dim::constant);
        if known.clone().any(|length| length > LONGEST)
            || known.fold(1_i64, |all, own| all.saturating_mul(own.max(1))) > LONGEST << 16
        {
            return refuse(format!("the shape {shape:?} is over the limit of {LONGEST} numbers"));
        }
        Ok(shape)
    }

    fn push(&mut self, operation: Operation, region: usize) -> Value {
        let is_fixed = |dim: &Dim| dim.constant().is_some();
        let is_own_part_constant = match &operation.op {
            Op::Input(_) | Op::Carried | Op::If { .. } | Op::Loop(_) | Op::Define(..) | Op::Require(_) => false,
            Op::Dims(elements) => elements.iter().all(is_fixed),
            Op::View(coordinates) => coordinates.iter().flat_map(Coordinate::dims).all(is_fixed),
            Op::Call { arguments, .. } => arguments.iter().all(Argument::is_constant),
            _ => true,
        };
        let is_constant = is_own_part_constant
            && operation.shape.iter().all(is_fixed)
            && operation.operands.iter().all(|operand| self[*operand].is_constant);
        self.nodes.push(Node { operation, region, is_constant, label: self.label.clone() });
        Value(self.nodes.len() - 1)
    }

    /// Adds a node that is no tensor.
    fn push_step(&mut self, op: Op, operands: Vec<Value>, region: usize) -> Value {
        self.push(Operation { op, operands, dtype: DType::Bool, shape: Vec::new() }, region)
    }

    /// The results of the node that was added last.
    fn push_outputs(&mut self, of: Value, forms: Vec<(DType, Vec<Dim>)>) -> Vec<Value> {
        let output =
            |(dtype, shape)| self.push(Operation { op: Op::Output, operands: vec![of], dtype, shape }, self.region());
        forms.into_iter().map(output).collect()
    }
}
