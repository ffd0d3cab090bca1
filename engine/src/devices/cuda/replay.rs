//! Holds launches back until something waits for them. A sequence that comes again is replayed as one CUDA graph.

use super::driver::{Dispatch, Result, Stream};
use std::collections::HashMap;

/// The GPU idles while the first sequence is gathered.
pub const LONGEST_SEQUENCE: usize = 256;
const MOST_SEQUENCES: usize = 64;

#[derive(Default)]
pub struct Replayer {
    pub pending: Vec<Dispatch>,
    /// The sequences seen, each with its graph once it has been seen twice.
    seen: HashMap<Vec<Dispatch>, Option<usize>>,
}

impl Replayer {
    pub fn forget(&mut self, stream: &mut dyn Stream) -> Result<()> {
        self.seen.clear();
        stream.forget_graphs()
    }

    pub fn flush(&mut self, stream: &mut dyn Stream) -> Result<()> {
        let sequence = std::mem::take(&mut self.pending);
        match self.seen.get_mut(&sequence) {
            Some(Some(graph)) => stream.replay(*graph),
            Some(unrecorded) => {
                let graph = *unrecorded.insert(stream.record(&sequence)?);
                stream.replay(graph)
            }
            None => {
                if self.seen.len() == MOST_SEQUENCES {
                    self.forget(stream)?;
                }
                sequence.iter().try_for_each(|dispatch| stream.launch(dispatch))?;
                self.seen.extend((sequence.len() > 1).then_some((sequence, None)));
                Ok(())
            }
        }
    }
}
