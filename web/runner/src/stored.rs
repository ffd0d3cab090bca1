//! A document as a draft and as a share link. Those of every release must open in every later one.

use crate::document::{Document, Value};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FORMAT: u32 = 2;
/// Of the JSON in a link.
const LARGEST_LINKED: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Stored<D> {
    format: u32,
    document: D,
}

/// It had one source file, and no data.
#[derive(Deserialize)]
struct FirstFormat {
    title: String,
    source: String,
    entry: Option<String>,
    inputs: BTreeMap<String, String>,
    devices: Vec<String>,
}

impl From<FirstFormat> for Document {
    fn from(FirstFormat { title, source, entry, inputs, devices }: FirstFormat) -> Self {
        let mut document = Self { devices, ..Self::new(&title, &source) };
        document.work.entry = entry;
        for (parameter, text) in inputs {
            document.work.argument(&parameter).values = vec![Value { text, replaces: None }];
        }
        document
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum StoredError {
    #[error("it is damaged, or was cut short on its way")]
    Damaged,
    #[error("it comes from a newer version of Squall")]
    Newer,
    #[error("a link holds at most 1 MiB")]
    TooLarge,
}

impl Document {
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Stored { format: FORMAT, document: self }).expect("a document is plain data")
    }

    pub fn from_json(json: &[u8]) -> Result<Self, StoredError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let document = match serde_json::from_slice(json) {
            Ok(Version { format: 1 }) => serde_json::from_slice::<FirstFormat>(json).map(Self::from),
            Ok(Version { format: FORMAT }) => serde_json::from_slice(json).map(|Stored { document, .. }| document),
            Ok(Version { format }) if format > FORMAT => return Err(StoredError::Newer),
            _ => return Err(StoredError::Damaged),
        };
        document.map_err(|_| StoredError::Damaged)
    }

    /// What follows the `#` of a share link.
    pub fn to_fragment(&self) -> Result<String, StoredError> {
        let json = Some(self.to_json()).filter(|json| json.len() <= LARGEST_LINKED).ok_or(StoredError::TooLarge)?;
        Ok(format!("work={}", URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(json.as_bytes(), 9))))
    }

    /// `None` if the fragment is not a share link's.
    pub fn from_fragment(fragment: &str) -> Option<Result<Self, StoredError>> {
        let unpack = |text: &str| {
            let packed = URL_SAFE_NO_PAD.decode(text).map_err(|_| StoredError::Damaged)?;
            Self::from_json(&decompress_to_vec_zlib_with_limit(&packed, LARGEST_LINKED).map_err(|error| {
                match error.status {
                    TINFLStatus::HasMoreOutput => StoredError::TooLarge,
                    _ => StoredError::Damaged,
                }
            })?)
        };
        fragment.strip_prefix("work=").map(unpack)
    }
}
