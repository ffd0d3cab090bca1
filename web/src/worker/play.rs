//! Executing one plan again and again, each time from its own results.

use super::{Send, devices, results};
use crate::protocol::Reply;
use squall::{Call, Error, ExecutionPlan, Slot, Tensor};
use squall_runner::job::{Job, Offer};
use squall_runner::problem::{Problem, Remark};
use squall_runner::wire::Array;
use std::cell::RefCell;

struct Playing {
    job: Job,
    device: Offer,
    plan: ExecutionPlan,
    call: Call,
}

/// An array that each execution takes over from the one before.
struct Carried {
    slot: Slot,
    tensor: Tensor,
}

impl Carried {
    fn has_room_for(&self, other: &Carried) -> bool {
        self.tensor.dtype() == other.tensor.dtype() && self.tensor.shape() == other.tensor.shape()
    }
}

thread_local!(static PLAYING: RefCell<Option<Playing>> = RefCell::default());

pub async fn frame(change: Option<(Job, Offer)>, afresh: bool, send: Send<'_>) {
    let earlier = PLAYING.take().filter(|_| !afresh);
    let source = change
        .as_ref()
        .map(|(job, _)| job)
        .or(earlier.as_ref().map(|playing| &playing.job))
        .map(|job| job.source.clone());
    let outcome = async {
        let mut playing = match (change, earlier) {
            (Some((job, device)), earlier) => Playing::start(job, device, earlier).await?,
            (None, earlier) => earlier.ok_or(Error::Cancelled)?,
        };
        send(playing.advance().await?);
        PLAYING.set(Some(playing));
        Ok(())
    };
    if let Err(error) = outcome.await {
        send(Reply::Failed(Problem::of(&error, &source.unwrap_or_default())));
        send(Reply::Done);
    }
}

impl Playing {
    /// The state of an earlier play goes on, if every array of it still fits.
    async fn start(job: Job, device: Offer, earlier: Option<Self>) -> Result<Self, Error> {
        let (mut plan, call) = job.plan(&devices::open(&device.name).await?)?;
        let state = |plan: &ExecutionPlan, call: &Call| {
            let arrays = call.outputs.iter().filter(|(name, _)| name.split('.').next() != Some("return"));
            arrays
                .map(|(_, slot)| Ok(Carried { slot: *slot, tensor: plan.get(*slot)?.clone() }))
                .collect::<Result<Vec<_>, Error>>()
        };
        let new = state(&plan, &call)?;
        let old = earlier.map_or(Ok(Vec::new()), |old| state(&old.plan, &old.call))?;
        if new.len() == old.len() && new.iter().zip(&old).all(|(new, old)| new.has_room_for(old)) {
            new.into_iter().zip(old).try_for_each(|(new, old)| plan.set(new.slot, old.tensor))?;
        }
        Ok(Self { job, device, plan, call })
    }

    async fn advance(&mut self) -> Result<Reply, Error> {
        if self.plan.device().is_lost() {
            self.plan.move_to_async(&devices::open(&self.device.name).await?).await?;
        }
        if let Err(error) = self.plan.execute_async().await {
            if let Error::Device(_) = error {
                devices::forget_gpu();
            }
            return Err(error);
        }
        let arrays =
            self.call.outputs.iter().map(|(name, slot)| Ok((name.clone(), Array(self.plan.get(*slot)?.clone()))));
        Ok(results(&self.device.label, arrays.collect::<Result<_, Error>>()?, Remark::printed(&self.plan)))
    }
}
