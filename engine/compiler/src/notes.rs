//! Remarks on the lines of a kernel: those that cost more than they seem to, and those on which devices may differ.

use crate::analysis::{Prover, Uniformity};
use crate::back::cpu;
use crate::back::gpu::Planner;
use crate::ir::{Calc, Op, Type, Value};
use crate::target::{CpuTarget, GpuTarget, Target};
use crate::{Kernel, Listing, Sites, Span, guards, passes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slowness {
    Gather,
    BoundsCheck,
    Emulated(&'static str),
}

impl Slowness {
    pub fn explain(self) -> String {
        match self {
            Self::Gather => "A gather or scatter: neighbouring iterations touch elements that lie apart, so each is a \
                             separate trip to memory. Let the innermost parallel index step through the array, if you can."
                .into(),
            Self::BoundsCheck => "A bounds check is left in, since the lengths and scalars of this run do not show \
                                  that the index is inside. `i.min(a.len() - 1)` would."
                .into(),
            Self::Emulated(ty) => format!(
                "`{ty}` is emulated in a browser's WebGPU, with dozens of operations where a 32-bit type needs one."
            ),
        }
    }
}

/// Why two devices may differ on a line even with exact arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    Atomic,
    Function(&'static str),
    UncheckedRaces,
}

impl Latitude {
    pub fn explain(self) -> String {
        match self {
            Self::Atomic => "Iterations reach this atomic operation in no fixed order.".into(),
            Self::Function(name) => format!("`{name}` may be 4 units in the last place from the exact value."),
            Self::UncheckedRaces => "This loop is not checked for races, because of `unchecked_races`.".into(),
        }
    }
}

pub fn latitudes(kernel: &Kernel) -> Vec<(Span, Latitude)> {
    let grid = kernel.grid();
    let mut notes = Vec::from_iter(grid.origin.ignores_races.then_some((grid.span(), Latitude::UncheckedRaces)));
    kernel.function.body.walk(&mut |inst| match inst.op {
        Op::Atomic(..) => notes.push((inst.span, Latitude::Atomic)),
        Op::Calc(Calc::Math(math)) => notes.push((inst.span, Latitude::Function(math.name()))),
        _ => {}
    });
    notes
}

/// The schedule of an optimised kernel in words, for arguments of an everyday size.
pub fn schedule(kernel: &Kernel, target: CpuTarget, sites: &Sites) -> Listing {
    cpu::explain(&typical_variant(kernel, target, sites), target)
}

/// How a GPU runs an optimised kernel, in words, for a launch of an everyday size.
pub fn gpu_layout(kernel: &Kernel, target: GpuTarget, sites: &Sites) -> String {
    let kernel = guards::guarded_example(kernel, Target::Gpu(target), sites);
    let name = |index: &Value| kernel.function.name_of(*index).map_or("the loop".into(), |name| format!("`{name}`"));
    let indices: Vec<_> = kernel.grid().body.params.iter().map(name).collect();
    let planner = Planner::new(&kernel, &target);
    let layout = planner.for_usual_launch();
    format!("{}, since {}", layout.describe(&indices), planner.reason_for(&layout))
}

/// For a launch whose integers are of an everyday size, and whose arrays are long enough. So only the checks of data are
/// left. It is never run.
fn typical_variant(kernel: &Kernel, target: CpuTarget, sites: &Sites) -> Kernel {
    let kernel = guards::guarded_example(kernel, Target::Cpu(target), sites);
    let arguments = vec![guards::EXAMPLE_ARGUMENT; kernel.function.body.params.len()];
    let mut variant = passes::specialise(&kernel, &Prover::all_proofs(&kernel.function, &arguments).without_checks());
    let from_data = Uniformity::from_data(&variant.function);
    variant.function.rewrite(|b, inst| {
        if !matches!(inst.op, Op::Check(_)) || from_data.varies(inst.args[0]) {
            b.push(inst);
        }
    });
    passes::DEAD_CODE.run(&mut variant.function);
    variant
}

/// The notes on an optimised kernel, for arguments of an everyday size.
pub fn of(kernel: &Kernel, sites: &Sites) -> Vec<(Span, Slowness)> {
    if kernel.rank() == 0 {
        return Vec::new();
    }
    let kernel = &typical_variant(kernel, CpuTarget::AVX512, sites);
    let accesses = cpu::scattered_accesses(kernel, CpuTarget::AVX512);
    let mut notes: Vec<_> = accesses.into_iter().map(|span| (span, Slowness::Gather)).collect();
    kernel.grid().body.walk(&mut |inst| {
        if matches!(inst.op, Op::Calc(calc) if calc != Calc::Select) || matches!(inst.op, Op::Reduce(..)) {
            let mut types = inst.args.iter().chain(&inst.results).map(|value| kernel.function.ty(*value));
            notes.extend(types.find(|ty| ty.size() == 8).map(|ty| (inst.span, Slowness::Emulated(Type::name(ty)))));
        }
    });
    notes
}

/// The bounds checks in the parallel loop of a variant that has run.
pub fn checks_left(variant: &Kernel, sites: &Sites) -> Vec<(Span, Slowness)> {
    let mut notes = Vec::new();
    variant.grid().body.walk(&mut |inst| {
        if let Op::Check(check) = inst.op
            && variant.rank() > 0
        {
            notes.extend(
                sites
                    .get(check.site)
                    .filter(|site| site.is_bounds_check())
                    .map(|site| (site.span, Slowness::BoundsCheck)),
            );
        }
    });
    notes
}
