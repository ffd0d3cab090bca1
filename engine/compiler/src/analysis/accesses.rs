//! Each access to memory, with its index as a polynomial over the loops around it.
//!
//! Every loop counts its trips from zero, so `for j in start..end` and a pointer that `p += stride` advances both
//! become sums over a trip. Sizes stay symbols: the stride of `a[i * n + j]` along `i` is `n`.

use super::{Definitions, Inductions, Polynomial, Polynomials, Symbol};
use crate::ir::*;

/// One index of a parallel loop, or the trips of a `For` or a `Loop`.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'f> {
    pub looping: &'f Inst,
    /// Which of a parallel loop's indices it is, and otherwise zero.
    pub position: usize,
}

impl Axis<'_> {
    /// What stands for the iteration's number. A `Loop` that carries nothing has no name for it.
    pub fn symbol(&self) -> Option<Symbol> {
        let param = *self.looping.regions[0].params.get(self.position)?;
        Some(if let Op::Parallel(..) = self.looping.op { Symbol::Value(param) } else { Symbol::Trip(param) })
    }

    /// Whether its iterations may run in any order.
    pub fn is_parallel(&self) -> bool {
        matches!(self.looping.op, Op::Parallel(..) | Op::For(Order::Any))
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
    /// Whether a branch stands around it.
    pub is_conditional: bool,
}

impl Access<'_> {
    pub fn reads(&self) -> bool {
        self.inst.op.read().is_some()
    }

    pub fn writes(&self) -> bool {
        self.inst.op.written().is_some()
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
    let inductions = Inductions::of(function, &Definitions::of(function), &polynomials);
    let mut collector = Collector {
        function,
        polynomials,
        inductions: &inductions,
        nest: Vec::new(),
        variables: Vec::new(),
        found: Vec::new(),
    };
    function.body.insts.iter().for_each(|inst| collector.inst(inst, false));
    collector.found
}

struct Collector<'c, 'f> {
    function: &'f Function,
    polynomials: Polynomials,
    inductions: &'c Inductions,
    nest: Vec<Axis<'f>>,
    /// The induction variables that are in force, each in terms of the trips of its loop and of those around that.
    variables: Vec<(Value, Polynomial)>,
    found: Vec<Access<'f>>,
}

impl<'f> Collector<'_, 'f> {
    fn inst(&mut self, inst: &'f Inst, is_conditional: bool) {
        if let Some((memory, ty)) = inst.op.access() {
            let index = self.over_nest(&self.polynomials.get(self.function, inst.args[0]));
            self.found.push(Access { inst, memory, ty, index, nest: self.nest.clone(), is_conditional });
        }
        let outer_axes = self.nest.len();
        let outer_variables = self.variables.len();
        let axes = match inst.op {
            Op::Parallel(..) => inst.args.len(),
            _ => usize::from(inst.op.is_loop()),
        };
        self.nest.extend((0..axes).map(|position| Axis { looping: inst, position }));
        if inst.op.is_for() {
            self.add_variables(inst);
        }
        for inner in inst.regions.iter().flat_map(|region| &region.insts) {
            if inner.op == Op::While {
                self.add_variables(inst);
            }
            self.inst(inner, is_conditional || inst.op == Op::If);
        }
        self.nest.truncate(outer_axes);
        self.variables.truncate(outer_variables);
    }

    fn add_variables(&mut self, looping: &Inst) {
        for variable in self.inductions.get(looping).iter().flat_map(|induction| &induction.variables) {
            let trip =
                Polynomial::of_symbol(self.function.ty(variable.param), Symbol::Trip(looping.regions[0].params[0]));
            let initial = self.polynomials.get(self.function, variable.initial);
            let formula = self.over_nest(&initial.plus(&variable.step.times(&trip)));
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
