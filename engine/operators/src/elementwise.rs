//! One result for each element. Shapes broadcast as NumPy's do.

use crate::*;

/// What [`binary`] computes. Integers wrap, and their division rounds towards zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// NaN if either is, as is `Max`.
    Min,
    Max,
    /// `b` where `a` is above zero, and otherwise zero: the gradient of a ReLU with the input or the result `a`.
    ReluGradient,
}

/// What [`compare`] tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// What [`unary`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Unary {
    Neg,
    Abs,
    Relu,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Erf,
    Sigmoid,
    Floor,
    Ceil,
    /// Ties go to the even.
    Round,
}

fn paired<const R: usize>(a: usize, a_shape: [usize; R], b: usize, b_shape: [usize; R], out: usize) -> [usize; R] {
    let shape = broadcast(a_shape, b_shape);
    assert!(a == count(a_shape), "`a` has {} elements, and its shape has {}", a, count(a_shape));
    assert!(b == count(b_shape), "`b` has {} elements, and its shape has {}", b, count(b_shape));
    assert!(out == count(shape), "`out` has {} elements, not {}", out, count(shape));
    shape
}

/// `out = a ∘ b`
pub fn binary<T: Number, const R: usize>(op: Binary, a: &[T], a_shape: [usize; R], b: &[T], b_shape: [usize; R], out: &mut [T]) {
    let shape = paired(a.len(), a_shape, b.len(), b_shape, out.len());
    for i in parallel(0..out.len()) {
        let (a, b) = (a[source(shape, a_shape, i)], b[source(shape, b_shape, i)]);
        out[i] = match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Min => minimum(a, b),
            Binary::Max => maximum(a, b),
            Binary::ReluGradient if a > T::ZERO => b,
            Binary::ReluGradient => T::ZERO,
        };
    }
}

/// `out = a < b`, or another comparison.
pub fn compare<T: Number, const R: usize>(op: Comparison, a: &[T], a_shape: [usize; R], b: &[T], b_shape: [usize; R], out: &mut [bool]) {
    let shape = paired(a.len(), a_shape, b.len(), b_shape, out.len());
    for i in parallel(0..out.len()) {
        let (a, b) = (a[source(shape, a_shape, i)], b[source(shape, b_shape, i)]);
        out[i] = match op {
            Comparison::Equal => a == b,
            Comparison::NotEqual => a != b,
            Comparison::Less => a < b,
            Comparison::LessOrEqual => a <= b,
            Comparison::Greater => a > b,
            Comparison::GreaterOrEqual => a >= b,
        };
    }
}

/// `out = aᵇ`
pub fn power<T: Float, const R: usize>(a: &[T], a_shape: [usize; R], b: &[T], b_shape: [usize; R], out: &mut [T]) {
    let shape = paired(a.len(), a_shape, b.len(), b_shape, out.len());
    for i in parallel(0..out.len()) {
        out[i] = a[source(shape, a_shape, i)].powf(b[source(shape, b_shape, i)]);
    }
}

/// `out = aᵇ`, wrapping. A negative power is rounded towards zero.
pub fn integer_power<T: Integer, E: Integer, const R: usize>(a: &[T], a_shape: [usize; R], b: &[E], b_shape: [usize; R], out: &mut [T]) {
    let shape = paired(a.len(), a_shape, b.len(), b_shape, out.len());
    for i in parallel(0..out.len()) {
        out[i] = scalar::integer_power(a[source(shape, a_shape, i)], b[source(shape, b_shape, i)]);
    }
}

/// `out = if condition { a } else { b }`
pub fn select<T: Copy, const R: usize>(
    condition: &[bool],
    condition_shape: [usize; R],
    a: &[T],
    a_shape: [usize; R],
    b: &[T],
    b_shape: [usize; R],
    out: &mut [T],
) {
    let (values, wanted) = (broadcast(a_shape, b_shape), count(condition_shape));
    let shape = broadcast(condition_shape, paired(a.len(), a_shape, b.len(), b_shape, count(values)));
    assert!(condition.len() == wanted, "`condition` has {} elements, and its shape has {}", condition.len(), wanted);
    assert!(out.len() == count(shape), "`out` has {} elements, not {}", out.len(), count(shape));
    for i in parallel(0..out.len()) {
        let (a, b) = (a[source(shape, a_shape, i)], b[source(shape, b_shape, i)]);
        out[i] = if condition[source(shape, condition_shape, i)] { a } else { b };
    }
}

fn mapped(x: usize, out: usize) -> usize {
    assert!(out == x, "`out` has {} elements, and `x` has {}", out, x);
    out
}

/// `out = f(x)`
pub fn unary<T: Float>(op: Unary, x: &[T], out: &mut [T]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        let x = x[i];
        out[i] = match op {
            Unary::Neg => -x,
            Unary::Abs => x.abs(),
            Unary::Relu => maximum(x, T::ZERO),
            Unary::Sqrt => x.sqrt(),
            Unary::Exp => x.exp(),
            Unary::Log => x.ln(),
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            Unary::Tanh => x.tanh(),
            Unary::Erf => erf(x),
            Unary::Sigmoid => scalar::sigmoid(x),
            Unary::Floor => x.floor(),
            Unary::Ceil => x.ceil(),
            Unary::Round => x.round_ties_even(),
        };
    }
}

/// [`unary`] for integers, which have `Neg`, `Abs` and `Relu`.
pub fn integer_unary<T: Integer>(op: Unary, x: &[T], out: &mut [T]) {
    assert!(matches!(op, Unary::Neg | Unary::Abs | Unary::Relu), "`op` needs floats");
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = match op {
            Unary::Relu => x[i].max(T::ZERO),
            Unary::Abs => scalar::integer_abs(x[i]),
            _ => scalar::integer_neg(x[i]),
        };
    }
}

/// `out = x as U`
pub fn cast<T: Number, U: Number>(x: &[T], out: &mut [U]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = x[i].cast();
    }
}

/// [`cast`] from `f16`.
pub fn from_half<U: Number>(x: &[f16], out: &mut [U]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = scalar::from_half(x[i]);
    }
}

/// [`cast`] to `f16`.
pub fn to_half<T: Number>(x: &[T], out: &mut [f16]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = scalar::to_half(x[i]);
    }
}

/// One for `true`, and zero for `false`.
pub fn from_bool<U: Number>(x: &[bool], out: &mut [U]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = scalar::from_bool(x[i]);
    }
}

/// `out = x != 0`
pub fn to_bool<T: Number>(x: &[T], out: &mut [bool]) {
    for i in parallel(0..mapped(x.len(), out.len())) {
        out[i] = scalar::to_bool(x[i]);
    }
}

/// `y += alpha·x`
pub fn axpy<T: Number>(alpha: T, x: &[T], y: &mut [T]) {
    assert!(y.len() == x.len(), "`y` has {} elements, and `x` has {}", y.len(), x.len());
    for i in parallel(0..y.len()) {
        y[i] += alpha * x[i];
    }
}

/// `out = alpha·a + beta·b`
pub fn axpby<T: Number, const R: usize>(alpha: T, a: &[T], a_shape: [usize; R], beta: T, b: &[T], b_shape: [usize; R], out: &mut [T]) {
    let shape = paired(a.len(), a_shape, b.len(), b_shape, out.len());
    for i in parallel(0..out.len()) {
        out[i] = alpha * a[source(shape, a_shape, i)] + beta * b[source(shape, b_shape, i)];
    }
}

/// For any type, since an integer has no `is_nan`.
pub(crate) fn is_not_a_number<T: Number>(x: T) -> bool {
    !((x < T::ONE) | (x > T::ZERO))
}
