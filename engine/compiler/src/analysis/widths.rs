//! Where 32 bits will do for an integer of 64, as they do for nearly every `usize`.
//!
//! The low half of a sum or a product needs only the low halves of its operands, so nothing has to be proved of those.
//! A comparison, a division or a conversion needs its operands whole, unless their ranges show that the high half says
//! nothing. `passes::narrow` makes use of the claims that are judged here.

use super::{Claim, Interval, Known};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

const WORD: Interval = Interval::new(0, u32::MAX as i128);
/// Without the least `i32`, whose quotient by −1 is no `i32`.
const SIGNED_WORD: Interval = Interval::new(-(i32::MAX as i128), i32::MAX as i128);

pub struct Widths {
    /// By the index of a 64-bit value, its range when it is read as signed. `i - 1` has a short one even if `i` may be 0.
    signed: Vec<Interval>,
    /// The `u64`s that were cast from floats. Such a cast to 32 bits saturates, and so does not give the low half.
    from_floats: FxHashSet<Value>,
}

impl Widths {
    pub fn new(function: &Function) -> Self {
        let mut from_floats = FxHashSet::default();
        function.body.walk(&mut |inst| from_floats.extend(inst.results.iter().filter(|_| saturates(function, inst))));
        Self { signed: vec![Interval::of_type(Type::I64); function.value_count()], from_floats }
    }

    /// All that would be of use.
    pub fn claims(&self, function: &Function) -> Vec<Claim> {
        let is_wide = |value: &&Value| function.ty(**value).is_wide_integer();
        let mut claims: Vec<_> = function.body.params.iter().filter(is_wide).map(|param| Claim::Fits(*param)).collect();
        function.body.walk(&mut |inst| {
            claims.extend(region_values(inst).filter(is_wide).map(|value| Claim::Fits(*value)));
            claims.extend(self.useful_types(function, inst).iter().map(|ty| Claim::Narrow(inst.results[0], *ty)));
        });
        claims
    }

    /// Refutes what is false of the parameters.
    pub fn start(&self, function: &Function, arguments: &[u64], refute: &mut dyn FnMut(Claim)) {
        for (position, param) in function.body.params.iter().enumerate() {
            if arguments.get(position).is_none_or(|bits| bits >> 32 != 0) {
                refute(Claim::Fits(*param));
            }
        }
    }

    /// Refutes what cannot be shown of an instruction, which a walk of the ranges has just reached.
    pub fn observe(&mut self, function: &Function, inst: &Inst, known: &Known, refute: &mut dyn FnMut(Claim)) {
        let fits = |value: &Value| known.range(*value).lies_within(WORD);
        for value in region_values(inst).filter(|value| function.ty(**value).is_wide_integer()) {
            let is_index = inst.op.is_for() && *value == inst.regions[0].params[0];
            if !(if is_index { inst.controls().iter().all(fits) } else { fits(value) }) {
                refute(Claim::Fits(*value));
            }
        }
        let Op::Calc(calc) = inst.op else { return };
        let result = inst.results[0];
        if !inst.args.iter().chain([&result]).any(|value| function.ty(*value).is_wide_integer()) {
            return;
        }
        let operand = |position: usize| inst.args.get(position).map(|arg| self.signed_range(function, *arg, known));
        let operands = [0, 1, 2].map(|position| operand(position).unwrap_or(Interval::point(0)));
        for &ty in self.useful_types(function, inst) {
            if !self.works_as(function, inst, calc, ty, operands) {
                refute(Claim::Narrow(result, ty));
            }
        }
        let is_blind_to_signs = matches!(calc, Add | Sub | Mul | Shl | Select | Cast);
        let range = (is_blind_to_signs && !function.ty(inst.args[0]).is_float())
            .then(|| Interval::of_calc(calc, Type::I64, Type::I64, operands));
        self.signed[result.index()] = range.flatten().unwrap_or(Interval::of_type(Type::I64));
    }

    fn signed_range(&self, function: &Function, value: Value, known: &Known) -> Interval {
        let range = known.range(value);
        match range.wrapped(Type::I64) {
            _ if !function.ty(value).is_wide_integer() => range,
            Some(signed) => signed.intersection(self.signed[value.index()]),
            None => self.signed[value.index()],
        }
    }

    /// The types for which a claim of the instruction is of use.
    fn useful_types(&self, function: &Function, inst: &Inst) -> &'static [Type] {
        let Op::Calc(calc) = inst.op else { return &[] };
        let operand = function.ty(inst.args[usize::from(calc == Select)]);
        match calc {
            _ if !operand.is_wide_integer() => &[],
            High => &[Type::U32, Type::I32],
            Cast if function.ty(inst.results[0]).is_float() && operand.is_signed() => &[Type::U32, Type::I32],
            Cast if function.ty(inst.results[0]).is_float() => &[Type::U32],
            Lt | Le | Min | Max | Div | Rem | Shr if operand.is_signed() => &[Type::U32, Type::I32],
            Eq | Ne | Lt | Le | Min | Max | Div | Rem | Shr | Shl => &[Type::U32],
            _ if inst.args.iter().any(|arg| self.from_floats.contains(arg)) => &[Type::U32],
            _ => &[],
        }
    }

    fn works_as(&self, function: &Function, inst: &Inst, calc: Calc, ty: Type, operands: [Interval; 3]) -> bool {
        let [left, right, _] = operands;
        let word = if ty == Type::U32 { WORD } else { SIGNED_WORD };
        let is_count = right.lies_within(Interval::new(0, 31));
        let is_from_float = |position: usize| self.from_floats.contains(&inst.args[position]);
        let floats_fit =
            (0..inst.args.len()).all(|position| !is_from_float(position) || operands[position].lies_within(WORD));
        // A saturated operand lies on the right side of any number that is short of saturation.
        let below_saturation = Interval::new(0, WORD.greatest - i128::from(!matches!(calc, Lt | Min)));
        let saturation_is_harmless = || {
            is_from_float(0) && right.lies_within(below_saturation)
                || is_from_float(1) && left.lies_within(Interval::new(0, WORD.greatest - 1))
        };
        // Unsigned numbers just below zero come last in 32 bits as in 64, unless they there meet those above zero.
        let hull = left.union(right).union(Interval::point(0));
        let keep_order = floats_fit && hull.greatest - hull.least <= WORD.greatest;
        let is_unsigned = !function.ty(inst.args[0]).is_signed();
        match calc {
            Shl => is_count && floats_fit,
            Shr => is_count && left.lies_within(word),
            Eq | Ne => keep_order || saturation_is_harmless(),
            Lt | Le if is_unsigned => keep_order || saturation_is_harmless(),
            Min if is_unsigned => keep_order && (left.least >= 0 || right.least >= 0) || saturation_is_harmless(),
            Lt | Le | Min | Max | Div | Rem | High => left.lies_within(word) && right.lies_within(word),
            Cast if function.ty(inst.results[0]).is_float() => left.lies_within(word),
            _ => floats_fit,
        }
    }
}

/// Whether the instruction casts a float to a `u64`.
pub fn saturates(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Calc(Cast) && function.ty(inst.args[0]).is_float() && function.ty(inst.results[0]) == Type::U64
}

/// Those whose type a branch or a loop could change. The results of a `For` follow what it carries.
fn region_values(inst: &Inst) -> impl Iterator<Item = &Value> {
    let results = if matches!(inst.op, Op::If | Op::Loop) { &inst.results[..] } else { &[] };
    inst.regions.iter().flat_map(|region| &region.params).chain(results)
}
