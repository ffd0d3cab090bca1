// The traits of numbers. Whoever includes this defines `forwarding!` and `sealed`, and implements `Number`.

/// Any integer or float, for generic helpers and kernels.
pub trait Number:
    sealed::Sealed
    + Copy
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + std::iter::Sum
    + std::iter::Product
    + order::Ordered
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// `value as Self`
    fn from_f64(value: f64) -> Self;
    /// `value as Self`
    fn from_f32(value: f32) -> Self;
    /// `value as Self`
    fn from_i32(value: i32) -> Self;
    /// `value as Self`
    fn from_usize(value: usize) -> Self;
    /// `self as f64`
    fn to_f64(self) -> f64;
    /// `self as f32`
    fn to_f32(self) -> f32;
    /// `self as i32`
    fn to_i32(self) -> i32;
    /// `self as usize`
    fn to_usize(self) -> usize;
    /// `self as U`
    fn cast<U: Number>(self) -> U {
        self.convert_to()
    }
}

mod order {
    /// The prelude does not export this, since in scope its methods would clash with `Ord`'s on every integer.
    /// A generic parameter's bounds give them all the same.
    pub trait Ordered {
        /// The lesser, ignoring a NaN.
        fn min(self, other: Self) -> Self;
        /// The greater, ignoring a NaN.
        fn max(self, other: Self) -> Self;
        /// As in `std`.
        fn clamp(self, low: Self, high: Self) -> Self;
    }
}

forwarding! {
    /// Any integer type. Shifts take a `u32`.
    trait Integer: [
        Number + Eq + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
        + Shl<u32, Output = Self> + Shr<u32, Output = Self> + BitAndAssign + BitOrAssign + BitXorAssign
        + ShlAssign<u32> + ShrAssign<u32>
    ] for AnyInteger = u8 i8 u16 i16 u32 i32 u64 i64 usize isize;
    { MIN: Self; MAX: Self; BITS: u32; }
    {
        [wrapping_neg isqrt swap_bytes reverse_bits] () -> Self;
        [count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones ilog2 ilog10] () -> u32;
        [wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem] (other: Self) -> Self;
        [saturating_add saturating_sub saturating_mul div_euclid rem_euclid midpoint] (other: Self) -> Self;
        [checked_add checked_sub checked_mul checked_div checked_rem] (other: Self) -> Option<Self>;
        [overflowing_add overflowing_sub overflowing_mul] (other: Self) -> (Self, bool);
        [pow wrapping_pow wrapping_shl wrapping_shr rotate_left rotate_right] (count: u32) -> Self;
        [checked_shl checked_shr] (count: u32) -> Option<Self>;
        [checked_neg] () -> Option<Self>;
        [ilog] (base: Self) -> u32;
    }
}

forwarding! {
    /// `f32` or `f64`.
    trait Float: [Number + Neg<Output = Self>] for AnyFloat = f32 f64;
    {
        MIN: Self; MAX: Self; MIN_POSITIVE: Self; EPSILON: Self; INFINITY: Self; NEG_INFINITY: Self; NAN: Self;
        MANTISSA_DIGITS: u32; DIGITS: u32; MIN_EXP: i32; MAX_EXP: i32;
    }
    {
        [abs signum recip sqrt cbrt floor ceil trunc fract round round_ties_even to_radians to_degrees] () -> Self;
        [exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh] () -> Self;
        [is_nan is_finite is_infinite is_normal is_subnormal is_sign_negative is_sign_positive] () -> bool;
        [powf log hypot atan2 copysign midpoint div_euclid rem_euclid] (other: Self) -> Self;
        [mul_add] (factor: Self, addend: Self) -> Self;
        [powi] (exponent: i32) -> Self;
        [sin_cos] () -> (Self, Self);
    }
}
