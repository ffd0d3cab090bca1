//! How far each integer moves from one iteration of a loop to the next, nearly everywhere.
//!
//! `strides` are exact. But a clamped index, a remainder or a test for the border of an image moves evenly too, apart
//! from a few edges. Slopes look past those, and so tell how code will run once its loop has been cut at them.

use super::Uniformity;
use super::strides::{LONGEST_STRIDE, of_result};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// A quotient by less than this has too many edges to count as even.
const SHORTEST_PERIOD: u64 = 64;

pub struct Slopes {
    uniformity: Uniformity,
    /// Of the values that vary.
    slopes: FxHashMap<Value, i64>,
}

impl Slopes {
    /// `index` rises by one in each run of `body`. What the runs hand on to each other, `carried`, may be anything.
    pub fn along(function: &Function, body: &Region, index: Value, carried: &[Value]) -> Self {
        let written = &body.written() | &body.declared();
        let uniformity = Uniformity::new(body, &[&[index], carried].concat(), written);
        let mut slopes = Self { uniformity, slopes: FxHashMap::from_iter([(index, 1)]) };
        body.walk(&mut |inst| {
            let value = if inst.op.is_for() { inst.regions[0].params.first() } else { inst.results.first() };
            if let Some(&value) = value
                && slopes.varies(value)
                && let Some(slope) = slopes.of(function, inst).filter(|slope| slope.abs() <= LONGEST_STRIDE)
            {
                slopes.slopes.insert(value, slope);
            }
        });
        slopes
    }

    /// Along the counter of a `For`.
    pub fn of_loop(function: &Function, looping: &Inst) -> Self {
        let body = &looping.regions[0];
        Self::along(function, body, body.params[0], &body.params[1..])
    }

    /// `None` for a value that moves unevenly, or far, or by an amount that is known only at run time.
    pub fn get(&self, value: Value) -> Option<i64> {
        if self.varies(value) { self.slopes.get(&value).copied() } else { Some(0) }
    }

    /// Whether it can differ at all, at an edge too.
    pub fn varies(&self, value: Value) -> bool {
        self.uniformity.varies(value)
    }

    /// Whether each run has a copy of its own.
    pub fn is_private(&self, memory: Memory) -> bool {
        self.uniformity.is_private(memory)
    }

    /// Whether the runs take different ways through a branch or a loop, even away from edges.
    pub fn diverges(&self, inst: &Inst) -> bool {
        match *inst.controls() {
            [start, end] if inst.op.is_for() => self.get(start).is_none() || self.get(start) != self.get(end),
            ref controls => controls.iter().any(|control| self.get(*control) != Some(0)),
        }
    }

    /// Whether the operation is a quotient or a remainder with few edges, or may be one at run time.
    pub fn has_long_period(function: &Function, calc: Calc, divisor: Value) -> bool {
        match (calc, function.constant(divisor)) {
            (Div | Rem | And, None) => true,
            (Div | Rem, Some(bits)) => function.ty(divisor).integer(bits) >= SHORTEST_PERIOD.into(),
            (And, Some(mask)) => mask >= SHORTEST_PERIOD - 1 && (mask + 1).is_power_of_two(),
            (Shr, Some(count)) => (SHORTEST_PERIOD.ilog2().into()..31).contains(&count),
            _ => false,
        }
    }

    fn of(&self, function: &Function, inst: &Inst) -> Option<i64> {
        let slope = |position: usize| self.get(inst.args[position]);
        let calc = match inst.op {
            Op::For(_) if !self.diverges(inst) => return slope(0),
            Op::Load(memory, _) if !self.uniformity.memory_varies(memory) => {
                return slope(0).filter(|slope| *slope == 0);
            }
            Op::Calc(_) if inst.args.iter().all(|arg| self.get(*arg) == Some(0)) => return Some(0),
            Op::Calc(calc) => calc,
            _ => return None,
        };
        // Of one side that moves and one that stands still, the latter is taken to be the edge.
        let moving = |first: i64, second: i64| (first == 0 || second == 0).then_some(first + second);
        of_result(function, inst, slope).or_else(|| match calc {
            _ if !function.ty(*inst.args.last()?).is_word() => None,
            Eq | Ne | Lt | Le => slope(0).and(slope(1)).map(|_| 0),
            Min | Max => moving(slope(0)?, slope(1)?),
            Select if slope(0)? == 0 && self.varies(inst.args[0]) => moving(slope(1)?, slope(2)?),
            Div | Rem | Shr | And if slope(0)? > 0 && slope(1)? == 0 => {
                let slope = if matches!(calc, Rem | And) { slope(0)? } else { 0 };
                Self::has_long_period(function, calc, inst.args[1]).then_some(slope)
            }
            _ => None,
        })
    }
}
