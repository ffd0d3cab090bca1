//! Object files that LLVM has made, kept in this process and, if asked, on the disk. A bad entry is just a miss.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use xxhash_rust::xxh3::xxh3_128_with_seed;

const MOST_ENTRIES: usize = 4096;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();
static KNOWN: LazyLock<Mutex<HashMap<u128, Arc<[u8]>>>> = LazyLock::new(Mutex::default);

/// Keeps the machine code that the `cpu` device has LLVM make in a folder, for later runs of any program. Only the first
/// call counts. What is there gets run, so nobody else may be able to write to it.
pub fn cache_code_in(folder: impl Into<PathBuf>) {
    FOLDER.get_or_init(|| folder.into());
}

/// `key` is all that the object depends on.
pub fn object<E>(key: &str, compile: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<Arc<[u8]>, E> {
    let key = xxh3_128_with_seed(key.as_bytes(), 0);
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(object) = known().get(&key) {
        return Ok(object.clone());
    }
    let object: Arc<[u8]> = match FOLDER.get().and_then(|folder| read(folder, key)) {
        Some(object) => object.into(),
        None => compile().inspect(|object| _ = FOLDER.get().map(|folder| write(folder, key, object)))?.into(),
    };
    let mut known = known();
    if known.len() >= MOST_ENTRIES {
        known.clear();
    }
    Ok(known.entry(key).or_insert(object).clone())
}

fn path(folder: &Path, key: u128) -> PathBuf {
    folder.join(format!("{key:032x}.o"))
}

/// It covers the key, so that an entry under another's name fails too.
fn checksum(key: u128, object: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(object, key as u64).to_le_bytes()
}

fn read(folder: &Path, key: u128) -> Option<Vec<u8>> {
    let contents = std::fs::read(path(folder, key)).ok()?;
    let (sum, object) = contents.split_first_chunk()?;
    (*sum == checksum(key, object)).then(|| object.into())
}

fn write(folder: &Path, key: u128, object: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    // Listing the folder is slow, so only one new entry in many does it.
    if key.is_multiple_of(64) {
        let dated = |entry: std::fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        let mut entries: Vec<_> = std::fs::read_dir(folder)?.flatten().filter_map(dated).collect();
        entries.retain(|(_, path)| {
            path.extension() == Some("o".as_ref()) && path.file_stem().is_some_and(|stem| stem.len() == 32)
        });
        entries.sort();
        entries.iter().rev().skip(MOST_ENTRIES).for_each(|(_, path)| _ = std::fs::remove_file(path));
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&[&checksum(key, object), object].concat())?;
    draft.persist(path(folder, key)).map(drop).map_err(|error| error.error)
}
