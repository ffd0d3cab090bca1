//! Finds the one way in which a type implements a trait.

use super::*;
use crate::front::declarations::ImplHeader;

pub(super) enum Candidate {
    /// By a bound, with these arguments.
    Assumed(List),
    Impl(ImplId),
    /// By its parts, as a tuple does or a `derive` says.
    Derived,
    Callable,
    /// There is nothing to it.
    Trivial,
}

impl Solver<'_> {
    /// What is known of a type without any `impl`: from the bounds around, and from those of its own definition.
    pub fn assumptions_about(&mut self, ty: &Ty) -> Result<Vec<Predicate>> {
        let promises = match ty.kind {
            Kind::Projection(id) => self.front.promises(id)?.to_vec(),
            Kind::Opaque(id, position) => self.front.signature(id, Span::default())?.opaques[position].clone(),
            _ => Vec::new(),
        };
        let own = |assumption: &&Predicate| assumption.inputs()[0].kind == ty.kind || self.inference.is_open(ty);
        let mut all: Vec<_> = self.environment.assumptions.iter().filter(own).cloned().collect();
        for promise in promises {
            // Its first argument is this very type, and working that out again would lead back here.
            let mut first = Some(ty.clone());
            let mut stuck = Vec::new();
            let promise = promise.substitute(&ty.args);
            if promise.inputs()[0].kind != ty.kind {
                continue;
            }
            let args =
                promise.inputs().iter().map(|arg| first.take().map_or_else(|| self.normalise(arg, &mut stuck), Ok));
            let args = args.collect::<Result<List>>()?;
            all.push(match promise {
                Predicate::Implements(bound) => Predicate::Implements(TraitRef { args, ..bound }),
                Predicate::Equals(projection, value) => Predicate::Equals(Ty { args, ..projection }, value),
            });
        }
        Ok(all)
    }

    pub(super) fn select(&mut self, bound: &TraitRef) -> Result<Result<Candidate, Step>> {
        let self_ty = self.inference.shallow(&bound.args[0]);
        if self.inference.is_unknown(&self_ty) {
            return Ok(Err(Step::Stuck));
        }
        let mut assumed: Vec<List> = Vec::new();
        for assumption in self.assumptions_about(&self_ty)?.iter().filter_map(Predicate::bound) {
            if assumption.id == bound.id
                && !assumed.contains(&assumption.args)
                && self.inference.could_unify(&assumption.args, &bound.args)
            {
                assumed.push(assumption.args.clone());
            }
        }
        // A bound hides the `impl`s, unless it is only one of the types that a literal could take.
        if !assumed.is_empty() && !self.inference.is_open(&self_ty) {
            return Ok(if assumed.len() == 1 { Ok(Candidate::Assumed(assumed.remove(0))) } else { Err(Step::Stuck) });
        }

        let mut candidates = Vec::from_iter(self.built_in(bound, &self_ty));
        for id in self.front.items.impls_of(bound.id).iter().copied() {
            if self.environment.is_library && !self.front.items.is_library(self.front.items[id].scope) {
                continue;
            }
            // An `impl` for a type that no kernel can name does not apply to one that it can.
            if let Ok(header) = self.front.impl_header(id)
                && header.args.iter().zip(bound.args.iter()).all(|(own, arg)| self.may_match(own, arg))
                && self.trial(|this| this.match_header(&header, &bound.args, &mut Vec::new()))?.is_some()
            {
                candidates.push(Candidate::Impl(id));
            }
        }
        if candidates.len() > 1 {
            let mut viable = Vec::new();
            for candidate in candidates {
                let may_hold = self.trial(|this| {
                    let mut nested = Vec::new();
                    this.confirm(&candidate, bound, &mut nested)?;
                    this.may_hold(nested)
                });
                viable.extend(may_hold?.then_some(candidate));
            }
            candidates = viable;
        }
        Ok(match candidates.pop() {
            None => Err(Step::Fails),
            Some(only) if candidates.is_empty() => Ok(only),
            Some(_) => Err(Step::Stuck),
        })
    }

    /// A quick look at the outermost constructors.
    fn may_match(&self, general: &Ty, ty: &Ty) -> bool {
        let kind = self.inference.shallow(ty).kind;
        matches!(general.kind, Kind::Param(_) | Kind::Projection(_))
            || matches!(kind, Kind::Var(_))
            || kind == general.kind
    }

    fn built_in(&mut self, bound: &TraitRef, self_ty: &Ty) -> Option<Candidate> {
        let known = self.front.items[bound.id].head.known?;
        let is_function = matches!(
            self_ty.kind,
            Kind::Function(_) | Kind::Constructor(..) | Kind::Closure(..) | Kind::Composed(_) | Kind::Pointer
        );
        let is_derived = match self_ty.kind {
            Kind::Tuple => true,
            Kind::Array => matches!(known, Known::Copy | Known::Clone | Known::Default),
            Kind::Adt(id) => self.front.items[id].derives.contains(&known),
            _ => is_function && matches!(known, Known::Copy | Known::Clone),
        };
        let is_with_itself = |this: &mut Self| {
            bound.args[1..]
                .iter()
                .all(|other| this.inference.could_unify(&bound.args[..1], std::slice::from_ref(other)))
        };
        match known {
            Known::Sized => (!self_ty.is_unsized()).then_some(Candidate::Trivial),
            _ if known.is_callable() => (is_function || self_ty.is_reference()).then_some(Candidate::Callable),
            _ => (known.is_derivable() && is_derived && is_with_itself(self)).then_some(Candidate::Derived),
        }
    }

    /// The generic arguments with which an `impl` block is for these types, if it can be.
    pub fn match_header(
        &mut self,
        header: &ImplHeader,
        args: &[Ty],
        pending: &mut Vec<Predicate>,
    ) -> Result<Option<Vec<Ty>>> {
        let params = &header.context.generics;
        let generics: Vec<_> = params.iter().map(|param| self.inference.fresh_among(param.possible)).collect();
        let own = header
            .args
            .iter()
            .map(|own| self.normalise(&own.substitute(&generics), pending))
            .collect::<Result<Vec<_>>>()?;
        let fits = self.inference.unify_all(&own, args)
            && params
                .iter()
                .zip(&generics)
                .all(|(param, ty)| param.may_be_unsized || !self.inference.shallow(ty).is_unsized());
        Ok(fits.then_some(generics))
    }

    /// Commits to a candidate, and adds what it needs. For an `impl`, gives its generic arguments.
    pub(super) fn confirm(
        &mut self,
        candidate: &Candidate,
        bound: &TraitRef,
        nested: &mut Vec<Predicate>,
    ) -> Result<Vec<Ty>> {
        let self_ty = self.inference.shallow(&bound.args[0]);
        match candidate {
            Candidate::Trivial => {}
            Candidate::Assumed(args) => _ = self.inference.unify_all(args, &bound.args),
            Candidate::Impl(id) => {
                let header = self.front.impl_header(*id)?;
                let generics = self.match_header(&header, &bound.args, nested)?.expect("the candidate was tried");
                nested.extend(self.front.impl_predicates(*id)?.iter().map(|predicate| predicate.substitute(&generics)));
                return Ok(generics);
            }
            Candidate::Derived => {
                bound.args[1..].iter().for_each(|other| _ = self.inference.unify(&self_ty, other));
                let parts: Vec<_> = match self_ty.kind {
                    Kind::Tuple => self_ty.args.to_vec(),
                    Kind::Array => vec![self_ty.inner().clone()],
                    Kind::Adt(id) => {
                        let params = self.front.adt_context(id)?.generics;
                        params
                            .iter()
                            .zip(self_ty.args.iter())
                            .filter(|(param, _)| param.constant.is_none())
                            .map(|(_, ty)| ty.clone())
                            .collect()
                    }
                    _ => Vec::new(),
                };
                let of_part =
                    |part: Ty| TraitRef { id: bound.id, args: bound.args.iter().map(|_| part.clone()).collect() };
                nested.extend(parts.into_iter().map(of_part).map(Predicate::Implements));
            }
            Candidate::Callable => {
                let output = Ty {
                    kind: Kind::Projection(self.front.items.known_output(Known::FnOnce)),
                    args: bound.args.clone(),
                };
                nested.push(Predicate::Equals(output, self.inference.fresh()));
            }
        }
        Ok(Vec::new())
    }
}
