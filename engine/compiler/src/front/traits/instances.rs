//! Once nothing is generic any more: which code a trait's member stands for, and which type an associated one.

use super::select::Candidate;
use super::*;
use crate::front::Error;

#[derive(Clone)]
pub enum Instance {
    Function(FunctionId, List),
    /// The method of a derived trait that has no default, for a type.
    Derived(Known, Ty),
}

/// How a type has a trait.
enum Source {
    Impl(ImplId, Vec<Ty>),
    Derived,
}

impl Front {
    fn with_solver<T>(&self, work: impl FnOnce(&mut Solver) -> Result<T>) -> Result<T> {
        let environment = Environment { reveals: true, ..Environment::default() };
        work(&mut Solver::new(self, &mut Inference::default(), &environment))
    }

    /// The type without associated types and `impl Trait`s.
    pub fn reveal(&self, ty: &Ty) -> Result<Ty> {
        if !ty.contains(&|kind| matches!(kind, Kind::Projection(_) | Kind::Opaque(..))) {
            return Ok(ty.clone());
        }
        self.once_for(&self.revealed, ty.clone(), || {
            self.with_solver(|solver| {
                let mut pending = Vec::new();
                let ty = solver.normalise(ty, &mut pending)?;
                solver.require(pending)?;
                Ok(solver.inference.resolve(&ty))
            })
        })
    }

    pub fn signature_of(&self, callable: &Ty) -> Result<Ty> {
        self.with_solver(|solver| {
            let mut pending = Vec::new();
            let Callable { params, result } = solver.callable(callable, &mut pending)?.expect("the type was checked");
            solver.require(pending)?;
            Ok(solver.inference.resolve(&Ty::new(Kind::Pointer, [params, result])))
        })
    }

    fn source(&self, bound: TraitRef) -> Result<Source> {
        self.with_solver(|solver| match solver.select(&bound)? {
            Ok(candidate @ Candidate::Impl(id)) => {
                let mut nested = Vec::new();
                let generics = solver.confirm(&candidate, &bound, &mut nested)?;
                // What the header leaves open is settled by the bounds.
                if generics.iter().any(|ty| solver.inference.resolve(ty).contains(&|kind| matches!(kind, Kind::Var(_))))
                {
                    solver.require(nested)?;
                }
                Ok(Source::Impl(id, generics.iter().map(|ty| solver.inference.resolve(ty)).collect()))
            }
            Ok(_) => Ok(Source::Derived),
            Err(_) => Err(solver.no_single_impl(&Predicate::Implements(bound))),
        })
    }

    pub fn instance(&self, id: FunctionId, generics: List) -> Result<Instance> {
        let declared = &self.items[id];
        let Owner::Trait(owner) = declared.head.owner else { return Ok(Instance::Function(id, generics)) };
        self.once_for(&self.instances, (id, generics.clone()), || {
            let (of_trait, own) = generics.split_at(self.signature(id, Span::default())?.inherited);
            match self.source(TraitRef { id: owner, args: of_trait.iter().cloned().collect() })? {
                Source::Impl(block, args) => {
                    match self.items.named(&self.items[block].members, &declared.head.name, Namespace::Value) {
                        Some(Def::Function(defined))
                            if declared.head.visibility == Visibility::Public
                                || self.items.is_library(self.items[block].scope) =>
                        {
                            let args: List = args.into_iter().chain(own.iter().cloned()).collect();
                            self.require_same_signature(id, &generics, defined, &args)?;
                            Ok(Instance::Function(defined, args))
                        }
                        _ if declared.has_block => Ok(Instance::Function(id, generics.clone())),
                        _ => Err(self.lacks_member(block, &declared.head.name)),
                    }
                }
                Source::Derived if declared.has_block => Ok(Instance::Function(id, generics.clone())),
                Source::Derived => Ok(Instance::Derived(
                    self.items[owner].head.known.expect("only known traits are derived"),
                    generics[0].clone(),
                )),
            }
        })
    }

    fn require_same_signature(
        &self,
        declared: FunctionId,
        generics: &[Ty],
        defined: FunctionId,
        args: &[Ty],
    ) -> Result<()> {
        let head = &self.items[defined].head;
        if self.items.is_library(head.scope) {
            return Ok(());
        }
        let wanted = self.signature(declared, head.span)?;
        let found = self.signature(defined, head.span)?;
        let types = |signature: &crate::front::declarations::Signature, generics| {
            let result = wanted.opaques.is_empty().then_some(&signature.result);
            self.reveal(&Ty::new(Kind::Tuple, signature.params.iter().chain(result).cloned()).substitute(generics))
        };
        if found.context.generics.len() == args.len() && types(&wanted, generics)? == types(&found, args)? {
            return Ok(());
        }
        let message = format!("`{}` has another signature here than in its trait", head.name);
        Err(Diagnostic::new(Code::TypeMismatch, head.span, message)
            .help("give it the trait's parameters and result")
            .into())
    }

    /// The constant that a trait's one stands for.
    pub fn constant_instance(&self, id: ConstId, generics: List) -> Result<(ConstId, List)> {
        let declared = &self.items[id];
        let Owner::Trait(owner) = declared.head.owner else { return Ok((id, generics)) };
        let Source::Impl(block, args) = self.source(TraitRef { id: owner, args: generics.clone() })? else {
            return Ok((id, generics));
        };
        match self.items.named(&self.items[block].members, &declared.head.name, Namespace::Value) {
            Some(Def::Const(defined)) => Ok((defined, args.into_iter().collect())),
            _ if declared.expr.is_some() => Ok((id, generics)),
            _ => Err(self.lacks_member(block, &declared.head.name)),
        }
    }

    /// Whether a type has a trait by `derive`, or as a tuple.
    pub fn is_derived(&self, known: Known, ty: &Ty) -> bool {
        ty.kind == Kind::Tuple || matches!(ty.kind, Kind::Adt(id) if self.items[id].derives.contains(&known))
    }

    pub(super) fn lacks_member(&self, block: ImplId, name: &str) -> Error {
        Diagnostic::new(Code::NoSuchMember, self.items[block].span, format!("this `impl` lacks `{name}`"))
            .help("define it")
            .into()
    }

    /// What is behind an `impl Trait` that a function returns.
    pub(super) fn hidden_type(&self, id: FunctionId, position: usize, generics: &List) -> Result<Ty> {
        match self.instance(id, generics.clone())? {
            Instance::Function(defined, args) if defined != id => {
                let declared = self.signature(id, Span::default())?;
                let found = self.reveal(&self.signature(defined, Span::default())?.result.substitute(&args))?;
                let mismatch = || self.lacks_member(ImplId::default(), &self.items[id].head.name);
                counterpart(Kind::Opaque(id, position), &declared.result, &found).ok_or_else(mismatch)
            }
            _ => {
                let body = self.body(id, Span::default())?;
                Ok(body.inference.resolve(&body.hidden_types[position]).substitute(generics))
            }
        }
    }
}

/// What stands in `found` where `wanted` stands in `declared`.
fn counterpart(wanted: Kind, declared: &Ty, found: &Ty) -> Option<Ty> {
    if declared.kind == wanted {
        return Some(found.clone());
    }
    declared.args.iter().zip(found.args.iter()).find_map(|(declared, found)| counterpart(wanted, declared, found))
}

impl Solver<'_> {
    fn require(&mut self, predicates: Vec<Predicate>) -> Result<()> {
        match self.solve(predicates)? {
            Outcome::HoldsIf(stuck) => stuck.first().map_or(Ok(()), |first| Err(self.no_single_impl(first))),
            Outcome::Fails(failed) => Err(self.no_single_impl(&failed)),
        }
    }

    fn no_single_impl(&self, predicate: &Predicate) -> Error {
        let wanted = match predicate.map(|ty| self.inference.resolve(ty)) {
            Predicate::Implements(bound) => format!("of `{}`", self.front.show_trait(&bound, &[])),
            Predicate::Equals(projection, _) => format!("that gives `{}`", self.front.show(&projection, &[])),
        };
        let ty = self.front.show(&self.inference.resolve(&predicate.inputs()[0]), &[]);
        Diagnostic::new(Code::TypeMismatch, Span::default(), format!("`{ty}` needs exactly one `impl` {wanted}"))
            .help("write one, or remove those that overlap")
            .into()
    }
}
