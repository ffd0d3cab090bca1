//! The types of numbers.

use super::Bytes;
use half::f16;
use squall_compiler::input::Number;
use squall_compiler::ir::Type;
use squall_compiler::procedure::Primitive;
use squall_compiler::{Layout, Structure};
use std::fmt;

macro_rules! dtypes {
    ($($variant:ident $ty:ident $held:ident $bits:ident,)*) => {
        /// The type of a tensor's numbers. A kernel's `usize` is `U64`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant,)*
        }

        impl DType {
            /// Every one.
            pub const ALL: &[DType] = &[$(DType::$variant),*];

            /// The IR type with the same bits.
            pub(crate) fn held_as(self) -> Type {
                match self {
                    $(DType::$variant => Type::$held,)*
                }
            }
        }

        impl fmt::Display for DType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(DType::$variant => stringify!($ty),)*
                })
            }
        }

        $(
            impl sealed::Sealed for $ty {
                fn into_bytes(numbers: Vec<Self>) -> Bytes {
                    // The numbers keep their size, so the vector keeps its memory.
                    numbers.into_iter().map(bytemuck::cast).collect::<Vec<$bits>>().into()
                }
            }

            impl Scalar for $ty {
                const DTYPE: DType = DType::$variant;
            }
        )*
    };
}

dtypes! {
    Bool bool Bool u8,
    U8 u8 U8 u8,
    I8 i8 I8 u8,
    U16 u16 U16 u16,
    I16 i16 I16 u16,
    U32 u32 U32 u32,
    I32 i32 I32 u32,
    U64 u64 U64 u64,
    I64 i64 I64 u64,
    F32 f32 F32 u32,
    F64 f64 F64 u64,
    F16 f16 U16 u16,
}

pub(super) mod sealed {
    pub trait Sealed: bytemuck::CheckedBitPattern + bytemuck::NoUninit {
        fn into_bytes(numbers: Vec<Self>) -> super::Bytes;
    }
}

/// A type that a tensor can hold.
pub trait Scalar: sealed::Sealed {
    /// Its name at run time.
    const DTYPE: DType;
}

impl DType {
    /// The bytes of one number.
    pub fn size(self) -> usize {
        self.held_as().size() as usize
    }

    /// Whether it is `f16`, `f32` or `f64`.
    pub fn is_float(self) -> bool {
        self == DType::F16 || self.held_as().is_float()
    }

    /// As a procedure names it.
    #[doc(hidden)]
    pub fn primitive(self) -> Primitive {
        if self == DType::F16 { Primitive::Half } else { Primitive::Scalar(self.held_as()) }
    }

    /// Of a scalar's layout.
    pub(crate) fn of(layout: &Layout) -> DType {
        match layout.structure {
            Structure::Scalar(Type::Usize) => DType::U64,
            Structure::Scalar(ty) => Self::ALL.iter().copied().find(|dtype| dtype.held_as() == ty).unwrap_or(DType::U8),
            _ => DType::F16,
        }
    }

    pub(crate) fn number(self, bits: u64) -> Number {
        if self == DType::F16 { f16::from_bits(bits as u16).to_f64().into() } else { Number::of(self.held_as(), bits) }
    }

    /// Floats round, but not to infinity; an integer type takes only what it holds exactly.
    pub(crate) fn bits(self, number: Number) -> Option<u64> {
        let ty = self.held_as();
        let bits = match (self, number) {
            (DType::F16, _) => rounded_to_half(number.to_f64()).to_bits().into(),
            (DType::F64, _) => return Some(number.to_f64().to_bits()),
            (DType::F32, Number::Float(_, single)) => single.to_bits().into(),
            (DType::F32, Number::Integer(value)) => (value as f32).to_bits().into(),
            (_, Number::Integer(value)) => return ty.holds(value).then(|| ty.wrap(value)),
            (_, Number::Float(value, _)) => {
                // The least `i64` is also what the integers just below it round to.
                let is_exact = value.fract() == 0.0 && value > i64::MIN as f64;
                return self.bits(Number::Integer(value as i128)).filter(|_| is_exact);
            }
        };
        (self.number(bits).to_f64().is_finite() == number.to_f64().is_finite()).then_some(bits)
    }
}

/// `f16::from_f64` rounds twice. So does this, but first to an odd `f32`, which is never half-way between two `f16`s.
fn rounded_to_half(value: f64) -> f16 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return f16::from_f32(nearest);
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | 1))
}
