//! The functions of NVIDIA's driver that Squall calls, which are looked up when a GPU is first opened.
//!
//! A result is a plain number, since newer drivers give codes that no list here would have.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "they are the driver's own")]

use crate::devices::cuda::error::CudaError;
use libloading::Library;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

/// A toolkit has a stub called `libcuda.so`, so the driver's own name comes first.
const LIBRARIES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };

pub type Status = u32;
pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const STUB_LIBRARY: Status = 34;
pub const NO_DEVICE: Status = 100;
pub const INVALID_PTX: Status = 218;
pub const JIT_COMPILER_NOT_FOUND: Status = 221;
pub const UNSUPPORTED_PTX_VERSION: Status = 222;
pub const LAUNCH_TIMEOUT: Status = 702;

pub const MULTIPROCESSOR_COUNT: u32 = 16;
pub const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
pub const COMPUTE_CAPABILITY_MINOR: u32 = 76;
pub const JIT_ERROR_LOG: u32 = 5;
pub const JIT_ERROR_LOG_SIZE: u32 = 6;
pub const STREAM_NON_BLOCKING: u32 = 1;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const PARAMS_POINTER: usize = 1;
pub const PARAMS_SIZE: usize = 2;

/// Of a context, a stream, an event, a module, a function, a graph or its node.
pub type Handle = *mut c_void;

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, which `cuGraphAddKernelNode` takes in every driver.
#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    pub params: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

static LOADED: OnceLock<Result<Functions, CudaError>> = OnceLock::new();

/// Must succeed before any of the functions is called.
pub fn load() -> Result<(), CudaError> {
    // SAFETY: Loading the driver runs only its own start-up code.
    let open = || LIBRARIES.iter().find_map(|name| unsafe { Library::new(*name) }.ok()).ok_or(CudaError::NoDriver);
    LOADED.get_or_init(|| Functions::of(open()?)).as_ref().map(drop).map_err(CudaError::clone)
}

macro_rules! functions {
    ($($name:ident($($param:ident: $ty:ty),*);)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($ty),*) -> Status,)*
            _library: Library,
        }

        impl Functions {
            fn of(library: Library) -> Result<Self, CudaError> {
                Ok(Self {
                    // SAFETY: Each has the type that `cuda.h` gives it, and the library stays loaded beside it.
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| CudaError::OldDriver(stringify!($name)))?,)*
                    _library: library,
                })
            }
        }

        $(pub unsafe fn $name($($param: $ty),*) -> Status {
            let Some(Ok(functions)) = LOADED.get() else { unreachable!("the driver is loaded first") };
            // SAFETY: The caller keeps to the driver's rules.
            unsafe { (functions.$name)($($param),*) }
        })*
    };
}

functions! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorString(status: Status, text: *mut *const c_char);

    cuDeviceGetCount(count: *mut i32);
    cuDeviceGet(device: *mut i32, number: i32);
    cuDeviceGetName(name: *mut c_char, length: i32, device: i32);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);

    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemFreeHost(memory: *mut c_void);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);

    cuStreamCreate(stream: *mut Handle, flags: u32);
    cuStreamSynchronize(stream: Handle);
    cuStreamDestroy_v2(stream: Handle);
    cuEventCreate(event: *mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);

    cuModuleLoadDataEx(module: *mut Handle, text: *const c_void, count: u32, options: *mut u32, values: *mut *mut c_void);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuLaunchKernel(
        function: Handle, groups_x: u32, groups_y: u32, groups_z: u32, threads_x: u32, threads_y: u32, threads_z: u32,
        shared_bytes: u32, stream: Handle, params: *mut *mut c_void, extra: *mut *mut c_void
    );

    cuGraphCreate(graph: *mut Handle, flags: u32);
    cuGraphAddKernelNode(node: *mut Handle, graph: Handle, before: *const Handle, count: usize, kernel: *const KernelNode);
    cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    cuGraphDestroy(graph: Handle);
    cuGraphLaunch(executable: Handle, stream: Handle);
    cuGraphExecDestroy(executable: Handle);
}
