//! PTX, for NVIDIA's GPUs. It needs no library: the math functions are Squall's own routines.

mod arithmetic;
mod legalise;
mod print;
mod registers;
mod runs;

pub(crate) use legalise::PASSES;

use super::Refusal;
use super::gpu::{self, Geometry};
use crate::Listing;
use crate::ir::Type;
use crate::target::GpuTarget;
use crate::{Kernel, Span, limits};

/// What a module is written for. The target also picks how threads are scheduled: before 7.0, a warp's go in step.
#[derive(Clone, Copy)]
pub struct Architecture {
    /// The compute capability, times ten.
    capability: i32,
    /// The first of PTX that has this target, which every driver for such a GPU takes.
    version: &'static str,
}

impl Architecture {
    /// For code that is not for one GPU. All but the oldest take it.
    pub const USUAL: Self = Self { capability: 70, version: "6.0" };
    const ALL: [Self; 5] = [
        Self { capability: 60, version: "6.0" },
        Self::USUAL,
        Self { capability: 75, version: "6.3" },
        Self { capability: 80, version: "7.0" },
        Self { capability: 90, version: "7.8" },
    ];

    /// The newest that a GPU of this compute capability runs, if there is one.
    pub fn of_gpu(major: i32, minor: i32) -> Option<Self> {
        Self::ALL.into_iter().rfind(|architecture| architecture.capability <= 10 * major + minor)
    }

    fn header(self) -> [String; 3] {
        [format!(".version {}", self.version), format!(".target sm_{}", self.capability), ".address_size 64".into()]
    }
}

pub struct Module {
    pub listing: Listing,
    pub launches: Vec<Launch>,
}

pub struct Launch {
    pub geometry: Geometry,
    pub main: EntryPoint,
    pub finish: Option<EntryPoint>,
}

pub struct EntryPoint {
    pub name: String,
    /// Each at its natural alignment.
    pub params: Vec<Param>,
}

#[derive(Clone, Copy, Debug)]
pub enum Param {
    /// The address of a buffer, which is a multiple of 16.
    Buffer(u32),
    /// An argument of the schedule's function, by its position.
    Argument(usize, Type),
}

impl Param {
    pub fn size(self) -> u32 {
        if let Param::Argument(_, ty) = self { ty.size() } else { 8 }
    }
}

/// One module with the entry points of all these optimised kernels.
pub fn module(kernels: &[Kernel], target: &GpuTarget, architecture: Architecture) -> Result<Module, Refusal> {
    limits::with_deep_stack(|| {
        let mut printer = print::Printer::new();
        let mut launches = Vec::new();
        architecture.header().iter().for_each(|line| printer.listing.line(0, Span::default(), line));
        for kernel in kernels {
            let schedule = gpu::schedule(kernel, target);
            let mut entry_point = |function, threads| {
                let function = legalise::legalise(function, kernel.grid().origin.rounding);
                let refusal = |message| Refusal { message, span: kernel.grid().span() };
                gpu::check_variables(&function, target).map_err(refusal)?;
                let entry = printer.entry_point(&function, threads);
                match entry.params.iter().fold(0_u32, |end, param| end.next_multiple_of(param.size()) + param.size()) {
                    bytes if bytes <= target.argument_bytes => Ok(entry),
                    bytes => Err(refusal(format!(
                        "this loop uses {bytes} bytes of arrays' addresses and scalars, over CUDA's limit of \
                         {}; pass the scalars in a slice",
                        target.argument_bytes
                    ))),
                }
            };
            let main = entry_point(schedule.main, schedule.geometry.threads)?;
            let finish = schedule.finish.map(|finish| entry_point(finish, Geometry::FINISH_THREADS)).transpose()?;
            launches.push(Launch { geometry: schedule.geometry, main, finish });
        }
        Ok(Module { listing: printer.listing, launches })
    })
}
