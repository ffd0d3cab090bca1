//! Prints 128-bit lane IR as Cranelift's IR.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AbiParam, AtomicRmwOp, InstBuilder, MemFlagsData, Value, types};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use squall_compiler::back::cpu::lane::{Address, Class, Code, Expr, Reg, Stmt};
use squall_compiler::ir::{Atomic, Calc, Calc::*, Type};
use std::collections::BTreeMap;

const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();
const LITTLE_ENDIAN: MemFlagsData = MemFlagsData::new().with_endianness(ir::Endianness::Little);

pub fn translate(code: &Code, function: &mut ir::Function, config: TargetFrontendConfig) {
    function.signature.params.push(AbiParam::new(types::I64));
    function.signature.returns.push(AbiParam::new(types::I32));
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(function, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let frame = b.block_params(entry)[0];
    let mut bases = BTreeMap::new();
    code.walk(&mut |stmt| {
        if let Stmt::Store(_, address, _) | Stmt::Set(_, Expr::Load(_, address) | Expr::Atomic(_, address, _)) = stmt
            && let Some(slot) = address.base
        {
            bases.entry(slot).or_insert_with(|| b.ins().load(types::I64, MEMORY, frame, 8 * slot as i32));
        }
    });
    let homes = code.registers().zip(code.reassigned());
    let homes = homes
        .map(|(class, varies)| if varies { Home::Variable(b.declare_var(machine_type(class))) } else { Home::Unset });
    let mut translator = Translator { code, homes: homes.collect(), b, frame, bases };
    translator.block(&code.body, None);
    translator.b.finalize(config);
}

fn machine_type(class: Class) -> ir::Type {
    let lane = match class.ty {
        Type::Bool => types::I8,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => ir::Type::int_with_byte_size(class.lane_bytes() as u16).expect("a lane has one, two, four or eight bytes"),
    };
    lane.by(class.lanes).unwrap_or(lane)
}

#[derive(Clone, Copy)]
enum Home {
    Unset,
    Value(Value),
    Variable(Variable),
}

struct Translator<'t> {
    code: &'t Code,
    homes: Vec<Home>,
    b: FunctionBuilder<'t>,
    frame: Value,
    bases: BTreeMap<u32, Value>,
}

impl Translator<'_> {
    fn get(&mut self, reg: Reg) -> Value {
        match self.homes[reg.index()] {
            Home::Value(value) => value,
            Home::Variable(variable) => self.b.use_var(variable),
            Home::Unset => unreachable!("a register is set before it is used"),
        }
    }

    fn as_type(&mut self, value: Value, ty: ir::Type) -> Value {
        if self.b.func.dfg.value_type(value) == ty { value } else { self.b.ins().bitcast(ty, LITTLE_ENDIAN, value) }
    }

    fn start(&mut self, block: ir::Block) {
        self.b.seal_block(block);
        self.b.switch_to_block(block);
    }

    /// Returns whether the statements' end is reached. `exit` follows the loop that they are the body of.
    fn block(&mut self, stmts: &[Stmt], exit: Option<ir::Block>) -> bool {
        for stmt in stmts {
            match stmt {
                Stmt::Set(reg, expr) => {
                    let class = self.code.class(*reg);
                    let value = self.expr(class, expr);
                    let value = self.as_type(value, machine_type(class));
                    match self.homes[reg.index()] {
                        Home::Variable(variable) => self.b.def_var(variable, value),
                        _ => self.homes[reg.index()] = Home::Value(value),
                    }
                }
                Stmt::Store(ty, address, reg) => {
                    let pointer = self.pointer(address);
                    let value = self.get(*reg);
                    match ty {
                        Type::U8 | Type::I8 => self.b.ins().istore8(MEMORY, value, pointer, address.offset),
                        Type::U16 | Type::I16 => self.b.ins().istore16(MEMORY, value, pointer, address.offset),
                        _ => self.b.ins().store(MEMORY, value, pointer, address.offset),
                    };
                }
                Stmt::If(condition, then, otherwise) => {
                    let condition = self.get(*condition);
                    let [yes, no, after] = [(); 3].map(|()| self.b.create_block());
                    self.b.ins().brif(condition, yes, &[], no, &[]);
                    for (block, side) in [(yes, then), (no, otherwise)] {
                        self.start(block);
                        if self.block(side, None) {
                            _ = self.b.ins().jump(after, &[])
                        } else {
                            self.b.set_cold_block(block)
                        }
                    }
                    self.start(after);
                }
                Stmt::Loop(body) => {
                    let [head, after] = [(); 2].map(|()| self.b.create_block());
                    self.b.ins().jump(head, &[]);
                    self.b.switch_to_block(head);
                    self.block(body, Some(after));
                    self.b.ins().jump(head, &[]);
                    self.b.seal_block(head);
                    self.start(after);
                }
                Stmt::BreakUnless(condition) => {
                    let condition = self.get(*condition);
                    let next = self.b.create_block();
                    self.b.ins().brif(condition, next, &[], exit.expect("a break stands in a loop"), &[]);
                    self.start(next);
                }
                Stmt::LoadRun(..) | Stmt::StoreRun(..) | Stmt::Prefetch(_) => unreachable!("only wide code has these"),
                Stmt::From(_) => {}
                Stmt::Return(code) => {
                    let code = self.b.ins().iconst(types::I32, i64::from(*code));
                    self.b.ins().return_(&[code]);
                    return false;
                }
            }
        }
        true
    }

    /// Without the address's offset, which the access takes.
    fn pointer(&mut self, address: &Address) -> Value {
        let base = address.base.map_or(self.frame, |slot| self.bases[&slot]);
        let Some(index) = address.index.map(|index| self.get(index)) else { return base };
        let index = self.b.ins().uextend(types::I64, index);
        let shift = self.b.ins().iconst(types::I64, i64::from(address.scale.ilog2()));
        let distance = self.b.ins().ishl(index, shift);
        self.b.ins().iadd(base, distance)
    }

    fn expr(&mut self, class: Class, expr: &Expr) -> Value {
        let ty = machine_type(class);
        match expr {
            Expr::Const(bits) if class.is_vector() => {
                let constant = self.b.func.dfg.constants.insert(class.vector_bits(bits).to_le_bytes()[..].into());
                self.b.ins().vconst(ty, constant)
            }
            Expr::Const(bits) => match class.ty {
                Type::F32 => self.b.ins().f32const(ir::immediates::Ieee32::with_bits(bits[0] as u32)),
                Type::F64 => self.b.ins().f64const(ir::immediates::Ieee64::with_bits(bits[0])),
                _ => self.b.ins().iconst(ty, bits[0] as i64),
            },
            Expr::Copy(from) => self.get(*from),
            Expr::Splat(scalar) => {
                let scalar = self.get(*scalar);
                self.b.ins().splat(ty, scalar)
            }
            Expr::Any(mask) => {
                let mask = self.get(*mask);
                self.b.ins().vany_true(mask)
            }
            Expr::Extract(vector, lane) => {
                let vector = self.get(*vector);
                self.b.ins().extractlane(vector, *lane)
            }
            Expr::Insert(vector, lane, scalar) => {
                let vector = self.get(*vector);
                let scalar = self.get(*scalar);
                self.b.ins().insertlane(vector, scalar, *lane)
            }
            Expr::Shuffle(a, b, bytes) => {
                let [a, b] = [a, b].map(|reg| self.get(*reg)).map(|value| self.as_type(value, types::I8X16));
                let picks = self.b.func.dfg.immediates.push(bytes[..].into());
                self.b.ins().shuffle(a, b, picks)
            }
            Expr::Load(stored, address) => {
                let pointer = self.pointer(address);
                let offset = address.offset;
                match stored {
                    Type::U8 => self.b.ins().uload8(ty, MEMORY, pointer, offset),
                    Type::I8 => self.b.ins().sload8(ty, MEMORY, pointer, offset),
                    Type::U16 => self.b.ins().uload16(ty, MEMORY, pointer, offset),
                    Type::I16 => self.b.ins().sload16(ty, MEMORY, pointer, offset),
                    _ => self.b.ins().load(ty, MEMORY, pointer, offset),
                }
            }
            Expr::Atomic(atomic, address, args) => self.atomic(*atomic, ty, address, args),
            Expr::Calc(calc, args) => {
                let values: Vec<_> = args.iter().map(|arg| self.get(*arg)).collect();
                self.calc(*calc, self.code.class(args[0]), class, &values)
            }
        }
    }

    fn atomic(&mut self, atomic: Atomic, ty: ir::Type, address: &Address, args: &[Reg]) -> Value {
        let start = self.pointer(address);
        let offset = self.b.ins().iconst(types::I64, i64::from(address.offset));
        let pointer = self.b.ins().iadd(start, offset);
        let args = args.iter().map(|arg| self.get(*arg)).collect::<Vec<_>>();
        let operation = match atomic {
            Atomic::Load => return self.b.ins().atomic_load(ty, MEMORY, pointer),
            Atomic::CompareSwap => return self.b.ins().atomic_cas(MEMORY, pointer, args[0], args[1]),
            Atomic::Swap => AtomicRmwOp::Xchg,
            Atomic::Update(And) => AtomicRmwOp::And,
            Atomic::Update(Or) => AtomicRmwOp::Or,
            _ => AtomicRmwOp::Add,
        };
        self.b.ins().atomic_rmw(ty, MEMORY, operation, pointer, args[0])
    }

    fn calc(&mut self, calc: Calc, operand: Class, result: Class, args: &[Value]) -> Value {
        let x = args[0];
        let y = args[args.len().min(2) - 1];
        let ty = machine_type(result);
        let is_float = operand.ty.is_float();
        let is_signed = operand.ty.is_signed();
        let ins = self.b.ins();
        match calc {
            Select if operand.is_vector() => {
                let mask = self.as_type(x, ty);
                self.b.ins().bitselect(mask, y, args[2])
            }
            Select => ins.select(x, y, args[2]),
            Cast => self.cast(x, operand, result),
            Bitcast => x,
            Low | High => {
                let bits = self.as_type(x, types::I64);
                let shift = self.b.ins().iconst(types::I32, if calc == High { 32 } else { 0 });
                let lowered = self.b.ins().ushr(bits, shift);
                self.b.ins().ireduce(types::I32, lowered)
            }
            Join => {
                let [low, high] = [x, y].map(|word| self.b.ins().uextend(types::I64, word));
                let shift = self.b.ins().iconst(types::I32, 32);
                let raised = self.b.ins().ishl(high, shift);
                self.b.ins().bor(low, raised)
            }
            LeadingZeros | TrailingZeros | CountOnes => {
                let count = if calc == LeadingZeros {
                    ins.clz(x)
                } else if calc == CountOnes {
                    ins.popcnt(x)
                } else {
                    ins.ctz(x)
                };
                if operand.ty.size() == 8 { self.b.ins().ireduce(types::I32, count) } else { count }
            }
            Not if ty == types::I8 => {
                let one = ins.iconst(ty, 1);
                self.b.ins().bxor(x, one)
            }
            Eq if is_float => ins.fcmp(FloatCC::Equal, x, y),
            Ne if is_float => ins.fcmp(FloatCC::NotEqual, x, y),
            Lt if is_float => ins.fcmp(FloatCC::LessThan, x, y),
            Le if is_float => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Add if is_float => ins.fadd(x, y),
            Sub if is_float => ins.fsub(x, y),
            Mul if is_float => ins.fmul(x, y),
            Div if is_float => ins.fdiv(x, y),
            Lt if is_signed => ins.icmp(IntCC::SignedLessThan, x, y),
            Le if is_signed => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Div if is_signed => ins.sdiv(x, y),
            Rem if is_signed => ins.srem(x, y),
            Shr if is_signed => ins.sshr(x, y),
            Min if is_signed => ins.smin(x, y),
            Max if is_signed => ins.smax(x, y),
            Eq => ins.icmp(IntCC::Equal, x, y),
            Ne => ins.icmp(IntCC::NotEqual, x, y),
            Lt => ins.icmp(IntCC::UnsignedLessThan, x, y),
            Le => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Add => ins.iadd(x, y),
            Sub => ins.isub(x, y),
            Mul => ins.imul(x, y),
            Div => ins.udiv(x, y),
            Rem => ins.urem(x, y),
            Shl => ins.ishl(x, y),
            Shr => ins.ushr(x, y),
            Min => ins.umin(x, y),
            Max => ins.umax(x, y),
            Not => ins.bnot(x),
            And => ins.band(x, y),
            Or => ins.bor(x, y),
            Xor => ins.bxor(x, y),
            Neg => ins.fneg(x),
            Abs => ins.fabs(x),
            Sqrt => ins.sqrt(x),
            Floor => ins.floor(x),
            Ceil => ins.ceil(x),
            Trunc => ins.trunc(x),
            RoundEven => ins.nearest(x),
            Fma => ins.fma(x, y, args[2]),
            Opaque | CastInRange | Minimum | Maximum | FromHalf | Math(_) => unreachable!("lane IR has no {calc:?}"),
        }
    }

    fn cast(&mut self, mut x: Value, from: Class, to: Class) -> Value {
        let ty = machine_type(to);
        let grows = to.ty.size() > from.ty.size();
        if from.is_vector() && grows && !from.ty.is_float() {
            x = if from.ty.is_signed() { self.b.ins().swiden_low(x) } else { self.b.ins().uwiden_low(x) };
        }
        let ins = self.b.ins();
        match (from.ty.is_float(), to.ty.is_float()) {
            (true, true) if from.is_vector() => {
                if grows {
                    ins.fvpromote_low(x)
                } else {
                    ins.fvdemote(x)
                }
            }
            (true, true) => {
                if grows {
                    ins.fpromote(ty, x)
                } else {
                    ins.fdemote(ty, x)
                }
            }
            (true, false) if to.ty.is_signed() => ins.fcvt_to_sint_sat(ty, x),
            (true, false) => ins.fcvt_to_uint_sat(ty, x),
            (false, true) if from.ty.is_signed() => ins.fcvt_from_sint(ty, x),
            (false, true) => ins.fcvt_from_uint(ty, x),
            _ if from.is_vector() || from.ty.size() == to.ty.size() => x,
            _ if !grows => ins.ireduce(ty, x),
            _ if from.ty.is_signed() => ins.sextend(ty, x),
            _ => ins.uextend(ty, x),
        }
    }
}
