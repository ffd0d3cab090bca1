//! Calls: of functions, of the methods of traits, of closures, and through pointers.

use super::*;
use crate::front::parse::attribute;
use crate::front::traits::Instance;

/// A function or a closure that has been made a pointer.
#[derive(Clone, PartialEq)]
pub struct Pointee {
    function: Ty,
    pointer: Ty,
}

/// A call through a pointer chooses among the pointers of its type that have been made so far. In a loop, one that is
/// made further down can reach it too, and then lowering must begin again.
#[derive(Default)]
pub struct Pointers {
    /// For each type that has been called, how many pointers there were by the first call.
    called: FxHashMap<Ty, usize>,
}

impl Lowerer<'_> {
    pub(super) fn has_missed_a_pointer(&self) -> bool {
        let pointees = self.front.pointees.borrow();
        self.pointers.called.iter().any(|(ty, known)| pointees[*known..].iter().any(|pointee| pointee.pointer == *ty))
    }

    pub(super) fn call_expr(&mut self, id: FunctionId, generics: &[Ty], args: &[Expr]) -> Result<Val> {
        let generics = self.all_concrete(generics)?;
        let item = &self.front.items[id];
        let drains = || self.front.items.is_library(item.head.scope) && attribute(&item.attributes, "drains").is_some();
        let mut vals = Vec::new();
        for arg in args {
            let temporary =
                Some(arg).filter(|_| vals.is_empty() && !item.attributes.is_empty()).and_then(borrowed_temporary);
            vals.push(match temporary {
                // It takes `&mut self` and leaves nothing of use in the iterator, so that need not be put in a variable.
                Some(iterator) if drains() && self.is_default(id, &generics)? => self.value(iterator)?.reference(),
                _ => self.value(arg)?,
            });
        }
        self.call(id, generics, vals)
    }

    fn is_default(&self, id: FunctionId, generics: &List) -> Result<bool> {
        Ok(matches!(self.front.instance(id, generics.clone())?, Instance::Function(own, _) if own == id))
    }

    /// Calls a method of one of the library's traits, by default its first.
    pub(super) fn call_known(
        &mut self,
        known: Known,
        name: Option<&str>,
        generics: &[Ty],
        args: Vec<Val>,
    ) -> Result<Val> {
        self.call(self.front.items.known_method(known, name), generics.iter().cloned().collect(), args)
    }

    pub(super) fn call(&mut self, id: FunctionId, generics: List, args: Vec<Val>) -> Result<Val> {
        if generics.iter().any(|ty| ty.nodes() > limits::TYPE_NODES) {
            return Err(crate::front::declarations::type_too_complex(self.b.span).into());
        }
        let (id, generics) = match self.front.instance(id, generics.clone())? {
            Instance::Function(id, generics) => (id, generics),
            Instance::Derived(Known::Hash, ty) => return self.derived_hash(&ty, &generics[1], &args),
            Instance::Derived(known, ty) => return self.derived(known, &ty, &args),
        };
        let body = self.front.body(id, self.b.span)?;
        if self.is_running(id, &generics) {
            let message = format!("`{}` calls itself, and a kernel cannot recurse", self.front.items[id].head.name);
            return Err(self.error(
                Code::Recursion,
                message,
                "write it as a loop, with an array for a stack if it needs one",
            ));
        }
        let outer = self.origin.clone();
        if self.parallel.is_empty()
            && let Some(origin) = self.front.origin(id)?
        {
            self.origin = Origin { call: self.b.value_count(), ..origin }.into();
        }
        let calls = self.calls.len();
        self.calls.extend((!body.is_library).then(|| (id, generics.clone())));
        let run = |this: &mut Self, args| this.within(&body, generics.clone(), |this| this.run(&body.code, args));
        let value = if self.front.items[id].wanted.is_some() {
            self.call_derivative(id, &generics, args, run)
        } else if self.derivatives > 0 && !self.front.items[id].attributes.is_empty() {
            run(self, args.clone()).and_then(|returned| self.with_own_derivative(id, &generics, &args, returned))
        } else {
            run(self, args)
        };
        self.calls.truncate(calls);
        self.origin = outer;
        value
    }

    fn is_running(&self, id: FunctionId, generics: &List) -> bool {
        self.calls.iter().any(|(own, own_generics)| *own == id && own_generics == generics)
    }

    pub(super) fn run(&mut self, code: &Definition, args: Vec<Val>) -> Result<Val> {
        code.params.iter().zip(args).try_for_each(|(pattern, arg)| self.bind(pattern, arg))?;
        if !self.frame().body.targeted[code.on_return] {
            return self.value(&code.value);
        }
        let result = self.concrete(&code.result)?;
        self.with_target(code.on_return, "returned", &result, |this| this.value(&code.value))
    }

    pub(super) fn closure(&mut self, position: usize) -> Result<Val> {
        let body = self.frame().body.clone();
        let capture = |capture: &Capture| {
            let val = self.frame().locals[capture.local].clone();
            if capture.by_ref { Ok(val.reference()) } else { self.read(val, &self.concrete(&capture.ty)?) }
        };
        Ok(Val::Parts(body.closures[position].captures.iter().map(capture).collect::<Result<_>>()?))
    }

    /// Whether calling a value can change it.
    pub(super) fn has_state(&self, ty: &Ty) -> Result<bool> {
        let Kind::Closure(owner, position) = ty.kind else { return Ok(false) };
        let parts = self.front.parts(ty)?;
        let body = self.front.body_of(owner)?;
        let mut own = body.closures[position].captures.iter().zip(parts.iter()).filter(|(capture, _)| !capture.by_ref);
        own.try_fold(false, |found, (capture, ty)| {
            Ok(found || capture.usage == Usage::Changed || capture.usage == Usage::Called && self.has_state(ty)?)
        })
    }

    /// `function` is the place of the value that is called, if it has one.
    pub(super) fn invoke(&mut self, function: Val, ty: &Ty, args: Vec<Val>) -> Result<Val> {
        match ty.kind {
            Kind::Ref { .. } => {
                let pointee = self.pointee(&function, ty)?;
                self.invoke(pointee, ty.inner(), args)
            }
            Kind::Function(id) => self.call(id, ty.args.clone(), args),
            Kind::Constructor(id, variant) => {
                let first = self.front.shape(id)?.variants[variant].fields.start;
                self.construct(
                    &Ty { kind: Kind::Adt(id), args: ty.args.clone() },
                    variant,
                    (first..).zip(args).collect(),
                )
            }
            Kind::Closure(owner, position) => {
                let function = if self.has_state(ty)? { self.writable(function, ty)? } else { function };
                let body = self.front.body_of(owner)?;
                let closure = &body.closures[position];
                let types = self.front.parts(ty)?;
                self.within(&body, ty.args[2..].iter().cloned().collect(), |this| {
                    for (position, capture) in closure.captures.iter().enumerate() {
                        let part = this.part(&function, ty, position)?;
                        this.frame().locals[capture.local] =
                            if capture.by_ref { this.pointee(&part, &types[position])? } else { part };
                    }
                    this.run(&closure.code, args)
                })
            }
            Kind::Composed(number) => self.invoke_composed(number, ty, args),
            Kind::Pointer => self.call_pointer(&function, ty, args),
            _ => Err(Stop::Diverged),
        }
    }

    pub(super) fn point(&mut self, function: Ty) -> Result<Val> {
        let new = Pointee { pointer: self.front.signature_of(&function)?, function };
        let mut pointees = self.front.pointees.borrow_mut();
        let position = pointees.iter().position(|known| *known == new).unwrap_or_else(|| {
            pointees.push(new);
            pointees.len() - 1
        });
        Ok(Val::Scalar(self.b.word(position as u32)))
    }

    fn call_pointer(&mut self, pointer: &Val, ty: &Ty, args: Vec<Val>) -> Result<Val> {
        let number = self.scalar(pointer, Type::U32);
        let pointees = self.front.pointees.borrow().clone();
        if let Some(known) = self.b.constant(number) {
            let pointee =
                pointees.get(known as usize).filter(|pointee| pointee.pointer == *ty).ok_or(Stop::Diverged)?;
            return self.invoke(Val::unit(), &pointee.function, args);
        }
        self.pointers.called.entry(ty.clone()).or_insert(pointees.len());
        let result_ty = &ty.args[1];
        let result = self.result_variable(result_ty)?;
        for (position, Pointee { function, .. }) in pointees.iter().enumerate().filter(|(_, own)| own.pointer == *ty) {
            let is_chosen = self.b.calc_int(Calc::Eq, number, position as u32);
            let call = |this: &mut Self| {
                if matches!(function.kind, Kind::Function(id) if this.is_running(id, &function.args)) {
                    let never = this.b.bits(Type::Bool, 0);
                    this.check(never, "a function calls itself through a pointer, and a kernel cannot recurse", &[]);
                    return Ok(());
                }
                let val = this.invoke(Val::unit(), function, args.clone())?;
                result.as_ref().map_or(Ok(()), |place| this.write(place, &val, result_ty))
            };
            self.fork(is_chosen, call, |_| Ok(()))?;
        }
        self.collect(result, result_ty)
    }
}

/// `x` in `&mut x` or a reborrow of that, unless it is a place.
fn borrowed_temporary(expr: &Expr) -> Option<&Expr> {
    let ExprKind::Borrow(inner) = &expr.kind else { return None };
    match &inner.kind {
        ExprKind::Deref(reference) => borrowed_temporary(reference),
        _ => (!inner.is_place()).then_some(inner),
    }
}
