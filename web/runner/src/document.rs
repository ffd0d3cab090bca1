//! All that makes up one piece of work in the playground. Its fields are [a stored format](crate::stored).

use crate::arguments::Parameter;
use crate::settings::Settings;
use crate::sources::Sources;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub title: String,
    pub work: Work,
    pub settings: Settings,
    /// In a link, the keys of the devices that its sender had ticked.
    pub devices: Vec<String>,
}

/// What results depend on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub sources: Sources,
    pub entry: Option<String>,
    /// Whether every kernel is compiled as `#[kernel(exact)]` is.
    pub exact: bool,
    /// By parameter. Those that the entry lacks are kept, since an edit may bring them back.
    pub arguments: BTreeMap<String, Argument>,
}

/// What a parameter is given in place of its `#[input]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// One for each `#[input]` that was typed over, since several entries may have a parameter of this name.
    pub values: Vec<Value>,
    /// It goes before any value.
    pub file: Option<Attachment>,
    /// That of a model's input, with `None` for an axis of any length.
    pub shape: Option<Vec<Option<usize>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// Written as an `#[input]` is.
    pub text: String,
    /// The `#[input]` that it was typed over. It counts only while the source says that, or always if this is `None`.
    pub replaces: Option<String>,
}

/// A data file. The browser keeps its contents apart, under its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub id: String,
    pub name: String,
    /// Columns, an archive's array, or an image's conversion. It is empty for the whole file.
    pub part: String,
    /// Whether it is the archive that was made of a model's weights.
    pub is_weights: bool,
}

impl Document {
    pub fn new(title: &str, source: &str) -> Self {
        Self { title: title.into(), work: Work { sources: Sources::new(source), ..Work::default() }, ..Self::default() }
    }

    /// Whether they differ in no more than how they are shown.
    pub fn is_version(&self, other: &Self) -> bool {
        self.title == other.title && self.work == other.work
    }
}

impl Work {
    pub fn argument(&mut self, parameter: &str) -> &mut Argument {
        self.arguments.entry(parameter.into()).or_default()
    }

    pub fn file_for(&self, parameter: &str) -> Option<&Attachment> {
        self.arguments.get(parameter)?.file.as_ref()
    }

    /// With `None`, the parameter takes its `#[input]` again.
    pub fn set_value(&mut self, parameter: &Parameter, text: Option<String>) {
        let values = &mut self.argument(&parameter.name).values;
        values.retain(|value| !value.is_for(parameter));
        values.extend(text.map(|text| Value { text, replaces: Some(parameter.default.clone()) }));
    }

    pub fn is_model(&self) -> bool {
        self.arguments.values().any(|argument| argument.shape.is_some())
    }

    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.arguments.values().filter_map(|argument| argument.file.as_ref())
    }
}

impl Value {
    pub fn is_for(&self, parameter: &Parameter) -> bool {
        self.replaces.as_ref().is_none_or(|default| *default == parameter.default)
    }
}

impl Attachment {
    /// For the weights of a model, that model's name.
    pub fn shown_name(&self) -> &str {
        if self.is_weights { self.name.trim_end_matches(".safetensors") } else { &self.name }
    }

    pub fn is_image(&self) -> bool {
        has_ending(&self.name, &[".png", ".jpg", ".jpeg"])
    }
}

pub fn has_ending(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.to_lowercase().ends_with(ending))
}
