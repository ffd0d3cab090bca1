//! The devices that have names. The library, the command line, Python and the page all open them here.

use super::{Device, cpu, reference, webgpu};
use crate::error::Error;

const AUTO: &str = "auto";
/// What `auto` tries besides the CPU. The order is part of the keys of its stored choices.
const GPU_KINDS: [&str; 2] = ["webgpu", "cuda"];
/// With these, Ray, Slurm and their kin give a process its share of the GPUs. Vulkan takes no notice of them.
const RATIONING_VARIABLES: [&str; 4] =
    ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ONEAPI_DEVICE_SELECTOR"];

/// A device's name, with what has come of opening it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedDevice {
    /// What [`Device::open`] takes.
    pub name: String,
    /// The device, or why it cannot be used here.
    pub device: Result<Device, Error>,
}

/// A name such as `webgpu:1`, taken apart.
struct Name<'n> {
    kind: &'n str,
    number: usize,
}

impl<'n> Name<'n> {
    fn parse(name: &'n str) -> Result<Self, Error> {
        let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
        match number.parse() {
            Ok(number) if kind == AUTO || Device::KINDS.contains(&kind) => Ok(Self { kind, number }),
            _ => Err(unknown(name)),
        }
    }
}

fn unknown(name: &str) -> Error {
    let kinds = Device::KINDS.join(", ");
    Error::Device(format!("there is no device `{name}`; the devices are {AUTO}, {kinds}; `:N` picks an adapter"))
}

/// The first of a kind goes by the kind's name alone.
pub(super) fn name_of(kind: &str, number: usize) -> String {
    if number == 0 { kind.into() } else { format!("{kind}:{number}") }
}

impl Device {
    /// The kinds of device that [`open`](Self::open) knows, besides `auto`. A machine need not have them all.
    pub const KINDS: &[&str] = &[
        "reference",
        "cpu",
        "webgpu",
        "webgpu-baseline",
        #[cfg(not(target_arch = "wasm32"))]
        "cuda",
    ];

    /// Opens `reference`, `cpu`, `webgpu`, `webgpu-baseline` or `cuda`, with `:N` to pick an adapter. `auto` is
    /// [`Device::auto`] of the first GPU of WebGPU and of CUDA; any other name gives that device, or an error that says
    /// why it cannot be used and what to do.
    ///
    /// ```
    /// use squall::Device;
    ///
    /// let device = Device::open("cuda").or_else(|_| Device::open("cpu"))?;
    /// println!("running on {}", device.info().description);
    /// # Ok::<(), squall::Error>(())
    /// ```
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open(name: &str) -> Result<Device, Error> {
        pollster::block_on(Self::open_async(name))
    }

    /// As [`open`](Self::open), for a browser, which cannot block.
    pub async fn open_async(name: &str) -> Result<Device, Error> {
        let Name { kind, number } = Name::parse(name)?;
        #[cfg(target_arch = "wasm32")]
        if matches!(kind, AUTO | "cpu") {
            cpu::start_threads().await;
        }
        if kind != AUTO || number != 0 {
            return open_one(kind, number).await;
        }
        let mut gpus = Vec::new();
        let is_rationed = RATIONING_VARIABLES.iter().any(|name| std::env::var_os(name).is_some());
        for kind in GPU_KINDS.into_iter().filter(|kind| !is_rationed || *kind != "webgpu") {
            gpus.extend(open_one(kind, 0).await.ok());
        }
        Self::auto(&gpus)
    }

    /// Whether a name has the form that [`open`](Self::open) takes. It opens nothing, so the device may yet be missing.
    pub fn check_name(name: &str) -> Result<(), Error> {
        Name::parse(name).map(drop)
    }

    /// Opens every device of this machine, kind by kind. A kind that it lacks is listed once, with the reason.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn list() -> Vec<ListedDevice> {
        Self::KINDS.iter().flat_map(|kind| Self::list_kind(kind)).collect()
    }

    /// The part of [`list`](Self::list) for one of the [`KINDS`](Self::KINDS), in the order of their numbers.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn list_kind(kind: &str) -> Vec<ListedDevice> {
        let open = |number| {
            let name = name_of(kind, number);
            ListedDevice { device: Self::open(&name), name }
        };
        let further = (1..).map(open).take_while(|listed| listed.device.is_ok());
        std::iter::once(open(0)).chain(further).collect()
    }
}

async fn open_one(kind: &str, number: usize) -> Result<Device, Error> {
    match kind {
        "reference" if number == 0 => Ok(reference::open()),
        "cpu" => cpu::open(number),
        "webgpu" => webgpu::open(number, false).await,
        "webgpu-baseline" => webgpu::open(number, true).await,
        #[cfg(all(feature = "cuda", not(target_arch = "wasm32")))]
        "cuda" => super::cuda::open(number),
        #[cfg(all(not(feature = "cuda"), not(target_arch = "wasm32")))]
        "cuda" => Err(Error::Device("CUDA is not available: build `squall` with its feature `cuda`".into())),
        _ => Err(unknown(&name_of(kind, number))),
    }
}
