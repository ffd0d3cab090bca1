//! Holds back a launch that the next may fuse with. Only at run time is it known that two loops are equally long.

use super::launch::Attempt;
use super::{Executor, Launcher};
use crate::devices::backend::Failure;
use crate::profile::Phase;
use smallvec::SmallVec;
use squall_compiler::analysis::short_lived;
use squall_compiler::{Program, passes};
use std::collections::{BTreeMap, HashMap};

const MOST_PARTS: usize = 32;
/// Branches on the host can combine kernels in exponentially many ways. A program may have as many fused kernels as
/// plain ones, and this many more; further combinations run unfused.
const SPARE_FUSIONS: usize = 64;

pub struct FusionQueue {
    is_enabled: bool,
    /// The kernels that wait.
    parts: Vec<u32>,
    /// The fused kernel's: the extent, then each part's arguments.
    args: Vec<u64>,
    /// Buffers that need not exist if these kernels, which are all that read them, are fused with their writers.
    short_lived: BTreeMap<u32, Vec<u32>>,
    /// The launcher for each list of parts.
    fused: HashMap<Vec<u32>, usize>,
}

impl FusionQueue {
    pub fn new(program: &Program, launchers: &[Launcher], scratch: &[u32], is_enabled: bool) -> Self {
        let reads = |kernel: u32, buffer| {
            launchers[kernel as usize].footprint.of_buffer(buffer).is_some_and(|usage| usage.reads)
        };
        let short_lived =
            short_lived(program, scratch, reads).into_iter().map(|found| (found.buffer, found.readers)).collect();
        Self { is_enabled, parts: Vec::new(), args: Vec::new(), short_lived, fused: HashMap::new() }
    }

    /// Drops the launches that wait.
    pub fn clear(&mut self) {
        self.parts.clear();
    }

    fn push(&mut self, kernel: u32, args: &[u64]) {
        if self.parts.is_empty() {
            self.args.clear();
            self.args.push(args[0]);
        }
        self.parts.push(kernel);
        self.args.extend(args);
    }

    /// The short-lived buffers that no kernel but these reads.
    fn private_to(&self, parts: &[u32]) -> Vec<u32> {
        self.short_lived
            .iter()
            .filter(|(_, readers)| readers.iter().all(|reader| parts.contains(reader)))
            .map(|(buffer, _)| *buffer)
            .collect()
    }
}

impl Executor {
    pub(super) async fn enqueue(&mut self, kernel: u32, args: &[u64]) -> Result<(), Failure> {
        let launcher = &self.launchers[kernel as usize];
        let extents = &args[..launcher.kernel.rank()];
        if extents.contains(&0) {
            return Ok(());
        }
        let can_wait = self.queue.is_enabled && launcher.footprint.can_fuse;
        // Such as the serial code that zeroes a sum, between a map and its reduction.
        let may_overtake =
            extents.is_empty() && self.waiting().all(|part| part.footprint.commutes_with(&launcher.footprint));
        let may_go_ahead = may_overtake || can_wait && self.can_join(kernel, args);
        if !may_go_ahead || self.may_hide_fault(kernel, args) {
            self.flush().await?;
        }
        if !can_wait {
            return self.launch(kernel as usize, args).await;
        }
        self.queue.push(kernel, args);
        Ok(())
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = &Launcher> {
        self.queue.parts.iter().map(|part| &self.launchers[*part as usize])
    }

    /// Whether this launch could fail or hang before one that waits has come to its own fault, which must be the one
    /// that is reported.
    fn may_hide_fault(&mut self, kernel: u32, args: &[u64]) -> bool {
        let mut rest = self.queue.args.get(1..).unwrap_or_default();
        let waiting_may_fail = self.queue.parts.iter().any(|part| {
            let launcher = &mut self.launchers[*part as usize];
            let (part_args, later_args) = rest.split_at(launcher.kernel.function.body.params.len());
            rest = later_args;
            launcher.may_fail(part_args)
        });
        let later = &mut self.launchers[kernel as usize];
        waiting_may_fail && (later.may_fail(args) || later.kernel.grid().has_inner_loop())
    }

    fn can_join(&self, kernel: u32, args: &[u64]) -> bool {
        let queue = &self.queue;
        if !(1..MOST_PARTS).contains(&queue.parts.len()) || queue.args[0] != args[0] || queue.parts.contains(&kernel) {
            return false;
        }
        let joining = &self.launchers[kernel as usize];
        self.fits_one_launch(joining, queue.args.len() + args.len())
            && self.waiting().all(|part| part.footprint.fuses_with(&joining.footprint))
    }

    /// Whether the target can take the buffers of this kernel and of those that wait, with so many scalars.
    fn fits_one_launch(&self, joining: &Launcher, scalars: usize) -> bool {
        let uses = || self.waiting().chain([joining]).flat_map(|part| &part.footprint.uses);
        // Counting a buffer once for each use is quicker, and mostly settles it.
        if self.target.fits_one_launch(uses().count(), scalars) {
            return true;
        }
        let mut buffers = SmallVec::<[u32; 64]>::new();
        for usage in uses() {
            if !buffers.contains(&usage.buffer) && !self.queue.short_lived.contains_key(&usage.buffer) {
                buffers.push(usage.buffer);
            }
        }
        self.target.fits_one_launch(buffers.len(), scalars)
    }

    /// Launches what waits.
    pub(super) async fn flush(&mut self) -> Result<(), Failure> {
        // Both are put back, so that the next launches allocate nothing.
        let mut parts = std::mem::take(&mut self.queue.parts);
        let args = std::mem::take(&mut self.queue.args);
        let outcome = match parts[..] {
            [] => Ok(()),
            [only] => self.launch(only as usize, &args[1..]).await,
            _ => self.launch_fused(&parts, &args).await,
        };
        parts.clear();
        self.queue.parts = parts;
        self.queue.args = args;
        outcome
    }

    async fn launch_fused(&mut self, parts: &[u32], args: &[u64]) -> Result<(), Failure> {
        if let Some(fused) = self.fused_launcher(parts)
            && let Attempt::Launched = self.try_launch(fused, args, None).await?
        {
            self.store.recorder.note_fusion(parts.len());
            return Ok(());
        }
        // Parts that do not fit the device together may fit one at a time.
        let mut rest = &args[1..];
        for part in parts.iter().map(|part| *part as usize) {
            let (part_args, later_args) = rest.split_at(self.launchers[part].kernel.function.body.params.len());
            self.launch(part, part_args).await?;
            rest = later_args;
        }
        Ok(())
    }

    /// The index of the launcher that runs these kernels as one, unless there are too many such already.
    fn fused_launcher(&mut self, parts: &[u32]) -> Option<usize> {
        if let Some(index) = self.queue.fused.get(parts) {
            return Some(*index);
        }
        if self.queue.fused.len() >= self.program.kernels.len() + SPARE_FUSIONS {
            return None;
        }
        let start = self.store.recorder.now();
        let launchers = || parts.iter().map(|part| &self.launchers[*part as usize]);
        let kernels: Vec<_> = launchers().map(|part| &part.kernel).collect();
        let origins = launchers().flat_map(|part| part.origins.clone()).collect();
        let launcher = Launcher::new(passes::fuse(&kernels, &self.queue.private_to(parts)), origins, self.target);
        self.store.recorder.enter(&launcher.origins);
        self.store.recorder.record(Phase::Compile, start, 0);

        let index = self.launchers.len();
        self.launchers.push(launcher);
        self.queue.fused.insert(parts.into(), index);
        Some(index)
    }
}
