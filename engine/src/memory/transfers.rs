//! Copies the contents of buffers between the host and the device.

use super::{Need, Store};
use crate::devices::backend::{Failure, Read, Region};
use crate::profile::Phase;
use crate::tensor::Bytes;
use smallvec::SmallVec;
use squall_compiler::Buffer;

/// A slice to fill from a buffer.
pub struct BufferRead<'r> {
    pub buffer: u32,
    /// In bytes from the buffer's start, a multiple of 8.
    pub offset: u64,
    pub into: &'r mut [u8],
}

/// Where the whole of a buffer is to go.
pub struct Download<'d> {
    pub buffer: u32,
    pub into: &'d mut Bytes,
}

/// A copy of a buffer's region, on the device but outside the workspace.
pub struct Backup {
    original: Region,
    copy: Region,
}

impl Store {
    /// `None` if the device has no room.
    pub fn back_up(&mut self, buffers: impl Iterator<Item = u32>) -> Result<Option<Vec<Backup>>, Failure> {
        let mut backups = Vec::new();
        for original in buffers.filter_map(|buffer| self.regions[buffer as usize].clone()) {
            let block = match self.session.new_block(original.bytes.next_multiple_of(8)) {
                Err(Failure::NoMemory { .. }) => return Ok(None),
                block => block?,
            };
            backups.push(Backup { copy: Region { block, offset: 0, bytes: original.bytes }, original });
        }
        backups.iter().try_for_each(|Backup { original, copy }| self.session.copy(original, copy, copy.bytes))?;
        Ok(Some(backups))
    }

    pub fn restore(&mut self, backups: &[Backup]) -> Result<(), Failure> {
        backups.iter().try_for_each(|Backup { original, copy }| self.session.copy(copy, original, copy.bytes))
    }

    /// Copies in the needs that are not loaded yet. Each has its region.
    pub(super) async fn upload(&mut self, needs: &[Need]) -> Result<(), Failure> {
        let mut start = None;
        let mut total_bytes = 0;
        for need in needs {
            let state = &mut self.states[need.buffer as usize];
            let mut bytes = 0;
            if !state.is_loaded(&need.window)
                && let Some(host) = &state.host
                && let Some(region) = &self.regions[need.buffer as usize]
            {
                if start.is_none() {
                    // The launches before are not part of the copy's time.
                    if self.recorder.waits_between_phases {
                        self.session.finish().await?;
                    }
                    start = Some(self.recorder.now());
                }
                self.session.write(region, 0, &host[need.window.start as usize..need.window.end as usize])?;
                bytes = need.bytes();
            }
            state.loaded.get_or_insert(need.window.clone());
            total_bytes += bytes;
            if let Some(usage) = self.usage(need.buffer) {
                usage.bytes_uploaded += bytes;
            }
        }
        if let Some(start) = start {
            if self.recorder.waits_between_phases {
                self.session.finish().await?;
            }
            self.recorder.record(Phase::Upload, start, total_bytes);
        }
        Ok(())
    }

    /// Fills `status` from the start of that buffer, and makes another read in the same round trip.
    pub async fn read(&mut self, status: &mut [u8], also: Option<BufferRead<'_>>) -> Result<(), Failure> {
        let mut from_device = None;
        if let Some(BufferRead { buffer, offset, into }) = also {
            if self.state(buffer).is_loaded(&(offset..offset + into.len() as u64)) {
                from_device = Some(BufferRead { buffer, offset, into });
            } else {
                self.write_back(buffer).await?;
                if let Some(host) = &self.state(buffer).host {
                    into.copy_from_slice(&host[offset as usize..][..into.len()]);
                }
            }
        }
        let status = BufferRead { buffer: Buffer::STATUS, offset: 0, into: status };
        let mut reads = SmallVec::<[Read; 2]>::new();
        for BufferRead { buffer, offset, into } in from_device.into_iter().chain([status]) {
            if let Some(bytes) = self.arrived(buffer).and_then(|bytes| bytes.get(offset as usize..)?.get(..into.len()))
            {
                into.copy_from_slice(bytes);
            } else if let Some(region) = &self.regions[buffer as usize]
                && !into.is_empty()
            {
                reads.push(Read { region, offset: offset - self.window_start(buffer), into });
            }
        }
        self.session.read(&mut reads).await
    }

    /// Brings the host's copy up to date.
    pub(super) async fn write_back(&mut self, buffer: u32) -> Result<(), Failure> {
        let state = &mut self.states[buffer as usize];
        if !state.is_dirty {
            return Ok(());
        }
        let (Some(window), Some(region)) = (&state.loaded, &self.regions[buffer as usize]) else { return Ok(()) };
        self.session.finish().await?;
        let start = self.recorder.now();
        let host = match &mut state.host {
            Some(host) => host,
            none => none.insert(Bytes::zeroed(state.bytes)?),
        };
        let into = &mut host.make_mut()?[window.start as usize..window.end as usize];
        self.session.read(&mut [Read { region, offset: 0, into }]).await?;
        let bytes = window.end - window.start;
        state.is_dirty = false;
        self.recorder.record(Phase::Download, start, bytes);
        if let Some(usage) = self.usage(buffer) {
            usage.bytes_downloaded += bytes;
        }
        Ok(())
    }

    /// Those that are on the device whole come in one round trip.
    pub async fn download(&mut self, downloads: &mut [Download<'_>]) -> Result<(), Failure> {
        for Download { buffer, into } in downloads.iter_mut() {
            self.recorder.task = self.state(*buffer).writer;
            if !self.state(*buffer).is_loaded_whole() {
                self.write_back(*buffer).await?;
                if let Some(host) = &self.state(*buffer).host {
                    **into = host.clone();
                }
            } else if let Some(usage) = self.usage(*buffer) {
                usage.bytes_downloaded += into.len() as u64;
            }
        }
        // The profiler wants each copy timed alone.
        let batch_size = if self.recorder.is_detailed() { 1 } else { downloads.len().max(1) };
        for batch in downloads.chunks_mut(batch_size) {
            let start = self.recorder.now();
            let has_arrived: SmallVec<[_; 4]> =
                batch.iter_mut().map(|Download { buffer, into }| self.hand_over(*buffer, into)).collect();
            let mut reads = SmallVec::<[Read; 4]>::new();
            let mut bytes = 0;
            for (Download { buffer, into }, has_arrived) in batch.iter_mut().zip(has_arrived) {
                let state = &self.states[*buffer as usize];
                if let Some(region) = &self.regions[*buffer as usize]
                    && state.is_loaded_whole()
                {
                    self.recorder.task = state.writer;
                    bytes += into.len() as u64;
                    if !has_arrived {
                        reads.push(Read { region, offset: 0, into: into.overwrite()? });
                    }
                }
            }
            self.session.read(&mut reads).await?;
            self.recorder.record(Phase::Download, start, bytes);
        }
        Ok(())
    }

    /// Overwrites a part of a buffer, which starts at a multiple of 8, and ends at one or with the buffer.
    pub async fn patch(&mut self, buffer: u32, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        if let Some(region) = &self.regions[buffer as usize]
            && self.state(buffer).is_loaded_whole()
        {
            self.session.write(region, offset, bytes)?;
            self.mark_written(buffer);
            return Ok(());
        }
        self.write_back(buffer).await?;
        let state = self.state_mut(buffer);
        state.loaded = None;
        if let Some(host) = &mut state.host {
            host.make_mut()?[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }
}
