//! The three things that are lowered: a program's tasks, a constant and a routine.

use super::*;
use crate::{Argument, Differentiation, Entry, Param, Passing, Source, Task};
use derivatives::{Chosen, Form, Numbers};

type Fallible<T> = std::result::Result<T, Error>;

/// Lowers tasks, one after another, into one function that yields all that they return.
pub fn lower_tasks(
    sources: &[Source],
    params: &[Param],
    tasks: &[Task],
) -> std::result::Result<Lowered, Vec<Diagnostic>> {
    let fronts = (0..).zip(sources).map(|(file, source)| Front::of(source, file)).collect::<Fallible<Vec<_>>>();
    fronts.and_then(|fronts| lower_with(&fronts, params, tasks)).map_err(|error| error.0)
}

pub(in crate::front) fn lower_with(fronts: &[Front], params: &[Param], tasks: &[Task]) -> Fallible<Lowered> {
    let no_source = Front::default();
    let mut lowerer = Lowerer::new(&no_source, if let [task] = tasks { &task.entry } else { "graph" }, Mode::Program);
    let inputs: Vec<_> = (0..).zip(params).map(|(position, param)| lowerer.parameter(position, param)).collect();
    let mut results: Vec<Vec<Value>> = Vec::new();
    for task in tasks {
        let args = task.args.iter().map(|arg| match *arg {
            Argument::Param(position) => inputs[position].clone(),
            Argument::Result { task, position } => Val::Scalar(results[task][position]),
        });
        lowerer.front = &fronts[task.source];
        lowerer.pointers = calls::Pointers::default();
        results.push(lowerer.task(task, args.collect())?);
        if lowerer.has_missed_a_pointer() {
            return lower_with(fronts, params, tasks);
        }
    }
    Ok(lowerer.finish(&[], &results.concat()))
}

impl Lowerer<'_> {
    pub(super) fn parameter(&mut self, position: u32, param: &Param) -> Val {
        let number = self.buffers.len() as u32;
        let (space, bytes) = match param.passing {
            Passing::Value => (Space::Argument(position), param.layout.size),
            _ => (Space::Buffer(number), 0),
        };
        let memory = self.b.new_memory(&param.name, space, bytes);
        if param.passing != Passing::MutSlice {
            self.frozen.insert(memory);
        }
        if param.passing == Passing::Value {
            return Val::Stored(memory.into());
        }
        self.buffers.push(Buffer::Param(position as usize));
        self.element_bytes.insert(memory, param.layout.size);
        let length = self.length_of(memory);
        self.b.suggest_name(self.words[&length], &format!("{}_len", param.name).into());
        Val::Slice(memory.into(), length).reference()
    }

    fn task(&mut self, task: &Task, args: Vec<Val>) -> Fallible<Vec<Value>> {
        let id = self.front.entry_named(&task.entry)?;
        let entry = self.front.entry(id)?;
        self.front.check_reachable(id)?;
        self.b.span = entry.span;
        let mut entries = vec![entry];
        for step in &task.derivatives {
            entries.push(entries[entries.len() - 1].differentiated(step).expect("the host has checked it"));
        }
        let mut values = Vec::new();
        self.finished(|this| this.call_entry(id, &task.derivatives, &entries, args).map(|returned| values = returned))?;
        if values.is_empty() {
            let returns = &entries[entries.len() - 1].returns;
            values.extend(returns.iter().filter_map(Layout::scalar_type).map(|ty| self.b.bits(ty, 0)));
        }
        Ok(values)
    }

    /// `entries` has the signature before each of the steps.
    fn call_entry(
        &mut self,
        id: FunctionId,
        steps: &[Differentiation],
        entries: &[Entry],
        mut args: Vec<Val>,
    ) -> Result<Vec<Value>> {
        let Some((step, inner)) = steps.split_last() else {
            let signature = self.front.signature(id, entries[0].span)?;
            let mut args = args.into_iter();
            let params = signature.params.iter().map(|ty| self.gathered(&self.front.reveal(ty)?, &mut args));
            let params = params.collect::<Result<_>>()?;
            let val = self.call(id, List::default(), params)?;
            return self.scalars(&val, &self.front.reveal(&signature.result)?);
        };
        let entry = &entries[inner.len()];
        let shadows = args.split_off(entry.params.len());
        let mut chosen = Vec::new();
        for (position, shadow) in step.by.iter().copied().zip(&shadows) {
            let Param { name, layout, passing, .. } = entry.params[position].clone();
            let form = if passing == Passing::Value { Form::Value } else { Form::Slice };
            let [own, shadow] = [&args[position], shadow].map(|arg| self.numbers_of_argument(arg));
            chosen.push(Chosen { name, layout, own, shadow, position, form });
        }
        self.origin = Origin { call: self.b.value_count(), ..self.front.origin(id)?.unwrap_or_default() }.into();
        let returns = entry.returns.first().and_then(Layout::scalar_type);
        let call = |this: &mut Self, args| Ok(this.call_entry(id, inner, entries, args)?.first().copied());
        let outcome = self.differentiate(step.mode, chosen, args, returns, call)?;
        Ok(outcome.into_iter().flat_map(|outcome| [outcome.value].into_iter().chain(outcome.tangent)).collect())
    }

    fn numbers_of_argument(&mut self, arg: &Val) -> Numbers {
        let one = self.b.int(Type::Usize, 1);
        match arg {
            Val::Ref(slice) => self.numbers_of_argument(slice),
            Val::Slice(place, length) => Numbers { place: place.clone(), length: *length },
            Val::Stored(place) => Numbers { place: place.clone(), length: one },
            Val::Scalar(returned) => Numbers { place: self.b.variable("returned", *returned).into(), length: one },
            _ => unreachable!("a task's argument is a parameter or a result"),
        }
    }

    /// One of an entry's parameters, of which a struct of slices takes several arguments.
    fn gathered(&self, ty: &Ty, args: &mut impl Iterator<Item = Val>) -> Result<Val> {
        let Some(bundle) = self.front.bundle(ty)? else {
            let arg = args.next().expect("a task has an argument for each parameter");
            return Ok(if ty.is_reference() && !ty.inner().is_unsized() { arg.reference() } else { arg });
        };
        let parts = self.front.parts(&bundle)?;
        let val = Val::Parts(parts.iter().map(|part| self.gathered(part, args)).collect::<Result<_>>()?);
        Ok(if ty.is_reference() { val.reference() } else { val })
    }

    pub(super) fn finished(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Fallible<()> {
        let span = self.b.span;
        match lower(self) {
            Ok(()) | Err(Stop::Diverged) => Ok(()),
            Err(Stop::Error(error)) => Err(error.placed(span)),
        }
    }

    pub(super) fn scalars(&mut self, val: &Val, ty: &Ty) -> Result<Vec<Value>> {
        if let Some(ty) = self.front.as_scalar(ty)? {
            return Ok(vec![self.scalar(val, ty)]);
        }
        let (count, types) = self.parts_of(ty)?;
        let mut values = Vec::new();
        for position in 0..count {
            let part = self.part(val, ty, position)?;
            values.extend(self.scalars(&part, &types(position))?);
        }
        Ok(values)
    }
}

/// A function that leaves a constant in a variable, with that variable and its type. There is none for a constant with
/// references inside it.
pub(in crate::front) fn lower_constant(
    front: &Front,
    body: &Rc<Body>,
    generics: &List,
) -> Fallible<Option<(Lowered, Memory, Ty)>> {
    let mut value = &body.code.value;
    while let ExprKind::Borrow(inner) | ExprKind::Unsize(inner) | ExprKind::Deref(inner) = &value.kind
        && body.code.value.ty.is_reference()
    {
        value = inner;
    }
    let ty = front.reveal(&body.inference.resolve(&value.ty).substitute(generics))?;
    if ty.is_unsized() || front.holds(&ty, &Ty::is_reference).map_err(|error| error.placed(value.span))? {
        return Ok(None);
    }
    let mut lowerer = Lowerer::new(front, "constant", Mode::Constant);
    let result = lowerer.b.declare("", Space::Local, front.layout(&ty)?.size);
    lowerer
        .within(body, generics.clone(), |this| this.finished(|this| this.deliver(Some(&result.into()), &ty, value)))?;
    Ok(Some((lowerer.finish(&[], &[]), result, ty)))
}

/// A routine, as a function of scalars.
pub(in crate::front) fn lower_routine(front: &Front, id: FunctionId, generics: List, name: &str) -> Fallible<Function> {
    let signature = front.signature(id, Span::default())?;
    let mut lowerer = Lowerer::new(front, name, Mode::Routine);
    let types = signature.params.iter().filter_map(|ty| ty.substitute(&generics).scalar());
    let params: Vec<_> = types.map(|ty| lowerer.b.new_value(ty.in_ir())).collect();
    let ty = signature.result.substitute(&generics);
    let mut yields = Vec::new();
    lowerer.finished(|this| {
        let val = this.call(id, generics, params.iter().copied().map(Val::Scalar).collect())?;
        yields = this.scalars(&val, &ty)?;
        Ok(())
    })?;
    lowerer.b.stage = Stage::Routine;
    Ok(lowerer.finish(&params, &yields).function)
}
