//! Bounds on what the compiler accepts. They keep its time, memory and stack finite on any input.

pub const SOURCE_BYTES: usize = 4 << 20;
/// Brackets within brackets.
pub const NESTING: usize = 128;
/// Tokens with no `;` or `,` between them, which bounds the depth of a syntax tree.
pub const EXPRESSION_TOKENS: usize = 4096;
/// Tokens that all the macros of a source read and write.
pub const MACRO_TOKENS: usize = 1 << 22;
/// Files of modules.
pub const FILES: usize = 1024;
/// Ways through the `|`s of a pattern that has a guard, each of which gets a copy of its arm.
pub const ALTERNATIVES: usize = 256;
/// Branches and loops within each other once helpers are inlined; an early exit adds a level.
pub const CONTROL_DEPTH: usize = 1000;
/// IR values of one entry once helpers are inlined.
pub const VALUES: usize = 1 << 20;
/// Instructions executed to evaluate one `const`.
pub const CONST_STEPS: u64 = 50_000_000;
/// The size of one type.
pub const TYPE_BYTES: u64 = 16 << 20;
/// Nodes in the description of one type.
pub const TYPE_NODES: usize = 1000;
/// Local and workgroup arrays of one iteration.
pub const LOCAL_BYTES: u64 = 1 << 20;
/// Scalars in one array. The slack below 2³² lets a vector's lanes step from a valid index without wrapping.
pub const ARRAY_SCALARS: u64 = (1 << 32) - (1 << 16);

/// Runs `work` on a stack that is deep enough for source at the limits above.
pub(crate) fn with_deep_stack<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(not(target_arch = "wasm32"))]
    return stacker::maybe_grow(128 << 20, 256 << 20, work);
    #[cfg(target_arch = "wasm32")]
    work()
}
