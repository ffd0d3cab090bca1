//! The browser's devices, and the server's.

use super::Send;
use crate::bridge;
use crate::protocol::{DEVICES, Reply, decode};
use serde::de::DeserializeOwned;
use squall::{Device, Error};
use squall_runner::job::Job;
use squall_runner::measured::Measured;
use squall_runner::offer::Offer;
use squall_runner::problem::Problem;
use squall_runner::wire::{LARGEST_REQUEST, Native, encode};
use std::cell::RefCell;

thread_local!(static GPU: RefCell<Option<Device>> = RefCell::default());

pub async fn open(name: &str) -> Result<Device, Error> {
    if name != "webgpu" {
        return Device::open_async(name).await;
    }
    let device = match GPU.with_borrow(Clone::clone).filter(|device| !device.is_lost()) {
        Some(device) => device,
        None => Device::open_async(name).await?,
    };
    GPU.set(Some(device.clone()));
    Ok(device)
}

/// The next to open it gets a new one.
pub fn forget_gpu() {
    GPU.take();
}

async fn ask_server<T: DeserializeOwned>(token: &str, request: &Native) -> Result<T, Problem> {
    let request = Some(encode(request)).filter(|request| request.len() <= LARGEST_REQUEST).ok_or_else(|| {
        Problem::plain(
            "A native device takes at most 64 MiB of your own data from the page. For more, use `squall bench`.",
        )
    })?;
    let reply = bridge::call_server(token, request).await;
    let failed = |error| Problem::plain(bridge::message(error));
    decode(&reply.map_err(failed)?.to_vec())
}

pub async fn offer(token: Option<&str>, send: Send<'_>) {
    for (name, label) in DEVICES {
        send(Reply::Offers(vec![Offer::new(name, label, false, &open(name).await)]));
    }
    if let Some(token) = token {
        send(
            ask_server(token, &Native::Offers)
                .await
                .map_or_else(|problem| Reply::Notice(problem.message), Reply::Offers),
        );
    }
}

/// Also brings the offer up to date, since a browser's GPU may come and go.
pub async fn measure(job: &Job, offer: &mut Offer, token: Option<&str>) -> Measured {
    if offer.is_native {
        let request = Native::Measure(job.clone().into(), offer.clone());
        let failed = |problem| Measured { failure: Some(problem), device_failed: true, ..Measured::default() };
        return ask_server(token.unwrap_or_default(), &request).await.unwrap_or_else(failed);
    }
    let device = open(&offer.name).await;
    *offer = Offer::new(&offer.name, &offer.label, false, &device);
    // The job is not run again, since it may be what crashed the GPU, and a browser blocks a page that keeps doing so.
    let measured = job.measure(device).await;
    if measured.device_failed {
        forget_gpu();
    }
    measured
}
