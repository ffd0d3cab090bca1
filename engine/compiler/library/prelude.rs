// `squall::prelude`. Its types are the very text that rustc compiles, and its functions mean more to Squall.

pub use self::numbers::{Complex, Float, Integer, Mat2, Mat3, Mat4, Matrix, Number, Random, Vec2, Vec3, Vec4};
pub use crate::erfc::erfc;
pub use crate::half::f16;

/// Marks a `for` loop whose iterations may run at once and in any order.
pub fn parallel<I: IntoIterator>(items: I) -> crate::Spread<I::IntoIter, 1> {
    crate::Spread { inner: items.into_iter() }
}
/// Like `parallel`, where each iteration is a workgroup: its `lanes` share its variables.
pub fn workgroups<I: IntoIterator>(items: I) -> crate::Spread<I::IntoIter, 2> {
    crate::Spread { inner: items.into_iter() }
}
/// A parallel loop of constant length inside `workgroups`. A barrier follows it.
pub fn lanes<I: IntoIterator>(items: I) -> crate::Spread<I::IntoIter, 3> {
    crate::Spread { inner: items.into_iter() }
}

include!("common/collectives.rs");

/// The lesser number, or NaN if either is.
pub fn minimum<T: Number>(a: T, b: T) -> T {
    builtin!(minimum, a, b)
}
/// The greater number, or NaN if either is.
pub fn maximum<T: Number>(a: T, b: T) -> T {
    builtin!(maximum, a, b)
}
/// The error function.
pub fn erf<T: Float>(x: T) -> T {
    builtin!(erf, x)
}

/// Adds to an element that other iterations update too, and gives the old value.
pub fn atomic_add<T: Number>(place: &mut T, value: T) -> T {
    builtin!(AtomicAdd, place, value)
}
/// Keeps the lesser in a shared element, and gives the old value.
pub fn atomic_min<T: Number>(place: &mut T, value: T) -> T {
    builtin!(AtomicMin, place, value)
}
/// Keeps the greater in a shared element, and gives the old value.
pub fn atomic_max<T: Number>(place: &mut T, value: T) -> T {
    builtin!(AtomicMax, place, value)
}
/// Clears bits of a shared element, and gives the old value.
pub fn atomic_and<T: Integer>(place: &mut T, value: T) -> T {
    builtin!(AtomicAnd, place, value)
}
/// Sets bits of a shared element, and gives the old value.
pub fn atomic_or<T: Integer>(place: &mut T, value: T) -> T {
    builtin!(AtomicOr, place, value)
}
/// Stores in a shared element, and gives the old value.
pub fn atomic_swap<T: Number>(place: &mut T, value: T) -> T {
    builtin!(AtomicSwap, place, value)
}
/// Reads an element that other iterations update atomically.
pub fn atomic_load<T: Number>(place: &T) -> T {
    builtin!(AtomicLoad, place)
}
/// Stores `new` if the element holds `expected`, and gives the old value.
pub fn atomic_compare_swap<T: Integer>(place: &mut T, expected: T, new: T) -> T {
    builtin!(AtomicCompareSwap, place, expected, new)
}

mod numbers {
    use std::fmt::{Debug, Display};
    use std::ops::*;

    /// The prelude's own macro declares the same traits, and implements them type by type.
    macro_rules! forwarding {
        ($(#[$doc:meta])* trait $name:ident: [$($bounds:tt)*] for $Set:ident = $($ty:ident)*;
            { $($constant:ident: $of:ty;)* } { $([$($method:ident)*] $params:tt -> $result:ty;)* }) => {
            pub trait $name: $($bounds)* {
                $(const $constant: $of;)*
                $($(forwarding!(@declare $method $params $result);)*)*
            }

            impl<T: $Set + OfPrelude> $name for T {
                $(const $constant: $of = T::$constant;)*
                $($(forwarding!(@define $method $params $result);)*)*
            }
        };
        (@declare $method:ident ($($param:ident: $of:ty),*) $result:ty) => {
            fn $method(self $(, $param: $of)*) -> $result;
        };
        (@define $method:ident ($($param:ident: $of:ty),*) $result:ty) => {
            fn $method(self $(, $param: $of)*) -> $result { T::$method(self $(, $param)*) }
        };
    }

    include!("common/number_traits.rs");
    include!("common/random.rs");
    include!("common/vectors.rs");
    include!("common/matrices.rs");
    include!("common/complex.rs");

    mod sealed {
        pub trait Sealed {
            #[hidden]
            fn convert_to<U>(self) -> U {
                builtin!(Cast, self)
            }
        }
    }

    impl<T: AnyNumber> sealed::Sealed for T {}

    impl<T: AnyNumber + OfPrelude> Number for T {
        const ZERO: T = 0 as T;
        const ONE: T = 1 as T;
        fn from_f64(value: f64) -> T {
            value as T
        }
        fn from_f32(value: f32) -> T {
            value as T
        }
        fn from_i32(value: i32) -> T {
            value as T
        }
        fn from_usize(value: usize) -> T {
            value as T
        }
        fn to_f64(self) -> f64 {
            self as f64
        }
        fn to_f32(self) -> f32 {
            self as f32
        }
        fn to_i32(self) -> i32 {
            self as i32
        }
        fn to_usize(self) -> usize {
            self as usize
        }
    }

    impl<T: AnyInteger> order::Ordered for T {
        fn min(self, other: T) -> T {
            builtin!(min, self, other)
        }
        fn max(self, other: T) -> T {
            builtin!(max, self, other)
        }
        fn clamp(self, low: T, high: T) -> T {
            Ord::clamp(self, low, high)
        }
    }

    impl<T: AnyFloat> order::Ordered for T {
        fn min(self, other: T) -> T {
            builtin!(min, self, other)
        }
        fn max(self, other: T) -> T {
            builtin!(max, self, other)
        }
        fn clamp(self, low: T, high: T) -> T {
            T::clamp(self, low, high)
        }
    }
}
