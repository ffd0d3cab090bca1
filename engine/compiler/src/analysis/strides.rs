//! The 32-bit integers that change by a constant from one iteration of a loop, or one lane, to the next.
//!
//! Unlike a polynomial, a stride holds for every step of the computation too. So code can repeat those steps for the
//! first iteration alone, and get the others by adding.

use super::Uniformity;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// With `limits::ARRAY_SCALARS`, this keeps the indices of a vector's lanes from wrapping between two valid ones.
pub const LONGEST_STRIDE: i64 = 512;

#[derive(Default)]
pub struct Strides(FxHashMap<Value, i64>);

impl Strides {
    /// `counters` rise by one. `changes` tells whether any other value may differ between iterations. A stride beyond
    /// `longest`, in either direction, counts as none.
    pub fn within(
        function: &Function,
        body: &Region,
        counters: &[Value],
        longest: i64,
        changes: impl Fn(Value) -> bool,
    ) -> Self {
        let mut strides = Self(counters.iter().map(|counter| (*counter, 1)).collect());
        body.walk(&mut |inst| {
            let of_operand = |position: usize| {
                let operand = inst.args[position];
                strides.get(operand).or((!changes(operand)).then_some(0))
            };
            if let Some(stride) = of_result(function, inst, of_operand)
                && stride.abs() <= longest
                && changes(inst.results[0])
            {
                strides.0.insert(inst.results[0], stride);
            }
        });
        strides
    }

    /// From lane to lane of one of the CPU's vectors.
    pub fn across_lanes(function: &Function, body: &Region, uniformity: &Uniformity) -> Self {
        let mut counters = vec![body.params[0]];
        body.walk(&mut |inst| counters.extend(inst.results.iter().filter(|_| matches!(inst.op, Op::Builtin(_)))));
        Self::within(function, body, &counters, LONGEST_STRIDE, |value| uniformity.varies(value))
    }

    /// `None` for a value that does not change, as for one that changes unevenly.
    pub fn get(&self, value: Value) -> Option<i64> {
        self.0.get(&value).copied()
    }
}

pub(super) fn of_result(function: &Function, inst: &Inst, stride: impl Fn(usize) -> Option<i64>) -> Option<i64> {
    let Op::Calc(calc) = inst.op else { return None };
    let numbers = &inst.args[usize::from(calc == Select)..];
    if !numbers.iter().chain(&inst.results).all(|value| function.ty(*value).is_word()) {
        return None;
    }
    let constant = || function.constant(inst.args[1]).map(|bits| i64::from(bits as i32));
    match calc {
        Cast | Bitcast => stride(0),
        Add => Some(stride(0)? + stride(1)?),
        Sub => Some(stride(0)? - stride(1)?),
        Mul => Some(stride(0)? * constant()?),
        Shl => Some(stride(0)? << (constant()? & 31)),
        Select if stride(0) == Some(0) && stride(1) == stride(2) => stride(1),
        _ => None,
    }
}
