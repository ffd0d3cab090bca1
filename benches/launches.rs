//! Prints, as JSON, what a warm execution asks of an H100: each launch with its PTX, and the waits. Nothing is run.
//!
//! `launches FILE ENTRY [NAME=EXPRESSION]...`

use serde_json::{Value, json};
use squall::internal::cuda::{Architecture, CudaError, Dispatch, Driver, Event, Stream, on_driver};
use squall::{DeviceInfo, ExecutionPlan, Inputs, KernelFile, TaskGraph};
use std::error::Error;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

type Outcome<T = ()> = Result<T, CudaError>;

#[derive(Default)]
struct Record {
    launches: Vec<Value>,
    waits: u32,
}

/// A driver whose memory reads as zeros, which no status takes for a fault.
#[derive(Clone, Default)]
struct Recorder {
    record: Arc<Mutex<Record>>,
    pinned: Vec<u8>,
    /// Each entry point's name and module.
    functions: Vec<[String; 2]>,
    graphs: Vec<Vec<Dispatch>>,
}

impl Recorder {
    fn kept(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for Recorder {
    fn stream(&self) -> Outcome<Box<dyn Stream>> {
        Ok(Box::new(self.clone()))
    }
    fn allocate(&self, _: u64) -> Outcome<u64> {
        Ok(0)
    }
    fn free(&self, _: u64) {}
    fn architecture(&self) -> Architecture {
        Architecture::of_gpu(9, 0).expect("Squall knows the H100")
    }
    fn is_checked(&self) -> bool {
        false
    }
}

impl Stream for Recorder {
    fn load(&mut self, ptx: &str, entries: &[&str]) -> Outcome<Vec<usize>> {
        self.functions.extend(entries.iter().map(|entry| [entry.to_string(), ptx.into()]));
        Ok((self.functions.len() - entries.len()..self.functions.len()).collect())
    }
    fn unload(&mut self, _: usize) -> Outcome {
        Ok(())
    }
    fn pin(&mut self, bytes: usize) -> Outcome {
        self.pinned = vec![0; bytes];
        Ok(())
    }
    fn pinned(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self.pinned[range]
    }
    fn copy_in(&mut self, _: Range<usize>, _: u64) -> Outcome {
        Ok(())
    }
    fn copy_out(&mut self, _: u64, to: Range<usize>) -> Outcome {
        self.pinned[to].fill(0);
        Ok(())
    }
    fn copy(&mut self, _: u64, _: u64, _: u64) -> Outcome {
        Ok(())
    }
    fn launch(&mut self, dispatch: &Dispatch) -> Outcome {
        let [name, ptx] = &self.functions[dispatch.function];
        let blocks: u32 = dispatch.groups.iter().product();
        self.kept().launches.push(json!({"name": name, "ptx": ptx, "blocks": blocks, "threads": dispatch.threads}));
        Ok(())
    }
    fn record(&mut self, dispatches: &[Dispatch]) -> Outcome<usize> {
        self.graphs.push(dispatches.into());
        Ok(self.graphs.len() - 1)
    }
    fn replay(&mut self, graph: usize) -> Outcome {
        self.graphs[graph].clone().iter().try_for_each(|dispatch| self.launch(dispatch))
    }
    fn forget_graphs(&mut self) -> Outcome {
        self.graphs.clear();
        Ok(())
    }
    fn mark(&mut self, _: Event) -> Outcome {
        Ok(())
    }
    fn wait_for(&mut self, _: Event) -> Outcome {
        self.synchronize()
    }
    fn elapsed(&mut self) -> Outcome<Duration> {
        Ok(Duration::ZERO)
    }
    fn synchronize(&mut self) -> Outcome {
        self.kept().waits += 1;
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [path, entry, expressions @ ..] = &args[..] else {
        return Err("give a file, an entry, and any NAME=EXPRESSION".into());
    };
    let mut inputs = Inputs::new();
    inputs.files(squall_shaders::sample);
    for expression in expressions {
        let (name, text) = expression.split_once('=').ok_or("an argument is NAME=EXPRESSION")?;
        inputs.expression(name, text);
    }
    let mut graph = TaskGraph::new();
    graph.call(&KernelFile::new(path, &std::fs::read_to_string(path)?).entry(entry)?, &inputs)?;
    let recorder = Recorder::default();
    let mut plan = ExecutionPlan::new(&graph, &on_driver(DeviceInfo::default(), recorder.clone()))?;
    for _ in 0..3 {
        *recorder.kept() = Record::default();
        plan.execute()?;
    }
    let Record { launches, waits } = std::mem::take(&mut *recorder.kept());
    println!("{}", json!({"launches": launches, "waits": waits}));
    Ok(())
}
