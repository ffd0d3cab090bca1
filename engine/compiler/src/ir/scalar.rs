//! The types of IR values, and how a value is held in 64 bits.

use std::fmt;

/// A value is held as its bits, zero-extended to `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    /// A type of its own to Rust, and otherwise `U64`.
    Usize,
    U64,
    I64,
    F32,
    F64,
}

use Type::*;

impl Type {
    pub const ALL: [Type; 12] = [Bool, U8, I8, U16, I16, U32, I32, Usize, U64, I64, F32, F64];

    pub fn name(self) -> &'static str {
        ["bool", "u8", "i8", "u16", "i16", "u32", "i32", "usize", "u64", "i64", "f32", "f64"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Type> {
        Self::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// Bytes in memory, which is also the alignment.
    pub fn size(self) -> u32 {
        match self {
            Bool | U8 | I8 => 1,
            U16 | I16 => 2,
            U32 | I32 | F32 => 4,
            Usize | U64 | I64 | F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        if self == Bool { 1 } else { 8 * self.size() }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub fn is_integer(self) -> bool {
        self != Bool && !self.is_float()
    }

    /// The signed integer of its size, as which a vector's lane holds the outcome of comparing two.
    pub fn mask_element(self) -> Type {
        [I8, I16, I32, I64][self.size().ilog2() as usize]
    }

    /// Whether it is an integer of 32 bits.
    pub fn is_word(self) -> bool {
        matches!(self, U32 | I32)
    }

    pub fn is_wide_integer(self) -> bool {
        matches!(self, Usize | U64 | I64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Type {
        [U8, U16, U32, U64][self.size().ilog2() as usize]
    }

    /// The type of the values that stand for this one once `passes::widen` has run.
    pub fn widened(self) -> Type {
        match self {
            U8 | U16 => U32,
            I8 | I16 => I32,
            Usize => U64,
            other => other,
        }
    }

    /// All of the type's bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The least and the greatest value of an integer or `bool`.
    pub fn bounds(self) -> (i128, i128) {
        let mask = i128::from(self.mask());
        if self.is_signed() { (-(mask / 2) - 1, mask / 2) } else { (0, mask) }
    }

    pub fn holds(self, value: i128) -> bool {
        let (least, greatest) = self.bounds();
        (least..=greatest).contains(&value)
    }

    /// The number that the bits of an integer or `bool` stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    /// The number that the bits of a float stand for.
    pub fn float(self, bits: u64) -> f64 {
        if self == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The bits of the float nearest to `value`.
    pub fn round(self, value: f64) -> u64 {
        if self == F32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// Element `index` of `bytes` seen as an array of this type.
    #[inline]
    pub fn read(self, bytes: &[u8], index: usize) -> Option<u64> {
        fn at<const N: usize>(bytes: &[u8], index: usize) -> Option<[u8; N]> {
            bytes.as_chunks().0.get(index).copied()
        }
        Some(match self.size() {
            1 => (*bytes.get(index)?).into(),
            2 => u16::from_le_bytes(at(bytes, index)?).into(),
            4 => u32::from_le_bytes(at(bytes, index)?).into(),
            _ => u64::from_le_bytes(at(bytes, index)?),
        })
    }

    #[inline]
    pub fn write(self, bytes: &mut [u8], index: usize, bits: u64) -> Option<()> {
        match self.size() {
            1 => *bytes.get_mut(index)? = bits as u8,
            2 => *bytes.as_chunks_mut().0.get_mut(index)? = (bits as u16).to_le_bytes(),
            4 => *bytes.as_chunks_mut().0.get_mut(index)? = (bits as u32).to_le_bytes(),
            _ => *bytes.as_chunks_mut().0.get_mut(index)? = bits.to_le_bytes(),
        }
        Some(())
    }

    /// The value as Rust's `{:?}` writes it.
    pub fn show(self, bits: u64) -> String {
        match self {
            Bool => (bits != 0).to_string(),
            F32 => format!("{:?}", f32::from_bits(bits as u32)),
            F64 => format!("{:?}", f64::from_bits(bits)),
            _ => self.integer(bits).to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
