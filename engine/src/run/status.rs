//! Reads the status buffer: the fault, and what was printed.

use super::{Executor, Print};
use crate::devices::backend::Failure;
use crate::memory::BufferRead;
use squall_compiler::{Sites, Span, status};

/// A print in the device's log.
struct Record<'l> {
    /// Orders it by launch and iteration.
    key: &'l [u32],
    print: Print,
}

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

    /// Has later prints overwrite those past a length of the log.
    pub(super) async fn rewind_prints(&mut self, length: u32) -> Result<(), Failure> {
        self.check_status(None).await?;
        let mut words = [0; 2];
        words[status::LOG_LENGTH as usize] = length;
        self.store.write_status(bytemuck::cast_slice(&words))
    }

    pub(super) async fn collect_prints(&mut self) -> Result<(), Failure> {
        if !self.launchers.iter().any(|launcher| launcher.footprint.prints) {
            return Ok(());
        }
        let mut words = vec![0_u32; (status::LOG + status::LOG_WORDS) as usize];
        self.store.read(bytemuck::cast_slice_mut(&mut words), None).await?;
        let mut log =
            &words[status::LOG as usize..][..words[status::LOG_LENGTH as usize].min(status::LOG_WORDS) as usize];
        let mut records = Vec::new();
        while let Some(site) = log.first().and_then(|code| self.program.sites.get(code.checked_sub(1)?)) {
            let (key, rest) = log[1..].split_at(status::KEY_WORDS as usize);
            let (values, used_words) = status::values(site, rest);
            records.push(Record { key, print: Print { span: site.span, text: site.text(&values) } });
            log = &rest[used_words..];
        }
        // The sort is stable, and one iteration's records are in the log in their order.
        records.sort_by_key(|record| record.key);
        let count = records.len();
        self.prints.extend(records.into_iter().map(|record| record.print));
        if words[status::LOG_LENGTH as usize] > status::LOG_WORDS {
            let text = format!("… only {count} prints fit; the others are lost, and not only the last ones\n");
            self.prints.push(Print { span: Span::default(), text });
        }
        self.reset_status()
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
