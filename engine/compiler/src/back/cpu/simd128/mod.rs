//! Cuts lane IR into operations on 128 bits that both wasm and Cranelift have, and does the others lane by lane.
//!
//! Here a mask is a vector of signed integers, as wide as the numbers that it comes from. A vector of narrow integers
//! fills its 128 bits, and none of its lanes is taken out or put in alone.

mod memory;
mod shuffles;

use super::lane::{Class, Code, Expr, Reg, Stmt};
use crate::ir::{Calc, Calc::*, Type};
use shuffles::words;

pub fn split(wide: &Code) -> Code {
    let held = |(class, ty): (Class, Type)| Class { ty, ..class };
    let classes = wide.registers().zip(wide.mask_elements()).map(held).collect();
    let mut splitter =
        Splitter { wide, classes, code: Code::default(), parts: Vec::new(), is_variable: wide.reassigned() };
    for (class, is_variable) in splitter.classes.iter().zip(&splitter.is_variable) {
        let registers = (0..count(*class)).filter(|_| *is_variable);
        splitter.parts.push(registers.map(|_| splitter.code.register(class.ty, lanes(*class))).collect());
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
    /// What each wide register is held as.
    classes: Vec<Class>,
    code: Code,
    parts: Vec<Vec<Reg>>,
    is_variable: Vec<bool>,
}

impl Splitter<'_> {
    fn class(&self, reg: Reg) -> Class {
        self.classes[reg.index()]
    }

    fn block(&mut self, stmts: &[Stmt]) -> Vec<Stmt> {
        let enclosing = self.code.open();
        for stmt in stmts {
            match stmt {
                Stmt::Set(reg, expr) => {
                    let parts = self.expr(*reg, expr);
                    match self.is_variable[reg.index()] {
                        true => self.parts[reg.index()]
                            .iter()
                            .zip(parts)
                            .for_each(|(to, from)| self.code.push(Stmt::Set(*to, Expr::Copy(from)))),
                        false => self.parts[reg.index()] = parts,
                    }
                }
                Stmt::Store(ty, address, value) => self.store_run(*ty, address, &[*value]),
                Stmt::StoreRun(ty, address, values) => self.store_run(*ty, address, values),
                Stmt::LoadRun(ty, address, regs) => self.load_run(*ty, address, regs),
                Stmt::Prefetch(_) => {}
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
        self.lane_among(&self.parts[reg.index()].clone(), lane)
    }

    fn lane_among(&mut self, parts: &[Reg], lane: u32) -> Reg {
        let class = self.code.class(parts[0]);
        if !class.is_vector() {
            return parts[0];
        }
        self.code.set(class.ty, 1, Expr::Extract(parts[(lane / class.lanes) as usize], (lane % class.lanes) as u8))
    }

    fn each_part(&mut self, class: Class, mut expr: impl FnMut(&mut Self, usize) -> Expr) -> Vec<Reg> {
        let make = |position| {
            let expr = expr(self, position);
            self.code.set(class.ty, lanes(class), expr)
        };
        (0..count(class)).map(make).collect()
    }

    fn each_lane(&mut self, class: Class, mut expr: impl FnMut(&mut Self, u32) -> Expr) -> Vec<Reg> {
        let widened = Class { ty: class.ty.widened(), ..class };
        let mut parts: Vec<Reg> = Vec::new();
        for lane in 0..class.lanes {
            let expr = expr(self, lane);
            let position = lane % lanes(widened);
            let scalar = self.code.set(widened.ty, 1, expr);
            let expr = parts
                .pop_if(|_| position > 0)
                .map_or(Expr::Splat(scalar), |part| Expr::Insert(part, position as u8, scalar));
            parts.push(self.code.set(widened.ty, lanes(widened), expr));
        }
        self.resized(parts, class.ty, false)
    }

    /// A mask's parts, with lanes as wide as this type's. Any other register's parts as they are.
    fn fitted(&mut self, reg: Reg, ty: Type) -> Vec<Reg> {
        let parts = self.parts[reg.index()].clone();
        let class = self.wide.class(reg);
        if class.ty == Type::Bool && class.is_vector() { self.resized(parts, ty, true) } else { parts }
    }

    fn expr(&mut self, reg: Reg, expr: &Expr) -> Vec<Reg> {
        let class = self.class(reg);
        let is_mask = class != self.wide.class(reg);
        let per_part = lanes(class) as usize;
        match expr {
            Expr::Const(bits) if let [all] = bits[..] => {
                let all = if is_mask { (all & 1).wrapping_neg() } else { all };
                vec![self.code.constant(class.ty, lanes(class), all); count(class)]
            }
            Expr::Const(bits) => {
                self.each_part(class, |_, part| Expr::Const(bits[part * per_part..][..per_part].into()))
            }
            Expr::Copy(from) => {
                let parts = self.fitted(*from, class.ty);
                if self.is_variable[from.index()] {
                    self.each_part(class, |_, part| Expr::Copy(parts[part]))
                } else {
                    parts
                }
            }
            Expr::Splat(scalar) => {
                let mut scalar = self.part(*scalar, 0);
                if is_mask {
                    let [all, none] = [u32::MAX, 0].map(|bits| self.code.constant(Type::I32, 1, bits.into()));
                    scalar = self.code.calc(Select, &[scalar, all, none]);
                }
                let spread = Class { ty: self.code.class(scalar).ty.widened(), ..class };
                let part = self.code.set(spread.ty, lanes(spread), Expr::Splat(scalar));
                let parts = vec![part; (spread.lane_bytes() / class.lane_bytes()).max(1) as usize];
                vec![self.resized(parts, class.ty, is_mask)[0]; count(class)]
            }
            Expr::Any(mask) => {
                let parts = self.parts[mask.index()].clone();
                let union = parts[1..].iter().fold(parts[0], |union, part| self.code.calc(Or, &[union, *part]));
                vec![self.code.set(Type::Bool, 1, Expr::Any(union))]
            }
            Expr::Load(ty, address) => self.load(class, *ty, address),
            Expr::Atomic(atomic, address, args) => self.each_part(class, |s, _| {
                Expr::Atomic(*atomic, s.address(address, 0), args.iter().map(|arg| s.part(*arg, 0)).collect())
            }),
            Expr::Calc(calc, args) => self.calc(class, *calc, args),
            Expr::Extract(..) | Expr::Insert(..) | Expr::Shuffle(..) => unreachable!("only 128-bit code has these"),
        }
    }

    fn calc(&mut self, class: Class, calc: Calc, args: &[Reg]) -> Vec<Reg> {
        let operand = self.class(args[0]);
        let from = operand.lane_bytes();
        let to = class.lane_bytes();
        let is_scalar_only = match calc {
            LeadingZeros | TrailingZeros | CountOnes => true,
            Div | Rem => class.ty.is_integer(),
            Shl | Shr => self.class(args[1]).is_vector(),
            Cast => operand.ty.is_float() != class.ty.is_float() && (from == 8 || class.ty.is_integer() && to == 8),
            _ => false,
        };
        match calc {
            // A narrow scalar is only ever spread over lanes, which take its low bits.
            Cast if !class.is_vector() && class.ty.size() < 4 => {
                self.each_part(class, |s, _| Expr::Copy(s.part(args[0], 0)))
            }
            _ if class.is_vector() && is_scalar_only => {
                self.each_lane(class, |s, lane| Expr::Calc(calc, args.iter().map(|arg| s.lane(*arg, lane)).collect()))
            }
            Cast if class.is_vector() && from.min(to) < 4 => {
                let parts = self.each_part(operand, |s, part| Expr::Copy(s.part(args[0], part)));
                self.resized(parts, class.ty, false)
            }
            _ if class.is_vector() && calc.is_comparison() => {
                let own = Class { ty: operand.ty.mask_element(), ..class };
                let parts =
                    self.each_part(own, |s, part| s.comparison(calc, [0, 1].map(|side| s.part(args[side], part))));
                self.resized(parts, class.ty, true)
            }
            Min | Max if class.is_vector() && to == 8 => self.each_part(class, |s, part| {
                let [a, b] = [0, 1].map(|side| s.part(args[side], part));
                let less = s.comparison(Lt, [a, b]);
                let less = s.code.set(Type::I64, 2, less);
                Expr::Calc(Select, if calc == Min { [less, a, b] } else { [less, b, a] }.into())
            }),
            _ if !class.is_vector() || from == to || matches!(calc, Select | And | Or | Xor | Not) => {
                let mask = class.ty.mask_element();
                let operands: Vec<_> = args.iter().map(|arg| self.fitted(*arg, mask)).collect();
                let of_part = |part: usize| operands.iter().map(|parts| parts[part.min(parts.len() - 1)]).collect();
                self.each_part(class, |_, part| Expr::Calc(calc, of_part(part)))
            }
            Join => self.each_part(class, |s, part| {
                let low = 2 * (part % 2) as u8;
                words(s.part(args[0], part / 2), s.part(args[1], part / 2), [low, low + 4, low + 1, low + 5])
            }),
            _ if from < to => self.each_part(class, |s, part| {
                let whole = s.part(args[0], part / 2);
                let half =
                    if part % 2 == 0 { whole } else { s.code.set(operand.ty, 4, words(whole, whole, [2, 3, 2, 3])) };
                Expr::Calc(Cast, [half][..].into())
            }),
            _ => self.each_part(class, |s, part| {
                let [low, high] = [2 * part, 2 * part + 1].map(|half| match s.part(args[0], half) {
                    part if class.ty == Type::F32 => s.code.set(Type::F32, 4, Expr::Calc(Cast, [part][..].into())),
                    part => part,
                });
                let picks = match (class.ty, calc) {
                    (Type::F32, _) => [0, 1, 4, 5],
                    (_, High) => [1, 3, 5, 7],
                    _ => [0, 2, 4, 6],
                };
                words(low, high, picks)
            }),
        }
    }

    /// wasm orders 64-bit lanes only as signed.
    fn comparison(&mut self, calc: Calc, mut operands: [Reg; 2]) -> Expr {
        if self.code.class(operands[0]).ty == Type::U64 && matches!(calc, Lt | Le) {
            let sign = self.code.constant(Type::U64, 2, 1 << 63);
            operands = operands.map(|operand| self.code.set(Type::I64, 2, Expr::Calc(Xor, [operand, sign][..].into())));
        }
        Expr::Calc(calc, operands[..].into())
    }
}
