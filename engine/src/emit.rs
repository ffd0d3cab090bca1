//! Generated code, as text.

use crate::error::{Diagnostic, Error};
use crate::kernel::Kernel;
use squall_compiler::back::gpu::Planner;
use squall_compiler::back::{Refusal, cpu, ptx, wgsl};
use squall_compiler::ir::{Function, Rounding};
use squall_compiler::target::Target::{Cpu, Gpu};
use squall_compiler::target::{CpuTarget, GpuTarget};
use squall_compiler::{Sites, Span, guards, notes, passes};
use std::collections::BTreeMap;

/// A kind of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// One module that any browser with WebGPU accepts.
    Wgsl,
    /// One module that `ptxas` assembles.
    Ptx,
    /// WebAssembly with SIMD, in its text format.
    Wasm,
    /// The host program and the optimised kernels.
    Ir,
    /// How `cpu` runs each launch on this processor, and why, and how a GPU does, in words.
    Schedule,
}

/// Generated code, with where it comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The code.
    pub text: String,
    /// For each of its lines, the line of the source that it is for, counting from 1.
    pub source_lines: Vec<Option<usize>>,
    /// The same for the file of each module, by its path.
    pub module_lines: BTreeMap<String, Vec<Option<usize>>>,
}

impl Kernel {
    /// The code of every launch, for arguments of any size. A run leaves out the bounds checks that its own satisfy, and
    /// computes more in 32 bits. The guards against races, and the way that loops are laid over a GPU, are those of a
    /// launch whose lengths and integers are 1,024.
    pub fn emit(&self, target: Target) -> Result<String, Error> {
        self.listing(target).map(|listing| listing.text)
    }

    /// As [`emit`](Self::emit), with a map of the lines.
    pub fn listing(&self, target: Target) -> Result<Listing, Error> {
        let program = self.program()?;
        let optimised = self.optimised()?;
        let kernels =
            |device| Vec::from_iter(optimised.iter().map(|kernel| guards::example(kernel, device, &program.sites)));
        let on_gpu = |gpu: GpuTarget| {
            let mut kernels = kernels(Gpu(gpu));
            kernels
                .iter_mut()
                .for_each(|kernel| kernel.choices.layout = Some(Planner::new(kernel, &gpu).for_usual_launch()));
            kernels
        };
        let listing = match target {
            Target::Wgsl => wgsl::module(&on_gpu(GpuTarget::BROWSER), &GpuTarget::BROWSER).map(|module| module.listing),
            Target::Ptx => {
                let needs_tf32 = optimised.iter().any(|kernel| kernel.grid().origin.rounding == Rounding::Tf32);
                let architecture = if needs_tf32 { ptx::Architecture::AMPERE } else { ptx::Architecture::USUAL };
                ptx::module(&on_gpu(architecture.target()), architecture).map(|module| module.listing)
            }
            Target::Wasm => wasm_text(&kernels(Cpu(CpuTarget::WASM))),
            Target::Ir => Ok(ir_text(&program.host, &Vec::from_iter(optimised.iter().map(passes::general)))),
            Target::Schedule => Ok(self.schedule_text(optimised, &program.sites)),
        };
        let squall_compiler::Listing { text, lines } = listing.map_err(|Refusal { message, span }| {
            let fault = squall_compiler::Diagnostic::fault(span, message);
            Error::Fault(Diagnostic::new(&fault, std::slice::from_ref(&self.source)))
        })?;
        let starts = self.source.lines();
        let in_module = |(path, _): (&str, &str)| {
            let bytes = self.source.module(path).unwrap_or_default();
            let line = |span: &Span| starts.of(*span).filter(|_| bytes.contains(&span.range().start));
            (path.to_owned(), lines.iter().map(line).collect())
        };
        let module_lines = self.source.modules().map(in_module).collect();
        Ok(Listing { text, source_lines: lines.iter().map(|span| starts.in_root(*span)).collect(), module_lines })
    }

    fn schedule_text(&self, kernels: &[squall_compiler::Kernel], sites: &Sites) -> squall_compiler::Listing {
        let target = CpuTarget::host().unwrap_or(CpuTarget::WASM);
        let starts = self.source.lines();
        let mut listing = squall_compiler::Listing::default();
        let bits = 8 * target.vector_bytes;
        listing.line(0, Span::default(), &format!("For {bits}-bit vectors. Cycles are estimates, for one iteration."));
        for (number, kernel) in kernels.iter().enumerate() {
            listing.line(0, Span::default(), &format!("launch {number}, of `{}`", kernel.function.name));
            let schedule = notes::schedule(kernel, target, sites);
            for (text, span) in schedule.text.lines().zip(schedule.lines) {
                let place = starts.in_root(span).map_or(String::new(), |line| format!(" (line {line})"));
                listing.line(0, span, &format!("{text}{place}"));
            }
            let layouts = match [GpuTarget::BROWSER, GpuTarget::CUDA].map(|gpu| notes::gpu_layout(kernel, gpu, sites)) {
                [browser, cuda] if browser == cuda => vec![format!("on a GPU: {cuda}")],
                [browser, cuda] => vec![format!("on a browser's GPU: {browser}"), format!("on CUDA: {cuda}")],
            };
            layouts.iter().for_each(|layout| listing.line(1, kernel.grid().span(), layout));
        }
        listing
    }
}

fn wasm_text(kernels: &[squall_compiler::Kernel]) -> Result<squall_compiler::Listing, Refusal> {
    let compiled: Vec<_> = kernels.iter().map(|kernel| cpu::compile(kernel, CpuTarget::WASM)).collect();
    let name = |number: usize| format!("{}_{number}", kernels[number].function.name);
    let named: Vec<_> = compiled.iter().enumerate().map(|(number, compiled)| (name(number), &compiled.code)).collect();
    let module = cpu::wasm::module(&named, false)?;
    let mut storage = String::new();
    let lines = wasmprinter::Config::new().offsets_and_lines(&module.bytes, &mut storage).map_err(|error| Refusal {
        message: format!("cannot print the wasm module: {error}"),
        span: Span::default(),
    })?;
    let mut listing = squall_compiler::Listing::default();
    for (offset, line) in lines.filter(|(_, line)| !line.is_empty()) {
        let before = module.places.partition_point(|(start, _)| Some(*start as u64) <= offset);
        listing.line(0, module.places[..before].last().map(|(_, span)| *span).unwrap_or_default(), line.trim_end());
    }
    Ok(listing)
}

fn ir_text(host: &Function, kernels: &[squall_compiler::Kernel]) -> squall_compiler::Listing {
    let mut listing = squall_compiler::Listing::default();
    listing.line(0, Span::default(), "// host");
    listing.append(host.listing());
    for (number, kernel) in kernels.iter().enumerate() {
        listing.line(0, Span::default(), "");
        listing.line(0, Span::default(), &format!("// launch.{number}"));
        listing.append(kernel.function.listing());
    }
    listing
}
