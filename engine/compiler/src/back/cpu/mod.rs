//! SIMD code for the CPU: iterations run across the lanes of vectors.
//!
//! `schedule` chooses which loops those are, and in what order they run. `nest` rewrites the kernel to match, as the
//! function that runs one chunk of the grid. `vectorise` turns that into the `lane` IR, of any width; `simd128` cuts it
//! into 128-bit operations, which `wasm` and the engine's Cranelift print, and `llvm` prints it whole.

mod access;
mod contention;
mod divisions;
mod inductions;
pub mod lane;
pub mod llvm;
mod locals;
mod narrow_lanes;
mod nest;
mod rows;
mod runs;
mod schedule;
mod simd128;
mod updates;
mod vectorise;
mod walking_loads;
pub mod wasm;

pub use nest::Cut;

use crate::back::log;
use crate::back::reduce::Accumulator;
use crate::ir::{Calc, Calc::*, Function, Level, Op, Rounding, Space, Type};
use crate::passes::expand::{self, Arithmetic};
use crate::passes::{
    self, CARRY_ELEMENTS, DEAD_CODE, HOIST, HOIST_LOADS, MULTIPLY_ADD, PROMOTE, Pass, SHARE_SCRATCH, SIMPLIFY, atomics,
};
use crate::target::CpuTarget;
use crate::{Kernel, Listing, Span, limits};
use nest::axes::{self, Axes};
use rustc_hash::FxHashMap;
use schedule::{Pattern, Schedule};

pub const MOST_LANES: u32 = 128;

const INDUCTIONS: Pass = Pass::new("inductions", inductions::from_counters);
const TEST_IN_PLACE: Pass = Pass::new("test_in_place", narrow_lanes::test_in_place);
const RUNS: Pass = Pass::new("cpu_runs", runs::form);
const CONTENTION: Pass = Pass::new("contention", contention::count_privately);
const ATOMICS: Pass = Pass::new("cpu_atomics", |function| {
    atomics::on_bits(function, |calc, ty| !ty.is_float() && !matches!(calc, Min | Max));
});
const TOTAL_DIVISION: Pass = Pass::new("total_division", divisions::make_total);
const FLOAT_QUOTIENTS: Pass = Pass::new("float_quotients", divisions::as_floats);
const RECIPROCALS: Pass = Pass::new("reciprocals", divisions::by_reciprocals);
/// The guards of divisions come after `SIMPLIFY`, which would drop one that only a branch's inactive lanes need.
const IMPROVE: Pass = Pass::pipeline("improve_for_cpu", &[PROMOTE, SIMPLIFY, DEAD_CODE, TOTAL_DIVISION, HOIST]);
const WALKING_LOADS: Pass = Pass::new("walking_loads", walking_loads::split);
const PLAIN_LOOPS: Pass = Pass::new("plain_loops", plain_loops);

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("inline_routines", |function| expand::inline(function, &arithmetic(CpuTarget::AVX512))),
    Pass::new("nest", |function| {
        let target = CpuTarget::WASM;
        let mut scheduled = Scheduled::new(&function.clone().into(), target);
        nest::build(&mut scheduled.function, &scheduled.axes, &scheduled.schedule.chosen, target);
        passes::TIDY.run(&mut scheduled.function);
        *function = scheduled.function;
    }),
    INDUCTIONS,
    RUNS,
    Pass::new("narrow_lanes", |function| narrow_lanes::narrow(function, CpuTarget::WASM)),
    TEST_IN_PLACE,
    CONTENTION,
    ATOMICS,
    TOTAL_DIVISION,
    RECIPROCALS,
    FLOAT_QUOTIENTS,
    WALKING_LOADS,
    PLAIN_LOOPS,
];

/// A function of one argument, the address of its frame. It returns zero, or one more than the site that failed.
pub struct Compiled {
    pub code: lane::Code,
    pub frame: Frame,
    /// Among how many lanes the iterations of the grid are dealt.
    pub width: u32,
    /// For each axis of the launch, the innermost loop's first.
    pub cuts: Vec<Cut>,
    pub reductions: Vec<Partial>,
    /// For each site, the types of the values that a failed check leaves in the frame.
    pub messages: FxHashMap<u32, Vec<Type>>,
    /// Operations for each iteration, unless it holds a loop.
    pub cost: Option<usize>,
}

/// The memory that a running function has to itself, which starts with 8-byte slots that its caller fills.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The kernel's arguments, the launch's number, the chunk's part, and the start and end of the chunk along each axis.
    pub args: u32,
    /// Each has two slots: its address, and its size in bytes.
    pub buffers: Vec<u32>,
    /// After a fault: a mask of 4 bytes a lane, then the message's values, each `SPILL` bytes on from the last.
    pub scratch: u32,
    pub bytes: u32,
}

impl Frame {
    pub const SPILL: u32 = 8 * MOST_LANES;

    pub fn buffer_slot(&self, position: usize) -> u32 {
        self.args + 2 * position as u32
    }
}

/// What one chunk contributes to a reduction.
#[derive(Clone, Copy, Debug)]
pub struct Partial {
    /// Where in the frame the chunk leaves it, and as what.
    pub offset: u32,
    pub ty: Type,
    pub calc: Calc,
    /// The element that it is for.
    pub buffer: u32,
    pub index: u32,
    pub access: Type,
}

/// A kernel in the shape that its schedule speaks of.
struct Scheduled {
    function: Function,
    axes: Axes,
    schedule: Schedule,
}

impl Scheduled {
    fn new(kernel: &Kernel, target: CpuTarget) -> Self {
        let mut function = kernel.function.clone();
        log::lower_prints(&mut function);
        if kernel.grid().level == Level::Grid {
            SHARE_SCRATCH.run(&mut function);
        }
        HOIST.run(&mut function);
        INDUCTIONS.run(&mut function);
        let mut axes = axes::unroll_short(&mut function);
        CARRY_ELEMENTS.run(&mut function);
        let free = schedule::free_loops(&function);
        axes::absorb_loops(&mut function, &mut axes, &free);
        function.verify("absorb_loops");
        HOIST_LOADS.run(&mut function);
        let schedule = Schedule::choose(&function, &free, target, kernel.choices);
        Self { function, axes, schedule }
    }
}

/// The schedule that [`compile`] would follow, in words.
pub fn explain(kernel: &Kernel, target: CpuTarget) -> Listing {
    limits::with_deep_stack(|| {
        let Scheduled { function, schedule, .. } = Scheduled::new(kernel, target);
        schedule::report(&function, &schedule)
    })
}

/// The places of the accesses that its vectors would make lane by lane: gathers and scatters.
pub fn scattered_accesses(kernel: &Kernel, target: CpuTarget) -> Vec<Span> {
    let plan = limits::with_deep_stack(|| Scheduled::new(kernel, target)).schedule.chosen.plan;
    let accesses = plan.vectors.iter().flat_map(|vector| &vector.accesses);
    accesses
        .filter(|access| matches!(access.pattern, Pattern::Scattered | Pattern::Run))
        .map(|access| access.span)
        .collect()
}

pub fn compile(kernel: &Kernel, target: CpuTarget) -> Compiled {
    limits::with_deep_stack(|| {
        let Scheduled { mut function, axes, schedule } = Scheduled::new(kernel, target);
        let has_loop = kernel.grid().has_inner_loop();
        let mut size = 0;
        kernel.function.body.walk(&mut |inst| size += schedule::instructions(inst));
        let nest::Nest { cuts, accumulators, streamed } = nest::build(&mut function, &axes, &schedule.chosen, target);
        CONTENTION.run(&mut function);
        ATOMICS.run(&mut function);
        PROMOTE.run(&mut function);
        SIMPLIFY.run(&mut function);
        if target.takes_any_width() {
            FLOAT_QUOTIENTS.run(&mut function);
        }
        expand::inline(&mut function, &arithmetic(target));
        IMPROVE.run(&mut function);
        if target.fma && kernel.grid().origin.rounding != Rounding::Exact {
            MULTIPLY_ADD.run(&mut function);
        }
        if !target.takes_any_width() {
            RECIPROCALS.run(&mut function);
        }
        RUNS.run(&mut function);
        narrow_lanes::narrow(&mut function, target);
        function.verify("narrow_lanes");
        TEST_IN_PLACE.run(&mut function);
        if target.takes_split_indices() {
            WALKING_LOADS.run(&mut function);
        }
        DEAD_CODE.run(&mut function);
        PLAIN_LOOPS.run(&mut function);
        let (code, frame, offsets) = vectorise::vectorise(&function, &streamed, target);
        let reductions = accumulators.iter().filter_map(|Accumulator { reduction, memory }| {
            let Space::Buffer(buffer) = function.memory(reduction.memory).space else { return None };
            let offset = *offsets.get(memory)?;
            let index = function.constant(reduction.index).expect("a tree's element is a constant") as u32;
            Some(Partial { offset, ty: reduction.ty(), calc: reduction.calc, buffer, index, access: reduction.access })
        });
        let mut messages = FxHashMap::default();
        function.body.walk(&mut |inst| {
            if let Op::Check(check) = inst.op {
                messages.insert(check.site, inst.args[1..].iter().map(|value| function.ty(*value)).collect());
            }
        });
        Compiled {
            messages,
            code: if target.takes_any_width() { code } else { simd128::split(&code) },
            frame,
            width: schedule.chosen.plan.widest().unwrap_or(1),
            cuts,
            reductions: reductions.collect(),
            cost: (!has_loop).then_some(size),
        }
    })
}

fn arithmetic(target: CpuTarget) -> Arithmetic {
    let halves = target.converts_halves();
    Arithmetic { wide: true, wide_counts: true, fma: target.fma, ieee: true, min_max: false, halves, fast: None }
}

fn plain_loops(function: &mut Function) {
    function.rewrite(|b, inst| if inst.op.is_for() { passes::as_loop(b, inst) } else { b.push(inst) });
}
