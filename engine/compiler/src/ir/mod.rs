//! One typed SSA form with nested regions, from lowering to the back ends.
//!
//! Control flow is `If`, `For` and `Loop` only: `break`, `continue` and `return` become flags while lowering. Variables
//! start as memory, and `passes::promote` turns them into values. Constants are values with no instruction.

mod build;
mod calc;
mod derivative;
mod grid;
mod interpret;
mod math;
mod op;
mod parse;
mod print;
mod scalar;
mod stage;
mod verify;

pub use build::Builder;
pub use calc::Calc;
pub use derivative::{Derivative, Mode};
pub use grid::Grid;
pub use interpret::{Event, Interpreter};
pub use math::Math;
pub use op::{Atomic, Builtin, Check, CheckId, Factors, Level, Op, Order, Origin, Rounding};
pub use parse::ParseError;
pub use print::Printer;
pub use scalar::Type;
pub use stage::Stage;
pub use verify::Malformed;

use crate::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
struct ValueInfo {
    ty: Type,
    constant: Option<u64>,
    name: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Memory(u32);

impl Memory {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct MemoryInfo {
    pub name: Arc<str>,
    pub space: Space,
    /// Zero for a buffer whose length is known only at run time.
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    /// Belongs to whatever runs its `Declare`.
    Local,
    /// Shared by the lanes of a workgroup.
    Workgroup,
    /// A buffer on the device, by its number in the program.
    Buffer(u32),
    /// The value of a `const`.
    Table(Arc<[u8]>),
    /// A parameter of the program that is passed by value.
    Argument(u32),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub regions: Vec<Region>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub yields: Values,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Arc<str>,
    pub body: Region,
    pub stage: Stage,
    values: Vec<ValueInfo>,
    constants: FxHashMap<(Type, u64), Value>,
    memories: Vec<MemoryInfo>,
    check_count: u32,
}

impl Function {
    pub fn new(name: &str, stage: Stage) -> Self {
        Self { name: name.into(), stage, ..Self::default() }
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Those that are no longer used included.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len() as u32).map(Value)
    }

    /// How often each value is used, by its index.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        let mut count = |values: &[Value]| values.iter().for_each(|value| counts[value.index()] += 1);
        count(&self.body.yields);
        self.body.walk(&mut |inst| {
            count(&inst.args);
            inst.regions.iter().for_each(|region| count(&region.yields));
        });
        counts
    }

    /// What is left once every check has been proved, or has failed and been passed over.
    pub(crate) fn without_checks(&self) -> Function {
        let mut unchecked = self.clone();
        unchecked.rewrite(|b, inst| {
            if !matches!(inst.op, Op::Check(_)) {
                b.push(inst);
            }
        });
        unchecked
    }

    /// The memories that are accessed at an index that is not constant.
    pub fn indexed_memories(&self) -> FxHashSet<Memory> {
        let mut indexed = FxHashSet::default();
        self.body.walk(&mut |inst| {
            let access = inst.op.access().filter(|_| self.constant(inst.args[0]).is_none());
            indexed.extend(access.map(|(memory, _)| memory));
        });
        indexed
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        self.values[value.index()].constant
    }

    /// Those of a `For` whose bounds are constants.
    pub fn trips(&self, looping: &Inst) -> Option<u64> {
        let ty = self.ty(looping.args[0]);
        let trips = ty.integer(self.constant(looping.args[1])?) - ty.integer(self.constant(looping.args[0])?);
        Some(trips.max(0) as u64)
    }

    /// The name of the user's variable that first held the value.
    pub fn name_of(&self, value: Value) -> Option<&Arc<str>> {
        self.values[value.index()].name.as_ref()
    }

    pub fn memory(&self, memory: Memory) -> &MemoryInfo {
        &self.memories[memory.index()]
    }

    pub fn memories(&self) -> impl Iterator<Item = (Memory, &MemoryInfo)> {
        (0..).map(Memory).zip(&self.memories)
    }

    pub(crate) fn memory_mut(&mut self, memory: Memory) -> &mut MemoryInfo {
        &mut self.memories[memory.index()]
    }

    pub(crate) fn new_memory(&mut self, name: &str, space: Space, bytes: u32) -> Memory {
        self.memories.push(MemoryInfo { name: name.into(), space, bytes });
        Memory(self.memories.len() as u32 - 1)
    }

    /// The memory that stands for a buffer of the program.
    pub(crate) fn buffer(&mut self, name: &str, number: u32) -> Memory {
        let known = self.memories().find(|(_, info)| info.space == Space::Buffer(number)).map(|(memory, _)| memory);
        known.unwrap_or_else(|| self.new_memory(name, Space::Buffer(number), 0))
    }

    pub(crate) fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, constant: None, name: None });
        Value(self.values.len() as u32 - 1)
    }

    /// A new value of the same type.
    pub(crate) fn new_like(&mut self, value: Value) -> Value {
        self.new_value(self.ty(value))
    }

    /// A further parameter, and its position.
    pub(crate) fn new_param(&mut self, ty: Type, name: &str) -> (Value, usize) {
        let param = self.new_named(ty, name);
        self.body.params.push(param);
        (param, self.body.params.len() - 1)
    }

    pub(crate) fn new_check(&mut self, site: u32) -> Check {
        self.check_count += 1;
        Check { site, id: CheckId(self.check_count - 1) }
    }

    pub(crate) fn new_named(&mut self, ty: Type, name: &str) -> Value {
        let value = self.new_value(ty);
        self.suggest_name(value, &name.into());
        value
    }

    pub(crate) fn bits(&mut self, ty: Type, bits: u64) -> Value {
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            self.values.push(ValueInfo { ty, constant: Some(bits), name: None });
            Value(self.values.len() as u32 - 1)
        })
    }

    pub(crate) fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        self.bits(ty, ty.wrap(value.into()))
    }

    pub(crate) fn word(&mut self, value: u32) -> Value {
        self.int(Type::U32, value)
    }

    pub(crate) fn suggest_name(&mut self, value: Value, name: &Arc<str>) {
        let info = &mut self.values[value.index()];
        if info.name.is_none() && info.constant.is_none() && !name.is_empty() {
            info.name = Some(name.clone());
        }
    }
}

/// A value that one iteration of a `For` or a `Loop` hands to the next.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub param: Value,
    pub initial: Value,
    pub next: Value,
}

impl Inst {
    /// What a `For` or a `Loop` carries. Any other instruction carries nothing.
    pub fn carried(&self) -> impl Iterator<Item = Carried> {
        let body = self.regions.first().filter(|_| matches!(self.op, Op::For(_) | Op::Loop));
        body.into_iter().flat_map(|body| {
            let params = &body.params[body.params.len() - body.yields.len()..];
            let initials = &self.args[self.args.len() - body.yields.len()..];
            params.iter().zip(initials).zip(&body.yields).map(|((&param, &initial), &next)| Carried {
                param,
                initial,
                next,
            })
        })
    }

    /// The values that decide whether and how often the instruction's regions run.
    pub fn controls(&self) -> &[Value] {
        match self.op {
            Op::If | Op::Parallel(..) => &self.args,
            Op::For(_) => &self.args[..2],
            Op::Loop => &self.regions[0].exit().args[..1],
            _ => &[],
        }
    }

    /// The values that a result of an `If`, a `For` or a `Loop` may be.
    pub fn sources(&self, position: usize) -> Values {
        match self.op {
            Op::If => self.regions.iter().map(|arm| arm.yields[position]).collect(),
            Op::For(_) => [self.regions[0].params[position + 1]][..].into(),
            Op::Loop => [self.regions[0].exit().args[position + 1]][..].into(),
            _ => Values::new(),
        }
    }

    /// Visits the instruction, then everything inside it, in program order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        visit(self);
        self.regions.iter().for_each(|region| region.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Inst)) {
        visit(self);
        self.regions.iter_mut().for_each(|region| region.walk_mut(visit));
    }

    /// Whether the instruction, or anything inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        test(self) || self.regions.iter().any(|region| region.any(test))
    }

    /// The values used here or inside and defined outside, constants included, in order of first use.
    pub fn inputs(&self) -> Vec<Value> {
        let mut seen = FxHashSet::default();
        let mut inputs = Vec::new();
        self.walk(&mut |inst| seen.extend(inst.regions.iter().flat_map(Region::definitions)));
        self.walk(&mut |inst| {
            let uses = inst.args.iter().chain(inst.regions.iter().flat_map(|region| &region.yields));
            inputs.extend(uses.filter(|value| seen.insert(**value)));
        });
        inputs
    }

    /// Puts other values in place of some that are used here or inside.
    pub fn substitute(&mut self, replacements: &FxHashMap<Value, Value>) {
        self.walk_mut(&mut |inst| {
            let yields = inst.regions.iter_mut().flat_map(|region| &mut region.yields);
            for value in inst.args.iter_mut().chain(yields) {
                *value = *replacements.get(value).unwrap_or(value);
            }
        });
    }

    pub fn has_check(&self) -> bool {
        self.any(&|inst| matches!(inst.op, Op::Check(_)))
    }

    /// The memories declared here or inside.
    pub fn declared(&self) -> FxHashSet<Memory> {
        let mut declared = FxHashSet::default();
        self.walk(&mut |inst| {
            if let Op::Declare(memory) = inst.op {
                declared.insert(memory);
            }
        });
        declared
    }
}

impl Region {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        self.insts.iter().for_each(|inst| inst.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Inst)) {
        self.insts.iter_mut().for_each(|inst| inst.walk_mut(visit));
    }

    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| inst.any(test))
    }

    /// The number of instructions, nested ones included.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }

    /// The parameters, and the results of the region's own instructions.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    /// Those of the regions inside too.
    pub fn all_definitions(&self) -> FxHashSet<Value> {
        let mut defined: FxHashSet<_> = self.definitions().collect();
        self.walk(&mut |inst| defined.extend(inst.regions.iter().flat_map(Region::definitions)));
        defined
    }

    /// The `While` of a `Loop`'s region.
    pub fn exit(&self) -> &Inst {
        self.insts.iter().find(|inst| inst.op == Op::While).expect("every loop has an exit")
    }

    /// The memories declared anywhere inside.
    pub fn declared(&self) -> FxHashSet<Memory> {
        self.insts.iter().flat_map(Inst::declared).collect()
    }

    /// The memories written anywhere inside.
    pub fn written(&self) -> FxHashSet<Memory> {
        let mut written = FxHashSet::default();
        self.walk(&mut |inst| written.extend(inst.op.written()));
        written
    }
}
