//! The `webgpu` devices, through wgpu: natively on Vulkan, Metal or DX12, and in a browser on its own WebGPU.

mod pipeline;
mod session;

use super::backend::{Backend, Failure, Session};
use super::registry::name_of;
use crate::devices::{Device, DeviceInfo};
use crate::error::Error;
use squall_compiler::Program;
use squall_compiler::target::{GpuTarget, Target};
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::Features;

const NO_MEMORY: &str = "the GPU has not enough free memory";

#[derive(Clone)]
struct Gpu {
    info: DeviceInfo,
    device: wgpu::Device,
    queue: wgpu::Queue,
    target: GpuTarget,
    /// What has gone wrong since anyone last asked.
    trouble: Arc<Mutex<Option<Trouble>>>,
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
    device.set_device_lost_callback(move |_, message| {
        note_loss(format!("the device was lost, and must be opened again: {message}"))
    });
    trouble
}

/// `baseline` asks for a browser's default limits and no optional feature.
pub async fn open(number: usize, baseline: bool) -> Result<Device, Error> {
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
        subgroups: required_features.contains(Features::SUBGROUP),
        capped_loops: is_lavapipe,
        searches_uniforms: is_lavapipe,
        buffers: limits.max_storage_buffers_per_shader_stage.min(64),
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
    Ok(Device::from_backend(Gpu { info, device, queue, target, trouble }))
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
    let mut adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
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
    fn check(&self) -> Result<(), Failure> {
        let mut trouble = self.trouble.lock().unwrap_or_else(PoisonError::into_inner);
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

    fn session(&self, _: &Arc<Program>) -> Result<Box<dyn Session>, Error> {
        Ok(Box::new(session::GpuSession::new(self.clone())))
    }
}
