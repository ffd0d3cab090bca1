//! A copy of a kernel in which a workgroup's loops around its `lanes` are written out, trip by trip.
//!
//! The indices of a scan or of a sorting network are products of the lane and a stride that such a loop changes. With
//! each trip's stride a number, they are linear.

use crate::ir::*;

const MOST_TRIPS: usize = 64;
const MOST_INSTRUCTIONS: usize = 20_000;

/// `None` if there is no such loop. `arguments` are those of the first parameters.
pub fn written_out(kernel: &Function, arguments: &[u64]) -> Option<Function> {
    if !kernel.body.any(&repeats_lanes) {
        return None;
    }
    let mut copy = kernel.clone();
    let mut room = MOST_INSTRUCTIONS;
    copy.rebuild(|b, _| {
        let mut args = kernel.body.params.clone();
        args.iter_mut().zip(arguments).for_each(|(param, bits)| *param = b.bits(kernel.ty(*param), *bits));
        let folded = b.region(&[], |b| drop(b.splice(None, &kernel.body, &args)));
        visit(b, folded.insts, &mut room);
    });
    Some(copy)
}

fn repeats_lanes(inst: &Inst) -> bool {
    matches!(inst.op, Op::For(_) | Op::Loop) && inst.any(&|inner| matches!(inner.op, Op::Parallel(..)))
}

fn visit(b: &mut Builder, insts: Vec<Inst>, room: &mut usize) {
    for mut inst in insts {
        b.enter(&mut inst);
        if repeats_lanes(&inst) {
            let mut looping = b.region(&[], |b| b.extend(vec![inst.clone()])).insts.remove(0);
            if looping.op.is_for() {
                looping = b.region(&[], |b| crate::passes::as_loop(b, looping)).insts.remove(0);
            }
            b.open();
            let results = write_trips(b, &looping, room);
            let trips = b.close(&[], &[]);
            if let Some(results) = results {
                inst.results.iter().zip(results).for_each(|(result, value)| b.replace(*result, value));
                visit(b, trips.insts, room);
                continue;
            }
        }
        b.rebuild_regions(&mut inst, |b, insts| visit(b, insts, room));
        b.push(inst);
    }
}

/// Gives the results of a `Loop`, unless its trips are too many, or are not settled by constants.
fn write_trips(b: &mut Builder, looping: &Inst, room: &mut usize) -> Option<Values> {
    let body = &looping.regions[0];
    let before_exit = body.insts.iter().take_while(|inst| inst.op != Op::While).cloned().collect();
    let head = Region { params: body.params.clone(), insts: before_exit, yields: body.exit().args.clone() };
    let mut trip = body.clone();
    trip.insts.retain(|inst| inst.op != Op::While);
    let mut carried = looping.args.clone();
    for _ in 0..MOST_TRIPS {
        *room = room.checked_sub(body.size())?;
        b.open();
        let exit = b.splice(None, &head, &carried);
        let last_trip = b.close(&[], &[]);
        if b.constant(exit[0])? == 0 {
            b.extend(last_trip.insts);
            return Some(exit[1..].into());
        }
        carried = b.splice(None, &trip, &carried);
    }
    None
}
