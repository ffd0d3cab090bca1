//! PTX, for NVIDIA's GPUs. It needs no library: the math functions are Squall's own routines.

mod arithmetic;
mod legalise;
mod print;
mod registers;
mod runs;

pub(crate) use legalise::PASSES;

use super::Refusal;
use super::gpu::{self, Geometry, Step};
use crate::Listing;
use crate::ir::Type;
use crate::target::{GpuTarget, Matrices};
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
    /// For code that is not for one GPU: the oldest that NVIDIA's assembler still takes.
    pub const USUAL: Self = Self::new(75, "6.5");
    /// The oldest that has TF32.
    pub const AMPERE: Self = Self::new(80, "7.0");
    const ALL: [Self; 13] = [
        Self::new(60, "6.0"),
        Self::new(61, "6.0"),
        Self::new(70, "6.0"),
        Self::USUAL,
        Self::AMPERE,
        Self::new(86, "7.1"),
        Self::new(87, "7.4"),
        Self::new(89, "7.8"),
        Self::new(90, "7.8"),
        Self::new(100, "8.6"),
        Self::new(103, "8.8"),
        Self::new(120, "8.7"),
        Self::new(121, "8.8"),
    ];

    const fn new(capability: i32, version: &'static str) -> Self {
        Self { capability, version }
    }

    /// The newest that a GPU of this compute capability runs, if there is one.
    pub fn of_gpu(major: i32, minor: i32) -> Option<Self> {
        Self::ALL.into_iter().rfind(|architecture| architecture.capability <= 10 * major + minor)
    }

    pub fn target(self) -> GpuTarget {
        let matrices = match self.capability {
            ..75 => Matrices::None,
            75..80 => Matrices::Halves,
            _ => Matrices::HalvesAndTf32,
        };
        GpuTarget { matrices, ..GpuTarget::CUDA }
    }

    fn header(self) -> [String; 3] {
        [format!(".version {}", self.version), format!(".target sm_{}", self.capability), ".address_size 64".into()]
    }
}

pub struct Module {
    pub listing: Listing,
    /// The steps of each.
    pub launches: Vec<Vec<EntryPoint>>,
}

pub struct EntryPoint {
    pub name: String,
    pub geometry: Geometry,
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
pub fn module(kernels: &[Kernel], architecture: Architecture) -> Result<Module, Refusal> {
    limits::with_deep_stack(|| {
        let target = &architecture.target();
        let mut printer = print::Printer::new();
        let mut launches = Vec::new();
        architecture.header().iter().for_each(|line| printer.listing.line(0, Span::default(), line));
        for kernel in kernels {
            let entry_point = |Step { function, geometry }| {
                let function = legalise::legalise(function, kernel.grid().origin.rounding);
                let refusal = |message| Refusal { message, span: kernel.grid().span() };
                gpu::check_variables(&function, target).map_err(refusal)?;
                let entry = printer.entry_point(&function, geometry);
                match entry.params.iter().fold(0_u32, |end, param| end.next_multiple_of(param.size()) + param.size()) {
                    bytes if bytes <= target.argument_bytes => Ok(entry),
                    bytes => Err(refusal(format!(
                        "this loop uses {bytes} bytes of arrays' addresses and scalars, over CUDA's limit of \
                         {}; pass the scalars in a slice",
                        target.argument_bytes
                    ))),
                }
            };
            launches.push(gpu::schedule(kernel, target).into_iter().map(entry_point).collect::<Result<_, _>>()?);
        }
        Ok(Module { listing: printer.listing, launches })
    })
}
