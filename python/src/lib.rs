//! `squall._native`: the engine's objects, thinly wrapped. The package in `squall/` gives them their Python shape.

mod arrays;
mod calls;
mod devices;
mod errors;
mod execution;
mod files;
mod graph;
mod idle;
mod operators;
mod plan;
mod tensors;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        calls::{Calls, Prepared},
        devices::{Device, device_kinds, find_llvm_in},
        execution::note_fork,
        files::{Entry, File, Model},
        graph::{Graph, Slot},
        operators::Variants,
        plan::{Plan, Profile},
        tensors::Tensor,
    };
}
