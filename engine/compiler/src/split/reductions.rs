//! Finds the variables that a parallel loop reduces into, and refuses every other write to an outer scalar.

use super::{indexed, races};
use crate::ir::*;
use crate::{Code, Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// A scalar of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    memory: Memory,
    /// In bytes.
    offset: u64,
}

/// An operation that combines an operand into what was loaded from a cell.
struct Step {
    position: usize,
    calc: Calc,
    operand: Value,
}

#[derive(Clone, Copy)]
struct Reduction {
    calc: Calc,
    first_update: Span,
}

/// Gives the warnings, or else the errors.
pub fn recognise(function: &mut Function) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let mut found: Vec<Diagnostic> = Vec::new();
    indexed::unroll_around(function);
    function.rewrite(|b, mut inst| {
        if let Op::Parallel(..) = inst.op {
            indexed::unroll_within(b, &mut inst);
            let converted = Loop::new(&inst, indexed::outer_variables(b, &inst)).convert(b, &mut inst);
            for new in converted.map_or_else(|error| vec![error], |()| races::diagnose(b, &inst)) {
                if !found.iter().any(|known| (known.span, known.code) == (new.span, new.code)) {
                    found.push(new);
                }
            }
        }
        b.push(inst);
    });
    if found.iter().all(Diagnostic::is_warning) { Ok(found) } else { Err(found) }
}

struct Loop {
    span: Span,
    level: Level,
    outer: FxHashSet<Memory>,
    uses: FxHashMap<Value, usize>,
    reductions: FxHashMap<Cell, Reduction>,
}

impl Loop {
    fn new(inst: &Inst, outer: FxHashSet<Memory>) -> Self {
        let mut uses = FxHashMap::default();
        inst.walk(&mut |inst| inst.args.iter().for_each(|arg| *uses.entry(*arg).or_default() += 1));
        let Op::Parallel(level, _) = inst.op else { unreachable!("only parallel loops reduce") };
        Self { span: inst.span, level, outer, uses, reductions: FxHashMap::default() }
    }

    fn cell(&self, function: &Function, inst: &Inst) -> Option<Cell> {
        let (memory, ty) = inst.op.access().filter(|(memory, _)| self.outer.contains(memory))?;
        Some(Cell { memory, offset: function.constant(inst.args[0])? * u64::from(ty.size()) })
    }

    fn convert(mut self, b: &mut Builder, inst: &mut Inst) -> Result<(), Diagnostic> {
        self.convert_region(b, &mut inst.regions[0])?;
        let mut error = None;
        inst.walk(&mut |inst| {
            let Some((memory, _)) = inst.op.access().filter(|_| !matches!(inst.op, Op::Reduce(..))) else { return };
            let cell = self.cell(b, inst);
            let may_be = |reduced: &Cell| cell.map_or(reduced.memory == memory, |cell| cell == *reduced);
            let clash = self.reductions.iter().find(|(reduced, _)| may_be(reduced));
            if let Some((_, reduction)) = clash.filter(|_| error.is_none()) {
                error = Some(self.read_error(b, memory, inst.span, reduction.first_update));
            }
        });
        error.map_or(Ok(()), Err)
    }

    fn read_error(&self, function: &Function, memory: Memory, read: Span, updated: Span) -> Diagnostic {
        let name = &function.memory(memory).name;
        Diagnostic::new(
            Code::ReductionRead,
            read,
            format!("`{name}` is read while a parallel loop is still computing it"),
        )
        .label(updated, "the iterations update it here, in no fixed order")
        .help("read it after the loop; for a running total, use a serial loop or a scan")
    }

    fn convert_region(&mut self, b: &mut Builder, region: &mut Region) -> Result<(), Diagnostic> {
        let defined: FxHashMap<Value, usize> = region
            .insts
            .iter()
            .enumerate()
            .filter_map(|(position, inst)| Some((*inst.results.first()?, position)))
            .collect();
        let mut replaced = FxHashMap::default();
        for position in 0..region.insts.len() {
            region.insts[position].regions.iter_mut().try_for_each(|inner| self.convert_region(b, inner))?;
            let store = &region.insts[position];
            let (Some(cell), span) = (self.cell(b, store), store.span) else { continue };
            let (memory, ty) = match store.op {
                Op::Reduce(_, _, calc) => {
                    self.record(b, cell, calc, span)?;
                    continue;
                }
                Op::Store(memory, ty) => (memory, ty),
                _ => continue,
            };
            let index = store.args[0];
            let chain = self.chain(b, region, &defined, store.args[1], cell, None);
            let is_overwritten = |load| {
                region.insts[load..position]
                    .iter()
                    .any(|inst| inst.any(&|inst| inst.op.written() == Some(memory) && self.cell(b, inst) == Some(cell)))
            };
            let Some((load, steps)) = chain.filter(|(load, _)| !is_overwritten(*load)) else {
                if self.level == Level::Lanes && b.memory(memory).bytes > ty.size() {
                    // An element of a workgroup's array, which falls under the race rule.
                    continue;
                }
                return Err(self.write_error(b, region, memory, cell, span));
            };
            replaced.extend([(load, Vec::new()), (position, Vec::new())]);
            for Step { position: step, calc, mut operand } in steps {
                self.record(b, cell, calc, span)?;
                let contribute = b.region(&[], |b| {
                    b.span = span;
                    if region.insts[step].op == Op::Calc(Calc::Sub) {
                        let wrapping = if ty == Type::Usize { Type::U32 } else { ty };
                        let subtracted = operand;
                        operand = b.cast(subtracted, wrapping);
                        operand = b.calc(Calc::Neg, [operand]);
                        operand = b.cast(operand, ty);
                    }
                    b.effect(Op::Reduce(memory, ty, calc), &[index, operand]);
                });
                replaced.insert(step, contribute.insts);
            }
        }
        let insts = std::mem::take(&mut region.insts).into_iter().enumerate();
        region.insts =
            insts.flat_map(|(position, inst)| replaced.remove(&position).unwrap_or_else(|| vec![inst])).collect();
        Ok(())
    }

    /// Follows `value` back to a load of `cell` through operations of one kind that nothing else uses.
    /// Returns the position of the load, and the operations.
    fn chain(
        &self,
        function: &Function,
        region: &Region,
        defined: &FxHashMap<Value, usize>,
        value: Value,
        cell: Cell,
        kind: Option<Calc>,
    ) -> Option<(usize, Vec<Step>)> {
        let position = *defined.get(&value).filter(|_| self.uses.get(&value) == Some(&1))?;
        let inst = &region.insts[position];
        let (calc, sides) = match inst.op {
            Op::Load(..) => return (self.cell(function, inst) == Some(cell)).then(|| (position, Vec::new())),
            Op::Calc(Calc::Sub) => (Calc::Add, 1),
            Op::Calc(calc @ (Calc::Add | Calc::Mul | Calc::And | Calc::Or | Calc::Xor)) => (calc, 2),
            Op::Calc(calc @ (Calc::Min | Calc::Max | Calc::Minimum | Calc::Maximum)) => (calc, 2),
            _ => return None,
        };
        (0..sides).filter(|_| kind.is_none_or(|kind| kind == calc)).find_map(|side| {
            let (load, mut steps) = self.chain(function, region, defined, inst.args[side], cell, Some(calc))?;
            steps.push(Step { position, calc, operand: inst.args[1 - side] });
            Some((load, steps))
        })
    }

    fn record(&mut self, function: &Function, cell: Cell, calc: Calc, span: Span) -> Result<(), Diagnostic> {
        let first = *self.reductions.entry(cell).or_insert(Reduction { calc, first_update: span });
        if first.calc == calc {
            return Ok(());
        }
        let name = &function.memory(cell.memory).name;
        Err(Diagnostic::new(
            Code::SharedWrite,
            span,
            format!("`{name}` is updated with two operators in one parallel loop"),
        )
        .label(first.first_update, format!("first with `{}`", first.calc.name()))
        .help("the result would depend on the order of the iterations; use one variable for each operator"))
    }

    fn write_error(&self, function: &Function, region: &Region, memory: Memory, cell: Cell, span: Span) -> Diagnostic {
        let name = &function.memory(memory).name;
        let reads_it = region.any(&|inst| matches!(inst.op, Op::Load(..)) && self.cell(function, inst) == Some(cell));
        let help = match reads_it {
            true => format!(
                "update it with one of `+=`, `-=`, `*=`, `&=`, `|=`, `^=`, `min` or `max`, or declare `{name}` inside the loop"
            ),
            false => format!(
                "to add the values up, write `{name} += …`; to keep an extreme, `{name} = {name}.max(…)` or `.min(…)`; \
                 to set a flag, `{name} |= …`; or declare `{name}` inside the loop"
            ),
        };
        let error = Diagnostic::new(
            Code::SharedWrite,
            span,
            format!("`{name}` is overwritten by the iterations of a parallel loop"),
        )
        .label(span, "only one iteration's value would survive")
        .label(self.span, "these iterations run at the same time")
        .help(help);
        if reads_it { error } else { error.fix("Add the values up", span, crate::Edit::Accumulate) }
    }
}
