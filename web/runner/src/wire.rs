//! Messages as bytes, between the page, its workers and the server.

use crate::job::{Job, Offer};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use squall::{DType, Tensor};
use std::collections::BTreeMap;

/// Of a request to the server.
pub const LARGEST_REQUEST: usize = 64 << 20;

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("the messages are plain data")
}

pub fn decode<T: for<'b> Deserialize<'b>>(bytes: &[u8]) -> Result<T, postcard::Error> {
    postcard::from_bytes(bytes)
}

#[derive(Clone, Debug)]
pub struct Array(pub Tensor);

impl Serialize for Array {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0.dtype().to_string(), &self.0.shape()[..], serde_bytes::Bytes::new(self.0.bytes())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, shape, bytes) = <(&str, Vec<usize>, &[u8])>::deserialize(deserializer)?;
        let dtype = DType::ALL
            .iter()
            .find(|dtype| dtype.to_string() == name)
            .ok_or_else(|| D::Error::custom("no such type"))?;
        Tensor::from_bytes(*dtype, &shape, bytes).map(Self).map_err(D::Error::custom)
    }
}

/// For the server.
#[derive(Serialize, Deserialize)]
pub enum Native {
    /// The reply is a `Vec<Offer>`.
    Offers,
    /// The reply is a `Measured`.
    Measure(Box<Job>, Offer),
}

/// For the module of file formats, which is fetched only when needed. Each reply is a `Result` with a `String` error.
#[derive(Serialize, Deserialize)]
pub enum Files {
    /// Gives an `Array`.
    Decode {
        name: String,
        #[serde(with = "serde_bytes")]
        contents: Vec<u8>,
        part: Option<String>,
    },
    /// Gives the names of an archive's tensors.
    Names { name: String, contents: Contents },
    /// Gives a `Contents`.
    Encode { name: String, array: Array },
    /// Gives the `Contents` of a zip file.
    Project(Job),
    /// Gives an `Imported`.
    Model(Contents),
}

pub type Contents = serde_bytes::ByteBuf;

/// An ONNX model, as a kernel file.
#[derive(Default, Serialize, Deserialize)]
pub struct Imported {
    pub source: String,
    pub weights: BTreeMap<String, Array>,
    /// Of its inputs, with `None` for an axis of any length.
    pub shapes: BTreeMap<String, Vec<Option<usize>>>,
}
