//! How plain Rust calls a function that `#[gradient]` or `#[tangent]` has defined: on the CPU, and with a panic
//! where a kernel would fail, as the function itself has under rustc.

use crate::devices::Device;
use crate::error::Error;
use crate::graph::{Slot, TaskGraph};
use crate::kernel::Kernel;
use crate::plan::ExecutionPlan;
use crate::tensor::{Element, Tensor};

/// A value or a slice.
pub trait PlainArgument {
    /// A copy.
    fn to_squall_tensor(&self) -> Result<Tensor, Error>;
}

impl<T: Element> PlainArgument for T {
    fn to_squall_tensor(&self) -> Result<Tensor, Error> {
        Tensor::from_value(*self)
    }
}

impl<T: Element> PlainArgument for [T] {
    fn to_squall_tensor(&self) -> Result<Tensor, Error> {
        Tensor::from_slice(self)
    }
}

/// It keeps its plan, so that only the first call compiles.
pub struct PlainCall {
    kernel: Kernel,
    prepared: Option<Prepared>,
}

struct Prepared {
    plan: ExecutionPlan,
    arguments: Vec<Slot>,
    returned: Vec<Slot>,
}

fn or_panic<T>(outcome: Result<T, Error>) -> T {
    outcome.unwrap_or_else(|error| panic!("{error}"))
}

impl PlainCall {
    /// For a kernel that is a derivative.
    pub fn new(kernel: Result<Kernel, Error>) -> Self {
        Self { kernel: or_panic(kernel), prepared: None }
    }

    /// Runs it on these arguments.
    pub fn run(&mut self, arguments: impl IntoIterator<Item = Result<Tensor, Error>>) {
        let tensors = or_panic(arguments.into_iter().collect());
        let prepared = match self.prepared.take() {
            Some(prepared) => prepared.with(tensors),
            None => Prepared::new(&self.kernel, tensors),
        };
        let mut prepared = or_panic(prepared);
        let outcome = finished(prepared.plan.execute_async());
        print!("{}", prepared.plan.printed());
        or_panic(outcome);
        self.prepared = Some(prepared);
    }

    /// What the last run left in a `&mut` argument.
    pub fn written<T: Element>(&self, position: usize) -> Vec<T> {
        let Prepared { plan, arguments, .. } = self.prepared.as_ref().expect("it has run");
        or_panic(plan.array(arguments[position].typed()))
    }

    /// One of the values that the last run returned.
    pub fn returned<T: Element>(&self, position: usize) -> T {
        let Prepared { plan, returned, .. } = self.prepared.as_ref().expect("it has run");
        or_panic(plan.value(returned[position].typed()))
    }
}

impl Prepared {
    fn new(kernel: &Kernel, tensors: Vec<Tensor>) -> Result<Self, Error> {
        let mut graph = TaskGraph::new();
        let arguments: Vec<_> = tensors.into_iter().map(|tensor| graph.tensor(tensor)).collect();
        let returned = graph.task(kernel, &arguments)?;
        Ok(Self { plan: ExecutionPlan::new(&graph, &finished(Device::open_async(DEVICE))?)?, arguments, returned })
    }

    fn with(mut self, tensors: Vec<Tensor>) -> Result<Self, Error> {
        self.arguments.iter().zip(tensors).try_for_each(|(slot, tensor)| self.plan.set(*slot, tensor))?;
        Ok(self)
    }
}

/// A browser cannot wait, and only `reference` never asks it to.
const DEVICE: &str = if cfg!(target_arch = "wasm32") { "reference" } else { "cpu" };

fn finished<T>(work: impl Future<Output = T>) -> T {
    cfg_select! {
        target_arch = "wasm32" => {
            let mut work = std::pin::pin!(work);
            loop {
                if let std::task::Poll::Ready(done) = work.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop())) {
                    return done;
                }
            }
        }
        _ => { pollster::block_on(work) }
    }
}
