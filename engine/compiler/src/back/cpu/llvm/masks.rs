//! Masks as whole numbers of all ones or all zeros, for processors without registers for them.
//!
//! Left as vectors of bits, LLVM packs them into bytes between operations, and unpacks them for each use.

use super::{Operand, Printer, of};
use crate::back::cpu::lane::{Class, Code, Expr, Reg};
use crate::ir::{Calc::*, Type};
use crate::target::CpuTarget;

/// What each lane of each register is held as.
pub fn elements(code: &Code, target: CpuTarget) -> Vec<Type> {
    if target.has_mask_registers() { code.registers().map(|class| class.ty).collect() } else { code.mask_elements() }
}

impl Printer<'_> {
    pub(super) fn held_as(&self, reg: Reg) -> Class {
        Class { ty: self.elements[reg.index()], ..self.code.class(reg) }
    }

    /// Whether any lane is set. The registers of a long mask are joined first, so that only one is tested.
    pub(super) fn any(&mut self, mask: Reg) -> Operand {
        let mut union = self.held(mask);
        while union.class.ty != Type::Bool && union.class.lanes * union.class.ty.size() > self.target.vector_bytes {
            let half = union.class.lanes / 2;
            let [low, high] = [0..half, half..2 * half].map(|lanes| self.shuffle(&union, &union, lanes));
            union = self.binary("or", &low, &high);
        }
        let flags = if union.class.ty == Type::Bool { union } else { self.with_constant("icmp slt", &union, 0) };
        let lanes = flags.class.lanes;
        let bits = self.value(format!("bitcast {flags} to i{lanes}"));
        self.emit(Class { ty: Type::Bool, lanes: 1 }, format!("icmp ne i{lanes} {bits}, 0"))
    }

    fn mask_as(&mut self, mask: Reg, ty: Type) -> Operand {
        let held = self.held(mask);
        self.resize(&held, ty)
    }

    /// A register's value, with a mask as bits.
    pub(super) fn get(&mut self, reg: Reg) -> Operand {
        let held = self.held(reg);
        if held.class.ty == self.code.class(reg).ty { held } else { self.with_constant("icmp slt", &held, 0) }
    }

    /// A value as it is to be held.
    pub(super) fn compute(&mut self, reg: Reg, expr: &Expr) -> Operand {
        let class = self.code.class(reg);
        let held = self.held_as(reg);
        match expr {
            _ if held.ty == class.ty => self.expr(class, expr),
            Expr::Copy(from) => self.mask_as(*from, held.ty),
            Expr::Const(bits) => {
                Operand::constant(held, &bits.iter().map(|bits| (bits & 1).wrapping_neg()).collect::<Vec<_>>())
            }
            Expr::Calc(calc @ (And | Or | Xor | Not), args) => {
                let args: Vec<_> = args.iter().map(|arg| self.mask_as(*arg, held.ty)).collect();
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
