//! Streams a launch through the device in pieces of its outermost axis, each with the windows that it touches.

use super::launch::Attempt;
use super::{Executor, Launcher};
use crate::devices::backend::Failure;
use crate::memory::Need;
use squall_compiler::passes::{self, WINDOW_ALIGNMENT};
use std::ops::Range;

/// An array that takes no more than this share of the memory stays on the device for all the pieces.
const SMALL_SHARE: u64 = 32;

/// The form of a kernel that runs one piece of a launch.
#[derive(Clone)]
pub struct Piecewise {
    /// The index of its launcher.
    launcher: usize,
    /// The buffers of which it takes windows.
    windowed: Vec<u32>,
    /// Whether there is an axis to cut. Serial code is one piece.
    has_axis: bool,
}

impl Piecewise {
    /// The arguments for some iterations of the outermost axis. `window_start` gives a buffer's, in bytes.
    fn args(&self, whole_args: &[u64], iterations: Range<u64>, window_start: impl Fn(u32) -> u64) -> Vec<u64> {
        let mut args = whole_args.to_vec();
        if self.has_axis {
            args[0] = iterations.end - iterations.start;
        }
        args.push(iterations.start);
        args.extend(self.windowed.iter().map(|buffer| window_start(*buffer) / WINDOW_ALIGNMENT));
        args
    }
}

impl Executor {
    /// `whole` is the index of the launcher whose launch does not fit.
    pub(super) async fn stream(&mut self, whole: usize, args: &[u64], parts: Option<u32>) -> Result<Attempt, Failure> {
        let piecewise = self.piecewise(whole);
        let total = if piecewise.has_axis { args[0] } else { 1 };
        let mut first = 0;
        while first < total {
            let count = self.longest_piece(&piecewise, args, first..total);
            let iterations = first..first + count.max(1);
            let needs = self.windows(&piecewise, args, iterations.clone());
            if count == 0 {
                let reason = self.store.explain_misfit(&needs);
                return if first == 0 { Ok(Attempt::TooLarge(reason)) } else { Err(self.too_large(whole, reason)) };
            }
            // If the device runs out, the store lowers its limit, and the next attempt takes a shorter piece.
            if self.store.load(&needs).await? {
                let piece_args = piecewise.args(args, iterations, |buffer| self.store.window_start(buffer));
                self.dispatch(piecewise.launcher, &piece_args, parts).await?;
                self.store.recorder.note_piece();
                first += count;
            }
        }
        Ok(Attempt::Launched)
    }

    fn piecewise(&mut self, whole: usize) -> Piecewise {
        let launcher = &self.launchers[whole];
        if let Some(known) = &launcher.piecewise {
            return known.clone();
        }
        let (kernel, windowed) = passes::piecewise(&launcher.kernel);
        let piecewise = Piecewise { launcher: self.launchers.len(), windowed, has_axis: launcher.kernel.rank() > 0 };
        self.launchers.push(Launcher::new(kernel, launcher.origins.clone(), self.target));
        self.launchers[whole].piecewise.insert(piecewise).clone()
    }

    /// How many of the remaining iterations fit the device at once, found by bisection.
    fn longest_piece(&mut self, piecewise: &Piecewise, whole_args: &[u64], remaining: Range<u64>) -> u64 {
        let mut fitting = 0;
        let mut too_many = remaining.end - remaining.start + 1;
        while too_many - fitting > 1 {
            let count = u64::midpoint(fitting, too_many);
            let needs = self.windows(piecewise, whole_args, remaining.start..remaining.start + count);
            if self.store.fits(&needs) {
                fitting = count;
            } else {
                too_many = count;
            }
        }
        fitting
    }

    /// What these iterations may touch.
    fn windows(&mut self, piecewise: &Piecewise, whole_args: &[u64], iterations: Range<u64>) -> Vec<Need> {
        let Launcher { kernel, prover, footprint, .. } = &mut self.launchers[piecewise.launcher];
        // With windows that start at zero, the ranges count from the start of each array.
        let touched = prover.touched(&kernel.function, &piecewise.args(whole_args, iterations, |_| 0));
        let small = self.store.largest_window() / SMALL_SHARE;
        let need = |buffer| {
            let size = self.store.bytes(buffer);
            if size <= small || !piecewise.windowed.contains(&buffer) {
                return self.store.whole(buffer);
            }
            let bytes = touched.get(&buffer).cloned().unwrap_or_default();
            let end = bytes.end.next_multiple_of(WINDOW_ALIGNMENT).min(size);
            let start = bytes.start.min(end) / WINDOW_ALIGNMENT * WINDOW_ALIGNMENT;
            Need { buffer, window: start..end }
        };
        footprint.uses.iter().map(|usage| need(usage.buffer)).collect()
    }
}
