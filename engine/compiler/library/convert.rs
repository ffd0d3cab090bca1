// Making one value of another, or of nothing, and moving values about.

pub trait Clone: Sized {
    fn clone(&self) -> Self;
    fn clone_from(&mut self, source: &Self) {
        *self = source.clone()
    }
}

impl<T: AnyScalar> Copy for T {}
impl<T: AnyScalar> Clone for T {
    fn clone(&self) -> T {
        *self
    }
}
impl<T: ?Sized> Copy for &T {}
impl<T: ?Sized> Clone for &T {
    fn clone(&self) -> Self {
        *self
    }
}

pub trait Default: Sized {
    fn default() -> Self;
}

impl<T: AnyScalar> Default for T {
    fn default() -> T {
        false as T
    }
}
impl<T> Default for &[T] {
    fn default() -> Self {
        &[]
    }
}

pub fn identity<T>(value: T) -> T {
    value
}
pub fn drop<T>(_: T) {}
pub fn size_of<T>() -> usize {
    builtin!(SizeOf)
}
pub fn align_of<T>() -> usize {
    builtin!(AlignOf)
}
pub fn swap<T>(first: &mut T, second: &mut T) {
    builtin!(Swap, first, second)
}
pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub trait From<T>: Sized {
    fn from(value: T) -> Self;
}
pub trait Into<T>: Sized {
    fn into(self) -> T;
}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}
impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}
impl<T> From<T> for Option<T> {
    fn from(value: T) -> Option<T> {
        Some(value)
    }
}

macro_rules! lossless {
    ($($From:ident: $($To:ident)*;)*) => {
        $($(impl From<$From> for $To { fn from(value: $From) -> $To { value as $To } })*)*
    };
}

impl<T: AnyNumber> From<bool> for T {
    fn from(value: bool) -> T {
        value as T
    }
}

lossless! {
    u8: char u16 i16 u32 i32 u64 i64 usize isize u128 i128 f32 f64;
    i8: i16 i32 i64 isize i128 f32 f64;
    u16: u32 i32 u64 i64 usize u128 i128 f32 f64;
    i16: i32 i64 isize i128 f32 f64;
    u32: u64 i64 u128 i128 f64;
    i32: i64 i128 f64;
    u64: u128 i128;
    i64: i128;
    f32: f64;
    char: u32 u64 u128;
}

pub trait TryFrom<T>: Sized {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T>: Sized {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = U::Error;
    fn try_into(self) -> Result<U, U::Error> {
        U::try_from(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infallible {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TryFromIntError(());

impl<T: AnyInteger, U: AnyInteger> TryFrom<T> for U {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<U, TryFromIntError> {
        let cast = value as U;
        if (cast as T == value) & (is_negative(cast) == is_negative(value)) {
            Ok(cast)
        } else {
            Err(TryFromIntError(()))
        }
    }
}

pub trait AsRef<T: ?Sized> {
    fn as_ref(&self) -> &T;
}
pub trait AsMut<T: ?Sized> {
    fn as_mut(&mut self) -> &mut T;
}

impl<T: AsRef<U> + ?Sized, U: ?Sized> AsRef<U> for &T {
    fn as_ref(&self) -> &U {
        T::as_ref(*self)
    }
}
impl<T: AsRef<U> + ?Sized, U: ?Sized> AsRef<U> for &mut T {
    fn as_ref(&self) -> &U {
        T::as_ref(*self)
    }
}
impl<T: AsMut<U> + ?Sized, U: ?Sized> AsMut<U> for &mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(*self)
    }
}
impl<T> AsRef<[T]> for [T] {
    fn as_ref(&self) -> &[T] {
        self
    }
}
impl<T> AsMut<[T]> for [T] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}
impl<T, const N: usize> AsRef<[T]> for [T; N] {
    fn as_ref(&self) -> &[T] {
        self
    }
}
impl<T, const N: usize> AsMut<[T]> for [T; N] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

pub struct Discriminant<T>(i64, PhantomData<T>);

impl<T> Copy for Discriminant<T> {}
impl<T> Clone for Discriminant<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Eq for Discriminant<T> {}

pub fn discriminant<T>(value: &T) -> Discriminant<T> {
    Discriminant(tag_of(value), PhantomData)
}
fn tag_of<T>(value: &T) -> i64 {
    builtin!(Tag, value)
}
pub fn forget<T>(_: T) {}
pub fn cold_path() {}
pub fn select_unpredictable<T>(condition: bool, then: T, otherwise: T) -> T {
    if condition { then } else { otherwise }
}
