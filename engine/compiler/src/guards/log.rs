//! A reduction on a GPU that has no atomics of its type, such as `f64` in a browser.
//!
//! An update is written to a log, and swapped in as the head of its element's list. A second kernel then has one thread,
//! the element's owner, apply each list, oldest first, so that one iteration's updates stay in order. The grid runs in
//! pieces, each of which fits the log. Where loops decide how many updates there are, that is a guess, and a launch
//! whose log overflows is undone and made again.
//!
//! The scratch holds the most records that any piece has wanted, a count for each piece, the heads, and the records.

use super::Updated;
use super::helpers::{Array, Helper, Helpers};
use super::script::{Setback, Step, Writer};
use crate::back::log::{from_words, words_of};
use crate::ir::{Calc::*, *};
use crate::target::Target;

/// A record holds its element, one more than the number of the next in its list, and the operand.
const RECORD_WORDS: u32 = 4;
const NEXT: u32 = 1;
const OPERAND: u32 = 2;
const FIRST_COUNT: u64 = 2;

const MOST_RECORDS: u64 = 1 << 20;
/// An owner may go twice through all of them, and some drivers end a thread's loops after 65,535 trips.
const MOST_RECORDS_IF_CAPPED: u64 = 1 << 14;
/// The first guess at the updates of an iteration that makes them in a loop.
const USUAL_OPERANDS: u64 = 64;

pub struct Log {
    update: Updated,
    most_operands: Option<u64>,
    scratch: u32,
    clear: Helper,
    apply: Helper,
    first_param: usize,
}

/// The parameters that both kernels take, in this order.
struct Layout {
    log: Memory,
    /// The positions of the piece's count, of the heads and of the records.
    count: Value,
    heads: Value,
    records: Value,
    capacity: Value,
    /// The window of the array.
    first: Value,
    len: Value,
}

impl Layout {
    fn new(function: &mut Function, log: &Array) -> Self {
        let names = ["count_at", "heads_at", "records_at", "capacity", "first", "len"];
        let [count, heads, records, capacity, first, len] = names.map(|name| function.new_param(Type::U32, name).0);
        Self { log: log.within(function), count, heads, records, capacity, first, len }
    }

    /// `link` is one more than the record's number.
    fn word(&self, b: &mut Builder, link: Value, word: u32) -> Value {
        let offset = b.calc_int(Mul, link, RECORD_WORDS);
        let end = b.calc(Add, [self.records, offset]);
        b.calc_int(Sub, end, RECORD_WORDS - word)
    }

    fn read(&self, b: &mut Builder, link: Value, word: u32) -> Value {
        let index = self.word(b, link, word);
        b.load(self.log, Type::U32, index)
    }

    fn append(&self, b: &mut Builder, index: Value, operand: Value) {
        let one = b.word(1);
        let number = b.atomic(self.log, Atomic::Update(Add), &[self.count, one]);
        let element = b.calc(Sub, [index, self.first]);
        // A thread runs on after a failed check, and must not spoil the lists.
        let fits = [b.calc(Lt, [number, self.capacity]), b.calc(Lt, [element, self.len])];
        b.when(fits[0], |b| {
            let link = b.calc_int(Add, number, 1);
            let position = self.word(b, link, 0);
            b.store(self.log, position, element);
            b.when(fits[1], |b| {
                let head = b.calc(Add, [self.heads, element]);
                let next = b.atomic(self.log, Atomic::Swap, &[head, link]);
                for (word, value) in (NEXT..).zip([vec![next], words_of(b, &[operand])].concat()) {
                    let position = self.word(b, link, word);
                    b.store(self.log, position, value);
                }
            });
        });
    }

    /// The thread of the record at the head of a list is the owner.
    fn apply(&self, b: &mut Builder, update: Updated, array: Memory, number: Value) {
        let count = b.load(self.log, Type::U32, self.count);
        let is_first = b.calc_int(Eq, number, 0);
        b.when(is_first, |b| {
            let most = b.word(0);
            b.atomic(self.log, Atomic::Update(Max), &[most, count]);
        });
        let exists = b.calc(Lt, [number, count]);
        b.when(exists, |b| {
            let link = b.calc_int(Add, number, 1);
            let element = self.read(b, link, 0);
            let is_inside = b.calc(Lt, [element, self.len]);
            b.when(is_inside, |b| {
                let head = b.calc(Add, [self.heads, element]);
                let newest = b.atomic(self.log, Atomic::Load, &[head]);
                let is_owner = b.calc(Eq, [newest, link]);
                b.when(is_owner, |b| {
                    let oldest = self.reverse(b, newest);
                    let index = b.calc(Add, [self.first, element]);
                    self.combine(b, update, array, index, oldest);
                    let none = b.word(0);
                    b.atomic(self.log, Atomic::Swap, &[head, none]);
                });
            });
        });
    }

    /// Gives each record of a list to `visit`, which may change what it links to.
    fn walk(&self, b: &mut Builder, head: Value, visit: impl FnOnce(&mut Builder, Value)) {
        let current = b.variable("link", head);
        b.repeat(|b| {
            let link = b.get(current, Type::U32);
            let goes_on = b.calc_int(Ne, link, 0);
            b.effect(Op::While, &[goes_on]);
            let next = self.read(b, link, NEXT);
            b.set(current, next);
            visit(b, link);
        });
    }

    /// Gives the new head.
    fn reverse(&self, b: &mut Builder, head: Value) -> Value {
        let none = b.word(0);
        let reversed = b.variable("reversed", none);
        self.walk(b, head, |b, link| {
            let args = [self.word(b, link, NEXT), b.get(reversed, Type::U32)];
            b.effect(Op::Store(self.log, Type::U32), &args);
            b.set(reversed, link);
        });
        b.get(reversed, Type::U32)
    }

    fn combine(&self, b: &mut Builder, update: Updated, array: Memory, index: Value, head: Value) {
        let ty = update.ty.widened();
        let old = b.load_widened(array, update.ty, index);
        let total = b.variable("total", old);
        self.walk(b, head, |b, link| {
            let words: Vec<_> = (OPERAND..OPERAND + ty.size() / 4).map(|word| self.read(b, link, word)).collect();
            let operands = [b.get(total, ty), from_words(b, &words, ty)];
            let combined = b.calc(update.calc, operands);
            b.set(total, combined);
        });
        let total = b.get(total, ty);
        b.effect(Op::Store(array, update.ty), &[index, total]);
    }
}

impl Log {
    pub(super) fn add(function: &mut Function, update: Updated, helpers: &mut Helpers) -> Self {
        let most_operands = update.most_operands(function);
        let array = Array::of(function, update.memory);
        let scratch = helpers.scratch(&format!("{}_log", function.memory(update.memory).name));
        let first_param = function.body.params.len();
        let layout = Layout::new(function, &scratch);
        function.rewrite(|b, inst| match Updated::of(&inst) == Some(update) {
            true => inst.args[1..].iter().for_each(|operand| layout.append(b, inst.args[0], *operand)),
            false => b.push(inst),
        });
        let apply = helpers.add("apply_log", |b, [number]| {
            let array = array.within(b);
            Layout::new(b, &scratch).apply(b, update, array, number);
        });
        Self { update, most_operands, scratch: scratch.number, clear: helpers.clearing(&scratch), apply, first_param }
    }
}

/// How the grid is cut along its outermost axis, whose iterations are its rows.
#[derive(Clone, Copy)]
pub struct Pieces {
    rows: u64,
    /// In records.
    capacity: u64,
    pub may_overflow: bool,
}

impl Pieces {
    pub(super) fn of(logs: &[Log], writer: &Writer, target: Target) -> Option<Self> {
        let operands = logs.iter().map(|log| log.most_operands.unwrap_or(USUAL_OPERANDS)).max()?;
        let may_overflow = logs.iter().any(|log| log.most_operands.is_none());
        let inner_extents = &writer.args[1..writer.function.grid().rank()];
        let guess = inner_extents.iter().fold(operands, |records, extent| records.saturating_mul(*extent));
        let per_row = guess.max(writer.occasion.experience.records_per_row).min(u32::MAX.into());
        let is_capped = matches!(target, Target::Gpu(gpu) if gpu.capped_loops);
        let room = writer.occasion.room / u64::from(4 * RECORD_WORDS);
        let most = room.min(if is_capped { MOST_RECORDS_IF_CAPPED } else { MOST_RECORDS });
        let rows = (most / per_row).clamp(1, writer.args[0]);
        Some(Self { rows, capacity: rows * per_row, may_overflow })
    }

    pub(super) fn run(self, logs: &[Log], writer: &mut Writer) {
        let all_rows = writer.args[0];
        let heads = FIRST_COUNT + all_rows.div_ceil(self.rows);
        for log in logs {
            let window = writer.window(log.update.memory, log.update.ty);
            let records = heads + window.len;
            writer.args[log.first_param + 1..][..5].copy_from_slice(&[
                heads,
                records,
                self.capacity,
                window.first,
                window.len,
            ]);
            writer.allocate(log.scratch, 4 * (records + u64::from(RECORD_WORDS) * self.capacity));
            writer.launch(log.clear, &[records]);
        }
        for (count, first) in (FIRST_COUNT..).zip((0..all_rows).step_by(self.rows as usize)) {
            let mut args = writer.args.clone();
            args[0] = self.rows.min(all_rows - first);
            // The last parameter is the first row.
            args[writer.args.len() - 1] = first;
            logs.iter().for_each(|log| args[log.first_param] = count);
            writer.launch(0, &args);
            for log in logs {
                writer.launch(log.apply, &[&[self.capacity], &args[log.first_param..][..6]].concat());
            }
        }
        for log in logs.iter().filter(|_| self.may_overflow) {
            let setback = Setback::LogOverflows { rows: self.rows };
            writer.steps.push(Step::Confirm { buffer: log.scratch, limit: self.capacity, setback });
        }
    }
}
