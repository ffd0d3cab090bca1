//! Takes inner loops out of a vector loop. A block of its iterations then goes through the parts of the body in turn:
//! across the lanes, or one iteration after the other where an inner loop has vectors of its own.
//!
//! In a softmax, the sum must keep its order and so runs across the rows, while the scaling runs along each row.

use super::axes::is_repeatable;
use super::over_blocks;
use crate::back::cpu::schedule::VectorLoop;
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// How a later part comes by a value of an earlier one.
enum Source {
    Repeated(Inst),
    /// It has an element for each iteration of the block.
    Saved(Memory),
}

/// Returns the counters of the parts that are to run across the lanes. `written` is all that the function writes.
pub fn split(b: &mut Builder, mut looping: Inst, plan: &VectorLoop, written: &FxHashSet<Memory>) -> Vec<Value> {
    let Region { params, insts, .. } = looping.regions.remove(0);
    let is_apart = |inst: &Inst| inst.op.is_for() && plan.apart.contains(&inst.regions[0].params[0]);
    let mut counters = Vec::new();
    let mut sources = FxHashMap::default();
    over_blocks(b, &looping, plan.width, |b, [first, count], _| {
        let end = b.calc(Add, [first, count]);
        for part in insts.chunk_by(|one, next| is_apart(one) == is_apart(next)) {
            b.count(first, end, |b, index| {
                counters.extend((!is_apart(&part[0])).then_some(index));
                let slot = b.calc(Sub, [index, first]);
                let mut inputs = Inputs { sources: &sources, slot, known: FxHashMap::from_iter([(params[0], index)]) };
                part.iter().flat_map(Inst::inputs).for_each(|input| _ = inputs.fetch(b, input));
                let known = inputs.known;
                for inst in part {
                    let mut copy = inst.clone();
                    copy.substitute(&known);
                    b.push(copy);
                    for &result in &inst.results {
                        let source = match is_repeatable(inst, written) {
                            true => Source::Repeated(inst.clone()),
                            false => Source::Saved(save(b, result, slot, plan.width)),
                        };
                        sources.insert(result, source);
                    }
                }
            });
        }
        Values::new()
    });
    counters
}

fn save(b: &mut Builder, mut value: Value, slot: Value, block: u32) -> Memory {
    if b.ty(value) == Type::Bool {
        let choices = [value, b.word(1), b.word(0)];
        value = b.calc(Select, choices);
    }
    let bytes = block * b.ty(value).size();
    let memory = b.new_memory("saved", Space::Workgroup, bytes);
    b.store(memory, slot, value);
    memory
}

/// What one part needs of those before it.
struct Inputs<'i> {
    sources: &'i FxHashMap<Value, Source>,
    slot: Value,
    known: FxHashMap<Value, Value>,
}

impl Inputs<'_> {
    fn fetch(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = b.ty(value);
        let copy = match (self.known.get(&value), self.sources.get(&value)) {
            (Some(copy), _) => return *copy,
            (None, None) => return value,
            (None, Some(Source::Repeated(inst))) => {
                let args: Values = inst.args.iter().map(|arg| self.fetch(b, *arg)).collect();
                b.value(inst.op.clone(), &args, ty)
            }
            (None, Some(&Source::Saved(memory))) if ty == Type::Bool => {
                let word = b.load(memory, Type::U32, self.slot);
                b.calc_int(Ne, word, 0)
            }
            (None, Some(&Source::Saved(memory))) => b.load(memory, ty, self.slot),
        };
        self.known.insert(value, copy);
        copy
    }
}
