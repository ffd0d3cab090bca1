//! The playground's file formats, ONNX importer and Cargo projects, apart so that a first visit need not wait for them.
#![cfg(target_arch = "wasm32")]

mod project;

use squall::{Error, files};
use squall_onnx::{Model, Parameter};
use squall_runner::wire::{Array, Contents, File, Files, Imported, ModelInput, Named, decode, encode};
use wasm_bindgen::prelude::*;

fn said<T>(outcome: Result<T, impl ToString>) -> Result<T, String> {
    outcome.map_err(|error| error.to_string())
}

#[wasm_bindgen]
pub fn answer(request: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(match decode(request).map_err(|error| JsError::new(&error.to_string()))? {
        Files::Decode { file: File { name, contents }, parts } => {
            let part =
                |part: &String| files::decode(&name, &contents, Some(part.trim()).filter(|part| !part.is_empty()));
            encode(&Ok::<Vec<_>, String>(parts.iter().map(|own| said(part(own).map(Array))).collect()))
        }
        Files::Names(File { name, contents }) => encode(&said(files::names(&name, &contents))),
        Files::Encode(Named { name, array }) => {
            encode(&said(files::encode(&name, &[("", &array.0)]).map(Contents::from)))
        }
        Files::Model { model, others } => encode(&said(import(&model, others))),
        Files::Project(job) => encode(&said(project::zip(&job).map(Contents::from))),
    })
}

fn import(model: &File, others: Vec<File>) -> Result<Imported, Error> {
    let data = others.iter().map(|file| file.name.clone()).filter(|name| files::is_known(name)).collect();
    let companions = others.into_iter().map(|file| (file.name, file.contents.into_vec())).collect();
    let listing = Model::from_files(&model.contents, companions)?.listing()?;
    let mut inputs = Vec::new();
    let mut weights = Vec::new();
    for (name, parameter) in &listing.parameters {
        match parameter {
            Parameter::Input(shape) => inputs.push(ModelInput { name: name.clone(), shape: shape.clone() }),
            Parameter::Weights(tensor) => weights.push((name.as_str(), tensor)),
        }
    }
    let archive = files::encode("weights.safetensors", &weights)?;
    Ok(Imported {
        fingerprint: xxhash_rust::xxh3::xxh3_64(&archive),
        inputs,
        data,
        weighted: weights.iter().map(|(name, _)| name.to_string()).collect(),
        weights: archive.into(),
        source: listing.source,
    })
}
