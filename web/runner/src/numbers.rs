//! A tensor's numbers as `f64`, a run at a time, which is many times faster than one by one.

use squall::{DType, Scalar, Tensor};
use std::ops::Range;

const RUN: usize = 4096;

/// Replaces the contents of `values`.
pub fn read(tensor: &Tensor, indices: Range<usize>, values: &mut Vec<f64>) {
    fn convert<T: Scalar>(tensor: &Tensor, start: usize, values: &mut [f64], to_f64: impl Fn(T) -> f64) {
        let numbers = &tensor.as_slice::<T>().unwrap_or_default()[start..];
        values.iter_mut().zip(numbers).for_each(|(value, number)| *value = to_f64(*number));
    }
    values.resize(indices.len(), 0.0);
    let start = indices.start;
    match tensor.dtype() {
        DType::F64 => convert::<f64>(tensor, start, values, f64::from),
        DType::F32 => convert::<f32>(tensor, start, values, f64::from),
        DType::F16 => convert::<half::f16>(tensor, start, values, f64::from),
        DType::U64 => convert::<u64>(tensor, start, values, |number| number as f64),
        DType::I64 => convert::<i64>(tensor, start, values, |number| number as f64),
        DType::U32 => convert::<u32>(tensor, start, values, f64::from),
        DType::I32 => convert::<i32>(tensor, start, values, f64::from),
        DType::U16 => convert::<u16>(tensor, start, values, f64::from),
        DType::I16 => convert::<i16>(tensor, start, values, f64::from),
        DType::I8 => convert::<i8>(tensor, start, values, f64::from),
        _ => values.iter_mut().zip(&tensor.bytes()[start..]).for_each(|(value, byte)| *value = f64::from(*byte)),
    }
}

/// Calls `visit` with the index of each run's first number, and its numbers.
pub fn each_run(tensor: &Tensor, indices: Range<usize>, visit: &mut dyn FnMut(usize, &[f64])) {
    let mut values = Vec::new();
    for start in indices.clone().step_by(RUN) {
        read(tensor, start..indices.end.min(start + RUN), &mut values);
        visit(start, &values);
    }
}

/// Where a value lies between two others, from 0 to 1. Halving keeps the widest range finite.
pub fn fraction(value: f64, [low, high]: [f64; 2]) -> f64 {
    match high - low {
        f64::INFINITY => (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0),
        width => (value - low) / width,
    }
}
