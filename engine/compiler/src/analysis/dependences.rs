//! Whether two iterations of a loop can touch the same bytes.
//!
//! The two accesses' addresses are subtracted. Sizes that the arguments fix become numbers, what both iterations share
//! cancels, and every other product of symbols is an unknown within its range. An index may wrap, so the multiple of
//! 2³² that it loses is an unknown too. If no values make the difference smaller than the accesses, they never meet.

use super::equation::Sum;
use super::{Access, Axis, Interval, Known, Ranges, Symbol, Uniformity, accesses};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const INDEX_MODULUS: i128 = 1 << 32;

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
    /// For each access, the ranges there of its symbols and of its axes. One with no bounds is left out.
    ranges: Vec<Vec<(Symbol, Interval)>>,
}

impl<'f> Dependences<'f> {
    /// `arguments` are those of the first parameters: none while compiling, and all at a launch.
    pub fn of(function: &'f Function, arguments: &[u64]) -> Self {
        let mut unreached: FxHashMap<*const Inst, Access> =
            accesses(function).into_iter().map(|access| (std::ptr::from_ref(access.inst), access)).collect();
        let mut dependences = Self { function, accesses: Vec::new(), ranges: Vec::new() };
        Ranges::new(function).walk(function, arguments, &mut |inst, known| {
            if let Some(access) = unreached.remove(&std::ptr::from_ref(inst)) {
                dependences.ranges.push(ranges_at(&access, known));
                dependences.accesses.push(access);
            }
        });
        dependences
    }

    /// Those that can be reached, in program order.
    pub fn accesses(&self) -> &[Access<'f>] {
        &self.accesses
    }

    /// All that could not be ruled out, by axis and then in program order.
    pub fn all(&self) -> Vec<Dependence<'f>> {
        let mut axes = Vec::new();
        for axis in self.accesses.iter().flat_map(|access| &access.nest) {
            if !axes.contains(axis) {
                axes.push(*axis);
            }
        }
        let conflict = |first: &Access, second: &Access| first.writes() || second.writes();
        axes.into_iter().flat_map(|axis| self.along(axis, conflict)).collect()
    }

    /// Those along one axis, among the pairs of accesses that pass `matters`. Two reads may be asked about too.
    pub fn along(&self, axis: Axis<'f>, matters: impl Fn(&Access, &Access) -> bool) -> Vec<Dependence<'f>> {
        let private = self.private_memories(axis);
        let is_shared_inside = |position: &usize| {
            let access = &self.accesses[*position];
            access.nest.contains(&axis) && !private.contains(&access.memory)
        };
        let inside: Vec<usize> = (0..self.accesses.len()).filter(is_shared_inside).collect();
        let iterations = Iterations::along(axis);
        let mut found = Vec::new();
        for &earlier in &inside {
            for &later in &inside {
                let [first, second] = [&self.accesses[earlier], &self.accesses[later]];
                if first.memory == second.memory
                    && matters(first, second)
                    && iterations.may_meet(&self.address(earlier, axis), &self.address(later, axis))
                {
                    found.push(Dependence { earlier, later, axis });
                }
            }
        }
        found
    }

    /// The memories of which each iteration along the axis has its own.
    fn private_memories(&self, axis: Axis) -> FxHashSet<Memory> {
        let mut private = axis.looping.declared();
        if let Op::Parallel(Level::Workgroups, _) = axis.looping.op {
            let shared_by_lanes = self.function.memories().filter(|(_, info)| info.space == Space::Workgroup);
            private.extend(shared_by_lanes.map(|(memory, _)| memory));
        }
        private
    }

    fn address(&self, position: usize, axis: Axis) -> Address {
        let access = &self.accesses[position];
        let range = |symbol| self.ranges[position].iter().find(|(known, _)| *known == symbol).map(|(_, range)| *range);
        // With a number in place of each symbol that has only one value, products with sizes become linear.
        let index = access.index.substitute(&|symbol| {
            let number = range(symbol)?.as_point().filter(|_| Some(symbol) != axis.symbol())?;
            Some(super::Polynomial::of_constant(Type::U32, number as i64))
        });
        let size = i128::from(access.ty.size());
        let mut unwrapped = Some(Interval::point(index.constant().into()));
        let mut parts = Vec::new();
        for term in index.terms() {
            let factor = i128::from(term.factor);
            let range =
                term.symbols.iter().try_fold(Interval::point(1), |product, symbol| product.times(range(*symbol)?));
            unwrapped = unwrapped.and_then(|sum| sum.plus(range?.times(Interval::point(factor))?));
            parts.push(Part { symbols: term.symbols.to_vec(), bytes: size * factor, range });
        }
        let wraps = unwrapped.map(|range| {
            Interval::new(range.least.div_euclid(INDEX_MODULUS), range.greatest.div_euclid(INDEX_MODULUS))
        });
        let iteration = axis.symbol().and_then(range);
        Address { size, start: size * i128::from(index.constant()), parts, wraps, iteration }
    }
}

fn ranges_at(access: &Access, known: &Known) -> Vec<(Symbol, Interval)> {
    let mut ranges = Vec::new();
    for axis in &access.nest {
        let Some(symbol) = axis.symbol() else { continue };
        let mut range = known.range_of_symbol(symbol);
        if axis.looping.op.is_for() {
            // A condition on the index tells about the trip too.
            let from_start = known.range(axis.looping.regions[0].params[0]).minus(known.range(axis.looping.args[0]));
            range = range.zip(from_start).map(|(trips, from_start)| trips.intersection(from_start));
        }
        ranges.extend(range.map(|range| (symbol, range)));
    }
    ranges.extend(access.index.symbols().filter_map(|symbol| Some((symbol, known.range_of_symbol(symbol)?))));
    ranges
}

/// Where an access starts, in bytes: `start`, plus its parts, less `wraps` times 2³² elements. A range that is `None`
/// has no bounds.
struct Address {
    size: i128,
    start: i128,
    parts: Vec<Part>,
    wraps: Option<Interval>,
    /// The iterations along the axis in which it is reached.
    iteration: Option<Interval>,
}

/// So many bytes, times a product of symbols that lies in the range.
struct Part {
    symbols: Vec<Symbol>,
    bytes: i128,
    range: Option<Interval>,
}

impl Address {
    fn part(&self, symbols: &[Symbol]) -> Option<&Part> {
        self.parts.iter().find(|part| part.symbols == symbols)
    }
}

/// Two different iterations along an axis.
struct Iterations {
    number: Option<Symbol>,
    uniformity: Uniformity,
}

impl Iterations {
    fn along(axis: Axis) -> Self {
        let body = &axis.looping.regions[0];
        // The two accesses may be made on different trips of the loops further in, so those differ too.
        let mut differing = body.params[axis.position..].to_vec();
        body.walk(&mut |inst| differing.extend(inst.regions.iter().flat_map(|region| &region.params)));
        Self { number: axis.symbol(), uniformity: Uniformity::new(body, &differing, body.written()) }
    }

    fn agree_on(&self, symbols: &[Symbol]) -> bool {
        symbols.iter().all(|&(Symbol::Value(value) | Symbol::Trip(value))| !self.uniformity.varies(value))
    }

    fn may_meet(&self, earlier: &Address, later: &Address) -> bool {
        let number = self.number.as_slice();
        let mut difference = Sum::default();
        for (address, other, sign) in [(earlier, later, 1), (later, earlier, -1)] {
            difference.add(-sign * address.size * INDEX_MODULUS, address.wraps);
            for part in address.parts.iter().filter(|part| part.symbols != number) {
                // A product that has one value in both iterations is one unknown, so it is added for just one of them.
                match other.part(&part.symbols).filter(|_| self.agree_on(&part.symbols)) {
                    None => difference.add(sign * part.bytes, part.range),
                    Some(same) if sign == 1 => {
                        let range = part.range.into_iter().chain(same.range).reduce(Interval::intersection);
                        difference.add(part.bytes - same.bytes, range);
                    }
                    Some(_) => {}
                }
            }
        }
        let overlap = later.start - earlier.start;
        let overlap = Interval::new(overlap - earlier.size + 1, overlap + later.size - 1);
        let [earlier_stride, later_stride] =
            [earlier, later].map(|address| address.part(number).map_or(0, |part| part.bytes));

        // Both iterations lie in their ranges, and the second comes after the first. A sum of independent unknowns can
        // say either, but not both at once, so each is tried.
        let mut in_range = difference.clone();
        in_range.add(earlier_stride, earlier.iteration);
        in_range.add(-later_stride, later.iteration);
        let mut in_order = difference;
        let gaps = earlier.iteration.zip(later.iteration).and_then(|(first, second)| second.minus(first));
        in_order.add(earlier_stride - later_stride, earlier.iteration);
        in_order.add(-later_stride, gaps.map(|gaps| Interval::new(gaps.least.max(1), gaps.greatest)));
        in_range.may_lie_in(overlap) && in_order.may_lie_in(overlap)
    }
}
