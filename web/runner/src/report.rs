//! Timings as CSV. No cell holds a user's text.

use crate::measured::Timing;
use crate::offer::Offer;

const HEADINGS: &str = "device,software,emulated,size,agrees,compile_ms,first_upload_ms,first_kernel_ms,first_download_ms,\
                        upload_ms,kernel_ms,download_ms,total_ms,fastest_ms,slowest_ms,warm_runs,description";

pub struct Line<'l> {
    pub device: &'l Offer,
    pub size: Option<usize>,
    pub agrees: bool,
    pub timing: &'l Timing,
}

pub fn csv<'l>(lines: impl Iterator<Item = Line<'l>>) -> Vec<u8> {
    let record = |Line { device, size, agrees, timing }| {
        let size = size.map(|size| size.to_string()).unwrap_or_default();
        let about = [
            device.label.clone(),
            device.is_software.to_string(),
            timing.emulated.to_string(),
            size,
            agrees.to_string(),
        ];
        let times = [&timing.first[..], &timing.warm, &[timing.total, timing.fastest, timing.slowest]].concat();
        let times = times.into_iter().map(|time| format!("{time:.6}"));
        about.into_iter().chain(times).chain([timing.executions.to_string(), device.description.clone()]).collect()
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut records = [HEADINGS.split(',').map(String::from).collect::<Vec<_>>()].into_iter().chain(lines.map(record));
    records.try_for_each(|record| writer.write_record(record)).expect("the records are equally long");
    writer.into_inner().expect("memory takes every write")
}
