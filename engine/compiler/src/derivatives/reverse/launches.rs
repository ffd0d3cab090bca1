//! The way back through a launch whose iterations share an array.
//!
//! An iteration cannot copy such an array for itself. So where one of its loops needs elements that it overwrites, the
//! launch is run once more, and each iteration records what it loads on a *tape*, which is as long as the longest needs.
//!
//! And where two iterations may store into one element, only the last must take its adjoint. The launch is then run
//! once more to *elect* an owner for each element.

use super::needs::{Memories, Needs};
use super::{Reverse, in_parallel_loop};
use crate::Diagnostic;
use crate::derivatives::arrays::{Context, is_buffer};
use crate::derivatives::ownership::Meetings;
use crate::derivatives::prepare::make_serial;
use crate::derivatives::{launches, made_in, rules, update};
use crate::ir::{Calc::*, *};

#[derive(Clone)]
pub struct Special {
    pub taped: Memories,
    pub contested: Vec<Floats>,
}

/// The floats of one type in a memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Floats {
    memory: Memory,
    ty: Type,
}

pub struct Election {
    floats: Floats,
    /// For each element, one more than the last iteration that writes it, or zero.
    owners: Memory,
    /// The adjoints that go to elements which the iteration does not own. They are added when the launch has ended.
    others: Memory,
    own_number: Option<Value>,
}

/// Makes the inner parallel loops serial whose way back could not be parallel, and notes the special launches.
pub fn arrange(b: &mut Builder, code: &mut Region, needs: &mut Needs, context: Context) -> Result<(), Diagnostic> {
    let span = b.span;
    let meetings = Meetings::of(b, code);
    let insts = std::mem::take(&mut code.insts);
    code.insts = b.region(&[], |b| Arranger { needs, meetings }.visit(b, insts, context == Context::Host)).insts;
    b.span = span;
    let copies_slice = (context != Context::Host).then(|| needs.of_whole(b, &code.insts).copied);
    copies_slice
        .into_iter()
        .flatten()
        .find(|memory| is_buffer(b, *memory))
        .map_or(Ok(()), |slice| Err(in_parallel_loop(b, slice)))
}

struct Arranger<'n> {
    needs: &'n mut Needs,
    meetings: Meetings,
}

impl Arranger<'_> {
    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>, is_host: bool) {
        let mut insts = insts.into_iter();
        while let Some(mut inst) = insts.next() {
            let is_parallel = matches!(inst.op, Op::Parallel(..));
            let is_launch = is_host && (is_parallel || inst.op.is_loop() && !launches(&inst));
            b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts, is_host && !is_launch));
            b.span = inst.span;
            if !(is_launch || is_parallel) || !self.needs.activity.involves(&inst) {
                b.push(inst);
            } else if !is_parallel {
                let count = if inst.op == Op::Loop { insts.next() } else { None };
                self.serial_launch(b, inst, count);
            } else if is_launch {
                self.parallel_launch(b, inst);
            } else if self.contested(&inst).is_empty() && self.needs.of_loop(b, &inst).copied.is_empty() {
                b.push(inst);
            } else {
                make_serial(b, &mut inst);
                b.push(inst);
            }
        }
    }

    fn contested(&self, parallel: &Inst) -> Vec<Floats> {
        let own = made_in(&parallel.regions[0]);
        let mut contested = Vec::new();
        parallel.walk(&mut |inst| {
            let Some((memory, ty)) = inst.op.access().filter(|_| self.needs.activity.touches(inst)) else { return };
            let floats = Floats { memory, ty };
            let is_plain = matches!(inst.op, Op::Load(..) | Op::Store(..));
            let is_mixed = |other: &Inst| other.op.written() == Some(memory) && self.needs.activity.touches(other);
            if is_plain && !own.contains(&memory) && self.meetings.may_meet(parallel, memory) && parallel.any(&is_mixed)
            {
                contested.extend((!contested.contains(&floats)).then_some(floats));
            }
        });
        contested
    }

    fn parallel_launch(&mut self, b: &mut Builder, mut launch: Inst) {
        let contested = self.contested(&launch);
        let mut taped = self.needs.of_loop(b, &launch).copied;
        if !taped.is_empty() {
            // An iteration has one place on its tape.
            let Op::Parallel(level, _) = &mut launch.op else { unreachable!("it is a launch") };
            *level = Level::Grid;
            launch.regions[0].walk_mut(&mut |inner| make_serial(b, inner));
            taped = self.needs.of_loop(b, &launch).copied;
        }
        if !taped.is_empty() || !contested.is_empty() {
            self.needs.specials.insert(launch.regions[0].params[0], Special { taped, contested });
        }
        b.push(launch);
    }

    /// One that needs a tape becomes the body of a loop of one trip, which stands for the launch.
    fn serial_launch(&mut self, b: &mut Builder, looping: Inst, count: Option<Inst>) {
        let needs = self.needs.of_loop(b, &looping);
        let taped: Memories =
            needs.writes.union(&needs.copied).copied().filter(|memory| is_buffer(b, *memory)).collect();
        let write = |b: &mut Builder| [looping].into_iter().chain(count).for_each(|inst| b.push(inst));
        if taped.is_empty() {
            return write(b);
        }
        let [zero, one] = [0, 1].map(|number| b.word(number));
        b.count(zero, one, |b, index| {
            self.needs.specials.insert(index, Special { taped, contested: Vec::new() });
            write(b);
        });
    }
}

impl Election {
    pub fn enter(&mut self, b: &mut Builder, iteration: Value) {
        self.own_number = Some(b.calc_int(Add, iteration, 1));
    }

    pub fn is_own(&self, b: &mut Builder, index: Value) -> Value {
        let owner = b.load(self.owners, Type::U32, index);
        b.calc(Eq, [owner, self.own_number.expect("an iteration has been entered")])
    }

    pub fn add(&self, b: &mut Builder, shadow: Memory, index: Value, term: Value) {
        let is_own = self.is_own(b, index);
        let ways = [shadow, self.others].map(|memory| b.region(&[], |b| update(b, memory, Add, index, &[term])));
        b.emit(Op::If, &[is_own], &[], ways.into());
    }
}

impl Reverse<'_, '_> {
    pub(super) fn election(&self, memory: Memory, ty: Type) -> Option<&Election> {
        self.elections.iter().find(|election| election.floats == Floats { memory, ty })
    }

    /// Runs just as much of a launch as gives some memories their contents, on copies of whatever else that writes.
    fn run_for(&mut self, b: &mut Builder, launch: Inst, wanted: Memories) {
        let own = made_in(&launch.regions[0]);
        let launch = [launch];
        let plan = self.needs.of_contents(b, &launch, wanted.clone());
        let spoiled = plan.written.iter().filter(|memory| !own.contains(memory) && !wanted.contains(memory));
        let copies: Vec<_> = spoiled
            .map(|memory| [*memory, self.snapshot(b, *memory, plan.live.contains(memory), Context::Host)])
            .collect();
        self.with_memories(&copies, |this| this.replay(b, &launch, &plan));
    }

    pub(super) fn elect(&mut self, b: &mut Builder, launch: &Inst, floats: Floats) -> Election {
        let count = self.arrays.capacity(b, self.shadows[&floats.memory], floats.ty);
        let length = b.cast(count, Type::Usize);
        let owners = self.arrays.allocate(b, "owners", Type::U32, length);
        let others = self.arrays.allocate(b, "others", floats.ty, length);
        let zeros = [b.word(0), b.bits(floats.ty, 0)];
        self.arrays.repeat(b, count, Context::Host, |b, index| {
            b.store(owners, index, zeros[0]);
            b.store(others, index, zeros[1]);
        });
        let iteration = launch.regions[0].params[0];
        let voting = following(b, launch, |b, inst| {
            if inst.op.written().is_some() && inst.op.access() == Some((floats.memory, floats.ty)) {
                let own_number = b.calc_int(Add, iteration, 1);
                b.effect(Op::Update(owners, Type::U32, Max), &[inst.args[0], own_number]);
            }
        });
        self.run_for(b, voting, [owners].into());
        Election { floats, owners, others, own_number: None }
    }

    pub(super) fn merge(&mut self, b: &mut Builder, Election { floats, others, .. }: &Election) {
        let shadow = self.shadows[&floats.memory];
        let count = self.arrays.capacity(b, shadow, floats.ty);
        self.arrays.repeat(b, count, Context::Host, |b, index| {
            let term = b.load(*others, floats.ty, index);
            // In an array of structs, other types lie at some of these indices.
            let is_due = rules::is_nonzero(b, term);
            let old = b.load(shadow, floats.ty, index);
            let sum = b.calc(Add, [old, term]);
            let new = b.calc(Select, [is_due, sum, old]);
            let one = rules::real(b, floats.ty, 1.0);
            let new = b.value(Op::Derived, &[new, sum, one], floats.ty);
            b.store(shadow, index, new);
        });
    }

    /// Fills the tapes. Gives the launch as it reads them.
    pub(super) fn record(&mut self, b: &mut Builder, launch: &Inst, taped: &Memories) -> Inst {
        let (first, none) = (b.word(0), b.int(Type::Usize, 0));
        let longest = b.variable("longest", none);
        let mut counting = with_cursor(b, launch, taped, none, |_, _, _| {});
        let cursor = counting.cursor;
        b.rebuild_regions(&mut counting.launch, |b, insts| {
            insts.into_iter().for_each(|inst| b.push(inst));
            let count = b.get(cursor, Type::Usize);
            b.effect(Op::Update(longest, Type::Usize, Max), &[first, count]);
        });
        self.run_for(b, counting.launch, [longest].into());

        b.span = launch.span;
        let longest = b.get(longest, Type::Usize);
        let iterations = b.cast(self.value(launch.args[launch.args.len() - 1]), Type::Usize);
        let length = b.calc(Mul, [iterations, longest]);
        let mut tapes = std::collections::BTreeMap::new();
        launch.walk(&mut |inst| {
            if let Op::Load(memory, ty) = inst.op
                && taped.contains(&memory)
            {
                tapes.entry(ty).or_insert_with(|| self.arrays.allocate(b, "tape", ty, length));
            }
        });
        let recording =
            with_cursor(b, launch, taped, longest, |b, loaded, place| b.store(tapes[&b.ty(loaded)], place, loaded));
        self.run_for(b, recording.launch, tapes.values().copied().collect());
        let reading = with_cursor(b, launch, taped, longest, |b, loaded, place| {
            self.needs.taped.insert(loaded, (tapes[&b.ty(loaded)], place));
        });
        self.arrays.note_scalar(reading.cursor, Type::Usize);
        reading.launch
    }
}

/// A launch with more code after each instruction.
fn following(b: &mut Builder, launch: &Inst, mut write: impl FnMut(&mut Builder, &Inst)) -> Inst {
    let mut launch = launch.clone();
    b.rebuild_regions(&mut launch, |b, insts| {
        b.rewrite(insts, &mut |b, inst| {
            let more = b.region(&[], |b| write(b, &inst));
            [inst].into_iter().chain(more.insts).for_each(|inst| b.push(inst));
        });
    });
    launch
}

struct WithCursor {
    launch: Inst,
    cursor: Memory,
}

/// A launch that counts its loads of these memories, each iteration from its own multiple of `longest`. `write` follows
/// each of those, with what was loaded and its place.
fn with_cursor(
    b: &mut Builder,
    launch: &Inst,
    taped: &Memories,
    longest: Value,
    mut write: impl FnMut(&mut Builder, Value, Value),
) -> WithCursor {
    let mut launch = launch.clone();
    let cursor = b.new_memory("cursor", Space::Local, Type::Usize.size());
    let iteration = launch.regions[0].params[0];
    b.rebuild_regions(&mut launch, |b, insts| {
        b.effect(Op::Declare(cursor), &[]);
        let iteration = b.cast(iteration, Type::Usize);
        let start = b.calc(Mul, [iteration, longest]);
        b.set(cursor, start);
        b.rewrite(insts, &mut |b, inst| {
            if !matches!(inst.op, Op::Load(memory, _) if taped.contains(&memory)) {
                return b.push(inst);
            }
            let current = b.get(cursor, Type::Usize);
            let next = b.calc_int(Add, current, 1);
            b.set(cursor, next);
            let place = b.cast(current, Type::U32);
            let loaded = inst.results[0];
            b.push(inst);
            write(b, loaded, place);
        });
    });
    WithCursor { launch, cursor }
}
