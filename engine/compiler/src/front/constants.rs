//! Constants are checked and lowered like any code, then run by the interpreter.

use super::check::check_constant;
use super::declarations::{Context, Hole, needs_type};
use super::lower::lower_constant;
use super::parse::name;
use super::types::{Kind, Ty};
use super::{Front, Result};
use crate::ir::{Event, Interpreter, Op, Type};
use crate::{Code, Diagnostic, Span, limits};
use std::sync::Arc;

/// The bytes of a value and its type. For a constant that is a reference, those of what it refers to.
#[derive(Clone)]
pub struct Constant {
    pub bytes: Arc<[u8]>,
    pub ty: Ty,
}

impl Front<'_> {
    pub(super) fn constant_type(&mut self, id: usize) -> Result<(Context, Ty)> {
        let item = self.items.constants[id];
        let context = self.context(item.scope, item.owner)?;
        let ty = self.ty(&context, item.syntax.ty, &mut || None)?;
        Ok((context, ty))
    }

    pub(super) fn constant(&mut self, id: usize, generics: &[Ty], used_at: Span) -> Result<Constant> {
        self.memo(
            |front| &mut front.constants,
            (id, generics.to_vec()),
            used_at,
            |front| {
                let (context, ty) = front.constant_type(id)?;
                front.evaluate(&context, front.items.constants[id].syntax.expr, &ty, generics)
            },
        )
    }

    pub(super) fn scalar_constant(&mut self, context: &Context, expr: &syn::Expr, ty: Type) -> Result<u64> {
        if let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) = expr
            && let (Ok(value), "") = (literal.base10_parse(), literal.suffix())
            && ty.is_integer()
            && ty.holds(value)
        {
            return Ok(ty.wrap(value));
        }
        // As in Rust, such an expression cannot depend on generic parameters.
        let self_ty = context.self_ty.clone().filter(|_| context.generics.is_empty());
        let closed = Context { self_ty, ..Context::of(context.scope) };
        Ok(ty.read(&self.evaluate(&closed, expr, &ty.into(), &[])?.bytes, 0).unwrap_or(0))
    }

    /// An array's length or a const generic argument.
    pub(super) fn const_argument(&mut self, context: &Context, expr: &syn::Expr, ty: Type, hole: Hole) -> Result<Ty> {
        match expr {
            syn::Expr::Infer(_) => hole().ok_or_else(|| needs_type(self.span(context.scope, expr))),
            syn::Expr::Path(path)
                if let Some(position) = path.path.get_ident().and_then(|ident| context.generic(&name(ident)))
                    && context.generics[position].constant == Some(ty) =>
            {
                Ok(Kind::Param(position).into())
            }
            _ => Ok(Kind::Const(self.scalar_constant(context, expr, ty)?).into()),
        }
    }

    fn evaluate(&mut self, context: &Context, expr: &syn::Expr, ty: &Ty, generics: &[Ty]) -> Result<Constant> {
        let body = check_constant(self, context, expr, ty)?;
        let span = body.value.span;
        let (lowered, result, ty) = lower_constant(self, body, generics)?;
        let mut interpreter = Interpreter::new(&lowered.function, &[]);
        interpreter.steps = limits::CONST_STEPS;
        let (code, span, message) = loop {
            match interpreter.run() {
                Event::Finished => {
                    return Ok(Constant { bytes: interpreter.release(result).unwrap_or_default().into(), ty });
                }
                Event::FailedCheck(inst) => {
                    let message = lowered.sites.describe(&inst.op, &interpreter.get_all(&inst.args[1..]));
                    break (Code::Constant, inst.span, format!("this constant cannot be computed: {message}"));
                }
                Event::Request(inst) if let Op::NoOverflow(calc) = inst.op => {
                    let ty = lowered.function.ty(inst.args[0]);
                    let [a, b] = [0, 1].map(|i| interpreter.get(inst.args[i]));
                    if calc.overflows(ty, a, b) {
                        break (Code::Constant, inst.span, format!("this overflows `{ty}`"));
                    }
                }
                Event::Paused => {
                    let limit = limits::CONST_STEPS;
                    break (Code::Limit, span, format!("this constant takes more than the limit of {limit} steps"));
                }
                _ => {}
            }
        };
        Err(Diagnostic::new(code, span, message).help("change the constant, or compute it in the kernel").into())
    }
}
