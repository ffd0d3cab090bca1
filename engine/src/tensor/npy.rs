//! NumPy's `.npy` format.

use super::{DType, Scalar, Tensor};
use crate::error::Error;
use npyz::{Endianness, TypeChar, WriterBuilder};
use std::io;

impl Tensor {
    /// Reads the contents of an `.npy` file, in either byte order and either layout.
    pub fn from_npy(file: &[u8]) -> Result<Tensor, Error> {
        let broken = |cause: &dyn std::fmt::Display| Error::Input(format!("not a readable .npy file: {cause}"));
        let (header, data) =
            split_header(file).ok_or_else(|| broken(&"it does not start with a whole NumPy header"))?;
        let header = npyz::NpyHeader::from_reader(&header[..]).map_err(|error| broken(&error))?;
        let (dtype, is_swapped) = element_type(&header.dtype()).ok_or_else(|| {
            Error::Input(format!("its type is {}; save plain integers, floats or booleans", header.dtype().descr()))
        })?;
        let promised = header.shape().iter().try_fold(dtype.size() as u64, |bytes, length| bytes.checked_mul(*length));
        if promised != Some(data.len() as u64) {
            return Err(broken(&format!(
                "its header promises {dtype} of shape {:?}, but {} bytes follow",
                header.shape(),
                data.len()
            )));
        }
        let shape: Vec<_> =
            header.shape().iter().map(|length| usize::try_from(*length).unwrap_or(usize::MAX)).collect();
        let mut tensor = match header.order() {
            npyz::Order::C => Tensor::from_bytes(dtype, &shape, data)?,
            npyz::Order::Fortran => Tensor::from_bytes(dtype, &shape.into_iter().rev().collect::<Vec<_>>(), data)?
                .view()
                .transpose()
                .to_tensor()?,
        };
        if is_swapped {
            tensor.bytes_mut()?.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
        }
        Ok(tensor)
    }

    /// Writes an `.npy` file.
    pub fn write_npy(&self, out: impl io::Write) -> io::Result<()> {
        match self.dtype() {
            DType::Bool => self.write_as::<bool>(out),
            DType::U8 => self.write_as::<u8>(out),
            DType::I8 => self.write_as::<i8>(out),
            DType::U16 => self.write_as::<u16>(out),
            DType::I16 => self.write_as::<i16>(out),
            DType::U32 => self.write_as::<u32>(out),
            DType::I32 => self.write_as::<i32>(out),
            DType::U64 => self.write_as::<u64>(out),
            DType::I64 => self.write_as::<i64>(out),
            DType::F16 => self.write_as::<half::f16>(out),
            DType::F32 => self.write_as::<f32>(out),
            DType::F64 => self.write_as::<f64>(out),
        }
    }

    fn write_as<T: Scalar + npyz::AutoSerialize>(&self, out: impl io::Write) -> io::Result<()> {
        let shape: Vec<_> = self.shape().iter().map(|length| *length as u64).collect();
        let mut writer = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
        writer.extend(self.as_slice::<T>().unwrap_or_default().iter().copied())?;
        writer.finish()
    }
}

/// NumPy's own limit. The header's parser takes memory and stack in proportion to it.
const LONGEST_HEADER: usize = 10_000;

/// The header as Python 3 would have written it, and the data.
fn split_header(file: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (start, length): (usize, usize) = match *file.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]).try_into().ok()?),
        _ => return None,
    };
    let (header, data) = file.split_at_checked(start + Some(length).filter(|length| *length <= LONGEST_HEADER)?)?;
    let mut header = header.to_vec();
    for position in start + 1..header.len() {
        // Python 2 wrote a length as `3L`.
        if header[position] == b'L' && header[position - 1].is_ascii_digit() {
            header[position] = b' ';
        }
    }
    Some((header, data))
}

/// The type, and whether it is big-endian.
fn element_type(described: &npyz::DType) -> Option<(DType, bool)> {
    let npyz::DType::Plain(plain) = described else { return None };
    let is_kind = |dtype: &DType| match plain.type_char() {
        TypeChar::Bool => *dtype == DType::Bool,
        TypeChar::Float => dtype.is_float(),
        TypeChar::Int => dtype.held_as().is_signed(),
        TypeChar::Uint => dtype.held_as().is_integer() && !dtype.held_as().is_signed() && !dtype.is_float(),
        _ => false,
    };
    let dtype = DType::ALL.iter().copied().find(|dtype| is_kind(dtype) && dtype.size() as u64 == plain.size_field())?;
    Some((dtype, plain.endianness() == Endianness::Big))
}
