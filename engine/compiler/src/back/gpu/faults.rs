//! Checks on a GPU. A thread that fails one notes it and runs on, since it may not return past a barrier; but its
//! loops end, and at its end it reports the first fault that it noted. Later launches are queued already, so one that
//! might run long on bad data, or that prints, first looks whether the run has failed.

use super::threads::{broadcast, builtin};
use crate::analysis::Ranges;
use crate::back::log::words_of;
use crate::ir::{Calc::*, *};
use crate::{Buffer, passes, status};
use rustc_hash::FxHashMap;

/// A loop of at most so many trips ends soon enough after a fault, and need not look out for one.
const SHORT_LOOP: i128 = 1 << 16;
/// A thread that makes no more trips in all is well within any driver's cap.
const UNCAPPED_TRIPS: i128 = 1 << 15;

#[derive(Clone, Copy)]
pub struct Hazards {
    /// An index out of bounds reaches other memory.
    pub unguarded_memory: bool,
    /// The driver silently ends loops after some number of iterations.
    pub capped_loops: bool,
    /// A thread can end anywhere, which is cheaper where no other waits for it. Code that is not run costs little, so
    /// elsewhere too it reports a fault on the spot.
    pub may_exit: bool,
}

pub fn lower(function: &mut Function, hazards: Hazards) {
    let loops = Loops::of(function);
    let may_be_cut = hazards.capped_loops && loops.trips_in(function, &function.body) > UNCAPPED_TRIPS;
    // Where loops are cut short, even short ones may be, and that would be reported in the place of the fault.
    let may_last = |inst: &Inst| is_written_loop(inst) && (may_be_cut || !loops.is_short(inst));
    let prints =
        |inst: &Inst| inst.op.memories().any(|memory| function.memory(memory).space == Space::Buffer(Buffer::STATUS));
    let must_not_follow_fault = function.body.any(&|inst| may_last(inst) || prints(inst));
    lower_checks(function, Hazards { capped_loops: may_be_cut, ..hazards }, &loops);
    if must_not_follow_fault {
        skip_after_fault(function);
    }
}

/// The most trips of each loop that ends whatever its data, by the first parameter of its region.
struct Loops(FxHashMap<Value, i128>);

impl Loops {
    fn of(function: &Function) -> Self {
        let has_loops = function.body.any(&|inst| inst.op.is_loop());
        Self(if has_loops { Ranges::most_trips(&function.without_checks()) } else { FxHashMap::default() })
    }

    fn trips(&self, looping: &Inst) -> i128 {
        looping.regions[0].params.first().and_then(|name| self.0.get(name)).copied().unwrap_or(i128::MAX)
    }

    fn is_short(&self, looping: &Inst) -> bool {
        self.trips(looping) <= SHORT_LOOP
    }

    /// The most that one run of a region makes, in all its loops together.
    fn trips_in(&self, function: &Function, region: &Region) -> i128 {
        let of = |inst: &Inst| {
            let inside = inst.regions.iter().map(|inner| self.trips_in(function, inner)).fold(0, i128::saturating_add);
            match inst.op {
                // A driver also counts the test that ends a loop.
                Op::For(_) | Op::Loop => self.trips(inst).saturating_add(1).saturating_mul(inside.saturating_add(1)),
                _ if hides_a_loop(function, inst) => i128::MAX,
                _ => inside,
            }
        };
        region.insts.iter().map(of).fold(0, i128::saturating_add)
    }
}

/// The scheduler's own loops, which have no place in the source, always end.
fn is_written_loop(inst: &Inst) -> bool {
    inst.op.is_loop() && !inst.span.is_empty()
}

fn skip_after_fault(function: &mut Function) {
    let must_agree = function.body.any(&involves_workgroup);
    function.rebuild(|b, insts| {
        let site = if must_agree { broadcast(b, Type::U32, failed_site) } else { failed_site(b) };
        let is_sound = b.calc_int(Eq, site, 0);
        b.when(is_sound, |b| b.extend(insts));
    });
}

/// Zero, unless some thread has reported a fault.
fn failed_site(b: &mut Builder) -> Value {
    let status = b.buffer("status", Buffer::STATUS);
    let index = b.word(status::FAULT);
    b.atomic(status, Atomic::Load, &[index])
}

fn lower_checks(function: &mut Function, hazards: Hazards, loops: &Loops) {
    if hazards.may_exit && !function.body.any(&involves_workgroup) {
        return function.rewrite(exit_on_fault);
    }
    let mut words = None;
    function.body.walk(&mut |inst| {
        if let Op::Check(_) = inst.op {
            words = words.max(Some(inst.args[1..].iter().map(|arg| status::words(function.ty(*arg))).sum::<u32>()));
        }
    });
    function.rebuild(|b, insts| {
        match words {
            Some(words) => {
                let words = if hazards.may_exit { 0 } else { words };
                let note = b.declare("fault", Space::Local, 4 * (1 + words));
                let zero = b.word(0);
                b.set(note, zero);
                let mut faults = Faults { note, words, hazards, loops, possible: false, alarm: None };
                let code = b.region(&[], |b| faults.visit(b, insts));
                b.span = crate::Span::default();
                faults.alarm.into_iter().for_each(|alarm| clear(b, alarm));
                code.insts.into_iter().for_each(|inst| b.push(inst));
                if !hazards.may_exit {
                    faults.report(b);
                }
            }
            None => b.extend(insts),
        }
        if hazards.capped_loops {
            detect_cut_loops(b);
        }
    });
}

/// An atomic may become a loop of retries, and some routines have loops.
fn hides_a_loop(function: &Function, inst: &Inst) -> bool {
    let is_wide = inst.args.iter().chain(&inst.results).any(|value| function.ty(*value).size() == 8);
    is_wide || matches!(inst.op, Op::Atomic(..) | Op::Calc(Math(_) | Rem | Fma))
}

fn involves_workgroup(inst: &Inst) -> bool {
    matches!(inst.op, Op::Barrier(_) | Op::Broadcast(..) | Op::ShuffleXor | Op::MultiplyMatrices(_))
}

fn exit_on_fault(b: &mut Builder, inst: Inst) {
    let Op::Check(Check { site, .. }) = inst.op else { return b.push(inst) };
    let fails = b.calc(Not, [inst.args[0]]);
    let code = b.word(site + 1);
    b.when(fails, |b| {
        report(b, code, |b| words_of(b, &inst.args[1..]));
        b.effect(Op::Exit, &[]);
    });
}

/// Only the first thread to report writes its values.
fn report(b: &mut Builder, code: Value, words: impl FnOnce(&mut Builder) -> Vec<Value>) {
    let status = b.buffer("status", Buffer::STATUS);
    let args = [b.word(status::FAULT), b.word(0), code];
    let previous = b.value(Op::Atomic(status, Type::U32, Atomic::CompareSwap), &args, Type::U32);
    let is_first = b.calc_int(Eq, previous, 0);
    b.when(is_first, |b| {
        for (position, word) in (status::FAULT_VALUES..).zip(words(b)) {
            let index = b.word(position);
            b.store(status, index, word);
        }
    });
}

struct Faults<'l> {
    /// Zero or one more than the site's number, then its values.
    note: Memory,
    words: u32,
    hazards: Hazards,
    loops: &'l Loops,
    /// Whether a check can have failed by this point.
    possible: bool,
    /// Nonzero once a thread of the workgroup has failed. Only loops with barriers need it.
    alarm: Option<Memory>,
}

fn clear(b: &mut Builder, alarm: Memory) {
    let zero = b.word(0);
    let lane = builtin(b, Builtin::Lane);
    let is_first = b.calc(Eq, [lane, zero]);
    b.when(is_first, |b| b.set(alarm, zero));
    b.effect(Op::Barrier(false), &[]);
}

impl Faults<'_> {
    fn is_sound(&self, b: &mut Builder) -> Value {
        let site = b.get(self.note, Type::U32);
        b.calc_int(Eq, site, 0)
    }

    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            self.possible |= inst.op.is_loop() && inst.any(&|inner| matches!(inner.op, Op::Check(_)));
            match inst.op {
                Op::Check(Check { site, .. }) => {
                    self.check(b, site, &inst.args);
                    continue;
                }
                Op::Load(..) | Op::Store(..) | Op::Atomic(..) if self.possible && self.hazards.unguarded_memory => {
                    if may_stray(b, &inst) {
                        let choices = [self.is_sound(b), inst.args[0], b.word(0)];
                        inst.args[0] = b.calc(Select, choices);
                    }
                }
                // A thread that has failed may differ from the others here, and must still meet them at the barriers.
                Op::If if self.possible && !inst.span.is_empty() && inst.any(&involves_workgroup) => {
                    let agreed = broadcast(b, Type::U32, |b| words_of(b, &inst.args)[0]);
                    inst.args[0] = b.calc_int(Ne, agreed, 0);
                    b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts));
                }
                _ => b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts)),
            }
            if self.possible && inst.op.is_loop() { self.stop_on_fault(b, inst) } else { b.push(inst) }
        }
    }

    fn check(&mut self, b: &mut Builder, site: u32, args: &[Value]) {
        let fails = [b.calc(Not, [args[0]]), self.is_sound(b)];
        let is_first_fault = b.calc(And, fails);
        b.when(is_first_fault, |b| {
            let code = b.word(site + 1);
            b.set(self.note, code);
            if self.hazards.may_exit {
                return report(b, code, |b| words_of(b, &args[1..]));
            }
            for (position, word) in (1..).zip(words_of(b, &args[1..])) {
                let index = b.word(position);
                b.store(self.note, index, word);
            }
        });
        self.possible = true;
    }

    fn stop_on_fault(&mut self, b: &mut Builder, mut inst: Inst) {
        let is_shared = inst.any(&involves_workgroup);
        if !is_written_loop(&inst) || self.loops.is_short(&inst) {
            return b.push(inst);
        }
        if inst.op.is_for() {
            inst = b.region(&[], |b| passes::as_loop(b, inst)).insts.remove(0);
        }
        b.rebuild_regions(&mut inst, |b, insts| {
            for mut inner in insts {
                if inner.op == Op::While {
                    let go_on = if is_shared { self.all_are_sound(b) } else { self.is_sound(b) };
                    inner.args[0] = b.calc(And, [inner.args[0], go_on]);
                }
                b.push(inner);
            }
        });
        b.push(inst);
    }

    /// The same in every thread of the workgroup.
    fn all_are_sound(&mut self, b: &mut Builder) -> Value {
        let alarm = *self.alarm.get_or_insert_with(|| b.new_memory("alarm", Space::Workgroup, 4));
        let [zero, one] = [0, 1].map(|number| b.word(number));
        let is_sound = self.is_sound(b);
        let has_failed = b.calc(Not, [is_sound]);
        b.when(has_failed, |b| b.set(alarm, one));
        let raised = b.value(Op::Broadcast(alarm, Type::U32), &[zero], Type::U32);
        b.calc(Eq, [raised, zero])
    }

    fn report(&self, b: &mut Builder) {
        let site = b.get(self.note, Type::U32);
        let has_failed = b.calc_int(Ne, site, 0);
        let noted = |b: &mut Builder, position| {
            let index = b.word(position);
            b.load(self.note, Type::U32, index)
        };
        b.when(has_failed, |b| report(b, site, |b| (1..=self.words).map(|position| noted(b, position)).collect()));
    }
}

/// Whether a failed check can have led an access out of its array.
fn may_stray(function: &Function, access: &Inst) -> bool {
    let Some(info) = access.op.access().map(|(memory, _)| function.memory(memory)) else { return false };
    match function.constant(access.args[0]) {
        Some(index) => index != 0 && info.bytes == 0,
        // The scheduler's own arrays, whose accesses have no place in the source, are indexed by the lane.
        None => info.space != Space::Workgroup || !access.span.is_empty(),
    }
}

/// Once the driver's allowance is spent, a last loop of three iterations falls short too.
fn detect_cut_loops(b: &mut Builder) {
    b.span = crate::Span::default();
    let zero = b.word(0);
    let three = b.word(3);
    let trips = b.variable("trips", zero);
    let end = b.calc(Opaque, [three]);
    b.count(zero, end, |b, index| {
        let made = b.calc_int(Add, index, 1);
        b.set(trips, made);
    });
    let made = b.get(trips, Type::U32);
    let fell_short = b.calc(Ne, [made, end]);
    // This outranks any fault, which a loop cut short may have caused.
    b.when(fell_short, |b| {
        let status = b.buffer("status", Buffer::STATUS);
        let index = b.word(status::FAULT);
        let code = b.word(status::LOOPS_CUT_SHORT);
        b.store(status, index, code);
    });
}
