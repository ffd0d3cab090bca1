//! Pure operations on scalars, and their meaning. Every one is total: what Rust panics on is a separate check.

use super::{Math, Type};

macro_rules! calcs {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Calc {
            $($(#[$doc])* $variant,)*
            Math(Math),
        }

        impl Calc {
            pub fn name(self) -> &'static str {
                match self {
                    $(Calc::$variant => $name,)*
                    Calc::Math(math) => math.name(),
                }
            }

            pub fn from_name(name: &str) -> Option<Calc> {
                match name {
                    $($name => Some(Calc::$variant),)*
                    _ => Math::from_name(name).map(Calc::Math),
                }
            }
        }
    };
}

calcs! {
    Neg "neg",
    Not "not",
    /// Of a float.
    Abs "abs",
    Sqrt "sqrt",
    Floor "floor",
    Ceil "ceil",
    Trunc "trunc",
    RoundEven "round_ties_even",
    /// Gives a `u32`, as do the next two.
    LeadingZeros "leading_zeros",
    TrailingZeros "trailing_zeros",
    CountOnes "count_ones",
    /// The float itself, hidden from a driver that would reassociate across it.
    Opaque "opaque",
    /// The low 32 bits of a 64-bit value.
    Low "low",
    High "high",
    /// The 64-bit value with these low and high bits.
    Join "join",
    Add "add",
    Sub "sub",
    Mul "mul",
    /// An integer divided by zero, or `MIN / -1`, gives any value, and never traps.
    Div "div",
    Rem "rem",
    And "and",
    Or "or",
    Xor "xor",
    /// The count is a `u32`, taken modulo the width.
    Shl "shl",
    Shr "shr",
    /// Of floats, ignores a NaN.
    Min "min",
    Max "max",
    /// Of floats only; a NaN wins.
    Minimum "minimum",
    Maximum "maximum",
    Eq "eq",
    Ne "ne",
    Lt "lt",
    Le "le",
    /// `[condition, if true, if false]`
    Select "select",
    /// Rust's `as`.
    Cast "cast",
    /// A cast of a number that is known to fit: of a float, which spares the saturation, or of an index to 32 bits.
    CastInRange "cast_in_range",
    Bitcast "bitcast",
    /// The `f32` that equals the `f16` whose bits are this `u32`.
    FromHalf "from_half",
    /// `a * b + c`, rounded once.
    Fma "mul_add",
}

use Calc::*;

impl Calc {
    pub fn is_comparison(self) -> bool {
        matches!(self, Eq | Ne | Lt | Le)
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Add | Mul | And | Or | Xor | Eq | Ne)
    }

    /// The value that a reduction with this operation starts from.
    pub fn identity(self, ty: Type) -> u64 {
        match (self, ty.is_float()) {
            (Add, true) => ty.round(-0.0),
            (Mul, true) => ty.round(1.0),
            (Min | Max, true) => ty.round(f64::NAN),
            (Minimum, _) => ty.round(f64::INFINITY),
            (Maximum, _) => ty.round(f64::NEG_INFINITY),
            (Mul, false) => 1,
            (And, _) => ty.mask(),
            (Min, false) => ty.wrap(ty.bounds().1),
            (Max, false) => ty.wrap(ty.bounds().0),
            _ => 0,
        }
    }

    /// `operand` is the type of the first argument. Arguments that the operation lacks are ignored.
    #[inline]
    pub fn evaluate(self, operand: Type, result: Type, [a, b, c]: [u64; 3]) -> u64 {
        match self {
            Select => [c, b][a as usize & 1],
            Opaque | Bitcast => a,
            FromHalf => squall_prelude::f16::from_bits(a as u16).to_f32().to_bits().into(),
            Low => a & 0xffff_ffff,
            High => a >> 32,
            Join => a | b << 32,
            Cast | CastInRange => cast(operand, result, a),
            _ if operand.is_float() => self.on_floats(operand, [a, b, c]),
            _ => result.wrap(self.on_integers(operand, a, b)),
        }
    }

    /// Whether the exact result of an integer operation lies outside its type.
    pub fn overflows(self, ty: Type, a: u64, b: u64) -> bool {
        match self {
            Mul => ty.integer(a).checked_mul(ty.integer(b)).is_none_or(|product| !ty.holds(product)),
            Add | Sub | Neg => !ty.holds(self.on_integers(ty, a, b)),
            Shl | Shr => b >= ty.bits().into(),
            _ => false,
        }
    }

    #[inline]
    fn on_integers(self, ty: Type, a: u64, b: u64) -> i128 {
        let x = ty.integer(a);
        let y = ty.integer(b & ty.mask());
        let count = b as u32 & (ty.bits() - 1);
        match self {
            Neg => -x,
            Not => !x,
            LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
            TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
            CountOnes => a.count_ones().into(),
            Add => x + y,
            Sub => x - y,
            Mul => x.wrapping_mul(y),
            Div => x.checked_div(y).unwrap_or(0),
            Rem => x.checked_rem(y).unwrap_or(0),
            And => x & y,
            Or => x | y,
            Xor => x ^ y,
            Shl => x << count,
            Shr => x >> count,
            Min => x.min(y),
            Max => x.max(y),
            Eq => (x == y).into(),
            Ne => (x != y).into(),
            Lt => (x < y).into(),
            Le => (x <= y).into(),
            _ => unreachable!("{self:?} of {ty}"),
        }
    }

    /// Rounding twice is harmless for `f32` arithmetic, since `f64` has more than twice its digits.
    #[inline]
    fn on_floats(self, ty: Type, [a, b, c]: [u64; 3]) -> u64 {
        let x = ty.float(a);
        let y = ty.float(b);
        let sign = 1 << (ty.bits() - 1);
        ty.round(match self {
            Neg => return a ^ sign,
            Abs => return a & !sign,
            Eq => return (x == y).into(),
            Ne => return (x != y).into(),
            Lt => return (x < y).into(),
            Le => return (x <= y).into(),
            Sqrt => x.sqrt(),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Trunc => x.trunc(),
            RoundEven => x.round_ties_even(),
            Add => x + y,
            Sub => x - y,
            Mul => x * y,
            Div => x / y,
            Rem => x % y,
            Minimum | Maximum if x.is_nan() || y.is_nan() => f64::NAN,
            Min | Minimum => x.min(y),
            Max | Maximum => x.max(y),
            Fma if ty == Type::F32 => (x as f32).mul_add(y as f32, f32::from_bits(c as u32)).into(),
            Fma => x.mul_add(y, ty.float(c)),
            Calc::Math(math) => math.evaluate(x, y),
            _ => unreachable!("{self:?} of {ty}"),
        })
    }
}

fn cast(from: Type, to: Type, bits: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Type::F32 | Type::F64) => to.round(from.float(bits)),
        (true, _) => to.wrap((from.float(bits) as i128).clamp(to.bounds().0, to.bounds().1)),
        (false, Type::F32) => (from.integer(bits) as f32).to_bits().into(),
        (false, Type::F64) => (from.integer(bits) as f64).to_bits(),
        (false, _) => to.wrap(from.integer(bits)),
    }
}
