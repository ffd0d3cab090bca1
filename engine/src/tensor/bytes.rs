//! A tensor's memory, which clones share until one is changed.

use crate::error::Error;
use bytemuck::Pod;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// Any vector of numbers, so that one can be taken over without a copy.
trait Storage: Send + Sync + RefUnwindSafe {
    fn bytes(&self) -> &[u8];
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<T: Pod + Send + Sync + RefUnwindSafe> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

#[derive(Clone)]
pub struct Bytes {
    storage: Arc<dyn Storage>,
    len: usize,
}

impl<T: Pod + Send + Sync + RefUnwindSafe> From<Vec<T>> for Bytes {
    fn from(items: Vec<T>) -> Self {
        Self { len: size_of_val(&items[..]), storage: Arc::new(items) }
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage.bytes()[..self.len]
    }
}

impl Bytes {
    /// Aligned for any number. The system supplies its pages as they are first written.
    pub fn zeroed(bytes: u64) -> Result<Self, Error> {
        let words = usize::try_from(bytes).ok().and_then(|len| bytemuck::try_zeroed_vec::<u64>(len.div_ceil(8)).ok());
        let words = words.ok_or_else(|| Error::Input(format!("the host has not enough memory for {bytes} bytes")))?;
        Ok(Self { storage: Arc::new(words), len: bytes as usize })
    }

    fn unshared(&mut self) -> Option<&mut [u8]> {
        Some(&mut Arc::get_mut(&mut self.storage)?.bytes_mut()[..self.len])
    }

    /// For writing every byte, which spares the copy that `make_mut` may need.
    pub fn overwrite(&mut self) -> Result<&mut [u8], Error> {
        if self.unshared().is_none() {
            *self = Self::zeroed(self.len as u64)?;
        }
        Ok(self.unshared().expect("it is new, or was not shared"))
    }

    pub fn make_mut(&mut self) -> Result<&mut [u8], Error> {
        let shared = self.unshared().is_none().then(|| self.clone());
        let bytes = self.overwrite()?;
        if let Some(shared) = shared {
            bytes.copy_from_slice(&shared);
        }
        Ok(bytes)
    }

    /// Takes on the other's contents, in its own memory if it has some.
    pub fn assign(&mut self, other: &Bytes) {
        match self.unshared().filter(|bytes| bytes.len() == other.len()) {
            Some(bytes) => bytes.copy_from_slice(other),
            None => *self = other.clone(),
        }
    }
}
