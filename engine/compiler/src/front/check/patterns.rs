//! Patterns, with Rust's default binding modes.

use super::*;
use crate::front::items::Def;
use crate::front::unsupported;
use syn::punctuated::Punctuated;

type List = Punctuated<syn::Pat, syn::Token![,]>;

/// How a name binds: by value, or by a reference that is mutable or not.
type Mode = Option<bool>;

impl Checker<'_, '_> {
    pub(super) fn irrefutable(&mut self, syntax: &syn::Pat, ty: &Ty, value: Option<&Expr>) -> Result<Pattern> {
        let pattern = self.pattern(syntax, ty, value)?;
        if !matches!(pattern.kind, PatternKind::Bind { rest: None, .. }) {
            self.require(self.span(syntax), Obligation::Covers(ty.clone(), vec![exhaustive::Coverage::of(&pattern)]));
        }
        Ok(pattern)
    }

    pub(super) fn pattern(&mut self, syntax: &syn::Pat, ty: &Ty, value: Option<&Expr>) -> Result<Pattern> {
        let pattern = self.subpattern(syntax, ty, None)?;
        let locals = pattern.locals();
        let span = self.span(syntax);
        let names: BTreeSet<_> = locals.iter().map(|local| &self.locals[*local].name).collect();
        if names.len() < locals.len() {
            return Err(Diagnostic::new(Code::Duplicate, span, "a name is bound twice in this pattern")
                .help("rename one")
                .into());
        }
        if let Some(value) = value.filter(|_| self.borrows_mutably(&pattern)) {
            self.require_mutable(value)?;
        }
        Ok(pattern)
    }

    fn borrows_mutably(&self, pattern: &Pattern) -> bool {
        match &pattern.kind {
            PatternKind::Bind { local, by_ref, .. } => {
                *by_ref && self.locals[*local].ty.kind == Kind::Ref { mutable: true }
            }
            PatternKind::Parts(parts) => parts.iter().any(|(_, part)| self.borrows_mutably(part)),
            _ => false,
        }
    }

    fn subpattern(&mut self, syntax: &syn::Pat, ty: &Ty, mode: Mode) -> Result<Pattern> {
        let span = self.span(syntax);
        let ty = self.inference.shallow(ty);
        let kind = match syntax {
            syn::Pat::Wild(_) => PatternKind::Wild,
            syn::Pat::Paren(inner) => return self.subpattern(&inner.pat, &ty, mode),
            syn::Pat::Ident(binding) if !self.names_a_constant(&binding.ident) => {
                return self.binding(binding, &ty, mode);
            }
            syn::Pat::Or(cases) => self.alternatives(cases, &ty, mode, span)?,
            syn::Pat::Reference(reference) => {
                let pointee = self.fresh();
                self.unify(span, &ty, &pointee.clone().wrapped(Kind::Ref { mutable: reference.mutability.is_some() }))?;
                PatternKind::Deref(self.subpattern(&reference.pat, &pointee, None)?.into())
            }
            _ if let Kind::Ref { mutable } = ty.kind => {
                PatternKind::Deref(self.subpattern(syntax, ty.inner(), Some(mutable && mode != Some(false)))?.into())
            }
            syn::Pat::Tuple(tuple) => {
                if !tuple.elems.iter().any(is_rest) {
                    let parts: Vec<_> = tuple.elems.iter().map(|_| self.fresh()).collect();
                    self.unify(span, &ty, &Ty::new(Kind::Tuple, parts))?;
                }
                let parts = Some(self.known(&ty, span)?)
                    .filter(|ty| ty.kind == Kind::Tuple)
                    .map(|ty| ty.args)
                    .unwrap_or_default();
                self.positional(&tuple.elems, parts.len(), |position| parts[position].clone(), mode, span)?
            }
            syn::Pat::Slice(array) => {
                if ty.kind == Kind::Slice {
                    return Err(unsupported(span, "a pattern on a slice", "index it, or pass an array"));
                }
                let element = self.fresh();
                let length = if array.elems.iter().any(is_rest) {
                    self.fresh()
                } else {
                    Kind::Const(array.elems.len() as u64).into()
                };
                self.unify(span, &ty, &Ty::new(Kind::Array, [element.clone(), length]))?;
                let length = self.inference.resolve(&ty).length().ok_or_else(|| needs_type(span))?;
                self.positional(&array.elems, length as usize, |_| element.clone(), mode, span)?
            }
            syn::Pat::TupleStruct(tuple) if parse::segments(&tuple.path).last().is_some_and(|name| name == "Some") => {
                let payload = self.fresh();
                self.unify(span, &ty, &payload.clone().wrapped(Kind::Option))?;
                let mut parts = vec![(0, Pattern::new(PatternKind::Integers(1, 1), Type::Bool))];
                if let PatternKind::Parts(inner) = self.positional(&tuple.elems, 1, |_| payload.clone(), mode, span)? {
                    parts.extend(inner.into_iter().map(|(_, pattern)| (1, pattern)));
                }
                PatternKind::Parts(parts)
            }
            syn::Pat::TupleStruct(tuple) => {
                let named = self.struct_type(&tuple.path, span)?;
                self.unify(span, &ty, &named)?;
                let fields = self.front.parts(&named)?;
                self.positional(&tuple.elems, fields.len(), |position| fields[position].clone(), mode, span)?
            }
            syn::Pat::Struct(named) => self.struct_pattern(named, &ty, mode, span)?,
            syn::Pat::Range(range) => {
                let mut end = |end: &Option<Box<syn::Expr>>| end.as_ref().map(|end| self.coerced(end, &ty)).transpose();
                let from = end(&range.start)?;
                let to = end(&range.end)?;
                self.between(from, to, matches!(range.limits, syn::RangeLimits::Closed(_)), &ty)?
            }
            syn::Pat::Lit(literal) => self.equal_to(&syn::Expr::Lit(literal.clone()), &ty)?,
            syn::Pat::Path(path) => self.equal_to(&syn::Expr::Path(path.clone()), &ty)?,
            syn::Pat::Ident(constant) => {
                let path = syn::ExprPath { attrs: Vec::new(), qself: None, path: constant.ident.clone().into() };
                self.equal_to(&syn::Expr::Path(path), &ty)?
            }
            _ => {
                return Err(unsupported(
                    span,
                    "this kind of pattern",
                    "match on numbers, enums, tuples, arrays and structs",
                ));
            }
        };
        Ok(Pattern { kind, ty })
    }

    fn names_a_constant(&self, ident: &syn::Ident) -> bool {
        let def = self.front.items.resolve(self.context.scope, &[parse::name(ident)]);
        ident == "None" || matches!(def, Some(Def::Const(_) | Def::Variant(..)))
    }

    fn binding(&mut self, syntax: &syn::PatIdent, ty: &Ty, mode: Mode) -> Result<Pattern> {
        let is_mut = syntax.mutability.is_some();
        let borrow = if syntax.by_ref.is_some() { Some(is_mut) } else { mode.filter(|_| !is_mut) };
        let bound = borrow.map_or(ty.clone(), |mutable| ty.clone().wrapped(Kind::Ref { mutable }));
        let rest = syntax.subpat.as_ref().map(|(_, rest)| self.subpattern(rest, ty, mode).map(Box::new)).transpose()?;
        self.bind(&parse::name(&syntax.ident), bound, is_mut && borrow.is_none(), self.span(&syntax.ident));
        Ok(Pattern::new(PatternKind::Bind { local: self.locals.len() - 1, by_ref: borrow.is_some(), rest }, ty.clone()))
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
            let twin = |binding: LocalId| {
                first.iter().copied().find(|local| self.locals[*local].name == self.locals[binding].name)
            };
            let twins: Option<Vec<_>> =
                case.locals().into_iter().map(|binding| Some((binding, twin(binding)?))).collect();
            let Some(twins) = twins.filter(|twins| twins.len() == first.len()) else {
                let error = Diagnostic::new(Code::Pattern, span, "these alternatives bind different names");
                return Err(error.help("give each alternative an arm of its binding").into());
            };
            for (binding, twin) in twins {
                self.unify(span, &self.locals[twin].ty.clone(), &self.locals[binding].ty.clone())?;
                rebind(&mut case, binding, twin);
            }
            cases.push(case);
        }
        Ok(PatternKind::Or(cases))
    }

    fn positional(
        &mut self,
        list: &List,
        length: usize,
        ty: impl Fn(usize) -> Ty,
        mode: Mode,
        span: Span,
    ) -> Result<PatternKind> {
        let rest = list.iter().position(is_rest);
        if if rest.is_some() { list.len() - 1 > length } else { list.len() != length } {
            let message = format!("this pattern has {} parts, but the value has {length}", list.len());
            return Err(Diagnostic::new(Code::Pattern, span, message).help("ignore parts with `_` or `..`").into());
        }
        let mut parts = Vec::new();
        for (written, pattern) in list.iter().enumerate().filter(|(written, _)| Some(*written) != rest) {
            let position =
                if rest.is_some_and(|rest| written > rest) { length + written - list.len() } else { written };
            parts.push((position, self.subpattern(pattern, &ty(position), mode)?));
        }
        Ok(PatternKind::Parts(parts))
    }

    fn struct_pattern(&mut self, syntax: &syn::PatStruct, ty: &Ty, mode: Mode, span: Span) -> Result<PatternKind> {
        let named = self.struct_type(&syntax.path, span)?;
        self.unify(span, ty, &named)?;
        let mut parts = Vec::new();
        for field in &syntax.fields {
            let (position, ty) = self.member(&named, &field.member)?;
            parts.push((position, self.subpattern(&field.pat, &ty, mode)?));
        }
        if syntax.rest.is_none() && parts.len() != self.front.parts(&named)?.len() {
            return Err(Diagnostic::new(Code::Pattern, span, "this pattern leaves out a field")
                .help("end it with `..`")
                .into());
        }
        Ok(PatternKind::Parts(parts))
    }

    fn equal_to(&mut self, syntax: &syn::Expr, ty: &Ty) -> Result<PatternKind> {
        if let syn::Expr::Path(path) = syntax
            && path.path.segments.last().is_some_and(|last| last.ident == "None")
            && self.front.items.resolve(self.context.scope, &parse::segments(&path.path)).is_none()
            && !path.path.segments.iter().any(|segment| segment.ident == "Self")
        {
            let none = self.fresh().wrapped(Kind::Option);
            self.unify(self.span(path), ty, &none)?;
            return Ok(PatternKind::Parts(vec![(0, Pattern::new(PatternKind::Integers(0, 0), Type::Bool))]));
        }
        let from = self.coerced(syntax, ty)?;
        let to = self.coerced(syntax, ty)?;
        self.between(Some(from), Some(to), true, ty)
    }

    fn between(&mut self, from: Option<Expr>, to: Option<Expr>, inclusive: bool, ty: &Ty) -> Result<PatternKind> {
        if self.possible(ty).within(Bound::FLOAT) {
            return Ok(PatternKind::Floats { from: from.map(Box::new), to: to.map(Box::new), inclusive });
        }
        let from = from.map_or(Ok(i128::MIN), |from| self.integer(&from))?;
        let to = to.map_or(Ok(i128::MAX), |to| self.integer(&to).map(|to| to - i128::from(!inclusive)))?;
        Ok(PatternKind::Integers(from, to))
    }

    fn integer(&mut self, expr: &Expr) -> Result<i128> {
        if let ExprKind::Literal(Literal::Integer(value)) = expr.kind {
            return Ok(value);
        }
        if let ExprKind::Const(id, generics) = &expr.kind {
            let generics: Vec<_> = generics.iter().map(|ty| self.inference.resolve(ty)).collect();
            if !generics.iter().any(|ty| ty.contains(&|kind| matches!(kind, Kind::Param(_) | Kind::Var(_)))) {
                let constant = self.front.constant(*id, &generics, expr.span)?;
                if let crate::Structure::Scalar(ty) = self.front.layout(&constant.ty, expr.span)?.structure {
                    return Ok(ty.integer(ty.read(&constant.bytes, 0).unwrap_or(0)));
                }
            }
        }
        Err(unsupported(expr.span, "this as a pattern", "use a guard, as in `x if x == …`"))
    }
}

fn is_rest(pattern: &syn::Pat) -> bool {
    matches!(pattern, syn::Pat::Rest(_))
}

fn rebind(pattern: &mut Pattern, old: LocalId, new: LocalId) {
    match &mut pattern.kind {
        PatternKind::Bind { local, rest, .. } => {
            *local = if *local == old { new } else { *local };
            rest.iter_mut().for_each(|rest| rebind(rest, old, new));
        }
        PatternKind::Deref(inner) => rebind(inner, old, new),
        PatternKind::Parts(parts) => parts.iter_mut().for_each(|(_, part)| rebind(part, old, new)),
        PatternKind::Or(cases) => cases.iter_mut().for_each(|case| rebind(case, old, new)),
        _ => {}
    }
}
