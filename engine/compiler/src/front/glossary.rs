//! What the built-in library offers, for an editor's completions.

use super::library;
use super::names::{Def, Items, Known, Namespace, Path, Visibility};
use super::parse::{attribute, attribute_text};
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
    let items = library::items();
    let mut terms = Vec::new();
    for (known, is_member) in [(Known::SquallPrelude, false), (Known::Operators, true)] {
        let module = items.known_module(known).expect("the library has the module");
        for name in items.names_in(module) {
            let path = Path { words: vec!["self".into(), name.into()], ..Path::default() };
            let found = [Namespace::Type, Namespace::Value]
                .iter()
                .find_map(|namespace| items.resolve(module, &path, *namespace).ok());
            terms.extend(found.and_then(|found| term(&items, found.def, is_member, None)));
        }
    }
    let members = items.members.values().flatten();
    terms.extend(members.filter_map(|def| term(&items, *def, true, Some("As in Rust's standard library."))));
    terms.sort_by(|a, b| (&a.name, a.is_member).cmp(&(&b.name, b.is_member)));
    terms.dedup_by(|a, b| (&a.name, a.is_member) == (&b.name, b.is_member));
    terms
}

fn term(items: &Items, def: Def, is_member: bool, usual_doc: Option<&str>) -> Option<Term> {
    let text = |syntax: &dyn Spanned| syntax.span().source_text().unwrap_or_default();
    let head = items.head(def).filter(|head| head.visibility == Visibility::Public)?;
    let (signature, attributes) = match def {
        Def::Function(id) => (text(&items[id].syntax), &items[id].attributes[..]),
        Def::Adt(id) => (format!("struct {}", head.name), &items[id].attributes[..]),
        Def::Const(id) => (format!("const {}: {}", head.name, text(&items[id].ty)), &[][..]),
        _ => return None,
    };
    let doc =
        doc(attributes).or(usual_doc.map(Into::into)).filter(|_| attribute(attributes, "unavailable").is_none())?;
    Some(Term { name: head.name.clone(), signature, doc, is_member })
}

/// The first paragraph.
fn doc(attributes: &[syn::Attribute]) -> Option<String> {
    let lines = attributes.iter().filter_map(|one| attribute_text(std::slice::from_ref(one), "doc"));
    let lines: Vec<_> = lines.map(|line| line.trim().to_owned()).take_while(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}
