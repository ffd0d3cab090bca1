//! Cuts lane IR into operations on 128 bits that both wasm and Cranelift have, and does the others lane by lane.
//!
//! Here a comparison of 64-bit lanes gives two `i64` lanes, and a select of them takes the same.

use super::lane::{Address, Class, Code, Expr, Reg, Stmt};
use crate::ir::{Calc, Calc::*, Type};

pub fn split(wide: &Code) -> Code {
    let mut splitter = Splitter { wide, code: Code::default(), parts: Vec::new(), is_variable: wide.reassigned() };
    for (index, class) in wide.registers().enumerate() {
        let registers = splitter.is_variable[index]
            .then(|| (0..count(class)).map(|_| splitter.code.register(class.ty, lanes(class))).collect());
        splitter.parts.push(registers.unwrap_or_default());
    }
    splitter.code.body = splitter.block(&wide.body);
    splitter.code
}

/// The lanes in each part of a register, and the number of parts.
fn lanes(class: Class) -> u32 {
    class.lanes.min(16 / class.lane_bytes())
}

fn count(class: Class) -> usize {
    (class.lanes / lanes(class)) as usize
}

struct Splitter<'w> {
    wide: &'w Code,
    code: Code,
    parts: Vec<Vec<Reg>>,
    is_variable: Vec<bool>,
}

impl Splitter<'_> {
    fn block(&mut self, stmts: &[Stmt]) -> Vec<Stmt> {
        let enclosing = self.code.open();
        for stmt in stmts {
            match stmt {
                Stmt::Set(reg, expr) => {
                    let parts = self.expr(self.wide.class(*reg), expr);
                    match self.is_variable[reg.index()] {
                        true => self.parts[reg.index()]
                            .iter()
                            .zip(parts)
                            .for_each(|(to, from)| self.code.push(Stmt::Set(*to, Expr::Copy(from)))),
                        false => self.parts[reg.index()] = parts,
                    }
                }
                Stmt::Store(ty, address, value) => self.store(*ty, address, *value),
                Stmt::If(condition, then, otherwise) => {
                    let stmt = Stmt::If(self.part(*condition, 0), self.block(then), self.block(otherwise));
                    self.code.push(stmt);
                }
                Stmt::Loop(body) => {
                    let body = self.block(body);
                    self.code.push(Stmt::Loop(body));
                }
                Stmt::BreakUnless(condition) => self.code.push(Stmt::BreakUnless(self.part(*condition, 0))),
                Stmt::Return(_) | Stmt::From(_) => self.code.push(stmt.clone()),
            }
        }
        self.code.close(enclosing)
    }

    /// A scalar is its own every part.
    fn part(&self, reg: Reg, position: usize) -> Reg {
        let parts = &self.parts[reg.index()];
        parts[position.min(parts.len() - 1)]
    }

    fn lane(&mut self, reg: Reg, lane: u32) -> Reg {
        let class = self.wide.class(reg);
        let part = self.part(reg, (lane / lanes(class)) as usize);
        if class.is_vector() {
            self.code.set(class.ty, 1, Expr::Extract(part, (lane % lanes(class)) as u8))
        } else {
            part
        }
    }

    fn each_part(&mut self, class: Class, mut expr: impl FnMut(&mut Self, usize) -> Expr) -> Vec<Reg> {
        let make = |position| {
            let expr = expr(self, position);
            self.code.set(class.ty, lanes(class), expr)
        };
        (0..count(class)).map(make).collect()
    }

    fn each_lane(&mut self, class: Class, mut expr: impl FnMut(&mut Self, u32) -> Expr) -> Vec<Reg> {
        let mut parts: Vec<Reg> = Vec::new();
        for lane in 0..class.lanes {
            let expr = expr(self, lane);
            let position = lane % lanes(class);
            let scalar = self.code.set(class.ty, 1, expr);
            let expr = parts
                .pop_if(|_| position > 0)
                .map_or(Expr::Splat(scalar), |part| Expr::Insert(part, position as u8, scalar));
            parts.push(self.code.set(class.ty, lanes(class), expr));
        }
        parts
    }

    /// The address of one lane, and of those after it if they are adjacent.
    fn address(&mut self, address: &Address, lane: u32) -> Address {
        let index = address.index.map(|index| self.lane(index, lane));
        Address { offset: address.offset + address.step * lane as i32, index, ..*address }
    }

    fn is_contiguous(&self, class: Class, ty: Type, address: &Address) -> bool {
        let is_uniform = address.index.is_none_or(|index| !self.wide.class(index).is_vector());
        !class.is_vector() || (is_uniform && ty.size() == class.lane_bytes() && address.step == ty.size() as i32)
    }

    fn store(&mut self, ty: Type, address: &Address, value: Reg) {
        let class = self.wide.class(value);
        let is_contiguous = self.is_contiguous(class, ty, address);
        for lane in (0..class.lanes).step_by(if is_contiguous { lanes(class) as usize } else { 1 }) {
            let part =
                if is_contiguous { self.part(value, (lane / lanes(class)) as usize) } else { self.lane(value, lane) };
            let address = self.address(address, lane);
            self.code.push(Stmt::Store(ty, address, part));
        }
    }

    fn expr(&mut self, class: Class, expr: &Expr) -> Vec<Reg> {
        let per_part = lanes(class) as usize;
        match expr {
            Expr::Const(bits) => self.each_part(class, |_, part| {
                Expr::Const((0..per_part).map(|lane| bits[(part * per_part + lane) % bits.len()]).collect())
            }),
            Expr::Copy(from) if !self.is_variable[from.index()] => self.parts[from.index()].clone(),
            Expr::Copy(from) => self.each_part(class, |s, part| Expr::Copy(s.part(*from, part))),
            Expr::Splat(scalar) => {
                let mut scalar = self.part(*scalar, 0);
                if class.ty == Type::Bool {
                    let choices = [
                        scalar,
                        self.code.constant(Type::I32, 1, u32::MAX.into()),
                        self.code.constant(Type::I32, 1, 0),
                    ];
                    scalar = self.code.calc(Select, &choices);
                }
                vec![self.code.set(class.ty, lanes(class), Expr::Splat(scalar)); count(class)]
            }
            Expr::Any(mask) => {
                let parts = self.parts[mask.index()].clone();
                let union = parts[1..].iter().fold(parts[0], |union, part| self.code.calc(Or, &[union, *part]));
                vec![self.code.set(Type::Bool, 1, Expr::Any(union))]
            }
            Expr::Load(ty, address) if self.is_contiguous(class, *ty, address) => {
                self.each_part(class, |s, part| Expr::Load(*ty, s.address(address, (part * per_part) as u32)))
            }
            Expr::Load(ty, address) => self.each_lane(class, |s, lane| Expr::Load(*ty, s.address(address, lane))),
            Expr::Atomic(atomic, address, args) => self.each_part(class, |s, _| {
                Expr::Atomic(*atomic, s.address(address, 0), args.iter().map(|arg| s.part(*arg, 0)).collect())
            }),
            Expr::Calc(calc, args) => self.calc(class, *calc, args),
            Expr::Extract(..) | Expr::Insert(..) | Expr::Shuffle(..) => unreachable!("only 128-bit code has these"),
        }
    }

    fn calc(&mut self, class: Class, calc: Calc, args: &[Reg]) -> Vec<Reg> {
        let operand = self.wide.class(args[0]);
        let from = operand.lane_bytes();
        let to = class.lane_bytes();
        let alike = |s: &mut Self, part| Expr::Calc(calc, args.iter().map(|arg| s.part(*arg, part)).collect());
        let is_scalar_only = match calc {
            LeadingZeros | TrailingZeros | CountOnes => true,
            Div | Rem => class.ty.is_integer(),
            Shl | Shr => self.wide.class(args[1]).is_vector(),
            Cast => operand.ty.is_float() != class.ty.is_float() && (from == 8 || class.ty.is_integer() && to == 8),
            _ => false,
        };
        match calc {
            _ if !class.is_vector() => self.each_part(class, alike),
            _ if is_scalar_only => {
                self.each_lane(class, |s, lane| Expr::Calc(calc, args.iter().map(|arg| s.lane(*arg, lane)).collect()))
            }
            Select if to == 8 && operand.is_vector() => self.each_part(class, |s, part| {
                let mask = s.part(args[0], part / 2);
                let low = 2 * (part % 2) as u8;
                let mask = s.code.set(Type::I64, 2, Expr::Shuffle(mask, mask, [low, low, low + 1, low + 1]));
                Expr::Calc(Select, [mask, s.part(args[1], part), s.part(args[2], part)].into())
            }),
            Min | Max if to == 8 => self.each_part(class, |s, part| {
                let [a, b] = [0, 1].map(|side| s.part(args[side], part));
                Expr::Calc(
                    Select,
                    if calc == Min { [s.compare_wide(Lt, a, b), a, b] } else { [s.compare_wide(Lt, a, b), b, a] }
                        .into(),
                )
            }),
            Select => self.each_part(class, alike),
            _ if from == to => self.each_part(class, alike),
            Join => self.each_part(class, |s, part| {
                let low = 2 * (part % 2) as u8;
                Expr::Shuffle(s.part(args[0], part / 2), s.part(args[1], part / 2), [low, low + 4, low + 1, low + 5])
            }),
            _ if from < to => self.each_part(class, |s, part| {
                let whole = s.part(args[0], part / 2);
                let half = if part % 2 == 0 {
                    whole
                } else {
                    s.code.set(operand.ty, 4, Expr::Shuffle(whole, whole, [2, 3, 2, 3]))
                };
                Expr::Calc(Cast, [half][..].into())
            }),
            _ => self.each_part(class, |s, part| {
                let [low, high] = [2 * part, 2 * part + 1].map(|half| match s.part(args[0], half) {
                    part if calc.is_comparison() => s.compare_wide(calc, part, s.part(args[1], half)),
                    part if class.ty == Type::F32 => s.code.set(Type::F32, 4, Expr::Calc(Cast, [part][..].into())),
                    part => part,
                });
                Expr::Shuffle(
                    low,
                    high,
                    if class.ty == Type::F32 {
                        [0, 1, 4, 5]
                    } else if calc == High {
                        [1, 3, 5, 7]
                    } else {
                        [0, 2, 4, 6]
                    },
                )
            }),
        }
    }

    /// wasm orders 64-bit lanes only as signed.
    fn compare_wide(&mut self, calc: Calc, a: Reg, b: Reg) -> Reg {
        let mut operands = [a, b];
        if self.code.class(a).ty == Type::U64 && matches!(calc, Lt | Le) {
            let sign = self.code.constant(Type::U64, 2, 1 << 63);
            operands = operands.map(|operand| self.code.set(Type::I64, 2, Expr::Calc(Xor, [operand, sign][..].into())));
        }
        self.code.set(Type::I64, 2, Expr::Calc(calc, operands[..].into()))
    }
}
