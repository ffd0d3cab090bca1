//! What kernels print. Iterations add to the device's log in any order, so where it cannot hold them all, the launch
//! runs again with only its first prints let through. What is kept is then the same on every run and every device.

use super::Executor;
use super::launch::Dispatch;
use crate::devices::backend::Failure;
use squall_compiler::{Span, status};

/// How much of the log is kept. The rest of it is room to find out which prints come first.
const KEPT_WORDS: u32 = 5 << 16;
/// A record that starts past this may have found no room.
const SURE_WORDS: u32 = status::LOG_WORDS - KEPT_WORDS;
/// Each leaves about half of the prints, or far fewer.
const MOST_REPEATS: usize = 40;

/// The output of one `print!` or `println!`.
pub struct Print {
    pub span: Span,
    pub text: String,
}

struct Record<'l> {
    /// Orders it by launch and iteration.
    key: &'l [u32],
    site: u32,
    values: Vec<u64>,
    words: u32,
}

/// How many of these fit into what is kept.
fn kept(records: &[Record]) -> usize {
    let mut words = 0;
    let fits = |record: &&Record| {
        words += record.words;
        words <= KEPT_WORDS
    };
    records.iter().take_while(fits).count()
}

struct Progress {
    has_failed: bool,
    log_words: u32,
}

impl Executor {
    async fn progress(&mut self) -> Result<Progress, Failure> {
        let mut words = [0_u32; 2];
        self.store.read(bytemuck::cast_slice_mut(&mut words), None).await?;
        Ok(Progress { has_failed: words[status::FAULT as usize] != 0, log_words: words[status::LOG_LENGTH as usize] })
    }

    async fn read_log(&mut self, log_words: u32) -> Result<Vec<u32>, Failure> {
        let mut words = vec![0_u32; (status::LOG + log_words.min(status::LOG_WORDS)) as usize];
        self.store.read(bytemuck::cast_slice_mut(&mut words), None).await?;
        Ok(words.split_off(status::LOG as usize))
    }

    /// In the order of their keys. The interpreter's have only their launch, and the sort keeps them in order.
    fn records<'l>(&self, log: &'l [u32]) -> Vec<Record<'l>> {
        let mut records = Vec::new();
        let mut start = 0;
        while start < SURE_WORDS as usize
            && let Some([code, rest @ ..]) = log.get(start..)
            && let Some(site) = self.program.sites.get(code.wrapping_sub(1))
            && let Some((key, rest)) = rest.split_at_checked(status::KEY_WORDS as usize)
        {
            let (values, value_words) = status::values(site, rest);
            let words = 1 + status::KEY_WORDS + value_words as u32;
            records.push(Record { key, site: code - 1, values, words });
            start += words as usize;
        }
        records.sort_by_key(|record| record.key);
        records
    }

    fn set_log_length(&mut self, log_words: u32) -> Result<(), Failure> {
        let mut words = [0; 2];
        words[status::LOG_LENGTH as usize] = log_words;
        self.store.write_status(0, &words)
    }

    /// Has later prints overwrite those past a length of the log.
    pub(super) async fn rewind_prints(&mut self, log_words: u32) -> Result<(), Failure> {
        self.check_status(None).await?;
        self.set_log_length(log_words)
    }

    /// Starts a launch of several iterations that print.
    pub(super) async fn start_printing(&mut self, dispatch: &Dispatch<'_>) -> Result<(), Failure> {
        let before = self.progress().await?;
        if before.has_failed || before.log_words > KEPT_WORDS {
            return self.start(dispatch);
        }
        let written = self.launchers[dispatch.launcher].footprint.uses.iter().filter(|usage| usage.writes);
        let backups = self.store.back_up(written.map(|usage| usage.buffer))?;
        let mut repeats = 0;
        let outcome = loop {
            let outcome = self.start(dispatch);
            let after = self.progress().await?;
            if after.log_words <= SURE_WORDS {
                break outcome;
            }
            let log = self.read_log(after.log_words).await?;
            let records = self.records(&log);
            let may_repeat = outcome.is_ok() && !after.has_failed && repeats < MOST_REPEATS;
            let Some((backups, first_dropped)) =
                backups.as_ref().zip(records.get(kept(&records))).filter(|_| may_repeat)
            else {
                self.first_unsure_launch.get_or_insert(dispatch.number);
                break outcome;
            };
            let last_key: Vec<_> = first_dropped.key[1..].iter().map(|word| !word).collect();
            self.store.write_status(status::LAST_KEY, &last_key)?;
            self.set_log_length(before.log_words)?;
            self.store.restore(backups)?;
            repeats += 1;
        };
        if repeats > 0 {
            self.store.write_status(status::LAST_KEY, &[0; status::KEY_WORDS as usize - 1])?;
        }
        outcome
    }

    pub(super) async fn collect_prints(&mut self) -> Result<(), Failure> {
        if !self.launchers.iter().any(|launcher| launcher.footprint.prints) {
            return Ok(());
        }
        let Progress { log_words, .. } = self.progress().await?;
        let log = self.read_log(log_words).await?;
        let mut records = self.records(&log);
        let first_unsure = self.first_unsure_launch.take().unwrap_or(u32::MAX);
        records.retain(|record| record.key[0] < first_unsure);
        records.truncate(kept(&records));
        for Record { site, values, .. } in &records {
            let site = self.program.sites.get(*site).expect("it was found before");
            self.prints.push(Print { span: site.span, text: site.text(values) });
        }
        if log_words > KEPT_WORDS {
            let text = format!("… only the first {} prints are kept\n", records.len());
            self.prints.push(Print { span: Span::default(), text });
        }
        self.reset_status()
    }
}
