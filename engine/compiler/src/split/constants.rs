//! Works out what serial code computes from constants alone, such as the strides of a shape.
//!
//! Left to the host, each would reach a kernel as an argument, and an array of them as a buffer: divisions could not
//! become shifts, nor neighbouring indices a vector.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_TRIPS: i128 = 8;
/// Bounds how much unrolling may add to a program.
const BUDGET: usize = 1 << 21;

pub fn propagate(function: &mut Function) {
    let mut state = State { budget: BUDGET, ..State::default() };
    function.rebuild(|b, insts| state.visit(b, insts));
}

#[derive(Default)]
struct State {
    /// The variables of serial code, each with those of its scalars that hold a constant.
    known: FxHashMap<Memory, FxHashMap<(u64, Type), Value>>,
    is_in_parallel: bool,
    budget: usize,
}

impl State {
    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            let first = inst.args.first().and_then(|arg| b.constant(*arg));
            let folded = match inst.op {
                Op::Calc(calc) => b.fold(calc, &inst.args, b.ty(inst.results[0])),
                Op::Load(memory, ty) if let Space::Table(bytes) = &b.memory(memory).space => {
                    first.and_then(|index| ty.read(bytes, index as usize)).map(|bits| b.bits(ty, bits))
                }
                Op::Load(memory, ty) => first.and_then(|index| self.known.get(&memory)?.get(&(index, ty)).copied()),
                _ => None,
            };
            match inst.op {
                _ if let Some(value) = folded.filter(|value| b.ty(*value) == b.ty(inst.results[0])) => {
                    b.replace(inst.results[0], value)
                }
                Op::Check(_) if first == Some(1) => {}
                Op::If if let Some(condition) = first => {
                    let taken = inst.regions.swap_remove(usize::from(condition == 0));
                    self.visit(b, taken.insts);
                    inst.results
                        .iter()
                        .zip(taken.yields)
                        .for_each(|(result, value)| b.replace(*result, b.resolve(value)));
                }
                Op::For(_) if let Some(indices) = self.unrolled(b, &inst) => {
                    for index in indices {
                        let ty = b.ty(inst.args[0]);
                        let span = inst.span;
                        let index = b.int(ty, index);
                        b.open();
                        b.span = span;
                        b.splice(None, &inst.regions[0], &[index]);
                        let copy = b.close(&[], &[]);
                        self.visit(b, copy.insts);
                    }
                }
                _ if !inst.regions.is_empty() => self.nested(b, inst),
                _ => {
                    self.note(b, &inst, first);
                    b.push(inst);
                }
            }
        }
    }

    fn note(&mut self, b: &Builder, inst: &Inst, index: Option<u64>) {
        if let Op::Declare(memory) = inst.op
            && !self.is_in_parallel
        {
            self.known.insert(memory, FxHashMap::default());
        }
        let Some(cells) = inst.op.written().and_then(|memory| self.known.get_mut(&memory)) else { return };
        match (&inst.op, index) {
            (Op::Store(_, ty), Some(index)) if !self.is_in_parallel && b.constant(inst.args[1]).is_some() => {
                _ = cells.insert((index, *ty), inst.args[1])
            }
            (Op::Store(_, ty), Some(index)) => _ = cells.remove(&(index, *ty)),
            _ => cells.clear(),
        }
    }

    /// A region may run any number of times, so nothing is known of what it writes, as it starts or after it.
    fn nested(&mut self, b: &mut Builder, mut inst: Inst) {
        let written: FxHashSet<_> = inst.regions.iter().flat_map(Region::written).collect();
        let forget = |this: &mut Self| {
            written.iter().for_each(|memory| this.known.get_mut(memory).into_iter().for_each(|cells| cells.clear()))
        };
        let outer = self.is_in_parallel;
        self.is_in_parallel |= matches!(inst.op, Op::Parallel(..));
        forget(self);
        b.rebuild_regions(&mut inst, |b, insts| {
            self.visit(b, insts);
            forget(self);
        });
        (self.is_in_parallel, b.span) = (outer, inst.span);
        b.push(inst);
    }

    /// The indices of a short loop that is worth writing out. It launches nothing and touches only variables; in a
    /// parallel loop, one of them is an array that serial code has filled with constants.
    fn unrolled(&mut self, b: &Builder, inst: &Inst) -> Option<std::ops::Range<i128>> {
        let ty = b.ty(inst.args[0]);
        let indices = ty.integer(b.constant(inst.args[0])?)..ty.integer(b.constant(inst.args[1])?);
        if indices.end - indices.start > MOST_TRIPS || !inst.results.is_empty() {
            return None;
        }
        let is_plain = |inner: &Inst| match inner.op.access() {
            Some((memory, _)) => matches!(b.memory(memory).space, Space::Local | Space::Table(_) | Space::Argument(_)),
            None => !matches!(inner.op, Op::Parallel(..) | Op::Allocate(..) | Op::Swap(..) | Op::Loop),
        };
        let may_fold = |inner: &Inst| match inner.op.access().map(|(memory, _)| self.known.get(&memory)) {
            Some(_) if !self.is_in_parallel => true,
            Some(Some(cells)) => !cells.is_empty() && b.constant(inner.args[0]).is_none(),
            _ => false,
        };
        if inst.any(&|inner| !is_plain(inner)) || !inst.any(&may_fold) {
            return None;
        }
        self.budget = self.budget.checked_sub(inst.regions[0].size() * indices.clone().count())?;
        Some(indices)
    }
}
