//! One execution: the stages in their order, with the copies between them.

use super::ExecutionPlan;
use super::stages::Stage;
use super::waves;
use crate::devices::backend::Failure;
use crate::error::{Diagnostic, Error};
use crate::graph::Role;
use crate::memory::Download;
use crate::profile::Profile;
use crate::tensor::Tensor;
use smallvec::SmallVec;
use web_time::Instant;

/// A running execution. Unless it succeeds, dropping it puts the plan's data back, also if the caller drops the future.
struct Transaction<'p> {
    plan: &'p mut ExecutionPlan,
    /// What crosses between stages passes through the host's tensors, so with several stages those are kept.
    saved_tensors: Vec<Tensor>,
    were_on_host: SmallVec<[bool; 16]>,
    has_succeeded: bool,
}

impl<'p> Transaction<'p> {
    fn begin(plan: &'p mut ExecutionPlan) -> Self {
        let start = Instant::now();
        for Stage { executor, writes, .. } in &mut plan.stages {
            executor.store.begin_execution(start);
            executor.times_phases_apart = plan.times_phases_apart;
            executor.results.clear();
            for position in writes.iter().filter(|position| plan.data[**position].role == Role::Copied) {
                executor.results.extend(executor.buffer_of(*position));
            }
        }
        for held in &mut plan.data {
            match held.role {
                Role::Temporary => held.on_host = true,
                Role::Returned => held.on_host = false,
                Role::Copied | Role::Kept => {}
            }
            let is_copied_in = held.on_host && !held.param.once;
            if is_copied_in || held.role == Role::Returned {
                held.on_stages.clear();
            }
        }
        let saved_tensors = match plan.stages.len() {
            0 | 1 => Vec::new(),
            _ => plan.data.iter().map(|held| held.tensor.clone()).collect(),
        };
        let were_on_host = plan.data.iter().map(|held| held.on_host).collect();
        Self { plan, saved_tensors, were_on_host, has_succeeded: false }
    }

    /// Copies out the results, each from the stage that wrote it last.
    async fn download(&mut self) -> Result<(), Failure> {
        let ExecutionPlan { stages, data, .. } = &mut *self.plan;
        for (number, stage) in stages.iter_mut().enumerate() {
            let is_due = |position: &usize| {
                let held = &data[*position];
                held.role == Role::Copied && !held.on_host && held.on_stages == [number]
            };
            let due: SmallVec<[_; 4]> = stage.writes.iter().copied().filter(is_due).collect();
            if self.saved_tensors.is_empty() {
                // A copy that breaks off has left neither the old contents nor the new.
                due.iter().for_each(|position| self.were_on_host[*position] = false);
            }
            let mut downloads = SmallVec::<[Download; 4]>::new();
            for (position, held) in data.iter_mut().enumerate() {
                if due.contains(&position)
                    && let Some(buffer) = stage.executor.buffer_of(position)
                {
                    downloads.push(Download { buffer, into: held.tensor.storage_mut() });
                }
            }
            stage.executor.store.download(&mut downloads).await?;
            drop(downloads);
            due.into_iter().for_each(|position| data[position].on_host = true);
        }
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let ExecutionPlan { stages, data, .. } = &mut *self.plan;
        stages.iter_mut().for_each(|stage| stage.executor.store.forget_arrivals());
        for (held, tensor) in data.iter_mut().zip(self.saved_tensors.drain(..)) {
            if !self.has_succeeded || held.role == Role::Temporary {
                held.tensor = tensor;
            }
        }
        if self.has_succeeded {
            return;
        }
        for (position, held) in data.iter_mut().enumerate() {
            let has_changed_it = |stage: &Stage| {
                stage.executor.buffer_of(position).is_some_and(|buffer| stage.executor.store.is_changed(buffer))
            };
            held.on_host = self.were_on_host[position];
            if held.on_host || held.role == Role::Returned || stages.iter().any(has_changed_it) {
                held.on_stages.clear();
            }
        }
    }
}

impl ExecutionPlan {
    pub(super) async fn execute_once(&mut self) -> Result<Profile, Error> {
        let mut transaction = Transaction::begin(self);
        let outcome = match transaction.plan.run_stages().await {
            Ok(()) => transaction.download().await,
            failed => failed,
        };
        transaction.has_succeeded = outcome.is_ok();
        drop(transaction);
        let profile = self.take_profile();
        self.prints.clear();
        self.prints.extend(self.stages.iter_mut().flat_map(|stage| stage.executor.prints.drain(..)));
        outcome.map(|()| profile).map_err(|failure| self.error(failure))
    }

    async fn run_stages(&mut self) -> Result<(), Failure> {
        self.monitor.check()?;
        let mut first = 0;
        while let Some(wave) = self.stages.get(first).map(|stage| stage.wave) {
            let members = first..first + self.stages[first..].iter().take_while(|stage| stage.wave == wave).count();
            for stage in members.clone() {
                for index in 0..self.stages[stage].uses.len() {
                    self.bring_to_stage(self.stages[stage].uses[index], stage).await?;
                }
            }
            let returned = waves::run(&mut self.stages[members.clone()]).await?;
            for (stage, returned) in members.clone().zip(returned) {
                self.note_results(stage, &returned)?;
            }
            first = members.end;
        }
        Ok(())
    }

    /// A stage has run: it alone has the newest of what it writes, and the host gets the bits that it returned.
    fn note_results(&mut self, stage: usize, returned: &[u64]) -> Result<(), Error> {
        let Stage { executor, writes, .. } = &self.stages[stage];
        for position in writes {
            let held = &mut self.data[*position];
            let shape = executor.shape_of(*position);
            if executor.produces(*position) && **held.tensor.shape() != *shape {
                held.tensor = Tensor::zeros(held.tensor.dtype(), shape)?;
            }
            held.on_host = false;
            held.on_stages.retain(|other| *other == stage);
        }
        for (position, bits) in self.stages[stage].returns.iter().zip(returned) {
            let held = &mut self.data[*position];
            held.tensor.dtype().held_as().write(held.tensor.bytes_mut()?, 0, *bits);
            held.on_host = true;
        }
        Ok(())
    }

    pub(super) fn take_profile(&mut self) -> Profile {
        let mut profile = Profile { compile: std::mem::take(&mut self.compiling), ..Profile::default() };
        for stage in &mut self.stages {
            profile.absorb(stage.executor.store.take_profile());
        }
        profile
    }

    pub(super) fn error(&self, failure: Failure) -> Error {
        match failure {
            Failure::Fault(fault) => Error::Fault(Diagnostic::new(&fault, &self.graph.sources)),
            Failure::Device(message) | Failure::NoMemory { cause: message, .. } => Error::Device(message),
            Failure::Check { .. } => unreachable!("a launch gives its failed check a message"),
            Failure::Other(error) => error,
            Failure::CutShort => Error::Device(
                "this driver ends a thread's loops after its limit of 65,535 iterations in all, so the results would be \
                 wrong; use the `cpu` device or a real GPU, or spread the work over more parallel iterations"
                    .into(),
            ),
        }
    }
}
