//! Files that come in as arguments and go out as downloads, through the worker that knows their formats.

use super::{Desk, Notice};
use crate::bridge::{self, Channel, callback};
use crate::protocol::decode;
use leptos::prelude::*;
use squall_runner::analysis::Parameter;
use squall_runner::job::Job;
use squall_runner::wire::{Array, Contents, Files, Imported};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use wasm_bindgen_futures::{JsFuture, spawn_local};

const LARGEST_FILE: f64 = (256 << 20) as f64;

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    /// Columns, an archive's array, or an image's conversion.
    pub part: String,
    /// `None` while it is being read.
    pub array: Option<Result<Array, String>>,
    contents: Arc<[u8]>,
    /// Tells its answer from that for a file or a part that it replaced.
    ticket: u32,
}

impl Upload {
    /// A model's weights do not.
    pub fn has_parts(&self) -> bool {
        !self.contents.is_empty()
    }
}

/// The worker answers in order.
enum Awaited {
    Array { ticket: u32 },
    Names { archive: Upload, parameters: Vec<Parameter> },
    Download { name: String },
    Model { name: String },
}

#[derive(Clone, Copy)]
pub struct Data {
    /// By parameter.
    pub uploads: RwSignal<BTreeMap<String, Upload>>,
    /// Counts the changes of the arrays.
    pub version: RwSignal<u32>,
    /// Those that a model's inputs must have, with `None` for an axis of any length.
    shapes: StoredValue<BTreeMap<String, Vec<Option<usize>>>>,
    /// A model's, with its file's name, until its source is open.
    arriving: StoredValue<(String, Imported)>,
    desk: Desk,
    tickets: StoredValue<u32>,
    awaited: StoredValue<VecDeque<Awaited>>,
    channel: StoredValue<Option<Channel>, LocalStorage>,
    notice: Notice,
}

/// A colour picture given to a flat array would pass as one three times as wide.
fn usual_part(file: &str, parameter: &Parameter) -> &'static str {
    match parameter.type_name.split_once("; ") {
        _ if ![".png", ".jpg", ".jpeg"].iter().any(|ending| file.to_lowercase().ends_with(ending)) => "",
        Some((_, "3]]")) => "rgb",
        Some((_, "4]]")) => "rgba",
        _ => "grey",
    }
}

impl Data {
    pub fn new(desk: Desk, notice: Notice) -> Self {
        let data = Self {
            uploads: RwSignal::default(),
            version: RwSignal::new(0),
            shapes: StoredValue::default(),
            arriving: StoredValue::default(),
            desk,
            tickets: StoredValue::new(0),
            awaited: StoredValue::default(),
            channel: StoredValue::new_local(None),
            notice,
        };
        let on_crash = callback(move |cause: String| {
            while !data.awaited.read_value().is_empty() {
                data.receive(Err(format!("the worker for files failed: {cause}")));
            }
        });
        let on_reply = callback(move |reply: Vec<u8>| data.receive(Ok(reply)));
        data.channel.set_value(Some(bridge::create_channel("files.js", on_reply, on_crash)));
        data
    }

    fn ask(self, request: &Files, awaited: Awaited) {
        self.awaited.write_value().push_back(awaited);
        self.channel.read_value().iter().for_each(|channel| channel.send(request));
    }

    fn receive(self, reply: Result<Vec<u8>, String>) {
        fn open<T: serde::de::DeserializeOwned>(reply: Result<Vec<u8>, String>) -> Result<T, String> {
            decode::<Result<T, String>>(&reply?).map_err(|problem| problem.message)?
        }
        let awaited = self.awaited.write_value().pop_front();
        match awaited {
            Some(Awaited::Array { ticket }) => self.change(|uploads| {
                if let Some((parameter, upload)) = uploads.iter_mut().find(|(_, upload)| upload.ticket == ticket) {
                    upload.array = Some(open(reply).and_then(|array| self.fitted(parameter, array)));
                }
            }),
            Some(Awaited::Names { archive, parameters }) => match open::<Vec<String>>(reply) {
                Ok(names) => self.spread(archive, &names, parameters),
                Err(message) => self.notice.set(Some(message)),
            },
            Some(Awaited::Model { name }) => match open::<Imported>(reply) {
                Ok(imported) => {
                    self.desk.open_model(name.clone(), imported.source.clone());
                    self.arriving.set_value((name, imported));
                }
                Err(message) => self.notice.set(Some(format!("{name} cannot be opened: {message}"))),
            },
            Some(Awaited::Download { name }) => match open::<Contents>(reply) {
                Ok(contents) => bridge::download(&name, contents.into_vec()),
                Err(message) => self.notice.set(Some(message)),
            },
            None => {}
        }
    }

    fn change(self, change: impl FnOnce(&mut BTreeMap<String, Upload>)) {
        self.uploads.update(change);
        *self.version.write() += 1;
    }

    /// The same numbers with their axes in another order would run, and give nonsense.
    fn fitted(self, parameter: &str, array: Array) -> Result<Array, String> {
        let Some(wanted) = self.shapes.read_value().get(parameter).cloned() else { return Ok(array) };
        let given = array.0.shape().to_vec();
        let least: Vec<_> = wanted.iter().map(|length| length.unwrap_or(1)).collect();
        let long_axes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|length| *length != 1));
        // A file may lack axes of length 1, such as that of a batch of one.
        let shape = match wanted.len().checked_sub(given.len()) {
            Some(0) => given.clone(),
            _ if long_axes(&given) == long_axes(&least) => least,
            lacking => [vec![1; lacking.unwrap_or(0)], given.clone()].concat(),
        };
        let fits = |(wanted, length): (&Option<usize>, &usize)| wanted.is_none_or(|wanted| wanted == *length);
        if shape.len() == wanted.len() && wanted.iter().zip(&shape).all(fits) {
            return array.0.reshape(&shape).map(Array).map_err(|error| error.to_string());
        }
        let wanted: Vec<_> =
            wanted.iter().map(|length| length.map_or("any".into(), |length| length.to_string())).collect();
        Err(format!("the model takes the shape [{}] here, and the file has {given:?}", wanted.join(", ")))
    }

    /// An archive fills each parameter that it has a tensor for. One with no such name is for the first array.
    fn spread(self, archive: Upload, names: &[String], parameters: Vec<Parameter>) {
        let (named, others): (Vec<_>, Vec<_>) =
            parameters.into_iter().partition(|parameter| names.contains(&parameter.name));
        if let Some(first) = others.into_iter().find(Parameter::is_array).filter(|_| named.is_empty()) {
            self.read(first.name, archive.clone());
        }
        named.into_iter().for_each(|parameter| {
            self.read(parameter.name.clone(), Upload { part: parameter.name, ..archive.clone() })
        });
    }

    /// A model opens; any other file is an argument, of one of these parameters.
    pub fn take(self, parameters: Vec<Parameter>, file: web_sys::File) {
        let name = file.name();
        if file.size() > LARGEST_FILE {
            return self
                .notice
                .set(Some(format!("{name} is over the page's limit of 256 MiB; use `squall run` for it.")));
        }
        spawn_local(async move {
            let contents =
                JsFuture::from(file.array_buffer()).await.map(|buffer| js_sys::Uint8Array::new(&buffer).to_vec());
            let is_archive = [".npz", ".safetensors"].iter().any(|ending| name.to_lowercase().ends_with(ending));
            let parameter = parameters.iter().find(|parameter| parameter.is_array() || parameters.len() == 1).cloned();
            match (contents, parameter) {
                (Err(error), _) => self.notice.set(Some(format!("{name} cannot be read: {}", bridge::message(error)))),
                (Ok(contents), _) if name.to_lowercase().ends_with(".onnx") => {
                    self.ask(&Files::Model(contents.into()), Awaited::Model { name })
                }
                (Ok(contents), Some(_)) if is_archive => {
                    let request = Files::Names { name: name.clone(), contents: contents.clone().into() };
                    let archive =
                        Upload { name, part: String::new(), array: None, contents: contents.into(), ticket: 0 };
                    self.ask(&request, Awaited::Names { archive, parameters })
                }
                (Ok(contents), Some(parameter)) => {
                    let part = usual_part(&name, &parameter).into();
                    self.read(parameter.name, Upload { name, part, array: None, contents: contents.into(), ticket: 0 });
                }
                (Ok(_), None) => self.notice.set(Some(format!("There is no array parameter to take {name}."))),
            }
        });
    }

    pub fn choose_part(self, parameter: String, part: String) {
        let upload = self.uploads.read_untracked().get(&parameter).cloned();
        if let Some(upload) = upload {
            self.read(parameter, Upload { part, ..upload })
        }
    }

    fn read(self, parameter: String, upload: Upload) {
        *self.tickets.write_value() += 1;
        let ticket = self.tickets.get_value();
        let part = Some(upload.part.trim().to_owned()).filter(|part| !part.is_empty());
        self.ask(
            &Files::Decode { name: upload.name.clone(), contents: upload.contents.to_vec(), part },
            Awaited::Array { ticket },
        );
        self.uploads.write().insert(parameter, Upload { array: None, ticket, ..upload });
    }

    pub fn remove(self, parameter: &str) {
        self.change(|uploads| _ = uploads.remove(parameter));
    }

    /// For work that has just been opened.
    pub fn reset(self) {
        let (name, Imported { weights, shapes, .. }) = std::mem::take(&mut *self.arriving.write_value());
        let upload = |array| Upload {
            name: name.clone(),
            part: String::new(),
            array: Some(Ok(array)),
            contents: Arc::default(),
            ticket: 0,
        };
        self.shapes.set_value(shapes);
        self.change(|uploads| {
            *uploads = weights.into_iter().map(|(parameter, array)| (parameter, upload(array))).collect()
        });
    }

    pub fn arrays(self) -> BTreeMap<String, Array> {
        let uploads = self.uploads.read_untracked();
        uploads.iter().filter_map(|(name, upload)| Some((name.clone(), upload.array.clone()?.ok()?))).collect()
    }

    /// Why a run now would not use a file that the page shows for one of these.
    pub fn obstacle(self, parameters: &[Parameter]) -> Option<String> {
        let uploads = self.uploads.read_untracked();
        parameters.iter().filter_map(|parameter| uploads.get(&parameter.name)).find_map(|upload| match &upload.array {
            None => Some(format!("{} is still being read.", upload.name)),
            Some(array) => {
                array.as_ref().err().map(|_| format!("{} could not be read; replace or remove it.", upload.name))
            }
        })
    }

    /// The name's ending picks the format.
    pub fn download(self, name: String, array: Array) {
        self.ask(&Files::Encode { name: name.clone(), array }, Awaited::Download { name });
    }

    pub fn export(self, job: Job) {
        self.ask(&Files::Project(job), Awaited::Download { name: "kernel.zip".into() });
    }
}
