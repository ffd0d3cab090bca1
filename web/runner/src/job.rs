//! Running the editor's text on one device.

use crate::analysis::{file, pick};
use crate::problem::{Problem, Remark};
use crate::wire::Array;
use serde::{Deserialize, Serialize};
use squall::{Benchmark, Call, Device, Error, ExecutionPlan, Inputs, Kernel, Measurement, Profile, TaskGraph};
use std::collections::BTreeMap;
use std::time::Duration;

const WARM_TIME: Duration = Duration::from_millis(300);
const WARM_TIME_IN_SWEEP: Duration = Duration::from_millis(60);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub source: String,
    pub entry: Option<String>,
    /// Written as `#[input]`s are. Here and in `arrays`, those for parameters that the entry lacks are ignored.
    pub expressions: BTreeMap<String, String>,
    pub arrays: BTreeMap<String, Array>,
    /// In a sweep, an integer's value or an array's length.
    pub size: Option<(String, usize)>,
}

/// A device that the page can offer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Offer {
    /// What opens it.
    pub name: String,
    pub is_native: bool,
    pub label: String,
    /// What it is, or why it is missing.
    pub description: String,
    pub is_missing: bool,
    pub is_software: bool,
}

impl Offer {
    pub fn new(name: &str, label: &str, is_native: bool, opened: &Result<Device, Error>) -> Self {
        Self {
            name: name.into(),
            is_native,
            label: label.into(),
            description: opened.as_ref().map_or_else(Error::to_string, |device| device.info().description.clone()),
            is_missing: opened.is_err(),
            is_software: opened.as_ref().is_ok_and(|device| device.info().is_software),
        }
    }

    /// Its name in saved work.
    pub fn key(&self) -> String {
        format!("{}{}", if self.is_native { "native/" } else { "" }, self.name)
    }

    pub fn is_cpu(&self) -> bool {
        self.name.starts_with("cpu")
    }

    pub fn is_checker(&self) -> bool {
        self.name == "reference"
    }

    pub fn is_real_gpu(&self) -> bool {
        !self.is_cpu() && !self.is_checker() && !self.is_software
    }
}

/// In milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// Compile, upload, kernel and download of the first execution.
    pub first: [f64; 4],
    /// The medians of upload, kernel and download over the warm executions.
    pub warm: [f64; 3],
    /// The median of their total.
    pub total: f64,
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

fn tasks(profile: Profile) -> Vec<Task> {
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

/// What one device made of a job.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Measured {
    pub failure: Option<Problem>,
    /// Whether the failure is the device's, so that opening it again may help.
    pub device_failed: bool,
    /// The checker is not timed.
    pub timing: Option<Timing>,
    pub tasks: Vec<Task>,
    pub notes: Vec<Remark>,
    /// Also those before a fault.
    pub prints: Vec<Remark>,
    pub results: Vec<(String, Array)>,
}

impl Measured {
    pub fn failed(problem: Problem) -> Self {
        Self { failure: Some(problem), ..Self::default() }
    }
}

impl Job {
    pub fn kernel(&self) -> Result<Kernel, Error> {
        pick(&file(&self.source), self.entry.as_deref())
    }

    /// The only files that a kernel can name are the samples.
    pub fn inputs(&self, kernel: &Kernel) -> Inputs {
        let mut inputs = Inputs::new();
        inputs.files(crate::samples::read);
        for parameter in kernel.parameters() {
            let name = parameter.name();
            self.expressions.get(name).map(|text| inputs.expression(name, text));
            self.arrays.get(name).map(|array| inputs.tensor(name, array.0.clone()));
            match self.size.as_ref().filter(|(varied, _)| varied == name) {
                Some((_, size)) if parameter.type_name().starts_with('&') => inputs.length(name, *size),
                Some((_, size)) => inputs.expression(name, &size.to_string()),
                None => continue,
            };
        }
        inputs
    }

    pub fn plan(&self, device: &Device) -> Result<(ExecutionPlan, Call), Error> {
        let (kernel, mut graph) = (self.kernel()?, TaskGraph::new());
        let call = graph.call(&kernel, &self.inputs(&kernel))?;
        Ok((ExecutionPlan::new(&graph, device)?, call))
    }

    pub async fn measure(&self, device: Result<Device, Error>) -> Measured {
        let mut measured = Measured::default();
        let outcome = async {
            let (mut plan, call) = self.plan(&device?)?;
            let outcome = self.observe(&mut plan, &call, &mut measured).await;
            measured.prints = Remark::printed(&plan);
            outcome
        };
        if let Err(error) = outcome.await {
            measured.failure = Some(Problem::of(&error, &self.source));
            (measured.device_failed, measured.timing) = (matches!(error, Error::Device(_)), None);
        }
        measured
    }

    async fn observe(&self, plan: &mut ExecutionPlan, call: &Call, measured: &mut Measured) -> Result<(), Error> {
        let (names, slots): (Vec<_>, Vec<_>) = call.outputs.iter().cloned().unzip();
        let results = if plan.device().info().name == "reference" {
            plan.execute_async().await?;
            slots.iter().map(|slot| plan.get(*slot).cloned()).collect::<Result<_, _>>()?
        } else {
            let mut benchmark = Benchmark::default();
            benchmark.duration = if self.size.is_some() { WARM_TIME_IN_SWEEP } else { WARM_TIME };
            let measurement = benchmark.measure_plan(plan, &slots).await?;
            measured.timing = Some(Timing::from(&measurement));
            if self.size.is_none() {
                // Apart from the timed executions, since it waits after every launch.
                plan.profile_tasks(|_| {});
                measured.tasks = tasks(plan.execute_async().await?);
                measured.notes = plan.notes().into_iter().map(Remark::from).collect();
            }
            measurement.results
        };
        measured.results = names.into_iter().zip(results.into_iter().map(Array)).collect();
        Ok(())
    }
}
