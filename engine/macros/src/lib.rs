//! Squall's attributes and derive. Use them through the `squall` crate.

mod check;
mod derivatives;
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

/// Below a `#[kernel]` or a `#[graph]` that returns a float, `#[gradient(NAME, x, …)]` defines the function `NAME`. It has
/// the same parameters and result, and then a `&mut` slice for the derivative by each of those named.
#[proc_macro_attribute]
pub fn gradient(_: TokenStream, item: TokenStream) -> TokenStream {
    derivatives::misplaced(item.into()).into()
}

/// Like [`macro@gradient`], in forward mode. The further slices give a direction, and a returned float becomes a pair, with
/// its derivative along that direction second.
#[proc_macro_attribute]
pub fn tangent(_: TokenStream, item: TokenStream) -> TokenStream {
    derivatives::misplaced(item.into()).into()
}

/// `#[derivative(RULE)]` gives a function its own derivative. `RULE` has the same parameters, and returns a partial
/// derivative for each of their floats.
#[proc_macro_attribute]
pub fn derivative(rule: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = syn::parse_macro_input!(item as syn::ItemFn);
    let rule = syn::parse_macro_input!(rule as syn::Path);
    // Only Squall calls the rule. This shows rustc that it is not dead.
    let generics = function.sig.generics.type_params().map(|param| &param.ident);
    function.block.stmts.insert(0, syn::parse_quote!(let _ = #rule::<#(#generics),*>;));
    quote::quote!(#function).into()
}

/// Lets a host program copy a struct to and from a device.
#[proc_macro_derive(Element)]
pub fn element(item: TokenStream) -> TokenStream {
    element::expand(&syn::parse_macro_input!(item)).into()
}
