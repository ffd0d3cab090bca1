//! The `webgpu` devices, through wgpu: natively on Vulkan, Metal or DX12, and in a browser on its own WebGPU.

mod completion;
mod mishaps;
mod pipeline;
mod session;

pub use mishaps::Mishaps;

use super::backend::{Backend, Failure, Session};
use super::registry::name_of;
use crate::devices::{Device, DeviceInfo};
use crate::error::Error;
use squall_compiler::Program;
use squall_compiler::target::{GpuTarget, Subgroups, Target};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wgpu::Features;

const LOST: &str = "the device was lost, and must be opened again";
const NO_MEMORY: &str = "the GPU has not enough free memory";

#[derive(Clone)]
struct Gpu {
    info: DeviceInfo,
    device: wgpu::Device,
    queue: wgpu::Queue,
    target: GpuTarget,
    /// What has gone wrong since anyone last asked.
    trouble: Arc<Mutex<Option<Trouble>>>,
    pass_counting: wgpu::ComputePipeline,
    drops_next_submission: Arc<AtomicBool>,
}

#[derive(Clone)]
struct Trouble {
    message: String,
    /// Whether the device is lost for good.
    is_lost: bool,
}

/// Keeps the device's first error, unless it is lost afterwards.
fn watch_for_trouble(device: &wgpu::Device) -> Arc<Mutex<Option<Trouble>>> {
    let trouble: Arc<Mutex<Option<Trouble>>> = Arc::default();
    let note = |is_lost: bool| {
        let trouble = trouble.clone();
        move |message: String| {
            let mut trouble = trouble.lock().unwrap_or_else(PoisonError::into_inner);
            if is_lost || trouble.is_none() {
                *trouble = Some(Trouble { message, is_lost });
            }
        }
    };
    let note_error = note(false);
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        note_error(if let wgpu::Error::OutOfMemory { .. } = error { NO_MEMORY.into() } else { error.to_string() })
    }));
    let note_loss = note(true);
    device.set_device_lost_callback(move |_, message| note_loss(format!("{LOST}: {message}")));
    trouble
}

/// `baseline` asks for a browser's default limits and no optional feature.
pub async fn open(number: usize, baseline: bool) -> Result<Device, Error> {
    open_gpu(number, baseline).await.map(Device::from_backend)
}

async fn open_gpu(number: usize, baseline: bool) -> Result<Gpu, Error> {
    let adapter = adapter(number).await?;
    let about = adapter.get_info();
    let wide = Features::SHADER_F64 | Features::SHADER_INT64;
    let optional = [
        ("f64", wide),
        ("64-bit atomics", wide | Features::SHADER_INT64_ATOMIC_ALL_OPS),
        ("subgroups", Features::SUBGROUP),
    ];
    let is_native = !baseline && !cfg!(target_arch = "wasm32");
    let offered: Vec<_> =
        optional.iter().filter(|(_, features)| is_native && adapter.features().contains(*features)).collect();
    let required_features = offered.iter().fold(Features::empty(), |all, (_, features)| all | *features);
    let required_limits = if baseline { wgpu::Limits::default() } else { adapter.limits() };
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = adapter
        .request_device(&descriptor)
        .await
        .map_err(|error| Error::Device(format!("cannot open {}: {error}", about.name)))?;

    let trouble = watch_for_trouble(&device);

    let limits = device.limits();
    let identity = format!("{} {} {}", about.name, about.driver, about.driver_info);
    let is_named = |word| identity.to_lowercase().contains(word);
    // A browser does not name its software adapter's driver.
    let is_lavapipe = is_named("llvmpipe")
        || cfg!(target_arch = "wasm32") && about.device_type == wgpu::DeviceType::Cpu && !is_named("swiftshader");
    let target = GpuTarget {
        wide: required_features.contains(wide),
        wide_atomics: required_features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
        subgroups: if required_features.contains(Features::SUBGROUP) {
            Subgroups::MaybePartial
        } else {
            Subgroups::None
        },
        capped_loops: is_lavapipe,
        searches_uniforms: is_lavapipe,
        buffers: storage_bindings(&limits),
        argument_bytes: limits.max_uniform_buffer_binding_size.min(GpuTarget::BROWSER.argument_bytes.into()) as u32,
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
        ..GpuTarget::BROWSER
    };
    let kind = if baseline { "webgpu-baseline" } else { "webgpu" };
    let info = DeviceInfo {
        name: name_of(kind, number),
        description: Some(identity.trim()).filter(|text| !text.is_empty()).unwrap_or("the browser's adapter").into(),
        is_software: about.device_type == wgpu::DeviceType::Cpu || is_named("swiftshader") || is_named("llvmpipe"),
        features: offered.iter().map(|(name, _)| (*name).into()).collect(),
        limits: vec![
            ("bytes in an array".into(), largest_array(&limits)),
            ("bytes of workgroup memory".into(), target.workgroup_bytes.into()),
        ],
    };
    let pass_counting = completion::pipeline(&device);
    Ok(Gpu { info, device, queue, target, trouble, pass_counting, drops_next_submission: Arc::default() })
}

/// Metal has one limit for all of a shader's buffers, of which two are uniforms here.
fn storage_bindings(limits: &wgpu::Limits) -> u32 {
    let beside_uniforms = limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(2);
    limits.max_storage_buffers_per_shader_stage.min(beside_uniforms).min(64)
}

fn largest_array(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

/// Adapters are numbered with real GPUs first.
async fn adapter(number: usize) -> Result<wgpu::Adapter, Error> {
    let missing = |cause: &str| Error::Device(format!("WebGPU is not available: {cause}"));
    #[cfg(target_arch = "wasm32")]
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(missing("this browser has no WebGPU, has it switched off, or finds no adapter"));
    }
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let mut adapters = if cfg!(target_arch = "wasm32") {
        // A browser gives one adapter, and unless it is asked otherwise, on a laptop the slower.
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        Vec::from_iter(instance.request_adapter(&options).await)
    } else {
        instance.enumerate_adapters(wgpu::Backends::all()).await
    };
    let order = [
        wgpu::DeviceType::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu,
        wgpu::DeviceType::VirtualGpu,
        wgpu::DeviceType::Other,
    ];
    adapters.sort_by_key(|adapter| {
        order.iter().position(|kind| *kind == adapter.get_info().device_type).unwrap_or(order.len())
    });
    match adapters.len() {
        0 => Err(missing("no adapter was found; install your GPU's Vulkan driver, or use the `cpu` device")),
        count if number >= count => Err(missing(&format!("there is no adapter {number}; they go up to {}", count - 1))),
        _ => Ok(adapters.swap_remove(number)),
    }
}

impl Gpu {
    fn trouble(&self) -> MutexGuard<'_, Option<Trouble>> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn submit(&self, mut commands: Option<wgpu::CommandBuffer>) {
        commands.take_if(|_| self.drops_next_submission.swap(false, Ordering::Relaxed));
        self.queue.submit(commands);
    }

    /// Natively this waits for all that has been submitted, and runs the callbacks. A browser does so by itself.
    fn poll(&self) -> Result<(), Failure> {
        if self.is_lost() {
            return self.check();
        }
        let how = if cfg!(target_arch = "wasm32") { wgpu::PollType::Poll } else { wgpu::PollType::wait_indefinitely() };
        // wgpu panics if the device is lost meanwhile.
        let Ok(polled) = catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) else {
            *self.trouble() = Some(Trouble { message: LOST.into(), is_lost: true });
            return self.check();
        };
        self.check()?;
        polled.map(drop).map_err(|error| Failure::Device(format!("WebGPU: {error}")))
    }

    fn check(&self) -> Result<(), Failure> {
        let mut trouble = self.trouble();
        let Some(Trouble { message, .. }) = trouble.clone() else { return Ok(()) };
        trouble.take_if(|trouble| !trouble.is_lost);
        Err(if message == NO_MEMORY {
            Failure::NoMemory { bytes: 0, cause: message }
        } else {
            Failure::Device(format!("WebGPU: {message}"))
        })
    }
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn target(&self) -> Target {
        Target::Gpu(self.target)
    }

    fn is_lost(&self) -> bool {
        self.trouble().as_ref().is_some_and(|trouble| trouble.is_lost)
    }

    fn session(&self, _: &Arc<Program>) -> Result<Box<dyn Session>, Error> {
        Ok(Box::new(session::GpuSession::new(self.clone())))
    }
}
