//! Fields, elements and assignment.

use super::coerce::Inward;
use super::*;

impl<'f> Checker<'f> {
    pub(super) fn variant_item(&self, ty: &Ty, variant: usize) -> &'f Variant {
        let Kind::Adt(id) = ty.kind else { unreachable!("only structs and enums have variants") };
        &self.front.items[id].variants[variant]
    }

    pub(super) fn is_enum(&self, ty: &Ty) -> bool {
        matches!(ty.kind, Kind::Adt(id) if self.front.items[id].is_enum)
    }

    pub(super) fn construction(&self, ty: &Ty, variant: usize, parts: Vec<(usize, Expr)>) -> ExprKind {
        if self.is_enum(ty) { ExprKind::Variant(variant, parts) } else { ExprKind::Aggregate(parts) }
    }

    /// The position among its type's parts, and the type, of a field that is visible here.
    pub(super) fn field_of(&mut self, ty: &Ty, variant: usize, field: usize, span: Span) -> Result<(usize, Ty)> {
        let Kind::Adt(id) = ty.kind else { return Ok((field, ty.args[field].clone())) };
        let item = &self.variant_item(ty, variant).fields[field];
        if !self.front.items.is_visible(item.visibility, self.context.scope) {
            return Err(private(&item.name, span));
        }
        let shape = self.front.shape(id)?;
        let position = shape.variants[variant].fields.start + field;
        Ok((position, self.normal(&shape.parts[position].substitute(&ty.args), span)?))
    }

    fn field_names(&self, ty: &Ty, variant: usize) -> Vec<String> {
        match ty.kind {
            Kind::Adt(_) => self.variant_item(ty, variant).fields.iter().map(|field| field.name.clone()).collect(),
            Kind::Tuple => (0..ty.args.len()).map(|position| position.to_string()).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn member(&mut self, ty: &Ty, variant: usize, member: &syn::Member) -> Result<(usize, Ty)> {
        let names = self.field_names(ty, variant);
        match names.iter().position(|name| *name == member_name(member)) {
            Some(field) => self.field_of(ty, variant, field, self.span(member)),
            None => Err(self.no_field(ty, names, member)),
        }
    }

    fn no_field(&self, ty: &Ty, names: Vec<String>, member: &syn::Member) -> Error {
        let wanted = member_name(member);
        let help = match &names[..] {
            _ if self.front.items.members.contains_key(&wanted) => format!("to call a method, write `{wanted}()`"),
            [] if self.is_enum(ty) => "take it apart with `match` or `if let`".into(),
            [] => "index an array or a slice with `[]`".into(),
            _ => format!("its fields are {}", names.join(", ")),
        };
        let message = format!("`{}` has no field `{wanted}`", self.show(ty));
        Diagnostic::new(Code::NoSuchMember, self.span(member), message).help(help).suggest(&wanted, names).into()
    }

    pub(super) fn field(&mut self, syntax: &syn::ExprField) -> Checked {
        let mut base = self.expr(&syntax.base, None)?;
        let mut first_error = None;
        for taken in 0.. {
            let ty = self.known(&base.ty, base.span)?;
            let found = if self.is_enum(&ty) {
                Err(self.no_field(&ty, Vec::new(), &syntax.member))
            } else {
                self.member(&ty, 0, &syntax.member)
            };
            match found {
                Ok((position, ty)) => return Ok((ExprKind::Field(base.into(), position), ty)),
                Err(error) if !ty.is_reference() => _ = first_error.get_or_insert(error),
                Err(_) => {}
            }
            let Some((step, inner)) = self.inward(&ty, taken, base.span)? else { break };
            base = step.apply(base, inner);
        }
        Err(first_error.unwrap_or_else(|| needs_type(base.span)))
    }

    pub(super) fn index(&mut self, syntax: &syn::ExprIndex, span: Span) -> Checked {
        let mut base = self.expr(&syntax.expr, None)?;
        let index = self.expr(&syntax.index, None)?;
        let index_ty = self.settled(&index.ty)?;
        let first = base.ty.clone();
        for taken in 0.. {
            let ty = self.known(&base.ty, base.span)?;
            if matches!(ty.kind, Kind::Array | Kind::Slice) && self.inference.is(&index_ty, Scalars::ALL) {
                return Ok((
                    ExprKind::Index(base.into(), self.coerce(index, &Scalar::Usize.into())?.into()),
                    ty.element(),
                ));
            }
            let key = self.fresh();
            if !ty.is_reference()
                && self.may_hold(self.bound(Known::Index, [ty.clone(), key.clone()]))?
                && self.may_index(&ty, &index_ty)?
            {
                self.require(span, self.bound(Known::Index, [ty.clone(), key.clone()]))?;
                let index = self.coerce(index, &key)?;
                let element = self.output_of(Known::Index, &[ty, key], index.span)?;
                return Ok((
                    ExprKind::Overloaded { base: base.into(), index: Some(index.into()), mutable: false },
                    element,
                ));
            }
            let Some((step, inner)) = self.inward(&ty, taken, base.span)? else { break };
            base = step.apply(base, inner);
        }
        Err(Diagnostic::new(Code::TypeMismatch, base.span, format!("cannot index `{}`", self.show(&first)))
            .help("index an array or a slice by a `usize` or a range; a tuple's parts are `.0`, `.1` and so on")
            .into())
    }

    /// An array has what a slice has, besides any `Index` of the user's.
    fn may_index(&mut self, ty: &Ty, index: &Ty) -> Result<bool> {
        Ok(ty.kind != Kind::Array || self.may_hold(self.bound(Known::Index, [ty.clone(), index.clone()]))?)
    }

    pub(super) fn dereference(&mut self, syntax: &syn::Expr) -> Checked {
        let expr = self.expr(syntax, None)?;
        let ty = self.known(&expr.ty, expr.span)?;
        let Some((step, inner)) = self.inward(&ty, 0, expr.span)?.filter(|(step, _)| *step != Inward::Unsize) else {
            let message = format!("`{}` is not a reference", self.show(&expr.ty));
            let help = "remove the `*`; or, if `**` is meant as a power, write `x.powi(n)` or `x.powf(y)`";
            return Err(Diagnostic::new(Code::TypeMismatch, expr.span, message).help(help).into());
        };
        let place = step.apply(expr, inner);
        Ok((place.kind, place.ty))
    }

    pub(super) fn assign(&mut self, syntax: &syn::ExprAssign) -> Checked {
        if !is_destructuring(&syntax.left) {
            let place = self.assignee(&syntax.left)?;
            let value = self.coerced(&syntax.right, &place.ty)?;
            return Ok((self.assignment(place, value)?.kind, Ty::unit()));
        }
        let value = self.expr(&syntax.right, None)?;
        let mut assignments = Vec::new();
        let pattern = self.destructure(&syntax.left, &value.ty, &mut assignments)?;
        let span = value.span;
        self.defer(span, Deferred::Covers(value.ty.clone(), vec![exhaustive::Coverage::of(&pattern)]));
        let statement = ExprKind::Let { pattern, value: Some(value.into()), otherwise: None };
        assignments.insert(0, Expr::new(statement, Ty::unit(), span));
        Ok((ExprKind::Block(assignments, None), Ty::unit()))
    }

    /// A pattern with a temporary for each place in a tuple, an array or a struct. Adds their assignments, in order.
    fn destructure(&mut self, left: &syn::Expr, ty: &Ty, out: &mut Vec<Expr>) -> Result<Pattern> {
        let span = self.expr_span(left);
        let is_rest =
            |part: &&syn::Expr| matches!(part, syn::Expr::Range(syn::ExprRange { start: None, end: None, .. }));
        let (own, list) = match bare(left) {
            syn::Expr::Infer(_) => return Ok(Pattern::new(PatternKind::Wild, ty.clone())),
            syn::Expr::Tuple(syn::ExprTuple { elems, .. }) | syn::Expr::Array(syn::ExprArray { elems, .. }) => {
                (self.known(ty, span)?, elems)
            }
            syn::Expr::Call(call) if let syn::Expr::Path(path) = &*call.func => {
                (self.variant_path(path.qself.as_ref(), &path.path, span)?.0, &call.args)
            }
            syn::Expr::Struct(literal) => {
                let (own, variant) = self.variant_path(literal.qself.as_ref(), &literal.path, span)?;
                self.unify(span, &own, ty)?;
                let mut parts = Vec::new();
                for field in &literal.fields {
                    let (position, ty) = self.member(&own, variant, &field.member)?;
                    parts.push((position, self.destructure(&field.expr, &ty, out)?));
                }
                return Ok(self.variant_pattern(own, variant, parts));
            }
            _ => {
                let pattern = self.bind("", ty.clone(), false, span);
                let value = self.local(self.locals.len() - 1, span);
                let place = self.assignee(left)?;
                let value = self.coerce(value, &place.ty)?;
                out.push(self.assignment(place, value)?);
                return Ok(pattern);
            }
        };
        self.unify(span, &own, ty)?;
        let own = self.inference.resolve(&own);
        let is_same_form = matches!(
            (bare(left), own.kind),
            (syn::Expr::Tuple(_), Kind::Tuple) | (syn::Expr::Array(_), Kind::Array) | (syn::Expr::Call(_), _)
        );
        let length = own.length().map_or(self.field_names(&own, 0).len(), |length| length as usize);
        let positions = self.positions(
            list.len(),
            list.iter().position(|part| is_rest(&part)),
            if is_same_form { length } else { 0 },
            span,
        )?;
        let mut parts = Vec::new();
        for (field, part) in positions.into_iter().zip(list.iter().filter(|part| !is_rest(part))) {
            let (position, ty) =
                if own.kind == Kind::Array { (field, own.element()) } else { self.field_of(&own, 0, field, span)? };
            parts.push((position, self.destructure(part, &ty, out)?));
        }
        Ok(Pattern::new(PatternKind::Parts(parts), own))
    }

    /// The left side of `=`, where a variable need not have a value yet.
    fn assignee(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        if let syn::Expr::Path(path) = bare(syntax)
            && let Some(local) = path.path.get_ident().and_then(|ident| self.find_local(&parse::marked_name(ident)))
        {
            return Ok(self.local(local?, self.span(path)));
        }
        self.expr(syntax, None)
    }

    fn assignment(&mut self, mut place: Expr, value: Expr) -> Result<Expr> {
        match place.kind {
            ExprKind::Local(local) if self.late.contains(&local) && self.flow.set.insert(local) => {
                self.note_usage(local, Usage::Changed)
            }
            _ => self.require_assignable(&mut place)?,
        }
        if let ExprKind::Local(local) = place.kind {
            self.flow.unset.remove(&local);
        }
        let span = place.span.to(value.span);
        Ok(Expr::new(ExprKind::Assign(place.into(), value.into()), Ty::unit(), span))
    }
}

fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => parse::name(ident),
        syn::Member::Unnamed(position) => position.index.to_string(),
    }
}

fn is_destructuring(left: &syn::Expr) -> bool {
    matches!(
        bare(left),
        syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Struct(_) | syn::Expr::Call(_) | syn::Expr::Infer(_)
    )
}
