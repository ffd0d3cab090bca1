//! Squall runs ordinary Rust functions with parallel loops on WebGPU, on CUDA and on the CPU's vector units.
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
//! let x = graph.array(&[1.0, 2.0, 3.0]);
//! let y = graph.array(&[4.0, 5.0, 6.0]);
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
mod emit;
mod error;
#[cfg(feature = "files")]
pub mod files;
mod glossary;
mod graph;
mod inputs;
mod kernel;
mod memory;
mod monitor;
mod notes;
mod options;
mod plain_call;
mod plan;
pub mod prelude;
mod profile;
mod run;
mod tensor;
mod tuning;

pub use bench::{Benchmark, Difference, Measurement, Spread, Tolerance};
pub use devices::{Device, DeviceInfo, ListedDevice};
#[cfg(not(target_arch = "wasm32"))]
pub use devices::{cache_code_in, find_llvm_in};
pub use emit::{Listing, Target};
pub use error::{Diagnostic, Error, Fix};
pub use glossary::{Term, glossary};
pub use graph::{Call, Slot, Snapshot, TaskGraph, Untyped};
pub use inputs::Inputs;
pub use kernel::{Kernel, KernelFile, Parameter};
pub use monitor::Monitor;
pub use notes::{Check, Note};
pub use options::{PlanOptions, WhenFull, Workspace};
pub use plan::{DeviceTensor, ExecutionPlan};
#[cfg(not(target_arch = "wasm32"))]
pub use plan::{Lent, Loan};
pub use profile::{ArrayUse, Phase, Profile, Step, TaskProfile};
pub use squall_macros::{Element, graph, kernel};
#[doc(inline)]
pub use squall_operators as ops;
pub use tensor::{DType, Element, ElementType, Field, Item, Scalar, Shape, Tensor, View};
pub use tuning::Tunings;

/// For the code that Squall's macros write, and for its tests. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::devices::webgpu::Mishaps;
    pub use crate::plain_call::{PlainArgument, PlainCall};
    pub use crate::tensor::element::{load_part, store_part};
    pub use squall_compiler::Layout;

    /// For tasks that are scripts, as the graph of tensor operations is.
    pub mod scripts {
        pub use crate::devices::backend::{Failure, LocalFuture};
        pub use crate::graph::scripts::Script;
        pub use crate::run::machine::{Access, Machine, Runnable};
        pub use squall_compiler::Passing;
        pub use squall_compiler::ir::Type;
        pub use squall_compiler::procedure::{Closure, Primitive, Procedure, ProcedureParam, Step, Term};
    }

    /// For putting a simulator in the place of NVIDIA's driver.
    #[cfg(all(feature = "cuda", not(target_arch = "wasm32")))]
    pub mod cuda {
        pub use crate::devices::cuda::driver::{Dispatch, Driver, Event, Stream};
        pub use crate::devices::cuda::error::CudaError;
        pub use crate::devices::cuda::on_driver;
        pub use squall_compiler::back::ptx::Architecture;
    }
}
