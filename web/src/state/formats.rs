//! The worker that knows the formats of files.

use super::Notice;
use crate::bridge::{self, Channel, callback};
use crate::protocol::decode;
use futures_channel::oneshot;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use squall_runner::wire::{Contents, Files};
use std::collections::VecDeque;

type Answer = Result<Vec<u8>, String>;

#[derive(Clone, Copy)]
pub struct Formats {
    /// The worker answers in order.
    waiting: StoredValue<VecDeque<oneshot::Sender<Answer>>>,
    channel: StoredValue<Channel, LocalStorage>,
    notice: Notice,
}

impl Formats {
    pub fn new(notice: Notice) -> Self {
        let waiting = StoredValue::new(VecDeque::<oneshot::Sender<Answer>>::new());
        let on_reply =
            callback(move |reply: Vec<u8>| _ = waiting.write_value().pop_front().map(|own| own.send(Ok(reply))));
        let on_crash = callback(move |cause: String| {
            for own in waiting.write_value().drain(..) {
                own.send(Err(format!("the worker for files failed: {cause}"))).ok();
            }
        });
        Self {
            waiting,
            channel: StoredValue::new_local(bridge::create_channel("files.js", on_reply, on_crash)),
            notice,
        }
    }

    pub async fn ask<T: DeserializeOwned>(self, request: Files) -> Result<T, String> {
        let (sender, answer) = oneshot::channel();
        self.waiting.write_value().push_back(sender);
        self.channel.read_value().send(&request);
        drop(request);
        let reply = answer.await.map_err(|cancelled| cancelled.to_string())??;
        decode::<Result<T, String>>(&reply).map_err(|problem| problem.message)?
    }

    /// Saves what the request gives.
    pub fn download(self, name: String, request: Files) {
        wasm_bindgen_futures::spawn_local(async move {
            match self.ask::<Contents>(request).await {
                Ok(contents) => bridge::download(&name, contents.into_vec()),
                Err(message) => self.notice.set(Some(format!("{name} cannot be made: {message}"))),
            }
        });
    }
}
