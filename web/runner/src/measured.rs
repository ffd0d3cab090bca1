//! What a device made of a job.

use crate::problem::{Problem, Remark};
use crate::wire::Named;
use serde::{Deserialize, Serialize};
use squall::{Check, Measurement, Note, Profile};
use std::time::Duration;

/// In milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// Compile, upload, kernel and download of the first execution.
    pub first: [f64; 4],
    /// The medians of upload, kernel and download over the warm executions.
    pub warm: [f64; 3],
    /// The median of their total.
    pub total: f64,
    /// The lower and the upper one of their total.
    pub quartiles: [f64; 2],
    pub fastest: f64,
    pub slowest: f64,
    pub executions: usize,
    pub emulated: bool,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl From<&Measurement> for Timing {
    fn from(Measurement { first, upload, kernel, download, total, executions, .. }: &Measurement) -> Self {
        Self {
            first: [first.compile, first.upload, first.kernel, first.download].map(milliseconds),
            warm: [upload.median, kernel.median, download.median].map(milliseconds),
            total: milliseconds(total.median),
            quartiles: [total.lower_quartile, total.upper_quartile].map(milliseconds),
            fastest: milliseconds(total.min),
            slowest: milliseconds(total.max),
            executions: *executions,
            emulated: first.emulated,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Of fused tasks, with ` + ` between them.
    pub name: String,
    pub milliseconds: f64,
    pub launches: u64,
    pub arrays: Vec<Use>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub array: String,
    pub reads: bool,
    pub writes: bool,
    pub uploaded: u64,
    pub downloaded: u64,
}

pub(crate) fn tasks(profile: Profile) -> Vec<Task> {
    let array = |own: squall::ArrayUse| Use {
        array: own.name,
        reads: own.reads,
        writes: own.writes,
        uploaded: own.bytes_uploaded,
        downloaded: own.bytes_downloaded,
    };
    let task = |own: squall::TaskProfile| Task {
        name: own.name,
        milliseconds: milliseconds(own.kernel),
        launches: own.launches,
        arrays: own.arrays.into_iter().map(array).collect(),
    };
    profile.tasks.into_iter().map(task).collect()
}

/// What became of the checks of bounds, divisors, assertions and races.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    pub proved: Vec<Remark>,
    pub made: Vec<Remark>,
    pub skipped: Vec<Remark>,
    /// How reductions were done, and what needed 64 bits.
    pub handled: Vec<Remark>,
}

impl Checks {
    pub(crate) fn of(notes: Vec<Note>) -> Self {
        let mut checks = Self::default();
        for note in notes {
            let list = match note.check {
                Some(Check::Proved) => &mut checks.proved,
                Some(Check::Made) => &mut checks.made,
                Some(Check::Skipped) => &mut checks.skipped,
                _ => &mut checks.handled,
            };
            list.push(note.into());
        }
        checks
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Measured {
    pub failure: Option<Problem>,
    /// Whether the failure is the device's, so that opening it again may help.
    pub device_failed: bool,
    /// The checker is not timed.
    pub timing: Option<Timing>,
    pub tasks: Vec<Task>,
    pub notes: Vec<Remark>,
    pub checks: Checks,
    /// Also those before a fault.
    pub prints: Vec<Remark>,
    pub results: Vec<Named>,
}
