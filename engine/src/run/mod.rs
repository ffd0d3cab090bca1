//! Runs one compiled program on one device.
//!
//! Its `parts` are calls of kernels, and scripts, which drive a `machine`.
//! `host` interprets the program's host control flow. Its launches wait in `fusion` for others to fuse with, and then
//! `launch` makes them, whole or through `streaming`. One whose iterations may meet goes through `guarding` first. A
//! kernel's `launcher` picks the code among its `variants`.

mod fusion;
mod guarding;
mod host;
mod launch;
mod launcher;
pub mod machine;
mod parts;
mod prints;
mod status;
mod streaming;
mod variants;
mod verdicts;

pub use parts::{Executable, Part};
pub use prints::Print;

use crate::devices::Device;
use crate::devices::backend::Failure;
use crate::error::Error;
use crate::memory::Store;
use crate::monitor::Monitor;
use crate::options::{PlanOptions, Workspace};
use crate::profile::{Phase, Recorder};
use crate::tensor::Bytes;
use fusion::FusionQueue;
use launcher::Launcher;
use machine::Access;
use smallvec::SmallVec;
use squall_compiler::ir::{Rounding, Space};
use squall_compiler::target::Target;
use squall_compiler::{Buffer, Kernel, Param, Passing, Program, Sites, guards, passes};
use std::sync::Arc;

pub struct Executor {
    pub program: Arc<Program>,
    parts: Arc<[Part]>,
    pub target: Target,
    pub store: Store,
    pub stops_at_nan: bool,
    /// The buffers that the plan will copy to the host once the execution has succeeded.
    pub results: Vec<u32>,
    /// Whether even a warm execution is to wait between its phases, so that each is timed alone.
    pub times_phases_apart: bool,
    /// What the last execution printed.
    pub prints: Vec<Print>,
    /// A launch whose prints overflowed the log, and that could not be repeated.
    first_unsure_launch: Option<u32>,
    pub monitor: Monitor,
    /// The program's, and those of the checks that guards have added.
    sites: Sites,
    /// For the program's kernels, and then for those made of them.
    launchers: Vec<Launcher>,
    queue: FusionQueue,
    params: Vec<BoundParam>,
    /// The parameters' buffers whose contents their first kernel needs.
    inputs: Vec<u32>,
    /// Of each buffer, in elements.
    lengths: Vec<u64>,
    /// For each part that is a script, the buffers of its own arrays.
    script_buffers: Vec<Vec<u32>>,
    /// How many numbers the scripts have drawn.
    draws: u64,
    /// Whether the status buffer is clean, and the constant tables are in the store.
    is_set_up: bool,
    /// Whether launches only compile.
    is_dry_run: bool,
}

/// A parameter of the program, with what has been supplied for it.
struct BoundParam {
    /// `None` if nothing on the device uses it.
    buffer: Option<u32>,
    element_bytes: u32,
    is_by_value: bool,
    /// The bytes of one that is passed by value, which the host program reads.
    value: Option<Bytes>,
    shape: SmallVec<[usize; 4]>,
    /// Whether a script gives it a shape and contents before anything reads it.
    is_produced: bool,
}

impl Executor {
    /// `scratch` are the parameters whose contents nobody wants afterwards.
    pub fn new(
        Executable { program, parts }: Executable,
        params: &[Param],
        scratch: &[usize],
        device: &Device,
        options: &PlanOptions,
        monitor: Monitor,
    ) -> Result<Self, Error> {
        let program = Arc::new(program);
        let target = device.backend.target();
        let session = device.backend.session(&program)?;

        let mut sites = program.sites.clone();
        let new_launcher = |kernel: &Kernel| {
            let mut kernel = Kernel { choices: options.choices(), ..kernel.clone() };
            if options.exact {
                kernel.set_rounding(Rounding::Exact);
            }
            if target.optimises() {
                kernel =
                    guards::do_without_wide_atomics(passes::optimise(&kernel, &program.buffers), target, &mut sites);
            }
            Launcher::of_program(kernel, target)
        };
        let launchers: Vec<_> = program.kernels.iter().map(new_launcher).collect();

        let bind = |(position, param): (usize, &Param)| BoundParam {
            buffer: program.buffers.iter().position(|buffer| *buffer == Buffer::Param(position)).map(|n| n as u32),
            element_bytes: param.layout.size,
            is_by_value: param.passing == Passing::Value,
            value: None,
            shape: SmallVec::new(),
            is_produced: parts::accesses(&parts, position).next() == Some(Access::Produces),
        };
        let params: Vec<_> = params.iter().enumerate().map(bind).collect();
        let is_in_script = |position: usize| parts::accesses(&parts, position).next().is_some();
        let scratch = scratch.iter().filter(|position| !is_in_script(**position));
        let scratch: Vec<_> = scratch.filter_map(|position| params[*position].buffer).collect();
        let input = |(position, param): (usize, &BoundParam)| {
            let buffer = param.buffer.filter(|_| !param.is_produced)?;
            let first_use = launchers.iter().find_map(|launcher| launcher.footprint.of_buffer(buffer));
            first_use.map_or(is_in_script(position), |usage| usage.replaces.is_none()).then_some(buffer)
        };
        let inputs = params.iter().enumerate().filter_map(input).collect();

        // A memory limit is of no use where a launch that passes it cannot run in pieces.
        let workspace = if target.streams_launches() { options.workspace } else { Workspace::default() };
        Ok(Self {
            store: Store::new(session, Recorder::new(&device.info().name), buffer_names(&program), workspace),
            stops_at_nan: false,
            results: Vec::new(),
            times_phases_apart: false,
            queue: FusionQueue::new(&program, &launchers, &scratch, options.fusion && target.optimises()),
            lengths: vec![0; program.buffers.len()],
            script_buffers: vec![Vec::new(); parts.len()],
            parts: parts.into(),
            draws: 0,
            prints: Vec::new(),
            first_unsure_launch: None,
            is_set_up: false,
            is_dry_run: false,
            target,
            params,
            inputs,
            monitor,
            sites,
            launchers,
            program,
        })
    }

    pub fn buffer_of(&self, position: usize) -> Option<u32> {
        self.params[position].buffer
    }

    /// As it was last supplied, or as a script has produced it.
    pub fn shape_of(&self, position: usize) -> &[usize] {
        &self.params[position].shape
    }

    /// Whether a script gives the parameter its shape and contents, whatever it held.
    pub fn produces(&self, position: usize) -> bool {
        self.params[position].is_produced
    }

    /// Whether some kernel or script writes the parameter.
    pub fn writes(&self, position: usize) -> bool {
        let Some(buffer) = self.buffer_of(position) else { return false };
        let mut uses = self.launchers.iter().filter_map(|launcher| launcher.footprint.of_buffer(buffer));
        uses.any(|usage| usage.writes) || parts::accesses(&self.parts, position).any(|access| access != Access::Reads)
    }

    /// Gives a parameter new contents: of so many bytes, unspecified unless they are given.
    pub fn supply(&mut self, position: usize, shape: &[usize], bytes: u64, contents: Option<&Bytes>) {
        let param = &mut self.params[position];
        param.shape = SmallVec::from_slice(shape);
        if param.is_by_value {
            param.value = contents.cloned();
        }
        if let Some(buffer) = param.buffer {
            self.lengths[buffer as usize] = bytes / u64::from(param.element_bytes).max(1);
            self.store.replace(buffer, bytes, contents.cloned());
        }
    }

    /// Returns the bits of what the tasks return. A failure is explained as well as the device can.
    pub async fn execute(&mut self) -> Result<Vec<u64>, Failure> {
        self.prints.clear();
        self.first_unsure_launch = None;
        self.is_dry_run = false;
        // A caller may have dropped the last future half-way.
        self.queue.clear();
        let outcome = self.run().await;
        self.store.end_execution(outcome.is_ok());
        match outcome {
            Ok(returned) => Ok(returned),
            Err(failure) => Err(self.first_failure(failure).await),
        }
    }

    async fn run(&mut self) -> Result<Vec<u64>, Failure> {
        let is_warm = std::mem::take(&mut self.is_set_up);
        if !is_warm {
            self.set_up()?;
        }
        let waits_once = is_warm && self.target.has_workgroups() && !self.times_phases_apart && !self.program.prints();
        self.store.recorder.waits_between_phases = !waits_once || self.store.recorder.is_detailed();
        self.upload_inputs().await?;
        self.store.session.take_device_time();
        let timer = self.store.recorder.begin_kernels();
        let returned = self.run_parts(is_warm).await?;
        self.flush().await?;
        self.read_results(None).await?;
        self.store.session.finish().await?;
        self.store.recorder.end_kernels(timer, self.store.session.take_device_time());

        // The fault is read before any result, so that a failed run leaves the host's tensors as they were.
        let start = self.store.recorder.now();
        self.check_status(None).await?;
        self.collect_prints().await?;
        self.store.recorder.add(Phase::Download, start);
        self.is_set_up = true;
        Ok(returned)
    }

    fn set_up(&mut self) -> Result<(), Failure> {
        for (number, buffer) in (0..).zip(&self.program.buffers) {
            match buffer {
                Buffer::Table(bytes) => self.store.replace(number, bytes.len() as u64, Some(bytes.to_vec().into())),
                Buffer::Variables { bytes } => self.store.replace(number, (*bytes).into(), None),
                _ => {}
            }
        }
        self.reset_status()
    }

    /// All at once, so that the launches can follow each other closely. An array that its first kernel may overwrite
    /// waits for that launch, as does everything if it does not all fit, or if the profiler asks whose copy it is.
    async fn upload_inputs(&mut self) -> Result<(), Failure> {
        if !self.store.recorder.is_detailed() {
            let needs: SmallVec<[_; 8]> = self.inputs.iter().map(|buffer| self.store.whole(*buffer)).collect();
            self.store.load(&needs).await?;
        }
        Ok(())
    }

    /// Compiles what an execution would, if its arguments are known, up to the first value that it would need from the
    /// device; then a variant of every kernel that suits any arguments. Executions then compile no other variants.
    pub async fn precompile(&mut self, has_arguments: bool) -> Result<(), Failure> {
        if has_arguments {
            self.is_dry_run = true;
            self.queue.clear();
            self.launchers.iter_mut().for_each(Launcher::allow_compiling);
            // A fault here is for an execution to report.
            self.run_parts(false).await.ok();
            self.flush().await?;
        }
        for launcher in self.launchers.iter_mut().filter(|launcher| launcher.guarding.is_none()) {
            launcher.finish_compiling(&mut self.store).await?;
        }
        Ok(())
    }
}

/// What the user calls each buffer, unless it is the compiler's own.
fn buffer_names(program: &Program) -> Vec<Option<Arc<str>>> {
    let mut names = vec![None; program.buffers.len()];
    let functions = program.kernels.iter().map(|kernel| &kernel.function).chain(program.hosts());
    for (_, memory) in functions.flat_map(|function| function.memories()) {
        if let Space::Buffer(number) = memory.space
            && matches!(program.buffers[number as usize], Buffer::Param(_) | Buffer::Operand | Buffer::Temporary { .. })
        {
            names[number as usize] = Some(memory.name.clone());
        }
    }
    names
}
