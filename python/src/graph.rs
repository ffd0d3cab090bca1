//! Task graphs.

use crate::errors::{Outcome, refuse};
use crate::files::{Entry, Model};
use crate::tensors::Tensor;
use pyo3::prelude::*;
use squall::TaskGraph;
use squall_shaders::operators::by_name;

#[pyclass(frozen, from_py_object, module = "squall._native")]
#[derive(Clone, Copy)]
pub struct Slot(pub squall::Slot);

#[pyclass(module = "squall._native")]
pub struct Graph(pub TaskGraph);

fn unwrapped(slots: Vec<Slot>) -> Vec<squall::Slot> {
    slots.into_iter().map(|slot| slot.0).collect()
}

/// Those of an operator, from JSON.
pub fn options(operator: &str, text: &str) -> Outcome<serde_json::Value> {
    serde_json::from_str(text).map_err(|_| refuse(format!("the options of `{operator}` must be finite")))
}

#[pymethods]
impl Graph {
    #[new]
    fn new() -> Self {
        Self(TaskGraph::new())
    }

    fn tensor(&mut self, tensor: &Tensor, keep_on_device: bool) -> Outcome<Slot> {
        let slot = self.0.tensor(tensor.0.clone());
        if keep_on_device {
            self.0.keep_on_device(slot)?;
        }
        Ok(Slot(slot))
    }

    fn output(&mut self, slot: Slot) -> Outcome<()> {
        Ok(self.0.output(slot.0)?)
    }

    fn describe(&self, slot: Slot) -> Outcome<(String, Vec<usize>)> {
        let (dtype, shape) = self.0.describe(slot.0)?;
        Ok((dtype.to_string(), shape.to_vec()))
    }

    fn task(&mut self, entry: &Entry, arguments: Vec<Slot>) -> Outcome<Vec<Slot>> {
        Ok(self.0.task(&entry.0, &unwrapped(arguments))?.into_iter().map(Slot).collect())
    }

    fn operator(&mut self, name: &str, operands: Vec<Slot>, options: &str) -> Outcome<Vec<Slot>> {
        let slots = by_name::apply_to_slots(&mut self.0, name, &unwrapped(operands), &self::options(name, options)?)?;
        Ok(slots.into_iter().map(Slot).collect())
    }

    fn model(&mut self, model: &Model, inputs: Vec<(String, Slot)>) -> Outcome<Vec<(String, Slot)>> {
        let inputs: Vec<_> = inputs.iter().map(|(name, slot)| (&**name, slot.0)).collect();
        let call = model.0.call(&mut self.0, &inputs)?;
        Ok(call.outputs.into_iter().map(|(name, slot)| (name, Slot(slot))).collect())
    }
}
