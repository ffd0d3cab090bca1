//! How Rust values and tensors map to a kernel's element types.

use crate::prelude::{Vec2, Vec3, Vec4};
use crate::{DType, Error, Tensor};
use half::f16;
use squall_compiler::ir::Type;
use squall_compiler::{Layout, Structure};

/// A value that can be copied to and from a device: a number, or an array, tuple or struct of them.
/// For a struct, write `#[derive(Element)]`.
pub trait Element: Copy {
    #[doc(hidden)]
    fn layout() -> Layout;
    #[doc(hidden)]
    /// `None` if a `usize` does not fit a kernel's 32 bits.
    fn store(&self, layout: &Layout, bytes: &mut [u8]) -> Option<()>;
    #[doc(hidden)]
    fn load(layout: &Layout, bytes: &[u8]) -> Self;
}

#[allow(missing_docs)]
pub fn store_part<T: Element>(value: &T, whole: &Layout, position: usize, bytes: &mut [u8]) -> Option<()> {
    let (offset, layout) = whole.part(position);
    value.store(layout, &mut bytes[offset as usize..])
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

            fn store(&self, _: &Layout, bytes: &mut [u8]) -> Option<()> {
                let bits = $to_bits(*self) as u64;
                Type::$held.write(bytes, 0, bits).filter(|()| Type::$held != Type::Usize || bits >> 32 == 0)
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

scalars!(u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64);

scalars! {
    usize: Usize, Layout::scalar, std::convert::identity, |bits| bits as usize;
    bool: Bool, Layout::scalar, std::convert::identity, |bits| bits != 0;
    f32: F32, Layout::scalar, f32::to_bits, |bits| f32::from_bits(bits as u32);
    f64: F64, Layout::scalar, f64::to_bits, f64::from_bits;
    f16: U16, |_| Layout::half(), f16::to_bits, |bits| f16::from_bits(bits as u16);
}

impl<T: Element, const N: usize> Element for [T; N] {
    fn layout() -> Layout {
        Layout::array(T::layout(), N as u32)
    }

    fn store(&self, layout: &Layout, bytes: &mut [u8]) -> Option<()> {
        self.iter().enumerate().try_for_each(|(position, item)| store_part(item, layout, position, bytes))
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

            fn store(&self, layout: &Layout, bytes: &mut [u8]) -> Option<()> {
                $(store_part(&self.$field, layout, $position, bytes)?;)*
                Some(())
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
    <T> Vec2<T>, [0 x: T, 1 y: T], |x, y| Vec2 { x, y };
    <T> Vec3<T>, [0 x: T, 1 y: T, 2 z: T], |x, y, z| Vec3 { x, y, z };
    <T> Vec4<T>, [0 x: T, 1 y: T, 2 z: T, 3 w: T], |x, y, z, w| Vec4 { x, y, z, w };
}

/// The one type of all the scalars in a layout, if they have one.
pub fn uniform_type(layout: &Layout) -> Option<DType> {
    match &layout.structure {
        Structure::Array(element, _) => uniform_type(element),
        Structure::Fields(fields) => {
            let mut types = fields.iter().filter(|(_, field)| field.size > 0).map(|(_, field)| uniform_type(field));
            let first = types.next()??;
            types.all(|other| other == Some(first)).then_some(first)
        }
        _ => Some(DType::of(layout)),
    }
}

/// The type and the shape of one element as a tensor.
pub fn as_tensor(layout: &Layout) -> (DType, Vec<usize>) {
    match (uniform_type(layout), &layout.structure) {
        (None, _) => (DType::U8, vec![layout.size as usize]),
        (Some(dtype), Structure::Array(element, length)) => {
            (dtype, [vec![*length as usize], as_tensor(element).1].concat())
        }
        (Some(dtype), Structure::Fields(_)) => (dtype, vec![layout.size as usize / dtype.size()]),
        (Some(dtype), _) => (dtype, Vec::new()),
    }
}

/// The tensor as whole elements of a layout: converted to its type, with trailing dimensions that fill it.
pub(crate) fn conform(tensor: &Tensor, layout: &Layout) -> Result<Tensor, Error> {
    check_shape(tensor.dtype(), tensor.shape(), layout)?;
    let tensor = tensor.convert(as_tensor(layout).0)?;
    check_variants(tensor.bytes(), layout).map(|()| tensor)
}

pub(crate) fn check_shape(dtype: DType, shape: &[usize], layout: &Layout) -> Result<(), Error> {
    let trailing = as_tensor(layout).1;
    let numbers = trailing.iter().product::<usize>();
    if uniform_type(layout).is_none() && (dtype != DType::U8 || shape.last() != trailing.last()) {
        return Err(Error::Input(format!(
            "its fields have several types, so it takes `zeros(n)`, a list of tuples, or `u8` in rows of {numbers} bytes"
        )));
    }
    // A shape that ends as the element's does, or one that flattens that ending, fills it.
    let squeezed = |shape: &[usize]| shape.iter().copied().filter(|length| *length != 1).collect::<Vec<_>>();
    let fills = squeezed(shape).ends_with(&squeezed(&trailing)) || shape.last() == Some(&numbers) || shape == [0];
    let is_record = !matches!(layout.structure, Structure::Array(..))
        && (0..shape.len()).any(|from| shape[from..].iter().product::<usize>() == numbers);
    if !fills && !is_record {
        return Err(Error::Input(format!("its shape must end in {trailing:?}, but is {shape:?}")));
    }
    Ok(())
}

/// A `match` would take any other number for its last arm, and a `bool` as an index is known to be at most 1.
pub(crate) fn check_variants(bytes: &[u8], layout: &Layout) -> Result<(), Error> {
    let mut enums = Vec::new();
    layout.each_scalar(0, &mut |offset, own| match own.structure {
        Structure::Scalar(Type::Bool) => enums.push((offset, Layout { variants: vec![0, 1], ..own.clone() }, "`bool`")),
        _ if own.variants.is_empty() => {}
        _ => enums.push((offset, own.clone(), "variant of its enum")),
    });
    for (offset, own, kind) in enums {
        let is_stray = |element: &[u8]| {
            let found = &element[offset as usize..][..own.size as usize];
            !own.variants.iter().any(|variant| variant.to_le_bytes().starts_with(found))
        };
        if let Some(index) = bytes.chunks_exact(layout.size as usize).position(is_stray) {
            return Err(Error::Input(format!("element {index} holds a number that is no {kind}")));
        }
    }
    Ok(())
}
