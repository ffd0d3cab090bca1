//! The function that a `#[gradient]` or a `#[tangent]` defines. The front end and the macros both make its signature here.

use crate::ir::Mode;
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

const ATTRIBUTES: [(&str, Mode); 2] = [("gradient", Mode::Reverse), ("tangent", Mode::Forward)];

/// Plain Rust calls a derivative by having Squall compile the function alone.
pub const NEEDS_AN_ENTRY: &str = "this goes below the `#[kernel]` or `#[graph]` of a function that is not generic";

/// A derivative of a function, as an attribute asks for it.
#[derive(Clone)]
pub struct Wanted {
    pub mode: Mode,
    /// The position and the name of each parameter that it is by.
    pub by: Vec<(usize, String)>,
    /// It has the function's parameters, each with a plain name, and then a slice for each of those.
    pub signature: syn::Signature,
}

impl Wanted {
    /// `None` for any other attribute. `is_entry` is whether the function is a `#[kernel]` or a `#[graph]`.
    pub fn of(attribute: &syn::Attribute, function: &syn::Signature, is_entry: bool) -> Option<syn::Result<Self>> {
        let (_, mode) = ATTRIBUTES.into_iter().find(|(name, _)| attribute.path().is_ident(name))?;
        if !is_entry || function.generics.lifetimes().count() < function.generics.params.len() {
            return Some(Err(syn::Error::new(attribute.span(), NEEDS_AN_ENTRY)));
        }
        Some(Self::new(attribute, mode, function))
    }

    fn new(attribute: &syn::Attribute, mode: Mode, function: &syn::Signature) -> syn::Result<Self> {
        let words = attribute.parse_args_with(Punctuated::<syn::Ident, syn::Token![,]>::parse_terminated)?;
        let mut words = words.into_iter();
        let (Some(name), 1..) = (words.next(), words.len()) else {
            return Err(syn::Error::new(
                attribute.span(),
                "name the new function, and then the parameters that it is by",
            ));
        };
        let mut signature = syn::Signature { ident: name, ..function.clone() };
        signature.inputs.clear();
        let mut params = Vec::new();
        for (position, input) in function.inputs.iter().enumerate() {
            let syn::FnArg::Typed(param) = input else {
                return Err(syn::Error::new(input.span(), "a method has no derivative"));
            };
            let name =
                if let syn::Pat::Ident(own) = &*param.pat { own.ident.clone() } else { format_ident!("arg{position}") };
            let ty = &*param.ty;
            signature.inputs.push(syn::parse2(quote_spanned!(param.span()=> #name: #ty))?);
            params.push((name, ty));
        }
        let mut by = Vec::new();
        for word in words {
            let position =
                params.iter().position(|(name, _)| *name == word).filter(|at| by.iter().all(|(other, _)| other != at));
            let position =
                position.ok_or_else(|| syn::Error::new(word.span(), "this must name a parameter, and only once"))?;
            let (element, is_mutable) = match params[position].1 {
                syn::Type::Reference(syn::TypeReference { elem, mutability, .. }) => match &**elem {
                    syn::Type::Slice(slice) => (&*slice.elem, mutability.is_some()),
                    other => (other, mutability.is_some()),
                },
                other => (other, false),
            };
            let shadow = format_ident!("{}{}", mode.prefix(), word.unraw(), span = word.span());
            let mutability = (mode == Mode::Reverse || is_mutable).then(|| quote_spanned!(word.span()=> mut));
            signature.inputs.push(syn::parse2(quote_spanned!(word.span()=> #shadow: &#mutability [#element]))?);
            by.push((position, word.unraw().to_string()));
        }
        if let (Mode::Forward, syn::ReturnType::Type(_, ty)) = (mode, &function.output) {
            signature.output = syn::parse2(quote_spanned!(ty.span()=> -> (#ty, #ty)))?;
        }
        Ok(Self { mode, by, signature })
    }

    /// Those of its parameters.
    pub fn names(&self) -> impl Iterator<Item = &syn::Pat> {
        self.signature
            .inputs
            .iter()
            .filter_map(|input| if let syn::FnArg::Typed(param) = input { Some(&*param.pat) } else { None })
    }

    /// A body of the right type that calls the function. The compiler differentiates that call.
    pub(crate) fn body(&self, function: &syn::Signature) -> syn::Result<syn::Block> {
        let (name, args) = (&function.ident, self.names().take(function.inputs.len()));
        let span = self.signature.ident.span();
        syn::parse2(match (self.mode, &function.output) {
            (Mode::Forward, syn::ReturnType::Type(..)) => {
                quote_spanned!(span=> { let value = #name(#(#args),*); (value, value) })
            }
            _ => quote_spanned!(span=> { #name(#(#args),*) }),
        })
    }
}
