//! What the playground does apart from showing things. Its workers and `squall serve` both use it; it is not for others.
#![doc(hidden)]

pub mod analysis;
pub mod compare;
pub mod digest;
pub mod job;
pub mod problem;
pub mod report;
pub mod samples;
pub mod wire;
pub mod work;
