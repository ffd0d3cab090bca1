// The paths by which users know the library.

pub mod crates {
    pub use self::std as core;

    pub mod half {
        pub use crate::half::f16;
    }

    pub mod squall {
        pub use crate::squall_prelude::*;
        pub use crate::{operators as ops, squall_prelude as prelude};
    }

    pub mod std {
        pub mod prelude {
            pub use crate::{standard_prelude as rust_2021, standard_prelude as rust_2024, standard_prelude as v1};
        }

        pub mod array {
            pub use crate::{
                ArrayIntoIter as IntoIter, TryFromSliceError, array_from_fn as from_fn, array_repeat as repeat,
            };
        }

        pub mod clone {
            pub use crate::Clone;
        }

        pub mod cmp {
            pub use crate::{
                Eq, Ord, Ordering, PartialEq, PartialOrd, Reverse, max, max_by, max_by_key, min, min_by, min_by_key,
            };
        }

        pub mod convert {
            pub use crate::{AsMut, AsRef, From, Infallible, Into, TryFrom, TryInto, identity};
        }

        pub mod default {
            pub use crate::Default;
        }

        pub mod fmt {
            pub use crate::{Debug, Display};
        }

        pub mod hash {
            pub use crate::{Hash, Hasher};
        }

        pub mod hint {
            pub use crate::{cold_path, identity as black_box, select_unpredictable};
        }

        pub mod iter {
            pub use crate::{
                Chain, Cloned, Copied, Cycle, DoubleEndedIterator, Empty, Enumerate, ExactSizeIterator, Extend, Filter,
                FilterMap, FlatMap, Flatten, FromFn, FromIterator, Fuse, FusedIterator, IntoIterator, Iterator, Map,
                MapWhile, Once, Peekable, Product, Repeat, RepeatWith, Rev, Scan, Skip, SkipWhile, StepBy, Successors,
                Sum, Take, TakeWhile, Zip, chain, empty, from_fn, once, once_with, repeat, repeat_n, repeat_with,
                successors, zip,
            };
        }

        pub mod marker {
            pub use crate::{Copy, PhantomData, Send, Sized, Sync};
        }

        pub mod mem {
            pub use crate::{Discriminant, align_of, discriminant, drop, forget, replace, size_of, swap, take};
        }

        pub mod num {
            pub use crate::{FpCategory, NonZero, Saturating, TryFromIntError, Wrapping};

            macro_rules! aliases {
                ($($Alias:ident $T:ident)*) => { $(pub type $Alias = NonZero<$T>;)* };
            }
            aliases!(NonZeroU8 u8 NonZeroU16 u16 NonZeroU32 u32 NonZeroU64 u64 NonZeroU128 u128 NonZeroUsize usize);
            aliases!(NonZeroI8 i8 NonZeroI16 i16 NonZeroI32 i32 NonZeroI64 i64 NonZeroI128 i128 NonZeroIsize isize);
        }

        pub mod ops {
            pub use crate::{
                Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Bound, ControlFlow,
                Deref, DerefMut, Div, DivAssign, Drop, Fn, FnMut, FnOnce, Index, IndexMut, Mul, MulAssign, Neg, Not,
                Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive, Rem, RemAssign,
                Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
            };
        }

        pub mod option {
            pub use crate::Option;
        }

        pub mod result {
            pub use crate::Result;
        }

        pub mod slice {
            pub use crate::{
                ChunkBy, ChunkByMut, Chunks, ChunksExact, ChunksExactMut, ChunksMut, GetDisjointMutError, Iter,
                IterMut, RChunks, RChunksMut, Split, SplitMut, Windows, slice_from_mut as from_mut,
                slice_from_ref as from_ref,
            };
        }
        pub mod str {
            pub use crate::Chars;
        }

        macro_rules! integer_modules {
            ($($ty:ident)*) => {$(
                pub mod $ty {
                    pub const MIN: $ty = <$ty>::MIN;
                    pub const MAX: $ty = <$ty>::MAX;
                }
            )*};
        }

        integer_modules!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

        macro_rules! float_modules {
            ($($ty:ident)*) => {$(
                pub mod $ty {
                    pub const MIN: $ty = <$ty>::MIN;
                    pub const MAX: $ty = <$ty>::MAX;
                    pub const MIN_POSITIVE: $ty = <$ty>::MIN_POSITIVE;
                    pub const EPSILON: $ty = <$ty>::EPSILON;
                    pub const INFINITY: $ty = <$ty>::INFINITY;
                    pub const NEG_INFINITY: $ty = <$ty>::NEG_INFINITY;
                    pub const NAN: $ty = <$ty>::NAN;

                    pub mod consts {
                        pub const PI: $ty = 3.14159265358979323846;
                        pub const TAU: $ty = 6.28318530717958647693;
                        pub const E: $ty = 2.71828182845904523536;
                        pub const SQRT_2: $ty = 1.4142135623730950488;
                        pub const LN_2: $ty = 0.693147180559945309417;
                        pub const LN_10: $ty = 2.30258509299404568402;
                        pub const LOG2_E: $ty = 1.44269504088896340736;
                        pub const LOG2_10: $ty = 3.32192809488736234787;
                        pub const LOG10_E: $ty = 0.434294481903251827651;
                        pub const LOG10_2: $ty = 0.301029995663981195214;
                        pub const FRAC_1_PI: $ty = 0.318309886183790671538;
                        pub const FRAC_2_PI: $ty = 0.636619772367581343076;
                        pub const FRAC_1_SQRT_2: $ty = 0.707106781186547524401;
                        pub const FRAC_2_SQRT_PI: $ty = 1.1283791670955125739;
                        pub const FRAC_PI_2: $ty = 1.57079632679489661923;
                        pub const FRAC_PI_3: $ty = 1.04719755119659774615;
                        pub const FRAC_PI_4: $ty = 0.785398163397448309616;
                        pub const FRAC_PI_6: $ty = 0.523598775598298873077;
                        pub const FRAC_PI_8: $ty = 0.392699081698724154808;
                        pub const GOLDEN_RATIO: $ty = 1.6180339887498948482;
                        pub const EULER_GAMMA: $ty = 0.577215664901532860607;
                    }
                }
            )*};
        }

        float_modules!(f32 f64);
    }
}

pub mod standard_prelude {
    pub use crate::Option::{None, Some};
    pub use crate::Result::{Err, Ok};
    pub use crate::{
        AsMut, AsRef, Clone, Copy, Default, DoubleEndedIterator, Drop, Eq, ExactSizeIterator, Extend, Fn, FnMut,
        FnOnce, From, FromIterator, Into, IntoIterator, Iterator, Option, Ord, PartialEq, PartialOrd, Result, Send,
        Sized, Sync, TryFrom, TryInto, align_of, drop, size_of,
    };
}
