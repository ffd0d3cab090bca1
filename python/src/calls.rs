//! The plans that a kernel keeps, and calls that go straight to one.

use crate::arrays::{Kind, Offer, lendable, memory};
use crate::devices::Device;
use crate::errors::Outcome;
use crate::execution::{execute, is_usable, size_class};
use crate::files::Entry;
use crate::graph::Slot;
use crate::idle::Idle;
use crate::plan::Plan;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple};
use smallvec::SmallVec;
use squall::{DType, Item, Tensor};

/// How many plans a kernel keeps.
const CAPACITY: usize = 8;

/// A plan of one call of a kernel.
#[pyclass(frozen, module = "squall._native")]
pub struct Prepared {
    #[pyo3(get)]
    plan: Py<Plan>,
    #[pyo3(get)]
    arguments: Vec<Slot>,
    #[pyo3(get)]
    returned: Vec<Slot>,
    device_name: String,
    device: squall::Device,
    size_class: u32,
}

#[pymethods]
impl Prepared {
    /// It is for the device of that name, and for arrays of about so many bytes.
    #[new]
    fn new(
        plan: Py<Plan>,
        arguments: Vec<Slot>,
        returned: Vec<Slot>,
        device_name: String,
        device: &Device,
        bytes: usize,
    ) -> Self {
        Self {
            plan,
            arguments,
            returned,
            device_name,
            device: device.0.clone(),
            size_class: size_class(&device.0, || bytes),
        }
    }
}

/// A parameter that takes a number, or an array of numbers.
struct Plain {
    name: Py<PyString>,
    text: String,
    kind: Kind,
    is_slice: bool,
    is_output: bool,
}

#[pyclass(frozen, module = "squall._native")]
pub struct Calls {
    /// `None` if one is not plain.
    parameters: Option<Vec<Plain>>,
    returns_tuple: bool,
    idle: Idle<Py<Prepared>>,
}

/// The bytes of a plain number as this type, if that is simple to tell.
fn number(value: &Bound<PyAny>, dtype: DType) -> Option<[u8; 8]> {
    let is_integer = value.is_exact_instance_of::<PyInt>();
    let bits = match dtype {
        DType::Bool => value.cast_exact::<PyBool>().ok()?.is_true().into(),
        DType::F32 | DType::F64 => {
            let small_integer = || value.extract::<i32>().ok().filter(|_| is_integer).map(f64::from);
            let number = value.cast_exact::<PyFloat>().map(|own| own.value()).ok().or_else(small_integer)?;
            let single = Some(number as f32).filter(|single| single.is_finite() == number.is_finite());
            if dtype == DType::F64 { number.to_bits() } else { single?.to_bits().into() }
        }
        _ if dtype.is_float() || !is_integer => return None,
        _ => {
            let (number, width) = (i128::from(value.extract::<i64>().ok()?), 8 * dtype.size());
            let least =
                if matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64) { -(1 << (width - 1)) } else { 0 };
            (least..least + (1 << width)).contains(&number).then_some(number as u64)?
        }
    };
    Some(bits.to_le_bytes())
}

fn as_number<'py>(py: Python<'py>, tensor: &Tensor) -> Outcome<Bound<'py, PyAny>> {
    Ok(match tensor.dtype() {
        dtype if dtype.is_float() => tensor.values().next().into_bound_py_any(py),
        DType::Bool => (tensor.bytes()[0] != 0).into_bound_py_any(py),
        DType::U64 => tensor.to_vec::<u64>()?[0].into_bound_py_any(py),
        _ => tensor.to_vec::<i64>()?[0].into_bound_py_any(py),
    }?)
}

#[pymethods]
impl Calls {
    #[new]
    fn new(py: Python, entry: &Entry) -> Self {
        let plain = |parameter: squall::Parameter| {
            let (element, name) = (parameter.element_type(), parameter.name());
            let is_slice = parameter.is_slice();
            let (Item::Number(dtype), true) = (element.item, is_slice || element.shape.is_empty()) else { return None };
            let kind = Kind::new(py, dtype).ok()?;
            Some(Plain {
                name: PyString::intern(py, name).unbind(),
                text: name.into(),
                kind,
                is_slice,
                is_output: parameter.is_output(),
            })
        };
        Self {
            parameters: entry.0.parameters().map(plain).collect(),
            returns_tuple: entry.0.returns_tuple(),
            idle: Idle::new(CAPACITY),
        }
    }

    /// A plan for the device and for arrays of so many bytes, which is the caller's until it is put back.
    fn take(&self, device: &str, bytes: usize) -> Option<Py<Prepared>> {
        let suits = |own: &Prepared| {
            own.device_name == device && own.size_class == size_class(&own.device, || bytes) && is_usable(&own.device)
        };
        self.idle.take(|own| suits(own.get()).then_some(())).map(|(prepared, ())| prepared)
    }

    fn put_back(&self, prepared: Py<Prepared>) {
        self.idle.keep(prepared);
    }

    /// Gives what the kernel returns, or `NotImplemented` unless every argument is given as it is needed and a plan waits.
    fn try_call<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
        device: &Bound<'py, PyAny>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let py = args.py();
        let found = self.plain_arguments(args, keywords).and_then(|arguments| {
            let bytes = arguments
                .iter()
                .map(|own| if let Argument::Array(array) = own { memory(array).len() } else { 0 })
                .sum();
            Some((self.take(device.cast::<PyString>().ok()?.to_str().ok()?, bytes)?, arguments))
        });
        let Some((prepared, arguments)) = found else { return Ok(py.NotImplemented().into_bound(py)) };
        let outcome = self.run(py, prepared.get(), arguments);
        self.put_back(prepared);
        outcome
    }
}

enum Argument<'py> {
    Array(Bound<'py, numpy::PyUntypedArray>),
    Number([u8; 8]),
}

type Arguments<'py> = SmallVec<[Argument<'py>; 8]>;

impl Calls {
    fn plain_arguments<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> Option<Arguments<'py>> {
        let parameters = self.parameters.as_ref().filter(|all| all.len() == args.len() + keywords.len())?;
        let argument = |(position, Plain { name, kind, is_slice, is_output, .. }): (usize, &Plain)| {
            let value =
                if position < args.len() { args.get_item(position).ok()? } else { keywords.get_item(name).ok()?? };
            match is_slice {
                true => lendable(&value, *is_output).filter(|array| kind.is_that_of(array)).map(Argument::Array),
                false => number(&value, kind.dtype).map(Argument::Number),
            }
        };
        parameters.iter().enumerate().map(argument).collect()
    }

    fn run<'py>(&self, py: Python<'py>, prepared: &Prepared, arguments: Arguments<'py>) -> Outcome<Bound<'py, PyAny>> {
        let plan = &mut *prepared.plan.get().lock()?;
        let mut offers = SmallVec::<[Offer; 8]>::new();
        for ((argument, parameter), Slot(slot)) in
            arguments.into_iter().zip(self.parameters.iter().flatten()).zip(&prepared.arguments)
        {
            match argument {
                Argument::Array(array) => {
                    offers.push(Offer { name: &parameter.text, slot: *slot, array, is_written: parameter.is_output })
                }
                Argument::Number(bytes) => {
                    let (dtype, bytes) = (parameter.kind.dtype, &bytes[..parameter.kind.dtype.size()]);
                    if plan.get(*slot)?.bytes() != bytes {
                        plan.set(*slot, Tensor::from_bytes(dtype, &[], bytes)?)?;
                    }
                }
            }
        }
        execute(py, plan, &offers)?;
        let mut returned = prepared.returned.iter().map(|Slot(slot)| as_number(py, plan.get(*slot)?));
        if self.returns_tuple && !prepared.returned.is_empty() {
            return Ok(PyTuple::new(py, returned.collect::<Outcome<Vec<_>>>()?)?.into_any());
        }
        returned.next().unwrap_or_else(|| Ok(py.None().into_bound(py)))
    }
}
