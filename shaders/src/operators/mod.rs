//! The operators of [`squall::ops`] as tasks of a graph that a host builds.
//!
//! Each takes slots, checks their types and shapes, and gives a slot for its result. That is a temporary until
//! [`TaskGraph::output`] asks for it. Operators that follow each other fuse where that spares a pass over memory.
//!
//! ```
//! use squall::{Device, ExecutionPlan, TaskGraph, Tensor};
//! use squall_shaders::operators::*;
//!
//! let mut graph = TaskGraph::new();
//! let x = graph.tensor(Tensor::from_vec(vec![1.0_f32, 2.0, 3.0, 4.0], &[2, 2])?);
//! let square = graph.matmul(x, x)?;
//! let sums = graph.reduce(Reduction::Sum, square, Axes::Of(&[-1]))?;
//! graph.output(sums)?;
//!
//! let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu")?)?;
//! plan.execute()?;
//! assert_eq!(plan.get(sums)?.as_slice::<f32>(), Some(&[17.0, 37.0][..]));
//! # Ok::<(), squall::Error>(())
//! ```

#[doc(hidden)]
pub mod builder;
#[doc(hidden)]
pub mod by_name;
mod compression;
#[doc(hidden)]
pub mod convolution;
mod dense;
mod elementwise;
mod fourier;
mod images;
mod networks;
#[doc(hidden)]
pub mod padding;
mod reductions;
mod sorting;
mod sparse;
mod winograd;

pub use compression::Compression;
pub use dense::Dense;
pub use elementwise::Elementwise;
pub use fourier::Fourier;
pub use images::Images;
pub use networks::{BatchNorm, Networks, Sliding};
pub use reductions::{Axes, Reductions};
pub use sorting::{Order, Sorting};
pub use sparse::{Csr, Sparse};
pub use squall::ops::{Binary, Comparison, Filter, Reduction, Unary};

#[cfg(doc)]
use squall::TaskGraph;
