//! Squall's attributes and derive. Use them through the `squall` crate.

mod check;
mod element;
mod entry;
mod sources;

use proc_macro::TokenStream;

/// Marks a function as a kernel, and reports Squall's errors in it when the crate is built.
///
/// The function stays an ordinary one. Beside it, `NAME::task(&mut graph, …)` adds it to a `TaskGraph`, and
/// `NAME::kernel()` gives its `Kernel`. `#[kernel(fast_math)]` lets a GPU use its own, less accurate, `f32` functions;
/// `tf32` lets tensor cores round the factors of `f32` products; `exact` forbids fusing and reassociating floats;
/// `unchecked_races` leaves out the checks for races.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    entry::expand("kernel", options, item)
}

/// Like [`macro@kernel`], for a function that calls kernels and may make temporaries with `vec!`.
#[proc_macro_attribute]
pub fn graph(options: TokenStream, item: TokenStream) -> TokenStream {
    entry::expand("graph", options, item)
}

/// Lets a host program copy a struct to and from a device.
#[proc_macro_derive(Element)]
pub fn element(item: TokenStream) -> TokenStream {
    element::expand(&syn::parse_macro_input!(item)).into()
}
