//! What a kernel can call, as plain sequential Rust. Use it as `squall::prelude`.
#![warn(missing_docs)]

mod atomics;
mod numbers;

pub use atomics::*;
pub use half::f16;
pub use numbers::{Complex, Float, Integer, Mat2, Mat3, Mat4, Matrix, Number, Random, Vec2, Vec3, Vec4};

/// The files that Squall's compiler reads too.
#[doc(hidden)]
pub const COMMON: &[(&str, &str)] = &[
    ("collectives.rs", include_str!("../common/collectives.rs")),
    ("complex.rs", include_str!("../common/complex.rs")),
    ("matrices.rs", include_str!("../common/matrices.rs")),
    ("number_traits.rs", include_str!("../common/number_traits.rs")),
    ("random.rs", include_str!("../common/random.rs")),
    ("vector.rs", include_str!("../common/vector.rs")),
    ("vectors.rs", include_str!("../common/vectors.rs")),
];

/// Marks a `for` loop whose iterations may run at once and in any order.
pub fn parallel<I: IntoIterator>(items: I) -> I::IntoIter {
    items.into_iter()
}

/// Like [`parallel`], where each iteration is a workgroup: its variables are shared by its [`lanes`].
pub fn workgroups<I: IntoIterator>(items: I) -> I::IntoIter {
    items.into_iter()
}

/// A parallel loop of constant length inside [`workgroups`]. All its iterations end before the next statement begins.
pub fn lanes<I: IntoIterator>(items: I) -> I::IntoIter {
    items.into_iter()
}

include!("../common/collectives.rs");

/// The greater of two numbers, or NaN if either is.
pub fn maximum<T: Number>(a: T, b: T) -> T {
    if b > a || b.partial_cmp(&b).is_none() { b } else { a }
}

/// The lesser of two numbers, or NaN if either is.
pub fn minimum<T: Number>(a: T, b: T) -> T {
    if b < a || b.partial_cmp(&b).is_none() { b } else { a }
}

/// The error function.
pub fn erf<T: Float>(x: T) -> T {
    T::from_f64(libm::erf(x.to_f64()))
}

/// `1 - erf(x)`, without the loss of digits where `x` is large.
pub fn erfc<T: Float>(x: T) -> T {
    T::from_f64(libm::erfc(x.to_f64()))
}
