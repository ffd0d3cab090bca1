//! Kernel files, their entries, and models.

use crate::errors::{Outcome, diagnostics, refuse};
use crate::tensors::Tensor;
use pyo3::prelude::*;
use serde_json::{Value, json};
use squall::{ElementType, Inputs, Item, KernelFile, Target};
use std::collections::HashMap;
use std::path::PathBuf;

#[pyclass(frozen, module = "squall._native")]
pub struct File(KernelFile);

#[pymethods]
impl File {
    #[new]
    fn new(
        name: &str,
        text: &str,
        constants: HashMap<String, String>,
        modules: Vec<(String, String)>,
    ) -> Outcome<Self> {
        let file = modules.iter().fold(KernelFile::new(name, text), |file, (path, text)| file.with_module(path, text));
        Ok(Self(constants.iter().try_fold(file, |file, (name, value)| file.with_const(name, value))?))
    }

    /// The paths and the texts of the modules that a file on the disk declares.
    #[staticmethod]
    fn modules(path: PathBuf) -> Outcome<Vec<(String, String)>> {
        Ok(KernelFile::load(path)?.modules().map(|(path, text)| (path.into(), text.into())).collect())
    }

    /// Gives the warnings.
    fn check(&self, py: Python) -> Outcome<Vec<Py<PyAny>>> {
        let all = py.detach(|| self.0.check());
        if all.iter().any(|diagnostic| !diagnostic.is_warning()) {
            return Err(squall::Error::Compile(all).into());
        }
        Ok(diagnostics(py, &all)?)
    }

    fn entries(&self) -> Outcome<Vec<String>> {
        Ok(self.0.entries()?)
    }

    fn entry(&self, name: &str) -> Outcome<Entry> {
        Ok(Entry(self.0.entry(name)?))
    }
}

#[pyclass(frozen, module = "squall._native")]
pub struct Entry(pub squall::Kernel);

/// A type's name and a shape; in place of the name, a struct of several types has its size and its fields.
fn describe(element: &ElementType) -> Value {
    let item = match &element.item {
        Item::Number(dtype) => json!(dtype.to_string()),
        Item::Record { size, fields } => {
            let fields: Vec<_> =
                fields.iter().map(|field| json!([field.offset, describe(&field.element_type)])).collect();
            json!({"size": size, "fields": fields})
        }
    };
    json!([item, element.shape])
}

#[pymethods]
impl Entry {
    /// As JSON.
    fn parameters(&self) -> String {
        let row = |param: squall::Parameter| {
            json!([param.name(), param.type_name(), param.default_input(), describe(&param.element_type())])
        };
        Value::from_iter(self.0.parameters().map(row)).to_string()
    }

    /// The tensors of an archive that have the names of its parameters.
    fn archived(&self, path: PathBuf) -> Outcome<Vec<(String, Tensor)>> {
        let names: Vec<_> = self.0.parameters().map(|param| param.name()).collect();
        Ok(squall::files::load_named(path, &names)?.into_iter().map(|(name, tensor)| (name, Tensor(tensor))).collect())
    }

    /// How many values it returns, and whether as a tuple.
    fn returns(&self) -> (usize, bool) {
        (self.0.return_count(), self.0.returns_tuple())
    }

    fn gradient(&self, by: Vec<String>) -> Outcome<Self> {
        Ok(Self(self.0.gradient(&by)?))
    }

    fn tangent(&self, by: Vec<String>) -> Outcome<Self> {
        Ok(Self(self.0.tangent(&by)?))
    }

    fn emit(&self, py: Python, target: &str) -> Outcome<String> {
        let target = match target {
            "wgsl" => Target::Wgsl,
            "ptx" => Target::Ptx,
            "wasm" => Target::Wasm,
            "ir" => Target::Ir,
            "schedule" => Target::Schedule,
            _ => {
                return Err(refuse(format!(
                    "there is no target `{target}`; there are wgsl, ptx, wasm, ir and schedule"
                )));
            }
        };
        Ok(py.detach(|| self.0.emit(target))?)
    }

    /// A tensor for each parameter: the one given, converted; its stand-in; or else its `#[input]`.
    fn resolve(
        &self,
        given: HashMap<String, Py<Tensor>>,
        stand_ins: HashMap<String, Py<Tensor>>,
    ) -> Outcome<Vec<Tensor>> {
        let mut inputs = Inputs::new();
        inputs.files(|path| squall::files::load(path, None));
        given.iter().for_each(|(name, tensor)| _ = inputs.tensor(name, tensor.get().0.clone()));
        stand_ins.iter().for_each(|(name, tensor)| _ = inputs.stand_in(name, tensor.get().0.clone()));
        Ok(inputs.resolve(&self.0)?.into_iter().map(Tensor).collect())
    }
}

#[pyclass(frozen, module = "squall._native")]
pub struct Model(pub squall_onnx::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, path: PathBuf) -> Outcome<Self> {
        Ok(Self(py.detach(|| squall_onnx::Model::load(path))?))
    }

    fn outputs(&self) -> Vec<&str> {
        self.0.outputs().collect()
    }

    /// Those that it has no value for: their names, and how they are shown.
    fn inputs(&self) -> Vec<(&str, String)> {
        self.0
            .inputs()
            .iter()
            .filter(|input| !input.is_optional)
            .map(|input| (&*input.name, input.to_string()))
            .collect()
    }
}
