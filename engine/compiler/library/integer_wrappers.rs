// The types of `std::num` that hold an integer.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wrapping<T>(pub T);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Saturating<T>(pub T);

impl<T: AnyInteger> Neg for Wrapping<T> {
    type Output = Self;
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}
impl<T: AnyInteger> Not for Wrapping<T> {
    type Output = Self;
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}
impl<T: AnySigned> Neg for Saturating<T> {
    type Output = Self;
    fn neg(self) -> Self {
        Saturating(self.0.saturating_neg())
    }
}

macro_rules! wrapped_operators {
    ($Wrapper:ident: $($Trait:ident $method:ident, $Assign:ident $assign:ident => $operation:ident;)*) => {$(
        impl<T: AnyInteger> $Trait for $Wrapper<T> {
            type Output = Self;
            fn $method(self, other: Self) -> Self { $Wrapper(self.0.$operation(other.0)) }
        }

        impl<T: AnyInteger> $Assign for $Wrapper<T> {
            fn $assign(&mut self, other: Self) { self.0 = self.0.$operation(other.0) }
        }
        impl<T: AnyInteger> $Assign<T> for $Wrapper<T> {
            fn $assign(&mut self, other: T) { self.0 = self.0.$operation(other) }
        }
    )*};
}

wrapped_operators! {
    Wrapping:
    Add add, AddAssign add_assign => wrapping_add;
    Sub sub, SubAssign sub_assign => wrapping_sub;
    Mul mul, MulAssign mul_assign => wrapping_mul;
    Div div, DivAssign div_assign => wrapping_div;
    Rem rem, RemAssign rem_assign => wrapping_rem;
    BitAnd bitand, BitAndAssign bitand_assign => bitand;
    BitOr bitor, BitOrAssign bitor_assign => bitor;
    BitXor bitxor, BitXorAssign bitxor_assign => bitxor;
}

wrapped_operators! {
    Saturating:
    Add add, AddAssign add_assign => saturating_add;
    Sub sub, SubAssign sub_assign => saturating_sub;
    Mul mul, MulAssign mul_assign => saturating_mul;
    Div div, DivAssign div_assign => saturating_div;
}

impl<T: AnyInteger> Shl<usize> for Wrapping<T> {
    type Output = Self;
    fn shl(self, count: usize) -> Self {
        Wrapping(self.0 << count)
    }
}
impl<T: AnyInteger> Shr<usize> for Wrapping<T> {
    type Output = Self;
    fn shr(self, count: usize) -> Self {
        Wrapping(self.0 >> count)
    }
}
impl<T: AnyInteger> ShlAssign<usize> for Wrapping<T> {
    fn shl_assign(&mut self, count: usize) {
        self.0 <<= count
    }
}
impl<T: AnyInteger> ShrAssign<usize> for Wrapping<T> {
    fn shr_assign(&mut self, count: usize) {
        self.0 >>= count
    }
}
impl<T: AnyInteger> Sum for Wrapping<T> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Wrapping(items.map(|item| item.0).sum())
    }
}

impl<T: AnyInteger> Product for Wrapping<T> {
    fn product<I: Iterator<Item = Self>>(items: I) -> Self {
        Wrapping(items.map(|item| item.0).product())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NonZero<T>(T);

impl<T: AnyInteger> NonZero<T> {
    pub const BITS: u32 = T::BITS;
    pub const MIN: Self = NonZero(if T::MIN == T::ZERO { T::ONE } else { T::MIN });
    pub const MAX: Self = NonZero(T::MAX);

    pub fn new(value: T) -> Option<Self> {
        (value != T::ZERO).then_some(NonZero(value))
    }
    pub fn get(self) -> T {
        self.0
    }
    pub fn leading_zeros(self) -> u32 {
        self.0.leading_zeros()
    }
    pub fn trailing_zeros(self) -> u32 {
        self.0.trailing_zeros()
    }
    pub fn count_ones(self) -> NonZero<u32> {
        NonZero(self.0.count_ones())
    }
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        self.0.checked_mul(other.0).map(NonZero)
    }
}

impl<T: AnyUnsigned> NonZero<T> {
    pub fn ilog2(self) -> u32 {
        self.0.ilog2()
    }
    pub fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
    pub fn checked_add(self, other: T) -> Option<Self> {
        self.0.checked_add(other).map(NonZero)
    }
    pub fn saturating_add(self, other: T) -> Self {
        NonZero(self.0.saturating_add(other))
    }
}

impl<T: AnyInteger> From<NonZero<T>> for T {
    fn from(value: NonZero<T>) -> T {
        value.0
    }
}
impl<T: AnyUnsigned> Div<NonZero<T>> for T {
    type Output = T;
    fn div(self, other: NonZero<T>) -> T {
        self / other.0
    }
}
impl<T: AnyUnsigned> Rem<NonZero<T>> for T {
    type Output = T;
    fn rem(self, other: NonZero<T>) -> T {
        self % other.0
    }
}
