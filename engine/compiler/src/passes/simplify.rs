//! Folds constants, applies identities, merges repeated computations, and turns small branches into selects.

use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// Both sides of a branch are computed when they hold at most this many cheap operations.
const SELECT_BUDGET: usize = 8;

pub fn simplify(function: &mut Function) {
    let mut simplifier = Simplifier { written: function.body.written(), ..Simplifier::default() };
    function.rebuild(|b, insts| simplifier.visit(b, insts));
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Result {
        op: Op,
        args: Values,
        ty: Type,
    },
    /// A check of this condition has passed.
    Checked(Value),
    /// This is the condition of a branch around here. The value is what it must then be.
    Assumed(Value),
}

/// A result of a branch that stays one.
#[derive(Clone, Copy)]
struct Choice {
    condition: Value,
    yes: Value,
    no: Value,
}

#[derive(Default)]
struct Simplifier {
    written: FxHashSet<Memory>,
    definitions: FxHashMap<Value, (Calc, Values)>,
    choices: FxHashMap<Value, Choice>,
    /// What has been computed on the way here, and the order in which to forget it.
    available: FxHashMap<Key, Value>,
    trail: Vec<Key>,
}

impl Simplifier {
    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            inst.args.iter_mut().for_each(|arg| *arg = self.chosen_here(b, *arg));
            match inst.op {
                Op::Calc(calc) => {
                    let value = self.calc(b, calc, &inst.args, b.ty(inst.results[0]));
                    b.replace(inst.results[0], value);
                }
                Op::If => self.branch(b, inst),
                Op::For(_) if inst.args[0] == inst.args[1] => {
                    inst.results.iter().zip(&inst.args[2..]).for_each(|(result, initial)| b.replace(*result, *initial));
                }
                Op::For(_) | Op::Loop | Op::Parallel(..) => self.looping(b, inst),
                Op::Check(_) if b.constant(inst.args[0]) == Some(1) => {}
                Op::Check(_) => {
                    if self.remember(Key::Checked(inst.args[0]), inst.args[0]).is_none() {
                        b.push(inst);
                    }
                }
                Op::Load(..) | Op::Store(..) if is_outside_variable(b, &inst) => {
                    // Only a failed check or a dead branch leads here, and WGSL refuses such an index.
                    for result in inst.results {
                        let ty = b.ty(result);
                        let zero = b.bits(ty, 0);
                        b.replace(result, zero);
                    }
                }
                Op::Load(memory, ty)
                    if let (Space::Table(bytes), Some(index)) = (&b.memory(memory).space, b.constant(inst.args[0])) =>
                {
                    let wide = b.ty(inst.results[0]);
                    let bits = ty.read(bytes, index as usize).unwrap_or(0);
                    let value = b.bits(wide, if ty == wide { bits } else { wide.wrap(ty.integer(bits)) });
                    b.replace(inst.results[0], value);
                }
                Op::Load(memory, _) if !self.written.contains(&memory) => self.share(b, inst),
                Op::Call(_) => self.share(b, inst),
                _ => b.push(inst),
            }
        }
    }

    /// A select is one of its sides, inside a branch on its condition.
    fn chosen_here(&self, b: &Builder, value: Value) -> Value {
        let Some((Select, args)) = self.definitions.get(&value) else { return value };
        match self.available.get(&Key::Assumed(args[0])) {
            Some(truth) => self.chosen_here(b, if b.constant(*truth) == Some(1) { args[1] } else { args[2] }),
            None => value,
        }
    }

    /// Returns the value already known for `key`, or makes `value` known.
    fn remember(&mut self, key: Key, value: Value) -> Option<Value> {
        let known = self.available.get(&key).copied();
        if known.is_none() {
            self.available.insert(key.clone(), value);
            self.trail.push(key);
        }
        known
    }

    fn share(&mut self, b: &mut Builder, inst: Inst) {
        let key = Key::Result { op: inst.op.clone(), args: inst.args.clone(), ty: b.ty(inst.results[0]) };
        match self.remember(key, inst.results[0]) {
            Some(known) => b.replace(inst.results[0], known),
            None => b.push(inst),
        }
    }

    fn regions(&mut self, b: &mut Builder, inst: &mut Inst) {
        let condition = (inst.op == Op::If).then(|| inst.args[0]);
        let mut holds = true;
        b.rebuild_regions(inst, |b, insts| {
            let mark = self.trail.len();
            if let Some(condition) = condition {
                let truth = b.bits(Type::Bool, std::mem::take(&mut holds).into());
                self.remember(Key::Assumed(condition), truth);
            }
            self.visit(b, insts);
            self.trail.drain(mark..).for_each(|key| _ = self.available.remove(&key));
        });
        b.span = inst.span;
    }

    fn branch(&mut self, b: &mut Builder, mut inst: Inst) {
        if let Some((Not, operand)) = self.definitions.get(&inst.args[0]).filter(|_| inst.regions[0].insts.is_empty()) {
            inst.args[0] = operand[0];
            inst.regions.swap(0, 1);
        }
        let condition = inst.args[0];
        if let Some(known) = b.constant(condition) {
            let taken = inst.regions.swap_remove(usize::from(known == 0));
            self.visit(b, taken.insts);
            return inst
                .results
                .iter()
                .zip(taken.yields)
                .for_each(|(result, value)| b.replace(*result, b.resolve(value)));
        }
        self.regions(b, &mut inst);
        let inside = || inst.regions.iter().flat_map(|region| &region.insts);
        let is_cheap =
            |inst: &Inst| matches!(inst.op, Op::Calc(calc) if !matches!(calc, Div | Rem | Sqrt | Fma | Math(_)));
        let flattens = inside().count() <= SELECT_BUDGET && inside().all(is_cheap);
        if flattens {
            inst.regions.iter_mut().for_each(|region| self.visit(b, std::mem::take(&mut region.insts)));
            b.span = inst.span;
        }
        for position in (0..inst.results.len()).rev() {
            let [yes, no] = [0, 1].map(|side| b.resolve(inst.regions[side].yields[position]));
            if flattens || yes == no || (b.constant(yes).is_some() && b.constant(no).is_some()) {
                let value = self.calc(b, Select, &[condition, yes, no], b.ty(yes));
                b.replace(inst.results.remove(position), value);
                inst.regions.iter_mut().for_each(|region| _ = region.yields.remove(position));
            } else {
                self.choices.insert(inst.results[position], Choice { condition, yes, no });
            }
        }
        if !flattens {
            b.push(inst);
        }
    }

    fn looping(&mut self, b: &mut Builder, mut inst: Inst) {
        let counted = usize::from(inst.op.is_for());
        for position in (0..inst.regions[0].yields.len()).rev() {
            let body = &mut inst.regions[0];
            let next = b.resolve(body.yields[position]);
            let initial = inst.args[2 * counted + position];
            if next == body.params[counted + position] || next == initial {
                b.replace(body.params.remove(counted + position), initial);
                body.yields.remove(position);
                inst.args.remove(2 * counted + position);
                if inst.op.is_for() {
                    b.replace(inst.results.remove(position), initial);
                }
            }
        }
        self.regions(b, &mut inst);
        b.push(inst);
    }

    fn calc(&mut self, b: &mut Builder, calc: Calc, args: &[Value], ty: Type) -> Value {
        let mut args = Values::from(args);
        if calc.is_commutative() && b.constant(args[0]).is_some() {
            args.swap(0, 1);
        }
        if let Some(value) = b.fold(calc, &args, ty).or_else(|| self.identity(b, calc, &args, ty)) {
            return value;
        }
        let key = Key::Result { op: Op::Calc(calc), args: args.clone(), ty };
        if let Some(known) = self.available.get(&key) {
            return *known;
        }
        let value = b.value(Op::Calc(calc), &args, ty);
        self.remember(key, value);
        self.definitions.insert(value, (calc, args));
        value
    }

    fn identity(&mut self, b: &mut Builder, calc: Calc, args: &[Value], ty: Type) -> Option<Value> {
        let first = args[0];
        let operand = b.ty(args[0]);
        let second = args.get(1).copied();
        let known = second.and_then(|second| b.constant(second));
        let (inner, inner_args) = self.definitions.get(&first).cloned().unzip();
        let inner_args = inner_args.unwrap_or_default();
        let negated = second.and_then(|second| match self.definitions.get(&second)? {
            (Neg, operands) => Some(operands[0]),
            (Sub, operands) if ty.is_integer() && b.constant(operands[0]) == Some(0) => Some(operands[1]),
            _ => None,
        });
        let is_unsigned = operand.is_integer() && !operand.is_signed();
        let mut with_constant = |b: &mut Builder, calc, value, constant_type, bits| {
            let constant = b.bits(constant_type, bits);
            self.calc(b, calc, &[value, constant], ty)
        };
        Some(match (calc, known) {
            (Select, _) => return self.select(b, [first, args[1], args[2]], ty),
            (Not, _) | (Neg, _) if inner == Some(calc) => inner_args[0],
            (Opaque, _) if inner == Some(Opaque) => first,
            (Low | High, _) if inner == Some(Join) => inner_args[usize::from(calc == High)],
            (Bitcast, _) if inner == Some(Bitcast) => self.calc(b, Bitcast, &inner_args, ty),
            (Cast | CastInRange, _)
                if inner == Some(Cast)
                    && b.ty(inner_args[0]) == ty
                    && ty.is_integer()
                    && operand.is_integer()
                    && operand.size() >= ty.size() =>
            {
                inner_args[0]
            }
            (Mul | Div, Some(bits)) if ty.is_float() && ty.float(bits) == 1.0 => first,
            (Div, Some(bits)) if ty.is_float() && has_exact_inverse(ty.float(bits)) => {
                with_constant(b, Mul, first, ty, ty.round(1.0 / ty.float(bits)))
            }
            // `x -= y` is an update that adds the negation. The routine that subtracts must not be turned into itself.
            (Add, _) if let Some(subtracted) = negated.filter(|_| b.stage != Stage::Routine) => {
                self.calc(b, Sub, &[first, subtracted], ty)
            }
            _ if operand.is_float() => return None,
            (And | Or | Min | Max, _) if second == Some(first) => first,
            (Sub | Xor | Ne | Lt, _) if second == Some(first) => b.bits(ty, 0),
            (Mul | And | Div | Rem, Some(0)) | (Rem, Some(1)) => b.bits(ty, 0),
            (Lt, Some(0)) if is_unsigned => b.bits(ty, 0),
            (Or, Some(bits)) if bits == ty.mask() => args[1],
            (Xor, Some(bits)) if bits == ty.mask() => self.calc(b, Not, &[first], ty),
            (Shl | Shr, Some(count)) if count >= ty.bits().into() => {
                with_constant(b, calc, first, Type::U32, count % u64::from(ty.bits()))
            }
            (Div, Some(bits)) if is_unsigned && bits.is_power_of_two() => {
                with_constant(b, Shr, first, Type::U32, bits.ilog2().into())
            }
            (Rem, Some(bits)) if is_unsigned && bits.is_power_of_two() => with_constant(b, And, first, ty, bits - 1),
            (Add | Sub, Some(bits)) if let Some(inner @ (Add | Sub)) = inner => {
                let signed = |calc, bits| if calc == Add { ty.integer(bits) } else { -ty.integer(bits) };
                let total = signed(calc, bits) + signed(inner, b.constant(inner_args[1])?);
                with_constant(b, if total < 0 { Sub } else { Add }, inner_args[0], ty, ty.wrap(total.abs()))
            }
            _ => return None,
        })
    }

    fn select(&mut self, b: &mut Builder, [condition, yes, no]: [Value; 3], ty: Type) -> Option<Value> {
        if let Some((Not, operand)) = self.definitions.get(&condition).cloned() {
            return Some(self.calc(b, Select, &[operand[0], no, yes], ty));
        }
        if let Some(truth) = self.available.get(&Key::Assumed(condition)) {
            return b.fold(Select, &[*truth, yes, no], ty);
        }
        // Each method of an `Option` chooses again by the same condition.
        let by_same =
            |value: Value| self.definitions.get(&value).filter(|(calc, args)| *calc == Select && args[0] == condition);
        let inner = [by_same(yes).map_or(yes, |(_, args)| args[1]), by_same(no).map_or(no, |(_, args)| args[2])];
        if inner != [yes, no] {
            return Some(self.calc(b, Select, &[condition, inner[0], inner[1]], ty));
        }
        let choice = |value: Value| self.choices.get(&value).filter(|choice| choice.condition == condition);
        if choice(yes).is_some_and(|choice| choice.no == no) {
            return Some(yes);
        }
        if choice(no).is_some_and(|choice| choice.yes == yes) {
            return Some(no);
        }
        let (calc, negate, other) = match (b.constant(yes), b.constant(no)) {
            _ if yes == no => return Some(yes),
            _ if ty != Type::Bool => return None,
            _ if no == condition => (And, false, yes),
            _ if yes == condition => (Or, false, no),
            (_, Some(0)) => (And, false, yes),
            (Some(1), _) => (Or, false, no),
            (Some(0), _) => (And, true, no),
            (_, Some(1)) => (Or, true, yes),
            _ => return None,
        };
        let condition = if negate { self.calc(b, Not, &[condition], ty) } else { condition };
        Some(self.calc(b, calc, &[condition, other], ty))
    }
}

fn has_exact_inverse(x: f64) -> bool {
    x.to_bits() << 12 == 0 && (1e-30..1e30).contains(&x.abs())
}

fn is_outside_variable(function: &Function, inst: &Inst) -> bool {
    let Some((memory, ty)) = inst.op.access() else { return false };
    let Some(index) = function.constant(inst.args[0]) else { return false };
    let info = function.memory(memory);
    matches!(info.space, Space::Local | Space::Workgroup) && index >= u64::from(info.bytes / ty.size())
}
