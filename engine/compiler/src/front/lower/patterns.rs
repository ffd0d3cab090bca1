//! Testing a value against a pattern, and binding the pattern's variables.

use super::*;

/// A pattern, and the part of the subject that it is for.
type Pairs<'p> = Vec<(&'p Pattern, Val)>;

impl Lowerer<'_> {
    pub(super) fn is_variant(&mut self, val: &Val, ty: &Ty, variant: usize) -> Result<Value> {
        let Kind::Adt(id) = ty.kind else { unreachable!("only an enum has variants") };
        let shape = self.front.shape(id)?;
        let tag = self.tag(val, ty)?.expect("an enum has a tag");
        let tag = self.scalar_of(&tag)?;
        Ok(match (self.b.ty(tag), shape.variants[variant].discriminant) {
            (Type::Bool, 1) => tag,
            (Type::Bool, _) => self.b.calc(Calc::Not, [tag]),
            (_, discriminant) => self.b.calc_int(Calc::Eq, tag, discriminant),
        })
    }

    /// Only an enum has one.
    pub(super) fn tag(&mut self, val: &Val, ty: &Ty) -> Result<Option<Typed>> {
        let Kind::Adt(id) = ty.kind else { return Ok(None) };
        let shape = self.front.shape(id)?;
        if shape.tag.is_none() {
            return Ok(None);
        }
        let val = if shape.is_only_tag() { val.clone() } else { self.part(val, ty, 0)? };
        Ok(Some(Typed { val, ty: shape.parts[0].clone() }))
    }

    /// The patterns directly inside one, apart from alternatives.
    fn inner_pairs<'p>(&mut self, pattern: &'p Pattern, subject: &Val, ty: &Ty) -> Result<Pairs<'p>> {
        Ok(match &pattern.kind {
            PatternKind::Bind { rest: Some(rest), .. } => vec![(rest, subject.clone())],
            PatternKind::Deref(inner) => vec![(inner, self.pointee(subject, ty)?)],
            PatternKind::Parts(parts) | PatternKind::Variant(_, parts) => parts
                .iter()
                .map(|(position, part)| Ok((part, self.part(subject, ty, *position)?)))
                .collect::<Result<_>>()?,
            PatternKind::Elements { front, middle, back } => {
                let length = self.length(subject, ty);
                let mut pairs = Vec::new();
                for (position, part) in front.iter().enumerate() {
                    let index = self.b.int(Type::Usize, position as u64);
                    pairs.push((part, self.element(subject, ty, index)?));
                }
                if let Some(middle) = middle.as_deref().filter(|middle| !matches!(middle.kind, PatternKind::Wild)) {
                    let skipped = self.b.int(Type::Usize, front.len() as u64);
                    let first = self.in_memory(subject, ty)?;
                    let first = self.advance(&first, skipped, self.layout(ty.inner())?.size);
                    let rest = self.b.calc_int(Calc::Sub, length, (front.len() + back.len()) as u64);
                    pairs.push((middle, if ty.is_unsized() { Val::Slice(first, rest) } else { Val::Stored(first) }));
                }
                for (position, part) in back.iter().enumerate() {
                    let index = self.b.calc_int(Calc::Sub, length, (back.len() - position) as u64);
                    pairs.push((part, self.element(subject, ty, index)?));
                }
                pairs
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn test(&mut self, pattern: &Pattern, subject: &Val) -> Result<Value> {
        let always = self.b.bits(Type::Bool, 1);
        if is_certain(pattern) {
            return Ok(always);
        }
        let ty = self.concrete(&pattern.ty)?;
        let own = match &pattern.kind {
            PatternKind::Variant(variant, _) => self.is_variant(subject, &ty, *variant)?,
            PatternKind::Elements { front, middle, back } => {
                let least = self.b.int(Type::Usize, (front.len() + back.len()) as u64);
                let length = self.length(subject, &ty);
                self.b.calc(if middle.is_some() { Calc::Le } else { Calc::Eq }, [least, length])
            }
            PatternKind::Integers(from, to) => return self.is_between(subject, &ty, *from, *to),
            PatternKind::Compared(ends) => {
                let subject = Typed { val: subject.clone(), ty };
                return ends.iter().try_fold(always, |all, (comparison, end)| {
                    let end = self.typed(end)?;
                    let holds = self.compare(*comparison, &subject, &end)?;
                    Ok(self.b.calc(Calc::And, [all, holds]))
                });
            }
            PatternKind::Or(cases) => {
                let cases = cases.iter().map(|case| self.test(case, subject)).collect::<Result<Vec<_>>>()?;
                return Ok(cases.into_iter().reduce(|any, case| self.b.calc(Calc::Or, [any, case])).unwrap_or(always));
            }
            _ => always,
        };
        if pattern.children().into_iter().all(is_certain) {
            return Ok(own);
        }
        let inner = |this: &mut Self, first| {
            this.inner_pairs(pattern, subject, &ty)?.iter().try_fold(first, |all, (part, val)| {
                let holds = this.test(part, val)?;
                Ok(this.b.calc(Calc::And, [all, holds]))
            })
        };
        if self.b.constant(own) == Some(1) || !ty.is_unsized() && !follows_references(pattern) {
            return inner(self, own);
        }
        // What is not there must not be read.
        let result = self.b.variable("", own);
        self.fork(own, |this| inner(this, always).map(|holds| this.b.set(result, holds)), |_| Ok(()))?;
        Ok(if self.b.constant(own).is_some() { own } else { self.b.get(result, Type::Bool) })
    }

    fn is_between(&mut self, subject: &Val, ty: &Ty, from: i128, to: i128) -> Result<Value> {
        let scalar = ty.scalar().expect("only integers have ranges");
        let (least, greatest) = scalar.bounds();
        let mut compare = |comparison, bound| {
            let bound = self.integer(scalar, bound);
            self.compare_scalars(comparison, [subject, &bound], ty)
        };
        if from == to {
            return compare(Comparison::Eq, from);
        }
        let tests = [
            (from > least).then(|| compare(Comparison::Ge, from)),
            (to < greatest).then(|| compare(Comparison::Le, to)),
        ];
        let is_possible = self.b.bits(Type::Bool, (from <= to && to >= least).into());
        tests.into_iter().flatten().try_fold(is_possible, |all, test| Ok(self.b.calc(Calc::And, [all, test?])))
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, subject: Val) -> Result<()> {
        match &pattern.kind {
            PatternKind::Wild => return Ok(()),
            PatternKind::Bind { local, by_ref: false, rest: None } => return self.bind_local(*local, subject),
            PatternKind::Or(cases) => return self.bind_alternatives(cases, &subject),
            _ => {}
        }
        let ty = self.concrete(&pattern.ty)?;
        for (part, val) in self.inner_pairs(pattern, &subject, &ty)? {
            self.bind(part, val)?;
        }
        match pattern.kind {
            PatternKind::Bind { local, by_ref: true, .. } => {
                let mutable = self.frame().body.locals[local].ty.kind == Kind::Ref { mutable: true };
                let reference = self.reference_to(subject, &ty, mutable)?;
                self.bind_local(local, reference)
            }
            PatternKind::Bind { local, .. } => self.bind_local(local, subject),
            _ => Ok(()),
        }
    }

    /// The first that matches leaves its values in variables.
    fn bind_alternatives(&mut self, cases: &[Pattern], subject: &Val) -> Result<()> {
        let locals = cases[0].locals();
        if locals.is_empty() {
            return Ok(());
        }
        let places = locals.iter().map(|local| self.declare(*local)).collect::<Result<Vec<_>>>()?;
        for case in cases.iter().rev() {
            let matches = self.test(case, subject)?;
            let fill = |this: &mut Self| {
                this.bind(case, subject.clone())?;
                locals.iter().zip(&places).try_for_each(|(local, place)| {
                    let Typed { val, ty } = this.local(*local)?;
                    this.write(place, &val, &ty)
                })
            };
            self.fork(matches, fill, |_| Ok(()))?;
        }
        locals.iter().zip(places).for_each(|(local, place)| self.frame().locals[*local] = Val::Stored(place));
        Ok(())
    }

    pub(super) fn local(&self, local: LocalId) -> Result<Typed> {
        let frame = &self.frames[self.current];
        Ok(Typed { val: frame.locals[local].clone(), ty: self.concrete(&frame.body.locals[local].ty)? })
    }

    fn bind_local(&mut self, local: LocalId, val: Val) -> Result<()> {
        let body = self.frame().body.clone();
        let Local { name, ty, usage, .. } = &body.locals[local];
        let ty = self.concrete(ty)?;
        if let Val::Vec(memory) = val {
            self.b.memory_mut(memory).name = name.clone();
        } else if *usage == Usage::Changed || *usage == Usage::Called && self.has_state(&ty)? {
            let place = self.declare(local)?;
            return self.write(&place, &val, &ty);
        }
        let val = self.read(val, &ty)?;
        if let Val::Scalar(value) = val
            && !body.is_library
        {
            self.b.suggest_name(value, name);
        }
        self.frame().locals[local] = val;
        Ok(())
    }

    pub(super) fn declare(&mut self, local: LocalId) -> Result<Place> {
        let name = self.frame().body.locals[local].name.clone();
        let place = self.variable(&name, &self.local(local)?.ty)?;
        self.frame().locals[local] = Val::Stored(place.clone());
        Ok(place)
    }
}

/// Whether it matches anything, as far as its form shows.
fn is_certain(pattern: &Pattern) -> bool {
    let has_no_test = matches!(
        pattern.kind,
        PatternKind::Wild | PatternKind::Bind { .. } | PatternKind::Deref(_) | PatternKind::Parts(_)
    );
    has_no_test && pattern.children().into_iter().all(is_certain)
}

fn follows_references(pattern: &Pattern) -> bool {
    let is_through = |child: &Pattern| {
        matches!(child.kind, PatternKind::Deref(_) | PatternKind::Compared(_)) || follows_references(child)
    };
    pattern.children().into_iter().any(|child| !is_certain(child) && is_through(child))
}

/// The pattern once for each way through its alternatives, in order.
pub(super) fn alternatives(pattern: &Pattern) -> Vec<Pattern> {
    if let PatternKind::Or(cases) = &pattern.kind {
        return cases.iter().flat_map(alternatives).collect();
    }
    let mut all = vec![pattern.clone()];
    for (position, child) in pattern.children().into_iter().enumerate() {
        let ways = alternatives(child);
        let with_way = |whole: &Pattern, way: &Pattern| {
            let mut whole = whole.clone();
            *whole.children_mut()[position] = way.clone();
            whole
        };
        all = all
            .iter()
            .flat_map(|whole| ways.iter().map(|way| with_way(whole, way)))
            .take(limits::ALTERNATIVES + 1)
            .collect();
    }
    all
}
