//! Does to a device what an operating system may, for the tests.

use super::{Gpu, open_gpu};
use crate::devices::Device;
use crate::error::Error;
use std::sync::atomic::Ordering;

/// A device, with the means to make it fail.
pub struct Mishaps(Gpu);

impl Mishaps {
    /// For the first adapter.
    pub async fn open() -> Result<Self, Error> {
        open_gpu(0, false).await.map(Self)
    }

    /// The device that they befall.
    pub fn device(&self) -> Device {
        Device::from_backend(self.0.clone())
    }

    /// The next command buffer does not run, and is reported as done.
    pub fn drop_next_submission(&self) {
        self.0.drops_next_submission.store(true, Ordering::Relaxed);
    }

    /// As a reset of the GPU does.
    pub fn lose_device(&self) {
        self.0.device.destroy();
    }
}
