//! Where kernels run.

pub(crate) mod backend;
pub(crate) mod chooser;
mod code_table;
mod cpu;
#[cfg(all(feature = "cuda", not(target_arch = "wasm32")))]
pub(crate) mod cuda;
mod host_memory;
pub(crate) mod interpreting;
mod reference;
mod registry;
#[cfg(not(target_arch = "wasm32"))]
mod sharing;
pub(crate) mod webgpu;

#[cfg(not(target_arch = "wasm32"))]
pub use cpu::{cache_code_in, find_llvm_in};
pub use registry::ListedDevice;

use crate::error::Error;
use backend::Backend;
use chooser::Chooser;
use std::sync::Arc;

/// A place to run kernels. Clones share it.
#[derive(Clone)]
pub struct Device {
    /// For `auto`, the first candidate's.
    pub(crate) backend: Arc<dyn Backend>,
    chooser: Option<Arc<Chooser>>,
}

/// What a device is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that opens it, such as `cpu` or `webgpu:1`.
    pub name: String,
    /// The hardware and its driver.
    pub description: String,
    /// Whether it imitates a GPU on the CPU, so that its times say nothing about a GPU's.
    pub is_software: bool,
    /// What it offers beyond the least that a device may.
    pub features: Vec<String>,
    /// The limits that a kernel may meet, by name.
    pub limits: Vec<(String, u64)>,
}

impl Device {
    fn from_backend(backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), chooser: None }
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        self.chooser.as_ref().map_or_else(|| self.backend.info(), |chooser| &chooser.info)
    }

    /// Whether it has stopped for good, as after a reset of the GPU, and must be opened again.
    pub fn is_lost(&self) -> bool {
        self.candidates().iter().any(|candidate| candidate.backend.is_lost())
    }

    /// A device that stands for the fastest of the CPU and these. A plan's first execution times each, copies included,
    /// unless a plan of the same code and sizes has done so before. Software adapters are left out.
    pub fn auto(others: &[Device]) -> Result<Device, Error> {
        let others = others
            .iter()
            .filter(|other| !other.info().is_software && other.chooser.is_none() && other.info().name != "cpu");
        let cpu = cpu::open(0)?;
        Ok(Self { chooser: Some(Chooser::new([&cpu].into_iter().chain(others).cloned().collect()).into()), ..cpu })
    }

    /// The devices that `auto` chooses from, the CPU first. Any other device has only itself.
    pub fn candidates(&self) -> &[Device] {
        self.chooser.as_ref().map_or(std::slice::from_ref(self), |chooser| &chooser.candidates)
    }

    /// What `auto` has chosen so far, if anything, as text to keep for [`restore_choices`](Self::restore_choices).
    pub fn save_choices(&self) -> Option<String> {
        self.chooser.as_ref()?.save()
    }

    /// Reminds `auto` of earlier choices. Those made on other hardware do no harm.
    pub fn restore_choices(&self, saved: &str) -> Result<(), Error> {
        self.chooser.as_ref().map_or(Ok(()), |chooser| chooser.restore(saved))
    }

    pub(crate) fn chooser(&self) -> Option<Arc<Chooser>> {
        self.chooser.clone()
    }

    /// The device itself, or what `auto` compiles for until it has chosen.
    pub(crate) fn first_candidate(&self) -> &Device {
        &self.candidates()[0]
    }

    pub(crate) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.backend, &other.backend)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}
