//! Whether each iteration of a parallel loop has elements of its own in an array, as far as the indices show.
//!
//! The sizes are not known yet, so this looks for the form `row * columns + column`, where `column` runs up to that very
//! `columns`. Where it finds none, the derivative is slower and no less right.

use super::made_in;
use crate::analysis::{Access, Axis, Definition, Definitions, Polynomial, Polynomials, Symbol, accesses};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

/// For each parallel loop, by its index, the memories that it writes and in which two of its iterations may meet.
pub struct Meetings(FxHashSet<(Value, Memory)>);

impl Meetings {
    pub fn of(function: &Function, code: &Region) -> Self {
        let mut function = function.clone();
        function.body = code.clone();
        let all = accesses(&function);
        let sizes = Sizes {
            function: &function,
            polynomials: Polynomials::of(&function),
            definitions: Definitions::of(&function),
        };
        let mut meetings = FxHashSet::default();
        function.body.walk(&mut |looping| {
            let (Op::Parallel(..), [body]) = (&looping.op, &looping.regions[..]) else { return };
            for memory in &body.written() - &made_in(body) {
                let is_inside = |access: &&Access| access.nest.iter().any(|axis| std::ptr::eq(axis.looping, looping));
                let own: Vec<_> = all.iter().filter(|access| access.memory == memory).filter(is_inside).collect();
                if sizes.keeps_apart(looping, &own).is_none() {
                    meetings.insert((body.params[0], memory));
                }
            }
        });
        Self(meetings)
    }

    pub fn may_meet(&self, looping: &Inst, memory: Memory) -> bool {
        self.0.contains(&(looping.regions[0].params[0], memory))
    }
}

struct Sizes<'f> {
    function: &'f Function,
    polynomials: Polynomials,
    definitions: Definitions,
}

/// An index in bytes, as `base + stride × the loop's index`, and a part from `least` to `greatest` that inner loops add.
struct Reach {
    base: Polynomial,
    stride: Polynomial,
    least: i64,
    greatest: Polynomial,
}

fn constant(number: i64) -> Polynomial {
    Polynomial::of_constant(Type::U32, number)
}

impl Sizes<'_> {
    fn keeps_apart(&self, looping: &Inst, accesses: &[&Access]) -> Option<()> {
        let inside = looping.regions[0].all_definitions();
        let reaches: Vec<_> =
            accesses.iter().map(|access| self.reach(looping, &inside, access)).collect::<Option<_>>()?;
        let least = reaches.iter().map(|reach| reach.least).min()?;
        let fits = |reach: &Reach| {
            let room = reach.stride.minus(&reach.greatest).plus_constant(least);
            (&reach.base, &reach.stride) == (&reaches[0].base, &reaches[0].stride)
                && room.constant() > 0
                && self.grows(&room)
        };
        reaches.iter().all(fits).then_some(())
    }

    fn reach(&self, looping: &Inst, inside: &FxHashSet<Value>, access: &Access) -> Option<Reach> {
        let position = access.nest.iter().position(|axis| std::ptr::eq(axis.looping, looping))?;
        let mut rest = access.index.times(&constant(access.ty.size().into()));
        let mut take = |axis: &Axis| {
            let Some(symbol) = axis.symbol() else { return Some(constant(0)) };
            let slope = rest.slope(symbol)?;
            rest = rest.minus(&slope.times(&Polynomial::of_symbol(Type::U32, symbol)));
            Some(slope)
        };
        let slopes: Vec<_> = access.nest[position..].iter().map(&mut take).collect::<Option<_>>()?;
        let least = rest.constant();
        let whole = slopes[0].times(&self.trips(&access.nest[position])?);
        let mut greatest = constant(least + i64::from(access.ty.size()) - 1);
        let base = rest.plus_constant(-least);
        for (axis, slope) in
            access.nest[position..].iter().zip(&slopes).skip(1).filter(|(_, slope)| **slope != constant(0))
        {
            // A step past all the loop's iterations, as in `column * rows + row`, leads to the same one's next element.
            if *slope != whole {
                greatest = greatest.plus(&slope.times(&self.trips(axis)?.plus_constant(-1)));
            }
        }
        let is_fixed = |polynomial: &Polynomial| {
            polynomial
                .symbols()
                .all(|symbol| !matches!(symbol, Symbol::Value(value) | Symbol::Trip(value) if inside.contains(&value)))
        };
        let is_plain = slopes.iter().all(|slope| is_fixed(slope) && slope.constant() >= 0 && self.grows(slope));
        (is_plain && is_fixed(&base) && is_fixed(&greatest)).then(|| Reach {
            base,
            stride: slopes[0].clone(),
            least,
            greatest,
        })
    }

    /// Whether its terms are all at least zero.
    fn grows(&self, polynomial: &Polynomial) -> bool {
        let is_unsigned = |symbol| !matches!(symbol, Symbol::Value(value) if self.function.ty(value).is_signed());
        polynomial.terms().iter().all(|term| term.factor > 0) && polynomial.symbols().all(is_unsigned)
    }

    fn trips(&self, axis: &Axis) -> Option<Polynomial> {
        let of =
            |value| self.polynomials.truncated(self.function, &self.polynomials.get(self.function, value), Type::U32);
        match (&axis.looping.op, &axis.looping.args[..]) {
            (Op::Parallel(..), &[extent]) => Some(of(self.unclamped(extent))),
            (Op::For(_), &[start, end]) if self.function.ty(start).size() >= 4 => Some(of(end).minus(&of(start))),
            _ => None,
        }
    }

    /// The front end cuts an extent down to 32 bits, once it has checked that it has no more.
    fn unclamped(&self, extent: Value) -> Value {
        if let Some(Definition::Calc(Cast, wide)) = self.definitions.get(extent)
            && let Some(Definition::Calc(Min, pair)) = self.definitions.get(wide[0])
            && self.function.constant(pair[1]) == Some(u32::MAX.into())
        {
            return pair[0];
        }
        extent
    }
}
