//! A device that the page can offer.

use serde::{Deserialize, Serialize};
use squall::{Device, Error};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Offer {
    /// What opens it.
    pub name: String,
    pub is_native: bool,
    pub label: String,
    /// What it is, or why it is missing.
    pub description: String,
    pub is_missing: bool,
    pub is_software: bool,
}

impl Offer {
    pub fn new(name: &str, label: &str, is_native: bool, opened: &Result<Device, Error>) -> Self {
        Self {
            name: name.into(),
            is_native,
            label: label.into(),
            description: opened.as_ref().map_or_else(Error::to_string, |device| device.info().description.clone()),
            is_missing: opened.is_err(),
            is_software: opened.as_ref().is_ok_and(|device| device.info().is_software),
        }
    }

    /// Its name in the browser's storage and in links.
    pub fn key(&self) -> String {
        format!("{}{}", if self.is_native { "native/" } else { "" }, self.name)
    }

    pub fn is_cpu(&self) -> bool {
        self.name.starts_with("cpu")
    }

    pub fn is_webgpu(&self) -> bool {
        self.name.starts_with("webgpu")
    }

    pub fn is_checker(&self) -> bool {
        self.name == "reference"
    }

    pub fn is_real_gpu(&self) -> bool {
        !self.is_cpu() && !self.is_checker() && !self.is_software
    }
}
