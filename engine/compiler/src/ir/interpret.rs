//! The one interpreter: it evaluates constants, runs host programs and is the core of the `reference` device.
//!
//! It handles arithmetic, control flow and local variables, and stops at everything else, so that its caller can
//! await a device before it goes on.

use super::*;

/// What the interpreter stopped for.
#[derive(Debug)]
pub enum Event<'f> {
    /// The caller carries out the instruction, and sets its results.
    Request(&'f Inst),
    /// A parallel loop, of either kind, is about to run an iteration.
    Iteration(&'f Inst),
    /// A parallel loop has run its last iteration.
    Joined(&'f Inst),
    FailedCheck(&'f Inst),
    /// An operation has given a NaN, and the interpreter is to stop at those. Its result is set all the same.
    NotANumber(&'f Inst),
    /// The allowance of steps is used up.
    Paused,
    Finished,
}

struct Frame<'f> {
    owner: Option<&'f Inst>,
    region: &'f Region,
    next: usize,
}

pub struct Interpreter<'f> {
    function: &'f Function,
    values: Vec<u64>,
    /// The contents of each memory that the interpreter holds itself.
    memories: Vec<Option<Vec<u8>>>,
    frames: Vec<Frame<'f>>,
    /// Instructions and loop iterations left before the next `Paused`.
    pub steps: u64,
    pub stops_at_nan: bool,
    /// Local variables that the caller holds, so as to see each access.
    pub watched: Vec<Memory>,
}

impl<'f> Interpreter<'f> {
    pub fn new(function: &'f Function, args: &[u64]) -> Self {
        let mut values: Vec<_> = function.values.iter().map(|info| info.constant.unwrap_or(0)).collect();
        function.body.params.iter().zip(args).for_each(|(param, arg)| values[param.index()] = *arg);
        let contents = |info: &MemoryInfo| match &info.space {
            Space::Table(bytes) => Some(bytes.to_vec()),
            _ => None,
        };
        let memories = function.memories.iter().map(contents).collect();
        let frames = vec![Frame { owner: None, region: &function.body, next: 0 }];
        Self { function, values, memories, frames, steps: u64::MAX, stops_at_nan: false, watched: Vec::new() }
    }

    pub fn get(&self, value: Value) -> u64 {
        self.values[value.index()]
    }

    pub fn get_all(&self, values: &[Value]) -> Vec<u64> {
        values.iter().map(|value| self.get(*value)).collect()
    }

    pub fn set(&mut self, value: Value, bits: u64) {
        self.values[value.index()] = bits;
    }

    /// Lets the interpreter serve accesses to `memory` itself.
    pub fn hold(&mut self, memory: Memory, contents: Vec<u8>) {
        self.memories[memory.index()] = Some(contents);
    }

    pub fn release(&mut self, memory: Memory) -> Option<Vec<u8>> {
        self.memories[memory.index()].take()
    }

    pub fn run(&mut self) -> Event<'f> {
        loop {
            let Some(frame) = self.frames.last_mut() else { return Event::Finished };
            if self.steps == 0 {
                return Event::Paused;
            }
            self.steps -= 1;
            let inst = frame.region.insts.get(frame.next);
            frame.next += 1;
            let event = match inst {
                Some(inst) => self.execute(inst),
                None => self.end_region(),
            };
            if let Some(event) = event {
                return event;
            }
        }
    }

    #[inline]
    fn execute(&mut self, inst: &'f Inst) -> Option<Event<'f>> {
        let args = &inst.args[..];
        let arg = |i: usize| args.get(i).map_or(0, |value| self.values[value.index()]);
        let bits @ [first, second, _] = [arg(0), arg(1), arg(2)];
        match inst.op {
            Op::Calc(calc) => return self.calculate(inst, calc, bits),
            Op::Declare(memory)
                if self.function.memory(memory).space == Space::Local && !self.watched.contains(&memory) =>
            {
                let bytes = self.function.memory(memory).bytes as usize;
                self.memories[memory.index()].get_or_insert_with(|| vec![0; bytes]);
            }
            Op::Load(memory, ty) if let Some(bytes) = &self.memories[memory.index()] => {
                self.values[inst.results[0].index()] = ty.read(bytes, first as usize).unwrap_or(0);
            }
            Op::Store(memory, ty) if let Some(bytes) = &mut self.memories[memory.index()] => {
                ty.write(bytes, first as usize, second);
            }
            Op::Check(_) => return (first == 0).then_some(Event::FailedCheck(inst)),
            Op::If => self.enter(inst, usize::from(first == 0)),
            Op::For(_) => {
                let params = &inst.regions[0].params;
                self.set(params[0], first);
                self.copy(&params[1..], &args[2..]);
                return self.continue_for(inst);
            }
            Op::Loop => {
                self.copy(&inst.regions[0].params, args);
                self.enter(inst, 0);
            }
            Op::While if first == 0 => {
                let owner = self.frames.pop().and_then(|frame| frame.owner).expect("`While` stands in a loop");
                self.copy(&owner.results, &args[1..]);
            }
            Op::While => {}
            Op::Parallel(..) if args.iter().any(|extent| self.get(*extent) == 0) => return Some(Event::Joined(inst)),
            Op::Parallel(..) => {
                inst.regions[0].params.iter().for_each(|index| self.set(*index, 0));
                self.enter(inst, 0);
                return Some(Event::Iteration(inst));
            }
            _ => return Some(Event::Request(inst)),
        }
        None
    }

    #[inline]
    fn calculate(&mut self, inst: &'f Inst, calc: Calc, bits: [u64; 3]) -> Option<Event<'f>> {
        let operand = self.function.ty(inst.args[0]);
        let ty = self.function.ty(inst.results[0]);
        let result = calc.evaluate(operand, ty, bits);
        self.set(inst.results[0], result);
        let computes = !matches!(calc, Calc::Select | Calc::Bitcast);
        (self.stops_at_nan && computes && ty.is_float() && ty.float(result).is_nan()).then_some(Event::NotANumber(inst))
    }

    fn end_region(&mut self) -> Option<Event<'f>> {
        let Frame { owner, region, .. } = self.frames.pop()?;
        let owner = owner?;
        match owner.op {
            Op::For(_) => {
                // The index may be among the yields, so it advances last.
                self.copy(&region.params[1..], &region.yields);
                let index = region.params[0];
                self.set(index, self.get(index).wrapping_add(1) & self.function.ty(index).mask());
                return self.continue_for(owner);
            }
            Op::Loop => {
                self.copy(&region.params, &region.yields);
                self.enter(owner, 0);
            }
            Op::Parallel(..) => {
                for (index, extent) in region.params.iter().zip(&owner.args).rev() {
                    let next = self.get(*index) + 1;
                    if next < self.get(*extent) {
                        self.set(*index, next);
                        self.enter(owner, 0);
                        return Some(Event::Iteration(owner));
                    }
                    self.set(*index, 0);
                }
                return Some(Event::Joined(owner));
            }
            _ => self.copy(&owner.results, &region.yields),
        }
        None
    }

    fn continue_for(&mut self, inst: &'f Inst) -> Option<Event<'f>> {
        let params = &inst.regions[0].params;
        let ty = self.function.ty(params[0]);
        let event = if ty.integer(self.get(params[0])) < ty.integer(self.get(inst.args[1])) {
            self.enter(inst, 0);
            Event::Iteration(inst)
        } else {
            self.copy(&inst.results, &params[1..]);
            Event::Joined(inst)
        };
        inst.op.is_parallel().then_some(event)
    }

    fn enter(&mut self, owner: &'f Inst, region: usize) {
        self.frames.push(Frame { owner: Some(owner), region: &owner.regions[region], next: 0 });
    }

    fn copy(&mut self, to: &[Value], from: &[Value]) {
        let bits: SmallVec<[u64; 8]> = from.iter().map(|value| self.get(*value)).collect();
        to.iter().zip(bits).for_each(|(value, bits)| self.set(*value, bits));
    }
}
