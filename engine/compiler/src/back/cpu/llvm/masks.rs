//! Masks as whole numbers of all ones or all zeros, for processors without registers for them.
//!
//! Left as vectors of bits, LLVM packs them into bytes between operations, and unpacks them for each use.

use super::{Operand, Printer, of};
use crate::back::cpu::lane::{Class, Code, Expr, Reg};
use crate::ir::{Calc::*, Type};
use crate::target::CpuTarget;

/// As wide as most of the numbers that they will choose between.
pub fn element(code: &Code, target: CpuTarget) -> Type {
    let count = |size| code.registers().filter(|class| class.is_vector() && class.ty.size() == size).count();
    match target.vector_bytes {
        64 => Type::Bool,
        _ if count(8) > count(4) => Type::I64,
        _ => Type::I32,
    }
}

impl Printer<'_> {
    pub(super) fn held_as(&self, class: Class) -> Class {
        if class.ty == Type::Bool && class.is_vector() { Class { ty: self.mask, ..class } } else { class }
    }

    /// A register's value, with a mask as bits.
    pub(super) fn get(&mut self, reg: Reg) -> Operand {
        let held = self.held(reg);
        if held.class.ty == self.code.class(reg).ty { held } else { self.with_constant("icmp slt", &held, 0) }
    }

    /// A value as it is to be held.
    pub(super) fn compute(&mut self, class: Class, expr: &Expr) -> Operand {
        let held = self.held_as(class);
        match expr {
            _ if held.ty == class.ty => self.expr(class, expr),
            Expr::Copy(from) => self.held(*from),
            Expr::Const(bits) => {
                Operand::constant(held, &bits.iter().map(|bits| (bits & 1).wrapping_neg()).collect::<Vec<_>>())
            }
            Expr::Calc(calc @ (And | Or | Xor | Not), args) => {
                let args: Vec<_> = args.iter().map(|arg| self.held(*arg)).collect();
                self.calc(*calc, held, &args)
            }
            Expr::Splat(flag) => {
                let flag = self.get(*flag);
                let wide = self.convert("sext", &flag, held.ty);
                self.splat(wide, held.lanes)
            }
            _ => {
                let bits = self.expr(class, expr);
                self.emit(held, format!("sext {bits} to {}", of(held)))
            }
        }
    }
}
