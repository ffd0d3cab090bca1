//! What a script runs on: arrays on one device, and procedures to call with them.

use super::Executor;
use super::host::Values;
use crate::devices::backend::{Failure, LocalFuture};
use crate::error::Error;
use crate::tensor::{DType, Shape, Tensor};
use smallvec::SmallVec;
use squall_compiler::link::Linked;
use squall_compiler::procedure::Procedure;

/// A script that is ready to run.
pub trait Runnable: Send + Sync {
    /// All that it may call.
    fn procedures(&self) -> &[Procedure];
    /// Runs it once.
    fn run<'r>(&'r self, machine: Machine<'r>) -> LocalFuture<'r, ()>;
}

/// How a script uses one of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It leaves it as it is.
    Reads,
    /// It gives it a shape and new contents, and reads nothing that it held.
    Produces,
    /// It updates it in place.
    Changes,
}

/// A script, as a part of one program.
pub struct LinkedScript {
    pub runnable: Box<dyn Runnable>,
    /// The parameter of the program that each argument is.
    pub arguments: Vec<ScriptArgument>,
    pub procedures: Vec<Linked>,
}

#[derive(Clone, Copy)]
pub struct ScriptArgument {
    pub position: usize,
    pub access: Access,
}

/// Arrays have numbers: first the script's arguments, and then as many of its own as it likes, which last from one
/// execution to the next.
pub struct Machine<'m> {
    pub(super) executor: &'m mut Executor,
    pub(super) script: &'m LinkedScript,
    /// The script's position among the parts of the program.
    pub(super) part: usize,
    /// Whether its own arrays hold what the execution before has left in them.
    pub is_warm: bool,
}

/// Arguments that have changed places with a procedure's parameters, until this is dropped.
struct Binding<'b> {
    executor: &'b mut Executor,
    operands: &'b [u32],
    buffers: &'b [u32],
}

impl Binding<'_> {
    fn exchange(&mut self) {
        self.operands.iter().zip(self.buffers).for_each(|(operand, buffer)| self.executor.swap(*operand, *buffer));
    }
}

impl Drop for Binding<'_> {
    fn drop(&mut self) {
        // After a failure, a launch that still waits would find other arrays.
        self.executor.queue.clear();
        self.exchange();
    }
}

impl Machine<'_> {
    fn buffer(&mut self, array: usize) -> u32 {
        let executor = &mut *self.executor;
        let Some(own) = array.checked_sub(self.script.arguments.len()) else {
            return executor.buffer_of(self.script.arguments[array].position).expect("an array has a buffer");
        };
        let buffers = &mut executor.script_buffers[self.part];
        while buffers.len() <= own {
            buffers.push(executor.store.buffer_count());
            executor.store.add_scratch();
        }
        executor.lengths.resize(executor.store.buffer_count() as usize, 0);
        buffers[own]
    }

    /// That of an argument.
    pub fn shape(&self, array: usize) -> &[usize] {
        self.executor.shape_of(self.script.arguments[array].position)
    }

    /// Gives an array a shape, and unspecified contents.
    pub fn allocate(&mut self, array: usize, dtype: DType, shape: &[usize]) -> Result<(), Failure> {
        let count = Shape::count_of(shape)? as u64;
        let bytes = count * dtype.size() as u64;
        let buffer = self.buffer(array);
        let executor = &mut *self.executor;
        executor.lengths[buffer as usize] = count;
        if executor.is_dry_run {
            return Ok(());
        }
        if executor.store.is_borrowed(buffer) && executor.store.bytes(buffer) != bytes {
            return Err(Error::Input(format!("a result has the shape {shape:?}, and its array another")).into());
        }
        if !executor.store.is_borrowed(buffer) {
            executor.store.replace(buffer, bytes, None);
        }
        if let Some(argument) = self.script.arguments.get(array) {
            executor.params[argument.position].shape = shape.into();
        }
        Ok(())
    }

    /// Gives one of the script's own arrays the contents of a tensor.
    pub fn upload(&mut self, array: usize, tensor: &Tensor) {
        let buffer = self.buffer(array);
        self.executor.lengths[buffer as usize] = tensor.len() as u64;
        if !self.executor.is_dry_run {
            self.executor.store.replace(buffer, tensor.bytes().len() as u64, Some(tensor.storage().clone()));
        }
    }

    /// Gives back the memory of one of the script's own arrays.
    pub fn release(&mut self, array: usize) {
        let buffer = self.buffer(array);
        if !self.executor.is_dry_run {
            self.executor.store.release(buffer);
        }
    }

    /// Exchanges two of the script's own arrays.
    pub fn swap(&mut self, first: usize, second: usize) {
        let [first, second] = [first, second].map(|array| self.buffer(array));
        if !self.executor.is_dry_run {
            self.executor.swap(first, second);
        }
    }

    /// Fails if the execution has been cancelled.
    pub fn check_cancelled(&self) -> Result<(), Failure> {
        Ok(self.executor.monitor.check()?)
    }

    /// A number that no earlier call has given, in this execution or another.
    pub fn draw(&mut self) -> u64 {
        self.executor.draws += 1;
        self.executor.draws - 1
    }

    /// The arrays all differ, and are for the slices in their order. `sizes` has a number for each parameter, of which
    /// those by value count. `label` goes before the text of a fault that shows at once.
    pub async fn call(
        &mut self,
        procedure: usize,
        arrays: &[usize],
        sizes: &[u64],
        label: &str,
    ) -> Result<(), Failure> {
        let Linked { host, operands } = &self.script.procedures[procedure];
        let buffers: SmallVec<[u32; 8]> = arrays.iter().map(|array| self.buffer(*array)).collect();
        let mut binding = Binding { executor: self.executor, operands, buffers: &buffers };
        binding.exchange();
        let outcome = match binding.executor.run_host(*host, Values::Sizes(sizes)).await {
            Ok(_) => binding.executor.flush().await,
            Err(failure) => Err(failure),
        };
        outcome.map_err(|mut failure| {
            if let Failure::Fault(fault) = &mut failure
                && !label.is_empty()
            {
                fault.message = format!("{label}: {}", fault.message);
            }
            failure
        })
    }

    /// Waits for the device, and gives an element of an array of `i64`s.
    pub async fn read(&mut self, array: usize, index: usize) -> Result<i64, Failure> {
        if self.executor.is_dry_run {
            return Err(Error::Cancelled.into());
        }
        let buffer = self.buffer(array);
        let ty = DType::I64.held_as();
        Ok(self.executor.fetch(buffer, ty, index as u64, &mut Vec::new()).await? as i64)
    }
}
