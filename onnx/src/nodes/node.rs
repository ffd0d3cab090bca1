//! One node's inputs and attributes. Any that its translator does not ask for is an error, since it could change the result.

use super::{Outputs, Translator};
use crate::proto::{self, Attribute};
use crate::scope::{Held, Scope};
use crate::tensors;
use squall::{DType, Tensor};
use squall_tensors::{Dim, Expr, Graph, Outcome, Value, refuse};
use std::collections::VecDeque;

/// It derefs to the graph.
pub struct Node<'n> {
    pub graph: &'n mut Graph,
    pub scope: &'n Scope<'n>,
    pub opset: i64,
    /// Its one output, if that is no tensor.
    pub sequence: Option<Vec<Value>>,
    outputs: &'n [String],
    inputs: VecDeque<Option<Held>>,
    attributes: Vec<(&'n str, &'n Attribute)>,
    /// Whether its first input was `f16`. It then works in `f32`, and rounds its outputs once.
    pub is_half: bool,
}

impl std::ops::Deref for Node<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.graph
    }
}

impl std::ops::DerefMut for Node<'_> {
    fn deref_mut(&mut self) -> &mut Graph {
        self.graph
    }
}

impl<'n> Node<'n> {
    pub fn new(
        graph: &'n mut Graph,
        scope: &'n Scope<'n>,
        outputs: &'n [String],
        inputs: Vec<Option<Held>>,
        attributes: Vec<(&'n str, &'n Attribute)>,
    ) -> Self {
        let opset = scope.translation.model.opset;
        Self { graph, scope, opset, sequence: None, outputs, inputs: inputs.into(), attributes, is_half: false }
    }

    pub fn translate(mut self, translator: Translator) -> Outcome<Vec<Held>> {
        // A hint of the first opsets, for runtimes that work in place.
        self.ints("consumed_inputs")?;
        let outputs = translator(&mut self)?;
        if let Some((name, _)) = self.attributes.first() {
            return refuse(format!("Squall does not take its attribute `{name}`"));
        }
        if self.inputs.iter().any(Option::is_some) {
            return refuse("it has too many inputs");
        }
        let mut held = Vec::from_iter(self.sequence.take().map(Held::Sequence));
        for output in outputs {
            let narrows = self.is_half && self.dtype(output) == DType::F32;
            held.push(Held::Tensor(if narrows { self.cast(output, DType::F16)? } else { output }));
        }
        Ok(held)
    }

    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// For a translator whose one output is this.
    pub fn give(&mut self, expr: impl Into<Expr>) -> Outputs {
        Ok(vec![self.compute(expr)?])
    }

    /// The next input, which may be left out.
    pub fn held(&mut self) -> Option<Held> {
        self.inputs.pop_front().flatten()
    }

    pub fn optional(&mut self) -> Outcome<Option<Value>> {
        match self.held() {
            Some(Held::Sequence(_)) => refuse("it is given a sequence, where a tensor is needed"),
            Some(Held::Tensor(value)) => Ok(Some(value)),
            None => Ok(None),
        }
    }

    /// The next ones.
    pub fn inputs<const N: usize>(&mut self) -> Outcome<[Value; N]> {
        let found = (0..N).map(|_| self.optional()).collect::<Outcome<Vec<_>>>()?;
        Vec::from_iter(found.into_iter().flatten()).try_into().or_else(|_| refuse("it has too few inputs"))
    }

    /// The first inputs, to compute with.
    pub fn numbers<const N: usize>(&mut self) -> Outcome<[Value; N]> {
        let mut all = self.inputs()?;
        self.is_half = self.dtype(all[0]) == DType::F16;
        for value in &mut all {
            *value = self.widened(*value)?;
        }
        Ok(all)
    }

    /// The next input, which may be left out, to compute with.
    pub fn optional_numbers(&mut self) -> Outcome<Option<Value>> {
        self.optional()?.map(|value| self.widened(value)).transpose()
    }

    /// All that are left.
    pub fn rest(&mut self) -> Outcome<Vec<Value>> {
        (0..self.inputs.len()).filter_map(|_| self.optional().transpose()).collect()
    }

    /// The lengths of an input that must have so many axes.
    pub fn lengths<const N: usize>(&self, name: &str, value: Value) -> Outcome<[Dim; N]> {
        self.shape(value)
            .try_into()
            .or_else(|shape| refuse(format!("`{name}` has the shape {shape:?}, where {N} axes are needed")))
    }

    /// Refused unless it can have the shape.
    pub fn shaped(&mut self, name: &str, value: Value, shape: &[Dim]) -> Outcome<Value> {
        match self.may_have_shape(value, shape) {
            true => self.expand(value, shape),
            false => refuse(format!("`{name}` has the shape {:?}, where {shape:?} is needed", self.shape(value))),
        }
    }

    /// A list that later opsets take as the next input, and earlier ones as an attribute.
    pub fn sizes_or(&mut self, attribute: &str) -> Outcome<Option<Vec<Dim>>> {
        match self.ints(attribute)? {
            Some(list) => Ok(Some(list.iter().map(|number| (*number).into()).collect())),
            None => self.optional()?.map(|value| self.sizes(value)).transpose(),
        }
    }

    /// Likewise, for one that must be known now.
    pub fn integers_or(&mut self, attribute: &str) -> Outcome<Option<Vec<i64>>> {
        match self.ints(attribute)? {
            Some(list) => Ok(Some(list.into())),
            None => self.optional()?.map(|value| self.integers(value)).transpose(),
        }
    }

    /// The axis of `x` that the attribute `axis` names.
    pub fn stated_axis(&mut self, x: Value, usual: i64) -> Outcome<usize> {
        let stated = self.int("axis")?.unwrap_or(usual);
        self.axis(x, stated)
    }

    /// Refused if one is named twice.
    pub fn distinct_axes(&self, x: Value, listed: &[i64]) -> Outcome<Vec<usize>> {
        let axes = listed.iter().map(|axis| self.axis(x, *axis)).collect::<Outcome<Vec<_>>>()?;
        match (0..axes.len()).any(|position| axes[..position].contains(&axes[position])) {
            true => refuse(format!("{listed:?} names an axis twice")),
            false => Ok(axes),
        }
    }

    fn attribute(&mut self, name: &str, kind: i32) -> Outcome<Option<&'n Attribute>> {
        match self.attributes.iter().position(|(own, _)| *own == name).map(|position| self.attributes.remove(position))
        {
            Some((_, found)) if found.kind != kind => refuse(format!("its attribute `{name}` has the wrong type")),
            found => Ok(found.map(|(_, found)| found)),
        }
    }

    pub fn int(&mut self, name: &str) -> Outcome<Option<i64>> {
        Ok(self.attribute(name, Attribute::INT)?.map(|own| own.int))
    }

    /// One that must be there, and that counts something.
    pub fn positive(&mut self, name: &str) -> Outcome<i64> {
        match self.int(name)? {
            Some(number @ 1..0x4000_0000) => Ok(number),
            _ => refuse(format!("its attribute `{name}` must be from 1 to 2³⁰")),
        }
    }

    pub fn flag(&mut self, name: &str, usual: bool) -> Outcome<bool> {
        Ok(self.int(name)?.map_or(usual, |number| number != 0))
    }

    pub fn element_type(&mut self, name: &str) -> Outcome<Option<DType>> {
        let stated = self.int(name)?.filter(|number| *number != 0);
        stated.map(|number| tensors::dtype(number.try_into().unwrap_or(-1))).transpose()
    }

    pub fn optional_float(&mut self, name: &str) -> Outcome<Option<f64>> {
        Ok(self.attribute(name, Attribute::FLOAT)?.map(|own| own.float.into()))
    }

    pub fn float(&mut self, name: &str, usual: f32) -> Outcome<f64> {
        Ok(self.optional_float(name)?.unwrap_or(usual.into()))
    }

    pub fn ints(&mut self, name: &str) -> Outcome<Option<&'n [i64]>> {
        Ok(self.attribute(name, Attribute::INTS)?.map(|own| &own.ints[..]))
    }

    pub fn floats(&mut self, name: &str) -> Outcome<Option<&'n [f32]>> {
        Ok(self.attribute(name, Attribute::FLOATS)?.map(|own| &own.floats[..]))
    }

    pub fn text(&mut self, name: &str) -> Outcome<Option<String>> {
        Ok(self.attribute(name, Attribute::TEXT)?.map(|own| String::from_utf8_lossy(&own.text).into()))
    }

    pub fn texts(&mut self, name: &str) -> Outcome<Option<&'n [String]>> {
        Ok(self.attribute(name, Attribute::TEXTS)?.map(|own| &own.texts[..]))
    }

    /// One of some words, by default the first.
    pub fn choice(&mut self, name: &str, among: &[&'static str]) -> Outcome<&'static str> {
        let Some(stated) = self.text(name)?.filter(|stated| !stated.is_empty()) else { return Ok(among[0]) };
        let found = among.iter().find(|word| word.eq_ignore_ascii_case(&stated));
        found.copied().map_or_else(|| refuse(format!("`{name}` is {stated:?}, and must be one of {among:?}")), Ok)
    }

    pub fn tensor(&mut self, name: &str) -> Outcome<Option<Tensor>> {
        let stored = self.attribute(name, Attribute::TENSOR)?.and_then(|own| own.tensor.as_ref());
        stored.map(|stored| tensors::read(stored, &self.scope.translation.model.companions)).transpose()
    }

    pub fn subgraph(&mut self, name: &str) -> Outcome<&'n proto::Graph> {
        let found = self.attribute(name, Attribute::GRAPH)?.and_then(|own| own.graph.as_deref());
        found.map_or_else(|| refuse(format!("it lacks `{name}`")), Ok)
    }
}
