//! Memory for the devices that run in this process.

use super::backend::{
    Block, Code, Failure, Launch, LocalFuture, Memory, MemoryTraits, Movable, Read, Region, Session, ready,
};
use squall_compiler::Kernel;
use std::sync::Arc;

/// Vectors that start on a cache line do not straddle two.
const ALIGNMENT: usize = 64;
#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// Memory at an address that stays the same.
pub struct Aligned {
    start: *mut u8,
    len: usize,
    _storage: Box<dyn Send + Sync>,
}

// SAFETY: It owns or has borrowed what it points to, and `Buffers` keeps threads to regions of their own.
unsafe impl Send for Aligned {}
// SAFETY: As above.
unsafe impl Sync for Aligned {}

impl Memory for Aligned {}

impl Aligned {
    /// Zeroed.
    pub fn new(bytes: u64) -> Result<Self, Failure> {
        let lacking = || Failure::NoMemory { bytes, cause: format!("there is not enough memory for {bytes} bytes") };
        let len = usize::try_from(bytes).map_err(|_| lacking())?;
        // With small pages, a kernel that streams through a large array spends up to half its time finding them.
        #[cfg(target_os = "linux")]
        if len >= HUGE_PAGE {
            let mut pages = memmap2::MmapMut::map_anon(len).map_err(|_| lacking())?;
            pages.advise(memmap2::Advice::HugePage).ok();
            return Ok(Self { start: pages.as_mut_ptr(), len, _storage: Box::new(pages) });
        }
        let mut storage: Vec<u8> = bytemuck::try_zeroed_vec(len.saturating_add(ALIGNMENT)).map_err(|()| lacking())?;
        let start = storage.as_mut_ptr().wrapping_add(storage.as_ptr().addr().wrapping_neg() % ALIGNMENT);
        Ok(Self { start, len, _storage: Box::new(storage) })
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: The storage is initialised and long enough, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

fn copy(from: &[u8], to: &mut [u8]) {
    #[cfg(not(target_arch = "wasm32"))]
    super::sharing::copy(from, to);
    #[cfg(target_arch = "wasm32")]
    to.copy_from_slice(from);
}

fn locate(region: &Region) -> *mut [u8] {
    let block: &Aligned = region.memory();
    assert!(region.offset + region.bytes <= block.len as u64, "a region lies in its block");
    std::ptr::slice_from_raw_parts_mut(block.start.wrapping_add(region.offset as usize), region.bytes as usize)
}

/// The regions of a launch, by buffer.
pub struct Buffers<'b>(&'b [Option<Region>]);

impl Buffers<'_> {
    pub fn address(&self, buffer: u32) -> *mut [u8] {
        locate(self.0[buffer as usize].as_ref().expect("a launch's buffers are on the device"))
    }

    /// Not for borrowed memory, unless the kernel writes it.
    pub fn bytes(&mut self, buffer: u32) -> &mut [u8] {
        // SAFETY: Regions are the session's alone (see `Session`), and this borrow rules out a second slice.
        unsafe { &mut *self.address(buffer) }
    }
}

/// What runs kernels on [`Buffers`]. It is a `Session` through `InProcess`.
pub trait Runner: Movable {
    /// Gives the index for its [`Code`].
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, usize>;
    fn release(&mut self, code: Code);
    fn run(&mut self, launch: &Launch, buffers: &mut Buffers) -> Result<(), Failure>;
}

pub struct InProcess<R>(pub R);

impl<R: Runner + 'static> Session for InProcess<R> {
    fn memory(&self) -> MemoryTraits {
        MemoryTraits { largest: u64::MAX, alignment: ALIGNMENT as u64, divides_blocks: true }
    }

    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, Code> {
        Box::pin(async { Ok(Code { index: self.0.compile(kernel).await?, emulates: false }) })
    }

    fn release(&mut self, code: Code) -> Result<(), Failure> {
        self.0.release(code);
        Ok(())
    }

    fn new_block(&mut self, bytes: u64) -> Result<Block, Failure> {
        Ok(Arc::new(Aligned::new(bytes)?))
    }

    #[cfg(not(target_arch = "wasm32"))]
    unsafe fn borrow(&self, memory: *mut [u8]) -> Option<Region> {
        let block = Arc::new(Aligned { start: memory.cast(), len: memory.len(), _storage: Box::new(()) });
        Some(Region { block, offset: 0, bytes: memory.len() as u64 })
    }

    fn write(&mut self, to: &Region, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        // SAFETY: A region that is written is the session's alone.
        let to = unsafe { &mut *locate(to) };
        copy(bytes, &mut to[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn copy(&mut self, from: &Region, to: &Region, bytes: u64) -> Result<(), Failure> {
        // SAFETY: Nothing writes a region while it is read, and the two are apart.
        let from = unsafe { &*locate(from) };
        self.write(to, 0, &from[..bytes as usize])
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Failure> {
        self.0.run(launch, &mut Buffers(launch.buffers))
    }

    fn read<'s>(&'s mut self, reads: &'s mut [Read]) -> LocalFuture<'s, ()> {
        for Read { region, offset, into } in reads {
            // SAFETY: As in `copy`.
            let from = unsafe { &*locate(region) };
            copy(&from[*offset as usize..][..into.len()], into);
        }
        ready(Ok(()))
    }

    fn finish(&mut self) -> LocalFuture<'_, ()> {
        ready(Ok(()))
    }
}
