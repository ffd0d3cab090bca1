//! The `cuda` devices. NVIDIA's driver is loaded at run time, so a program that has this also starts without one.

pub mod driver;
pub mod error;
mod nvidia;
mod replay;
mod session;
mod staging;

use super::backend::{Backend, Session};
use super::{Device, DeviceInfo};
use crate::error::Error;
use driver::Driver;
use squall_compiler::Program;
use squall_compiler::target::Target;
use std::sync::Arc;

struct Cuda {
    info: DeviceInfo,
    driver: Arc<dyn Driver>,
}

pub fn open(number: usize) -> Result<Device, Error> {
    let (driver, info) = nvidia::open(number)?;
    Ok(on_driver(info, driver))
}

/// The device on any driver. The tests put an interpreter in the place of NVIDIA's.
pub fn on_driver(info: DeviceInfo, driver: impl Driver + 'static) -> Device {
    Device::from_backend(Cuda { info, driver: Arc::new(driver) })
}

impl Backend for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn target(&self) -> Target {
        Target::Gpu(self.driver.architecture().target())
    }

    fn session(&self, _: &Arc<Program>) -> Result<Box<dyn Session>, Error> {
        Ok(Box::new(session::CudaSession::new(self.driver.clone())?))
    }
}
