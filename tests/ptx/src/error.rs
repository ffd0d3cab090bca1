//! What can go wrong in parsing, launching and running.

use std::fmt;

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Error {
    #[error("{line}: {rejection}")]
    Parse { line: Line, rejection: Rejection },
    #[error("the module has no entry `{0}`")]
    NoSuchEntry(String),
    #[error("{line}: {limit}")]
    Launch { line: Line, limit: Limit },
    #[error("{line}: thread {thread:?} of block {block:?}: {fault}")]
    Fault { line: Line, block: [u32; 3], thread: [u32; 3], fault: Fault },
    #[error("the {len} bytes at {address:#x} are not inside one live allocation")]
    HostAccess { address: u64, len: usize },
}

/// A line of PTX, numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

impl Line {
    pub(crate) fn of(source: &str, number: usize) -> Line {
        Line { number, text: source.lines().nth(number - 1).unwrap_or_default().trim().to_owned() }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PTX line {}, `{}`", self.number, self.text)
    }
}

/// Why text is not in the subset.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Rejection {
    #[error("PTX must be ASCII, even in comments")]
    NotAscii,
    #[error("expected {expected}, found `{found}`")]
    Syntax { expected: String, found: String },
    #[error("`{0}` is not a supported instruction")]
    Unsupported(String),
    #[error("`{0}` is not declared")]
    Undeclared(String),
    #[error("`{0}` is declared twice")]
    Redeclared(String),
    #[error("expected {expected} operands, found {found}")]
    OperandCount { expected: usize, found: usize },
    #[error("expected {expected}, found `{found}`")]
    Operand { expected: String, found: String },
    #[error("too many variables in one state space")]
    TooManyVariables,
}

/// Why a launch is refused.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Limit {
    #[error("a grid of {0:?} is empty or too large")]
    Grid([u32; 3]),
    #[error("a block of {0:?} is empty or too large")]
    Block([u32; 3]),
    #[error("a block of {block:?} has more threads than .maxntid {most:?}")]
    MaxThreads { block: [u32; 3], most: [u32; 3] },
    #[error("a block of {block:?} differs from .reqntid {required:?}")]
    RequiredThreads { block: [u32; 3], required: [u32; 3] },
    #[error("the parameters take {expected} bytes, but {found} were passed")]
    ParamLength { expected: usize, found: usize },
    #[error("{bytes} bytes of .{space} exceed the limit of {most}")]
    SpaceSize { space: &'static str, bytes: usize, most: usize },
}

/// Something a thread did that a GPU would trap on, hang on or answer unpredictably.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum Fault {
    #[error("the access of {len} bytes at {address:#x} is misaligned")]
    Misaligned { address: u64, len: usize },
    #[error("the {len} bytes at {address:#x} are not inside one allocation or variable")]
    OutOfBounds { address: u64, len: usize },
    #[error("this launch both writes the allocation around {address:#x} and reads it with ld.global.nc")]
    NonCoherent { address: u64 },
    #[error("it waits here while another thread waits at the barrier on line {other_line}")]
    DifferentBarriers { other_line: usize },
    #[error("it exits while another thread waits at the barrier on line {barrier_line}")]
    ExitBeforeBarrier { barrier_line: usize },
    #[error("lanes {missing:#010x} do not reach this shuffle with the same member mask")]
    ShuffleIncomplete { missing: u32 },
    #[error("not all 32 lanes of its warp reach this `mma`")]
    MultiplicationIncomplete,
    #[error("the shuffle involves lane {lane}, which is outside its member mask {members:#010x}")]
    ShuffleOutsideMask { lane: usize, members: u32 },
}
