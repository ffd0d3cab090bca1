//! What tensors hold, as far as that is known while the graph is built.
//!
//! Exporters compute shapes with ordinary operators on small tensors of integers. Those are followed here, element by
//! element, so they cost no launch, and a shape that is made of another keeps its symbols.

use super::{Graph, Op, Operation, Pick, Rule, Value, Weights};
use crate::dim::Dim;
use crate::task::evaluate;
use crate::{Outcome, refuse};
use squall::{DType, Tensor};

/// The most elements of a tensor that is followed.
const MOST_TRACKED: usize = 64;
/// The most that are read back as sizes.
const MOST_READ: i64 = 4096;
/// A constant is worked out by an interpreter, which must not take long.
const LARGEST_EVALUATED: i64 = 4096;
/// How many operations back the elements of sizes are traced to those of an input.
const DEEPEST_TRACE: usize = 8;

fn is_tracked(dtype: DType) -> bool {
    matches!(dtype, DType::I64 | DType::I32 | DType::Bool)
}

pub fn tracked(tensor: &Tensor) -> Option<Vec<Dim>> {
    (is_tracked(tensor.dtype()) && tensor.len() <= MOST_TRACKED).then_some(())?;
    Some(tensor.convert(DType::I64).ok()?.as_slice::<i64>()?.iter().map(|number| (*number).into()).collect())
}

/// So that no polynomial grows without bound, and none that has symbols wraps.
fn is_simple(dim: &Dim) -> bool {
    let monomials = dim.monomials();
    monomials.len() <= 8
        && monomials.iter().all(|own| own.symbols.len() <= 6 && own.coefficient.unsigned_abs() < 1 << 30)
}

/// The index along each axis of the element at `flat`.
fn unravel(mut flat: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (own, length) in index.iter_mut().zip(shape).rev() {
        (*own, flat) = (flat % length, flat / length);
    }
    index
}

fn ravel(index: impl Iterator<Item = Option<i64>>, shape: &[usize]) -> Option<usize> {
    index
        .zip(shape)
        .try_fold(0, |flat, (own, length)| Some(flat * length + usize::try_from(own?).ok().filter(|own| own < length)?))
}

fn lengths(shape: &[Dim]) -> Option<Vec<usize>> {
    shape.iter().map(|length| usize::try_from(length.constant()?).ok()).collect()
}

impl Graph {
    /// Those of a small tensor of integers, unless only a run can tell.
    pub fn elements(&self, value: Value) -> Option<Vec<Dim>> {
        let Op::Dims(elements) = &self[value].op else { return None };
        Some(elements.iter().map(|element| self.simplified(element)).collect())
    }

    pub(super) fn folded(&mut self, operation: &Operation) -> Option<Vec<Dim>> {
        let operands = operation.operands.iter().map(|operand| self.elements(*operand)).collect::<Option<Vec<_>>>()?;
        self.fold(operation, &operands)
    }

    fn fold(&mut self, Operation { op, operands, dtype, shape }: &Operation, given: &[Vec<Dim>]) -> Option<Vec<Dim>> {
        let shape = lengths(shape)?;
        let count = Some(shape.iter().product()).filter(|count| is_tracked(*dtype) && *count <= MOST_TRACKED)?;
        let shapes = operands.iter().map(|operand| lengths(&self.shape(*operand))).collect::<Option<Vec<_>>>()?;
        let mut element = |flat: usize| {
            let mut index = unravel(flat, &shape);
            match op {
                Op::Reshape => given[0].get(flat).cloned(),
                Op::View(coordinates) => {
                    let source = coordinates.iter().map(|own| self.simplified(&own.at(&index)).constant());
                    Some(given[0][ravel(source, &shapes[0])?].clone())
                }
                Op::Take(picks) => {
                    let source = picks.iter().map(|pick| match *pick {
                        Pick::Axis(axis) => Some(index[axis] as i64),
                        Pick::Index(Value(operand)) => given[operand][flat].constant(),
                    });
                    Some(given[0][ravel(source, &shapes[0])?].clone())
                }
                Op::Concatenate { axis } => {
                    let mut part = 0;
                    while index[*axis] >= shapes[part][*axis] {
                        index[*axis] -= shapes[part][*axis];
                        part += 1;
                    }
                    Some(given[part][ravel(index.iter().map(|own| Some(*own as i64)), &shapes[part])?].clone())
                }
                Op::Reduce { how, axes } if axes.len() == shapes[0].len() && *dtype == DType::I64 => {
                    let (first, rest) = given[0].split_first()?;
                    let function = super::kernels::combining(*how).name(*dtype);
                    rest.iter().try_fold(first.clone(), |total, next| {
                        self.apply_to_dims(function, &[total, next.clone()], *dtype)
                    })
                }
                Op::Map(function) => {
                    let args: Vec<_> = given.iter().map(|elements| elements[flat].clone()).collect();
                    self.apply_to_dims(function, &args, *dtype)
                }
                _ => None,
            }
        };
        if operands.is_empty() { None } else { (0..count).map(&mut element).collect() }
    }

    fn apply_to_dims(&mut self, function: &str, args: &[Dim], dtype: DType) -> Option<Dim> {
        let one = Dim::from(1);
        let are_constant = args.iter().all(|arg| arg.constant().is_some_and(|number| number != i64::MIN));
        let result = match (function, args) {
            ("cast" | "from_bool", [x]) if dtype == DType::I64 => return Some(x.clone()),
            ("select", [condition, a, b]) if condition.constant().is_some() => {
                return Some(if condition.is(1) { a } else { b }.clone());
            }
            _ if !are_constant && !args.iter().all(is_simple) => return None,
            ("cast" | "from_bool", [x]) => x.clone(),
            ("to_bool", [x]) => one - self.is_equal(x, 0),
            ("add", [a, b]) => a + b,
            ("sub", [a, b]) => a - b,
            ("mul", [a, b]) => a * b,
            ("div", [a, b])
                if b.constant().is_some_and(|b| b != 0) || b.bounds()[0] >= 0 && self.may_be_at_most(1, b) =>
            {
                self.quotient(a, b)
            }
            ("integer_rem", [a, b]) if b.constant().is_some_and(|b| b != 0) => a - self.quotient(a, b) * b,
            ("integer_neg", [x]) => -x,
            ("integer_abs", [x]) => self.greatest(x, -x),
            ("min", [a, b]) => self.least(a, b),
            ("max", [a, b]) => self.greatest(a, b),
            ("equal", [a, b]) => self.is_equal(a, b),
            ("not_equal", [a, b]) => one - self.is_equal(a, b),
            ("less", [a, b]) => self.is_less(a, b),
            ("less_or_equal", [a, b]) => one - self.is_less(b, a),
            ("select", [condition, a, b]) => condition * (a - b) + b,
            ("within", [index, length]) => {
                let is_inside = self.may_be_at_most(-length, index) && self.may_be_at_most(index + 1, length);
                is_inside.then(|| index + self.is_less(index, 0) * length)?
            }
            ("not", [x]) if dtype == DType::Bool => one - x,
            ("and", [a, b]) if dtype == DType::Bool => a * b,
            ("or", [a, b]) if dtype == DType::Bool => self.greatest(a, b),
            _ => return None,
        };
        // An `i32` that would wrap is left to the device, or if it is a length fails the run.
        let fits =
            dtype != DType::I32 || self.may_be_at_most(i32::MIN, &result) && self.may_be_at_most(&result, i32::MAX);
        fits.then_some(result)
    }

    /// The elements of a tensor that gives lengths or positions. Those that depend on data are read back as it runs.
    pub fn sizes(&mut self, value: Value) -> Outcome<Vec<Dim>> {
        let count = self.count(value);
        let Some(count) = self.fixed(&count).filter(|count| *count <= MOST_READ) else {
            return refuse(format!("a list of sizes or axes must have a known length of at most {MOST_READ}"));
        };
        if let Some(elements) = self.traced(value, DEEPEST_TRACE) {
            return Ok(elements);
        }
        let words = self.cast(value, DType::I64)?;
        if let Some(known) = self.known(words) {
            return Ok(known.to_vec::<i64>()?.into_iter().map(Dim::from).collect());
        }
        Ok(self.read(words, count as usize, None))
    }

    /// The one element of such a tensor.
    pub fn size(&mut self, value: Value) -> Outcome<Dim> {
        match &self.sizes(value)?[..] {
            [only] => Ok(only.clone()),
            other => refuse(format!("one number is needed, and {} are given", other.len())),
        }
    }

    /// As [`size`](Self::size), for one that is known to lie between zero and `most`.
    pub fn counted(&mut self, value: Value, most: &Dim) -> Dim {
        self.define(Rule::Element(0), Some(value), [0, most.bounds()[1]], None)
    }

    /// The elements of a tensor that decides which nodes there are, as a list of axes does.
    pub fn integers(&mut self, value: Value) -> Outcome<Vec<i64>> {
        let elements: Option<_> = self.sizes(value)?.iter().map(|element| self.fixed(element)).collect();
        elements.map_or_else(
            || refuse("an axis or a step depends on data that only a run has; Squall must know it beforehand"),
            Ok,
        )
    }

    fn read(&mut self, words: Value, count: usize, examples: Option<Vec<Dim>>) -> Vec<Dim> {
        let example = |index: usize| examples.as_ref().and_then(|examples| examples[index].constant());
        (0..count)
            .map(|index| self.define(Rule::Element(index), Some(words), [i64::MIN, i64::MAX], example(index)))
            .collect()
    }

    /// Reads those of the inputs that have examples, so that what follows from them has examples too.
    fn traced(&mut self, value: Value, depth: usize) -> Option<Vec<Dim>> {
        let operation = self[value].operation.clone();
        match operation.op {
            Op::Dims(_) => self.elements(value),
            Op::Input(argument) => {
                let input = self.inputs.iter().find(|input| input.argument == argument)?;
                let examples = tracked(&input.contents.as_ref()?.convert(DType::I64).ok()?)?;
                let words = self.cast(value, DType::I64).ok().filter(|_| !operation.dtype.is_float())?;
                Some(self.read(words, examples.len(), Some(examples)))
            }
            _ if operation.operands.len() > 4 => None,
            _ => {
                let depth = depth.checked_sub(1)?;
                let given = operation.operands.iter().map(|operand| self.traced(*operand, depth));
                let given = given.collect::<Option<Vec<_>>>()?;
                self.fold(&operation, &given)
            }
        }
    }

    /// What a constant holds, if it is small or is one of the weights.
    pub fn known(&self, value: Value) -> Option<Tensor> {
        let shape = lengths(&self.shape(value)).filter(|_| self.is_constant(value))?;
        match &self[value].op {
            Op::Constant(Weights(tensor)) => return Some(tensor.clone()),
            Op::Number(bits) => {
                let dtype = self.dtype(value);
                return Tensor::from_bytes(dtype, &shape, &bits.to_le_bytes()[..dtype.size()]).ok();
            }
            Op::Dims(elements) => {
                let numbers = elements.iter().filter_map(Dim::constant).collect();
                return Tensor::from_vec(numbers, &shape).ok()?.convert(self.dtype(value)).ok();
            }
            Op::View(_) if shape.iter().all(|length| *length == 1) && self.count(self[value].operands[0]).is(1) => {
                return self.known(self[value].operands[0])?.reshape(&shape).ok();
            }
            _ => {}
        }
        let mut needed = std::collections::BTreeSet::from([value.0]);
        let mut pending = vec![value];
        while let Some(next) = pending.pop() {
            if matches!(self[next].op, Op::Call { .. }) || self.count(next).estimate() > LARGEST_EVALUATED {
                return None;
            }
            pending.extend(self[next].operands.iter().filter(|operand| needed.insert(operand.0)));
        }
        let needed = Vec::from_iter(needed);
        let mut part = Graph::default();
        for node in needed.iter().map(|number| &self.nodes[*number]) {
            let operands = node.operands.iter().map(|operand| Value(needed.partition_point(|own| *own < operand.0)));
            part.push(Operation { operands: operands.collect(), ..node.operation.clone() }, super::TOP);
        }
        evaluate(part, Value(needed.len() - 1)).ok()
    }
}
