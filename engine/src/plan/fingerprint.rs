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
    let mut all =
        format!("{:?}", (env!("CARGO_PKG_VERSION"), hardware, texts, &graph.tasks, sizes, FirstOptions(options)));
    if options.exact {
        all += " exact";
    }
    for task in graph.task_info.iter().filter_map(|info| info.script.as_ref()) {
        all += &format!(" script({})", task.script.digest());
    }
    for (option, _) in graph.sources.iter().flat_map(|source| source.options()).filter(|(_, is_set)| *is_set) {
        all += &format!(" cfg({option})");
    }
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(all.as_bytes()))
}

/// The options as format 1 writes them. One that came later is added only where it is set, so that keys stay the same.
struct FirstOptions(PlanOptions);

impl std::fmt::Debug for FirstOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let PlanOptions { fusion, exact: _, workgroup_size, tile_rows, vectors, workspace } = &self.0;
        f.debug_struct("PlanOptions")
            .field("fusion", fusion)
            .field("workgroup_size", workgroup_size)
            .field("tile_rows", tile_rows)
            .field("vectors", vectors)
            .field("workspace", workspace)
            .finish()
    }
}

/// An integer that is passed by value is likely to be a size itself.
fn size(held: &Held) -> u64 {
    if !held.is_array() && held.tensor.len() == 1 && !held.tensor.dtype().is_float() {
        held.tensor.values().sum::<f64>().abs() as u64
    } else {
        held.tensor.bytes().len() as u64
    }
}
