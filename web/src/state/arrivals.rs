//! Files that are dropped or chosen together: a model or source files open first, and the rest then become arguments.

use super::{Page, effect};
use crate::bridge;
use leptos::prelude::*;
use squall_runner::arguments::Parameter;
use squall_runner::document::{Attachment, Document, Work, has_ending};
use squall_runner::sources::ROOT;
use squall_runner::wire::{File, Files, Imported, ModelInput};
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::{JsFuture, spawn_local};

const LARGEST_FILE: f64 = (256 << 20) as f64;

/// A data file.
struct Arrival {
    file: File,
    /// The names of an archive's tensors.
    tensors: Vec<String>,
}

/// Data that came together, and waits for the compiler to list the parameters.
struct Batch {
    arrivals: Vec<Arrival>,
    aimed_at: Option<String>,
    /// The desk's count for the document that it is meant for.
    opening: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Arrivals {
    being_read: RwSignal<u32>,
    waiting: RwSignal<Vec<Batch>>,
}

impl Arrivals {
    pub fn are_pending(self) -> bool {
        self.being_read.get() > 0 || !self.waiting.read().is_empty()
    }
}

pub fn listen(page: Page) {
    let Arrivals { being_read, waiting } = page.arrivals;
    let receive = move |files: Vec<web_sys::File>, aimed_at: Option<String>| {
        *being_read.write() += 1;
        spawn_local(async move {
            match take(page, files, aimed_at).await {
                Ok(batch) => waiting.write().push(batch),
                Err(message) => page.notice.set(Some(message)),
            }
            *being_read.write() -= 1;
        });
    };
    bridge::on_files(Closure::<dyn Fn(Vec<web_sys::File>, Option<String>)>::new(receive).into_js_value());
    effect(move || {
        if page.compiler.is_fresh.get() && !waiting.read().is_empty() {
            let batches = std::mem::take(&mut *waiting.write());
            untrack(|| batches.into_iter().for_each(|batch| hand_out(page, batch)));
        }
    });
}

async fn read(file: web_sys::File) -> Result<File, String> {
    let name = file.name();
    if file.size() > LARGEST_FILE {
        return Err(format!("{name} is over the page's limit of 256 MiB; use `squall run` for it."));
    }
    match JsFuture::from(file.array_buffer()).await {
        Ok(buffer) => Ok(File { name, contents: js_sys::Uint8Array::new(&buffer).to_vec().into() }),
        Err(error) => Err(format!("{name} cannot be read: {}", bridge::message(error))),
    }
}

async fn take(page: Page, chosen: Vec<web_sys::File>, mut aimed_at: Option<String>) -> Result<Batch, String> {
    let mut opening = page.desk.openings.get_untracked();
    aimed_at.take_if(|_| chosen.len() > 1);
    let mut files = Vec::new();
    for file in chosen {
        files.push(read(file).await?);
    }
    let mut with_ending = |ending| Vec::from_iter(files.extract_if(.., |file| has_ending(&file.name, &[ending])));
    let sources = with_ending(".rs");
    match (with_ending(".onnx").as_slice(), sources.is_empty()) {
        ([], true) => {}
        ([], false) => {
            take_sources(page, sources)?;
            opening = page.desk.openings.get_untracked();
        }
        ([model], true) => {
            let data = open_model(page, model.clone(), files.clone()).await?;
            files.retain(|file| data.contains(&file.name));
            opening = page.desk.openings.get_untracked();
        }
        _ => return Err("A model opens as a draft of its own, so load it without source files or other models.".into()),
    }
    let mut arrivals = Vec::new();
    for file in files {
        let is_archive = has_ending(&file.name, &[".npz", ".safetensors"]);
        let tensors = if is_archive { page.formats.ask(Files::Names(file.clone())).await? } else { Vec::new() };
        arrivals.push(Arrival { file, tensors });
    }
    Ok(Batch { arrivals, aimed_at, opening })
}

/// Gives the names of those of the other files that hold data.
async fn open_model(page: Page, model: File, others: Vec<File>) -> Result<Vec<String>, String> {
    let name = model.name.clone();
    let imported = page.formats.ask(Files::Model { model, others }).await;
    let Imported { source, inputs, weighted, weights, data } =
        imported.map_err(|message| format!("{name} cannot be opened: {message}"))?;
    if !page.may_leave() {
        return Err(format!("{name} was not opened."));
    }
    let mut document = Document::new(&name, &source);
    for ModelInput { name, shape } in inputs {
        document.work.argument(&name).shape = Some(shape);
    }
    let id = page.vault.add(weights.into_vec());
    for part in weighted {
        let file =
            Attachment { id: id.clone(), name: format!("{name}.safetensors"), part: part.clone(), is_weights: true };
        document.work.argument(&part).file = Some(file);
    }
    page.desk.open_new(document);
    Ok(data)
}

/// A file with an entry opens as a draft of its own, unless it is declared as a module.
fn take_sources(page: Page, files: Vec<File>) -> Result<(), String> {
    let mut texts = Vec::new();
    for File { name, contents } in files {
        let text =
            String::from_utf8(contents.into_vec()).map_err(|_| format!("{name} is not in UTF-8, as Rust is."))?;
        texts.push((name, text.trim_start_matches('\u{feff}').to_owned()));
    }
    let sources = move || page.desk.document.read_untracked().work.sources.clone();
    let is_declared = |name: &str| {
        sources().place_for(name).is_some()
            || texts.iter().any(|(_, text)| Document::new("", text).work.sources.place_for(name).is_some())
    };
    let has_entry = |text: &str| text.contains("#[kernel") || text.contains("#[graph");
    if let Some(position) = texts.iter().position(|(name, text)| name == ROOT || has_entry(text) && !is_declared(name))
    {
        let (name, text) = texts.remove(position);
        if !page.may_leave() {
            return Err(format!("{name} was not opened."));
        }
        page.desk.open_new(Document::new(&name, &text));
    }
    while !texts.is_empty() {
        // A module may declare the next one.
        let (name, text) =
            texts.remove(texts.iter().position(|(name, _)| sources().place_for(name).is_some()).unwrap_or(0));
        let path = sources().place_for(&name).unwrap_or_else(|| {
            page.notice.set(Some(format!("To use {name}, write `mod {};` in {ROOT}.", name.trim_end_matches(".rs"))));
            name
        });
        if sources().has(&path) {
            // Through the editor, so that Undo brings the old text back.
            page.show_file(&path);
            page.with_editor(|editor| editor.replace(0, usize::MAX, &text));
        } else {
            page.desk.edit(|work| work.sources.set(&path, &text));
        }
    }
    Ok(())
}

impl Arrival {
    fn is_named_for(&self, parameter: &Parameter) -> bool {
        let stem = self.file.name.rsplit_once('.').map_or("", |(stem, _)| stem);
        self.tensors.contains(&parameter.name) || stem.eq_ignore_ascii_case(&parameter.name)
    }

    fn attach(&self, id: &str, parameter: &Parameter, work: &mut Work) {
        let mut file =
            Attachment { id: id.into(), name: self.file.name.clone(), part: String::new(), is_weights: false };
        if self.tensors.contains(&parameter.name) {
            file.part = parameter.name.clone();
        } else if file.is_image() {
            file.part = parameter.usual_conversion().into();
        }
        work.argument(&parameter.name).file = Some(file);
    }
}

/// A file goes where it was aimed, or else to each parameter that it is named for, or else to the next free array.
fn hand_out(page: Page, Batch { arrivals, aimed_at, opening }: Batch) {
    let parameters = page.compiler.parameters.get();
    let work = page.desk.document.read().work.clone();
    let is_model = work.arguments.values().any(|argument| argument.shape.is_some());
    let is_free = |own: &&Parameter| {
        let is_input = !is_model || work.arguments.get(&own.name).is_some_and(|argument| argument.shape.is_some());
        own.is_array && is_input && !arrivals.iter().any(|arrival| arrival.is_named_for(own))
    };
    let free: Vec<_> = parameters.iter().filter(is_free).collect();
    let (outputs, inputs): (Vec<_>, Vec<_>) = free.into_iter().partition(|own| own.is_output);
    let mut free = inputs.into_iter().chain(outputs);
    let are_several = arrivals.len() > 1;
    let mut said = Vec::new();
    for mut arrival in arrivals {
        let name = arrival.file.name.clone();
        let is_aimed = parameters.iter().any(|own| aimed_at.as_ref() == Some(&own.name));
        let is_meant =
            |own: &&Parameter| if is_aimed { aimed_at.as_ref() == Some(&own.name) } else { arrival.is_named_for(own) };
        let mut meant: Vec<_> = parameters.iter().filter(is_meant).collect();
        if meant.is_empty() {
            meant.extend(free.next());
            said.extend(meant.iter().filter(|_| are_several).map(|own| format!("{name} went to `{}`.", own.name)));
        }
        if opening != page.desk.openings.get() {
            said.push(format!("{name} was not loaded, since other work was opened meanwhile."));
        } else if meant.is_empty() {
            said.push(format!("{name} was not loaded, since no array parameter is left to take it."));
        } else {
            let id = page.vault.add(std::mem::take(&mut arrival.file.contents).into_vec());
            page.desk.edit(|work| meant.iter().for_each(|parameter| arrival.attach(&id, parameter, work)));
        }
    }
    if !said.is_empty() {
        page.notice.set(Some(said.join(" ")));
    }
}
