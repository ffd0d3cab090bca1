//! Operators to call from a `#[graph]`, as `squall::ops`. For a graph that a host builds, `squall_shaders::operators` has
//! the same ones, and works out the shapes and the results' sizes itself.
//!
//! Arrays are flat and row-major, with their shapes beside them. Each operator checks those before it writes anything.
//! This is ordinary kernel code: Squall compiles the same text that rustc does.
#![warn(missing_docs)]
#![allow(
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "a kernel indexes, and takes arrays one by one"
)]
#![allow(clippy::manual_memcpy, reason = "a parallel loop must stay one")]

macro_rules! families {
    ($($file:ident)*) => {
        $(mod $file; pub use $file::*;)*

        /// Each file's name and text, for the compiler and the playground. To the compiler they are one module.
        #[doc(hidden)]
        pub const SOURCES: &[(&str, &str)] = &[$((stringify!($file), include_str!(concat!(stringify!($file), ".rs")))),*];
    };
}

families!(elementwise reductions dense sparse windows convolution pooling normalisation images compression shapes sorting fourier formulas scalars);

use squall_prelude::*;

/// Those that are compiled as `#[kernel(exact)]` is, since a fused operation would move a number across an edge.
#[doc(hidden)]
pub const EXACT: [&str; 1] = ["histogram_between"];
