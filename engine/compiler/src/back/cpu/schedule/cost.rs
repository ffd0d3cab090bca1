//! What operations cost, and code that runs one iteration at a time.
//!
//! Costs are cycles of a recent core that has several operations under way. They need only rank the schedules of one
//! kernel, so one table serves every processor.

use super::{Model, Plan};
use crate::analysis::Slopes;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// For bounds that come from the arguments. Small ones would be known.
const USUAL_TRIPS: f32 = 256.0;
/// For bounds that come from data.
const IRREGULAR_TRIPS: f32 = 16.0;
const MISPREDICTION: f32 = 15.0;
pub(super) const LOOP_STEP: f32 = 0.5;
/// Setting a loop up for vectors, and finishing its last, masked one.
const VECTOR_START: f32 = 25.0;
/// Combining the lanes of a total.
const FOLD: f32 = 15.0;
/// What an access adds if it goes to a line that has not been fetched ahead.
pub(super) const FAR: f32 = 2.5;
/// A load, an operation and a store.
pub(super) const UPDATE: f32 = 1.3;
pub(super) const ATOMIC: f32 = 12.0;

/// How many instructions an operation becomes, roughly.
pub fn instructions(inst: &Inst) -> usize {
    match inst.op {
        Op::Calc(Math(_)) => 40,
        _ => 1,
    }
}

/// The cycles between two such operations that do not depend on each other, on a scalar or on one register.
pub(super) fn throughput(function: &Function, inst: &Inst, calc: Calc) -> f32 {
    let from = function.ty(inst.args[0]);
    let to = function.ty(inst.results[0]);
    match calc {
        Math(_) => 10.0,
        Rem if to.is_float() => 30.0,
        Div | Sqrt if to.is_float() => 4.0,
        Div | Rem if function.constant(inst.args[1]).is_some() => 2.0,
        Div | Rem => 7.0,
        Cast if from.is_float() && !to.is_float() => 2.0,
        Min | Max | Minimum | Maximum if to.is_float() => 1.2,
        _ if to.is_float() => 0.4,
        _ => 0.3,
    }
}

/// The cycles until a result can be used.
fn latency(function: &Function, inst: &Inst, load: f32) -> f32 {
    let is_float = inst.args.iter().chain(&inst.results).any(|value| function.ty(*value).is_float());
    match inst.op {
        Op::Calc(Math(_)) => 70.0,
        Op::Calc(Div | Rem | Sqrt) => 14.0,
        Op::Calc(Select | Neg | Abs | Bitcast) => 1.0,
        Op::Calc(Mul) => 3.5,
        Op::Calc(_) if is_float => 3.5,
        Op::Load(..) => load,
        _ => 1.0,
    }
}

/// The cycles that one trip of a loop must wait for the last. `load` is what a load on the way takes.
pub(super) fn chain(function: &Function, looping: &Inst, load: f32) -> f32 {
    fn follow(function: &Function, region: &Region, load: f32, depths: &mut FxHashMap<Value, f32>) {
        for inst in &region.insts {
            inst.regions.iter().for_each(|inner| follow(function, inner, load, depths));
            let inputs = inst.args.iter().chain(inst.regions.iter().flat_map(|inner| &inner.yields));
            if let Some(depth) = inputs.filter_map(|input| depths.get(input).copied()).reduce(f32::max) {
                depths.extend(inst.results.iter().map(|result| (*result, depth + latency(function, inst, load))));
            }
        }
    }
    let body = &looping.regions[0];
    let mut depths = looping.carried().map(|carried| (carried.param, 0.0)).collect();
    follow(function, body, load, &mut depths);
    body.yields.iter().filter_map(|next| depths.get(next).copied()).fold(0.0, f32::max)
}

impl Model<'_> {
    /// `is_irregular` tells whether the bounds come from data.
    pub(super) fn trips(&self, looping: &Inst, is_irregular: bool) -> f32 {
        let known = looping.op.is_for().then(|| {
            let [start, end] = [0, 1].map(|side| self.polynomials.get(self.function, looping.args[side]));
            // An axis that is being tried has its extent for both bounds.
            if looping.args[0] == looping.args[1] { end.as_constant() } else { end.distance_from(&start) }
        });
        match known {
            Some(Some(trips)) => trips.clamp(1, 1 << 16) as f32,
            Some(None) if !is_irregular => USUAL_TRIPS,
            _ => IRREGULAR_TRIPS,
        }
    }

    pub(super) fn has_irregular_trips(&self, looping: &Inst) -> bool {
        looping.op == Op::Loop || self.from_data.any_varies(looping.controls())
    }

    /// Scalar code, with vectors along the loops in it that allow it and gain.
    pub(super) fn one_by_one(&self, insts: &[Inst]) -> Plan {
        self.scalar(insts, None)
    }

    /// `around` are the slopes along the innermost loop.
    fn scalar(&self, insts: &[Inst], around: Option<&Slopes>) -> Plan {
        let mut plan = Plan::default();
        for inst in insts {
            plan.cycles += match inst.op {
                Op::Calc(calc) => throughput(self.function, inst, calc),
                Op::Update(..) => UPDATE,
                Op::Atomic(..) => ATOMIC,
                Op::Load(_, ty) | Op::Store(_, ty) => {
                    let index = inst.args[0];
                    let is_far = around.is_some_and(|slopes| !super::patterns::is_near(slopes.get(index), ty));
                    0.5 + if is_far && !self.from_data.varies(index) { FAR } else { 0.0 }
                }
                Op::If => {
                    inst.regions.iter().for_each(|arm| plan.add(self.scalar(&arm.insts, around), 0.5));
                    if self.from_data.varies(inst.args[0]) { MISPREDICTION / 4.0 } else { 0.5 }
                }
                Op::For(_) | Op::Loop | Op::Parallel(..) => {
                    plan.add(self.looping(inst), 1.0);
                    0.0
                }
                _ => 0.5,
            };
        }
        plan
    }

    fn looping(&self, inst: &Inst) -> Plan {
        let body = &inst.regions[0];
        if let Op::Parallel(..) = inst.op {
            let Some((&index, &extent)) = body.params.last().zip(inst.args.last()) else {
                return self.scalar(&body.insts, None);
            };
            return self.across(body, index, &[], self.function.constant(extent), inst.span);
        }
        let is_irregular = self.has_irregular_trips(inst);
        let trips = self.trips(inst, is_irregular);
        let slopes = inst.op.is_for().then(|| Slopes::of_loop(self.function, inst));
        let mut serial = self.scalar(&body.insts, slopes.as_ref());
        serial.cycles = trips * (serial.cycles + LOOP_STEP).max(chain(self.function, inst, 5.0));
        let mut plan = serial;
        if inst.op.is_for() && self.free.contains(&body.params[0]) {
            let known = self.function.trips(inst).or(is_irregular.then_some(IRREGULAR_TRIPS as u64));
            let mut along = self.across(body, body.params[0], &body.params[1..], known, inst.span);
            along.cycles = trips * along.cycles + VECTOR_START + FOLD * inst.results.len() as f32;
            if along.cycles < plan.cycles {
                plan = along;
            }
        }
        plan.cycles += if is_irregular { MISPREDICTION } else { 0.0 };
        plan
    }
}
