//! Where each buffer of a program is: on the device, whole or a window of it, or on the host.
//!
//! `placing` finds room for buffers in the `arena`, and `transfers` copies their contents.

mod arena;
mod arrivals;
mod placing;
mod transfers;

pub use transfers::{BufferRead, Download};

use crate::devices::backend::{Failure, Region, Session};
use crate::options::{WhenFull, Workspace};
use crate::profile::{ArrayUse, Profile, Recorder};
use crate::tensor::Bytes;
use arena::Arena;
use squall_compiler::{Buffer, status};
use std::ops::Range;
use std::sync::Arc;

/// The part of a buffer that a launch needs on the device.
#[derive(Clone)]
pub struct Need {
    pub buffer: u32,
    /// In bytes.
    pub window: Range<u64>,
}

impl Need {
    fn bytes(&self) -> u64 {
        self.window.end - self.window.start
    }
}

/// The buffers of one program on one device.
pub struct Store {
    // First, so that the device has stopped before its memory goes.
    pub session: Box<dyn Session>,
    pub recorder: Recorder,
    arena: Arena,
    /// By buffer. A region outlives the contents, so that the next execution allocates nothing.
    pub regions: Vec<Option<Region>>,
    states: Vec<BufferState>,
    /// What the user calls each buffer, unless it is the compiler's own.
    names: Vec<Option<Arc<str>>>,
    workspace: Workspace,
    /// The most that the arena may hold: the workspace's maximum, or less if the device has run out.
    maximum: u64,
    /// The device's last complaint, if that is what has lowered `maximum`.
    shortage: Option<String>,
    /// Counts the calls of `load`, to tell which buffer was used longest ago.
    clock: u64,
}

#[derive(Clone, Default)]
struct BufferState {
    bytes: u64,
    /// The contents outside `loaded`, and inside unless `is_dirty`. `None` if those are unspecified.
    host: Option<Bytes>,
    /// The bytes that the region holds.
    loaded: Option<Range<u64>>,
    is_dirty: bool,
    /// Whether the region is the caller's own memory, and so not the arena's.
    is_borrowed: bool,
    /// Whether the current execution has changed it.
    is_changed: bool,
    /// Memory for its contents to arrive in, and whether they have.
    spare: Option<Bytes>,
    has_arrived: bool,
    last_used: u64,
    /// The row of the profile for the task that last wrote it.
    writer: Option<usize>,
}

impl BufferState {
    fn is_loaded(&self, window: &Range<u64>) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.start <= window.start && window.end <= loaded.end)
    }

    fn is_loaded_whole(&self) -> bool {
        self.is_loaded(&(0..self.bytes))
    }
}

impl Store {
    pub fn new(
        session: Box<dyn Session>,
        recorder: Recorder,
        names: Vec<Option<Arc<str>>>,
        workspace: Workspace,
    ) -> Self {
        Self {
            arena: Arena::new(session.memory()),
            regions: vec![None; names.len()],
            states: vec![BufferState::default(); names.len()],
            maximum: workspace.maximum.unwrap_or(u64::MAX),
            shortage: None,
            clock: 0,
            session,
            recorder,
            names,
            workspace,
        }
    }

    fn state(&self, buffer: u32) -> &BufferState {
        &self.states[buffer as usize]
    }

    fn state_mut(&mut self, buffer: u32) -> &mut BufferState {
        &mut self.states[buffer as usize]
    }

    fn region(&self, buffer: u32) -> Option<&Region> {
        self.regions[buffer as usize].as_ref()
    }

    /// The number that the next buffer to be added will have.
    pub fn buffer_count(&self) -> u32 {
        self.states.len() as u32
    }

    /// Adds an empty buffer that is no part of the program.
    pub fn add_scratch(&mut self) {
        self.regions.push(None);
        self.states.push(BufferState::default());
        self.names.push(None);
    }

    pub fn bytes(&self, buffer: u32) -> u64 {
        self.state(buffer).bytes
    }

    pub fn whole(&self, buffer: u32) -> Need {
        Need { buffer, window: 0..self.bytes(buffer) }
    }

    /// Where the device's part of the buffer starts.
    pub fn window_start(&self, buffer: u32) -> u64 {
        self.state(buffer).loaded.as_ref().map_or(0, |loaded| loaded.start)
    }

    /// Gives a buffer new contents, or with `None` unspecified ones. Nothing is copied until a launch needs it.
    pub fn replace(&mut self, buffer: u32, bytes: u64, contents: Option<Bytes>) {
        let state = self.state_mut(buffer);
        state.bytes = bytes;
        state.host = contents;
        state.loaded = None;
        state.is_dirty = false;
    }

    /// For a launch that overwrites all of it.
    pub fn discard(&mut self, buffer: u32) {
        if !self.state(buffer).is_borrowed {
            self.replace(buffer, self.bytes(buffer), None);
        }
        self.state_mut(buffer).is_changed = true;
    }

    /// Has a buffer lie in a region that the session has borrowed, or with `None` ends that and leaves it empty.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn set_borrowed(&mut self, buffer: u32, region: Option<Region>) {
        let old_state = std::mem::replace(
            self.state_mut(buffer),
            region.as_ref().map_or_else(BufferState::default, |region| BufferState {
                bytes: region.bytes,
                loaded: Some(0..region.bytes),
                is_borrowed: true,
                ..BufferState::default()
            }),
        );
        let old_region = std::mem::replace(&mut self.regions[buffer as usize], region);
        if let Some(old_region) = old_region
            && !old_state.is_borrowed
        {
            self.arena.give_back(old_region);
        }
    }

    pub fn is_borrowed(&self, buffer: u32) -> bool {
        self.state(buffer).is_borrowed
    }

    /// Leaves a buffer empty, and its memory to others.
    pub fn release(&mut self, buffer: u32) {
        self.replace(buffer, 0, None);
        self.give_back_region(buffer);
    }

    pub fn is_changed(&self, buffer: u32) -> bool {
        self.state(buffer).is_changed
    }

    pub fn swap(&mut self, first: u32, second: u32) {
        self.states.swap(first as usize, second as usize);
        self.regions.swap(first as usize, second as usize);
    }

    /// The profile's entry for a buffer of the user's, if tasks are profiled.
    pub fn usage(&mut self, buffer: u32) -> Option<&mut ArrayUse> {
        self.recorder.array(self.names[buffer as usize].as_ref()?)
    }

    pub fn mark_written(&mut self, buffer: u32) {
        let state = &mut self.states[buffer as usize];
        state.is_dirty = true;
        state.is_changed = true;
        state.writer = self.recorder.task;
        if state.is_loaded_whole() {
            state.host = None;
        }
    }

    /// The status buffer is small, and stays outside the workspace.
    pub fn reset_status(&mut self, bytes: u64) -> Result<(), Failure> {
        let status = match &mut self.regions[Buffer::STATUS as usize] {
            Some(status) => status,
            none => none.insert(Region { block: self.session.new_block(bytes)?, offset: 0, bytes }),
        };
        // The log is read only as far as it has been written.
        self.session.write(status, 0, &[0; 4 * status::LOG as usize])
    }

    /// The position of the first word, and their number, are even.
    pub fn write_status(&mut self, position: u32, words: &[u32]) -> Result<(), Failure> {
        let write = |status| self.session.write(status, 4 * u64::from(position), bytemuck::cast_slice(words));
        self.regions[Buffer::STATUS as usize].iter().try_for_each(write)
    }

    pub fn begin_execution(&mut self, start: web_time::Instant) {
        self.recorder.start = start;
        self.states.iter_mut().for_each(|state| state.is_changed = false);
    }

    pub fn end_execution(&mut self, has_succeeded: bool) {
        if has_succeeded && std::mem::take(&mut self.workspace.learn) {
            self.workspace.maximum = Some(self.arena.reserved.max(self.arena.traits.alignment).min(self.maximum));
        }
        // A device that ran out may have room another time.
        if !has_succeeded || self.shortage.is_none() {
            self.maximum = self.workspace.maximum.unwrap_or(u64::MAX);
            self.shortage = None;
        }
    }

    /// What has been recorded since it was last asked.
    pub fn take_profile(&mut self) -> Profile {
        self.recorder.note_memory(self.arena.used, self.arena.reserved);
        Profile { allocations: std::mem::take(&mut self.arena.allocations), ..self.recorder.take() }
    }

    /// The bytes of the arrays that are on the device.
    pub fn bytes_in_use(&self) -> u64 {
        self.arena.used
    }

    /// The most bytes that one launch can have on the device.
    fn budget(&self) -> u64 {
        if self.workspace.when_full == WhenFull::Evict { self.maximum } else { u64::MAX }
    }

    /// Whether a launch's arrays must fit a limit together, as well as one by one.
    pub fn has_limit(&self) -> bool {
        self.maximum < u64::MAX
    }

    /// The most bytes that one launch can have there of one buffer.
    pub fn largest_window(&self) -> u64 {
        self.budget().min(self.arena.traits.largest)
    }
}
