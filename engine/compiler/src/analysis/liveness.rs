//! Which values and stores some effect depends on. A value that a loop carries only for itself is not among them.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The memories whose contents the function reads.
pub fn read_memories(function: &Function) -> FxHashSet<Memory> {
    let mut read = FxHashSet::default();
    function.body.walk(&mut |inst| read.extend(inst.op.read()));
    read
}

pub struct Liveness {
    live: FxHashSet<Value>,
    /// Variables that are only stored into.
    unread: FxHashSet<Memory>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let read = read_memories(function);
        let variables = function.memories().filter(|(_, info)| matches!(info.space, Space::Local | Space::Workgroup));
        let unread = variables.map(|(memory, _)| memory).filter(|memory| !read.contains(memory)).collect();
        let mut liveness = Self { live: FxHashSet::default(), unread };

        let mut pending = function.body.yields.to_vec();
        let mut needs = FxHashMap::<Value, Values>::default();
        function.body.walk(&mut |inst| {
            let operands = needed_operands(inst);
            if liveness.has_effect(inst) {
                pending.extend(operands);
            }
            for (position, result) in inst.results.iter().enumerate() {
                needs.insert(*result, operands.iter().copied().chain(inst.sources(position)).collect());
            }
            for Carried { param, initial, next } in inst.carried() {
                needs.insert(param, [initial, next][..].into());
            }
        });
        while let Some(value) = pending.pop() {
            if liveness.live.insert(value) {
                pending.extend(needs.remove(&value).unwrap_or_default());
            }
        }
        liveness
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.live.contains(&value)
    }

    pub fn is_needed(&self, inst: &Inst) -> bool {
        inst.results.iter().any(|result| self.is_live(*result)) || self.has_effect(inst)
    }

    /// A `Loop` counts, since it may never end.
    fn has_effect(&self, inst: &Inst) -> bool {
        inst.any(&|inst| match inst.op {
            Op::Calc(_) | Op::Call(_) | Op::Builtin(_) | Op::If | Op::For(_) => false,
            Op::Load(..) | Op::LoadAdvanced(..) => false,
            Op::Store(memory, _) | Op::Declare(memory) => !self.unread.contains(&memory),
            _ => true,
        })
    }
}

/// Those that the instruction needs whichever of its results are live. The others only pass through a loop.
fn needed_operands(inst: &Inst) -> &[Value] {
    match inst.op {
        Op::For(_) | Op::Loop => inst.controls(),
        Op::While => &inst.args[..1],
        _ => &inst.args,
    }
}
