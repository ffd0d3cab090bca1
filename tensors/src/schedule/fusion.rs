//! Decides which values get an array, and which are worked out inside the kernel that needs them.
//!
//! A value is fused into its user if that costs no more arithmetic: it has one user, which needs each element about once.
//! A product or a reduction takes in the element-wise work on its result too.

use crate::dim::Dim;
use crate::graph::{Argument, Graph, Op, Value};
use std::collections::HashMap;

/// The most operations that one kernel takes in.
const LARGEST_KERNEL: usize = 96;
/// Arithmetic on indices up to this size is repeated wherever it is needed, which is cheaper than a load.
const LARGEST_INDEX: usize = 40;

/// Where and how a value is needed.
#[derive(Clone, Copy, PartialEq)]
struct Use {
    kernel: Value,
    /// Uses with one path need the same element at the same time. With `STRAIGHT`, that is the one at the kernel's own index.
    path: usize,
    /// Whether an element may be needed many times.
    is_repeated: bool,
}

const STRAIGHT: usize = 0;

pub struct Fusion {
    /// By node: whether it runs, or is in an array.
    is_stored: Vec<bool>,
    /// The product or the reduction whose kernel makes a value.
    pub cores: HashMap<Value, Value>,
}

struct Pass<'p> {
    graph: &'p Graph,
    fusion: Fusion,
    uses: Vec<Vec<Use>>,
    kernel_sizes: HashMap<Value, usize>,
    /// By the path so far, and the node and its operand that it goes on through.
    paths: HashMap<(usize, Value, usize), usize>,
}

impl Fusion {
    pub fn of(graph: &Graph, results: impl Iterator<Item = Value>) -> Self {
        let count = graph.nodes.len();
        let fusion = Self { is_stored: vec![false; count], cores: HashMap::new() };
        let mut pass =
            Pass { graph, fusion, uses: vec![Vec::new(); count], kernel_sizes: HashMap::new(), paths: HashMap::new() };
        results.for_each(|result| pass.store(result));
        let index_sizes = index_sizes(graph);
        let mut live_regions = vec![crate::graph::TOP];
        for value in (0..count).rev().map(Value) {
            let node = &graph[value];
            let has_effect = match &node.op {
                Op::Define(..) | Op::Require(_) | Op::If { .. } | Op::Loop(_) => true,
                Op::Call { arguments, .. } => arguments.iter().any(|argument| matches!(argument, Argument::Changed(_))),
                _ => false,
            };
            if has_effect && live_regions.contains(&node.region) {
                pass.store(value);
                let branches = match &node.op {
                    Op::If { branches, .. } => &branches[..],
                    Op::Loop(looping) => std::slice::from_ref(&looping.body),
                    _ => &[],
                };
                live_regions.extend(branches.iter().map(|branch| branch.region));
                branches.iter().flat_map(|branch| &branch.results).for_each(|result| pass.store(*result));
            }
            pass.visit(value, index_sizes[value.0] <= LARGEST_INDEX);
        }
        pass.fusion
    }

    pub fn is_stored(&self, value: Value) -> bool {
        self.is_stored[value.0]
    }
}

/// For each node, how many operations make it of indices and numbers alone. It is `usize::MAX` if it needs more than those.
fn index_sizes(graph: &Graph) -> Vec<usize> {
    let mut sizes: Vec<usize> = Vec::new();
    for node in &graph.nodes {
        let of_operands = node.operands.iter().fold(0_usize, |sum, operand| sum.saturating_add(sizes[operand.0]));
        sizes.push(match &node.op {
            Op::Number(_) | Op::Index => 0,
            Op::Dims(elements) if elements.iter().all(|element| *element == elements[0]) => 0,
            Op::View(_) => of_operands,
            Op::Map(_) if !node.dtype.is_float() || node.shape.is_empty() && !node.is_constant => {
                of_operands.saturating_add(1)
            }
            _ => usize::MAX,
        });
    }
    sizes
}

impl Pass<'_> {
    fn store(&mut self, value: Value) {
        self.fusion.is_stored[value.0] = true;
    }

    fn need(&mut self, value: Value, usage: Use) {
        if !self.uses[value.0].contains(&usage) {
            self.uses[value.0].push(usage);
        }
    }

    /// Passes a use of a node on to one of its operands, at other indices.
    fn need_elsewhere(&mut self, node: Value, position: usize, usage: Use, repeats: bool) {
        let next = self.paths.len() + 1;
        let path = *self.paths.entry((usage.path, node, position)).or_insert(next);
        self.need(
            self.graph[node].operands[position],
            Use { path, is_repeated: usage.is_repeated || repeats, ..usage },
        );
    }

    /// The one use of a node, if its kernel can take the node in.
    fn only_use(&mut self, value: Value, uses: &[Use]) -> Option<Use> {
        let [only] = *uses else { return None };
        let (node, kernel) = (&self.graph[value], &self.graph[only.kernel]);
        let runs_as_often =
            node.is_constant == kernel.is_constant && (node.is_constant || node.region == kernel.region);
        let size = self.kernel_sizes.entry(only.kernel).or_default();
        *size += 1;
        (runs_as_often && !only.is_repeated && *size <= LARGEST_KERNEL).then_some(only)
    }

    fn is_fused(&mut self, value: Value, uses: &[Use], is_index: bool) -> bool {
        match self.graph[value].op {
            _ if is_index => true,
            Op::View(_) | Op::Dims(_) => true,
            Op::Map(_) | Op::Take(_) => self.only_use(value, uses).is_some(),
            Op::Reduce { .. } | Op::Contract { .. } => {
                let is_free = |usage: &Use| usage.path == STRAIGHT && !self.fusion.cores.contains_key(&usage.kernel);
                let usage = uses.iter().all(is_free).then(|| self.only_use(value, uses)).flatten();
                usage.map(|usage| self.fusion.cores.insert(usage.kernel, value)).is_some()
            }
            _ => false,
        }
    }

    fn visit(&mut self, value: Value, is_index: bool) {
        let mut uses = std::mem::take(&mut self.uses[value.0]);
        if !self.fusion.is_stored(value) && uses.is_empty() {
            return;
        }
        if self.fusion.is_stored(value) || !self.is_fused(value, &uses, is_index) {
            self.store(value);
            uses = vec![Use { kernel: value, path: STRAIGHT, is_repeated: false }];
        }
        let graph = self.graph;
        let node = &graph[value];
        let estimate = |value: Value| graph[value].shape.iter().map(Dim::estimate).fold(1, i64::saturating_mul);
        let grows = || estimate(value) / 2 >= estimate(node.operands[0]).max(1);
        let is_alias = self.fusion.is_stored(value) && graph.is_whole_view(value);
        for usage in uses {
            for (position, operand) in node.operands.iter().enumerate() {
                match &node.op {
                    Op::Map(_) => self.need(*operand, usage),
                    Op::View(_) if !is_alias => self.need_elsewhere(value, position, usage, grows()),
                    Op::Take(_) => self.need_elsewhere(value, position, usage, position == 0 && grows()),
                    Op::Concatenate { .. } | Op::Reduce { .. } => self.need_elsewhere(value, position, usage, false),
                    Op::Contract { .. } => self.need_elsewhere(value, position, usage, true),
                    Op::Call { arguments, .. } if arguments.contains(&Argument::Elements(Value(position))) => {
                        self.need_elsewhere(value, position, usage, false);
                    }
                    _ => self.store(*operand),
                }
            }
        }
    }
}
