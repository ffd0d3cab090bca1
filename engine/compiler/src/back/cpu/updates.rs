//! Updates of an array by a vector of iterations. Lanes may have one index, so each must see what the last has stored.
//!
//! Nothing else in the loop reads the array. So updates wait until the code branches, and one pass through the lanes
//! then makes them all.

use super::lane::{Expr, Reg, Stmt};
use super::vectorise::{Lanes, Vectoriser};
use crate::ir::{Calc::*, *};

/// Each takes a vector's room in the frame. With so many, no further update waits.
pub const MOST_WAITING_VALUES: usize = 32;

impl Vectoriser<'_> {
    pub fn update(&mut self, updates: &[&Inst]) {
        let values = updates.iter().flat_map(|update| &update.args);
        if !self.in_vector {
            let scalars: Vec<_> = values.map(|value| self.lanes(*value).reg()).collect();
            self.update_one_lane(updates, &scalars);
        } else if !updates.is_empty() {
            let vectors: Vec<_> = values.map(|value| self.vector(*value)).collect();
            self.each_active_lane(&vectors, |v, scalars, _| v.update_one_lane(updates, scalars));
        }
    }

    /// `scalars` are the arguments of each update in turn.
    fn update_one_lane(&mut self, updates: &[&Inst], mut scalars: &[Reg]) {
        for update in updates {
            let Op::Update(memory, ty, calc) = update.op else { continue };
            let (args, rest) = scalars.split_at(update.args.len());
            scalars = rest;
            let address = self.address(memory, ty, Lanes::Uniform(args[0]));
            let old = self.code.set(ty.widened(), 1, Expr::Load(ty, address));
            let new = args[1..].iter().fold(old, |total, operand| self.combine(calc, total, *operand));
            self.code.push(Stmt::Store(ty, address, new));
        }
    }

    /// The lane IR has no least or greatest of floats, which elsewhere are routines.
    fn combine(&mut self, calc: Calc, total: Reg, operand: Reg) -> Reg {
        if !self.code.class(total).ty.is_float() || matches!(calc, Add | Mul) {
            return self.code.calc(calc, &[total, operand]);
        }
        let ordered = if matches!(calc, Min | Minimum) { [operand, total] } else { [total, operand] };
        let yields_to_nan = if matches!(calc, Min | Max) { total } else { operand };
        let reasons = [self.code.calc(Lt, &ordered), self.code.calc(Ne, &[yields_to_nan; 2])];
        let takes_operand = self.code.calc(Or, &reasons);
        self.code.calc(Select, &[takes_operand, operand, total])
    }
}
