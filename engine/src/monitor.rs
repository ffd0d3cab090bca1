//! Watching and stopping an execution from another thread.

use crate::error::Error;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use web_time::Instant;

/// A handle on a plan that any thread may hold.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    shared: Arc<Shared>,
    deadline: Option<Instant>,
}

#[derive(Debug, Default)]
struct Shared {
    is_cancelled: AtomicBool,
    launches: AtomicU64,
    poll: OnceLock<fn() -> bool>,
}

impl Monitor {
    /// Makes the running execution, or else the next, fail with [`Error::Cancelled`]. It stops between launches, and
    /// on the CPU between groups of iterations; a GPU finishes what it has been given.
    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Relaxed);
    }

    /// Has every execution ask `is_cancelled` wherever it could stop, also on the thread that has started it. Only the
    /// first that is given counts.
    pub fn poll(&self, is_cancelled: fn() -> bool) {
        self.shared.poll.get_or_init(|| is_cancelled);
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn polls(&self) -> bool {
        self.shared.poll.get().is_some()
    }

    /// How many launches the plan has made in all.
    pub fn launches(&self) -> u64 {
        self.shared.launches.load(Relaxed)
    }

    pub(crate) fn until(&self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.shared.poll.get().is_some_and(|is_cancelled| is_cancelled()) {
            self.cancel();
        }
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if self.shared.is_cancelled.load(Relaxed) || is_late { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn count_launch(&self) -> Result<(), Error> {
        self.shared.launches.fetch_add(1, Relaxed);
        self.check()
    }

    /// Takes back a [`cancel`](Self::cancel) that came too late for one execution, so that it does not stop the next.
    pub fn withdraw_cancel(&self) {
        self.shared.is_cancelled.store(false, Relaxed);
    }
}
