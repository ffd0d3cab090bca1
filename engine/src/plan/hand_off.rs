//! Hands an array from one plan to another on the same device.

use super::ExecutionPlan;
use super::data::StageBuffer;
use crate::devices::Device;
use crate::devices::backend::{Failure, Region};
use crate::error::Error;
use crate::graph::Slot;
use crate::memory::Need;
use crate::tensor::conform::fit;
use crate::tensor::{DType, Shape, Tensor};

/// An array that one plan has left on its device for another, which never crosses to the host. Clones share it.
#[derive(Clone)]
pub struct DeviceTensor {
    device: Device,
    region: Region,
    dtype: DType,
    shape: Shape,
}

impl std::fmt::Debug for DeviceTensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?} on {}", self.dtype, self.shape, self.device.info().name)
    }
}

impl ExecutionPlan {
    blocking_and_async! {
        /// A copy of an array that stays on the device, for [`set_from_device`](Self::set_from_device) of any plan there.
        pub fn leave_on_device, leave_on_device_async<T>(&mut self, slot: Slot<T>) -> DeviceTensor {
            let position = self.position(slot)?;
            let owner = self.data[position].on_stages.last().copied();
            let source = self.find_array(position, |stage| owner.is_none_or(|owner| owner == stage))?;
            let region = self.copy_out(position, source).await.map_err(|failure| self.error(failure))?;
            let device = self.stages[source.stage].device.clone();
            let tensor = &self.data[position].tensor;
            Ok(DeviceTensor { device, region, dtype: tensor.dtype(), shape: tensor.shape().clone() })
        }

        /// Gives an input the contents that a plan has left on the same device. They stay until they are set again.
        pub fn set_from_device, set_from_device_async<T>(&mut self, slot: Slot<T>, from: &DeviceTensor) -> () {
            let position = self.input_position(slot)?;
            let destination = self.find_array(position, |stage| self.stages[stage].device.is(&from.device))?;
            let held = &mut self.data[position];
            let wanted = held.tensor.dtype();
            if wanted != from.dtype {
                return Err(held.refuse(&format!("takes `{wanted}`, and {from:?} cannot be converted there")));
            }
            let tensor = fit(Tensor::zeros(from.dtype, &from.shape), &held.param)?;
            let needs = [Need { buffer: destination.buffer, window: 0..tensor.bytes().len() as u64 }];
            let store = &self.stages[destination.stage].executor.store;
            if !store.fits(&needs) {
                return Err(Error::Device(store.explain_misfit(&needs)));
            }
            held.tensor = tensor;
            held.on_host = false;
            held.on_stages.clear();
            self.copy_in(position, &from.region, destination).await.map_err(|failure| self.error(failure))
        }
    }

    /// The array's buffer in the first stage that takes it and is wanted.
    fn find_array(&self, position: usize, is_wanted: impl Fn(usize) -> bool) -> Result<StageBuffer, Error> {
        let held = &self.data[position];
        (0..self.stages.len())
            .filter(|stage| held.is_array() && self.stages[*stage].uses.contains(&position) && is_wanted(*stage))
            .find_map(|stage| self.stage_buffer(stage, position))
            .ok_or_else(|| held.refuse("is not an array of a task on that `Device`; `fetch` and `set` it instead"))
    }

    /// Copies an array into a block of its own.
    async fn copy_out(&mut self, position: usize, source: StageBuffer) -> Result<Region, Failure> {
        self.bring_to_stage(position, source.stage).await?;
        let store = &mut self.stages[source.stage].executor.store;
        let from = store.load_whole(source.buffer).await?;
        let bytes = store.bytes(source.buffer).max(1).next_multiple_of(8);
        let to = Region { block: store.session.new_block(bytes)?, offset: 0, bytes };
        store.session.copy(&from, &to, bytes)?;
        store.session.finish().await?;
        Ok(to)
    }

    /// Fills an array, whose tensor has the new shape already, from such a block.
    async fn copy_in(&mut self, position: usize, from: &Region, destination: StageBuffer) -> Result<(), Failure> {
        let held = &mut self.data[position];
        let executor = &mut self.stages[destination.stage].executor;
        executor.supply(position, held.tensor.shape(), held.tensor.bytes().len() as u64, None);
        let store = &mut executor.store;
        let to = store.load_whole(destination.buffer).await?;
        store.session.copy(from, &to, from.bytes)?;
        store.mark_written(destination.buffer);
        store.session.finish().await?;
        held.on_stages.push(destination.stage);
        Ok(())
    }
}
