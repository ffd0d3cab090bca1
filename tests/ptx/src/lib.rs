//! A strict interpreter of a subset of NVIDIA PTX, for testing generated code without a GPU.
//!
//! It follows the PTX ISA and shares no code with the compiler whose output it checks. Text outside the subset is
//! rejected, undefined behaviour is a [`Fault`], and unspecified values are junk. The approximate instructions are
//! more accurate here than on a GPU.

#![forbid(unsafe_code)]

mod arithmetic;
mod decode;
mod error;
mod float;
mod launch;
mod lex;
mod matrices;
mod memory;
mod parse;
mod program;
mod scope;
#[cfg(test)]
mod tests;
mod thread;
mod types;

pub use error::{Error, Fault, Limit, Line, Rejection};
pub use memory::Memory;

/// Parsed and type-checked PTX.
#[derive(Debug)]
pub struct Module {
    source: String,
    kernels: Vec<program::Kernel>,
    /// With a seed, the threads of a block take turns at random, a few accesses to memory at a time.
    pub interleaving: Option<u64>,
}

impl Module {
    pub fn parse(text: &str) -> Result<Module, Error> {
        Ok(Module { kernels: parse::kernels(text)?, source: text.to_owned(), interleaving: None })
    }

    /// Runs `entry` to completion. `params` holds each parameter at its natural alignment, and ends with the last.
    pub fn launch(
        &self,
        entry: &str,
        grid: [u32; 3],
        block: [u32; 3],
        params: &[u8],
        memory: &mut Memory,
    ) -> Result<(), Error> {
        let kernel = self.kernels.iter().find(|kernel| kernel.name == entry);
        let kernel = kernel.ok_or_else(|| Error::NoSuchEntry(entry.to_owned()))?;
        launch::check_limits(kernel, grid, block, params.len())
            .map_err(|limit| Error::Launch { line: Line::of(&self.source, kernel.line), limit })?;
        launch::run(kernel, grid, block, params, memory, self.interleaving).map_err(|failure| Error::Fault {
            line: Line::of(&self.source, kernel.lines[failure.instruction]),
            block: failure.block,
            thread: failure.thread,
            fault: failure.fault,
        })
    }
}
