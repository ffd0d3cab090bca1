//! Cuts a grid into chunks: the blocks of iterations that one call of the compiled function runs.
//!
//! The cut depends on the kernel and the extents alone, so reductions repeat bit for bit.

use smallvec::SmallVec;
use squall_compiler::back::cpu::Compiled;
use squall_compiler::ir::Type;

/// Enough to balance iterations of unknown and uneven cost over many cores.
const CHUNKS_WANTED: u64 = 512;
/// Fewer, where each chunk starts by packing what all its rows need.
const LONG_CHUNKS_WANTED: u64 = 64;
/// Operations that take some microseconds: what is worth a chunk, and worth waking other threads for.
const WORK_PER_CHUNK: u64 = 200_000;
/// Each lane sums its part of a chunk serially, so this bounds the rounding error.
const MOST_REDUCED_PER_LANE: u64 = 128;

pub struct Chunks {
    /// The launch's last first.
    axes: SmallVec<[Axis; 3]>,
    parts: Option<u32>,
    pub is_worth_threads: bool,
}

struct Axis {
    extent: u64,
    /// The extent of one chunk.
    step: u64,
}

impl Axis {
    fn chunks(&self) -> u64 {
        self.extent.div_ceil(self.step)
    }
}

impl Chunks {
    /// The extents are given outermost first.
    pub fn new(extents: &[u64], compiled: &Compiled, parts: Option<u32>) -> Self {
        let total = extents.iter().fold(1_u64, |total, extent| total.saturating_mul(*extent));
        let fewest_iterations = compiled.cost.map_or(1, |cost| WORK_PER_CHUNK / cost.max(1) as u64);
        let wanted = if compiled.cuts.iter().any(|cut| cut.fewest > 1) { LONG_CHUNKS_WANTED } else { CHUNKS_WANTED };
        let mut iterations = match parts {
            Some(parts) => total.div_ceil(parts.into()),
            None => (total / wanted).max(fewest_iterations).max(1),
        };
        // A part that takes several chunks moves its copies between cores, which only a sum of `f32`s is worth.
        if compiled.reductions.iter().any(|partial| parts.is_none() && partial.ty.is_float() || partial.ty == Type::F32)
        {
            iterations = iterations.min(MOST_REDUCED_PER_LANE * u64::from(compiled.width.max(4))).max(total >> 30);
        }

        let mut axes: SmallVec<[Axis; 3]> = extents.iter().map(|extent| Axis { extent: *extent, step: 1 }).collect();
        for cut in &compiled.cuts {
            let axis = &mut axes[cut.axis];
            axis.step = axis.extent.min(cut.multiple.into());
        }
        // The smallest chunk grows along the innermost loop first.
        let mut growth = axes.iter().fold(iterations, |growth, axis| growth.div_ceil(axis.step));
        for cut in &compiled.cuts {
            let axis = &mut axes[cut.axis];
            let most = axis.chunks();
            let mut steps = growth.clamp(1, most);
            if cut.fewest > 1 {
                // There may be few such chunks, so they are made alike, in a number that cores can share evenly.
                let fewest_steps = u64::from(cut.fewest).div_ceil(axis.step);
                steps = most.div_ceil(1 << (most / steps.max(fewest_steps)).max(1).ilog2());
            }
            axis.step = (axis.step * steps).min(axis.extent);
            growth = if steps == most { growth / most } else { 1 };
        }
        axes.reverse();
        Self { axes, parts, is_worth_threads: compiled.cost.is_none() || total > 2 * fewest_iterations }
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.chunks() as usize).product()
    }

    /// The most neighbouring chunks that may run at once. They are all of different parts.
    pub fn most_at_once(&self) -> usize {
        self.parts.map_or(usize::MAX, |parts| parts as usize)
    }

    /// How many `write_bounds` fills.
    pub fn slots(&self) -> usize {
        1 + 2 * self.axes.len()
    }

    /// Writes the chunk's part, and its start and end along each axis, outermost first, into the last of the slots.
    pub fn write_bounds(&self, number: usize, slots: &mut [u64]) {
        slots[slots.len() - self.slots()] = (number % self.most_at_once()) as u64;
        let mut rest = number as u64;
        for (axis, bounds) in self.axes.iter().zip(slots.rchunks_exact_mut(2)) {
            let start = rest % axis.chunks() * axis.step;
            bounds.copy_from_slice(&[start, (start + axis.step).min(axis.extent)]);
            rest /= axis.chunks();
        }
    }
}
