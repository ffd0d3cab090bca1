//! Type checking, with Rust's inference. An error ends its statement only, so one run reports several.

mod calls;
mod closures;
mod coerce;
mod control;
mod exhaustive;
mod expr;
mod macros;
mod methods;
mod mutation;
mod obligations;
mod operators;
mod paths;
mod patterns;
mod places;
mod variables;

use super::declarations::{Context, Holes, Reader, needs_type};
use super::infer::Inference;
use super::names::*;
use super::scalars::{Scalar, Scalars};
use super::traits::{Environment, Predicate, Solver, TraitRef};
use super::tree::{self, *};
use super::types::{BodyId, Kind, List, Ty};
use super::{Error, Front, Result, parse, unsupported};
use crate::ir::Type;
use crate::{Code, Diagnostic, Span};
use obligations::{Deferred, Pending};
use std::collections::BTreeSet;
use std::rc::Rc;
use tree::Head;

type Checked = Result<(ExprKind, Ty)>;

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

/// The function or the closure whose code is being checked.
struct Routine {
    role: Role,
    result: Ty,
    on_return: TargetId,
    enclosing: Vec<control::Enclosing>,
}

struct Checker<'f> {
    front: &'f Front,
    /// `None` for an array's length or the like.
    owner: Option<BodyId>,
    context: Context,
    environment: Environment,
    inference: Inference,
    routine: Routine,
    locals: Vec<Local>,
    names: variables::Names,
    /// Variables declared without a value.
    late: BTreeSet<LocalId>,
    closures: Vec<Closure>,
    open_closures: Vec<closures::Open>,
    targeted: Vec<bool>,
    flow: Flow,
    pending: Vec<Pending>,
    deferred: Vec<(Span, Deferred)>,
    hidden_types: Vec<Ty>,
    called: Vec<FunctionId>,
    errors: Option<Error>,
}

impl Front {
    pub(super) fn body(&self, id: FunctionId, used_at: Span) -> Result<Rc<Body>> {
        let item = &self.items[id];
        self.once(&item.body, item.head.scope, used_at, || {
            let signature = self.signature(id, used_at)?;
            let block = self.items.block_of(id).as_ref().map_err(Error::clone)?;
            self.refuse_attribute_macros(item.head.scope, &item.attributes)?;
            let role = match parse::attribute(&item.attributes, "graph") {
                Some(_) => Role::Graph,
                None if self.is_operator(id) => Role::Graph,
                None if item.syntax.constness.is_some() => Role::Constant,
                None => Role::Function,
            };
            let owner = Some(BodyId::Function(id));
            let mut checker = Checker::new(self, owner, signature.context.clone(), &signature.predicates, role)?;
            let span = item.head.span;
            checker.routine.result = checker.own_result(id, &signature.result, &signature.opaques, span)?;
            let mut params = Vec::new();
            for (input, ty) in item.syntax.inputs.iter().zip(&signature.params) {
                let ty = checker.normal(ty, span)?;
                params.push(match input {
                    syn::FnArg::Typed(param) => checker.irrefutable(&param.pat, &ty, None)?,
                    syn::FnArg::Receiver(receiver) => {
                        checker.bind("self", ty, receiver.mutability.is_some(), checker.span(receiver))
                    }
                });
            }
            let result = checker.routine.result.clone();
            let value = checker.block(block, Some(&result)).and_then(|value| checker.coerce(value, &result));
            item.called.replace(std::mem::take(&mut checker.called));
            checker.finish(params, value).map(Rc::new)
        })
    }

    /// Any other attribute than these is a mistake, or a macro that may give the function another body.
    fn refuse_attribute_macros(&self, scope: ScopeId, attributes: &[syn::Attribute]) -> Result<()> {
        const HARMLESS: &str = "doc inline cold must_use track_caller deprecated allow expect warn deny forbid unsafe \
                                no_mangle export_name target_feature rustfmt clippy diagnostic squall kernel graph \
                                gradient tangent derivative";
        let first_word = |attribute: &syn::Attribute| parse::name(&attribute.path().segments[0].ident);
        let is_strange = |attribute: &&syn::Attribute| !HARMLESS.split(' ').any(|word| word == first_word(attribute));
        let Some(strange) = attributes.iter().filter(|_| !self.items.is_library(scope)).find(is_strange) else {
            return Ok(());
        };
        let word = first_word(strange);
        let help = match word.as_str() {
            "input" | "once" => "put it in front of a parameter",
            _ => "remove it, since Squall runs no attribute macros",
        };
        Err(unsupported(self.span(scope, strange), &format!("the attribute `{word}` on a function"), help))
    }

    pub(super) fn constant_body(&self, id: ConstId) -> Result<Rc<Body>> {
        let item = &self.items[id];
        self.once(&item.body, item.head.scope, item.head.span, || {
            let expr =
                item.expr.as_ref().expect("only a constant with a value is checked").as_ref().map_err(Error::clone)?;
            let (context, ty) = self.constant_type(id)?;
            check_constant(self, Some(BodyId::Const(id)), context, &self.owner_predicates(&item.head)?, expr, &ty)
                .map(Rc::new)
        })
    }
}

pub(super) fn check_constant(
    front: &Front,
    owner: Option<BodyId>,
    context: Context,
    predicates: &[Predicate],
    expr: &syn::Expr,
    ty: &Ty,
) -> Result<Body> {
    let mut checker = Checker::new(front, owner, context, predicates, Role::Constant)?;
    let ty = checker.normal(ty, checker.expr_span(expr))?;
    checker.routine.result = ty.clone();
    let value = checker.coerced(expr, &ty);
    checker.finish(Vec::new(), value)
}

impl<'f> Checker<'f> {
    fn new(
        front: &'f Front,
        owner: Option<BodyId>,
        context: Context,
        predicates: &[Predicate],
        role: Role,
    ) -> Result<Self> {
        let mut inference = Inference::new(context.generics.iter().map(|param| param.possible).collect());
        let environment = Environment::new(front, &mut inference, predicates, front.items.is_library(context.scope))?;
        Ok(Self {
            front,
            owner,
            context,
            environment,
            inference,
            routine: Routine { role, result: Ty::unit(), on_return: 0, enclosing: Vec::new() },
            locals: Vec::new(),
            names: variables::Names::default(),
            late: BTreeSet::new(),
            closures: Vec::new(),
            open_closures: Vec::new(),
            targeted: vec![false],
            flow: Flow::default(),
            pending: Vec::new(),
            deferred: Vec::new(),
            hidden_types: Vec::new(),
            called: Vec::new(),
            errors: None,
        })
    }

    /// Inside its own function, an `impl Trait` is a type to be inferred, which must keep its promises.
    fn own_result(&mut self, id: FunctionId, result: &Ty, opaques: &[Vec<Predicate>], span: Span) -> Result<Ty> {
        let hidden: Vec<_> = opaques.iter().map(|_| self.fresh()).collect();
        let opened = |ty: &Ty| {
            ty.map(&|part| match part.kind {
                Kind::Opaque(owner, position) if owner == id => Some(hidden[position].clone()),
                _ => None,
            })
        };
        self.require_all(span, opaques.iter().flatten().map(|promise| promise.map(opened)).collect())?;
        let result = self.normal(&opened(result), span);
        hidden.iter().for_each(|ty| self.defer(span, Deferred::Known(ty.clone())));
        self.hidden_types = hidden;
        result
    }

    fn finish(mut self, params: Vec<Pattern>, value: Result<Expr>) -> Result<Body> {
        let value = value.map_err(|error| self.fail(error));
        // After an error, types may be unknown only because the statement that would settle them was skipped.
        if self.errors.is_none() {
            self.conclude().unwrap_or_else(|error| self.fail(error));
        }
        let (Ok(value), None) = (value, &self.errors) else { return Err(self.errors.unwrap_or_default()) };
        Ok(Body {
            code: Definition { params, value, result: self.routine.result.clone(), on_return: 0 },
            is_library: self.in_library(),
            locals: self.locals,
            closures: self.closures,
            targeted: self.targeted,
            hidden_types: self.hidden_types,
            inference: self.inference,
        })
    }

    fn fail(&mut self, mut error: Error) {
        if self.errors.is_some() {
            error.0.retain(|error| error.code != Some(Code::NeedsAnnotation));
        }
        if self.in_library() {
            let name = self.owner.map(|owner| match owner {
                BodyId::Function(id) => &self.front.items[id].head.name,
                BodyId::Const(id) => &self.front.items[id].head.name,
            });
            error
                .0
                .iter_mut()
                .for_each(|error| error.message += &format!(", in `{}`", name.map_or("", String::as_str)));
        }
        self.errors.get_or_insert_default().add(error);
    }

    fn span(&self, syntax: &impl syn::spanned::Spanned) -> Span {
        self.front.span(self.context.scope, syntax)
    }

    fn in_library(&self) -> bool {
        self.environment.is_library
    }

    fn fresh(&mut self) -> Ty {
        self.inference.fresh()
    }

    fn solver(&mut self) -> Solver<'_> {
        Solver::new(self.front, &mut self.inference, &self.environment)
    }

    fn reader(&mut self) -> Reader<'_> {
        Reader { holes: Holes::Inferred(&mut self.inference), ..self.front.reader(&self.context) }
    }

    fn ty(&mut self, syntax: &syn::Type) -> Result<Ty> {
        let ty = self.reader().ty(syntax)?;
        self.normal(&ty, self.span(syntax))
    }

    fn known_type(&self, known: Known, args: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::new(Kind::Adt(self.front.items.known_adt(known)), args)
    }

    fn show(&self, ty: &Ty) -> String {
        match self.inference.is_open(ty) {
            true if self.inference.is(ty, Scalars::INTEGER) => "{integer}".into(),
            true if self.inference.is(ty, Scalars::FLOAT) => "{float}".into(),
            _ => self.front.show(&self.inference.resolve(ty), &self.context.generics),
        }
    }
}

/// The float nearest to a literal.
pub(super) fn float_bits(ty: Type, digits: &str) -> u64 {
    match ty {
        Type::F32 => digits.parse::<f32>().unwrap_or(f32::NAN).to_bits().into(),
        _ => digits.parse::<f64>().unwrap_or(f64::NAN).to_bits(),
    }
}

/// The expression inside any brackets.
fn bare(mut syntax: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Paren(syn::ExprParen { expr, .. }) | syn::Expr::Group(syn::ExprGroup { expr, .. }) = syntax {
        syntax = expr;
    }
    syntax
}
