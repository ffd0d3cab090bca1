//! What must be computed again, and what copied beforehand, for the way back through some code.

use super::launches::Special;
use crate::derivatives::activity::Activity;
use crate::derivatives::prepare::rewrite;
use crate::derivatives::rules::{self, Partial};
use crate::derivatives::{changed_by, made_in};
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub type Memories = BTreeSet<Memory>;

pub struct Needs {
    pub activity: Activity,
    /// For each result that carries a derivative, the values that its partial derivatives are made of.
    operands: FxHashMap<Value, Values>,
    /// The launches that need more than a sweep of each iteration, by their indices.
    pub specials: FxHashMap<Value, Special>,
    /// The loads that are to come from a tape, with that and their place on it.
    pub taped: FxHashMap<Value, (Memory, Value)>,
    /// Whether the code that is written will be differentiated in its turn.
    is_nested: bool,
}

/// The part of some code that is to run.
#[derive(Default)]
pub struct Plan {
    pub kept: FxHashSet<*const Inst>,
    /// Whether it is the code's first run, which keeps all of it.
    pub is_whole: bool,
    /// The values that it uses, and of those the ones that the way back does.
    values: FxHashSet<Value>,
    pub for_way_back: FxHashSet<Value>,
    /// The memories whose contents matter, at the point that the search has come back to. In the end that is the start.
    pub live: Memories,
    pub written: Memories,
    /// For each loop, the memories of which its way back needs a copy of its own.
    pub snapshots: FxHashMap<*const Inst, Vec<Snapshot>>,
    /// Those of all loops, at any depth.
    pub copied: Memories,
    /// Whether an access with a computed index follows, which a check may be there to guard.
    has_access_ahead: bool,
}

#[derive(Clone, Copy)]
pub struct Snapshot {
    pub memory: Memory,
    /// If not, the loop only needs somewhere to write.
    pub needs_contents: bool,
}

/// For the way back through a whole loop.
#[derive(Default)]
pub struct LoopNeeds {
    values: FxHashSet<Value>,
    /// What it reads of the memories as they were before the loop, and the older memories that it writes.
    reads: Memories,
    pub writes: Memories,
    pub copied: Memories,
    /// What one trip hands to the next and the way back needs, and the part of a trip that computes that.
    pub state: Memories,
    pub advance: Plan,
    /// Whether its trips only add to the adjoints from outside, so that they can be swept in any order.
    pub commutes: bool,
}

/// Gives each `Loop` with a derivative its test at its end, and a count of its trips just after it.
pub fn count_trips(b: &mut Builder, code: &mut Region, activity: &Activity) {
    rewrite(b, code, |b, mut inst| {
        if inst.op != Op::Loop || !activity.involves(&inst) {
            return b.push(inst);
        }
        let zero = b.int(Type::U64, 0);
        let trips = b.variable("trips", zero);
        b.rebuild_regions(&mut inst, |b, mut insts| {
            let rest = insts.split_off(insts.iter().position(|inner| inner.op == Op::While).map_or(0, |exit| exit + 1));
            let exit = insts.pop().expect("every loop has an exit");
            insts.into_iter().for_each(|inner| b.push(inner));
            b.when(exit.args[0], |b| rest.into_iter().for_each(|inner| b.push(inner)));
            let made = b.get(trips, Type::U64);
            let made = b.calc_int(Add, made, 1);
            b.set(trips, made);
            b.push(exit);
        });
        b.push(inst);
        b.get(trips, Type::U64);
    });
}

/// The count that `count_trips` has put after the `Loop` at this position.
pub fn trips_after(insts: &[Inst], position: usize) -> Value {
    insts[position + 1].results[0]
}

/// The body of a loop, without the test that `count_trips` has put at its end.
pub fn trip_of(looping: &Inst) -> &[Inst] {
    let insts = &looping.regions[0].insts;
    &insts[..insts.len() - usize::from(looping.op == Op::Loop)]
}

impl Needs {
    pub fn new(b: &mut Builder, code: &Region, activity: Activity, is_nested: bool) -> Self {
        let (operands, specials, taped) = Default::default();
        let mut needs = Self { activity, operands, specials, taped, is_nested };
        code.walk(&mut |inst| {
            if matches!(inst.op, Op::Calc(_) | Op::Derived) && needs.activity.touches(inst) {
                let operands = needs.operands_of(b, inst);
                needs.operands.insert(inst.results[0], operands);
            }
        });
        needs
    }

    /// Writes the partial derivatives aside, to see what they use.
    fn operands_of(&self, b: &mut Builder, inst: &Inst) -> Values {
        b.open();
        let factor = |position| match rules::partial(b, &inst.op, &inst.args, inst.results[0], position) {
            Partial::Times(value) | Partial::When(value) => value,
        };
        let mut used: Values = self.varying_arguments(inst).into_iter().map(factor).collect();
        used.extend(b.close(&[], &[]).insts.into_iter().flat_map(|inner| inner.args));
        used.retain(|value| inst.args.contains(value) || inst.results.contains(value));
        used
    }

    pub fn varying_arguments(&self, inst: &Inst) -> Vec<usize> {
        let varies =
            |position: &usize| rules::passes_on(&inst.op, *position) && self.activity.carries(inst.args[*position]);
        (0..inst.args.len()).filter(varies).collect()
    }

    pub fn special(&self, looping: &Inst) -> Option<&Special> {
        self.specials.get(looping.regions[0].params.first()?)
    }

    /// Whether the way back has anything to do at this position. It has not where a new array is filled with constants.
    pub fn is_reversed(&self, insts: &[Inst], position: usize) -> bool {
        let inst = &insts[position];
        let fills = |array: Memory| {
            let does_more = |inner: &Inst| {
                inner.args.iter().any(|arg| self.activity.carries(*arg))
                    || changed_by(&inner.op).any(|other| other != array)
            };
            !inst.any(&does_more)
        };
        let before = position.checked_sub(1).map(|before| &insts[before].op);
        self.activity.involves(inst) && !matches!(before, Some(Op::Allocate(array, _)) if fills(*array))
    }

    pub fn of_whole(&self, function: &Function, insts: &[Inst]) -> Plan {
        let mut plan = Plan { is_whole: true, ..Plan::default() };
        self.search(function, insts, &mut plan, true);
        plan
    }

    pub fn of_trip(&self, function: &Function, insts: &[Inst]) -> Plan {
        let mut plan = Plan::default();
        self.search(function, insts, &mut plan, true);
        plan
    }

    /// The part of some code that gives these memories their contents.
    pub fn of_contents(&self, function: &Function, insts: &[Inst], live: Memories) -> Plan {
        let mut plan = Plan { live, ..Plan::default() };
        self.search(function, insts, &mut plan, false);
        plan
    }

    pub fn of_loop(&self, function: &Function, looping: &Inst) -> LoopNeeds {
        let body = &looping.regions[0];
        let own = made_in(body);
        let mut changed = Memories::new();
        body.walk(&mut |inst| changed.extend(changed_by(&inst.op).filter(|memory| !own.contains(memory))));
        if self.special(looping).is_some() {
            let mut reads = Memories::new();
            body.walk(&mut |inst| reads.extend(inst.op.read().filter(|memory| !own.contains(memory))));
            let values = looping.inputs().into_iter().collect();
            return LoopNeeds { values, writes: &reads & &changed, reads, ..LoopNeeds::default() };
        }
        let trip = self.of_trip(function, trip_of(looping));
        let mut reads = trip.live;
        let mut advance = Plan::default();
        let is_serial = !matches!(looping.op, Op::Parallel(..));
        while is_serial && !reads.is_disjoint(&changed) {
            advance = self.of_contents(function, trip_of(looping), reads.clone());
            if advance.live.is_subset(&reads) {
                break;
            }
            reads.extend(&advance.live);
        }
        let overwrites = |inst: &Inst| {
            let is_sum = matches!(inst.op, Op::Update(..) | Op::Atomic(..));
            !is_sum && self.activity.touches(inst) && inst.op.memories().any(|memory| changed.contains(&memory))
        };
        LoopNeeds {
            values: trip.values.into_iter().chain(advance.values.iter().copied()).chain(looping.args.clone()).collect(),
            writes: &(&trip.written | &advance.written) & &changed,
            copied: trip.copied.into_iter().filter(|memory| !own.contains(memory)).collect(),
            state: if is_serial { &reads & &changed } else { Memories::new() },
            commutes: !body.any(&overwrites),
            reads,
            advance,
        }
    }

    /// Goes backward through the code. Returns whether any of it is kept or reversed.
    fn search(&self, function: &Function, insts: &[Inst], plan: &mut Plan, sweeps: bool) -> bool {
        let is_reversed = |position| sweeps && self.is_reversed(insts, position);
        for position in (0..insts.len()).filter(|position| insts[*position].op == Op::Loop && is_reversed(*position)) {
            plan.use_on_way_back([trips_after(insts, position)]);
        }
        let mut matters = false;
        for (position, inst) in insts.iter().enumerate().rev() {
            let is_reversed = is_reversed(position);
            let is_kept = match inst.op {
                Op::If => self.branch(function, inst, plan, sweeps),
                _ if inst.op.is_loop() => self.looping(function, inst, plan, is_reversed),
                _ => self.operation(function, inst, plan, is_reversed),
            };
            if is_kept {
                plan.kept.insert(inst);
            }
            matters |= is_kept || is_reversed;
        }
        matters
    }

    fn branch(&self, function: &Function, inst: &Inst, plan: &mut Plan, sweeps: bool) -> bool {
        let live_after = plan.live.clone();
        let mut matters = self.search(function, &inst.regions[0].insts, plan, sweeps);
        let live_in_first = std::mem::replace(&mut plan.live, live_after);
        matters |= self.search(function, &inst.regions[1].insts, plan, sweeps);
        plan.live.extend(live_in_first);
        if sweeps && self.activity.involves(inst) {
            plan.use_on_way_back(inst.args.clone());
        } else if matters || plan.is_whole {
            plan.values.extend(&inst.args);
        }
        matters || plan.is_whole
    }

    fn looping(&self, function: &Function, looping: &Inst, plan: &mut Plan, is_reversed: bool) -> bool {
        let body = &looping.regions[0].insts;
        let is_kept =
            plan.is_whole || looping.any(&|inst| changed_by(&inst.op).any(|memory| plan.live.contains(&memory)));
        if is_kept {
            plan.values.extend(&looping.args);
            plan.has_access_ahead |= looping.any(&|inst| has_computed_index(function, inst));
            loop {
                let live_after = plan.live.clone();
                self.search(function, body, plan, false);
                plan.live.extend(&live_after);
                if plan.live == live_after || plan.is_whole {
                    break;
                }
            }
        }
        if is_reversed {
            let needs = self.of_loop(function, looping);
            let is_copied = |memory: &&Memory| needs.writes.contains(memory) || plan.written.contains(memory);
            let snapshot = |memory: &Memory| Snapshot { memory: *memory, needs_contents: needs.reads.contains(memory) };
            let snapshots: Vec<_> = needs.reads.union(&needs.writes).filter(is_copied).map(snapshot).collect();
            plan.copied.extend(snapshots.iter().map(|snapshot| snapshot.memory).chain(needs.copied));
            plan.snapshots.insert(looping, snapshots);
            plan.live.extend(needs.reads);
            let inside = looping.regions[0].all_definitions();
            plan.use_on_way_back(needs.values.into_iter().filter(|value| !inside.contains(value)));
            plan.has_access_ahead = true;
        }
        is_kept
    }

    fn operation(&self, function: &Function, inst: &Inst, plan: &mut Plan, is_reversed: bool) -> bool {
        if is_reversed {
            match inst.op {
                Op::Calc(_) | Op::Derived => plan.use_on_way_back(self.operands[&inst.results[0]].clone()),
                _ => plan.use_on_way_back(inst.args.first().copied()),
            }
        }
        let is_kept = plan.is_whole
            || inst.results.iter().any(|result| plan.values.contains(result))
            || changed_by(&inst.op).any(|memory| plan.live.contains(&memory))
            || inst.op == Op::While
            // After a fault a GPU goes on to the next launch, so each must guard its own accesses.
            || matches!(inst.op, Op::Check(_)) && plan.has_access_ahead;
        plan.has_access_ahead |= (is_kept || is_reversed) && has_computed_index(function, inst);
        match inst.op {
            Op::Declare(memory) | Op::Allocate(memory, _) => _ = plan.live.remove(&memory),
            _ if !is_kept => {}
            Op::Store(memory, ty) if function.memory(memory).bytes == ty.size() => _ = plan.live.remove(&memory),
            Op::Swap(first, second) => plan.live.extend([first, second]),
            Op::Load(..) if let Some((_, place)) = self.taped.get(&inst.results[0]) => {
                plan.values.insert(*place);
                return true;
            }
            _ => plan.live.extend(inst.op.read()),
        }
        if is_kept {
            plan.written.extend(changed_by(&inst.op));
            let count = if inst.op == Op::Derived && !self.is_nested { 1 } else { inst.args.len() };
            plan.values.extend(&inst.args[..count]);
        }
        is_kept
    }

    pub fn is_nested(&self) -> bool {
        self.is_nested
    }
}

impl Plan {
    fn use_on_way_back(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.values.insert(value);
            self.for_way_back.insert(value);
        }
    }

    pub fn keeps(&self, inst: &Inst) -> bool {
        self.is_whole || self.kept.contains(&std::ptr::from_ref(inst))
    }

    pub fn uses(&self, value: Value) -> bool {
        self.values.contains(&value)
    }
}

fn has_computed_index(function: &Function, inst: &Inst) -> bool {
    inst.op
        .access()
        .is_some_and(|(memory, _)| function.constant(inst.args[0]).is_none() || function.memory(memory).bytes == 0)
}
