//! The commonest races, found when compiling: every iteration updates one element, as in `sums[0] += x[i]`, or one that
//! the data picks, as in `forces[atoms[i]] += pull`.

use crate::analysis::Uniformity;
use crate::ir::*;
use crate::{Code, Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// An element that is read and then written, at an index which is the same in every iteration.
pub struct SharedUpdate {
    pub index: Value,
    /// It is of an array variable, not of a slice.
    pub is_variable: bool,
    memory: Memory,
    span: Span,
    /// Not every iteration need get there.
    diverges: bool,
}

/// An error where the author must have expected a reduction, and otherwise a warning.
pub fn diagnose(function: &Function, parallel: &Inst) -> Vec<Diagnostic> {
    let diagnostic = |update: SharedUpdate| {
        let code = if update.is_variable && !update.diverges { Code::SharedWrite } else { Code::LikelyRace };
        let name = &function.memory(update.memory).name;
        let message = format!("the iterations of a parallel loop update the same element of `{name}`");
        Diagnostic::new(code, update.span, message)
            .label(update.span, "this is no reduction, so two iterations that get here race")
            .label(parallel.span, "these iterations run at the same time")
            .help(format!(
                "reduce into a variable and store that after the loop, or write `atomic_add(&mut {name}[…], …)`"
            ))
    };
    let scattered = |(memory, span)| {
        let name = &function.memory(memory).name;
        Diagnostic::new(
            Code::LikelyRace,
            span,
            format!("the data picks which element of `{name}` each iteration updates"),
        )
        .label(span, "two iterations that pick the same one race, and lose updates")
        .label(parallel.span, "these iterations run at the same time")
        .help(format!("unless no index comes twice, write `atomic_add(&mut {name}[…], …)` for each number"))
    };
    let shared = shared_updates(function, parallel).into_iter().map(diagnostic);
    shared.chain(scattered_updates(parallel).into_iter().map(scattered)).collect()
}

/// The memories from outside that a parallel loop writes.
pub fn outer_written(parallel: &Inst) -> FxHashSet<Memory> {
    &parallel.regions[0].written() - &parallel.declared()
}

pub fn shared_updates(function: &Function, parallel: &Inst) -> Vec<SharedUpdate> {
    // One lane often works on a workgroup's array for all.
    if !matches!(parallel.op, Op::Parallel(level, _) if level != Level::Lanes) {
        return Vec::new();
    }
    let body = &parallel.regions[0];
    let outer = outer_written(parallel);
    let mut search = Search {
        function,
        uniformity: Uniformity::across_iterations(parallel),
        outer,
        counters: body.params.iter().copied().collect(),
        singling: FxHashSet::default(),
        loaded: FxHashSet::default(),
        found: Vec::new(),
    };
    search.visit(body, false);
    search.found
}

/// Elements that are read and then written, at an index which differs between iterations only by what they have read.
fn scattered_updates(parallel: &Inst) -> Vec<(Memory, Span)> {
    let body = &parallel.regions[0];
    let declared = parallel.declared();
    let uniformity = Uniformity::across_iterations(parallel);
    // For each value that the data picks, and each variable that holds one, the load that it comes from.
    let mut picked = FxHashMap::<Value, Value>::default();
    let mut held = FxHashMap::default();
    let mut loaded = FxHashSet::default();
    let mut found = Vec::new();
    body.walk(&mut |inst| {
        let source = |position: usize| picked.get(inst.args.get(position)?).copied();
        let picking_load = match inst.op {
            Op::Load(memory, _) if declared.contains(&memory) => held.get(&memory).copied().flatten(),
            Op::Load(memory, _) => {
                loaded.extend(source(0).map(|source| (memory, source)));
                uniformity.any_varies(&inst.args).then_some(inst.results[0])
            }
            Op::Store(memory, _) if declared.contains(&memory) => held.insert(memory, source(1)).and(None),
            Op::Store(memory, _) => {
                let updates = source(0).is_some_and(|source| loaded.contains(&(memory, source)));
                // Library code, which has its caller's place throughout, knows what its indices are.
                let is_suspect = updates && uniformity.any_varies(&inst.args[1..]) && inst.span != parallel.span;
                found.extend(is_suspect.then_some((memory, inst.span)));
                None
            }
            Op::Calc(_) => {
                let sources =
                    inst.args.iter().filter(|arg| uniformity.varies(**arg)).map(|arg| picked.get(arg).copied());
                sources.reduce(Option::and).flatten()
            }
            _ => None,
        };
        picked.extend(picking_load.map(|source| (inst.results[0], source)));
    });
    // The fields of one element are stored one after the other.
    found.dedup();
    found
}

struct Search<'f> {
    function: &'f Function,
    outer: FxHashSet<Memory>,
    uniformity: Uniformity,
    counters: FxHashSet<Value>,
    /// Conditions such as `i == 0`, which may well pick out one iteration.
    singling: FxHashSet<Value>,
    loaded: FxHashSet<(Memory, Value)>,
    found: Vec<SharedUpdate>,
}

impl Search<'_> {
    fn visit(&mut self, region: &Region, diverges: bool) {
        for inst in &region.insts {
            let counts = inst.args.iter().any(|arg| self.counters.contains(arg));
            match inst.op {
                Op::Calc(Calc::Add | Calc::Cast | Calc::CastInRange) if counts => self.counters.extend(&inst.results),
                Op::Calc(Calc::Eq) if counts => self.singling.extend(&inst.results),
                Op::If if self.singling.contains(&inst.args[0]) => continue,
                Op::Load(memory, _) if self.outer.contains(&memory) && !self.uniformity.any_varies(&inst.args[..1]) => {
                    self.loaded.insert((memory, inst.args[0]));
                }
                Op::Store(memory, _) if self.loaded.contains(&(memory, inst.args[0])) => {
                    let index = inst.args[0];
                    let is_variable = self.function.memory(memory).space == Space::Local;
                    // Those with a constant index are the reductions' business.
                    if !is_variable || self.function.constant(index).is_none() {
                        self.found.push(SharedUpdate { index, is_variable, memory, span: inst.span, diverges });
                    }
                }
                _ => {}
            }
            let diverges = diverges || self.uniformity.diverges(inst);
            inst.regions.iter().for_each(|inner| self.visit(inner, diverges));
        }
    }
}
