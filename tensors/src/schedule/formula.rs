//! The closure that gives an element of a value, with all that is fused into it.
//!
//! Indices are linear in the axes of the value, so views become the addresses of loads. A loop of a kernel runs over
//! several axes. Neighbouring axes that every address treats as one are merged, and the rest are taken apart by division.

use super::Scheduler;
use super::draft::Draft;
use crate::dim::Dim;
use crate::graph::{Op, Pick, Value, conversion};
use squall::DType;
use squall::internal::scripts::{Closure, Primitive, Step, Term};
use std::collections::HashMap;
use std::ops::Range;

/// `offset + Σ step · index`
#[derive(Clone, PartialEq, Eq, Hash)]
struct Linear {
    offset: Dim,
    /// For each axis of the formula.
    steps: Vec<Dim>,
    /// For indices that items give.
    lookups: Vec<(usize, Dim)>,
}

impl Linear {
    fn constant(offset: Dim, rank: usize) -> Self {
        Self { offset, steps: vec![Dim::default(); rank], lookups: Vec::new() }
    }

    fn plus(mut self, other: &Linear, factor: &Dim) -> Self {
        self.offset = &self.offset + &other.offset * factor;
        self.steps.iter_mut().zip(&other.steps).for_each(|(own, other)| *own = &*own + other * factor);
        self.lookups.extend(other.lookups.iter().map(|(item, step)| (*item, step * factor)));
        self
    }
}

enum Item {
    Load {
        array: usize,
        address: Linear,
    },
    Index(Linear),
    Number(u64),
    /// One of these, by its position.
    Table(Vec<Dim>, Linear),
    Dim(Dim),
    Apply(&'static str, Vec<usize>),
    /// The total that the kernel has made.
    Core,
}

pub struct Formula {
    shape: Vec<Dim>,
    /// The last is the result.
    items: Vec<(Item, DType)>,
    known: HashMap<(Value, Vec<Linear>), usize>,
    core: Option<Value>,
}

impl Formula {
    /// With `is_own`, `value` is worked out though it is stored. `core` is the node that the closure is given.
    pub fn of(scheduler: &mut Scheduler, value: Value, is_own: bool, core: Option<Value>) -> Self {
        let shape = scheduler.graph.shape(value);
        let along = |axis: usize| {
            let mut index = Linear::constant(Dim::default(), shape.len());
            index.steps[axis] = 1.into();
            index
        };
        let index: Vec<_> = (0..shape.len()).map(along).collect();
        let mut formula = Self { shape, items: Vec::new(), known: HashMap::new(), core };
        formula.element(scheduler, value, index, is_own);
        formula
    }

    /// With its result cast.
    pub fn to(mut self, dtype: DType) -> Self {
        let last = self.items.len() - 1;
        if let Some(function) = conversion(self.items[last].1, dtype).filter(|_| self.items[last].1 != dtype) {
            self.items.push((Item::Apply(function, vec![last]), dtype));
        }
        self
    }

    /// The functions that it applies, for a profile.
    pub fn functions(&self) -> impl Iterator<Item = &'static str> {
        self.items
            .iter()
            .filter_map(|(item, _)| if let Item::Apply(function, _) = item { Some(*function) } else { None })
    }

    fn element(&mut self, scheduler: &mut Scheduler, value: Value, index: Vec<Linear>, is_own: bool) -> usize {
        let key = (value, index);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        let (graph, index, rank) = (scheduler.graph, &key.1, self.shape.len());
        let node = &graph[value];
        let flat = || {
            let strides = Dim::strides(&graph.shape(value));
            index
                .iter()
                .zip(&strides)
                .fold(Linear::constant(Dim::default(), rank), |sum, (own, stride)| sum.plus(own, stride))
        };
        let item = match &node.op {
            _ if self.core == Some(value) => Item::Core,
            Op::Number(bits) => Item::Number(*bits),
            Op::Dims(elements) if elements.iter().all(|element| *element == elements[0]) => {
                Item::Dim(elements.first().cloned().unwrap_or_default())
            }
            _ if scheduler.fusion.is_stored(value) && !is_own => {
                Item::Load { array: scheduler.array(value), address: flat() }
            }
            Op::Dims(elements) => Item::Table(elements.clone(), flat()),
            Op::Index => Item::Index(flat()),
            Op::Map(function) => {
                let args = node.operands.iter().map(|operand| self.element(scheduler, *operand, index.clone(), false));
                Item::Apply(function, args.collect())
            }
            Op::View(coordinates) => {
                let source = coordinates.iter().map(|coordinate| {
                    let offset = Linear::constant(graph.simplified(&coordinate.offset), rank);
                    coordinate
                        .steps
                        .iter()
                        .fold(offset, |sum, (axis, step)| sum.plus(&index[*axis], &graph.simplified(step)))
                });
                return self.element(scheduler, node.operands[0], source.collect(), false);
            }
            Op::Take(picks) => {
                let pick = |pick: &Pick| match *pick {
                    Pick::Axis(axis) => index[axis].clone(),
                    Pick::Index(Value(position)) => {
                        let item = self.element(scheduler, node.operands[position], index.clone(), false);
                        Linear { lookups: vec![(item, 1.into())], ..Linear::constant(Dim::default(), rank) }
                    }
                };
                let source = picks.iter().map(pick).collect();
                return self.element(scheduler, node.operands[0], source, false);
            }
            other => unreachable!("{other:?} is stored"),
        };
        self.items.push((item, node.dtype));
        self.known.insert(key, self.items.len() - 1);
        self.items.len() - 1
    }

    fn addresses(&self) -> impl Iterator<Item = &Linear> {
        self.items.iter().filter_map(|(item, _)| match item {
            Item::Load { address, .. } | Item::Index(address) | Item::Table(_, address) => Some(address),
            _ => None,
        })
    }

    /// The stretches of these axes that every address treats as one. Each ends with an axis whose length is not 1.
    pub fn merged(&self, axes: Range<usize>) -> Vec<Range<usize>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for axis in axes.filter(|axis| !self.shape[*axis].is(1)) {
            let goes_on =
                |last: usize| self.addresses().all(|own| own.steps[last] == &own.steps[axis] * &self.shape[axis]);
            match stretches.last_mut() {
                Some(stretch) if goes_on(stretch.end - 1) => stretch.end = axis + 1,
                _ => stretches.push(axis..axis + 1),
            }
        }
        stretches
    }

    pub fn length(&self, axes: Range<usize>) -> Dim {
        Dim::product(&self.shape[axes])
    }

    /// It takes an index for each of the loops, which run over these axes in row-major order, and then any core's total.
    pub fn closure(&self, loops: &[Range<usize>], draft: &mut Draft) -> Term {
        let mut params = vec![Primitive::INDEX; loops.len()];
        params
            .extend(self.items.iter().find(|(item, _)| matches!(item, Item::Core)).map(|(_, dtype)| dtype.primitive()));
        let mut writer =
            Writer { draft, first_step: params.len(), steps: Vec::new(), indices: Vec::new(), results: Vec::new() };
        for (position, axes) in loops.iter().enumerate() {
            let mut rest = Term::Local(position);
            for (number, stretch) in self.merged(axes.clone()).into_iter().enumerate().rev() {
                let mut index = rest.clone();
                if number > 0 {
                    let length = self.length(stretch.clone());
                    let length = writer.draft.size(&if length.is(0) { 1.into() } else { length });
                    index = writer.index_step("rem", rest.clone(), length.clone());
                    rest = writer.index_step("div", rest, length);
                }
                writer.indices.push((stretch.end - 1, index));
            }
        }
        writer.indices.sort_by_key(|(axis, _)| *axis);
        for (item, dtype) in &self.items {
            let result = writer.item(item, *dtype);
            writer.results.push(result);
        }
        let result = writer.results.pop().expect("a formula has a result");
        let result_type = self.items[self.items.len() - 1].1.primitive();
        Term::Closure(Closure { params, steps: writer.steps, result, result_type }.into())
    }
}

struct Writer<'w> {
    draft: &'w mut Draft,
    first_step: usize,
    steps: Vec<Step>,
    /// The index along each stretch, by its last axis.
    indices: Vec<(usize, Term)>,
    /// Of the items so far.
    results: Vec<Term>,
}

impl Writer<'_> {
    fn step(&mut self, function: &'static str, args: Vec<Term>, result_type: Primitive) -> Term {
        let step = Step { function, args, result_type };
        let position = self.steps.iter().position(|known| *known == step).unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        });
        Term::Local(self.first_step + position)
    }

    fn index_step(&mut self, function: &'static str, a: Term, b: Term) -> Term {
        self.step(function, vec![a, b], Primitive::INDEX)
    }

    fn address(&mut self, Linear { offset, steps, lookups }: &Linear) -> Term {
        let mut terms = Vec::new();
        for (item, step) in lookups {
            terms.push((self.step("cast", vec![self.results[*item].clone()], Primitive::INDEX), step));
        }
        terms.extend(self.indices.iter().map(|(axis, index)| (index.clone(), &steps[*axis])));
        terms.retain(|(_, step)| !step.is(0));
        // What is subtracted comes last, so that no part of the sum is below zero.
        let goes_back = |step: &Dim| step.monomials().iter().all(|monomial| monomial.coefficient < 0);
        terms.sort_by_key(|(_, step)| goes_back(step));
        let mut sum = (!offset.is(0)).then(|| self.draft.size(offset));
        for (index, step) in terms {
            let (function, size) = if goes_back(step) { ("sub", -step) } else { ("add", step.clone()) };
            let factor = self.draft.size(&size);
            let term = if size.is(1) { index } else { self.index_step("mul", index, factor) };
            sum = Some(match sum {
                None if function == "add" => term,
                sum => self.index_step(function, sum.unwrap_or(Term::Number(Primitive::INDEX, 0)), term),
            });
        }
        sum.unwrap_or(Term::Number(Primitive::INDEX, 0))
    }

    fn converted(&mut self, word: Term, dtype: DType) -> Term {
        match conversion(DType::I64, dtype).filter(|_| dtype != DType::I64) {
            Some(function) => self.step(function, vec![word], dtype.primitive()),
            None => word,
        }
    }

    fn item(&mut self, item: &Item, dtype: DType) -> Term {
        match item {
            Item::Core => Term::Local(self.first_step - 1),
            Item::Number(bits) => Term::Number(dtype.primitive(), *bits),
            Item::Load { array, address } => {
                let args = vec![self.draft.array(*array, dtype, false), self.address(address)];
                self.step("load", args, dtype.primitive())
            }
            Item::Index(address) => {
                let index = self.address(address);
                self.step("cast", vec![index], dtype.primitive())
            }
            Item::Dim(dim) => {
                let word = self.draft.integer(dim);
                self.converted(word, dtype)
            }
            Item::Table(elements, address) => {
                let table = Term::Array(elements.iter().map(|element| self.draft.integer(element)).collect());
                let args = vec![table, self.address(address)];
                let word = self.step("pick", args, DType::I64.primitive());
                self.converted(word, dtype)
            }
            Item::Apply(function, args) => {
                self.step(function, args.iter().map(|arg| self.results[*arg].clone()).collect(), dtype.primitive())
            }
        }
    }
}
