//! From a kernel to compute pipelines.

use super::Gpu;
use crate::devices::backend::Failure;
use squall_compiler::Kernel;
use squall_compiler::back::wgsl::{self, EntryPoint};

pub struct Pipeline {
    pub entry: EntryPoint,
    pub layout: wgpu::BindGroupLayout,
    pub pipeline: wgpu::ComputePipeline,
}

pub struct Compiled {
    pub emulates: bool,
    /// They run in turn.
    pub stages: Vec<Pipeline>,
}

pub async fn compile(gpu: &Gpu, kernel: &Kernel) -> Result<Compiled, Failure> {
    let mut module = wgsl::module(std::slice::from_ref(kernel), &gpu.target)?;
    let launch = module.launches.remove(0);
    let most =
        gpu.device.limits().max_compute_invocations_per_workgroup.min(gpu.device.limits().max_compute_workgroup_size_x);
    if launch.steps.iter().any(|step| step.geometry.threads > most) {
        return Err(Failure::Device(format!("a workgroup on `{}` has at most {most} threads", gpu.info.name)));
    }
    let scopes =
        [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal].map(|filter| gpu.device.push_error_scope(filter));
    let descriptor =
        wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(module.listing.text.into()) };
    // Metal's and DirectX's compilers reason from an endless loop as C++ does, and might then drop bounds checks.
    let force_loop_bounding = gpu.device.adapter_info().backend != wgpu::Backend::Vulkan;
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: Bounds checks stay on. Loops go uncounted only on Vulkan, where an endless one is ended as a lost device.
    let shader = unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) };
    let stages = launch.steps.into_iter().map(|entry| stage(gpu, &shader, entry)).collect();
    let [validation, internal] = scopes;
    let errors = [internal.pop(), validation.pop()];
    for error in errors {
        if let Some(error) = error.await {
            let reasons: Vec<_> =
                shader.get_compilation_info().await.messages.into_iter().map(|reason| reason.message).collect();
            return Err(Failure::Device(format!(
                "the driver refused the shader for `{}`: {error}{}",
                kernel.function.name,
                reasons.join("\n")
            )));
        }
    }
    Ok(Compiled { emulates: launch.emulates, stages })
}

fn stage(gpu: &Gpu, module: &wgpu::ShaderModule, entry: EntryPoint) -> Pipeline {
    let binding = |binding, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == wgsl::ARGS_BINDING, min_binding_size: None },
        count: None,
    };
    let uniforms = [wgsl::ZERO_BINDING, wgsl::ARGS_BINDING].map(|slot| binding(slot, wgpu::BufferBindingType::Uniform));
    let storage = (wgsl::FIRST_BUFFER_BINDING..).zip(&entry.bindings);
    let storage =
        storage.map(|(slot, buffer)| binding(slot, wgpu::BufferBindingType::Storage { read_only: !buffer.writable }));
    let entries: Vec<_> = uniforms.into_iter().chain(storage).collect();
    let layout =
        gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let layouts =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(&entry.name),
        layout: Some(&gpu.device.create_pipeline_layout(&layouts)),
        module,
        entry_point: Some(&entry.name),
        // A kernel gives every variable a value before it reads it.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    Pipeline { entry, layout, pipeline }
}
