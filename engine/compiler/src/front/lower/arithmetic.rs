//! Operators, casts and the calculations of the library. Integers of 128 bits go through the library's `wide`.

use super::*;
use crate::front::names::{Def, Namespace, Path};
use crate::front::scalars::Scalars;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, calc: Calc, operand: Typed) -> Result<Val> {
        match operand.ty.scalar() {
            Some(_) => self.calculation(calc, std::slice::from_ref(&operand), &operand.ty),
            None => self.call_known(Known::of_operator(calc, false), None, &[operand.ty], vec![operand.val]),
        }
    }

    pub(super) fn binary(&mut self, calc: Calc, left: Typed, mut right: Typed) -> Result<Val> {
        let (Some(ty), Some(_)) = (left.ty.scalar(), right.ty.scalar()) else {
            return self.call_known(
                Known::of_operator(calc, false),
                None,
                &[left.ty, right.ty],
                vec![left.val, right.val],
            );
        };
        if let Calc::Shl | Calc::Shr = calc {
            right = Typed { val: self.cast(right, Scalar::U32)?, ty: Scalar::U32.into() };
        }
        if !ty.is_wide() {
            let operands = [self.scalar_of(&left)?, self.scalar_of(&right)?];
            self.check_operands(calc, operands);
        }
        self.calculation(calc, &[left, right], &ty.into())
    }

    fn check_operands(&mut self, calc: Calc, [left, right]: [Value; 2]) {
        let ty = self.b.ty(left);
        if ty.is_integer() && matches!(calc, Calc::Div | Calc::Rem) {
            let nonzero = self.b.calc_int(Calc::Ne, right, 0);
            self.check(nonzero, "attempt to divide {} by zero", &[left]);
            if ty.is_signed() && self.b.constant(right).is_none_or(|divisor| divisor == ty.mask()) {
                let fits = [self.b.calc_int(Calc::Ne, left, ty.bounds().0), self.b.calc_int(Calc::Ne, right, -1)];
                let fits = self.b.calc(Calc::Or, fits);
                self.check(fits, "attempt to divide {} by -1, which overflows", &[left]);
            }
        }
        if self.mode == Mode::Constant && ty.is_integer() && !self.frame().body.is_library {
            self.b.effect(Op::NoOverflow(calc), &[left, right]);
        }
    }

    /// Between primitives the right side is evaluated first, and otherwise the left, even where generic code meets them.
    pub(super) fn modify(&mut self, calc: Calc, target: &Expr, operand: &Expr) -> Result<Val> {
        let inference = &self.frames[self.current].body.inference;
        let is_primitive = [target, operand].iter().all(|side| inference.is(&side.ty, Scalars::ALL));
        let early = is_primitive.then(|| self.typed(operand)).transpose()?;
        let ty = self.concrete(&target.ty)?;
        let current = self.locate(target)?;
        let operand = early.map_or_else(|| self.typed(operand), Ok)?;
        if ty.scalar().is_none() || operand.ty.scalar().is_none() {
            return self.call_known(
                Known::of_operator(calc, true),
                None,
                &[ty, operand.ty],
                vec![current.reference(), operand.val],
            );
        }
        let old = Typed { val: self.read(current.clone(), &ty)?, ty: ty.clone() };
        let new = self.binary(calc, old, operand)?;
        self.assign(&current, &new, &ty)
    }

    pub(super) fn calculation(&mut self, calc: Calc, operands: &[Typed], result: &Ty) -> Result<Val> {
        if let Some(ty) = operands[0].ty.scalar().filter(|ty| ty.is_wide()) {
            return self.call_wide(calc.name(), ty, operands.iter().map(|operand| operand.val.clone()).collect());
        }
        let operands = operands.iter().map(|operand| self.scalar_of(operand)).collect::<Result<Vec<_>>>()?;
        let ty = self.scalar_type(result)?;
        let calc = match calc {
            Calc::Minimum if !ty.is_float() => Calc::Min,
            Calc::Maximum if !ty.is_float() => Calc::Max,
            _ => calc,
        };
        Ok(Val::Scalar(self.b.calc_as(calc, &operands, ty)))
    }

    /// Each of those functions is told last whether its integers are signed.
    fn call_wide(&mut self, name: &str, ty: Scalar, mut args: Vec<Val>) -> Result<Val> {
        let module = self.front.items.known_module(Known::WideIntegers).expect("the library has been collected");
        let path = Path { words: vec![name.into()], ..Path::default() };
        let Def::Function(id) = self.front.items.resolve(module, &path, Namespace::Value)?.def else {
            unreachable!("`wide` has `{name}`")
        };
        args.push(Val::Scalar(self.b.bits(Type::Bool, (ty == Scalar::I128).into())));
        self.call(id, List::default(), args)
    }

    pub(super) fn integer(&mut self, ty: Scalar, value: i128) -> Val {
        let low = Val::Scalar(self.b.int(ty.in_ir(), value));
        if ty.is_wide() { Val::Parts([low, Val::Scalar(self.b.int(Type::U64, value >> 64))].into()) } else { low }
    }

    pub(super) fn cast(&mut self, operand: Typed, to: Scalar) -> Result<Val> {
        let float_name = |direction: &str, float: Scalar| format!("{direction}_{}", float.name());
        let value = match operand.ty.scalar() {
            Some(from) if from.is_wide() && to.is_wide() => return Ok(operand.val),
            Some(from) if from.is_wide() && to.is_in(Scalars::FLOAT) => {
                return self.call_wide(&float_name("to", to), from, vec![operand.val]);
            }
            Some(from) if from.is_wide() => {
                let low = self.part(&operand.val, &operand.ty, 0)?;
                self.scalar(&low, Type::U64)
            }
            _ => self.scalar_of(&operand)?,
        };
        let from = self.b.ty(value);
        if to.is_wide() && from.is_float() {
            let double = Val::Scalar(self.b.cast(value, Type::F64));
            return self.call_wide(&float_name("from", Scalar::F64), to, vec![double]);
        }
        let low = self.b.cast(value, to.in_ir());
        if from == Type::U32 && to == Scalar::Usize {
            self.words.insert(low, value);
        }
        if !to.is_wide() {
            return Ok(Val::Scalar(low));
        }
        let signed = if from.is_signed() { self.b.cast(value, Type::I64) } else { self.b.int(Type::I64, 0) };
        let sign = self.b.calc_int(Calc::Shr, signed, 63);
        Ok(Val::Parts([low, self.b.cast(sign, Type::U64)].map(Val::Scalar).into()))
    }

    /// Of two values of one primitive type.
    pub(super) fn compare_scalars(
        &mut self,
        comparison: Comparison,
        [left, right]: [&Val; 2],
        ty: &Ty,
    ) -> Result<Value> {
        use Comparison::*;
        let (calc, sides) = match comparison {
            Eq => (Calc::Eq, [left, right]),
            Ne => (Calc::Ne, [left, right]),
            Lt => (Calc::Lt, [left, right]),
            Le => (Calc::Le, [left, right]),
            Gt => (Calc::Lt, [right, left]),
            Ge => (Calc::Le, [right, left]),
        };
        let operands = sides.map(|val| Typed { val: val.clone(), ty: ty.clone() });
        let answer = self.calculation(calc, &operands, &Scalar::Bool.into())?;
        Ok(self.scalar(&answer, Type::Bool))
    }
}
