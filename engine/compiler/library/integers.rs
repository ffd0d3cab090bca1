// The methods and constants of the integer types.

// The library's own generic code uses these. Users have them from the prelude's `Number`.
impl<T: AnyNumber> T {
    const ZERO: T = 0 as T;
    const ONE: T = 1 as T;
}

impl<T: AnyInteger> T {
    pub const MIN: T = builtin!(Least);
    pub const MAX: T = builtin!(Greatest);
    pub const BITS: u32 = builtin!(Bits);

    pub fn wrapping_add(self, other: T) -> T {
        builtin!(add, self, other)
    }
    pub fn wrapping_sub(self, other: T) -> T {
        builtin!(sub, self, other)
    }
    pub fn wrapping_mul(self, other: T) -> T {
        builtin!(mul, self, other)
    }
    pub fn wrapping_shl(self, count: u32) -> T {
        builtin!(shl, self, count)
    }
    pub fn wrapping_shr(self, count: u32) -> T {
        builtin!(shr, self, count)
    }
    pub fn wrapping_neg(self) -> T {
        T::ZERO.wrapping_sub(self)
    }
    pub fn wrapping_div(self, other: T) -> T {
        if is_minus_one(other) { self.wrapping_neg() } else { self / other }
    }
    pub fn wrapping_rem(self, other: T) -> T {
        if is_minus_one(other) { T::ZERO } else { self % other }
    }
    pub fn wrapping_pow(self, exponent: u32) -> T {
        power(self, exponent)
    }

    pub fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != is_negative(other))
    }

    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        let difference = self.wrapping_sub(other);
        (difference, (difference > self) != is_negative(other))
    }

    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self.wrapping_mul(other);
        if T::BITS <= 16 {
            (product, product as i32 != self as i32 * other as i32)
        } else if T::BITS == 32 {
            (product, product as i64 != self as i64 * other as i64)
        } else {
            (product, self != T::ZERO && (product.wrapping_div(self) != other || is_minus_one(self) && other == T::MIN))
        }
    }

    pub fn checked_add(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_add(other))
    }
    pub fn checked_sub(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_sub(other))
    }
    pub fn checked_mul(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_mul(other))
    }
    pub fn checked_neg(self) -> Option<T> {
        T::ZERO.checked_sub(self)
    }
    pub fn checked_div(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self / other) } else { None }
    }
    pub fn checked_rem(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self % other) } else { None }
    }
    pub fn checked_shl(self, count: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shl(count))
    }
    pub fn checked_shr(self, count: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shr(count))
    }

    pub fn checked_pow(self, exponent: u32) -> Option<T> {
        unless_overflowed(self.overflowing_pow(exponent))
    }
    pub fn checked_ilog2(self) -> Option<u32> {
        if self > T::ZERO { Some(self.ilog2()) } else { None }
    }
    pub fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10 as T)
    }
    pub fn checked_ilog(self, base: T) -> Option<u32> {
        if self > T::ZERO && base > T::ONE { Some(self.ilog(base)) } else { None }
    }
    pub fn checked_div_euclid(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self.div_euclid(other)) } else { None }
    }
    pub fn checked_rem_euclid(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self.rem_euclid(other)) } else { None }
    }
    pub fn wrapping_div_euclid(self, other: T) -> T {
        if is_minus_one(other) { self.wrapping_neg() } else { self.div_euclid(other) }
    }
    pub fn wrapping_rem_euclid(self, other: T) -> T {
        if is_minus_one(other) { T::ZERO } else { self.rem_euclid(other) }
    }
    pub fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }
    pub fn overflowing_div(self, other: T) -> (T, bool) {
        (self.wrapping_div(other), !divides(self, other))
    }
    pub fn overflowing_rem(self, other: T) -> (T, bool) {
        (self.wrapping_rem(other), !divides(self, other))
    }
    pub fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self.wrapping_shl(count), count >= T::BITS)
    }
    pub fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self.wrapping_shr(count), count >= T::BITS)
    }
    pub fn unbounded_shl(self, count: u32) -> T {
        if count < T::BITS { self.wrapping_shl(count) } else { T::ZERO }
    }

    pub fn unbounded_shr(self, count: u32) -> T {
        if count < T::BITS {
            self.wrapping_shr(count)
        } else if is_negative(self) {
            !T::ZERO
        } else {
            T::ZERO
        }
    }

    pub fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut result, mut square) = ((T::ONE, false), (self, false));
        for bit in 0..32 - exponent.leading_zeros() {
            if bit > 0 {
                let (next, overflowed) = square.0.overflowing_mul(square.0);
                square = (next, square.1 || overflowed);
            }
            if exponent >> bit & 1 == 1 {
                let (next, overflowed) = result.0.overflowing_mul(square.0);
                result = (next, result.1 || square.1 || overflowed);
            }
        }
        result
    }

    pub fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }
    pub fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), is_negative(self) && exponent & 1 == 1)
    }
    pub fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), is_negative(other))
    }
    pub fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), is_negative(self) != is_negative(other))
    }
    pub fn saturating_sub(self, other: T) -> T {
        if T::MIN == T::ZERO {
            self.max(other) - other
        } else {
            saturated(self.overflowing_sub(other), other > T::ZERO)
        }
    }

    pub fn pow(self, exponent: u32) -> T {
        power(self, exponent)
    }

    pub fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if !is_negative(self % other) {
            quotient
        } else if other > T::ZERO {
            quotient - T::ONE
        } else {
            quotient + T::ONE
        }
    }

    pub fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if !is_negative(rest) {
            rest
        } else if other > T::ZERO {
            rest + other
        } else {
            rest - other
        }
    }

    pub fn midpoint(self, other: T) -> T {
        let below = (self & other) + ((self ^ other) >> 1);
        if is_negative(below) { below + ((self ^ other) & T::ONE) } else { below }
    }

    pub fn ilog2(self) -> u32 {
        assert!(self > T::ZERO, "the logarithm of {self} is not defined");
        T::BITS - 1 - self.leading_zeros()
    }

    pub fn ilog10(self) -> u32 {
        self.ilog(10 as T)
    }

    pub fn ilog(self, base: T) -> u32 {
        assert!(self > T::ZERO && base > T::ONE, "the logarithm of {self} to base {base} is not defined");
        let (mut rest, mut digits) = (self, 0);
        while rest >= base {
            (rest, digits) = (rest / base, digits + 1);
        }
        digits
    }

    pub fn isqrt(self) -> T {
        assert!(!is_negative(self), "the square root of {self} is not defined");
        let (mut rest, mut root, mut bit) = (self, T::ZERO, T::ONE << (T::BITS - 2));
        while bit != T::ZERO {
            let trial = root + bit;
            root >>= 1;
            if rest >= trial {
                (rest, root) = (rest - trial, root + bit);
            }
            bit >>= 2;
        }
        root
    }

    pub fn count_ones(self) -> u32 {
        builtin!(count_ones, self)
    }
    pub fn leading_zeros(self) -> u32 {
        builtin!(leading_zeros, self)
    }
    pub fn trailing_zeros(self) -> u32 {
        builtin!(trailing_zeros, self)
    }
    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    pub fn rotate_right(self, count: u32) -> T {
        self.rotate_left(count.wrapping_neg())
    }

    pub fn rotate_left(self, count: u32) -> T {
        let back = count.wrapping_neg() & (T::BITS - 1);
        let wrapped = match T::BITS {
            128 => (self as u128 >> back) as T,
            64 => (self as u64 >> back) as T,
            _ => (word_of(self) >> back) as T,
        };
        self.wrapping_shl(count) | wrapped
    }

    pub fn swap_bytes(self) -> T {
        mirrored(self, false)
    }
    pub fn reverse_bits(self) -> T {
        mirrored(self, true)
    }
    pub fn to_le(self) -> T {
        self
    }
    pub fn to_be(self) -> T {
        self.swap_bytes()
    }
    pub fn from_le(value: T) -> T {
        value
    }
    pub fn from_be(value: T) -> T {
        value.swap_bytes()
    }
    pub fn min_value() -> T {
        T::MIN
    }
    pub fn max_value() -> T {
        T::MAX
    }
}

impl<T: AnySigned> T {
    pub fn abs(self) -> T {
        self.max(-self)
    }
    pub fn wrapping_abs(self) -> T {
        self.abs()
    }
    pub fn saturating_abs(self) -> T {
        self.max(self.saturating_neg())
    }
    pub fn saturating_neg(self) -> T {
        T::ZERO.saturating_sub(self)
    }
    pub fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }
    pub fn checked_abs(self) -> Option<T> {
        unless_overflowed(self.overflowing_abs())
    }
    pub fn checked_isqrt(self) -> Option<T> {
        if self < T::ZERO { None } else { Some(self.isqrt()) }
    }
    pub fn signum(self) -> T {
        self.max(-T::ONE).min(T::ONE)
    }
    pub fn is_positive(self) -> bool {
        self > T::ZERO
    }
    pub fn is_negative(self) -> bool {
        self < T::ZERO
    }
}

impl<T: AnyUnsigned> T {
    pub fn abs_diff(self, other: T) -> T {
        self.max(other) - self.min(other)
    }
    pub fn div_ceil(self, other: T) -> T {
        self / other + (self % other).min(T::ONE)
    }
    pub fn next_multiple_of(self, other: T) -> T {
        self.div_ceil(other) * other
    }
    pub fn is_multiple_of(self, other: T) -> bool {
        if other == T::ZERO { self == T::ZERO } else { self % other == T::ZERO }
    }
    pub fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_add(other);
        let (sum, second) = partial.overflowing_add(carry as T);
        (sum, first | second)
    }

    pub fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_sub(other);
        let (difference, second) = partial.overflowing_sub(borrow as T);
        (difference, first | second)
    }

    pub fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    pub fn checked_next_multiple_of(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { self.div_ceil(other).checked_mul(other) }
    }

    pub fn checked_next_power_of_two(self) -> Option<T> {
        if self > (T::MAX >> 1) + T::ONE { None } else { Some(self.next_power_of_two()) }
    }

    pub fn next_power_of_two(self) -> T {
        if self <= T::ONE { T::ONE } else { (T::MAX >> (self - T::ONE).leading_zeros()) + T::ONE }
    }
}

fn is_negative<T: AnyInteger>(x: T) -> bool {
    T::MIN != T::ZERO && x < T::ZERO
}
fn is_minus_one<T: AnyInteger>(x: T) -> bool {
    T::MIN != T::ZERO && x == !T::ZERO
}
fn divides<T: AnyInteger>(x: T, by: T) -> bool {
    by != T::ZERO && !(x == T::MIN && is_minus_one(by))
}
fn unless_overflowed<T: AnyInteger>((x, overflowed): (T, bool)) -> Option<T> {
    (!overflowed).then_some(x)
}

fn saturated<T: AnyInteger>((x, overflowed): (T, bool), downwards: bool) -> T {
    if !overflowed {
        x
    } else if downwards {
        T::MIN
    } else {
        T::MAX
    }
}

/// The bits of an integer of at most 32, with no copies of its sign.
fn word_of<T: AnyInteger>(x: T) -> u32 {
    x as u32 & (u32::MAX >> (32 - T::BITS))
}

/// By squaring, in the order that Rust multiplies. A constant exponent leaves only the products.
fn power<T: AnyNumber>(base: T, exponent: u32) -> T {
    let (mut result, mut square) = (T::ONE, base);
    for bit in 0..32 - exponent.leading_zeros() {
        if bit > 0 {
            square *= square;
        }
        if exponent >> bit & 1 == 1 {
            result *= square;
        }
    }
    result
}

fn mirrored<T: AnyInteger>(x: T, within_bytes: bool) -> T {
    if T::BITS == 128 {
        let (low, high) = (mirrored(x as u64, within_bytes), mirrored((x as u128 >> 64) as u64, within_bytes));
        return ((low as u128) << 64 | high as u128) as T;
    }
    if T::BITS == 64 {
        let (low, high) = (mirrored(x as u32, within_bytes), mirrored((x as u64 >> 32) as u32, within_bytes));
        return ((low as u64) << 32 | high as u64) as T;
    }
    let mut word = exchanged((x as u32).rotate_left(16), 8, 0x00ff_00ff);
    if within_bytes {
        word = exchanged(exchanged(exchanged(word, 4, 0x0f0f_0f0f), 2, 0x3333_3333), 1, 0x5555_5555);
    }
    (word >> (32 - T::BITS)) as T
}

fn exchanged(word: u32, distance: u32, lower: u32) -> u32 {
    (word & lower) << distance | word >> distance & lower
}

fn to_bytes<T: AnyInteger, const N: usize>(value: T) -> [u8; N] {
    array_from_fn(|i| (value >> (8 * i)) as u8)
}
fn from_bytes<T: AnyInteger, const N: usize>(bytes: [u8; N]) -> T {
    (0..N).fold(T::ZERO, |value, i| value | (bytes[i] as T) << (8 * i))
}

/// The methods that relate a signed type to the unsigned one of its size.
macro_rules! integer_pairs {
    ($($S:ident $U:ident $size:literal,)*) => {$(
        impl $S {
            pub fn unsigned_abs(self) -> $U { self.abs() as $U }
            pub fn abs_diff(self, other: $S) -> $U { (self.max(other) - self.min(other)) as $U }
            pub fn cast_unsigned(self) -> $U { self as $U }
            pub fn wrapping_add_unsigned(self, other: $U) -> $S { self + other as $S }
        }

        impl $U {
            pub fn cast_signed(self) -> $S { self as $S }
            pub fn wrapping_add_signed(self, other: $S) -> $U { self + other as $U }

            pub fn checked_add_signed(self, other: $S) -> Option<$U> {
                let sum = self + other as $U;
                ((sum < self) == (other < 0)).then_some(sum)
            }

            pub fn saturating_add_signed(self, other: $S) -> $U {
                self.checked_add_signed(other).unwrap_or(if other < 0 { 0 } else { <$U>::MAX })
            }
        }

        as_bytes!($S $U $size, |value| value as $U, |bits| bits as $S);
        as_bytes!($U $U $size, |value| value, |bits| bits);
    )*};
}

macro_rules! as_bytes {
    ($T:ident $Bits:ident $size:literal, |$value:ident| $to_bits:expr, |$bits:ident| $from_bits:expr) => {
        impl $T {
            pub fn to_le_bytes(self) -> [u8; $size] {
                let $value = self;
                to_bytes($to_bits)
            }
            pub fn to_be_bytes(self) -> [u8; $size] {
                let $value = self;
                to_bytes(<$Bits>::swap_bytes($to_bits))
            }
            pub fn to_ne_bytes(self) -> [u8; $size] {
                self.to_le_bytes()
            }
            pub fn from_le_bytes(bytes: [u8; $size]) -> $T {
                let $bits: $Bits = from_bytes(bytes);
                $from_bits
            }
            pub fn from_be_bytes(bytes: [u8; $size]) -> $T {
                let $bits = <$Bits>::swap_bytes(from_bytes(bytes));
                $from_bits
            }
            pub fn from_ne_bytes(bytes: [u8; $size]) -> $T {
                <$T>::from_le_bytes(bytes)
            }
        }
    };
}

integer_pairs!(i8 u8 1, i16 u16 2, i32 u32 4, i64 u64 8, isize usize 8, i128 u128 16,);
