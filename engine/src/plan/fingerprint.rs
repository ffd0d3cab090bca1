//! The key under which `auto`'s choices and the tunings of a graph are stored.

use super::data::Held;
use crate::devices::Device;
use crate::graph::TaskGraph;
use crate::options::PlanOptions;

/// The same for the same code and hardware, with sizes within a factor of two.
///
/// It hashes the `Debug` text of the tasks, the roles and the options, so renaming a part of those loses stored records.
pub fn fingerprint(graph: &TaskGraph, data: &[Held], devices: &[Device], options: PlanOptions) -> String {
    let sizes: Vec<_> = data.iter().map(|held| (size(held).checked_ilog2(), held.param.once, held.role)).collect();
    let hardware: Vec<_> = devices.iter().map(|device| &device.info().description).collect();
    let texts: Vec<_> = graph.sources.iter().map(|source| &source.text).collect();
    let all = format!("{:?}", (env!("CARGO_PKG_VERSION"), hardware, texts, &graph.tasks, sizes, options));
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(all.as_bytes()))
}

/// An integer that is passed by value is likely to be a size itself.
fn size(held: &Held) -> u64 {
    if !held.is_array() && held.tensor.len() == 1 && !held.tensor.dtype().is_float() {
        held.tensor.values().sum::<f64>().abs() as u64
    } else {
        held.tensor.bytes().len() as u64
    }
}
