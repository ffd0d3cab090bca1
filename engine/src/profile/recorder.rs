//! Fills in a profile while one device runs.

use super::{ArrayUse, Phase, Profile, Step, TaskProfile};
use squall_compiler::ir::Origin;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use web_time::Instant;

const MOST_STEPS: usize = 100_000;

pub type Hook = Arc<dyn Fn(&Step) + Send + Sync>;

/// The start of an execution's kernels.
pub struct KernelTimer {
    start: Instant,
    /// What the other phases had taken by then.
    other_phases: Duration,
}

pub struct Recorder {
    device: String,
    profile: Profile,
    /// With one, each task is timed alone.
    pub hook: Option<Hook>,
    pub start: Instant,
    /// The row of the current task.
    pub task: Option<usize>,
    /// The row of each task so far.
    rows: HashMap<Vec<Origin>, usize>,
    /// How long the kernels of the last execution took.
    pub last_kernels: Duration,
    /// Whether this execution waits for the device after its copies and after its kernels, to time each alone.
    pub waits_between_phases: bool,
    /// If not, how long its one wait took, which is for the kernels and the copies together.
    pub last_wait: Duration,
}

impl Recorder {
    pub fn new(device: &str) -> Self {
        Self {
            device: device.into(),
            profile: Profile::default(),
            hook: None,
            start: Instant::now(),
            task: None,
            rows: HashMap::new(),
            last_kernels: Duration::ZERO,
            waits_between_phases: true,
            last_wait: Duration::ZERO,
        }
    }

    pub fn take(&mut self) -> Profile {
        self.rows.clear();
        self.task = None;
        std::mem::take(&mut self.profile)
    }

    pub fn is_detailed(&self) -> bool {
        self.hook.is_some()
    }

    pub fn now(&self) -> Instant {
        Instant::now()
    }

    pub fn enter(&mut self, origins: &[Origin]) {
        if self.is_detailed() {
            self.task = Some(*self.rows.entry(origins.into()).or_insert_with(|| {
                let name = origins.iter().map(|origin| &*origin.name).collect::<Vec<_>>().join(" + ");
                self.profile.tasks.push(TaskProfile { name, device: self.device.clone(), ..TaskProfile::default() });
                self.profile.tasks.len() - 1
            }));
        }
    }

    fn row(&mut self) -> Option<&mut TaskProfile> {
        self.profile.tasks.get_mut(self.task?)
    }

    /// The current task's entry for an array, if tasks are profiled.
    pub fn array(&mut self, name: &str) -> Option<&mut ArrayUse> {
        let arrays = &mut self.row()?.arrays;
        if arrays.iter().all(|array| array.name != name) {
            arrays.push(ArrayUse { name: name.into(), ..ArrayUse::default() });
        }
        arrays.iter_mut().find(|array| array.name == name)
    }

    /// Time that is no task's. That of the kernels is what is left between `begin_kernels` and `end_kernels`.
    pub fn add(&mut self, phase: Phase, start: Instant) -> Duration {
        let duration = start.elapsed();
        match phase {
            Phase::Compile => self.profile.compile += duration,
            Phase::Upload => self.profile.upload += duration,
            Phase::Download => self.profile.download += duration,
            Phase::Kernel => {}
        }
        duration
    }

    pub fn record(&mut self, phase: Phase, start: Instant, bytes: u64) {
        let duration = self.add(phase, start);
        let uploaded = if phase == Phase::Upload { bytes } else { 0 };
        let downloaded = bytes - uploaded;
        self.profile.bytes_uploaded += uploaded;
        self.profile.bytes_downloaded += downloaded;
        let Some(row) = self.row() else { return };
        match phase {
            Phase::Compile => row.compile += duration,
            Phase::Upload => row.upload += duration,
            Phase::Kernel => row.kernel += duration,
            Phase::Download => row.download += duration,
        }
        row.bytes_uploaded += uploaded;
        row.bytes_downloaded += downloaded;
        let step = Step {
            task: row.name.clone(),
            device: row.device.clone(),
            phase,
            start: start.saturating_duration_since(self.start),
            duration,
            bytes,
        };
        self.hook.iter().for_each(|hook| hook(&step));
        if self.profile.steps.len() < MOST_STEPS {
            self.profile.steps.push(step);
        }
    }

    fn other_phases(&self) -> Duration {
        self.profile.compile + self.profile.upload + self.profile.download
    }

    pub fn begin_kernels(&self) -> KernelTimer {
        KernelTimer { start: Instant::now(), other_phases: self.other_phases() }
    }

    pub fn end_kernels(&mut self, timer: KernelTimer, on_device: Option<Duration>) {
        let elapsed = timer.start.elapsed().saturating_sub(self.other_phases() - timer.other_phases);
        // A device's own clock tells how much of the wait was for the kernels.
        let before_wait = elapsed.saturating_sub(std::mem::take(&mut self.last_wait));
        self.last_kernels = on_device.map_or(elapsed, |on_device| on_device.clamp(before_wait, elapsed));
        self.profile.download += elapsed - self.last_kernels;
        self.profile.kernel += self.last_kernels;
        self.profile.on_device = on_device;
    }

    /// Returns the launch's number.
    pub fn note_launch(&mut self, emulates: bool, memory: u64) -> u64 {
        if let Some(row) = self.row() {
            row.launches += 1;
            row.peak_memory = row.peak_memory.max(memory);
        }
        self.profile.emulated |= emulates;
        self.profile.launches += 1;
        self.profile.launches - 1
    }

    pub fn note_memory(&mut self, used: u64, reserved: u64) {
        self.profile.peak_memory = self.profile.peak_memory.max(used);
        self.profile.workspace = self.profile.workspace.max(reserved);
    }

    pub fn note_readback(&mut self) {
        if let Some(row) = self.row() {
            row.readbacks += 1;
        }
        self.profile.readbacks += 1;
    }

    pub fn note_fusion(&mut self, parts: usize) {
        self.profile.fused += parts as u64 - 1;
    }

    pub fn note_piece(&mut self) {
        self.profile.pieces += 1;
    }

    pub fn note_eviction(&mut self) {
        self.profile.evictions += 1;
    }
}
