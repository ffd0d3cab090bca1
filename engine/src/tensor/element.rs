//! How Rust values map to a kernel's element types.

use crate::prelude::{Complex, Matrix, Vec2, Vec3, Vec4};
use half::f16;
use squall_compiler::Layout;
use squall_compiler::ir::Type;

/// A value that can be copied to and from a device: a number, or an array, tuple or struct of them.
/// For a struct, write `#[derive(Element)]`.
pub trait Element: Copy {
    #[doc(hidden)]
    fn layout() -> Layout;
    #[doc(hidden)]
    fn store(&self, layout: &Layout, bytes: &mut [u8]);
    #[doc(hidden)]
    fn load(layout: &Layout, bytes: &[u8]) -> Self;
}

#[allow(missing_docs)]
pub fn store_part<T: Element>(value: &T, whole: &Layout, position: usize, bytes: &mut [u8]) {
    let (offset, layout) = whole.part(position);
    value.store(layout, &mut bytes[offset as usize..]);
}

#[allow(missing_docs)]
pub fn load_part<T: Element>(whole: &Layout, position: usize, bytes: &[u8]) -> T {
    let (offset, layout) = whole.part(position);
    T::load(layout, &bytes[offset as usize..])
}

macro_rules! scalars {
    ($($ty:ty: $held:ident, $layout:expr, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Element for $ty {
            fn layout() -> Layout {
                $layout(Type::$held)
            }

            fn store(&self, _: &Layout, bytes: &mut [u8]) {
                Type::$held.write(bytes, 0, $to_bits(*self) as u64);
            }

            fn load(_: &Layout, bytes: &[u8]) -> Self {
                $from_bits(Type::$held.read(bytes, 0).unwrap_or(0))
            }
        }
    )*};
    ($($ty:ident $held:ident),*) => {
        scalars! { $($ty: $held, Layout::scalar, std::convert::identity, |bits| bits as $ty;)* }
    };
}

scalars!(u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64, usize Usize);

scalars! {
    bool: Bool, Layout::scalar, std::convert::identity, |bits| bits != 0;
    f32: F32, Layout::scalar, f32::to_bits, |bits| f32::from_bits(bits as u32);
    f64: F64, Layout::scalar, f64::to_bits, f64::from_bits;
    f16: U16, |_| Layout::half(), f16::to_bits, |bits| f16::from_bits(bits as u16);
}

impl<T: Element, const N: usize> Element for [T; N] {
    fn layout() -> Layout {
        Layout::array(T::layout(), N as u32)
    }

    fn store(&self, layout: &Layout, bytes: &mut [u8]) {
        self.iter().enumerate().for_each(|(position, item)| store_part(item, layout, position, bytes));
    }

    fn load(layout: &Layout, bytes: &[u8]) -> Self {
        std::array::from_fn(|position| load_part(layout, position, bytes))
    }
}

macro_rules! records {
    ($(<$($generic:ident),*> $ty:ty, [$($position:literal $field:tt: $part:ident),*], $make:expr;)*) => {$(
        impl<$($generic: Element),*> Element for $ty {
            fn layout() -> Layout {
                Layout::fields([$($part::layout()),*])
            }

            fn store(&self, layout: &Layout, bytes: &mut [u8]) {
                $(store_part(&self.$field, layout, $position, bytes);)*
            }

            fn load(layout: &Layout, bytes: &[u8]) -> Self {
                $make($(load_part(layout, $position, bytes)),*)
            }
        }
    )*};
}

records! {
    <A, B> (A, B), [0 0: A, 1 1: B], |a, b| (a, b);
    <A, B, C> (A, B, C), [0 0: A, 1 1: B, 2 2: C], |a, b, c| (a, b, c);
    <A, B, C, D> (A, B, C, D), [0 0: A, 1 1: B, 2 2: C, 3 3: D], |a, b, c, d| (a, b, c, d);
    <T> Complex<T>, [0 re: T, 1 im: T], |re, im| Complex { re, im };
    <T> Vec2<T>, [0 x: T, 1 y: T], |x, y| Vec2 { x, y };
    <T> Vec3<T>, [0 x: T, 1 y: T, 2 z: T], |x, y, z| Vec3 { x, y, z };
    <T> Vec4<T>, [0 x: T, 1 y: T, 2 z: T, 3 w: T], |x, y, z, w| Vec4 { x, y, z, w };
}

impl<T: Element, const N: usize> Element for Matrix<T, N> {
    fn layout() -> Layout {
        Layout::fields([<[[T; N]; N]>::layout()])
    }

    fn store(&self, layout: &Layout, bytes: &mut [u8]) {
        store_part(&self.rows, layout, 0, bytes);
    }

    fn load(layout: &Layout, bytes: &[u8]) -> Self {
        Self { rows: load_part(layout, 0, bytes) }
    }
}
