//! Branches: `if`, `match` and the short-circuit operators.

use super::*;

impl Lowerer<'_> {
    /// Emits an `If`, and returns whether each side can end without jumping.
    pub(super) fn fork(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<()>,
        otherwise: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<[bool; 2]> {
        // Generic code relies on the side that a constant rules out never being compiled.
        match self.b.constant(condition) {
            Some(0) => return Ok([false, self.contained(otherwise)?]),
            Some(_) => return Ok([self.contained(then)?, false]),
            None => {}
        }
        let (then, then_continues) = self.region(&[], then)?;
        let (otherwise, otherwise_continues) = self.region(&[], otherwise)?;
        self.b.emit(Op::If, &[condition], &[], vec![then, otherwise]);
        Ok([then_continues, otherwise_continues])
    }

    pub(super) fn branch(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, ty: &Ty) -> Result<Val> {
        let condition = self.scalar_value(condition)?;
        if let Some(taken) = self.b.constant(condition) {
            return self.value(if taken == 0 { otherwise } else { then });
        }
        let result = self.result_variable(ty)?;
        let result_place = result.as_ref();
        let sides = self.fork(
            condition,
            |this| this.deliver(result_place, ty, then),
            |this| this.deliver(result_place, ty, otherwise),
        )?;
        self.resume(sides.contains(&true))?;
        self.collect(result, ty)
    }

    /// `left && right`, or with `stop_on` true, `left || right`.
    pub(super) fn short_circuit(&mut self, left: &Expr, right: &Expr, stop_on: bool) -> Result<Val> {
        let left = self.scalar_value(left)?;
        if let Some(known) = self.b.constant(left) {
            return if (known != 0) == stop_on { Ok(Val::Scalar(left)) } else { self.value(right) };
        }
        let result = self.b.variable("", left).into();
        let go_on = if stop_on { self.b.calc(Calc::Not, [left]) } else { left };
        self.fork(go_on, |this| this.deliver(Some(&result), &Scalar::Bool.into(), right), |_| Ok(()))?;
        self.resume(true)?;
        self.collect(Some(result), &Scalar::Bool.into())
    }

    /// The arms stand one after another, not inside each other, since WGSL limits nesting.
    pub(super) fn choice(&mut self, subject: &Expr, arms: &[Arm], ty: &Ty) -> Result<Val> {
        let subject = self.locate(subject)?;
        let mut cases = Vec::new();
        for arm in arms {
            // A guard is tried again for each alternative that matches.
            let patterns =
                if arm.guard.is_some() { patterns::alternatives(&arm.pattern) } else { vec![arm.pattern.clone()] };
            if patterns.len() > limits::ALTERNATIVES {
                let message = format!("a guard follows more than the limit of {} alternatives", limits::ALTERNATIVES);
                return Err(self.error(Code::Limit, message, "test with `matches!` inside the guard"));
            }
            for pattern in patterns {
                // Every test comes first: an arm's body may change what is being matched.
                let matches = self.test(&pattern, &subject)?;
                cases.push((pattern, arm, matches));
            }
        }
        // With no variable for the result, a reduction can be seen through a `match` on a constant.
        if let Some((pattern, arm, matches)) = cases.iter().find(|(.., matches)| self.b.constant(*matches) != Some(0))
            && self.b.constant(*matches).is_some()
            && arm.guard.is_none()
        {
            self.bind(pattern, subject)?;
            return self.value(&arm.body);
        }
        if let Some(val) = self.lone_value(&cases, &subject)? {
            return Ok(val);
        }
        let result = self.result_variable(ty)?;
        let mut unmatched = self.b.bits(Type::Bool, 1);
        let mut continues = false;
        for (position, (pattern, arm, matches)) in cases.iter().enumerate() {
            let is_last = position + 1 == cases.len() && arm.guard.is_none();
            let taken = if is_last { unmatched } else { self.b.calc(Calc::And, [unmatched, *matches]) };
            let others = self.b.calc(Calc::Xor, [unmatched, taken]);
            let retry = arm.guard.as_ref().map(|_| self.b.variable("unmatched", others));
            let body = |this: &mut Self| {
                this.bind(pattern, subject.clone())?;
                let conditions = arm.guard.iter().flat_map(conjuncts).collect::<Vec<_>>();
                this.given(&conditions, retry, &mut |this| {
                    this.deliver(result.as_ref(), ty, &arm.body).inspect(|()| continues = true)
                })
            };
            self.fork(taken, body, |_| Ok(()))?;
            unmatched = retry.map_or(others, |retry| self.b.get(retry, Type::Bool));
        }
        self.resume(continues)?;
        self.collect(result, ty)
    }

    /// Where one of two arms leaves, as with `?` and `unwrap`, the other follows it and needs no variable for its value.
    fn lone_value(&mut self, cases: &[(Pattern, &Arm, Value)], subject: &Val) -> Result<Option<Val>> {
        let [
            (first_pattern, first @ Arm { guard: None, .. }, matches),
            (second_pattern, second @ Arm { guard: None, .. }, _),
        ] = cases
        else {
            return Ok(None);
        };
        if second.body.ty.kind != Kind::Never || first.body.ty.kind == Kind::Never {
            return Ok(None);
        }
        let leave = |this: &mut Self| {
            this.bind(second_pattern, subject.clone()).and_then(|()| this.value(&second.body)).map(drop)
        };
        let [continues, _] = self.fork(*matches, |_| Ok(()), leave)?;
        self.resume(continues)?;
        self.bind(first_pattern, subject.clone())?;
        self.value(&first.body).map(Some)
    }

    /// Lowers `body` where all the conditions hold, and sets `retry` where one fails.
    fn given(
        &mut self,
        conditions: &[&Expr],
        retry: Option<Memory>,
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (Some((first, rest)), Some(flag)) = (conditions.split_first(), retry) else { return body(self) };
        let (holds, binding) = match &first.kind {
            ExprKind::Matches(pattern, subject) => {
                let subject = self.locate(subject)?;
                (self.test(pattern, &subject)?, Some((pattern, subject)))
            }
            _ => (self.scalar_value(first)?, None),
        };
        let then = |this: &mut Self| {
            binding.map_or(Ok(()), |(pattern, subject)| this.bind(pattern, subject))?;
            this.given(rest, retry, body)
        };
        let set = self.b.bits(Type::Bool, 1);
        let retry = |this: &mut Self| {
            this.b.set(flag, set);
            Ok(())
        };
        self.fork(holds, then, retry).map(drop)
    }

    pub(super) fn declaration(
        &mut self,
        pattern: &Pattern,
        value: Option<&Expr>,
        otherwise: Option<&Expr>,
    ) -> Result<()> {
        let Some(value) = value else {
            return pattern.locals().into_iter().try_for_each(|local| self.declare(local).map(drop));
        };
        let subject = self.locate(value)?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &subject)?;
            let [continues, _] = self.fork(matches, |_| Ok(()), |this| this.value(otherwise).map(drop))?;
            self.resume(continues)?;
        }
        self.bind(pattern, subject)
    }
}

fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match &condition.kind {
        ExprKind::And(left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![condition],
    }
}
