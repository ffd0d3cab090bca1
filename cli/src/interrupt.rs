//! Ctrl-C, and the sign of life during long work.

use crate::note;
use indicatif::{ProgressBar, ProgressStyle};
use squall::Monitor;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The shell's own code for Ctrl-C.
pub const STATUS: u8 = 130;
/// For a plan to stop by itself, which a kernel that never ends cannot.
const GRACE: Duration = Duration::from_millis(500);
const QUIET: Duration = Duration::from_secs(1);

/// The running plan's. Whoever holds the lock is not interrupted.
static RUNNING: Mutex<Option<Monitor>> = Mutex::new(None);

pub fn hold_off() -> MutexGuard<'static, Option<Monitor>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() {
    // Without a handler the program still ends, only less tidily.
    ctrlc::set_handler(|| {
        if hold_off().take().inspect(Monitor::cancel).is_some() {
            std::thread::sleep(GRACE);
        }
        let _unsaved = hold_off();
        note("\nInterrupted.");
        std::process::exit(STATUS.into());
    })
    .ok();
}

/// If the work lasts, and standard error is a terminal, a line there shows how it is going.
pub fn with_progress<R>(
    monitor: Option<Monitor>,
    describe: impl Fn() -> String + Send,
    work: impl FnOnce(&ProgressBar) -> R,
) -> R {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}").expect("the template is valid");
    let bar = &ProgressBar::new_spinner().with_style(style);
    let (done, is_done) = channel::<()>();
    *hold_off() = monitor;
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = QUIET;
            while is_done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                bar.set_message(describe());
                bar.tick();
                pause = QUIET / 8;
            }
        });
        let _done = done;
        work(bar)
    });
    bar.finish_and_clear();
    *hold_off() = None;
    result
}
