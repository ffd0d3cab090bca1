//! Collects traits and `impl` blocks, with their members.

use super::collect::{Collector, all, push};
use super::*;
use crate::front::parse::attribute;
use crate::front::unsupported;
use syn::parse::Parse;
use syn::visit_mut::VisitMut;

impl Items {
    /// An `impl` of a trait that cannot be found is left out, since no kernel can name that trait either.
    pub(super) fn index(&mut self, id: ImplId) {
        let Some(path) = &self[id].trait_path else {
            return self[id].members.clone().into_iter().for_each(|def| self.add_member(def));
        };
        match self.try_resolve(self[id].scope, &Path::of(path, Span::default()), Namespace::Type) {
            Ok(Some(Resolved { def: Def::Trait(implemented), .. })) => {
                self.impls_of.entry(implemented).or_default().push(id)
            }
            Err(error) if error.is_ambiguity() => self.ambiguous_impls.add(error),
            _ => {}
        }
    }

    fn add_member(&mut self, def: Def) {
        if let (Some(head), Def::Function(_) | Def::Const(_)) = (self.head(def), def) {
            self.members.entry(head.name.clone()).or_default().push(def);
        }
    }
}

impl Collector<'_> {
    pub(super) fn add_trait(&mut self, item: syn::ItemTrait) {
        let visibility = self.visibility(&item.vis);
        let head = || self.head(&item.ident, Owner::Free, visibility);
        let empty = |head| Trait {
            head,
            generics: item.generics.clone(),
            bounds: item.supertraits.iter().cloned().collect(),
            members: Vec::new(),
            context: Memo::default(),
            supertraits: Memo::default(),
        };
        let [reserved, whole] = [empty(head()), empty(head())];
        let id = TraitId(push(&mut self.items.tables.traits, reserved));
        self.define(&item.ident, visibility, Namespace::Type, Def::Trait(id));
        let mut members = Vec::new();
        self.trait_members(item.items, id, &mut members);
        members.iter().for_each(|def| self.items.add_member(*def));
        self.items.tables.traits[id.0 as usize] = Trait { members, ..whole }.into();
    }

    fn trait_members(&mut self, items: Vec<syn::TraitItem>, id: TraitId, members: &mut Vec<Def>) {
        for mut item in items {
            let attributes = match &mut item {
                syn::TraitItem::Fn(item) => &mut item.attrs,
                syn::TraitItem::Const(item) => &mut item.attrs,
                syn::TraitItem::Type(item) => &mut item.attrs,
                syn::TraitItem::Macro(item) => &mut item.attrs,
                _ => continue,
            };
            if !self.keeps(attributes) {
                continue;
            }
            let is_hidden = self.is_library() && attribute(attributes, "hidden").is_some();
            let visibility = if is_hidden { Visibility::Within(LIBRARY) } else { Visibility::Public };
            let head = |ident| self.head(ident, Owner::Trait(id), visibility);
            match item {
                syn::TraitItem::Fn(item) => {
                    members.push(self.function(head(&item.sig.ident.clone()), item.attrs, item.sig, item.default))
                }
                syn::TraitItem::Const(item) => {
                    members.push(self.constant(head(&item.ident), item.ty, item.default.map(|(_, expr)| expr), false))
                }
                syn::TraitItem::Type(item) => {
                    members.push(self.alias(head(&item.ident), item.generics, item.bounds.into_iter().collect(), None))
                }
                syn::TraitItem::Macro(item) => {
                    self.member_macro(&item.mac, |this, items| this.trait_members(items, id, members))
                }
                _ => {}
            }
        }
    }

    fn member_macro<T: Parse>(&mut self, call: &syn::Macro, add: impl FnOnce(&mut Self, Vec<T>)) {
        let unknown = unsupported(self.span(&call.path), "this macro", "define it above, with `macro_rules!`");
        let expanded = self.find_macro(call).and_then(|id| self.expand(id.ok_or(unknown)?, call, all, add));
        expanded.unwrap_or_else(|error| self.refuse(error));
    }

    pub(super) fn add_impl(&mut self, mut item: syn::ItemImpl) {
        self.visit_type_mut(&mut item.self_ty);
        let empty = || Impl {
            scope: self.site.scope,
            span: self.span(&item.impl_token),
            generics: item.generics.clone(),
            trait_path: item.trait_.as_ref().map(|(path, _)| path.clone()),
            self_ty: (*item.self_ty).clone(),
            members: Vec::new(),
            refusal: self.refusal.clone(),
            header: Memo::default(),
            predicates: Memo::default(),
        };
        // Its number is taken first, since a constant in it may hold further blocks.
        let [reserved, mut whole] = [empty(), empty()];
        let id = ImplId(push(&mut self.items.tables.impls, reserved));
        self.impl_members(item.items, id, &mut whole);
        self.items.tables.impls[id.0 as usize] = whole.into();
    }

    fn impl_members(&mut self, items: Vec<syn::ImplItem>, id: ImplId, whole: &mut Impl) {
        for mut item in items {
            let attributes = match &mut item {
                syn::ImplItem::Fn(item) => &mut item.attrs,
                syn::ImplItem::Const(item) => &mut item.attrs,
                syn::ImplItem::Type(item) => &mut item.attrs,
                syn::ImplItem::Macro(item) => &mut item.attrs,
                _ => continue,
            };
            if !self.keeps(attributes) {
                continue;
            }
            let head = |ident, visibility| self.head(ident, Owner::Impl(id), self.visibility(visibility));
            let def = match item {
                syn::ImplItem::Fn(item) => Some(self.function(
                    head(&item.sig.ident.clone(), &item.vis),
                    item.attrs,
                    item.sig,
                    Some(item.block),
                )),
                syn::ImplItem::Const(item) => {
                    Some(self.constant(head(&item.ident, &item.vis), item.ty, Some(item.expr), false))
                }
                syn::ImplItem::Type(item) => {
                    Some(self.alias(head(&item.ident, &item.vis), item.generics, Vec::new(), Some(item.ty)))
                }
                syn::ImplItem::Macro(item) => {
                    self.member_macro(&item.mac, |this, items| this.impl_members(items, id, whole));
                    None
                }
                _ => None,
            };
            whole.members.extend(def);
            whole.refusal = whole.refusal.take().or(self.refusal.take());
        }
    }
}
