//! What the playground does apart from showing things. Its workers and `squall serve` both use it; it is not for others.
#![doc(hidden)]

pub mod agreement;
pub mod analysis;
pub mod arguments;
pub mod diagnosis;
pub mod document;
mod fields;
pub mod handout;
pub mod job;
pub mod line;
pub mod measured;
mod numbers;
pub mod offer;
pub mod output;
pub mod picture;
pub mod problem;
pub mod report;
pub mod samples;
pub mod settings;
pub mod simulation;
pub mod sources;
pub mod speed;
pub mod stored;
pub mod wire;
