//! The blocks that a plan has from its device, and which parts of them are free.

use crate::devices::backend::{Block, Failure, MemoryTraits, Region, Session};
use range_alloc::RangeAllocator;
use std::sync::Arc;

/// So that small arrays share a block.
const SMALLEST_BLOCK: u64 = 1 << 18;

pub struct Arena {
    pub traits: MemoryTraits,
    blocks: Vec<ArenaBlock>,
    /// The bytes of all the blocks.
    pub reserved: u64,
    /// The bytes of the regions that are given out.
    pub used: u64,
    /// How many blocks have been allocated since the last profile.
    pub allocations: u64,
}

struct ArenaBlock {
    memory: Block,
    ranges: RangeAllocator<u64>,
}

impl ArenaBlock {
    fn bytes(&self) -> u64 {
        self.ranges.initial_range().end
    }

    fn is_unused(&self) -> bool {
        self.ranges.is_empty()
    }

    fn take(&mut self, bytes: u64) -> Option<Region> {
        let offset = self.ranges.allocate_range(bytes).ok()?.start;
        Some(Region { block: self.memory.clone(), offset, bytes })
    }
}

/// Whether memory of size `available` holds `needed` bytes, and wastes no more than as many again.
pub fn is_close_fit(available: u64, needed: u64) -> bool {
    (needed..=2 * needed).contains(&available)
}

impl Arena {
    pub fn new(traits: MemoryTraits) -> Self {
        Self { traits, blocks: Vec::new(), reserved: 0, used: 0, allocations: 0 }
    }

    /// The size of a region for so many bytes.
    pub fn rounded(&self, bytes: u64) -> u64 {
        bytes.max(1).next_multiple_of(self.traits.alignment)
    }

    pub fn take(&mut self, bytes: u64) -> Option<Region> {
        let bytes = self.rounded(bytes);
        let region = self.blocks.iter_mut().find_map(|block| {
            if self.traits.divides_blocks {
                block.take(bytes)
            } else if is_close_fit(block.bytes(), bytes) {
                block.take(block.bytes())
            } else {
                None
            }
        })?;
        self.used += region.bytes;
        Some(region)
    }

    pub fn give_back(&mut self, region: Region) {
        let block = self.blocks.iter_mut().find(|block| Arc::ptr_eq(&block.memory, &region.block));
        let block = block.expect("a region is from a block of the arena");
        block.ranges.free_range(region.offset..region.offset + region.bytes);
        self.used -= region.bytes;
    }

    /// Adds a block of at least `needed` bytes, and of `wanted` as far as `room` allows.
    pub fn grow(&mut self, session: &mut dyn Session, needed: u64, wanted: u64, room: u64) -> Result<(), Failure> {
        let needed = self.rounded(needed);
        let wanted = match self.traits.divides_blocks {
            true => wanted.max(SMALLEST_BLOCK),
            false => wanted.min(2 * needed).min(self.traits.largest),
        };
        let allowed = wanted.min(room) / self.traits.alignment * self.traits.alignment;
        let bytes = allowed.max(needed);
        self.blocks.push(ArenaBlock { memory: session.new_block(bytes)?, ranges: RangeAllocator::new(0..bytes) });
        self.reserved += bytes;
        self.allocations += 1;
        Ok(())
    }

    pub fn is_one_block_of(&self, bytes: u64) -> bool {
        self.blocks.len() == 1 && self.reserved + self.traits.alignment > bytes
    }

    pub fn has_unused_block(&self) -> bool {
        self.blocks.iter().any(ArenaBlock::is_unused)
    }

    /// The device must be idle.
    pub fn drop_unused_blocks(&mut self) {
        self.blocks.retain(|block| !block.is_unused());
        self.reserved = self.blocks.iter().map(ArenaBlock::bytes).sum();
    }
}
