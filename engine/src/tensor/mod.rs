//! Arrays of numbers on the host.

#[cfg(feature = "ndarray")]
mod arrays;
mod bytes;
pub(crate) mod conform;
mod dtype;
pub(crate) mod element;
mod element_type;
mod npy;
mod shape;
mod view;

pub(crate) use bytes::Bytes;
pub use dtype::{DType, Scalar};
pub use element::Element;
pub use element_type::{ElementType, Field, Item};
pub use shape::Shape;
pub use view::View;

use crate::error::Error;
use half::f16;
use squall_compiler::Layout;
use squall_compiler::input::Number;
use std::fmt;

/// Numbers of one type, with a shape, in row-major order. Clones share their data until one is changed.
///
/// Structs whose fields have several types are held as their bytes: a `U8` tensor with one row for each.
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    shape: Shape,
    storage: Bytes,
}

impl Tensor {
    /// All zeros. Fails if it would hold more numbers than a kernel can index, or more than memory does.
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Tensor, Error> {
        let shape = Shape::new(shape)?;
        Ok(Tensor { dtype, storage: Bytes::zeroed(shape.count() as u64 * dtype.size() as u64)?, shape })
    }

    /// One number everywhere.
    pub fn full<T: Scalar>(value: T, shape: &[usize]) -> Result<Tensor, Error> {
        let mut tensor = Self::zeros(T::DTYPE, shape)?;
        tensor.fill(value).map(|()| tensor)
    }

    /// Takes over the memory of numbers in row-major order.
    pub fn from_vec<T: Scalar>(numbers: Vec<T>, shape: &[usize]) -> Result<Tensor, Error> {
        Tensor { dtype: T::DTYPE, shape: Shape::new(&[numbers.len()])?, storage: T::into_bytes(numbers) }.reshape(shape)
    }

    /// A copy of little-endian bytes. For `bool`, any but zero is `true`.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Result<Tensor, Error> {
        if Shape::new(shape)?.count() as u64 * dtype.size() as u64 != bytes.len() as u64 {
            return Err(Error::Input(format!("{} bytes are not {dtype} of shape {shape:?}", bytes.len())));
        }
        let mut tensor = Self::zeros(dtype, shape)?;
        tensor.bytes_mut()?.copy_from_slice(bytes);
        if dtype == DType::Bool {
            tensor.bytes_mut()?.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        Ok(tensor)
    }

    /// Sets every number, converting the value as [`convert`](Self::convert) does.
    pub fn fill<T: Scalar>(&mut self, value: T) -> Result<(), Error> {
        let one = Self::from_vec(vec![value], &[])?.convert(self.dtype)?;
        for number in self.storage.overwrite()?.chunks_exact_mut(one.bytes().len()) {
            number.copy_from_slice(one.bytes());
        }
        Ok(())
    }

    /// A copy of `items`. Arrays and structs become trailing dimensions.
    pub fn from_slice<T: Element>(items: &[T]) -> Result<Tensor, Error> {
        let layout = T::layout();
        let mut tensor = Self::of_elements(&layout, &[items.len()])?;
        let slots = tensor.bytes_mut()?.chunks_exact_mut(layout.size.max(1) as usize);
        items.iter().zip(slots).for_each(|(item, bytes)| item.store(&layout, bytes));
        Ok(tensor)
    }

    /// One number, array or struct.
    pub fn from_value<T: Element>(value: T) -> Result<Tensor, Error> {
        let tensor = Self::from_slice(&[value])?;
        Ok(Tensor { shape: Shape::new(&tensor.shape[1..])?, ..tensor })
    }

    pub(crate) fn of_elements(layout: &Layout, leading: &[usize]) -> Result<Tensor, Error> {
        let (dtype, trailing) = conform::as_tensor(layout);
        Self::zeros(dtype, &[leading, &trailing].concat())
    }

    /// The same numbers in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<Tensor, Error> {
        if shape.iter().try_fold(1_usize, |count, length| count.checked_mul(*length)) != Some(self.len()) {
            return Err(Error::Input(format!("cannot reshape {:?} to {shape:?}", self.shape)));
        }
        Ok(Tensor { shape: Shape::new(shape)?, ..self.clone() })
    }

    /// The same values as another type. Floats round. A value that an integer type cannot hold exactly is an error,
    /// as is one that would become infinite.
    pub fn convert(&self, dtype: DType) -> Result<Tensor, Error> {
        if dtype == self.dtype {
            return Ok(self.clone());
        }
        Self::from_numbers(dtype, &self.shape, |index| self.number(index))
    }

    pub(crate) fn from_numbers(
        dtype: DType,
        shape: &[usize],
        mut number: impl FnMut(usize) -> Number,
    ) -> Result<Tensor, Error> {
        let mut tensor = Self::zeros(dtype, shape)?;
        let count = tensor.len();
        let bytes = tensor.bytes_mut()?;
        for index in 0..count {
            let value = number(index);
            let Some(bits) = dtype.bits(value) else {
                let place = if shape.is_empty() { String::new() } else { format!(", at index {index},") };
                return Err(Error::Input(format!("{value}{place} is not a value of `{dtype}`")));
            };
            dtype.held_as().write(bytes, index, bits);
        }
        Ok(tensor)
    }

    /// The type of its numbers.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Its length along each axis. A single number has no axes.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// How many numbers it holds.
    pub fn len(&self) -> usize {
        self.shape.count()
    }

    /// Whether it holds no numbers.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its numbers, if they are of type `T`.
    pub fn as_slice<T: Scalar>(&self) -> Option<&[T]> {
        bytemuck::checked::try_cast_slice(self.bytes()).ok().filter(|_| T::DTYPE == self.dtype)
    }

    /// Its numbers to change, if they are of type `T`. Data that a clone shares is copied first.
    pub fn as_mut_slice<T: Scalar>(&mut self) -> Option<&mut [T]> {
        (T::DTYPE == self.dtype).then_some(())?;
        bytemuck::checked::try_cast_slice_mut(self.bytes_mut().ok()?).ok()
    }

    /// Its contents as numbers, arrays or structs.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, Error> {
        let layout = T::layout();
        let tensor = conform::conform(self, &layout)?;
        Ok(tensor.bytes().chunks_exact(layout.size.max(1) as usize).map(|bytes| T::load(&layout, bytes)).collect())
    }

    /// Its numbers as `f64`, which rounds the largest 64-bit integers.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.len()).map(|index| self.number(index).to_f64())
    }

    /// The number at a row-major index, as Rust would print it.
    pub fn format(&self, index: usize) -> Option<String> {
        let bits = self.dtype.held_as().read(self.bytes(), index)?;
        Some(if self.dtype == DType::F16 {
            format!("{:?}", f16::from_bits(bits as u16))
        } else {
            self.dtype.held_as().show(bits)
        })
    }

    pub(crate) fn number(&self, index: usize) -> Number {
        self.dtype.number(self.dtype.held_as().read(self.bytes(), index).unwrap_or(0))
    }

    /// Its numbers' bytes, little-endian.
    pub fn bytes(&self) -> &[u8] {
        &self.storage
    }

    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        self.storage.make_mut()
    }

    pub(crate) fn storage(&self) -> &Bytes {
        &self.storage
    }

    pub(crate) fn storage_mut(&mut self) -> &mut Bytes {
        &mut self.storage
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// The type, the shape and the first and last few numbers.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |range: std::ops::Range<usize>| range.filter_map(|index| self.format(index)).collect::<Vec<_>>().join(", ");
        match self.len() {
            _ if self.shape.is_empty() => write!(f, "{} = {}", self.dtype, list(0..1)),
            count @ ..=10 => write!(f, "{}{:?} = [{}]", self.dtype, self.shape, list(0..count)),
            count => write!(f, "{}{:?} = [{}, …, {}]", self.dtype, self.shape, list(0..4), list(count - 2..count)),
        }
    }
}
