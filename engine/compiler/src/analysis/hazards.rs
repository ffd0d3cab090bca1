//! The arrays in which two iterations of a kernel's parallel loops may meet, so that running them at once needs a guard.
//!
//! An inner `parallel` loop that is no part of the grid runs in order, and so has no hazards.

use super::{Access, Dependences, Interval, Iterations, phases};
use crate::ir::*;
use crate::{Span, limits};
use rustc_hash::FxHashSet;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Hazard {
    pub memory: Memory,
    /// The first index of the `lanes` loop whose iterations may meet. With `None` it is the grid's that may.
    pub lanes: Option<Value>,
    /// The operation, if the loop only reduces into the memory. If not, iterations that meet race.
    pub reduction: Option<Calc>,
    /// That of a write which may meet another access.
    pub span: Span,
    loop_span: Span,
    /// The bytes that the loop may touch, which may reach past the end if a check would fail.
    pub bytes: Range<u64>,
    /// The range of each `Update`'s index, in program order. It is empty for one that is not reached.
    pub updated: Vec<Interval>,
}

/// Those that some launch may have.
pub fn hazards(kernel: &Function) -> Vec<Hazard> {
    hazards_among(kernel, &[], &shared_writes(kernel).into_iter().map(|(memory, _)| memory).collect::<Vec<_>>())
}

/// Those in these memories, for a launch with these arguments.
pub fn hazards_among(kernel: &Function, arguments: &[u64], memories: &[Memory]) -> Vec<Hazard> {
    if memories.is_empty() {
        return Vec::new();
    }
    limits::with_deep_stack(|| {
        let mut found = search(kernel, arguments, memories);
        if found.iter().any(|hazard| hazard.lanes.is_some())
            && let Some(by_trip) = phases::written_out(kernel, arguments)
        {
            let on_some_trip = search(&by_trip, arguments, memories);
            let is_copy =
                |hazard: &Hazard, other: &Hazard| other.memory == hazard.memory && other.loop_span == hazard.loop_span;
            found.retain(|hazard| hazard.lanes.is_none() || on_some_trip.iter().any(|other| is_copy(hazard, other)));
        }
        found
    })
}

fn search(kernel: &Function, arguments: &[u64], memories: &[Memory]) -> Vec<Hazard> {
    let dependences = Dependences::within(kernel, arguments, &memories.iter().copied().collect());
    let mut found: Vec<Hazard> = Vec::new();
    for axis in dependences.axes() {
        let Op::Parallel(level, _) = axis.looping.op else { continue };
        let lanes = (level == Level::Lanes).then(|| axis.looping.regions[0].params[0]);
        let iterations = Iterations::along(kernel, axis);
        for &memory in memories {
            let matters = |first: &Access, second: &Access| {
                first.memory == memory && conflict(first.inst, second.inst, &iterations)
            };
            if !found.iter().any(|hazard| hazard.memory == memory && hazard.lanes == lanes)
                && let Some(dependence) = dependences.along(&iterations, matters).next()
            {
                let pair = [dependence.earlier, dependence.later].map(|position| &dependences.accesses()[position]);
                let span = pair[usize::from(!pair[0].writes())].inst.span;
                found.push(Hazard::new(&dependences, axis.looping, memory, lanes, span));
            }
        }
    }
    found
}

/// The memories that several iterations can reach and that some write, other than by atomics or a reduction's tree.
/// Each is given once, with the place of its first write.
pub fn shared_writes(kernel: &Function) -> Vec<(Memory, Span)> {
    let mut writes: Vec<(Memory, Span)> = Vec::new();
    let mut plainly_read = FxHashSet::default();
    kernel.body.walk(&mut |inst| {
        if let Op::Load(memory, _) | Op::Broadcast(memory, _) = inst.op {
            plainly_read.insert(memory);
        }
    });
    kernel.body.walk(&mut |inst| {
        let memory = match inst.op {
            Op::Store(memory, _) | Op::Update(memory, ..) => memory,
            Op::Atomic(memory, ..) if plainly_read.contains(&memory) => memory,
            _ => return,
        };
        if kernel.memory(memory).space != Space::Local && writes.iter().all(|(known, _)| *known != memory) {
            writes.push((memory, inst.span));
        }
    });
    if kernel.grid().rank() == 0 { Vec::new() } else { writes }
}

/// The one operation with which a loop updates a memory, if it does nothing else to it.
pub fn reduction_into(looping: &Inst, memory: Memory) -> Option<Calc> {
    let mut operation = None;
    let mut is_pure = true;
    looping.walk(&mut |inst| match inst.op {
        _ if inst.op.access().is_none_or(|(accessed, _)| accessed != memory) => {}
        Op::Update(_, _, calc) => is_pure &= *operation.get_or_insert(calc) == calc,
        Op::Peek(..) => {}
        _ => is_pure = false,
    });
    operation.filter(|_| is_pure)
}

/// Whether it matters if two iterations make these accesses to one element.
fn conflict(first: &Inst, second: &Inst, iterations: &Iterations) -> bool {
    let changes = |inst: &Inst| inst.op.written().is_some() && !matches!(inst.op, Op::Atomic(.., Atomic::Load));
    match (&first.op, &second.op) {
        // The compiler has refused any other access to the element of such a reduction.
        (Op::Reduce(..), _) | (_, Op::Reduce(..)) | (Op::Atomic(..), Op::Atomic(..)) => false,
        (Op::Store(..), Op::Store(..)) => first.args[1] != second.args[1] || !iterations.agree_on(first.args[1]),
        _ => changes(first) || changes(second),
    }
}

impl Hazard {
    fn new(dependences: &Dependences, looping: &Inst, memory: Memory, lanes: Option<Value>, span: Span) -> Self {
        let mut touched: Option<Interval> = None;
        let mut updated = Vec::new();
        looping.walk(&mut |inst| {
            let Some((_, ty)) = inst.op.access().filter(|(accessed, _)| *accessed == memory) else { return };
            let reached = dependences.accesses().iter().position(|access| std::ptr::eq(access.inst, inst));
            let index = reached.map(|position| dependences.indices()[position]);
            if let Some(index) = index {
                let size = i128::from(ty.size());
                let bytes = Interval::new(index.least * size, (index.greatest + 1) * size);
                touched = Some(touched.map_or(bytes, |touched| touched.union(bytes)));
            }
            if let Op::Update(..) = inst.op {
                updated.push(index.unwrap_or(Interval::new(0, -1)));
            }
        });
        let bytes = touched.map_or(0..0, |touched| touched.least as u64..touched.greatest as u64);
        Self {
            memory,
            lanes,
            reduction: reduction_into(looping, memory),
            span,
            loop_span: looping.span,
            bytes,
            updated,
        }
    }
}
