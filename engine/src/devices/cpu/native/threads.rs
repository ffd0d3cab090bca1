//! Runs the chunks of a launch on the calling thread and rayon's.

use super::{Function, Machine};
use crate::devices::backend::{Code, Failure, Launch, LocalFuture};
use crate::devices::code_table::CodeTable;
use crate::devices::cpu::job::{self, Job, Loaded};
use crate::devices::host_memory::{Aligned, Buffers, Runner};
use crate::devices::sharing;
use squall_compiler::Kernel;
use squall_compiler::back::cpu;
use std::cell::RefCell;
use std::mem::take;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// So many stretches of chunks are dealt out, however many threads there are. A power of two.
const MOST_STRETCHES: usize = 512;

pub struct Kernels {
    pub machine: Machine,
    pub loaded: CodeTable<Loaded<Function>>,
}

impl Runner for Kernels {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, usize> {
        Box::pin(async {
            let mut compiled = cpu::compile(kernel, self.machine.target());
            let function = self.machine.load(&std::mem::take(&mut compiled.code))?;
            Ok(self.loaded.insert(Loaded { compiled, function }))
        })
    }

    fn release(&mut self, code: Code) {
        self.loaded.remove(code);
    }

    fn run(&mut self, launch: &Launch, buffers: &mut Buffers) -> Result<(), Failure> {
        let loaded = &self.loaded[launch.code];
        let job = Job::new(loaded, launch, |buffer| {
            let bytes = buffers.address(buffer);
            [bytes.expose_provenance() as u64, bytes.len() as u64]
        });
        let run = Run { job: &job, launch, function: &loaded.function, first_failed: usize::MAX.into() };
        for (partial, total) in job.compiled.reductions.iter().zip(run.shared(0..job.chunks.count())?) {
            job::deliver(partial, total, &mut buffers.bytes(partial.buffer)[job::place_of(partial)..]);
        }
        Ok(())
    }
}

struct Run<'r> {
    job: &'r Job<'r>,
    launch: &'r Launch<'r>,
    function: &'r Function,
    /// Chunks after this one need not run. Those before it do, so the fault reported does not depend on timing.
    first_failed: AtomicUsize,
}

impl Run<'_> {
    /// Returns the chunks' total of each reduction. The tree is that of `in_order`, whoever runs its parts.
    fn shared(&self, chunks: Range<usize>) -> Result<Vec<u64>, Failure> {
        if !self.job.chunks.is_worth_threads || chunks.len() == 1 {
            return self.in_order(chunks);
        }
        if chunks.len() > self.job.chunks.most_at_once() {
            let [first, second] = halves(chunks);
            return Ok(self.job.combine(self.shared(first)?, self.shared(second)?));
        }
        let mut stretches = vec![chunks];
        while stretches.len() < MOST_STRETCHES && stretches.iter().any(|stretch| stretch.len() > 1) {
            stretches = stretches.into_iter().flat_map(halves).collect();
        }
        let outcomes = sharing::map(stretches.len(), |position| self.in_order(stretches[position].clone()));
        let mut totals = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
        while totals.len() > 1 {
            let pairs = totals.as_chunks_mut().0.iter_mut();
            totals = pairs.map(|[first, second]| self.job.combine(take(first), take(second))).collect();
        }
        Ok(totals.remove(0))
    }

    fn in_order(&self, chunks: Range<usize>) -> Result<Vec<u64>, Failure> {
        if chunks.is_empty() || chunks.start > self.first_failed.load(Ordering::Relaxed) {
            return Ok(Vec::new());
        }
        if chunks.len() == 1 {
            return self
                .one(chunks.start)
                .inspect_err(|_| _ = self.first_failed.fetch_min(chunks.start, Ordering::Relaxed));
        }
        let [first, second] = halves(chunks);
        Ok(self.job.combine(self.in_order(first)?, self.in_order(second)?))
    }

    fn one(&self, number: usize) -> Result<Vec<u64>, Failure> {
        thread_local!(static FRAME: RefCell<Option<Aligned>> = RefCell::default());
        self.launch.check_cancelled()?;
        FRAME.with_borrow_mut(|frame| {
            let Job { compiled, slots: template, chunks, .. } = self.job;
            let layout = &compiled.frame;
            frame.take_if(|frame| frame.bytes().len() < layout.bytes as usize);
            let frame = match frame {
                Some(frame) => frame.bytes(),
                none => none.insert(Aligned::new(layout.bytes.next_multiple_of(8).into())?).bytes(),
            };
            let slots: &mut [u64] = bytemuck::cast_slice_mut(frame);
            slots[..template.len()].copy_from_slice(template);
            chunks.write_bounds(number, &mut slots[..layout.args as usize]);
            // SAFETY: The frame has the layout that the function was compiled for, and names buffers that the launch
            // borrows exclusively. Every access is checked against its array, or proved inside it for these arguments.
            let outcome = unsafe { (self.function.entry)(frame.as_mut_ptr()) };
            let total = |partial: &cpu::Partial| partial.ty.read(&frame[partial.offset as usize..], 0);
            match outcome.checked_sub(1) {
                Some(site) => Err(self.job.fault(site, &frame[layout.scratch as usize..])),
                None => Ok(compiled.reductions.iter().filter_map(total).collect()),
            }
        })
    }
}

/// Of a single chunk, the second half is empty.
fn halves(chunks: Range<usize>) -> [Range<usize>; 2] {
    let middle = chunks.start.midpoint(chunks.end).max(chunks.end.min(chunks.start + 1));
    [chunks.start..middle, middle..chunks.end]
}
