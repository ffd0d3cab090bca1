//! The IR as text, for people and for the tests of passes. `parse` reads it back.
//!
//! Values and memories are numbered as they appear, so that two functions that differ only in how they came about
//! print the same.

use super::*;
use crate::Listing;
use std::fmt;

/// The contents of a larger table are left out.
const LONGEST_TABLE: usize = 64;

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.listing().text)
    }
}

impl Function {
    pub fn listing(&self) -> Listing {
        Printer::new(self).listing(&mut |_| None)
    }
}

/// Gives the comment for an instruction's line.
type Annotate<'a> = dyn FnMut(&Inst) -> Option<String> + 'a;

pub struct Printer<'f> {
    function: &'f Function,
    numbers: FxHashMap<Value, usize>,
    /// Those that are used, in the order of their numbers.
    memories: Vec<Memory>,
}

impl<'f> Printer<'f> {
    pub fn new(function: &'f Function) -> Self {
        let mut defined = function.body.params.to_vec();
        let mut memories = Vec::new();
        function.body.walk(&mut |inst| {
            defined.extend(inst.results.iter().chain(inst.regions.iter().flat_map(|region| &region.params)));
            memories.extend(inst.op.memories());
        });
        memories.sort();
        memories.dedup();
        Self { function, numbers: defined.into_iter().zip(0..).collect(), memories }
    }

    pub fn listing(&self, annotate: &mut Annotate) -> Listing {
        let Function { name, stage, body, .. } = self.function;
        let mut out = Listing::default();
        out.line(0, Span::default(), &self.opening(&format!("{} fn {name}", stage.name()), body));
        for &memory in &self.memories {
            out.line(1, Span::default(), &self.memory_declaration(memory));
        }
        self.contents(&mut out, body, 1, Span::default(), annotate);
        out.line(0, Span::default(), "}");
        out
    }

    pub fn value(&self, value: Value) -> String {
        if let Some(bits) = self.function.constant(value) {
            return constant(self.function.ty(value), bits);
        }
        let number = self.numbers.get(&value).map_or("?".into(), usize::to_string);
        format!("{}%{number}", self.function.name_of(value).map_or("", |name| name))
    }

    pub fn memory(&self, memory: Memory) -> String {
        let number = self.memories.partition_point(|other| *other < memory);
        format!("{}@{number}", self.function.memory(memory).name)
    }

    /// The mnemonic, and the memories that the instruction names.
    pub fn op(&self, op: &Op) -> String {
        op.memories().fold(op.mnemonic(), |text, memory| format!("{text} {}", self.memory(memory)))
    }

    fn memory_declaration(&self, memory: Memory) -> String {
        let MemoryInfo { space, bytes, .. } = self.function.memory(memory);
        let space = match space {
            Space::Local => "local".into(),
            Space::Workgroup => "workgroup".into(),
            Space::Buffer(number) => format!("buffer.{number}"),
            Space::Argument(position) => format!("argument.{position}"),
            Space::Table(contents) if contents.len() > LONGEST_TABLE => "table".into(),
            Space::Table(contents) => contents.iter().fold("table.".into(), |text, byte| format!("{text}{byte:02x}")),
        };
        let size = if *bytes == 0 { String::new() } else { format!(" {bytes}") };
        format!("memory {}: {space}{size}", self.memory(memory))
    }

    fn uses(&self, values: &[Value]) -> String {
        values.iter().map(|value| self.value(*value)).collect::<Vec<_>>().join(", ")
    }

    fn definitions(&self, values: &[Value]) -> String {
        let typed = |value: &Value| format!("{}: {}", self.value(*value), self.function.ty(*value));
        values.iter().map(typed).collect::<Vec<_>>().join(", ")
    }

    fn opening(&self, head: &str, region: &Region) -> String {
        match &region.params[..] {
            [] => format!("{head} {{"),
            params => format!("{head} |{}| {{", self.definitions(params)),
        }
    }

    fn contents(&self, out: &mut Listing, region: &Region, depth: usize, span: Span, annotate: &mut Annotate) {
        region.insts.iter().for_each(|inst| self.inst(out, inst, depth, annotate));
        if !region.yields.is_empty() {
            out.line(depth, span, &format!("yield {}", self.uses(&region.yields)));
        }
    }

    fn inst(&self, out: &mut Listing, inst: &Inst, depth: usize, annotate: &mut Annotate) {
        let equals = if inst.results.is_empty() { "" } else { " = " };
        let head =
            format!("{}{equals}{} {}", self.definitions(&inst.results), self.op(&inst.op), self.uses(&inst.args));
        let comment = annotate(inst).map_or(String::new(), |note| format!("  // {note}"));
        let Some((first, others)) = inst.regions.split_first() else {
            return out.line(depth, inst.span, &format!("{}{comment}", head.trim_end()));
        };
        out.line(depth, inst.span, &(self.opening(head.trim_end(), first) + &comment));
        self.contents(out, first, depth + 1, inst.span, annotate);
        for other in others.iter().filter(|other| !other.insts.is_empty() || !other.yields.is_empty()) {
            out.line(depth, inst.span, "} else {");
            self.contents(out, other, depth + 1, inst.span, annotate);
        }
        out.line(depth, inst.span, "}");
    }
}

/// A number has its type as a suffix, unless that is `u32`. A NaN is given by its bits.
fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool | Type::U32 => ty.show(bits),
        _ if ty.is_float() && ty.float(bits).is_nan() => format!("nan.{bits:x}_{ty}"),
        _ => format!("{}_{ty}", ty.show(bits)),
    }
}

impl Op {
    /// The instruction's name, with its fixed operands after full stops.
    pub(super) fn mnemonic(&self) -> String {
        match self {
            Op::Calc(calc) => calc.name().into(),
            Op::Call(routine) => format!("call.{routine}"),
            Op::Declare(_) => "declare".into(),
            Op::Load(_, ty) => format!("load.{ty}"),
            Op::Store(_, ty) => format!("store.{ty}"),
            Op::Atomic(_, ty, atomic) => format!("atomic.{}.{ty}", atomic.name()),
            Op::Reduce(_, ty, calc) => format!("reduce.{}.{ty}", calc.name()),
            Op::Update(_, ty, calc) => format!("update.{}.{ty}", calc.name()),
            Op::Peek(_, ty) => format!("peek.{ty}"),
            Op::Part => "part".into(),
            Op::Broadcast(_, ty) => format!("broadcast.{ty}"),
            Op::Check(check) => format!("check.{}", check.site),
            Op::Print(site) => format!("print.{site}"),
            Op::Iteration(site) => format!("iteration.{site}"),
            Op::NoOverflow(calc) => format!("no_overflow.{}", calc.name()),
            Op::Derivative(derivative) => format!("derivative.{:?}", derivative.mode).to_lowercase(),
            Op::View(..) => "view".into(),
            Op::Derived => "derived".into(),
            Op::If => "if".into(),
            Op::For(Order::Sequential) => "for".into(),
            Op::For(Order::Any) => "for.parallel".into(),
            Op::Loop => "loop".into(),
            Op::While => "while".into(),
            Op::Parallel(level @ Level::Vector(width), _) => format!("{}.{width}", level.name()),
            Op::Parallel(level, origin) => match Rounding::OPTIONS.iter().find(|option| option.1 == origin.rounding) {
                Some((option, _)) => format!("{}.{option}", level.name()),
                None => level.name().into(),
            },
            Op::Len(_) => "len".into(),
            Op::Allocate(_, size) => format!("allocate.{size}"),
            Op::Swap(..) => "swap".into(),
            Op::Readback(_, ty) => format!("readback.{ty}"),
            Op::Launch(kernel) => format!("launch.{kernel}"),
            Op::Builtin(Builtin::Lane) => "lane".into(),
            Op::Builtin(Builtin::Group(axis)) => format!("group.{axis}"),
            Op::Builtin(Builtin::Groups(axis)) => format!("groups.{axis}"),
            Op::Builtin(Builtin::Subgroup) => "subgroup".into(),
            Op::Builtin(Builtin::SubgroupLane) => "subgroup_lane".into(),
            Op::Builtin(Builtin::Subgroups) => "subgroups".into(),
            Op::Builtin(Builtin::SubgroupSize) => "subgroup_size".into(),
            Op::LoadAdvanced(_, ty) => format!("load_advanced.{ty}"),
            Op::Export(_) => "export".into(),
            Op::ReadRows(_, ty, _) => format!("read_rows.{ty}"),
            Op::WriteRows(_, ty, _) => format!("write_rows.{ty}"),
            Op::MayStream => "may_stream".into(),
            Op::Address(_) => "address".into(),
            Op::Barrier(false) => "barrier".into(),
            Op::Barrier(true) => "barrier.buffers".into(),
            Op::MultiplyMatrices(factors) => format!("multiply_matrices.{}", factors.name()),
            Op::ShuffleXor => "shuffle_xor".into(),
            Op::Exit => "exit".into(),
            Op::LoadRun(_, ty, offset) => format!("load_run.{ty}.{offset}"),
            Op::StoreRun(_, ty, offset) => format!("store_run.{ty}.{offset}"),
        }
    }
}

impl Level {
    pub(super) fn name(self) -> &'static str {
        match self {
            Level::Grid => "grid",
            Level::Workgroups => "workgroups",
            Level::Lanes => "lanes",
            Level::Vector(_) => "vector",
        }
    }
}

impl Atomic {
    pub(super) fn name(self) -> &'static str {
        match self {
            Atomic::Load => "load",
            Atomic::Swap => "swap",
            Atomic::CompareSwap => "compare_swap",
            Atomic::Update(calc) => calc.name(),
            Atomic::FlushingAdd => "flushing_add",
        }
    }
}
