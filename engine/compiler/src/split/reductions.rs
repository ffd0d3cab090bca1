//! Finds what each parallel loop reduces into, and refuses every other write to an outer scalar.
//!
//! A variable that the loop indexes by constants alone is a set of scalars, each of which is a reduction with a tree of
//! its own. Any other array is a reduction as a whole, if the loop only updates it and with one operation.

use super::updates::{self, Update};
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

#[derive(Clone, Copy)]
struct Reduction {
    calc: Calc,
    first_update: Span,
}

/// Gives the warnings, or else the errors.
pub fn recognise(function: &mut Function) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    indexed::unroll_around(function);
    function.rewrite(|b, mut inst| {
        if let Op::Parallel(..) = inst.op {
            indexed::unroll_within(b, &mut inst);
            if let Err(new) = convert(b, &mut inst)
                && !errors.iter().any(|known| (known.span, known.code) == (new.span, new.code))
            {
                errors.push(new);
            }
        }
        b.push(inst);
    });
    if errors.is_empty() { Ok(races::warnings(function)) } else { Err(errors) }
}

/// The same for one parallel loop, after those inside it.
pub fn convert(b: &mut Builder, looping: &mut Inst) -> Result<(), Diagnostic> {
    let outer = indexed::outer_written(looping);
    let mut variables: FxHashSet<_> = indexed::outer_variables(b, looping);
    looping.walk(&mut |inst| {
        if let Some((memory, _)) = inst.op.access().filter(|_| b.constant(inst.args[0]).is_none()) {
            variables.remove(&memory);
        }
    });
    // An inner loop may have taken for a set of scalars what this one indexes.
    looping.walk_mut(&mut |inst| match inst.op {
        Op::Reduce(memory, ty, calc) if outer.contains(&memory) && !variables.contains(&memory) => {
            inst.op = Op::Update(memory, ty, calc);
        }
        _ => {}
    });
    let mut found = updates::find(b, looping, &outer);
    let reduced: Vec<_> = outer.iter().filter(|memory| is_only_updated(looping, **memory, &found)).collect();
    found.retain(|update| variables.contains(&update.memory) || reduced.contains(&&update.memory));
    updates::rewrite(b, looping, &found);

    let Op::Parallel(level, _) = looping.op else { unreachable!("only parallel loops reduce") };
    let mut scalars = Scalars { span: looping.span, level, variables, reductions: FxHashMap::default() };
    scalars.check(b, &looping.regions[0])?;
    b.rebuild_regions(looping, |b, insts| {
        b.rewrite(insts, &mut |b, inst| match inst.op {
            Op::Update(memory, ty, calc) if scalars.variables.contains(&memory) => {
                inst.args[1..]
                    .iter()
                    .for_each(|operand| b.effect(Op::Reduce(memory, ty, calc), &[inst.args[0], *operand]));
            }
            _ => b.push(inst),
        });
    });
    Ok(())
}

/// Makes updates of what a serial loop only adds to, whose derivative then needs no order.
pub fn recognise_sums(b: &mut Builder, looping: &mut Inst) {
    let outer = indexed::outer_written(looping);
    let mut found = updates::find(b, looping, &outer);
    let summed: Vec<_> = outer.into_iter().filter(|memory| is_only_updated(looping, *memory, &found)).collect();
    found
        .retain(|update| update.calc == Calc::Add && b.ty(update.loaded).is_float() && summed.contains(&update.memory));
    updates::rewrite(b, looping, &found);
}

fn is_only_updated(looping: &Inst, memory: Memory, found: &[Update]) -> bool {
    let own = || found.iter().filter(|update| update.memory == memory);
    let mut operations: Vec<_> = own().map(|update| update.calc).collect();
    // Each update that was found is a load and a store.
    let mut plain_accesses = 0;
    looping.walk(&mut |inst| match inst.op {
        _ if inst.op.access().is_none_or(|(accessed, _)| accessed != memory) => {}
        Op::Update(_, _, calc) => operations.push(calc),
        Op::Peek(..) => {}
        _ => plain_accesses += 1,
    });
    plain_accesses == 2 * own().count() && operations.iter().all(|calc| *calc == operations[0])
}

/// The scalars of the variables that one loop writes.
struct Scalars {
    span: Span,
    level: Level,
    variables: FxHashSet<Memory>,
    reductions: FxHashMap<Cell, Reduction>,
}

impl Scalars {
    fn cell(&self, function: &Function, inst: &Inst) -> Option<Cell> {
        let (memory, ty) = inst.op.access().filter(|(memory, _)| self.variables.contains(memory))?;
        Some(Cell { memory, offset: function.constant(inst.args[0])? * u64::from(ty.size()) })
    }

    fn check(&mut self, function: &Function, body: &Region) -> Result<(), Diagnostic> {
        let mut accesses = Vec::new();
        body.walk(&mut |inst| accesses.extend(self.cell(function, inst).map(|cell| (cell, inst))));
        for &(cell, inst) in &accesses {
            match inst.op {
                Op::Update(_, _, calc) | Op::Reduce(_, _, calc) => self.record(function, cell, calc, inst.span)?,
                // An element of a workgroup's array falls under the race rule.
                Op::Store(memory, ty) if self.level != Level::Lanes || function.memory(memory).bytes <= ty.size() => {
                    return Err(self.write_error(function, body, cell, inst.span));
                }
                _ => {}
            }
        }
        for (cell, inst) in accesses {
            if let Some(reduction) = self.reductions.get(&cell)
                && !matches!(inst.op, Op::Update(..) | Op::Reduce(..) | Op::Peek(..))
            {
                return Err(self.read_error(function, cell.memory, inst.span, reduction.first_update));
            }
        }
        Ok(())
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

    fn write_error(&self, function: &Function, region: &Region, cell: Cell, span: Span) -> Diagnostic {
        let name = &function.memory(cell.memory).name;
        let reads_it = region.any(&|inst| matches!(inst.op, Op::Load(..)) && self.cell(function, inst) == Some(cell));
        let help = match reads_it {
            true => format!(
                "update it with one of `+=`, `-=`, `*=`, `&=`, `|=`, `^=`, `||`, `&&`, `min` or `max`, or declare `{name}` inside the loop"
            ),
            false => format!(
                "to add the values up, write `{name} += …`; to keep an extreme, `{name} = {name}.max(…)` or `.min(…)`; \
                 to set a flag, `{name} |= …`; or declare `{name}` inside the loop"
            ),
        };
        Diagnostic::new(
            Code::SharedWrite,
            span,
            format!("`{name}` is overwritten by the iterations of a parallel loop"),
        )
        .label(span, "only one iteration's value would survive")
        .label(self.span, "these iterations run at the same time")
        .help(help)
    }
}
