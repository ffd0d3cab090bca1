//! Proves, for the arguments of one launch, which checks cannot fail.
//!
//! Little can be proved while compiling, since nothing relates `a.len()` to `n`. At a launch both are numbers, so
//! following the range of every integer through the kernel, in arithmetic too wide to overflow, settles most checks.

use super::Ranges;
use crate::ir::*;
use crate::{Kernel, limits};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Some of the checks of one kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckSet(
    /// In ascending order.
    Vec<CheckId>,
);

impl CheckSet {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, check: CheckId) -> bool {
        self.0.binary_search(&check).is_ok()
    }

    pub fn within(&self, other: &CheckSet) -> bool {
        self.0.iter().all(|check| other.contains(*check))
    }

    pub fn intersection(&self, other: &CheckSet) -> CheckSet {
        CheckSet(self.0.iter().copied().filter(|check| other.contains(*check)).collect())
    }
}

/// It is made for one kernel, which each of its methods must be given.
pub struct Prover {
    ranges: Ranges,
    all: CheckSet,
}

impl Prover {
    pub fn new(kernel: &Kernel) -> Self {
        limits::with_deep_stack(|| {
            let mut all = Vec::new();
            kernel.function.body.walk(&mut |inst| {
                if let Op::Check(check) = inst.op {
                    all.insert(all.partition_point(|earlier| *earlier < check.id), check.id);
                }
            });
            Self { ranges: Ranges::new(&kernel.function), all: CheckSet(all) }
        })
    }

    /// The checks that hold, or are not reached.
    pub fn prove(&mut self, kernel: &Kernel, arguments: &[u64]) -> CheckSet {
        let mut is_proved = vec![true; self.all.len()];
        self.ranges.walk(&kernel.function, arguments, &mut |inst, known| {
            if let Op::Check(check) = inst.op
                && let Ok(position) = self.all.0.binary_search(&check.id)
            {
                is_proved[position] = known.range(inst.args[0]).as_point() == Some(1);
            }
        });
        CheckSet(
            self.all.0.iter().zip(is_proved).filter_map(|(check, is_proved)| is_proved.then_some(*check)).collect(),
        )
    }

    /// The bytes of each buffer that the launch may touch, which may reach past its end if a check would fail.
    pub fn touched(&mut self, kernel: &Kernel, arguments: &[u64]) -> FxHashMap<u32, Range<u64>> {
        let mut touched = FxHashMap::<u32, Range<u64>>::default();
        self.ranges.walk(&kernel.function, arguments, &mut |inst, known| {
            if let Some((memory, ty)) = inst.op.access()
                && let Space::Buffer(buffer) = kernel.function.memory(memory).space
            {
                let indices = known.range(inst.args[0]);
                let size = u64::from(ty.size());
                let bytes = indices.least as u64 * size..(indices.greatest as u64 + 1) * size;
                let all = touched.entry(buffer).or_insert(bytes.clone());
                *all = all.start.min(bytes.start)..all.end.max(bytes.end);
            }
        });
        touched
    }
}
