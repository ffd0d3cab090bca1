//! Each access to memory, with its index as a polynomial over the loops around it.
//!
//! Every loop counts its trips from zero, so `for j in start..end` and a pointer that `p += stride` advances both
//! become sums over a trip. Sizes stay symbols: the stride of `a[i * n + j]` along `i` is `n`.

use super::{Definitions, Fact, Inductions, Polynomial, Polynomials, Symbol};
use crate::ir::*;

/// One index of a parallel loop, or the trips of a `For` or a `Loop`.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'f> {
    pub looping: &'f Inst,
    /// Which of a parallel loop's indices it is, and otherwise zero.
    pub position: usize,
    /// How many of an access's guards stand outside the loop.
    outer_guards: usize,
}

impl Axis<'_> {
    /// What stands for the iteration's number. A `Loop` that carries nothing has no name for it.
    pub fn symbol(&self) -> Option<Symbol> {
        let param = *self.looping.regions[0].params.get(self.position)?;
        Some(if let Op::Parallel(..) = self.looping.op { Symbol::Value(param) } else { Symbol::Trip(param) })
    }

    /// Whether its iterations may run in any order.
    pub fn is_parallel(&self) -> bool {
        self.looping.op.is_parallel()
    }
}

impl PartialEq for Axis<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.looping, other.looping) && self.position == other.position
    }
}

#[derive(Clone, Debug)]
pub struct Access<'f> {
    pub inst: &'f Inst,
    pub memory: Memory,
    pub ty: Type,
    /// In elements of `ty`, modulo 2³².
    pub index: Polynomial,
    /// Outermost first.
    pub nest: Vec<Axis<'f>>,
    /// The conditions of the branches around it, and of each `While` that it has passed. Outermost first.
    pub guards: Vec<Fact>,
}

impl Access<'_> {
    pub fn reads(&self) -> bool {
        self.inst.op.read().is_some()
    }

    pub fn writes(&self) -> bool {
        self.inst.op.written().is_some()
    }

    /// Whether some iterations along an axis of its nest may skip it, by more than a `For` with no trips.
    pub fn is_conditional_along(&self, axis: &Axis) -> bool {
        self.guards.len() > axis.outer_guards
    }

    /// How far the index moves with one step along an axis of its nest, if that is the same for every step. Its
    /// symbols are then defined outside the axis' loop, or are the numbers of other axes.
    pub fn stride(&self, axis: &Axis) -> Option<Polynomial> {
        let inside = axis.looping.regions[0].all_definitions();
        let is_axis = |symbol| self.nest.iter().any(|axis| axis.symbol() == Some(symbol));
        let may_change = |symbol| matches!(symbol, Symbol::Value(value) if inside.contains(&value) && !is_axis(symbol));
        if self.index.symbols().any(may_change) {
            return None;
        }
        axis.symbol().map_or(Some(Polynomial::of_constant(Type::U32, 0)), |symbol| self.index.slope(symbol))
    }
}

/// In program order.
pub fn accesses(function: &Function) -> Vec<Access<'_>> {
    let polynomials = Polynomials::of(function);
    accesses_given(function, &polynomials, &Inductions::of(function, &Definitions::of(function), &polynomials))
}

pub(super) fn accesses_given<'f>(
    function: &'f Function,
    polynomials: &Polynomials,
    inductions: &Inductions,
) -> Vec<Access<'f>> {
    let mut collector = Collector {
        function,
        polynomials,
        inductions,
        nest: Vec::new(),
        guards: Vec::new(),
        variables: Vec::new(),
        found: Vec::new(),
    };
    function.body.insts.iter().for_each(|inst| collector.inst(inst));
    collector.found
}

struct Collector<'c, 'f> {
    function: &'f Function,
    polynomials: &'c Polynomials,
    inductions: &'c Inductions,
    nest: Vec<Axis<'f>>,
    guards: Vec<Fact>,
    /// The induction variables that are in force, each in terms of the trips of its loop and of those around that.
    variables: Vec<(Value, Polynomial)>,
    found: Vec<Access<'f>>,
}

impl<'f> Collector<'_, 'f> {
    fn inst(&mut self, inst: &'f Inst) {
        if let Some((memory, ty)) = inst.op.access() {
            let index = self.over_nest(&self.polynomials.get(self.function, inst.args[0]));
            self.found.push(Access { inst, memory, ty, index, nest: self.nest.clone(), guards: self.guards.clone() });
        }
        let outer_axes = self.nest.len();
        let outer_guards = self.guards.len();
        let outer_variables = self.variables.len();
        let axes = match inst.op {
            Op::Parallel(..) => inst.args.len(),
            _ => usize::from(inst.op.is_loop()),
        };
        self.nest.extend((0..axes).map(|position| Axis { looping: inst, position, outer_guards }));
        if inst.op.is_for() {
            self.add_variables(inst);
        }
        for (arm, region) in inst.regions.iter().enumerate() {
            if inst.op == Op::If {
                self.guards.push(Fact { condition: inst.args[0], holds: arm == 0 });
            }
            for inner in &region.insts {
                if inner.op == Op::While {
                    self.guards.push(Fact { condition: inner.args[0], holds: true });
                    self.add_variables(inst);
                }
                self.inst(inner);
            }
            self.guards.truncate(outer_guards);
        }
        self.nest.truncate(outer_axes);
        self.variables.truncate(outer_variables);
    }

    fn add_variables(&mut self, looping: &Inst) {
        for variable in self.inductions.get(looping).iter().flat_map(|induction| &induction.variables) {
            let trip =
                Polynomial::of_symbol(self.function.ty(variable.param), Symbol::Trip(looping.regions[0].params[0]));
            let initial = self.polynomials.get(self.function, variable.initial);
            let formula = initial.plus(&variable.step.times(&trip));
            let formula = self.over_nest(&self.polynomials.truncated(self.function, &formula, Type::U32));
            self.variables.push((variable.param, formula));
        }
    }

    fn over_nest(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.substitute(&|symbol| {
            let variable = self.variables.iter().find(|(param, _)| Symbol::Value(*param) == symbol);
            variable.map(|(_, formula)| formula.clone())
        })
    }
}
