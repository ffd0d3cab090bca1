//! Goes backward through the trips of a loop in bounded memory, however many they are.
//!
//! A stack holds the loop's state before some of its trips. To sweep a trip, the state on top is taken forward to it, and
//! left on the stack here and there on the way. With those places spaced binomially, `s` slots reverse `n` trips in about
//! `r` more runs of each, where `n` is `(s + r)! / (s! r!)`: 64 slots take 2,000 trips in two, and 800,000 in four.

use super::Reverse;
use super::needs::Memories;
use crate::derivatives::arrays::{Context, Stretch, is_buffer};
use crate::derivatives::rules::real;
use crate::ir::{Calc::*, *};

/// The bytes that a stack of local variables may take, and the limits on its slots.
const LOCAL_BYTES: u32 = 4096;
const FEWEST_SLOTS: u32 = 3;
const MOST_SLOTS: u32 = 64;
/// The slots for a state with whole buffers in it.
const SLOTS_OF_BUFFERS: u32 = 16;

/// One stretch of the state, with a row for it in each slot.
struct Column {
    memory: Memory,
    stretch: Stretch,
    count: Value,
    stack: Memory,
}

/// `visit` takes the number of each trip, from the last.
pub fn backward(b: &mut Builder, count: Value, visit: impl FnOnce(&mut Builder, Value)) {
    let zero = b.word(0);
    let last = b.calc_int(Sub, count, 1);
    b.count(zero, count, |b, done| {
        let number = b.calc(Sub, [last, done]);
        visit(b, number);
    });
}

impl Reverse<'_, '_> {
    /// `step` takes the state through the trip of a number, and `sweep` sweeps that.
    pub(super) fn with_checkpoints(
        &mut self,
        b: &mut Builder,
        state: &Memories,
        count: Value,
        context: Context,
        step: impl FnOnce(&mut Self, &mut Builder, Value),
        sweep: impl FnOnce(&mut Self, &mut Builder, Value),
    ) {
        let state: Vec<_> = state.iter().map(|memory| self.memory(*memory)).collect();
        let bytes: u32 = state.iter().map(|memory| b.memory(*memory).bytes).sum();
        let mut slots = (LOCAL_BYTES / bytes.max(1)).clamp(FEWEST_SLOTS, MOST_SLOTS);
        if state.iter().any(|memory| is_buffer(b, *memory)) {
            slots = SLOTS_OF_BUFFERS;
        }
        let slots = b.constant(count).map_or(slots, |count| slots.min(count.max(1) as u32));
        let columns: Vec<_> = state.iter().flat_map(|memory| self.columns(b, *memory, slots, count)).collect();
        let stops = b.declare("stops", Space::Local, 4 * slots);
        let zero = b.word(0);
        let top = b.variable("top", zero);
        b.store(stops, zero, zero);
        self.transfer(b, &columns, zero, Direction::ToStack, context);
        backward(b, count, |b, target| {
            let slot = b.get(top, Type::U32);
            self.transfer(b, &columns, slot, Direction::FromStack, context);
            let stop = b.load(stops, Type::U32, slot);
            let reached = b.variable("reached", stop);
            b.repeat(|b| {
                let from = b.get(reached, Type::U32);
                let is_short = b.calc(Lt, [from, target]);
                b.effect(Op::While, &[is_short]);
                let slot = b.get(top, Type::U32);
                let last_slot = b.word(slots - 1);
                let free = b.calc(Sub, [last_slot, slot]);
                let distance = b.calc(Sub, [target, from]);
                let stride = stride(b, distance, free);
                let to = b.calc(Add, [from, stride]);
                b.count(from, to, |b, number| step(self, b, number));
                b.set(reached, to);
                // With no slot free, the stride is the whole distance.
                let stops_short = b.calc(Lt, [to, target]);
                b.when(stops_short, |b| {
                    let next = b.calc_int(Add, slot, 1);
                    let next = b.calc(Min, [next, last_slot]);
                    b.set(top, next);
                    b.store(stops, next, to);
                    self.transfer(b, &columns, next, Direction::ToStack, context);
                });
            });
            let slot = b.get(top, Type::U32);
            let stop = b.load(stops, Type::U32, slot);
            let at_least_one = b.calc_int(Max, slot, 1);
            let choices = [b.calc(Eq, [stop, target]), b.calc_int(Sub, at_least_one, 1), slot];
            let slot = b.calc(Select, choices);
            b.set(top, slot);
            sweep(self, b, target);
        });
    }

    fn columns(&mut self, b: &mut Builder, memory: Memory, slots: u32, trips: Value) -> Vec<Column> {
        let name = format!("earlier_{}", b.memory(memory).name);
        let stretches = self.arrays.stretches(memory);
        let column = |stretch: Stretch| {
            let count = self.arrays.count(b, memory, stretch);
            let stack = match b.constant(count).filter(|_| !is_buffer(b, memory)) {
                Some(count) => b.declare(&name, Space::Local, slots * count as u32 * stretch.ty.size()),
                None => {
                    let used = b.calc_int(Min, trips, slots);
                    let used = b.calc_int(Max, used, 1);
                    let sides = [count, used].map(|side| b.cast(side, Type::Usize));
                    let scalars = b.calc(Mul, sides);
                    self.arrays.allocate(b, &name, stretch.ty, scalars)
                }
            };
            Column { memory, stretch, count, stack }
        };
        stretches.into_iter().map(column).collect()
    }

    fn transfer(&self, b: &mut Builder, columns: &[Column], slot: Value, direction: Direction, context: Context) {
        for &Column { memory, stretch, count, stack } in columns {
            let row = b.calc(Mul, [slot, count]);
            self.arrays.for_each(b, memory, stretch, context, |b, index, place| {
                let mut ends = [(memory, index), (stack, b.calc(Add, [row, place]))];
                if direction == Direction::FromStack {
                    ends.reverse();
                }
                let value = b.load(ends[0].0, stretch.ty, ends[0].1);
                b.store(ends[1].0, ends[1].1, value);
            });
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToStack,
    FromStack,
}

/// How far to go before the next stop: `distance × r / (free + r)`, for the fewest runs `r` in which the free slots reverse
/// that distance. It is from one to the distance, whatever the rounding.
fn stride(b: &mut Builder, distance: Value, free: Value) -> Value {
    let has_room = b.calc_int(Ne, free, 0);
    let one = b.word(1);
    let choices = [has_room, one, distance];
    let initial = b.calc(Select, choices);
    let stride = b.variable("stride", initial);
    let is_crowded = [has_room, b.calc(Lt, [free, distance])];
    let is_crowded = b.calc(And, is_crowded);
    b.when(is_crowded, |b| {
        let [length, free] = [distance, free].map(|number| b.cast(number, Type::F32));
        let unit = real(b, Type::F32, 1.0);
        let runs = b.variable("runs", unit);
        let reach = b.calc(Add, [free, unit]);
        let reach = b.variable("reach", reach);
        b.repeat(|b| {
            let so_far = b.get(reach, Type::F32);
            let falls_short = b.calc(Le, [so_far, length]);
            b.effect(Op::While, &[falls_short]);
            let fewer = b.get(runs, Type::F32);
            // With one slot the reach grows by one a run, and an `f32` would stop counting. Growing faster only costs time.
            let sixteenth = real(b, Type::F32, 1.0 / 16.0);
            let part = b.calc(Mul, [fewer, sixteenth]);
            let more = b.calc(Max, [part, unit]);
            let count = b.calc(Add, [fewer, more]);
            let gained = b.calc(Mul, [free, more]);
            let growth = b.calc(Div, [gained, count]);
            let growth = b.calc(Add, [growth, unit]);
            let further = b.calc(Mul, [so_far, growth]);
            b.set(runs, count);
            b.set(reach, further);
        });
        let runs = b.get(runs, Type::F32);
        let all = b.calc(Add, [free, runs]);
        let share = b.calc(Div, [runs, all]);
        let part = b.calc(Mul, [length, share]);
        let part = b.cast(part, Type::U32);
        let at_least_one = b.calc(Max, [part, one]);
        let within = b.calc(Min, [at_least_one, distance]);
        b.set(stride, within);
    });
    b.get(stride, Type::U32)
}
