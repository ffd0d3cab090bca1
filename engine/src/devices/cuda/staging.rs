//! Copies through pinned memory. It grows to hold all the copies between two waits. Past its limit, the host fills or
//! empties one half while the GPU has the other.

use super::driver::{Event, Result, Stream};
use rayon::prelude::*;
use std::ops::Range;

const SMALLEST_HALF: usize = 1 << 16;
const LARGEST_HALF: usize = 32 << 20;
/// The bus takes one such piece while the host copies the next.
const LARGEST_PIECE: usize = 4 << 20;
/// One core copies more slowly than the bus.
const BYTES_PER_THREAD: usize = 1 << 20;
const EVENTS: [Event; 2] = [Event::FirstHalf, Event::SecondHalf];

#[derive(Default)]
pub struct Staging {
    half: usize,
    /// The half in use, and how much of it is taken.
    side: usize,
    used: usize,
    /// What the last writes and the reads after them have taken of either: the copies of one execution.
    demand: usize,
    has_read: bool,
}

impl Staging {
    fn reserve(&mut self, stream: &mut dyn Stream, bytes: usize) -> Result<()> {
        let half = bytes.clamp(SMALLEST_HALF, LARGEST_HALF).next_power_of_two();
        if half > self.half {
            stream.synchronize()?;
            *self = Self { demand: self.demand, has_read: self.has_read, ..Self::default() };
            stream.pin(2 * half)?;
            self.half = half;
        }
        Ok(())
    }

    /// Tells it that no copy is running.
    pub fn drained(&mut self) {
        self.used = 0;
    }

    fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let start = self.side * self.half + self.used;
        (self.used + bytes <= self.half).then(|| {
            self.used += bytes.next_multiple_of(64);
            self.demand += bytes.next_multiple_of(64);
            start..start + bytes
        })
    }

    /// Goes over to the other half, once the GPU is done with it.
    fn turn(&mut self, stream: &mut dyn Stream) -> Result<()> {
        stream.mark(EVENTS[self.side])?;
        self.side = 1 - self.side;
        self.used = 0;
        stream.wait_for(EVENTS[self.side])
    }

    pub fn write(&mut self, stream: &mut dyn Stream, address: u64, bytes: &[u8]) -> Result<()> {
        if std::mem::take(&mut self.has_read) {
            self.demand = 0;
        }
        self.reserve(stream, bytes.len())?;
        let length = self.half.min(LARGEST_PIECE);
        for (address, piece) in (address..).step_by(length).zip(bytes.chunks(length)) {
            let range = loop {
                match self.take(piece.len()) {
                    Some(range) => break range,
                    None => self.turn(stream)?,
                }
            };
            copy(piece, stream.pinned(range.clone()));
            stream.copy_in(range, address)?;
        }
        Ok(())
    }

    /// Returns once every slice is filled from its address.
    pub fn read(&mut self, stream: &mut dyn Stream, reads: Vec<(u64, &mut [u8])>) -> Result<()> {
        self.reserve(stream, reads.iter().map(|(_, into)| into.len()).sum())?;
        let half = self.half;
        let pieces = reads.into_iter().flat_map(|(address, into)| (address..).step_by(half).zip(into.chunks_mut(half)));
        // What is on its way into the half in use, and into the other.
        let mut newer = Vec::new();
        let mut older = Vec::new();
        for (address, piece) in pieces {
            let range = loop {
                match self.take(piece.len()) {
                    Some(range) => break range,
                    None => self.turn(stream)?,
                }
                deliver(stream, std::mem::replace(&mut older, std::mem::take(&mut newer)));
            };
            stream.copy_out(address, range.clone())?;
            newer.push((range, piece));
        }
        stream.synchronize()?;
        self.drained();
        deliver(stream, older);
        deliver(stream, newer);
        self.has_read = true;
        self.reserve(stream, self.demand)
    }
}

fn deliver(stream: &mut dyn Stream, arrived: Vec<(Range<usize>, &mut [u8])>) {
    arrived.into_iter().for_each(|(range, into)| copy(stream.pinned(range), into));
}

fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() <= BYTES_PER_THREAD {
        return to.copy_from_slice(from);
    }
    let pieces = to.par_chunks_mut(BYTES_PER_THREAD).zip(from.par_chunks(BYTES_PER_THREAD));
    pieces.for_each(|(to, from)| to.copy_from_slice(from));
}
