//! A library with the names of NVIDIA's driver. It has one GPU, runs nothing, and tells what it is asked.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

static PUSHED: AtomicI32 = AtomicI32::new(0);

macro_rules! exported {
    ($(fn $name:ident($($param:ident: $ty:ty),*) $body:block)*) => {
        $(#[unsafe(no_mangle)] unsafe extern "C" fn $name($($param: $ty),*) -> u32 { unsafe { $body } })*
    };
}

macro_rules! needing_no_context {
    ($($name:ident)*) => { exported!($(fn $name() { 0 })*); };
}

macro_rules! needing_context {
    ($($name:ident)*) => { exported!($(fn $name() { with_context(stringify!($name)) })*); };
}

fn with_context(name: &str) -> u32 {
    if PUSHED.load(Relaxed) == 0 {
        eprintln!("{name} has no context");
    }
    0
}

needing_no_context!(cuDriverGetVersion cuGetErrorString cuDeviceGet cuDeviceGetName cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain);
needing_context!(
    cuMemAlloc_v2 cuMemFree_v2 cuMemGetInfo_v2 cuMemFreeHost cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2
    cuMemcpyDtoDAsync_v2 cuStreamSynchronize cuStreamDestroy_v2 cuEventCreate cuEventRecord cuEventSynchronize
    cuEventElapsedTime cuEventDestroy_v2 cuModuleGetFunction cuModuleUnload cuGraphCreate cuGraphAddKernelNode
    cuGraphInstantiateWithFlags cuGraphDestroy cuGraphLaunch cuGraphExecDestroy
);

exported! {
    fn cuInit() { if cfg!(stub) { 34 } else { 0 } }
    fn cuDeviceGetCount(count: *mut i32) { *count = 1; 0 }
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32) { *value = if attribute == 75 { 8 } else { 6 }; 0 }
    fn cuCtxPushCurrent_v2() { PUSHED.fetch_add(1, Relaxed); 0 }
    fn cuCtxPopCurrent_v2() { PUSHED.fetch_sub(1, Relaxed); 0 }
    fn cuDevicePrimaryCtxRelease_v2() { eprintln!("{} contexts are left current", PUSHED.load(Relaxed)); 0 }
    fn cuStreamCreate(stream: *mut usize) { *stream = 1; with_context("cuStreamCreate") }
    fn cuLaunchKernel() { 4321 }

    fn cuMemHostAlloc(memory: *mut *mut u8, bytes: usize) {
        *memory = vec![0; bytes].leak().as_mut_ptr();
        with_context("cuMemHostAlloc")
    }

    fn cuModuleLoadDataEx(_module: usize, text: *const c_char) {
        eprintln!("{}", CStr::from_ptr(text).to_string_lossy());
        with_context("cuModuleLoadDataEx")
    }
}
