//! Joins the accesses by which each lane of a vector reaches neighbouring elements, such as the fields of a struct. A
//! run takes one wide access for each lane, or for all, where each element would take a gather or a scatter.

use super::lane::CLOSE;
use crate::analysis::{Polynomials, Strides, Uniformity};
use crate::ir::*;
use rustc_hash::FxHashSet;

const LONGEST: i64 = CLOSE as i64;
/// How many instructions apart the accesses of a run may stand.
const REACH: usize = 256;

pub fn form(function: &mut Function) {
    let uniformity = Uniformity::across_lanes(function);
    let polynomials = Polynomials::of(function);
    function.rewrite(|b, mut inst| {
        if let Op::Parallel(..) = inst.op {
            let strides = Strides::across_lanes(b, &inst.regions[0], &uniformity);
            let former = Former { function: b, uniformity: &uniformity, polynomials: &polynomials, strides };
            inst.walk_mut(&mut |inner| inner.regions.iter_mut().for_each(|region| former.region(region)));
        }
        b.push(inst);
    });
}

struct Former<'f> {
    function: &'f Function,
    uniformity: &'f Uniformity,
    polynomials: &'f Polynomials,
    strides: Strides,
}

/// An access that may join a run.
#[derive(Clone, Copy)]
struct Member {
    position: usize,
    /// From the first access, in elements.
    distance: i64,
}

impl Former<'_> {
    fn region(&self, region: &mut Region) {
        let mut position = 0;
        while position < region.insts.len() {
            match self.run(&region.insts[position..]) {
                Some(members) => join(&mut region.insts, position, &members),
                None => position += 1,
            }
        }
    }

    /// The run that the first instruction is part of, in the order of its elements.
    fn run(&self, insts: &[Inst]) -> Option<Vec<Member>> {
        let first = &insts[0];
        let (Op::Load(memory, ty) | Op::Store(memory, ty)) = first.op else { return None };
        let stride = self.strides.get(first.args[0]);
        let is_apart = self.uniformity.varies(first.args[0]) && stride.is_none_or(|stride| stride.abs() > 1);
        if !is_apart || !matches!(self.function.memory(memory).space, Space::Buffer(_)) {
            return None;
        }
        let mut near = self.neighbours(insts, memory);
        near.sort_by_key(|member| member.distance);
        let adjoining = near.chunk_by(|one, next| next.distance == one.distance + 1);
        let mut runs = adjoining.flat_map(|members| members.chunks(LONGEST as usize));
        let run = runs.find(|run| run.iter().any(|member| member.position == 0))?;
        let is_dense = stride == Some(run.len() as i64);
        // Close lanes are loaded whole in any case, and narrow elements have no wide access of their own.
        let is_close = stride.is_some_and(|stride| stride.abs() <= LONGEST) && first.op.written().is_none();
        (run.len() > 1 && (is_dense || ty.size() >= 4 && !is_close)).then(|| run.to_vec())
    }

    /// The like accesses near the first one's element, up to which the earlier of them can wait.
    fn neighbours(&self, insts: &[Inst], memory: Memory) -> Vec<Member> {
        let first = &insts[0];
        let is_load = first.op.written().is_none();
        let index = self.polynomials.get(self.function, first.args[0]);
        let mut members = Vec::<Member>::new();
        // The loads that wait, and what is computed from them.
        let mut waiting = FxHashSet::default();
        for (position, inst) in insts.iter().enumerate().take(REACH) {
            let needs_waiting = inst.args.iter().any(|arg| waiting.contains(arg));
            if !inst.regions.is_empty() || inst.op == Op::While || needs_waiting && !inst.op.is_pure() {
                break;
            }
            if needs_waiting {
                waiting.extend(inst.results.iter().copied());
            }
            if !inst.op.memories().any(|other| other == memory)
                || is_load && inst.op.written().is_none() && inst.op != first.op
            {
                continue;
            }
            let is_single = matches!(inst.op, Op::Load(..) | Op::Store(..)) && inst.op.access() == first.op.access();
            let distance =
                is_single.then(|| self.polynomials.get(self.function, inst.args[0]).distance_from(&index)).flatten();
            let is_new = |distance: &i64| members.iter().all(|member| member.distance != *distance);
            match distance.filter(is_new) {
                Some(distance) if inst.op == first.op && distance.abs() < LONGEST => {
                    members.push(Member { position, distance });
                    waiting.extend(inst.results.iter().copied());
                }
                Some(_) => {}
                None if is_load && inst.op == first.op => {}
                None => break,
            }
        }
        members
    }
}

/// Puts the run in place of its last access, and what needs its elements behind it.
fn join(insts: &mut Vec<Inst>, start: usize, members: &[Member]) {
    let end = start + members.iter().map(|member| member.position).fold(0, usize::max);
    let parts: Vec<_> = members.iter().map(|member| &insts[start + member.position]).collect();
    let op = match parts[0].op {
        Op::Load(memory, ty) => Op::LoadRun(memory, ty, 0),
        Op::Store(memory, ty) => Op::StoreRun(memory, ty, 0),
        _ => unreachable!("a run is made of loads or of stores"),
    };
    let run = Inst {
        op,
        args: parts[0].args[..1].iter().chain(parts.iter().flat_map(|part| &part.args[1..])).copied().collect(),
        results: parts.iter().flat_map(|part| part.results.clone()).collect(),
        regions: Vec::new(),
        span: parts[0].span,
    };
    let mut waiting: FxHashSet<_> = run.results.iter().copied().collect();
    let mut before = Vec::new();
    let mut after = vec![run];
    for (position, inst) in insts.drain(start..=end).enumerate() {
        if inst.args.iter().any(|arg| waiting.contains(arg)) {
            waiting.extend(inst.results.iter().copied());
            after.push(inst);
        } else if members.iter().all(|member| member.position != position) {
            before.push(inst);
        }
    }
    insts.splice(start..start, before.into_iter().chain(after));
}
