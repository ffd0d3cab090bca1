//! Reads the status buffer: the fault.

use super::Executor;
use crate::devices::backend::Failure;
use crate::memory::BufferRead;
use smallvec::SmallVec;
use squall_compiler::{Buffer, Sites, status};

/// Gives a failed check its message.
pub fn explained(sites: &Sites, failure: Failure) -> Failure {
    let Failure::Check { site, words } = failure else { return failure };
    match sites.get(site) {
        Some(site) => site.fault(&status::values(site, &words).0).into(),
        None => Failure::Device("the device's report is corrupt".into()),
    }
}

impl Executor {
    pub(super) fn reset_status(&mut self) -> Result<(), Failure> {
        let log_words = if self.program.prints() { status::LOG_WORDS } else { 0 };
        self.store.reset_status(4 * u64::from(status::LOG + log_words))
    }

    /// Waits for the device, and fails if a launch has. `also` is read in the same round trip. Gives the length of the log.
    pub(super) async fn check_status(&mut self, also: Option<BufferRead<'_>>) -> Result<u32, Failure> {
        let mut words = [0_u32; status::LOG as usize];
        self.store.read(bytemuck::cast_slice_mut(&mut words), also).await?;
        match words[status::FAULT as usize] {
            0 => Ok(words[status::LOG_LENGTH as usize]),
            status::LOOPS_CUT_SHORT => Err(Failure::CutShort),
            code => {
                let words = words[status::FAULT_VALUES as usize..].into();
                Err(explained(&self.sites, Failure::Check { site: code - 1, words }))
            }
        }
    }

    /// After the last launch: brings the status, the results and `also` in one round trip, for later reads to find.
    pub(super) async fn read_results(&mut self, also: Option<u32>) -> Result<(), Failure> {
        if self.store.recorder.waits_between_phases || self.store.arrived(Buffer::STATUS).is_some() {
            return Ok(());
        }
        let start = self.store.recorder.now();
        let buffers: SmallVec<[_; 8]> = self.results.iter().copied().chain(also).collect();
        self.store.read_ahead(&buffers).await?;
        self.store.recorder.last_wait = start.elapsed();
        Ok(())
    }

    /// Launches run behind the host, so one of them may have failed before the host did, and led it astray.
    pub(super) async fn first_failure(&mut self, mut failure: Failure) -> Failure {
        if let Failure::Fault(_) = failure
            && let Err(earlier @ Failure::Fault(_)) = self.flush().await
        {
            failure = earlier;
        }
        self.queue.clear();
        if let Err(earlier @ (Failure::Fault(_) | Failure::CutShort)) = self.check_status(None).await {
            failure = earlier;
        }
        self.collect_prints().await.ok();
        failure
    }
}
