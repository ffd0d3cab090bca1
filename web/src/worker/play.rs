//! A simulation, one frame for each request.

use super::{Send, devices, results};
use crate::protocol::{Occasion, Reply};
use squall::Error;
use squall_runner::job::Job;
use squall_runner::offer::Offer;
use squall_runner::problem::{Problem, Remark};
use squall_runner::simulation::{Simulation, State};
use squall_runner::sources::Sources;
use squall_runner::wire::Named;
use std::cell::RefCell;

struct Playing {
    sources: Sources,
    device: Offer,
    simulation: Simulation,
}

thread_local!(static PLAYING: RefCell<Option<Playing>> = RefCell::default());

fn fail(problem: Problem, device: Offer, send: Send) {
    send(Reply::Failed(problem, Occasion { device: Some(device.label), size: None }));
    send(Reply::Done);
}

pub async fn start(job: Job, device: Offer, from: &State, send: Send<'_>) {
    match devices::open(&device.name).await.and_then(|opened| Simulation::start(&job, &opened, from)) {
        Ok((simulation, anew)) => {
            let anew: String = anew.iter().map(|name| format!(" `{name}` began anew, from its argument.")).collect();
            send(Reply::Status(format!("Playing on {}.{anew}", device.label)));
            PLAYING.set(Some(Playing { sources: job.sources, device, simulation }));
        }
        Err(error) if PLAYING.with_borrow(Option::is_some) => send(Reply::Refused(Problem::of(&error, &job.sources))),
        Err(error) => return fail(Problem::of(&error, &job.sources), device, send),
    }
    frame(send).await
}

pub async fn frame(send: Send<'_>) {
    let Some(mut playing) = PLAYING.take() else { return };
    match playing.advance().await {
        Ok((arrays, state)) => {
            let prints = Remark::all(playing.simulation.plan.prints());
            send(Reply::Frame(results(&playing.device.label, arrays, prints), state));
            PLAYING.set(Some(playing));
        }
        Err(error) => {
            if let Error::Device(_) = error {
                devices::forget_gpu();
            }
            fail(Problem::of(&error, &playing.sources), playing.device, send);
        }
    }
}

impl Playing {
    async fn advance(&mut self) -> Result<(Vec<Named>, State), Error> {
        let plan = &mut self.simulation.plan;
        if plan.device().is_lost() {
            plan.move_to_async(&devices::open(&self.device.name).await?).await?;
        }
        self.simulation.advance().await
    }
}
