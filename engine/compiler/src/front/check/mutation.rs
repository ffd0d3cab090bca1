//! What may be written. There is no borrow checker: a file that only that would refuse has no meaning in Rust.

use super::*;

impl Checker<'_> {
    pub(super) fn borrow(&mut self, mut place: Expr, mutable: bool) -> Result<Expr> {
        if mutable {
            self.use_mutably(&mut place, Usage::Changed)?;
        }
        let ty = place.ty.clone().borrowed(mutable);
        Ok(place.adjusted(ExprKind::Borrow, ty))
    }

    pub(super) fn require_assignable(&mut self, place: &mut Expr) -> Result<()> {
        if !place.is_place() {
            return Err(Diagnostic::new(Code::Immutable, place.span, "cannot assign to this")
                .help("assign to a variable, a field or an element; to compare, write `==`")
                .into());
        }
        self.use_mutably(place, Usage::Changed)
    }

    /// Also has each `Deref` and `Index` on the way use its mutable twin.
    pub(super) fn use_mutably(&mut self, place: &mut Expr, usage: Usage) -> Result<()> {
        let span = place.span;
        let refuse = |message: String| Diagnostic::new(Code::Immutable, span, message);
        let mut usage = Some(usage);
        let mut current = place;
        let mut is_whole = true;
        loop {
            let is_path = matches!(current.kind, ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Unsize(_));
            let is_static = matches!(current.kind, ExprKind::Const(id, _) if self.front.items[id].is_static);
            if !is_whole && usage.is_some() && !is_path && !is_static && !current.is_place() {
                let value = std::mem::replace(current, Expr::unit(span));
                let ty = value.ty.clone();
                *current = value.adjusted(ExprKind::Temporary, ty);
                return Ok(());
            }
            is_whole = false;
            current = match &mut current.kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Unsize(base) => base,
                ExprKind::Overloaded { base, index, mutable } => {
                    *mutable = true;
                    let known = if index.is_some() { Known::IndexMut } else { Known::DerefMut };
                    let args = [&base.ty].into_iter().chain(index.as_ref().map(|index| &index.ty)).cloned();
                    self.require(span, self.bound(known, args))?;
                    base
                }
                ExprKind::Deref(base) => match self.inference.shallow(&base.ty).kind {
                    Kind::Ref { mutable: false } => {
                        let error = refuse(format!("cannot write through `{}`", self.show(&base.ty)));
                        return Err(error.help("take it as `&mut`, or iterate with `iter_mut()`").into());
                    }
                    kind => {
                        usage = usage.filter(|_| kind == Kind::Vec);
                        base
                    }
                },
                ExprKind::Const(id, _) if self.front.items[*id].is_static => {
                    return Err(refuse("a `static` cannot be changed".into())
                        .help("copy it to a `mut` variable")
                        .into());
                }
                ExprKind::Local(local) if usage.is_some() && !self.locals[*local].mutable => {
                    let Local { name, span, .. } = &self.locals[*local];
                    let error = refuse(format!("`{name}` is not mutable")).label(*span, "declared here");
                    let error = error.help(format!("declare it as `mut {name}`"));
                    let edit = crate::Edit::Replace(name.to_string(), format!("mut {name}"));
                    return Err(error.fix("Make it `mut`", *span, edit).into());
                }
                ExprKind::Local(local) if let Some(usage) = usage => {
                    self.note_usage(*local, usage);
                    return Ok(());
                }
                _ => return Ok(()),
            };
            // Only a whole closure can be called without being changed.
            usage = usage.map(|_| Usage::Changed);
        }
    }

    /// Refuses two arguments that borrow the same data, one of them mutably.
    pub(super) fn require_disjoint(&self, args: &[Expr]) -> Result<()> {
        let loans: Vec<_> = args.iter().filter_map(|arg| self.loan(arg)).collect();
        for (position, loan) in loans.iter().enumerate() {
            if let Some(earlier) = loans[..position].iter().find(|earlier| earlier.conflicts_with(loan)) {
                let message = format!("`{}` is passed twice, and may be written", self.locals[loan.local].name);
                return Err(Diagnostic::new(Code::Aliasing, loan.span, message)
                    .label(earlier.span, "first passed here")
                    .help("write the result to another array, or use `split_at_mut` or `swap`")
                    .into());
            }
        }
        Ok(())
    }

    fn loan(&self, arg: &Expr) -> Option<Loan> {
        let Kind::Ref { mutable } = self.inference.shallow(&arg.ty).kind else { return None };
        if self.in_library() || !mutable && !matches!(arg.kind, ExprKind::Borrow(_)) {
            return None;
        }
        let mut fields = Vec::new();
        let mut place = arg;
        loop {
            place = match &place.kind {
                ExprKind::Local(local) => return Some(Loan { local: *local, fields, mutable, span: arg.span }),
                // What a shared reference in a place refers to is not part of that place.
                ExprKind::Deref(base)
                    if self.inference.shallow(&base.ty).kind == (Kind::Ref { mutable: false })
                        && !matches!(base.kind, ExprKind::Borrow(_)) =>
                {
                    return None;
                }
                ExprKind::Field(base, position) => {
                    fields.insert(0, *position);
                    base
                }
                ExprKind::Borrow(base) | ExprKind::Deref(base) | ExprKind::Unsize(base) => base,
                ExprKind::Index(base, _) | ExprKind::Overloaded { base, .. } => base,
                _ => return None,
            };
        }
    }
}

/// An argument that borrows a variable, or a field of one.
struct Loan {
    local: LocalId,
    fields: Vec<usize>,
    mutable: bool,
    span: Span,
}

impl Loan {
    fn conflicts_with(&self, other: &Loan) -> bool {
        let overlaps =
            self.local == other.local && self.fields.iter().zip(&other.fields).all(|(own, other)| own == other);
        overlaps && (self.mutable || other.mutable)
    }
}
