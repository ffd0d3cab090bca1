//! From an optimised kernel to code. A back end schedules the grid onto its machine, has passes rewrite what the
//! machine lacks, and then only prints.

pub mod cpu;
pub mod gpu;
pub(crate) mod log;
mod names;
pub mod ptx;
mod reduce;
pub mod wgsl;

use crate::Span;

/// A kernel that a target cannot run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    pub span: Span,
}
