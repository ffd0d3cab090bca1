//! Shares work between the calling thread and rayon's.
//!
//! The caller starts at once, and is awake when the last piece ends. Handing all of it to the pool would wait for a
//! sleeping thread twice, which takes as long as a small launch.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Each turn takes this share of what is left for one thread: long stretches first, and short ones to end together.
const TURNS: usize = 4;
/// How long the caller waits for the others before it sleeps.
const LONGEST_SPIN: Duration = Duration::from_micros(200);
/// A copy is shared in pieces of this size.
const PIECE_BYTES: usize = 512 << 10;

/// What `work` gives for each number below `count`, in order.
pub fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let threads = rayon::current_num_threads().min(count);
    let next = AtomicUsize::new(0);
    let working = AtomicUsize::new(threads);
    let results = Mutex::new(Vec::with_capacity(count));
    let turn_end = |start: usize| start + (count - start).div_ceil(TURNS * threads);
    let take_turns = || {
        let mut own = Vec::new();
        while let Ok(start) = next.fetch_update(Relaxed, Relaxed, |start| (start < count).then(|| turn_end(start))) {
            own.extend((start..turn_end(start)).map(|number| (number, work(number))));
        }
        results.lock().unwrap_or_else(PoisonError::into_inner).append(&mut own);
        working.fetch_sub(1, Relaxed);
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| take_turns()));
        take_turns();
        let start = Instant::now();
        while working.load(Relaxed) > 0 && start.elapsed() < LONGEST_SPIN {
            std::hint::spin_loop();
        }
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

/// One core alone cannot keep the memory busy.
pub fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() < 4 * PIECE_BYTES {
        return to.copy_from_slice(from);
    }
    let pieces: Vec<_> = to.chunks_mut(PIECE_BYTES).zip(from.chunks(PIECE_BYTES)).map(Mutex::new).collect();
    map(pieces.len(), |number| {
        let (to, from) = &mut *pieces[number].lock().unwrap_or_else(PoisonError::into_inner);
        to.copy_from_slice(from);
    });
}
