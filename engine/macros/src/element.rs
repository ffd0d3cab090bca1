//! What `#[derive(Element)]` expands to.

use proc_macro2::TokenStream;
use quote::quote;

pub fn expand(item: &syn::ItemStruct) -> TokenStream {
    let (name, members) = (&item.ident, item.fields.members().collect::<Vec<_>>());
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let (generics, arguments, _) = item.generics.split_for_impl();
    let bounds = item.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let positions: Vec<_> = (0..members.len()).collect();
    quote! {
        impl #generics ::squall::Element for #name #arguments where #(#bounds,)* #(#types: ::squall::Element,)* Self: Copy {
            fn layout() -> ::squall::internal::Layout {
                ::squall::internal::Layout::fields([#(<#types as ::squall::Element>::layout()),*])
            }

            fn store(&self, layout: &::squall::internal::Layout, bytes: &mut [u8]) {
                #(::squall::internal::store_part(&self.#members, layout, #positions, bytes);)*
            }

            fn load(layout: &::squall::internal::Layout, bytes: &[u8]) -> Self {
                Self { #(#members: ::squall::internal::load_part(layout, #positions, bytes)),* }
            }
        }
    }
}
