//! The lengths of a tensor's axes.

use crate::error::Error;
use squall_compiler::limits::ARRAY_SCALARS;

/// A length for each axis, whose product is known not to overflow. It derefs to `[usize]`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(Vec<usize>);

impl Shape {
    /// Fails if it would hold more numbers than a kernel can index. A single number has no axes.
    pub fn new(lengths: &[usize]) -> Result<Self, Error> {
        Self::count_of(lengths).map(|_| Self(lengths.into()))
    }

    /// The product of the lengths, if they are a shape.
    pub(crate) fn count_of(lengths: &[usize]) -> Result<usize, Error> {
        let count = lengths.iter().try_fold(1_u64, |count, length| count.checked_mul((*length).max(1) as u64));
        match count {
            Some(..=ARRAY_SCALARS) => Ok(lengths.iter().product()),
            _ => Err(Error::Input(format!("the shape {lengths:?} is over the limit of {ARRAY_SCALARS} numbers"))),
        }
    }

    /// The product of the lengths.
    pub fn count(&self) -> usize {
        self.0.iter().product()
    }

    /// How many numbers apart neighbours along each axis are, in row-major order.
    pub(super) fn strides(&self) -> Vec<usize> {
        (1..=self.len()).map(|after| self[after..].iter().product()).collect()
    }
}

impl std::ops::Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl<const N: usize> PartialEq<[usize; N]> for &Shape {
    fn eq(&self, lengths: &[usize; N]) -> bool {
        self.0 == lengths
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
