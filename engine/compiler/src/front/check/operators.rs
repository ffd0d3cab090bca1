//! Operators: built in for scalars, and through the traits of `std::ops` for structs.

use super::expr::Checked;
use super::*;
use crate::front::items::Items;
use crate::front::unsupported;
use crate::ir::Calc;
use syn::BinOp;

const BITS: Bound = Bound::INTEGER.or(Bound::BOOL);

/// The operation, the method that overloads it, and what it is built in for.
fn arithmetic(op: &BinOp) -> Option<(Calc, &'static str, Bound)> {
    Some(match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => (Calc::Add, "add", Bound::NUMBER),
        BinOp::Sub(_) | BinOp::SubAssign(_) => (Calc::Sub, "sub", Bound::NUMBER),
        BinOp::Mul(_) | BinOp::MulAssign(_) => (Calc::Mul, "mul", Bound::NUMBER),
        BinOp::Div(_) | BinOp::DivAssign(_) => (Calc::Div, "div", Bound::NUMBER),
        BinOp::Rem(_) | BinOp::RemAssign(_) => (Calc::Rem, "rem", Bound::NUMBER),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => (Calc::And, "bitand", BITS),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => (Calc::Or, "bitor", BITS),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => (Calc::Xor, "bitxor", BITS),
        BinOp::Shl(_) | BinOp::ShlAssign(_) => (Calc::Shl, "shl", Bound::INTEGER),
        BinOp::Shr(_) | BinOp::ShrAssign(_) => (Calc::Shr, "shr", Bound::INTEGER),
        _ => return None,
    })
}

fn assigns(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(op, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_))
        || matches!(op, BitAndAssign(_) | BitOrAssign(_) | BitXorAssign(_) | ShlAssign(_) | ShrAssign(_))
}

impl Checker<'_, '_> {
    pub(super) fn unary(&mut self, syntax: &syn::ExprUnary, expected: Option<&Ty>, span: Span) -> Checked {
        let (calc, bound) = match syntax.op {
            syn::UnOp::Neg(_) => (Calc::Neg, Bound::SIGNED.or(Bound::FLOAT)),
            syn::UnOp::Not(_) => (Calc::Not, BITS),
            _ => return self.dereference(&syntax.expr),
        };
        let mut bare = &*syntax.expr;
        while let syn::Expr::Paren(inner) = bare {
            bare = &inner.expr;
        }
        if let (Calc::Neg, syn::Expr::Lit(syn::ExprLit { lit: lit @ (syn::Lit::Int(_) | syn::Lit::Float(_)), .. })) =
            (calc, bare)
        {
            let (kind, ty) = self.literal(lit, true, expected, span)?;
            self.require(span, Obligation::Bound(ty.clone(), bound));
            return Ok((kind, ty));
        }
        let operand = self.expr(&syntax.expr, expected)?;
        if self.is_overloaded(&operand) {
            return self.overloaded(calc.name(), vec![operand], span);
        }
        let operand = self.operand(operand, bound)?;
        let ty = operand.ty.clone();
        Ok((ExprKind::Unary(calc, operand.into()), ty))
    }

    fn dereference(&mut self, syntax: &syn::Expr) -> Checked {
        let mut expr = self.expr(syntax, None)?;
        if !matches!(self.known(&expr.ty, expr.span)?.kind, Kind::Ref { .. } | Kind::Vec) {
            let message = format!("`{}` is not a reference", self.show(&expr.ty));
            let help = "remove the `*`; or, if `**` is meant as a power, write `x.powi(n)` or `x.powf(y)`";
            return Err(Diagnostic::new(Code::TypeMismatch, expr.span, message).help(help).into());
        }
        self.step_inward(&mut expr);
        Ok((expr.kind, expr.ty))
    }

    pub(super) fn binary(&mut self, syntax: &syn::ExprBinary, span: Span) -> Checked {
        let boolean = Ty::from(Type::Bool);
        if let BinOp::And(_) | BinOp::Or(_) = syntax.op {
            let left = self.coerced(&syntax.left, &boolean)?;
            let skipped = self.flow.clone();
            let right = self.coerced(&syntax.right, &boolean)?;
            self.flow.merge(skipped);
            let join = if matches!(syntax.op, BinOp::And(_)) { ExprKind::And } else { ExprKind::Or };
            return Ok((join(left.into(), right.into()), boolean));
        }
        let left = self.expr(&syntax.left, None)?;
        let right = self.expr(&syntax.right, None)?;
        let Some((calc, method, bound)) = arithmetic(&syntax.op) else {
            let comparison = match syntax.op {
                BinOp::Eq(_) => Comparison::Eq,
                BinOp::Ne(_) => Comparison::Ne,
                BinOp::Lt(_) => Comparison::Lt,
                BinOp::Le(_) => Comparison::Le,
                BinOp::Gt(_) => Comparison::Gt,
                _ => Comparison::Ge,
            };
            return Ok((self.comparison(comparison, left, right)?, boolean));
        };
        let assigns = assigns(&syntax.op);
        if assigns {
            if let Kind::Ref { .. } = self.inference.shallow(&left.ty).kind {
                let error = Diagnostic::new(Code::TypeMismatch, left.span, "this is a reference");
                return Err(error.help("write through it with `*`").into());
            }
            self.require_assignable(&left)?;
        }
        if self.is_overloaded(&left) || self.is_overloaded(&right) {
            return match assigns {
                true => self.overloaded(&format!("{method}_assign"), vec![self.borrow(left, true)?, right], span),
                false => self.overloaded(method, vec![left, right], span),
            };
        }
        let left = self.operand(left, bound)?;
        let right = self.operand(right, bound)?;
        let is_generic = |expr: &Expr| matches!(self.inference.shallow(&expr.ty).kind, Kind::Param(_));
        match calc {
            Calc::Shl | Calc::Shr if is_generic(&left) => self.unify(right.span, &Type::U32.into(), &right.ty)?,
            Calc::Shl | Calc::Shr => {}
            // In `2 * x`, it is the literal that must change.
            _ if !assigns
                && self.possible(&left.ty) == Bound::INTEGER
                && self.possible(&right.ty).within(Bound::FLOAT) =>
            {
                self.unify(left.span, &right.ty, &left.ty)?
            }
            _ => self.unify(right.span, &left.ty, &right.ty)?,
        }
        let ty = if assigns { Ty::unit() } else { left.ty.clone() };
        Ok((if assigns { ExprKind::Modify } else { ExprKind::Binary }(calc, left.into(), right.into()), ty))
    }

    pub(super) fn comparison(&mut self, comparison: Comparison, mut left: Expr, mut right: Expr) -> Result<ExprKind> {
        let is_reference =
            |checker: &Self, expr: &Expr| matches!(checker.inference.shallow(&expr.ty).kind, Kind::Ref { .. });
        while is_reference(self, &left) && is_reference(self, &right) {
            self.step_inward(&mut left);
            self.step_inward(&mut right);
        }
        self.unify(right.span, &left.ty, &right.ty)?;
        let ordered = !matches!(comparison, Comparison::Eq | Comparison::Ne);
        self.require_comparable(&left.ty, ordered, left.span)?;
        Ok(ExprKind::Compare(comparison, left.into(), right.into()))
    }

    fn require_comparable(&mut self, ty: &Ty, ordered: bool, span: Span) -> Result<()> {
        let ty = self.inference.shallow(ty);
        let wanted = if ordered { "PartialOrd" } else { "PartialEq" };
        let attributes = match ty.kind {
            Kind::Struct(id) => Some(&self.front.items.structs[id].syntax.attrs),
            Kind::Enum(id) => Some(&self.front.items.enums[id].syntax.attrs),
            Kind::Tuple | Kind::Array | Kind::Option => None,
            Kind::Scalar(_) | Kind::Var(_) | Kind::Param(_) => {
                self.require(span, Obligation::Bound(ty, Bound::SCALAR));
                return Ok(());
            }
            _ => {
                return Err(unsupported(
                    span,
                    &format!("a comparison of `{}`", self.show(&ty)),
                    "compare the elements in a loop",
                ));
            }
        };
        if attributes.is_some_and(|attributes| !Items::derives(attributes, wanted)) {
            let what = format!("a comparison of `{}`, which does not derive `{wanted}`", self.show(&ty));
            return Err(unsupported(span, &what, &format!("add `{wanted}` to its `#[derive]`")));
        }
        self.front.parts(&ty)?.iter().try_for_each(|part| self.require_comparable(part, ordered, span))
    }

    fn is_overloaded(&self, operand: &Expr) -> bool {
        let mut ty = self.inference.shallow(&operand.ty);
        while let Kind::Ref { .. } = ty.kind {
            ty = self.inference.shallow(ty.inner());
        }
        matches!(ty.kind, Kind::Struct(_) | Kind::Enum(_))
    }

    /// An operand of a built-in operator, which may stand behind one shared reference.
    fn operand(&mut self, mut expr: Expr, bound: Bound) -> Result<Expr> {
        let ty = self.inference.shallow(&expr.ty);
        if ty.kind == (Kind::Ref { mutable: false })
            && !matches!(self.inference.shallow(ty.inner()).kind, Kind::Param(_))
        {
            self.step_inward(&mut expr);
        }
        if self.possible(&expr.ty).and(bound).is_empty() {
            let message = format!("this operator needs {}, not `{}`", bound.describe(), self.show(&expr.ty));
            let help = match ty.kind {
                Kind::Ref { .. } => "read through the reference with `*`",
                Kind::Array | Kind::Slice | Kind::Tuple => "work on the elements one by one, or use `Vec3`",
                _ if self.possible(&ty).within(Bound::FLOAT) => "for a power, write `x.powi(n)` or `x.powf(y)`",
                _ => "convert the value with `as`",
            };
            return Err(Diagnostic::new(Code::TypeMismatch, expr.span, message).help(help).into());
        }
        self.require(expr.span, Obligation::Bound(expr.ty.clone(), bound));
        Ok(expr)
    }
}
