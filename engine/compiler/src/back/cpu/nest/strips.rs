//! Deals the iterations of a loop into vectors: whole ones up to the next edge, then single iterations or a masked vector,
//! and so on to the end.

use super::edges::Stretch;
use super::vector;
use crate::back::cpu::lane::LINE_BYTES;
use crate::back::cpu::schedule::VectorLoop;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

/// A shorter stretch gains less from whole lines than the further vector costs.
const FEWEST_ALIGNED_BYTES: u32 = 2048;

/// So many iterations in a row may run alone at an edge. If it goes on, masked vectors take over.
const MOST_ALONE: u32 = 8;
/// In a loop of fewer vectors than this, they would take too great a share of the time.
const FEWEST_VECTORS: u32 = 4;

pub struct Strips<'s> {
    /// It carries nothing.
    pub looping: &'s Inst,
    pub plan: &'s VectorLoop,
    /// Whether vectors may overlap, which spares the masks.
    pub may_repeat: bool,
    pub streamed: &'s FxHashSet<Memory>,
}

impl Strips<'_> {
    pub fn emit(&self, b: &mut Builder) {
        let &[start, end] = self.looping.controls() else { unreachable!("a `For` has two bounds") };
        let width = u64::from(self.plan.width);
        let trips = b.trips(self.looping);
        let next = b.variable("next", start);
        let choices = [self.is_short(b), b.word(MOST_ALONE), b.word(0)];
        let at_first = b.calc(Select, choices);
        let alone = b.variable("alone", at_first);
        b.repeat(|b| {
            let first = b.get(next, b.ty(start));
            let go_on = b.calc(Lt, [first, end]);
            b.effect(Op::While, &[go_on]);
            let left = b.distance(first, end);
            let stretch = Stretch::starting_at(b, self.looping, first, left);
            let is_whole = |trips: u64| trips.is_multiple_of(width) || self.may_repeat && trips >= width;
            let fits = match trips {
                Some(trips) if trips < width => b.bits(Type::Bool, 0),
                Some(trips) if is_whole(trips) && trips <= Stretch::LONGEST && !stretch.has_edges => {
                    b.bits(Type::Bool, 1)
                }
                _ => {
                    let one_vector = b.word(self.plan.width);
                    b.calc(Le, [one_vector, stretch.length])
                }
            };
            let advance = |b: &mut Builder, done: Value| {
                let after = b.advanced(first, done);
                b.set(next, after);
            };
            let whole = b.region(&[], |b| {
                let done = self.whole_vectors(b, first, &stretch);
                b.set(alone, at_first);
                advance(b, done);
            });
            let masked = b.region(&[], |b| {
                let count = b.calc_int(Min, left, self.plan.masked_width);
                run(b, &self.looping.regions[0], self.plan.masked_width, first, count);
                advance(b, count);
            });
            let has_tiles = stretch.body.any(&|inst| matches!(inst.op, Op::ReadRows(..) | Op::WriteRows(..)));
            let rest = b.region(&[], |b| {
                if !stretch.has_edges || has_tiles {
                    return b.extend(masked.insts);
                }
                // An edge is mostly a few iterations, for which a vector would gather in all its lanes.
                let so_far = b.get(alone, Type::U32);
                let reasons = [b.calc_int(Lt, so_far, MOST_ALONE), b.calc_int(Le, stretch.length, MOST_ALONE)];
                let is_edge = b.calc(And, reasons);
                let single = b.region(&[], |b| {
                    b.splice(None, &self.looping.regions[0], &[first]);
                    let now = b.calc_int(Add, so_far, 1);
                    b.set(alone, now);
                    let one = b.word(1);
                    advance(b, one);
                });
                b.emit(Op::If, &[is_edge], &[], vec![single, masked]);
            });
            b.emit(Op::If, &[fits], &[], vec![whole, rest]);
        });
    }

    fn is_short(&self, b: &mut Builder) -> Value {
        let trips = b.distance(self.looping.args[0], self.looping.args[1]);
        b.calc_int(Lt, trips, FEWEST_VECTORS * self.plan.width)
    }

    /// Returns how many iterations they cover.
    fn whole_vectors(&self, b: &mut Builder, first: Value, stretch: &Stretch) -> Value {
        let width = self.plan.width;
        let [zero, all] = [0, width].map(|number| b.word(number));
        if !self.may_repeat {
            let vectors = b.calc_int(Div, stretch.length, width);
            b.count(zero, vectors, |b, number| {
                let passed = b.calc(Mul, [number, all]);
                let start = b.advanced(first, passed);
                run(b, &stretch.body, width, start, all);
            });
            return b.calc(Mul, [vectors, all]);
        }
        let back = self.past_line(b, stretch).unwrap_or(zero);
        let covered = b.calc(Add, [stretch.length, back]);
        let vectors = b.div_ceil(covered, width);
        let last = b.calc(Sub, [stretch.length, all]);
        let [first_clear, last_overlap] = [back, covered].map(|count| {
            let rest = b.calc_int(Rem, count, width);
            let overlaps = b.calc_int(Min, rest, 1);
            b.calc(Mul, [overlaps, all])
        });
        let last_clear = b.distance(last_overlap, last);
        b.count(zero, vectors, |b, number| {
            let nominal = b.calc(Mul, [number, all]);
            let passed = if back == zero { nominal } else { b.calc(Max, [nominal, back]) };
            let passed = b.calc(Sub, [passed, back]);
            let passed = b.calc(Min, [passed, last]);
            let start = b.advanced(first, passed);
            // A line that is written both ways goes to memory and back.
            let clear_of_ends = [b.calc(Le, [first_clear, passed]), b.calc(Le, [passed, last_clear])];
            let may_stream = b.calc(And, clear_of_ends);
            vector(b, width, all, |b, lane| {
                if !self.streamed.is_empty() {
                    b.effect(Op::MayStream, &[may_stream]);
                }
                let index = b.advanced(start, lane);
                b.splice(None, &stretch.body, &[index]);
            });
        });
        stretch.length
    }

    /// How many elements into its line the first store of a long stretch goes. Every vector after the first starts that
    /// much earlier, so that it writes whole lines.
    fn past_line(&self, b: &mut Builder, stretch: &Stretch) -> Option<Value> {
        let fills_lines = |ty: Type| (self.plan.width * ty.size()).is_multiple_of(LINE_BYTES);
        let store =
            stretch.stores.iter().find(|store| self.streamed.contains(&store.memory) && fills_lines(store.ty))?;
        let size = store.ty.size();
        let address = b.value(Op::Address(store.memory), &[], Type::U32);
        let base = b.calc_int(Div, address, size);
        let element = b.calc(Add, [base, store.first]);
        let past = b.calc_int(Rem, element, LINE_BYTES / size);
        let is_short = b.calc_int(Lt, stretch.length, FEWEST_ALIGNED_BYTES / size);
        let zero = b.word(0);
        Some(b.calc(Select, [is_short, zero, past]))
    }
}

/// One vector of a loop's iterations, from `start` on.
fn run(b: &mut Builder, body: &Region, width: u32, start: Value, count: Value) {
    vector(b, width, count, |b, lane| {
        let index = b.advanced(start, lane);
        b.splice(None, body, &[index]);
    });
}
