//! Rewrites of a kernel's IR. `optimise` serves every target; back ends call the others as their target requires.

pub(crate) mod atomics;
mod carry;
mod count_loops;
mod dead_code;
mod differences;
pub(crate) mod expand;
mod fusion;
mod hoist;
mod multiply_add;
mod narrow;
mod pass;
mod pieces;
mod promote;
mod rotate;
mod scratch;
mod simplify;
mod tiling;
mod unroll;
pub(crate) mod updates;
mod widen;

pub use fusion::fuse;
pub use pass::Pass;
pub(crate) use pieces::start_anywhere;
pub use pieces::{WINDOW_ALIGNMENT, piecewise};
pub(crate) use tiling::Tiling;
pub(crate) use unroll::{as_loop, unroll_if_short};

use crate::analysis::{Claim, Proofs, Prover};
use crate::ir::{Function, Op, Space};
use crate::{Buffer, Kernel, limits};

const WIDEN: Pass = Pass::new("widen", widen::widen);
pub(crate) const PROMOTE: Pass = Pass::new("promote", promote::promote);
pub(crate) const SIMPLIFY: Pass = Pass::new("simplify", simplify::simplify);
const DIFFERENCES: Pass = Pass::new("differences", differences::cancel);
const COUNT_LOOPS: Pass = Pass::new("count_loops", count_loops::count_loops);
pub(crate) const UNROLL: Pass = Pass::new("unroll", unroll::unroll);
pub(crate) const DEAD_CODE: Pass = Pass::new("dead_code", dead_code::remove);
pub(crate) const HOIST: Pass = Pass::new("hoist", hoist::hoist);
pub(crate) const HOIST_LOADS: Pass = Pass::new("hoist_loads", hoist::hoist_loads);
pub(crate) const CARRY_ELEMENTS: Pass = Pass::new("carry_elements", carry::carry_elements);
pub(crate) const MULTIPLY_ADD: Pass = Pass::new("multiply_add", multiply_add::contract);
pub(crate) const ROTATE: Pass = Pass::new("rotate", rotate::rotate);
pub(crate) const SHARE_SCRATCH: Pass = Pass::new("share_scratch", scratch::share);

/// For any arguments. A launch's own allow more: see [`specialise`].
const NARROW: Pass = Pass::new("narrow", |function| use_proofs(function, &Prover::new(function).always));

/// Once code has gone, the branches around it can often become selects, and their conditions die in turn.
const SWEEP: Pass = Pass::pipeline("sweep", &[DEAD_CODE, SIMPLIFY, DEAD_CODE]);
/// Cleans up after code that was written with variables, and with no thought for what is there already.
pub(crate) const TIDY: Pass = Pass::pipeline("tidy", &[PROMOTE, SIMPLIFY, SWEEP]);
const OPTIMISE: Pass = Pass::pipeline(
    "optimise",
    &[
        atomics::PRIVATE_ATOMICS,
        WIDEN,
        updates::PRIVATE_UPDATES,
        PROMOTE,
        SIMPLIFY,
        DIFFERENCES,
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
    DIFFERENCES,
    COUNT_LOOPS,
    UNROLL,
    DEAD_CODE,
    HOIST,
    HOIST_LOADS,
    CARRY_ELEMENTS,
    MULTIPLY_ADD,
    ROTATE,
    SHARE_SCRATCH,
    Pass::new("tiling", |function| {
        if let Some(tiling) = Tiling::of_grid(function, function.grid().inst) {
            function.rebuild_grid(|b, grid| {
                let tiled = tiling.apply(b, grid, 2);
                b.push(tiled);
            });
        }
    }),
    SWEEP,
    TIDY,
    OPTIMISE,
    NARROW,
    updates::PRIVATE_UPDATES,
    updates::UNCONTENDED_UPDATES,
    atomics::PRIVATE_ATOMICS,
];

/// `buffers` are the program's, where the tables that are still read at run time lie.
pub fn optimise(kernel: &Kernel, buffers: &[Buffer]) -> Kernel {
    limits::with_deep_stack(|| {
        let mut function = kernel.function.clone();
        OPTIMISE.run(&mut function);
        updates::UNCONTENDED_UPDATES.run(&mut function);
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

/// The variant of an optimised kernel for launches of which these claims hold.
pub fn specialise(kernel: &Kernel, proofs: &Proofs) -> Kernel {
    limits::with_deep_stack(|| {
        let mut function = kernel.function.clone();
        use_proofs(&mut function, proofs);
        Kernel { function, ..*kernel }
    })
}

/// The variant that suits any arguments.
pub fn general(kernel: &Kernel) -> Kernel {
    specialise(kernel, &Prover::new(&kernel.function).always)
}

fn use_proofs(function: &mut Function, proofs: &Proofs) {
    function.rewrite(|b, inst| {
        if !matches!(inst.op, Op::Check(check) if proofs.contains(Claim::Check(check.id))) {
            b.push(inst);
        }
    });
    differences::count_from_zero(function, proofs);
    narrow::narrow(function, proofs);
    function.verify("narrow");
    let params = function.body.params.clone();
    function.rebuild(|b, insts| {
        for (position, bits) in proofs.known_params() {
            let ty = b.ty(params[position]);
            let constant = b.bits(ty, bits);
            b.replace(params[position], constant);
        }
        b.extend(insts);
    });
    function.body.params = params;
    SWEEP.run(function);
}
