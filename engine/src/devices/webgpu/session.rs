//! Records launches into a command buffer, and submits it when it has grown, or when something must wait for it.

use super::completion::PassCounter;
use super::pipeline::{self, Compiled};
use super::{Gpu, largest_array};
use crate::devices::backend::{Block, Code, Failure, Launch, LocalFuture, Memory, MemoryTraits, Read, Region, Session};
use crate::devices::code_table::CodeTable;
use futures_channel::oneshot;
use squall_compiler::back::gpu::Dispatch;
use squall_compiler::back::wgsl;
use squall_compiler::{Buffer, Kernel};
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::BufferUsages as Usage;

/// The arguments of all launches in one submission.
const ARGS_BYTES: usize = 1 << 18;
const ARGS_ALIGNMENT: usize = 256;
/// A system ends a submission that takes too long, so one is made once it has so many dispatches, or workgroups.
const MOST_DISPATCHES: u64 = 16;
const MOST_GROUPS: u64 = 1 << 14;
/// A copy passes through a buffer of its own size, and a device that cannot make that is lost.
const MOST_COPIED_BYTES: usize = 64 << 20;

pub struct GpuSession {
    gpu: Gpu,
    /// `Buffer::PARTIALS` and `Buffer::PACKED`.
    internal: HashMap<u32, wgpu::Buffer>,
    compiled: CodeTable<Compiled>,
    bind_groups: HashMap<BindGroupKey, wgpu::BindGroup>,
    zero: wgpu::Buffer,
    args: wgpu::Buffer,
    pending_args: Vec<u8>,
    staging: Option<wgpu::Buffer>,
    // The pass is declared first, so that it is dropped before its encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    has_unsubmitted_writes: bool,
    unsubmitted_dispatches: u64,
    unsubmitted_groups: u64,
    /// Whether something has been submitted that nothing has waited for.
    is_busy: bool,
    passes: PassCounter,
    /// What a browser says of each submission. Its other reports of errors may come after the results, or never.
    #[cfg(target_arch = "wasm32")]
    verdicts: Vec<std::pin::Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct BindGroupKey {
    /// The index of the code.
    kernel: usize,
    stage: usize,
    buffers: Vec<wgpu::Buffer>,
}

/// An array's part of the binding that several share.
struct Packed {
    buffer: wgpu::Buffer,
    offset: u64,
    is_writable: bool,
}

/// A browser would keep a buffer that is only dropped until it collects its garbage.
struct Owned(wgpu::Buffer);

impl Memory for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

fn buffer_of(region: &Region) -> &wgpu::Buffer {
    &region.memory::<Owned>().0
}

fn new_buffer(gpu: &Gpu, size: u64, usage: Usage) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

impl GpuSession {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            internal: HashMap::new(),
            compiled: CodeTable::default(),
            bind_groups: HashMap::new(),
            zero: new_buffer(&gpu, 32, Usage::UNIFORM),
            args: new_buffer(&gpu, ARGS_BYTES as u64, Usage::UNIFORM | Usage::COPY_DST),
            pending_args: Vec::new(),
            staging: None,
            pass: None,
            encoder: None,
            has_unsubmitted_writes: false,
            unsubmitted_dispatches: 0,
            unsubmitted_groups: 0,
            is_busy: false,
            passes: PassCounter::new(&gpu.device, &gpu.pass_counting),
            #[cfg(target_arch = "wasm32")]
            verdicts: Vec::new(),
            gpu,
        }
    }

    fn buffer(&self, launch: &Launch, number: u32) -> wgpu::Buffer {
        self.internal.get(&number).unwrap_or_else(|| buffer_of(launch.region(number))).clone()
    }

    fn end_pass(&mut self) {
        if let Some(pass) = self.pass.take() {
            self.passes.end(pass);
        }
    }

    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        self.encoder.get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()))
    }

    fn submit(&mut self) {
        self.end_pass();
        self.unsubmitted_dispatches = 0;
        self.unsubmitted_groups = 0;
        if !self.pending_args.is_empty() {
            self.gpu.queue.write_buffer(&self.args, 0, &self.pending_args);
            self.pending_args.clear();
        }
        if std::mem::take(&mut self.has_unsubmitted_writes) || self.encoder.is_some() {
            self.is_busy = true;
            #[cfg(target_arch = "wasm32")]
            let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
            self.gpu.submit(self.encoder.take().map(wgpu::CommandEncoder::finish));
            #[cfg(target_arch = "wasm32")]
            self.verdicts.push(Box::pin(scope.pop()));
        }
    }

    async fn wait<T>(&mut self, done: oneshot::Receiver<T>) -> Result<T, Failure> {
        self.is_busy = false;
        self.gpu.poll()?;
        let outcome = done.await;
        self.gpu.check()?;
        #[cfg(target_arch = "wasm32")]
        for verdict in std::mem::take(&mut self.verdicts) {
            if let Some(error) = verdict.await {
                return Err(Failure::Device(format!("WebGPU refused the work, perhaps for want of memory: {error}")));
            }
        }
        outcome.map_err(|_| Failure::Device("WebGPU: the device stopped answering".into()))
    }

    fn storage(&mut self, bytes: u64) -> Result<wgpu::Buffer, Failure> {
        let limit = largest_array(&self.gpu.device.limits());
        let name = &self.gpu.info.name;
        if bytes > limit {
            return Err(Failure::Device(format!(
                "the arrays that must share one binding have {bytes} bytes, over the limit of {limit} on `{name}`; use `cpu`"
            )));
        }
        // They would keep the buffers that this one replaces alive.
        self.bind_groups.clear();
        let buffer = new_buffer(&self.gpu, bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        self.gpu.check().map(|()| buffer).map_err(|failure| match failure {
            Failure::NoMemory { cause, .. } => Failure::NoMemory { bytes, cause },
            other => other,
        })
    }

    fn grow(&mut self, buffer: u32, bytes: u64) -> Result<(), Failure> {
        if self.internal.get(&buffer).is_none_or(|known| known.size() < bytes) {
            let larger = self.storage(bytes.max(8))?;
            self.internal.insert(buffer, larger);
        }
        Ok(())
    }

    fn dispatch(
        &mut self,
        launch: &Launch,
        stage: usize,
        Dispatch { groups, mut args }: Dispatch,
    ) -> Result<(), Failure> {
        let mut packed = Vec::new();
        let mut packed_bytes = 0;
        for binding in &self.compiled[launch.code].stages[stage].entry.packed {
            let buffer = self.buffer(launch, binding.buffer);
            args.push(packed_bytes / 8);
            packed.push(Packed { buffer: buffer.clone(), offset: packed_bytes, is_writable: binding.writable });
            packed_bytes += buffer.size();
        }
        if !packed.is_empty() {
            self.grow(Buffer::PACKED, packed_bytes)?;
        }
        for Packed { buffer, offset, .. } in &packed {
            let whole = self.buffer(launch, Buffer::PACKED);
            self.encoder().copy_buffer_to_buffer(buffer, 0, &whole, *offset, buffer.size());
        }

        let (offset, size) = self.push_args(launch.code, stage, &args);
        let bind_group = self.bind_group(launch, stage, size);
        let pass = self
            .pass
            .take()
            .unwrap_or_else(|| self.encoder().begin_compute_pass(&Default::default()).forget_lifetime());
        let pass = self.pass.insert(pass);
        pass.set_pipeline(&self.compiled[launch.code].stages[stage].pipeline);
        pass.set_bind_group(0, &bind_group, &[offset]);
        pass.dispatch_workgroups(groups[0], groups[1], groups[2]);
        self.unsubmitted_dispatches += 1;
        self.unsubmitted_groups += groups.into_iter().map(u64::from).product::<u64>();

        for Packed { buffer, offset, .. } in packed.iter().filter(|part| part.is_writable) {
            let whole = self.buffer(launch, Buffer::PACKED);
            self.encoder().copy_buffer_to_buffer(&whole, *offset, buffer, 0, buffer.size());
        }
        Ok(())
    }

    /// Returns their offset and size.
    fn push_args(&mut self, code: Code, stage: usize, args: &[u64]) -> (u32, u64) {
        let mut bytes = Vec::new();
        for (ty, bits) in self.compiled[code].stages[stage].entry.args.iter().zip(args) {
            let size = ty.size() as usize;
            bytes.resize(bytes.len().next_multiple_of(size), 0);
            bytes.extend(&bits.to_le_bytes()[..size]);
        }
        bytes.resize(bytes.len().next_multiple_of(ARGS_ALIGNMENT), 0);
        if self.pending_args.len() + bytes.len() > ARGS_BYTES {
            self.submit();
        }
        self.pending_args.extend(&bytes);
        ((self.pending_args.len() - bytes.len()) as u32, bytes.len() as u64)
    }

    fn bind_group(&mut self, launch: &Launch, stage: usize, args_bytes: u64) -> wgpu::BindGroup {
        let pipeline = &self.compiled[launch.code].stages[stage];
        let buffers = pipeline.entry.bindings.iter().map(|binding| self.buffer(launch, binding.buffer)).collect();
        let create = |BindGroupKey { buffers, .. }: &BindGroupKey| {
            let args = wgpu::BufferBinding { buffer: &self.args, offset: 0, size: wgpu::BufferSize::new(args_bytes) };
            let uniforms = [
                (wgsl::ZERO_BINDING, self.zero.as_entire_binding()),
                (wgsl::ARGS_BINDING, wgpu::BindingResource::Buffer(args)),
            ];
            let all = uniforms
                .into_iter()
                .chain((wgsl::FIRST_BUFFER_BINDING..).zip(buffers.iter().map(wgpu::Buffer::as_entire_binding)));
            let entries: Vec<_> = all.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            })
        };
        let key = BindGroupKey { kernel: launch.code.index, stage, buffers };
        self.bind_groups.entry(key).or_insert_with_key(create).clone()
    }

    async fn read_back(&mut self, reads: &mut [Read<'_>]) -> Result<(), Failure> {
        let padded = |read: &Read| read.into.len().next_multiple_of(8) as u64;
        let total = PassCounter::BYTES + reads.iter().map(padded).sum::<u64>();
        // Taken out, so that one which a failure leaves mapped is not used again.
        let staging = self.staging.take().filter(|staging| staging.size() >= total);
        let staging = staging.unwrap_or_else(|| new_buffer(&self.gpu, total, Usage::MAP_READ | Usage::COPY_DST));
        let counter = self.passes.buffer.clone();
        self.encoder().copy_buffer_to_buffer(&counter, 0, &staging, 0, PassCounter::BYTES);
        let mut offset = PassCounter::BYTES;
        for read in reads.iter() {
            self.encoder().copy_buffer_to_buffer(buffer_of(read.region), read.offset, &staging, offset, padded(read));
            offset += padded(read);
        }
        self.submit();
        let (sender, done) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, ..total, |outcome| drop(sender.send(outcome)));
        let unreadable =
            |error: &dyn std::fmt::Display| Failure::Device(format!("WebGPU: cannot read the results: {error}"));
        self.wait(done).await?.map_err(|error| unreadable(&error))?;
        let view = staging.get_mapped_range(..total).map_err(|error| unreadable(&error))?;
        let (count, mut rest) = view.split_at(PassCounter::BYTES as usize);
        if !self.passes.is_complete(count) {
            return Err(Failure::Device(
                "WebGPU: the system ended a launch early, as macOS does with one that takes some seconds; split the \
                 work into shorter launches, or use `cpu`"
                    .into(),
            ));
        }
        for read in reads {
            read.into.copy_from_slice(&rest[..read.into.len()]);
            rest = &rest[padded(read) as usize..];
        }
        drop(view);
        staging.unmap();
        self.staging = Some(staging);
        Ok(())
    }
}

impl Session for GpuSession {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, Code> {
        Box::pin(async {
            let compiled = pipeline::compile(&self.gpu, kernel).await?;
            self.grow(Buffer::PARTIALS, compiled.stages[0].entry.geometry.partial_bytes)?;
            let emulates = compiled.emulates;
            Ok(Code { index: self.compiled.insert(compiled), emulates })
        })
    }

    fn release(&mut self, code: Code) -> Result<(), Failure> {
        // They are for its layout, and other code will get its index.
        self.bind_groups.clear();
        self.compiled.remove(code);
        Ok(())
    }

    /// A buffer cannot be bound for reading and for writing at once, so each array has its own.
    fn memory(&self) -> MemoryTraits {
        MemoryTraits { largest: largest_array(&self.gpu.device.limits()) & !15, alignment: 8, divides_blocks: false }
    }

    #[cfg_attr(target_arch = "wasm32", expect(clippy::arc_with_non_send_sync, reason = "a browser has one thread"))]
    fn new_block(&mut self, bytes: u64) -> Result<Block, Failure> {
        // A shader may bind it as vectors of 16 bytes, and would not see a last one that is short.
        Ok(Arc::new(Owned(self.storage(bytes.next_multiple_of(16))?)))
    }

    fn write(&mut self, to: &Region, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        // A write takes effect before the commands that are submitted with it.
        if self.encoder.is_some() {
            self.submit();
        }
        let (whole, rest) = bytes.split_at(bytes.len() & !3);
        for (start, piece) in (0..).step_by(MOST_COPIED_BYTES).zip(whole.chunks(MOST_COPIED_BYTES)) {
            if start > 0 {
                // This frees what the last piece has passed through.
                self.gpu.submit(None);
                self.gpu.poll()?;
            }
            self.gpu.queue.write_buffer(buffer_of(to), offset + start, piece);
        }
        if !rest.is_empty() {
            self.gpu.queue.write_buffer(buffer_of(to), offset + whole.len() as u64, &[rest, &[0; 3]].concat()[..4]);
        }
        self.has_unsubmitted_writes = true;
        Ok(())
    }

    fn copy(&mut self, from: &Region, to: &Region, bytes: u64) -> Result<(), Failure> {
        self.encoder().copy_buffer_to_buffer(buffer_of(from), 0, buffer_of(to), 0, bytes);
        Ok(())
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Failure> {
        let dispatches = launch.dispatches(self.compiled[launch.code].stages.iter().map(|stage| stage.entry.geometry));
        for (stage, dispatch) in dispatches.into_iter().enumerate() {
            self.dispatch(launch, stage, dispatch)?;
        }
        if self.unsubmitted_dispatches >= MOST_DISPATCHES || self.unsubmitted_groups >= MOST_GROUPS {
            self.submit();
        }
        Ok(())
    }

    fn read<'s>(&'s mut self, reads: &'s mut [Read]) -> LocalFuture<'s, ()> {
        Box::pin(async move {
            let mut batch = Vec::new();
            let mut batch_bytes = 0;
            for Read { region, offset, into } in reads {
                for (offset, into) in (*offset..).step_by(MOST_COPIED_BYTES).zip(into.chunks_mut(MOST_COPIED_BYTES)) {
                    if batch_bytes + into.len() > MOST_COPIED_BYTES {
                        self.read_back(&mut std::mem::take(&mut batch)).await?;
                        batch_bytes = 0;
                    }
                    batch_bytes += into.len();
                    batch.push(Read { region, offset, into });
                }
            }
            if batch.is_empty() { Ok(()) } else { self.read_back(&mut batch).await }
        })
    }

    fn finish(&mut self) -> LocalFuture<'_, ()> {
        Box::pin(async {
            self.submit();
            if !self.is_busy {
                return self.gpu.check();
            }
            let (sender, done) = oneshot::channel();
            self.gpu.queue.on_submitted_work_done(|| _ = sender.send(()));
            self.wait(done).await
        })
    }
}
