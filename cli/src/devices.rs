//! Opens devices with what the cache remembers, and `squall devices`.

use crate::{Error, cache};
use serde_json::json;
use squall::{Device, ListedDevice};
use std::io::Write;

const CHOICES: &str = "choices.json";

/// Checks a device's name as the command line is parsed.
pub fn name(text: &str) -> Result<String, squall::Error> {
    Device::check_name(text).map(|()| text.into())
}

/// Opens a device, and reminds `auto` of its earlier choices.
pub fn open(name: &str) -> Result<Device, squall::Error> {
    let device = Device::open(name)?;
    if device.candidates().len() > 1
        && let Some(saved) = cache::read(CHOICES)
    {
        // A damaged record only means measuring again.
        device.restore_choices(&saved).ok();
    }
    Ok(device)
}

/// Stores what `auto` has measured.
pub fn keep_choices(device: &Device) {
    device.save_choices().iter().for_each(|saved| cache::write(CHOICES, saved));
}

/// What a reader of a device's times must know.
pub fn caveats(device: &Device, emulated: bool) -> Vec<String> {
    let name = &device.info().name;
    let software =
        device.info().is_software.then(|| format!("{name} is a software adapter here, so its times are not a GPU's."));
    let emulated = emulated.then(|| format!("{name} builds `f64` and 64-bit integers from 32-bit ones; `f32` needs one operation for each of their dozens."));
    software.into_iter().chain(emulated).collect()
}

pub fn list(as_json: bool, out: &mut impl Write) -> Result<(), Error> {
    let found = Device::list();
    if as_json {
        let described = found.iter().map(|ListedDevice { name, device, .. }| match device.as_ref().map(Device::info) {
            Ok(info) => json!({
                "name": name, "available": true, "description": info.description, "software": info.is_software,
                "features": info.features, "limits": info.limits.iter().cloned().collect::<serde_json::Value>(),
            }),
            Err(error) => json!({"name": name, "available": false, "reason": error.to_string()}),
        });
        return Ok(writeln!(out, "{:#}", json!({"devices": described.collect::<Vec<_>>()}))?);
    }
    for ListedDevice { name, device, .. } in &found {
        match device.as_ref().map(Device::info) {
            Ok(info) => {
                writeln!(
                    out,
                    "{name:18}{}{}",
                    info.description,
                    if info.is_software { " (a software adapter)" } else { "" }
                )?;
                let details: Vec<_> = info
                    .features
                    .iter()
                    .cloned()
                    .chain(info.limits.iter().map(|(what, limit)| format!("{limit} {what}")))
                    .collect();
                details.first().map_or(Ok(()), |_| writeln!(out, "{:18}{}", "", details.join(", ")))?;
            }
            Err(error) => writeln!(out, "{name:18}unavailable: {error}")?,
        }
    }
    Ok(())
}
