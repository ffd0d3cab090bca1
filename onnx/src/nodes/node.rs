//! One node's inputs and attributes. Any that its translator does not ask for is an error, since it could change the result.

use super::Outputs;
use crate::proto::{self, Attribute};
use crate::writer::{Value, Writer};
use crate::{Model, refuse, tensors};
use squall::{DType, Error, Tensor};
use squall_shaders::operators::Elementwise;
use squall_shaders::operators::builder::Builder;
use std::collections::HashMap;

pub struct Node<'n> {
    pub writer: &'n mut Writer,
    pub opset: i64,
    /// Whether its first output goes to one place only.
    pub has_one_use: bool,
    model: &'n Model,
    inputs: std::vec::IntoIter<Option<Value>>,
    attributes: Vec<&'n Attribute>,
}

impl<'n> Node<'n> {
    pub fn new(
        model: &'n Model,
        stored: &'n proto::Node,
        writer: &'n mut Writer,
        values: &HashMap<String, Value>,
        has_one_use: bool,
    ) -> Result<Self, Error> {
        let find = |name: &String| match values.get(name) {
            _ if name.is_empty() => Ok(None),
            None => refuse(format!("no earlier node gives its input `{name}`")),
            found => Ok(found.copied()),
        };
        let inputs = stored.inputs.iter().map(find).collect::<Result<Vec<_>, _>>()?.into_iter();
        Ok(Self {
            writer,
            opset: model.opset,
            has_one_use,
            model,
            inputs,
            attributes: stored.attributes.iter().collect(),
        })
    }

    pub fn finish(mut self) -> Result<(), Error> {
        match self.attributes.first() {
            Some(attribute) => refuse(format!("Squall does not take its attribute `{}`", attribute.name)),
            None if self.inputs.any(|input| input.is_some()) => refuse("it has too many inputs"),
            None => Ok(()),
        }
    }

    /// The next input, which may be left out.
    pub fn optional(&mut self) -> Option<Value> {
        self.inputs.next().flatten()
    }

    /// The next ones.
    pub fn inputs<const N: usize>(&mut self) -> Result<[Value; N], Error> {
        let found: Vec<_> = (0..N).filter_map(|_| self.optional()).collect();
        found.try_into().or_else(|_| refuse("it has too few inputs"))
    }

    /// All that are left, and at least one.
    pub fn variadic(&mut self) -> Result<Vec<Value>, Error> {
        Ok(self.inputs::<1>()?.into_iter().chain(self.inputs.by_ref().flatten()).collect())
    }

    /// For a node of several operators, which must round `f16` only once, at its end.
    pub fn widened(&mut self, value: Value) -> Result<Value, Error> {
        if self.writer.form(value)?.0 == DType::F16 { self.writer.cast(value, DType::F32) } else { Ok(value) }
    }

    /// `result`, in the type of `like`.
    pub fn narrowed(&mut self, result: Value, like: Value) -> Outputs {
        Ok(vec![self.writer.cast(result, self.writer.form(like)?.0)?])
    }

    /// What an input that gives a shape or axes holds.
    pub fn integers(&mut self, value: Value) -> Result<Vec<i64>, Error> {
        self.writer.known(value)?.convert(DType::I64)?.to_vec()
    }

    fn attribute(&mut self, name: &str, kind: i32) -> Result<Option<&'n Attribute>, Error> {
        match self.attributes.iter().position(|own| own.name == name).map(|position| self.attributes.remove(position)) {
            Some(found) if found.kind != kind => refuse(format!("its attribute `{name}` has the wrong type")),
            found => Ok(found),
        }
    }

    pub fn int(&mut self, name: &str) -> Result<Option<i64>, Error> {
        Ok(self.attribute(name, Attribute::INT)?.map(|own| own.int))
    }

    pub fn flag(&mut self, name: &str, usual: bool) -> Result<bool, Error> {
        Ok(self.int(name)?.map_or(usual, |number| number != 0))
    }

    pub fn float(&mut self, name: &str) -> Result<Option<f32>, Error> {
        Ok(self.attribute(name, Attribute::FLOAT)?.map(|own| own.float))
    }

    pub fn ints(&mut self, name: &str) -> Result<Option<&'n [i64]>, Error> {
        Ok(self.attribute(name, Attribute::INTS)?.map(|own| &own.ints[..]))
    }

    pub fn floats(&mut self, name: &str) -> Result<Option<&'n [f32]>, Error> {
        Ok(self.attribute(name, Attribute::FLOATS)?.map(|own| &own.floats[..]))
    }

    pub fn lengths(&mut self, name: &str) -> Result<Option<Vec<usize>>, Error> {
        self.ints(name)?.map(|list| lengths(name, list)).transpose()
    }

    pub fn text(&mut self, name: &str) -> Result<Option<&'n [u8]>, Error> {
        Ok(self.attribute(name, Attribute::TEXT)?.map(|own| &own.text[..]))
    }

    pub fn tensor(&mut self, name: &str) -> Result<Option<Tensor>, Error> {
        let stored = self.attribute(name, Attribute::TENSOR)?.and_then(|own| own.tensor.as_ref());
        stored.map(|stored| tensors::read(stored, self.model.path.as_deref())).transpose()
    }
}

pub fn lengths(name: &str, list: &[i64]) -> Result<Vec<usize>, Error> {
    list.iter().map(|length| usize::try_from(*length).or_else(|_| refuse(format!("`{name}` holds {length}")))).collect()
}

/// One that does not fit stays out of range.
pub fn axis(number: i64) -> isize {
    number.try_into().unwrap_or(isize::MAX)
}
