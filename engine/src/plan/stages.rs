//! Parts a graph's tasks among their devices. A stage is tasks that run as one program on one device.

use super::data::Held;
use super::linking::Linker;
use crate::devices::Device;
use crate::error::Error;
use crate::graph::{Role, TaskGraph};
use crate::monitor::Monitor;
use crate::options::PlanOptions;
use crate::run::Executor;
use squall_compiler::Passing;

pub struct Stage {
    pub device: Device,
    pub executor: Executor,
    /// The positions in the plan's data of what it takes.
    pub uses: Vec<usize>,
    /// Those of them that it changes.
    pub writes: Vec<usize>,
    /// The positions of what it returns.
    pub returns: Vec<usize>,
    /// Stages of one wave do not depend on each other. They are in the order of their waves.
    pub wave: usize,
}

/// A stage before it is compiled.
struct Draft<'g> {
    device: &'g Device,
    /// Their numbers in the graph, in order.
    tasks: Vec<usize>,
    accesses: Vec<Access>,
    wave: usize,
}

/// What a task may do to the data at one position.
struct Access {
    position: usize,
    writes: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Access) -> bool {
        self.position == other.position && (self.writes || other.writes)
    }
}

fn accesses_of(graph: &TaskGraph, task: usize) -> Vec<Access> {
    let arguments = graph.tasks[task].args.iter().zip(&graph.task_info[task].entry.params);
    let taken = arguments
        .map(|(arg, param)| Access { position: graph.position(*arg), writes: param.passing == Passing::MutSlice });
    let returned = graph.returned_by(task).map(|position| Access { position, writes: true });
    taken.chain(returned).collect()
}

impl Draft<'_> {
    fn conflicts_with(&self, accesses: &[Access]) -> bool {
        self.accesses.iter().any(|earlier| accesses.iter().any(|later| earlier.conflicts_with(later)))
    }

    fn touches(&self, position: usize) -> bool {
        self.accesses.iter().any(|access| access.position == position)
    }
}

fn partition<'g>(graph: &'g TaskGraph, default_device: &'g Device) -> Vec<Draft<'g>> {
    let mut drafts: Vec<Draft> = Vec::new();
    for (task, info) in graph.task_info.iter().enumerate() {
        let device = info.device.as_ref().unwrap_or(default_device);
        let accesses = accesses_of(graph, task);
        // A task joins its device's last stage, unless it would then have to wait for one that the stage does not.
        let awaited = drafts.iter().filter(|draft| !draft.device.is(device) && draft.conflicts_with(&accesses));
        let earliest_wave = awaited.map(|draft| draft.wave + 1).max().unwrap_or(0);
        match drafts.iter_mut().rfind(|draft| draft.device.is(device)) {
            Some(last) if last.wave >= earliest_wave => {
                last.tasks.push(task);
                last.accesses.extend(accesses);
            }
            _ => drafts.push(Draft { device, tasks: vec![task], accesses, wave: earliest_wave }),
        }
    }
    drafts.sort_by_key(|draft| draft.wave);
    drafts
}

pub fn compile(
    graph: &TaskGraph,
    data: &[Held],
    default_device: &Device,
    options: &PlanOptions,
    monitor: &Monitor,
) -> Result<Vec<Stage>, Error> {
    let drafts = partition(graph, default_device);
    let params: Vec<_> = data.iter().map(|held| held.param.clone()).collect();
    let is_scratch = |position: &usize| {
        data[*position].role == Role::Temporary && drafts.iter().filter(|draft| draft.touches(*position)).count() == 1
    };
    let compile = |draft: &Draft| {
        let executable = Linker { graph, data, params: &params }.link(&draft.tasks)?;
        let returns: Vec<_> = draft.tasks.iter().flat_map(|task| graph.returned_by(*task)).collect();
        let is_taken = |position: &usize| draft.touches(*position) && !returns.contains(position);
        let uses: Vec<_> = (0..data.len()).filter(is_taken).collect();
        let scratch: Vec<_> = uses.iter().copied().filter(is_scratch).collect();
        let executor = Executor::new(executable, &params, &scratch, draft.device, options, monitor.clone())?;
        Ok(Stage {
            device: draft.device.clone(),
            writes: uses.iter().copied().filter(|position| executor.writes(*position)).collect(),
            returns,
            wave: draft.wave,
            executor,
            uses,
        })
    };
    drafts.iter().map(compile).collect()
}
