//! A reduction whose indices are the same in every iteration, as in `sums[k] += x[i]`, runs as a tree for each update,
//! as one into a variable does. The totals are then combined into the array.

use super::Updated;
use super::helpers::{Array, Helper, Helpers};
use super::script::Writer;
use crate::ir::*;

/// For an update that is not reached, or whose index is out of bounds.
const NOWHERE: u32 = u32::MAX;

pub struct Trees {
    memory: Memory,
    /// In program order. Each has eight bytes of the scratch for its total.
    updates: Vec<Updated>,
    scratch: u32,
    start: Helper,
    merge: Helper,
}

fn total_of(b: &mut Builder, position: usize, ty: Type) -> Value {
    b.word(8 * position as u32 / ty.size())
}

impl Trees {
    pub(super) fn add(function: &mut Function, memory: Memory, helpers: &mut Helpers) -> Self {
        let array = Array::of(function, memory);
        let scratch = helpers.scratch("totals");
        let totals = scratch.within(function);
        let mut updates = Vec::new();
        function.rewrite(|b, inst| {
            let Some(update) = Updated::of(&inst).filter(|update| update.memory == memory) else { return b.push(inst) };
            let index = total_of(b, updates.len(), update.ty);
            inst.args[1..]
                .iter()
                .for_each(|operand| b.effect(Op::Reduce(totals, update.ty, update.calc), &[index, *operand]));
            updates.push(update);
        });
        function.memory_mut(totals).bytes = 8 * updates.len() as u32;

        let start = helpers.add("start_totals", |b, []| {
            let totals = scratch.within(b);
            for (position, update) in updates.iter().enumerate() {
                let args = [total_of(b, position, update.ty), update.identity(b)];
                b.effect(Op::Store(totals, update.ty), &args);
            }
        });
        let merge = helpers.add("merge_totals", |b, []| {
            let [totals, array] = [&scratch, &array].map(|array| array.within(b));
            for (position, update) in updates.iter().enumerate() {
                let (index, _) = b.new_param(Type::U32, "index");
                let exists = b.calc_int(Calc::Ne, index, NOWHERE);
                b.when(exists, |b| {
                    let total = total_of(b, position, update.ty);
                    let operands = [b.load_widened(array, update.ty, index), b.load_widened(totals, update.ty, total)];
                    let combined = b.calc(update.calc, operands);
                    b.effect(Op::Store(array, update.ty), &[index, combined]);
                });
            }
        });
        Self { memory, updates, scratch: scratch.number, start, merge }
    }

    pub(super) fn prepare(&self, writer: &mut Writer) {
        writer.allocate(self.scratch, 8 * self.updates.len() as u64);
        writer.launch(self.start, &[]);
    }

    pub(super) fn merge(&self, writer: &mut Writer) {
        let ranges = writer.occasion.hazard(self.memory).into_iter().flat_map(|hazard| &hazard.updated);
        let indices = self.updates.iter().zip(ranges).map(|(update, range)| {
            let window = writer.window(self.memory, update.ty);
            let index = range.as_point().map(|index| index as u64);
            index.filter(|index| *index < window.first + window.len).unwrap_or(NOWHERE.into())
        });
        writer.launch(self.merge, &indices.collect::<Vec<_>>());
    }
}
