//! Derivatives of lowered code. They are taken before anything is scheduled, so every device serves them.
//!
//! The front end leaves each differentiated call as an `Op::Derivative` around its code. `prepare` rids that code of
//! what has no simple rule, and `activity` finds what carries a derivative. Then `reverse` writes the code of a gradient,
//! or `forward` that of a directional derivative, from the same `rules`. An array's derivative lies in its *shadow*,
//! which has the same layout. Inner calls come first, so one derivative can be taken of another.

mod activity;
mod arrays;
mod forward;
mod forwarding;
mod ownership;
mod prepare;
mod products;
mod reverse;
mod rules;

use crate::front::Lowered;
use crate::ir::*;
use crate::{Code, Diagnostic, Span, split};
use arrays::{Arrays, Context};
use rustc_hash::FxHashMap;

/// A part of a memory, which stands apart from the rest of it while a call is differentiated.
struct View {
    target: Memory,
    /// Where it starts, in units of 1, 2, 4 and 8 bytes.
    starts: Values,
}

pub fn expand(lowered: &mut Lowered) -> Result<(), Vec<Diagnostic>> {
    let Lowered { function, sites, buffers, element_bytes } = lowered;
    if !function.body.any(&|inst| matches!(inst.op, Op::Derivative(_))) {
        return Ok(());
    }
    split::recognise_reductions(function)?;
    let mut arrays = Arrays::new(buffers, sites, element_bytes);
    let mut views = FxHashMap::default();
    let mut refusal = None;
    function.rewrite(|b, inst| match inst.op.clone() {
        Op::View(target, view) => {
            arrays.note_length(view, inst.args[0]);
            views.insert(view, View { target, starts: inst.args[1..].into() });
        }
        Op::Derivative(_) if refusal.is_some() => {}
        Op::Derivative(derivative) => {
            b.open();
            let outcome = differentiate(b, &mut arrays, &derivative, inst);
            let code = b.close(&[], &[]);
            refusal = outcome.err();
            let own = |memory: &Memory| derivative.pairs.iter().flatten().any(|view| view == memory);
            b.rewrite(code.insts, &mut |b, mut inst| {
                // A further derivative must see the sums of this one as sums, and not as stores that race.
                if derivative.is_nested && matches!(inst.op, Op::Parallel(..)) {
                    let problem = split::recognise_reductions_of(b, &mut inst).err();
                    refusal = refusal.take().or(problem);
                }
                look_through(b, inst, |memory| views.get(&memory).filter(|_| own(&memory)));
            });
        }
        _ => b.push(inst),
    });
    if let Some(refusal) = refusal {
        return Err(vec![refusal]);
    }
    function.rewrite(
        |b, inst| if inst.op == Op::Derived { b.replace(inst.results[0], inst.args[0]) } else { b.push(inst) },
    );
    // Nothing uses a view now, and it never had a buffer of its own.
    views.keys().for_each(|view| function.memory_mut(*view).space = Space::Local);
    function.verify("derivatives");
    Ok(())
}

fn differentiate(
    b: &mut Builder,
    arrays: &mut Arrays,
    derivative: &Derivative,
    mut inst: Inst,
) -> Result<(), Diagnostic> {
    let context = match derivative.within {
        None => Context::Host,
        Some(Level::Workgroups) => Context::Workgroup,
        Some(_) => Context::Thread,
    };
    arrays.origin = derivative.origin.clone();
    let mut code = inst.regions.remove(0);
    let activity = prepare::prepare(b, arrays, &mut code, derivative, context)?;
    arrays.survey(b, &code);
    b.span = inst.span;
    let results = match derivative.mode {
        Mode::Reverse => reverse::write(b, arrays, code, activity, derivative, context)?,
        Mode::Forward => forward::write(b, arrays, code, &activity, derivative, context)?,
    };
    inst.results.iter().zip(results).for_each(|(result, value)| b.replace(*result, value));
    Ok(())
}

/// Has an access to a view go to the memory behind it.
fn look_through<'v>(b: &mut Builder, mut inst: Inst, view_of: impl Fn(Memory) -> Option<&'v View>) {
    if let Some((memory, ty)) = inst.op.access()
        && let Some(view) = view_of(memory)
    {
        let start = b.resolve(view.starts[ty.size().ilog2() as usize]);
        inst.args[0] = b.calc(Calc::Add, [start, inst.args[0]]);
        inst.op.memory_mut().into_iter().for_each(|memory| *memory = view.target);
    }
    b.push(inst);
}

fn refusal(span: Span, what: &str, help: &str) -> Diagnostic {
    Diagnostic::new(Code::Derivative, span, format!("cannot differentiate {what}")).help(help)
}

/// Whether the host must run it.
fn launches(inst: &Inst) -> bool {
    inst.any(&|inner| matches!(inner.op, Op::Parallel(..) | Op::Allocate(..) | Op::Swap(..)))
}

/// The memories whose contents an instruction itself changes.
fn changed_by(op: &Op) -> impl Iterator<Item = Memory> {
    let replaced = op.memories().filter(|_| matches!(op, Op::Allocate(..) | Op::Swap(..)));
    replaced.chain(op.written())
}

/// The variables and the temporaries that begin their lives inside.
fn made_in(region: &Region) -> rustc_hash::FxHashSet<Memory> {
    let mut made = rustc_hash::FxHashSet::default();
    region.walk(&mut |inst| {
        if let Op::Declare(memory) | Op::Allocate(memory, _) = inst.op {
            made.insert(memory);
        }
    });
    made
}

/// Writes an update as a load and a store, in which `split` will find it again wherever it is still a reduction.
fn update(b: &mut Builder, memory: Memory, calc: Calc, index: Value, operands: &[Value]) {
    let ty = b.ty(operands[0]);
    let old = b.load(memory, ty, index);
    let new = operands.iter().fold(old, |total, operand| b.value(Op::Calc(calc), &[total, *operand], ty));
    b.store(memory, index, new);
}

/// Pushes an instruction that is not nested. The update of a flag stays one, since its `Peek` needs it to.
fn push_plain(b: &mut Builder, inst: Inst) {
    match inst.op {
        Op::Update(memory, ty, calc) if ty != Type::Bool => update(b, memory, calc, inst.args[0], &inst.args[1..]),
        _ => b.push(inst),
    }
}
