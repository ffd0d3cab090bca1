//! Brings the status and the results of an execution to the host in one round trip.
//!
//! Only the status can tell whether the results are wanted, so they arrive in spare memory, which then changes places with
//! the host's own.

use super::Store;
use crate::devices::backend::{Failure, Read};
use crate::tensor::Bytes;
use smallvec::SmallVec;
use squall_compiler::{Buffer, status};

/// Beside a larger copy, one more wait does not show.
const MOST_BYTES: u64 = 16 << 20;

impl Store {
    /// Waits for the device. No launch may follow before [`forget_arrivals`](Self::forget_arrivals).
    pub async fn read_ahead(&mut self, buffers: &[u32]) -> Result<(), Failure> {
        let mut reads = SmallVec::<[Read; 4]>::new();
        let mut due = SmallVec::<[usize; 4]>::new();
        let mut room = MOST_BYTES;
        for (buffer, (state, region)) in self.states.iter_mut().zip(&self.regions).enumerate() {
            let bytes = match buffer as u32 {
                Buffer::STATUS => 4 * u64::from(status::LOG),
                number if buffers.contains(&number) && state.is_loaded_whole() => state.bytes,
                _ => continue,
            };
            let Some(region) = region.as_ref().filter(|_| (1..=room).contains(&bytes)) else { continue };
            room -= bytes;
            let spare = state.spare.take().filter(|spare| spare.len() as u64 == bytes);
            let spare = state.spare.insert(spare.map_or_else(|| Bytes::zeroed(bytes), Ok)?);
            reads.push(Read { region, offset: 0, into: spare.overwrite()? });
            due.push(buffer);
        }
        self.session.read(&mut reads).await?;
        drop(reads);
        due.into_iter().for_each(|buffer| self.states[buffer].has_arrived = true);
        Ok(())
    }

    /// What [`read_ahead`](Self::read_ahead) has brought of a buffer.
    pub fn arrived(&self, buffer: u32) -> Option<&[u8]> {
        let state = self.state(buffer);
        state.spare.as_deref().filter(|_| state.has_arrived)
    }

    /// Returns whether the buffer had arrived.
    pub(super) fn hand_over(&mut self, buffer: u32, into: &mut Bytes) -> bool {
        let state = self.state_mut(buffer);
        let arrived = state.spare.as_mut().filter(|spare| spare.len() == into.len());
        arrived.filter(|_| std::mem::take(&mut state.has_arrived)).map(|spare| std::mem::swap(spare, into)).is_some()
    }

    pub fn forget_arrivals(&mut self) {
        self.states.iter_mut().for_each(|state| state.has_arrived = false);
    }
}
