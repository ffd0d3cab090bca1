// The part of `std` that kernels can use, and the prelude, in the kernel language.
//
// The library is one module, and `std.rs` gives its public items their paths. It may do what users may not:
//
// - add methods to primitive types, and bound a parameter by a set of them, such as `AnyInteger`;
// - leave an operation to the compiler, with `builtin!`, which names an IR operation or a case of
//   `front/lower/builtins.rs`;
// - use `as` on generic numbers;
// - give a trait `#[hidden]` methods, which users neither see nor override;
// - use a value after moving it, since nothing checks moves. Lifetimes are left out for the same reason.
//
// The vectors and the random generator (`engine/prelude/common`) and the operators (`engine/operators`) join it. Those
// are plain Rust, which rustc compiles too.

include!("unavailable.rs");
include!("overloading.rs");
include!("compare.rs");
include!("convert.rs");
include!("option.rs");
include!("integers.rs");
include!("integer_wrappers.rs");
include!("floats.rs");
include!("hashing.rs");
include!("text.rs");
include!("driving.rs");
include!("iterator.rs");
include!("totals.rs");
include!("adapters.rs");
include!("adapters_by_position.rs");
include!("adapters_with_state.rs");
include!("sources.rs");
include!("ranges.rs");
include!("slices.rs");
include!("slice_iterators.rs");
include!("slice_splitting.rs");
include!("sorting.rs");
include!("arrays.rs");
include!("std.rs");

mod erfc;
mod half;
mod wide;

#[path = "prelude.rs"]
pub mod squall_prelude;

#[path = "operators_root.rs"]
pub mod operators;

/// Stops the compilation, if the call is reached.
fn refuse<T>(message: &str, help: &str) -> T { builtin!(Refuse, message, help) }
