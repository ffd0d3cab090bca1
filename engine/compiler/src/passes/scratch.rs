//! Lets arrays that are never in use together share their memory, of which a GPU's thread has little.

use crate::analysis::Lifetimes;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// A smaller array may yet end up in registers.
const FEWEST_BYTES: u32 = 256;

/// Only arrays that are accessed alike share, so that each keeps its type.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain(Type),
    Other(Memory),
}

/// For the function of a GPU's thread, or a kernel whose grid has no workgroups.
pub fn share(function: &mut Function) {
    let mut homes = homes(function, Space::Local);
    homes.extend(self::homes(function, Space::Workgroup));
    if homes.is_empty() {
        return;
    }
    for (&memory, &home) in &homes {
        function.memory_mut(home).bytes = function.memory(home).bytes.max(function.memory(memory).bytes);
    }
    let mut local_homes: Vec<_> =
        homes.values().copied().filter(|home| function.memory(*home).space == Space::Local).collect();
    local_homes.sort();
    local_homes.dedup();
    let move_in = |b: &mut Builder, insts: Vec<Inst>| {
        local_homes.iter().for_each(|home| b.effect(Op::Declare(*home), &[]));
        b.rewrite(insts, &mut |b, mut inst| match inst.op {
            Op::Declare(memory) if homes.contains_key(&memory) || local_homes.contains(&memory) => {}
            _ => {
                inst.op.memory_mut().into_iter().for_each(|memory| *memory = *homes.get(memory).unwrap_or(memory));
                b.push(inst);
            }
        });
    };
    if function.stage.is_kernel() {
        function.rebuild_grid(|b, mut grid| {
            b.rebuild_regions(&mut grid, move_in);
            b.push(grid);
        });
    } else {
        function.rebuild(move_in);
    }
}

/// For each array of a space that can move, the earlier one whose memory it can take.
fn homes(function: &Function, space: Space) -> FxHashMap<Memory, Memory> {
    let indexed = function.indexed_memories();
    let is_scratch = |(memory, info): &(Memory, &MemoryInfo)| {
        info.space == space && info.bytes >= FEWEST_BYTES && indexed.contains(memory)
    };
    let arrays: Vec<_> = function.memories().filter(is_scratch).map(|(memory, _)| memory).collect();
    if arrays.len() < 2 {
        return FxHashMap::default();
    }
    let mut kinds = vec![None; arrays.len()];
    function.body.walk(&mut |inst| {
        if let Some((memory, ty)) = inst.op.access()
            && let Ok(position) = arrays.binary_search(&memory)
        {
            let kind = if let Op::Atomic(..) = inst.op { Kind::Other(memory) } else { Kind::Plain(ty) };
            kinds[position] =
                Some(if kinds[position].is_none_or(|known| known == kind) { kind } else { Kind::Other(memory) });
        }
    });
    let mut lifetimes = Lifetimes::new(arrays.len());
    note_uses(&mut lifetimes, &function.body, &arrays, &space);
    let slots = lifetimes.share(|position| kinds[position]).of_variable;
    let home = |position: usize| {
        let first = slots[..position].iter().position(|slot| *slot == slots[position])?;
        Some((arrays[position], arrays[first]))
    };
    (0..arrays.len()).filter_map(home).collect()
}

fn note_uses(lifetimes: &mut Lifetimes, region: &Region, arrays: &[Memory], space: &Space) {
    for inst in &region.insts {
        // Between two barriers, the threads of a workgroup may be anywhere.
        if *space == Space::Local || matches!(inst.op, Op::Barrier(_)) {
            lifetimes.step();
        }
        inst.op
            .memories()
            .filter_map(|memory| arrays.binary_search(&memory).ok())
            .for_each(|array| lifetimes.touch(array));
        for inner in &inst.regions {
            match inst.op.is_loop() {
                true => lifetimes.in_loop(|lifetimes| note_uses(lifetimes, inner, arrays, space)),
                false => note_uses(lifetimes, inner, arrays, space),
            }
        }
    }
}
