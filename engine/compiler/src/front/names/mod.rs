//! The items of a source and of the built-in library, and what a path names.
//!
//! `collect` finds the items, with `expand` applying `cfg` and macros on the way. Nothing else about an item is looked at
//! until an entry reaches it, so a file may also hold host code that no kernel could use. What cannot be understood is
//! bound to its error, and never treated as absent.

mod cfg;
mod collect;
mod expand;
mod globs;
mod imports;
mod known;
mod macro_rules;
mod members;
mod modules;
mod resolve;
mod standard_macros;
mod unparsed;

pub use collect::Files;
pub use expand::{Landmark, landmark};
pub use known::Known;
pub use modules::ModuleFile;
pub use resolve::{Path, Resolved, primitive, private};
pub use standard_macros::standard_macro;
pub use unparsed::wrap_bodies;

use super::declarations::{AdtShape, Context, ImplHeader, Signature};
use super::traits::Predicate;
use super::tree::Body;
use super::types::{Kind, Ty};
use super::{Error, Memo, Result};
use crate::Span;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;

macro_rules! tables {
    ($($table:ident: $id:ident => $item:ty,)*) => {
        /// The library's entries are shared by every source, and with them all that has been worked out about them.
        #[derive(Clone, Default)]
        pub struct Tables {
            $(pub $table: Vec<Rc<$item>>,)*
        }

        $(
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(pub u32);

            impl std::ops::Index<$id> for Items {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.tables.$table[id.0 as usize]
                }
            }
        )*
    };
}

tables! {
    scopes: ScopeId => Scope,
    functions: FunctionId => Function,
    constants: ConstId => Const,
    adts: AdtId => Adt,
    traits: TraitId => Trait,
    impls: ImplId => Impl,
    aliases: AliasId => Alias,
    macros: MacroId => macro_rules::Macro,
}

#[derive(Clone, Default)]
pub struct Items {
    pub tables: Tables,
    /// The root module of the source.
    pub root: ScopeId,
    /// The members of traits and of inherent `impl` blocks, by name.
    pub members: FxHashMap<String, Vec<Def>>,
    impls_of: FxHashMap<TraitId, Vec<ImplId>>,
    /// Each may be of a trait that a kernel uses, so to leave it out could change the kernel's meaning.
    pub ambiguous_impls: Error,
    known: Rc<FxHashMap<Known, Def>>,
    /// The files of modules that the source lacks.
    pub missing_files: Vec<ModuleFile>,
}

/// The library's root module.
pub const LIBRARY: ScopeId = ScopeId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Module(ScopeId),
    Function(FunctionId),
    Const(ConstId),
    /// Among values, a struct's constructor.
    Adt(AdtId),
    Variant(AdtId, usize),
    Trait(TraitId),
    Alias(AliasId),
    Macro(MacroId),
    Primitive(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    Public,
    Within(ScopeId),
}

/// A module, or a block that holds items.
#[derive(Clone, Default)]
pub struct Scope {
    parent: Option<ScopeId>,
    is_module: bool,
    pub is_library: bool,
    names: FxHashMap<String, Vec<Binding>>,
    globs: Vec<Glob>,
    /// The traits that its items and imports name.
    traits: OnceCell<Vec<TraitName>>,
}

#[derive(Clone)]
pub struct TraitName {
    pub id: TraitId,
    /// Where globs bring two traits of one name, which of them rustc takes to be in scope depends on their order.
    pub ambiguity: Option<Error>,
}

#[derive(Clone)]
struct Binding {
    target: Target,
    visibility: Visibility,
}

#[derive(Clone)]
enum Target {
    Item(Namespace, Def),
    Import(Rc<Path>),
    /// An item that is refused if a kernel reaches it.
    Refused(Namespace, Error),
}

#[derive(Clone)]
struct Glob {
    path: Rc<Path>,
    visibility: Visibility,
    /// The module or enum, once it has been looked for.
    source: Option<Result<Def>>,
    /// It is never looked for, since it stands for something that could not be understood.
    is_fixed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Free,
    Impl(ImplId),
    Trait(TraitId),
}

/// What all named items have.
pub struct Head {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub owner: Owner,
    pub visibility: Visibility,
    pub known: Option<Known>,
}

pub struct Function {
    pub head: Head,
    pub attributes: Vec<syn::Attribute>,
    pub syntax: syn::Signature,
    pub has_block: bool,
    /// Filled in once all modules are known, since it may use their macros.
    block: OnceCell<Result<syn::Block>>,
    unparsed: Option<unparsed::Unparsed>,
    pub signature: Memo<Rc<Signature>>,
    pub body: Memo<Rc<Body>>,
    /// The functions that its body names, once that has been checked, if only in part.
    pub called: std::cell::RefCell<Vec<FunctionId>>,
    /// If it is the derivative of another.
    pub wanted: Option<crate::wanted::Wanted>,
}

/// A `const` or a `static`.
pub struct Const {
    pub head: Head,
    pub is_static: bool,
    pub ty: syn::Type,
    pub expr: Option<Result<syn::Expr>>,
    /// Where the value of a free `const` is written.
    pub text: Option<Span>,
    pub body: Memo<Rc<Body>>,
}

/// A struct, which has one variant, or an enum.
pub struct Adt {
    pub head: Head,
    pub is_enum: bool,
    pub attributes: Vec<syn::Attribute>,
    pub derives: Vec<Known>,
    pub generics: syn::Generics,
    pub variants: Vec<Variant>,
    pub context: Memo<Context>,
    pub shape: Memo<Rc<AdtShape>>,
}

pub struct Variant {
    pub name: String,
    pub span: Span,
    pub style: Style,
    pub fields: Vec<Field>,
    pub discriminant: Option<syn::Expr>,
    pub is_default: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Unit,
    Tuple,
    Named,
}

pub struct Field {
    pub name: String,
    pub visibility: Visibility,
    pub ty: syn::Type,
}

pub struct Trait {
    pub head: Head,
    pub generics: syn::Generics,
    pub bounds: Vec<syn::TypeParamBound>,
    pub members: Vec<Def>,
    pub context: Memo<Context>,
    /// What follows from a type's implementing it.
    pub supertraits: Memo<Rc<[Predicate]>>,
}

pub struct Impl {
    pub scope: ScopeId,
    pub span: Span,
    pub generics: syn::Generics,
    pub trait_path: Option<syn::Path>,
    pub self_ty: syn::Type,
    pub members: Vec<Def>,
    /// Why it cannot be used, should it apply.
    pub refusal: Option<Error>,
    pub header: Memo<Rc<ImplHeader>>,
    pub predicates: Memo<Rc<[Predicate]>>,
}

/// A `type`, on its own or in a trait or an `impl` block.
pub struct Alias {
    pub head: Head,
    pub generics: syn::Generics,
    pub bounds: Vec<syn::TypeParamBound>,
    pub ty: Option<syn::Type>,
    pub value: Memo<Ty>,
    pub promises: Memo<Rc<[Predicate]>>,
}

impl Items {
    pub fn head(&self, def: Def) -> Option<&Head> {
        Some(match def {
            Def::Function(id) => &self[id].head,
            Def::Const(id) => &self[id].head,
            Def::Adt(id) => &self[id].head,
            Def::Trait(id) => &self[id].head,
            Def::Alias(id) => &self[id].head,
            _ => return None,
        })
    }

    /// The one of an `impl` block's or a trait's members that has a name.
    pub fn named(&self, members: &[Def], name: &str, namespace: Namespace) -> Option<Def> {
        let is_in_namespace = |def: &Def| matches!(def, Def::Alias(_)) == (namespace == Namespace::Type);
        members
            .iter()
            .copied()
            .filter(is_in_namespace)
            .find(|def| self.head(*def).is_some_and(|head| head.name == name))
    }

    pub fn impls_of(&self, id: TraitId) -> &[ImplId] {
        self.impls_of.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn is_library(&self, scope: ScopeId) -> bool {
        self[scope].is_library
    }

    pub fn parent(&self, scope: ScopeId) -> Option<ScopeId> {
        self[scope].parent
    }

    /// A scope and all those around it, through modules too.
    fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self[*scope].parent)
    }

    fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.ancestors(scope).find(|scope| self[*scope].is_module).expect("a root is a module")
    }

    pub fn is_visible(&self, visibility: Visibility, from: ScopeId) -> bool {
        match visibility {
            Visibility::Public => true,
            // The routines are a crate of their own.
            Visibility::Within(LIBRARY) => self.is_library(from),
            Visibility::Within(module) => self.ancestors(from).any(|scope| scope == module),
        }
    }

    fn scope_mut(&mut self, scope: ScopeId) -> &mut Scope {
        Rc::make_mut(&mut self.tables.scopes[scope.0 as usize])
    }
}
