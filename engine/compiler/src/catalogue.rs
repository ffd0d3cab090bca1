//! Every pass and pipeline by its name, so that each can be run alone on IR. One that depends on the target is listed
//! for a typical target.

use crate::passes::Pass;
use crate::{back, guards, passes, split};

pub fn passes() -> impl Iterator<Item = &'static Pass> {
    [
        split::PASSES,
        passes::PASSES,
        guards::PASSES,
        back::cpu::PASSES,
        back::gpu::PASSES,
        back::wgsl::PASSES,
        back::ptx::PASSES,
    ]
    .into_iter()
    .flatten()
}
