//! Parts of a tensor, and its axes in another order, without a copy.

use super::{Shape, Tensor};
use crate::error::Error;
use std::ops::Range;

/// A tensor's numbers seen through strides. Kernels take tensors, so [`to_tensor`](Self::to_tensor) is the one copy.
///
/// ```
/// # use squall::Tensor;
/// let matrix = Tensor::from_vec(vec![1, 2, 3, 4, 5, 6], &[2, 3])?;
/// let corner = matrix.view().slice(1, 1..3)?.transpose().to_tensor()?;
/// assert_eq!(corner.as_slice::<i32>(), Some(&[2, 5, 3, 6][..]));
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct View<'t> {
    pub(super) tensor: &'t Tensor,
    pub(super) shape: Shape,
    /// In numbers.
    pub(super) strides: Vec<usize>,
    pub(super) offset: usize,
}

impl Tensor {
    /// All of it, to be sliced or transposed.
    pub fn view(&self) -> View<'_> {
        View { tensor: self, shape: self.shape().clone(), strides: self.shape().strides(), offset: 0 }
    }
}

impl View<'_> {
    /// Its length along each axis.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Keeps a range along one axis.
    pub fn slice(mut self, axis: usize, range: Range<usize>) -> Result<Self, Error> {
        if self.shape.get(axis).is_none_or(|length| range.start > range.end || range.end > *length) {
            return Err(Error::Input(format!(
                "the shape {:?} has no range {range:?} along the axis {axis}",
                self.shape
            )));
        }
        let mut lengths = self.shape.to_vec();
        lengths[axis] = range.len();
        self.offset += range.start * self.strides[axis];
        Ok(Self { shape: Shape::new(&lengths)?, ..self })
    }

    /// Reverses the order of the axes.
    pub fn transpose(self) -> Self {
        let axes: Vec<_> = (0..self.shape.len()).rev().collect();
        self.permute(&axes).expect("each axis is there once")
    }

    /// Makes axis `k` of the result what `axes[k]` is now.
    pub fn permute(self, axes: &[usize]) -> Result<Self, Error> {
        if axes.len() != self.shape.len() || (0..axes.len()).any(|axis| !axes.contains(&axis)) {
            return Err(Error::Input(format!("{axes:?} is not an order of the axes of the shape {:?}", self.shape)));
        }
        let (lengths, strides): (Vec<_>, _) = axes.iter().map(|axis| (self.shape[*axis], self.strides[*axis])).unzip();
        Ok(Self { shape: Shape::new(&lengths)?, strides, ..self })
    }

    /// A copy, in row-major order.
    pub fn to_tensor(&self) -> Result<Tensor, Error> {
        let mut copy = Tensor::zeros(self.tensor.dtype(), &self.shape)?;
        let size = self.tensor.dtype().size();
        let source = self.tensor.bytes();
        let mut coordinates = vec![0; self.shape.len()];
        let mut offset = self.offset;
        for number in copy.bytes_mut()?.chunks_exact_mut(size) {
            number.copy_from_slice(&source[offset * size..][..size]);
            // Steps along the last axis, and carries into those before it.
            for (axis, coordinate) in coordinates.iter_mut().enumerate().rev() {
                *coordinate += 1;
                offset += self.strides[axis];
                if *coordinate < self.shape[axis] {
                    break;
                }
                offset -= *coordinate * self.strides[axis];
                *coordinate = 0;
            }
        }
        Ok(copy)
    }
}
