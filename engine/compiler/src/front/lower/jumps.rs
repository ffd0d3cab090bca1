//! `break`, `continue` and `return`, as flags.
//!
//! A jump sets its target's flag. After a construct that may have jumped, the rest of the enclosing region goes inside
//! a guard: an `If` on no flag being set, which stays open until that region ends.

use super::*;
use crate::ir::Region;

#[derive(Clone)]
pub struct JumpTarget {
    pub flag: Memory,
    result: Option<Place>,
    ty: Ty,
    /// How many parallel loops stand around it.
    parallel: usize,
}

#[derive(Default)]
pub struct Jumps {
    /// Flags that may be set at this point.
    pub pending: Vec<Memory>,
    /// The condition of each open guard, and the flags that it tests.
    guards: Vec<(Value, Vec<Memory>)>,
}

impl Lowerer<'_> {
    pub(super) fn none_set(&mut self, flags: &[Memory]) -> Value {
        let mut any = self.b.bits(Type::Bool, 0);
        for flag in flags {
            let set = self.b.get(*flag, Type::Bool);
            any = self.b.calc(Calc::Or, [any, set]);
        }
        self.b.calc(Calc::Not, [any])
    }

    /// Ends a construct. `continues` is whether any path through it goes on to what follows.
    pub(super) fn resume(&mut self, continues: bool) -> Result<()> {
        if !continues {
            return Err(Stop::Diverged);
        }
        if !self.jumps.pending.is_empty() {
            let flags = std::mem::take(&mut self.jumps.pending);
            let condition = self.none_set(&flags);
            self.jumps.guards.push((condition, flags));
            self.b.open();
        }
        Ok(())
    }

    /// Lowers code and closes the guards that it opens. Returns whether it can end without jumping.
    pub(super) fn contained(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<bool> {
        let guards = self.jumps.guards.len();
        let mut flags = std::mem::take(&mut self.jumps.pending);
        let continues = match lower(self) {
            Ok(()) => true,
            Err(Stop::Diverged) => false,
            Err(error) => return Err(error),
        };
        for (condition, tested) in self.jumps.guards.split_off(guards).into_iter().rev() {
            let rest = self.b.close(&[], &[]);
            if !rest.insts.is_empty() {
                self.b.emit(Op::If, &[condition], &[], vec![rest, Region::default()]);
            }
            flags.extend(tested);
        }
        self.jumps.pending.extend(flags);
        self.jumps.pending.sort();
        self.jumps.pending.dedup();
        Ok(continues)
    }

    pub(super) fn region(
        &mut self,
        params: &[Value],
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<(Region, bool)> {
        self.b.open();
        let continues = self.contained(lower)?;
        Ok((self.b.close(params, &[]), continues))
    }

    /// Makes a target ready for jumps, if there are any.
    pub(super) fn open_target(&mut self, id: TargetId, name: &str, result: &Ty) -> Result<Option<JumpTarget>> {
        if !self.frame().body.targeted[id] {
            return Ok(None);
        }
        let unset = self.b.bits(Type::Bool, 0);
        let flag = self.b.variable(name, unset);
        let target = JumpTarget {
            flag,
            result: self.result_variable(result)?,
            ty: result.clone(),
            parallel: self.parallel.len(),
        };
        self.frame().targets[id] = Some(target.clone());
        Ok(Some(target))
    }

    /// Returns whether a jump to the target is possible.
    pub(super) fn close_target(&mut self, target: Option<&JumpTarget>) -> bool {
        let before = self.jumps.pending.len();
        self.jumps.pending.retain(|flag| target.is_none_or(|target| target.flag != *flag));
        self.jumps.pending.len() < before
    }

    /// Where the branches of a construct leave its value.
    pub(super) fn result_variable(&mut self, ty: &Ty) -> Result<Option<Place>> {
        if ty.is_unit() || ty.kind == Kind::Never { Ok(None) } else { self.variable("", ty).map(Some) }
    }

    pub(super) fn deliver(&mut self, result: Option<&Place>, ty: &Ty, value: &Expr) -> Result<()> {
        let val = self.value(value)?;
        result.map_or(Ok(()), |place| self.write(place, &val, ty))
    }

    pub(super) fn collect(&mut self, result: Option<Place>, ty: &Ty) -> Result<Val> {
        let Some(place) = result else { return Ok(Val::unit()) };
        self.frozen.insert(place.memory);
        self.read(Val::Stored(place), ty)
    }

    pub(super) fn target_value(&mut self, target: Option<JumpTarget>, ty: &Ty) -> Result<Val> {
        self.collect(target.and_then(|target| target.result), ty)
    }

    /// A function's body or a labelled block.
    pub(super) fn with_target(
        &mut self,
        id: TargetId,
        name: &str,
        ty: &Ty,
        lower: impl FnOnce(&mut Self) -> Result<Val>,
    ) -> Result<Val> {
        let Some(target) = self.open_target(id, name, ty)? else {
            return lower(self);
        };
        let continues = self.contained(|this| {
            let val = lower(this)?;
            target.result.as_ref().map_or(Ok(()), |place| this.write(place, &val, ty))
        })?;
        let arrives = self.close_target(Some(&target));
        self.resume(continues || arrives)?;
        self.target_value(Some(target), ty)
    }

    pub(super) fn jump(&mut self, id: TargetId, value: Option<&Expr>) -> Result<Val> {
        let Some(target) = self.frame().targets[id].clone() else {
            return Err(self.error(
                Code::Misplaced,
                "a loop's condition cannot `continue` it",
                "move this into the body",
            ));
        };
        if let Some(inner) = self.parallel.get(target.parallel) {
            return Err(Diagnostic::new(Code::LeavesParallelLoop, self.b.span, "this would leave a parallel loop")
                .label(inner.span, "its iterations run at the same time, so none can stop the others")
                .help("end one iteration with `continue`; to search, reduce with `found = found.min(i)`")
                .into());
        }
        if let Some(value) = value {
            self.deliver(target.result.as_ref(), &target.ty, value)?;
        }
        let set = self.b.bits(Type::Bool, 1);
        self.b.set(target.flag, set);
        self.jumps.pending.push(target.flag);
        Err(Stop::Diverged)
    }
}
