//! Turns loads and stores into runs: neighbouring elements share one address, and aligned ones one instruction.
//!
//! Two valid indices that differ by a small constant modulo 2³² differ by just that, given `limits::ARRAY_SCALARS`.

use crate::analysis::{Polynomial, Polynomials};
use crate::ir::*;

const FARTHEST: i64 = 1 << 15;
const VECTOR_BYTES: u32 = 16;
/// How many instructions a load may move up, or a store down, to join its neighbours.
const REACH: usize = 128;

pub fn form(function: &mut Function) {
    let mut former = Former { polynomials: Polynomials::of(function), anchors: Vec::new() };
    function.rebuild(|b, insts| former.visit(b, insts));
    function.stage = Stage::Ptx;
}

/// An index that has been used on the way here, and so is valid.
struct Anchor {
    memory: Memory,
    ty: Type,
    index: Value,
    polynomial: Polynomial,
}

struct Former {
    polynomials: Polynomials,
    anchors: Vec<Anchor>,
}

impl Former {
    fn visit(&mut self, b: &mut Builder, mut insts: Vec<Inst>) {
        for inst in &mut insts {
            match inst.op {
                Op::Load(memory, ty) => inst.op = Op::LoadRun(memory, ty, 0),
                Op::Store(memory, ty) => inst.op = Op::StoreRun(memory, ty, 0),
                _ => {}
            }
        }
        let mark = self.anchors.len();
        let mut insts = insts.into_iter().map(Some).collect::<Vec<_>>();
        for count in [4, 2] {
            (0..insts.len()).for_each(|start| _ = self.merge(b, &mut insts[start..], count));
        }
        for mut inst in insts.into_iter().flatten() {
            b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts));
            self.anchor(b, &mut inst);
            b.push(inst);
        }
        self.anchors.truncate(mark);
    }

    /// Merges the first instruction with those that access the rest of its aligned `count` elements.
    fn merge(&self, function: &Function, insts: &mut [Option<Inst>], count: u32) -> Option<()> {
        // It has an index and one element, which a load gives and a store takes.
        let is_single = |inst: &Inst| inst.args.len() + inst.results.len() == 2;
        let first = insts[0].as_ref().filter(|inst| is_single(inst))?;
        let op = first.op.clone();
        let (Op::LoadRun(memory, ty, _) | Op::StoreRun(memory, ty, _)) = op else { return None };
        let is_load = op.written().is_none();
        let polynomial = self.polynomials.get(function, first.args[0]);
        let past_start = polynomial.constant().rem_euclid(count.into());
        let start = polynomial.plus_constant(-past_start);
        if !start.is_multiple_of(count) || count * ty.size() > VECTOR_BYTES {
            return None;
        }

        let mut found = vec![None; count as usize];
        for (position, inst) in insts.iter().enumerate().take(REACH).filter_map(|(at, inst)| Some((at, inst.as_ref()?)))
        {
            let index = (inst.op == op && is_single(inst)).then(|| self.polynomials.get(function, inst.args[0]));
            let slot = index.and_then(|index| usize::try_from(index.distance_from(&start)?).ok());
            let conflicts = |inner: &Inst| {
                let touches = inner.op.access().is_some_and(|(accessed, _)| accessed == memory);
                matches!(inner.op, Op::Barrier(_) | Op::While | Op::Exit | Op::Loop)
                    || touches && (!is_load || inner.op.written().is_some())
            };
            match slot {
                Some(slot) if found.get(slot) == Some(&None) => found[slot] = Some(position),
                _ if inst.any(&conflicts) || found.iter().all(Option::is_some) => break,
                _ => {}
            }
        }
        let positions: Vec<usize> = found.into_iter().collect::<Option<_>>()?;
        let index = first.args[0];
        let place = if is_load { 0 } else { *positions.iter().max()? };
        let parts: Vec<Inst> = positions.iter().filter_map(|position| insts[*position].take()).collect();
        let run = if is_load { Op::LoadRun } else { Op::StoreRun };
        insts[place] = Some(Inst {
            op: run(memory, ty, -past_start as i32),
            args: [index].into_iter().chain(parts.iter().flat_map(|part| part.args.get(1).copied())).collect(),
            results: parts.iter().flat_map(|part| part.results.iter().copied()).collect(),
            regions: Vec::new(),
            span: parts[0].span,
        });
        Some(())
    }

    /// Has a run count from an index that is in use already.
    fn anchor(&mut self, function: &Function, inst: &mut Inst) {
        let (Op::LoadRun(memory, ty, offset) | Op::StoreRun(memory, ty, offset)) = &mut inst.op else { return };
        let polynomial = self.polynomials.get(function, inst.args[0]);
        let near = self.anchors.iter().rev().take(REACH).find_map(|anchor| {
            let is_alike = anchor.memory == *memory && anchor.ty == *ty;
            let distance = polynomial.distance_from(&anchor.polynomial)?;
            (is_alike && (-FARTHEST..FARTHEST).contains(&distance)).then_some((anchor.index, distance as i32))
        });
        match near {
            Some((index, distance)) => {
                inst.args[0] = index;
                *offset += distance;
            }
            None => self.anchors.push(Anchor { memory: *memory, ty: *ty, index: inst.args[0], polynomial }),
        }
    }
}
