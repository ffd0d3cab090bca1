//! The part of CUDA's driver API that the device uses.

#![allow(missing_docs)]

use super::error::CudaError;
use squall_compiler::back::ptx::Architecture;
use std::ops::Range;
use std::time::Duration;

pub type Result<T> = std::result::Result<T, CudaError>;

pub trait Driver: Send + Sync {
    fn stream(&self) -> Result<Box<dyn Stream>>;
    fn allocate(&self, bytes: u64) -> Result<u64>;
    /// Nothing may be using the memory.
    fn free(&self, address: u64);
    fn architecture(&self) -> Architecture;
    /// Whether each array should be an allocation of its own, for a tool that checks accesses against those.
    fn is_checked(&self) -> bool;
}

/// A queue of copies and launches, which may still be running when a call returns. It owns all that it makes.
///
/// Its callers must pass only addresses and ranges that it and its driver have given out, dispatches whose kernels stay inside those,
/// and must leave a range of the pinned memory alone while a copy of it may be running.
pub trait Stream: Send {
    /// Gives a number for each of the named entry points.
    fn load(&mut self, ptx: &str, entries: &[&str]) -> Result<Vec<usize>>;
    /// Frees the module whose first entry point has this number. Nothing may be running it, or be recorded to.
    fn unload(&mut self, first_function: usize) -> Result<()>;

    /// Replaces the pinned host memory, through which all copies go.
    fn pin(&mut self, bytes: usize) -> Result<()>;
    fn pinned(&mut self, range: Range<usize>) -> &mut [u8];
    fn copy_in(&mut self, from: Range<usize>, address: u64) -> Result<()>;
    fn copy_out(&mut self, address: u64, to: Range<usize>) -> Result<()>;
    fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result<()>;

    fn launch(&mut self, dispatch: &Dispatch) -> Result<()>;
    /// Makes a graph of dispatches that run in order, and gives its number.
    fn record(&mut self, dispatches: &[Dispatch]) -> Result<usize>;
    fn replay(&mut self, graph: usize) -> Result<()>;
    fn forget_graphs(&mut self) -> Result<()>;

    fn mark(&mut self, event: Event) -> Result<()>;
    /// Waits for what came before the event's last mark, if it has one.
    fn wait_for(&mut self, event: Event) -> Result<()>;
    /// From `Event::Start` to `Event::End`, both of which have passed.
    fn elapsed(&mut self) -> Result<Duration>;
    fn synchronize(&mut self) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub function: usize,
    pub groups: [u32; 3],
    pub threads: u32,
    pub params: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The copies through each half of the pinned memory.
    FirstHalf,
    SecondHalf,
    /// The launches that are being timed.
    Start,
    End,
}
