//! Patterns, with Rust's default binding modes.

use super::paths::Named;
use super::*;
use syn::punctuated::Punctuated;

type Patterns = Punctuated<syn::Pat, syn::Token![,]>;

/// How a name binds: by value, or by a reference that is mutable or not.
type Mode = Option<bool>;

impl Checker<'_> {
    pub(super) fn irrefutable(&mut self, syntax: &syn::Pat, ty: &Ty, value: Option<&mut Expr>) -> Result<Pattern> {
        let pattern = match syntax {
            // Were a name that a broken import brings a constant, rustc would refuse the pattern.
            syn::Pat::Ident(binding) if self.constant_named(binding).is_err_and(|error| !error.is_ambiguity()) => {
                self.binding(binding, ty, None)?
            }
            _ => self.pattern(syntax, ty, value)?,
        };
        if !matches!(pattern.kind, PatternKind::Bind { rest: None, .. }) {
            self.defer(self.span(syntax), Deferred::Covers(ty.clone(), vec![exhaustive::Coverage::of(&pattern)]));
        }
        Ok(pattern)
    }

    pub(super) fn pattern(&mut self, syntax: &syn::Pat, ty: &Ty, value: Option<&mut Expr>) -> Result<Pattern> {
        let pattern = self.subpattern(syntax, ty, None)?;
        let locals = pattern.locals();
        if locals.len() > 1
            && locals.iter().map(|local| self.marked_name_of(*local)).collect::<BTreeSet<_>>().len() < locals.len()
        {
            let error = Diagnostic::new(Code::Duplicate, self.span(syntax), "a name is bound twice in this pattern");
            return Err(error.help("rename one").into());
        }
        if let Some(value) = value.filter(|_| self.borrows_mutably(&pattern)) {
            self.use_mutably(value, Usage::Changed)?;
        }
        Ok(pattern)
    }

    fn borrows_mutably(&self, pattern: &Pattern) -> bool {
        match &pattern.kind {
            PatternKind::Bind { local, by_ref: true, .. }
                if self.locals[*local].ty.kind == (Kind::Ref { mutable: true }) =>
            {
                true
            }
            PatternKind::Deref(_) => false,
            _ => pattern.children().into_iter().any(|child| self.borrows_mutably(child)),
        }
    }

    fn subpattern(&mut self, syntax: &syn::Pat, ty: &Ty, mode: Mode) -> Result<Pattern> {
        let span = self.span(syntax);
        let ty = self.settled(ty)?;
        let is_text =
            matches!(syntax, syn::Pat::Lit(syn::ExprLit { lit: syn::Lit::Str(_) | syn::Lit::ByteStr(_), .. }));
        let kind = match syntax {
            syn::Pat::Wild(_) => PatternKind::Wild,
            syn::Pat::Paren(inner) => return self.subpattern(&inner.pat, &ty, mode),
            syn::Pat::Ident(binding) if !self.constant_named(binding)? => return self.binding(binding, &ty, mode),
            syn::Pat::Or(cases) => self.alternatives(cases, &ty, mode, span)?,
            syn::Pat::Reference(reference) => {
                let pointee = self.fresh();
                self.unify(span, &ty, &pointee.clone().borrowed(reference.mutability.is_some()))?;
                PatternKind::Deref(self.subpattern(&reference.pat, &pointee, None)?.into())
            }
            _ if let Kind::Ref { mutable } = ty.kind
                && (!is_text || self.settled(ty.inner())?.is_reference()) =>
            {
                PatternKind::Deref(self.subpattern(syntax, ty.inner(), Some(mutable && mode != Some(false)))?.into())
            }
            syn::Pat::Tuple(tuple) => {
                if !tuple.elems.iter().any(is_rest) {
                    let parts: Vec<_> = tuple.elems.iter().map(|_| self.fresh()).collect();
                    self.unify(span, &ty, &Ty::new(Kind::Tuple, parts))?;
                }
                let whole = Some(self.known(&ty, span)?).filter(|ty| ty.kind == Kind::Tuple).unwrap_or(Ty::unit());
                PatternKind::Parts(self.positional(&tuple.elems, &whole, 0, whole.args.len(), mode, span)?)
            }
            syn::Pat::Slice(elements) => self.elements(&elements.elems, &ty, mode, span)?,
            syn::Pat::TupleStruct(tuple) => match self.resolve(tuple.qself.as_ref(), &tuple.path, span)? {
                Named::Variant(own, variant) if self.variant_item(&own, variant).style == Style::Tuple => {
                    self.unify(span, &ty, &own)?;
                    let parts = self.positional(
                        &tuple.elems,
                        &own,
                        variant,
                        self.variant_item(&own, variant).fields.len(),
                        mode,
                        span,
                    )?;
                    return Ok(self.variant_pattern(own, variant, parts));
                }
                _ => {
                    return Err(Diagnostic::new(Code::Pattern, span, "this is no tuple struct or variant")
                        .help("use a guard")
                        .into());
                }
            },
            syn::Pat::Struct(named) => return self.struct_pattern(named, &ty, mode, span),
            syn::Pat::Range(range) => {
                let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let ends = [
                    (Comparison::Ge, &range.start),
                    (if is_closed { Comparison::Le } else { Comparison::Lt }, &range.end),
                ];
                let ends = ends.into_iter().filter_map(|(comparison, end)| Some((comparison, end.as_ref()?)));
                let ends =
                    ends.map(|(comparison, end)| Ok((comparison, self.coerced(end, &ty)?))).collect::<Result<_>>()?;
                self.compared(ends, &ty)?
            }
            syn::Pat::Lit(literal) => {
                let value = self.coerced(&syn::Expr::Lit(literal.clone()), &ty)?;
                self.compared(vec![(Comparison::Eq, value)], &ty)?
            }
            syn::Pat::Path(path) => self.path_pattern(path.qself.as_ref(), &path.path, &ty, span)?,
            syn::Pat::Ident(constant) => self.path_pattern(None, &constant.ident.clone().into(), &ty, span)?,
            _ => {
                return Err(unsupported(
                    span,
                    "this kind of pattern",
                    "match on numbers, enums, tuples, slices and structs",
                ));
            }
        };
        Ok(Pattern { kind, ty })
    }

    pub(super) fn variant_pattern(&self, ty: Ty, variant: usize, parts: Vec<(usize, Pattern)>) -> Pattern {
        Pattern::new(
            if self.is_enum(&ty) { PatternKind::Variant(variant, parts) } else { PatternKind::Parts(parts) },
            ty,
        )
    }

    /// Whether a lone name stands for a constant, a variant or a struct, which no variable can hide.
    fn constant_named(&self, syntax: &syn::PatIdent) -> Result<bool> {
        let name = parse::name(&syntax.ident);
        let span = self.span(&syntax.ident);
        let is_item = match self.front.items.resolve_in_pattern(self.context.scope, &name, span)? {
            Some(Def::Const(_) | Def::Variant(..) | Def::Adt(_)) => true,
            _ => self.context.generic(&self.front.items, &name, Namespace::Value).is_some(),
        };
        if is_item && (syntax.mutability.is_some() || syntax.by_ref.is_some() || syntax.subpat.is_some()) {
            let error = Diagnostic::new(Code::Duplicate, span, format!("a variable cannot hide the item `{name}`"));
            return Err(error.help("rename the variable").into());
        }
        Ok(is_item)
    }

    fn path_pattern(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        ty: &Ty,
        span: Span,
    ) -> Result<PatternKind> {
        match self.resolve(qself, path, span)? {
            Named::Variant(own, variant) if self.variant_item(&own, variant).style == Style::Unit => {
                self.unify(span, ty, &own)?;
                Ok(self.variant_pattern(own, variant, Vec::new()).kind)
            }
            Named::Value(kind @ ExprKind::Const(id, _), own) if !self.front.items[id].is_static => {
                self.unify(span, ty, &own)?;
                self.compared(vec![(Comparison::Eq, Expr::new(kind, own, span))], ty)
            }
            _ => Err(unsupported(span, "this as a pattern", "use a guard, as in `x if x == …`")),
        }
    }

    fn binding(&mut self, syntax: &syn::PatIdent, ty: &Ty, mode: Mode) -> Result<Pattern> {
        let is_mut = syntax.mutability.is_some();
        if !is_mut && syntax.by_ref.is_none() && syntax.subpat.is_none() {
            self.refuse_name_of_variant(&syntax.ident, ty)?;
        }
        let borrow = if syntax.by_ref.is_some() { Some(is_mut) } else { mode.filter(|_| !is_mut) };
        let bound = borrow.map_or(ty.clone(), |mutable| ty.clone().borrowed(mutable));
        let rest = syntax.subpat.as_ref().filter(|(_, rest)| !is_rest(rest));
        let rest = rest.map(|(_, rest)| self.subpattern(rest, ty, mode).map(Box::new)).transpose()?;
        self.bind(&parse::marked_name(&syntax.ident), bound, is_mut && borrow.is_none(), self.span(&syntax.ident));
        Ok(Pattern::new(PatternKind::Bind { local: self.locals.len() - 1, by_ref: borrow.is_some(), rest }, ty.clone()))
    }

    /// Such a name would match every variant, and rustc refuses it too.
    fn refuse_name_of_variant(&mut self, ident: &syn::Ident, ty: &Ty) -> Result<()> {
        let mut ty = self.inference.shallow(ty);
        while ty.is_reference() {
            ty = self.inference.shallow(ty.inner());
        }
        let Kind::Adt(id) = ty.kind else { return Ok(()) };
        let (name, item) = (parse::name(ident), &self.front.items[id]);
        if self.is_enum(&ty) && item.variants.iter().any(|variant| variant.style == Style::Unit && variant.name == name)
        {
            let error = Diagnostic::new(Code::Pattern, self.span(ident), format!("`{name}` is a new variable here"));
            return Err(error.help(format!("for the variant, write `{}::{name}`", item.head.name)).into());
        }
        Ok(())
    }

    /// Every case binds the variables of the first.
    fn alternatives(&mut self, syntax: &syn::PatOr, ty: &Ty, mode: Mode, span: Span) -> Result<PatternKind> {
        let mut cases: Vec<Pattern> = Vec::new();
        for case in &syntax.cases {
            let Some(first) = cases.first().map(Pattern::locals) else {
                cases.push(self.subpattern(case, ty, mode)?);
                continue;
            };
            let mut case = self.scoped(|checker| checker.subpattern(case, ty, mode))?;
            let twin =
                |own: LocalId| first.iter().copied().find(|local| self.locals[*local].name == self.locals[own].name);
            let twins: Option<Vec<_>> = case.locals().into_iter().map(|own| Some((own, twin(own)?))).collect();
            let Some(twins) = twins.filter(|twins| twins.len() == first.len()) else {
                let error = Diagnostic::new(Code::Pattern, span, "these alternatives bind different names");
                return Err(error.help("give each alternative an arm of its own").into());
            };
            for (own, twin) in twins {
                self.unify(span, &self.locals[twin].ty.clone(), &self.locals[own].ty.clone())?;
                rebind(&mut case, own, twin);
            }
            cases.push(case);
        }
        Ok(PatternKind::Or(cases))
    }

    /// Which of a value's parts the written ones stand for, apart from a `..` among them.
    pub(super) fn positions(
        &self,
        written: usize,
        rest: Option<usize>,
        length: usize,
        span: Span,
    ) -> Result<Vec<usize>> {
        match rest {
            None if written == length => Ok((0..length).collect()),
            Some(rest) if written - 1 <= length => Ok((0..rest).chain(length + rest + 1 - written..length).collect()),
            _ => {
                let message = format!("this pattern has {written} parts, but the value has {length}");
                Err(Diagnostic::new(Code::Pattern, span, message).help("ignore parts with `_` or `..`").into())
            }
        }
    }

    fn positional(
        &mut self,
        list: &Patterns,
        ty: &Ty,
        variant: usize,
        length: usize,
        mode: Mode,
        span: Span,
    ) -> Result<Vec<(usize, Pattern)>> {
        let fields = self.positions(list.len(), list.iter().position(is_rest), length, span)?;
        let mut parts = Vec::new();
        for (field, pattern) in fields.into_iter().zip(list.iter().filter(|pattern| !is_rest(pattern))) {
            let (position, ty) = self.field_of(ty, variant, field, span)?;
            parts.push((position, self.subpattern(pattern, &ty, mode)?));
        }
        Ok(parts)
    }

    fn elements(&mut self, list: &Patterns, ty: &Ty, mode: Mode, span: Span) -> Result<PatternKind> {
        let is_middle = |pattern: &syn::Pat| {
            is_rest(pattern)
                || matches!(pattern, syn::Pat::Ident(syn::PatIdent { subpat: Some((_, rest)), .. }) if is_rest(rest))
        };
        let rest = list.iter().position(is_middle);
        let element = self.fresh();
        let mut middle_ty = element.clone().wrapped(Kind::Slice);
        if ty.kind == Kind::Slice {
            self.unify(span, ty, &middle_ty)?;
        } else {
            let length = if rest.is_some() { self.fresh() } else { Kind::Const(list.len() as u64).into() };
            self.unify(span, ty, &Ty::new(Kind::Array, [element.clone(), length]))?;
            let length = self.inference.resolve(ty).length().ok_or_else(|| needs_type(span))?;
            let named = self.positions(list.len(), rest, length as usize, span)?.len();
            middle_ty = Ty::new(Kind::Array, [element.clone(), Kind::Const(length - named as u64).into()]);
        }
        let [mut front, mut back] = [Vec::new(), Vec::new()];
        let mut middle = None;
        for (position, pattern) in list.iter().enumerate() {
            match pattern {
                syn::Pat::Rest(_) if Some(position) == rest => {
                    middle = Some(Pattern::new(PatternKind::Wild, middle_ty.clone()))
                }
                _ if Some(position) == rest => middle = Some(self.subpattern(pattern, &middle_ty, mode)?),
                _ if middle.is_none() => front.push(self.subpattern(pattern, &element, mode)?),
                _ => back.push(self.subpattern(pattern, &element, mode)?),
            }
        }
        Ok(PatternKind::Elements { front, middle: middle.map(Box::new), back })
    }

    fn struct_pattern(&mut self, syntax: &syn::PatStruct, ty: &Ty, mode: Mode, span: Span) -> Result<Pattern> {
        let (own, variant) = self.variant_path(syntax.qself.as_ref(), &syntax.path, span)?;
        self.unify(span, ty, &own)?;
        let mut parts = Vec::new();
        for field in &syntax.fields {
            let (position, ty) = self.member(&own, variant, &field.member)?;
            parts.push((position, self.subpattern(&field.pat, &ty, mode)?));
        }
        if syntax.rest.is_none() && parts.len() != self.variant_item(&own, variant).fields.len() {
            return Err(Diagnostic::new(Code::Pattern, span, "this pattern leaves out a field")
                .help("end it with `..`")
                .into());
        }
        Ok(self.variant_pattern(own, variant, parts))
    }

    /// Integers become a range, of which it can be told what it covers.
    fn compared(&mut self, ends: Vec<(Comparison, Expr)>, ty: &Ty) -> Result<PatternKind> {
        let values = ends.iter().map(|(_, end)| self.integer(end)).collect::<Result<Option<Vec<_>>>>()?;
        if let (Some([value]), Kind::Adt(id)) = (values.as_deref(), self.inference.shallow(ty).kind) {
            let variant = self.front.shape(id)?.variants.iter().position(|variant| variant.discriminant == *value);
            return Ok(PatternKind::Variant(variant.expect("a constant is one of its variants"), Vec::new()));
        }
        let Some(values) = values else {
            if !self.inference.is(ty, Scalars::ALL) {
                self.require(ends[0].1.span, self.bound(Known::PartialEq, [ty.clone(), ty.clone()]))?;
            }
            return Ok(PatternKind::Compared(
                ends.into_iter().map(|(comparison, end)| (comparison, end.into())).collect(),
            ));
        };
        let [mut from, mut to] = [i128::MIN, i128::MAX];
        for (comparison, value) in ends.iter().map(|(comparison, _)| comparison).zip(values) {
            match comparison {
                Comparison::Ge => from = value,
                Comparison::Le => to = value,
                Comparison::Lt => to = value - 1,
                _ => [from, to] = [value; 2],
            }
        }
        Ok(PatternKind::Integers(from, to))
    }

    /// The value of an integer of at most 64 bits, or of an enum's tag, if it is known.
    fn integer(&mut self, expr: &Expr) -> Result<Option<i128>> {
        let ty = self.inference.resolve(&expr.ty);
        match &expr.kind {
            _ if ty.scalar().is_some_and(|scalar| scalar.is_wide() || scalar.is_in(Scalars::FLOAT)) => Ok(None),
            ExprKind::Literal(Literal::Integer(value)) => {
                Ok(Some(*value).filter(|value| value.unsigned_abs() >> 64 == 0))
            }
            ExprKind::Const(id, generics) => {
                let generics: List = generics.iter().map(|ty| self.inference.resolve(ty)).collect();
                if generics.iter().any(|ty| ty.contains(&|kind| matches!(kind, Kind::Param(_) | Kind::Var(_)))) {
                    return Err(unsupported(
                        expr.span,
                        "a generic constant as a pattern",
                        "use a guard, as in `x if x == …`",
                    ));
                }
                let bits = self
                    .front
                    .bits_of(&self.front.constant(*id, generics).map_err(|error| error.placed(expr.span))?)?;
                Ok(bits
                    .zip(self.front.as_scalar(&ty)?)
                    .filter(|_| ty.kind != Kind::Pointer)
                    .map(|(bits, ty)| ty.integer(bits)))
            }
            ExprKind::Local(_) | ExprKind::ConstParam(_) => {
                Err(unsupported(expr.span, "a variable in a range pattern", "use a guard"))
            }
            _ => Ok(None),
        }
    }
}

fn is_rest(pattern: &syn::Pat) -> bool {
    matches!(pattern, syn::Pat::Rest(_))
}

fn rebind(pattern: &mut Pattern, old: LocalId, new: LocalId) {
    if let PatternKind::Bind { local, .. } = &mut pattern.kind
        && *local == old
    {
        *local = new;
    }
    pattern.children_mut().into_iter().for_each(|child| rebind(child, old, new));
}
