//! Compiles the tasks of one stage, and the procedures of its scripts, into one program.

use super::data::Held;
use crate::error::Error;
use crate::graph::scripts::ScriptTask;
use crate::graph::{Role, TaskGraph};
use crate::run::machine::{Access, LinkedScript, ScriptArgument};
use crate::run::{Executable, Part};
use squall_compiler::link::{Linked, Parameters};
use squall_compiler::procedure::Procedure;
use squall_compiler::{Argument, Diagnostic, Param, Program, Task};
use std::collections::HashMap;

pub struct Linker<'l> {
    pub graph: &'l TaskGraph,
    pub data: &'l [Held],
    /// For each of the data.
    pub params: &'l [Param],
}

impl Linker<'_> {
    /// `tasks` are numbers in the graph.
    pub fn link(&self, tasks: &[usize]) -> Result<Executable, Error> {
        let script = |task: usize| self.graph.task_info[task].script.as_ref();
        let runs: Vec<_> = tasks.chunk_by(|first, next| script(*first).is_none() && script(*next).is_none()).collect();
        let starts_with_kernels = script(tasks[0]).is_none();
        let mut program = self.compile(if starts_with_kernels { runs[0] } else { &[] })?;
        let mut procedures = HashMap::new();
        let mut parts = Vec::new();
        for run in runs {
            let returns = run.iter().flat_map(|task| self.graph.returned_by(*task)).collect();
            parts.push(match script(run[0]) {
                Some(script) => Part::Script(self.script(run[0], script, &mut program, &mut procedures)?),
                None if parts.is_empty() => Part::Kernels { host: 0, returns },
                None => Part::Kernels { host: program.link(self.compile(run)?, Parameters::Shared).host, returns },
            });
        }
        Ok(Executable { program, parts })
    }

    fn error(&self, errors: Vec<Diagnostic>) -> Error {
        Error::compile(&errors, &self.graph.sources)
    }

    /// Calls of kernels as a program of their own, which takes what other tasks return as parameters.
    fn compile(&self, tasks: &[usize]) -> Result<Program, Error> {
        let local_argument = |arg: &Argument| match *arg {
            Argument::Result { task, position } if let Ok(task) = tasks.binary_search(&task) => {
                Argument::Result { task, position }
            }
            other => Argument::Param(self.graph.position(other)),
        };
        let local_task = |task: &Task| Task { args: task.args.iter().map(local_argument).collect(), ..task.clone() };
        let tasks: Vec<_> = tasks.iter().map(|number| local_task(&self.graph.tasks[*number])).collect();
        Program::compile(&self.graph.sources, self.params, &tasks).map_err(|errors| self.error(errors))
    }

    fn script(
        &self,
        task: usize,
        ScriptTask { script, accesses }: &ScriptTask,
        program: &mut Program,
        known: &mut HashMap<Procedure, Linked>,
    ) -> Result<LinkedScript, Error> {
        let Task { args, source, .. } = &self.graph.tasks[task];
        let is_wanted = |arg: &Argument| {
            self.data[self.graph.position(*arg)].role != Role::Temporary
                || self.graph.tasks[task + 1..].iter().any(|later| later.args.contains(arg))
        };
        let is_wanted: Vec<_> = args.iter().map(is_wanted).collect();
        let runnable = script.prepare(&is_wanted)?;
        let mut procedures = Vec::new();
        for procedure in runnable.procedures() {
            if !known.contains_key(procedure) {
                let compiled = Program::of_procedure(procedure, *source as u32).map_err(|errors| self.error(errors))?;
                known.insert(procedure.clone(), program.link(compiled, Parameters::Own));
            }
            procedures.push(known[procedure].clone());
        }
        let argument = |(arg, access): (&Argument, &Access)| ScriptArgument {
            position: self.graph.position(*arg),
            access: *access,
        };
        Ok(LinkedScript { runnable, procedures, arguments: args.iter().zip(accesses).map(argument).collect() })
    }
}
