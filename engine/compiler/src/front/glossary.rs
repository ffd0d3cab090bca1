//! What the built-in library offers, for an editor's completions.

use super::library;
use super::parse::{attribute, name};
use syn::spanned::Spanned;

pub struct Term {
    pub name: String,
    pub signature: String,
    pub doc: String,
    /// Whether it follows a `.` or a `::`.
    pub is_member: bool,
}

/// The prelude's documented functions and types, every method and associated constant, and the operators.
pub fn terms() -> Vec<Term> {
    let mut terms = Vec::new();
    collect(&library::syntax().items, false, &mut terms);
    let mut operators = Vec::new();
    collect(
        library::operators().filter(
            |item| matches!(item, syn::Item::Fn(function) if matches!(function.vis, syn::Visibility::Public(_))),
        ),
        true,
        &mut operators,
    );
    terms.extend(operators.into_iter().map(|term| Term { is_member: true, ..term }));
    terms.sort_by(|a, b| (&a.name, a.is_member).cmp(&(&b.name, b.is_member)));
    terms.dedup_by(|a, b| (&a.name, a.is_member) == (&b.name, b.is_member));
    terms
}

fn collect<'i>(items: impl IntoIterator<Item = &'i syn::Item>, in_prelude: bool, terms: &mut Vec<Term>) {
    let text = |syntax: &dyn Spanned| syntax.span().source_text().unwrap_or_default();
    for item in items {
        let mut add = |ident, signature: String, attributes, is_member| {
            let doc = doc(attributes).or((is_member && !in_prelude).then(|| "As in Rust's standard library.".into()));
            terms.extend(doc.map(|doc| Term { name: name(ident), signature, doc, is_member }));
        };
        match item {
            syn::Item::Fn(item) if in_prelude => add(&item.sig.ident, text(&item.sig), &item.attrs, false),
            syn::Item::Struct(item) if in_prelude => {
                add(&item.ident, format!("struct {}", item.ident), &item.attrs, false)
            }
            syn::Item::Impl(item) if item.trait_.is_none() => item.items.iter().for_each(|member| match member {
                syn::ImplItem::Fn(method) => add(&method.sig.ident, text(&method.sig), &method.attrs, true),
                syn::ImplItem::Const(constant) => add(
                    &constant.ident,
                    format!("const {}: {}", constant.ident, text(&constant.ty)),
                    &constant.attrs,
                    true,
                ),
                _ => {}
            }),
            syn::Item::Mod(syn::ItemMod { ident, content: Some((_, items)), .. }) => {
                collect(items, in_prelude || ident == "prelude", terms)
            }
            _ => {}
        }
    }
}

/// The first paragraph.
fn doc(attributes: &[syn::Attribute]) -> Option<String> {
    let line = |one| match &attribute(std::slice::from_ref(one), "doc")?.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
        _ => None,
    };
    let lines: Vec<_> = attributes.iter().filter_map(line).take_while(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}
