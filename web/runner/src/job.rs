//! Running the editor's text on one device.

use crate::arguments::numbers_in;
use crate::fields::readable;
use crate::measured::{Checks, Measured, Timing, tasks};
use crate::problem::{Problem, Remark};
use crate::sources::{Sources, pick};
use crate::wire::{Array, Named};
use serde::{Deserialize, Serialize};
use squall::{Benchmark, Call, Device, Error, ExecutionPlan, Inputs, Kernel, PlanOptions, TaskGraph};
use std::collections::BTreeMap;
use std::time::Duration;

const WARM_TIME: Duration = Duration::from_millis(300);
const WARM_TIME_IN_SWEEP: Duration = Duration::from_millis(60);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub sources: Sources,
    pub entry: Option<String>,
    /// Written as `#[input]`s are. Here and in `arrays`, those for parameters that the entry lacks are ignored.
    pub expressions: BTreeMap<String, String>,
    pub arrays: BTreeMap<String, Array>,
    /// A generated array, and what replaces its first dimension.
    pub rows: Option<(String, usize)>,
    pub exact: bool,
    pub grouping: Option<Grouping>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// Results, times, tasks and checks.
    #[default]
    Run,
    /// Results, and times from fewer executions.
    Sweep,
    /// Results alone.
    Probe,
}

/// How many iterations run side by side, which decides the order of reductions and atomics, and nothing else.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Grouping {
    pub vectors: u32,
    pub threads: u32,
}

impl Job {
    pub fn kernel(&self) -> Result<Kernel, Error> {
        pick(&self.sources.file(), self.entry.as_deref())
    }

    /// The only files that a kernel can name are the samples.
    pub fn inputs(&self, kernel: &Kernel) -> Inputs {
        let mut inputs = Inputs::new();
        inputs.files(crate::samples::read);
        for name in kernel.parameters().map(|parameter| parameter.name()) {
            if let Some(array) = self.arrays.get(name) {
                inputs.tensor(name, array.0.clone());
            } else if let Some(text) = self.expressions.get(name) {
                inputs.expression(name, text);
            }
        }
        if let Some((name, rows)) = &self.rows {
            inputs.length(name, *rows);
        }
        inputs
    }

    /// How many elements an array has for each index along its first dimension. `None` for a scalar.
    pub fn row_length(&self, name: &str) -> Result<Option<usize>, Error> {
        let kernel = self.kernel()?;
        let mut parameters = kernel.parameters().enumerate();
        let Some((position, array)) = parameters.find(|(_, own)| own.name() == name && own.is_slice()) else {
            return Ok(None);
        };
        let tensor = &self.inputs(&kernel).resolve(&kernel)?[position];
        let in_row: usize = tensor.shape().iter().skip(1).product();
        Ok(Some((in_row / numbers_in(&array.element_type())).max(1)))
    }

    /// The job at about this size, and the size that it comes to in whole rows.
    pub fn at_size(&self, name: &str, size: usize, row_length: Option<usize>) -> (Self, usize) {
        let mut job = Self { purpose: Purpose::Sweep, ..self.clone() };
        let Some(row_length) = row_length else {
            job.expressions.insert(name.into(), size.to_string());
            return (job, size);
        };
        let rows = size.div_ceil(row_length);
        job.rows = Some((name.into(), rows));
        (job, rows.saturating_mul(row_length))
    }

    pub fn plan(&self, kernel: &Kernel, device: &Device) -> Result<(ExecutionPlan, Call), Error> {
        let mut graph = TaskGraph::new();
        let call = graph.call(kernel, &self.inputs(kernel))?;
        let mut options = PlanOptions::default();
        options.exact = self.exact;
        options.vectors = self.grouping.map(|grouping| grouping.vectors);
        options.workgroup_size = self.grouping.map(|grouping| grouping.threads);
        Ok((ExecutionPlan::with_options(&graph, device, options)?, call))
    }

    pub async fn measure(&self, device: Result<Device, Error>) -> Measured {
        let mut measured = Measured::default();
        let outcome = async {
            let kernel = self.kernel()?;
            let (mut plan, call) = self.plan(&kernel, &device?)?;
            let outcome = self.observe(&mut plan, &call, &mut measured).await;
            measured.prints = Remark::all(plan.prints());
            measured.results = readable(&kernel, &measured.results)?;
            outcome
        };
        if let Err(error) = outcome.await {
            measured.failure = Some(Problem::of(&error, &self.sources));
            measured.device_failed = matches!(error, Error::Device(_));
            measured.timing = None;
        }
        measured
    }

    async fn observe(&self, plan: &mut ExecutionPlan, call: &Call, measured: &mut Measured) -> Result<(), Error> {
        let is_timed = self.purpose != Purpose::Probe && plan.device().info().name != "reference";
        if is_timed {
            let mut benchmark = Benchmark::default();
            benchmark.duration = if self.purpose == Purpose::Sweep { WARM_TIME_IN_SWEEP } else { WARM_TIME };
            let slots: Vec<_> = call.outputs.iter().map(|(_, slot)| *slot).collect();
            let measurement = benchmark.measure_plan(plan, &slots).await?;
            measured.timing = Some(Timing::from(&measurement));
            let results = call.outputs.iter().zip(measurement.results);
            measured.results = results.map(|((name, _), tensor)| Named::new(name, tensor)).collect();
        }
        match self.purpose {
            Purpose::Run => {
                // Apart from the timed executions, since it waits after every launch.
                plan.profile_tasks(|_| {});
                measured.tasks = tasks(plan.execute_async().await?);
                measured.notes = Remark::all(plan.notes());
                measured.checks = Checks::of(plan.explain());
            }
            _ if !is_timed => _ = plan.execute_async().await?,
            _ => {}
        }
        if !is_timed {
            measured.results = results(plan, call).await?;
        }
        Ok(())
    }
}

pub(crate) async fn results(plan: &mut ExecutionPlan, call: &Call) -> Result<Vec<Named>, Error> {
    let mut results = Vec::new();
    for (name, slot) in &call.outputs {
        results.push(Named::new(name, plan.fetch_async(*slot).await?.clone()));
    }
    Ok(results)
}
