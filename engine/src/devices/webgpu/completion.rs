//! Finds out whether the GPU has run all that it was given.
//!
//! macOS kills a command buffer that takes too long, and wgpu then reports it as done. So every compute pass, which is
//! a command buffer of its own there, ends by counting itself, and the count is read with every result.

const SHADER: &str = "@group(0) @binding(0) var<storage, read_write> passes: u32;
                      @compute @workgroup_size(1) fn count() { passes += 1; }";

pub fn pipeline(device: &wgpu::Device) -> wgpu::ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

pub struct PassCounter {
    pub buffer: wgpu::Buffer,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    expected: u32,
}

impl PassCounter {
    pub const BYTES: u64 = 8;

    pub fn new(device: &wgpu::Device, pipeline: &wgpu::ComputePipeline) -> Self {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let descriptor = wgpu::BufferDescriptor { label: None, size: Self::BYTES, usage, mapped_at_creation: false };
        let buffer = device.create_buffer(&descriptor);
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
        });
        Self { buffer, pipeline: pipeline.clone(), bind_group, expected: 0 }
    }

    pub fn end(&mut self, mut pass: wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.expected = self.expected.wrapping_add(1);
    }

    /// Given a copy of the buffer. A pass that is missing is reported once.
    pub fn is_complete(&mut self, bytes: &[u8]) -> bool {
        let counted = bytemuck::pod_read_unaligned(&bytes[..4]);
        std::mem::replace(&mut self.expected, counted) == counted
    }
}
