//! Works out associated types.

use super::select::Candidate;
use super::*;

pub struct Callable {
    /// A tuple.
    pub params: Ty,
    pub result: Ty,
}

impl Solver<'_> {
    /// The type with its associated types worked out. One that cannot be yet becomes a variable, with a predicate.
    pub fn normalise(&mut self, ty: &Ty, pending: &mut Vec<Predicate>) -> Result<Ty> {
        let reveals = self.environment.reveals;
        if !ty.contains(&|kind| matches!(kind, Kind::Projection(_)) || reveals && matches!(kind, Kind::Opaque(..))) {
            return Ok(ty.clone());
        }
        let ty =
            Ty { kind: ty.kind, args: ty.args.iter().map(|arg| self.normalise(arg, pending)).collect::<Result<_>>()? };
        match ty.kind {
            Kind::Projection(_) => Ok(self.project(&ty, pending)?.unwrap_or_else(|_| {
                let value = self.inference.fresh();
                pending.push(Predicate::Equals(ty, value.clone()));
                value
            })),
            Kind::Opaque(id, position) if reveals => {
                let hidden = self.front.hidden_type(id, position, &self.inference.resolve(&ty).args)?;
                self.deeper(|this| this.normalise(&hidden, pending))
            }
            _ => Ok(ty),
        }
    }

    /// The projection's arguments are normal. Where only a bound gives the trait, the projection is a type of its own.
    pub(super) fn project(&mut self, projection: &Ty, pending: &mut Vec<Predicate>) -> Result<Result<Ty, Step>> {
        let Kind::Projection(alias) = projection.kind else { unreachable!("only associated types are projected") };
        let head = &self.front.items[alias].head;
        let Owner::Trait(id) = head.owner else { unreachable!("an associated type is a trait's") };
        let bound = TraitRef { id, args: projection.args.clone() };
        self.deeper(|this| {
            let value = match this.select(&bound)? {
                Err(step) => return Ok(Err(step)),
                Ok(candidate @ Candidate::Impl(block)) => {
                    let item = &this.front.items[block];
                    let Some(Def::Alias(own)) = this.front.items.named(&item.members, &head.name, Namespace::Type)
                    else {
                        return Err(this.front.lacks_member(block, &head.name));
                    };
                    let mut nested = Vec::new();
                    let generics = this.confirm(&candidate, &bound, &mut nested)?;
                    // The other bounds are not needed for this, and a chain of adapters would solve each many times.
                    let header = this.front.impl_header(block)?;
                    let is_in_header =
                        |position| header.args.iter().any(|arg| arg.contains(&|kind| kind == Kind::Param(position)));
                    if !(0..generics.len()).all(is_in_header) {
                        nested.retain(|predicate| matches!(predicate, Predicate::Equals(..)));
                        match this.solve(nested)? {
                            Outcome::HoldsIf(stuck) => pending.extend(stuck),
                            Outcome::Fails(failed) => pending.push(failed),
                        }
                    }
                    this.front.alias(own, Span::default())?.1.substitute(&generics)
                }
                Ok(Candidate::Callable) => return this.result_of_call(projection, pending),
                Ok(candidate) => {
                    this.confirm(&candidate, &bound, pending)?;
                    let assumptions = this.assumptions_about(&this.inference.shallow(&bound.args[0]))?;
                    let stated = assumptions.into_iter().find_map(|assumption| match assumption {
                        Predicate::Equals(own, value) if this.inference.unify(&own, projection) => Some(value),
                        _ => None,
                    });
                    match stated {
                        Some(value) => value,
                        None => return Ok(Ok(projection.clone())),
                    }
                }
            };
            this.normalise(&value, pending).map(Ok)
        })
    }

    fn result_of_call(&mut self, projection: &Ty, pending: &mut Vec<Predicate>) -> Result<Result<Ty, Step>> {
        let function = self.inference.shallow(&projection.args[0]);
        if function.is_reference() {
            return self
                .project(&Ty::new(projection.kind, [function.inner().clone(), projection.args[1].clone()]), pending);
        }
        Ok(match self.callable(&function, pending)? {
            Some(Callable { params, result }) if self.inference.unify(&params, &projection.args[1]) => Ok(result),
            _ => Err(Step::Fails),
        })
    }

    /// The signature of a function, a constructor, a closure or a pointer.
    pub fn callable(&mut self, ty: &Ty, pending: &mut Vec<Predicate>) -> Result<Option<Callable>> {
        let (params, result) = match ty.kind {
            Kind::Closure(..) | Kind::Composed(_) | Kind::Pointer => {
                return Ok(Some(Callable { params: ty.args[0].clone(), result: ty.args[1].clone() }));
            }
            Kind::Function(id) => {
                let signature = self.front.signature(id, Span::default())?;
                (signature.params.clone(), signature.result.substitute(&ty.args))
            }
            Kind::Constructor(id, variant) => {
                let shape = self.front.shape(id)?;
                (
                    shape.parts[shape.variants[variant].fields.clone()].to_vec(),
                    Ty { kind: Kind::Adt(id), args: ty.args.clone() },
                )
            }
            _ => return Ok(None),
        };
        let params = self.normalise(&Ty::new(Kind::Tuple, params).substitute(&ty.args), pending)?;
        Ok(Some(Callable { params, result: self.normalise(&result, pending)? }))
    }
}
