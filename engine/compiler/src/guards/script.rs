//! The steps that stand in for one launch of a guarded kernel.

use super::helpers::Helper;
use super::{Guarded, Plan, buffer_of, claims};
use crate::analysis::Hazard;
use crate::ir::*;
use crate::limits;
use crate::target::Target;

/// What a launch is like.
pub struct Occasion<'o> {
    pub args: &'o [u64],
    pub hazards: &'o [Hazard],
    /// The size of a buffer.
    pub bytes_of: &'o dyn Fn(u32) -> u64,
    /// The bytes that one guard's scratch may take.
    pub room: u64,
    /// Those of the machine, however many threads are in use.
    pub cores: u64,
    pub experience: &'o Experience,
}

/// What earlier launches of a kernel have shown.
pub struct Experience {
    /// The arrays for which `Guard::Claims` is possible, and has not failed.
    pub(super) claimable: Vec<Memory>,
    /// How many updates to expect in a log from each iteration of the outermost axis.
    pub(super) records_per_row: u64,
}

#[derive(Default)]
pub struct Script {
    pub steps: Vec<Step>,
    /// After a log has overflowed, these put back all that the steps have changed.
    pub undo: Vec<Step>,
}

#[derive(Clone)]
pub enum Step {
    /// Gives a scratch buffer a size, and unspecified contents.
    Allocate { buffer: u32, bytes: u64 },
    /// Of one of `Guarded::kernels`.
    Launch { kernel: usize, args: Vec<u64>, parts: Option<u32> },
    /// Notes how much has been printed.
    MarkPrints,
    /// Forgets what has been printed since.
    RewindPrints,
    /// Unless the number in the first eight bytes of the buffer is at most the limit, there is a setback.
    Confirm { buffer: u32, limit: u64, setback: Setback },
}

/// Why a launch must be planned anew.
#[derive(Clone, Copy)]
pub enum Setback {
    /// The kernel has not run yet.
    ClaimsOverlap,
    /// In pieces of so many rows.
    LogOverflows { rows: u64 },
}

impl Experience {
    /// Before any launch. `hazards` are all that the kernel may have.
    pub fn new(kernel: &Function, hazards: &[Hazard], target: Target) -> Self {
        let may_race = hazards.iter().filter(|hazard| hazard.lanes.is_none() && hazard.reduction.is_none());
        let is_claimable = |memory: &Memory| matches!(target, Target::Cpu(_)) && claims::can_inspect(kernel, *memory);
        let claimable = limits::with_deep_stack(|| may_race.map(|hazard| hazard.memory).filter(is_claimable).collect());
        Self { claimable, records_per_row: 0 }
    }

    /// `found` is the number that was over its limit.
    pub fn learn(&mut self, setback: Setback, found: u64) {
        match setback {
            Setback::ClaimsOverlap => self.claimable.clear(),
            Setback::LogOverflows { rows } => self.records_per_row = 2 * found.div_ceil(rows),
        }
    }
}

/// Some neighbouring elements of an array.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    pub first: u64,
    pub len: u64,
}

impl Window {
    /// The argument that, added to an index, makes it count from the first of them.
    pub fn offset(self) -> u64 {
        Type::U32.wrap(-i128::from(self.first))
    }
}

impl Occasion<'_> {
    pub(super) fn hazard(&self, memory: Memory) -> Option<&Hazard> {
        self.hazards.iter().find(|hazard| hazard.memory == memory && hazard.lanes.is_none())
    }

    /// The elements of a type that the launch can touch in a buffer.
    pub(super) fn window(&self, function: &Function, memory: Memory, ty: Type) -> Window {
        let whole = (self.bytes_of)(buffer_of(function, memory));
        let bytes = self.hazard(memory).map_or(0..whole, |hazard| hazard.bytes.clone());
        let size = u64::from(ty.size());
        let end = bytes.end.min(whole) / size;
        let first = (bytes.start / size).min(end);
        Window { first, len: end - first }
    }
}

/// Collects a script.
pub(super) struct Writer<'w> {
    pub occasion: &'w Occasion<'w>,
    /// The guarded kernel, and the arguments for its next launch.
    pub function: &'w Function,
    pub args: Vec<u64>,
    pub steps: Vec<Step>,
}

impl Writer<'_> {
    pub fn window(&self, memory: Memory, ty: Type) -> Window {
        self.occasion.window(self.function, memory, ty)
    }

    pub fn allocate(&mut self, buffer: u32, bytes: u64) {
        self.steps.push(Step::Allocate { buffer, bytes: bytes.max(1).next_multiple_of(16) });
    }

    pub fn launch(&mut self, kernel: Helper, args: &[u64]) {
        self.steps.push(Step::Launch { kernel, args: args.into(), parts: None });
    }
}

impl Guarded {
    pub fn script(&self, plan: &Plan, occasion: &Occasion) -> Script {
        let function = &self.kernels[0].function;
        let mut args = occasion.args.to_vec();
        args.resize(function.body.params.len(), 0);
        let mut writer = Writer { occasion, function, args, steps: Vec::new() };
        let passes =
            self.marks.as_ref().map_or(vec![None], |marks| marks.passes(&writer).into_iter().map(Some).collect());
        let pieces = super::log::Pieces::of(&self.logs, &writer, self.target);

        self.claims.iter().for_each(|claims| claims.confirm(&mut writer, &self.kernels));
        let mut undo = Vec::new();
        if passes.len() > 1 || pieces.is_some_and(|pieces| pieces.may_overflow) {
            self.snapshots.iter().for_each(|snapshot| snapshot.take(&mut writer, &mut undo));
            if function.body.any(&|inst| matches!(inst.op, Op::Print(_))) {
                writer.steps.push(Step::MarkPrints);
                undo.push(Step::RewindPrints);
            }
        }
        let parts = plan.parts.unwrap_or(1).into();
        for (number, pass) in passes.iter().enumerate() {
            if number > 0 {
                writer.steps.extend(undo.iter().cloned());
            }
            self.marks.iter().zip(pass).for_each(|(marks, pass)| marks.prepare(&mut writer, pass));
            self.trees.iter().for_each(|trees| trees.prepare(&mut writer));
            self.copies.iter().for_each(|copies| copies.prepare(&mut writer, parts));
            match pieces {
                Some(pieces) => pieces.run(&self.logs, &mut writer),
                None => writer.steps.push(Step::Launch { kernel: 0, args: writer.args.clone(), parts: plan.parts }),
            }
        }
        self.trees.iter().for_each(|trees| trees.merge(&mut writer));
        self.copies.iter().for_each(|copies| copies.merge(&mut writer, parts));
        Script { steps: writer.steps, undo }
    }
}
