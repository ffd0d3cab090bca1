//! Copies what an inner loop loads into a panel, once for all the trips of the loop around it.
//!
//! In a product of matrices, each tile of rows reads the same columns of the right side. In the panel those lie one
//! vector after the other, however far apart they were, and so stay in a cache.

use super::{Lanes, over_slots};
use crate::analysis::{Formulas, Slopes};
use crate::back::cpu::schedule::patterns::{MOST_COPYING_LOOPS, Panel, packable};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// For all the panels of one loop. Trips past their end load from where they did before.
const MOST_BYTES: u32 = 1 << 20;

pub fn pack(b: &mut Builder, looping: &mut Inst, lanes: Lanes) {
    let slopes = Slopes::of_loop(b, looping);
    let mut packed = 0;
    b.rebuild_regions(looping, |b, insts| {
        b.rewrite(insts, &mut |b, mut outer| {
            // From the last, since each inner loop becomes two.
            for panel in
                packable(b, &slopes, &outer, Some(lanes.width)).into_iter().take(MOST_COPYING_LOOPS - packed).rev()
            {
                packed += 1;
                pack_one(b, &mut outer, &panel, lanes);
            }
            b.push(outer);
        });
    });
}

/// Pushes the loop that fills the panels, and has `outer` use them.
fn pack_one(b: &mut Builder, outer: &mut Inst, panel: &Panel, lanes: Lanes) {
    let formulas = Formulas::within(&outer.regions[0]);
    let mut inner = outer.regions[0].insts[panel.looping].clone();
    let mut body = inner.regions[0].clone();
    let row_bytes: u32 = panel.loads.iter().map(|at| lanes.width * b.ty(body.insts[*at].results[0]).size()).sum();
    let known_trips = b.trips(&inner).unwrap_or(u64::MAX);
    let capacity = known_trips.clamp(1, (MOST_BYTES / row_bytes).into()) as u32;

    let [start, end] = [0, 1].map(|side| formulas.emit(b, inner.args[side], &mut FxHashMap::default()));
    let trips = b.distance(start, end);
    let count = b.calc_int(Min, trips, capacity);
    let is_used = b.calc(Lt, [outer.args[0], outer.args[1]]);
    let slot = b.new_value(Type::U32);
    let zero = b.word(0);
    b.when(is_used, |b| {
        b.count(zero, count, |b, trip| {
            let mut known = FxHashMap::from_iter([(body.params[0], b.advanced(start, trip))]);
            let own_slot = lanes.slot(b, trip);
            for &position in &panel.loads {
                let load = &mut body.insts[position];
                let ty = b.ty(load.results[0]);
                let table = lanes.table(b, "panel", ty, capacity);
                b.span = load.span;
                let index = formulas.emit(b, load.args[0], &mut known);
                let value = b.value(std::mem::replace(&mut load.op, Op::Load(table, ty)), &[index], ty);
                b.store(table, own_slot, value);
                load.args[0] = slot;
            }
        });
    });

    body.params.push(slot);
    let both = b.region(&[], |b| {
        let carried = over_slots(b, &body, [start, count], &inner.args[2..], lanes);
        let first_left = if known_trips <= capacity.into() { end } else { b.advanced(start, count) };
        inner.args = [first_left, end].into_iter().chain(carried).collect();
        b.push(inner);
    });
    outer.regions[0].insts.splice(panel.looping..=panel.looping, both.insts);
}
