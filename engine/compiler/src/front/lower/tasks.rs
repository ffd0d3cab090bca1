//! The three things that are lowered: a program's tasks, a constant and a routine.

use super::*;
use crate::front::{parse, unsupported};
use crate::{Argument, Param, Passing, Source, Task};

type Fallible<T> = std::result::Result<T, Error>;

/// Lowers tasks, one after another, into one function that yields all that they return. Also gives the warnings.
pub fn lower_tasks(
    sources: &[Source],
    params: &[Param],
    tasks: &[Task],
) -> std::result::Result<(Lowered, Vec<Diagnostic>), Vec<Diagnostic>> {
    let parsed = (0..).zip(sources).map(|(file, source)| parse::parse::<syn::File>(&source.text, file));
    let files = parsed.collect::<std::result::Result<Vec<_>, _>>().map_err(|error| vec![error])?;
    let front = |(file, (syntax, source)): (u32, (_, &Source))| Front::of_file(syntax, &source.text, file);
    lower_with(&mut (0..).zip(files.iter().zip(sources)).map(front).collect::<Vec<_>>(), params, tasks)
}

pub(in crate::front) fn lower_with(
    fronts: &mut [Front],
    params: &[Param],
    tasks: &[Task],
) -> std::result::Result<(Lowered, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut output = Output::new(if let [task] = tasks { &task.entry } else { "graph" });
    let inputs: Vec<_> = (0..).zip(params).map(|(position, param)| output.parameter(position, param)).collect();
    let mut results: Vec<Vec<Value>> = Vec::new();
    for task in tasks {
        let front = &mut fronts[task.source];
        let args = task.args.iter().map(|arg| match *arg {
            Argument::Param(position) => inputs[position].clone(),
            Argument::Result { task, position } => Val::Scalar(results[task][position]),
        });
        match output.lowerer(front, Mode::Program).task(&task.entry, args.collect()) {
            Ok(values) => results.push(values),
            Err(error) => drop(front.report(error)),
        }
        if front.has_errors() {
            break;
        }
    }
    let failed = fronts.iter().any(Front::has_errors);
    let diagnostics = fronts.iter().flat_map(|front| front.diagnostics.clone()).collect();
    if failed { Err(diagnostics) } else { Ok((output.finish(&[], &results.concat()), diagnostics)) }
}

impl Output {
    fn parameter(&mut self, position: u32, param: &Param) -> Val {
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
        let word = self.b.value(Op::Len(memory), &[], Type::U32);
        let length = self.b.cast(word, Type::Usize);
        self.b.suggest_name(word, &format!("{}_len", param.name).into());
        self.lengths.insert(length, word);
        Val::Slice(memory.into(), length).reference()
    }
}

impl Lowerer<'_, '_> {
    fn task(&mut self, name: &str, args: Vec<Val>) -> Fallible<Vec<Value>> {
        let id = self.front.entry_named(name)?;
        let entry = self.front.entry(id)?;
        self.front.check_reachable(id);
        self.b.span = entry.span;
        let ty = self.front.signature(id, entry.span)?.result.clone();
        let mut values = Vec::new();
        self.finished(|this| {
            let val = this.call(id, Vec::new(), args)?;
            values = this.scalars(&val, &ty)?;
            Ok(())
        })?;
        if values.is_empty() {
            values.extend(entry.returns.iter().filter_map(Layout::scalar_type).map(|ty| self.b.bits(ty, 0)));
        }
        Ok(values)
    }

    fn finished(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Fallible<()> {
        match lower(self) {
            Ok(()) | Err(Stop::Diverged) => Ok(()),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    fn scalars(&mut self, val: &Val, ty: &Ty) -> Result<Vec<Value>> {
        if let Some(ty) = ty.scalar() {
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

/// A function that leaves the constant in a variable, and the type of that variable.
pub(in crate::front) fn lower_constant(
    front: &mut Front,
    body: Body,
    generics: &[Ty],
) -> Fallible<(Lowered, Memory, Ty)> {
    let body = Rc::new(body);
    let mut output = Output::new("constant");
    let mut value = &body.value;
    while let ExprKind::Borrow(inner) | ExprKind::Unsize(inner) | ExprKind::Deref(inner) = &value.kind {
        value = inner;
    }
    let mut lowerer = output.lowerer(front, Mode::Constant);
    lowerer.enter(&body, generics.to_vec());
    let ty = lowerer.concrete(&value.ty);
    if ty.contains(&|kind| matches!(kind, Kind::Ref { .. })) {
        return Err(unsupported(value.span, "references inside a constant", "use nested arrays, or `&[…]` at the top"));
    }
    let bytes = lowerer.front.layout(&ty, value.span)?.size;
    let result = lowerer.b.declare("", Space::Local, bytes);
    lowerer.finished(|this| this.deliver(Some(&result.into()), value))?;
    Ok((output.finish(&[], &[]), result, ty))
}

/// A routine, as a function of scalars.
pub(in crate::front) fn lower_routine(
    front: &mut Front,
    id: usize,
    generics: Vec<Ty>,
    name: &str,
) -> Fallible<Function> {
    let signature = front.signature(id, Span::default())?;
    let mut output = Output::new(name);
    let types = signature.params.iter().filter_map(|ty| ty.substitute(&generics).scalar());
    let params: Vec<_> = types.map(|ty| output.b.new_value(ty)).collect();
    let ty = signature.result.substitute(&generics);
    let mut yields = Vec::new();
    output.lowerer(front, Mode::Routine).finished(|this| {
        let val = this.call(id, generics, params.iter().copied().map(Val::Scalar).collect())?;
        yields = this.scalars(&val, &ty)?;
        Ok(())
    })?;
    output.b.stage = Stage::Routine;
    Ok(output.finish(&params, &yields).function)
}
