//! How far along the pipeline a function is, and so which instructions it may hold.

use super::{Atomic, Op};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// A whole program or a constant, as the front end wrote it.
    #[default]
    Lowered,
    /// A whole program whose parallel loops have become grids, while `split` parts the host's code from the device's.
    Partitioned,
    /// The code that allocates and launches.
    Host,
    /// A pure prologue, then one grid.
    Kernel,
    /// A kernel whose values are all `bool` or have 32 or 64 bits. This holds in every later stage too, but for a chunk's lanes.
    Widened,
    /// A pure function that stands in for an operation which a target lacks.
    Routine,
    /// What a CPU's thread runs for one chunk of a grid. Its only parallel loops are single vectors.
    Chunk,
    /// What one thread of a GPU runs.
    Thread,
    /// A thread's function that is ready to be printed as WGSL.
    Wgsl,
    /// A thread's function that is ready to be printed as PTX.
    Ptx,
}

use Stage::*;

impl Stage {
    pub const ALL: [Stage; 10] = [Lowered, Partitioned, Host, Kernel, Widened, Routine, Chunk, Thread, Wgsl, Ptx];

    pub fn name(self) -> &'static str {
        ["lowered", "partitioned", "host", "kernel", "widened", "routine", "chunk", "thread", "wgsl", "ptx"]
            [self as usize]
    }

    /// Whether the function is a prologue and a grid.
    pub fn is_kernel(self) -> bool {
        matches!(self, Kernel | Widened)
    }

    pub(super) fn has_narrow_values(self) -> bool {
        matches!(self, Lowered | Partitioned | Host | Kernel | Routine | Chunk)
    }

    pub(super) fn allows(self, op: &Op) -> bool {
        let is_unscheduled = matches!(self, Lowered | Partitioned | Kernel | Widened);
        let is_thread = matches!(self, Thread | Wgsl | Ptx);
        match op {
            Op::Calc(_) | Op::If | Op::For(_) | Op::Loop | Op::While | Op::Declare(_) => true,
            Op::Load(..) | Op::Store(..) => self != Ptx,
            Op::Call(_) => is_thread || self == Routine,
            Op::Atomic(.., Atomic::FlushingAdd) => matches!(self, Thread | Ptx),
            Op::Atomic(..) => !matches!(self, Host | Routine),
            Op::Check(_) => !matches!(self, Wgsl | Ptx),
            Op::Peek(..) | Op::Print(_) => is_unscheduled,
            Op::Reduce(..) | Op::Update(..) => is_unscheduled || self == Chunk,
            Op::Part => self == Widened,
            Op::Parallel(..) => is_unscheduled || self == Chunk,
            Op::Iteration(_) => is_unscheduled && self != Widened,
            Op::NoOverflow(_) | Op::Derivative(_) | Op::View(..) | Op::Derived => self == Lowered,
            Op::Len(_) | Op::Allocate(..) | Op::Swap(..) => matches!(self, Lowered | Partitioned | Host),
            Op::Readback(..) => matches!(self, Partitioned | Host),
            Op::Broadcast(..) => matches!(self, Partitioned | Kernel | Widened | Chunk | Thread | Wgsl),
            Op::Launch(_) => self == Host,
            Op::Builtin(_) => is_thread || self == Chunk,
            Op::LoadAdvanced(..) | Op::Export(_) | Op::Address(_) => self == Chunk,
            Op::ReadRows(..) | Op::WriteRows(..) | Op::MayStream => self == Chunk,
            Op::Barrier(_) | Op::ShuffleXor => is_thread,
            Op::Exit | Op::MultiplyMatrices(_) => matches!(self, Thread | Ptx),
            Op::LoadRun(..) | Op::StoreRun(..) => is_thread || self == Chunk,
        }
    }
}
