//! The settings of a plan.

use crate::error::Error;
use squall_compiler::Choices;

/// How a plan runs. Start from the default, and change fields.
///
/// ```
/// let mut options = squall::PlanOptions::default();
/// options.workspace.maximum = Some(64 << 20);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlanOptions {
    /// Whether neighbouring element-wise loops become one launch. It is on by default.
    pub fusion: bool,
    /// Whether every kernel is compiled as `#[kernel(exact)]` is: no float operations are fused or reassociated.
    pub exact: bool,
    /// The threads of a workgroup for `parallel` loops on a GPU: a power of two from 32 to 1024.
    pub workgroup_size: Option<u32>,
    /// How many rows of a grid one iteration does, where they share loads: from 1 to 16.
    pub tile_rows: Option<u32>,
    /// How many of the CPU's vectors one step of a loop covers: 1, 2, 4 or 8.
    pub vectors: Option<u32>,
    /// The memory that the plan may take on each device.
    pub workspace: Workspace,
}

/// The arena that a plan's arrays are cut from. By default it grows as far as the device allows.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Workspace {
    /// The bytes to take at first.
    pub initial: u64,
    /// The plan's memory limit, in bytes.
    pub maximum: Option<u64>,
    /// How much more than it needs the arena takes when it grows: 0.5 is half as much again.
    pub over_allocation: f64,
    /// Whether the size that the first execution reaches is the maximum from then on.
    pub learn: bool,
    /// What happens at the maximum.
    pub when_full: WhenFull,
}

/// What a [`Workspace`] does when it is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenFull {
    /// Moves the array that was used longest ago to the host, and streams a launch that is too large by itself.
    #[default]
    Evict,
    /// Takes more from the device all the same.
    AllocateOutside,
    /// Fails the execution.
    Fail,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            fusion: true,
            exact: false,
            workgroup_size: None,
            tile_rows: None,
            vectors: None,
            workspace: Workspace::default(),
        }
    }
}

impl PlanOptions {
    pub(crate) fn choices(&self) -> Choices {
        Choices { threads: self.workgroup_size, rows: self.tile_rows, vectors: self.vectors, ..Choices::default() }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let Workspace { initial, maximum, over_allocation, .. } = self.workspace;
        let problem = match self.workgroup_size {
            Some(size) if !size.is_power_of_two() || !(32..=1024).contains(&size) => {
                format!("a workgroup's size must be a power of two from 32 to 1024, not {size}")
            }
            _ if self.tile_rows.is_some_and(|rows| !(1..=16).contains(&rows)) => {
                "a tile must have from 1 to 16 rows".into()
            }
            _ if self.vectors.is_some_and(|vectors| ![1, 2, 4, 8].contains(&vectors)) => {
                "a step must cover 1, 2, 4 or 8 vectors".into()
            }
            _ if !(0.0..=100.0).contains(&over_allocation) => {
                format!("the over-allocation must be from 0 to 100, not {over_allocation}")
            }
            _ if maximum.is_some_and(|maximum| initial > maximum) => {
                "the workspace's initial size is over its maximum".into()
            }
            _ => return Ok(()),
        };
        Err(Error::Input(problem))
    }
}
