//! Lowers a call that a host has composed. Its closures are inlined into the operator's loops, as a user's would be.

use super::*;
use crate::Passing;
use crate::front::library;
use crate::front::names::{Def, Namespace, Path};
use crate::front::traits::Predicate;
use crate::procedure::{Closure, Primitive, Procedure, Term};

/// What the terms of the procedure being lowered refer to.
#[derive(Default)]
pub struct Composition {
    parameters: Vec<Typed>,
    /// By the number in their types.
    closures: Vec<Rc<Closure>>,
}

/// Its faults are placed in the source with the number `file`.
pub fn lower_procedure(procedure: &Procedure, file: u32) -> std::result::Result<Lowered, Vec<Diagnostic>> {
    let front = Front { file, items: library::items(), ..Front::default() };
    let mut lowerer = Lowerer::new(&front, &procedure.name, Mode::Program);
    lowerer.b.span = Span { file, ..Span::default() };
    lowerer.finished(|this| this.procedure(procedure)).map_err(|error| error.0)?;
    let mut lowered = lowerer.finish(&[], &[]);
    lowered.function.body.walk_mut(&mut |inst| {
        if let Op::Parallel(_, origin) = &mut inst.op {
            *origin = Origin { name: procedure.name.clone(), call: 0, ..(**origin).clone() }.into();
        }
    });
    Ok(lowered)
}

/// Notes what the generic parameters in `pattern` must be for it to be `found`.
fn bind(pattern: &Ty, found: &Ty, generics: &mut [Option<Ty>]) {
    match pattern.kind {
        Kind::Param(position) => generics[position] = Some(found.clone()),
        _ => pattern.args.iter().zip(found.args.iter()).for_each(|(pattern, found)| bind(pattern, found, generics)),
    }
}

impl Lowerer<'_> {
    fn procedure(&mut self, procedure: &Procedure) -> Result<()> {
        for (position, param) in (0..).zip(&procedure.params) {
            let number = self.type_of(param.primitive);
            let val = self.parameter(position, &param.named(&format!("operand{position}")));
            let typed = match param.passing {
                // It is read here, by the host, so that it reaches the kernels as an argument of their launches.
                Passing::Value => Typed { val: self.read(val, &number)?, ty: number },
                passing => Typed { val, ty: number.wrapped(Kind::Slice).borrowed(passing == Passing::MutSlice) },
            };
            self.composition.parameters.push(typed);
        }
        self.call_operator(&[procedure.function], &procedure.args, &[], &Ty::unit()).map(drop)
    }

    fn type_of(&self, primitive: Primitive) -> Ty {
        match primitive {
            Primitive::Scalar(ty) => Scalar::from(ty).into(),
            Primitive::Half => Kind::Adt(self.front.items.known_adt(Known::Half)).into(),
        }
    }

    /// The host has checked its operands, so this is a fault of Squall's own.
    fn misfit(&self, function: &str) -> Stop {
        let message = format!("the operator `{function}` does not take the arguments that it is given");
        self.error(Code::TypeMismatch, message, "this is a fault in Squall; please report it")
    }

    fn call_operator(&mut self, path: &[&str], args: &[Term], locals: &[Typed], result: &Ty) -> Result<Val> {
        let name = path.join("::");
        let operators = self.front.items.known_module(Known::Operators).expect("the library is collected");
        let words = ["self"].iter().chain(path).map(|word| word.to_string()).collect();
        let found = self.front.items.resolve(operators, &Path { words, ..Path::default() }, Namespace::Value)?;
        let Def::Function(id) = found.def else { return Err(self.misfit(&name)) };
        let signature = self.front.signature(id, Span::default())?;
        if signature.params.len() != args.len() {
            return Err(self.misfit(&name));
        }

        let mut generics = vec![None; signature.context.generics.len()];
        bind(&signature.result, result, &mut generics);
        for (term, pattern) in args.iter().zip(signature.params.iter()) {
            self.infer(term, pattern, locals, &mut generics)?;
        }
        // A type may appear only as what a closure gives.
        for predicate in &signature.predicates {
            if let Predicate::Equals(output, pattern) = predicate
                && let Kind::Param(position) = output.args[0].kind
                && let Some(Ty { kind: Kind::Composed(_), args }) = generics[position].clone()
            {
                bind(pattern, &args[1], &mut generics);
            }
        }
        let generics: List = generics.into_iter().collect::<Option<_>>().ok_or_else(|| self.misfit(&name))?;
        if signature.result.substitute(&generics) != *result {
            return Err(self.misfit(&name));
        }
        let mut vals = Vec::new();
        for (term, pattern) in args.iter().zip(signature.params.iter()) {
            vals.push(self.term(term, &pattern.substitute(&generics), locals)?.ok_or_else(|| self.misfit(&name))?);
        }
        self.call(id, generics, vals)
    }

    fn infer(&mut self, term: &Term, pattern: &Ty, locals: &[Typed], generics: &mut [Option<Ty>]) -> Result<()> {
        let found = match term {
            Term::Parameter(position) => self.composition.parameters[*position].ty.clone(),
            Term::Number(primitive, _) => self.type_of(*primitive),
            Term::Local(position) => locals[*position].ty.clone(),
            Term::Variant(_) => return Ok(()),
            Term::Closure(closure) => {
                let params = Ty::new(Kind::Tuple, closure.params.iter().map(|param| self.type_of(*param)));
                self.composition.closures.push(Rc::new((**closure).clone()));
                let kind = Kind::Composed(self.composition.closures.len() - 1);
                Ty::new(kind, [params, self.type_of(closure.result_type)])
            }
            Term::Array(_) | Term::Struct(..) => {
                let parts = self.parts_of_term(term, pattern).unwrap_or_default();
                if pattern.kind == Kind::Array {
                    bind(&pattern.args[1], &Kind::Const(parts.len() as u64).into(), generics);
                }
                let (_, types) = self.parts_of(pattern)?;
                let mut parts = parts.into_iter().enumerate();
                return parts.try_for_each(|(position, part)| self.infer(part, &types(position), locals, generics));
            }
        };
        bind(pattern, &found, generics);
        Ok(())
    }

    /// Those of an array or a struct, in the order of its type.
    fn parts_of_term<'t>(&self, term: &'t Term, ty: &Ty) -> Option<Vec<&'t Term>> {
        match (term, ty.kind) {
            (Term::Array(items), Kind::Array) => Some(items.iter().collect()),
            (Term::Struct(_, given), Kind::Adt(id)) => {
                let fields = self.front.items[id].variants[0].fields.iter();
                fields.map(|field| given.iter().find(|(name, _)| *name == field.name).map(|(_, term)| term)).collect()
            }
            _ => None,
        }
    }

    /// `None` if it is not of the type.
    fn term(&mut self, term: &Term, ty: &Ty, locals: &[Typed]) -> Result<Option<Val>> {
        let if_typed = |typed: &Typed| (typed.ty == *ty).then(|| typed.val.clone());
        Ok(match (term, ty.kind) {
            (Term::Parameter(position), _) => if_typed(&self.composition.parameters[*position]),
            (Term::Local(position), _) => if_typed(&locals[*position]),
            (Term::Number(primitive, bits), _) => {
                let val = match *primitive {
                    Primitive::Scalar(scalar) => Val::Scalar(self.b.bits(scalar, *bits)),
                    Primitive::Half => Val::Parts([Val::Scalar(self.b.bits(Type::U16, *bits))].into()),
                };
                if_typed(&Typed { val, ty: self.type_of(*primitive) })
            }
            (Term::Closure(_), Kind::Composed(_)) => Some(Val::unit()),
            (Term::Variant(name), Kind::Adt(id)) => {
                let variant = self.front.items[id]
                    .variants
                    .iter()
                    .position(|variant| name.ends_with(&format!("::{}", variant.name)));
                variant.map(|variant| self.construct(ty, variant, Vec::new())).transpose()?
            }
            _ if let Some(parts) = self.parts_of_term(term, ty) => {
                let (count, types) = self.parts_of(ty)?;
                let vals = parts.iter().enumerate().map(|(position, part)| self.term(part, &types(position), locals));
                vals.collect::<Result<Option<Rc<[_]>>>>()?.filter(|_| parts.len() == count).map(Val::Parts)
            }
            _ => None,
        })
    }

    /// `ty` is that of the closure with this number.
    pub(super) fn invoke_composed(&mut self, number: usize, ty: &Ty, args: Vec<Val>) -> Result<Val> {
        let closure = self.composition.closures[number].clone();
        let typed = |(val, ty): (Val, &Ty)| Typed { val, ty: ty.clone() };
        let mut locals: Vec<_> = args.into_iter().zip(ty.args[0].args.iter()).map(typed).collect();
        for step in &closure.steps {
            let ty = self.type_of(step.result_type);
            let val = self.call_operator(&["scalar", step.function], &step.args, &locals, &ty)?;
            locals.push(Typed { val: self.read(val, &ty)?, ty });
        }
        self.term(&closure.result, &ty.args[1], &locals)?.ok_or_else(|| self.misfit("a closure"))
    }
}
