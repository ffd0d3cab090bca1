//! One typed graph of tensor operations, which Rust, Python and the ONNX importer all build. Nothing here is stable.
//!
//! `graph` holds the nodes, and works out their shapes in terms of symbols as they are added. `schedule` decides which
//! values get an array, and makes a procedure of each kernel with all that is fused into it. `run` carries the schedule
//! out for any lengths of the inputs, and `listing` prints it as a kernel file. `task` puts a graph into a `TaskGraph`.

mod dim;
mod graph;
mod listing;
mod run;
mod schedule;
mod task;

pub use dim::Dim;
pub use graph::{Argument, Axis, Coordinate, Expr, Function, Graph, Iteration, Operand, Pick, Value};
pub use listing::{Listing, Parameter};
pub use run::Lengths;
pub use task::{Fit, Operators};

use squall::Error;

pub type Outcome<T> = Result<T, Error>;

pub fn refuse<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Error::Input(message.into()))
}
