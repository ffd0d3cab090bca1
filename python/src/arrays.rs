//! NumPy's arrays, lent to a plan where they are.

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE, PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use squall::{DType, Lent, Loan, Slot};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// An array in row-major order, for one slot of one execution.
pub struct Offer<'o, 'py> {
    /// For messages. It is empty for a copy, or for a new result.
    pub name: &'o str,
    pub slot: Slot,
    pub array: Bound<'py, PyUntypedArray>,
    pub is_written: bool,
}

/// NumPy's type for one of Squall's.
pub struct Kind {
    pub dtype: DType,
    descriptor: Py<PyArrayDescr>,
}

impl Kind {
    pub fn new(py: Python, dtype: DType) -> PyResult<Self> {
        let code =
            if dtype == DType::Bool { "?".into() } else { format!("{}{}", &dtype.to_string()[..1], dtype.size()) };
        Ok(Self { dtype, descriptor: PyArrayDescr::new(py, code)?.unbind() })
    }

    pub fn of(array: &Bound<PyUntypedArray>) -> Option<Self> {
        DType::ALL.iter().filter_map(|dtype| Self::new(array.py(), *dtype).ok()).find(|kind| kind.is_that_of(array))
    }

    pub fn is_that_of(&self, array: &Bound<PyUntypedArray>) -> bool {
        array.dtype().is_equiv_to(self.descriptor.bind(array.py()))
    }

    /// With unspecified contents.
    pub fn empty<'py>(&self, py: Python<'py>, shape: &[usize]) -> PyResult<Bound<'py, PyUntypedArray>> {
        let descriptor = self.descriptor.bind(py).clone().into_dtype_ptr();
        // SAFETY: NumPy only reads the lengths, which have the layout of its own, and takes over the descriptor.
        unsafe {
            let array = PY_ARRAY_API.PyArray_Empty(
                py,
                shape.len() as _,
                shape.as_ptr().cast::<npy_intp>().cast_mut(),
                descriptor,
                0,
            );
            Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
        }
    }
}

/// The value, if it is a plain array that can be lent as it is.
pub fn lendable<'py>(value: &Bound<'py, PyAny>, is_written: bool) -> Option<Bound<'py, PyUntypedArray>> {
    let array = value.cast_exact::<PyUntypedArray>().ok()?;
    // SAFETY: It is an array, and stays alive.
    let is_writable = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).flags } & NPY_ARRAY_WRITEABLE != 0;
    (array.is_c_contiguous() && (is_writable || !is_written)).then(|| array.clone())
}

pub fn memory(array: &Bound<PyUntypedArray>) -> *mut [u8] {
    // SAFETY: It is an array, and stays alive.
    let start = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
    std::ptr::slice_from_raw_parts_mut(start.cast(), array.len() * array.dtype().itemsize())
}

#[derive(PartialEq)]
struct Claim {
    addresses: Range<usize>,
    is_written: bool,
}

/// Those of the executions that are running, on any thread.
static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());

/// Keeps other calls from writing what these offers read, and from touching what they write.
pub struct Claims<'c, 'py>(&'c [Offer<'c, 'py>]);

impl Offer<'_, '_> {
    fn claim(&self) -> Claim {
        let memory = memory(&self.array);
        Claim { addresses: memory.addr()..memory.addr() + memory.len(), is_written: self.is_written }
    }
}

impl<'c, 'py> Claims<'c, 'py> {
    /// Fails with an offer that overlaps another of these, or one of another call.
    pub fn new(offers: &'c [Offer<'c, 'py>]) -> Result<Self, &'c Offer<'c, 'py>> {
        let mut all = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
        let others = all.len();
        for offer in offers {
            let own = offer.claim();
            let overlaps = |other: &Claim| {
                own.addresses.start.max(other.addresses.start) < own.addresses.end.min(other.addresses.end)
            };
            if all.iter().any(|other| (own.is_written || other.is_written) && overlaps(other)) {
                all.truncate(others);
                return Err(offer);
            }
            all.push(own);
        }
        Ok(Self(offers))
    }

    pub fn loans(&mut self) -> impl Iterator<Item = Loan<'_>> {
        self.0.iter().map(|Offer { slot, array, is_written, .. }| {
            let memory = memory(array);
            // SAFETY: The offer keeps the array alive, and the claim keeps every other loan from conflicting with this.
            let bytes = unsafe { if *is_written { Lent::Exclusive(&mut *memory) } else { Lent::Shared(&*memory) } };
            Loan { slot: *slot, shape: array.shape(), bytes }
        })
    }
}

impl Drop for Claims<'_, '_> {
    fn drop(&mut self) {
        let mut all = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
        for own in self.0.iter().map(Offer::claim) {
            if let Some(position) = all.iter().rposition(|claim| *claim == own) {
                all.swap_remove(position);
            }
        }
    }
}
