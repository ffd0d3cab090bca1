//! Inference variables and unification.

use super::scalars::{Scalar, Scalars};
use super::types::{Kind, Ty};
use crate::limits;

#[derive(Clone, Debug)]
enum State {
    Open(Scalars),
    Known(Ty),
}

#[derive(Debug, Default)]
pub struct Inference {
    vars: Vec<State>,
    /// Earlier states, so that a trial can be undone.
    trail: Vec<(usize, State)>,
    /// What each generic parameter may be.
    params: Vec<Scalars>,
}

#[derive(Clone, Copy)]
pub struct Snapshot {
    vars: usize,
    trail: usize,
}

impl Inference {
    pub fn new(params: Vec<Scalars>) -> Self {
        Self { params, ..Self::default() }
    }

    pub fn fresh(&mut self) -> Ty {
        self.fresh_among(Scalars::ANY_TYPE)
    }

    pub fn fresh_among(&mut self, possible: Scalars) -> Ty {
        self.vars.push(State::Open(possible));
        Kind::Var(self.vars.len() - 1).into()
    }

    /// The type with its outermost variable resolved.
    pub fn shallow<'t>(&'t self, mut ty: &'t Ty) -> Ty {
        while let Kind::Var(var) = ty.kind
            && let State::Known(known) = &self.vars[var]
        {
            ty = known;
        }
        ty.clone()
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        let ty = self.shallow(ty);
        if ty.args.is_empty() { ty } else { Ty::new(ty.kind, ty.args.iter().map(|arg| self.resolve(arg))) }
    }

    /// Whether the resolved type stays below the limit; sharing lets a short program describe a vast one.
    pub fn is_small(&self, ty: &Ty) -> bool {
        !self.any_part(ty, &mut { limits::TYPE_NODES }, &mut |_| false)
    }

    /// Also true once `budget` parts have been seen.
    fn any_part(&self, ty: &Ty, budget: &mut usize, test: &mut impl FnMut(Kind) -> bool) -> bool {
        let ty = self.shallow(ty);
        *budget = budget.saturating_sub(1);
        *budget == 0 || test(ty.kind) || ty.args.iter().any(|arg| self.any_part(arg, budget, test))
    }

    /// Adds the variables of a type that are still open, each with what it may become.
    pub fn open_variables(&self, ty: &Ty, found: &mut Vec<(usize, Scalars)>) {
        self.any_part(ty, &mut { limits::TYPE_NODES }, &mut |kind| {
            if let Kind::Var(var) = kind {
                found.push((var, self.possible(&kind.into())));
            }
            false
        });
    }

    pub fn is_unchanged(&self, (var, possible): (usize, Scalars)) -> bool {
        matches!(self.vars[var], State::Open(now) if now == possible)
    }

    /// Whether nothing at all is known of a type yet.
    pub fn is_unknown(&self, ty: &Ty) -> bool {
        self.is_open(ty) && self.possible(ty) == Scalars::ANY_TYPE
    }

    pub fn is_open(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty).kind, Kind::Var(_))
    }

    /// What a type may turn out to be.
    pub fn possible(&self, ty: &Ty) -> Scalars {
        match self.shallow(ty).kind {
            Kind::Scalar(scalar) => Scalars::of(&[scalar]),
            Kind::Var(var) if let State::Open(possible) = self.vars[var] => possible,
            Kind::Param(position) if self.params[position] != Scalars::ANY_TYPE => self.params[position],
            _ => Scalars::OTHER,
        }
    }

    pub fn is(&self, ty: &Ty, set: Scalars) -> bool {
        self.possible(ty).within(set)
    }

    /// It grows whenever something is learnt.
    pub fn progress(&self) -> usize {
        self.trail.len()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { vars: self.vars.len(), trail: self.trail.len() }
    }

    /// Also forgets the variables that were made since.
    pub fn undo(&mut self, snapshot: Snapshot) {
        for (var, state) in self.trail.drain(snapshot.trail..).rev() {
            self.vars[var] = state;
        }
        self.vars.truncate(snapshot.vars);
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.unify_all(std::slice::from_ref(a), std::slice::from_ref(b))
    }

    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let before = self.snapshot();
        let unified = self.join_all(a, b);
        if !unified {
            self.undo(before);
        }
        unified
    }

    pub fn could_unify(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let before = self.snapshot();
        let unified = self.join_all(a, b);
        self.undo(before);
        unified
    }

    fn join_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.join(a, b))
    }

    fn join(&mut self, a: &Ty, b: &Ty) -> bool {
        let a = self.shallow(a);
        let b = self.shallow(b);
        match (a.kind, b.kind) {
            (Kind::Var(x), Kind::Var(y)) if x == y => true,
            (Kind::Var(x), Kind::Var(y)) => {
                let both = self.possible(&a).and(self.possible(&b));
                // The newer variable points at the older, which keeps chains short.
                let older = Kind::Var(x.min(y)).into();
                if both != self.possible(&older) {
                    self.set(x.min(y), State::Open(both));
                }
                self.set(x.max(y), State::Known(older));
                !both.is_empty()
            }
            (Kind::Var(x), _) => self.bind(x, &b),
            (_, Kind::Var(y)) => self.bind(y, &a),
            _ => a.kind == b.kind && self.join_all(&a.args, &b.args),
        }
    }

    fn bind(&mut self, var: usize, ty: &Ty) -> bool {
        let fits = self.is(ty, self.possible(&Kind::Var(var).into()))
            && !self.any_part(ty, &mut { limits::TYPE_NODES }, &mut |kind| kind == Kind::Var(var));
        if fits {
            self.set(var, State::Known(ty.clone()));
        }
        fits
    }

    fn set(&mut self, var: usize, state: State) {
        self.trail.push((var, std::mem::replace(&mut self.vars[var], state)));
    }

    /// Gives literals that nothing constrains Rust's default types.
    pub fn apply_defaults(&mut self) {
        for var in 0..self.vars.len() {
            let State::Open(possible) = self.vars[var] else { continue };
            for (kind, default) in [(Scalars::INTEGER, Scalar::I32), (Scalars::FLOAT, Scalar::F64)] {
                if possible.within(kind) && default.is_in(possible) {
                    self.set(var, State::Known(default.into()));
                }
            }
        }
    }
}
