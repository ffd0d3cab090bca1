//! The drafts in the browser's storage. It is written to at once, so a key pressed just before the page closes is kept.

use super::storage::{Storage, new_id};
use squall_runner::document::Document;

const PREFIX: &str = "work/";

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub key: String,
    pub title: String,
}

/// What is under a key.
pub enum Stored {
    Nothing,
    Draft(Box<Document>),
    /// Such as a newer version's. It is left as it is.
    Unreadable,
}

pub fn new_key() -> String {
    format!("{PREFIX}{}", new_id())
}

/// Oldest first.
fn keys() -> impl Iterator<Item = String> {
    let mut keys = Storage::Lasting.keys();
    keys.sort();
    keys.into_iter().filter(|key| key.starts_with(PREFIX))
}

pub fn read(key: &str) -> Stored {
    match Storage::Lasting.get(key).map(|json| Document::from_json(json.as_bytes())) {
        None => Stored::Nothing,
        Some(Ok(document)) => Stored::Draft(document.into()),
        Some(Err(_)) => Stored::Unreadable,
    }
}

pub fn list() -> Vec<Listed> {
    let listed = |key: String| match read(&key) {
        Stored::Draft(document) => Some(Listed { key, title: document.title }),
        _ => None,
    };
    keys().filter_map(listed).collect()
}

/// The key of the draft that a link was made of, if that has not changed since.
pub fn find(linked: &Document) -> Option<String> {
    keys().find(|key| matches!(read(key), Stored::Draft(draft) if draft.is_version(linked)))
}

/// It searches their text, so that a draft which cannot be read keeps its files too.
pub fn any_uses(file_id: &str) -> bool {
    keys().any(|key| Storage::Lasting.get(&key).is_some_and(|json| json.contains(file_id)))
}

/// One that no draft has.
pub fn numbered_title(title: &str) -> String {
    let taken = list();
    let stem = title.split(", draft ").next().unwrap_or_default();
    let mut titles = (1..).map(|number| format!("{stem}, draft {number}"));
    titles.find(|title| taken.iter().all(|draft| draft.title != *title)).unwrap_or_default()
}
