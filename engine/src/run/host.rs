//! Runs the host program: the control flow around the launches, and its allocations.

use super::Executor;
use crate::devices::backend::Failure;
use crate::devices::interpreting::{STEPS_BETWEEN_PAUSES, fault_of};
use crate::memory::BufferRead;
use smallvec::SmallVec;
use squall_compiler::ir::{Event, Function, Inst, Interpreter, Memory, Op, Space, Type};
use squall_compiler::{Buffer, Diagnostic, limits};

/// A buffer up to this size is fetched whole, since its other values are usually wanted next.
const FETCH_BYTES: u64 = 4096;

/// Bytes that have been read back from a buffer since the last launch.
pub(super) struct Fetched {
    buffer: u32,
    offset: u64,
    bytes: Vec<u8>,
}

/// Where a host program's arguments by value come from.
#[derive(Clone, Copy)]
pub(super) enum Values<'v> {
    /// The program's own. `is_last` tells whether the execution ends with this host program.
    Parameters { is_last: bool },
    /// Those of a procedure, by the positions of its parameters.
    Sizes(&'v [u64]),
}

fn buffer_of(host: &Function, memory: Memory) -> u32 {
    match host.memory(memory).space {
        Space::Buffer(number) => number,
        ref other => unreachable!("the host holds {other:?} itself"),
    }
}

/// Whether nothing on the device can change once the host has come to this instruction.
fn follows_last_launch(host: &Function, inst: &Inst) -> bool {
    let changes = |inst: &Inst| matches!(inst.op, Op::Launch(_) | Op::Allocate(..) | Op::Swap(..));
    let mut end = host.body.insts.iter().rev().take_while(|piece| !piece.any(&changes));
    end.any(|piece| piece.any(&|inner| std::ptr::eq(inner, inst)))
}

impl Executor {
    /// Returns the bits of what the tasks return. The last launches may still be in the queue.
    pub(super) async fn run_host(&mut self, number: usize, values: Values<'_>) -> Result<Vec<u64>, Failure> {
        let program = self.program.clone();
        let mut fetched = Vec::new();
        let host = program.hosts().nth(number).expect("it was linked");
        let mut interpreter = Interpreter::new(host, &[]);
        interpreter.stops_at_nan = self.stops_at_nan;
        for (memory, info) in host.memories() {
            if let Space::Argument(position) = info.space {
                let position = position as usize;
                let value = match values {
                    Values::Parameters { .. } => self.params[position].value.as_deref().unwrap_or_default(),
                    Values::Sizes(sizes) => &sizes[position].to_le_bytes(),
                };
                interpreter.hold(memory, value.to_vec());
            }
        }
        interpreter.steps = STEPS_BETWEEN_PAUSES;
        loop {
            let inst = match interpreter.run() {
                Event::Finished => return Ok(interpreter.get_all(&host.body.yields)),
                Event::Request(inst) => inst,
                Event::Paused => {
                    interpreter.steps = STEPS_BETWEEN_PAUSES;
                    self.monitor.check()?;
                    // This loop may be endless for just the reason that a launch has failed, or is going to.
                    if !self.is_dry_run {
                        self.flush().await?;
                        self.check_status(None).await?;
                    }
                    continue;
                }
                event => return Err(fault_of(&event, host, &interpreter, &program.sites).into()),
            };
            let args: SmallVec<[u64; 16]> = inst.args.iter().map(|arg| interpreter.get(*arg)).collect();
            match inst.op {
                Op::Len(memory) => interpreter.set(inst.results[0], self.lengths[buffer_of(host, memory) as usize]),
                Op::Readback(..) if self.is_dry_run => return Ok(Vec::new()),
                Op::Readback(memory, ty) => {
                    let buffer = buffer_of(host, memory);
                    if matches!(values, Values::Parameters { is_last: true }) && follows_last_launch(host, inst) {
                        self.flush().await?;
                        self.read_results((self.store.bytes(buffer) <= FETCH_BYTES).then_some(buffer)).await?;
                    }
                    let bits = self.fetch(buffer, ty, args[0], &mut fetched).await?;
                    interpreter.set(inst.results[0], bits);
                }
                Op::Allocate(memory, size) => self.allocate(buffer_of(host, memory), args[0], size, inst).await?,
                Op::Swap(first, second) => {
                    let [first, second] = [first, second].map(|memory| buffer_of(host, memory));
                    self.flush().await?;
                    self.swap(first, second);
                }
                Op::Launch(kernel) => self.enqueue(kernel, &args).await?,
                _ => {}
            }
            if !matches!(inst.op, Op::Len(_) | Op::Readback(..)) {
                fetched.clear();
            }
        }
    }

    /// No launch may be waiting.
    pub(super) fn swap(&mut self, first: u32, second: u32) {
        self.store.swap(first, second);
        self.lengths.swap(first as usize, second as usize);
    }

    async fn allocate(&mut self, buffer: u32, length: u64, size: u32, inst: &Inst) -> Result<(), Failure> {
        let bytes = length.saturating_mul(size.into());
        let Buffer::Temporary { grain } = self.program.buffers[buffer as usize] else {
            unreachable!("only a `vec!` allocates")
        };
        if length.max(bytes / u64::from(grain)) > limits::ARRAY_SCALARS {
            let message = format!(
                "cannot make a `Vec` of {length} elements: an array holds at most {} numbers",
                limits::ARRAY_SCALARS
            );
            return Err(Diagnostic::fault(inst.span, message).into());
        }
        if self.waiting().any(|part| part.footprint.of_buffer(buffer).is_some()) {
            self.flush().await?;
        }
        self.lengths[buffer as usize] = length;
        self.store.replace(buffer, bytes, None);
        Ok(())
    }

    /// The bits of one element.
    pub(super) async fn fetch(
        &mut self,
        buffer: u32,
        ty: Type,
        index: u64,
        fetched: &mut Vec<Fetched>,
    ) -> Result<u64, Failure> {
        let element_bytes = u64::from(ty.size());
        let buffer_bytes = self.store.bytes(buffer);
        let window = if buffer_bytes <= FETCH_BYTES {
            0..buffer_bytes
        } else {
            let start = index * element_bytes / 8 * 8;
            start..buffer_bytes.min(start + 8)
        };
        let offset = window.start;
        let position = match fetched.iter().position(|known| known.buffer == buffer && known.offset == offset) {
            Some(position) => position,
            None => {
                let mut bytes = vec![0; (window.end - offset) as usize];
                self.flush().await?;
                self.check_status(Some(BufferRead { buffer, offset, into: &mut bytes })).await?;
                self.store.recorder.note_readback();
                fetched.push(Fetched { buffer, offset, bytes });
                fetched.len() - 1
            }
        };
        Ok(ty.read(&fetched[position].bytes, (index - offset / element_bytes) as usize).unwrap_or(0))
    }
}
