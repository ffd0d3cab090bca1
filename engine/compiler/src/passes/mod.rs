//! Rewrites of a kernel's IR. `optimise` serves every target; back ends call the others as their target requires.

pub(crate) mod atomics;
mod count_loops;
mod dead_code;
pub(crate) mod expand;
mod fusion;
mod hoist;
mod multiply_add;
mod pass;
mod pieces;
mod promote;
mod simplify;
mod tiling;
mod unroll;
mod widen;

pub use fusion::fuse;
pub use pass::Pass;
pub use pieces::{WINDOW_ALIGNMENT, piecewise};
pub(crate) use tiling::Tiling;
pub(crate) use unroll::{as_loop, unroll_if_short};

use crate::analysis::CheckSet;
use crate::ir::{Op, Space};
use crate::{Buffer, Kernel, limits};

const WIDEN: Pass = Pass::new("widen", widen::widen);
pub(crate) const PROMOTE: Pass = Pass::new("promote", promote::promote);
pub(crate) const SIMPLIFY: Pass = Pass::new("simplify", simplify::simplify);
const COUNT_LOOPS: Pass = Pass::new("count_loops", count_loops::count_loops);
pub(crate) const UNROLL: Pass = Pass::new("unroll", unroll::unroll);
pub(crate) const DEAD_CODE: Pass = Pass::new("dead_code", dead_code::remove);
pub(crate) const HOIST: Pass = Pass::new("hoist", hoist::hoist);
pub(crate) const MULTIPLY_ADD: Pass = Pass::new("multiply_add", multiply_add::contract);

/// Once code has gone, the branches around it can often become selects, and their conditions die in turn.
const SWEEP: Pass = Pass::pipeline("sweep", &[DEAD_CODE, SIMPLIFY, DEAD_CODE]);
/// Cleans up after code that was written with variables, and with no thought for what is there already.
pub(crate) const TIDY: Pass = Pass::pipeline("tidy", &[PROMOTE, SIMPLIFY, SWEEP]);
const OPTIMISE: Pass = Pass::pipeline(
    "optimise",
    &[
        WIDEN,
        PROMOTE,
        SIMPLIFY,
        COUNT_LOOPS,
        UNROLL,
        // Unrolling makes indices constant, which frees arrays from memory and may fix the bounds of further loops.
        SIMPLIFY,
        PROMOTE,
        SIMPLIFY,
        UNROLL,
        TIDY,
    ],
);

pub(crate) const PASSES: &[Pass] = &[
    WIDEN,
    PROMOTE,
    SIMPLIFY,
    COUNT_LOOPS,
    UNROLL,
    DEAD_CODE,
    HOIST,
    MULTIPLY_ADD,
    SWEEP,
    TIDY,
    OPTIMISE,
    atomics::PRIVATE_ATOMICS,
];

/// `buffers` are the program's, where the tables that are still read at run time lie.
pub fn optimise(kernel: &Kernel, buffers: &[Buffer]) -> Kernel {
    limits::with_deep_stack(|| {
        let mut function = kernel.function.clone();
        OPTIMISE.run(&mut function);
        for (memory, info) in kernel.function.memories() {
            if let Space::Table(bytes) = &info.space
                && let Some(number) = buffers.iter().position(|buffer| *buffer == Buffer::Table(bytes.clone()))
            {
                function.memory_mut(memory).space = Space::Buffer(number as u32);
            }
        }
        Kernel { function, ..*kernel }
    })
}

/// The kernel with these checks left out.
pub fn remove_checks(kernel: &Kernel, checks: &CheckSet) -> Kernel {
    limits::with_deep_stack(|| {
        let mut function = kernel.function.clone();
        function.rewrite(|b, inst| {
            if !matches!(inst.op, Op::Check(check) if checks.contains(check.id)) {
                b.push(inst);
            }
        });
        SWEEP.run(&mut function);
        Kernel { function, ..*kernel }
    })
}
