//! How a launch is laid over a GPU. A layout is data: it never changes what a kernel means.

use super::copies::Copies;
use super::split::Split;
use super::tiles::Shape;

/// Code that is compiled for a layout suits only launches for which the planner gives the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The axis of the grid along which neighbouring threads lie.
    pub(super) innermost: usize,
    pub(super) split: Option<Split>,
    pub(super) mapping: Mapping,
    pub(super) coverage: Coverage,
    pub(super) copies: Option<Copies>,
    /// Whether the threads share the loops that stand between `lanes` loops, which takes some workgroup memory.
    pub(super) shares_serial_loops: bool,
}

/// How far the launch's workgroups reach, beside its grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    /// Each may have to take several turns, a whole launch's width apart.
    Any,
    /// One turn is enough, and some threads may have nothing to do.
    Enough,
    /// Every thread has just one iteration.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mapping {
    /// A thread takes an iteration. A workgroup takes so many along each axis, innermost first.
    Threads([u32; 3]),
    /// A workgroup of so many threads takes an iteration, and they share its loops.
    Teams(u32),
    Tiles(Shape),
    /// The kernel has `workgroups` and `lanes` of its own, and this many threads run the latter.
    Explicit(u32),
}

impl Mapping {
    pub fn threads(self) -> u32 {
        match self {
            Self::Threads(block) => block.iter().product(),
            Self::Teams(threads) | Self::Explicit(threads) => threads,
            Self::Tiles(shape) => shape.thread_count(),
        }
    }

    /// The iterations that a workgroup takes along each axis, innermost first.
    pub fn per_group(self) -> [u32; 3] {
        match self {
            Self::Threads(block) => block,
            Self::Teams(_) | Self::Explicit(_) => [1; 3],
            Self::Tiles(shape) => [shape.columns.width(), shape.rows.width(), 1],
        }
    }
}

impl Layout {
    pub(super) fn new(innermost: usize, mapping: Mapping) -> Self {
        Self { innermost, split: None, mapping, coverage: Coverage::Any, copies: None, shares_serial_loops: true }
    }

    /// With no more workgroup memory than the kernel itself asks for.
    pub(super) fn frugal(self) -> Self {
        Self { shares_serial_loops: false, ..self }
    }

    /// In words, given the names of the grid's indices.
    pub fn describe(&self, indices: &[String]) -> String {
        let along = indices.get(self.innermost).map_or(String::new(), |index| format!(", side by side along {index}"));
        match self.mapping {
            Mapping::Threads(_) if indices.is_empty() => "one thread".into(),
            Mapping::Threads(_) => format!("a thread for each iteration{along}"),
            Mapping::Teams(threads) => format!("{threads} threads for each iteration, which share its inner loops"),
            Mapping::Explicit(threads) => format!("workgroups of {threads} threads, as written"),
            Mapping::Tiles(Shape { rows, columns }) => format!(
                "tiles of {} × {} iterations through workgroup memory, with {} × {} in each thread's registers",
                rows.width(),
                columns.width(),
                rows.each,
                columns.each
            ),
        }
    }
}
