//! What a kernel file imports: `use squall::prelude::*;`.
//!
//! Under rustc everything here is plain sequential code, so a kernel can be called, tested and debugged as it is.

pub use squall_macros::{Element, derivative, gradient, graph, kernel, tangent};
pub use squall_prelude::{
    Complex, Float, Integer, Mat2, Mat3, Mat4, Matrix, Number, Random, Vec2, Vec3, Vec4, atomic_add, atomic_and,
    atomic_compare_swap, atomic_load, atomic_max, atomic_min, atomic_or, atomic_swap, erf, erfc, f16, group_count,
    group_max, group_min, group_permute, group_scan, group_sum, lanes, maximum, minimum, parallel, workgroups,
};
