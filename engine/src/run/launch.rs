//! One launch: its buffers onto the device, its code, and the dispatch.

use super::Executor;
use super::status::explained;
use crate::devices::backend::{Code, Failure, Launch};
use crate::memory::Need;
use crate::profile::Phase;
use smallvec::SmallVec;
use squall_compiler::Diagnostic;

/// Bounds the work that is queued, and the time that a fault goes unnoticed.
const LAUNCHES_BETWEEN_CHECKS: u64 = 4096;

/// What has come of a launch that has not failed.
#[must_use]
pub enum Attempt {
    Launched,
    /// It does not fit the device even in pieces, for this reason. Nothing of it has run.
    TooLarge(String),
}

/// A launch whose code is compiled, and whose buffers are on the device.
pub struct Dispatch<'d> {
    pub launcher: usize,
    /// Counts the launches of an execution.
    pub number: u32,
    code: Code,
    args: &'d [u64],
    parts: Option<u32>,
}

impl Executor {
    /// `index` is the launcher's, here and below.
    pub(super) async fn launch(&mut self, index: usize, args: &[u64]) -> Result<(), Failure> {
        let attempt = match self.launchers[index].guarding {
            Some(_) => Box::pin(self.launch_guarded(index, args)).await?,
            None => self.try_launch(index, args, None).await?,
        };
        match attempt {
            Attempt::Launched => Ok(()),
            Attempt::TooLarge(reason) => Err(self.too_large(index, reason)),
        }
    }

    pub(super) fn too_large(&self, index: usize, reason: String) -> Failure {
        let help = "data streams through in pieces only where an iteration's indices follow from its own number; \
                    split the array yourself, raise the limit, or use another device";
        Diagnostic::fault(self.launchers[index].kernel.grid().span(), reason).help(help).into()
    }

    /// `parts` are as for a [`Launch`].
    pub(super) async fn try_launch(
        &mut self,
        index: usize,
        args: &[u64],
        parts: Option<u32>,
    ) -> Result<Attempt, Failure> {
        let launcher = &mut self.launchers[index];
        self.store.recorder.enter(&launcher.origins);
        if self.is_dry_run {
            launcher.code_for(args, &mut self.store).await?;
            return Ok(Attempt::Launched);
        }
        let mut needs = SmallVec::<[Need; 8]>::new();
        for usage in &launcher.footprint.uses {
            let need = self.store.whole(usage.buffer);
            let overwrites_all = usage.replaces.is_some_and(|stride| stride * args[0] == need.window.end);
            if overwrites_all {
                self.store.discard(usage.buffer);
            }
            needs.push(need);
        }
        if self.store.load(&needs).await? {
            self.dispatch(index, args, parts).await?;
            Ok(Attempt::Launched)
        } else if self.target.streams_launches() {
            Box::pin(self.stream(index, args, parts)).await
        } else {
            Ok(Attempt::TooLarge(self.store.explain_misfit(&needs)))
        }
    }

    /// The buffers are on the device.
    pub(super) async fn dispatch(&mut self, index: usize, args: &[u64], parts: Option<u32>) -> Result<(), Failure> {
        let launcher = &mut self.launchers[index];
        let store = &mut self.store;
        self.monitor.count_launch()?;
        let code = launcher.code_for(args, store).await?;
        for usage in &launcher.footprint.uses {
            if let Some(profiled) = store.usage(usage.buffer) {
                profiled.reads |= usage.reads;
                profiled.writes |= usage.writes;
            }
            if usage.writes {
                store.mark_written(usage.buffer);
            }
        }
        let number = store.recorder.note_launch(code.emulates, store.bytes_in_use());
        let start = store.recorder.is_detailed().then(|| store.recorder.now());
        let dispatch = Dispatch { launcher: index, number: number as u32, code, args, parts };
        if launcher.footprint.prints && launcher.kernel.rank() > 0 && self.target.optimises() {
            Box::pin(self.start_printing(&dispatch)).await?;
        } else {
            self.start(&dispatch)?;
        }
        if let Some(start) = start {
            self.store.session.finish().await?;
            self.store.recorder.record(Phase::Kernel, start, 0);
        }
        if (number + 1).is_multiple_of(LAUNCHES_BETWEEN_CHECKS) {
            self.check_status(None).await?;
        }
        Ok(())
    }

    pub(super) fn start(
        &mut self,
        &Dispatch { launcher, number, code, args, parts }: &Dispatch,
    ) -> Result<(), Failure> {
        let launched = self.store.session.launch(&Launch {
            code,
            extents: &args[..self.launchers[launcher].kernel.rank()],
            args,
            buffers: &self.store.regions,
            number,
            stops_at_nan: self.stops_at_nan,
            monitor: &self.monitor,
            parts,
        });
        launched.map_err(|failure| explained(&self.sites, failure))
    }
}
