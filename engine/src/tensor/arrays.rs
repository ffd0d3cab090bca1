//! To and from `ndarray`, without a copy.

use super::{Scalar, Tensor, View};
use crate::error::Error;
use ndarray::{Array, ArrayViewD, ArrayViewMutD, Dimension, IxDyn, ShapeBuilder};

impl<'t> View<'t> {
    /// `None` unless the numbers are of type `T`.
    pub fn as_ndarray<T: Scalar>(&self) -> Option<ArrayViewD<'t, T>> {
        let numbers = self.tensor.as_slice::<T>()?;
        match self.shape.count() {
            0 => ArrayViewD::from_shape(&*self.shape, &[]).ok(),
            _ => ArrayViewD::from_shape(IxDyn(&self.shape).strides(IxDyn(&self.strides)), &numbers[self.offset..]).ok(),
        }
    }
}

impl Tensor {
    /// `None` unless the numbers are of type `T`.
    pub fn as_ndarray<T: Scalar>(&self) -> Option<ArrayViewD<'_, T>> {
        self.view().as_ndarray()
    }

    /// As [`as_mut_slice`](Self::as_mut_slice), in the tensor's shape.
    pub fn as_ndarray_mut<T: Scalar>(&mut self) -> Option<ArrayViewMutD<'_, T>> {
        ArrayViewMutD::from_shape(IxDyn(self.shape()), self.as_mut_slice()?).ok()
    }
}

/// Takes the array's memory over if it is in row-major order, and otherwise copies it into that order.
impl<T: Scalar, D: Dimension> TryFrom<Array<T, D>> for Tensor {
    type Error = Error;

    fn try_from(array: Array<T, D>) -> Result<Self, Error> {
        let shape = array.shape().to_vec();
        let count = array.len();
        if !array.is_standard_layout() {
            return Self::from_vec(array.iter().copied().collect(), &shape);
        }
        let (mut numbers, offset) = array.into_raw_vec_and_offset();
        numbers.drain(..offset.unwrap_or(0));
        numbers.truncate(count);
        Self::from_vec(numbers, &shape)
    }
}
