//! Conversions: the implicit ones, `as` and `from`.

use super::*;
use crate::Edit;
use crate::front::unsupported;

impl Checker<'_, '_> {
    pub(super) fn coerced(&mut self, syntax: &syn::Expr, to: &Ty) -> Result<Expr> {
        let expr = self.expr(syntax, Some(to))?;
        self.coerce(expr, to)
    }

    pub(super) fn coerce(&mut self, expr: Expr, to: &Ty) -> Result<Expr> {
        let from = self.inference.shallow(&expr.ty);
        let to = self.inference.shallow(to);
        match (from.kind, to.kind) {
            (Kind::Never, _) => Ok(expr),
            (Kind::Ref { mutable: had }, Kind::Ref { mutable }) if had || !mutable => {
                let span = expr.span;
                let mut place = expr;
                while self.step_inward(&mut place) {
                    if self.inference.unify(&place.ty, to.inner()) {
                        return self.borrow(place, mutable);
                    }
                }
                Err(self.mismatch(span, &to, &from))
            }
            (_, Kind::Iter) if from.kind != Kind::Iter => {
                let items = self.iterator(expr)?;
                self.coerce(items, &to)
            }
            _ => self.unify(expr.span, &to, &from).map(|()| expr),
        }
    }

    pub(super) fn unify(&mut self, span: Span, expected: &Ty, found: &Ty) -> Result<()> {
        if self.inference.unify(expected, found) { Ok(()) } else { Err(self.mismatch(span, expected, found)) }
    }

    pub(super) fn mismatch(&self, span: Span, expected: &Ty, found: &Ty) -> Error {
        let wanted = self.show(expected);
        let got = self.show(found);
        let is = |ty: &Ty, bound| self.possible(ty).within(bound);
        let mut fix = None;
        let help = match (self.inference.shallow(expected).kind, self.inference.shallow(found).kind) {
            (_, Kind::Var(_)) if is(expected, Bound::FLOAT) && is(found, Bound::INTEGER) => {
                fix = Some(("Make it a float".into(), Edit::Float));
                "write a float with a decimal point, as in `1.0`".into()
            }
            (Kind::Scalar(_), Kind::Var(_)) if is(expected, Bound::INTEGER) && is(found, Bound::FLOAT) => {
                format!("write a whole number, or round with `as {wanted}`; a power with a fraction is `powf`")
            }
            (Kind::Param(_), _) if is(expected, Bound::NUMBER) => {
                format!("use `{wanted}::ZERO`, `{wanted}::ONE` or `{wanted}::from_f64(…)`")
            }
            (Kind::Scalar(_), _) if is(expected, Bound::NUMBER) && is(found, Bound::SCALAR) => {
                fix = Some((format!("Convert it to `{wanted}`"), Edit::Suffix(format!(" as {wanted}"))));
                format!("convert it with `as {wanted}`")
            }
            (Kind::Scalar(Type::Bool), _) if is(found, Bound::NUMBER) => "compare it, as in `x != 0`".into(),
            (Kind::Ref { mutable: true }, _) => "borrow it with `&mut`, from a `mut` variable or a `&mut` slice".into(),
            (Kind::Ref { .. }, kind) if !matches!(kind, Kind::Ref { .. }) => "borrow it with `&`".into(),
            (_, Kind::Ref { .. }) => {
                fix = Some(("Read through it".into(), Edit::Prefix("*")));
                "read through the reference with `*`".into()
            }
            _ if got == "()" => "end the block with a value and no `;`, and give every `if` an `else`".into(),
            _ if wanted == "()" => "end the statement with `;`, or declare the function's result with `->`".into(),
            _ => "change one side so that the types agree".to_owned(),
        };
        let error = Diagnostic::new(Code::TypeMismatch, span, format!("expected `{wanted}`, found `{got}`")).help(help);
        fix.into_iter().fold(error, |error, (title, edit): (String, _)| error.fix(title, span, edit)).into()
    }

    /// Goes from a reference or a `Vec` to what it holds, or from an array to its slice.
    pub(super) fn step_inward(&self, expr: &mut Expr) -> bool {
        let ty = self.inference.shallow(&expr.ty);
        let (wrap, inner): (fn(_) -> _, _) = match ty.kind {
            Kind::Ref { .. } => (ExprKind::Deref, ty.inner().clone()),
            Kind::Vec => (ExprKind::Deref, ty.inner().clone().wrapped(Kind::Slice)),
            Kind::Array => (ExprKind::Unsize, ty.inner().clone().wrapped(Kind::Slice)),
            _ => return false,
        };
        *expr = std::mem::replace(expr, Expr::unit(expr.span)).adjusted(wrap, inner);
        true
    }

    pub(super) fn through_references(&self, mut expr: Expr) -> Expr {
        while matches!(self.inference.shallow(&expr.ty).kind, Kind::Ref { .. } | Kind::Vec) {
            self.step_inward(&mut expr);
        }
        expr
    }

    pub(super) fn borrow(&self, place: Expr, mutable: bool) -> Result<Expr> {
        if mutable {
            self.require_mutable(&place)?;
        }
        let ty = place.ty.clone().wrapped(Kind::Ref { mutable });
        Ok(place.adjusted(ExprKind::Borrow, ty))
    }

    /// Rust's `into_iter`.
    pub(super) fn iterator(&mut self, expr: Expr) -> Result<Expr> {
        let ty = self.known(&expr.ty, expr.span)?;
        let span = expr.span;
        let (source, item) = match ty.kind {
            Kind::Iter => return Ok(expr),
            Kind::Range { .. } => {
                self.require(span, Obligation::Bound(ty.inner().clone(), Bound::INTEGER));
                (expr, ty.inner().clone())
            }
            Kind::Array => (expr, ty.inner().clone()),
            Kind::Ref { mutable }
                if matches!(self.known(ty.inner(), span)?.kind, Kind::Array | Kind::Slice | Kind::Vec) =>
            {
                let element = self.inference.shallow(ty.inner()).inner().clone();
                let slice = element.clone().wrapped(Kind::Slice).wrapped(ty.kind);
                (self.coerce(expr, &slice)?, element.wrapped(Kind::Ref { mutable }))
            }
            _ => {
                let what = format!("`{}` as an iterator", self.show(&ty));
                return Err(unsupported(span, &what, "loop over a range such as `0..n`, or over `items.iter()`"));
            }
        };
        Ok(source.adjusted(ExprKind::IntoIter, item.wrapped(Kind::Iter)))
    }

    pub(super) fn cast(&mut self, syntax: &syn::ExprCast) -> Result<(ExprKind, Ty)> {
        let to = self.ty(&syntax.ty)?;
        let value = self.expr(&syntax.expr, Some(&to))?;
        self.require(value.span.to(self.span(&syntax.ty)), Obligation::Cast(value.ty.clone(), to.clone()));
        Ok((ExprKind::Cast(value.into()), to))
    }

    pub(super) fn judge_cast(&self, from: &Ty, to: &Ty, span: Span) -> Result<()> {
        let from = self.known(from, span)?;
        let to = self.known(to, span)?;
        let is = |ty: &Ty, bound| (ty.scalar().is_some() || self.in_library()) && self.possible(ty).within(bound);
        let is_integral = matches!(from.kind, Kind::Enum(_) | Kind::Scalar(Type::Bool));
        if (is(&from, Bound::NUMBER) && is(&to, Bound::NUMBER))
            || (is_integral && is(&to, Bound::INTEGER))
            || (from == to && from.scalar().is_some())
        {
            return Ok(());
        }
        let help = match (from.kind, to.kind) {
            (_, Kind::Scalar(Type::Bool)) => "compare it, as in `x != 0`",
            (Kind::Ref { .. }, _) => "read through the reference with `*`",
            (Kind::Param(_), _) | (_, Kind::Param(_)) => "convert generic numbers with `to_f64` and `from_f64`",
            _ if is_integral => "go through an integer, as in `x as u32 as f32`",
            _ if self.front.is_half(&from) || self.front.is_half(&to) => "use `to_f32` and `f16::from_f32`",
            _ => "`as` converts between numbers",
        };
        let message = format!("cannot cast `{}` as `{}`", self.show(&from), self.show(&to));
        Err(Diagnostic::new(Code::TypeMismatch, span, message).help(help).into())
    }

    pub(super) fn converts_losslessly(&self, from: &Ty, to: &Ty) -> bool {
        let scalars = self.inference.shallow(from).scalar().zip(self.inference.shallow(to).scalar());
        match scalars {
            None => false,
            Some((from, to)) if from == to || from == Type::Bool => true,
            Some((Type::Usize, _)) => false,
            Some((from, Type::Usize)) => matches!(from, Type::U8 | Type::U16),
            Some((from, to)) if to.is_float() => from.size() < to.size(),
            Some((from, to)) => from.is_integer() && to.holds(from.bounds().0) && to.holds(from.bounds().1),
        }
    }
}
