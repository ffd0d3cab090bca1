//! The numbers in the document's data files, which follow it whenever a file or its part changes.

use super::{Desk, Formats, Vault, effect, part};
use leptos::prelude::*;
use squall_runner::document::Attachment;
use squall_runner::wire::{Array, File, Files};

struct Decoded {
    file: Attachment,
    array: Result<Array, String>,
}

#[derive(Clone, Copy)]
pub struct Data {
    pub files: Memo<Vec<Attachment>>,
    decoded: RwSignal<Vec<Decoded>>,
    is_catching_up: StoredValue<bool>,
    vault: Vault,
    formats: Formats,
}

impl Data {
    pub fn new(desk: Desk, vault: Vault, formats: Formats) -> Self {
        let files = part(move || desk.document.read().work.attachments().cloned().collect());
        let data =
            Self { files, decoded: RwSignal::default(), is_catching_up: StoredValue::new(false), vault, formats };
        effect(move || {
            files.with(|files| data.decoded.write().retain(|decoded| files.contains(&decoded.file)));
            if !std::mem::replace(&mut data.is_catching_up.write_value(), true) {
                wasm_bindgen_futures::spawn_local(data.catch_up());
            }
        });
        data
    }

    /// `None` while it is being read.
    pub fn array(self, file: &Attachment) -> Option<Result<Array, String>> {
        self.decoded.read().iter().find(|decoded| decoded.file == *file).map(|decoded| decoded.array.clone())
    }

    /// As `array`, for when waiting is no choice.
    pub fn read(self, file: &Attachment) -> Result<Array, String> {
        self.array(file).unwrap_or_else(|| Err(format!("{} is still being read.", file.name)))
    }

    pub fn unread(self) -> Vec<Attachment> {
        self.files.read().iter().filter(|file| self.array(file).is_none()).cloned().collect()
    }

    /// One file at a time, so that the parts typed meanwhile are skipped.
    async fn catch_up(self) {
        loop {
            let mut batch = untrack(|| self.unread());
            let Some(Attachment { id, name, .. }) = batch.first().cloned() else { break };
            batch.retain(|file| file.id == id);
            let arrays: Result<Vec<Result<Array, String>>, String> = match self.vault.contents(&id).await {
                Some(contents) => {
                    let parts = batch.iter().map(|file| file.part.clone()).collect();
                    self.formats
                        .ask(Files::Decode { file: File { name, contents: contents.to_vec().into() }, parts })
                        .await
                }
                None => Err(format!(
                    "{name} is not in this browser: it came with a link, or its saving did not finish. Load it again."
                )),
            };
            for (position, file) in batch.into_iter().enumerate() {
                let array = arrays.as_ref().map_err(String::clone).and_then(|arrays| arrays[position].clone());
                if self.files.read_untracked().contains(&file) {
                    self.decoded.write().push(Decoded { file, array });
                }
            }
        }
        self.is_catching_up.set_value(false);
    }
}
