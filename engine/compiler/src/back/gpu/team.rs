//! Has all the threads of a workgroup run one piece of serial code: an iteration of a grid, or what stands between two
//! `lanes` loops.
//!
//! They share the trips of its long loops. Outside those, every value is the same in all of them: arithmetic is simply
//! repeated, and what touches memory that may change is done by the first thread, which tells the others.

use super::spreading::{Spread, Trips, counter, restored, storable, storable_type};
use super::threads::{Thread, broadcast};
use crate::Span;
use crate::ir::{Calc::*, *};
use crate::target::GpuTarget;
use rustc_hash::{FxHashMap, FxHashSet};

/// What a team must know of its kernel.
#[derive(Default)]
pub struct Teamwork {
    loops: FxHashMap<Value, Spread>,
    uses: Vec<u32>,
    /// A thread that has failed a check goes on to load other elements than the rest. And where arrays share a binding,
    /// a browser cannot tell that nothing writes them.
    loads_may_differ: bool,
}

impl Teamwork {
    pub fn new(kernel: &Function, loops: FxHashMap<Value, Spread>, target: &GpuTarget) -> Self {
        let buffers = kernel.memories().filter(|(_, info)| matches!(info.space, Space::Buffer(_))).count();
        let loads_may_differ = kernel.body.insts.iter().any(Inst::has_check) || buffers + 2 > target.buffers as usize;
        Self { loops, uses: kernel.use_counts(), loads_may_differ }
    }

    fn spread_of(&self, inst: &Inst) -> Option<&Spread> {
        inst.op.is_for().then(|| self.loops.get(&counter(inst)))?
    }

    pub fn shares_a_loop(&self, inst: &Inst) -> bool {
        inst.any(&|inner| self.spread_of(inner).is_some())
    }
}

impl Thread {
    pub fn team(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        let mut alone = Vec::new();
        let mut known_to_one = FxHashSet::default();
        for mut inst in insts {
            if self.teamwork.shares_a_loop(&inst) || inst.op == Op::While {
                self.by_first_thread(b, std::mem::take(&mut alone));
                known_to_one.clear();
                b.enter(&mut inst);
                match self.teamwork.spread_of(&inst).cloned() {
                    Some(spread) => self.spread(b, inst, &spread),
                    None => {
                        b.rebuild_regions(&mut inst, |b, insts| self.team(b, insts));
                        b.push(inst);
                    }
                }
                continue;
            }
            let overtakes_safely = matches!(inst.op, Op::Calc(_) | Op::Declare(_))
                && !inst.args.iter().any(|arg| known_to_one.contains(arg));
            if overtakes_safely || alone.is_empty() && self.is_repeatable(b, &inst) {
                b.extend(vec![inst]);
            } else {
                known_to_one.extend(inst.results.clone());
                alone.push(inst);
            }
        }
        self.by_first_thread(b, alone);
        b.span = Span::default();
    }

    fn is_repeatable(&self, function: &Function, inst: &Inst) -> bool {
        !inst.any(&|inner| match inner.op {
            Op::Calc(_) | Op::If | Op::Check(_) => false,
            Op::Load(memory, _) => {
                self.teamwork.loads_may_differ
                    || self.written.contains(&memory)
                    || !matches!(function.memory(memory).space, Space::Buffer(_))
            }
            _ => true,
        })
    }

    fn by_first_thread(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        let section = Region { insts, ..Region::default() };
        let mut own_uses = FxHashMap::<Value, u32>::default();
        section.walk(&mut |inst| {
            let used = inst.args.iter().chain(inst.regions.iter().flat_map(|region| &region.yields));
            used.for_each(|value| *own_uses.entry(*value).or_default() += 1);
        });
        let leaves = |value: &Value| self.teamwork.uses[value.index()] > own_uses.get(value).copied().unwrap_or(0);
        let leaving: Vec<_> = section.definitions().filter(leaves).collect();
        let types: Vec<_> = leaving.iter().map(|value| storable_type(b.ty(*value))).collect();
        let cells: Vec<_> = types.iter().map(|ty| b.new_memory("told", Space::Workgroup, ty.size())).collect();
        let barrier = self.barrier_after(b, &section);
        b.span = Span::default();
        let is_first = b.calc_int(Eq, self.combiner.lane, 0);
        b.when(is_first, |b| {
            self.body(b, section.insts);
            for (value, cell) in leaving.iter().zip(&cells) {
                let value = b.resolve(*value);
                let stored = storable(b, value);
                b.set(*cell, stored);
            }
        });
        barrier.into_iter().for_each(|barrier| b.effect(barrier, &[]));
        let zero = b.word(0);
        for (position, value) in leaving.into_iter().enumerate() {
            let stored = b.value(Op::Broadcast(cells[position], types[position]), &[zero], types[position]);
            let ty = b.ty(value);
            let told = restored(b, stored, ty);
            b.replace(value, told);
        }
    }

    /// What must stand between this code and what other threads do next, if anything.
    fn barrier_after(&self, function: &Function, code: &Region) -> Option<Op> {
        let touches = |is_wanted: fn(&Space) -> bool| {
            let is_shared = |memory| self.written.contains(&memory) && is_wanted(&function.memory(memory).space);
            code.any(&|inst| !matches!(inst.op, Op::Reduce(..)) && inst.op.memories().any(is_shared))
        };
        let orders_buffers = touches(|space| matches!(space, Space::Buffer(_)));
        (orders_buffers || touches(|space| *space == Space::Workgroup)).then_some(Op::Barrier(orders_buffers))
    }

    fn spread(&mut self, b: &mut Builder, looping: Inst, spread: &Spread) {
        let barrier = self.barrier_after(b, &looping.regions[0]);
        let trips = Trips::between(b, looping.args[0], looping.args[1]);
        let results = match spread {
            Spread::Totals(calcs) => self.totals(b, &looping, trips, calcs),
            Spread::Scan { calc, term } => self.scan(b, &looping, trips, *calc, term),
            Spread::InOrder { terms, chain } => self.in_order(b, &looping, trips, terms, chain),
        };
        barrier.into_iter().for_each(|barrier| b.effect(barrier, &[]));
        looping.results.iter().zip(results).for_each(|(result, value)| b.replace(*result, value));
    }

    fn totals(&mut self, b: &mut Builder, looping: &Inst, trips: Trips, calcs: &[Calc]) -> Values {
        let share = trips.share(b, looping, calcs, self.combiner.lane, self.combiner.threads);
        let own: Vec<_> = calcs.iter().copied().zip(share.results.clone()).collect();
        self.body(b, vec![share]);
        let totals = self.combiner.combine_for_all(b, &own);
        let initial = &looping.args[2..];
        (0..calcs.len()).map(|position| b.calc(calcs[position], [initial[position], totals[position]])).collect()
    }

    /// A loop over rounds of one trip for each thread. `round` takes the first trip, and how many are left.
    fn rounds(&mut self, b: &mut Builder, trips: Trips, round: impl FnOnce(&mut Self, &mut Builder, Value, Value)) {
        let threads = self.combiner.threads;
        let zero = trips.constant(b, 0);
        let rounds = b.div_ceil(trips.count, threads);
        b.count(zero, rounds, |b, number| {
            let first = b.calc_int(Mul, number, threads);
            let left = b.calc(Sub, [trips.count, first]);
            round(self, b, first, left);
        });
    }

    /// Writes a copy of a part of the kernel, and hands what it yields to `take`.
    fn run(&mut self, b: &mut Builder, code: &Region, args: &[Value], take: impl FnOnce(&mut Builder, Values)) {
        let copy = b.region(&[], |b| {
            let yields = b.splice(None, code, args);
            take(b, yields);
        });
        self.body(b, copy.insts);
    }

    fn scan(&mut self, b: &mut Builder, looping: &Inst, trips: Trips, calc: Calc, term: &Region) -> Values {
        let ty = b.ty(looping.results[0]);
        let total = b.variable("total", looping.args[2]);
        let place = self.combiner.place(b);
        let place = trips.widen(b, place);
        self.rounds(b, trips, |this, b, first, left| {
            let trip = b.calc(Add, [first, place]);
            let counter = trips.counter(b, trip);
            let exists = b.calc(Lt, [place, left]);
            let earlier = b.get(total, ty);
            let neutral = if matches!(calc, Min | Max) { earlier } else { b.bits(ty, calc.identity(ty)) };
            let own = b.variable("term", neutral);
            b.when(exists, |b| this.run(b, term, &[counter], |b, term| b.set(own, term[0])));
            let own = b.get(own, ty);
            let scanned = this.combiner.scan(b, calc, own, neutral);
            let running = b.calc(calc, [earlier, scanned.before]);
            b.when(exists, |b| this.run(b, &looping.regions[0], &[counter, running], |_, _| {}));
            let next = b.calc(calc, [earlier, scanned.all]);
            b.set(total, next);
        });
        [broadcast(b, ty, |b| b.get(total, ty))][..].into()
    }

    fn in_order(&mut self, b: &mut Builder, looping: &Inst, trips: Trips, terms: &Region, chain: &Region) -> Values {
        let threads = self.combiner.threads;
        let lane = self.combiner.lane;
        let term_types: Vec<_> = terms.yields.iter().map(|term| b.ty(*term)).collect();
        let new_array = |ty: &Type| b.new_memory("terms", Space::Workgroup, threads * storable_type(*ty).size());
        let arrays: Vec<_> = term_types.iter().map(new_array).collect();
        let types: Vec<_> = looping.results.iter().map(|result| b.ty(*result)).collect();
        let variables: Vec<_> = looping.args[2..].iter().map(|initial| b.variable("carried", *initial)).collect();
        self.rounds(b, trips, |this, b, first, left| {
            let place = trips.widen(b, lane);
            let trip = b.calc(Add, [first, place]);
            let counter = trips.counter(b, trip);
            let exists = b.calc(Lt, [place, left]);
            let store = |b: &mut Builder, terms: Values| {
                for (array, term) in arrays.iter().zip(terms) {
                    let stored = storable(b, term);
                    b.store(*array, lane, stored);
                }
            };
            b.when(exists, |b| this.run(b, terms, &[counter], store));
            b.span = Span::default();
            b.effect(Op::Barrier(false), &[]);
            let mut follow_chain = |b: &mut Builder, count: Value| {
                let zero = b.word(0);
                b.count(zero, count, |b, place| {
                    let step = trips.widen(b, place);
                    let trip = b.calc(Add, [first, step]);
                    let mut args = vec![trips.counter(b, trip)];
                    args.extend(variables.iter().zip(&types).map(|(variable, ty)| b.get(*variable, *ty)));
                    for (array, ty) in arrays.iter().zip(&term_types) {
                        let stored = b.load(*array, storable_type(*ty), place);
                        args.push(restored(b, stored, *ty));
                    }
                    this.run(b, chain, &args, |b, next| {
                        variables.iter().zip(next).for_each(|(to, from)| b.set(*to, from))
                    });
                });
            };
            let is_first = b.calc_int(Eq, lane, 0);
            b.when(is_first, |b| {
                // A whole round has a loop of its own, which can be unrolled.
                let is_short = b.calc_int(Lt, left, threads);
                let counts = [b.cast(left, Type::U32), b.word(threads)];
                let ways = counts.map(|count| b.region(&[], |b| follow_chain(b, count)));
                b.emit(Op::If, &[is_short], &[], ways.into());
            });
            b.effect(Op::Barrier(false), &[]);
        });
        let tell = |(variable, ty): (&Memory, &Type)| {
            let stored = broadcast(b, storable_type(*ty), |b| {
                let value = b.get(*variable, *ty);
                storable(b, value)
            });
            restored(b, stored, *ty)
        };
        variables.iter().zip(&types).map(tell).collect()
    }
}
