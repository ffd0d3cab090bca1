//! Comparisons, and the traits that a tuple has by its parts and that a struct or an enum derives.

use super::*;

/// Where none holds, the two are not ordered.
#[derive(Clone, Copy)]
struct Verdict {
    less: Value,
    equal: Value,
    greater: Value,
}

/// A part of a value, which counts only where its variant is the one.
struct Part {
    position: usize,
    ty: Ty,
    is_present: Value,
}

impl Lowerer<'_> {
    pub(super) fn derived(&mut self, known: Known, ty: &Ty, args: &[Val]) -> Result<Val> {
        let reference = ty.clone().borrowed(false);
        let args = args.iter().map(|arg| self.pointee(arg, &reference)).collect::<Result<Vec<_>>>()?;
        match (known, &args[..]) {
            (Known::Clone, [val]) => self.clone_of(val, ty),
            (Known::PartialEq, [left, right]) => Ok(Val::Scalar(self.verdict(known, [left, right], ty)?.equal)),
            (Known::PartialOrd | Known::Ord, [left, right]) => {
                let Verdict { less, equal, greater } = self.verdict(known, [left, right], ty)?;
                let sides = [greater, less].map(|side| self.b.cast(side, Type::I8));
                let ordering = Val::Scalar(self.b.calc(Calc::Sub, sides));
                let differ = self.b.calc(Calc::Or, [less, greater]);
                let is_ordered = Val::Scalar(self.b.calc(Calc::Or, [differ, equal]));
                Ok(if known == Known::Ord { ordering } else { Val::Parts([is_ordered, ordering].into()) })
            }
            _ => self.default_of(ty),
        }
    }

    /// An enum of several variants gives its discriminant first.
    pub(super) fn derived_hash(&mut self, ty: &Ty, hasher: &Ty, args: &[Val]) -> Result<Val> {
        let val = self.pointee(&args[0], &ty.clone().borrowed(false))?;
        let hash = |this: &mut Self, part: Val, ty: Ty| {
            this.call_known(Known::Hash, None, &[ty, hasher.clone()], vec![part.reference(), args[1].clone()]).map(drop)
        };
        let mut parts = self.parts_present(&val, ty)?;
        if let Kind::Adt(id) = ty.kind
            && let Some(tag) = self.tag(&val, ty)?
        {
            let shape = self.front.shape(id)?;
            parts.remove(0);
            let discriminant = self.cast(tag, shape.discriminant)?;
            if shape.variants.len() > 1 {
                hash(self, discriminant, shape.discriminant.into())?;
            }
        }
        for Part { position, ty: own, is_present } in parts {
            let part = self.part(&val, ty, position)?;
            self.fork(is_present, |this| hash(this, part, own), |_| Ok(()))?;
        }
        Ok(Val::unit())
    }

    fn default_of(&mut self, ty: &Ty) -> Result<Val> {
        let types = self.front.parts(ty)?;
        let part =
            |this: &mut Self, ty: &Ty| this.call_known(Known::Default, None, std::slice::from_ref(ty), Vec::new());
        match ty.kind {
            Kind::Array => Ok(Val::Repeat(part(self, &types[0])?.into())),
            Kind::Adt(id) if self.front.items[id].is_enum => {
                let variant = self.front.items[id].variants.iter().position(|variant| variant.is_default);
                let variant = variant.ok_or_else(|| {
                    self.error(Code::TypeMismatch, "this enum has no default", "mark a variant `#[default]`")
                })?;
                self.construct(ty, variant, Vec::new())
            }
            _ => Ok(Val::Parts(types.iter().map(|ty| part(self, ty)).collect::<Result<_>>()?)),
        }
    }

    /// Whether the trait runs none of the user's code for a type, and follows no reference.
    pub(super) fn is_plain(&self, known: Known, ty: &Ty) -> Result<bool> {
        let is_special = |ty: &Ty| match ty.kind {
            Kind::Adt(_) => !self.front.is_derived(known, ty),
            Kind::Ref { .. } | Kind::Array => known != Known::Clone,
            _ => false,
        };
        Ok(!self.front.holds(ty, &is_special)?)
    }

    fn parts_present(&mut self, val: &Val, ty: &Ty) -> Result<Vec<Part>> {
        let always = self.b.bits(Type::Bool, 1);
        let (count, types) = self.parts_of(ty)?;
        let mut parts: Vec<_> =
            (0..count).map(|position| Part { position, ty: types(position), is_present: always }).collect();
        if let Kind::Adt(id) = ty.kind
            && self.front.items[id].is_enum
        {
            for (number, variant) in
                self.front.shape(id)?.variants.iter().enumerate().filter(|(_, variant)| !variant.fields.is_empty())
            {
                let is_present = self.is_variant(val, ty, number)?;
                parts[variant.fields.clone()].iter_mut().for_each(|part| part.is_present = is_present);
            }
        }
        Ok(parts)
    }

    fn clone_of(&mut self, val: &Val, ty: &Ty) -> Result<Val> {
        let copy = self.read(val.clone(), ty)?;
        // A derived `Clone` is a plain copy where the type also derives `Copy` and has no type parameters.
        let is_copied = ty.args.is_empty() && self.front.is_derived(Known::Copy, ty);
        if is_copied || self.is_plain(Known::Clone, ty)? {
            return Ok(copy);
        }
        let result = self.variable("clone", ty)?;
        self.write(&result, &copy, ty)?;
        for Part { position, ty: own, is_present } in self.parts_present(val, ty)? {
            let clone_part = |this: &mut Self| {
                let original = this.part(val, ty, position)?;
                let clone =
                    this.call_known(Known::Clone, None, std::slice::from_ref(&own), vec![original.reference()])?;
                let target = this.part(&Val::Stored(result.clone()), ty, position)?;
                this.assign(&target, &clone, &own).map(drop)
            };
            self.fork(is_present, clone_part, |_| Ok(()))?;
        }
        self.collect(Some(result), ty)
    }

    /// The operands are places, if they have any.
    pub(super) fn compare(&mut self, comparison: Comparison, left: &Typed, right: &Typed) -> Result<Value> {
        let known = comparison.known();
        let sides = [&left.val, &right.val];
        if left.ty == right.ty && (left.ty.scalar().is_some() || left.ty.kind == Kind::Pointer) {
            return self.compare_scalars(comparison, sides, &left.ty);
        }
        if left.ty != right.ty || !self.front.is_derived(known, &left.ty) {
            let args = sides.map(|val| val.clone().reference()).into();
            let answer =
                self.call_known(known, Some(comparison.method()), &[left.ty.clone(), right.ty.clone()], args)?;
            return Ok(self.scalar(&answer, Type::Bool));
        }
        let Verdict { less, equal, greater } = self.verdict(known, sides, &left.ty)?;
        Ok(match comparison {
            Comparison::Eq => equal,
            Comparison::Ne => self.b.calc(Calc::Not, [equal]),
            Comparison::Lt => less,
            Comparison::Le => self.b.calc(Calc::Or, [less, equal]),
            Comparison::Gt => greater,
            Comparison::Ge => self.b.calc(Calc::Or, [greater, equal]),
        })
    }

    /// The first part that is not equal decides. For `PartialEq`, only `equal` means anything.
    fn verdict(&mut self, known: Known, sides: [&Val; 2], ty: &Ty) -> Result<Verdict> {
        self.check_limits()?;
        let [no, yes] = [0, 1].map(|bit| self.b.bits(Type::Bool, bit));
        let is_derived = self.front.is_derived(known, ty);
        if ty.scalar().is_some() || is_derived && self.front.as_scalar(ty)?.is_some() {
            let mut ask = |comparison| match known {
                Known::PartialEq if comparison != Comparison::Eq => Ok(no),
                _ => self.compare_scalars(comparison, sides, ty),
            };
            return Ok(Verdict {
                less: ask(Comparison::Lt)?,
                equal: ask(Comparison::Eq)?,
                greater: ask(Comparison::Gt)?,
            });
        }
        if !is_derived {
            return self.written_verdict(known, sides, ty);
        }
        let mut verdict = Verdict { less: no, equal: yes, greater: no };
        for part in self.parts_present(sides[0], ty)? {
            let [left, right] = [self.part(sides[0], ty, part.position)?, self.part(sides[1], ty, part.position)?];
            let counts = self.b.calc(Calc::And, [verdict.equal, part.is_present]);
            let own = if self.is_plain(known, &part.ty)? {
                self.verdict(known, [&left, &right], &part.ty)?
            } else {
                let variables = [no; 3].map(|initial| self.b.variable("", initial));
                let ask = |this: &mut Self| {
                    let Verdict { less, equal, greater } = this.verdict(known, [&left, &right], &part.ty)?;
                    variables
                        .iter()
                        .zip([less, equal, greater])
                        .for_each(|(variable, value)| this.b.set(*variable, value));
                    Ok(())
                };
                self.fork(counts, ask, |_| Ok(()))?;
                let [less, equal, greater] = variables.map(|variable| self.b.get(variable, Type::Bool));
                Verdict { less, equal, greater }
            };
            let mut or_counted = |known: Value, own: Value| {
                let counted = self.b.calc(Calc::And, [counts, own]);
                self.b.calc(Calc::Or, [known, counted])
            };
            let (less, greater) = (or_counted(verdict.less, own.less), or_counted(verdict.greater, own.greater));
            let is_absent = self.b.calc(Calc::Not, [part.is_present]);
            let agrees = self.b.calc(Calc::Or, [is_absent, own.equal]);
            verdict = Verdict { less, equal: self.b.calc(Calc::And, [verdict.equal, agrees]), greater };
        }
        Ok(verdict)
    }

    fn written_verdict(&mut self, known: Known, sides: [&Val; 2], ty: &Ty) -> Result<Verdict> {
        let generics = vec![ty.clone(); if known == Known::Ord { 1 } else { 2 }];
        let mut answer = self.call_known(known, None, &generics, sides.map(|val| val.clone().reference()).into())?;
        let [no, mut is_ordered] = [0, 1].map(|bit| self.b.bits(Type::Bool, bit));
        if known == Known::PartialEq {
            return Ok(Verdict { less: no, equal: self.scalar(&answer, Type::Bool), greater: no });
        }
        if known == Known::PartialOrd {
            let ordering = Ty::from(Kind::Adt(self.front.items.known_adt(Known::Ordering)));
            let option = ordering.wrapped(Kind::Adt(self.front.items.known_adt(Known::Option)));
            is_ordered = self.is_variant(&answer, &option, 1)?;
            answer = self.part(&answer, &option, 1)?;
        }
        let ordering = self.scalar(&answer, Type::I8);
        let [less, equal, greater] = [-1, 0, 1].map(|tag| {
            let is_tag = self.b.calc_int(Calc::Eq, ordering, tag);
            self.b.calc(Calc::And, [is_ordered, is_tag])
        });
        Ok(Verdict { less, equal, greater })
    }
}
