//! Type checking, with Rust's inference. An error ends its statement only, so one run reports several.

mod calls;
mod coerce;
mod control;
mod exhaustive;
mod expr;
mod macros;
mod operators;
mod paths;
mod patterns;
mod places;

use super::declarations::{Context, needs_type};
use super::infer::Inference;
use super::parse;
use super::tree::*;
use super::types::{Bound, Kind, Ty};
use super::{Error, Front, Result};
use crate::ir::Type;
use crate::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// A condition that can be judged only once inference is over.
enum Obligation {
    Bound(Ty, Bound),
    Known(Ty),
    IntegerFits(Ty, i128),
    FloatFits(Ty, String),
    Cast(Ty, Ty),
    Lossless(Ty, Ty),
    Covers(Ty, Vec<exhaustive::Coverage>),
}

/// What is known at a point of the function, whichever way it was reached.
#[derive(Clone, Default)]
struct Flow {
    unreachable: bool,
    /// Variables that may lack a value.
    unset: BTreeSet<LocalId>,
    /// Variables declared without a value that may have one.
    set: BTreeSet<LocalId>,
}

impl Flow {
    const UNREACHABLE: Flow = Flow { unreachable: true, unset: BTreeSet::new(), set: BTreeSet::new() };

    fn merge(&mut self, other: Flow) {
        self.unreachable &= other.unreachable;
        self.unset.extend(other.unset);
        self.set.extend(other.set);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Function,
    Graph,
    Constant,
}

struct Checker<'f, 'a> {
    front: &'f mut Front<'a>,
    context: Context,
    role: Role,
    inference: Inference,
    locals: Vec<Local>,
    /// The variables of each name, innermost last. `None` is one whose declaration failed.
    visible: FxHashMap<String, Vec<Option<LocalId>>>,
    /// The names declared so far, to be forgotten when their block ends.
    declared: Vec<String>,
    /// Variables declared without a value.
    deferred: BTreeSet<LocalId>,
    result: Ty,
    targeted: Vec<bool>,
    enclosing: Vec<control::Enclosing>,
    flow: Flow,
    obligations: Vec<(Span, Obligation)>,
    failed: bool,
}

impl Front<'_> {
    pub(super) fn body(&mut self, id: usize, used_at: Span) -> Result<Rc<Body>> {
        self.memo(
            |front| &mut front.bodies,
            id,
            used_at,
            |front| {
                let signature = front.signature(id, used_at)?;
                let syntax = front.items.functions[id].syntax;
                if let Some(condition) = parse::find_cfg(|finder| syn::visit::visit_block(finder, syntax.block)) {
                    let span = parse::convert(condition, front.file);
                    return Err(super::unsupported(span, "`#[cfg]`", "branch on a `const` instead"));
                }
                let role = match parse::attribute(syntax.attributes, "graph") {
                    Some(_) => Role::Graph,
                    None if front.items.is_operator(id) => Role::Graph,
                    None if syntax.signature.constness.is_some() => Role::Constant,
                    None => Role::Function,
                };
                let mut checker = Checker::new(front, signature.context.clone(), role, signature.result.clone());
                let mut params = Vec::new();
                for (input, ty) in syntax.signature.inputs.iter().zip(&signature.params) {
                    let pattern = match input {
                        syn::FnArg::Typed(param) => checker.irrefutable(&param.pat, ty, None)?,
                        syn::FnArg::Receiver(receiver) => {
                            checker.bind("self", ty.clone(), receiver.mutability.is_some(), checker.span(receiver))
                        }
                    };
                    params.push((pattern, ty.clone()));
                }
                let value = checker.block(syntax.block, Some(&signature.result));
                let value = value.and_then(|value| checker.coerce(value, &signature.result));
                checker.finish(params, value).map(Rc::new)
            },
        )
    }
}

pub(super) fn check_constant(front: &mut Front, context: &Context, expr: &syn::Expr, ty: &Ty) -> Result<Body> {
    let mut checker = Checker::new(front, context.clone(), Role::Constant, ty.clone());
    let value = checker.coerced(expr, ty);
    checker.finish(Vec::new(), value)
}

impl<'f, 'a> Checker<'f, 'a> {
    fn new(front: &'f mut Front<'a>, context: Context, role: Role, result: Ty) -> Self {
        Self {
            front,
            context,
            role,
            inference: Inference::default(),
            locals: Vec::new(),
            visible: FxHashMap::default(),
            declared: Vec::new(),
            deferred: BTreeSet::new(),
            result,
            targeted: vec![false],
            enclosing: Vec::new(),
            flow: Flow::default(),
            obligations: Vec::new(),
            failed: false,
        }
    }

    fn finish(mut self, params: Vec<(Pattern, Ty)>, value: Result<Expr>) -> Result<Body> {
        let value = value.map_err(|error| self.fail(error));
        self.inference.apply_defaults();
        // After an error, types may be unknown only because the statement that would settle them was skipped.
        if !self.failed {
            for (span, obligation) in std::mem::take(&mut self.obligations) {
                if let Err(error) = self.judge(span, obligation) {
                    self.fail(error);
                }
            }
        }
        let value = value.and_then(|value| if self.failed { Err(Error(None)) } else { Ok(value) })?;
        Ok(Body { params, value, locals: self.locals, targeted: self.targeted, inference: self.inference })
    }

    fn fail(&mut self, error: Error) -> Error {
        let cascades = self.failed && error.0.as_ref().is_some_and(|error| error.code == Some(Code::NeedsAnnotation));
        self.failed = true;
        if cascades { Error(None) } else { self.front.report(error) }
    }

    fn judge(&mut self, span: Span, obligation: Obligation) -> Result<()> {
        let scalar = |ty: &Ty| self.inference.shallow(ty).scalar();
        let mismatch = |message: String, help: &str| Err(Diagnostic::new(Code::TypeMismatch, span, message).help(help));
        match obligation {
            Obligation::Known(ty) if self.inference.resolve(&ty).contains(&|kind| matches!(kind, Kind::Var(_))) => {
                return Err(needs_type(span));
            }
            Obligation::Bound(ty, bound) if !self.possible(&ty).within(bound) => {
                let message = format!("this needs {}, not `{}`", bound.describe(), self.show(&ty));
                let has_parts = matches!(self.inference.shallow(&ty).kind, Kind::Struct(_) | Kind::Array | Kind::Tuple);
                let help = if has_parts {
                    "work on its parts one by one"
                } else {
                    "convert the value with `as`, or change its type"
                };
                mismatch(message, help)?;
            }
            Obligation::IntegerFits(ty, value) if scalar(&ty).is_some_and(|ty| !ty.holds(value)) => {
                mismatch(format!("{value} does not fit `{}`", self.show(&ty)), "use a type that holds it")?;
            }
            Obligation::FloatFits(ty, digits)
                if scalar(&ty).is_some_and(|ty| ty.float(float_bits(ty, &digits)).is_infinite()) =>
            {
                mismatch(format!("{digits} does not fit `{}`", self.show(&ty)), "use `f64`, or `INFINITY`")?;
            }
            Obligation::Cast(from, to) => self.judge_cast(&from, &to, span)?,
            Obligation::Lossless(from, to) if !self.converts_losslessly(&from, &to) => {
                let message = format!("there is no `From<{}>` for `{}`", self.show(&from), self.show(&to));
                mismatch(message, "convert numbers with `as`")?;
            }
            Obligation::Covers(ty, shapes) => self.require_coverage(&ty, shapes, span)?,
            _ => {}
        }
        Ok(())
    }

    fn require(&mut self, span: Span, obligation: Obligation) {
        self.obligations.push((span, obligation));
    }

    fn span(&self, syntax: &impl syn::spanned::Spanned) -> Span {
        self.front.span(self.context.scope, syntax)
    }

    fn in_library(&self) -> bool {
        self.front.items.is_library(self.context.scope)
    }

    fn fresh(&mut self) -> Ty {
        self.inference.fresh(Bound::ANY)
    }

    fn ty(&mut self, syntax: &syn::Type) -> Result<Ty> {
        // Inside a body, a parameter left out of a type takes its default; only a written `_` is inferred.
        let has_hole = has_hole(syntax);
        self.front.ty(&self.context, syntax, &mut || has_hole.then(|| self.inference.fresh(Bound::ANY)))
    }

    /// The outermost constructor of a type, which must be known by now.
    fn known(&self, ty: &Ty, span: Span) -> Result<Ty> {
        if self.inference.open(ty) == Some(Bound::ANY) { Err(needs_type(span)) } else { Ok(self.inference.shallow(ty)) }
    }

    /// What a type may turn out to be.
    fn possible(&self, ty: &Ty) -> Bound {
        let ty = self.inference.shallow(ty);
        match ty.kind {
            Kind::Scalar(ty) => Bound::only(ty),
            Kind::Var(_) => self.inference.open(&ty).unwrap_or(Bound::ANY),
            Kind::Param(position) => self.context.generics[position].bound,
            Kind::Vec | Kind::Slice | Kind::Iter => Bound::NOT_COPY,
            _ => Bound::AGGREGATE,
        }
    }

    fn show(&self, ty: &Ty) -> String {
        match self.inference.open(ty) {
            Some(Bound::INTEGER) => "{integer}".into(),
            Some(Bound::FLOAT) => "{float}".into(),
            _ => self.front.show(&self.inference.resolve(ty), &self.context.generics),
        }
    }

    fn declare(&mut self, name: &str, local: Option<LocalId>) {
        self.visible.entry(name.into()).or_default().push(local);
        self.declared.push(name.into());
    }

    fn bind(&mut self, name: &str, ty: Ty, mutable: bool, span: Span) -> Pattern {
        let local = self.locals.len();
        self.locals.push(Local { name: name.into(), ty: ty.clone(), mutable, span });
        self.declare(name, Some(local));
        self.require(span, Obligation::Known(ty.clone()));
        Pattern::new(PatternKind::Bind { local, by_ref: false, rest: None }, ty)
    }

    /// A `let` of a variable that the user cannot name.
    fn temporary(&mut self, value: Expr) -> (LocalId, Expr) {
        let pattern = self.bind("", value.ty.clone(), false, value.span);
        let span = value.span;
        let statement = ExprKind::Let { pattern, value: Some(value.into()), otherwise: None };
        (self.locals.len() - 1, Expr::new(statement, Ty::unit(), span))
    }

    fn local(&self, local: LocalId, span: Span) -> Expr {
        Expr::new(ExprKind::Local(local), self.locals[local].ty.clone(), span)
    }

    /// Runs `check`, then forgets the variables that it declared.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let declared = self.declared.len();
        let scope = self.context.scope;
        let result = check(self);
        for name in self.declared.drain(declared..) {
            self.visible.entry(name).or_default().pop();
        }
        self.context.scope = scope;
        result
    }
}

fn has_hole(ty: &syn::Type) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_type_infer(&mut self, _: &syn::TypeInfer) {
            self.0 = true;
        }

        fn visit_expr_infer(&mut self, _: &syn::ExprInfer) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_type(&mut finder, ty);
    finder.0
}

/// The float nearest to a literal.
pub(super) fn float_bits(ty: Type, digits: &str) -> u64 {
    match ty {
        Type::F32 => digits.parse::<f32>().unwrap_or(f32::NAN).to_bits().into(),
        _ => digits.parse::<f64>().unwrap_or(f64::NAN).to_bits(),
    }
}
