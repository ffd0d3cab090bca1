//! Conversions: the implicit ones, and `as`.

use super::*;
use crate::Edit;
use crate::front::traits::Callable;
use crate::ir::Calc;

/// A step from a value to what it refers to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inward {
    BuiltIn,
    Overloaded,
    Unsize,
}

/// Rust gives up on a chain of `Deref`s, too.
const MOST_STEPS: usize = 32;

impl Checker<'_> {
    pub(super) fn coerced(&mut self, syntax: &syn::Expr, to: &Ty) -> Result<Expr> {
        let expr = self.expr(syntax, Some(to))?;
        self.coerce(expr, to)
    }

    pub(super) fn coerce(&mut self, expr: Expr, to: &Ty) -> Result<Expr> {
        let from = self.settled(&expr.ty)?;
        let to = self.inference.shallow(to);
        let span = expr.span;
        match (from.kind, to.kind) {
            (Kind::Never, _) => Ok(expr),
            (Kind::Ref { mutable: had }, Kind::Ref { mutable }) if had || !mutable => {
                let Some(steps) = self.steps_to(&from, to.inner(), span)? else {
                    return Err(self.mismatch(&expr, &to));
                };
                let place = steps.into_iter().fold(expr, |place, (step, ty)| step.apply(place, ty));
                self.unify(span, to.inner(), &place.ty)?;
                self.borrow(place, mutable)
            }
            (Kind::Function(_) | Kind::Constructor(..) | Kind::Closure(..), Kind::Pointer) => {
                let pointer = self.pointer_type(&from, span)?.ok_or_else(|| {
                    unsupported(
                        span,
                        "a closure that captures variables as a `fn` pointer",
                        "take `impl Fn(…)` instead",
                    )
                })?;
                self.unify(span, &to, &pointer).map(|()| expr.adjusted(ExprKind::Point, pointer))
            }
            _ if self.inference.unify(&to, &from) => Ok(expr),
            _ => Err(self.mismatch(&expr, &to)),
        }
    }

    /// The steps from a reference to a place of some type.
    fn steps_to(&mut self, reference: &Ty, wanted: &Ty, span: Span) -> Result<Option<Vec<(Inward, Ty)>>> {
        let mut steps: Vec<(Inward, Ty)> = Vec::new();
        while let Some(next) = self.inward(steps.last().map_or(reference, |(_, ty)| ty), steps.len(), span)? {
            let has_arrived = self.inference.could_unify(std::slice::from_ref(&next.1), std::slice::from_ref(wanted));
            steps.push(next);
            if has_arrived {
                return Ok(Some(steps));
            }
        }
        Ok(None)
    }

    /// What a type leads to, after so many steps.
    pub(super) fn inward(&mut self, ty: &Ty, taken: usize, span: Span) -> Result<Option<(Inward, Ty)>> {
        let ty = self.settled(ty)?;
        Ok(match ty.kind {
            _ if taken >= MOST_STEPS => None,
            Kind::Ref { .. } => Some((Inward::BuiltIn, ty.inner().clone())),
            Kind::Vec => Some((Inward::BuiltIn, ty.inner().clone().wrapped(Kind::Slice))),
            Kind::Array => Some((Inward::Unsize, ty.inner().clone().wrapped(Kind::Slice))),
            Kind::Adt(_) | Kind::Param(_) | Kind::Projection(_) | Kind::Opaque(..)
                if self.may_hold(self.bound(Known::Deref, [ty.clone()]))? =>
            {
                Some((Inward::Overloaded, self.output_of(Known::Deref, &[ty], span)?))
            }
            _ => None,
        })
    }

    pub(super) fn may_hold(&mut self, predicate: Predicate) -> Result<bool> {
        self.solver().may_hold(vec![predicate])
    }

    /// The `fn` type that a function can become, as can a closure that captures nothing.
    fn pointer_type(&mut self, ty: &Ty, span: Span) -> Result<Option<Ty>> {
        if let Kind::Closure(owner, position) = ty.kind
            && (Some(owner) != self.owner
                || self.closures.get(position).is_none_or(|closure| !closure.captures.is_empty()))
        {
            return Ok(None);
        }
        let mut pending = Vec::new();
        let callable = self.solver().callable(ty, &mut pending)?;
        self.require_all(span, pending)?;
        Ok(callable.map(|Callable { params, result }| Ty::new(Kind::Pointer, [params, result])))
    }

    /// Gives one type to the branches of a construct, or to an array's elements.
    pub(super) fn unite(&mut self, values: Vec<&mut Expr>, expected: Option<&Ty>) -> Result<Ty> {
        let mut types = Vec::new();
        for value in values.iter().filter(|value| value.ty.kind != Kind::Never) {
            types.push(self.settled(&value.ty)?);
        }
        let Some(first) = types.first().cloned() else { return Ok(Kind::Never.into()) };
        let span = values[0].span;
        let mut target = first.clone();
        if first.is_reference() {
            // The one that all the others can become.
            let expected = expected.map(|ty| self.inference.shallow(ty));
            for candidate in expected.iter().chain(types.iter().take(MOST_STEPS)) {
                if types
                    .iter()
                    .try_fold(true, |all, ty| Ok::<_, Error>(all && self.can_become(ty, candidate, span)?))?
                {
                    target = candidate.clone();
                    break;
                }
            }
        } else if types.iter().any(|ty| ty.kind != first.kind)
            || expected.is_some_and(|ty| self.inference.shallow(ty).kind == Kind::Pointer)
        {
            target = self.pointer_type(&first, span)?.unwrap_or(first);
        }
        for value in values {
            *value = self.coerce(std::mem::replace(value, Expr::unit(span)), &target)?;
        }
        Ok(target)
    }

    fn can_become(&mut self, from: &Ty, to: &Ty, span: Span) -> Result<bool> {
        Ok(match (from.kind, to.kind) {
            (Kind::Ref { mutable: had }, Kind::Ref { mutable }) => {
                (had || !mutable) && self.steps_to(from, to.inner(), span)?.is_some()
            }
            (kind, Kind::Ref { .. }) => matches!(kind, Kind::Var(_)),
            _ => false,
        })
    }

    pub(super) fn unify(&mut self, span: Span, expected: &Ty, found: &Ty) -> Result<()> {
        if self.inference.unify(expected, found) {
            Ok(())
        } else {
            Err(self.mismatch_of_types(span, expected, found).into())
        }
    }

    /// With a fix, where one keeps what the user meant.
    pub(super) fn mismatch(&self, value: &Expr, expected: &Ty) -> Error {
        let error = self.mismatch_of_types(value.span, expected, &value.ty);
        let found = self.inference.shallow(&value.ty);
        let is_literal = matches!(value.kind, ExprKind::Literal(_));
        let scalar = self.inference.shallow(expected).scalar();
        // Beside a literal such as `0.5`, the wider float loses nothing.
        let target = scalar.or(self.inference.is(expected, Scalars::FLOAT).then_some(Scalar::F64));
        let (title, edit) = match (scalar, found.kind) {
            (_, Kind::Var(_)) if is_literal && self.inference.is(expected, Scalars::FLOAT) => {
                ("Make it a float".into(), Edit::Float)
            }
            (_, Kind::Scalar(from)) if let Some(to) = target.filter(|to| keeps_its_value(from, *to)) => {
                let name = to.name();
                if is_integer_arithmetic(value, from) {
                    let help = format!(
                        "this is computed in `{}`; to compute it in `{name}`, convert each operand",
                        from.name()
                    );
                    return error.help(help).into();
                }
                (format!("Convert it to `{name}`"), Edit::Cast(name))
            }
            (Some(to), Kind::Ref { .. }) if self.inference.shallow(found.inner()).scalar() == Some(to) => {
                ("Read through it".into(), Edit::Prefix("*"))
            }
            _ => return error.into(),
        };
        error.fix(title, value.span, edit).into()
    }

    pub(super) fn mismatch_of_types(&self, span: Span, expected: &Ty, found: &Ty) -> Diagnostic {
        let wanted = self.show(expected);
        let got = self.show(found);
        let is = |ty: &Ty, set| self.inference.is(ty, set);
        let help = match (self.inference.shallow(expected).kind, self.inference.shallow(found).kind) {
            (_, Kind::Var(_)) if is(expected, Scalars::FLOAT) && is(found, Scalars::INTEGER) => {
                "write a float with a decimal point, as in `1.0`".into()
            }
            (Kind::Scalar(_), Kind::Var(_)) if is(expected, Scalars::INTEGER) && is(found, Scalars::FLOAT) => {
                format!("write a whole number, or round with `as {wanted}`; a power with a fraction is `powf`")
            }
            (Kind::Var(_), _) if is(expected, Scalars::FLOAT) && is(found, Scalars::INTEGER) => {
                "convert it with `as f32` or `as f64`".into()
            }
            (Kind::Param(_), _) if is(found, Scalars::NUMBER) => {
                format!("with `{wanted}: Number`, use `{wanted}::ZERO`, `{wanted}::ONE` or `{wanted}::from_f64(…)`")
            }
            (Kind::Scalar(_), _) if is(expected, Scalars::NUMBER) && is(found, Scalars::ALL) => {
                format!("convert it with `as {wanted}`")
            }
            (Kind::Scalar(Scalar::Bool), _) if is(found, Scalars::NUMBER) => "compare it, as in `x != 0`".into(),
            (Kind::Ref { mutable: true }, _) => "borrow it with `&mut`, from a `mut` variable or a `&mut` slice".into(),
            (Kind::Ref { .. }, kind) if !matches!(kind, Kind::Ref { .. }) => "borrow it with `&`".into(),
            (kind, Kind::Ref { .. }) if !matches!(kind, Kind::Ref { .. }) => {
                "read through the reference with `*`".into()
            }
            (Kind::Closure(..), Kind::Closure(..)) => {
                "no two closures have one type; put the branch inside one closure".into()
            }
            _ if got == "()" => "end the block with a value and no `;`, and give every `if` an `else`".into(),
            _ if wanted == "()" => "end the statement with `;`, or declare the function's result with `->`".into(),
            _ => "change one side so that the types agree".to_owned(),
        };
        Diagnostic::new(Code::TypeMismatch, span, format!("expected `{wanted}`, found `{got}`")).help(help)
    }

    pub(super) fn cast(&mut self, syntax: &syn::ExprCast) -> Checked {
        let to = self.ty(&syntax.ty)?;
        if matches!(to.kind, Kind::Ref { .. } | Kind::Pointer) {
            return self.coerced(&syntax.expr, &to).map(|value| (value.kind, value.ty));
        }
        let hint = if to.scalar() == Some(Scalar::Char) { Scalar::U8.into() } else { to.clone() };
        let value = self.expr(&syntax.expr, Some(&hint).filter(|_| ends_in_literal(&syntax.expr)))?;
        self.defer(value.span.to(self.span(&syntax.ty)), Deferred::Cast(value.ty.clone(), to.clone()));
        Ok((ExprKind::Cast(value.into()), to))
    }

    pub(super) fn judge_cast(&mut self, from: &Ty, to: &Ty, span: Span) -> Result<()> {
        let from = self.known(from, span)?;
        let to = self.known(to, span)?;
        let is = |ty: &Ty, set| self.inference.is(ty, set);
        let is_enum = matches!(from.kind, Kind::Adt(id) if self.front.shape(id)?.is_only_tag());
        let is_integral = is_enum || is(&from, Scalars::of(&[Scalar::Bool, Scalar::Char]));
        if is(&from, Scalars::NUMBER) && is(&to, Scalars::NUMBER)
            || is_integral && is(&to, Scalars::INTEGER)
            || to.scalar() == Some(Scalar::Char) && from.scalar() == Some(Scalar::U8)
            || from == to && from.scalar().is_some()
            || from.kind == Kind::Never
            || self.in_library() && is(&from, Scalars::ALL) && is(&to, Scalars::ALL)
        {
            return Ok(());
        }
        let is_half = |ty| self.front.items.known_as(ty) == Some(Known::Half);
        let help = match (from.kind, to.kind) {
            (_, Kind::Scalar(Scalar::Bool)) => "compare it, as in `x != 0`",
            (Kind::Ref { .. }, _) => "read through the reference with `*`",
            (Kind::Param(_), _) | (_, Kind::Param(_)) => "convert generic numbers with `to_f64` and `from_f64`",
            _ if is_integral => "go through an integer, as in `x as u32 as f32`",
            _ if is_half(&from) || is_half(&to) => "use `to_f32` and `f16::from_f32`",
            _ => "`as` converts between numbers",
        };
        let message = format!("cannot cast `{}` as `{}`", self.show(&from), self.show(&to));
        Err(Diagnostic::new(Code::TypeMismatch, span, message).help(help).into())
    }
}

impl Inward {
    pub fn apply(self, place: Expr, ty: Ty) -> Expr {
        match self {
            Inward::BuiltIn => place.adjusted(ExprKind::Deref, ty),
            Inward::Overloaded => place.adjusted(|base| ExprKind::Overloaded { base, index: None, mutable: false }, ty),
            Inward::Unsize => place.adjusted(ExprKind::Unsize, ty),
        }
    }
}

/// The type of a cast guides such a literal, and nothing else.
fn ends_in_literal(syntax: &syn::Expr) -> bool {
    match bare(syntax) {
        syn::Expr::Lit(_) => true,
        syn::Expr::Unary(unary) => !matches!(unary.op, syn::UnOp::Deref(_)) && ends_in_literal(&unary.expr),
        syn::Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if ends_in_literal(tail))
        }
        _ => false,
    }
}

/// Whether it may round or wrap, as `i / n` and `i - 1` do, where whoever wants another type may not mean it to.
fn is_integer_arithmetic(value: &Expr, ty: Scalar) -> bool {
    let ExprKind::Binary(calc, left, right) = &value.kind else { return false };
    ty.is_in(Scalars::INTEGER)
        && match calc {
            Calc::Div | Calc::Sub => true,
            Calc::Add | Calc::Mul | Calc::Shl if ty.bounds().1 < i64::MAX.into() => true,
            _ => is_integer_arithmetic(left, ty) || is_integer_arithmetic(right, ty),
        }
}

/// Whether a cast gives the same number, short of a float's rounding.
pub(super) fn keeps_its_value(from: Scalar, to: Scalar) -> bool {
    let is_within = |(least, greatest): (i128, i128)| to.bounds().0 <= least && greatest <= to.bounds().1;
    match (from.is_in(Scalars::INTEGER), to.is_in(Scalars::INTEGER)) {
        (true, true) => is_within(from.bounds()),
        _ => from.is_in(Scalars::NUMBER) && to.is_in(Scalars::FLOAT),
    }
}
