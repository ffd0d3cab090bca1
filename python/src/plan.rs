//! Execution plans, which run without the GIL.

use crate::devices::Device;
use crate::errors::{Outcome, refuse};
use crate::graph::{Graph, Slot};
use crate::tensors::Tensor;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use squall::{ExecutionPlan, Lent, Loan};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "squall._native")]
pub struct Plan(Mutex<ExecutionPlan>);

/// An array for a parameter.
struct Offer<'py> {
    name: String,
    slot: Slot,
    shape: Vec<usize>,
    bytes: Bound<'py, PyArray1<u8>>,
    is_written: bool,
}

/// Python gives the fields as a tuple.
impl<'py> FromPyObject<'_, 'py> for Offer<'py> {
    type Error = PyErr;

    fn extract(tuple: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (name, slot, shape, bytes, is_written) = tuple.extract()?;
        Ok(Self { name, slot, shape, bytes, is_written })
    }
}

/// Keeps calls on other threads from writing an array meanwhile.
enum Claim<'py> {
    Read(PyReadonlyArray1<'py, u8>),
    Write(PyReadwriteArray1<'py, u8>),
}

impl<'py> Claim<'py> {
    fn new(Offer { name, bytes, is_written, .. }: &Offer<'py>) -> Outcome<Self> {
        let claim =
            if *is_written { bytes.try_readwrite().map(Self::Write) } else { bytes.try_readonly().map(Self::Read) };
        claim.map_err(|_| {
            refuse(format!("`{name}` overlaps an array of a call on another thread, and one of them writes it"))
        })
    }

    fn lend(&mut self) -> Outcome<Lent<'_>> {
        match self {
            Self::Read(array) => array.as_slice().map(Lent::Shared),
            Self::Write(array) => array.as_slice_mut().map(Lent::Exclusive),
        }
        .map_err(refuse)
    }
}

impl Plan {
    fn lock(&self) -> Outcome<MutexGuard<'_, ExecutionPlan>> {
        self.0.try_lock().map_err(|_| refuse("this plan is in use on another thread; give each thread its own"))
    }
}

/// Python handles signals only on its main thread, so the plan runs on another while this one looks out for Ctrl-C.
fn execute_interruptibly(plan: &mut ExecutionPlan, loans: &mut [Loan]) -> Outcome<squall::Profile> {
    let monitor = plan.monitor();
    let (sender, receiver) = mpsc::channel();
    let mut interrupt = Ok(());
    let mut outcome = Err(squall::Error::Cancelled);
    rayon::in_place_scope(|scope| {
        let plan = &mut *plan;
        let outcome = &mut outcome;
        scope.spawn(move |_| {
            *outcome = plan.execute_on_loan(loans);
            sender.send(()).ok();
        });
        while interrupt.is_ok() && receiver.recv_timeout(BETWEEN_SIGNAL_CHECKS) == Err(RecvTimeoutError::Timeout) {
            interrupt = Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.cancel());
        }
    });
    // The execution may have ended before it saw the request, which would then stop the next.
    monitor.withdraw_cancel();
    interrupt?;
    Ok(outcome?)
}

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, graph: &Graph, device: &Device, profiles_tasks: bool) -> Outcome<Self> {
        let mut plan = py.detach(|| ExecutionPlan::new(&graph.0, &device.0))?;
        if profiles_tasks {
            plan.profile_tasks(|_| {});
        }
        Ok(Self(plan.into()))
    }

    fn execute(&self, py: Python, offers: Vec<Offer>, hears_signals: bool) -> Outcome<Profile> {
        let plan = &mut *self.lock()?;
        let mut claims = offers.iter().map(Claim::new).collect::<Outcome<Vec<_>>>()?;
        let loans = offers.iter().zip(&mut claims);
        let loans =
            loans.map(|(Offer { slot, shape, .. }, claim)| Ok(Loan { slot: slot.0, shape, bytes: claim.lend()? }));
        let mut loans = loans.collect::<Outcome<Vec<_>>>()?;
        let run = || {
            if hears_signals { execute_interruptibly(plan, &mut loans) } else { Ok(plan.execute_on_loan(&mut loans)?) }
        };
        py.detach(run).map(Profile)
    }

    fn has_changed(&self, slot: Slot) -> bool {
        self.lock().is_ok_and(|plan| plan.changed_loans().contains(&slot.0))
    }

    fn set(&self, slot: Slot, tensor: &Tensor) -> Outcome<()> {
        Ok(self.lock()?.set(slot.0, tensor.0.clone())?)
    }

    fn fetch(&self, py: Python, slot: Slot) -> Outcome<Tensor> {
        let plan = &mut *self.lock()?;
        Ok(Tensor(py.detach(|| plan.fetch(slot.0).cloned())?))
    }

    fn printed(&self) -> Outcome<String> {
        Ok(self.lock()?.printed())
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
