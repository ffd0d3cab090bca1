//! NVIDIA's driver, through `cudarc`'s bindings.

mod stream;

use super::TARGET;
use super::driver::{Driver, Result, Stream};
use super::error::CudaError;
use crate::devices::DeviceInfo;
use crate::devices::registry::name_of;
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult};
use squall_compiler::back::ptx;
use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

/// The first with `cuGraphInstantiateWithFlags`. The bindings panic on a function that the driver lacks.
const OLDEST_DRIVER: i32 = 11_040;

/// A hold on a GPU's primary context, which Squall shares with any other user of CUDA in the process.
struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: The driver's contexts may be used from any thread, and from several at once.
unsafe impl Send for Context {}
// SAFETY: As above.
unsafe impl Sync for Context {}

impl Context {
    fn enter(&self) -> Result<()> {
        // SAFETY: The context is held for as long as `self` lives.
        check("to select the GPU", unsafe { sys::cuCtxSetCurrent(self.handle) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: This gives up the one hold that `open` took, and every stream keeps `self` alive.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

pub struct Nvidia(Arc<Context>);

impl Driver for Nvidia {
    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::NvidiaStream::new(self.0.clone())?))
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        let mut address = 0;
        let mut free = 0;
        let mut total = 0;
        self.0.enter()?;
        // SAFETY: The first call writes one address, and the second two sizes.
        unsafe {
            match check("to allocate", sys::cuMemAlloc_v2(&mut address, bytes as usize)) {
                Err(CudaError::NoMemory(_)) => sys::cuMemGetInfo_v2(&mut free, &mut total),
                result => return result.map(|()| address),
            };
        }
        Err(CudaError::NoMemory(format!("for {bytes} bytes ({free} of {total} are free)")))
    }

    fn free(&self, address: u64) {
        // SAFETY: The driver refuses an address that is not a live allocation. A failure has freed it with the context.
        self.0.enter().map(|()| unsafe { sys::cuMemFree_v2(address) }).ok();
    }

    fn is_checked(&self) -> bool {
        std::env::var_os("SQUALL_SEPARATE_ARRAYS").is_some()
    }
}

fn describe(result: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: The driver gives a static C string, or leaves the pointer null.
    let known = unsafe {
        sys::cuGetErrorString(result, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    format!("{}, error {}", known.unwrap_or("unknown".into()), result as u32)
}

fn check(doing: &'static str, result: CUresult) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(CudaError::NoMemory(doing.into())),
        CUresult::CUDA_ERROR_LAUNCH_TIMEOUT => Err(CudaError::Timeout),
        _ => Err(CudaError::Failed { doing, cause: describe(result) }),
    }
}

/// Returns the driver's version of CUDA, and how many GPUs it has.
fn start() -> Result<(i32, usize)> {
    let mut version = 0;
    let mut count = 0;
    // SAFETY: Loading the driver runs only its own start-up code, and each call writes to a local of the right type.
    unsafe {
        if !sys::is_culib_present() {
            return Err(CudaError::NoDriver);
        }
        match (sys::cuDriverGetVersion(&mut version), sys::cuInit(0)) {
            (_, CUresult::CUDA_ERROR_STUB_LIBRARY) => return Err(CudaError::NoDriver),
            (CUresult::CUDA_SUCCESS, _) if version < OLDEST_DRIVER => return Err(CudaError::OldDriver(version)),
            (_, CUresult::CUDA_ERROR_NO_DEVICE) => return Err(CudaError::NoGpu),
            (_, CUresult::CUDA_SUCCESS) => check("to count the GPUs", sys::cuDeviceGetCount(&mut count))?,
            (_, failure) => return Err(CudaError::BrokenDriver(describe(failure))),
        }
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
    let asked = [
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
    ];
    let answered = |result| check("to describe the GPU", result);
    // SAFETY: Each call writes to a local of the right type, and the name's last byte stays zero.
    unsafe {
        answered(sys::cuDeviceGet(&mut device, number as i32))?;
        answered(sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        answered(sys::cuDeviceTotalMem_v2(&mut memory, device))?;
        for (value, attribute) in attributes.iter_mut().zip(asked) {
            answered(sys::cuDeviceGetAttribute(value, attribute, device))?;
        }
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let [major, minor, processors] = attributes;
    if (major, minor) < ptx::OLDEST_COMPUTE_CAPABILITY {
        return Err(CudaError::OldGpu { name, major, minor });
    }
    let mut handle = ptr::null_mut();
    // SAFETY: The device is one that the driver gave, and `Context` releases the hold.
    check("to open the GPU", unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, device) })?;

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
            ("bytes of workgroup memory".into(), TARGET.workgroup_bytes.into()),
            ("bytes of local arrays".into(), TARGET.local_bytes.into()),
        ],
    };
    Ok((Nvidia(Arc::new(Context { device, handle })), info))
}
