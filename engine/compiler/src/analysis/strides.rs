//! The 32-bit integers that change by a constant from one iteration of a loop, or one lane, to the next.
//!
//! Unlike a polynomial, a stride holds for every step of the computation too. So code can repeat those steps for the
//! first iteration alone, and get the others by adding.

use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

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

    /// `None` for a value that does not change, as for one that changes unevenly.
    pub fn get(&self, value: Value) -> Option<i64> {
        self.0.get(&value).copied()
    }
}

fn of_result(function: &Function, inst: &Inst, stride: impl Fn(usize) -> Option<i64>) -> Option<i64> {
    let Op::Calc(calc) = inst.op else { return None };
    let is_word = |value: &Value| matches!(function.ty(*value), Type::U32 | Type::I32);
    if !inst.args.iter().chain(&inst.results).all(is_word) {
        return None;
    }
    let constant = || function.constant(inst.args[1]).map(|bits| i64::from(bits as i32));
    match calc {
        Cast | Bitcast => stride(0),
        Add => Some(stride(0)? + stride(1)?),
        Sub => Some(stride(0)? - stride(1)?),
        Mul => Some(stride(0)? * constant()?),
        Shl => Some(stride(0)? << (constant()? & 31)),
        _ => None,
    }
}
