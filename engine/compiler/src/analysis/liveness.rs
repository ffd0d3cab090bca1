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

        let mut roots = function.body.yields.to_vec();
        function.body.walk(&mut |inst| {
            if liveness.has_effect(inst) {
                roots.extend(needed_operands(inst));
            }
        });
        liveness.live = needed_by(function, roots);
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

/// The positions of the parameters that may decide where an access goes, or whether it is made.
pub fn addressing_params(function: &Function) -> Vec<usize> {
    let mut roots = Vec::new();
    function.body.walk(&mut |inst| {
        let is_deciding = inst.op.access().is_some() || matches!(inst.op, Op::Check(_));
        roots.extend(if is_deciding { &inst.args[..1] } else { inst.controls() });
    });
    let needed = needed_by(function, roots);
    let params = function.body.params.iter().enumerate();
    params
        .filter(|(_, param)| needed.contains(param) && !function.ty(**param).is_float())
        .map(|(position, _)| position)
        .collect()
}

/// These values, and all that they are computed from.
fn needed_by(function: &Function, mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut needs = FxHashMap::<Value, Values>::default();
    function.body.walk(&mut |inst| {
        for (position, result) in inst.results.iter().enumerate() {
            needs.insert(*result, needed_operands(inst).iter().copied().chain(inst.sources(position)).collect());
        }
        for Carried { param, initial, next } in inst.carried() {
            needs.insert(param, [initial, next][..].into());
        }
    });
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if needed.insert(value) {
            pending.extend(needs.remove(&value).unwrap_or_default());
        }
    }
    needed
}

/// Those that the instruction needs whichever of its results are live. The others only pass through a loop.
fn needed_operands(inst: &Inst) -> &[Value] {
    match inst.op {
        Op::For(_) | Op::Loop => inst.controls(),
        Op::While => &inst.args[..1],
        _ => &inst.args,
    }
}
