//! Functions of single numbers. The operators apply them to every element, and a fused kernel is a chain of them.

/// Each takes numbers of one type, unless it converts them.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod scalar {
    use crate::*;
    use std::ops::{BitAnd, BitOr, BitXor, Not};

    macro_rules! operators {
        ($($name:ident<T: $bound:path> -> $result:ty = $operator:tt;)*) => {$(
            pub fn $name<T: $bound>(a: T, b: T) -> $result {
                a $operator b
            }
        )*};
    }

    operators! {
        add<T: Number> -> T = +;
        sub<T: Number> -> T = -;
        mul<T: Number> -> T = *;
        div<T: Number> -> T = /;
        rem<T: Number> -> T = %;
        and<T: BitAnd<Output = T>> -> T = &;
        or<T: BitOr<Output = T>> -> T = |;
        xor<T: BitXor<Output = T>> -> T = ^;
        equal<T: PartialOrd> -> bool = ==;
        not_equal<T: PartialOrd> -> bool = !=;
        less<T: PartialOrd> -> bool = <;
        less_or_equal<T: PartialOrd> -> bool = <=;
    }

    macro_rules! methods {
        ($result:ty: $($name:ident)*) => {$(
            pub fn $name<T: Float>(x: T) -> $result {
                x.$name()
            }
        )*};
    }

    methods!(T: abs sqrt exp exp_m1 ln ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);
    methods!(T: floor ceil round_ties_even);
    methods!(bool: is_nan);

    pub fn load<T: Copy>(x: &[T], index: usize) -> T {
        x[index]
    }

    pub fn pick<T: Copy, const N: usize>(among: [T; N], index: usize) -> T {
        among[index]
    }

    pub fn select<T: Copy>(condition: bool, a: T, b: T) -> T {
        if condition { a } else { b }
    }

    /// An index that counts from the end if it is negative.
    pub fn within(index: i64, length: i64) -> i64 {
        assert!(-length <= index && index < length, "the index {} is outside an axis of {}", index, length);
        if index < 0 { index + length } else { index }
    }

    pub fn not<T: Not<Output = T>>(x: T) -> T {
        !x
    }

    pub fn neg<T: Float>(x: T) -> T {
        -x
    }

    pub fn integer_neg<T: Integer>(x: T) -> T {
        x.wrapping_neg()
    }

    pub fn integer_abs<T: Integer>(x: T) -> T {
        if x < T::ZERO { x.wrapping_neg() } else { x }
    }

    pub fn min<T: Number>(a: T, b: T) -> T {
        minimum(a, b)
    }

    pub fn max<T: Number>(a: T, b: T) -> T {
        maximum(a, b)
    }

    /// The least number by −1 leaves nothing, though its quotient overflows.
    pub fn integer_rem<T: Integer>(a: T, b: T) -> T {
        a.wrapping_rem(b)
    }

    pub fn copysign<T: Float>(size: T, sign: T) -> T {
        size.copysign(sign)
    }

    /// Nothing is left after a shift by the type's width or more, or by less than nothing.
    pub fn shift_left<T: Integer>(x: T, by: T) -> T {
        if by < T::ZERO || by >= T::from_i32(T::BITS as i32) { T::ZERO } else { x << by.cast::<u32>() }
    }

    /// As [`shift_left`], but the sign stays.
    pub fn shift_right<T: Integer>(x: T, by: T) -> T {
        let sign = if x < T::ZERO { !T::ZERO } else { T::ZERO };
        if by < T::ZERO || by >= T::from_i32(T::BITS as i32) { sign } else { x >> by.cast::<u32>() }
    }

    pub fn error_function<T: Float>(x: T) -> T {
        erf(x)
    }

    pub fn sigmoid<T: Float>(x: T) -> T {
        // Never infinite, which WebGPU's arithmetic need not divide by. `abs` would have no slope at zero.
        let small = (if x < T::ZERO { x } else { -x }).exp();
        (if x < T::ZERO { small } else { T::ONE }) / (T::ONE + small)
    }

    pub fn power<T: Float>(base: T, exponent: T) -> T {
        base.powf(exponent)
    }

    /// It wraps. A negative power is rounded towards zero.
    pub fn integer_power<T: Integer, E: Integer>(mut base: T, mut exponent: E) -> T {
        let is_unit = base == T::ONE || (base < T::ZERO && base + T::ONE == T::ZERO);
        let mut result = if exponent < E::ZERO && !is_unit { T::ZERO } else { T::ONE };
        exponent = if exponent < E::ZERO { exponent & E::ONE } else { exponent };
        while exponent > E::ZERO {
            result = if exponent & E::ONE == E::ONE { result.wrapping_mul(base) } else { result };
            (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
        }
        result
    }

    pub fn cast<T: Number, U: Number>(x: T) -> U {
        x.cast()
    }

    pub fn from_half<U: Number>(x: f16) -> U {
        U::from_f32(x.to_f32())
    }

    pub fn to_half<T: Number>(x: T) -> f16 {
        // An `f32` that is not exact is made odd, and so never lies half-way between two `f16`s to be rounded again.
        let nearest = x.to_f32();
        let is_too_large = (T::from_f32(nearest) > x) == (x > T::ZERO);
        let odd = f32::from_bits(nearest.to_bits().wrapping_sub(is_too_large as u32) | 1);
        f16::from_f32(if T::from_f32(nearest) != x && nearest.is_finite() { odd } else { nearest })
    }

    pub fn from_bool<U: Number>(x: bool) -> U {
        if x { U::ONE } else { U::ZERO }
    }

    pub fn to_bool<T: Number>(x: T) -> bool {
        x != T::ZERO
    }

    macro_rules! bits {
        ($($float:ident $bits:ident $to:ident $from:ident;)*) => {$(
            pub fn $to(x: $float) -> $bits {
                x.to_bits()
            }

            pub fn $from(bits: $bits) -> $float {
                $float::from_bits(bits)
            }
        )*};
    }

    bits! {
        f16 u16 f16_to_bits f16_from_bits;
        f32 u32 f32_to_bits f32_from_bits;
        f64 u64 f64_to_bits f64_from_bits;
    }

    /// In [0, 1), for one element of one draw.
    pub fn uniform(seed: i64, element: i64) -> f32 {
        Random::new(seed as u64, element as u32).next_f32()
    }

    pub fn normal(seed: i64, element: i64) -> f32 {
        Random::new(seed as u64, element as u32).next_normal()
    }
}
