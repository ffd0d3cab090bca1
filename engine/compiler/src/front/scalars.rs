//! Rust's primitive types, and sets of them.

use crate::ir::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Char,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    Usize,
    Isize,
    U128,
    I128,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Scalar; 16] =
        [Bool, Char, U8, I8, U16, I16, U32, I32, U64, I64, Usize, Isize, U128, I128, F32, F64];

    pub fn name(self) -> &'static str {
        match self {
            Char => "char",
            Isize => "isize",
            U128 => "u128",
            I128 => "i128",
            _ => self.in_ir().name(),
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// It is a pair of `u64`s, the low one first.
    pub fn is_wide(self) -> bool {
        matches!(self, U128 | I128)
    }

    /// For a wide one, the type of its halves.
    pub fn in_ir(self) -> Type {
        match self {
            Bool => Type::Bool,
            U8 => Type::U8,
            I8 => Type::I8,
            U16 => Type::U16,
            I16 => Type::I16,
            U32 | Char => Type::U32,
            I32 => Type::I32,
            U64 | U128 | I128 => Type::U64,
            I64 | Isize => Type::I64,
            Usize => Type::Usize,
            F32 => Type::F32,
            F64 => Type::F64,
        }
    }

    pub fn is_in(self, set: Scalars) -> bool {
        Scalars::of(&[self]).within(set)
    }

    /// Those of `u128` stop at the greatest `i128`.
    pub fn bounds(self) -> (i128, i128) {
        match self {
            U128 => (0, i128::MAX),
            I128 => (i128::MIN, i128::MAX),
            _ => self.in_ir().bounds(),
        }
    }
}

impl From<Type> for Scalar {
    fn from(ty: Type) -> Self {
        Self::from_name(ty.name()).expect("each of the IR's types is one of Rust's")
    }
}

/// What a literal, or a generic parameter of the library, may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalars(u32);

impl Scalars {
    pub const SIGNED: Self = Self::of(&[I8, I16, I32, I64, Isize, I128]);
    pub const UNSIGNED: Self = Self::of(&[U8, U16, U32, U64, Usize, U128]);
    pub const INTEGER: Self = Self::SIGNED.or(Self::UNSIGNED);
    pub const FLOAT: Self = Self::of(&[F32, F64]);
    pub const NUMBER: Self = Self::INTEGER.or(Self::FLOAT);
    pub const NEGATABLE: Self = Self::SIGNED.or(Self::FLOAT);
    pub const BITS: Self = Self::INTEGER.or(Self::of(&[Bool]));
    pub const ALL: Self = Self::of(&Scalar::ALL);
    /// Stands for every type that is no scalar.
    pub const OTHER: Self = Self(1 << Scalar::ALL.len());
    pub const ANY_TYPE: Self = Self::ALL.or(Self::OTHER);

    /// The library writes these as bounds, where `std` has a macro write an `impl` for each type.
    const NAMED: [(&str, Self, &str); 12] = [
        ("AnyNumber", Self::NUMBER, "a number"),
        ("AnyInteger", Self::INTEGER, "an integer"),
        ("AnyFloat", Self::FLOAT, "a float"),
        ("AnySigned", Self::SIGNED, "a signed integer"),
        ("AnyUnsigned", Self::UNSIGNED, "an unsigned integer"),
        ("AnyNegatable", Self::NEGATABLE, "a signed integer or a float"),
        ("AnyBits", Self::BITS, "an integer or a `bool`"),
        ("AnyScalar", Self::ALL, "a number or a `bool`"),
        ("AnyOrdered", Self::BITS.or(Self::of(&[Char])), "an integer"),
        ("AnyShort", Self::of(&[U8, I8, U16, I16]), "an integer of at most 16 bits"),
        ("AnyIndexWide", Self::of(&[U8, I8, U16, I16, U32, I32, Usize, Isize]), "an integer that a `usize` can count"),
        ("OfPrelude", Self(Self::ALL.0 & !Self::of(&[U128, I128]).0), "a number of at most 64 bits"),
    ];

    pub const fn of(scalars: &[Scalar]) -> Self {
        match scalars {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(own, ..)| *own == name).map(|(_, set, _)| *set)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn within(self, other: Self) -> bool {
        self.and(other) == self
    }

    pub fn describe(self) -> &'static str {
        Self::NAMED.iter().find(|(_, set, _)| *set == self).map_or("a number", |(.., text)| text)
    }
}
