//! The CUDA device with the PTX interpreter in place of a GPU.
//!
//! Nothing runs until something waits for it, which is the latest that a real stream may run it. So a missing wait
//! shows as wrong data.

use squall::internal::cuda::{Architecture, CudaError, Dispatch, Driver, Event, Stream, on_driver};
use squall::{Device, DeviceInfo};
use squall_ptx_interpreter::{Memory, Module};
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub const NAME: &str = "cuda-simulated";

#[derive(Clone, Default)]
pub struct Simulator(Arc<Mutex<Gpu>>);

#[derive(Default)]
pub struct Gpu {
    memory: Memory,
    /// The size of each live allocation.
    pub allocations: HashMap<u64, u64>,
    pub capacity: Option<u64>,
    /// Ampere, unless this says otherwise.
    pub architecture: Option<Architecture>,
    pub replays: usize,
    /// How often the host has waited for the device.
    pub waits: usize,
    /// The text of every module that was loaded, and the most blocks in a launch.
    pub loaded: Vec<String>,
    pub most_blocks: u32,
    /// How many modules are loaded and not yet unloaded.
    pub modules: usize,
    pub is_lost: bool,
    /// The seed by which the threads of later modules take turns.
    pub interleaving: Option<u64>,
}

impl Simulator {
    pub fn gpu(&self) -> MutexGuard<'_, Gpu> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn device(&self) -> Device {
        let mut info = DeviceInfo::default();
        (info.name, info.is_software) = (NAME.into(), true);
        on_driver(info, self.clone())
    }
}

impl Driver for Simulator {
    fn stream(&self) -> Result<Box<dyn Stream>, CudaError> {
        Ok(Box::new(Queue { simulator: self.clone(), ..Queue::default() }))
    }

    fn allocate(&self, bytes: u64) -> Result<u64, CudaError> {
        let mut gpu = self.gpu();
        if gpu.capacity.is_some_and(|capacity| gpu.allocations.values().sum::<u64>() + bytes > capacity) {
            return Err(CudaError::NoMemory(format!("for {bytes} bytes")));
        }
        let address = gpu.memory.allocate(bytes);
        gpu.allocations.insert(address, bytes);
        Ok(address)
    }

    fn free(&self, address: u64) {
        let mut gpu = self.gpu();
        gpu.allocations.remove(&address);
        gpu.memory.free(address);
    }

    fn architecture(&self) -> Architecture {
        self.gpu().architecture.unwrap_or(Architecture::AMPERE)
    }

    fn is_checked(&self) -> bool {
        true
    }
}

enum Command {
    CopyIn(Range<usize>, u64),
    CopyOut(u64, Range<usize>),
    Copy(u64, u64, usize),
    Launch(Dispatch),
    Mark(Event),
}

struct Function {
    module: Arc<Module>,
    entry: String,
}

#[derive(Default)]
struct Queue {
    simulator: Simulator,
    pinned: Vec<u8>,
    /// `None` once its module is unloaded.
    functions: Vec<Option<Function>>,
    graphs: Vec<Vec<Dispatch>>,
    commands: VecDeque<Command>,
}

impl Queue {
    fn push(&mut self, command: Command) -> Result<(), CudaError> {
        self.commands.push_back(command);
        Ok(())
    }

    fn run(&mut self, count: usize) -> Result<(), CudaError> {
        let mut gpu = self.simulator.gpu();
        gpu.waits += 1;
        if gpu.is_lost {
            return Err(CudaError::Failed { doing: "while a kernel or a copy ran", cause: "the GPU is lost".into() });
        }
        let done = self.commands.drain(..count).try_for_each(|command| match command {
            Command::CopyIn(from, to) => {
                gpu.memory.bytes(to, from.len()).map(|to| to.copy_from_slice(&self.pinned[from]))
            }
            Command::CopyOut(from, to) => {
                gpu.memory.bytes(from, to.len()).map(|from| self.pinned[to].copy_from_slice(from))
            }
            Command::Launch(Dispatch { function, groups, threads, params }) => {
                let Function { module, entry } = self.functions[function].as_ref().expect("its module is loaded");
                gpu.most_blocks = gpu.most_blocks.max(groups.iter().product());
                module.launch(entry, groups, [threads, 1, 1], &params, &mut gpu.memory)
            }
            Command::Copy(from, to, len) => {
                let bytes = gpu.memory.bytes(from, len)?.to_vec();
                gpu.memory.bytes(to, len).map(|to| to.copy_from_slice(&bytes))
            }
            Command::Mark(_) => Ok(()),
        });
        done.map_err(|error| CudaError::Failed { doing: "in the interpreter", cause: error.to_string() })
    }
}

impl Stream for Queue {
    fn load(&mut self, ptx: &str, entries: &[&str]) -> Result<Vec<usize>, CudaError> {
        let mut module = Module::parse(ptx).map_err(|error| CudaError::Refused(error.to_string()))?;
        module.interleaving = self.simulator.gpu().interleaving;
        let module = Arc::new(module);
        self.functions
            .extend(entries.iter().map(|entry| Some(Function { module: module.clone(), entry: entry.to_string() })));
        self.simulator.gpu().modules += 1;
        self.simulator.gpu().loaded.push(ptx.into());
        Ok((self.functions.len() - entries.len()..self.functions.len()).collect())
    }

    fn unload(&mut self, first_function: usize) -> Result<(), CudaError> {
        let unloaded = self.functions[first_function].take().expect("a module is unloaded once").module;
        for function in &mut self.functions {
            function.take_if(|function| Arc::ptr_eq(&function.module, &unloaded));
        }
        self.simulator.gpu().modules -= 1;
        Ok(())
    }

    fn pin(&mut self, bytes: usize) -> Result<(), CudaError> {
        self.synchronize().map(|()| self.pinned = vec![0; bytes])
    }

    fn pinned(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self.pinned[range]
    }

    fn copy_in(&mut self, from: Range<usize>, address: u64) -> Result<(), CudaError> {
        self.push(Command::CopyIn(from, address))
    }

    fn copy_out(&mut self, address: u64, to: Range<usize>) -> Result<(), CudaError> {
        self.push(Command::CopyOut(address, to))
    }

    fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result<(), CudaError> {
        self.push(Command::Copy(from, to, bytes as usize))
    }

    fn launch(&mut self, dispatch: &Dispatch) -> Result<(), CudaError> {
        self.push(Command::Launch(dispatch.clone()))
    }

    fn record(&mut self, dispatches: &[Dispatch]) -> Result<usize, CudaError> {
        self.graphs.push(dispatches.into());
        Ok(self.graphs.len() - 1)
    }

    fn replay(&mut self, graph: usize) -> Result<(), CudaError> {
        self.simulator.gpu().replays += 1;
        self.commands.extend(self.graphs[graph].iter().cloned().map(Command::Launch));
        Ok(())
    }

    fn forget_graphs(&mut self) -> Result<(), CudaError> {
        self.graphs.clear();
        Ok(())
    }

    fn mark(&mut self, event: Event) -> Result<(), CudaError> {
        self.push(Command::Mark(event))
    }

    fn wait_for(&mut self, event: Event) -> Result<(), CudaError> {
        self.run(
            self.commands
                .iter()
                .rposition(|command| matches!(command, Command::Mark(marked) if *marked == event))
                .map_or(0, |last| last + 1),
        )
    }

    fn elapsed(&mut self) -> Result<Duration, CudaError> {
        Ok(Duration::ZERO)
    }

    fn synchronize(&mut self) -> Result<(), CudaError> {
        self.run(self.commands.len())
    }
}
