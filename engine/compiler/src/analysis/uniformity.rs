//! Which values can differ between runs of one region: between the iterations of a loop, or the lanes of a vector.
//!
//! A value inside a further loop is uniform if it is the same *on the same trip* of that loop. So a counter stays
//! uniform in a loop that the runs leave at different times, and the loop's results do not.

use crate::ir::*;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Uniformity {
    varying: FxHashSet<Value>,
    /// Memories in which the runs can find different values at one index.
    varying_memories: FxHashSet<Memory>,
    /// The variables declared in the region, of which each run has its own.
    private: FxHashSet<Memory>,
}

impl Uniformity {
    /// What differs between runs of `body`, given some values and the contents of some memories that do.
    pub fn new(body: &Region, values: &[Value], memories: FxHashSet<Memory>) -> Self {
        let mut uniformity = Self::default();
        uniformity.add(body, values, memories);
        uniformity
    }

    /// What differs between the iterations of a loop, of any kind.
    pub fn across_iterations(looping: &Inst) -> Self {
        let body = &looping.regions[0];
        Self::new(body, &body.params, &body.written() - &looping.declared())
    }

    /// What depends on the contents of any memory.
    pub fn from_data(kernel: &Function) -> Self {
        Self::new(kernel.grid().body, &[], kernel.memories().map(|(memory, _)| memory).collect())
    }

    /// What differs between the lanes of a chunk's vector loops, where each lane has a copy of every variable.
    pub fn across_lanes(chunk: &Function) -> Self {
        let mut uniformity = Self::default();
        chunk.body.walk(&mut |inst| {
            if let Op::Parallel(..) = inst.op {
                uniformity.add(&inst.regions[0], &inst.regions[0].params, inst.declared());
            }
        });
        uniformity
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }

    pub fn any_varies(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.varies(*value))
    }

    pub fn memory_varies(&self, memory: Memory) -> bool {
        self.varying_memories.contains(&memory)
    }

    /// Whether it is declared in the region.
    pub fn is_private(&self, memory: Memory) -> bool {
        self.private.contains(&memory)
    }

    /// Whether the runs can differ in whether, how often or in what order they run the instruction's regions.
    pub fn diverges(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Parallel(..)) || self.any_varies(inst.controls())
    }

    fn add(&mut self, body: &Region, values: &[Value], memories: FxHashSet<Memory>) {
        self.varying.extend(values);
        self.varying_memories.extend(memories);
        self.private = body.declared();
        // A loop's later values feed its earlier ones, so one walk is not enough.
        loop {
            let known = self.varying.len() + self.varying_memories.len();
            self.spread(body, false);
            if self.varying.len() + self.varying_memories.len() == known {
                return;
            }
        }
    }

    fn spread(&mut self, region: &Region, is_divergent: bool) {
        for inst in &region.insts {
            if inst.regions.is_empty() {
                self.operation(inst, is_divergent);
            } else {
                self.control_flow(inst, is_divergent);
            }
        }
    }

    fn operation(&mut self, inst: &Inst, is_divergent: bool) {
        let varies = matches!(inst.op, Op::Atomic(..) | Op::Builtin(_))
            || self.any_varies(&inst.args)
            || inst.op.read().is_some_and(|memory| self.memory_varies(memory));
        if varies {
            self.varying.extend(&inst.results);
        }
        if let Some(memory) = inst.op.written()
            && self.private.contains(&memory)
            && (varies || is_divergent)
        {
            self.varying_memories.insert(memory);
        }
    }

    fn control_flow(&mut self, inst: &Inst, is_divergent: bool) {
        match inst.op {
            Op::Parallel(..) => self.varying.extend(&inst.regions[0].params),
            Op::For(_) if self.varies(inst.args[0]) => self.varying.extend(&inst.regions[0].params[..1]),
            _ => {}
        }
        for Carried { param, initial, next } in inst.carried() {
            if self.any_varies(&[initial, next]) {
                self.varying.insert(param);
            }
        }
        let is_divergent_inside = is_divergent || self.diverges(inst);
        inst.regions.iter().for_each(|inner| self.spread(inner, is_divergent_inside));
        for (position, result) in inst.results.iter().enumerate() {
            if self.diverges(inst) || self.any_varies(&inst.sources(position)) {
                self.varying.insert(*result);
            }
        }
    }
}
