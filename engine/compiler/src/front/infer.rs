//! Inference variables and unification.

use super::types::{Bound, Kind, Ty};
use crate::ir::Type;
use crate::limits;

#[derive(Clone, Debug)]
enum State {
    /// `ANY`, or `INTEGER` or `FLOAT` for a literal.
    Open(Bound),
    Known(Ty),
}

#[derive(Debug, Default)]
pub struct Inference {
    vars: Vec<State>,
    /// Earlier states, so that a trial can be undone.
    trail: Vec<(usize, State)>,
}

impl Inference {
    pub fn fresh(&mut self, bound: Bound) -> Ty {
        self.vars.push(State::Open(bound));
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
        let mut pending = vec![ty.clone()];
        let mut nodes = 0;
        while let Some(ty) = pending.pop() {
            nodes += 1;
            if nodes > limits::TYPE_NODES {
                return false;
            }
            pending.extend(self.shallow(&ty).args.iter().cloned());
        }
        true
    }

    /// What an unresolved variable may become.
    pub fn open(&self, ty: &Ty) -> Option<Bound> {
        match self.shallow(ty).kind {
            Kind::Var(var) if let State::Open(bound) = self.vars[var] => Some(bound),
            _ => None,
        }
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (var, state) in self.trail.drain(mark..).rev() {
            self.vars[var] = state;
        }
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let mark = self.mark();
        let unified = self.join(a, b);
        if !unified {
            self.undo(mark);
        }
        unified
    }

    fn join(&mut self, a: &Ty, b: &Ty) -> bool {
        let a = self.shallow(a);
        let b = self.shallow(b);
        match (a.kind, b.kind) {
            (Kind::Var(x), Kind::Var(y)) if x == y => true,
            // The newer variable points at the older, which keeps chains short.
            (Kind::Var(x), Kind::Var(y)) if x < y => self.bind(y, &a) || self.bind(x, &b),
            (Kind::Var(x), Kind::Var(y)) => self.bind(x, &b) || self.bind(y, &a),
            (Kind::Var(x), _) => self.bind(x, &b),
            (_, Kind::Var(y)) => self.bind(y, &a),
            _ => {
                a.kind == b.kind
                    && a.args.len() == b.args.len()
                    && a.args.iter().zip(b.args.iter()).all(|(a, b)| self.join(a, b))
            }
        }
    }

    fn bind(&mut self, var: usize, ty: &Ty) -> bool {
        let State::Open(bound) = self.vars[var] else { return false };
        let fits = self.open(ty).or(ty.scalar().map(Bound::only)).unwrap_or(Bound::ANY).within(bound);
        if !fits || !self.is_small(ty) || self.resolve(ty).contains(&|kind| kind == Kind::Var(var)) {
            return false;
        }
        self.trail.push((var, std::mem::replace(&mut self.vars[var], State::Known(ty.clone()))));
        true
    }

    /// Gives literals that nothing constrains Rust's default types.
    pub fn apply_defaults(&mut self) {
        for state in &mut self.vars {
            match *state {
                State::Open(Bound::INTEGER) => *state = State::Known(Type::I32.into()),
                State::Open(Bound::FLOAT) => *state = State::Known(Type::F64.into()),
                _ => {}
            }
        }
    }
}
