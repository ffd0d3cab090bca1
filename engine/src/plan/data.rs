//! A plan's data: where the newest contents of each slot are, and the caller's ways to them.

use super::ExecutionPlan;
use crate::devices::backend::Failure;
use crate::error::Error;
use crate::graph::{Role, Slot, SlotData, TaskGraph};
use crate::memory::{BufferRead, Download};
use crate::tensor::conform::fit;
use crate::tensor::{Element, Tensor};
use squall_compiler::{Argument, Param, Passing};
use std::ops::Range;

/// The data of one slot, and who has its newest contents.
#[derive(Clone)]
pub struct Held {
    pub tensor: Tensor,
    pub param: Param,
    pub role: Role,
    /// Whether `tensor` has the newest contents.
    pub on_host: bool,
    /// The stages that have them.
    pub on_stages: Vec<usize>,
}

/// A buffer of one stage.
#[derive(Clone, Copy)]
pub(super) struct StageBuffer {
    pub stage: usize,
    pub buffer: u32,
}

/// Where some elements of an array lie, in bytes.
struct Part {
    bytes: Range<usize>,
    /// The least range around them that a device can copy.
    copied: Range<usize>,
}

impl Part {
    fn within_copied(&self) -> Range<usize> {
        self.bytes.start - self.copied.start..self.bytes.end - self.copied.start
    }
}

/// The data that a plan of the graph starts with.
pub fn hold(graph: &TaskGraph) -> Result<Vec<Held>, Error> {
    let on_host = |SlotData { tensor, param, role }| Held {
        tensor,
        param,
        role,
        on_host: role != Role::Returned,
        on_stages: Vec::new(),
    };
    Ok(graph.slot_data()?.into_iter().map(on_host).collect())
}

impl Held {
    pub(super) fn refuse(&self, problem: &str) -> Error {
        Error::Input(format!("`{}` {problem}", self.param.name))
    }

    pub(super) fn is_array(&self) -> bool {
        self.param.passing != Passing::Value
    }

    fn element_bytes(&self) -> usize {
        (self.param.layout.size as usize).max(1)
    }

    fn part(&self, elements: Range<usize>) -> Result<Part, Error> {
        let total_bytes = self.tensor.bytes().len();
        let length = total_bytes / self.element_bytes();
        if !self.is_array() || elements.start > elements.end || elements.end > length {
            return Err(self.refuse(&format!("is not an array with the elements {elements:?}; its length is {length}")));
        }
        let bytes = elements.start * self.element_bytes()..elements.end * self.element_bytes();
        let copied = bytes.start / 8 * 8..bytes.end.next_multiple_of(8).min(total_bytes);
        Ok(Part { bytes, copied })
    }
}

impl ExecutionPlan {
    /// Where in the data a slot is that the caller may read.
    pub(super) fn position<T: ?Sized>(&self, slot: Slot<T>) -> Result<usize, Error> {
        let position = self.graph.position(self.graph.locate(slot)?);
        let held = &self.data[position];
        if held.role == Role::Temporary {
            let problem = "is a temporary, which only the graph's tasks can reach; `graph.output` has it copied out";
            return Err(held.refuse(problem));
        }
        Ok(position)
    }

    /// Where in the data a slot is that the caller may set.
    pub(super) fn input_position<T: ?Sized>(&self, slot: Slot<T>) -> Result<usize, Error> {
        match self.graph.locate(slot)? {
            Argument::Param(_) => self.position(slot),
            Argument::Result { .. } => Err(Error::Input("a returned value cannot be set".into())),
        }
    }

    pub(super) fn stage_buffer(&self, stage: usize, position: usize) -> Option<StageBuffer> {
        Some(StageBuffer { stage, buffer: self.stages[stage].executor.buffer_of(position)? })
    }

    /// A buffer that has the newest contents, or `None` if the host has.
    fn owner(&self, position: usize) -> Result<Option<StageBuffer>, Error> {
        let held = &self.data[position];
        if held.on_host {
            return Ok(None);
        }
        match held.on_stages.iter().find_map(|stage| self.stage_buffer(*stage, position)) {
            None if held.role == Role::Returned => Err(Error::Input("no execution has returned this value yet".into())),
            None => Err(held.refuse("was only on the device, and a failure has spoilt it; `set` it again")),
            owner => Ok(owner),
        }
    }

    pub(super) async fn bring_to_host(&mut self, position: usize) -> Result<(), Failure> {
        if let Some(StageBuffer { stage, buffer }) = self.owner(position)? {
            let held = &mut self.data[position];
            let store = &mut self.stages[stage].executor.store;
            store.download(&mut [Download { buffer, into: held.tensor.storage_mut() }]).await?;
            held.on_host = true;
        }
        Ok(())
    }

    pub(super) async fn bring_to_stage(&mut self, position: usize, stage: usize) -> Result<(), Failure> {
        if !self.data[position].on_stages.contains(&stage) {
            self.bring_to_host(position).await?;
            let held = &mut self.data[position];
            let bytes = held.tensor.bytes().len() as u64;
            self.stages[stage].executor.supply(position, held.tensor.shape(), bytes, Some(held.tensor.storage()));
            held.on_stages.push(stage);
        }
        Ok(())
    }

    /// The data in a slot: an input, or as the last execution left or returned it. If the newest is on the device,
    /// this is an error, and [`fetch`](Self::fetch) gets it.
    pub fn get<T: ?Sized>(&self, slot: Slot<T>) -> Result<&Tensor, Error> {
        let position = self.position(slot)?;
        match self.owner(position)? {
            Some(_) => Err(self.data[position].refuse("is on the device; `fetch` it")),
            None => Ok(&self.data[position].tensor),
        }
    }

    /// A copy of the array in a slot.
    pub fn array<T: Element>(&self, slot: Slot<[T]>) -> Result<Vec<T>, Error> {
        self.get(slot)?.to_vec()
    }

    /// The value in a slot.
    pub fn value<T: Element>(&self, slot: Slot<T>) -> Result<T, Error> {
        match self.get(slot)?.to_vec()?[..] {
            [value] => Ok(value),
            _ => Err(Error::Input("this slot holds an array, not one value".into())),
        }
    }

    /// Gives an input new contents, of any length, which the next execution copies in.
    pub fn set<T: ?Sized>(&mut self, slot: Slot<T>, tensor: Tensor) -> Result<(), Error> {
        let position = self.input_position(slot)?;
        let held = &mut self.data[position];
        held.tensor = if held.param.layout.size > 0 { fit(Ok(tensor), &held.param)? } else { tensor };
        held.on_host = true;
        held.on_stages.clear();
        Ok(())
    }

    blocking_and_async! {
        /// Copies an array to the host if the newest is on the device, and gives it.
        pub fn fetch, fetch_async<T>(&mut self, slot: Slot<T>) -> &Tensor {
            let position = self.position(slot)?;
            self.bring_to_host(position).await.map_err(|failure| self.error(failure))?;
            self.get(slot)
        }

        /// Some elements of an array, copying only those from the device.
        pub fn fetch_range, fetch_range_async<T>(&mut self, slot: Slot<T>, elements: Range<usize>) -> Tensor {
            let position = self.position(slot)?;
            let part = self.data[position].part(elements.clone())?;
            let mut tensor = Tensor::of_elements(&self.data[position].param.layout, &[elements.len()])?;
            let contents = self.read_bytes(position, part.copied.clone()).await?;
            tensor.bytes_mut()?.copy_from_slice(&contents[part.within_copied()]);
            Ok(tensor)
        }

        /// Overwrites the elements of an array from `start` on, copying only those to the device.
        pub fn set_range, set_range_async<T>(&mut self, slot: Slot<T>, start: usize, tensor: Tensor) -> () {
            let position = self.input_position(slot)?;
            let held = &self.data[position];
            let tensor = fit(Ok(tensor), &held.param)?;
            let count = tensor.bytes().len() / held.element_bytes();
            let part = held.part(start..start.saturating_add(count))?;
            self.write_part(position, part, tensor.bytes()).await
        }
    }

    async fn read_bytes(&mut self, position: usize, range: Range<usize>) -> Result<Vec<u8>, Error> {
        let Some(StageBuffer { stage, buffer }) = self.owner(position)? else {
            return Ok(self.data[position].tensor.bytes()[range].to_vec());
        };
        let mut bytes = vec![0; range.len()];
        let read = BufferRead { buffer, offset: range.start as u64, into: &mut bytes };
        self.stages[stage].executor.store.read(&mut [], Some(read)).await.map_err(|failure| self.error(failure))?;
        Ok(bytes)
    }

    /// Changes every copy that has the newest contents.
    async fn write_part(&mut self, position: usize, part: Part, bytes: &[u8]) -> Result<(), Error> {
        let mut contents = self.read_bytes(position, part.copied.clone()).await?;
        contents[part.within_copied()].copy_from_slice(bytes);
        if self.data[position].on_host {
            self.data[position].tensor.bytes_mut()?[part.bytes].copy_from_slice(bytes);
        }
        // A stage that fails to take the change no longer has the newest.
        for stage in std::mem::take(&mut self.data[position].on_stages) {
            let executor = &mut self.stages[stage].executor;
            if let Some(buffer) = executor.buffer_of(position) {
                let patched = executor.store.patch(buffer, part.copied.start as u64, &contents).await;
                patched.map_err(|failure| self.error(failure))?;
            }
            self.data[position].on_stages.push(stage);
        }
        Ok(())
    }
}
