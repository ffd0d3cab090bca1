//! Whether two iterations of a loop can touch the same bytes.
//!
//! Each access has its `placement`. The two are joined, with one unknown for whatever both iterations share and two for
//! the rest. If the constraints then rule out that the addresses overlap while the iterations differ, they never meet.

use super::accesses::accesses_given;
use super::constraints::{Constraints, Linear};
use super::placement::{Context, Placement, Unknown};
use super::{Access, Axis, Interval, Ranges, Symbol, Uniformity};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Two accesses, of which at least one writes, that may meet: `earlier` in one iteration along the axis and `later` in
/// a later one, within the same iteration of every axis further out. Both are positions in [`Dependences::accesses`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependence<'f> {
    pub earlier: usize,
    pub later: usize,
    pub axis: Axis<'f>,
}

pub struct Dependences<'f> {
    function: &'f Function,
    accesses: Vec<Access<'f>>,
    /// By access, as are the ranges of the indices.
    placements: Vec<Placement>,
    indices: Vec<Interval>,
}

impl<'f> Dependences<'f> {
    /// `arguments` are those of the first parameters: none while compiling, and all at a launch.
    pub fn of(function: &'f Function, arguments: &[u64]) -> Self {
        Self::within(function, arguments, &function.body.written())
    }

    /// Of the accesses to these memories alone.
    pub fn within(function: &'f Function, arguments: &[u64], memories: &FxHashSet<Memory>) -> Self {
        let context = Context::of(function);
        let all = accesses_given(function, &context.polynomials, &context.inductions).into_iter();
        let wanted = all.filter(|access| memories.contains(&access.memory));
        let mut unreached: FxHashMap<_, _> = wanted.map(|access| (std::ptr::from_ref(access.inst), access)).collect();
        let mut dependences = Self { function, accesses: Vec::new(), placements: Vec::new(), indices: Vec::new() };
        Ranges::new(function).walk(function, arguments, &mut |inst, known| {
            if let Some(access) = unreached.remove(&std::ptr::from_ref(inst)) {
                dependences.placements.push(Placement::of(&context, &access, known));
                dependences.indices.push(known.range(inst.args[0]));
                dependences.accesses.push(access);
            }
        });
        dependences
    }

    /// Those that can be reached, in program order.
    pub fn accesses(&self) -> &[Access<'f>] {
        &self.accesses
    }

    /// The range of each one's index.
    pub fn indices(&self) -> &[Interval] {
        &self.indices
    }

    /// Those of the loops around the accesses, outer ones first.
    pub fn axes(&self) -> Vec<Axis<'f>> {
        let mut axes = Vec::new();
        for axis in self.accesses.iter().flat_map(|access| &access.nest) {
            if !axes.contains(axis) {
                axes.push(*axis);
            }
        }
        axes
    }

    /// All that could not be ruled out, by axis and then in program order.
    pub fn all(&self) -> Vec<Dependence<'f>> {
        let conflict = |first: &Access, second: &Access| first.writes() || second.writes();
        let along = |axis| self.along(&Iterations::along(self.function, axis), conflict).collect::<Vec<_>>();
        self.axes().into_iter().flat_map(along).collect()
    }

    /// Those along one axis, among the pairs of accesses that pass `matters`. Each is sought only when it is asked for.
    pub fn along(
        &self,
        iterations: &Iterations<'f>,
        matters: impl Fn(&Access, &Access) -> bool,
    ) -> impl Iterator<Item = Dependence<'f>> {
        let axis = iterations.axis;
        let is_shared_inside = move |position: &usize| {
            let access = &self.accesses[*position];
            access.nest.contains(&axis) && iterations.share(access.memory)
        };
        let inside = move || (0..self.accesses.len()).filter(is_shared_inside);
        let pairs = inside().flat_map(move |earlier| inside().map(move |later| Dependence { earlier, later, axis }));
        pairs.filter(move |&Dependence { earlier, later, .. }| {
            let [first, second] = [&self.accesses[earlier], &self.accesses[later]];
            let [first_place, second_place] = [&self.placements[earlier], &self.placements[later]];
            first.memory == second.memory
                && matters(first, second)
                && iterations.may_meet([first_place, second_place], [first.ty, second.ty]).unwrap_or(true)
        })
    }
}

/// Two different iterations along an axis, within the same iteration of every axis further out.
pub struct Iterations<'f> {
    axis: Axis<'f>,
    uniformity: Uniformity,
    /// The memories of which each has its own.
    private: FxHashSet<Memory>,
}

impl<'f> Iterations<'f> {
    pub fn along(function: &Function, axis: Axis<'f>) -> Self {
        let body = &axis.looping.regions[0];
        // The two accesses may be made on different trips of the loops further in, so those differ too.
        let mut differing = body.params[axis.position..].to_vec();
        body.walk(&mut |inst| differing.extend(inst.regions.iter().flat_map(|region| &region.params)));
        let mut private = axis.looping.declared();
        if let Op::Parallel(Level::Workgroups, _) = axis.looping.op {
            let shared_by_lanes = function.memories().filter(|(_, info)| info.space == Space::Workgroup);
            private.extend(shared_by_lanes.map(|(memory, _)| memory));
        }
        Self { axis, uniformity: Uniformity::new(body, &differing, body.written()), private }
    }

    pub fn share(&self, memory: Memory) -> bool {
        !self.private.contains(&memory)
    }

    pub fn agree_on(&self, value: Value) -> bool {
        !self.uniformity.varies(value)
    }

    fn agree_on_unknown(&self, unknown: &Unknown) -> bool {
        match unknown {
            Unknown::Product(symbols) => {
                symbols.iter().all(|&(Symbol::Value(value) | Symbol::Trip(value))| self.agree_on(value))
            }
            Unknown::Quotient(dividend, _) => self.agree_on(*dividend),
            Unknown::Wraps => false,
        }
    }

    /// `None` where a number overflows.
    fn may_meet(&self, [earlier, later]: [&Placement; 2], types: [Type; 2]) -> Option<bool> {
        // The later iteration's own unknowns come after the earlier one's.
        let renumber = |(position, unknown): (usize, &Unknown)| {
            let shared = earlier.unknowns.iter().position(|other| other == unknown && self.agree_on_unknown(unknown));
            shared.unwrap_or(earlier.unknowns.len() + position)
        };
        let numbers: Vec<_> = later.unknowns.iter().enumerate().map(renumber).collect();
        let renumbered = |linear: &Linear| {
            let mut factors = vec![0; earlier.unknowns.len() + numbers.len()];
            linear.factors.iter().zip(&numbers).for_each(|(factor, number)| factors[*number] = *factor);
            Linear { constant: linear.constant, factors }
        };

        let [earlier_size, later_size] = types.map(|ty| i128::from(ty.size()));
        let earlier_start = earlier.index.as_ref()?.times(earlier_size)?;
        let distance = earlier_start.plus(-later_size, &renumbered(later.index.as_ref()?))?;
        if earlier_size == later_size && distance.skips_zero() {
            return Some(false);
        }
        let mut both = earlier.constraints.clone();
        let Constraints { zero, not_zero, not_negative } = &later.constraints;
        both.zero.extend(zero.iter().map(renumbered));
        both.not_zero.extend(not_zero.iter().map(renumbered));
        both.not_negative.extend(not_negative.iter().map(renumbered));
        both.not_negative.push(distance.times(-1)?.offset(later_size - 1)?);
        both.not_negative.push(distance.offset(earlier_size - 1)?);
        if let Some(symbol) = self.axis.symbol() {
            let number = Unknown::Product([symbol][..].into());
            let number_in = |placement: &Placement| placement.unknowns.iter().position(|unknown| *unknown == number);
            let gap =
                Linear::of_unknown(numbers[number_in(later)?]).plus(-1, &Linear::of_unknown(number_in(earlier)?))?;
            both.not_negative.push(gap.offset(-1)?);
        }
        Some(both.may_hold())
    }
}
