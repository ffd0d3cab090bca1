//! Operators. Those between scalars need no trait, which spares the solver most of a kernel.

use super::coerce::keeps_its_value;
use super::*;
use crate::ir::Calc;
use syn::BinOp;

/// Gives the operation, and whether the operator assigns.
fn arithmetic(op: &BinOp) -> Option<(Calc, bool)> {
    use BinOp::*;
    let calc = match op {
        Add(_) | AddAssign(_) => Calc::Add,
        Sub(_) | SubAssign(_) => Calc::Sub,
        Mul(_) | MulAssign(_) => Calc::Mul,
        Div(_) | DivAssign(_) => Calc::Div,
        Rem(_) | RemAssign(_) => Calc::Rem,
        BitAnd(_) | BitAndAssign(_) => Calc::And,
        BitOr(_) | BitOrAssign(_) => Calc::Or,
        BitXor(_) | BitXorAssign(_) => Calc::Xor,
        Shl(_) | ShlAssign(_) => Calc::Shl,
        Shr(_) | ShrAssign(_) => Calc::Shr,
        _ => return None,
    };
    Some((
        calc,
        !matches!(op, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_)),
    ))
}

/// What an operation is built in for.
fn domain(calc: Calc) -> Scalars {
    match calc {
        Calc::Neg => Scalars::NEGATABLE,
        Calc::Not | Calc::And | Calc::Or | Calc::Xor => Scalars::BITS,
        Calc::Shl | Calc::Shr => Scalars::INTEGER,
        _ => Scalars::NUMBER,
    }
}

impl Checker<'_> {
    fn is_scalar(&self, ty: &Ty) -> bool {
        self.inference.is(ty, Scalars::ALL)
    }

    pub(super) fn unary(&mut self, syntax: &syn::ExprUnary, expected: Option<&Ty>, span: Span) -> Checked {
        let calc = match syntax.op {
            syn::UnOp::Neg(_) => Calc::Neg,
            syn::UnOp::Not(_) => Calc::Not,
            _ => return self.dereference(&syntax.expr),
        };
        if let (Calc::Neg, syn::Expr::Lit(syn::ExprLit { lit: lit @ (syn::Lit::Int(_) | syn::Lit::Float(_)), .. })) =
            (calc, bare(&syntax.expr))
        {
            return self.literal(lit, true, expected, span);
        }
        let operand = self.expr(&syntax.expr, expected.filter(|ty| self.is_scalar(ty)))?;
        let ty = self.known(&operand.ty, operand.span)?;
        let result = if self.is_scalar(&ty) {
            self.require_operand(&operand, domain(calc)).map(|()| ty)?
        } else {
            self.output_of(Known::of_operator(calc, false), &[ty], span)?
        };
        Ok((ExprKind::Unary(calc, operand.into()), result))
    }

    pub(super) fn binary(&mut self, syntax: &syn::ExprBinary, span: Span) -> Checked {
        let boolean = Ty::from(Scalar::Bool);
        if let BinOp::And(_) | BinOp::Or(_) = syntax.op {
            let left = self.coerced(&syntax.left, &boolean)?;
            let skipped = self.flow.clone();
            let right = self.coerced(&syntax.right, &boolean)?;
            self.flow.merge(skipped);
            let join = if matches!(syntax.op, BinOp::And(_)) { ExprKind::And } else { ExprKind::Or };
            return Ok((join(left.into(), right.into()), boolean));
        }
        let mut left = self.expr(&syntax.left, None)?;
        let Some((calc, assigns)) = arithmetic(&syntax.op) else {
            let comparison = match syntax.op {
                BinOp::Eq(_) => Comparison::Eq,
                BinOp::Ne(_) => Comparison::Ne,
                BinOp::Lt(_) => Comparison::Lt,
                BinOp::Le(_) => Comparison::Le,
                BinOp::Gt(_) => Comparison::Gt,
                _ => Comparison::Ge,
            };
            let right = self.right_operand(&left, comparison.known(), &syntax.right)?;
            return Ok((self.comparison(comparison, left, right, span)?, boolean));
        };
        if assigns {
            if self.settled(&left.ty)?.is_reference() {
                let error = Diagnostic::new(Code::TypeMismatch, left.span, "this is a reference");
                return Err(error.help("write through it with `*`").into());
            }
            self.require_assignable(&mut left)?;
        }
        let known = Known::of_operator(calc, assigns);
        let right = self.right_operand(&left, known, &syntax.right)?;
        let are_scalars = self.is_scalar(&self.pointee_type(&left.ty)) && self.is_scalar(&self.pointee_type(&right.ty));
        let (left, right, result) = if are_scalars {
            let [left, right] = [left, right].map(|operand| self.through_reference(operand));
            self.between_scalars(calc, assigns, &left, &right)?;
            let result = left.ty.clone();
            (left, right, result)
        } else {
            let types = [left.ty.clone(), right.ty.clone()];
            self.require(span, self.bound(known, types.clone()))?;
            let result = if assigns { Ty::unit() } else { self.output_of(known, &types, span)? };
            (left, right, result)
        };
        Ok(match assigns {
            true => (ExprKind::Modify(calc, left.into(), right.into()), Ty::unit()),
            false => (ExprKind::Binary(calc, left.into(), right.into()), result),
        })
    }

    /// Where the left side has just one `impl` of the operator, that says what the right side must be.
    fn right_operand(&mut self, left: &Expr, known: Known, syntax: &syn::Expr) -> Result<Expr> {
        let left_ty = self.settled(&left.ty)?;
        let right = if self.is_scalar(&self.pointee_type(&left_ty)) || self.inference.is_unknown(&left_ty) {
            self.expr(syntax, None)?
        } else {
            let wanted = self.fresh();
            self.require(left.span, self.bound(known, [left_ty, wanted.clone()]))?;
            self.coerced(syntax, &wanted)?
        };
        self.settled(&right.ty).map(|_| right)
    }

    /// A built-in operator's operand may stand behind one shared reference.
    fn pointee_type(&self, ty: &Ty) -> Ty {
        let ty = self.inference.shallow(ty);
        if ty.kind == (Kind::Ref { mutable: false }) { self.inference.shallow(ty.inner()) } else { ty }
    }

    fn through_reference(&self, operand: Expr) -> Expr {
        let pointee = self.pointee_type(&operand.ty);
        if self.inference.shallow(&operand.ty).is_reference() {
            operand.adjusted(ExprKind::Deref, pointee)
        } else {
            operand
        }
    }

    fn between_scalars(&mut self, calc: Calc, assigns: bool, left: &Expr, right: &Expr) -> Result<()> {
        self.require_operand(left, domain(calc))?;
        self.require_operand(right, domain(calc))?;
        if matches!(calc, Calc::Shl | Calc::Shr) || self.inference.unify(&left.ty, &right.ty) {
            return Ok(());
        }
        Err(if assigns { self.mismatch(right, &left.ty) } else { self.unlike_operands(left, right) })
    }

    /// Blames the operand that can take the other's type and keep its value: the `2` of `2 * x`, or the `i` of `i * x[i]`.
    fn unlike_operands(&self, left: &Expr, right: &Expr) -> Error {
        let is = |operand: &Expr, set| self.inference.is(&operand.ty, set);
        let scalar = |operand: &Expr| self.inference.shallow(&operand.ty).scalar();
        let is_left_wrong = match (scalar(left), scalar(right)) {
            _ if is(left, Scalars::INTEGER) && is(right, Scalars::FLOAT) => true,
            (Some(Scalar::F32), Some(Scalar::F64)) => true,
            (Some(narrow), Some(wide)) => is(right, Scalars::INTEGER) && keeps_its_value(narrow, wide),
            _ => false,
        };
        if is_left_wrong { self.mismatch(left, &right.ty) } else { self.mismatch(right, &left.ty) }
    }

    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Result<ExprKind> {
        let [is_left_borrowed, is_right_borrowed] =
            [&left, &right].map(|side| self.inference.shallow(&side.ty).is_reference());
        if self.is_scalar(&left.ty) && (self.is_scalar(&right.ty) || is_right_borrowed)
            || self.is_scalar(&right.ty) && is_left_borrowed
        {
            if !self.inference.unify(&left.ty, &right.ty) {
                return Err(if is_left_borrowed {
                    self.mismatch(&left, &right.ty)
                } else {
                    self.unlike_operands(&left, &right)
                });
            }
        } else {
            self.require(span, self.bound(comparison.known(), [left.ty.clone(), right.ty.clone()]))?;
        }
        Ok(ExprKind::Compare(comparison, left.into(), right.into()))
    }

    fn require_operand(&mut self, operand: &Expr, domain: Scalars) -> Result<()> {
        if self.inference.possible(&operand.ty).and(domain).is_empty() {
            let message = format!("this operator needs {}, not `{}`", domain.describe(), self.show(&operand.ty));
            let is_float = self.inference.is(&operand.ty, Scalars::FLOAT);
            let help =
                if is_float { "for a power, write `x.powi(n)` or `x.powf(y)`" } else { "convert the value with `as`" };
            return Err(Diagnostic::new(Code::TypeMismatch, operand.span, message).help(help).into());
        }
        if !self.inference.is(&operand.ty, domain) {
            self.defer(operand.span, Deferred::Among(operand.ty.clone(), domain));
        }
        Ok(())
    }
}
