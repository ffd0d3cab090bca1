//! Brings code into the form that both modes take, in which the only reduction with a derivative is a sum.

use super::activity::Activity;
use super::arrays::{Arrays, Context};
use super::ownership::Meetings;
use super::{forwarding, launches, made_in, products, update};
use crate::ir::{Calc::*, *};
use crate::{Diagnostic, passes, split};
use rustc_hash::FxHashMap;

/// A loop of so few trips costs less written out than with checkpoints.
const MOST_UNROLLED_TRIPS: u32 = 8;

pub fn prepare(
    b: &mut Builder,
    arrays: &mut Arrays,
    code: &mut Region,
    derivative: &Derivative,
    context: Context,
) -> Result<Activity, Diagnostic> {
    let mut lengths = FxHashMap::default();
    rewrite(b, code, |b, inst| tidy(b, inst, arrays, &mut lengths));
    rewrite(b, code, |b, mut inst| match inst.op {
        Op::If if let Some(holds) = b.constant(inst.args[0]) => {
            b.extend(inst.regions.swap_remove(usize::from(holds == 0)).insts)
        }
        Op::For(_) | Op::Loop => {
            split::recognise_sums(b, &mut inst);
            b.push(inst);
        }
        _ => b.push(inst),
    });
    forwarding::forward_stores(b, code);
    let activity = Activity::of(b, code, derivative)?;
    let is_awkward = |inst: &Inst| matches!(inst.op, Op::Update(.., calc) if calc != Add) && activity.touches(inst);
    if !code.any(&is_awkward) {
        return Ok(activity);
    }
    let meetings = Meetings::of(b, code);
    let insts = std::mem::take(&mut code.insts);
    code.insts =
        b.region(&[], |b| Untangler { arrays, meetings, is_awkward: &is_awkward }.visit(b, insts, context)).insts;
    rewrite(b, code, |b, inst| match inst.op {
        Op::Update(memory, _, calc) if is_awkward(&inst) => update(b, memory, calc, inst.args[0], &inst.args[1..]),
        _ => b.push(inst),
    });
    Activity::of(b, code, derivative)
}

/// As [`Function::rewrite`], for code that is not in the function.
pub fn rewrite(b: &mut Builder, code: &mut Region, mut rule: impl FnMut(&mut Builder, Inst)) {
    b.open();
    b.rewrite(std::mem::take(&mut code.insts), &mut rule);
    *code = b.close(&code.params, &code.yields);
}

fn tidy(b: &mut Builder, mut inst: Inst, arrays: &mut Arrays, lengths: &mut FxHashMap<Memory, Value>) {
    match inst.op {
        Op::Reduce(memory, ty, calc) => inst.op = Op::Update(memory, ty, calc),
        Op::For(_) if !launches(&inst) => return passes::unroll_if_short(b, inst, MOST_UNROLLED_TRIPS),
        // Code that is run again need not allocate again just to know a length.
        Op::Allocate(memory, _) => _ = lengths.insert(memory, b.cast(inst.args[0], Type::U32)),
        Op::Len(memory) if let Some(length) = lengths.get(&memory) => return b.replace(inst.results[0], *length),
        Op::Swap(first, second) => {
            let length =
                |memory| lengths.get(&memory).copied().unwrap_or_else(|| b.value(Op::Len(memory), &[], Type::U32));
            let pair = [first, second].map(length);
            let are_alike = b.calc(Eq, pair);
            arrays.require(b, are_alike, "cannot differentiate a swap of two `Vec`s of different lengths");
        }
        _ => {}
    }
    b.push(inst);
}

/// Sees to it that no two iterations meet in a product, a `min` or a `max`.
struct Untangler<'u, 'a> {
    arrays: &'u mut Arrays<'a>,
    meetings: Meetings,
    is_awkward: &'u dyn Fn(&Inst) -> bool,
}

impl Untangler<'_, '_> {
    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>, context: Context) {
        for mut inst in insts {
            let is_parallel = matches!(inst.op, Op::Parallel(..));
            let inside = if is_parallel { Context::Thread } else { context };
            b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts, inside));
            b.span = inst.span;
            let mut shared = Vec::new();
            if is_parallel {
                let own = made_in(&inst.regions[0]);
                let is_shared = |memory: Memory| !own.contains(&memory) && self.meetings.may_meet(&inst, memory);
                inst.walk(&mut |inner| {
                    shared.extend(
                        ((self.is_awkward)(inner) && inner.op.memories().any(is_shared)).then(|| inner.clone()),
                    );
                });
            }
            if shared.is_empty() {
                b.push(inst);
            } else if context == Context::Host && products::can_combine_afterwards(b, &inst, &shared) {
                products::combine_afterwards(b, self.arrays, inst, &shared);
            } else {
                inst.walk_mut(&mut |inner| make_serial(b, inner));
                b.push(inst);
            }
        }
    }
}

/// Has a parallel loop run its iterations in order.
pub fn make_serial(b: &mut Builder, inst: &mut Inst) {
    if let Op::Parallel(..) = inst.op {
        inst.op = Op::For(Order::Sequential);
        inst.args.insert(0, b.word(0));
    }
}
