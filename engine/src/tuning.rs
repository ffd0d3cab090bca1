//! Finds a plan's fastest options by measuring, and remembers them.

use crate::bench::Benchmark;
use crate::devices::Device;
use crate::error::Error;
use crate::graph::TaskGraph;
use crate::options::PlanOptions;
use crate::plan::{fingerprint, hold};
use serde::{Deserialize, Serialize};
use squall_compiler::target::Target;
use std::collections::BTreeMap;
use std::time::Duration;

const FORMAT: u32 = 1;
const TRIAL: Duration = Duration::from_millis(150);
/// A smaller gain may be noise.
const CLEAR_GAIN: f64 = 0.95;

/// The fastest workgroup size, tile and vector width that have been found, for each graph and device.
///
/// ```
/// # use squall::*;
/// # let (graph, device) = (TaskGraph::new(), Device::open("cpu")?);
/// let mut tunings = Tunings::default();
/// let options = tunings.tune(&graph, &device, PlanOptions::default())?;
/// let plan = ExecutionPlan::with_options(&graph, &device, options)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tunings(BTreeMap<String, Tuned>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Tuned {
    workgroup_size: Option<u32>,
    tile_rows: Option<u32>,
    vectors: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    tunings: BTreeMap<String, Tuned>,
}

/// An option, and the values that are tried for it.
struct Knob {
    field: fn(&mut PlanOptions) -> &mut Option<u32>,
    values: &'static [u32],
}

const WORKGROUP_SIZE: Knob = Knob { field: |options| &mut options.workgroup_size, values: &[32, 64, 128, 256, 512] };
const TILE_ROWS: Knob = Knob { field: |options| &mut options.tile_rows, values: &[1, 2, 3, 4, 6, 8] };
const VECTORS: Knob = Knob { field: |options| &mut options.vectors, values: &[1, 2, 4, 8] };

fn key(graph: &TaskGraph, device: &Device, options: PlanOptions) -> Result<String, Error> {
    Ok(format!("{}/{}", device.info().name, fingerprint(graph, &hold(graph)?, std::slice::from_ref(device), options)))
}

impl Tunings {
    /// Times the graph with each value of each option that `options` leaves open, one option after the other.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn tune(&mut self, graph: &TaskGraph, device: &Device, options: PlanOptions) -> Result<PlanOptions, Error> {
        pollster::block_on(self.tune_async(graph, device, options))
    }

    /// As [`tune`](Self::tune), for a browser, which cannot block.
    pub async fn tune_async(
        &mut self,
        graph: &TaskGraph,
        device: &Device,
        mut options: PlanOptions,
    ) -> Result<PlanOptions, Error> {
        let knobs = match device.backend.target() {
            Target::Cpu(_) if device.chooser().is_none() => [VECTORS, TILE_ROWS],
            Target::Gpu(_) => [WORKGROUP_SIZE, TILE_ROWS],
            _ => return Err(Error::Input(format!("`{}` has nothing to tune; name a device", device.info().name))),
        };
        let measure = async |options| {
            let benchmark = Benchmark { duration: TRIAL, options };
            benchmark.measure_async(graph, device, &[]).await.map(|measurement| measurement.kernel.min)
        };
        let key = key(graph, device, options)?;
        let mut least = measure(options).await?;
        for Knob { field, values } in knobs {
            if field(&mut options).is_some() {
                continue;
            }
            for value in values {
                let mut trial = options;
                *field(&mut trial) = Some(*value);
                // A device may refuse a size.
                if let Ok(time) = measure(trial).await
                    && time < least.mul_f64(CLEAR_GAIN)
                {
                    options = trial;
                    least = time;
                }
            }
        }
        let PlanOptions { workgroup_size, tile_rows, vectors, .. } = options;
        self.0.insert(key, Tuned { workgroup_size, tile_rows, vectors });
        Ok(options)
    }

    /// What [`tune`](Self::tune) gave for the same code, device and options, with sizes within a factor of two; or else `options`.
    pub fn recall(&self, graph: &TaskGraph, device: &Device, options: PlanOptions) -> PlanOptions {
        let known = key(graph, device, options).ok().and_then(|key| self.0.get(&key).copied());
        let tuned = known.map(|Tuned { workgroup_size, tile_rows, vectors }| PlanOptions {
            workgroup_size,
            tile_rows,
            vectors,
            ..options
        });
        tuned.filter(|tuned| tuned.check().is_ok()).unwrap_or(options)
    }

    /// As text to keep for [`restore`](Self::restore).
    pub fn save(&self) -> String {
        serde_json::to_string(&Stored { format: FORMAT, tunings: self.0.clone() }).expect("it is plain data")
    }

    /// From what [`save`](Self::save) gave, in this version of Squall or an earlier one.
    pub fn restore(saved: &str) -> Result<Self, Error> {
        let stored = serde_json::from_str::<Stored>(saved).ok().filter(|stored| stored.format == FORMAT);
        stored
            .map(|stored| Self(stored.tunings))
            .ok_or_else(|| Error::Input("these are not tunings that this version of Squall can read".into()))
    }
}
