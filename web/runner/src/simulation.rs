//! Executing one plan again and again, each time from its own results.

use crate::job::{Job, results};
use crate::wire::Named;
use serde::{Deserialize, Serialize};
use squall::{Call, Device, Error, ExecutionPlan, Tensor};

pub struct Simulation {
    pub plan: ExecutionPlan,
    call: Call,
    beginnings: Vec<Beginning>,
}

/// The argument that a `&mut` array began as.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Beginning {
    name: String,
    hash: u64,
}

/// Enough to go on from, also with another plan.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub results: Vec<Named>,
    pub beginnings: Vec<Beginning>,
}

fn has_room(array: &Tensor, contents: &Tensor) -> bool {
    array.dtype() == contents.dtype() && array.shape() == contents.shape()
}

impl Simulation {
    /// An array goes on from the earlier state unless its argument has changed, and none does unless all still fit. Also
    /// gives the names of those that begin anew.
    pub fn start(job: &Job, device: &Device, earlier: &State) -> Result<(Self, Vec<String>), Error> {
        let (mut plan, call) = job.plan(device)?;
        let arrays = call.outputs.iter().filter(|(_, slot)| call.arguments.contains(slot));
        let earlier_contents = |name: &str| earlier.results.iter().find(|result| result.name == name);
        let mut beginnings = Vec::new();
        let mut all_fit = true;
        for (name, slot) in arrays.clone() {
            let argument = plan.get(*slot)?;
            all_fit &= earlier_contents(name).is_none_or(|old| has_room(argument, &old.array.0));
            beginnings.push(Beginning { name: name.clone(), hash: xxhash_rust::xxh3::xxh3_64(argument.bytes()) });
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
        Ok((Self { plan, call, beginnings }, anew))
    }

    pub async fn advance(&mut self) -> Result<State, Error> {
        self.plan.execute_async().await?;
        Ok(State { results: results(&mut self.plan, &self.call).await?, beginnings: self.beginnings.clone() })
    }
}
