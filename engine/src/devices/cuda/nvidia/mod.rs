//! NVIDIA's driver.

mod api;
mod stream;

use super::driver::{Driver, Result, Stream};
use super::error::CudaError;
use crate::devices::DeviceInfo;
use crate::devices::registry::name_of;
use api::{Handle, Status};
use squall_compiler::back::ptx::Architecture;
use squall_compiler::target::GpuTarget;
use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

/// A hold on a GPU's primary context, which Squall shares with any other user of CUDA in the process.
struct Context {
    device: i32,
    handle: Handle,
}

// SAFETY: The driver's contexts may be used from any thread, and from several at once.
unsafe impl Send for Context {}
// SAFETY: As above.
unsafe impl Sync for Context {}

/// Gives the thread back the context that it had, which may be another library's, when it is dropped.
#[must_use]
struct Entered;

impl Context {
    fn enter(&self) -> Result<Entered> {
        // SAFETY: The context is held for as long as `self` lives.
        check("to select the GPU", unsafe { api::cuCtxPushCurrent_v2(self.handle) }).map(|()| Entered)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: This undoes the push that made `self`, and writes one handle.
        unsafe { api::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: This gives up the one hold that `open` took, and every stream keeps `self` alive.
        unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

pub struct Nvidia {
    context: Arc<Context>,
    architecture: Architecture,
}

impl Driver for Nvidia {
    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::NvidiaStream::new(self.context.clone())?))
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        let mut address = 0;
        let mut free = 0;
        let mut total = 0;
        let _entered = self.context.enter()?;
        // SAFETY: The first call writes one address, and the second two sizes.
        unsafe {
            match check("to allocate", api::cuMemAlloc_v2(&mut address, bytes as usize)) {
                Err(CudaError::NoMemory(_)) => api::cuMemGetInfo_v2(&mut free, &mut total),
                result => return result.map(|()| address),
            };
        }
        Err(CudaError::NoMemory(format!("for {bytes} bytes ({free} of {total} are free)")))
    }

    fn free(&self, address: u64) {
        // SAFETY: The driver refuses an address that is not a live allocation. A failure has freed it with the context.
        self.context.enter().map(|_entered| unsafe { api::cuMemFree_v2(address) }).ok();
    }

    fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn is_checked(&self) -> bool {
        std::env::var_os("SQUALL_SEPARATE_ARRAYS").is_some()
    }
}

fn describe(result: Status) -> String {
    let mut text = ptr::null();
    // SAFETY: The driver gives a static C string, or leaves the pointer null.
    let known = unsafe {
        api::cuGetErrorString(result, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    format!("{}, error {result}", known.unwrap_or("unknown".into()))
}

fn check(doing: &'static str, result: Status) -> Result<()> {
    match result {
        api::SUCCESS => Ok(()),
        api::OUT_OF_MEMORY => Err(CudaError::NoMemory(doing.into())),
        api::LAUNCH_TIMEOUT => Err(CudaError::Timeout),
        _ => Err(CudaError::Failed { doing, cause: describe(result) }),
    }
}

/// Returns the driver's version of CUDA, and how many GPUs it has.
fn start() -> Result<(i32, usize)> {
    let mut version = 0;
    let mut count = 0;
    api::load()?;
    // SAFETY: Each call writes to a local of the right type.
    unsafe {
        match api::cuInit(0) {
            api::SUCCESS => check("to count the GPUs", api::cuDeviceGetCount(&mut count))?,
            api::STUB_LIBRARY => return Err(CudaError::NoDriver),
            api::NO_DEVICE => return Err(CudaError::NoGpu),
            failure => return Err(CudaError::BrokenDriver(describe(failure))),
        }
        check("to give its version", api::cuDriverGetVersion(&mut version))?;
    }
    Ok((version, count as usize))
}

pub fn open(number: usize) -> Result<(Nvidia, DeviceInfo)> {
    let (version, count) = start()?;
    if number >= count {
        return Err(count.checked_sub(1).map_or(CudaError::NoGpu, |last| CudaError::NoSuchGpu { number, last }));
    }
    let mut device = 0;
    let mut name = [0_u8; 256];
    let mut memory = 0;
    let mut attributes = [0; 3];
    let asked = [api::COMPUTE_CAPABILITY_MAJOR, api::COMPUTE_CAPABILITY_MINOR, api::MULTIPROCESSOR_COUNT];
    let answered = |result| check("to describe the GPU", result);
    // SAFETY: Each call writes to a local of the right type, and the name's last byte stays zero.
    unsafe {
        answered(api::cuDeviceGet(&mut device, number as i32))?;
        answered(api::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        answered(api::cuDeviceTotalMem_v2(&mut memory, device))?;
        for (value, attribute) in attributes.iter_mut().zip(asked) {
            answered(api::cuDeviceGetAttribute(value, attribute, device))?;
        }
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let [major, minor, processors] = attributes;
    let Some(architecture) = Architecture::of_gpu(major, minor) else {
        return Err(CudaError::OldGpu { name, major, minor });
    };
    let mut handle = ptr::null_mut();
    // SAFETY: The device is one that the driver gave, and `Context` releases the hold.
    check("to open the GPU", unsafe { api::cuDevicePrimaryCtxRetain(&mut handle, device) })?;

    let description = format!(
        "{name}, sm_{major}{minor}, {processors} multiprocessors, driver for CUDA {}.{}",
        version / 1000,
        version % 1000 / 10
    );
    let info = DeviceInfo {
        name: name_of("cuda", number),
        description,
        is_software: false,
        features: ["f64", "64-bit atomics", "subgroups"].map(String::from).into(),
        limits: vec![
            ("bytes of memory".into(), memory as u64),
            ("bytes of workgroup memory".into(), GpuTarget::CUDA.workgroup_bytes.into()),
            ("bytes of local arrays".into(), GpuTarget::CUDA.local_bytes.into()),
        ],
    };
    Ok((Nvidia { context: Arc::new(Context { device, handle }), architecture }, info))
}
