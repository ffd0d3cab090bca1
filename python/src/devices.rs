//! The devices that the package offers.

use crate::errors::Outcome;
use pyo3::prelude::*;

#[pyclass(frozen, module = "squall._native")]
pub struct Device(pub squall::Device);

#[pyfunction]
pub fn device_kinds() -> Vec<&'static str> {
    squall::Device::KINDS.into()
}

#[pyfunction]
pub fn find_llvm_in(folder: std::path::PathBuf) {
    squall::find_llvm_in(folder);
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, name: &str) -> Outcome<Self> {
        let device = py.detach(|| squall::Device::open(name))?;
        // Where `auto` has nothing to choose from, no size needs a plan of its own, and even the first call can work in
        // the caller's arrays.
        Ok(Self(if let [only] = device.candidates() { only.clone() } else { device }))
    }

    fn is_lost(&self) -> bool {
        self.0.is_lost()
    }

    /// Its name, its description, and whether it is a software adapter.
    fn info(&self) -> (&str, &str, bool) {
        let info = self.0.info();
        (&info.name, &info.description, info.is_software)
    }
}
