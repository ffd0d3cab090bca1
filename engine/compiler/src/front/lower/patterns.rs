//! Testing a value against a pattern, and binding the pattern's variables.

use super::*;

impl Lowerer<'_, '_> {
    pub(super) fn test(&mut self, pattern: &Pattern, subject: &Val) -> Result<Value> {
        let ty = self.concrete(&pattern.ty);
        let mut tests = Vec::new();
        match &pattern.kind {
            PatternKind::Wild | PatternKind::Bind { rest: None, .. } => {}
            PatternKind::Bind { rest: Some(rest), .. } => return self.test(rest, subject),
            PatternKind::Deref(inner) => {
                return self.pointee(subject, &ty).and_then(|pointee| self.test(inner, &pointee));
            }
            PatternKind::Parts(parts) => {
                for (position, pattern) in parts {
                    let part = self.part(subject, &ty, *position)?;
                    tests.push(self.test(pattern, &part)?);
                }
            }
            PatternKind::Integers(from, to) => {
                let ty = self.scalar_type(&ty)?;
                let value = self.scalar(subject, ty);
                let (least, greatest) = ty.bounds();
                let first = self.b.int(ty, *from);
                let last = self.b.int(ty, *to);
                if from == to {
                    return Ok(self.b.calc(Calc::Eq, [value, first]));
                }
                tests.push(self.b.bits(Type::Bool, (from <= to && *to >= least).into()));
                tests.extend((*from > least).then(|| self.b.calc(Calc::Le, [first, value])));
                tests.extend((*to < greatest).then(|| self.b.calc(Calc::Le, [value, last])));
            }
            PatternKind::Floats { from, to, inclusive } => {
                let ty = self.scalar_type(&ty)?;
                let value = self.scalar(subject, ty);
                if let Some(from) = from {
                    let from = self.scalar_value(from)?;
                    tests.push(self.b.calc(Calc::Le, [from, value]));
                }
                if let Some(to) = to {
                    let to = self.scalar_value(to)?;
                    tests.push(self.b.calc(if *inclusive { Calc::Le } else { Calc::Lt }, [value, to]));
                }
            }
            PatternKind::Or(cases) => {
                let cases = cases.iter().map(|case| self.test(case, subject)).collect::<Result<Vec<_>>>()?;
                tests.extend(cases.into_iter().reduce(|any, case| self.b.calc(Calc::Or, [any, case])));
            }
        }
        let always = self.b.bits(Type::Bool, 1);
        Ok(tests.into_iter().fold(always, |all, test| self.b.calc(Calc::And, [all, test])))
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, subject: Val) -> Result<()> {
        let ty = self.concrete(&pattern.ty);
        match &pattern.kind {
            PatternKind::Bind { local, by_ref, rest } => {
                rest.iter().try_for_each(|rest| self.bind(rest, subject.clone()))?;
                let val = if *by_ref { self.borrow(subject, &ty, *local)? } else { subject };
                self.bind_local(*local, val)
            }
            PatternKind::Deref(inner) => self.pointee(&subject, &ty).and_then(|pointee| self.bind(inner, pointee)),
            PatternKind::Parts(parts) => parts.iter().try_for_each(|(position, pattern)| {
                self.part(&subject, &ty, *position).and_then(|part| self.bind(pattern, part))
            }),
            PatternKind::Or(_) if !pattern.locals().is_empty() => Err(self.error(
                Code::Unsupported,
                "a kernel cannot bind names in alternatives inside another pattern",
                "move the `|` to the top of a `match` arm",
            )),
            _ => Ok(()),
        }
    }

    fn borrow(&mut self, subject: Val, ty: &Ty, local: LocalId) -> Result<Val> {
        let mutable = self.frame().body.locals[local].ty.kind == Kind::Ref { mutable: true };
        self.reference_to(subject, ty, mutable)
    }

    /// A temporary that is borrowed mutably becomes a variable.
    pub(super) fn reference_to(&mut self, val: Val, ty: &Ty, mutable: bool) -> Result<Val> {
        let is_writable = match &val {
            Val::Stored(place) => !self.frozen.contains(&place.memory),
            Val::Slice(..) | Val::Vec(_) => true,
            _ => ty.kind == Kind::Slice,
        };
        if !mutable || is_writable {
            return Ok(val.reference());
        }
        let place = self.variable("temporary", ty)?;
        self.write(&place, &val, ty)?;
        Ok(Val::Stored(place).reference())
    }

    fn bind_local(&mut self, local: LocalId, val: Val) -> Result<()> {
        let body = self.frame().body.clone();
        let Local { name, ty, mutable, .. } = &body.locals[local];
        let ty = self.concrete(ty);
        if let Val::Vec(memory) = val {
            self.b.memory_mut(memory).name = name.clone();
        } else if *mutable && !matches!(val, Val::Iter(_)) {
            let place = self.declare(local)?;
            return self.write(&place, &val, &ty);
        }
        let val = self.read(val, &ty)?;
        if let Val::Scalar(value) = val {
            self.b.suggest_name(value, name);
        }
        self.frame().locals[local] = val;
        Ok(())
    }

    pub(super) fn declare(&mut self, local: LocalId) -> Result<Place> {
        let body = self.frame().body.clone();
        let ty = self.concrete(&body.locals[local].ty);
        let place = self.variable(&body.locals[local].name, &ty)?;
        self.frame().locals[local] = Val::Stored(place.clone());
        Ok(place)
    }
}
