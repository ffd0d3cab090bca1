//! Files that are dropped or chosen together: a model or source files open first, and the rest then become arguments.

use super::{Page, effect, storage};
use crate::bridge;
use leptos::prelude::*;
use squall_runner::arguments::Parameter;
use squall_runner::document::{Attachment, Document, has_ending};
use squall_runner::handout::{Arrival, destinations};
use squall_runner::sources::{ROOT, Sources};
use squall_runner::wire::{File, Files, Imported, ModelInput};
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::{JsFuture, spawn_local};

const LARGEST_FILE: f64 = (256 << 20) as f64;

/// Data that came together, and waits for the compiler to list the parameters.
struct Batch {
    arrivals: Vec<Arrival>,
    /// For each of those.
    contents: Vec<Vec<u8>>,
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
    let mut batch = Batch { arrivals: Vec::new(), contents: Vec::new(), aimed_at, opening };
    for file in files {
        let is_archive = has_ending(&file.name, &[".npz", ".safetensors"]);
        let tensors = if is_archive { page.formats.ask(Files::Names(file.clone())).await? } else { Vec::new() };
        batch.arrivals.push(Arrival { name: file.name, tensors });
        batch.contents.push(file.contents.into_vec());
    }
    Ok(batch)
}

/// Gives the names of those of the other files that hold data.
async fn open_model(page: Page, model: File, others: Vec<File>) -> Result<Vec<String>, String> {
    let name = model.name.clone();
    let imported = page.formats.ask(Files::Model { model, others }).await;
    let Imported { source, inputs, weighted, weights, fingerprint, data } =
        imported.map_err(|message| format!("{name} cannot be opened: {message}"))?;
    let id = format!("{fingerprint:016x}-{}", storage::new_id());
    let are_these = |file: &Attachment| file.is_weights && file.id.split('-').next() == id.split('-').next();
    let lacks_them = |file: &Attachment| are_these(file) && matches!(page.data.array(file), Some(Err(_)));
    // A link holds a model's source, which may have been edited, and not its weights.
    if untrack(|| page.data.files.read().iter().any(lacks_them)) {
        page.vault.add(id.clone(), weights.into_vec());
        page.desk.edit(|work| {
            let files = work.arguments.values_mut().filter_map(|argument| argument.file.as_mut());
            files.filter(|file| are_these(file)).for_each(|file| file.id = id.clone());
        });
        return Ok(data);
    }
    if !page.may_leave() {
        return Err(format!("{name} was not opened."));
    }
    let mut document = Document::new(&name, &source);
    for ModelInput { name, shape } in inputs {
        document.work.argument(&name).shape = Some(shape);
    }
    page.vault.add(id.clone(), weights.into_vec());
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
            || texts.iter().any(|(_, text)| Sources::new(text).place_for(name).is_some())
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

fn hand_out(page: Page, Batch { arrivals, contents, aimed_at, opening }: Batch) {
    let parameters = page.compiler.parameters.get();
    let work = page.desk.document.read().work.clone();
    let obstacle = match page.compiler.compiled.read().is_some() {
        _ if opening != page.desk.openings.get() => Some("other work was opened meanwhile"),
        false => Some("the source does not compile yet"),
        true => None,
    };
    let destinations = destinations(&arrivals, aimed_at.as_deref(), &parameters, &work);
    let mut said = Vec::new();
    for ((arrival, contents), destination) in arrivals.iter().zip(contents).zip(destinations) {
        let name = &arrival.name;
        let Some((Parameter { name: first, .. }, _)) = destination.parameters.first().filter(|_| obstacle.is_none())
        else {
            let reason = obstacle.unwrap_or("no array parameter is left to take it");
            said.push(format!("{name} was not loaded, since {reason}."));
            continue;
        };
        if destination.is_guessed {
            let replaced = work.file_for(first).map(|old| format!(", in the place of {}", old.name));
            said.push(format!("{name} went to `{first}`{}.", replaced.unwrap_or_default()));
        }
        let left_over = arrival.left_over(&destination);
        if !left_over.is_empty() && aimed_at.is_none() {
            said.push(format!("No parameter took `{}` of {name}.", left_over.join("`, `")));
        }
        let id = storage::new_id();
        page.vault.add(id.clone(), contents);
        page.desk.edit(|work| arrival.attach(&id, &destination, &parameters, work));
    }
    if !said.is_empty() {
        page.notice.set(Some(said.join(" ")));
    }
}
