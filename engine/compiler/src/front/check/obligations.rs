//! What must hold of types that are not all known yet.

use super::*;
use crate::front::traits::Outcome;

/// A predicate that is stuck.
pub(super) struct Pending {
    pub predicate: Predicate,
    /// What was asked for, of which this is a part.
    origin: Rc<Predicate>,
    span: Span,
    /// It is tried again once one of these variables has changed.
    waits_on: Vec<(usize, Scalars)>,
}

/// A condition that is judged once inference is over.
pub(super) enum Deferred {
    Among(Ty, Scalars),
    Known(Ty),
    IntegerFits {
        ty: Ty,
        size: u128,
        is_negative: bool,
    },
    FloatFits(Ty, String),
    Cast(Ty, Ty),
    Covers(Ty, Vec<exhaustive::Coverage>),
    /// The result of a closure that never returns, which is `()` unless something says otherwise.
    Diverges(Ty),
}

impl Checker<'_> {
    pub(super) fn defer(&mut self, span: Span, condition: Deferred) {
        self.deferred.push((span, condition));
    }

    pub(super) fn bound(&self, known: Known, args: impl IntoIterator<Item = Ty>) -> Predicate {
        Predicate::Implements(TraitRef { id: self.front.items.known_trait(known), args: args.into_iter().collect() })
    }

    /// Requires a trait, and gives its first associated type.
    pub(super) fn output_of(&mut self, known: Known, args: &[Ty], span: Span) -> Result<Ty> {
        self.require(span, self.bound(known, args.iter().cloned()))?;
        self.normal(&Ty::new(Kind::Projection(self.front.items.known_output(known)), args.iter().cloned()), span)
    }

    pub(super) fn require(&mut self, span: Span, predicate: Predicate) -> Result<()> {
        self.attempt(predicate.clone(), predicate.into(), span)
    }

    pub(super) fn require_all(&mut self, span: Span, predicates: Vec<Predicate>) -> Result<()> {
        predicates.into_iter().try_for_each(|predicate| self.require(span, predicate))
    }

    fn attempt(&mut self, predicate: Predicate, origin: Rc<Predicate>, span: Span) -> Result<()> {
        match self.solver().solve(vec![predicate]).map_err(|error| error.placed(span))? {
            Outcome::Fails(part) => Err(self.unsatisfied(&origin, &part, span)),
            Outcome::HoldsIf(stuck) => {
                for predicate in stuck {
                    let mut waits_on = Vec::new();
                    predicate.inputs().iter().for_each(|ty| self.inference.open_variables(ty, &mut waits_on));
                    self.pending.push(Pending { predicate, origin: origin.clone(), span, waits_on });
                }
                Ok(())
            }
        }
    }

    /// Tries again whatever may have come unstuck.
    pub(super) fn settle(&mut self) -> Result<()> {
        while let Some(position) = self
            .pending
            .iter()
            .position(|pending| !pending.waits_on.iter().all(|var| self.inference.is_unchanged(*var)))
        {
            let Pending { predicate, origin, span, .. } = self.pending.remove(position);
            self.attempt(predicate, origin, span)?;
        }
        Ok(())
    }

    /// The type with its associated types worked out.
    pub(super) fn normal(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let mut pending = Vec::new();
        let ty = self.solver().normalise(ty, &mut pending).map_err(|error| error.placed(span))?;
        self.require_all(span, pending).map(|()| ty)
    }

    /// The outermost constructor of a type, as far as it can be known by now.
    pub(super) fn settled(&mut self, ty: &Ty) -> Result<Ty> {
        if self.inference.is_open(ty) {
            self.settle()?;
        }
        Ok(self.inference.shallow(ty))
    }

    /// Likewise, where it must be known, or be a literal's.
    pub(super) fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.settled(ty)?;
        if self.inference.is_unknown(&ty) { Err(needs_type(span)) } else { Ok(ty) }
    }

    pub(super) fn conclude(&mut self) -> Result<()> {
        self.settle()?;
        self.inference.apply_defaults();
        self.settle()?;
        for (_, condition) in &self.deferred {
            if let Deferred::Diverges(ty) = condition
                && self.inference.is_unknown(ty)
            {
                self.inference.unify(ty, &Ty::unit());
            }
        }
        self.settle()?;
        // Solving may have made further literals' types.
        self.inference.apply_defaults();
        self.settle()?;
        for (span, condition) in std::mem::take(&mut self.deferred) {
            self.judge(span, condition).unwrap_or_else(|error| self.fail(error));
        }
        self.pending.first().map_or(Ok(()), |stuck| Err(needs_type(stuck.span)))
    }

    fn judge(&mut self, span: Span, condition: Deferred) -> Result<()> {
        let scalar = |ty: &Ty| self.inference.shallow(ty).scalar();
        let mismatch =
            |message: String, help: &str| Err(Diagnostic::new(Code::TypeMismatch, span, message).help(help).into());
        match condition {
            Deferred::Known(ty) if self.inference.resolve(&ty).contains(&|kind| matches!(kind, Kind::Var(_))) => {
                Err(needs_type(span))
            }
            Deferred::Among(ty, set) if !self.inference.is(&ty, set) => mismatch(
                format!("this needs {}, not `{}`", set.describe(), self.show(&ty)),
                "convert the value with `as`, or change its type",
            ),
            Deferred::IntegerFits { ty, size, is_negative }
                if scalar(&ty).is_some_and(|ty| !fits(ty, size, is_negative)) =>
            {
                let sign = if is_negative { "-" } else { "" };
                mismatch(format!("{sign}{size} does not fit `{}`", self.show(&ty)), "use a type that holds it")
            }
            Deferred::FloatFits(ty, digits)
                if scalar(&ty).map(Scalar::in_ir).is_some_and(|ty| ty.float(float_bits(ty, &digits)).is_infinite()) =>
            {
                mismatch(format!("{digits} does not fit `{}`", self.show(&ty)), "use `f64`, or `INFINITY`")
            }
            Deferred::Cast(from, to) => self.judge_cast(&from, &to, span),
            Deferred::Covers(ty, shapes) => self.require_coverage(&ty, shapes, span),
            _ => Ok(()),
        }
    }

    fn unsatisfied(&mut self, origin: &Predicate, part: &Predicate, span: Span) -> Error {
        let items = &self.front.items;
        let bound = match origin.map(|ty| self.inference.resolve(ty)) {
            Predicate::Implements(bound) => bound,
            Predicate::Equals(projection, expected) => {
                let Kind::Projection(alias) = projection.kind else {
                    unreachable!("only an associated type is equated")
                };
                let Owner::Trait(id) = items[alias].head.owner else { unreachable!("an associated type is a trait's") };
                let bound = TraitRef { id, args: projection.args.clone() };
                let mut stuck = Vec::new();
                let [found, expected] =
                    [projection, expected].map(|ty| self.solver().normalise(&ty, &mut stuck).unwrap_or(ty));
                if stuck.is_empty()
                    && self.solver().may_hold(vec![Predicate::Implements(bound.clone())]).unwrap_or(false)
                {
                    return self.mismatch_of_types(span, &expected, &found).into();
                }
                bound
            }
        };
        let args = bound
            .args
            .iter()
            .map(|ty| self.solver().normalise(ty, &mut Vec::new()).unwrap_or(ty.clone()))
            .collect::<Vec<_>>();
        let bound = TraitRef { args: args.iter().map(|ty| self.inference.resolve(ty)).collect(), ..bound };
        let ty = self.show(&bound.args[0]);
        let wanted = self.front.show_trait(&bound, &self.context.generics);
        let head = &items[bound.id].head;
        let is_number = |ty: &Ty| self.inference.is(ty, Scalars::NUMBER);
        let help = match (bound.args[0].kind, head.known) {
            (kind, _) if kind == Kind::Vec || items.is_library(head.scope) && head.name == "FromIterator" => {
                "there is no heap: write into a slice with `zip`, or make an array with `std::array::from_fn`".into()
            }
            (Kind::Param(_), _) => format!("add the bound `{ty}: {wanted}`"),
            (Kind::Adt(id), Some(known)) if known.is_derivable() && !items.is_library(items[id].head.scope) && origin == part => {
                format!("add `{}` to its `#[derive]`", head.name)
            }
            (_, Some(Known::Ord | Known::Eq)) => {
                "floats have no total order: use `total_cmp`, as in `max_by(|a, b| a.total_cmp(b))`, or `fold` with `f32::max`".into()
            }
            (_, Some(Known::Iterator | Known::IntoIterator)) => "loop over a range such as `0..n`, or over `items.iter()`".into(),
            (_, Some(known)) if known.is_callable() => "give it those parameters".into(),
            _ if bound.args.len() > 1 && bound.args.iter().all(is_number) => "convert numbers with `as`".into(),
            (Kind::Ref { .. }, _) => "read through the reference with `*`".into(),
            (Kind::Array | Kind::Slice | Kind::Tuple, Some(_)) => "work on the elements one by one, or use `Vec3`".into(),
            _ if origin != part && let Some(inner) = part.map(|ty| self.inference.resolve(ty)).bound() => {
                format!("`{}` would have to implement `{}`", self.show(&inner.args[0]), self.front.show_trait(inner, &self.context.generics))
            }
            _ => format!("write `impl {wanted} for {ty}`, or convert the value"),
        };
        Diagnostic::new(Code::TypeMismatch, span, format!("`{ty}` does not implement `{wanted}`")).help(help).into()
    }
}

fn fits(ty: Scalar, size: u128, is_negative: bool) -> bool {
    let (least, greatest) = ty.bounds();
    if is_negative { size <= least.unsigned_abs() } else { ty == Scalar::U128 || size <= greatest.unsigned_abs() }
}
