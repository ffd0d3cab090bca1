//! Tasks that are not calls of kernels, but scripts that drive a [`Machine`](crate::run::machine::Machine). The graph of
//! tensor operations is one. Nothing here is stable.

use super::{Slot, TaskGraph, TaskInfo};
use crate::devices::Device;
use crate::error::Error;
use crate::run::machine::{Access, Runnable};
use squall_compiler::procedure::ProcedureParam;
use squall_compiler::{Argument, Entry, Passing, Source, Span, Task};
use std::any::Any;
use std::sync::Arc;

/// A task that is still being built.
pub trait Script: Any + std::fmt::Debug + Send + Sync {
    /// A copy, for a graph that goes on after it was cloned.
    fn duplicate(&self) -> Arc<dyn Script>;
    /// The same for scripts that do the same.
    fn digest(&self) -> u64;
    /// It need produce only the arguments that are wanted.
    fn prepare(&self, is_wanted: &[bool]) -> Result<Box<dyn Runnable>, Error>;
}

#[derive(Clone, Debug)]
pub(crate) struct ScriptTask {
    pub script: Arc<dyn Script>,
    /// For each argument.
    pub accesses: Vec<Access>,
}

#[doc(hidden)]
impl TaskGraph {
    /// Adds a task, with no arguments yet.
    pub fn add_script(&mut self, script: impl Script) {
        let name = "operators";
        let source = self.source_number(&Source::new(name, ""));
        self.tasks.push(Task { source, entry: name.into(), args: Vec::new(), derivatives: Vec::new() });
        let entry = Entry {
            name: name.into(),
            span: Span::default(),
            params: Vec::new(),
            returns: Vec::new(),
            returns_tuple: false,
            derivatives: Vec::new(),
        };
        let script = Some(ScriptTask { script: Arc::new(script), accesses: Vec::new() });
        self.task_info.push(TaskInfo { entry: entry.into(), device: self.device.clone(), script });
    }

    /// The last task, if it is such a script and on the device of the tasks to come.
    pub fn last_script<S: Script>(&mut self) -> Option<&mut S> {
        let last = self.task_info.last_mut()?;
        let is_on_same_device = match (&last.device, &self.device) {
            (Some(own), Some(next)) => Device::is(own, next),
            (own, next) => own.is_none() && next.is_none(),
        };
        let script = &mut last.script.as_mut().filter(|_| is_on_same_device)?.script;
        if Arc::get_mut(script).is_none() {
            *script = script.duplicate();
        }
        (Arc::get_mut(script)? as &mut dyn Any).downcast_mut()
    }

    /// Makes a slot an argument of the last task, which is a script, unless it is one. Gives its position among them.
    pub fn pass_to_script(&mut self, slot: Slot, name: &str, access: Access) -> Result<usize, Error> {
        let (dtype, _) = self.describe(slot)?;
        let argument @ Argument::Param(position) = self.locate(slot)? else {
            return Err(Error::Input("it is a returned value, where an array is needed".into()));
        };
        let passing = if access == Access::Reads { Passing::Slice } else { Passing::MutSlice };
        let param = ProcedureParam { passing, primitive: dtype.primitive() }.named(name);
        self.data[position].take_as(&param)?;
        let (Some(task), Some(TaskInfo { entry, script: Some(script), .. })) =
            (self.tasks.last_mut(), self.task_info.last_mut())
        else {
            unreachable!("the last task is a script")
        };
        let params = &mut Arc::make_mut(entry).params;
        let known = task.args.iter().position(|known| *known == argument);
        match known {
            Some(known) if access == Access::Changes => (params[known], script.accesses[known]) = (param, access),
            Some(_) => {}
            None => {
                task.args.push(argument);
                params.push(param);
                script.accesses.push(access);
            }
        }
        Ok(known.unwrap_or(task.args.len() - 1))
    }
}
