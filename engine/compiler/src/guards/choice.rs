//! Which guard each hazard gets.

use super::{Occasion, Updated, atomics};
use crate::Kernel;
use crate::analysis::Hazard;
use crate::ir::*;
use crate::target::Target;

/// Each has a tree of its own, and a register in every thread.
const MOST_TREES: usize = 32;
const MOST_PARTS: u64 = 64;
/// The operations that a part must do for each element of its scratch, so that filling and merging that takes a small
/// share of the time. Up to one part for each core, a much larger share pays.
const WORK_PER_ELEMENT: u64 = 256;
const WORK_PER_ELEMENT_ON_A_FREE_CORE: u64 = 12;
/// The operations that are worth waking a thread for.
const WORK_PER_PART: u64 = 200_000;
/// What an inner loop counts for, whose trips are not known.
const USUAL_TRIPS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    /// Against a race: every access marks its element with its iteration.
    Marks,
    /// Against a race, and quicker: a count shows that no element will be written twice. If one will, `Marks` take over.
    Claims,
    /// For a `lanes` loop: one lane does the work of all, in order.
    InOrder,
    /// For a reduction whose indices are the same in every iteration.
    Tree,
    /// For a reduction on the CPU: each part of the grid updates a copy of its own.
    Copies,
    /// For a reduction on the CPU: one thread updates the array itself.
    InPlace,
    /// For a reduction on a GPU.
    Atomics,
    /// For a reduction on a GPU that has no atomics of the type: updates are listed by element, and then applied.
    Log,
}

/// A hazard, as far as it matters to the code, with its guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure {
    pub memory: Memory,
    pub lanes: Option<Value>,
    pub guard: Guard,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub measures: Vec<Measure>,
    /// Into how many parts the CPU must deal the grid, if it matters.
    pub parts: Option<u32>,
}

impl Plan {
    pub fn choose(kernel: &Kernel, target: Target, occasion: &Occasion) -> Self {
        let function = &kernel.function;
        let is_grid_reduction = |hazard: &&Hazard| hazard.lanes.is_none() && hazard.reduction.is_some();
        let reductions = || occasion.hazards.iter().filter(is_grid_reduction);
        let copied: Vec<_> = reductions().filter(|hazard| !has_common_indices(hazard)).collect();
        let parts = (matches!(target, Target::Cpu(_)) && !copied.is_empty()).then(|| parts(kernel, &copied, occasion));

        let guard = |hazard: &Hazard| {
            let has_atomics = |gpu| atomics::can_update(function, hazard.memory, &gpu);
            Some(match (hazard.lanes, hazard.reduction, target) {
                (Some(_), ..) if reductions().any(|outer| outer.memory == hazard.memory) => return None,
                (_, None, _) if kernel.grid().origin.ignores_races => return None,
                (None, None, _) if occasion.experience.claimable.contains(&hazard.memory) => Guard::Claims,
                (None, None, _) => Guard::Marks,
                (Some(_), None, _) => Guard::InOrder,
                (None, Some(_), _) if has_common_indices(hazard) => Guard::Tree,
                (_, Some(_), Target::Gpu(gpu)) if has_atomics(gpu) => Guard::Atomics,
                (None, Some(_), Target::Gpu(_)) => Guard::Log,
                (Some(_), Some(_), Target::Gpu(_)) => Guard::InOrder,
                (None, Some(_), _) if parts > Some(1) => Guard::Copies,
                (_, Some(_), _) => Guard::InPlace,
            })
        };
        let measure =
            |hazard: &Hazard| Some(Measure { memory: hazard.memory, lanes: hazard.lanes, guard: guard(hazard)? });
        Self { measures: occasion.hazards.iter().filter_map(measure).collect(), parts }
    }
}

fn has_common_indices(hazard: &Hazard) -> bool {
    hazard.updated.len() <= MOST_TREES && hazard.updated.iter().all(|index| index.least >= index.greatest)
}

fn parts(kernel: &Kernel, hazards: &[&Hazard], occasion: &Occasion) -> u32 {
    let function = &kernel.function;
    let mut elements = 0;
    let mut bytes = 0;
    for hazard in hazards {
        for update in Updated::all(function, hazard.memory) {
            // No merge of copies could give a product in rustc's order, where one iteration brings all its factors.
            if update.calc == Calc::Mul && update.ty.is_float() && update.most_operands(function) != Some(1) {
                return 1;
            }
            let count = occasion.window(function, hazard.memory, update.ty).len;
            elements += count;
            bytes += count * u64::from(update.ty.size());
        }
    }
    parts_for(kernel, elements, bytes, occasion)
}

/// For scratch of so many elements and bytes in each part. It depends on the sizes and the machine, and not on the
/// threads in use, so that a sum of floats repeats bit for bit.
pub fn parts_for(kernel: &Kernel, elements: u64, bytes: u64, occasion: &Occasion) -> u32 {
    let extents = &occasion.args[..kernel.rank()];
    let work = extents.iter().fold(operations(kernel.grid().body), |work, extent| work.saturating_mul(*extent));
    // A loop may do far more than is guessed.
    let per_part = if kernel.grid().has_inner_loop() { 1 } else { WORK_PER_PART };
    let cheap = work / (WORK_PER_ELEMENT * elements + WORK_PER_PART);
    let for_free_cores = (work / (WORK_PER_ELEMENT_ON_A_FREE_CORE * elements + per_part)).min(occasion.cores);
    // One more copy may hold the old values.
    let room = (occasion.room / bytes.max(1)).saturating_sub(1);
    let cheap = cheap.checked_ilog2().map_or(1, |log| 1 << log);
    cheap.max(for_free_cores).min(room).clamp(1, MOST_PARTS) as u32
}

/// An estimate for one run of a region.
fn operations(region: &Region) -> u64 {
    let of = |inst: &Inst| {
        let inside = inst.regions.iter().map(operations).fold(1, u64::saturating_add);
        match inst.op {
            Op::Calc(Calc::Math(_)) => 20,
            _ if inst.op.is_loop() => inside.saturating_mul(USUAL_TRIPS),
            _ => inside,
        }
    };
    region.insts.iter().map(of).fold(0, u64::saturating_add)
}
