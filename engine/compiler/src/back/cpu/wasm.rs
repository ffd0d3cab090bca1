//! Prints 128-bit lane IR as a WebAssembly module, which imports `env.memory`.

use super::lane::{Address, Class, Code, Expr, Reg, Stmt};
use crate::Span;
use crate::analysis::Slots;
use crate::back::Refusal;
use crate::ir::{Atomic, Calc, Calc::*, Type, Type::*};
use wasm_encoder::Instruction as I;
use wasm_encoder::{BlockType, MemArg, ValType};

/// Browsers allow no more in one function.
const MOST_LOCALS: usize = 50_000;

/// Of 64 KiB: all that 32 bits can address.
pub const MOST_PAGES: u32 = 1 << 16;

pub struct Module {
    pub bytes: Vec<u8>,
    /// Offsets in the bytes, ascending, each with the place that the code from there on comes from.
    pub places: Vec<(usize, Span)>,
}

/// A module that exports each function under its name. `shared` is for a memory that several threads have.
pub fn module(functions: &[(String, &Code)], shared: bool) -> Result<Module, Refusal> {
    let mut types = wasm_encoder::TypeSection::new();
    types.ty().function([ValType::I32], [ValType::I32]);
    let mut imports = wasm_encoder::ImportSection::new();
    let memory = wasm_encoder::MemoryType {
        minimum: 0,
        maximum: Some(MOST_PAGES.into()),
        memory64: false,
        shared,
        page_size_log2: None,
    };
    imports.import("env", "memory", memory);
    let mut declarations = wasm_encoder::FunctionSection::new();
    let mut exports = wasm_encoder::ExportSection::new();
    let mut bodies = wasm_encoder::CodeSection::new();
    let mut places = Vec::new();
    for (name, code) in functions {
        let index = declarations.len();
        declarations.function(0);
        exports.export(name, wasm_encoder::ExportKind::Func, index);
        let Printer { out, places: places_within, .. } = function(code)?;
        let start = bodies.function(&out).byte_len() - out.byte_len();
        places.extend(places_within.into_iter().map(|(offset, span)| (start + offset, span)));
    }
    let mut module = wasm_encoder::Module::new();
    module.section(&types).section(&imports).section(&declarations).section(&exports).section(&bodies);
    let start = module.len() - bodies.byte_len();
    places.iter_mut().for_each(|(offset, _)| *offset += start);
    Ok(Module { bytes: module.finish(), places })
}

fn function(code: &Code) -> Result<Printer<'_>, Refusal> {
    let Slots { of_variable: locals, kinds: types } = super::locals::allocate(code, value_type);
    if types.len() >= MOST_LOCALS {
        let message = format!("this kernel is too large for WebAssembly's limit of {MOST_LOCALS} local variables");
        return Err(Refusal { message, span: Span::default() });
    }
    let mut printer =
        Printer { code, locals, places: Vec::new(), out: wasm_encoder::Function::new_with_locals_types(types) };
    printer.block(&code.body);
    printer.block(&[Stmt::From(Span::default())]);
    printer.emit([I::End]);
    Ok(printer)
}

fn value_type(class: Class) -> ValType {
    match class.ty {
        _ if class.is_vector() => ValType::V128,
        F32 => ValType::F32,
        F64 => ValType::F64,
        U64 | I64 => ValType::I64,
        _ => ValType::I32,
    }
}

struct Printer<'c> {
    code: &'c Code,
    /// By register; the frame's address comes before them all.
    locals: Vec<u32>,
    out: wasm_encoder::Function,
    places: Vec<(usize, Span)>,
}

impl Printer<'_> {
    fn emit<'i>(&mut self, instructions: impl IntoIterator<Item = I<'i>>) {
        instructions.into_iter().for_each(|instruction| _ = self.out.instruction(&instruction));
    }

    fn get(&mut self, regs: &[Reg]) {
        regs.iter().for_each(|reg| _ = self.out.instruction(&I::LocalGet(1 + self.locals[reg.index()])));
    }

    fn block(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match stmt {
                Stmt::Set(reg, expr) => {
                    self.expr(self.code.class(*reg), expr);
                    self.emit([I::LocalSet(1 + self.locals[reg.index()])]);
                }
                Stmt::Store(ty, address, value) => {
                    let at = self.address(address, *ty);
                    self.get(&[*value]);
                    self.emit([match ty {
                        _ if self.code.class(*value).is_vector() => I::V128Store(at),
                        F32 => I::F32Store(at),
                        F64 => I::F64Store(at),
                        _ => [I::I32Store8, I::I32Store16, I::I32Store, I::I64Store][ty.size().ilog2() as usize](at),
                    }]);
                }
                Stmt::If(condition, then, otherwise) => {
                    self.get(&[*condition]);
                    self.emit([I::If(BlockType::Empty)]);
                    self.block(then);
                    self.emit((!otherwise.is_empty()).then_some(I::Else));
                    self.block(otherwise);
                    self.emit([I::End]);
                }
                Stmt::Loop(body) => {
                    self.emit([I::Block(BlockType::Empty), I::Loop(BlockType::Empty)]);
                    self.block(body);
                    self.emit([I::Br(0), I::End, I::End]);
                }
                Stmt::BreakUnless(condition) => {
                    self.get(&[*condition]);
                    self.emit([I::I32Eqz, I::BrIf(1)]);
                }
                Stmt::LoadRun(..) | Stmt::StoreRun(..) | Stmt::Prefetch(_) => unreachable!("only wide code has these"),
                Stmt::From(span) => self.places.push((self.out.byte_len(), *span)),
                Stmt::Return(code) => self.emit([I::I32Const(*code as i32), I::Return]),
            }
        }
    }

    fn address(&mut self, address: &Address, ty: Type) -> MemArg {
        let at = |offset: u32, size: u32| MemArg {
            offset: offset.into(),
            align: size.ilog2(),
            target: wasm_encoder::MemArgTarget::Memory(0),
            ordering: None,
        };
        self.emit([I::LocalGet(0)]);
        self.emit(address.base.map(|slot| I::I32Load(at(8 * slot, 4))));
        if let Some(index) = address.index {
            self.get(&[index]);
            self.emit([I::I32Const(address.scale.ilog2() as i32), I::I32Shl, I::I32Add]);
        }
        if address.offset < 0 {
            self.emit([I::I32Const(address.offset), I::I32Add]);
        }
        at(address.offset.max(0) as u32, ty.size())
    }

    fn expr(&mut self, class: Class, expr: &Expr) {
        let last = match expr {
            Expr::Const(bits) => match value_type(class) {
                ValType::V128 => I::V128Const(class.vector_bits(bits) as i128),
                ValType::F32 => I::F32Const(wasm_encoder::Ieee32::new(bits[0] as u32)),
                ValType::F64 => I::F64Const(wasm_encoder::Ieee64::new(bits[0])),
                ValType::I64 => I::I64Const(bits[0] as i64),
                _ => I::I32Const(bits[0] as i32),
            },
            Expr::Copy(from) => return self.get(&[*from]),
            Expr::Splat(scalar) => {
                self.get(&[*scalar]);
                by_type(class.ty, [I::I32x4Splat, I::I64x2Splat, I::F32x4Splat, I::F64x2Splat])
            }
            Expr::Any(mask) => {
                self.get(&[*mask]);
                I::V128AnyTrue
            }
            Expr::Extract(vector, lane) => {
                self.get(&[*vector]);
                by_type(class.ty, [I::I32x4ExtractLane, I::I64x2ExtractLane, I::F32x4ExtractLane, I::F64x2ExtractLane])(
                    *lane,
                )
            }
            Expr::Insert(vector, lane, scalar) => {
                self.get(&[*vector, *scalar]);
                by_type(class.ty, [I::I32x4ReplaceLane, I::I64x2ReplaceLane, I::F32x4ReplaceLane, I::F64x2ReplaceLane])(
                    *lane,
                )
            }
            Expr::Shuffle(a, b, bytes) => {
                self.get(&[*a, *b]);
                I::I8x16Shuffle(*bytes)
            }
            Expr::Load(ty, address) => {
                let at = self.address(address, *ty);
                match ty {
                    _ if class.is_vector() => I::V128Load(at),
                    U8 | Bool => I::I32Load8U(at),
                    I8 => I::I32Load8S(at),
                    U16 => I::I32Load16U(at),
                    I16 => I::I32Load16S(at),
                    _ => by_type(*ty, [I::I32Load, I::I64Load, I::F32Load, I::F64Load])(at),
                }
            }
            Expr::Atomic(atomic, address, args) => {
                let at = self.address(address, class.ty);
                self.get(args);
                let sizes: [fn(_) -> _; 2] = match atomic {
                    Atomic::Load => [I::I32AtomicLoad, I::I64AtomicLoad],
                    Atomic::Swap => [I::I32AtomicRmwXchg, I::I64AtomicRmwXchg],
                    Atomic::CompareSwap => [I::I32AtomicRmwCmpxchg, I::I64AtomicRmwCmpxchg],
                    Atomic::Update(And) => [I::I32AtomicRmwAnd, I::I64AtomicRmwAnd],
                    Atomic::Update(Or) => [I::I32AtomicRmwOr, I::I64AtomicRmwOr],
                    _ => [I::I32AtomicRmwAdd, I::I64AtomicRmwAdd],
                };
                sizes[usize::from(class.ty.size() == 8)](at)
            }
            Expr::Calc(calc, args) => return self.calc(class, *calc, args),
        };
        self.emit([last]);
    }

    fn calc(&mut self, class: Class, calc: Calc, args: &[Reg]) {
        let operand = self.code.class(args[0]);
        let ty = operand.ty;
        let is_long = operand.ty.size() == 8;
        if calc == Select {
            self.get(&[args[1], args[2], args[0]]);
            return self.emit([if operand.is_vector() { I::V128Bitselect } else { I::Select }]);
        }
        if class.is_vector() {
            self.get(args);
            return self.emit(vector_operation(calc, ty, class.ty));
        }
        self.get(&args[..1]);
        match calc {
            Min | Max => {
                self.get(&[args[1], args[usize::from(calc == Max)], args[usize::from(calc == Min)]]);
                self.emit([scalar_operation(Lt, ty), I::Select]);
            }
            Not if ty == Bool => self.emit([I::I32Eqz]),
            Not => self.emit([if is_long { I::I64Const(-1) } else { I::I32Const(-1) }, scalar_operation(Xor, ty)]),
            Cast | Bitcast => self.emit(scalar_conversion(calc, ty, class.ty)),
            Low | High => {
                self.emit(scalar_conversion(Bitcast, ty, U64));
                self.emit([I::I64Const(if calc == High { 32 } else { 0 }), I::I64ShrU, I::I32WrapI64]);
            }
            Join => {
                self.emit([I::I64ExtendI32U]);
                self.get(&args[1..]);
                self.emit([I::I64ExtendI32U, I::I64Const(32), I::I64Shl, I::I64Or]);
                self.emit(scalar_conversion(Bitcast, U64, class.ty));
            }
            _ => {
                self.get(&args[1..]);
                self.emit((is_long && matches!(calc, Shl | Shr)).then_some(I::I64ExtendI32U));
                self.emit([scalar_operation(calc, ty)]);
                self.emit(
                    (is_long && matches!(calc, LeadingZeros | TrailingZeros | CountOnes)).then_some(I::I32WrapI64),
                );
            }
        }
    }
}

/// Picks from the choices for 32-bit integers, 64-bit integers, `f32` and `f64`.
fn by_type<T: Clone>(ty: Type, choices: [T; 4]) -> T {
    choices[2 * usize::from(ty.is_float()) + usize::from(ty.size() == 8)].clone()
}

fn by_size<T: Clone>(ty: Type, narrow: T, wide: T) -> T {
    if ty.size() == 8 { wide } else { narrow }
}

fn scalar_operation(calc: Calc, ty: Type) -> I<'static> {
    let signed = ty.is_signed();
    match calc {
        Add => by_type(ty, [I::I32Add, I::I64Add, I::F32Add, I::F64Add]),
        Sub => by_type(ty, [I::I32Sub, I::I64Sub, I::F32Sub, I::F64Sub]),
        Mul => by_type(ty, [I::I32Mul, I::I64Mul, I::F32Mul, I::F64Mul]),
        Eq => by_type(ty, [I::I32Eq, I::I64Eq, I::F32Eq, I::F64Eq]),
        Ne => by_type(ty, [I::I32Ne, I::I64Ne, I::F32Ne, I::F64Ne]),
        Div if signed => by_size(ty, I::I32DivS, I::I64DivS),
        Rem if signed => by_size(ty, I::I32RemS, I::I64RemS),
        Shr if signed => by_size(ty, I::I32ShrS, I::I64ShrS),
        Lt if signed => by_size(ty, I::I32LtS, I::I64LtS),
        Le if signed => by_size(ty, I::I32LeS, I::I64LeS),
        Div => by_type(ty, [I::I32DivU, I::I64DivU, I::F32Div, I::F64Div]),
        Lt => by_type(ty, [I::I32LtU, I::I64LtU, I::F32Lt, I::F64Lt]),
        Le => by_type(ty, [I::I32LeU, I::I64LeU, I::F32Le, I::F64Le]),
        Rem => by_size(ty, I::I32RemU, I::I64RemU),
        Shr => by_size(ty, I::I32ShrU, I::I64ShrU),
        Shl => by_size(ty, I::I32Shl, I::I64Shl),
        And => by_size(ty, I::I32And, I::I64And),
        Or => by_size(ty, I::I32Or, I::I64Or),
        Xor => by_size(ty, I::I32Xor, I::I64Xor),
        LeadingZeros => by_size(ty, I::I32Clz, I::I64Clz),
        TrailingZeros => by_size(ty, I::I32Ctz, I::I64Ctz),
        CountOnes => by_size(ty, I::I32Popcnt, I::I64Popcnt),
        Neg => by_size(ty, I::F32Neg, I::F64Neg),
        Abs => by_size(ty, I::F32Abs, I::F64Abs),
        Sqrt => by_size(ty, I::F32Sqrt, I::F64Sqrt),
        Floor => by_size(ty, I::F32Floor, I::F64Floor),
        Ceil => by_size(ty, I::F32Ceil, I::F64Ceil),
        Trunc => by_size(ty, I::F32Trunc, I::F64Trunc),
        RoundEven => by_size(ty, I::F32Nearest, I::F64Nearest),
        _ => unreachable!("wasm has no {calc:?}"),
    }
}

fn scalar_conversion(calc: Calc, from: Type, to: Type) -> Option<I<'static>> {
    Some(match (from.is_float(), to.is_float()) {
        _ if from.is_float() == to.is_float() && from.size() == to.size() => return None,
        _ if calc == Bitcast => {
            by_type(to, [I::I32ReinterpretF32, I::I64ReinterpretF64, I::F32ReinterpretI32, I::F64ReinterpretI64])
        }
        (true, true) => by_size(to, I::F32DemoteF64, I::F64PromoteF32),
        (false, false) => {
            by_size(to, I::I32WrapI64, if from.is_signed() { I::I64ExtendI32S } else { I::I64ExtendI32U })
        }
        (false, true) => match from {
            I32 => by_size(to, I::F32ConvertI32S, I::F64ConvertI32S),
            I64 => by_size(to, I::F32ConvertI64S, I::F64ConvertI64S),
            U64 => by_size(to, I::F32ConvertI64U, I::F64ConvertI64U),
            _ => by_size(to, I::F32ConvertI32U, I::F64ConvertI32U),
        },
        (true, false) => match to {
            I32 => by_size(from, I::I32TruncSatF32S, I::I32TruncSatF64S),
            I64 => by_size(from, I::I64TruncSatF32S, I::I64TruncSatF64S),
            U64 => by_size(from, I::I64TruncSatF32U, I::I64TruncSatF64U),
            _ => by_size(from, I::I32TruncSatF32U, I::I32TruncSatF64U),
        },
    })
}

fn vector_operation(calc: Calc, ty: Type, result: Type) -> Option<I<'static>> {
    let signed = |yes, no| if ty.is_signed() { yes } else { no };
    Some(match calc {
        Bitcast => return None,
        Cast => match (ty, result) {
            (F32, F64) => I::F64x2PromoteLowF32x4,
            (F64, _) => I::F32x4DemoteF64x2Zero,
            (F32, I32) => I::I32x4TruncSatF32x4S,
            (F32, _) => I::I32x4TruncSatF32x4U,
            (_, F32) => signed(I::F32x4ConvertI32x4S, I::F32x4ConvertI32x4U),
            (_, F64) => signed(I::F64x2ConvertLowI32x4S, I::F64x2ConvertLowI32x4U),
            _ if ty.size() == result.size() => return None,
            _ => signed(I::I64x2ExtendLowI32x4S, I::I64x2ExtendLowI32x4U),
        },
        Not => I::V128Not,
        And => I::V128And,
        Or => I::V128Or,
        Xor => I::V128Xor,
        _ if ty.size() < 4 => narrow_operation(calc, ty),
        Add => by_type(ty, [I::I32x4Add, I::I64x2Add, I::F32x4Add, I::F64x2Add]),
        Sub => by_type(ty, [I::I32x4Sub, I::I64x2Sub, I::F32x4Sub, I::F64x2Sub]),
        Mul => by_type(ty, [I::I32x4Mul, I::I64x2Mul, I::F32x4Mul, I::F64x2Mul]),
        Eq => by_type(ty, [I::I32x4Eq, I::I64x2Eq, I::F32x4Eq, I::F64x2Eq]),
        Ne => by_type(ty, [I::I32x4Ne, I::I64x2Ne, I::F32x4Ne, I::F64x2Ne]),
        Lt => by_type(ty, [signed(I::I32x4LtS, I::I32x4LtU), I::I64x2LtS, I::F32x4Lt, I::F64x2Lt]),
        Le => by_type(ty, [signed(I::I32x4LeS, I::I32x4LeU), I::I64x2LeS, I::F32x4Le, I::F64x2Le]),
        Min => signed(I::I32x4MinS, I::I32x4MinU),
        Max => signed(I::I32x4MaxS, I::I32x4MaxU),
        Shl => by_size(ty, I::I32x4Shl, I::I64x2Shl),
        Shr => by_size(ty, signed(I::I32x4ShrS, I::I32x4ShrU), signed(I::I64x2ShrS, I::I64x2ShrU)),
        Div => by_size(ty, I::F32x4Div, I::F64x2Div),
        Neg => by_size(ty, I::F32x4Neg, I::F64x2Neg),
        Abs => by_size(ty, I::F32x4Abs, I::F64x2Abs),
        Sqrt => by_size(ty, I::F32x4Sqrt, I::F64x2Sqrt),
        Floor => by_size(ty, I::F32x4Floor, I::F64x2Floor),
        Ceil => by_size(ty, I::F32x4Ceil, I::F64x2Ceil),
        Trunc => by_size(ty, I::F32x4Trunc, I::F64x2Trunc),
        RoundEven => by_size(ty, I::F32x4Nearest, I::F64x2Nearest),
        _ => unreachable!("wasm has no vector {calc:?}"),
    })
}

/// On lanes of 8 or 16 bits.
fn narrow_operation(calc: Calc, ty: Type) -> I<'static> {
    let [of_bytes, of_pairs] = match (calc, ty.is_signed()) {
        (Add, _) => [I::I8x16Add, I::I16x8Add],
        (Sub, _) => [I::I8x16Sub, I::I16x8Sub],
        (Mul, _) if ty.size() == 2 => return I::I16x8Mul,
        (Shl, _) => [I::I8x16Shl, I::I16x8Shl],
        (Eq, _) => [I::I8x16Eq, I::I16x8Eq],
        (Ne, _) => [I::I8x16Ne, I::I16x8Ne],
        (Shr, true) => [I::I8x16ShrS, I::I16x8ShrS],
        (Shr, false) => [I::I8x16ShrU, I::I16x8ShrU],
        (Lt, true) => [I::I8x16LtS, I::I16x8LtS],
        (Lt, false) => [I::I8x16LtU, I::I16x8LtU],
        (Le, true) => [I::I8x16LeS, I::I16x8LeS],
        (Le, false) => [I::I8x16LeU, I::I16x8LeU],
        (Min, true) => [I::I8x16MinS, I::I16x8MinS],
        (Min, false) => [I::I8x16MinU, I::I16x8MinU],
        (Max, true) => [I::I8x16MaxS, I::I16x8MaxS],
        (Max, false) => [I::I8x16MaxU, I::I16x8MaxU],
        _ => unreachable!("wasm has no {calc:?} of {ty} lanes"),
    };
    if ty.size() == 1 { of_bytes } else { of_pairs }
}
