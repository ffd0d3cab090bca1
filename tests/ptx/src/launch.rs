//! Launch limits, and the scheduling of a block's threads around barriers and shuffles.
//!
//! Threads run one at a time, and a warp runs all the way to the next barrier before another starts. The order flips
//! at each barrier, and odd blocks start backwards, so code that lacks a barrier reads stale data in one order or the
//! other. Or else they take short turns at random, which shows a sequence of accesses that is not atomic.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::ops::Range;

use crate::error::{Fault, Limit};
use crate::float::single_result;
use crate::memory::{JUNK_BYTE, Memory};
use crate::program::{BlockRule, Kernel, Op, SPECIAL_REGISTERS, Shuffle, Slot};
use crate::thread::{self, Spaces, Stop};

const WARP_SIZE: usize = 32;
/// The most accesses to memory in a random turn.
const LONGEST_TURN: u32 = 3;
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_BLOCK_THREADS: u128 = 1024;
const MAX_PARAM_BYTES: usize = 4096;
const MAX_SHARED_BYTES: usize = 48 << 10;
const MAX_LOCAL_BYTES: usize = 512 << 10;

pub fn check_limits(kernel: &Kernel, grid: [u32; 3], block: [u32; 3], param_bytes: usize) -> Result<(), Limit> {
    let within = |extents: [u32; 3], most: [u32; 3]| (0..3).all(|axis| (1..=most[axis]).contains(&extents[axis]));
    if !within(grid, MAX_GRID) {
        return Err(Limit::Grid(grid));
    }
    if !within(block, MAX_BLOCK) || volume(block) > MAX_BLOCK_THREADS {
        return Err(Limit::Block(block));
    }
    match kernel.block_rule {
        // `.maxntid` bounds the number of threads, not each extent.
        Some(BlockRule::AtMost(most)) if volume(block) > volume(most) => return Err(Limit::MaxThreads { block, most }),
        Some(BlockRule::Exactly(required)) if block != required => {
            return Err(Limit::RequiredThreads { block, required });
        }
        _ => {}
    }
    for (space, bytes, most) in [
        ("param", kernel.param_bytes, MAX_PARAM_BYTES),
        ("shared", kernel.shared.bytes, MAX_SHARED_BYTES),
        ("local", kernel.local.bytes, MAX_LOCAL_BYTES),
    ] {
        if bytes > most {
            return Err(Limit::SpaceSize { space, bytes, most });
        }
    }
    if param_bytes != kernel.param_bytes {
        return Err(Limit::ParamLength { expected: kernel.param_bytes, found: param_bytes });
    }
    Ok(())
}

pub struct Failure {
    pub instruction: usize,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub fault: Fault,
}

pub fn run(
    kernel: &Kernel,
    grid: [u32; 3],
    block: [u32; 3],
    params: &[u8],
    memory: &mut Memory,
    interleaving: Option<u64>,
) -> Result<(), Failure> {
    memory.begin_launch();
    let threads: Vec<_> = indices(block).map(|index| Thread { index, position: 0, ready: true }).collect();
    let threads_wait =
        kernel.code.iter().any(|instruction| matches!(instruction.op, Op::Barrier | Op::Shuffle(_) | Op::Multiply(_)));
    let frames = (0..if threads_wait || interleaving.is_some() { threads.len() } else { 1 })
        .map(|_| Frame { registers: kernel.initial_registers.clone(), local: vec![0; kernel.local.bytes] })
        .collect();
    let mut runner = Block {
        kernel,
        grid,
        extents: block,
        index: [0; 3],
        params: params.to_vec(),
        global: memory,
        shared: vec![0; kernel.shared.bytes],
        threads,
        frames,
        random: interleaving.map(Pcg32::seed_from_u64),
    };
    indices(grid).zip([false, true].into_iter().cycle()).try_for_each(|(index, backwards)| runner.run(index, backwards))
}

fn volume(extents: [u32; 3]) -> u128 {
    extents.into_iter().map(u128::from).product()
}

/// Every index within the extents, with x varying fastest.
fn indices([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn in_order(range: Range<usize>, backwards: bool) -> impl Iterator<Item = usize> {
    range.clone().map(move |index| if backwards { range.start + range.end - 1 - index } else { index })
}

struct Thread {
    index: [u32; 3],
    /// The instruction to run next if the thread is ready, else the one that stopped it.
    position: usize,
    ready: bool,
}

/// A thread's private storage.
struct Frame {
    registers: Vec<u64>,
    local: Vec<u8>,
}

/// The state of the block that is running, whose buffers serve every block of the launch.
struct Block<'a> {
    kernel: &'a Kernel,
    grid: [u32; 3],
    extents: [u32; 3],
    index: [u32; 3],
    params: Vec<u8>,
    global: &'a mut Memory,
    shared: Vec<u8>,
    threads: Vec<Thread>,
    /// One for each thread, or one for all if each runs to its end before the next starts.
    frames: Vec<Frame>,
    /// Picks the turns, if they are random.
    random: Option<Pcg32>,
}

impl Block<'_> {
    fn run(&mut self, index: [u32; 3], mut backwards: bool) -> Result<(), Failure> {
        self.index = index;
        self.shared.fill(JUNK_BYTE);
        for thread in &mut self.threads {
            (thread.position, thread.ready) = (0, true);
        }
        let count = self.threads.len();
        loop {
            self.take_random_turns()?;
            for warp in in_order(0..count.div_ceil(WARP_SIZE), backwards) {
                self.run_warp(warp * WARP_SIZE..count.min((warp + 1) * WARP_SIZE), backwards)?;
            }
            if !self.pass_barrier()? {
                return Ok(());
            }
            backwards = !backwards;
        }
    }

    /// Runs until every thread waits, if turns are random.
    fn take_random_turns(&mut self) -> Result<(), Failure> {
        let mut ready: Vec<_> = (0..self.threads.len()).filter(|thread| self.threads[*thread].ready).collect();
        while let Some(random) = self.random.as_mut().filter(|_| !ready.is_empty()) {
            let chosen = random.random_range(0..ready.len());
            let accesses = random.random_range(1..=LONGEST_TURN);
            self.run_thread(ready[chosen], Some(accesses))?;
            if !self.threads[ready[chosen]].ready {
                ready.swap_remove(chosen);
            }
        }
        Ok(())
    }

    /// Runs until each thread of the warp has exited or waits at a barrier.
    fn run_warp(&mut self, warp: Range<usize>, backwards: bool) -> Result<(), Failure> {
        loop {
            for thread in in_order(warp.clone(), backwards) {
                if self.threads[thread].ready {
                    self.run_thread(thread, None)?;
                }
            }
            if !self.pass_shuffle(&warp)? && !self.pass_multiplication(&warp)? {
                return Ok(());
            }
        }
    }

    fn run_thread(&mut self, number: usize, accesses: Option<u32>) -> Result<(), Failure> {
        let thread = &mut self.threads[number];
        let frame_number = number.min(self.frames.len() - 1);
        let frame = &mut self.frames[frame_number];
        // A thread that resumes does so after the instruction that stopped it, so never at the first.
        if thread.position == 0 {
            frame.local.fill(JUNK_BYTE);
            frame.registers.copy_from_slice(&self.kernel.initial_registers);
            let specials = [thread.index, self.extents, self.index, self.grid];
            for (register, &value) in frame.registers.iter_mut().zip(specials.as_flattened()) {
                *register = u64::from(value);
            }
            frame.registers[SPECIAL_REGISTERS.len() - 1] = (number % WARP_SIZE) as u64;
        }
        let mut spaces =
            Spaces { params: &mut self.params, global: self.global, shared: &mut self.shared, local: &mut frame.local };
        let stop = thread::run(self.kernel, &mut thread.position, &mut frame.registers, &mut spaces, accesses);
        self.threads[number].ready = stop.map_err(|fault| self.failure(number, fault))? == Stop::Yields;
        Ok(())
    }

    /// Completes a shuffle that all its members have reached. False if no thread of the warp waits at one.
    fn pass_shuffle(&mut self, warp: &Range<usize>) -> Result<bool, Failure> {
        let mut stuck = None;
        for thread in warp.clone() {
            let Op::Shuffle(shuffle) = *self.stopped_at(thread) else { continue };
            let members = self.register(thread, shuffle.members);
            self.expect_member(thread, thread - warp.start, members)?;
            let arrived = warp
                .clone()
                .filter(|&other| self.threads[other].position == self.threads[thread].position)
                .filter(|&other| self.register(other, shuffle.members) == members)
                .fold(0, |lanes, other| lanes | 1 << (other - warp.start));
            match members & !arrived {
                0 => return self.exchange(warp.start, shuffle, members).map(|()| true),
                // The missing lanes may yet come, once they are past a shuffle of their own.
                missing => stuck = stuck.or(Some(self.failure(thread, Fault::ShuffleIncomplete { missing }))),
            }
        }
        stuck.map_or(Ok(false), Err)
    }

    /// Completes the `mma` at which a whole warp waits. False if none of its threads waits at one.
    fn pass_multiplication(&mut self, warp: &Range<usize>) -> Result<bool, Failure> {
        let waiting = |thread| if let Op::Multiply(it) = *self.stopped_at(thread) { Some((thread, it)) } else { None };
        let Some((first, multiplication)) = warp.clone().find_map(waiting) else { return Ok(false) };
        let position = self.threads[first].position;
        if warp.len() < WARP_SIZE || warp.clone().any(|thread| self.threads[thread].position != position) {
            return Err(self.failure(first, Fault::MultiplicationIncomplete));
        }
        let sums = multiplication.evaluate(|lane, slots| {
            slots.elements().iter().map(|slot| self.register(warp.start + lane, *slot)).collect()
        });
        for (thread, sums) in warp.clone().zip(sums) {
            for (slot, sum) in multiplication.d.elements().iter().zip(sums) {
                self.frames[thread].registers[*slot as usize] = single_result(sum);
            }
            self.resume(thread);
        }
        Ok(true)
    }

    fn exchange(&mut self, first_thread: usize, shuffle: Shuffle, members: u32) -> Result<(), Failure> {
        let lanes = (0..WARP_SIZE).filter(|lane| members >> lane & 1 != 0);
        let mut received = [0; WARP_SIZE];
        for lane in lanes.clone() {
            let thread = first_thread + lane;
            let field = |slot, shift: u32| (self.register(thread, slot) >> shift) as usize % WARP_SIZE;
            let (clamp, segment) = (field(shuffle.segment_and_clamp, 0), field(shuffle.segment_and_clamp, 8));
            let partner = lane ^ field(shuffle.lane_xor, 0);
            let source = if partner <= (lane & segment) | (clamp & !segment) { partner } else { lane };
            self.expect_member(thread, source, members)?;
            received[lane] = self.register(first_thread + source, shuffle.value);
        }
        for lane in lanes {
            self.frames[first_thread + lane].registers[shuffle.destination as usize] = u64::from(received[lane]);
            self.resume(first_thread + lane);
        }
        Ok(())
    }

    fn expect_member(&self, thread: usize, lane: usize, members: u32) -> Result<(), Failure> {
        if members >> lane & 1 == 0 {
            return Err(self.failure(thread, Fault::ShuffleOutsideMask { lane, members }));
        }
        Ok(())
    }

    /// Releases the barrier at which all threads wait. False if all have exited.
    fn pass_barrier(&mut self) -> Result<bool, Failure> {
        let all = 0..self.threads.len();
        let Some(waiting) = all.clone().find(|&thread| matches!(self.stopped_at(thread), Op::Barrier)) else {
            return Ok(false);
        };
        let barrier = self.threads[waiting].position;
        if let Some(stray) = self.threads.iter().position(|thread| thread.position != barrier) {
            let line = self.kernel.lines[barrier];
            let fault = match self.stopped_at(stray) {
                Op::Barrier => Fault::DifferentBarriers { other_line: line },
                _ => Fault::ExitBeforeBarrier { barrier_line: line },
            };
            return Err(self.failure(stray, fault));
        }
        all.for_each(|thread| self.resume(thread));
        Ok(true)
    }

    fn resume(&mut self, thread: usize) {
        self.threads[thread].position += 1;
        self.threads[thread].ready = true;
    }

    fn stopped_at(&self, thread: usize) -> &Op {
        &self.kernel.code[self.threads[thread].position].op
    }

    fn register(&self, thread: usize, slot: Slot) -> u32 {
        self.frames[thread].registers[slot as usize] as u32
    }

    fn failure(&self, thread: usize, fault: Fault) -> Failure {
        let Thread { index, position, .. } = self.threads[thread];
        Failure { instruction: position, block: self.index, thread: index, fault }
    }
}
