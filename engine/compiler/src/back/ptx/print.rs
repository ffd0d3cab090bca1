//! Prints legal functions as PTX.

use super::arithmetic::{constant, mnemonic, typed, untyped};
use super::registers::Registers;
use super::{EntryPoint, Param};
use crate::Listing;
use crate::back::gpu::Geometry;
use crate::back::names::Names;
use crate::ir::*;
use crate::{Buffer, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub struct Printer {
    names: Names,
    pub listing: Listing,
}

impl Printer {
    pub fn new() -> Self {
        Self { names: Names::new("WARP_SZ function_name inlined_at main"), listing: Listing::default() }
    }

    pub fn entry_point(&mut self, function: &Function, geometry: Geometry) -> EntryPoint {
        let name = self.names.claim(&function.name);
        let mut body = Body::new(function);
        let mut memories = BTreeSet::new();
        function.body.walk(&mut |inst| memories.extend(inst.op.access().map(|(memory, _)| memory)));

        let mut params = Vec::new();
        let mut signature = Vec::new();
        let mut variables = Vec::new();
        for memory in memories {
            let info = function.memory(memory);
            let space = body.space(memory);
            let base = body.registers.fresh(body.pointer(memory), Some(&info.name));
            let symbol = self.names.claim(&format!("{name}_{}", &base[1..]));
            if let Space::Buffer(number) = info.space {
                params.push(Param::Buffer(number));
                signature.push(format!(".param .u64 {symbol}"));
                body.emit("ld.param.u64", &[&base, &format!("[{symbol}]")]);
                body.emit("cvta.to.global.u64", &[&base, &base]);
            } else {
                variables.push(format!(".{space} .align 16 .b8 {symbol}[{}];", info.bytes.max(8)));
                body.emit(&format!("mov.{}", body.pointer(memory)), &[&base, &symbol]);
            }
            body.bases.insert(memory, base);
        }
        let uses = function.use_counts();
        for (position, param) in function.body.params.iter().enumerate().filter(|(_, param)| uses[param.index()] > 0) {
            let ty = function.ty(*param);
            let register = body.define(*param);
            let symbol = self.names.claim(&format!("{name}_{}", &register[1..]));
            params.push(Param::Argument(position, ty));
            signature.push(format!(".param .{} {symbol}", typed(ty)));
            body.emit(&format!("ld.param.{}", typed(ty)), &[&register, &format!("[{symbol}]")]);
        }
        body.region(&function.body, None);
        body.span = Span::default();
        body.line("ret;");

        let reports = |inst: &Inst| matches!(inst.op, Op::Atomic(memory, _, Atomic::CompareSwap) if function.memory(memory).space == Space::Buffer(Buffer::STATUS));
        let has_checks_and_barriers =
            function.body.any(&reports) && function.body.any(&|inst| matches!(inst.op, Op::Barrier(_)));
        let has_local_arrays = variables.iter().any(|variable| variable.starts_with(".local"));
        let mut line = |depth, text: &str| self.listing.line(depth, Span::default(), text);
        line(0, "");
        line(0, &format!(".visible .entry {name}("));
        for (position, param) in signature.iter().enumerate() {
            line(1, &format!("{param}{}", if position + 1 < signature.len() { "," } else { "" }));
        }
        line(0, ")");
        line(0, &format!(".reqntid {}, 1, 1", geometry.threads));
        if has_checks_and_barriers || has_local_arrays {
            // Otherwise the assembler spills registers to fit one more block.
            line(0, ".minnctapersm 1");
        }
        line(0, "{");
        body.registers.declarations().chain(variables).for_each(|text| line(1, &text));
        line(0, "");
        self.listing.append(body.listing);
        self.listing.line(0, Span::default(), "}");
        EntryPoint { name, geometry, params }
    }
}

struct Body<'f> {
    function: &'f Function,
    written: FxHashSet<Memory>,
    registers: Registers,
    homes: FxHashMap<Value, String>,
    bases: FxHashMap<Memory, String>,
    /// The addresses computed on the way here, by memory, element size and index.
    addresses: Vec<((Memory, u32, Value), String)>,
    labels: u32,
    listing: Listing,
    span: Span,
}

/// Where a `While` leads: the loop's results, and the label after it.
type Exit<'e> = Option<(&'e [Value], &'e str)>;

impl<'f> Body<'f> {
    fn new(function: &'f Function) -> Self {
        let (homes, bases, addresses, listing, span) = Default::default();
        let written = function.body.written();
        let registers = Registers::new();
        Self { function, written, registers, homes, bases, addresses, labels: 0, listing, span }
    }

    fn line(&mut self, text: &str) {
        self.listing.line(1, self.span, text);
    }

    fn emit(&mut self, mnemonic: &str, operands: &[&str]) {
        self.line(&format!("{mnemonic} {};", operands.join(", ")));
    }

    fn labels<const N: usize>(&mut self, words: [&str; N]) -> [String; N] {
        self.labels += 1;
        words.map(|word| format!("${word}_{}", self.labels))
    }

    fn place(&mut self, label: &str) {
        self.listing.line(0, self.span, &format!("{label}:"));
    }

    fn define(&mut self, value: Value) -> String {
        let register = self.registers.fresh(self.function.ty(value), self.function.name_of(value).map(|name| &**name));
        self.homes.insert(value, register.clone());
        register
    }

    fn operand(&mut self, value: Value) -> String {
        match (self.function.ty(value), self.function.constant(value)) {
            (Type::Bool, Some(bits)) => {
                let register = self.registers.fresh(Type::Bool, None);
                self.emit("mov.pred", &[&register, &bits.to_string()]);
                register
            }
            (ty, Some(bits)) => constant(ty, bits),
            _ => self.homes[&value].clone(),
        }
    }

    fn operands(&mut self, values: &[Value]) -> Vec<String> {
        values.iter().map(|value| self.operand(*value)).collect()
    }

    fn copy(&mut self, ty: Type, to: &str, from: &str) {
        self.emit(&format!("mov.{}", typed(ty)), &[to, from]);
    }

    /// Assigns all at once, so a source that is one of the earlier variables is saved first.
    fn assign(&mut self, variables: &[Value], values: &[Value]) {
        let targets = self.operands(variables);
        let mut sources = self.operands(values);
        let mut overwritten = FxHashSet::default();
        for (position, source) in sources.iter_mut().enumerate() {
            if overwritten.contains(source) {
                let ty = self.function.ty(variables[position]);
                let saved = self.registers.fresh(ty, None);
                self.copy(ty, &saved, source);
                *source = saved;
            }
            overwritten.insert(targets[position].clone());
        }
        for (position, source) in sources.iter().enumerate() {
            if *source != targets[position] {
                self.copy(self.function.ty(variables[position]), &targets[position], source);
            }
        }
    }

    fn region(&mut self, region: &Region, exit: Exit) {
        let mark = self.addresses.len();
        for inst in &region.insts {
            self.span = inst.span;
            match inst.op {
                Op::If => self.branch(inst),
                Op::For(_) => self.count(inst),
                Op::Loop => self.repeat(inst),
                Op::While => {
                    let (results, after) = exit.expect("`While` stands in a loop");
                    let go_on = self.operand(inst.args[0]);
                    self.assign(results, &inst.args[1..]);
                    self.line(&format!("@!{go_on} bra {after};"));
                }
                Op::Declare(_) => {}
                Op::Barrier(_) => self.line("bar.sync 0;"),
                Op::MultiplyMatrices(factors) => self.multiply_matrices(inst, factors),
                Op::Exit => self.line("ret;"),
                _ if let Some((memory, ty)) = inst.op.access() => self.access(inst, memory, ty),
                _ => self.compute(inst),
            }
        }
        self.addresses.truncate(mark);
    }

    fn compute(&mut self, inst: &Inst) {
        let function = self.function;
        let mut args = self.operands(&inst.args);
        let mut result = self.define(inst.results[0]);
        let name = match inst.op {
            Op::Calc(calc) => {
                match calc {
                    Calc::Select => args.rotate_left(1),
                    Calc::Join => args = vec![braced(&args)],
                    Calc::Low => result = braced(&[result, self.registers.fresh(Type::U32, None)]),
                    Calc::High => result = braced(&[self.registers.fresh(Type::U32, None), result]),
                    _ => {}
                }
                mnemonic(calc, function.ty(inst.args[0]), function.ty(inst.results[0]))
            }
            Op::Call(ref name) => name.to_string(),
            Op::ShuffleXor => {
                args.extend(["31".into(), "0xffffffff".into()]);
                "shfl.sync.bfly.b32".into()
            }
            Op::Builtin(builtin) => {
                let (register, axis) = match builtin {
                    Builtin::Group(axis) => ("ctaid", axis),
                    Builtin::Groups(axis) => ("nctaid", axis),
                    _ => ("tid", 0),
                };
                args.push(format!("%{register}.{}", ['x', 'y', 'z'][usize::from(axis)]));
                "mov.u32".into()
            }
            ref other => unreachable!("{other:?} is lowered before printing"),
        };
        // PTX writes a float as its bits, which nobody can read.
        let floats = inst.args.iter().filter(|arg| function.ty(**arg).is_float());
        let shown: Vec<_> = floats.filter_map(|arg| Some(function.ty(*arg).show(function.constant(*arg)?))).collect();
        let comment = if shown.is_empty() { String::new() } else { format!(" // {}", shown.join(", ")) };
        self.line(&format!("{name} {result}, {};{comment}", args.join(", ")));
    }

    fn multiply_matrices(&mut self, inst: &Inst, factors: Factors) {
        let form = match factors {
            Factors::EightHalves => "m16n8k8.row.col.f32.f16.f16.f32",
            Factors::SixteenHalves => "m16n8k16.row.col.f32.f16.f16.f32",
            Factors::EightTf32 => "m16n8k8.row.col.f32.tf32.tf32.f32",
        };
        let args = self.operands(&inst.args);
        let results: Vec<_> = inst.results.iter().map(|result| self.define(*result)).collect();
        let (left, rest) = args.split_at(2 * factors.words() as usize);
        let (right, sums) = rest.split_at(factors.words() as usize);
        let fragments = [&results, left, right, sums].map(|registers| format!("{{{}}}", registers.join(", ")));
        self.line(&format!("mma.sync.aligned.{form} {};", fragments.join(", ")));
    }

    fn space(&self, memory: Memory) -> &'static str {
        match self.function.memory(memory).space {
            Space::Workgroup => "shared",
            Space::Local => "local",
            _ => "global",
        }
    }

    fn pointer(&self, memory: Memory) -> Type {
        if self.function.memory(memory).space == Space::Workgroup { Type::U32 } else { Type::U64 }
    }

    fn address(&mut self, memory: Memory, size: u32, index: Value, offset: i32) -> String {
        let key = (memory, size, index);
        let base = self.bases[&memory].clone();
        let known = self.addresses.iter().rev().find(|(known, _)| *known == key).map(|(_, register)| register.clone());
        let (register, elements) = match (self.function.constant(index), known) {
            (Some(index @ ..0x100_0000), _) => (base, index as i32 + offset),
            (_, Some(register)) => (register, offset),
            _ => {
                let pointer = self.pointer(memory);
                let index = self.operand(index);
                let register = self.registers.fresh(pointer, None);
                let mnemonic = if pointer == Type::U32 { "mul.lo.u32" } else { "mul.wide.u32" };
                // The assembler makes one instruction of these two, and four of a `mad.wide` whose index it can see into.
                let bytes = self.registers.fresh(pointer, None);
                self.emit(mnemonic, &[&bytes, &index, &size.to_string()]);
                self.emit(&format!("add.{pointer}"), &[&register, &base, &bytes]);
                self.addresses.push((key, register.clone()));
                (register, offset)
            }
        };
        if elements == 0 { format!("[{register}]") } else { format!("[{register}+{}]", elements * size as i32) }
    }

    fn access(&mut self, inst: &Inst, memory: Memory, ty: Type) {
        let offset = if let Op::LoadRun(.., offset) | Op::StoreRun(.., offset) = inst.op { offset } else { 0 };
        let space = self.space(memory);
        let address = self.address(memory, ty.size(), inst.args[0], offset);
        let values = self.operands(&inst.args[1..]);
        let results: Vec<_> = inst.results.iter().map(|result| self.define(*result)).collect();
        let run = |count: usize| if count > 1 { format!("v{count}.{}", typed(ty)) } else { typed(ty) };
        let name = match inst.op {
            Op::StoreRun(..) => {
                return self.emit(&format!("st.{space}.{}", run(values.len())), &[&address, &braced(&values)]);
            }
            Op::LoadRun(..) if space == "global" && !self.written.contains(&memory) => {
                format!("ld.global.nc.{}", run(results.len()))
            }
            Op::LoadRun(..) => format!("ld.{space}.{}", run(results.len())),
            Op::Atomic(.., Atomic::Load) => format!("ld.volatile.{space}.{}", typed(ty)),
            Op::Atomic(.., Atomic::Swap) => format!("atom.{space}.exch.{}", untyped(ty)),
            Op::Atomic(.., Atomic::CompareSwap) => format!("atom.{space}.cas.{}", untyped(ty)),
            Op::Atomic(.., Atomic::FlushingAdd) => format!("atom.{space}.add.f32"),
            Op::Atomic(.., Atomic::Update(calc)) => {
                let ty = if matches!(calc, Calc::And | Calc::Or) { untyped(ty) } else { typed(ty) };
                format!("atom.{space}.{}.{ty}", calc.name())
            }
            ref other => unreachable!("{other:?} is lowered before printing"),
        };
        self.line(&format!("{name} {};", [vec![braced(&results), address], values].concat().join(", ")));
    }

    fn branch(&mut self, inst: &Inst) {
        let [otherwise, after] = self.labels(["else", "end"]);
        let condition = self.operand(inst.args[0]);
        inst.results.iter().for_each(|result| _ = self.define(*result));
        let has_else = !inst.regions[1].insts.is_empty() || !inst.results.is_empty();
        self.line(&format!("@!{condition} bra {};", if has_else { &otherwise } else { &after }));
        for (position, side) in inst.regions.iter().enumerate().take(1 + usize::from(has_else)) {
            if position == 1 {
                self.emit("bra", &[&after]);
                self.place(&otherwise);
            }
            self.region(side, None);
            self.span = inst.span;
            self.assign(&inst.results, &side.yields);
        }
        self.place(&after);
    }

    /// Tests at the bottom, which is the form that the assembler unrolls.
    fn count(&mut self, inst: &Inst) {
        let body = &inst.regions[0];
        let [top, after] = self.labels(["for", "done"]);
        let registers: Vec<_> = body.params.iter().map(|param| self.define(*param)).collect();
        self.assign(&body.params, &[&inst.args[..1], &inst.args[2..]].concat());
        let index = &registers[0];
        let end = self.operand(inst.args[1]);
        let ty = typed(self.function.ty(inst.args[0]));
        let more = self.registers.fresh(Type::Bool, None);
        self.emit(&format!("setp.lt.{ty}"), &[&more, index, &end]);
        self.line(&format!("@!{more} bra {after};"));
        self.place(&top);
        self.region(body, None);
        self.span = inst.span;
        self.assign(&body.params[1..], &body.yields);
        self.emit(&format!("add.{ty}"), &[index, index, "1"]);
        self.emit(&format!("setp.lt.{ty}"), &[&more, index, &end]);
        self.line(&format!("@{more} bra {top};"));
        self.place(&after);
        self.homes.extend(inst.results.iter().copied().zip(registers.into_iter().skip(1)));
    }

    fn repeat(&mut self, inst: &Inst) {
        let body = &inst.regions[0];
        let [top, after] = self.labels(["loop", "done"]);
        body.params.iter().for_each(|param| _ = self.define(*param));
        for (result, leaving) in inst.results.iter().zip(&body.exit().args[1..]) {
            let home = if body.params.contains(leaving) { self.operand(*leaving) } else { self.define(*result) };
            self.homes.insert(*result, home);
        }
        self.assign(&body.params, &inst.args);
        self.place(&top);
        self.region(body, Some((&inst.results, &after)));
        self.span = inst.span;
        self.assign(&body.params, &body.yields);
        self.emit("bra", &[&top]);
        self.place(&after);
    }
}

fn braced(operands: &[String]) -> String {
    if let [only] = operands { only.clone() } else { format!("{{{}}}", operands.join(", ")) }
}
