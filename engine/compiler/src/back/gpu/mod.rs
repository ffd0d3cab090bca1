//! What all GPUs share: a kernel becomes the function of one thread.
//!
//! `planner` chooses a [`Layout`] for a launch's sizes. `split` may then part a long sum into two kernels, and each is
//! laid over the machine in one of three ways: a thread for each iteration (`threads`), a workgroup for each (`team`),
//! or a tile of iterations for each workgroup (`tiles`).

mod coalescing;
mod coarsen;
mod combine;
mod copies;
pub(super) mod faults;
mod geometry;
mod layout;
mod planner;
mod registers;
mod split;
mod spreading;
mod team;
mod threads;
mod tiles;

pub use geometry::{Dispatch, Geometry, dispatches};
pub use layout::Layout;
pub use planner::Planner;

use super::log;
use crate::ir::{Function, Level, Space};
use crate::passes::{CARRY_ELEMENTS, HOIST, HOIST_LOADS, Pass};
use crate::target::GpuTarget;
use crate::{Choices, Kernel};
use geometry::Extent;
use std::collections::BTreeSet;

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("prints", log::lower_prints),
    Pass::new("registers", |function| drop(registers::privatise(function, 256))),
    Pass::new("threads", |function| {
        *function = schedule(&function.clone().into(), &GpuTarget::CUDA).swap_remove(0).function;
    }),
    Pass::new("faults", |function| {
        faults::lower(function, faults::Hazards { unguarded_memory: true, capped_loops: false, may_exit: false });
    }),
];

/// One of the functions that a launch runs in turn.
#[derive(Clone, Debug)]
pub struct Step {
    pub function: Function,
    pub geometry: Geometry,
}

/// A kernel on its way to a [`Step`], with where each extent of its grid comes from.
struct Nest {
    function: Function,
    extents: Vec<Extent>,
    /// What it needs of the buffer of partial results.
    partial_bytes: u64,
}

pub(super) fn schedule(kernel: &Kernel, target: &GpuTarget) -> Vec<Step> {
    let plain = || Planner::new(kernel, target).for_any_launch();
    let layout = kernel.choices.layout.unwrap_or_else(plain);
    // Checks are lowered later, and take a few words of their own.
    let room = GpuTarget { workgroup_bytes: target.workgroup_bytes - 64, local_bytes: u32::MAX, ..*target };
    let fits = |steps: &Vec<Step>| steps.iter().all(|step| check_variables(&step.function, &room).is_ok());
    let wanted = steps_in(&layout, kernel, target).filter(fits);
    wanted.or_else(|| steps_in(&plain().frugal(), kernel, target)).expect("the plain layout splits nothing")
}

/// `None` if the checks that are left rule out a split.
fn steps_in(layout: &Layout, kernel: &Kernel, target: &GpuTarget) -> Option<Vec<Step>> {
    let mut function = kernel.function.clone();
    // Prints are sorted by the indices in the order of the source, so this comes before that changes.
    log::lower_prints(&mut function);
    let nest = Nest::new(function, layout.innermost);
    let Some(split) = layout.split else { return Some(threads::steps(nest, layout, kernel.choices, target)) };
    let [parts, totals] = split.apply(&nest)?;
    let of_totals = split.layout_of_totals(&totals.function);
    let mut steps = threads::steps(parts, layout, kernel.choices, target);
    steps.extend(threads::steps(totals, &of_totals, Choices::default(), target));
    Some(steps)
}

impl Nest {
    /// The grid's axis `innermost` becomes its last.
    fn new(mut function: Function, innermost: usize) -> Self {
        let grid = function.grid();
        let mut extents: Vec<_> = (0..grid.rank()).map(Extent::of_axis).collect();
        if grid.level == Level::Grid && grid.has_inner_loop() {
            HOIST.run(&mut function);
            CARRY_ELEMENTS.run(&mut function);
            HOIST_LOADS.run(&mut function);
        }
        if innermost + 1 < extents.len() {
            extents[innermost..].rotate_left(1);
            function.rebuild_grid(|b, mut grid| {
                grid.args[innermost..].rotate_left(1);
                grid.regions[0].params[innermost..].rotate_left(1);
                b.push(grid);
            });
        }
        Self { function, extents, partial_bytes: 0 }
    }
}

/// Whether the variables that a function keeps in memory fit a device.
pub(super) fn check_variables(function: &Function, target: &GpuTarget) -> Result<(), String> {
    let mut used = BTreeSet::new();
    function.body.walk(&mut |inst| used.extend(inst.op.access().map(|(memory, _)| memory)));
    for (space, name, limit) in [
        (Space::Workgroup, "workgroup memory", target.workgroup_bytes),
        (Space::Local, "local arrays", target.local_bytes),
    ] {
        let variables = used.iter().map(|memory| function.memory(*memory)).filter(|info| info.space == space);
        let bytes: u32 = variables.map(|info| info.bytes.next_multiple_of(16)).sum();
        if bytes > limit {
            return Err(format!("this needs {bytes} bytes of {name}, over this device's limit of {limit}"));
        }
    }
    Ok(())
}
