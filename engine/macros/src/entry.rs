//! What `#[kernel]` and `#[graph]` expand to.

use crate::check::{Checked, check};
use crate::derivatives;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use squall_compiler::Param;
use syn::ext::IdentExt;

pub fn expand(
    attribute: &str,
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let mut function = match syn::parse::<syn::ItemFn>(item.clone()) {
        Ok(function) => function,
        Err(error) => return error.to_compile_error().into(),
    };
    let alone = format!("#[{attribute}({options})] {item}");
    let checked = check(&item, function.sig.ident.span().unwrap(), &alone);
    for input in &mut function.sig.inputs {
        if let syn::FnArg::Typed(param) = input {
            param.attrs.retain(|attribute| !attribute.path().is_ident("input") && !attribute.path().is_ident("once"));
        }
    }
    let derivatives = derivatives::take(&mut function, &checked);
    let errors = checked.errors.iter().map(|(span, message)| {
        let message = message.strip_prefix("error").unwrap_or(message);
        quote_spanned!((*span).into()=> ::core::compile_error!(concat!("Squall ", #message));)
    });
    let is_entry = !checked.is_generic && function.sig.receiver().is_none();
    let companion = (is_entry && checked.errors.is_empty()).then(|| companion(&function, &checked));
    // A function that only a device runs is not dead, and indexing by the counter of a loop is how a kernel says which
    // element an iteration owns.
    let allowed = quote!(#[allow(dead_code, clippy::needless_range_loop, clippy::too_many_arguments)]);
    quote!(#(#errors)* #allowed #function #companion #derivatives).into()
}

/// A type of the function's own name, to hang `task` and `kernel` on.
fn companion(function: &syn::ItemFn, checked: &Checked) -> TokenStream {
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let kernel = kernel(checked);
    let types = argument_types(function, checked);
    let lifetimes = function.sig.generics.lifetimes();
    let args: Vec<_> = (0..types.len()).map(|position| format_ident!("arg{position}")).collect();
    let (result, returned) = match &function.sig.output {
        syn::ReturnType::Type(_, ty) if let syn::Type::Tuple(tuple) = &**ty => {
            let (parts, positions) = (tuple.elems.iter(), 0..tuple.elems.len());
            (quote!((#(::squall::Slot<#parts>,)*)), quote!(|slots| (#(slots[#positions].typed(),)*)))
        }
        syn::ReturnType::Type(_, ty) => (quote!(::squall::Slot<#ty>), quote!(|slots| slots[0].typed())),
        syn::ReturnType::Default => (quote!(()), quote!(::core::mem::drop)),
    };
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}

        #[allow(dead_code, clippy::too_many_arguments, clippy::type_complexity)]
        impl #name {
            /// The function, for Squall to compile.
            #visibility fn kernel() -> ::core::result::Result<::squall::Kernel, ::squall::Error> {
                #kernel
            }

            /// Adds a call of the function to a graph.
            #visibility fn task<#(#lifetimes),*>(
                graph: &mut ::squall::TaskGraph,
                #(#args: ::squall::Slot<#types>,)*
            ) -> ::core::result::Result<#result, ::squall::Error> {
                graph.task(&Self::kernel()?, &[#(#args.untyped()),*]).map(#returned)
            }
        }
    }
}

/// An expression that gives the function as a `Kernel`.
fn kernel(Checked { source, root, options, offset, .. }: &Checked) -> TokenStream {
    let included = |path: std::path::PathBuf| {
        let path = path.to_string_lossy();
        quote!(::core::include_str!(#path))
    };
    let own_text = &*source.text;
    let text = root.clone().map_or(quote!(#own_text), included);
    let name = if root.is_some() { source.name.to_token_stream() } else { quote!(::core::file!()) };
    let modules: Vec<_> = source.modules().map(|(path, _)| path).collect();
    let texts = root.iter().flat_map(|root| modules.iter().map(|path| included(root.with_file_name(path))));
    let conditions = options.iter().map(|option| option.parse::<TokenStream>().expect("an option is made of tokens"));
    quote! {
        ::squall::KernelFile::new(#name, #text)
            #(.with_module(#modules, #texts))*
            .entry_at(#offset, &[#((#options, ::core::cfg!(#conditions))),*])
    }
}

/// What each argument's `Slot` holds. The fields of a struct of slices cannot be seen from here, so where there is one,
/// the types are checked only when the task is added.
fn argument_types(function: &syn::ItemFn, checked: &Checked) -> Vec<TokenStream> {
    let params = function
        .sig
        .inputs
        .iter()
        .filter_map(|input| if let syn::FnArg::Typed(param) = input { Some(param) } else { None });
    let params: Vec<_> = params.collect();
    let is_own = |(argument, param): (&Param, &&syn::PatType)| !matches!(&*param.pat, syn::Pat::Ident(own) if own.ident.unraw() != argument.name);
    match &checked.arguments {
        Some(arguments) if arguments.len() != params.len() || !arguments.iter().zip(&params).all(is_own) => {
            vec![quote!(impl ?Sized); arguments.len()]
        }
        _ => {
            let held = |param: &&syn::PatType| {
                if let syn::Type::Reference(reference) = &*param.ty { &reference.elem } else { &param.ty }
                    .to_token_stream()
            };
            params.iter().map(held).collect()
        }
    }
}
