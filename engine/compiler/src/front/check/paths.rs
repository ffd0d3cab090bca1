//! What a path in an expression or a pattern names.

use super::methods::Member;
use super::*;

pub(super) enum Named {
    Value(ExprKind, Ty),
    Function(FunctionId, List),
    /// A struct, or a variant of an enum, with its type.
    Variant(Ty, usize),
}

impl Checker<'_> {
    pub(super) fn path_value(&mut self, syntax: &syn::ExprPath, span: Span) -> Checked {
        let named = self.resolve(syntax.qself.as_ref(), &syntax.path, span)?;
        self.value_of(named, span)
    }

    pub(super) fn value_of(&mut self, named: Named, span: Span) -> Checked {
        let empty = ExprKind::Aggregate(Vec::new());
        Ok(match named {
            Named::Value(kind, ty) => (kind, ty),
            Named::Function(id, args) => (empty, Ty { kind: Kind::Function(id), args }),
            Named::Variant(ty, variant) => match (ty.kind, self.variant_item(&ty, variant).style) {
                (Kind::Adt(id), Style::Tuple) => (empty, Ty { kind: Kind::Constructor(id, variant), ..ty }),
                (_, Style::Unit) => (self.construction(&ty, variant, Vec::new()), ty),
                _ => {
                    let message = format!("`{}` has named fields", self.variant_item(&ty, variant).name);
                    return Err(Diagnostic::new(Code::TypeMismatch, span, message)
                        .help("give them between braces")
                        .into());
                }
            },
        })
    }

    pub(super) fn resolve(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, span: Span) -> Result<Named> {
        let length = path.segments.len();
        let last = &path.segments[length - 1];
        let name = parse::name(&last.ident);
        if let Some(qself) = qself.filter(|qself| qself.position > 0 && qself.position + 1 == length) {
            let self_ty = self.ty(&qself.ty)?;
            return self.trait_item(self_ty, path, span);
        }
        if qself.is_none() && length == 1 && path.leading_colon.is_none() {
            if let Some(local) = self.find_local(&parse::marked_name(&last.ident)) {
                let expr = self.read_local(local?, span)?;
                return Ok(Named::Value(expr.kind, expr.ty));
            }
            if let Some(position) = self.context.generic(&self.front.items, &name, Namespace::Value)
                && let Some(ty) = self.context.generics[position].constant
            {
                return Ok(Named::Value(ExprKind::ConstParam(position), ty.into()));
            }
            if name == "Self" {
                let (ty, variant) = self.variant_path(None, path, span)?;
                (0..self.variant_item(&ty, variant).fields.len())
                    .try_for_each(|field| self.field_of(&ty, variant, field, span).map(drop))?;
                return Ok(Named::Variant(ty, variant));
            }
        }
        if qself.is_none() && (length == 1 || self.reader().local_type(path).is_none()) {
            let whole = Path::of(path, span);
            let found = self.front.items.try_resolve(self.context.scope, &whole, Namespace::Value)?;
            match found.ok_or_else(|| self.unknown(&whole))? {
                Resolved { def, length: used } if used == length => return self.item(def, path, span),
                Resolved { def: Def::Trait(_), length: used } if used + 1 == length => {
                    let self_ty = self.fresh();
                    return self.trait_item(self_ty, path, span);
                }
                _ => {}
            }
        }
        let ty = self.owner_type(qself, path, span)?;
        if let Kind::Adt(id) = ty.kind
            && let Some(Def::Variant(_, variant)) = self.front.items.variant_named(id, &name)
        {
            return self.variant(ty, variant, span);
        }
        let member = self.associated_item(&ty, &name, self.span(&last.ident))?;
        self.member_item(member, Some(last), span)
    }

    /// The type that all but the last segment name.
    fn owner_type(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, span: Span) -> Result<Ty> {
        let ty = self.reader().path(qself, path, path.segments.len() - 1, true)?;
        let ty = self.normal(&ty, span)?;
        self.defer(span, Deferred::Known(ty.clone()));
        self.settled(&ty)
    }

    fn item(&mut self, def: Def, path: &syn::Path, span: Span) -> Result<Named> {
        let segment = |back: usize| path.segments.iter().rev().nth(back);
        match def {
            Def::Function(_) | Def::Const(_) => {
                self.member_item(Member { def, generics: Vec::new() }, segment(0), span)
            }
            Def::Adt(id) => self.reader().adt(id, segment(0), true).and_then(|ty| self.variant(ty, 0, span)),
            Def::Variant(id, variant) => {
                // The arguments stand either after the enum or after the variant.
                let with_arguments = segment(0).filter(|last| !last.arguments.is_none()).or(segment(1));
                let ty = self.reader().adt(id, with_arguments, true)?;
                self.variant(ty, variant, span)
            }
            _ => Err(Diagnostic::new(Code::UnknownName, span, "this is not a value")
                .help("name a variable or a constant, or call a function")
                .into()),
        }
    }

    fn variant(&mut self, ty: Ty, variant: usize, span: Span) -> Result<Named> {
        let Kind::Adt(id) = ty.kind else { unreachable!("only structs and enums have variants") };
        let ty = self.normal(&ty, span)?;
        self.require_all(
            span,
            self.front.shape(id)?.predicates.iter().map(|predicate| predicate.substitute(&ty.args)).collect(),
        )?;
        self.defer(span, Deferred::Known(ty.clone()));
        Ok(Named::Variant(ty, variant))
    }

    /// `Trait::name`, for a type.
    fn trait_item(&mut self, self_ty: Ty, path: &syn::Path, span: Span) -> Result<Named> {
        let last = path.segments.last().expect("a path has a segment");
        let name = parse::name(&last.ident);
        let bound = self.reader().trait_ref(self_ty, path, path.segments.len() - 1, true)?;
        let items = &self.front.items;
        let is_visible =
            |def: &Def| items.head(*def).is_some_and(|head| items.is_visible(head.visibility, self.context.scope));
        let Some(def) = items.named(&items[bound.id].members, &name, Namespace::Value).filter(is_visible) else {
            let message = format!("the trait `{}` has no `{name}`", items[bound.id].head.name);
            return Err(Diagnostic::new(Code::NoSuchMember, span, message)
                .help("name the trait that declares it")
                .into());
        };
        let generics = bound.args.iter().map(|ty| self.normal(ty, span)).collect::<Result<Vec<_>>>()?;
        let head = items.head(def).expect("members have heads");
        self.require_all(
            span,
            self.front.owner_predicates(head)?.iter().map(|predicate| predicate.substitute(&generics)).collect(),
        )?;
        self.member_item(Member { def, generics }, Some(last), span)
    }

    /// Gives a function its own generic arguments, from the segment that names it.
    pub(super) fn member_item(
        &mut self,
        Member { def, generics }: Member,
        segment: Option<&syn::PathSegment>,
        span: Span,
    ) -> Result<Named> {
        let (named, generics) = match def {
            Def::Const(id) => {
                let ty = self.normal(&self.front.constant_type(id)?.1.substitute(&generics), span)?;
                (Named::Value(ExprKind::Const(id, generics.iter().cloned().collect()), ty), generics)
            }
            Def::Function(id) => {
                self.require_available(id, span)?;
                let signature = self.front.signature(id, span)?;
                let generics = self.reader().arguments(segment, &signature.context.generics, generics, true)?;
                let generics = generics.iter().map(|ty| self.normal(ty, span)).collect::<Result<Vec<_>>>()?;
                let own = &signature.predicates[signature.inherited_predicates..];
                self.require_all(span, own.iter().map(|predicate| predicate.substitute(&generics)).collect())?;
                self.called.push(id);
                (Named::Function(id, generics.iter().cloned().collect()), generics)
            }
            _ => unreachable!("members are functions and constants"),
        };
        generics.into_iter().for_each(|ty| self.defer(span, Deferred::Known(ty)));
        Ok(named)
    }

    /// The library also declares what `std` has and a kernel cannot, so that no other item of that name is taken for it.
    fn require_available(&self, id: FunctionId, span: Span) -> Result<()> {
        let item = &self.front.items[id];
        match parse::attribute_text(&item.attributes, "unavailable")
            .filter(|_| self.front.items.is_library(item.head.scope))
        {
            Some(help) => Err(unsupported(span, &format!("`{}`", item.head.name), &help)),
            None => Ok(()),
        }
    }

    /// What stands before the braces of a struct's literal or pattern.
    pub(super) fn variant_path(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        span: Span,
    ) -> Result<(Ty, usize)> {
        let length = path.segments.len();
        let mut named = None;
        if qself.is_none() && self.reader().local_type(path).is_none() {
            let found = self.front.items.resolve(self.context.scope, &Path::of(path, span), Namespace::Type)?;
            if let (Def::Variant(..), true) = (found.def, found.length == length) {
                named = Some(self.item(found.def, path, span)?);
            }
        }
        if named.is_none()
            && length > 1
            && let Ok(ty @ Ty { kind: Kind::Adt(id), .. }) = self.reader().path(qself, path, length - 1, true)
            && let Some(Def::Variant(_, variant)) =
                self.front.items.variant_named(id, &parse::name(&path.segments[length - 1].ident))
        {
            named = Some(self.variant(ty, variant, span)?);
        }
        if let Some(Named::Variant(ty, variant)) = named {
            return Ok((ty, variant));
        }
        let ty = self.reader().path(qself, path, length, true)?;
        let ty = self.normal(&ty, span).and_then(|ty| self.settled(&ty))?;
        if !matches!(ty.kind, Kind::Adt(id) if !self.front.items[id].is_enum) {
            let error = Diagnostic::new(Code::TypeMismatch, span, format!("`{}` is not a struct", self.show(&ty)));
            return Err(error.help("name a struct, or a variant of an enum").into());
        }
        self.variant(ty.clone(), 0, span).map(|_| (ty, 0))
    }

    fn unknown(&self, path: &Path) -> Error {
        let error = Diagnostic::new(Code::UnknownName, path.span, format!("cannot find `{}`", path.words.join("::")));
        let words: Vec<_> = path.words.iter().map(String::as_str).collect();
        let help = match words[..] {
            [name] if crate::ir::Calc::from_name(name).is_some() => format!("it is a method: `x.{name}(…)`"),
            [name @ ("PI" | "TAU" | "E" | "SQRT_2" | "LN_2")] => {
                format!("write `std::f32::consts::{name}`, or `std::f64::consts::{name}`")
            }
            ["atomic_sub"] => "`atomic_add` the negated value, which for unsigned `n` is `n.wrapping_neg()`".into(),
            [name] => {
                let known = self.front.items.names_around(self.context.scope).into_iter().chain(self.names.all());
                return error
                    .help("a kernel sees its own file and modules, and the prelude")
                    .suggest(name, known)
                    .into();
            }
            _ => return self.front.items.resolve(self.context.scope, path, Namespace::Value).err().unwrap_or_default(),
        };
        error.help(help).into()
    }
}
