// Equality and order.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl Ordering {
    pub fn is_eq(self) -> bool {
        self as i8 == 0
    }
    pub fn is_ne(self) -> bool {
        self as i8 != 0
    }
    pub fn is_lt(self) -> bool {
        (self as i8) < 0
    }
    pub fn is_le(self) -> bool {
        self as i8 <= 0
    }
    pub fn is_gt(self) -> bool {
        self as i8 > 0
    }
    pub fn is_ge(self) -> bool {
        self as i8 >= 0
    }
    pub fn reverse(self) -> Ordering {
        ordering(self.is_gt(), self.is_lt())
    }
    pub fn then(self, other: Ordering) -> Ordering {
        select(self.is_eq(), other, self)
    }
    pub fn then_with(self, other: impl FnOnce() -> Ordering) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

/// For values that are one scalar.
fn select<T>(condition: bool, then: T, otherwise: T) -> T {
    builtin!(select, condition, then, otherwise)
}

fn ordering(is_less: bool, is_greater: bool) -> Ordering {
    select(is_less, Ordering::Less, select(is_greater, Ordering::Greater, Ordering::Equal))
}

pub trait PartialEq<Rhs: ?Sized = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool {
        !self.eq(other)
    }
}

pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs: ?Sized = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool {
        self.partial_cmp(other).is_some_and(Ordering::is_lt)
    }
    fn le(&self, other: &Rhs) -> bool {
        self.partial_cmp(other).is_some_and(Ordering::is_le)
    }
    fn gt(&self, other: &Rhs) -> bool {
        self.partial_cmp(other).is_some_and(Ordering::is_gt)
    }
    fn ge(&self, other: &Rhs) -> bool {
        self.partial_cmp(other).is_some_and(Ordering::is_ge)
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }
    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }
    #[hidden]
    fn greatest_of<I: Iterator<Item = Self>>(items: I) -> Option<Self> {
        items.max_by(Ord::cmp)
    }
    #[hidden]
    fn least_of<I: Iterator<Item = Self>>(items: I) -> Option<Self> {
        items.min_by(Ord::cmp)
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "`clamp` needs min <= max");
        if self < low {
            low
        } else if self > high {
            high
        } else {
            self
        }
    }
}

pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}
pub fn min_by<T>(a: T, b: T, compare: impl FnOnce(&T, &T) -> Ordering) -> T {
    if compare(&a, &b).is_le() { a } else { b }
}
pub fn max_by<T>(a: T, b: T, compare: impl FnOnce(&T, &T) -> Ordering) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}
pub fn min_by_key<T, K: Ord>(a: T, b: T, mut key: impl FnMut(&T) -> K) -> T {
    if key(&b) < key(&a) { b } else { a }
}
pub fn max_by_key<T, K: Ord>(a: T, b: T, mut key: impl FnMut(&T) -> K) -> T {
    if key(&b) < key(&a) { a } else { b }
}

impl<T: AnyScalar> PartialEq for T {
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }
    fn ne(&self, other: &T) -> bool {
        *self != *other
    }
}

impl<T: AnyOrdered> Eq for T {}

impl<T: AnyScalar> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        ((*self <= *other) | (*other <= *self)).then_some(ordering(*self < *other, *self > *other))
    }

    fn lt(&self, other: &T) -> bool {
        *self < *other
    }
    fn le(&self, other: &T) -> bool {
        *self <= *other
    }
    fn gt(&self, other: &T) -> bool {
        *self > *other
    }
    fn ge(&self, other: &T) -> bool {
        *self >= *other
    }
}

impl<T: AnyInteger> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {
        ordering(*self < *other, *self > *other)
    }
    fn max(self, other: T) -> T {
        builtin!(max, self, other)
    }
    fn min(self, other: T) -> T {
        builtin!(min, self, other)
    }
    fn greatest_of<I: Iterator<Item = T>>(items: I) -> Option<T> {
        extreme(items, T::MIN, Ord::max)
    }
    fn least_of<I: Iterator<Item = T>>(items: I) -> Option<T> {
        extreme(items, T::MAX, Ord::min)
    }

    fn clamp(self, low: T, high: T) -> T {
        assert!(low <= high, "`clamp` needs min <= max, but min = {low} and max = {high}");
        self.max(low).min(high)
    }
}

/// It starts from a neutral value and not from the first item, so that a parallel loop can reduce.
fn extreme<T: AnyInteger, I: Iterator<Item = T>>(items: I, neutral: T, better: impl Fn(T, T) -> T) -> Option<T> {
    let mut best = neutral;
    let mut has_neutral = false;
    for item in items {
        best = better(best, item);
        has_neutral |= item == neutral;
    }
    (has_neutral | (best != neutral)).then_some(best)
}

impl Ord for bool {
    fn cmp(&self, other: &bool) -> Ordering {
        (*self as u8).cmp(&(*other as u8))
    }
    fn max(self, other: bool) -> bool {
        self | other
    }
    fn min(self, other: bool) -> bool {
        self & other
    }
}

impl Ord for char {
    fn cmp(&self, other: &char) -> Ordering {
        (*self as u32).cmp(&(*other as u32))
    }
}

macro_rules! compare_through {
    ($($reference:tt)*) => {
        impl<A: PartialOrd<B> + ?Sized, B: ?Sized> PartialOrd<$($reference)* B> for $($reference)* A {
            fn partial_cmp(&self, other: &$($reference)* B) -> Option<Ordering> { (**self).partial_cmp(&**other) }
            fn lt(&self, other: &$($reference)* B) -> bool { **self < **other }
            fn le(&self, other: &$($reference)* B) -> bool { **self <= **other }
            fn gt(&self, other: &$($reference)* B) -> bool { **self > **other }
            fn ge(&self, other: &$($reference)* B) -> bool { **self >= **other }
        }

        impl<A: Eq + ?Sized> Eq for $($reference)* A {}
        impl<A: Ord + ?Sized> Ord for $($reference)* A {
            fn cmp(&self, other: &Self) -> Ordering { A::cmp(*self, *other) }
        }
    };
}

compare_through!(&);
compare_through!(&mut);

macro_rules! equal_through {
    ($($Left:ty, $Right:ty;)*) => {$(
        impl<A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<$Right> for $Left {
            fn eq(&self, other: &$Right) -> bool { **self == **other }
            fn ne(&self, other: &$Right) -> bool { **self != **other }
        }
    )*};
}

equal_through!(&A, &B; &A, &mut B; &mut A, &B; &mut A, &mut B;);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reverse<T>(pub T);

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
    fn lt(&self, other: &Self) -> bool {
        other.0 < self.0
    }
}

impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}
