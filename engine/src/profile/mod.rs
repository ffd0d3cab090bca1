//! Where the time of an execution went.

mod recorder;

pub(crate) use recorder::{Hook, Recorder};

use serde_json::json;
use std::fmt;
use std::time::Duration;

/// The figures of one execution. Times on several devices are added up, also where they overlap.
///
/// It displays as a table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Compiling, from the source on. It is zero once the plan is warm.
    pub compile: Duration,
    /// Copying to the device.
    pub upload: Duration,
    /// All the tasks, to completion. A warm execution waits for a GPU only once, so on WebGPU, which has no clock for
    /// this, it includes most of the copies' time too. A [`Benchmark`](crate::Benchmark) times them apart.
    pub kernel: Duration,
    /// The time from the first launch's start to the last one's end, by the device's own clock (CUDA's).
    pub on_device: Option<Duration>,
    /// Copying to the host.
    pub download: Duration,
    /// The bytes of the arrays copied to the device.
    pub bytes_uploaded: u64,
    /// The bytes of the arrays copied to the host.
    pub bytes_downloaded: u64,
    /// How many times a kernel was launched.
    pub launches: u64,
    /// How many launches fusion spared.
    pub fused: u64,
    /// How many of the launches were pieces of one that did not fit the device.
    pub pieces: u64,
    /// How many times a branch, a size or a returned value had to wait for the device.
    pub readbacks: u64,
    /// How many times an array had to leave the device.
    pub evictions: u64,
    /// How many blocks of device memory were allocated.
    pub allocations: u64,
    /// The most bytes of arrays on the device at once.
    pub peak_memory: u64,
    /// The most bytes that the workspace held: a size to give a later plan's.
    pub workspace: u64,
    /// Whether `f64` or 64-bit integers were built from 32-bit ones, because the device lacks them.
    pub emulated: bool,
    /// Each task's part, after [`profile_tasks`](crate::ExecutionPlan::profile_tasks).
    pub tasks: Vec<TaskProfile>,
    /// Likewise, the first 100,000 steps.
    pub steps: Vec<Step>,
}

/// One task's part of a [`Profile`], or that of several that were fused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct TaskProfile {
    /// The kernel's name, or those of the fused ones with ` + ` between them.
    pub name: String,
    pub device: String,
    pub compile: Duration,
    /// Of the arrays that it was the first to need.
    pub upload: Duration,
    pub kernel: Duration,
    /// Of the arrays that it was the last to write, and of those that had to make room for it.
    pub download: Duration,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
    pub launches: u64,
    pub readbacks: u64,
    /// The most bytes of arrays on the device while it ran.
    pub peak_memory: u64,
    /// The parameters and temporaries that it touches.
    pub arrays: Vec<ArrayUse>,
}

/// What a task does with one array, and the copies of that array which count for it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ArrayUse {
    pub name: String,
    pub reads: bool,
    pub writes: bool,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
}

/// One compilation, copy or launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Step {
    /// As in [`TaskProfile::name`].
    pub task: String,
    pub device: String,
    pub phase: Phase,
    /// From the start of the execution.
    pub start: Duration,
    pub duration: Duration,
    /// Of a copy.
    pub bytes: u64,
}

/// What a [`Step`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Phase {
    Compile,
    Upload,
    Kernel,
    Download,
}

const COLUMNS: [&str; 9] = [
    "compile_ms",
    "upload_ms",
    "kernel_ms",
    "download_ms",
    "bytes_uploaded",
    "bytes_downloaded",
    "launches",
    "readbacks",
    "peak_memory",
];

impl TaskProfile {
    fn figures(&self) -> ([f64; 4], [u64; 5]) {
        let times = [self.compile, self.upload, self.kernel, self.download].map(|time| time.as_secs_f64() * 1e3);
        (times, [self.bytes_uploaded, self.bytes_downloaded, self.launches, self.readbacks, self.peak_memory])
    }

    fn to_json(&self) -> serde_json::Value {
        let (times, counts) = self.figures();
        let figures = COLUMNS.into_iter().zip(times.map(Into::into).into_iter().chain(counts.map(Into::into)));
        [("name", json!(self.name)), ("device", json!(self.device))].into_iter().chain(figures).collect()
    }
}

impl Profile {
    pub(crate) fn absorb(&mut self, mut other: Profile) {
        macro_rules! add {
            ($($field:ident)*) => { $(self.$field += other.$field;)* };
        }
        add!(compile upload kernel download bytes_uploaded bytes_downloaded launches fused pieces readbacks);
        add!(evictions allocations peak_memory workspace);
        self.on_device = self.on_device.into_iter().chain(other.on_device).reduce(|a, b| a + b);
        self.emulated |= other.emulated;
        self.tasks.append(&mut other.tasks);
        self.steps.append(&mut other.steps);
    }

    fn total(&self) -> TaskProfile {
        TaskProfile {
            name: "total".into(),
            compile: self.compile,
            upload: self.upload,
            kernel: self.kernel,
            download: self.download,
            bytes_uploaded: self.bytes_uploaded,
            bytes_downloaded: self.bytes_downloaded,
            launches: self.launches,
            readbacks: self.readbacks,
            peak_memory: self.peak_memory,
            ..TaskProfile::default()
        }
    }

    /// An object with `total`, a list of `tasks` with the same fields, and the other counts.
    pub fn to_json(&self) -> String {
        let tasks: Vec<_> = self.tasks.iter().map(TaskProfile::to_json).collect();
        let Self { fused, pieces, evictions, allocations, workspace, emulated, .. } = self;
        let counts = json!({
            "total": self.total().to_json(), "tasks": tasks, "fused": fused, "pieces": pieces, "evictions": evictions,
            "allocations": allocations, "workspace": workspace, "emulated": emulated,
        });
        format!("{counts:#}")
    }

    /// The steps in the Trace Event format, which Perfetto and `chrome://tracing` open. Each device is a track.
    pub fn to_trace(&self) -> String {
        let mut devices = Vec::new();
        let mut events = Vec::new();
        for Step { task, device, phase, start, duration, bytes } in &self.steps {
            let track = 1 + devices.iter().position(|known| *known == device).unwrap_or_else(|| {
                devices.push(device);
                events.push(
                    json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": devices.len(), "args": {"name": device}}),
                );
                devices.len() - 1
            });
            let [start, duration] = [start, duration].map(|time| time.as_secs_f64() * 1e6);
            let name = format!("{task}: {phase:?}");
            let kind = format!("{phase:?}");
            events.push(json!({"ph": "X", "name": name, "cat": kind, "pid": 1, "tid": track, "ts": start, "dur": duration, "args": {"bytes": bytes}}));
        }
        json!({"traceEvents": events}).to_string()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = [
            "compile ms",
            "upload ms",
            "kernel ms",
            "download ms",
            "bytes in",
            "bytes out",
            "launches",
            "readbacks",
            "peak bytes",
        ];
        headings.iter().try_for_each(|heading| write!(f, "{heading:>12}"))?;
        writeln!(f, "  task")?;
        for task in self.tasks.iter().chain([&self.total()]) {
            let (times, counts) = task.figures();
            times.iter().try_for_each(|time| write!(f, "{time:>12.3}"))?;
            counts.iter().try_for_each(|count| write!(f, "{count:>12}"))?;
            writeln!(f, "  {}{}{}", task.name, if task.device.is_empty() { "" } else { ", on " }, task.device)?;
        }
        write!(
            f,
            "Launches spared by fusion: {}. Pieces streamed: {}. Evictions: {}.",
            self.fused, self.pieces, self.evictions
        )
    }
}
