//! Finds the parallel loops that need not run forward at all.
//!
//! An energy or a loss usually ends in loops that only add to the result. Nothing on the way back needs that sum, and each
//! iteration is computed again there anyway. So such a loop is *postponed*: it does its adding on the way back.

use super::needs::{Memories, Needs};
use crate::derivatives::{changed_by, made_in};
use crate::ir::*;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Postponed {
    pub loops: FxHashSet<*const Inst>,
    /// The load of the result, which must wait for them.
    pub result: Option<Inst>,
}

pub fn find(code: &Region, needs: &Needs) -> Postponed {
    let mut loops = FxHashSet::default();
    let is_result = |last: &Inst| matches!(last.op, Op::Load(..)) && last.results == code.yields;
    let Some((result, before)) = code.insts.split_last().filter(|(last, _)| is_result(last)) else {
        return Postponed::default();
    };
    search(before, needs, &mut loops);
    Postponed { result: (!loops.is_empty()).then(|| result.clone()), loops }
}

/// Goes backward, and keeps track of what the code after each loop would notice.
fn search(insts: &[Inst], needs: &Needs, loops: &mut FxHashSet<*const Inst>) {
    let mut later = Accesses::default();
    for inst in insts.iter().rev() {
        let own = Accesses::of(inst);
        let is_candidate =
            matches!(inst.op, Op::Parallel(..)) && needs.activity.involves(inst) && needs.special(inst).is_none();
        if is_candidate && own.only_adds() && own.commutes_with(&later) {
            loops.insert(std::ptr::from_ref(inst));
            search(&inst.regions[0].insts, needs, loops);
        }
        later.include(own);
    }
}

/// To the memories from outside an instruction.
#[derive(Default)]
struct Accesses {
    read: Memories,
    added_to: Memories,
    overwritten: Memories,
    has_other_effects: bool,
}

impl Accesses {
    fn of(inst: &Inst) -> Self {
        let own: FxHashSet<_> = inst.regions.iter().flat_map(made_in).collect();
        let is_outer = |memory: &Memory| !own.contains(memory);
        let mut all = Self::default();
        inst.walk(&mut |inner| match inner.op {
            Op::Update(memory, _, Calc::Add) => all.added_to.extend(Some(memory).filter(is_outer)),
            _ => {
                all.has_other_effects |= matches!(inner.op, Op::Print(_) | Op::Atomic(..));
                all.read.extend(inner.op.read().filter(is_outer));
                all.overwritten.extend(changed_by(&inner.op).filter(is_outer));
            }
        });
        all
    }

    fn only_adds(&self) -> bool {
        self.overwritten.is_empty() && self.read.is_disjoint(&self.added_to) && !self.has_other_effects
    }

    fn commutes_with(&self, later: &Self) -> bool {
        let pairs = [
            [&self.added_to, &later.read],
            [&self.added_to, &later.overwritten],
            [&self.read, &later.added_to],
            [&self.read, &later.overwritten],
        ];
        pairs.iter().all(|[own, other]| own.is_disjoint(other))
    }

    fn include(&mut self, other: Self) {
        self.read.extend(other.read);
        self.added_to.extend(other.added_to);
        self.overwritten.extend(other.overwritten);
    }
}
