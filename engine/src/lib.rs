//! Squall runs ordinary Rust functions with parallel loops on WebGPU, on CUDA (with `squall-cuda`) and on the CPU's vector units.
//!
//! ```
//! use squall::prelude::*;
//! use squall::{Device, ExecutionPlan, TaskGraph};
//!
//! #[kernel]
//! fn dot(x: &[f32], y: &[f32]) -> f32 {
//!     let mut sum = 0.0;
//!     for i in parallel(0..x.len()) {
//!         sum += x[i] * y[i];
//!     }
//!     sum
//! }
//!
//! # fn main() -> Result<(), squall::Error> {
//! let mut graph = TaskGraph::new();
//! let (x, y) = (graph.array(&[1.0, 2.0, 3.0]), graph.array(&[4.0, 5.0, 6.0]));
//! let sum = dot::task(&mut graph, x, y)?;
//!
//! let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu")?)?;
//! plan.execute()?;
//! assert_eq!(plan.value(sum)?, 32.0);
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

mod bench;
mod devices;
mod element;
mod emit;
mod error;
#[cfg(feature = "files")]
pub mod files;
mod graph;
mod inputs;
mod kernel;
mod memory;
mod notes;
mod plan;
pub mod prelude;
mod run;
mod tensor;

pub use bench::{Benchmark, Difference, Measurement, Spread, Tolerance};
#[cfg(not(target_arch = "wasm32"))]
pub use devices::cache_code_in;
pub use devices::{Device, DeviceInfo};
pub use element::Element;
pub use emit::{Listing, Target};
pub use error::{Diagnostic, Error, Fix};
pub use graph::{Call, Slot, Snapshot, TaskGraph, Untyped};
pub use inputs::Inputs;
pub use kernel::{Kernel, KernelFile, Parameter};
pub use notes::Note;
pub use plan::{
    ArrayUse, DeviceTensor, ExecutionPlan, Monitor, Phase, PlanOptions, Profile, Step, TaskProfile, Tunings, WhenFull,
    Workspace,
};
pub use squall_macros::{Element, graph, kernel};
#[doc(inline)]
pub use squall_operators as ops;
pub use tensor::{DType, Scalar, Shape, Tensor, View};

/// For Squall's own macros and crates. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::devices::backend::{
        Backend, Block, Code, Failure, Launch, LocalFuture, Memory, MemoryTraits, Read, Region, Session,
    };
    pub use crate::element::{as_tensor, load_part, store_part, uniform_type};
    #[cfg(not(target_arch = "wasm32"))]
    pub use crate::plan::loans::{Lent, Loan};
    pub use squall_compiler::{Layout, Structure, glossary};
}
