//! The IR's invariants: those of all stages, and those of the function's own.

use super::print::Printer;
use super::*;

/// A broken invariant, which is a bug in the compiler.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("{0} is not in scope")]
    OutOfScope(String),
    #[error("{0} is defined twice")]
    DefinedTwice(String),
    #[error("`{0}` is ill-typed")]
    IllTyped(String),
    #[error("`{0}` cannot stand in the stage `{stage}`", stage = .1.name())]
    WrongStage(String, Stage),
    #[error("{0} has a type that `widen` removes")]
    NarrowValue(String),
    #[error("a `loop` must hold just one `while`, and no other region any")]
    MisplacedExit,
    #[error("`{0}` cannot stand in this parallel loop")]
    MisplacedParallel(String),
    #[error("a kernel must be a pure prologue and then one grid")]
    NoGrid,
    #[error("two checks share one identity")]
    RepeatedCheck,
}

impl Function {
    /// In builds with debug assertions, panics if the step that has just run left the function malformed.
    pub(crate) fn verify(&self, step: &str) {
        if cfg!(debug_assertions)
            && let Err(problem) = self.well_formed()
        {
            panic!("after `{step}`: {problem}\n{self}");
        }
    }

    pub fn well_formed(&self) -> Result<(), Malformed> {
        if self.stage.is_kernel() && !self.is_prologue_and_grid() {
            return Err(Malformed::NoGrid);
        }
        let scopes = vec![Scope::Undefined; self.value_count()];
        Verifier { function: self, scopes, checks: FxHashSet::default() }.region(&self.body, None, None)
    }

    fn is_prologue_and_grid(&self) -> bool {
        self.body.insts.split_last().is_some_and(|(grid, prologue)| {
            matches!(grid.op, Op::Parallel(Level::Grid | Level::Workgroups, _))
                && prologue.iter().all(|inst| inst.op.is_pure())
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Undefined,
    Visible,
    Ended,
}

struct Verifier<'f> {
    function: &'f Function,
    /// By the index of a value.
    scopes: Vec<Scope>,
    checks: FxHashSet<CheckId>,
}

impl Verifier<'_> {
    /// `within` is the level of the innermost parallel loop around the region.
    fn region(&mut self, region: &Region, owner: Option<&Op>, within: Option<Level>) -> Result<(), Malformed> {
        let exits = region.insts.iter().filter(|inst| inst.op == Op::While).count();
        if exits != usize::from(owner == Some(&Op::Loop)) {
            return Err(Malformed::MisplacedExit);
        }
        self.define(&region.params)?;
        region.insts.iter().try_for_each(|inst| self.inst(inst, within))?;
        self.require_visible(&region.yields)?;
        region.definitions().for_each(|value| self.scopes[value.index()] = Scope::Ended);
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, mut within: Option<Level>) -> Result<(), Malformed> {
        let function = self.function;
        let shown = || Printer::new(function).op(&inst.op);
        if !function.stage.allows(&inst.op) {
            return Err(Malformed::WrongStage(shown(), function.stage));
        }
        match inst.op {
            Op::Check(check) if !self.checks.insert(check.id) => return Err(Malformed::RepeatedCheck),
            Op::Parallel(level, _) if !self.may_nest(within, level) => {
                return Err(Malformed::MisplacedParallel(shown()));
            }
            Op::Parallel(level, _) => within = Some(level),
            _ => {}
        }
        self.require_visible(&inst.args)?;
        inst.regions.iter().try_for_each(|inner| self.region(inner, Some(&inst.op), within))?;
        if !self.is_well_typed(inst) {
            return Err(Malformed::IllTyped(shown()));
        }
        self.define(&inst.results)
    }

    fn may_nest(&self, outer: Option<Level>, inner: Level) -> bool {
        match self.function.stage {
            Stage::Lowered => true,
            Stage::Chunk => outer.is_none() && matches!(inner, Level::Vector(_)),
            _ if inner == Level::Lanes => outer == Some(Level::Workgroups),
            _ => outer.is_none(),
        }
    }

    fn define(&mut self, values: &[Value]) -> Result<(), Malformed> {
        for &value in values {
            let ty = self.function.ty(value);
            if std::mem::replace(&mut self.scopes[value.index()], Scope::Visible) != Scope::Undefined {
                return Err(Malformed::DefinedTwice(self.shown(value)));
            }
            if ty.widened() != ty && !self.function.stage.has_narrow_values() {
                return Err(Malformed::NarrowValue(self.shown(value)));
            }
        }
        Ok(())
    }

    fn require_visible(&self, values: &[Value]) -> Result<(), Malformed> {
        let is_visible =
            |value: Value| self.function.constant(value).is_some() || self.scopes[value.index()] == Scope::Visible;
        let missing = values.iter().find(|value| !is_visible(**value));
        missing.map_or(Ok(()), |value| Err(Malformed::OutOfScope(self.shown(*value))))
    }

    fn shown(&self, value: Value) -> String {
        Printer::new(self.function).value(value)
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let types = |values: &[Value]| values.iter().map(|value| self.function.ty(*value)).collect::<Vec<_>>();
        let args = types(&inst.args);
        let results = types(&inst.results);
        match (&inst.op, &inst.regions[..]) {
            (Op::If, [_, _]) => args == [Type::Bool] && inst.regions.iter().all(|arm| types(&arm.yields) == results),
            (Op::For(_), [body]) => {
                matches!(args[..], [start, end, ..] if start == end)
                    && args[1..] == types(&body.params)
                    && args[2..] == types(&body.yields)
                    && args[2..] == results
            }
            (Op::Loop, [body]) => {
                args == types(&body.params) && args == types(&body.yields) && types(&body.exit().args[1..]) == results
            }
            (Op::Parallel(..), [body]) => args == types(&body.params) && body.yields.is_empty() && results.is_empty(),
            (Op::Derivative(_), [call]) => results.starts_with(&types(&call.yields)),
            (Op::If | Op::For(_) | Op::Loop | Op::Parallel(..), _) | (_, [_, ..]) => false,
            (Op::Calc(calc), _) => matches!(results[..], [result] if is_calc_well_typed(*calc, &args, result)),
            (Op::While | Op::Check(_), _) => args.first() == Some(&Type::Bool),
            (op, _) => op.access().is_none() || args.first() == Some(&Type::U32),
        }
    }
}

fn is_calc_well_typed(calc: Calc, args: &[Type], result: Type) -> bool {
    match (calc, args) {
        (_, []) => false,
        (Calc::Select, _) => args == [Type::Bool, result, result],
        (Calc::Shl | Calc::Shr, _) => args == [result, Type::U32],
        (Calc::Bitcast, _) => args[0].size() == result.size(),
        _ if calc.is_comparison() => result == Type::Bool && args == [args[0]; 2],
        _ => args.iter().all(|ty| *ty == args[0]),
    }
}
