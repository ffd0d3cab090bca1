//! `squall._native`: the engine's objects, thinly wrapped. The package in `squall/` gives them their Python shape.

mod devices;
mod errors;
mod files;
mod graph;
mod plan;
mod tensors;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        devices::{Device, device_kinds, find_llvm_in},
        files::{Entry, File, Model},
        graph::{Graph, Slot},
        plan::{Plan, Profile},
        tensors::Tensor,
    };
}
