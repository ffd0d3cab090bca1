//! The devices that a browser lacks.

use super::simulated_cuda::{self, Simulator};
use squall::Device;

/// The real GPU if `SQUALL_CUDA` is set, and otherwise the interpreter of PTX.
pub fn cuda() -> &'static str {
    if std::env::var_os("SQUALL_CUDA").is_some() { "cuda" } else { simulated_cuda::NAME }
}

/// `cpu` is Cranelift too where it cannot use LLVM.
pub fn cranelift() -> &'static str {
    if Device::open("cpu:1").is_ok() { "cpu:1" } else { "cpu" }
}

pub fn open(name: &str) -> Device {
    let opened = match name {
        simulated_cuda::NAME => Ok(Simulator::default().device()),
        _ => Device::open(name),
    };
    opened.expect("the tests need every device")
}
