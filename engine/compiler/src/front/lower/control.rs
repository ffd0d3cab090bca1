//! Branches: `if`, `match` and the short-circuit operators.

use super::*;
use crate::ir::Region;

impl Lowerer<'_, '_> {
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
        let (then, otherwise): ((Region, _), _) = (self.region(&[], then)?, self.region(&[], otherwise)?);
        self.b.emit(Op::If, &[condition], &[], vec![then.0, otherwise.0]);
        Ok([then.1, otherwise.1])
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
            |this| this.deliver(result_place, then),
            |this| this.deliver(result_place, otherwise),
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
        self.fork(go_on, |this| this.deliver(Some(&result), right), |_| Ok(()))?;
        self.resume(true)?;
        self.collect(Some(result), &Type::Bool.into())
    }

    /// The arms stand one after another, not inside each other, since WGSL limits nesting.
    pub(super) fn choice(&mut self, subject: &Expr, arms: &[Arm], ty: &Ty) -> Result<Val> {
        let subject = self.locate(subject)?;
        let mut cases = Vec::new();
        for arm in arms {
            let alternatives = match &arm.pattern.kind {
                PatternKind::Or(cases) if !arm.pattern.locals().is_empty() => cases.iter().collect(),
                _ => vec![&arm.pattern],
            };
            for pattern in alternatives {
                // Every test comes first: an arm's body may change what is being matched.
                cases.push((pattern, arm, self.test(pattern, &subject)?));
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
                    this.deliver(result.as_ref(), &arm.body).inspect(|()| continues = true)
                })
            };
            self.fork(taken, body, |_| Ok(()))?;
            unmatched = retry.map_or(others, |retry| self.b.get(retry, Type::Bool));
        }
        self.resume(continues)?;
        self.collect(result, ty)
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
        self.fork(holds, then, |this| {
            let _: () = this.b.set(flag, set);
            Ok(())
        })
        .map(drop)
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
