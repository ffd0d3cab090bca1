//! A reduction on the CPU. The grid is dealt into parts, and each updates a copy of the array, with no atomics. The
//! copies are then merged in order, so the result never depends on timing.
//!
//! A copy starts as the operation's identity. But an element to which one iteration adds several floats must come out
//! as rustc has it, with each added to the old value in turn. So there the copies start as the array itself: the first
//! that has changed an element is taken whole, and each further one adds how far it has moved.

use super::Updated;
use super::helpers::{Array, Helper, Helpers};
use super::script::{Window, Writer};
use crate::ir::{Calc::*, *};

/// Two threads must not write one line of the cache, nor neighbouring ones.
const SPACING_BYTES: u64 = 128;

pub struct Copies {
    update: Updated,
    pub(super) scratch: Memory,
    number: u32,
    /// Whether they start as the array. One more copy then keeps that.
    start_as_array: bool,
    start: Helper,
    merge: Helper,
    /// The position of the parameter that takes an index into the first copy. The distance between copies follows.
    first_param: usize,
}

impl Copies {
    pub(super) fn add(function: &mut Function, update: Updated, helpers: &mut Helpers) -> Self {
        let Updated { memory, ty, calc } = update;
        let start_as_array = calc == Add && ty.is_float() && update.most_operands(function) != Some(1);
        let array = Array::of(function, memory);
        let copies = helpers.scratch(&format!("{}_copies", function.memory(memory).name));
        let scratch = copies.within(function);
        let first_param = function.body.params.len();
        let [offset, stride] = ["copy_offset", "copy_stride"].map(|name| function.new_param(Type::U32, name).0);
        function.rebuild_grid(|b, mut grid| {
            b.rebuild_regions(&mut grid, |b, insts| {
                let part = b.value(Op::Part, &[], Type::U32);
                let copy = b.calc(Mul, [part, stride]);
                let start = b.calc(Add, [copy, offset]);
                b.rewrite(insts, &mut |b, mut inst| {
                    if Updated::of(&inst) == Some(update) {
                        inst.op = Op::Update(scratch, ty, calc);
                        inst.args[0] = b.calc(Add, [start, inst.args[0]]);
                    }
                    b.push(inst);
                });
            });
            b.push(grid);
        });

        let start = helpers.add("start_copies", |b, [part, element]| {
            let layout = Layout::new(b, &array, &copies, element);
            let value =
                if start_as_array { b.load_widened(layout.array, ty, layout.in_array) } else { update.identity(b) };
            let index = layout.in_copy(b, part);
            b.effect(Op::Store(layout.copies, ty), &[index, value]);
        });
        let merge = helpers.add("merge_copies", |b, [element]| {
            let layout = Layout::new(b, &array, &copies, element);
            let (parts, _) = b.new_param(Type::U32, "parts");
            layout.merge(b, update, parts, start_as_array);
        });
        Self { update, scratch, number: copies.number, start_as_array, start, merge, first_param }
    }

    /// The array's window, and the distance between its copies in elements.
    fn sizes(&self, writer: &Writer) -> (Window, u64) {
        let window = writer.window(self.update.memory, self.update.ty);
        (window, window.len.next_multiple_of(SPACING_BYTES / u64::from(self.update.ty.size())))
    }

    pub(super) fn prepare(&self, writer: &mut Writer, parts: u64) {
        let (window, stride) = self.sizes(writer);
        let copies = parts + u64::from(self.start_as_array);
        writer.args[self.first_param] = window.offset();
        writer.args[self.first_param + 1] = stride;
        writer.allocate(self.number, copies * stride * u64::from(self.update.ty.size()));
        writer.launch(self.start, &[copies, window.len, window.first, stride]);
    }

    pub(super) fn merge(&self, writer: &mut Writer, parts: u64) {
        let (window, stride) = self.sizes(writer);
        writer.launch(self.merge, &[window.len, window.first, stride, parts]);
    }
}

/// Where a helper finds one element. It takes the window's first element, and the distance between copies.
struct Layout {
    array: Memory,
    copies: Memory,
    element: Value,
    in_array: Value,
    stride: Value,
}

impl Layout {
    fn new(b: &mut Builder, array: &Array, copies: &Array, element: Value) -> Self {
        let in_array = b.past_parameter("first", element);
        let (stride, _) = b.new_param(Type::U32, "stride");
        Self { array: array.within(b), copies: copies.within(b), element, in_array, stride }
    }

    fn in_copy(&self, b: &mut Builder, part: Value) -> Value {
        let start = b.calc(Mul, [part, self.stride]);
        b.calc(Add, [start, self.element])
    }

    /// An element that no copy has changed keeps its bits, since it may be a field of another type.
    fn merge(&self, b: &mut Builder, update: Updated, parts: Value, start_as_array: bool) {
        let ty = update.ty.widened();
        let load_copy = |b: &mut Builder, part: Value| {
            let index = self.in_copy(b, part);
            b.load_widened(self.copies, update.ty, index)
        };
        let unchanged = if start_as_array { load_copy(b, parts) } else { update.identity(b) };
        let old = b.load_widened(self.array, update.ty, self.in_array);
        let total = b.variable("total", old);
        let not_yet = b.bits(Type::Bool, 0);
        let has_moved = b.variable("has_moved", not_yet);
        let first = b.word(0);
        b.count(first, parts, |b, part| {
            let copy = load_copy(b, part);
            let is_changed = b.differ(copy, unchanged);
            let so_far = b.get(total, ty);
            let mut combined = b.calc(update.calc, [so_far, copy]);
            if start_as_array {
                let moved = b.calc(Sub, [copy, unchanged]);
                let is_further = b.get(has_moved, Type::Bool);
                let choices = [is_further, b.calc(Add, [so_far, moved]), copy];
                combined = b.calc(Select, choices);
                let now = b.calc(Or, [is_further, is_changed]);
                b.set(has_moved, now);
            }
            let next = b.calc(Select, [is_changed, combined, so_far]);
            b.set(total, next);
        });
        let total = b.get(total, ty);
        b.effect(Op::Store(self.array, update.ty), &[self.in_array, total]);
    }
}
