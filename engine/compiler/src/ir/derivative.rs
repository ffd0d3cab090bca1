//! A call whose derivative is wanted.

use super::{Level, Memory, Origin};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// The gradient of the result is added to the shadows of the parameters.
    Reverse,
    /// The shadows of the parameters hold a direction, and change along with the parameters.
    Forward,
}

impl Mode {
    /// What the name of a parameter's shadow starts with.
    pub fn prefix(self) -> &'static str {
        if self == Self::Reverse { "d_" } else { "t_" }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Derivative {
    pub mode: Mode,
    /// The views of each chosen parameter and of its shadow.
    pub pairs: Vec<[Memory; 2]>,
    /// That of the innermost parallel loop around the call.
    pub within: Option<Level>,
    /// Whether it stands in another.
    pub is_nested: bool,
    /// For the loops that the derivative adds.
    pub origin: Arc<Origin>,
}
