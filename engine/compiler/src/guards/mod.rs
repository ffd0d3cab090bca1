//! Makes a launch safe whose iterations may meet in an array.
//!
//! `analysis::hazards` finds those arrays for the launch's arguments, and `choice` picks a guard for each. The kernel is
//! rewritten for its guards, which bring scratch buffers and small kernels of their own. `script` then lists the
//! launches that stand in for the one. A kernel with no hazard never comes here.

mod atomics;
mod choice;
mod claims;
mod copies;
mod helpers;
mod lanes;
mod log;
mod marks;
mod script;
mod snapshots;
mod trees;
mod wide_atomics;

pub use choice::{Guard, Measure, Plan};
pub use marks::{RacingAccess, race_help};
pub use script::{Experience, Occasion, Script, Setback, Step};
pub use wide_atomics::do_without_wide_atomics;

use crate::analysis::{hazards, hazards_among};
use crate::ir::*;
use crate::passes::{self, Pass, TIDY, updates};
use crate::target::{GpuTarget, Target};
use crate::{Kernel, Sites, limits};
use helpers::Helpers;

/// The lengths and integers of the launch whose code is shown to people.
pub(crate) const EXAMPLE_ARGUMENT: u64 = 1024;

pub(crate) const PASSES: &[Pass] = &[
    Pass::new("guards_for_cpu", |function| show(function, Target::Cpu(crate::target::CpuTarget::WASM))),
    Pass::new("guards_for_gpu", |function| show(function, Target::Gpu(GpuTarget::BROWSER))),
];

/// A kernel with its guards.
pub struct Guarded {
    /// The kernel itself, and then its guards' own.
    pub kernels: Vec<Kernel>,
    pub scratch: Vec<u32>,
    marks: Option<marks::Marks>,
    claims: Vec<claims::Claims>,
    trees: Vec<trees::Trees>,
    copies: Vec<copies::Copies>,
    logs: Vec<log::Log>,
    snapshots: Vec<snapshots::Snapshot>,
    target: Target,
}

impl Guarded {
    /// The checks that are added get new `sites`. Scratch buffers are numbered from `first_scratch`.
    pub fn new(kernel: &Kernel, measures: &[Measure], target: Target, sites: &mut Sites, first_scratch: u32) -> Self {
        limits::with_deep_stack(|| {
            let mut function = kernel.function.clone();
            let mut helpers = Helpers::new(kernel, first_scratch);
            let with = |guard: Guard| measures.iter().filter(move |measure| measure.guard == guard);
            let arrays = |guard: Guard| with(guard).map(|measure| measure.memory).collect::<Vec<_>>();

            // Races are sought among the accesses as the user wrote them, so this comes first.
            let marks = marks::Marks::add(&mut function, &arrays(Guard::Marks), sites, &mut helpers);
            let mut claims = Vec::new();
            for memory in arrays(Guard::Claims) {
                claims.push(claims::Claims::new(&kernel.function, memory, &mut helpers));
            }
            let mut trees = Vec::new();
            for memory in arrays(Guard::Tree) {
                trees.push(trees::Trees::add(&mut function, memory, &mut helpers));
            }
            let mut copies = Vec::new();
            let mut logs = Vec::new();
            for update in arrays(Guard::Copies).into_iter().flat_map(|memory| Updated::all(&kernel.function, memory)) {
                copies.push(copies::Copies::add(&mut function, update, &mut helpers));
            }
            for update in arrays(Guard::Log).into_iter().flat_map(|memory| Updated::all(&kernel.function, memory)) {
                logs.push(log::Log::add(&mut function, update, &mut helpers));
            }
            let wide =
                if let Target::Gpu(gpu) = target { atomics::wide_memories(&kernel.function, &gpu) } else { Vec::new() };
            let private: Vec<_> = copies.iter().map(|copies| copies.scratch).collect();
            function.rebuild(|b, insts| Lowering { measures, private: &private, wide: &wide }.visit(b, insts, None));
            lanes::run_in_order(
                &mut function,
                &with(Guard::InOrder).filter_map(|measure| measure.lanes).collect::<Vec<_>>(),
            );
            if !logs.is_empty() {
                passes::start_anywhere(&mut function);
            }
            function.verify("guards");
            TIDY.run(&mut function);

            let may_run_again = marks.is_some() || !logs.is_empty();
            let untouched = [arrays(Guard::Tree), arrays(Guard::Copies)].concat();
            let snapshots =
                if may_run_again { snapshots::of(&kernel.function, &untouched, &mut helpers) } else { Vec::new() };
            let (kernels, scratch) = helpers.finish(Kernel { function, ..*kernel });
            Self { kernels, scratch, marks, claims, trees, copies, logs, snapshots, target }
        })
    }
}

/// The updates of one type in a memory. Those of a struct's fields may have several.
#[derive(Clone, Copy, PartialEq)]
struct Updated {
    memory: Memory,
    ty: Type,
    calc: Calc,
}

impl Updated {
    fn of(inst: &Inst) -> Option<Self> {
        let Op::Update(memory, ty, calc) = inst.op else { return None };
        Some(Self { memory, ty, calc })
    }

    fn all(function: &Function, memory: Memory) -> Vec<Self> {
        let mut all = Vec::new();
        function
            .body
            .walk(&mut |inst| all.extend(Self::of(inst).filter(|new| new.memory == memory && !all.contains(new))));
        all
    }

    /// How many operands an iteration can bring, unless that is up to a loop.
    fn most_operands(self, function: &Function) -> Option<u64> {
        let body = function.grid().body;
        let is_own = |inst: &Inst| Self::of(inst) == Some(self);
        let mut operands = 0;
        body.walk(&mut |inst| operands += if is_own(inst) { inst.args.len() as u64 - 1 } else { 0 });
        (!body.any(&|inst| inst.op.is_loop() && inst.any(&is_own))).then_some(operands)
    }

    /// What leaves an element as it is, in the widened type.
    fn identity(self, b: &mut Builder) -> Value {
        let bits = self.calc.identity(self.ty);
        if self.ty.is_float() { b.bits(self.ty, bits) } else { b.int(self.ty.widened(), self.ty.integer(bits)) }
    }
}

/// Leaves only the updates that the CPU must do lane by lane.
struct Lowering<'l> {
    measures: &'l [Measure],
    /// The scratch of which each part of the grid has its own.
    private: &'l [Memory],
    /// The memories that can have atomics of 64 bits.
    wide: &'l [Memory],
}

impl Lowering<'_> {
    /// `lanes` names the loop around the instructions.
    fn visit(&self, b: &mut Builder, insts: Vec<Inst>, lanes: Option<Value>) {
        for mut inst in insts {
            b.enter(&mut inst);
            let has = |guard: Guard, memory: Memory| {
                [None, lanes].into_iter().any(|lanes| self.measures.contains(&Measure { memory, lanes, guard }))
            };
            match inst.op {
                Op::Update(memory, ..) if has(Guard::Atomics, memory) => {
                    atomics::update(b, &inst, self.wide.contains(&memory))
                }
                Op::Update(memory, ..) if has(Guard::InPlace, memory) || self.private.contains(&memory) => {
                    b.push(inst);
                }
                _ => {
                    let inside = lanes::name(&inst).or(lanes);
                    b.rebuild_regions(&mut inst, |b, insts| self.visit(b, insts, inside));
                    updates::in_place(b, inst);
                }
            }
        }
    }
}

/// The kernel as it runs, for people to read. It suits a launch whose lengths and integers are all 1,024, as far as its
/// guards go, and any launch otherwise.
pub fn example(kernel: &Kernel, target: Target, sites: &Sites) -> Kernel {
    passes::general(&guarded_example(kernel, target, sites))
}

pub(crate) fn guarded_example(kernel: &Kernel, target: Target, sites: &Sites) -> Kernel {
    let mut sites = sites.clone();
    let kernel = do_without_wide_atomics(kernel.clone(), target, &mut sites);
    let function = &kernel.function;
    let mut memories: Vec<_> = hazards(function).iter().map(|hazard| hazard.memory).collect();
    if memories.is_empty() {
        return kernel;
    }
    memories.sort();
    memories.dedup();
    let args = vec![EXAMPLE_ARGUMENT; function.body.params.len()];
    let hazards = hazards_among(function, &args, &memories);
    let experience = Experience::new(function, &hazards, target);
    let bytes_of = |_| 8 * EXAMPLE_ARGUMENT;
    let occasion = Occasion {
        args: &args,
        hazards: &hazards,
        bytes_of: &bytes_of,
        room: u64::MAX,
        cores: 1,
        experience: &experience,
    };
    let plan = Plan::choose(&kernel, target, &occasion);
    let buffers = function
        .memories()
        .filter_map(|(_, info)| if let Space::Buffer(number) = info.space { Some(number) } else { None });
    let first_scratch = buffers.max().map_or(crate::Buffer::PACKED, |last| last.max(crate::Buffer::PACKED)) + 1;
    Guarded::new(&kernel, &plan.measures, target, &mut sites, first_scratch).kernels.swap_remove(0)
}

fn show(function: &mut Function, target: Target) {
    *function = example(&passes::optimise(&function.clone().into(), &[]), target, &Sites::default()).function;
}

/// The number of the buffer that a memory stands for.
fn buffer_of(function: &Function, memory: Memory) -> u32 {
    match function.memory(memory).space {
        Space::Buffer(number) => number,
        ref other => unreachable!("the iterations of a grid share no {other:?}"),
    }
}

/// The smallest type with which a function accesses a memory.
fn grain(function: &Function, memory: Memory) -> Type {
    let mut bytes = 8;
    function.body.walk(&mut |inst| match inst.op.access() {
        Some((accessed, ty)) if accessed == memory => bytes = bytes.min(ty.size()),
        _ => {}
    });
    [Type::U8, Type::U16, Type::U32, Type::U64][bytes.ilog2() as usize]
}
