//! Calls whose derivative is wanted, and those of functions that bring their own.

use super::*;
use crate::front::names::{Def, Namespace, Path};
use crate::front::parse::attribute;
use crate::ir::{self, Derivative};

/// A chosen parameter's numbers: so many elements from a place on.
pub(super) struct Numbers {
    pub place: Place,
    pub length: Value,
}

/// A parameter that a derivative is by.
pub(super) struct Chosen {
    pub name: String,
    /// Of one element.
    pub layout: Layout,
    pub own: Numbers,
    pub shadow: Numbers,
    /// Among the call's arguments.
    pub position: usize,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Slice,
    Value,
    Reference,
}

/// The float that a call returns, and its tangent.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub value: Value,
    pub tangent: Option<Value>,
}

impl Lowerer<'_> {
    /// `call` runs the function on the arguments, and gives the float that it returns, which is of the type `returns`.
    pub(super) fn differentiate(
        &mut self,
        mode: ir::Mode,
        chosen: Vec<Chosen>,
        mut args: Vec<Val>,
        returns: Option<Type>,
        call: impl FnOnce(&mut Self, Vec<Val>) -> Result<Option<Value>>,
    ) -> Result<Option<Outcome>> {
        if self.mode != Mode::Program {
            return Err(self.error(Code::Derivative, "a constant cannot take a derivative", "take it in a kernel"));
        }
        let mut pairs = Vec::new();
        for Chosen { name, layout, own, shadow, position, form } in chosen {
            let are_alike = self.b.calc(Calc::Eq, [own.length, shadow.length]);
            let message = format!("`{name}` has {{}} elements, and its derivative has {{}}");
            self.check(are_alike, &message, &[own.length, shadow.length]);
            if mode == ir::Mode::Reverse {
                self.clear(&shadow, &layout)?;
            }
            let views = [self.view(&name, &own, &layout)?, self.view(&format!("d_{name}"), &shadow, &layout)?];
            args[position] = match form {
                Form::Slice => Val::Slice(views[0].into(), own.length).reference(),
                Form::Value => Val::Stored(views[0].into()),
                Form::Reference => Val::Stored(views[0].into()).reference(),
            };
            pairs.push(views);
        }
        let span = self.b.span;
        let within = self.parallel.last().map(|looping| looping.level);
        let derivative =
            Derivative { mode, pairs, within, is_nested: self.derivatives > 0, origin: self.origin.clone() };
        self.derivatives += 1;
        self.b.open();
        let zero = returns.map(|ty| self.b.bits(ty, 0));
        let result = zero.map(|zero| self.b.variable("result", zero));
        let lowered = self.contained(|this| {
            let returned = call(this, args)?;
            result.zip(returned).into_iter().for_each(|(result, value)| this.b.set(result, value));
            Ok(())
        });
        self.derivatives -= 1;
        self.b.span = span;
        let value = result.zip(returns).map(|(result, ty)| self.b.get(result, ty));
        let code = self.b.close(&[], value.as_slice());
        lowered?;
        let types = returns.as_slice().repeat(if mode == ir::Mode::Forward { 2 } else { 1 });
        let results = self.b.emit(Op::Derivative(derivative.into()), &[], &types, vec![code]);
        Ok(results.first().map(|value| Outcome { value: *value, tangent: results.get(1).copied() }))
    }

    fn view(&mut self, name: &str, Numbers { place, length }: &Numbers, layout: &Layout) -> Result<Memory> {
        if self.references.is_alias(place.memory) {
            let message = format!("cannot differentiate by `{name}`, which is chosen among several arrays at run time");
            return Err(self.error(Code::Derivative, message, "call the derivative in each branch"));
        }
        let view = self.b.new_memory(name, Space::Buffer(u32::MAX), 0);
        self.element_bytes.insert(view, layout.size);
        if self.frozen.contains(&place.memory) {
            self.frozen.insert(view);
        }
        let mut args = vec![self.word_of(*length)];
        args.extend([1, 2, 4, 8].map(|size| self.index_of(place, size)));
        self.b.effect(Op::View(place.memory, view), &args);
        Ok(view)
    }

    fn clear(&mut self, Numbers { place, length }: &Numbers, layout: &Layout) -> Result<()> {
        // An array of arrays is cleared as a flat one, by a loop and not by a store for each number.
        let (mut length, mut layout) = (*length, layout);
        while let crate::Structure::Array(element, count) = &layout.structure {
            length = self.b.calc_int(Calc::Mul, length, *count);
            layout = element;
        }
        let is_few = self.b.constant(length).is_some_and(|length| length <= 64);
        self.each_index(length, (self.parallel.is_empty() && !is_few).then_some(Level::Grid), |this, index| {
            let element = this.advance(place, index, layout.size);
            layout.each_scalar(element.offset, &mut |offset, scalar| {
                let ty = scalar.scalar_type().expect("it is a scalar");
                let index = this.index_of(&Place { offset, ..element.clone() }, ty.size());
                let zero = this.b.bits(ty, 0);
                this.b.store(place.memory, index, zero);
            });
            Ok(())
        })
    }

    /// Where the numbers of an argument lie.
    pub(super) fn numbers_of(&mut self, arg: &Val, ty: &Ty) -> Result<Numbers> {
        let (val, ty) = if ty.is_reference() { (self.pointee(arg, ty)?, ty.inner()) } else { (arg.clone(), ty) };
        let length = if ty.kind == Kind::Slice { self.length(&val, ty) } else { self.b.int(Type::Usize, 1) };
        Ok(Numbers { place: self.in_memory(&val, ty)?, length })
    }

    /// Calls a function that a `#[gradient]` or a `#[tangent]` has defined. `run` runs its body, which calls the original.
    pub(super) fn call_derivative(
        &mut self,
        id: FunctionId,
        generics: &List,
        args: Vec<Val>,
        run: impl FnOnce(&mut Self, Vec<Val>) -> Result<Val>,
    ) -> Result<Val> {
        let item = &self.front.items[id];
        let wanted = item.wanted.as_ref().expect("it is a derivative");
        let signature = self.front.signature(id, self.b.span)?;
        let concrete = |ty: &Ty| self.front.reveal(&ty.substitute(generics));
        let types = signature.params.iter().map(concrete).collect::<std::result::Result<Vec<_>, _>>()?;
        let result = concrete(&signature.result)?;
        let is_pair = wanted.mode == ir::Mode::Forward && result.kind == Kind::Tuple && result.args.len() == 2;
        let returned = if is_pair { result.args[0].clone() } else { result.clone() };
        let returns = self.front.as_scalar(&returned)?.filter(|ty| ty.is_float());
        if returns.is_none() && (wanted.mode == ir::Mode::Reverse || result != Ty::unit()) {
            let message = format!("`{}` needs a function that returns an `f32` or an `f64`", item.head.name);
            return Err(Diagnostic::new(Code::Derivative, item.head.span, message).help("return one float").into());
        }
        let mut chosen = Vec::new();
        for (shadow, (position, name)) in (args.len() - wanted.by.len()..).zip(&wanted.by) {
            let ty = &types[*position];
            let form = match ty.is_reference() {
                true if ty.inner().kind == Kind::Slice => Form::Slice,
                true => Form::Reference,
                false => Form::Value,
            };
            let element = types[shadow].inner().inner();
            let layout = (*self.layout(element)?).clone();
            if !layout.has_floats() || self.front.holds(element, &Ty::is_reference)? {
                let message =
                    format!("cannot differentiate by `{name}`, which must hold `f32`s or `f64`s, and no reference");
                return Err(Diagnostic::new(Code::Derivative, item.head.span, message)
                    .help("choose another parameter")
                    .into());
            }
            let [own, shadow] =
                [self.numbers_of(&args[*position], ty)?, self.numbers_of(&args[shadow], &types[shadow])?];
            chosen.push(Chosen { name: name.clone(), layout, own, shadow, position: *position, form });
        }
        let outcome = self.differentiate(wanted.mode, chosen, args, returns, |this, args| {
            let val = run(this, args)?;
            let first = if is_pair { this.part(&val, &result, 0)? } else { val };
            Ok(returns.map(|ty| this.scalar(&first, ty)))
        })?;
        Ok(match outcome {
            Some(Outcome { value, tangent: Some(tangent) }) => Val::Parts([value, tangent].map(Val::Scalar).into()),
            Some(Outcome { value, .. }) => Val::Scalar(value),
            None => Val::unit(),
        })
    }

    /// Gives what a function has returned the derivative that its `#[derivative]` names, if it has one and that matters.
    pub(super) fn with_own_derivative(
        &mut self,
        id: FunctionId,
        generics: &List,
        args: &[Val],
        returned: Val,
    ) -> Result<Val> {
        let item = &self.front.items[id];
        let Some(marker) = attribute(&item.attributes, "derivative") else { return Ok(returned) };
        let span =
            Some(self.front.span(item.head.scope, marker)).filter(|span| !span.is_empty()).unwrap_or(self.b.span);
        let refuse = |message: &str| -> Stop {
            let help =
                "name a function with the same parameters, which returns a partial derivative for each of their floats";
            Diagnostic::new(Code::Derivative, span, message).help(help).into()
        };
        let path = marker.parse_args::<syn::Path>().map_err(|_| refuse("this names no function"))?;
        let Def::Function(rule) =
            self.front.items.resolve(item.head.scope, &Path::of(&path, span), Namespace::Value)?.def
        else {
            return Err(refuse("this names no function"));
        };
        let [own, of_rule] = [self.front.signature(id, span)?, self.front.signature(rule, span)?];
        let concrete = |ty: &Ty| self.front.reveal(&ty.substitute(generics));
        let all = |types: &[Ty]| types.iter().map(concrete).collect::<std::result::Result<Vec<_>, _>>();
        if of_rule.context.generics.len() != generics.len() || all(&own.params)? != all(&of_rule.params)? {
            return Err(refuse("a derivative must have the parameters of its function"));
        }
        let (types, result, of_partials) = (all(&own.params)?, concrete(&own.result)?, concrete(&of_rule.result)?);
        let Some(ty) = self.front.as_scalar(&result)?.filter(|ty| ty.is_float()) else {
            return Err(refuse("a function with a derivative of its own must return an `f32` or an `f64`"));
        };
        let mut floats = Vec::new();
        for (arg, ty) in args.iter().zip(&types) {
            if self.front.holds(ty, &|part| part.is_reference() || matches!(part.kind, Kind::Closure(..)))? {
                return Err(refuse("a function with a derivative of its own must take its parameters by value"));
            }
            floats.extend(self.scalars(arg, ty)?.into_iter().filter(|value| self.b.ty(*value).is_float()));
        }
        let value = self.scalar(&returned, ty);
        let partials = self.call(rule, generics.clone(), args.to_vec())?;
        let partials = self.scalars(&partials, &of_partials)?;
        if partials.len() != floats.len() || partials.iter().any(|partial| !self.b.ty(*partial).is_float()) {
            return Err(refuse(&format!(
                "the derivative must return {} floats, one for each of its parameters'",
                floats.len()
            )));
        }
        let mut pairs = vec![value];
        floats.into_iter().zip(partials).for_each(|(float, partial)| pairs.extend([float, self.b.cast(partial, ty)]));
        Ok(Val::Scalar(self.b.value(Op::Derived, &pairs, ty)))
    }
}
