//! Computes in 32 bits what the proofs allow of arithmetic in 64.
//!
//! Every sum, product and the like gets a twin that gives its low half. An operation that is proved to need no more
//! takes the twins of its operands. What is then left unused of the 64-bit code is for `dead_code` to remove.

use crate::analysis::{Claim, Proofs, saturates};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

pub fn narrow(function: &mut Function, proofs: &Proofs) {
    let mut narrower = Narrower { proofs, lows: FxHashMap::default(), saturated: FxHashMap::default() };
    let mut params = function.body.params.clone();
    function.rebuild(|b, insts| {
        narrower.narrow_params(b, &mut params);
        insts.into_iter().for_each(|inst| narrower.inst(b, inst));
    });
    function.body.params = params;
}

struct Narrower<'p> {
    proofs: &'p Proofs,
    /// The low half of a 64-bit value, as a `u32`.
    lows: FxHashMap<Value, Value>,
    /// For a `u64` that was cast from a float, that float as a `u32`.
    saturated: FxHashMap<Value, Value>,
}

impl Narrower<'_> {
    fn fits(&self, value: Value) -> bool {
        self.proofs.contains(Claim::Fits(value))
    }

    fn low(&self, b: &mut Builder, value: Value) -> Value {
        let value = b.resolve(value);
        self.lows.get(&value).copied().unwrap_or_else(|| b.calc(Low, [value]))
    }

    fn set_low(&mut self, b: &mut Builder, wide: Value, low: Value) {
        if let Some(name) = b.name_of(wide).cloned() {
            b.suggest_name(low, &name);
        }
        self.lows.insert(wide, low);
    }

    /// Has a 32-bit value, extended, stand for a wide one.
    fn extend(&mut self, b: &mut Builder, wide: Value, narrow: Value) {
        let ty = b.ty(wide);
        let extended = b.cast(narrow, ty);
        b.replace(wide, extended);
        let low = b.cast(narrow, Type::U32);
        self.set_low(b, extended, low);
    }

    fn narrow_params(&mut self, b: &mut Builder, params: &mut Values) {
        for param in params.iter_mut().filter(|param| self.proofs.contains(Claim::Fits(**param))) {
            let wide = std::mem::replace(param, b.new_value(Type::U32));
            self.extend(b, wide, *param);
        }
    }

    /// Puts its low half in place of each value that is marked. The marks are for the end of the list.
    fn take_lows(&self, b: &mut Builder, values: &mut [Value], marks: &[bool]) {
        for (value, _) in values.iter_mut().rev().zip(marks.iter().rev()).filter(|(_, is_marked)| **is_marked) {
            *value = self.low(b, *value);
        }
    }

    fn inst(&mut self, b: &mut Builder, mut inst: Inst) {
        b.enter(&mut inst);
        match inst.op {
            Op::Calc(calc) => self.calc(b, calc, inst),
            _ if inst.regions.is_empty() => b.push(inst),
            _ => self.control_flow(b, inst),
        }
    }

    fn control_flow(&mut self, b: &mut Builder, mut inst: Inst) {
        let carried: Vec<_> = inst.carried().map(|carried| self.fits(carried.param)).collect();
        let results: Vec<_> = match inst.op {
            Op::For(_) => carried.clone(),
            _ => inst.results.iter().map(|result| self.fits(*result)).collect(),
        };
        if inst.op.is_for() && self.fits(inst.regions[0].params[0]) {
            self.take_lows(b, &mut inst.args[..2], &[true; 2]);
        }
        self.take_lows(b, &mut inst.args, &carried);
        let yields = if inst.op == Op::If { &results } else { &carried };
        for region in &mut inst.regions {
            b.open();
            self.narrow_params(b, &mut region.params);
            for mut inner in std::mem::take(&mut region.insts) {
                if inner.op == Op::While {
                    self.take_lows(b, &mut inner.args, &results);
                }
                self.inst(b, inner);
            }
            self.take_lows(b, &mut region.yields, yields);
            *region = b.close(&region.params, &region.yields);
        }
        let wide = inst.results.clone();
        for (result, _) in inst.results.iter_mut().zip(&results).filter(|(_, fits)| **fits) {
            *result = b.new_value(Type::U32);
        }
        let narrow = inst.results.clone();
        b.span = inst.span;
        b.push(inst);
        for (wide, narrow) in wide.into_iter().zip(narrow).filter(|(wide, narrow)| wide != narrow) {
            self.extend(b, wide, narrow);
        }
    }

    fn calc(&mut self, b: &mut Builder, calc: Calc, inst: Inst) {
        let result = inst.results[0];
        let to = b.ty(result);
        let from = b.ty(inst.args[usize::from(calc == Select)]);
        let proved = [Type::U32, Type::I32].into_iter().find(|ty| self.proofs.contains(Claim::Narrow(result, *ty)));
        if !from.is_wide_integer() {
            if saturates(b, &inst) {
                self.saturated.insert(result, b.cast(inst.args[0], Type::U32));
            } else if calc == Cast && to.is_wide_integer() && from.is_integer() {
                let low = b.cast(inst.args[0], Type::U32);
                self.set_low(b, result, low);
            }
            return b.push(inst);
        }
        match (calc, proved) {
            (Cast | CastInRange | Low, _) if to.is_integer() && to.size() == 4 => {
                let low = self.operands(b, &inst, proved)[0];
                let value = b.cast(low, to);
                b.replace(result, value);
            }
            (Cast | Bitcast | Add | Sub | Mul | And | Or | Xor | Not | Select, _) | (Shl, Some(_))
                if to.is_wide_integer() =>
            {
                let operands = self.operands(b, &inst, proved);
                let low = b.calc_as(calc, &operands, Type::U32);
                self.set_low(b, result, low);
                b.push(inst);
            }
            (High, Some(ty)) => {
                let low = self.operands(b, &inst, proved)[0];
                let high = if ty.is_signed() { b.calc_int(Shr, low, 31) } else { b.word(0) };
                let high = b.cast(high, Type::U32);
                b.replace(result, high);
            }
            (Min | Max | Div | Rem | Shr, Some(ty)) => {
                let operands = self.operands(b, &inst, proved);
                let narrow = b.calc_as(calc, &operands, ty);
                self.extend(b, result, narrow);
            }
            (Cast | Eq | Ne | Lt | Le, Some(_)) => {
                let operands = self.operands(b, &inst, proved);
                let value = b.calc_as(calc, &operands, to);
                b.replace(result, value);
            }
            _ => b.push(inst),
        }
    }

    /// The arguments, with the low half of each wide one: as the type for which a claim is proved, or else as a `u32`.
    fn operands(&self, b: &mut Builder, inst: &Inst, proved: Option<Type>) -> Values {
        let narrowed = |arg: &Value| {
            if !b.ty(*arg).is_wide_integer() {
                return *arg;
            }
            let saturated = self.saturated.get(arg).copied().filter(|_| proved.is_some());
            let low = saturated.unwrap_or_else(|| self.low(b, *arg));
            b.cast(low, proved.unwrap_or(Type::U32))
        };
        inst.args.iter().map(narrowed).collect()
    }
}
