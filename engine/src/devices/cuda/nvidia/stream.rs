//! A CUDA stream, and everything that one plan makes on the GPU.

use super::api::{self, Handle, KernelNode, PARAMS_POINTER, PARAMS_SIZE, Status};
use super::{Context, check};
use crate::devices::cuda::driver::{Dispatch, Event, Result, Stream};
use crate::devices::cuda::error::CudaError;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ops::Range;
use std::ptr::{self, null_mut};
use std::sync::Arc;
use std::time::Duration;

pub struct NvidiaStream {
    context: Arc<Context>,
    handle: Handle,
    /// By `Event`.
    events: Vec<Handle>,
    /// By the number of their first function.
    modules: HashMap<usize, Handle>,
    functions: Vec<Handle>,
    graphs: Vec<Handle>,
    pinned: *mut u8,
    pinned_bytes: usize,
}

// SAFETY: The driver's handles belong to the context, not to a thread, and every call enters the context first.
unsafe impl Send for NvidiaStream {}

impl NvidiaStream {
    pub(super) fn new(context: Arc<Context>) -> Result<Self> {
        let mut stream = Self {
            context,
            handle: null_mut(),
            events: Vec::new(),
            modules: HashMap::new(),
            functions: Vec::new(),
            graphs: Vec::new(),
            pinned: null_mut(),
            pinned_bytes: 0,
        };
        let _entered = stream.context.enter()?;
        let flags = api::STREAM_NON_BLOCKING;
        // SAFETY: The call writes one handle, which `drop` destroys.
        check("to make a stream", unsafe { api::cuStreamCreate(&mut stream.handle, flags) })?;
        for is_timed in [false, false, true, true] {
            let mut event = null_mut();
            let untimed = api::EVENT_DISABLE_TIMING;
            // SAFETY: As above.
            check("to make an event", unsafe { api::cuEventCreate(&mut event, if is_timed { 0 } else { untimed }) })?;
            stream.events.push(event);
        }
        Ok(stream)
    }

    fn call(&self, doing: &'static str, call: impl FnOnce() -> Status) -> Result<()> {
        let _entered = self.context.enter()?;
        check(doing, call())
    }

    fn pinned_at(&self, range: &Range<usize>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.pinned_bytes, "a range lies in the pinned memory");
        self.pinned.wrapping_add(range.start)
    }

    fn unpin(&mut self) {
        if std::mem::take(&mut self.pinned_bytes) > 0 {
            // SAFETY: `pin` allocated it, and with no size left nothing can reach it.
            unsafe { api::cuMemFreeHost(self.pinned.cast()) };
        }
    }

    /// The description is good while `then` runs.
    fn describe(&self, dispatch: &Dispatch, then: impl FnOnce(&KernelNode) -> Status) -> Status {
        let mut size = dispatch.params.len();
        let key = ptr::without_provenance_mut::<c_void>;
        let mut extra = [
            key(PARAMS_POINTER),
            dispatch.params.as_ptr().cast_mut().cast(),
            key(PARAMS_SIZE),
            (&raw mut size).cast(),
            null_mut(),
        ];
        then(&KernelNode {
            function: self.functions[dispatch.function],
            groups: dispatch.groups,
            threads: [dispatch.threads, 1, 1],
            shared_bytes: 0,
            params: null_mut(),
            extra: if dispatch.params.is_empty() { null_mut() } else { extra.as_mut_ptr() },
        })
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("generated text has no NUL")
}

impl Stream for NvidiaStream {
    fn load(&mut self, ptx: &str, entries: &[&str]) -> Result<Vec<usize>> {
        let mut module = null_mut();
        let mut log = [0_u8; 4096];
        let ptx = c_string(ptx);
        let mut options = [api::JIT_ERROR_LOG, api::JIT_ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let _entered = self.context.enter()?;
        // SAFETY: The text ends in a NUL, and the two options name a buffer and its size.
        match unsafe {
            api::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        } {
            api::INVALID_PTX => {
                return Err(CudaError::Refused(
                    CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into(),
                ));
            }
            missing @ (api::JIT_COMPILER_NOT_FOUND | api::UNSUPPORTED_PTX_VERSION) => {
                return Err(CudaError::BrokenDriver(super::describe(missing)));
            }
            result => check("to compile a kernel", result)?,
        }
        let first = self.functions.len();
        self.modules.insert(first, module);
        for name in entries.iter().map(|name| c_string(name)) {
            let mut function = null_mut();
            // SAFETY: The module is loaded, and the name ends in a NUL.
            check("to load a kernel", unsafe { api::cuModuleGetFunction(&mut function, module, name.as_ptr()) })?;
            self.functions.push(function);
        }
        Ok((first..self.functions.len()).collect())
    }

    fn unload(&mut self, first_function: usize) -> Result<()> {
        let Some(module) = self.modules.remove(&first_function) else { return Ok(()) };
        // SAFETY: The module is loaded, and `Stream`'s callers are done with its functions.
        self.call("to free a kernel", || unsafe { api::cuModuleUnload(module) })
    }

    fn pin(&mut self, bytes: usize) -> Result<()> {
        let _entered = self.context.enter()?;
        self.synchronize()?;
        self.unpin();
        let mut memory = null_mut();
        // SAFETY: The first call writes one pointer to so many bytes, which the second makes initialised.
        unsafe {
            check("on the host, to copy through", api::cuMemHostAlloc(&mut memory, bytes, 0))?;
            memory.cast::<u8>().write_bytes(0, bytes);
        }
        self.pinned = memory.cast();
        self.pinned_bytes = bytes;
        Ok(())
    }

    fn pinned(&mut self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: The range lies in memory that `self` owns, and `Stream`'s callers keep off what is being copied.
        unsafe { std::slice::from_raw_parts_mut(self.pinned_at(&range), range.len()) }
    }

    fn copy_in(&mut self, from: Range<usize>, address: u64) -> Result<()> {
        let source = self.pinned_at(&from).cast();
        // SAFETY: The source stays pinned until the stream is idle; the driver checks the GPU's side.
        self.call("to copy to the GPU", || unsafe {
            api::cuMemcpyHtoDAsync_v2(address, source, from.len(), self.handle)
        })
    }

    fn copy_out(&mut self, address: u64, to: Range<usize>) -> Result<()> {
        let target = self.pinned_at(&to).cast();
        // SAFETY: As in `copy_in`.
        self.call("to copy from the GPU", || unsafe {
            api::cuMemcpyDtoHAsync_v2(target, address, to.len(), self.handle)
        })
    }

    fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: Both addresses are the GPU's, which the driver checks.
        self.call("to copy on the GPU", || unsafe { api::cuMemcpyDtoDAsync_v2(to, from, bytes as usize, self.handle) })
    }

    fn launch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let [x, y, z] = dispatch.groups;
        let threads = dispatch.threads;
        self.call("to launch a kernel", || {
            // SAFETY: The driver copies the parameters before it returns, and refuses a wrong size.
            self.describe(dispatch, |node| unsafe {
                api::cuLaunchKernel(node.function, x, y, z, threads, 1, 1, 0, self.handle, null_mut(), node.extra)
            })
        })
    }

    // Built node by node: capturing a stream would fail if another thread made the GPU wait meanwhile.
    fn record(&mut self, dispatches: &[Dispatch]) -> Result<usize> {
        let doing = "to make a graph";
        let _entered = self.context.enter()?;
        let mut graph = null_mut();
        let mut executable = null_mut();
        let mut last = None;
        // SAFETY: The call writes one handle, which is destroyed below.
        check(doing, unsafe { api::cuGraphCreate(&mut graph, 0) })?;
        let built = dispatches.iter().try_for_each(|dispatch| {
            let mut node = null_mut();
            let before = last.as_slice();
            // SAFETY: As in `launch`; the node before is of the same graph.
            let added = self.describe(dispatch, |params| unsafe {
                api::cuGraphAddKernelNode(
                    &mut node,
                    graph,
                    before.first().map_or(ptr::null(), ptr::from_ref),
                    before.len(),
                    params,
                )
            });
            last = Some(node);
            check(doing, added)
        });
        // SAFETY: An executable graph does not need the graph that it was made from.
        unsafe {
            let built = built.and_then(|()| check(doing, api::cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
            api::cuGraphDestroy(graph);
            built?;
        }
        self.graphs.push(executable);
        Ok(self.graphs.len() - 1)
    }

    fn replay(&mut self, graph: usize) -> Result<()> {
        // SAFETY: Both handles are live.
        self.call("to launch a graph", || unsafe { api::cuGraphLaunch(self.graphs[graph], self.handle) })
    }

    fn forget_graphs(&mut self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: Each is destroyed once, and the driver lets one that is running finish first.
        self.graphs.drain(..).try_for_each(|graph| check("to free a graph", unsafe { api::cuGraphExecDestroy(graph) }))
    }

    fn mark(&mut self, event: Event) -> Result<()> {
        // SAFETY: Both handles are live.
        self.call("to record an event", || unsafe { api::cuEventRecord(self.events[event as usize], self.handle) })
    }

    fn wait_for(&mut self, event: Event) -> Result<()> {
        // SAFETY: The handle is live.
        self.call("while a kernel or a copy ran", || unsafe { api::cuEventSynchronize(self.events[event as usize]) })
    }

    fn elapsed(&mut self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        let [start, end] = [Event::Start, Event::End].map(|event| self.events[event as usize]);
        // SAFETY: Both handles are live, and the call writes one float.
        self.call("to read its clock", || unsafe { api::cuEventElapsedTime(&mut milliseconds, start, end) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn synchronize(&mut self) -> Result<()> {
        // SAFETY: The handle is live.
        self.call("while a kernel or a copy ran", || unsafe { api::cuStreamSynchronize(self.handle) })
    }
}

impl Drop for NvidiaStream {
    fn drop(&mut self) {
        let Ok(_entered) = self.context.enter() else { return };
        // After a failure these fail too, and the context takes everything with it.
        if self.handle.is_null() || self.synchronize().and_then(|()| self.forget_graphs()).is_err() {
            return;
        }
        self.unpin();
        // SAFETY: The stream is idle, and each handle is live and destroyed once.
        unsafe {
            self.modules.values().for_each(|module| _ = api::cuModuleUnload(*module));
            self.events.iter().for_each(|event| _ = api::cuEventDestroy_v2(*event));
            api::cuStreamDestroy_v2(self.handle);
        }
    }
}
