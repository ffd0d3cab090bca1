//! Which floats carry a derivative: those that change with the chosen parameters, and that a result changes with.

use super::{refusal, rules};
use crate::Diagnostic;
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// A value, or all the numbers in a memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    Memory(Memory),
}

#[derive(Default)]
struct Graph(FxHashMap<Node, Vec<Node>>);

impl Graph {
    fn link(&mut self, from: Node, to: Node) {
        self.0.entry(from).or_default().push(to);
    }

    fn reached(&self, sources: impl IntoIterator<Item = Node>) -> FxHashSet<Node> {
        let mut pending = Vec::from_iter(sources);
        let mut reached = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.0.get(&node).into_iter().flatten());
            }
        }
        reached
    }

    fn reversed(&self) -> Self {
        let mut reversed = Self::default();
        self.0.iter().for_each(|(from, all)| all.iter().for_each(|to| reversed.link(*to, *from)));
        reversed
    }
}

pub struct Activity(FxHashSet<Node>);

impl Activity {
    pub fn of(function: &Function, code: &Region, derivative: &Derivative) -> Result<Self, Diagnostic> {
        let [floats, integers] = flows(function, code);
        let chosen = || derivative.pairs.iter().map(|[view, _]| Node::Memory(*view));
        let varied = floats.reached(chosen());
        let outputs = chosen().filter(|_| derivative.mode == Mode::Forward);
        let useful = floats.reversed().reached(code.yields.iter().copied().map(Node::Value).chain(outputs));

        let mut taken_apart = Vec::new();
        code.walk(&mut |inst| {
            if matches!(inst.op, Op::Calc(Bitcast | Low | High)) && varied.contains(&Node::Value(inst.args[0])) {
                taken_apart.push(Node::Value(inst.results[0]));
            }
        });
        let bits = integers.reached(taken_apart);
        let activity = Self((&varied & &useful).into_iter().chain(chosen()).collect());
        let uses = used_in(code);
        let mut problem = None;
        code.walk(&mut |inst| {
            let is_made_of_bits = matches!(inst.op, Op::Calc(Bitcast | Join | FromHalf | Cast | CastInRange))
                && function.ty(inst.results[0]).is_float()
                && useful.contains(&Node::Value(inst.results[0]))
                && inst.args.iter().any(|arg| bits.contains(&Node::Value(*arg)));
            let is_unordered = matches!(inst.op, Op::Atomic(memory, ty, atomic) if ty.is_float()
                && activity.holds(memory)
                && (atomic != Atomic::Update(Add) || uses.contains(&inst.results[0])));
            let refuse = |what, help| Some(refusal(inst.span, what, help));
            if problem.is_none() && is_made_of_bits {
                problem = refuse(
                    "a float that is made from the bits of another, as an `f16` is",
                    "compute in `f32` or `f64`, or give this function a `#[derivative]`",
                );
            } else if problem.is_none() && is_unordered {
                problem = refuse(
                    "this atomic operation, whose result depends on the order of the iterations",
                    "write `+=`, `v = v.min(e)` or `v = v.max(e)`, and read the result after the loop",
                );
            }
        });
        problem.map_or(Ok(activity), Err)
    }

    pub fn carries(&self, value: Value) -> bool {
        self.0.contains(&Node::Value(value))
    }

    pub fn holds(&self, memory: Memory) -> bool {
        self.0.contains(&Node::Memory(memory))
    }

    /// Whether it reads, writes or computes a derivative, itself.
    pub fn touches(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Allocate(memory, _) | Op::Swap(memory, _) => self.holds(memory),
            _ if inst.op.written().is_some() => {
                inst.op.access().is_some_and(|(memory, ty)| ty.is_float() && self.holds(memory))
            }
            _ => inst.results.iter().any(|result| self.carries(*result)),
        }
    }

    /// The same, for it or anything inside it.
    pub fn involves(&self, inst: &Inst) -> bool {
        inst.any(&|inner| self.touches(inner))
    }

    /// The memories with derivatives that the code accesses, in order.
    pub fn memories_in(&self, code: &Region) -> std::collections::BTreeSet<Memory> {
        let mut memories = std::collections::BTreeSet::new();
        code.walk(&mut |inst| memories.extend(inst.op.memories().filter(|memory| self.holds(*memory))));
        memories
    }
}

fn used_in(code: &Region) -> FxHashSet<Value> {
    let mut used: FxHashSet<_> = code.yields.iter().copied().collect();
    code.walk(&mut |inst| used.extend(&inst.args));
    used
}

/// How derivatives pass among floats, and how bits pass among integers.
fn flows(function: &Function, code: &Region) -> [Graph; 2] {
    let [mut floats, mut integers] = [(); 2].map(|()| Graph::default());
    code.walk(&mut |inst| {
        if let Op::Swap(first, second) = inst.op {
            for graph in [&mut floats, &mut integers] {
                graph.link(Node::Memory(first), Node::Memory(second));
                graph.link(Node::Memory(second), Node::Memory(first));
            }
        } else if let Some((memory, ty)) = inst.op.access().filter(|(_, ty)| *ty != Type::Bool) {
            let graph = if ty.is_float() { &mut floats } else { &mut integers };
            inst.args[1..].iter().for_each(|stored| graph.link(Node::Value(*stored), Node::Memory(memory)));
            inst.results.iter().for_each(|loaded| graph.link(Node::Memory(memory), Node::Value(*loaded)));
        } else if let [result] = inst.results[..] {
            let ty = function.ty(result);
            for (position, arg) in inst.args.iter().enumerate() {
                if ty.is_float() && function.ty(*arg).is_float() && rules::passes_on(&inst.op, position) {
                    floats.link(Node::Value(*arg), Node::Value(result));
                } else if ty.is_integer() && function.ty(*arg).is_integer() {
                    integers.link(Node::Value(*arg), Node::Value(result));
                }
            }
        }
    });
    [floats, integers]
}
