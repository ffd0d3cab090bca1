//! Closures, and what they capture.
//!
//! Nothing has a destructor or a cell, and what a closure uses cannot change while it lives. So a copy of a variable is as
//! good as a reference to it, unless the closure itself changes it. Copies cost nothing, since closures are inlined.

use super::*;
use std::collections::BTreeMap;

/// A closure whose body is being checked.
pub(super) struct Open {
    /// The variables before this one are from outside.
    first_local: LocalId,
    is_move: bool,
    used: BTreeMap<LocalId, Usage>,
}

#[derive(Default)]
struct Expectation {
    params: Option<List>,
    result: Option<Ty>,
}

impl Checker<'_> {
    pub(super) fn note_usage(&mut self, local: LocalId, mut usage: Usage) {
        for open in self.open_closures.iter_mut().rev().take_while(|open| local < open.first_local) {
            let known = open.used.entry(local).or_insert(usage);
            *known = usage.max(*known);
            // It changes a copy of its own.
            if open.is_move {
                usage = Usage::Read;
            }
        }
        self.locals[local].usage = self.locals[local].usage.max(usage);
    }

    pub(super) fn closure(&mut self, syntax: &syn::ExprClosure, expected: Option<&Ty>, span: Span) -> Checked {
        let Some(owner) = self.owner.filter(|_| syntax.asyncness.is_none()) else {
            return Err(unsupported(span, "a closure here", "call a `const fn`"));
        };
        let expectation = self.expectation(expected, span)?;
        let mut types = Vec::new();
        for (position, input) in syntax.inputs.iter().enumerate() {
            let ty = if let syn::Pat::Type(typed) = input { self.ty(&typed.ty)? } else { self.fresh() };
            if let Some(wanted) = expectation.params.as_ref().filter(|params| params.len() == syntax.inputs.len()) {
                self.unify(self.span(input), &wanted[position], &ty)?;
            }
            types.push(ty);
        }
        let result = match (&syntax.output, expectation.result) {
            (syn::ReturnType::Type(_, ty), _) => self.ty(ty)?,
            (_, Some(wanted)) => wanted,
            _ => self.fresh(),
        };

        let on_return = self.targeted.len();
        self.targeted.push(false);
        let routine = Routine { role: Role::Function, result: result.clone(), on_return, enclosing: Vec::new() };
        let outer = std::mem::replace(&mut self.routine, routine);
        let flow = self.flow.clone();
        self.open_closures.push(Open {
            first_local: self.locals.len(),
            is_move: syntax.capture.is_some(),
            used: BTreeMap::new(),
        });
        let code = self.scoped(|checker| {
            let params =
                syntax.inputs.iter().zip(&types).map(|(input, ty)| checker.irrefutable(untyped(input), ty, None));
            let params = params.collect::<Result<_>>()?;
            Ok::<_, Error>(Definition {
                params,
                value: checker.coerced(&syntax.body, &result)?,
                result: result.clone(),
                on_return,
            })
        });
        let Open { is_move, used, .. } = self.open_closures.pop().expect("pushed above");
        self.routine = outer;
        self.flow = flow;
        let code = code?;
        if code.value.ty.kind == Kind::Never {
            self.defer(span, Deferred::Diverges(result.clone()));
        }

        let captures = used.into_iter().map(|(local, usage)| self.capture(local, usage, is_move)).collect();
        self.closures.push(Closure { code, captures });
        let position = self.closures.len() - 1;
        let generics = List::identity(self.context.generics.len());
        let args = [Ty::new(Kind::Tuple, types), result].into_iter().chain(generics.iter().cloned());
        Ok((ExprKind::Closure(position), Ty::new(Kind::Closure(owner, position), args)))
    }

    fn capture(&self, local: LocalId, usage: Usage, is_move: bool) -> Capture {
        let ty = self.inference.resolve(&self.locals[local].ty);
        // An array or a struct in a variable may be large, and a `Vec` has no copy.
        let is_cheap = match ty.kind {
            Kind::Vec => false,
            Kind::Scalar(_) | Kind::Ref { .. } | Kind::Var(_) | Kind::Pointer => true,
            _ => !self.locals[local].mutable || ty.contains(&|kind| matches!(kind, Kind::Ref { .. })),
        };
        let by_ref = ty.kind == Kind::Vec || !is_move && (usage != Usage::Read || !is_cheap);
        Capture { local, by_ref, usage, ty: if by_ref { ty.borrowed(usage != Usage::Read) } else { ty } }
    }

    /// The signature that a closure's place asks for.
    fn expectation(&mut self, expected: Option<&Ty>, span: Span) -> Result<Expectation> {
        self.settle()?;
        let Some(expected) = expected.map(|ty| self.inference.shallow(ty)) else { return Ok(Expectation::default()) };
        if expected.kind == Kind::Pointer {
            return Ok(Expectation {
                params: Some(self.inference.shallow(&expected.args[0]).args),
                result: Some(expected.args[1].clone()),
            });
        }
        let output = Kind::Projection(self.front.items.known_output(Known::FnOnce));
        let mut expectation = Expectation::default();
        for pending in &self.pending {
            let (is_call, result) = match &pending.predicate {
                Predicate::Implements(bound) => {
                    (self.front.items[bound.id].head.known.is_some_and(Known::is_callable), None)
                }
                Predicate::Equals(projection, result) => (projection.kind == output, Some(result.clone())),
            };
            if let [function, params] = pending.predicate.inputs()
                && is_call
                && self.inference.shallow(function) == expected
            {
                expectation.params = Some(self.inference.shallow(params).args);
                expectation.result = expectation.result.or(result);
            }
        }
        expectation.result = expectation.result.map(|result| self.normal(&result, span)).transpose()?;
        Ok(expectation)
    }
}

fn untyped(input: &syn::Pat) -> &syn::Pat {
    if let syn::Pat::Type(typed) = input { &typed.pat } else { input }
}
