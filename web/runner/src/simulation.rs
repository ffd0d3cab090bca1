//! Executing one plan again and again, each time from its own results.

use crate::fields::readable;
use crate::job::{Job, results};
use crate::wire::Named;
use serde::{Deserialize, Serialize};
use squall::{Call, Device, Error, ExecutionPlan, Kernel, Tensor};

pub struct Simulation {
    pub plan: ExecutionPlan,
    kernel: Kernel,
    call: Call,
    frames: u64,
    beginnings: Vec<Beginning>,
}

/// The argument that a `&mut` array began as.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Beginning {
    entry: String,
    name: String,
    /// Its elements' type, since a tensor holds structs as plain bytes.
    layout: String,
    hash: u64,
}

/// Enough to go on from, also with another plan.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub results: Vec<Named>,
    pub beginnings: Vec<Beginning>,
    /// How many executions have led here.
    pub frames: u64,
}

fn has_room(array: &Tensor, contents: &Tensor) -> bool {
    array.dtype() == contents.dtype() && array.shape() == contents.shape()
}

impl Simulation {
    /// An array goes on from the earlier state unless its argument has changed, and none does unless all still fit. Also
    /// gives the names of those that begin anew.
    pub fn start(job: &Job, device: &Device, earlier: &State) -> Result<(Self, Vec<String>), Error> {
        let kernel = job.kernel()?;
        let (mut plan, call) = job.plan(&kernel, device)?;
        let arrays = call.outputs.iter().filter(|(_, slot)| call.arguments.contains(slot));
        let earlier_contents = |name: &str| earlier.results.iter().find(|result| result.name == name);
        let mut beginnings = Vec::new();
        let mut all_fit = true;
        for (name, slot) in arrays.clone() {
            let argument = plan.get(*slot)?;
            all_fit &= earlier_contents(name).is_none_or(|old| has_room(argument, &old.array.0));
            let hash = xxhash_rust::xxh3::xxh3_64(argument.bytes());
            let element = kernel.parameters().find(|own| own.name() == name).map(|own| own.element_type());
            let layout = format!("{element:?}");
            beginnings.push(Beginning { entry: kernel.name().into(), name: name.clone(), layout, hash });
        }
        let mut anew = Vec::new();
        for ((name, slot), beginning) in arrays.zip(&beginnings) {
            match earlier_contents(name) {
                Some(old) if all_fit && earlier.beginnings.contains(beginning) => {
                    plan.set(*slot, old.array.0.clone())?
                }
                Some(_) => anew.push(name.clone()),
                None => {}
            }
        }
        let goes_on = all_fit && beginnings.iter().any(|own| earlier.beginnings.contains(own)) || beginnings.is_empty();
        Ok((Self { plan, kernel, call, frames: if goes_on { earlier.frames } else { 0 }, beginnings }, anew))
    }

    /// Gives the results to show, and the state without those of its arrays that are among them.
    pub async fn advance(&mut self) -> Result<(Vec<Named>, State), Error> {
        self.plan.execute_async().await?;
        self.frames += 1;
        let mut results = results(&mut self.plan, &self.call).await?;
        let shown = readable(&self.kernel, &results)?;
        results.retain(|own| shown.iter().all(|other| other.name != own.name));
        Ok((shown, State { results, beginnings: self.beginnings.clone(), frames: self.frames }))
    }
}
