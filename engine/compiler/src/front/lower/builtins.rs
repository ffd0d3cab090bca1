//! The library functions whose body is `builtin!(name)`.

use super::loops::{Items, Iter};
use super::*;
use crate::ir::Atomic;

impl Lowerer<'_, '_> {
    pub(super) fn builtin(&mut self, name: &str, result: &Ty) -> Result<Val> {
        let args = self.frame().args.clone();
        if let Some(calc) = Calc::from_name(name) {
            return self.calculation(calc, &args, result);
        }
        if let Some(operation) = name.strip_prefix("atomic_") {
            return self.atomic(operation, &args, result);
        }
        if let Some((Val::Iter(inner), ty)) = args.first() {
            return self.adapter(name, inner.clone(), ty.inner(), args.get(1).map(|arg| &arg.0));
        }
        if args.is_empty() {
            let ty = self.frame().generics[0].scalar().ok_or(Stop::Diverged)?;
            return Ok(Val::Scalar(match name {
                "bits" => self.b.word(ty.bits()),
                "least" => self.b.int(ty, ty.bounds().0),
                _ => self.b.int(ty, ty.bounds().1),
            }));
        }
        match (name, self.pointee(&args[0].0, &args[0].1)?) {
            ("len", Val::Slice(_, length)) => Ok(Val::Scalar(length)),
            ("swap", first) => self.swap(first, &args[1]),
            (_, Val::Slice(first, end)) => self.pieces(name, first, end, &args),
            _ => Err(Stop::Diverged),
        }
    }

    fn calculation(&mut self, calc: Calc, args: &[(Val, Ty)], result: &Ty) -> Result<Val> {
        let mut operands = Vec::new();
        for (val, ty) in args {
            let ty = self.scalar_type(ty)?;
            operands.push(self.scalar(val, ty));
        }
        let ty = self.scalar_type(result)?;
        let calc = match calc {
            Calc::Minimum if !ty.is_float() => Calc::Min,
            Calc::Maximum if !ty.is_float() => Calc::Max,
            _ => calc,
        };
        Ok(Val::Scalar(self.b.calc_as(calc, &operands, ty)))
    }

    fn atomic(&mut self, operation: &str, args: &[(Val, Ty)], result: &Ty) -> Result<Val> {
        let ty = self.scalar_type(result)?;
        let pointee = self.pointee(&args[0].0, &args[0].1)?;
        let Val::Stored(place) = &pointee else { return Ok(pointee) };
        let atomic = match operation {
            "load" if self.frozen.contains(&place.memory) => return self.read(pointee, result),
            "load" => Atomic::Load,
            "swap" => Atomic::Swap,
            "compare_swap" => Atomic::CompareSwap,
            _ => Atomic::Update(Calc::from_name(operation).expect("the library names an operation")),
        };
        let mut operands = vec![self.index_of(place, ty.size())];
        operands.extend(args[1..].iter().map(|(val, _)| self.scalar(val, ty)));
        Ok(Val::Scalar(self.b.value(Op::Atomic(place.memory, ty, atomic), &operands, ty)))
    }

    fn swap(&mut self, first: Val, (second, reference): &(Val, Ty)) -> Result<Val> {
        let ty = reference.inner();
        match (first, self.pointee(second, reference)?) {
            (Val::Vec(first), Val::Vec(second)) if self.parallel.is_empty() => {
                self.b.effect(Op::Swap(first, second), &[])
            }
            (Val::Stored(first), Val::Stored(second)) => {
                let a = self.read(Val::Stored(first.clone()), ty)?;
                let b = self.read(Val::Stored(second.clone()), ty)?;
                self.write(&first, &b, ty)?;
                self.write(&second, &a, ty)?;
            }
            _ => {
                return Err(self.error(
                    Code::Misplaced,
                    "two `Vec`s cannot be swapped inside a parallel loop",
                    "swap them after it",
                ));
            }
        }
        Ok(Val::unit())
    }

    /// `chunks`, `chunks_exact` and `windows`.
    fn pieces(&mut self, name: &str, first: Place, end: Value, args: &[(Val, Ty)]) -> Result<Val> {
        let length = self.scalar(&args[1].0, Type::Usize);
        let size = self.layout(args[0].1.inner().inner())?.size;
        let total = self.word_of(end);
        let each = self.positive(length, Type::U32);
        let (count, step) = match name {
            "chunks" => (self.div_ceil(total, each), length),
            "chunks_exact" => (self.b.calc(Calc::Div, [total, each]), length),
            _ => {
                let overlap = self.b.calc_int(Calc::Sub, each, 1);
                (self.saturating_sub(total, overlap), self.b.int(Type::Usize, 1))
            }
        };
        let items = Items::Pieces { first, size, length, step, end: (name == "chunks").then_some(end) };
        Ok(Val::Iter(Iter { count, level: None, items }.into()))
    }

    fn adapter(&mut self, name: &str, inner: Rc<Iter>, item: &Ty, argument: Option<&Val>) -> Result<Val> {
        let mut count = inner.count;
        let mut level = inner.level;
        let ty = self.b.ty(inner.count);
        let zero = self.b.int(ty, 0);
        let one = self.b.int(ty, 1);
        let items = match (name, argument) {
            ("zip", Some(Val::Iter(other))) => {
                let wider = if self.b.ty(other.count) == Type::U64 { Type::U64 } else { ty };
                let counts = [self.b.cast(count, wider), self.b.cast(other.count, wider)];
                (count, level) = (self.b.calc(Calc::Min, counts), level.or(other.level));
                Items::Zipped(inner, other.clone())
            }
            (_, Some(amount)) => {
                let amount = self.scalar(amount, Type::Usize);
                let amount = if name == "step_by" { self.positive(amount, ty) } else { self.clamped(amount, ty) };
                let (first, step);
                (count, first, step) = match name {
                    "step_by" => (self.div_ceil(count, amount), zero, amount),
                    "skip" => (self.saturating_sub(count, amount), amount, one),
                    _ => (self.b.calc(Calc::Min, [count, amount]), zero, one),
                };
                Items::Picked { inner, first, step }
            }
            ("at_once", _) => {
                let is_short = self.b.constant(count).is_some_and(|count| count <= 64);
                level = (self.parallel.is_empty() && !is_short && self.mode == Mode::Program).then_some(Level::Grid);
                return Ok(if level.is_some() {
                    Val::Iter(Iter { count, level, items: Items::Same(inner) }.into())
                } else {
                    Val::Iter(inner)
                });
            }
            ("rev", _) if !inner.traits(self.b).1 => {
                let help = "call `rev` first, or start from an exclusive range of `usize` or a 32-bit type";
                return Err(self.error(
                    Code::TypeMismatch,
                    "Rust cannot reverse this, since it does not know its length",
                    help,
                ));
            }
            ("rev", _) => Items::Reversed(inner),
            ("enumerate", _) => Items::Enumerated(inner),
            ("copied", _) => Items::Copied(inner, item.clone()),
            _ => {
                level = Some(if name == "parallel" {
                    Level::Grid
                } else if name == "lanes" {
                    Level::Lanes
                } else {
                    Level::Workgroups
                });
                Items::Same(inner)
            }
        };
        Ok(Val::Iter(Iter { count, level, items }.into()))
    }

    fn positive(&mut self, amount: Value, ty: Type) -> Value {
        let nonzero = self.b.calc_int(Calc::Ne, amount, 0);
        self.check(nonzero, "a step or a chunk's size must not be zero", &[]);
        self.clamped(amount, ty)
    }

    /// A `usize` as the type of a count, or the most that this holds. No count is greater, so it has the same effect.
    pub(super) fn clamped(&mut self, amount: Value, ty: Type) -> Value {
        let at_most = if ty.size() < 8 { self.b.calc_int(Calc::Min, amount, ty.mask()) } else { amount };
        self.b.cast(at_most, ty)
    }

    fn div_ceil(&mut self, count: Value, step: Value) -> Value {
        let whole = self.b.calc(Calc::Div, [count, step]);
        let rest = self.b.calc(Calc::Rem, [count, step]);
        let extra = self.b.calc_int(Calc::Min, rest, 1);
        self.b.calc(Calc::Add, [whole, extra])
    }

    fn saturating_sub(&mut self, a: Value, b: Value) -> Value {
        let larger = self.b.calc(Calc::Max, [a, b]);
        self.b.calc(Calc::Sub, [larger, b])
    }
}
