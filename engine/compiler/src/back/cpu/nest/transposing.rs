//! Where each lane walks along a row of its own, a block of every row is turned on its side in the frame. The loop then
//! finds whole vectors there, and keeps its order.

use super::{Lanes, over_blocks, over_slots};
use crate::analysis::{Formulas, Slopes};
use crate::back::cpu::lane::LINE_BYTES;
use crate::back::cpu::schedule::patterns::{MOST_COPYING_LOOPS, transposable};
use crate::ir::*;
use rustc_hash::FxHashMap;

pub fn transpose(b: &mut Builder, looping: &mut Inst, lanes: Lanes) {
    let slopes = Slopes::of_loop(b, looping);
    let mut transposed = 0;
    b.rebuild_regions(looping, |b, insts| {
        b.rewrite(insts, &mut |b, inner| {
            let positions = transposable(b, &slopes, &inner);
            if positions.is_empty() || transposed == MOST_COPYING_LOOPS {
                return b.push(inner);
            }
            transposed += 1;
            in_blocks(b, &inner, &positions, lanes);
        });
    });
}

/// An access that goes through a tile.
struct Row {
    copy: Op,
    index: Value,
}

fn in_blocks(b: &mut Builder, looping: &Inst, positions: &[usize], lanes: Lanes) {
    let mut body = looping.regions[0].clone();
    let formulas = Formulas::within(&body);
    let widest = positions.iter().filter_map(|at| Some(body.insts[*at].op.access()?.1.size())).fold(4, u32::max);
    let block = LINE_BYTES / widest;
    let slot = b.new_value(Type::U32);
    body.params.push(slot);
    let mut reads = Vec::new();
    let mut writes = Vec::new();
    for &position in positions {
        let inst = &mut body.insts[position];
        let (memory, ty) = inst.op.access().expect("only accesses are transposed");
        let tile = lanes.table(b, "tile", ty, block);
        let index = std::mem::replace(&mut inst.args[0], slot);
        if inst.op.written().is_some() {
            writes.push(Row { copy: Op::WriteRows(memory, ty, tile), index });
            inst.op = Op::Store(tile, ty);
        } else {
            reads.push(Row { copy: Op::ReadRows(memory, ty, tile), index });
            inst.op = Op::Load(tile, ty);
        }
    }
    over_blocks(b, looping, block, |b, [first, count], carried| {
        let mut known = FxHashMap::from_iter([(body.params[0], first)]);
        let mut copy = |b: &mut Builder, rows: Vec<Row>| {
            for row in rows {
                let index = formulas.emit(b, row.index, &mut known);
                b.effect(row.copy, &[index, count]);
            }
        };
        copy(b, reads);
        let results = over_slots(b, &body, [first, count], carried, lanes);
        copy(b, writes);
        results
    });
}
