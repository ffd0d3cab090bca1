//! Compiles and runs, away from the page's thread.

mod contest;
mod devices;
mod play;

use crate::bridge;
use crate::protocol::{Contest, Reply, Request, Results, decode};
use js_sys::{Function, Uint8Array};
use squall_runner::analysis::Analyser;
use squall_runner::job::Job;
use squall_runner::output::Output;
use squall_runner::problem::Remark;
use squall_runner::samples;
use squall_runner::wire::{Named, encode};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

type Send<'s> = &'s dyn Fn(Reply);

thread_local!(static ANALYSER: RefCell<Analyser> = RefCell::default());

#[wasm_bindgen]
pub async fn work(request: Vec<u8>, reply: Function) {
    let send = &|message: Reply| _ = reply.call1(&JsValue::NULL, &Uint8Array::from(&encode(&message)[..]));
    let request = decode(&request).expect("both ends are one module");
    if let Request::Run(Contest { job, .. }) | Request::Sweep(Contest { job, .. }, _) | Request::Play { job, .. } =
        &request
    {
        fetch_samples(job).await;
    }
    match request {
        Request::Analyse(question) => {
            send(Reply::Analysis(ANALYSER.with_borrow_mut(|analyser| analyser.answer(&question))))
        }
        Request::Notes => send(Reply::Notes(ANALYSER.with_borrow(Analyser::notes))),
        Request::Rehearse(question) => {
            Analyser::default().answer(&question);
            send(Reply::Rehearsed)
        }
        Request::Glossary => send(Reply::Glossary(glossary())),
        Request::Offers { token } => devices::offer(token.as_deref(), send).await,
        Request::Run(contest) => contest::run(contest, send).await,
        Request::Sweep(contest, sizes) => contest::sweep(contest, sizes, send).await,
        Request::Play { job, device, from } => play::start(job, device, &from, send).await,
        Request::Frame => play::frame(send).await,
    }
}

/// One that cannot be fetched is reported when it is read.
async fn fetch_samples(job: &Job) {
    for name in samples::missing(job) {
        if let Ok(contents) = bridge::fetch_sample(name).await {
            samples::keep(name, contents.to_vec());
        }
    }
}

/// As `Term` of `ts/glossary.ts`.
#[derive(serde::Serialize)]
struct Term<'t> {
    name: &'t str,
    signature: &'t str,
    doc: &'t str,
    is_member: bool,
}

fn glossary() -> String {
    let terms = squall::glossary();
    let terms = terms.iter().map(|own| Term {
        name: &own.name,
        signature: &own.signature,
        doc: &own.doc,
        is_member: own.is_member,
    });
    bridge::json(&terms.collect::<Vec<_>>())
}

fn results(device: &str, arrays: Vec<Named>, prints: Vec<Remark>) -> Results {
    Results {
        device: device.into(),
        outputs: arrays.into_iter().map(|array| Output::new(array).into()).collect(),
        prints,
    }
}
