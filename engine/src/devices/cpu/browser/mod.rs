//! Runs lane IR as WebAssembly modules, on every core if the page is cross-origin isolated.

mod pool;

use super::job::{self, Job, Loaded};
use crate::devices::backend::{Block, Code, Failure, Launch, LocalFuture, MemoryTraits, Read, Region, Session, ready};
use crate::devices::code_table::CodeTable;
use pool::{ALIGNMENT, Allocation, Heap};
use squall_compiler::Kernel;
use squall_compiler::back::cpu::{self, wasm};
use squall_compiler::target::CpuTarget;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

/// Bounds the table that describes them.
const CHUNKS_PER_ORDER: usize = 4096;

pub async fn start_threads() {
    if let Ok(heap) = Heap::get() {
        JsFuture::from(heap.pool.start()).await.ok();
    }
}

pub struct Machine(Rc<Heap>);

impl Machine {
    pub fn all() -> Result<Vec<Self>, String> {
        Ok(vec![Self(Heap::get()?)])
    }

    pub fn target(&self) -> CpuTarget {
        CpuTarget::WASM
    }

    pub fn describe(&self) -> String {
        match (self.0.pool.threads(), self.0.pool.is_shared()) {
            (1, false) => "WebAssembly SIMD, one thread, since the page is not cross-origin isolated".into(),
            (1, true) => "WebAssembly SIMD, one thread".into(),
            (threads, _) => format!("WebAssembly SIMD, {threads} threads"),
        }
    }

    pub fn session(&self) -> Box<dyn Session> {
        Box::new(Kernels { heap: self.0.clone(), loaded: CodeTable::default() })
    }
}

struct Function {
    run: js_sys::Function,
    /// Helpers compile it from these bytes, and know it again by its number.
    code: Allocation,
    bytes: u32,
    id: u32,
}

struct Kernels {
    heap: Rc<Heap>,
    loaded: CodeTable<Loaded<Function>>,
}

fn address(region: &Region) -> u32 {
    region.memory::<Allocation>().address() + region.offset as u32
}

impl Session for Kernels {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, Code> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Box::pin(async {
            let pool = &self.heap.pool;
            let mut compiled = cpu::compile(kernel, CpuTarget::WASM);
            let module = wasm::module(&[("run".into(), &std::mem::take(&mut compiled.code))], pool.is_shared())?.bytes;
            let run = JsFuture::from(pool.load(&module))
                .await
                .map_err(|error| Failure::Device(format!("the browser refused the kernel's code: {error:?}")))?;
            let code = self.heap.allocate(module.len() as u64)?;
            let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            pool.write(code.address(), &module);
            let function = Function { run: run.unchecked_into(), code, bytes: module.len() as u32, id };
            let index = self.loaded.insert(Loaded { compiled, function });
            Ok(Code { index, emulates: false })
        })
    }

    fn release(&mut self, code: Code) -> Result<(), Failure> {
        self.loaded.remove(code);
        Ok(())
    }

    fn memory(&self) -> MemoryTraits {
        MemoryTraits { largest: u64::MAX, alignment: ALIGNMENT, divides_blocks: true }
    }

    #[expect(clippy::arc_with_non_send_sync, reason = "only JavaScript's helpers are other threads")]
    fn new_block(&mut self, bytes: u64) -> Result<Block, Failure> {
        Ok(Arc::new(self.heap.allocate(bytes)?))
    }

    fn write(&mut self, to: &Region, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        self.heap.pool.write(address(to) + offset as u32, bytes);
        Ok(())
    }

    fn copy(&mut self, from: &Region, to: &Region, bytes: u64) -> Result<(), Failure> {
        self.heap.pool.copy(address(from), address(to), bytes as u32);
        Ok(())
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Failure> {
        let loaded = &self.loaded[launch.code];
        let pool = &self.heap.pool;
        let locate = |buffer| [address(launch.region(buffer)).into(), launch.region(buffer).bytes];
        let job = Job::new(loaded, launch, locate);
        let threads = if job.chunks.is_worth_threads { pool.threads() } else { 1 };
        let frame_bytes = job.compiled.frame.bytes.next_multiple_of(ALIGNMENT as u32);
        let frames = self.heap.allocate(u64::from(threads) * u64::from(frame_bytes))?;
        (0..threads)
            .for_each(|thread| pool.write(frames.address() + thread * frame_bytes, bytemuck::cast_slice(&job.slots)));
        let order =
            Order { heap: &self.heap, job: &job, launch, function: &loaded.function, frames, frame_bytes, threads };
        for (partial, total) in job.compiled.reductions.iter().zip(order.chunks(0..job.chunks.count())?) {
            let place = address(launch.region(partial.buffer)) + job::place_of(partial) as u32;
            let mut bytes = [0; 8];
            let element = &mut bytes[..partial.access.size() as usize];
            pool.read(place, element);
            job::deliver(partial, total, element);
            pool.write(place, element);
        }
        Ok(())
    }

    fn read<'s>(&'s mut self, reads: &'s mut [Read]) -> LocalFuture<'s, ()> {
        reads.iter_mut().for_each(|read| self.heap.pool.read(address(read.region) + read.offset as u32, read.into));
        ready(Ok(()))
    }

    fn finish(&mut self) -> LocalFuture<'_, ()> {
        ready(Ok(()))
    }
}

/// What the threads are told. Each chunk has a record: its outcome and its thread, its part and bounds, and its totals.
struct Order<'o> {
    heap: &'o Rc<Heap>,
    job: &'o Job<'o>,
    launch: &'o Launch<'o>,
    function: &'o Function,
    /// One for each thread.
    frames: Allocation,
    frame_bytes: u32,
    threads: u32,
}

impl Order<'_> {
    /// Returns the chunks' total of each reduction.
    fn chunks(&self, chunks: Range<usize>) -> Result<Vec<u64>, Failure> {
        if chunks.len() > CHUNKS_PER_ORDER.min(self.job.chunks.most_at_once()) {
            let middle = chunks.start.midpoint(chunks.end);
            return Ok(self.job.combine(self.chunks(chunks.start..middle)?, self.chunks(middle..chunks.end)?));
        }
        self.launch.check_cancelled()?;
        let compiled = self.job.compiled;
        let pool = &self.heap.pool;
        let bounds = self.job.chunks.slots();
        let totals = compiled.reductions.len();
        let record_slots = 1 + bounds + totals;
        let mut records = vec![0_u64; chunks.len() * record_slots];
        for (number, record) in chunks.clone().zip(records.chunks_mut(record_slots)) {
            self.job.chunks.write_bounds(number, &mut record[..=bounds]);
        }
        let places: Vec<u32> = compiled.reductions.iter().map(|partial| partial.offset / 4).collect();
        let table = self.heap.allocate((size_of_val(&records[..]) + size_of_val(&places[..])) as u64)?;
        let places_address = table.address() + size_of_val(&records[..]) as u32;
        pool.write(table.address(), bytemuck::cast_slice(&records));
        pool.write(places_address, bytemuck::cast_slice(&places));

        // But for the code's, addresses and sizes count words.
        let Function { run, code, bytes, id } = self.function;
        let order: [&[u32]; 4] = [
            &[self.heap.pages.get(), *id, code.address(), *bytes],
            &[chunks.len() as u32, table.address() / 4, 2 * record_slots as u32],
            &[self.frames.address() / 4, self.frame_bytes / 4],
            &[2 * (compiled.frame.args - bounds as u32), 2 * bounds as u32, places_address / 4, totals as u32],
        ];
        pool.write(pool::ORDER as u32, bytemuck::cast_slice(&order.concat()));
        pool.lead(run, self.threads > 1);

        pool.read(table.address(), bytemuck::cast_slice_mut(&mut records));
        if let Some(failed) = records.iter().step_by(record_slots).find(|head| **head as u32 != 0) {
            let mut frame = vec![0; self.frame_bytes as usize];
            pool.read(self.frames.address() + (failed >> 32) as u32 * self.frame_bytes, &mut frame);
            return Err(self.job.fault(*failed as u32 - 1, &frame[compiled.frame.scratch as usize..]));
        }
        Ok(self.total(&records.chunks(record_slots).map(|record| &record[1 + bounds..]).collect::<Vec<_>>()))
    }

    fn total(&self, chunks: &[&[u64]]) -> Vec<u64> {
        match chunks {
            [only] => {
                only.iter().zip(&self.job.compiled.reductions).map(|(bits, partial)| bits & partial.ty.mask()).collect()
            }
            _ => self.job.combine(self.total(&chunks[..chunks.len() / 2]), self.total(&chunks[chunks.len() / 2..])),
        }
    }
}
