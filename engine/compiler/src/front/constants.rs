//! Constants are checked and lowered like any code, then run by the interpreter.

use super::check::check_constant;
use super::declarations::Context;
use super::lower::lower_constant;
use super::names::ConstId;
use super::scalars::{Scalar, Scalars};
use super::tree::Body;
use super::types::{List, Ty};
use super::{Front, Result};
use crate::ir::{Event, Interpreter, Op};
use crate::{Code, Diagnostic, limits};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub enum Constant {
    /// A value and its type. For a constant that is a reference, what it refers to.
    Bytes(Arc<[u8]>, Ty),
    /// It holds references, which no bytes can stand for, so its expression is lowered wherever it is used.
    Inline(Rc<Body>, List),
}

impl Front {
    pub(super) fn constant(&self, id: ConstId, generics: List) -> Result<Constant> {
        self.once_for(&self.constants, (id, generics.clone()), || {
            let (id, generics) = self.constant_instance(id, generics)?;
            self.evaluate(self.constant_body(id)?, generics)
        })
    }

    /// The bits of a constant that is one scalar.
    pub(super) fn bits_of(&self, constant: &Constant) -> Result<Option<u64>> {
        let Constant::Bytes(bytes, ty) = constant else { return Ok(None) };
        Ok(self.as_scalar(ty)?.and_then(|ty| ty.read(bytes, 0)))
    }

    pub(super) fn scalar_constant(&self, context: &Context, expr: &syn::Expr, ty: Scalar) -> Result<u64> {
        if let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) = expr
            && let (Ok(value), "") = (literal.base10_parse(), literal.suffix())
            && ty.is_in(Scalars::INTEGER)
            && ty.in_ir().holds(value)
        {
            return Ok(ty.in_ir().wrap(value));
        }
        // As in Rust, such an expression cannot depend on generic parameters.
        let closed = if context.generics.is_empty() { context.clone() } else { Context::of(context.scope) };
        let body = check_constant(self, None, closed, &[], expr, &ty.into())?;
        Ok(self.bits_of(&self.evaluate(body.into(), List::default())?)?.unwrap_or(0))
    }

    fn evaluate(&self, body: Rc<Body>, generics: List) -> Result<Constant> {
        let span = body.code.value.span;
        let Some((lowered, result, ty)) = lower_constant(self, &body, &generics)? else {
            return Ok(Constant::Inline(body, generics));
        };
        let mut interpreter = Interpreter::new(&lowered.function, &[]);
        interpreter.steps = limits::CONST_STEPS;
        let (code, span, message) = loop {
            match interpreter.run() {
                Event::Finished => {
                    return Ok(Constant::Bytes(interpreter.release(result).unwrap_or_default().into(), ty));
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
