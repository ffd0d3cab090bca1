//! Rearranging elements. A view copies nothing: whatever reads it reads its source at other indices.

use super::symbols::Relation;
use super::{Graph, Op, Value};
use crate::dim::Dim;
use crate::{Outcome, refuse};
use squall::DType;

/// An index along one axis of a view's source, from the index along each axis of the view.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Coordinate {
    pub offset: Dim,
    /// How far it moves along some of the view's axes.
    pub steps: Vec<(usize, Dim)>,
}

/// Where an index along one axis of a source comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pick {
    /// It is that along this axis of the result.
    Axis(usize),
    /// From a tensor of `i64`s. Within a node, the number is the position among its operands.
    Index(Value),
}

impl Coordinate {
    pub fn along(axis: usize) -> Self {
        Self::stepping(0, axis, 1)
    }

    pub fn stepping(offset: impl Into<Dim>, axis: usize, step: impl Into<Dim>) -> Self {
        Self { offset: offset.into(), steps: vec![(axis, step.into())] }
    }

    pub fn and(mut self, axis: usize, step: impl Into<Dim>) -> Self {
        self.steps.push((axis, step.into()));
        self
    }

    pub(crate) fn dims(&self) -> impl Iterator<Item = &Dim> {
        self.steps.iter().map(|(_, step)| step).chain([&self.offset])
    }

    pub(super) fn at(&self, index: &[usize]) -> Dim {
        self.steps.iter().fold(self.offset.clone(), |sum, (axis, step)| sum + step * index[*axis])
    }

    /// In terms of a view of the view.
    fn through(&self, outer: &[Coordinate]) -> Self {
        let mut composed = Self { offset: self.offset.clone(), steps: Vec::new() };
        for (axis, step) in &self.steps {
            composed.offset = &composed.offset + step * &outer[*axis].offset;
            composed.steps.extend(outer[*axis].steps.iter().map(|(axis, own)| (*axis, own * step)));
        }
        composed
    }

    fn only_axis(&self) -> Option<usize> {
        if let [(axis, step)] = &self.steps[..] { (step.is(1) && self.offset.is(0)).then_some(*axis) } else { None }
    }
}

/// The order that undoes this one.
pub(super) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, axis)| inverse[*axis] = position);
    inverse
}

impl Graph {
    /// Every coordinate must stay within its axis.
    pub fn view(&mut self, x: Value, shape: &[Dim], coordinates: Vec<Coordinate>) -> Outcome<Value> {
        let (source, coordinates) = match &self[x].op {
            Op::View(inner) => (self[x].operands[0], inner.iter().map(|own| own.through(&coordinates)).collect()),
            _ => (x, coordinates),
        };
        let shape: Vec<_> = shape.iter().map(|length| self.simplified(length)).collect();
        let stays = |(axis, own): (usize, &Coordinate)| {
            own.only_axis() == Some(axis) || shape[axis].is(1) && own.offset.is(0) && own.steps.is_empty()
        };
        if self.shape(source) == shape && coordinates.iter().enumerate().all(stays) {
            return Ok(source);
        }
        self.add(Op::View(coordinates), &[source], self.dtype(x), shape)
    }

    /// Makes axis `k` of the result what `order[k]` is of `x`. It must name each once.
    pub fn permuted(&mut self, x: Value, order: &[usize]) -> Outcome<Value> {
        let shape = self.shape(x);
        let shape: Vec<_> = order.iter().map(|axis| shape[*axis].clone()).collect();
        self.view(x, &shape, inverse(order).into_iter().map(Coordinate::along).collect())
    }

    pub fn move_axis(&mut self, x: Value, from: usize, to: usize) -> Outcome<Value> {
        let mut order: Vec<_> = (0..self.rank(x)).filter(|axis| *axis != from).collect();
        order.insert(to, from);
        self.permuted(x, &order)
    }

    /// The axes from the slowest in memory to the fastest, if `x` only permutes those of its source.
    pub fn memory_order(&self, x: Value) -> Option<Vec<usize>> {
        let Op::View(coordinates) = &self[x].op else { return None };
        let (shape, source) = (self.shape(x), self.shape(self[x].operands[0]));
        let order = coordinates.iter().map(Coordinate::only_axis).collect::<Option<Vec<_>>>()?;
        let is_whole = order.len() == shape.len() && (0..order.len()).all(|axis| order.contains(&axis));
        (is_whole && order.iter().zip(&source).all(|(axis, length)| shape[*axis] == *length)).then_some(order)
    }

    /// How far apart neighbours along each axis are, in the array that `x` is a view of.
    pub fn steps(&self, x: Value) -> Vec<Dim> {
        let Op::View(coordinates) = &self[x].op else { return Dim::strides(&self.shape(x)) };
        let mut steps = vec![Dim::default(); self.rank(x)];
        for (coordinate, stride) in coordinates.iter().zip(Dim::strides(&self.shape(self[x].operands[0]))) {
            coordinate
                .steps
                .iter()
                .for_each(|(axis, step)| steps[*axis] = &steps[*axis] + self.simplified(step) * &stride);
        }
        steps
    }

    /// Whether it is a view of all of its source, in the same order.
    pub(crate) fn is_whole_view(&self, x: Value) -> bool {
        let Op::View(coordinates) = &self[x].op else { return false };
        let shape = self.shape(x);
        let mut steps = self.steps(x).into_iter().zip(Dim::strides(&shape)).zip(&shape);
        coordinates.iter().all(|coordinate| coordinate.offset.is(0))
            && self.count(x) == self.count(self[x].operands[0])
            && steps.all(|((step, stride), length)| step == stride || length.is(1))
    }

    /// The same, in an array of its own in row-major order.
    pub fn stored(&mut self, x: Value) -> Outcome<Value> {
        self.add(Op::Reshape, &[x], self.dtype(x), self.shape(x))
    }

    /// The shape that these broadcast to, by NumPy's rule.
    pub fn joint_shape(&mut self, shapes: &[Vec<Dim>]) -> Option<Vec<Dim>> {
        let mut joint = vec![Dim::from(1); shapes.iter().map(Vec::len).max().unwrap_or(0)];
        for shape in shapes {
            for (all, own) in joint.iter_mut().rev().zip(shape.iter().rev()) {
                *all = self.joint_length(all, own)?;
            }
        }
        Some(joint.iter().map(|length| self.simplified(length)).collect())
    }

    /// Repeats `x` along its axes of length 1, and any new leading ones.
    pub fn expand(&mut self, x: Value, shape: &[Dim]) -> Outcome<Value> {
        let own = self.shape(x);
        let misfit = || refuse(format!("the shape {own:?} does not broadcast to {shape:?}"));
        let Some(new_axes) = shape.len().checked_sub(own.len()) else { return misfit() };
        let mut coordinates = Vec::new();
        for (axis, length) in (new_axes..).zip(&own) {
            let is_same = self.simplified(length) == self.simplified(&shape[axis]);
            coordinates.push(match length.constant() {
                _ if is_same => Coordinate::along(axis),
                Some(1) => Coordinate::default(),
                _ if self.assume_equal(length, &shape[axis]) == Some(true) => Coordinate::along(axis),
                _ if self.assume_equal(length, 1) == Some(true) => Coordinate::default(),
                _ if !self.require(length.clone(), Relation::Broadcasts, shape[axis].clone()) => return misfit(),
                _ => Coordinate::stepping(0, axis, self.is_less(1, length)),
            });
        }
        self.view(x, shape, coordinates)
    }

    /// A vector along one of `rank` axes, so that it broadcasts over the others.
    pub fn along(&mut self, vector: Value, axis: usize, rank: usize) -> Outcome<Value> {
        let mut shape = vec![Dim::from(1); rank];
        shape[axis] = self.count(vector);
        self.reshaped(vector, &shape)
    }

    pub fn with_new_axis(&mut self, x: Value, axis: usize) -> Outcome<Value> {
        let mut shape = self.shape(x);
        shape.insert(axis, 1.into());
        self.view(x, &shape, (0..shape.len()).filter(|own| *own != axis).map(Coordinate::along).collect())
    }

    /// The elements at one index of an axis, which the result lacks. The index must be within it.
    pub fn at(&mut self, x: Value, axis: usize, index: impl Into<Dim>) -> Outcome<Value> {
        let mut shape = self.shape(x);
        shape.remove(axis);
        let mut coordinates: Vec<_> = (0..shape.len()).map(Coordinate::along).collect();
        coordinates.insert(axis, Coordinate { offset: index.into(), steps: Vec::new() });
        self.view(x, &shape, coordinates)
    }

    /// `length` elements along an axis, from `start` on and `step` apart. They must be within it.
    pub fn slice(
        &mut self,
        x: Value,
        axis: usize,
        start: impl Into<Dim>,
        length: impl Into<Dim>,
        step: i64,
    ) -> Outcome<Value> {
        let mut shape = self.shape(x);
        shape[axis] = length.into();
        let mut coordinates: Vec<_> = (0..shape.len()).map(Coordinate::along).collect();
        coordinates[axis] = Coordinate::stepping(start, axis, step);
        self.view(x, &shape, coordinates)
    }

    pub fn reversed(&mut self, x: Value, axis: usize) -> Outcome<Value> {
        let length = self.shape(x).swap_remove(axis);
        self.slice(x, axis, &length - 1, length, -1)
    }

    /// The same elements in row-major order. It is a view unless it merges axes.
    pub fn reshaped(&mut self, x: Value, shape: &[Dim]) -> Outcome<Value> {
        let shape = self.checked(shape.into())?;
        if !self.may_equal(self.count(x), Dim::product(&shape)) {
            return refuse(format!("the shape {:?} cannot become {shape:?}", self.shape(x)));
        }
        let shape: Vec<_> = shape.iter().map(|length| self.simplified(length)).collect();
        let mut next = 0;
        let mut split = |length: &Dim| {
            let first = next;
            while Dim::product(&shape[first..next]) != *length {
                next = Some(next + 1).filter(|next| *next <= shape.len())?;
            }
            Some(Coordinate {
                offset: Dim::default(),
                steps: (first..)
                    .zip(Dim::strides(&shape[first..next]))
                    .filter(|(axis, _)| !shape[*axis].is(1))
                    .collect(),
            })
        };
        let coordinates = self.shape(x).iter().map(&mut split).collect::<Option<Vec<_>>>();
        match coordinates.filter(|_| shape[next..].iter().all(|length| length.is(1))) {
            _ if self.shape(x) == shape => Ok(x),
            Some(coordinates) => self.view(x, &shape, coordinates),
            None => {
                let is_alias = self[x].op == Op::Reshape || self.is_whole_view(x);
                self.add(Op::Reshape, &[if is_alias { self[x].operands[0] } else { x }], self.dtype(x), shape)
            }
        }
    }

    pub fn flattened(&mut self, x: Value) -> Outcome<Value> {
        self.reshaped(x, &[self.count(x)])
    }

    /// The elements at indices that come from other tensors, which broadcast to `shape`. They must be within their axes.
    pub fn take(&mut self, x: Value, shape: &[Dim], picks: &[Pick]) -> Outcome<Value> {
        let mut operands = vec![x];
        let mut numbered = Vec::new();
        for pick in picks {
            numbered.push(match *pick {
                Pick::Index(indices) => {
                    let indices = self.cast(indices, DType::I64)?;
                    operands.push(self.expand(indices, shape)?);
                    Pick::Index(Value(operands.len() - 1))
                }
                axis => axis,
            });
        }
        self.add(Op::Take(numbered), &operands, self.dtype(x), shape.into())
    }

    /// As [`take`](Self::take), along one axis. The indices have the rank of `x`, and broadcast over its other axes.
    pub fn take_along(&mut self, x: Value, axis: usize, indices: Value) -> Outcome<Value> {
        let mut shape = self.shape(x);
        shape[axis] = self.shape(indices).swap_remove(axis);
        let pick = |own| if own == axis { Pick::Index(indices) } else { Pick::Axis(own) };
        self.take(x, &shape, &(0..shape.len()).map(pick).collect::<Vec<_>>())
    }

    /// There is at least one part, and each has the axis.
    pub fn concatenated(&mut self, parts: &[Value], axis: usize) -> Outcome<Value> {
        let (dtype, mut shape) = (self.dtype(parts[0]), self.shape(parts[0]));
        let mut total = Dim::default();
        for (position, part) in parts.iter().enumerate() {
            shape[axis] = self.shape(*part).get(axis).cloned().unwrap_or_default();
            if self.dtype(*part) != dtype || !self.may_have_shape(*part, &shape) {
                let form = |part| format!("{}{:?}", self.dtype(part), self.shape(part));
                return refuse(format!("part {position} is {}, and part 0 is {}", form(*part), form(parts[0])));
            }
            total = total + &shape[axis];
        }
        shape[axis] = total;
        let parts: Vec<_> = parts.iter().copied().filter(|part| !self.shape(*part)[axis].is(0)).collect();
        if let [only] = parts[..] {
            return Ok(only);
        }
        if let Some(order) =
            parts.first().and_then(|first| self.memory_order(*first)).filter(|order| !order.is_sorted())
        {
            let parts = parts.iter().map(|part| self.permuted(*part, &order)).collect::<Outcome<Vec<_>>>()?;
            let joined = self.concatenated(&parts, inverse(&order)[axis])?;
            return self.permuted(joined, &inverse(&order));
        }
        self.add(Op::Concatenate { axis }, &parts, dtype, shape)
    }
}
