//! The playground's file formats, ONNX importer and Cargo projects, apart so that a first visit need not wait for them.
#![cfg(target_arch = "wasm32")]

mod project;

use squall::files;
use squall_onnx::{Model, Parameter};
use squall_runner::wire::{Array, Contents, Files, Imported, decode, encode};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn answer(request: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(match decode(request).map_err(|error| JsError::new(&error.to_string()))? {
        Files::Decode { name, contents, part } => {
            encode(&files::decode(&name, &contents, part.as_deref()).map(Array).map_err(|error| error.to_string()))
        }
        Files::Names { name, contents } => encode(&files::names(&name, &contents).map_err(|error| error.to_string())),
        Files::Encode { name, array } => {
            encode(&files::encode(&name, &[("", &array.0)]).map(Contents::from).map_err(|error| error.to_string()))
        }
        Files::Model(contents) => encode(&import(&contents).map_err(|error| error.to_string())),
        Files::Project(job) => encode(&project::zip(&job).map(Contents::from).map_err(|error| error.to_string())),
    })
}

fn import(contents: &[u8]) -> Result<Imported, squall::Error> {
    let listing = Model::from_bytes(contents)?.listing()?;
    let mut imported = Imported { source: listing.source, ..Imported::default() };
    for (name, parameter) in listing.parameters {
        match parameter {
            Parameter::Input(shape) => drop(imported.shapes.insert(name, shape)),
            Parameter::Weights(tensor) => drop(imported.weights.insert(name, Array(tensor))),
        }
    }
    Ok(imported)
}
