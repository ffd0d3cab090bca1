//! What the schedulers share about reductions.

use crate::ir::*;

/// An element that a parallel loop reduces into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduction {
    pub memory: Memory,
    pub index: Value,
    /// The type in memory; values have its widened type.
    pub access: Type,
    pub calc: Calc,
}

/// Where a thread or a lane combines its iterations' contributions to a reduction.
#[derive(Clone, Copy)]
pub struct Accumulator {
    pub reduction: Reduction,
    pub memory: Memory,
}

impl Accumulator {
    /// The innermost of those in use that is for a `Reduce`.
    pub fn of(in_use: &[Self], reduce: &Inst) -> Self {
        let found = in_use.iter().rfind(|accumulator| Some(accumulator.reduction) == Reduction::of(reduce));
        *found.expect("every reduction has an accumulator")
    }
}

impl Reduction {
    pub fn of(inst: &Inst) -> Option<Self> {
        let Op::Reduce(memory, access, calc) = inst.op else { return None };
        Some(Self { memory, index: inst.args[0], access, calc })
    }

    /// Those in a region whose element lies in workgroup memory, or those whose element does not.
    pub fn within(function: &Function, region: &Region, of_workgroup: bool) -> Vec<Self> {
        let mut found = Vec::new();
        region.walk(&mut |inst| {
            let is_wanted =
                |reduction: &Self| (function.memory(reduction.memory).space == Space::Workgroup) == of_workgroup;
            found.extend(Self::of(inst).filter(|reduction| is_wanted(reduction) && !found.contains(reduction)));
        });
        found
    }

    pub fn ty(&self) -> Type {
        self.access.widened()
    }

    pub fn identity(&self, b: &mut Builder) -> Value {
        b.bits(self.ty(), self.calc.identity(self.ty()))
    }

    /// Combines `value` into an element of another memory.
    pub fn accumulate(&self, b: &mut Builder, memory: Memory, index: Value, value: Value) {
        let old = b.load(memory, self.ty(), index);
        let new = b.calc(self.calc, [old, value]);
        b.store(memory, index, new);
    }

    /// Combines the total of all iterations into the element itself.
    pub fn finish(&self, b: &mut Builder, total: Value) {
        let old = b.value(Op::Load(self.memory, self.access), &[self.index], self.ty());
        let new = b.calc(self.calc, [old, total]);
        b.effect(Op::Store(self.memory, self.access), &[self.index, new]);
    }
}
