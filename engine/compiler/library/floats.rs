// The methods and constants of `f32` and `f64`.

impl<T: AnyFloat> T {
    pub const MANTISSA_DIGITS: u32 = if size_in_bits::<T>() == 64 { 53 } else { 24 };
    pub const DIGITS: u32 = if size_in_bits::<T>() == 64 { 15 } else { 6 };
    pub const MAX_EXP: i32 = if size_in_bits::<T>() == 64 { 1024 } else { 128 };
    pub const MIN_EXP: i32 = 3 - T::MAX_EXP;
    pub const RADIX: u32 = 2;
    pub const MAX_10_EXP: i32 = if size_in_bits::<T>() == 64 { 308 } else { 38 };
    pub const MIN_10_EXP: i32 = 1 - T::MAX_10_EXP;
    pub const MAX: T = either(3.4028234663852886e38, 1.7976931348623157e308);
    pub const MIN: T = -T::MAX;
    pub const MIN_POSITIVE: T = either(1.1754943508222875e-38, 2.2250738585072014e-308);
    pub const EPSILON: T = either(1.1920928955078125e-7, 2.220446049250313e-16);
    pub const INFINITY: T = T::ONE / T::ZERO;
    pub const NEG_INFINITY: T = -T::INFINITY;
    pub const NAN: T = f64::from_bits(0x7ff8 << 48) as T;

    pub fn min(self, other: T) -> T {
        builtin!(min, self, other)
    }
    pub fn max(self, other: T) -> T {
        builtin!(max, self, other)
    }
    pub fn abs(self) -> T {
        builtin!(abs, self)
    }
    pub fn sqrt(self) -> T {
        builtin!(sqrt, self)
    }
    pub fn floor(self) -> T {
        builtin!(floor, self)
    }
    pub fn ceil(self) -> T {
        builtin!(ceil, self)
    }
    pub fn trunc(self) -> T {
        builtin!(trunc, self)
    }
    pub fn round_ties_even(self) -> T {
        builtin!(round_ties_even, self)
    }
    pub fn exp(self) -> T {
        builtin!(exp, self)
    }
    pub fn exp2(self) -> T {
        builtin!(exp2, self)
    }
    pub fn exp_m1(self) -> T {
        builtin!(exp_m1, self)
    }
    pub fn ln(self) -> T {
        builtin!(ln, self)
    }
    pub fn log2(self) -> T {
        builtin!(log2, self)
    }
    pub fn log10(self) -> T {
        builtin!(log10, self)
    }
    pub fn ln_1p(self) -> T {
        builtin!(ln_1p, self)
    }
    pub fn cbrt(self) -> T {
        builtin!(cbrt, self)
    }
    pub fn sin(self) -> T {
        builtin!(sin, self)
    }
    pub fn cos(self) -> T {
        builtin!(cos, self)
    }
    pub fn tan(self) -> T {
        builtin!(tan, self)
    }
    pub fn asin(self) -> T {
        builtin!(asin, self)
    }
    pub fn acos(self) -> T {
        builtin!(acos, self)
    }
    pub fn atan(self) -> T {
        builtin!(atan, self)
    }
    pub fn sinh(self) -> T {
        builtin!(sinh, self)
    }
    pub fn cosh(self) -> T {
        builtin!(cosh, self)
    }
    pub fn tanh(self) -> T {
        builtin!(tanh, self)
    }
    pub fn asinh(self) -> T {
        builtin!(asinh, self)
    }
    pub fn acosh(self) -> T {
        builtin!(acosh, self)
    }
    pub fn atanh(self) -> T {
        builtin!(atanh, self)
    }
    pub fn powf(self, other: T) -> T {
        builtin!(powf, self, other)
    }
    pub fn hypot(self, other: T) -> T {
        builtin!(hypot, self, other)
    }
    pub fn atan2(self, other: T) -> T {
        builtin!(atan2, self, other)
    }
    pub fn mul_add(self, factor: T, addend: T) -> T {
        builtin!(mul_add, self, factor, addend)
    }

    pub fn log(self, base: T) -> T {
        self.ln() / base.ln()
    }
    pub fn sin_cos(self) -> (T, T) {
        (self.sin(), self.cos())
    }
    pub fn recip(self) -> T {
        T::ONE / self
    }
    pub fn fract(self) -> T {
        self - self.trunc()
    }
    pub fn to_radians(self) -> T {
        self * (std::f64::consts::PI as T / 180 as T)
    }
    pub fn to_degrees(self) -> T {
        self * (180.0 / std::f64::consts::PI) as T
    }
    pub fn signum(self) -> T {
        if self.is_nan() { self } else { T::ONE.copysign(self) }
    }

    pub fn powi(self, exponent: i32) -> T {
        let result = power(self, exponent.unsigned_abs());
        if exponent < 0 { result.recip() } else { result }
    }

    pub fn round(self) -> T {
        let whole = self.trunc();
        if (self - whole).abs() >= 0.5 as T { whole + T::ONE.copysign(self) } else { whole }
    }

    pub fn clamp(self, low: T, high: T) -> T {
        assert!(low <= high, "`clamp` needs min <= max, but min = {low:?} and max = {high:?}");
        if self < low {
            low
        } else if self > high {
            high
        } else {
            self
        }
    }

    pub fn midpoint(self, other: T) -> T {
        let (half, limit) = (0.5 as T, T::MAX / 2 as T);
        if self.abs() <= limit && other.abs() <= limit { (self + other) * half } else { self * half + other * half }
    }

    pub fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        if self % other < T::ZERO { quotient - T::ONE.copysign(other) } else { quotient }
    }

    pub fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest < T::ZERO { rest + other.abs() } else { rest }
    }

    // These look at the bits: WGSL lets a driver assume that infinities never occur, and flush subnormals.
    pub fn is_nan(self) -> bool {
        self != self
    }
    pub fn is_finite(self) -> bool {
        top_word(self) & top_word(T::INFINITY) != top_word(T::INFINITY)
    }
    pub fn is_infinite(self) -> bool {
        !self.is_finite() & !self.is_nan()
    }
    pub fn is_normal(self) -> bool {
        self.is_finite() & (top_word(self) & top_word(T::INFINITY) != 0)
    }
    pub fn is_subnormal(self) -> bool {
        self.is_finite() & !self.is_normal() & ((self.abs() as f64).to_bits() != 0)
    }
    pub fn is_sign_negative(self) -> bool {
        top_word(self) >> 31 == 1
    }
    pub fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    pub fn classify(self) -> FpCategory {
        match () {
            () if self.is_nan() => FpCategory::Nan,
            () if self.is_infinite() => FpCategory::Infinite,
            () if self.is_normal() => FpCategory::Normal,
            () if self.is_subnormal() => FpCategory::Subnormal,
            () => FpCategory::Zero,
        }
    }

    #[derivative(partials_of_copysign)]
    pub fn copysign(self, sign: T) -> T {
        if size_in_bits::<T>() == 64 {
            f64::from_bits((self as f64).to_bits() & !(1 << 63) | (sign as f64).to_bits() & 1 << 63) as T
        } else {
            f32::from_bits(top_word(self) & !(1 << 31) | top_word(sign) & 1 << 31) as T
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

macro_rules! float_bits {
    ($($T:ident $Bits:ident $Signed:ident $size:literal,)*) => {$(
        impl $T {
            pub fn to_bits(self) -> $Bits { builtin!(bitcast, self) }
            pub fn from_bits(bits: $Bits) -> $T { builtin!(bitcast, bits) }
            pub fn total_cmp(&self, other: &$T) -> Ordering { self.rank().cmp(&other.rank()) }
            pub fn next_down(self) -> $T { -(-self).next_up() }

            pub fn next_up(self) -> $T {
                let bits = self.to_bits();
                let next = if bits << 1 == 0 { 1 } else if self.is_sign_negative() { bits - 1 } else { bits + 1 };
                if self.is_nan() || bits == <$T>::INFINITY.to_bits() { self } else { <$T>::from_bits(next) }
            }

            /// It grows with the number. The bits of a negative one grow the other way, so they are flipped.
            fn rank(self) -> $Signed {
                let bits = self.to_bits() as $Signed;
                bits ^ (bits >> (8 * $size - 1) & <$Signed>::MAX)
            }
        }

        as_bytes!($T $Bits $size, |value| value.to_bits(), |bits| <$T>::from_bits(bits));
    )*};
}

float_bits!(f32 u32 i32 4, f64 u64 i64 8,);

fn size_in_bits<T: AnyNumber>() -> u32 {
    builtin!(Bits)
}
fn either<T: AnyFloat>(single: f64, double: f64) -> T {
    (if size_in_bits::<T>() == 64 { double } else { single }) as T
}
fn high<T: AnyNumber>(wide: T) -> u32 {
    builtin!(high, wide)
}

/// The 32 bits that hold the sign and the exponent.
fn top_word<T: AnyFloat>(x: T) -> u32 {
    if size_in_bits::<T>() == 64 { high(x) } else { (x as f32).to_bits() }
}

fn partials_of_copysign<T: AnyFloat>(size: T, sign: T) -> [T; 2] {
    [if size.is_sign_negative() == sign.is_sign_negative() { T::ONE } else { -T::ONE }, T::ZERO]
}
