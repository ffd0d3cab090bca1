//! What all GPUs share: a kernel becomes the function of one thread.

mod coarsen;
mod combine;
pub(super) mod faults;
mod registers;
mod threads;

pub use threads::has_thread_for_each;
pub(super) use threads::schedule;

use crate::ir::{Function, Space};
use crate::passes::Pass;
use crate::target::GpuTarget;
use std::collections::BTreeSet;

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("prints", super::log::lower_prints),
    Pass::new("registers", |function| drop(registers::privatise(function, 256))),
    Pass::new("threads", |function| *function = schedule(&function.clone().into(), &GpuTarget::CUDA).main),
    Pass::new("faults", |function| {
        faults::lower(function, faults::Hazards { unguarded_memory: true, capped_loops: false, may_exit: false });
    }),
];

/// A reduction runs in at most this many workgroups, whatever the device, so that its tree depends on the length alone.
pub const REDUCING_GROUPS: u32 = 1024;
const GROUPS_PER_AXIS: u32 = 65_535;

/// The functions of a launch.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Takes the kernel's arguments, then the launch's number.
    pub main: Function,
    /// Combines the workgroups' partial results, in one workgroup. Takes how many there are.
    pub finish: Option<Function>,
    pub geometry: Geometry,
}

/// How a launch's iterations are laid over workgroups and their threads.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub threads: u32,
    /// The iterations that a workgroup covers along each axis, innermost first.
    tile: [u32; 3],
    /// The neighbouring iterations that count as one in `tile`.
    bundle: [u32; 3],
    /// How many values each workgroup leaves in the buffer of partial results.
    pub reductions: u32,
}

impl Geometry {
    /// The threads of the workgroup that finishes the reductions.
    pub const FINISH_THREADS: u32 = 256;

    /// The workgroups to launch for extents that are given outermost first. Threads stride over what they do not cover.
    pub fn groups(&self, extents: &[u64]) -> [u32; 3] {
        let mut groups = [1; 3];
        let mut allowance = if self.reductions > 0 { REDUCING_GROUPS } else { 1 << 24 };
        for (axis, extent) in extents.iter().rev().enumerate() {
            groups[axis] =
                (*extent as u32).div_ceil(self.tile[axis] * self.bundle[axis]).clamp(1, allowance.min(GROUPS_PER_AXIS));
            allowance /= groups[axis];
        }
        groups
    }

    pub fn partial_bytes(&self) -> u64 {
        8 * u64::from(self.reductions * REDUCING_GROUPS)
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
