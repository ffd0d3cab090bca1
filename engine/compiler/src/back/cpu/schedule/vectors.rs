//! What a loop costs with its iterations across the lanes of vectors, and how many lanes serve it best.

use super::cost::{self, ATOMIC, FAR, LOOP_STEP, UPDATE};
use super::patterns::{self, Pattern};
use super::{Model, Plan, PlannedAccess, VectorLoop};
use crate::Span;
use crate::analysis::Slopes;
use crate::back::cpu::MOST_LANES;
use crate::back::cpu::lane::CLOSE;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

pub(super) const MOST_ROWS: u32 = 8;
/// Each loop that leaves a vector cuts it in two, and each part repeats the arithmetic before it.
pub(super) const MOST_APART: usize = 8;
const FEWEST_LANES: u32 = 4;
/// Each lane of a transposed access is a stream of its own, and the processor follows only so many.
const MOST_STREAMS: u32 = 16;
/// How many more trips lanes make together than alone, since they wait for the longest.
const DIVERGENCE: f32 = 1.6;
/// The latency of a gather.
const GATHER: f32 = 30.0;
/// The instructions up to which a body is repeated for a further register.
const LONGEST_BODY: usize = 1600;
/// More runs than this would not fit in the cache of instructions, and take long to compile.
const MOST_RUNS: usize = 64;
/// The bytes that the lanes' copies of local arrays may take.
const LOCAL_BYTES: u32 = 1 << 20;
/// Rows of more elements than this are not fetched ahead as one stream.
const LONG_ROW: i64 = 2 * MOST_LANES as i64;
/// How many accesses before and after one are searched for its neighbour in memory.
const NEIGHBOURHOOD: usize = 8;

/// A width that the lane IR can have, and that a loop of so many iterations can fill.
pub(super) fn fitting(width: u32, extent: Option<u64>) -> u32 {
    let useful = extent.map_or(MOST_LANES, |extent| extent.clamp(1, MOST_LANES.into()) as u32);
    (1 << width.max(1).ilog2()).min(useful.next_power_of_two()).clamp(FEWEST_LANES, MOST_LANES)
}

impl Model<'_> {
    /// The plan for one iteration of `body`, whose `index` runs across the lanes.
    pub(super) fn across(
        &self,
        body: &Region,
        index: Value,
        carried: &[Value],
        extent: Option<u64>,
        span: Span,
    ) -> Plan {
        let mut walk = Walk::new(self, Slopes::along(self.function, body, index, carried));
        let cycles = walk.region(body, 1.0, None, |_| true).iter().sum();
        walk.finish(cycles, index, Vec::new(), extent, span)
    }

    /// As `across`, less the loops with these counters.
    pub(super) fn across_without(
        &self,
        body: &Region,
        index: Value,
        apart: Vec<Value>,
        extent: Option<u64>,
        span: Span,
    ) -> Plan {
        let mut walk = Walk::new(self, Slopes::along(self.function, body, index, &[]));
        let stays = |inst: &Inst| !inst.op.is_for() || !apart.contains(&inst.regions[0].params[0]);
        let cycles = walk.region(body, 1.0, None, stays).iter().sum();
        walk.finish(cycles, index, apart, extent, span)
    }

    /// What each instruction of the body adds to the cycles of one iteration.
    pub(super) fn shares_across(&self, body: &Region, index: Value) -> Vec<f32> {
        let mut walk = Walk::new(self, Slopes::along(self.function, body, index, &[]));
        walk.region(body, 1.0, None, |_| true).iter().map(|cycles| cycles / walk.lanes).collect()
    }
}

/// The innermost loop in which most of the time goes.
struct Hottest {
    cycles: f32,
    width: u32,
}

/// Prices code for as many iterations as a register has lanes of 32 bits.
struct Walk<'w> {
    model: &'w Model<'w>,
    slopes: Slopes,
    lanes: f32,
    copied: FxHashMap<*const Inst, Pattern>,
    copying_loops: usize,
    accesses: Vec<PlannedAccess>,
    hottest: Option<Hottest>,
    /// The instructions so far, for one register.
    size: usize,
    runs: usize,
    /// The accesses so far whose vectors lie far from those of the last trip.
    far_vectors: usize,
    has_wide_values: bool,
    local_bytes: u32,
}

impl<'w> Walk<'w> {
    fn new(model: &'w Model, slopes: Slopes) -> Self {
        Self {
            model,
            slopes,
            lanes: model.target.lanes() as f32,
            copied: FxHashMap::default(),
            copying_loops: 0,
            accesses: Vec::new(),
            hottest: None,
            size: 0,
            runs: 0,
            far_vectors: 0,
            has_wide_values: false,
            local_bytes: 0,
        }
    }

    fn finish(self, cycles: f32, counter: Value, apart: Vec<Value>, extent: Option<u64>, span: Span) -> Plan {
        let target = self.model.target;
        // Without a loop, the next vector overlaps this one anyway, and a few registers are enough to spare branches.
        let straight = target.lanes() * if self.has_wide_values { 2 } else { 4 };
        let wanted = self.hottest.as_ref().map_or(straight, |hottest| hottest.width);
        let short_enough = target.lanes() * (LONGEST_BODY / self.size.max(1)).clamp(1, 16) as u32;
        let chosen = self.model.choices.vectors.map_or(wanted.min(short_enough), |vectors| vectors * target.lanes());
        let width = fitting(chosen.min(LOCAL_BYTES / self.local_bytes.max(1)), extent);
        // Where a vector runs for long, its edges and its tail should not wait on a single register.
        let masked_width = if self.hottest.is_some() { width } else { width.min(target.lanes()) };
        let unused = extent.map_or(1.0, |extent| {
            let extent = extent.max(1) as f32;
            (extent / self.lanes).ceil() * self.lanes / extent
        });
        let vector = VectorLoop { counter, span, width, masked_width, apart, accesses: self.accesses };
        Plan { cycles: unused * cycles / self.lanes, vectors: vec![vector] }
    }

    /// The cycles of each instruction that `stays`. The region runs `weight` times, and `around` are the slopes along
    /// the innermost loop.
    fn region(
        &mut self,
        region: &Region,
        weight: f32,
        around: Option<&Slopes>,
        stays: impl Fn(&Inst) -> bool,
    ) -> Vec<f32> {
        let accesses: Vec<_> = region.insts.iter().filter(|inst| inst.op.access().is_some()).collect();
        let mut passed = 0;
        let price = |inst: &Inst| {
            self.size += cost::instructions(inst);
            let nearby = &accesses[passed - NEIGHBOURHOOD.min(passed)..accesses.len().min(passed + NEIGHBOURHOOD + 1)];
            passed += usize::from(inst.op.access().is_some());
            match inst.op {
                _ if !stays(inst) => 0.0,
                Op::Calc(calc) => self.calc(inst, calc),
                Op::Load(memory, ty) | Op::Store(memory, ty) => self.access(inst, memory, ty, nearby, around),
                // Each operand is taken out of its vector, through the frame.
                Op::Update(..) => self.lanes * (UPDATE + inst.args.len() as f32),
                Op::Atomic(..) => self.lanes * (ATOMIC + 2.0),
                Op::If => {
                    let share = if self.slopes.diverges(inst) { 1.0 } else { 0.5 };
                    let arms = inst.regions.iter().flat_map(|arm| self.region(arm, weight * share, around, every));
                    1.0 + share * arms.sum::<f32>()
                }
                Op::For(_) | Op::Loop => self.looping(inst, weight),
                Op::Declare(memory) => {
                    self.local_bytes = self.local_bytes.saturating_add(self.model.function.memory(memory).bytes);
                    0.0
                }
                _ => 0.7,
            }
        };
        region.insts.iter().map(price).collect()
    }

    fn calc(&mut self, inst: &Inst, calc: Calc) -> f32 {
        let function = self.model.function;
        let scalar = cost::throughput(function, inst, calc);
        if self.slopes.get(inst.results[0]).is_some() {
            // It is done once for all registers, if not before the loop.
            return scalar.min(0.3) / 2.0;
        }
        let is_wide = inst.args.iter().chain(&inst.results).any(|value| function.ty(*value).size() == 8);
        self.has_wide_values |= is_wide;
        let is_lane_by_lane = matches!(calc, Div | Rem)
            && function.ty(inst.results[0]).is_integer()
            && (is_wide || function.constant(inst.args[1]).is_none() && !self.model.target.takes_any_width());
        match (is_lane_by_lane, is_wide) {
            (true, _) => (scalar + 1.0) * self.lanes,
            (false, true) => 2.0 * scalar,
            (false, false) => scalar,
        }
    }

    fn pattern(&mut self, inst: &Inst, memory: Memory, ty: Type, nearby: &[&Inst]) -> Pattern {
        let Model { function, polynomials, .. } = self.model;
        let slope = self.slopes.get(inst.args[0]);
        if self.slopes.is_private(memory) {
            return if slope == Some(0) { Pattern::Consecutive } else { Pattern::Scattered };
        }
        let has_neighbour = || {
            let index = polynomials.get(function, inst.args[0]);
            let distance = |other: &Inst| polynomials.get(function, other.args[0]).distance_from(&index);
            nearby.iter().any(|other| other.op == inst.op && matches!(distance(other), Some(-1 | 1)))
        };
        let is_load = inst.op.written().is_none();
        match (self.copied.get(&std::ptr::from_ref(inst)), slope) {
            (Some(pattern), _) => *pattern,
            (_, Some(0)) => Pattern::Same,
            (_, Some(1)) => Pattern::Consecutive,
            (_, Some(slope)) if slope.abs() <= CLOSE.into() && (is_load || has_neighbour()) => Pattern::Interleaved,
            _ if ty.size() >= 4 && self.runs < MOST_RUNS && has_neighbour() => {
                self.runs += 1;
                Pattern::Run
            }
            _ => Pattern::Scattered,
        }
    }

    fn access(&mut self, inst: &Inst, memory: Memory, ty: Type, nearby: &[&Inst], around: Option<&Slopes>) -> f32 {
        let pattern = self.pattern(inst, memory, ty, nearby);
        self.accesses.push(PlannedAccess { span: inst.span, memory, pattern });
        let index = inst.args[0];
        let is_store = inst.op.written().is_some();
        let registers = (ty.size() as f32 / 4.0).max(1.0);
        // A stride that is known only at run time is taken to be long. Indices from data are often close together.
        let is_far = |slopes: &Slopes| !patterns::is_near(slopes.get(index), ty) && !self.model.from_data.varies(index);
        let far = if around.is_some_and(is_far) { FAR } else { 0.0 };
        let leaves_row = |slopes: &Slopes| slopes.get(index).is_none_or(|slope| slope.abs() > LONG_ROW);
        self.far_vectors += usize::from(pattern == Pattern::Consecutive && far > 0.0 && around.is_some_and(leaves_row));
        let cycles = match pattern {
            Pattern::Same => 0.25,
            Pattern::Packed => 0.5 * registers,
            Pattern::Consecutive => (0.5 + far) * registers,
            Pattern::Interleaved => (1.5 + far) * registers,
            Pattern::Transposed => registers * if is_store { 4.0 } else { 2.0 },
            Pattern::Run => self.lanes * 0.4 * registers,
            Pattern::Scattered => {
                let is_walked = around.is_some_and(|slopes| !is_far(slopes));
                let misses = if is_far(&self.slopes) && !is_walked { FAR } else { 0.0 };
                self.lanes * (misses + if is_store { 1.3 } else { 1.0 })
            }
        };
        if matches!(pattern, Pattern::Run | Pattern::Scattered) {
            self.size += 2 * self.lanes as usize;
        }
        // A load that the innermost loop does not move is made before it.
        if !is_store && around.is_some_and(|slopes| !slopes.varies(index)) { cycles.min(0.5) } else { cycles }
    }

    /// Returns whether the loop transposes.
    fn note_copies(&mut self, looping: &Inst) -> bool {
        if self.copying_loops >= patterns::MOST_COPYING_LOOPS {
            return false;
        }
        let body = &looping.regions[0];
        for panel in patterns::packable(self.model.function, &self.slopes, looping, None) {
            let inner = &body.insts[panel.looping].regions[0];
            self.copied.extend(panel.loads.iter().map(|at| (std::ptr::from_ref(&inner.insts[*at]), Pattern::Packed)));
        }
        let positions = patterns::transposable(self.model.function, &self.slopes, looping);
        self.copying_loops += usize::from(!positions.is_empty());
        let mut transposes = false;
        for position in positions {
            transposes |=
                *self.copied.entry(&body.insts[position]).or_insert(Pattern::Transposed) == Pattern::Transposed;
        }
        transposes
    }

    /// The lanes for an inner loop. `hiding` many would hide the wait for its last trip, if they fit in the registers.
    fn width_for(&self, looping: &Inst, hiding: u32, diverges: bool) -> u32 {
        let Model { function, target, .. } = *self.model;
        let is_vector = |value: &Value| self.slopes.get(*value).is_none();
        let bytes = |value: Value| function.ty(value).size().max(4);
        let carried: Vec<_> = looping.carried().map(|carried| carried.param).filter(is_vector).map(bytes).collect();
        let inputs = looping.inputs().into_iter().filter(|input| is_vector(input) && !looping.args.contains(input));
        let read: u32 = inputs.map(bytes).sum();
        let kept = carried.iter().sum::<u32>().max(4) + if diverges { 8 } else { 0 };
        let one_register = target.vector_bytes / carried.iter().copied().max().unwrap_or(4);
        let all_bytes = target.registers * target.vector_bytes;

        let has = |test: fn(Calc) -> bool| looping.any(&|inst| matches!(inst.op, Op::Calc(calc) if test(calc)));
        let is_crowded = 2 * one_register * (kept + read) > all_bytes / 2;
        let fewest_registers = match (has(|calc| matches!(calc, Math(_))), has(|calc| calc == Sqrt)) {
            // Its chain is too long for the processor to see past, to the next trip.
            (true, _) => 4,
            // The divider sets the pace, so a second register would only be spilled.
            (false, true) if is_crowded => 1,
            _ => 2,
        };
        // LLVM takes what the loop only reads from memory, at no cost.
        let fitting = 3 * all_bytes / 4 / if target.takes_any_width() { kept } else { kept + read };
        let most = (1 << fitting.max(one_register).ilog2()).min(8 * one_register);
        hiding.next_power_of_two().max(fewest_registers * one_register).min(most)
    }

    fn looping(&mut self, inst: &Inst, weight: f32) -> f32 {
        let function = self.model.function;
        let body = &inst.regions[0];
        let transposes = self.note_copies(inst);
        let diverges = self.slopes.diverges(inst);
        let trips =
            self.model.trips(inst, self.model.has_irregular_trips(inst)) * if diverges { DIVERGENCE } else { 1.0 };
        let along = inst.op.is_for().then(|| Slopes::of_loop(function, inst));
        let far_before = self.far_vectors;
        let work: f32 = self.region(body, weight * trips, along.as_ref(), every).iter().sum();
        // Under a mask, every index is first made safe.
        let work = LOOP_STEP / 2.0 + if diverges { 1.25 * work + 1.0 + inst.results.len() as f32 } else { work };

        let chain = cost::chain(function, inst, GATHER);
        // The processor fetches ahead only along a row, so a trip that goes to a new one should take much of it.
        let is_far = self.far_vectors > far_before;
        let hiding = if is_far { MOST_LANES } else { (1.5 * chain / work * self.lanes).ceil() as u32 };
        let width = self.width_for(inst, hiding, diverges).min(if transposes { MOST_STREAMS } else { MOST_LANES });
        let cycles = trips * work.max(chain * self.lanes / width as f32);
        let is_innermost = !body.any(&|inner| inner.op.is_loop());
        if is_innermost && self.hottest.as_ref().is_none_or(|hottest| hottest.cycles < weight * cycles) {
            self.hottest = Some(Hottest { cycles: weight * cycles, width });
        }
        cycles
    }
}

fn every(_: &Inst) -> bool {
    true
}
