//! One launch on the CPU, whatever runs its chunks.

use super::chunks::Chunks;
use crate::devices::backend::{Failure, Launch};
use squall_compiler::back::cpu::{Compiled, Frame, MOST_LANES, Partial};
use squall_compiler::ir::{Calc, Type};
use squall_compiler::status;

/// A kernel, with its machine's form of the code.
pub struct Loaded<F> {
    pub compiled: Compiled,
    pub function: F,
}

pub struct Job<'j> {
    pub compiled: &'j Compiled,
    /// The start of every frame.
    pub slots: Vec<u64>,
    pub chunks: Chunks,
}

impl<'j> Job<'j> {
    /// `locate` gives a buffer's address and its size.
    pub fn new<F>(loaded: &'j Loaded<F>, launch: &Launch, locate: impl FnMut(u32) -> [u64; 2]) -> Self {
        let compiled = &loaded.compiled;
        let mut slots = [launch.args, &[launch.number.into()]].concat();
        slots.resize(compiled.frame.args as usize, 0);
        slots.extend(compiled.frame.buffers.iter().copied().flat_map(locate));
        Self { compiled, slots, chunks: Chunks::new(launch.extents, compiled, launch.parts) }
    }

    /// Joins the totals of the two halves of a range of chunks. Halving makes the tree's shape independent of threads.
    pub fn combine(&self, mut totals: Vec<u64>, second: Vec<u64>) -> Vec<u64> {
        // A half that is empty, or was skipped after a fault, has no totals.
        for index in 0..totals.len().min(second.len()) {
            let partial = &self.compiled.reductions[index];
            totals[index] = partial.calc.evaluate(partial.ty, partial.ty, [totals[index], second[index], 0]);
        }
        totals
    }

    /// `scratch` is that part of the frame whose function has failed at `site`.
    pub fn fault(&self, site: u32, scratch: &[u8]) -> Failure {
        let lane = (0..MOST_LANES as usize).find(|lane| Type::U32.read(scratch, *lane) != Some(0)).unwrap_or(0);
        let mut words = Vec::new();
        for (ty, spilled) in self.compiled.messages[&site].iter().zip(scratch.chunks(Frame::SPILL as usize).skip(1)) {
            let count = status::words(*ty) as usize;
            words.extend(
                (lane * count..(lane + 1) * count).map(|word| Type::U32.read(spilled, word).unwrap_or(0) as u32),
            );
        }
        Failure::Check { site, words }
    }
}

/// Where in its buffer the element of a reduction lies.
pub fn place_of(partial: &Partial) -> usize {
    partial.index as usize * partial.access.size() as usize
}

/// Combines a launch's total into the element at the start of `bytes`.
pub fn deliver(partial: &Partial, total: u64, bytes: &mut [u8]) {
    let old = Calc::Cast.evaluate(partial.access, partial.ty, [partial.access.read(bytes, 0).unwrap_or(0), 0, 0]);
    partial.access.write(bytes, 0, partial.calc.evaluate(partial.ty, partial.ty, [old, total, 0]));
}
