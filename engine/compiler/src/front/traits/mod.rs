//! Whether a type implements a trait, and by which `impl`.
//!
//! As in rustc, a predicate is solved only once exactly one way remains in which it could hold. So it teaches inference
//! nothing that rustc would not learn, and until then it is stuck.

mod instances;
mod project;
mod select;

pub use instances::Instance;
pub use project::Callable;

use super::infer::Inference;
use super::names::*;
use super::types::{Kind, List, Ty};
use super::{Front, Result};
use crate::{Code, Diagnostic, Span, limits};

#[derive(Clone, Debug, PartialEq)]
pub struct TraitRef {
    pub id: TraitId,
    /// The first is the type that implements it.
    pub args: List,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    Implements(TraitRef),
    /// An associated type, and what it is.
    Equals(Ty, Ty),
}

impl Predicate {
    pub fn map(&self, mut change: impl FnMut(&Ty) -> Ty) -> Self {
        match self {
            Self::Implements(bound) => {
                Self::Implements(TraitRef { id: bound.id, args: bound.args.iter().map(change).collect() })
            }
            Self::Equals(projection, ty) => {
                Self::Equals(Ty::new(projection.kind, projection.args.iter().map(&mut change)), change(ty))
            }
        }
    }

    pub fn substitute(&self, generics: &[Ty]) -> Self {
        self.map(|ty| ty.substitute(generics))
    }

    pub fn bound(&self) -> Option<&TraitRef> {
        if let Self::Implements(bound) = self { Some(bound) } else { None }
    }

    /// The arguments of its trait.
    pub fn inputs(&self) -> &[Ty] {
        match self {
            Self::Implements(bound) => &bound.args,
            Self::Equals(projection, _) => &projection.args,
        }
    }
}

#[derive(Default)]
pub struct Environment {
    /// What the bounds of the generic parameters give.
    pub assumptions: Vec<Predicate>,
    /// The library's code is checked once for all sources, so it must not see their `impl`s.
    pub is_library: bool,
    /// Whether an `impl Trait` is the type behind it.
    pub reveals: bool,
}

pub struct Solver<'s> {
    front: &'s Front,
    pub inference: &'s mut Inference,
    environment: &'s Environment,
    depth: usize,
    steps: usize,
}

pub enum Outcome {
    /// It holds if these do, which are stuck.
    HoldsIf(Vec<Predicate>),
    /// With the part of it that does not hold.
    Fails(Predicate),
}

enum Step {
    /// It holds if these do.
    Reduced(Vec<Predicate>),
    Stuck,
    Fails,
}

/// What one question may take. Bounds that ask for ever more types would take for ever.
const MOST_STEPS: usize = 100_000;

impl Environment {
    pub fn new(front: &Front, inference: &mut Inference, predicates: &[Predicate], is_library: bool) -> Result<Self> {
        let written = Self { assumptions: front.elaborate(predicates)?, is_library, reveals: false };
        let mut assumptions = Vec::new();
        for assumption in &written.assumptions {
            let mut stuck = Vec::new();
            let mut solver = Solver::new(front, inference, &written);
            let normal = solver.with_normal_inputs(assumption, &mut stuck)?;
            assumptions.push(if stuck.is_empty() { normal } else { assumption.clone() });
        }
        Ok(Self { assumptions, ..written })
    }
}

impl<'s> Solver<'s> {
    pub fn new(front: &'s Front, inference: &'s mut Inference, environment: &'s Environment) -> Self {
        Self { front, inference, environment, depth: 0, steps: 0 }
    }

    /// Solves as much as can be solved now.
    pub fn solve(&mut self, predicates: Vec<Predicate>) -> Result<Outcome> {
        self.deeper(|this| {
            let mut pending = predicates;
            loop {
                let progress = this.inference.progress();
                let mut stuck = Vec::new();
                for predicate in pending {
                    let predicate = this.with_normal_inputs(&predicate, &mut stuck)?;
                    match this.step(&predicate)? {
                        Step::Stuck => stuck.push(predicate),
                        Step::Fails => return Ok(Outcome::Fails(predicate)),
                        Step::Reduced(nested) if nested.is_empty() => {}
                        Step::Reduced(nested) => match this.solve(nested)? {
                            Outcome::HoldsIf(rest) => stuck.extend(rest),
                            failure => return Ok(failure),
                        },
                    }
                }
                if stuck.is_empty() || this.inference.progress() == progress {
                    return Ok(Outcome::HoldsIf(stuck));
                }
                pending = stuck;
            }
        })
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.depth >= limits::NESTING || self.steps > MOST_STEPS {
            let error = Diagnostic::new(Code::Limit, Span::default(), "the bounds of these traits lead on without end");
            return Err(error.help("look for an `impl` whose bounds need that same `impl`").into());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Leaves inference as it was.
    pub fn trial<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.inference.snapshot();
        let result = work(self);
        self.inference.undo(before);
        result
    }

    pub fn may_hold(&mut self, predicates: Vec<Predicate>) -> Result<bool> {
        self.trial(|this| Ok(matches!(this.solve(predicates)?, Outcome::HoldsIf(_))))
    }

    fn with_normal_inputs(&mut self, predicate: &Predicate, pending: &mut Vec<Predicate>) -> Result<Predicate> {
        let args = predicate.inputs().iter().map(|ty| self.normalise(ty, pending)).collect::<Result<List>>()?;
        Ok(match predicate {
            Predicate::Implements(bound) => Predicate::Implements(TraitRef { id: bound.id, args }),
            Predicate::Equals(projection, ty) => Predicate::Equals(Ty { kind: projection.kind, args }, ty.clone()),
        })
    }

    fn step(&mut self, predicate: &Predicate) -> Result<Step> {
        let mut nested = Vec::new();
        match predicate {
            Predicate::Implements(bound) => match self.select(bound)? {
                Ok(candidate) => _ = self.confirm(&candidate, bound, &mut nested)?,
                Err(step) => return Ok(step),
            },
            Predicate::Equals(projection, ty) => match self.project(projection, &mut nested)? {
                Ok(value) => {
                    let ty = self.normalise(ty, &mut nested)?;
                    if !self.inference.unify(&value, &ty) {
                        return Ok(Step::Fails);
                    }
                }
                Err(step) => return Ok(step),
            },
        }
        Ok(Step::Reduced(nested))
    }
}
