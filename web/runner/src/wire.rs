//! Messages as bytes, between the page, its workers and the server.

use crate::job::Job;
use crate::offer::Offer;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use squall::{DType, Tensor};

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

/// A result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub array: Array,
}

impl Named {
    pub fn new(name: &str, tensor: Tensor) -> Self {
        Self { name: name.into(), array: Array(tensor) }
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
    /// Gives a `Result` with an `Array` for each part, of which an empty one is the whole file.
    Decode { file: File, parts: Vec<String> },
    /// Gives the names of an archive's tensors.
    Names(File),
    /// Gives a `Contents`, in the format that the name's ending picks.
    Encode(Named),
    /// Gives the `Contents` of a zip file.
    Project(Job),
    /// Gives an `Imported`. The model may keep its weights in some of the other files.
    Model { model: File, others: Vec<File> },
}

pub type Contents = serde_bytes::ByteBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub contents: Contents,
}

/// An ONNX model, as a kernel file.
#[derive(Serialize, Deserialize)]
pub struct Imported {
    pub source: String,
    pub inputs: Vec<ModelInput>,
    /// The parameters that take weights.
    pub weighted: Vec<String>,
    /// A `.safetensors` file with a tensor for each of those. It is what a draft keeps, since another version of Squall
    /// may lay out the model's own weights differently.
    pub weights: Contents,
    /// A hash of that.
    pub fingerprint: u64,
    /// The names of those of the other files that hold data, and no weights.
    pub data: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ModelInput {
    pub name: String,
    /// With `None` for an axis of any length.
    pub shape: Vec<Option<usize>>,
}
