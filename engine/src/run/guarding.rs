//! Launches a kernel whose iterations may meet: finds the hazards that the arguments leave, and follows the script of
//! their guards.

use super::launch::Attempt;
use super::{Executor, Launcher};
use crate::devices::backend::Failure;
use crate::memory::BufferRead;
use crate::profile::Phase;
use squall_compiler::Kernel;
use squall_compiler::analysis::{Hazard, addressing_params, hazards, hazards_among};
use squall_compiler::guards::{Experience, Guarded, Measure, Occasion, Plan, Setback, Step};
use squall_compiler::ir::Memory;
use squall_compiler::target::Target;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

/// For so many sets of arguments, the hazards are remembered.
const MOST_REMEMBERED: usize = 1 << 14;
/// A proof takes far longer than a small launch, and a loop over a shrinking list has new arguments every time. So after
/// this many proofs in a row that cleared nothing, ever more launches keep all their guards without one.
const FRUITLESS_PROOFS: u32 = 3;
/// A guard's scratch may take this share of the memory that one array may, up to a limit.
const SCRATCH_SHARE: u64 = 2;
const SCRATCH_SHARE_UNDER_LIMIT: u64 = 8;
const MOST_SCRATCH_BYTES: u64 = 1 << 30;

/// A browser does not tell, so there the number is a guess.
static CORES: LazyLock<u64> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(4, |cores| cores.get() as u64));

pub struct Guarding {
    /// Those that some launch may have.
    pub possible: Vec<Hazard>,
    /// The positions of the arguments that the hazards depend on.
    addressing: Vec<usize>,
    /// By those arguments.
    known: HashMap<Vec<u64>, Arc<[Hazard]>>,
    fruitless_proofs: u32,
    proofs_to_skip: u32,
    forms: HashMap<Vec<Measure>, Form>,
    experience: Experience,
    /// What the last launch had.
    pub last: Option<(Arc<[Hazard]>, Plan)>,
}

/// The kernel with one set of guards.
#[derive(Clone)]
struct Form {
    guarded: Arc<Guarded>,
    /// The index of the launcher of its first kernel. Those of the others follow.
    first_launcher: usize,
}

/// How a script has ended, if it has not failed.
enum Outcome {
    Done(Attempt),
    Setback(Setback, u64),
}

impl Guarding {
    /// `None` if the kernel is safe with any arguments.
    pub fn of(kernel: &Kernel, target: Target) -> Option<Self> {
        let possible = hazards(&kernel.function);
        (!possible.is_empty()).then(|| Self {
            experience: Experience::new(&kernel.function, &possible, target),
            possible,
            addressing: addressing_params(&kernel.function),
            known: HashMap::new(),
            fruitless_proofs: 0,
            proofs_to_skip: 0,
            forms: HashMap::new(),
            last: None,
        })
    }

    fn hazards(&mut self, kernel: &Kernel, args: &[u64]) -> Arc<[Hazard]> {
        let key: Vec<_> = self.addressing.iter().map(|position| args[*position]).collect();
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        if self.proofs_to_skip > 0 {
            self.proofs_to_skip -= 1;
            return self.possible[..].into();
        }
        let left = self.prove(kernel, args);
        self.fruitless_proofs = if left.len() < self.possible.len() { 0 } else { self.fruitless_proofs + 1 };
        self.proofs_to_skip = self.fruitless_proofs.checked_sub(FRUITLESS_PROOFS).map_or(0, |more| 16 << more.min(6));
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(key, left.clone());
        left
    }

    /// The hazards that these arguments leave.
    fn prove(&self, kernel: &Kernel, args: &[u64]) -> Arc<[Hazard]> {
        let mut memories: Vec<Memory> = self.possible.iter().map(|hazard| hazard.memory).collect();
        memories.sort();
        memories.dedup();
        let is_possible = |hazard: &Hazard| {
            self.possible.iter().any(|other| other.memory == hazard.memory && other.lanes == hazard.lanes)
        };
        hazards_among(&kernel.function, args, &memories).into_iter().filter(is_possible).collect()
    }
}

impl Executor {
    pub(super) async fn launch_guarded(&mut self, index: usize, args: &[u64]) -> Result<Attempt, Failure> {
        loop {
            let (form, steps, undo) = self.write_script(index, args);
            let mut prints = 0;
            let mut outcome = self.follow(&form, &steps, &mut prints).await;
            if let Ok(Outcome::Setback(Setback::LogOverflows { .. }, _)) = outcome
                && let undone @ (Err(_) | Ok(Outcome::Done(Attempt::TooLarge(_)))) =
                    self.follow(&form, &undo, &mut prints).await
            {
                outcome = undone;
            }
            // Nothing need be kept of the scratch if it has to leave the device.
            for &buffer in &form.guarded.scratch {
                self.store.replace(buffer, self.store.bytes(buffer), None);
            }
            match outcome? {
                Outcome::Done(attempt) => return Ok(attempt),
                Outcome::Setback(setback, found) => self.guarding(index).experience.learn(setback, found),
            }
        }
    }

    fn guarding(&mut self, index: usize) -> &mut Guarding {
        self.launchers[index].guarding.as_mut().expect("only a kernel with hazards is guarded")
    }

    /// Gives the form to launch, the steps, and those that undo them.
    fn write_script(&mut self, index: usize, args: &[u64]) -> (Form, Vec<Step>, Vec<Step>) {
        let next_launcher = self.launchers.len();
        let Launcher { kernel, origins, guarding, .. } = &mut self.launchers[index];
        let guarding = guarding.as_mut().expect("only a kernel with hazards is guarded");
        self.store.recorder.enter(origins);
        let hazards = guarding.hazards(kernel, args);
        let store = &self.store;
        let share = if store.has_limit() { SCRATCH_SHARE_UNDER_LIMIT } else { SCRATCH_SHARE };
        let occasion = Occasion {
            args,
            hazards: &hazards,
            bytes_of: &|buffer| store.bytes(buffer),
            room: (store.largest_window() / share).min(MOST_SCRATCH_BYTES),
            cores: *CORES,
            experience: &guarding.experience,
        };
        let plan = Plan::choose(kernel, self.target, &occasion);

        let mut compiling_since = None;
        let form = guarding.forms.entry(plan.measures.clone()).or_insert_with(|| {
            compiling_since = Some(store.recorder.now());
            let guarded = Guarded::new(kernel, &plan.measures, self.target, &mut self.sites, store.buffer_count());
            Form { guarded: guarded.into(), first_launcher: next_launcher }
        });
        let form = form.clone();
        let script = form.guarded.script(&plan, &occasion);
        guarding.last = Some((hazards, plan));
        if let Some(start) = compiling_since {
            let origins = origins.clone();
            let new_launcher = |kernel: &Kernel| Launcher::new(kernel.clone(), origins.clone(), self.target);
            self.launchers.extend(form.guarded.kernels.iter().map(new_launcher));
            form.guarded.scratch.iter().for_each(|_| self.store.add_scratch());
            self.store.recorder.record(Phase::Compile, start, 0);
        }
        (form, script.steps, script.undo)
    }

    /// `prints` is the length of the log at the mark.
    async fn follow(&mut self, form: &Form, steps: &[Step], prints: &mut u32) -> Result<Outcome, Failure> {
        for step in steps {
            match *step {
                Step::Allocate { buffer, bytes } => self.store.replace(buffer, bytes, None),
                Step::Launch { kernel, ref args, parts } => {
                    if !args[..form.guarded.kernels[kernel].rank()].contains(&0)
                        && let refusal @ Attempt::TooLarge(_) =
                            self.try_launch(form.first_launcher + kernel, args, parts).await?
                    {
                        return Ok(Outcome::Done(refusal));
                    }
                }
                _ if self.is_dry_run => {}
                Step::MarkPrints => *prints = self.check_status(None).await?,
                Step::RewindPrints => self.rewind_prints(*prints).await?,
                Step::Confirm { buffer, limit, setback } => {
                    let mut bytes = [0; 8];
                    self.check_status(Some(BufferRead { buffer, offset: 0, into: &mut bytes })).await?;
                    if self.target.has_workgroups() {
                        self.store.recorder.note_readback();
                    }
                    let found = u64::from_le_bytes(bytes);
                    if found > limit {
                        return Ok(Outcome::Setback(setback, found));
                    }
                }
            }
        }
        Ok(Outcome::Done(Attempt::Launched))
    }
}
