//! Tensors, which cross to and from NumPy as a type's name, a shape and bytes.

use crate::errors::{Outcome, refuse};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use squall::DType;

#[pyclass(frozen, module = "squall._native")]
pub struct Tensor(pub squall::Tensor);

pub fn dtype(name: &str) -> Outcome<DType> {
    let found = DType::ALL.iter().find(|dtype| dtype.to_string() == name);
    found.copied().ok_or_else(|| refuse(format!("there is no type `{name}`")))
}

#[pymethods]
impl Tensor {
    /// With no bytes it is zeros, which take no memory until they are written.
    #[new]
    fn new(kind: &str, shape: Vec<usize>, bytes: Option<PyReadonlyArray1<u8>>) -> Outcome<Self> {
        Ok(Self(match bytes {
            Some(bytes) => squall::Tensor::from_bytes(dtype(kind)?, &shape, bytes.as_slice().map_err(refuse)?)?,
            None => squall::Tensor::zeros(dtype(kind)?, &shape)?,
        }))
    }

    fn parts<'py>(&self, py: Python<'py>) -> (String, Vec<usize>, Bound<'py, PyArray1<u8>>) {
        (self.0.dtype().to_string(), self.0.shape().to_vec(), PyArray1::from_slice(py, self.0.bytes()))
    }
}
