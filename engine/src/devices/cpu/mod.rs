//! The `cpu` device: cuts a grid into chunks, and runs the compiled function on each.

#[cfg_attr(not(target_arch = "wasm32"), path = "native/mod.rs")]
#[cfg_attr(target_arch = "wasm32", path = "browser/mod.rs")]
mod jit;

mod chunks;
mod job;

#[cfg(not(target_arch = "wasm32"))]
pub use jit::{cache_code_in, find_llvm_in};

use super::backend::{Backend, Session};
use super::registry::name_of;
use crate::devices::{Device, DeviceInfo};
use crate::error::Error;
use squall_compiler::Program;
use squall_compiler::target::Target;
use std::sync::Arc;

#[cfg(target_arch = "wasm32")]
pub use jit::start_threads;

struct Cpu {
    info: DeviceInfo,
    machine: jit::Machine,
}

/// The number picks a way to make machine code, the fastest first.
pub fn open(number: usize) -> Result<Device, Error> {
    let name = name_of("cpu", number);
    let machine = jit::Machine::all().map_err(Error::Device)?.into_iter().nth(number);
    let machine = machine.ok_or_else(|| Error::Device(format!("there is no device `{name}`; use `cpu`")))?;
    let features = machine.target().fma.then(|| "fma".into()).into_iter().collect();
    let info = DeviceInfo { name, description: machine.describe(), features, ..DeviceInfo::default() };
    Ok(Device::from_backend(Cpu { info, machine }))
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn target(&self) -> Target {
        Target::Cpu(self.machine.target())
    }

    fn session(&self, _: &Arc<Program>) -> Result<Box<dyn Session>, Error> {
        Ok(self.machine.session())
    }
}
