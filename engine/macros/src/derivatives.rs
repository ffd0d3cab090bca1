//! The functions that `#[gradient]` and `#[tangent]` define, as plain Rust calls them.

use crate::check::Checked;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use squall_compiler::ir::Mode;
use squall_compiler::wanted::{NEEDS_AN_ENTRY, Wanted};
use squall_compiler::{Param, Passing};

/// For such an attribute that no `#[kernel]` has taken.
pub fn misplaced(item: TokenStream) -> TokenStream {
    let error = syn::Error::new(Span::call_site(), NEEDS_AN_ENTRY).to_compile_error();
    quote!(#error #item)
}

/// Takes those attributes off an entry, and gives their functions.
pub fn take(function: &mut syn::ItemFn, checked: &Checked) -> TokenStream {
    let mut all = Vec::new();
    function
        .attrs
        .retain(|attribute| Wanted::of(attribute, &function.sig, true).map(|wanted| all.push(wanted)).is_none());
    let define = |wanted: syn::Result<Wanted>| {
        let wanted = wanted?;
        let (visibility, signature) = (&function.vis, &wanted.signature);
        let body = match checked.arguments.as_ref().filter(|_| checked.errors.is_empty()) {
            Some(arguments) => body(&function.sig, arguments, &wanted)?,
            // The build has failed, or this is an editor, which shows Squall no file.
            None => quote!(::core::unreachable!("Squall has not compiled this function")),
        };
        let doc = format!("A derivative of `{}`.", function.sig.ident);
        Ok(quote!(#[doc = #doc] #[allow(dead_code, clippy::too_many_arguments)] #visibility #signature { #body }))
    };
    all.into_iter().map(define).map(|tokens| tokens.unwrap_or_else(syn::Error::into_compile_error)).collect()
}

fn body(original: &syn::Signature, arguments: &[Param], wanted: &Wanted) -> syn::Result<TokenStream> {
    let mut places = Vec::new();
    let mut written = Vec::new();
    for argument in arguments {
        written.extend((argument.passing == Passing::MutSlice).then_some(places.len()));
        places.push(place_of(argument, wanted)?);
    }
    for shadow in wanted.signature.inputs.iter().skip(original.inputs.len()) {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = shadow else { continue };
        written
            .extend(matches!(&**ty, syn::Type::Reference(slice) if slice.mutability.is_some()).then_some(places.len()));
        places.push(quote!(#pat));
    }
    let written_places = written.iter().map(|position| &places[*position]);
    let (name, by) = (&original.ident, wanted.by.iter().map(|(_, name)| name));
    let method = if wanted.mode == Mode::Reverse { quote!(gradient) } else { quote!(tangent) };
    let result = match (&original.output, wanted.mode) {
        (syn::ReturnType::Default, _) => quote!(),
        (_, Mode::Reverse) => quote!(__call.returned(0)),
        (_, Mode::Forward) => quote!((__call.returned(0), __call.returned(1))),
    };
    Ok(quote! {
        use ::squall::internal::{PlainArgument as _, PlainCall};
        ::std::thread_local!(static CALL: ::core::cell::RefCell<PlainCall> = {
            PlainCall::new(#name::kernel().and_then(|kernel| kernel.#method(&[#(#by),*]))).into()
        });
        CALL.with_borrow_mut(|__call| {
            __call.run([#(#places.to_squall_tensor()),*]);
            #(#written_places.copy_from_slice(&__call.written(#written));)*
            #result
        })
    })
}

/// The expression for an argument, which may be a field of a struct of slices.
fn place_of(argument: &Param, wanted: &Wanted) -> syn::Result<TokenStream> {
    let member = |word: &str| syn::parse_str::<syn::Member>(word).or_else(|_| syn::parse_str(&format!("r#{word}")));
    let fields = argument.holder.fields.iter().map(|field| member(field)).collect::<syn::Result<Vec<_>>>()?;
    let holder = wanted.names().nth(argument.holder.position);
    Ok(quote!(#holder #(.#fields)*))
}
