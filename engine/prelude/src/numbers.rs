//! The traits of numbers, and the types built on them.

use std::fmt::{Debug, Display};
use std::ops::*;

include!("../common/complex.rs");
include!("../common/matrices.rs");
include!("../common/random.rs");
include!("../common/vectors.rs");

mod sealed {
    pub trait Sealed {
        /// What `atomic_add` computes, whether or not overflow checks are on.
        fn wrapping_sum(self, other: Self) -> Self;
        /// The two halves of `Number::cast`. A cast through the widest type of a number's kind is the same cast.
        fn convert_to<U: super::Number>(self) -> U;
        fn from_i128(value: i128) -> Self;
    }
}

/// Declares a trait whose constants and methods are those of the same name that each of the types has itself.
macro_rules! forwarding {
    ($(#[$doc:meta])* trait $name:ident: [$($bounds:tt)*] for $set:ident = $($ty:ident)*; $constants:tt $methods:tt) => {
        forwarding!(@declare $(#[$doc])* $name [$($bounds)*] $constants $methods);
        $(forwarding!(@implement $name $ty $constants $methods);)*
    };
    (@declare $(#[$doc:meta])* $name:ident [$($bounds:tt)*] { $($constant:ident: $of:ty;)* }
        { $([$($method:ident)*] $params:tt -> $result:ty;)* }) => {
        $(#[$doc])*
        pub trait $name: $($bounds)* {
            $(#[doc = "As in `std`."] const $constant: $of;)*
            $($(forwarding!(@method $method $params $result);)*)*
        }
    };
    (@implement $name:ident $ty:ident { $($constant:ident: $of:ty;)* } { $([$($method:ident)*] $params:tt -> $result:ty;)* }) => {
        impl $name for $ty {
            $(const $constant: $of = $ty::$constant;)*
            $($(forwarding!(@method $method $params $result, $ty);)*)*
        }
    };
    (@method $method:ident ($($param:ident: $of:ty),*) $result:ty) => {
        #[doc = "As in `std`."]
        fn $method(self $(, $param: $of)*) -> $result;
    };
    (@method $method:ident ($($param:ident: $of:ty),*) $result:ty, $ty:ident) => {
        fn $method(self $(, $param: $of)*) -> $result {
            $ty::$method(self $(, $param)*)
        }
    };
}

include!("../common/number_traits.rs");

macro_rules! numbers {
    ($($ty:ident)*: $order:ident, $sum:ident, $from_widest:ident) => {$(
        impl sealed::Sealed for $ty {
            fn wrapping_sum(self, other: Self) -> Self {
                self.$sum(other)
            }

            fn convert_to<U: Number>(self) -> U {
                U::$from_widest(self as _)
            }

            fn from_i128(value: i128) -> Self {
                value as Self
            }
        }

        impl order::Ordered for $ty {
            fn min(self, other: Self) -> Self {
                $order::min(self, other)
            }

            fn max(self, other: Self) -> Self {
                $order::max(self, other)
            }

            fn clamp(self, low: Self, high: Self) -> Self {
                $order::clamp(self, low, high)
            }
        }

        impl Number for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            numbers!(@casts from_f64 to_f64 f64, from_f32 to_f32 f32, from_i32 to_i32 i32, from_usize to_usize usize);
        }
    )*};
    (@casts $($from:ident $to:ident $other:ident),*) => {$(
        fn $from(value: $other) -> Self {
            value as Self
        }

        fn $to(self) -> $other {
            self as $other
        }
    )*};
}

numbers!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize: Ord, wrapping_add, from_i128);
numbers!(f32: f32, add, from_f64);
numbers!(f64: f64, add, from_f64);
