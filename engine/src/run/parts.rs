//! A program whose tasks are calls of kernels, with scripts between them.

use super::Executor;
use super::host::Values;
use super::machine::{Access, LinkedScript, Machine};
use crate::devices::backend::Failure;
use squall_compiler::Program;

/// Some neighbouring tasks.
pub enum Part {
    Kernels {
        /// Among the program's hosts.
        host: usize,
        /// The parameter through which later parts take each value that these return.
        returns: Vec<usize>,
    },
    Script(LinkedScript),
}

/// All that one device is to run.
pub struct Executable {
    pub program: Program,
    pub parts: Vec<Part>,
}

/// How the scripts among the parts use a parameter.
pub fn accesses(parts: &[Part], position: usize) -> impl Iterator<Item = Access> {
    let scripts = parts.iter().filter_map(|part| if let Part::Script(script) = part { Some(script) } else { None });
    let arguments = scripts.flat_map(|script| &script.arguments);
    arguments.filter(move |argument| argument.position == position).map(|argument| argument.access)
}

impl Executor {
    /// Returns the bits of what the tasks return. The last launches may still be in the queue.
    pub(super) async fn run_parts(&mut self, is_warm: bool) -> Result<Vec<u64>, Failure> {
        let parts = self.parts.clone();
        let mut all_returned = Vec::new();
        for (number, part) in parts.iter().enumerate() {
            self.flush().await?;
            let is_last = number + 1 == parts.len();
            match part {
                Part::Kernels { host, returns } => {
                    let returned = self.run_host(*host, Values::Parameters { is_last }).await?;
                    for (position, bits) in returns.iter().zip(&returned).filter(|_| !is_last) {
                        let bytes = self.params[*position].element_bytes as usize;
                        self.supply(*position, &[], bytes as u64, Some(&bits.to_le_bytes()[..bytes].to_vec().into()));
                    }
                    if parts.len() == 1 {
                        return Ok(returned);
                    }
                    all_returned.extend(returned);
                }
                Part::Script(script) => {
                    script.runnable.run(Machine { executor: self, script, part: number, is_warm }).await?;
                }
            }
        }
        Ok(all_returned)
    }
}
