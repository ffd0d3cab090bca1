//! The `reference` device: interprets kernels as they were lowered, in order, and checks what other devices assume.

mod races;

use super::backend::{Backend, Code, Failure, Launch, LocalFuture, Session, ready};
use super::code_table::CodeTable;
use super::host_memory::{Buffers, InProcess, Runner};
use super::interpreting::{STEPS_BETWEEN_PAUSES, fault_of};
use crate::devices::{Device, DeviceInfo};
use crate::error::Error;
use races::{Access, Races};
use squall_compiler::ir::*;
use squall_compiler::target::Target;
use squall_compiler::{Buffer, Kernel, Program, Sites, status};
use std::sync::Arc;

struct Reference(DeviceInfo);

pub fn open() -> Device {
    let description = "an interpreter that runs iterations in order, and names both of a race".into();
    Device::from_backend(Reference(DeviceInfo { name: "reference".into(), description, ..DeviceInfo::default() }))
}

impl Backend for Reference {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn target(&self) -> Target {
        Target::Interpreter
    }

    fn session(&self, program: &Arc<Program>) -> Result<Box<dyn Session>, Error> {
        let runner = Checker { program: program.clone(), kernels: CodeTable::default() };
        Ok(Box::new(InProcess(runner)))
    }
}

struct Checker {
    program: Arc<Program>,
    kernels: CodeTable<Kernel>,
}

impl Runner for Checker {
    fn compile<'s>(&'s mut self, kernel: &'s Kernel) -> LocalFuture<'s, usize> {
        ready(Ok(self.kernels.insert(kernel.clone())))
    }

    fn release(&mut self, code: Code) {
        self.kernels.remove(code);
    }

    fn run(&mut self, launch: &Launch, buffers: &mut Buffers) -> Result<(), Failure> {
        let function = &self.kernels[launch.code].function;
        let mut interpreter = Interpreter::new(function, launch.args);
        interpreter.watched = watched_variables(function);
        let contents = |(memory, info): (Memory, &MemoryInfo)| {
            let is_held = info.space == Space::Workgroup || interpreter.watched.contains(&memory);
            vec![0; if is_held { info.bytes as usize } else { 0 }]
        };
        let variables = function.memories().map(contents).collect();
        interpreter.stops_at_nan = launch.stops_at_nan;
        let run = Run {
            function,
            sites: &self.program.sites,
            interpreter,
            buffers,
            variables,
            races: Races::new(function),
            trees: Vec::new(),
        };
        run.finish(launch)
    }
}

/// The local variables that an inner parallel loop may race on, or that get more than loads and stores.
fn watched_variables(function: &Function) -> Vec<Memory> {
    let mut watched = Vec::new();
    function.body.walk(&mut |inst| match inst.op {
        Op::For(Order::Any) => watched.extend(races::at_risk(function, inst)),
        Op::Update(memory, ..) | Op::Peek(memory, _) | Op::Atomic(memory, ..) => watched.push(memory),
        _ => {}
    });
    watched.retain(|memory| function.memory(*memory).space == Space::Local);
    watched.sort();
    watched.dedup();
    watched
}

struct Run<'r, 'b> {
    function: &'r Function,
    sites: &'r Sites,
    interpreter: Interpreter<'r>,
    buffers: &'r mut Buffers<'b>,
    /// The contents of workgroup memories, and of the local variables that are watched.
    variables: Vec<Vec<u8>>,
    races: Races<'r>,
    trees: Vec<Tree>,
}

/// An element of an array.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    memory: Memory,
    ty: Type,
    index: u64,
}

/// A reduction in progress, as a binary counter: level `k` holds the total of 2ᵏ values, or nothing.
struct Tree {
    place: Place,
    calc: Calc,
    levels: Vec<Option<u64>>,
}

impl<'r> Run<'r, '_> {
    fn finish(mut self, launch: &Launch) -> Result<(), Failure> {
        self.interpreter.steps = STEPS_BETWEEN_PAUSES;
        loop {
            match self.interpreter.run() {
                Event::Finished => return Ok(()),
                Event::Iteration(inst) => self.races.begin(inst),
                Event::Joined(inst) => self.join(inst),
                Event::Request(inst) => self.request(inst, launch.number)?,
                Event::Paused => self.interpreter.steps = launch.check_cancelled().map(|()| STEPS_BETWEEN_PAUSES)?,
                event => {
                    let mut fault = fault_of(&event, self.function, &self.interpreter, self.sites);
                    if let Some(iteration) =
                        self.races.current(self.sites).filter(|_| !matches!(event, Event::FailedCheck(_)))
                    {
                        fault.message += &format!(", in the iteration {iteration}");
                    }
                    return Err(fault.into());
                }
            }
        }
    }

    fn bytes(&mut self, memory: Memory) -> &mut [u8] {
        match self.function.memory(memory).space {
            Space::Buffer(number) => self.buffers.bytes(number),
            _ => &mut self.variables[memory.index()],
        }
    }

    fn request(&mut self, inst: &Inst, launch: u32) -> Result<(), Failure> {
        let Some((memory, ty)) = inst.op.access() else {
            match inst.op {
                Op::Iteration(site) => self.races.name(site, &self.interpreter.get_all(&inst.args)),
                Op::Print(site) => self.print(site, inst, launch),
                _ => {}
            }
            return Ok(());
        };
        let [index, operand, other] =
            [0, 1, 2].map(|position| inst.args.get(position).map_or(0, |arg| self.interpreter.get(*arg)));
        let old = ty.read(self.bytes(memory), index as usize).unwrap_or(0);
        let (access, new) = match inst.op {
            Op::Reduce(.., calc) => {
                self.reduce(Place { memory, ty, index }, calc, operand);
                return Ok(());
            }
            Op::Store(..) => (Access::Write, operand),
            Op::Update(.., calc) => {
                let operands = inst.args[1..].iter().map(|operand| self.interpreter.get(*operand));
                (Access::Update, operands.fold(old, |total, operand| calc.evaluate(ty, ty, [total, operand, 0])))
            }
            Op::Atomic(.., Atomic::Load) => (Access::AtomicRead, old),
            Op::Atomic(.., Atomic::Swap) => (Access::AtomicWrite, operand),
            Op::Atomic(.., Atomic::CompareSwap) => (Access::AtomicWrite, if old == operand { other } else { old }),
            Op::Atomic(.., Atomic::Update(calc)) => (Access::AtomicWrite, calc.evaluate(ty, ty, [old, operand, 0])),
            _ => (Access::Read, old),
        };
        if let Err(race) = self.races.touch(memory, index * u64::from(ty.size()), access, inst.span, old != new) {
            return Err(self.races.describe(&race, &self.function.memory(memory).name, self.sites).into());
        }
        ty.write(self.bytes(memory), index as usize, new);
        inst.results.iter().for_each(|result| self.interpreter.set(*result, old));
        Ok(())
    }

    fn reduce(&mut self, place: Place, calc: Calc, mut value: u64) {
        let position = self.trees.iter().position(|tree| tree.place == place).unwrap_or_else(|| {
            self.trees.push(Tree { place, calc, levels: vec![None; 64] });
            self.trees.len() - 1
        });
        for level in &mut self.trees[position].levels {
            match level.take() {
                Some(earlier) => value = calc.evaluate(place.ty, place.ty, [earlier, value, 0]),
                None => return *level = Some(value),
            }
        }
    }

    /// Completes the reductions that end with a parallel loop.
    fn join(&mut self, inst: &Inst) {
        self.races.end(inst);
        if inst.op.is_for() {
            return;
        }
        let is_inner = matches!(inst.op, Op::Parallel(Level::Lanes, _));
        let ends = |tree: &mut Tree| (self.function.memory(tree.place.memory).space == Space::Workgroup) == is_inner;
        for Tree { place: Place { memory, ty, index }, calc, levels } in
            self.trees.extract_if(.., ends).collect::<Vec<_>>()
        {
            let bytes = self.bytes(memory);
            let totals = levels.into_iter().flatten().chain(ty.read(bytes, index as usize));
            let total = totals.reduce(|later, earlier| calc.evaluate(ty, ty, [earlier, later, 0]));
            ty.write(bytes, index as usize, total.unwrap_or(0));
        }
    }

    /// Iterations run in order here, so the record's key needs only the launch.
    fn print(&mut self, site: u32, inst: &Inst, launch: u32) {
        let mut record = vec![0; 1 + status::KEY_WORDS as usize];
        record[..2].copy_from_slice(&[site + 1, launch]);
        for arg in &inst.args {
            let bits = self.interpreter.get(*arg);
            record.extend(&[bits as u32, (bits >> 32) as u32][..status::words(self.function.ty(*arg)) as usize]);
        }
        let words: &mut [u32] = bytemuck::cast_slice_mut(self.buffers.bytes(Buffer::STATUS));
        let used = words[status::LOG_LENGTH as usize];
        words[status::LOG_LENGTH as usize] = used.saturating_add(record.len() as u32);
        if let Some(room) =
            words.get_mut(status::LOG.saturating_add(used) as usize..).and_then(|rest| rest.get_mut(..record.len()))
        {
            room.copy_from_slice(&record);
        }
    }
}
