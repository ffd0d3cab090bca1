//! Types as they are written, and the signatures, structs and enums made of them.

use super::items::{Def, Items, ScopeId};
use super::parse::{attribute, attribute_words, name, segments};
use super::types::{Bound, GenericParam, Kind, Ty};
use super::{Error, Front, Result, unsupported};
use crate::ir::Type;
use crate::{Code, Diagnostic, Layout, Span, limits};
use std::rc::Rc;

/// Where a piece of syntax stands.
#[derive(Clone, Default)]
pub struct Context {
    pub scope: ScopeId,
    /// Those of the `impl` block first.
    pub generics: Rc<[GenericParam]>,
    pub self_ty: Option<Ty>,
    /// `Self::Output`
    pub output: Option<Ty>,
}

impl Context {
    pub fn of(scope: ScopeId) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn generic(&self, wanted: &str) -> Option<usize> {
        self.generics.iter().rposition(|param| param.name == wanted)
    }
}

pub struct Signature {
    pub context: Context,
    pub params: Vec<Ty>,
    pub result: Ty,
}

pub struct Struct {
    pub generics: Rc<[GenericParam]>,
    pub fields: Vec<(String, Ty)>,
}

pub struct Enum {
    pub repr: Type,
    pub discriminants: Vec<i128>,
}

/// Makes the type that `_` stands for, where inference is at hand.
pub type Hole<'h> = &'h mut dyn FnMut() -> Option<Ty>;

impl<'a> Front<'a> {
    pub(super) fn ty(&mut self, context: &Context, syntax: &syn::Type, hole: Hole) -> Result<Ty> {
        let span = self.span(context.scope, syntax);
        let ty = match syntax {
            syn::Type::Paren(inner) => self.ty(context, &inner.elem, hole)?,
            syn::Type::Group(inner) => self.ty(context, &inner.elem, hole)?,
            syn::Type::Never(_) => Kind::Never.into(),
            syn::Type::Infer(_) => hole().ok_or_else(|| needs_type(span))?,
            syn::Type::Slice(slice) => self.ty(context, &slice.elem, hole)?.wrapped(Kind::Slice),
            syn::Type::Reference(to) => {
                self.ty(context, &to.elem, hole)?.wrapped(Kind::Ref { mutable: to.mutability.is_some() })
            }
            syn::Type::Array(array) => {
                let element = self.ty(context, &array.elem, hole)?;
                Ty::new(Kind::Array, [element, self.const_argument(context, &array.len, Type::Usize, hole)?])
            }
            syn::Type::Tuple(tuple) => {
                let parts: Result<Vec<_>> = tuple.elems.iter().map(|part| self.ty(context, part, hole)).collect();
                Ty::new(Kind::Tuple, parts?)
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                self.named_type(context, &path.path, path.path.segments.len(), hole)?
            }
            syn::Type::Ptr(_) => return Err(unsupported(span, "raw pointers", "use a slice and an index")),
            syn::Type::ImplTrait(_) => return Err(unsupported(span, "`impl Trait`", "write `<T: Number>`")),
            _ => return Err(unsupported(span, "this type", "use numbers, arrays, tuples, structs and slices")),
        };
        if ty.nodes() > limits::TYPE_NODES {
            return Err(type_too_complex(span));
        }
        Ok(ty)
    }

    fn closed_ty(&mut self, context: &Context, syntax: &syn::Type) -> Result<Ty> {
        self.ty(context, syntax, &mut || None)
    }

    /// The type that the first `length` segments of a path name.
    pub(super) fn named_type(&mut self, context: &Context, path: &syn::Path, length: usize, hole: Hole) -> Result<Ty> {
        let words = &segments(path)[..length];
        let last = &path.segments[length - 1];
        let span = self.span(context.scope, &last.ident);
        match words {
            [word] if let Some(position) = context.generic(word) => return Ok(Kind::Param(position).into()),
            [word]
                if word == "Self"
                    && let Some(ty) = &context.self_ty =>
            {
                return Ok(ty.clone());
            }
            [word, member]
                if word == "Self"
                    && member == "Output"
                    && let Some(ty) = &context.output =>
            {
                return Ok(ty.clone());
            }
            _ => {}
        }
        let word = words[length - 1].as_str();
        let one = |name: &str| [GenericParam { name: name.into(), bound: Bound::ANY, constant: None, default: None }];
        let (kind, params): (_, Rc<[_]>) = match self.items.resolve(context.scope, words) {
            Some(Def::Struct(id)) => (Kind::Struct(id), self.structure(id, span)?.generics.clone()),
            Some(Def::Enum(id)) => (self.enumeration(id, span).map(|_| Kind::Enum(id))?, Rc::default()),
            Some(Def::Alias(item, scope)) => {
                let (inner, ty) = self.memo(
                    |front| &mut front.aliases,
                    std::ptr::from_ref(item),
                    span,
                    |front| {
                        let inner = front.with_generics(Context::of(scope), &item.generics)?;
                        Ok((inner.clone(), front.closed_ty(&inner, &item.ty)?))
                    },
                )?;
                return Ok(ty.substitute(&self.generic_arguments(context, last, &inner.generics, hole)?));
            }
            Some(def @ (Def::Unsupported(_) | Def::Duplicate)) => return Err(refused(&def, word, span)),
            _ if let Some(ty) = Type::from_name(word) => (Kind::Scalar(ty), Rc::default()),
            _ => match word {
                "Option" => (Kind::Option, one("T").into()),
                "Vec" => (Kind::Vec, one("T").into()),
                "Range" | "RangeInclusive" => (Kind::Range { inclusive: word != "Range" }, one("T").into()),
                "Iter" if self.items.is_library(context.scope) => (Kind::Iter, one("T").into()),
                "String" | "str" | "char" => return Err(no_strings(span)),
                "isize" | "i128" | "u128" => {
                    return Err(unsupported(span, &format!("`{word}`"), "use `i32`, `i64` or `u64`"));
                }
                "Box" | "HashMap" | "HashSet" | "BTreeMap" | "VecDeque" | "BinaryHeap" | "Rc" | "Arc" => {
                    return Err(unsupported(span, &format!("`{word}`"), "use an array, or pass a slice"));
                }
                _ => {
                    let known = self.items.names(context.scope, &words[..length - 1]);
                    return Err(Diagnostic::new(Code::UnknownName, span, format!("cannot find the type `{word}`"))
                        .help("a kernel sees only its own file and the prelude")
                        .suggest(word, known.into_iter().chain(Type::ALL.map(Type::name)))
                        .into());
                }
            },
        };
        Ok(Ty::new(kind, self.generic_arguments(context, last, &params, hole)?))
    }

    pub(super) fn generic_arguments(
        &mut self,
        context: &Context,
        segment: &syn::PathSegment,
        params: &[GenericParam],
        hole: Hole,
    ) -> Result<Vec<Ty>> {
        let mut given = Vec::new();
        if let syn::PathArguments::AngleBracketed(list) = &segment.arguments {
            given.extend(list.args.iter().filter(|arg| !matches!(arg, syn::GenericArgument::Lifetime(_))));
        }
        let span = self.span(context.scope, segment);
        let miscounted = || {
            let message = format!("`{}` takes {} generic argument(s)", segment.ident, params.len());
            let names: Vec<_> = params.iter().map(|param| param.name.as_str()).collect();
            Diagnostic::new(Code::Arguments, span, message).help(format!("its parameters are <{}>", names.join(", ")))
        };
        if given.len() > params.len() {
            return Err(miscounted().into());
        }
        let mut args = Vec::new();
        for (position, param) in params.iter().enumerate() {
            args.push(match (given.get(position), param.constant) {
                (Some(syn::GenericArgument::Const(expr)), Some(ty)) => self.const_argument(context, expr, ty, hole)?,
                (Some(syn::GenericArgument::Type(syn::Type::Path(named))), Some(ty)) => {
                    let path = syn::ExprPath { attrs: Vec::new(), qself: None, path: named.path.clone() };
                    self.const_argument(context, &syn::Expr::Path(path), ty, hole)?
                }
                (Some(syn::GenericArgument::Type(ty @ syn::Type::Infer(_))), _)
                | (Some(syn::GenericArgument::Type(ty)), None) => self.ty(context, ty, hole)?,
                (Some(_), _) => return Err(miscounted().into()),
                (None, _) => {
                    hole().or_else(|| Some(param.default.as_ref()?.substitute(&args))).ok_or_else(miscounted)?
                }
            });
        }
        Ok(args)
    }

    fn with_generics(&mut self, mut context: Context, generics: &syn::Generics) -> Result<Context> {
        let mut params = context.generics.to_vec();
        for param in &generics.params {
            context.generics = params.as_slice().into();
            params.push(match param {
                syn::GenericParam::Lifetime(_) => continue,
                syn::GenericParam::Type(param) => {
                    let mut bounds: Vec<_> = param.bounds.iter().collect();
                    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
                        if let syn::WherePredicate::Type(predicate) = predicate
                            && matches!(&predicate.bounded_ty, syn::Type::Path(ty) if ty.path.is_ident(&param.ident))
                        {
                            bounds.extend(&predicate.bounds);
                        }
                    }
                    let default = param.default.as_ref().map(|(_, ty)| self.closed_ty(&context, ty)).transpose()?;
                    let bound = self.bound(context.scope, &bounds)?;
                    GenericParam { name: name(&param.ident), bound, constant: None, default }
                }
                syn::GenericParam::Const(param) => {
                    let ty = self.closed_ty(&context, &param.ty)?.scalar().filter(|ty| !ty.is_float());
                    let span = self.span(context.scope, &param.ty);
                    let ty = ty.ok_or_else(|| unsupported(span, "this const parameter", "use an integer type"))?;
                    GenericParam { name: name(&param.ident), bound: Bound::ANY, constant: Some(ty), default: None }
                }
            });
        }
        Ok(Context { generics: params.into(), ..context })
    }

    fn bound(&self, scope: ScopeId, bounds: &[&syn::TypeParamBound]) -> Result<Bound> {
        let mut all = Bound::ANY;
        let mut foreign = None;
        let named = if self.items.is_library(scope) { &Bound::NAMED[..] } else { &Bound::NAMED[..3] };
        for bound in bounds {
            let syn::TypeParamBound::Trait(bound) = bound else { continue };
            match segments(&bound.path).last().map_or("", String::as_str) {
                "Copy" | "Clone" => all = all.and(Bound::COPY),
                word if let Some(row) = named.iter().find(|row| row.0 == word) => all = all.and(row.1),
                _ => foreign = Some(self.span(scope, bound)),
            }
        }
        match foreign {
            Some(span) if !all.within(Bound::NUMBER) => {
                Err(unsupported(span, "this bound", "use the prelude's `Number`, `Integer` or `Float`"))
            }
            _ => Ok(all),
        }
    }

    /// The context inside an item, which its `impl` block may add to.
    pub(super) fn context(&mut self, scope: ScopeId, owner: Option<usize>) -> Result<Context> {
        let Some(id) = owner else { return Ok(Context::of(scope)) };
        let item = self.items.impls[id].syntax;
        self.memo(
            |front| &mut front.impls,
            id,
            self.span(scope, &item.impl_token),
            |front| {
                let mut context = front.with_generics(Context::of(scope), &item.generics)?;
                context.self_ty = Some(front.closed_ty(&context, &item.self_ty)?);
                for member in &item.items {
                    if let syn::ImplItem::Type(member) = member {
                        context.output = Some(front.closed_ty(&context, &member.ty)?);
                    }
                }
                Ok(context)
            },
        )
    }

    pub(super) fn signature(&mut self, id: usize, used_at: Span) -> Result<Rc<Signature>> {
        self.memo(
            |front| &mut front.signatures,
            id,
            used_at,
            |front| {
                let item = front.items.functions[id];
                let syntax = item.syntax.signature;
                let span = front.span(item.scope, &syntax.ident);
                if syntax.asyncness.is_some() || matches!(syntax.safety, syn::Safety::Unsafe(_)) {
                    return Err(unsupported(span, "`async` or `unsafe` functions", "make it a plain `fn`"));
                }
                if attribute(item.syntax.attributes, "cfg").is_some() {
                    return Err(unsupported(span, "an item under `#[cfg]`", "remove the attribute"));
                }
                let outer = front.context(item.scope, item.owner)?;
                let context = front.with_generics(outer, &syntax.generics)?;
                let mut params = Vec::new();
                for input in &syntax.inputs {
                    params.push(match (input, context.self_ty.clone()) {
                        (syn::FnArg::Typed(param), _) => front.closed_ty(&context, &param.ty)?,
                        (syn::FnArg::Receiver(receiver), Some(ty)) => match &receiver.kind {
                            syn::ReceiverKind::Reference(.., mutable) => {
                                ty.wrapped(Kind::Ref { mutable: mutable.is_some() })
                            }
                            syn::ReceiverKind::Typed(_, ty) => front.closed_ty(&context, ty)?,
                            _ => ty,
                        },
                        _ => return Err(unsupported(span, "`self` outside an `impl` block", "name the parameter")),
                    });
                }
                let result = match &syntax.output {
                    syn::ReturnType::Default => Ty::unit(),
                    syn::ReturnType::Type(_, ty) => front.closed_ty(&context, ty)?,
                };
                Ok(Rc::new(Signature { context, params, result }))
            },
        )
    }

    pub(super) fn structure(&mut self, id: usize, used_at: Span) -> Result<Rc<Struct>> {
        self.memo(
            |front| &mut front.structs,
            id,
            used_at,
            |front| {
                let item = front.items.structs[id];
                front.require_copy(item.scope, &item.syntax.attrs, &item.syntax.ident)?;
                let context = front.with_generics(Context::of(item.scope), &item.syntax.generics)?;
                let mut fields = Vec::new();
                for (position, field) in item.syntax.fields.iter().enumerate() {
                    let label = field.ident.as_ref().map_or(position.to_string(), name);
                    fields.push((label, front.closed_ty(&context, &field.ty)?));
                }
                Ok(Rc::new(Struct { generics: context.generics, fields }))
            },
        )
    }

    pub(super) fn enumeration(&mut self, id: usize, used_at: Span) -> Result<Rc<Enum>> {
        self.memo(
            |front| &mut front.enums,
            id,
            used_at,
            |front| {
                let item = front.items.enums[id];
                front.require_copy(item.scope, &item.syntax.attrs, &item.syntax.ident)?;
                let words = attribute_words(&item.syntax.attrs, "repr");
                let repr = words.iter().find_map(|word| Type::from_name(word)).filter(|ty| ty.is_integer());
                let repr = repr.unwrap_or(Type::I32);
                let mut discriminants = Vec::new();
                for variant in &item.syntax.variants {
                    let span = front.span(item.scope, variant);
                    if !variant.fields.is_empty() {
                        return Err(unsupported(
                            span,
                            "an enum with fields",
                            "use a struct with a fieldless enum as its tag",
                        ));
                    }
                    let value = match &variant.discriminant {
                        Some((_, expr)) => repr.integer(front.scalar_constant(&Context::of(item.scope), expr, repr)?),
                        None => discriminants.last().map_or(0, |last| last + 1),
                    };
                    if !repr.holds(value) || discriminants.contains(&value) {
                        let message = format!("the discriminant {value} is taken, or does not fit `{repr}`");
                        return Err(Diagnostic::new(Code::Constant, span, message).help("give it another").into());
                    }
                    discriminants.push(value);
                }
                Ok(Rc::new(Enum { repr, discriminants }))
            },
        )
    }

    fn require_copy(&self, scope: ScopeId, attributes: &[syn::Attribute], ident: &syn::Ident) -> Result<()> {
        if Items::derives(attributes, "Copy") {
            return Ok(());
        }
        let what = format!("`{ident}`, which is not `Copy`");
        Err(unsupported(self.span(scope, ident), &what, "put `#[derive(Clone, Copy)]` above it"))
    }

    /// The types of a tuple's, struct's, `Option`'s or range's parts; of an array's, just one.
    pub(super) fn parts(&mut self, ty: &Ty) -> Result<Vec<Ty>> {
        Ok(match ty.kind {
            Kind::Struct(id) => {
                self.structure(id, Span::default())?.fields.iter().map(|field| field.1.substitute(&ty.args)).collect()
            }
            Kind::Option => vec![Type::Bool.into(), ty.inner().clone()],
            Kind::Range { .. } => vec![ty.inner().clone(); 2],
            Kind::Array => vec![ty.inner().clone()],
            _ => ty.args.to_vec(),
        })
    }

    pub(super) fn is_half(&self, ty: &Ty) -> bool {
        let Kind::Struct(id) = ty.kind else { return false };
        self.items.structs[id].syntax.ident == "f16" && self.items.is_library(self.items.structs[id].scope)
    }

    /// A reference lies in memory as an index, and a length if it is to a slice.
    pub(super) fn layout(&mut self, ty: &Ty, span: Span) -> Result<Rc<Layout>> {
        self.memo(
            |front| &mut front.layouts,
            ty.clone(),
            span,
            |front| {
                let layout = match ty.kind {
                    Kind::Scalar(ty) => Layout::scalar(ty),
                    Kind::Enum(id) => {
                        let enumeration = front.enumeration(id, span)?;
                        let variants = enumeration.discriminants.iter().map(|value| *value as u64).collect();
                        Layout { variants, ..Layout::scalar(enumeration.repr) }
                    }
                    _ if front.is_half(ty) => Layout::half(),
                    Kind::Ref { .. } => Layout::array(Layout::scalar(Type::Usize), 2),
                    Kind::Array if let Some(length) = ty.length() => {
                        Layout::array((*front.layout(ty.inner(), span)?).clone(), length as u32)
                    }
                    Kind::Tuple | Kind::Struct(_) | Kind::Option | Kind::Range { .. } | Kind::Never => {
                        let parts = front.parts(ty)?.into_iter().map(|part| Ok((*front.layout(&part, span)?).clone()));
                        Layout::fields(parts.collect::<Result<Vec<_>>>()?)
                    }
                    Kind::Vec => {
                        let help = "give each `vec!` a `let` of its own, and exchange two with `std::mem::swap`";
                        return Err(unsupported(span, "a `Vec` that is assigned, nested or chosen at run time", help));
                    }
                    Kind::Iter => {
                        let help = "write the iterator in the head of a `for` loop";
                        return Err(unsupported(span, "an iterator that changes or is chosen at run time", help));
                    }
                    _ => return Err(unsupported(span, "a slice by value", "put `&` before it")),
                };
                if u64::from(layout.size) > limits::TYPE_BYTES || layout.nodes() > 10 * limits::TYPE_NODES {
                    let message = format!("this type is larger than the limit of {} MiB", limits::TYPE_BYTES >> 20);
                    return Err(Diagnostic::new(Code::Limit, span, message).help("pass large data as a slice").into());
                }
                Ok(Rc::new(layout))
            },
        )
    }

    /// The type as the user would write it.
    pub(super) fn show(&self, ty: &Ty, generics: &[GenericParam]) -> String {
        let args: Vec<_> = ty.args.iter().map(|arg| self.show(arg, generics)).collect();
        let applied = |name: &dyn ToString| match &args[..] {
            [] => name.to_string(),
            _ => format!("{}<{}>", name.to_string(), args.join(", ")),
        };
        match ty.kind {
            Kind::Scalar(ty) => ty.to_string(),
            Kind::Tuple => format!("({}{})", args.join(", "), if args.len() == 1 { "," } else { "" }),
            Kind::Array | Kind::Slice => format!("[{}]", args.join("; ")),
            Kind::Ref { mutable } => format!("&{}{}", if mutable { "mut " } else { "" }, args[0]),
            Kind::Struct(id) => applied(&self.items.structs[id].syntax.ident),
            Kind::Enum(id) => applied(&self.items.enums[id].syntax.ident),
            Kind::Option => applied(&"Option"),
            Kind::Vec => applied(&"Vec"),
            Kind::Range { inclusive } => applied(&if inclusive { "RangeInclusive" } else { "Range" }),
            Kind::Iter => format!("impl Iterator<Item = {}>", args[0]),
            Kind::Const(bits) => bits.to_string(),
            Kind::Param(position) => generics.get(position).map_or("_".into(), |param| param.name.clone()),
            Kind::Var(_) => "_".into(),
            Kind::Never => "!".into(),
        }
    }
}

pub fn needs_type(span: Span) -> Error {
    Diagnostic::new(Code::NeedsAnnotation, span, "the type must be known at this point")
        .help("annotate it, as in `let x: f32 = …` or `1.0_f32`")
        .into()
}

pub fn type_too_complex(span: Span) -> Error {
    let message = format!("this type has more than the limit of {} parts", limits::TYPE_NODES);
    Diagnostic::new(Code::Limit, span, message).help("use arrays in place of nested tuples").into()
}

pub fn no_strings(span: Span) -> Error {
    unsupported(span, "strings or `char`", "pass text as `&[u8]`, and compare it with byte literals such as `b'a'`")
}

/// The error for reaching an item that cannot be used.
pub fn refused(def: &Def, name: &str, span: Span) -> Error {
    match def {
        Def::Unsupported(what) => {
            unsupported(span, &format!("`{name}`, which is {what}"), "use functions and constants of this file")
        }
        Def::Duplicate => Diagnostic::new(Code::Duplicate, span, format!("`{name}` is defined more than once"))
            .help("rename or remove one of the definitions")
            .into(),
        _ => Diagnostic::new(Code::UnknownName, span, format!("`{name}` is not a value"))
            .help("name a variable or a constant, or call a function")
            .into(),
    }
}
