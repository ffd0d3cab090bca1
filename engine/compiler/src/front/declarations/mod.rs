//! What items declare: their generic parameters and bounds, their signatures, and the data of structs and enums.

mod bounds;
mod data;
mod show;
mod signatures;
mod written;

pub use data::AdtShape;
pub use signatures::{ImplHeader, Signature};
pub use written::{Holes, Reader};

use super::names::*;
use super::scalars::{Scalar, Scalars};
use super::traits::{Predicate, TraitRef};
use super::types::{Kind, List, Ty};
use super::{Error, Front, Result, parse, unsupported};
use crate::{Code, Diagnostic, Span, limits};
use std::rc::Rc;

/// Where a piece of syntax stands.
#[derive(Clone, Default)]
pub struct Context {
    pub scope: ScopeId,
    /// The scope of the item, which is that in which its generic parameters are declared.
    pub item_scope: ScopeId,
    /// Those of the `impl` block or the trait come first, and a trait's first is `Self`.
    pub generics: Rc<[GenericParam]>,
    pub self_ty: Option<Ty>,
    /// The trait that is being defined or implemented.
    pub own_trait: Option<TraitRef>,
}

#[derive(Clone)]
pub struct GenericParam {
    /// For an `impl Trait` among a function's parameters, that text.
    pub name: String,
    /// The type of a const parameter.
    pub constant: Option<Scalar>,
    pub default: Option<Ty>,
    pub possible: Scalars,
    pub may_be_unsized: bool,
    pub is_implicit: bool,
    /// Its bounds as written, in which `T::Name` looks for an associated type.
    pub bounds: Vec<syn::Path>,
}

impl GenericParam {
    fn named(name: String) -> Self {
        Self {
            name,
            constant: None,
            default: None,
            possible: Scalars::ANY_TYPE,
            may_be_unsized: false,
            is_implicit: false,
            bounds: Vec::new(),
        }
    }
}

impl Context {
    pub fn of(scope: ScopeId) -> Self {
        Self { scope, item_scope: scope, ..Self::default() }
    }

    /// The position of the generic parameter that a name stands for here.
    pub fn generic(&self, items: &Items, name: &str, namespace: Namespace) -> Option<usize> {
        let position = self.generics.iter().rposition(|param| param.name == name)?;
        let is_value = self.generics[position].constant.is_some();
        let is_visible = is_value == (namespace == Namespace::Value)
            && !items.is_hidden(name, namespace, self.scope, self.item_scope);
        is_visible.then_some(position)
    }
}

pub fn needs_type(span: Span) -> Error {
    Diagnostic::new(Code::NeedsAnnotation, span, "the type must be known at this point")
        .help("annotate it, as in `let x: f32 = …`, `1.0_f32` or `.sum::<f32>()`")
        .into()
}

pub fn type_too_complex(span: Span) -> Error {
    let message = format!("this type has more than the limit of {} parts", limits::TYPE_NODES);
    Diagnostic::new(Code::Limit, span, message).help("use arrays in place of nested tuples").into()
}
