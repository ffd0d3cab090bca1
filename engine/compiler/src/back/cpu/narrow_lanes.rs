//! Computes in lanes of 8 or 16 bits what comes from narrow elements, so that a register holds four or two times as many.
//!
//! The low bits of a sum or a product need only the low bits of its operands. A comparison, a shift to the right and the
//! like need their operands whole, and so are narrowed only where their ranges fit.

use crate::analysis::{Definition, Definitions, Interval, Ranges, Uniformity};
use crate::ir::{Calc::*, *};
use crate::target::CpuTarget;
use rustc_hash::FxHashMap;

const NARROW_TYPES: [Type; 4] = [Type::U8, Type::I8, Type::U16, Type::I16];

/// With fewer, narrow lanes would not fill the 128 bits that such code generators want.
const FEWEST_LANES: u32 = 16;

/// Nothing may be hoisted after this, since a range may rest on the branches around a value.
pub fn narrow(function: &mut Function, target: CpuTarget) {
    if !function.body.any(&|inst| narrow_access(inst).is_some()) {
        return;
    }
    let mut ranges = FxHashMap::default();
    let mut calcs = FxHashMap::default();
    Ranges::new(function).walk(function, &[], &mut |inst, known| {
        ranges.extend(inst.results.iter().map(|result| (*result, known.range(*result))));
        calcs.extend(inst.op.is_pure().then(|| (inst.results[0], inst.clone())));
    });
    let uniformity = Uniformity::across_lanes(function);
    let (elements, lows) = Default::default();
    let mut narrower = Narrower { target, calcs, uniformity, ranges, elements, lows };
    function.rewrite(|b, mut inst| {
        if matches!(inst.op, Op::Parallel(Level::Vector(width), _) if width >= FEWEST_LANES || target.takes_any_width())
        {
            b.rebuild_regions(&mut inst, |b, insts| b.rewrite(insts, &mut |b, inner| narrower.inst(b, inner)));
        }
        b.push(inst);
    });
}

/// The type of a plain access to narrow elements.
fn narrow_access(inst: &Inst) -> Option<Type> {
    let (Op::Load(_, ty) | Op::Store(_, ty) | Op::LoadRun(_, ty, _) | Op::StoreRun(_, ty, _)) = inst.op else {
        return None;
    };
    NARROW_TYPES.contains(&ty).then_some(ty)
}

struct Narrower {
    target: CpuTarget,
    calcs: FxHashMap<Value, Inst>,
    uniformity: Uniformity,
    ranges: FxHashMap<Value, Interval>,
    /// What each load gives before it is extended.
    elements: FxHashMap<Value, Value>,
    lows: FxHashMap<LowBits, Option<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LowBits {
    of: Value,
    ty: Type,
}

impl Narrower {
    fn inst(&mut self, b: &mut Builder, mut inst: Inst) {
        // What was made for an earlier instruction may be out of scope here. The code generator merges the repeats.
        self.lows.clear();
        let wide_results = inst.results.clone();
        match (&inst.op, narrow_access(&inst)) {
            _ if !self.uniformity.any_varies(&inst.args) => {}
            (Op::Calc(calc), _) if calc.is_comparison() => inst.args = self.whole(b, &inst.args).unwrap_or(inst.args),
            (Op::Store(..) | Op::StoreRun(..), Some(ty)) => {
                let lows: Option<Values> =
                    inst.args[1..].iter().map(|value| self.low(b, *value, ty.unsigned())).collect();
                inst.args[1..].iter_mut().zip(lows.unwrap_or_default()).for_each(|(value, low)| *value = low);
            }
            (_, Some(ty)) => inst.results.iter_mut().for_each(|result| *result = b.new_value(ty)),
            _ => {}
        }
        let results = inst.results.clone();
        b.push(inst);
        for (wide, element) in wide_results.into_iter().zip(results).filter(|(wide, element)| wide != element) {
            self.elements.insert(wide, element);
            let [args, results] = [element, wide].map(|value| [value][..].into());
            b.push(Inst { op: Op::Calc(Cast), args, results, regions: Vec::new(), span: b.span });
        }
    }

    /// The low bits of a value, as `u8` or `u16`. `None` if some vector of 32 bits would have to be packed for them.
    fn low(&mut self, b: &mut Builder, value: Value, ty: Type) -> Option<Value> {
        if let Some(known) = self.lows.get(&LowBits { of: value, ty }) {
            return *known;
        }
        let low = match self.calcs.get(&value).cloned() {
            _ if !b.ty(value).is_word() => None,
            _ if let Some(element) = self.elements.get(&value) => Some(b.cast(*element, ty)),
            _ if !self.uniformity.varies(value) => Some(b.cast(value, ty)),
            Some(Inst { op: Op::Calc(calc), args, .. }) => self.calc(b, calc, &args, ty),
            _ => None,
        };
        self.lows.insert(LowBits { of: value, ty }, low);
        low
    }

    fn calc(&mut self, b: &mut Builder, calc: Calc, operands: &[Value], ty: Type) -> Option<Value> {
        let constant = operands.get(1).and_then(|second| b.constant(*second));
        let narrow = match (calc, constant) {
            (Cast | Bitcast, _) => return self.low(b, operands[0], ty),
            (Select, _) => {
                let choices = [operands[0], self.low(b, operands[1], ty)?, self.low(b, operands[2], ty)?];
                b.calc(Select, choices)
            }
            // This is how a `u8` wraps.
            (And, Some(0xff)) => self.low(b, operands[0], Type::U8)?,
            // Nothing multiplies bytes.
            (Mul, _) if ty == Type::U8 => self.calc(b, calc, operands, Type::U16)?,
            (Add | Sub | Mul | And | Or | Xor | Not, _) => {
                let lows: Values = operands.iter().map(|operand| self.low(b, *operand, ty)).collect::<Option<_>>()?;
                b.calc_as(calc, &lows, ty)
            }
            (Shl, Some(count)) if count < ty.bits().into() => {
                let low = self.low(b, operands[0], ty)?;
                b.calc(Shl, [low, operands[1]])
            }
            // A signed element is extended by a shift up and one down.
            (Shr, Some(count @ (16 | 24)))
                if let Some(Inst { op: Op::Calc(Shl), args: raised, .. }) = self.calcs.get(&operands[0])
                    && raised[1] == operands[1]
                    && b.ty(operands[0]).is_signed() =>
            {
                let signed = if count == 24 { Type::I8 } else { Type::I16 };
                let low = self.low(b, raised[0], signed.unsigned())?;
                b.cast(low, signed)
            }
            (Shr, Some(count)) => {
                let whole = self.whole(b, &operands[..1]).filter(|whole| count < b.ty(whole[0]).bits().into())?;
                b.calc(Shr, [whole[0], operands[1]])
            }
            (Div | Rem, _) if !self.target.takes_any_width() => return None,
            (Min | Max, _) | (Div | Rem, Some(2..0x8000)) => {
                let whole = self.whole(b, operands)?;
                b.calc(calc, [whole[0], whole[1]])
            }
            _ => return None,
        };
        Some(b.cast(narrow, ty))
    }

    /// The values in the narrowest type that holds them all.
    fn whole(&mut self, b: &mut Builder, values: &[Value]) -> Option<Values> {
        let range = |value: &Value| match b.constant(*value) {
            _ if !b.ty(*value).is_word() => None,
            Some(bits) => Some(Interval::point(b.ty(*value).integer(bits))),
            None => self.ranges.get(value).copied(),
        };
        let ranges: Vec<_> = values.iter().map(range).collect::<Option<_>>()?;
        let ty =
            NARROW_TYPES.into_iter().find(|ty| ranges.iter().all(|range| range.lies_within(Interval::of_type(*ty))))?;
        values.iter().map(|value| self.low(b, *value, ty.unsigned()).map(|low| b.cast(low, ty))).collect()
    }
}

/// Tests the low bits of 64-bit lanes where they are, since halving the lanes and widening the mask again takes longer.
pub fn test_in_place(function: &mut Function) {
    let definitions = Definitions::of(function);
    function.rewrite(|b, mut inst| {
        if let Op::Calc(Eq | Ne) = inst.op
            && let Some(Definition::Calc(And, masked)) = definitions.get(inst.args[0])
            && let Some(Definition::Calc(Low, wide)) = definitions.get(masked[0])
            && let (Some(mask), Some(expected)) = (b.constant(masked[1]), b.constant(inst.args[1]))
            && b.ty(wide[0]).is_integer()
        {
            let ty = b.ty(wide[0]);
            inst.args = [b.calc_int(And, wide[0], mask), b.int(ty, expected)][..].into();
        }
        b.push(inst);
    });
}
