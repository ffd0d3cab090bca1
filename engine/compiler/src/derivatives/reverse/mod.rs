//! Reverse mode: the derivative of one result by everything that it comes from.
//!
//! A piece of code is *swept*: run forward, keeping its values, and then backward, handing each value's derivative, its
//! *adjoint*, on to those that it was made from. A branch is part of the sweep around it. A loop is not: going backward,
//! each of its trips has a sweep of its own, which computes again just what `needs` finds that it needs. So that a trip
//! sees what it saw the first time, a loop gets copies of the arrays that change afterwards, and `checkpoints` of what its
//! own trips change. `launches` deals with the arrays that the iterations of a parallel loop share, and
//! `postponing` spares a final sum its run forward.

mod adjoints;
mod checkpoints;
mod launches;
mod needs;
mod postponing;
mod replay;

use super::activity::Activity;
use super::arrays::{Arrays, Context, is_buffer};
use super::rules::real;
use super::{launches as has_launches, made_in, refusal};
use crate::Diagnostic;
use crate::ir::{Calc::*, *};
use adjoints::{Adjoint, Adjoints};
use launches::{Election, Special};
use needs::{LoopNeeds, Needs};
use postponing::Postponed;
use rustc_hash::{FxHashMap, FxHashSet};

struct Reverse<'r, 'a> {
    arrays: &'r mut Arrays<'a>,
    needs: Needs,
    /// What stands for each of the code's values and memories in the copy that is being written. What has no entry
    /// stands for itself.
    values: FxHashMap<Value, Value>,
    memories: FxHashMap<Memory, Memory>,
    shadows: FxHashMap<Memory, Memory>,
    /// The adjoints of the values that a branch or a loop uses from outside.
    variables: FxHashMap<Value, Memory>,
    /// Where the values of a branch wait for the way back.
    saved: FxHashMap<Value, Memory>,
    /// For each loop of the sweeps under way, the copies that it is to work on.
    snapshots: FxHashMap<*const Inst, Vec<[Memory; 2]>>,
    /// In force while a launch is reversed.
    elections: Vec<Election>,
    postponed: FxHashSet<*const Inst>,
    refusal: Option<Diagnostic>,
}

/// Gives what the code yields.
pub fn write(
    b: &mut Builder,
    arrays: &mut Arrays,
    mut code: Region,
    activity: Activity,
    derivative: &Derivative,
    context: Context,
) -> Result<Values, Diagnostic> {
    let shadows = outer_shadows(b, arrays, &code, &activity, derivative, context)?;
    let mut needs = Needs::new(b, &code, activity, derivative.is_nested);
    needs::count_trips(b, &mut code, &needs.activity);
    launches::arrange(b, &mut code, &mut needs, context)?;
    arrays.survey(b, &code);
    let Postponed { loops: postponed, result } = postponing::find(&code, &needs);
    let (values, memories, variables, saved, snapshots, elections, refusal) = Default::default();
    let mut reverse = Reverse {
        arrays,
        needs,
        values,
        memories,
        shadows,
        variables,
        saved,
        snapshots,
        elections,
        postponed,
        refusal,
    };
    let plan = reverse.needs.of_whole(b, &code.insts);
    reverse.run_forward(b, &code.insts, &plan, context);
    let mut results = code.yields.iter().map(|value| reverse.value(*value)).collect();
    let mut adjoints = Adjoints::default();
    for value in code.yields.iter().filter(|value| reverse.needs.activity.carries(**value)).copied().collect::<Vec<_>>()
    {
        let ty = b.ty(value);
        let seed = Adjoint { value: real(b, ty, 1.0), is_used: b.bits(Type::Bool, 1), is_clean: true };
        adjoints.add(b, value, seed);
    }
    reverse.run_backward(b, &code.insts, adjoints, context);
    if let Some(load) = result {
        reverse.replay(b, std::slice::from_ref(&load), &plan);
        results = load.results.iter().map(|value| reverse.value(*value)).collect();
    }
    reverse.refusal.map_or(Ok(results), Err)
}

/// Those of the parameters, and new ones for the other memories that are older than the call.
pub fn outer_shadows(
    b: &mut Builder,
    arrays: &mut Arrays,
    code: &Region,
    activity: &Activity,
    derivative: &Derivative,
    context: Context,
) -> Result<FxHashMap<Memory, Memory>, Diagnostic> {
    let mut shadows: FxHashMap<_, _> = derivative.pairs.iter().map(|[view, shadow]| (*view, *shadow)).collect();
    let own = made_in(code);
    for memory in activity.memories_in(code).into_iter().filter(|memory| !own.contains(memory)) {
        if shadows.contains_key(&memory) {
            continue;
        }
        if context != Context::Host && is_buffer(b, memory) {
            return Err(in_parallel_loop(b, memory));
        }
        let shadow = arrays.blank(b, memory, "d_");
        arrays.clear(b, shadow, context);
        shadows.insert(memory, shadow);
    }
    Ok(shadows)
}

fn in_parallel_loop(b: &Builder, slice: Memory) -> Diagnostic {
    let what = format!("this call inside a parallel loop, since it works in the slice `{}`", b.memory(slice).name);
    refusal(b.span, &what, "have it work in a local array, or take the derivative outside the loop")
}

impl Reverse<'_, '_> {
    fn value(&self, value: Value) -> Value {
        *self.values.get(&value).unwrap_or(&value)
    }

    fn memory(&self, memory: Memory) -> Memory {
        *self.memories.get(&memory).unwrap_or(&memory)
    }

    /// Runs `write` with other memories in the place of some.
    fn with_memories(&mut self, pairs: &[[Memory; 2]], write: impl FnOnce(&mut Self)) {
        let former: Vec<_> = pairs.iter().map(|[memory, copy]| self.memories.insert(*memory, *copy)).collect();
        write(self);
        for ([memory, _], former) in pairs.iter().zip(former) {
            self.memories.insert(*memory, former.unwrap_or(*memory));
        }
    }

    /// One trip of a loop, forward and back.
    fn sweep(&mut self, b: &mut Builder, trip: &[Inst], context: Context) {
        let plan = self.needs.of_trip(b, trip);
        self.run_forward(b, trip, &plan, context);
        self.run_backward(b, trip, Adjoints::default(), context);
    }

    fn run_backward(&mut self, b: &mut Builder, insts: &[Inst], mut adjoints: Adjoints, context: Context) {
        for (position, inst) in insts.iter().enumerate().rev() {
            if !self.needs.is_reversed(insts, position) {
                continue;
            }
            b.span = inst.span;
            if inst.regions.is_empty() {
                self.reverse_operation(b, inst, &mut adjoints);
                continue;
            }
            let mut lent = inst.inputs();
            lent.retain(|input| self.needs.activity.carries(*input) && !self.variables.contains_key(input));
            lent.iter().for_each(|input| _ = self.variables.insert(*input, adjoints.move_to_variable(b, *input)));
            if inst.op == Op::If {
                let arms =
                    inst.regions.iter().map(|arm| b.region(&[], |b| self.reverse_arm(b, arm, context))).collect();
                b.emit(Op::If, &[self.value(inst.args[0])], &[], arms);
            } else {
                let trips = (inst.op == Op::Loop).then(|| needs::trips_after(insts, position));
                let snapshots = self.snapshots.remove(&std::ptr::from_ref(inst)).unwrap_or_default();
                self.with_memories(&snapshots, |this| this.reverse_loop(b, inst, trips, context));
            }
            b.span = inst.span;
            for input in lent {
                let variable = self.variables.remove(&input).expect("it was lent above");
                let ty = b.ty(input);
                let gathered = b.get(variable, ty);
                let adjoint = Adjoint::from_memory(b, gathered);
                adjoints.add(b, input, adjoint);
            }
        }
    }

    fn reverse_arm(&mut self, b: &mut Builder, arm: &Region, context: Context) {
        for value in arm.definitions() {
            if let Some(variable) = self.saved.remove(&value) {
                let ty = b.ty(value);
                self.values.insert(value, b.get(variable, ty));
            }
        }
        self.run_backward(b, &arm.insts, Adjoints::default(), context);
    }

    /// `counted` is how many trips a `Loop` has made.
    fn reverse_loop(&mut self, b: &mut Builder, looping: &Inst, counted: Option<Value>, context: Context) {
        if let Some(special) = self.needs.special(looping).cloned() {
            return self.reverse_special(b, looping, &special);
        }
        let body = &looping.regions[0];
        if self.postponed.contains(&std::ptr::from_ref(looping)) {
            return self.each_iteration(b, looping, |this, b, inside| {
                let plan = this.needs.of_whole(b, &body.insts);
                this.run_forward(b, &body.insts, &plan, inside);
                this.run_backward(b, &body.insts, Adjoints::default(), inside);
            });
        }
        if let Op::Parallel(..) = looping.op {
            return self.each_iteration(b, looping, |this, b, inside| this.sweep(b, &body.insts, inside));
        }
        let context = if has_launches(looping) { context } else { Context::Thread };
        let LoopNeeds { state, advance, commutes, .. } = self.needs.of_loop(b, looping);
        let trip = needs::trip_of(looping);
        let start = looping.args.first().map(|start| self.value(*start));
        let count = match (counted, start) {
            (Some(counted), _) => self.value(counted),
            (None, _) if commutes && state.is_empty() => {
                return self.each_iteration(b, looping, |this, b, _| this.sweep(b, trip, context));
            }
            (None, _) => self.trips(b, looping),
        };
        let enter = |this: &mut Self, b: &mut Builder, number: Value| {
            if let (Some(start), Some(counter)) = (start, body.params.first()) {
                this.values.insert(*counter, b.advanced(start, number));
            }
        };
        let fits = b.calc_int(Le, count, u32::MAX);
        self.arrays.require(b, fits, "cannot differentiate a loop of over 4294967295 trips");
        let count = b.cast(count, Type::U32);
        let sweep = |this: &mut Self, b: &mut Builder, number: Value| {
            enter(this, b, number);
            this.sweep(b, trip, context);
        };
        if state.is_empty() {
            return checkpoints::backward(b, count, |b, number| sweep(self, b, number));
        }
        let step = |this: &mut Self, b: &mut Builder, number: Value| {
            enter(this, b, number);
            this.replay(b, trip, &advance);
        };
        self.with_checkpoints(b, &state, count, context, step, sweep);
    }

    /// Those of a `For`, in 64 bits.
    fn trips(&self, b: &mut Builder, looping: &Inst) -> Value {
        let [start, end] = [0, 1].map(|bound| self.value(looping.args[bound]));
        let last = b.calc(Max, [start, end]);
        let distance = b.calc(Sub, [last, start]);
        let unsigned = b.ty(distance).unsigned();
        let distance = b.cast(distance, unsigned);
        b.cast(distance, Type::U64)
    }

    /// A loop like this one, with another body.
    fn each_iteration(
        &mut self,
        b: &mut Builder,
        looping: &Inst,
        write: impl FnOnce(&mut Self, &mut Builder, Context),
    ) {
        let counter = looping.regions[0].params[0];
        let index = self.define(b, counter);
        let inside =
            if let Op::Parallel(Level::Workgroups, _) = looping.op { Context::Workgroup } else { Context::Thread };
        let body = b.region(&[index], |b| write(self, b, inside));
        let bounds: Values = looping.args.iter().map(|bound| self.value(*bound)).collect();
        b.emit(looping.op.clone(), &bounds, &[], vec![body]);
    }

    fn reverse_special(&mut self, b: &mut Builder, looping: &Inst, special: &Special) {
        self.elections = special.contested.iter().map(|array| self.elect(b, looping, *array)).collect();
        let taped = (!special.taped.is_empty()).then(|| self.record(b, looping, &special.taped));
        let reading = taped.as_ref().unwrap_or(looping);
        self.each_iteration(b, reading, |this, b, inside| {
            let own_number = this.value(reading.regions[0].params[0]);
            this.elections.iter_mut().for_each(|election| election.enter(b, own_number));
            this.sweep(b, &reading.regions[0].insts, inside);
        });
        self.needs.taped.clear();
        std::mem::take(&mut self.elections).into_iter().for_each(|election| self.merge(b, &election));
    }
}
