//! Finds room on the device for what a launch needs, as the workspace's policy allows.

use super::arena::is_close_fit;
use super::{Need, Store};
use crate::devices::backend::{Failure, Region};
use crate::options::WhenFull;
use squall_compiler::Buffer;

/// A device that cannot give this much has run out for good.
const SMALLEST_RETRY: u64 = 1 << 20;

/// How an attempt at placing buffers has ended.
#[derive(PartialEq)]
enum Placing {
    Done,
    /// Everything had to leave the device, also what was placed already, so the attempt must start again.
    ArenaCleared,
}

impl Store {
    fn region_size(&self, need: &Need) -> u64 {
        self.arena.rounded(need.bytes())
    }

    fn is_loaded(&self, need: &Need) -> bool {
        self.state(need.buffer).is_loaded(&need.window)
    }

    fn buffers(&self) -> std::ops::Range<u32> {
        0..self.states.len() as u32
    }

    pub fn fits(&self, needs: &[Need]) -> bool {
        let sizes = || needs.iter().map(|need| self.region_size(need));
        sizes().all(|size| size <= self.arena.traits.largest) && sizes().sum::<u64>() <= self.budget()
    }

    /// What is wrong with needs that do not fit: the largest array, and the limit.
    pub fn explain_misfit(&self, needs: &[Need]) -> String {
        let Some(largest) = needs.iter().max_by_key(|need| self.region_size(need)) else { return String::new() };
        let name =
            self.names[largest.buffer as usize].as_ref().map_or("scratch memory".into(), |name| format!("`{name}`"));
        let binding_limit = self.arena.traits.largest;
        let limit = if self.region_size(largest) > binding_limit {
            format!("over the device's limit of {binding_limit} for one binding")
        } else if let Some(shortage) = &self.shortage {
            format!("but {shortage}")
        } else {
            let total: u64 = needs.iter().map(|need| self.region_size(need)).sum();
            format!("and {total} in all, over the plan's memory limit of {}", self.maximum)
        };
        format!("{name} needs {} bytes on the device at once, {limit}", largest.bytes())
    }

    /// Puts what is needed on the device. Gives `false` if that does not fit, which the device may only now have shown.
    pub async fn load(&mut self, needs: &[Need]) -> Result<bool, Failure> {
        self.clock += 1;
        for need in needs {
            self.states[need.buffer as usize].last_used = self.clock;
        }
        if needs.iter().all(|need| self.is_loaded(need)) {
            return Ok(true);
        }
        loop {
            if !self.fits(needs) {
                return Ok(false);
            }
            match self.place(needs).await {
                Ok(Placing::Done) => break,
                Ok(Placing::ArenaCleared) => {}
                Err(Failure::NoMemory { bytes, cause }) => {
                    self.shortage = Some(cause);
                    if self.workspace.when_full != WhenFull::Evict || bytes < SMALLEST_RETRY {
                        return Err(Failure::Device(self.explain_misfit(needs)));
                    }
                    // The next attempt asks the device for a quarter less.
                    self.maximum = self.maximum.min(self.arena.reserved + bytes - bytes / 4);
                }
                Err(failure) => return Err(failure),
            }
        }
        self.recorder.note_memory(self.arena.used, self.arena.reserved);
        self.upload(needs).await?;
        Ok(true)
    }

    pub async fn load_whole(&mut self, buffer: u32) -> Result<Region, Failure> {
        let needs = [self.whole(buffer)];
        let has_fitted = self.load(&needs).await?;
        match self.region(buffer) {
            Some(region) if has_fitted => Ok(region.clone()),
            _ => Err(Failure::Device(self.explain_misfit(&needs))),
        }
    }

    fn has_suitable_region(&self, need: &Need) -> bool {
        self.is_loaded(need)
            || self.region(need.buffer).is_some_and(|region| is_close_fit(region.bytes, self.region_size(need)))
    }

    /// Gives each need a region.
    async fn place(&mut self, needs: &[Need]) -> Result<Placing, Failure> {
        let unplaced: Vec<_> = needs.iter().filter(|need| !self.has_suitable_region(need)).collect();
        let mut lacking: u64 = unplaced.iter().map(|need| self.region_size(need)).sum();
        let freed: u64 = unplaced.iter().filter_map(|need| Some(self.region(need.buffer)?.bytes)).sum();
        if self.workspace.when_full == WhenFull::Fail && self.arena.used - freed + lacking > self.maximum {
            return Err(Failure::Device(self.explain_misfit(&self.with_all_loaded(needs))));
        }
        for need in needs {
            if !self.is_loaded(need) {
                self.write_back(need.buffer).await?;
                self.state_mut(need.buffer).loaded = None;
            }
        }
        for need in &unplaced {
            self.give_back_region(need.buffer);
        }
        for need in unplaced {
            let size = self.region_size(need);
            let region = loop {
                if let Some(region) = self.arena.take(size) {
                    break region;
                }
                if self.make_room(size, lacking).await? == Placing::ArenaCleared {
                    return Ok(Placing::ArenaCleared);
                }
            };
            self.regions[need.buffer as usize] = Some(region);
            lacking -= size;
        }
        Ok(Placing::Done)
    }

    /// The needs, and what the other buffers have on the device.
    fn with_all_loaded(&self, needs: &[Need]) -> Vec<Need> {
        let others = self.buffers().filter(|buffer| needs.iter().all(|need| need.buffer != *buffer));
        let loaded = others.filter_map(|buffer| Some(Need { buffer, window: self.state(buffer).loaded.clone()? }));
        needs.iter().cloned().chain(loaded).collect()
    }

    /// One step towards room for `size` bytes, of `lacking` in all: growing the arena, evicting a buffer, or clearing.
    async fn make_room(&mut self, size: u64, lacking: u64) -> Result<Placing, Failure> {
        let divides_blocks = self.arena.traits.divides_blocks;
        let is_one_full_block = self.arena.is_one_block_of(self.maximum);
        if self.arena.has_unused_block() && !(divides_blocks && is_one_full_block) {
            self.session.finish().await?;
            self.arena.drop_unused_blocks();
        }
        let room = self.maximum.saturating_sub(self.arena.reserved);
        if room >= lacking || self.workspace.when_full == WhenFull::AllocateOutside {
            let needed = if divides_blocks { lacking } else { size };
            let initial = if divides_blocks && self.arena.reserved == 0 { self.workspace.initial } else { 0 };
            let wanted = ((needed as f64 * (1.0 + self.workspace.over_allocation)) as u64).max(initial);
            self.arena.grow(&mut *self.session, needed, wanted, room.saturating_sub(lacking - needed))?;
            return Ok(Placing::Done);
        }
        match self.least_recently_used() {
            Some(buffer) if is_one_full_block || !divides_blocks => self.evict(buffer).await.map(|()| Placing::Done),
            _ => self.clear().await.map(|()| Placing::ArenaCleared),
        }
    }

    /// The buffers of the current launch have the clock's own time, and so are never picked.
    fn least_recently_used(&self) -> Option<u32> {
        self.buffers()
            .filter(|buffer| self.state(*buffer).last_used < self.clock && self.is_evictable(*buffer))
            .min_by_key(|buffer| self.state(*buffer).last_used)
    }

    fn is_evictable(&self, buffer: u32) -> bool {
        let is_in_arena = buffer != Buffer::STATUS && !self.state(buffer).is_borrowed;
        is_in_arena && self.region(buffer).is_some()
    }

    async fn evict(&mut self, buffer: u32) -> Result<(), Failure> {
        self.write_back(buffer).await?;
        self.recorder.note_eviction();
        self.state_mut(buffer).loaded = None;
        self.give_back_region(buffer);
        Ok(())
    }

    pub(super) fn give_back_region(&mut self, buffer: u32) {
        if let Some(region) = self.regions[buffer as usize].take() {
            self.arena.give_back(region);
        }
    }

    /// Mends fragmentation, between launches: everything goes to the host, and the arena becomes one block if it can.
    async fn clear(&mut self) -> Result<(), Failure> {
        for buffer in self.buffers() {
            if self.is_evictable(buffer) {
                self.evict(buffer).await?;
            }
        }
        let divides_blocks = self.arena.traits.divides_blocks;
        let is_one_full_block = self.arena.is_one_block_of(self.maximum) && self.arena.reserved <= self.maximum;
        if !(divides_blocks && is_one_full_block) {
            self.session.finish().await?;
            self.arena.drop_unused_blocks();
            if divides_blocks {
                self.arena.grow(&mut *self.session, 1, self.maximum, self.maximum)?;
            }
        }
        Ok(())
    }
}
