//! Types as they are written.

use super::*;
use crate::front::infer::Inference;
use crate::front::parse::name;

/// What stands for a type that is left out.
pub enum Holes<'h> {
    Refused,
    Inferred(&'h mut Inference),
}

type TypeOfImplTrait<'r> = &'r dyn Fn(&syn::TypeImplTrait) -> Option<Ty>;

pub struct Reader<'r> {
    pub front: &'r Front,
    pub context: &'r Context,
    pub holes: Holes<'r>,
    /// Only where one may stand.
    pub impl_trait: Option<TypeOfImplTrait<'r>>,
}

impl Front {
    pub fn reader<'r>(&'r self, context: &'r Context) -> Reader<'r> {
        Reader { front: self, context, holes: Holes::Refused, impl_trait: None }
    }
}

/// The arguments in a segment's angle brackets that stand for parameters.
fn positional(segment: Option<&syn::PathSegment>) -> Vec<&syn::GenericArgument> {
    let Some(syn::PathArguments::AngleBracketed(list)) = segment.map(|segment| &segment.arguments) else {
        return Vec::new();
    };
    list.args
        .iter()
        .filter(|arg| matches!(arg, syn::GenericArgument::Type(_) | syn::GenericArgument::Const(_)))
        .collect()
}

impl Reader<'_> {
    pub fn span(&self, syntax: &impl syn::spanned::Spanned) -> Span {
        self.front.span(self.context.scope, syntax)
    }

    fn hole(&mut self, possible: Scalars) -> Option<Ty> {
        if let Holes::Inferred(inference) = &mut self.holes { Some(inference.fresh_among(possible)) } else { None }
    }

    pub fn ty(&mut self, syntax: &syn::Type) -> Result<Ty> {
        let refuse = |this: &Self, what, help| Err(unsupported(this.span(syntax), what, help));
        let ty = match syntax {
            syn::Type::Paren(inner) => self.ty(&inner.elem)?,
            syn::Type::Group(inner) => self.ty(&inner.elem)?,
            syn::Type::Never(_) => Kind::Never.into(),
            syn::Type::Infer(_) => self.hole(Scalars::ANY_TYPE).ok_or_else(|| needs_type(self.span(syntax)))?,
            syn::Type::Slice(slice) => self.ty(&slice.elem)?.wrapped(Kind::Slice),
            syn::Type::Reference(to) => self.ty(&to.elem)?.borrowed(to.mutability.is_some()),
            syn::Type::Array(array) => {
                Ty::new(Kind::Array, [self.ty(&array.elem)?, self.constant(&array.len, Scalar::Usize)?])
            }
            syn::Type::Tuple(tuple) => self.tuple(&tuple.elems)?,
            syn::Type::FnPtr(pointer) => Ty::new(
                Kind::Pointer,
                [self.tuple(pointer.inputs.iter().map(|input| &input.ty))?, self.result(&pointer.output)?],
            ),
            syn::Type::Path(path) => self.path(path.qself.as_ref(), &path.path, path.path.segments.len(), false)?,
            syn::Type::ImplTrait(bounds) if let Some(ty) = self.impl_trait.and_then(|find| find(bounds)) => ty,
            syn::Type::ImplTrait(_) => return refuse(self, "`impl Trait` here", "write a generic parameter"),
            syn::Type::Ptr(_) => return refuse(self, "raw pointers", "use a slice and an index"),
            syn::Type::TraitObject(_) => return refuse(self, "`dyn`", "take `impl Trait`, or choose with an enum"),
            _ => return refuse(self, "this type", "use numbers, arrays, tuples, structs, enums and slices"),
        };
        if ty.nodes() > limits::TYPE_NODES {
            return Err(type_too_complex(self.span(syntax)));
        }
        Ok(ty)
    }

    pub fn tuple<'t>(&mut self, parts: impl IntoIterator<Item = &'t syn::Type>) -> Result<Ty> {
        Ok(Ty { kind: Kind::Tuple, args: parts.into_iter().map(|part| self.ty(part)).collect::<Result<_>>()? })
    }

    pub fn result(&mut self, syntax: &syn::ReturnType) -> Result<Ty> {
        if let syn::ReturnType::Type(_, ty) = syntax { self.ty(ty) } else { Ok(Ty::unit()) }
    }

    /// The type that the first `length` segments of a path name. With `infers`, as in an expression, arguments that are
    /// left out are inferred; otherwise they take their defaults.
    pub fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, length: usize, infers: bool) -> Result<Ty> {
        let (mut ty, used) = match qself {
            Some(qself) if qself.position > 0 => {
                let self_ty = self.ty(&qself.ty)?;
                let bound = self.trait_ref(self_ty, path, qself.position, false)?;
                let segment = &path.segments[qself.position];
                let found = self.front.associated_type(&bound, &name(&segment.ident))?;
                (found.ok_or_else(|| self.no_associated_type(segment))?, qself.position + 1)
            }
            Some(qself) => (self.ty(&qself.ty)?, 0),
            None => self.named(path, length, infers)?,
        };
        for (position, segment) in path.segments.iter().enumerate().take(length).skip(used) {
            let word = name(&segment.ident);
            let own_trait =
                self.context.own_trait.as_ref().filter(|_| position == 1 && path.segments[0].ident == "Self");
            let found = own_trait.map_or(Ok(None), |own| self.front.associated_type(own, &word))?;
            let found = if found.is_some() { found } else { self.shorthand(&ty, &word)? };
            ty = found.ok_or_else(|| self.no_associated_type(segment))?;
        }
        Ok(ty)
    }

    fn no_associated_type(&self, segment: &syn::PathSegment) -> Error {
        let word = name(&segment.ident);
        Diagnostic::new(
            Code::UnknownName,
            self.span(&segment.ident),
            format!("cannot find the associated type `{word}`"),
        )
        .help(format!("bound the parameter by the trait that has it, or write `<Type as Trait>::{word}`"))
        .into()
    }

    /// `Self`, or a generic parameter.
    pub fn local_type(&self, path: &syn::Path) -> Option<Ty> {
        let word = name(&path.segments.first().filter(|_| path.leading_colon.is_none())?.ident);
        match self.context.generic(&self.front.items, &word, Namespace::Type) {
            Some(position) => Some(Kind::Param(position).into()),
            None => self.context.self_ty.clone().filter(|_| word == "Self"),
        }
    }

    pub fn prefix(&self, path: &syn::Path, length: usize) -> Path {
        let last = &path.segments[length - 1].ident;
        let mut prefix = Path::of(path, self.span(&path.segments[0].ident).to(self.span(last)));
        prefix.words.truncate(length);
        prefix
    }

    /// Also gives how many segments it took.
    fn named(&mut self, path: &syn::Path, length: usize, infers: bool) -> Result<(Ty, usize)> {
        if let Some(ty) = self.local_type(path) {
            return Ok((ty, 1));
        }
        let prefix = self.prefix(path, length);
        let Resolved { mut def, length } = self.front.items.resolve(self.context.scope, &prefix, Namespace::Type)?;
        if let (Def::Module(_), [word]) = (def, &prefix.words[..]) {
            def = primitive(word).unwrap_or(def);
        }
        let segment = Some(&path.segments[length - 1]);
        let ty = match def {
            Def::Adt(id) => self.adt(id, segment, infers)?,
            Def::Alias(id) => {
                let (context, ty) = self.front.alias(id, prefix.span)?;
                ty.substitute(&self.arguments(segment, &context.generics, Vec::new(), infers)?)
            }
            Def::Primitive(kind) => {
                let params = Vec::from_iter((kind == Kind::Vec).then(|| GenericParam::named("T".into())));
                Ty::new(kind, self.arguments(segment, &params, Vec::new(), infers)?)
            }
            Def::Trait(_) => return Err(unsupported(prefix.span, "a trait as a type", "take `impl Trait`")),
            _ => {
                let message = format!("`{}` is not a type", prefix.words[length - 1]);
                return Err(Diagnostic::new(Code::UnknownName, prefix.span, message).help("name a type").into());
            }
        };
        Ok((ty, length))
    }

    pub fn adt(&mut self, id: AdtId, segment: Option<&syn::PathSegment>, infers: bool) -> Result<Ty> {
        let params = self.front.adt_context(id)?.generics;
        Ok(Ty::new(Kind::Adt(id), self.arguments(segment, &params, Vec::new(), infers)?))
    }

    /// Adds to the `known` arguments those for the remaining parameters.
    pub fn arguments(
        &mut self,
        segment: Option<&syn::PathSegment>,
        params: &[GenericParam],
        mut known: Vec<Ty>,
        infers: bool,
    ) -> Result<Vec<Ty>> {
        let params = &params[known.len()..];
        let given = positional(segment);
        let written = || params.iter().filter(|param| !param.is_implicit);
        let miscounted = |this: &Self| {
            let names: Vec<_> = written().map(|param| param.name.as_str()).collect();
            let span = segment.map_or(Span::default(), |segment| this.span(segment));
            let error =
                Diagnostic::new(Code::Arguments, span, format!("this takes {} generic argument(s)", names.len()));
            Error::from(error.help(format!("its parameters are <{}>", names.join(", "))))
        };
        if given.len() > written().count() {
            return Err(miscounted(self));
        }
        for (position, param) in params.iter().enumerate() {
            let arg = match (given.get(position), param.constant) {
                (Some(syn::GenericArgument::Const(expr)), Some(ty)) => self.constant(expr, ty)?,
                (Some(syn::GenericArgument::Type(syn::Type::Path(named))), Some(ty)) => {
                    let path = syn::ExprPath { attrs: Vec::new(), qself: None, path: named.path.clone() };
                    self.constant(&syn::Expr::Path(path), ty)?
                }
                (Some(syn::GenericArgument::Type(ty @ syn::Type::Infer(_))), _)
                | (Some(syn::GenericArgument::Type(ty)), None) => self.ty(ty)?,
                (Some(_), _) => return Err(miscounted(self)),
                (None, _) if param.is_implicit || infers && given.is_empty() => {
                    self.hole(param.possible).ok_or_else(|| miscounted(self))?
                }
                (None, _) => param.default.as_ref().ok_or_else(|| miscounted(self))?.substitute(&known),
            };
            known.push(arg);
        }
        Ok(known)
    }

    /// An array's length or a const generic argument.
    pub fn constant(&mut self, expr: &syn::Expr, ty: Scalar) -> Result<Ty> {
        let generic =
            |path: &syn::Path| self.context.generic(&self.front.items, &name(path.get_ident()?), Namespace::Value);
        match expr {
            syn::Expr::Infer(_) => self.hole(Scalars::ANY_TYPE).ok_or_else(|| needs_type(self.span(expr))),
            syn::Expr::Group(inner) => self.constant(&inner.expr, ty),
            syn::Expr::Block(block) if let [syn::Stmt::Expr(inner, None)] = &block.block.stmts[..] => {
                self.constant(inner, ty)
            }
            syn::Expr::Path(path)
                if let Some(position) = generic(&path.path)
                    && self.context.generics[position].constant == Some(ty) =>
            {
                Ok(Kind::Param(position).into())
            }
            _ => Ok(Kind::Const(self.front.scalar_constant(self.context, expr, ty)?).into()),
        }
    }
}
