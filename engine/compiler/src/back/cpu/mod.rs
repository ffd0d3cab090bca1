//! SIMD code for the CPU: iterations run across the lanes of vectors.
//!
//! `chunks` makes the function that runs one chunk of the grid; `vectorise` turns it into the `lane` IR, of any width;
//! `simd128` cuts that into 128-bit operations, which `wasm` and the engine's Cranelift print, and `llvm` prints it whole.

mod access;
mod chunks;
mod contention;
mod gathers;
pub mod lane;
pub mod llvm;
mod locals;
mod simd128;
mod updates;
mod vectorise;
mod walking_loads;
pub mod wasm;

use crate::back::reduce::Accumulator;
use crate::ir::{Calc, Calc::*, Function, Level, Op, Rounding, Space, Type};
use crate::passes::expand::{self, Arithmetic};
use crate::passes::{self, DEAD_CODE, HOIST, MULTIPLY_ADD, PROMOTE, Pass, SHARE_SCRATCH, SIMPLIFY, Tiling, atomics};
use crate::target::CpuTarget;
use crate::{Choices, Kernel, limits};
use rustc_hash::FxHashMap;

const MOST_LANES: u32 = 64;

const CONTENTION: Pass = Pass::new("contention", contention::count_privately);
const ATOMICS: Pass = Pass::new("cpu_atomics", |function| {
    atomics::on_bits(function, |calc, ty| !ty.is_float() && !matches!(calc, Min | Max));
});
const TOTAL_DIVISION: Pass = Pass::new("total_division", make_division_total);
/// The guards of divisions come after `SIMPLIFY`, which would drop one that only a branch's inactive lanes need.
const IMPROVE: Pass = Pass::pipeline("improve_for_cpu", &[PROMOTE, SIMPLIFY, TOTAL_DIVISION, HOIST]);
const WALKING_LOADS: Pass = Pass::new("walking_loads", walking_loads::split);
const PLAIN_LOOPS: Pass = Pass::new("plain_loops", plain_loops);

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("inline_routines", |function| expand::inline(function, &arithmetic(CpuTarget::WIDEST))),
    Pass::new("tiling", |function| {
        _ = tile(function, CpuTarget::WASM, Choices { rows: Some(2), ..Choices::default() })
    }),
    Pass::new("chunks", |function| drop(chunks::schedule(function, 4, false))),
    CONTENTION,
    ATOMICS,
    TOTAL_DIVISION,
    WALKING_LOADS,
    PLAIN_LOOPS,
];

/// A function of one argument, the address of its frame. It returns zero, or one more than the site that failed.
pub struct Compiled {
    pub code: lane::Code,
    pub frame: Frame,
    /// The iterations that one step of the innermost loop covers.
    pub width: u32,
    /// Those of the last axis but one that it covers, which its chunk counts in tiles of.
    pub rows: u32,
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

pub fn compile(kernel: &Kernel, target: CpuTarget) -> Compiled {
    limits::with_deep_stack(|| {
        let arithmetic = arithmetic(target);
        let mut function = kernel.function.clone();
        let has_loop = kernel.grid().has_inner_loop();
        if kernel.grid().level == Level::Grid {
            SHARE_SCRATCH.run(&mut function);
        }
        expand::inline(&mut function, &arithmetic);
        let size = function.body.size();
        let one_by_one = kernel.choices.vectors.is_none() && gathers::outweigh_vectors(&function);
        let (width, rows) = if one_by_one { (4, 1) } else { tile(&mut function, target, kernel.choices) };
        let accumulators = chunks::schedule(&mut function, width, one_by_one);
        CONTENTION.run(&mut function);
        ATOMICS.run(&mut function);
        expand::inline(&mut function, &arithmetic);
        IMPROVE.run(&mut function);
        if target.fma && kernel.grid().origin.rounding != Rounding::Exact {
            MULTIPLY_ADD.run(&mut function);
        }
        if target.takes_split_indices() {
            WALKING_LOADS.run(&mut function);
        }
        DEAD_CODE.run(&mut function);
        PLAIN_LOOPS.run(&mut function);
        let (code, frame, offsets) = vectorise::vectorise(&function, width, target);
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
            width,
            rows,
            reductions: reductions.collect(),
            cost: (!has_loop).then_some(size),
        }
    })
}

fn arithmetic(target: CpuTarget) -> Arithmetic {
    Arithmetic { wide: true, wide_counts: true, fma: target.fma, ieee: true, min_max: false, fast: None }
}

/// Tiles the grid if that gains. Returns the lanes and the rows that one step covers.
fn tile(function: &mut Function, target: CpuTarget, choices: Choices) -> (u32, u32) {
    // The sums take three quarters of the registers, of which only AVX-512 has 32.
    let (vectors, for_sums) = if target.vector_bytes == 64 { (4, 24) } else { (2, 12) };
    let vectors = choices.vectors.unwrap_or(vectors);
    let tiling = Tiling::of(function, function.grid().inst);
    let rows = tiling.as_ref().map_or(1, |tiling| choices.rows.unwrap_or(for_sums / vectors / tiling.sums));
    let Some(tiling) = tiling.filter(|_| rows > 1) else { return (width_for(function, target, choices), 1) };
    function.rebuild_grid(|b, grid| {
        let tiled = tiling.apply(b, grid, rows);
        b.push(tiled);
    });
    function.verify("tiling");
    ((vectors * target.vector_bytes / tiling.sum_bytes).clamp(4, MOST_LANES), rows)
}

/// Several registers for each value hide latency, until they no longer fit or the code grows too long.
fn width_for(function: &Function, target: CpuTarget, choices: Choices) -> u32 {
    let is_wide = function.body.any(&|inst| inst.results.iter().any(|result| function.ty(*result).size() == 8));
    // A loop's values must all stay in registers, of which only AVX-512 has 32.
    let is_crowded = target.vector_bytes < 64 && function.body.any(&|inst| matches!(inst.op, Op::For(_) | Op::Loop));
    let registers = match (function.body.size(), is_wide) {
        (..400, false) if !is_crowded => 4,
        (..400, _) | (..2000, false) => 2,
        _ => 1,
    };
    let mut most_lanes = None;
    function.body.walk(&mut |inst| {
        if let Op::Parallel(Level::Lanes, _) = inst.op {
            most_lanes = most_lanes.max(inst.args.last().and_then(|extent| function.constant(*extent)));
        }
    });
    let useful = most_lanes.map_or(MOST_LANES, |lanes| (lanes.clamp(4, MOST_LANES.into()) as u32).next_power_of_two());
    (choices.vectors.unwrap_or(registers) * target.vector_bytes / 4).min(useful)
}

/// The processor traps where the IR gives any value, and an inactive lane may hold any divisor.
fn make_division_total(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        if let (Op::Calc(Div | Rem), &[dividend, divisor]) = (&inst.op, &inst.args[..])
            && let ty = b.ty(divisor)
            && ty.is_integer()
            && b.constant(divisor).is_none_or(|bits| bits == 0 || bits == ty.mask())
        {
            let mut traps = b.calc_int(Eq, divisor, 0);
            if ty.is_signed() {
                let overflows = [b.calc_int(Eq, dividend, ty.bounds().0), b.calc_int(Eq, divisor, -1)];
                let overflows = b.calc(And, overflows);
                traps = b.calc(Or, [traps, overflows]);
            }
            let one = b.int(ty, 1);
            inst.args[1] = b.calc(Select, [traps, one, divisor]);
        }
        b.push(inst);
    });
}

fn plain_loops(function: &mut Function) {
    function.rewrite(|b, inst| if inst.op.is_for() { passes::as_loop(b, inst) } else { b.push(inst) });
}
