//! The buffers and the code of one plan, on one stream.

use super::driver::{Dispatch, Driver, Event, Result, Stream};
use super::error::CudaError;
use super::replay::{LONGEST_SEQUENCE, Replayer};
use super::staging::Staging;
use crate::devices::backend::{Block, Code, Failure, Launch, LocalFuture, Memory, MemoryTraits, Read, Region, Session};
use crate::devices::code_table::CodeTable;
use squall_compiler::back::gpu;
use squall_compiler::back::ptx::{self, EntryPoint, Param};
use squall_compiler::{Buffer, Kernel};
use std::sync::Arc;
use std::time::Duration;

pub struct CudaSession {
    stream: Box<dyn Stream>,
    driver: Arc<dyn Driver>,
    /// After the stream, which waits for the GPU when it is dropped.
    partials: Option<Region>,
    compiled: CodeTable<Compiled>,
    staging: Staging,
    replayer: Replayer,
    /// Whether `Event::Start` has been marked, and the time not yet read.
    is_timing: bool,
    /// Whether the stream may have work that nothing has waited for.
    is_busy: bool,
    on_device: Duration,
}

struct Compiled {
    steps: Vec<EntryPoint>,
    /// The stream's numbers for those.
    functions: Vec<usize>,
}

struct Allocation {
    driver: Arc<dyn Driver>,
    address: u64,
}

impl Memory for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.driver.free(self.address);
    }
}

fn address(region: &Region) -> u64 {
    region.memory::<Allocation>().address + region.offset
}

impl CudaSession {
    pub fn new(driver: Arc<dyn Driver>) -> Result<Self> {
        Ok(Self {
            stream: driver.stream()?,
            driver,
            partials: None,
            compiled: CodeTable::default(),
            staging: Staging::default(),
            replayer: Replayer::default(),
            is_timing: false,
            is_busy: false,
            on_device: Duration::ZERO,
        })
    }

    fn flush(&mut self) -> Result<()> {
        if self.replayer.pending.is_empty() {
            return Ok(());
        }
        if !std::mem::replace(&mut self.is_timing, true) {
            self.stream.mark(Event::Start)?;
        }
        self.is_busy = true;
        self.replayer.flush(&mut *self.stream)?;
        self.stream.mark(Event::End)
    }

    /// Each parameter at its natural alignment, as the driver expects them.
    fn pack(&self, launch: &Launch, entry: &EntryPoint, args: &[u64]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(8 * entry.params.len());
        for param in &entry.params {
            let bits = match *param {
                Param::Buffer(Buffer::PARTIALS) => self.partials.as_ref().map_or(0, address),
                Param::Buffer(buffer) => address(launch.region(buffer)),
                Param::Argument(position, _) => args[position],
            };
            let size = param.size() as usize;
            bytes.resize(bytes.len().next_multiple_of(size), 0);
            bytes.extend(&bits.to_le_bytes()[..size]);
        }
        bytes
    }

    fn complete(&mut self) -> Result<()> {
        self.flush()?;
        if std::mem::take(&mut self.is_busy) {
            self.stream.synchronize()?;
            self.staging.drained();
        }
        if std::mem::take(&mut self.is_timing) {
            self.on_device += self.stream.elapsed()?;
        }
        Ok(())
    }
}

impl Session for CudaSession {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, Code> {
        Box::pin(async {
            let mut module = ptx::module(std::slice::from_ref(kernel), self.driver.architecture())?;
            let steps = module.launches.remove(0);
            let names: Vec<_> = steps.iter().map(|entry| &*entry.name).collect();
            let bytes = steps[0].geometry.partial_bytes;
            if bytes > self.partials.as_ref().map_or(0, |partials| partials.bytes) {
                self.complete()?;
                self.partials = Some(Region { block: self.new_block(bytes)?, offset: 0, bytes });
            }
            let functions = self.stream.load(&module.listing.text, &names)?;
            Ok(Code { index: self.compiled.insert(Compiled { steps, functions }), emulates: false })
        })
    }

    fn release(&mut self, code: Code) -> std::result::Result<(), Failure> {
        self.complete()?;
        self.replayer.forget(&mut *self.stream)?;
        self.stream.unload(self.compiled[code].functions[0])?;
        self.compiled.remove(code);
        Ok(())
    }

    fn memory(&self) -> MemoryTraits {
        let divides_blocks = !self.driver.is_checked();
        MemoryTraits { largest: u64::MAX, alignment: if divides_blocks { 256 } else { 8 }, divides_blocks }
    }

    fn new_block(&mut self, bytes: u64) -> std::result::Result<Block, Failure> {
        match self.driver.allocate(bytes) {
            Ok(address) => Ok(Arc::new(Allocation { driver: self.driver.clone(), address })),
            Err(error @ CudaError::NoMemory(_)) => Err(Failure::NoMemory { bytes, cause: error.to_string() }),
            Err(error) => Err(error.into()),
        }
    }

    fn write(&mut self, to: &Region, offset: u64, bytes: &[u8]) -> std::result::Result<(), Failure> {
        self.flush()?;
        self.is_busy = true;
        Ok(self.staging.write(&mut *self.stream, address(to) + offset, bytes)?)
    }

    fn copy(&mut self, from: &Region, to: &Region, bytes: u64) -> std::result::Result<(), Failure> {
        self.flush()?;
        self.is_busy = true;
        Ok(self.stream.copy(address(from), address(to), bytes)?)
    }

    fn launch(&mut self, launch: &Launch) -> std::result::Result<(), Failure> {
        let Compiled { steps, functions } = &self.compiled[launch.code];
        let dispatches = launch.dispatches(steps.iter().map(|step| step.geometry));
        for (position, gpu::Dispatch { groups, args }) in dispatches.into_iter().enumerate() {
            let params = self.pack(launch, &steps[position], &args);
            let threads = steps[position].geometry.threads;
            self.replayer.pending.push(Dispatch { function: functions[position], groups, threads, params });
        }
        if self.replayer.pending.len() >= LONGEST_SEQUENCE {
            self.flush()?;
        }
        Ok(())
    }

    fn read<'s>(&'s mut self, reads: &'s mut [Read]) -> LocalFuture<'s, ()> {
        Box::pin(async move {
            if reads.is_empty() {
                return Ok(());
            }
            self.flush()?;
            self.is_busy = false;
            let reads = reads.iter_mut().map(|read| (address(read.region) + read.offset, &mut *read.into)).collect();
            Ok(self.staging.read(&mut *self.stream, reads)?)
        })
    }

    fn finish(&mut self) -> LocalFuture<'_, ()> {
        Box::pin(async { Ok(self.complete()?) })
    }

    fn take_device_time(&mut self) -> Option<Duration> {
        Some(std::mem::take(&mut self.on_device))
    }
}
