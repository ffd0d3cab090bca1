//! WGSL, for WebGPU.

mod bindings;
mod drivers;
mod expressions;
mod print;
mod reserved;
mod routines;
mod words;

pub use bindings::{Binding, Packed};

use super::Refusal;
use super::gpu::{self, Geometry, Step, faults};
use crate::Listing;
use crate::ir::{Calc, Function, Op, Rounding, Stage, Type};
use crate::passes::{Pass, ROTATE, atomics};
use crate::target::GpuTarget;
use crate::{Kernel, limits};
use expressions::Dialect;
use routines::Routine;
use std::sync::Arc;

const ATOMICS: Pass = Pass::new("wgsl_atomics", |function| {
    atomics::on_bits(function, |calc, ty| !(ty.is_float() || ty.is_signed() && matches!(calc, Calc::Min | Calc::Max)));
});
const DISGUISE_ARGUMENTS: Pass = Pass::new("disguise_arguments", drivers::disguise_arguments);
const KEEP_ROUNDINGS: Pass = Pass::new("keep_roundings", drivers::keep_roundings);

pub(crate) const PASSES: &[Pass] = &[
    ATOMICS,
    DISGUISE_ARGUMENTS,
    KEEP_ROUNDINGS,
    Pass::new("pack_bindings", |function| drop(bindings::pack(function, GpuTarget::BROWSER.buffers))),
    Pass::new("words", |function| drop(words::assign(function, false))),
    Pass::new("driver_faults", |function| drivers::prepare(function, true)),
    Pass::new("call_routines", |function| drop(routines::expand(function, dialect(&GpuTarget::BROWSER), false))),
];

fn dialect(target: &GpuTarget) -> Dialect {
    Dialect { wide: target.wide, searches_uniforms: target.searches_uniforms }
}

/// The binding of 32 uniform bytes that are zero, which the driver cannot know.
pub const ZERO_BINDING: u32 = 0;
pub const ARGS_BINDING: u32 = 1;
/// Where `EntryPoint::bindings` start.
pub const FIRST_BUFFER_BINDING: u32 = 2;
const DEEPEST_NESTING: usize = 127;

pub struct Module {
    pub listing: Listing,
    pub launches: Vec<Launch>,
}

pub struct Launch {
    pub steps: Vec<EntryPoint>,
    /// Whether it works with a type that is built from integers.
    pub emulates: bool,
}

pub struct EntryPoint {
    pub name: String,
    pub geometry: Geometry,
    /// The types of the arguments, each at its natural alignment: the schedule's, then an offset for each of `packed`.
    pub args: Vec<Type>,
    pub bindings: Vec<Binding>,
    pub packed: Vec<Packed>,
}

/// One module with the entry points of all these optimised kernels.
pub fn module(kernels: &[Kernel], target: &GpuTarget) -> Result<Module, Refusal> {
    limits::with_deep_stack(|| {
        let mut routines = Vec::new();
        let mut functions = Vec::new();
        for kernel in kernels {
            let legalise = |step| legalise(step, kernel, target, &mut routines);
            functions.push(gpu::schedule(kernel, target).into_iter().map(legalise).collect::<Result<Vec<_>, _>>()?);
        }
        let mut printer = print::Printer::new(dialect(target), &routines);
        let launches = functions.into_iter().map(|steps| Launch {
            emulates: !target.wide && steps.iter().any(|step| uses_wide_types(&step.function)),
            steps: steps.into_iter().map(|step| printer.entry_point(step)).collect(),
        });
        let launches = launches.collect();
        let listing = printer.finish();
        check_nesting(&listing).map(|()| Module { listing, launches })
    })
}

fn check_nesting(listing: &Listing) -> Result<(), Refusal> {
    let mut lines = listing.text.lines().zip(&listing.lines);
    let too_deep = "    ".repeat(DEEPEST_NESTING + 1);
    lines.find(|(line, _)| line.starts_with(&too_deep)).map_or(Ok(()), |(_, span)| {
        let message = format!(
            "branches, loops and early exits nest over WGSL's limit of {DEEPEST_NESTING} here; use a `match` or a table"
        );
        Err(Refusal { message, span: *span })
    })
}

/// A function that the printer can print as it is.
struct Legal {
    function: Function,
    geometry: Geometry,
    elements: words::Elements,
    packed: Vec<Packed>,
}

fn legalise(
    Step { mut function, geometry }: Step,
    kernel: &Kernel,
    target: &GpuTarget,
    routines: &mut Vec<Arc<Routine>>,
) -> Result<Legal, Refusal> {
    // WGSL confines a stray index only to its binding, which arrays may have to share. The status takes one too.
    let unguarded_memory = bindings::used(&function).len() >= target.buffers as usize;
    faults::lower(
        &mut function,
        faults::Hazards { unguarded_memory, capped_loops: target.capped_loops, may_exit: false },
    );
    ROTATE.run(&mut function);
    ATOMICS.run(&mut function);
    let packed = bindings::pack(&mut function, target.buffers);
    if target.searches_uniforms {
        DISGUISE_ARGUMENTS.run(&mut function);
    }
    let elements = words::assign(&mut function, target.wide_atomics)?;
    gpu::check_variables(&function, target).map_err(|message| Refusal { message, span: kernel.grid().span() })?;
    let rounding = kernel.grid().origin.rounding;
    if rounding == Rounding::Exact {
        KEEP_ROUNDINGS.run(&mut function);
    }
    let fast_math = rounding == Rounding::Fast;
    routines::collect(&routines::expand(&mut function, dialect(target), fast_math), routines);
    function.stage = Stage::Wgsl;
    function.verify("legalising for WGSL");
    Ok(Legal { function, geometry, elements, packed })
}

fn uses_wide_types(function: &Function) -> bool {
    function.body.any(&|inst| {
        matches!(inst.op, Op::Call(_))
            && inst.args.iter().chain(&inst.results).any(|value| function.ty(*value).size() == 8)
    })
}
