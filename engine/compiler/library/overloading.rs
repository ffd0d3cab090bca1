// The traits behind operators, and the markers.

pub trait Sized {}
pub trait Copy: Clone {}
pub trait Send {}
pub trait Sync {}
pub trait Debug {}
pub trait Display {}
pub trait Drop {
    fn drop(&mut self);
}

impl<T: ?Sized> Send for T {}
impl<T: ?Sized> Sync for T {}
impl<T: AnyScalar> Debug for T {}
impl<T: AnyScalar> Display for T {}
impl Debug for str {}
impl Display for str {}
impl<T: Debug> Debug for [T] {}
impl<T: Debug, const N: usize> Debug for [T; N] {}
impl<T: Debug + ?Sized> Debug for &T {}
impl<T: Display + ?Sized> Display for &T {}

pub struct PhantomData<T: ?Sized>;

impl<T: ?Sized> Copy for PhantomData<T> {}
impl<T: ?Sized> Debug for PhantomData<T> {}
impl<T: ?Sized> Clone for PhantomData<T> {
    fn clone(&self) -> Self {
        PhantomData
    }
}
impl<T: ?Sized> Default for PhantomData<T> {
    fn default() -> Self {
        PhantomData
    }
}
impl<T: ?Sized> PartialEq for PhantomData<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

// The compiler knows what can be called, so these need no methods.
pub trait FnOnce<Args> {
    type Output;
}
pub trait FnMut<Args>: FnOnce<Args> {}
pub trait Fn<Args>: FnMut<Args> {}

pub trait Deref {
    type Target: ?Sized;
    fn deref(&self) -> &Self::Target;
}

pub trait DerefMut: Deref {
    fn deref_mut(&mut self) -> &mut Self::Target;
}

impl<T: ?Sized> Deref for &T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}
impl<T: ?Sized> Deref for &mut T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}
impl<T: ?Sized> DerefMut for &mut T {
    fn deref_mut(&mut self) -> &mut T {
        *self
    }
}

pub trait Index<I> {
    type Output: ?Sized;
    fn index(&self, index: I) -> &Self::Output;
}

pub trait IndexMut<I>: Index<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

macro_rules! unary_operator {
    ($Trait:ident $method:ident $sign:tt for $Set:ident) => {
        pub trait $Trait {
            type Output;
            fn $method(self) -> Self::Output;
        }

        impl<T: $Set> $Trait for T { type Output = T; fn $method(self) -> T { $sign self } }
        impl<T: $Set> $Trait for &T { type Output = T; fn $method(self) -> T { $sign *self } }
    };
}

unary_operator!(Neg neg - for AnyNegatable);
unary_operator!(Not not ! for AnyBits);

macro_rules! binary_operator {
    ($Trait:ident $method:ident $sign:tt, $Assign:ident $assign:ident, for [$($params:tt)*] $R:ident) => {
        pub trait $Trait<Rhs = Self> {
            type Output;
            fn $method(self, other: Rhs) -> Self::Output;
        }

        pub trait $Assign<Rhs = Self> { fn $assign(&mut self, other: Rhs); }

        impl<$($params)*> $Trait<$R> for T { type Output = T; fn $method(self, other: $R) -> T { self $sign other } }
        impl<$($params)*> $Trait<&$R> for T { type Output = T; fn $method(self, other: &$R) -> T { self $sign other } }
        impl<$($params)*> $Trait<$R> for &T { type Output = T; fn $method(self, other: $R) -> T { self $sign other } }
        impl<$($params)*> $Trait<&$R> for &T { type Output = T; fn $method(self, other: &$R) -> T { self $sign other } }
        impl<$($params)*> $Assign<$R> for T { fn $assign(&mut self, other: $R) { *self = *self $sign other } }
        impl<$($params)*> $Assign<&$R> for T { fn $assign(&mut self, other: &$R) { *self = *self $sign other } }
    };
}

binary_operator!(Add add +, AddAssign add_assign, for [T: AnyNumber] T);
binary_operator!(Sub sub -, SubAssign sub_assign, for [T: AnyNumber] T);
binary_operator!(Mul mul *, MulAssign mul_assign, for [T: AnyNumber] T);
binary_operator!(Div div /, DivAssign div_assign, for [T: AnyNumber] T);
binary_operator!(Rem rem %, RemAssign rem_assign, for [T: AnyNumber] T);
binary_operator!(BitAnd bitand &, BitAndAssign bitand_assign, for [T: AnyBits] T);
binary_operator!(BitOr bitor |, BitOrAssign bitor_assign, for [T: AnyBits] T);
binary_operator!(BitXor bitxor ^, BitXorAssign bitxor_assign, for [T: AnyBits] T);
binary_operator!(Shl shl <<, ShlAssign shl_assign, for [T: AnyInteger, U: AnyInteger] U);
binary_operator!(Shr shr >>, ShrAssign shr_assign, for [T: AnyInteger, U: AnyInteger] U);
