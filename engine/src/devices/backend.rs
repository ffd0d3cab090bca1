//! What a device implements.

use super::DeviceInfo;
use crate::error::Error;
use crate::monitor::Monitor;
use squall_compiler::back::{Refusal, gpu};
use squall_compiler::target::Target;
use squall_compiler::{Diagnostic, Kernel, Program};
use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

/// The outcome of work that a browser cannot wait for.
pub type LocalFuture<'f, T> = Pin<Box<dyn Future<Output = Result<T, Failure>> + 'f>>;

#[cfg(target_arch = "wasm32")]
pub use std::any::{Any as Movable, Any as Shareable};
/// `Send`, except in a browser, whose objects belong to one thread.
#[cfg(not(target_arch = "wasm32"))]
pub use std::marker::{Send as Movable, Sync as Shareable};

pub trait Backend: Movable + Shareable {
    fn info(&self) -> &DeviceInfo;
    fn target(&self) -> Target;
    fn is_lost(&self) -> bool {
        false
    }
    fn session(&self, program: &Arc<Program>) -> Result<Box<dyn Session>, Error>;
}

/// A block of a device's memory, which any session of that device can use. It is freed when it is dropped.
pub trait Memory: Any + Movable + Shareable {}

pub type Block = Arc<dyn Memory>;

#[derive(Clone)]
pub struct Region {
    pub block: Block,
    pub offset: u64,
    /// Not zero, and a multiple of 8 unless the memory is borrowed.
    pub bytes: u64,
}

impl Region {
    pub fn memory<T: Memory>(&self) -> &T {
        (&*self.block as &dyn Any).downcast_ref().expect("a region is of the session's own device")
    }
}

#[derive(Clone, Copy)]
pub struct MemoryTraits {
    /// The most bytes in one region, a multiple of the alignment.
    pub largest: u64,
    /// Of a region's offset and size.
    pub alignment: u64,
    /// Whether one block may hold several regions.
    pub divides_blocks: bool,
}

/// The code and the queue of one plan. Operations take effect in order, and may still be running when they return.
///
/// Its caller keeps a block alive until the session has finished with it or is dropped, lets no two regions overlap,
/// and shares a region with another session only while neither writes it.
pub trait Session: Movable {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, Code>;
    /// Frees code that is not running, and will not be launched again. Later code may get its index.
    fn release(&mut self, code: Code) -> Result<(), Failure>;
    fn memory(&self) -> MemoryTraits;
    /// Its contents are unspecified.
    fn new_block(&mut self, bytes: u64) -> Result<Block, Failure>;
    /// The caller's own memory as a region of just its size, if kernels can work there.
    ///
    /// # Safety
    /// While the region exists, the memory must stay valid, and nothing else may write it, or read it if a kernel writes.
    #[cfg(not(target_arch = "wasm32"))]
    unsafe fn borrow(&self, _memory: *mut [u8]) -> Option<Region> {
        None
    }
    /// The offset is a multiple of 8. What follows the bytes, up to the next such multiple, may be overwritten.
    fn write(&mut self, to: &Region, offset: u64, bytes: &[u8]) -> Result<(), Failure>;
    /// From the start of one region to that of another, in different blocks. The size is a multiple of 8, unless
    /// the memory is borrowed.
    fn copy(&mut self, from: &Region, to: &Region, bytes: u64) -> Result<(), Failure>;
    /// A failed check is returned at once, or left in the status buffer.
    fn launch(&mut self, launch: &Launch) -> Result<(), Failure>;
    fn read<'s>(&'s mut self, reads: &'s mut [Read]) -> LocalFuture<'s, ()>;
    /// Waits for everything so far.
    fn finish(&mut self) -> LocalFuture<'_, ()>;
    /// How long the finished launches have taken since it was last asked, if the device has a clock of its own.
    fn take_device_time(&mut self) -> Option<Duration> {
        None
    }
}

/// A kernel that a session has compiled.
#[derive(Clone, Copy)]
pub struct Code {
    pub index: usize,
    pub emulates: bool,
}

pub struct Launch<'l> {
    pub code: Code,
    /// None is zero. They are also the first of `args`.
    pub extents: &'l [u64],
    pub args: &'l [u64],
    /// By buffer. The session supplies `Buffer::PARTIALS` and `Buffer::PACKED` itself.
    pub buffers: &'l [Option<Region>],
    pub monitor: &'l Monitor,
    /// Counts the launches of an execution.
    pub number: u32,
    pub stops_at_nan: bool,
    /// For a CPU: into how many parts to deal the grid, as `Op::Part` has them.
    pub parts: Option<u32>,
}

pub struct Read<'r> {
    pub region: &'r Region,
    /// A multiple of 8.
    pub offset: u64,
    pub into: &'r mut [u8],
}

/// Why an execution has ended early, before it is put into words.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Failure {
    Fault(Box<Diagnostic>),
    /// A check has failed. Its values are in words, as the status buffer would have them.
    Check {
        site: u32,
        words: Vec<u32>,
    },
    Device(String),
    NoMemory {
        bytes: u64,
        cause: String,
    },
    /// The driver ended a loop early.
    CutShort,
    Other(Error),
}

impl Launch<'_> {
    pub fn region(&self, buffer: u32) -> &Region {
        self.buffers[buffer as usize].as_ref().expect("a launch's buffers are on the device")
    }

    /// For a GPU, whose code has these steps.
    pub fn dispatches(&self, steps: impl Iterator<Item = gpu::Geometry>) -> Vec<gpu::Dispatch> {
        gpu::dispatches(steps, self.extents, self.args, self.number)
    }

    /// For a device that can stop within a launch.
    pub fn check_cancelled(&self) -> Result<(), Failure> {
        Ok(self.monitor.check()?)
    }
}

impl From<Diagnostic> for Failure {
    fn from(fault: Diagnostic) -> Self {
        Self::Fault(fault.into())
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { message, span }: Refusal) -> Self {
        Diagnostic::fault(span, message).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub fn ready<'f, T: 'f>(result: Result<T, Failure>) -> LocalFuture<'f, T> {
    Box::pin(std::future::ready(result))
}
