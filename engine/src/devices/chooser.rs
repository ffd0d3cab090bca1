//! What the `auto` device has to choose from, and what it has chosen before.

use super::{Device, DeviceInfo};
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

const FORMAT: u32 = 1;
const MOST_CHOICES: usize = 1000;

pub struct Chooser {
    pub info: DeviceInfo,
    /// There is at least one.
    pub candidates: Vec<Device>,
    records: Mutex<Records>,
}

#[derive(Serialize, Deserialize)]
struct Records {
    format: u32,
    /// Each with the fingerprint of its plan, the oldest first.
    choices: VecDeque<(String, Choice)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    pub device: String,
    pub reason: String,
}

impl Chooser {
    pub fn new(candidates: Vec<Device>) -> Self {
        let names: Vec<_> = candidates.iter().map(|device| &*device.info().name).collect();
        let info = DeviceInfo {
            name: "auto".into(),
            description: format!("the fastest of {}", names.join(", ")),
            ..DeviceInfo::default()
        };
        Self { info, candidates, records: Mutex::new(Records { format: FORMAT, choices: VecDeque::new() }) }
    }

    fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn recall(&self, key: &str) -> Option<(Device, Choice)> {
        let (_, choice) = self.records().choices.iter().rfind(|(known, _)| known == key)?.clone();
        Some((self.candidates.iter().find(|device| device.info().name == choice.device)?.clone(), choice))
    }

    pub fn remember(&self, key: String, choice: Choice) {
        let choices = &mut self.records().choices;
        choices.retain(|(known, _)| *known != key);
        choices.push_back((key, choice));
        choices.drain(..choices.len().saturating_sub(MOST_CHOICES));
    }

    pub fn save(&self) -> Option<String> {
        Some(self.records())
            .filter(|records| !records.choices.is_empty())
            .and_then(|records| serde_json::to_string(&*records).ok())
    }

    pub fn restore(&self, text: &str) -> Result<(), Error> {
        let records = serde_json::from_str::<Records>(text).ok().filter(|records| records.format == FORMAT);
        let records = records.ok_or_else(|| {
            Error::Input("these are not the choices of this version of Squall, or of an earlier one".into())
        })?;
        records.choices.into_iter().for_each(|(key, choice)| self.remember(key, choice));
        Ok(())
    }
}
