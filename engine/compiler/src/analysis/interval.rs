//! Arithmetic on ranges of integers, in a type that is too wide to overflow where the IR's types wrap.

use crate::ir::{Calc, Calc::*, Type};

/// The integers from `least` to `greatest`, inclusive. A `bool` counts as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub least: i128,
    pub greatest: i128,
}

impl Interval {
    pub const fn new(least: i128, greatest: i128) -> Self {
        Self { least, greatest }
    }

    pub const fn point(number: i128) -> Self {
        Self::new(number, number)
    }

    pub fn of_type(ty: Type) -> Self {
        let (least, greatest) = ty.bounds();
        Self { least, greatest }
    }

    pub fn as_point(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    pub fn contains(self, number: i128) -> bool {
        (self.least..=self.greatest).contains(&number)
    }

    pub fn is_empty(self) -> bool {
        self.least > self.greatest
    }

    pub fn lies_within(self, other: Self) -> bool {
        other.least <= self.least && self.greatest <= other.greatest
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.min(other.greatest))
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.least.checked_add(other.least)?, self.greatest.checked_add(other.greatest)?))
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.least.checked_sub(other.greatest)?, self.greatest.checked_sub(other.least)?))
    }

    pub fn times(self, other: Self) -> Option<Self> {
        self.over_corners(other, i128::checked_mul)
    }

    /// What the numbers become in a type. A range that wraps as a whole is still a range; any other is `None`.
    pub fn wrapped(self, ty: Type) -> Option<Self> {
        let least = ty.integer(ty.wrap(self.least));
        let greatest = least.checked_add(self.greatest.checked_sub(self.least)?)?;
        ty.holds(greatest).then_some(Self { least, greatest })
    }

    /// The range of an operation's result, or `None` where nothing is known. `operand` is the first argument's type.
    pub fn of_calc(calc: Calc, operand: Type, result: Type, [a, b, c]: [Self; 3]) -> Option<Self> {
        if operand.is_float() || result.is_float() {
            return None;
        }
        // These divisions give any value.
        let is_unspecified = matches!(calc, Div | Rem) && matches!(b.least, 0 | -1);
        if let (Some(a), Some(b)) = (a.as_point(), b.as_point())
            && calc != Select
            && !is_unspecified
        {
            let bits = calc.evaluate(operand, result, [operand.wrap(a), operand.wrap(b), 0]);
            return Some(Self::point(result.integer(bits)));
        }
        let truth = |surely: bool, possibly: bool| Self::new(surely.into(), possibly.into());
        let is_shift_count = b.lies_within(Self::new(0, i128::from(result.bits()) - 1));
        let is_bool = result == Type::Bool;
        let exact = match calc {
            Select => match a.as_point() {
                Some(0) => c,
                Some(_) => b,
                None => b.union(c),
            },
            Cast | Low => a,
            CastInRange => Some(a.intersection(Self::of_type(result))).filter(|inside| !inside.is_empty())?,
            Add => a.plus(b)?,
            Sub => a.minus(b)?,
            Mul => a.times(b)?,
            Div if b.least > 0 => a.over_corners(b, i128::checked_div)?,
            Rem if b.least > 0 => Self::new(a.least.clamp(1 - b.greatest, 0), a.greatest.clamp(0, b.greatest - 1)),
            Shl if is_shift_count => a.over_corners(b, |number, count| number.checked_mul(1 << count))?,
            Shr if is_shift_count => a.over_corners(b, |number, count| Some(number >> count))?,
            Min => Self::new(a.least.min(b.least), a.greatest.min(b.greatest)),
            Max => Self::new(a.least.max(b.least), a.greatest.max(b.greatest)),
            Not if is_bool => Self::new(1 - a.greatest, 1 - a.least),
            And if is_bool => Self::new(a.least & b.least, a.greatest & b.greatest),
            Or if is_bool => Self::new(a.least | b.least, a.greatest | b.greatest),
            And => Self::new(0, [a, b].iter().filter(|mask| mask.least >= 0).map(|mask| mask.greatest).min()?),
            Or | Xor if a.least >= 0 && b.least >= 0 => {
                Self::new(0, (a.greatest.max(b.greatest) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            LeadingZeros | TrailingZeros | CountOnes => Self::new(0, operand.bits().into()),
            Lt => truth(a.greatest < b.least, a.least < b.greatest),
            Le => truth(a.greatest <= b.least, a.least <= b.greatest),
            Eq => truth(false, !a.intersection(b).is_empty()),
            Ne => truth(a.intersection(b).is_empty(), true),
            _ => return None,
        };
        exact.wrapped(result)
    }

    /// For an operation that has its extremes where both operands have theirs.
    fn over_corners(self, other: Self, operation: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let against_other = |number| {
            Some(Self::point(operation(number, other.least)?).union(Self::point(operation(number, other.greatest)?)))
        };
        Some(against_other(self.least)?.union(against_other(self.greatest)?))
    }
}
