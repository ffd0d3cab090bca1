//! Fields, elements and assignment, and what may be written.

use super::expr::Checked;
use super::*;

impl Checker<'_, '_> {
    pub(super) fn field(&mut self, syntax: &syn::ExprField) -> Checked {
        let base = self.expr(&syntax.base, None)?;
        let base = self.through_references(base);
        let (position, ty) = self.member(&self.known(&base.ty, base.span)?, &syntax.member)?;
        Ok((ExprKind::Field(base.into(), position), ty))
    }

    pub(super) fn field_names(&mut self, ty: &Ty) -> Result<Vec<String>> {
        Ok(match ty.kind {
            _ if self.front.is_half(ty) && !self.in_library() => Vec::new(),
            Kind::Struct(id) => {
                self.front.structure(id, Span::default())?.fields.iter().map(|field| field.0.clone()).collect()
            }
            Kind::Tuple => (0..ty.args.len()).map(|position| position.to_string()).collect(),
            Kind::Range { inclusive } if !inclusive || self.in_library() => vec!["start".into(), "end".into()],
            _ => Vec::new(),
        })
    }

    pub(super) fn member(&mut self, ty: &Ty, member: &syn::Member) -> Result<(usize, Ty)> {
        let wanted = match member {
            syn::Member::Named(ident) => parse::name(ident),
            syn::Member::Unnamed(position) => position.index.to_string(),
        };
        let names = self.field_names(ty)?;
        if let Some(position) = names.iter().position(|name| *name == wanted) {
            return Ok((position, self.front.parts(ty)?.swap_remove(position)));
        }
        let help = match &names[..] {
            _ if self.front.items.members.contains_key(&wanted) => format!("to call a method, write `{wanted}()`"),
            [] => "index an array or a slice with `[]`".into(),
            _ => format!("its fields are {}", names.join(", ")),
        };
        let message = format!("`{}` has no field `{wanted}`", self.show(ty));
        Err(Diagnostic::new(Code::NoSuchMember, self.span(member), message).help(help).suggest(&wanted, names).into())
    }

    pub(super) fn index(&mut self, syntax: &syn::ExprIndex) -> Checked {
        let base = self.expr(&syntax.expr, None)?;
        let mut base = self.through_references(base);
        let ty = self.known(&base.ty, base.span)?;
        if !matches!(ty.kind, Kind::Array | Kind::Slice) {
            return Err(Diagnostic::new(Code::TypeMismatch, base.span, format!("cannot index `{}`", self.show(&ty)))
                .help("only arrays and slices have elements; a tuple's are `.0`, `.1` and so on")
                .into());
        }
        let element = ty.inner().clone();
        let usize = Type::Usize.into();
        let mut prologue = None;
        let (from, to, inclusive) = match &*syntax.index {
            syn::Expr::Range(range) => {
                let mut end =
                    |end: &Option<Box<syn::Expr>>| end.as_ref().map(|end| self.coerced(end, &usize)).transpose();
                (end(&range.start)?, end(&range.end)?, matches!(range.limits, syn::RangeLimits::Closed(_)))
            }
            index => {
                let index = self.expr(index, Some(&usize))?;
                let kind @ Kind::Range { inclusive } = self.inference.shallow(&index.ty).kind else {
                    return Ok((ExprKind::Index(base.into(), self.coerce(index, &usize)?.into()), element));
                };
                let span = index.span;
                let range = self.coerce(index, &usize.clone().wrapped(kind))?;
                let (range, statement) = self.temporary(range);
                prologue = Some(statement);
                let end =
                    |position| Expr::new(ExprKind::Field(self.local(range, span).into(), position), Type::Usize, span);
                (Some(end(0)), Some(end(1)), inclusive)
            }
        };
        let from = from.map(|from| match prologue {
            Some(statement) => from.adjusted(|from| ExprKind::Block(vec![statement], Some(from)), usize),
            None => from,
        });
        self.step_inward(&mut base);
        let kind = ExprKind::SubSlice { base: base.into(), from: from.map(Box::new), to: to.map(Box::new), inclusive };
        Ok((kind, element.wrapped(Kind::Slice)))
    }

    pub(super) fn assign(&mut self, syntax: &syn::ExprAssign) -> Checked {
        if !is_destructuring(&syntax.left) {
            let place = self.assignee(&syntax.left)?;
            let value = self.coerced(&syntax.right, &place.ty)?;
            return Ok((self.assignment(place, value)?.kind, Ty::unit()));
        }
        let value = self.expr(&syntax.right, None)?;
        let span = value.span;
        let (whole, statement) = self.temporary(value);
        let mut statements = vec![statement];
        self.destructure(&syntax.left, &|checker| checker.local(whole, span), &mut statements)?;
        Ok((ExprKind::Block(statements, None), Ty::unit()))
    }

    /// Assigns the parts of `value` to the places in a tuple, array or struct, from left to right.
    fn destructure(&mut self, left: &syn::Expr, value: &dyn Fn(&Self) -> Expr, out: &mut Vec<Expr>) -> Result<()> {
        let span = self.expr_span(left);
        let whole = value(self);
        let (ty, parts): (Ty, Vec<_>) = match left {
            syn::Expr::Infer(_) => return Ok(()),
            syn::Expr::Tuple(tuple) => {
                let types: Vec<_> = tuple.elems.iter().map(|_| self.fresh()).collect();
                (Ty::new(Kind::Tuple, types.clone()), types.into_iter().enumerate().zip(&tuple.elems).collect())
            }
            syn::Expr::Array(array) => {
                let element = self.fresh();
                let length = Kind::Const(array.elems.len() as u64);
                let parts = std::iter::repeat(element.clone()).enumerate().zip(&array.elems).collect();
                (Ty::new(Kind::Array, [element, length.into()]), parts)
            }
            syn::Expr::Struct(literal) => {
                let ty = self.struct_type(&literal.path, span)?;
                let parts = literal.fields.iter().map(|field| Ok((self.member(&ty, &field.member)?, &field.expr)));
                let parts = parts.collect::<Result<_>>()?;
                (ty, parts)
            }
            _ => {
                let place = self.assignee(left)?;
                let value = self.coerce(whole, &place.ty)?;
                out.push(self.assignment(place, value)?);
                return Ok(());
            }
        };
        self.unify(whole.span, &ty, &whole.ty)?;
        parts.into_iter().try_for_each(|((position, ty), left)| {
            self.destructure(
                left,
                &|checker| value(checker).adjusted(|whole| ExprKind::Field(whole, position), ty.clone()),
                out,
            )
        })
    }

    /// The left side of `=`, where a variable need not have a value yet.
    fn assignee(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        if let syn::Expr::Path(path) = syntax
            && let Some(local) = path.path.get_ident().and_then(|ident| self.find_local(&parse::name(ident)))
        {
            return Ok(self.local(local?, self.span(path)));
        }
        self.expr(syntax, None)
    }

    fn assignment(&mut self, place: Expr, value: Expr) -> Result<Expr> {
        match place.kind {
            ExprKind::Local(local) if self.deferred.contains(&local) && !self.flow.set.contains(&local) => {
                self.flow.set.insert(local);
            }
            _ => self.require_assignable(&place)?,
        }
        if let ExprKind::Local(local) = place.kind {
            self.flow.unset.remove(&local);
        }
        let span = place.span.to(value.span);
        Ok(Expr::new(ExprKind::Assign(place.into(), value.into()), Ty::unit(), span))
    }

    pub(super) fn require_assignable(&self, place: &Expr) -> Result<()> {
        let mut root = place;
        while let ExprKind::Field(base, _) | ExprKind::Index(base, _) = &root.kind {
            root = base;
        }
        if !matches!(root.kind, ExprKind::Local(_) | ExprKind::Deref(_) | ExprKind::SubSlice { .. }) {
            return Err(Diagnostic::new(Code::Immutable, place.span, "cannot assign to this")
                .help("assign to a variable, a field or an element; to compare, write `==`")
                .into());
        }
        self.require_mutable(place)
    }

    pub(super) fn require_mutable(&self, place: &Expr) -> Result<()> {
        let mut current = place;
        let mut behind_reference = false;
        let refuse = |message: String| Diagnostic::new(Code::Immutable, place.span, message);
        loop {
            current = match &current.kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Unsize(base) => base,
                ExprKind::SubSlice { base, .. } => base,
                ExprKind::Deref(base) => match self.inference.shallow(&base.ty).kind {
                    Kind::Ref { mutable: false } => {
                        let error = refuse(format!("cannot write through `{}`", self.show(&base.ty)));
                        return Err(error.help("take it as `&mut`, or iterate with `iter_mut()`").into());
                    }
                    kind => {
                        behind_reference |= kind != Kind::Vec;
                        base
                    }
                },
                ExprKind::Local(local) if !behind_reference && !self.locals[*local].mutable => {
                    let Local { name, span, .. } = &self.locals[*local];
                    let error = refuse(format!("`{name}` is not mutable")).label(*span, "declared here");
                    let error = error.help(format!("declare it as `mut {name}`"));
                    let edit = crate::Edit::Replace(name.to_string(), format!("mut {name}"));
                    return Err(error.fix("Make it `mut`", *span, edit).into());
                }
                _ => return Ok(()),
            };
        }
    }

    /// Refuses two arguments that borrow the same data, one of them mutably.
    pub(super) fn require_disjoint(&self, args: &[Expr]) -> Result<()> {
        fn path(expr: &Expr) -> Option<(LocalId, Vec<usize>)> {
            match &expr.kind {
                ExprKind::Local(local) => Some((*local, Vec::new())),
                ExprKind::Field(base, position) => {
                    path(base).map(|(local, fields)| (local, [fields, vec![*position]].concat()))
                }
                ExprKind::Borrow(base) | ExprKind::Deref(base) | ExprKind::Unsize(base) => path(base),
                ExprKind::Index(base, _) | ExprKind::SubSlice { base, .. } => path(base),
                _ => None,
            }
        }
        let borrows: Vec<_> = (args.iter())
            .filter_map(|arg| match self.inference.shallow(&arg.ty).kind {
                Kind::Ref { mutable } => Some((path(arg)?, mutable, arg.span)),
                _ => None,
            })
            .collect();
        for (position, ((local, fields), mutable, span)) in borrows.iter().enumerate() {
            for ((other, other_fields), other_mutable, other_span) in &borrows[..position] {
                if local == other
                    && (*mutable || *other_mutable)
                    && fields.iter().zip(other_fields).all(|(a, b)| a == b)
                {
                    let message = format!("`{}` is passed twice, and may be written", self.locals[*local].name);
                    return Err(Diagnostic::new(Code::Aliasing, *span, message)
                        .label(*other_span, "first passed here")
                        .help("write the result to another array, or use `split_at_mut` or `swap`")
                        .into());
                }
            }
        }
        Ok(())
    }
}

fn is_destructuring(left: &syn::Expr) -> bool {
    matches!(left, syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Struct(_) | syn::Expr::Infer(_))
}
