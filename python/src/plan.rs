//! Execution plans.

use crate::arrays::{Offer, lendable};
use crate::devices::Device;
use crate::errors::{Outcome, refuse};
use crate::execution;
use crate::graph::{Graph, Slot};
use crate::tensors::Tensor;
use pyo3::prelude::*;
use squall::ExecutionPlan;
use std::sync::{Mutex, MutexGuard};

#[pyclass(frozen, module = "squall._native")]
pub struct Plan(Mutex<ExecutionPlan>);

/// An array for a slot, as Python gives it.
#[derive(FromPyObject)]
struct Lending<'py> {
    name: String,
    slot: Slot,
    array: Bound<'py, PyAny>,
    is_written: bool,
}

impl Plan {
    pub fn lock(&self) -> Outcome<MutexGuard<'_, ExecutionPlan>> {
        self.0.try_lock().map_err(|_| refuse("this plan is in use on another thread; give each thread its own"))
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, graph: &Graph, device: &Device, profiles_tasks: bool) -> Outcome<Self> {
        let mut plan = execution::new_plan(py, &graph.0, &device.0)?;
        if profiles_tasks {
            plan.profile_tasks(|_| {});
        }
        Ok(Self(plan.into()))
    }

    fn execute(&self, py: Python, lendings: Vec<Lending>) -> Outcome<Profile> {
        let mut offers = Vec::new();
        for Lending { name, slot, array, is_written } in &lendings {
            let array = lendable(array, *is_written).ok_or_else(|| refuse(format!("`{name}` cannot be lent")))?;
            offers.push(Offer { name, slot: slot.0, array, is_written: *is_written });
        }
        execution::execute(py, &mut *self.lock()?, &offers).map(Profile)
    }

    fn set(&self, slot: Slot, tensor: &Tensor) -> Outcome<()> {
        Ok(self.lock()?.set(slot.0, tensor.0.clone())?)
    }

    fn fetch(&self, py: Python, slot: Slot) -> Outcome<Tensor> {
        let plan = &mut *self.lock()?;
        Ok(Tensor(py.detach(|| plan.fetch(slot.0).cloned())?))
    }

    fn device(&self) -> Outcome<String> {
        Ok(self.lock()?.device().info().name.clone())
    }
}

#[pyclass(frozen, module = "squall._native")]
pub struct Profile(squall::Profile);

#[pymethods]
impl Profile {
    fn json(&self) -> String {
        self.0.to_json()
    }

    fn trace(&self) -> String {
        self.0.to_trace()
    }

    fn table(&self) -> String {
        self.0.to_string()
    }
}
