// The `half` crate's `f16`: each operation is done in `f32`, and rounded.

use super::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct f16(u16);

impl f16 {
    pub const ZERO: f16 = f16(0x0000);
    pub const ONE: f16 = f16(0x3c00);
    pub const NEG_ONE: f16 = f16(0xbc00);
    pub const MAX: f16 = f16(0x7bff);
    pub const MIN: f16 = f16(0xfbff);
    pub const MIN_POSITIVE: f16 = f16(0x0400);
    pub const EPSILON: f16 = f16(0x1400);
    pub const INFINITY: f16 = f16(0x7c00);
    pub const NEG_INFINITY: f16 = f16(0xfc00);
    pub const NAN: f16 = f16(0x7e00);

    pub fn from_bits(bits: u16) -> f16 {
        f16(bits)
    }
    pub fn to_bits(self) -> u16 {
        self.0
    }
    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }
    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > 0x7c00
    }
    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < 0x7c00
    }
    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == 0x7c00
    }
    pub fn is_sign_negative(self) -> bool {
        self.0 >= 0x8000
    }
    pub fn is_sign_positive(self) -> bool {
        self.0 < 0x8000
    }
    pub fn copysign(self, sign: f16) -> f16 {
        f16(self.0 & 0x7fff | sign.0 & 0x8000)
    }
    pub fn signum(self) -> f16 {
        if self.is_nan() { self } else { f16::ONE.copysign(self) }
    }
    pub fn min(self, other: f16) -> f16 {
        if self.is_nan() || other < self { other } else { self }
    }
    pub fn max(self, other: f16) -> f16 {
        if self.is_nan() || other > self { other } else { self }
    }

    pub fn to_f32(self) -> f32 {
        builtin!(from_half, self.0 as u32)
    }

    pub fn from_f32(value: f32) -> f16 {
        let (sign, size) = (value.to_bits() >> 16 & 0x8000, value.to_bits() & 0x7fff_ffff);
        // Adding half of the last place, less one if that place is even, rounds to the nearest and ties to even.
        let normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
        let subnormal = (f32::from_bits(size.min(113 << 23)) * 16777216.0).round_ties_even() as u32;
        let finite = if size < 113 << 23 { subnormal } else { normal.min(0x7c00) };
        f16((sign | if size > 0x7f80_0000 { 0x7e00 | size >> 13 & 0x3ff } else { finite }) as u16)
    }
}

impl From<f16> for f32 {
    fn from(value: f16) -> f32 {
        value.to_f32()
    }
}

impl From<f16> for f64 {
    fn from(value: f16) -> f64 {
        value.to_f64()
    }
}

impl Display for f16 {}
impl PartialEq for f16 {
    fn eq(&self, other: &f16) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for f16 {
    fn partial_cmp(&self, other: &f16) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
    fn lt(&self, other: &f16) -> bool {
        self.to_f32() < other.to_f32()
    }
    fn le(&self, other: &f16) -> bool {
        self.to_f32() <= other.to_f32()
    }
    fn gt(&self, other: &f16) -> bool {
        self.to_f32() > other.to_f32()
    }
    fn ge(&self, other: &f16) -> bool {
        self.to_f32() >= other.to_f32()
    }
}

impl Neg for f16 {
    type Output = f16;
    fn neg(self) -> f16 {
        f16(self.0 ^ 0x8000)
    }
}

macro_rules! rounded {
    ($($Trait:ident $method:ident $sign:tt, $Assign:ident $assign:ident;)*) => {$(
        impl $Trait for f16 {
            type Output = f16;
            fn $method(self, other: f16) -> f16 { f16::from_f32(self.to_f32() $sign other.to_f32()) }
        }

        impl $Assign for f16 { fn $assign(&mut self, other: f16) { *self = *self $sign other } }
    )*};
}

rounded! {
    Add add +, AddAssign add_assign;
    Sub sub -, SubAssign sub_assign;
    Mul mul *, MulAssign mul_assign;
    Div div /, DivAssign div_assign;
    Rem rem %, RemAssign rem_assign;
}
