//! Gives each lane its own part of a workgroup array that every lane indexes by its own number alone.

use super::threads::lane_count;
use crate::analysis::{Access, Polynomial, Symbol, accesses};
use crate::ir::*;
use crate::passes::unroll_if_short;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most elements in one lane's part. It keeps the indices far from wrapping.
const LARGEST_PART: i64 = 1 << 20;
/// A fill of a longer part stays a loop.
const MOST_UNROLLED_STORES: u32 = 256;

/// A `lanes` loop that does nothing but store one constant into every element of an array suits any division of it.
#[derive(Clone, Copy, PartialEq)]
struct Fill {
    memory: Memory,
    ty: Type,
    value: Value,
}

#[derive(Default)]
struct Division {
    /// For each array, the bytes of one lane's part, unless some access rules that out.
    part_bytes: BTreeMap<Memory, Option<u32>>,
    /// For the index of each access, the element of the lane's part that it names.
    offsets: FxHashMap<Value, u32>,
    /// By the first index of the loop.
    fills: FxHashMap<Value, Fill>,
}

/// Returns the arrays that have become local, to be declared.
pub fn privatise(function: &mut Function, threads: u32) -> Vec<Memory> {
    if function.grid().level != Level::Workgroups {
        return Vec::new();
    }
    let division = Division::of(function, threads);
    let mut private = Vec::new();
    for (&memory, &part_bytes) in &division.part_bytes {
        if let Some(part_bytes) = part_bytes {
            let info = function.memory_mut(memory);
            info.space = Space::Local;
            info.bytes = part_bytes;
            private.push(memory);
        }
    }
    function.rebuild(|b, insts| division.localise(b, insts, &private));
    private
}

impl Division {
    fn of(function: &Function, threads: u32) -> Self {
        let accesses = accesses(function);
        let mut division = Self::default();
        function.body.walk(&mut |inst| {
            division
                .fills
                .extend(first_lane_index(inst).and_then(|index| Some((index, fill(function, inst, &accesses)?))));
        });
        for access in accesses.iter().filter(|access| function.memory(access.memory).space == Space::Workgroup) {
            let lanes = lanes_around(access);
            if lanes.and_then(first_lane_index).is_some_and(|index| division.fills.contains_key(&index)) {
                continue;
            }
            let is_plain = matches!(access.inst.op, Op::Load(..) | Op::Store(..));
            let lanes = lanes.filter(|lanes| is_plain && lane_count(function, lanes) <= threads.into());
            let part_bytes = lanes.and_then(|lanes| part_size(function, lanes, &access.index));
            let part_bytes = part_bytes.map(|elements| elements * access.ty.size());
            division.offsets.insert(access.inst.args[0], access.index.constant() as u32);
            let known = division.part_bytes.entry(access.memory).or_insert(part_bytes);
            *known = known.filter(|_| *known == part_bytes);
        }
        division
    }

    fn localise(&self, b: &mut Builder, insts: Vec<Inst>, private: &[Memory]) {
        for mut inst in insts {
            if let Some(&Fill { memory, ty, value }) = first_lane_index(&inst).and_then(|index| self.fills.get(&index))
                && private.contains(&memory)
            {
                let elements = b.memory(memory).bytes / ty.size();
                let [start, end] = [0, elements].map(|bound| b.word(bound));
                let mut fill =
                    b.region(&[], |b| b.count(start, end, |b, index| b.effect(Op::Store(memory, ty), &[index, value])));
                unroll_if_short(b, fill.insts.remove(0), MOST_UNROLLED_STORES);
                continue;
            }
            if inst.op.access().is_some_and(|(memory, _)| private.contains(&memory)) {
                inst.args[0] = b.word(self.offsets[&inst.args[0]]);
            }
            b.rebuild_regions(&mut inst, |b, insts| self.localise(b, insts, private));
            b.push(inst);
        }
    }
}

fn first_lane_index(inst: &Inst) -> Option<Value> {
    inst.regions.first().filter(|_| matches!(inst.op, Op::Parallel(Level::Lanes, _)))?.params.first().copied()
}

fn lanes_around<'f>(access: &Access<'f>) -> Option<&'f Inst> {
    access.nest.iter().map(|axis| axis.looping).find(|looping| matches!(looping.op, Op::Parallel(Level::Lanes, _)))
}

/// If the index is `size * lane + offset`, where `lane` counts through the whole loop and `offset` is less than `size`.
fn part_size(function: &Function, lanes: &Inst, index: &Polynomial) -> Option<u32> {
    let indices = &lanes.regions[0].params;
    let size = index.slope(Symbol::Value(*indices.last()?))?.as_constant()?;
    if !(0..size).contains(&index.constant()) || size >= LARGEST_PART || index.terms().len() != indices.len() {
        return None;
    }
    let mut expected = size;
    for (lane_index, extent) in indices.iter().zip(&lanes.args).rev() {
        if index.slope(Symbol::Value(*lane_index))?.as_constant()? != expected {
            return None;
        }
        expected = expected.checked_mul(function.constant(*extent)? as i64)?;
    }
    Some(size as u32)
}

fn fill(function: &Function, lanes: &Inst, accesses: &[Access]) -> Option<Fill> {
    let as_fill = |inst: &Inst| match inst.op {
        Op::Store(memory, ty) => function.constant(inst.args[1]).map(|_| Fill { memory, ty, value: inst.args[1] }),
        _ => None,
    };
    let mut effects = lanes.regions[0].insts.iter().filter(|inst| !inst.op.is_pure()).map(as_fill);
    let fill = effects.next()??;
    if lanes.args.len() != 1 || !effects.all(|other| other == Some(fill)) {
        return None;
    }
    let is_inside = |access: &&Access| lanes_around(access).is_some_and(|around| std::ptr::eq(around, lanes));
    let stores: Vec<_> = accesses.iter().filter(is_inside).collect();
    let is_dense = (0..).zip(&stores).all(|(offset, store)| {
        store.index.constant() == offset && part_size(function, lanes, &store.index) == Some(stores.len() as u32)
    });
    let filled_bytes = lane_count(function, lanes) * stores.len() as u64 * u64::from(fill.ty.size());
    (is_dense && filled_bytes == function.memory(fill.memory).bytes.into()).then_some(fill)
}
