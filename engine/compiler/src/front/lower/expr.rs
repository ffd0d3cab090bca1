//! Expressions.

use super::*;
use crate::front::check::float_bits;

impl Lowerer<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Val> {
        self.at(expr, |this, ty| this.lower(expr, ty).and_then(|val| this.read(val, ty)))
    }

    /// Like `value`, but of a place expression it gives the place itself, unread.
    pub(super) fn locate(&mut self, expr: &Expr) -> Result<Val> {
        self.at(expr, |this, ty| this.lower(expr, ty))
    }

    pub(super) fn scalar_value(&mut self, expr: &Expr) -> Result<Value> {
        let val = self.value(expr)?;
        let ty = self.concrete(&expr.ty);
        let ty = self.scalar_type(&ty)?;
        Ok(self.scalar(&val, ty))
    }

    fn at(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self, &Ty) -> Result<Val>) -> Result<Val> {
        let outer = self.b.span;
        let ty = self.concrete(&expr.ty);
        if !expr.span.is_empty() {
            self.b.span = expr.span;
        }
        self.depth += 1;
        let val = self.check_limits().and_then(|()| lower(self, &ty));
        self.depth -= 1;
        self.b.span = outer;
        val
    }

    fn lower(&mut self, expr: &Expr, ty: &Ty) -> Result<Val> {
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => {
                let ty = self.scalar_type(ty)?;
                Val::Scalar(match literal {
                    Literal::Integer(value) => self.b.int(ty, *value),
                    Literal::Float(digits) => self.b.bits(ty, float_bits(ty, digits)),
                })
            }
            ExprKind::Local(local) => self.frame().locals[*local].clone(),
            ExprKind::Const(id, generics) => self.constant(*id, generics, ty)?,
            ExprKind::ConstParam(position) => match (self.frame().generics[*position].kind, ty.scalar()) {
                (Kind::Const(bits), Some(ty)) => Val::Scalar(self.b.bits(ty, bits)),
                _ => return Err(crate::front::declarations::needs_type(self.b.span).into()),
            },
            ExprKind::Zero => Val::Zero,
            ExprKind::Aggregate(parts) => self.aggregate(parts, None, ty)?,
            ExprKind::Update(parts, base) => self.aggregate(parts, Some(base), ty)?,
            ExprKind::Repeat(element) => Val::Repeat(self.value(element)?.into()),
            ExprKind::NewVec(element, length) => self.new_vec(element, length, ty.inner())?,

            ExprKind::Unary(calc, operand) => {
                let operand = self.scalar_value(operand)?;
                Val::Scalar(self.b.calc(*calc, [operand]))
            }
            ExprKind::Binary(calc, left, right) => {
                let left = self.scalar_value(left)?;
                let right = self.scalar_value(right)?;
                Val::Scalar(self.arithmetic(*calc, left, right, !expr.span.is_empty()))
            }
            ExprKind::Compare(comparison, left, right) => {
                let a = self.value(left)?;
                let b = self.value(right)?;
                let ty = self.concrete(&left.ty);
                Val::Scalar(self.compare(*comparison, &a, &b, &ty)?)
            }
            ExprKind::And(left, right) => self.short_circuit(left, right, false)?,
            ExprKind::Or(left, right) => self.short_circuit(left, right, true)?,
            ExprKind::Cast(operand) => {
                let operand = self.scalar_value(operand)?;
                let ty = self.scalar_type(ty)?;
                Val::Scalar(self.b.cast(operand, ty))
            }
            ExprKind::Assign(target, value) => {
                let val = self.value(value)?;
                let ty = self.concrete(&target.ty);
                self.layout(&ty)?;
                if let Val::Stored(place) = self.locate(target)? {
                    self.write(&place, &val, &ty)?;
                }
                Val::unit()
            }
            ExprKind::Modify(calc, target, operand) => self.modify(*calc, target, operand)?,

            ExprKind::Borrow(place) => {
                let place = self.locate(place)?;
                self.reference_to(place, ty.inner(), ty.kind == Kind::Ref { mutable: true })?
            }
            ExprKind::Deref(reference) => {
                let val = self.locate(reference)?;
                let ty = self.concrete(&reference.ty);
                self.pointee(&val, &ty)?
            }
            ExprKind::Unsize(array) => {
                let val = self.locate(array)?;
                let ty = self.concrete(&array.ty);
                Val::Slice(self.in_memory(&val, &ty)?, self.b.int(Type::Usize, ty.length().unwrap_or(0)))
            }
            ExprKind::IntoIter(source) => self.iterator(source)?,
            ExprKind::Field(base, position) => {
                let val = self.locate(base)?;
                let ty = self.concrete(&base.ty);
                self.part(&val, &ty, *position)?
            }
            ExprKind::Index(base, index) => self.index(base, index)?,
            ExprKind::SubSlice { base, from, to, inclusive } => {
                self.sub_slice(base, from.as_deref(), to.as_deref(), *inclusive, ty.inner())?
            }

            ExprKind::Call(id, generics, args) => {
                let generics = generics.iter().map(|ty| self.concrete(ty)).collect();
                let args = args.iter().map(|arg| self.value(arg)).collect::<Result<_>>()?;
                self.call(*id, generics, args)?
            }
            ExprKind::Builtin(name) => self.builtin(name, ty)?,
            ExprKind::Assert(condition, message) => self.assertion(condition.as_deref(), message)?,
            ExprKind::Print(message) => self.print(message)?,

            ExprKind::Block(statements, tail) => {
                statements.iter().try_for_each(|statement| self.locate(statement).map(drop))?;
                tail.as_ref().map_or(Ok(Val::unit()), |tail| self.value(tail))?
            }
            ExprKind::Labelled(target, body) => self.with_target(*target, ty, |this| this.value(body))?,
            ExprKind::Let { pattern, value, otherwise } => {
                self.declaration(pattern, value.as_deref(), otherwise.as_deref()).map(|()| Val::unit())?
            }
            ExprKind::If(condition, then, otherwise) => self.branch(condition, then, otherwise, ty)?,
            ExprKind::Match(subject, arms) => self.choice(subject, arms, ty)?,
            ExprKind::Matches(..) => unreachable!("`given` lowers the conditions of a guard"),
            ExprKind::Loop(looping) => self.looping(looping, ty)?,
            ExprKind::Jump(target, value) => self.jump(*target, value.as_deref())?,
        })
    }

    fn constant(&mut self, id: usize, generics: &[Ty], ty: &Ty) -> Result<Val> {
        let generics: Vec<_> = generics.iter().map(|ty| self.concrete(ty)).collect();
        let constant = self.front.constant(id, &generics, self.b.span)?;
        if let Some(ty) = ty.scalar() {
            return Ok(Val::Scalar(self.b.bits(ty, ty.read(&constant.bytes, 0).unwrap_or(0))));
        }
        let place = self.table(&self.front.items.constants[id].syntax.ident.to_string(), constant.bytes);
        Ok(match (ty.kind, constant.ty.length()) {
            (Kind::Ref { .. }, Some(length)) if ty.inner().kind == Kind::Slice => {
                Val::Slice(place, self.b.int(Type::Usize, length)).reference()
            }
            (Kind::Ref { .. }, _) => Val::Stored(place).reference(),
            _ => Val::Stored(place),
        })
    }

    fn aggregate(&mut self, given: &[(usize, Expr)], base: Option<&Expr>, ty: &Ty) -> Result<Val> {
        let mut parts = vec![None; if base.is_some() { self.parts_of(ty)?.0 } else { given.len() }];
        for (position, part) in given {
            parts[*position] = Some(self.value(part)?);
        }
        let base = base.map_or(Ok(Val::Zero), |base| self.value(base))?;
        let parts = parts
            .into_iter()
            .enumerate()
            .map(|(position, part)| part.map_or_else(|| self.part(&base, ty, position), Ok));
        Ok(Val::Parts(parts.collect::<Result<_>>()?))
    }

    fn new_vec(&mut self, element: &Expr, length: &Expr, ty: &Ty) -> Result<Val> {
        let element = self.value(element)?;
        let length = self.scalar_value(length)?;
        let layout = self.layout(ty)?;
        if !self.parallel.is_empty() {
            return Err(self.error(
                Code::Misplaced,
                "a `Vec` cannot be made inside a parallel loop",
                "make it before the loop",
            ));
        }
        let memory = self.b.new_memory("temporary", Space::Buffer(self.buffers.len() as u32), 0);
        self.buffers.push(Buffer::Temporary { grain: layout.grain() });
        self.b.effect(Op::Allocate(memory, layout.size), &[length]);
        let origin = std::mem::replace(&mut self.origin, Arc::new(Origin { name: "fill".into(), ..Origin::default() }));
        self.each_index(length, Some(Level::Grid), |this, index| {
            let place = this.advance(&memory.into(), index, layout.size);
            this.write(&place, &element, ty)
        })?;
        self.origin = origin;
        Ok(Val::Vec(memory))
    }

    fn modify(&mut self, calc: Calc, target: &Expr, operand: &Expr) -> Result<Val> {
        let operand = self.scalar_value(operand)?;
        let ty = self.concrete(&target.ty);
        let current = self.locate(target)?;
        let scalar = self.scalar_type(&ty)?;
        if let Val::Stored(place) = &current {
            let old = self.scalar(&current, scalar);
            let new = self.arithmetic(calc, old, operand, !target.span.is_empty());
            self.write(place, &Val::Scalar(new), &ty)?;
        }
        Ok(Val::unit())
    }

    fn arithmetic(&mut self, calc: Calc, left: Value, mut right: Value, is_users: bool) -> Value {
        let ty = self.b.ty(left);
        if let Calc::Shl | Calc::Shr = calc {
            right = self.b.cast(right, Type::U32);
        }
        if ty.is_integer() && matches!(calc, Calc::Div | Calc::Rem) {
            let nonzero = self.b.calc_int(Calc::Ne, right, 0);
            self.check(nonzero, "attempt to divide {} by zero", &[left]);
            if ty.is_signed() && self.b.constant(right).is_none_or(|divisor| divisor == ty.mask()) {
                let fits = [self.b.calc_int(Calc::Ne, left, ty.bounds().0), self.b.calc_int(Calc::Ne, right, -1)];
                let fits = self.b.calc(Calc::Or, fits);
                self.check(fits, "attempt to divide {} by -1, which overflows", &[left]);
            }
        }
        if self.mode == Mode::Constant && is_users && ty.is_integer() {
            self.b.effect(Op::NoOverflow(calc), &[left, right]);
        }
        self.b.calc(calc, [left, right])
    }

    fn compare(&mut self, comparison: Comparison, a: &Val, b: &Val, ty: &Ty) -> Result<Value> {
        use Comparison::*;
        if let Gt | Ge = comparison {
            return self.compare(if comparison == Gt { Lt } else { Le }, b, a, ty);
        }
        if self.front.is_half(ty) {
            let widen = self.front.library_method("to_f32", ty)?;
            let a = self.call(widen, Vec::new(), vec![a.clone()])?;
            let b = self.call(widen, Vec::new(), vec![b.clone()])?;
            return self.compare(comparison, &a, &b, &Type::F32.into());
        }
        if let Kind::Scalar(_) | Kind::Enum(_) = ty.kind {
            let ty = self.scalar_type(ty)?;
            let operands = [self.scalar(a, ty), self.scalar(b, ty)];
            return Ok(self.b.calc([Calc::Eq, Calc::Ne, Calc::Lt, Calc::Le][comparison as usize], operands));
        }
        if comparison == Ne {
            let equal = self.compare(Eq, a, b, ty)?;
            return Ok(self.b.calc(Calc::Not, [equal]));
        }
        // From the last part to the first: the first that differs decides. Two `None`s have equal payloads, of zeros.
        let (count, types) = self.parts_of(ty)?;
        let mut rest = self.b.bits(Type::Bool, (comparison != Lt).into());
        for position in (0..count).rev() {
            self.check_limits()?;
            let a = self.part(a, ty, position)?;
            let b = self.part(b, ty, position)?;
            let equal = self.compare(Eq, &a, &b, &types(position))?;
            rest = self.b.calc(Calc::And, [equal, rest]);
            if comparison != Eq {
                let less = self.compare(Lt, &a, &b, &types(position))?;
                rest = self.b.calc(Calc::Or, [less, rest]);
            }
        }
        Ok(rest)
    }

    fn index(&mut self, base: &Expr, index: &Expr) -> Result<Val> {
        let val = self.locate(base)?;
        let ty = self.concrete(&base.ty);
        let index = self.scalar_value(index)?;
        let length = match val {
            Val::Slice(_, length) => length,
            _ => self.b.int(Type::Usize, ty.length().unwrap_or(0)),
        };
        let inside = self.b.calc(Calc::Lt, [index, length]);
        self.check(inside, crate::Site::OUT_OF_BOUNDS, &[length, index]);
        if self.b.constant(inside) == Some(0) {
            return Err(Stop::Diverged);
        }
        self.element(&val, &ty, index)
    }

    pub(super) fn element(&mut self, sequence: &Val, ty: &Ty, index: Value) -> Result<Val> {
        match (sequence, self.b.constant(index)) {
            (Val::Parts(_), Some(position)) => self.part(sequence, ty, position as usize),
            (Val::Repeat(_) | Val::Zero, _) => self.part(sequence, ty, 0),
            _ => {
                let first = self.in_memory(sequence, ty)?;
                let stride = self.layout(ty.inner())?.size;
                Ok(Val::Stored(self.advance(&first, index, stride)))
            }
        }
    }

    fn sub_slice(
        &mut self,
        base: &Expr,
        from: Option<&Expr>,
        to: Option<&Expr>,
        inclusive: bool,
        element: &Ty,
    ) -> Result<Val> {
        let Val::Slice(first, length) = self.locate(base)? else { return Err(Stop::Diverged) };
        let zero = self.b.int(Type::Usize, 0);
        let from = from.map_or(Ok(zero), |from| self.scalar_value(from))?;
        let mut to = to.map_or(Ok(length), |to| self.scalar_value(to))?;
        if to != length || inclusive {
            let inside = self.b.calc(if inclusive { Calc::Lt } else { Calc::Le }, [to, length]);
            self.check(inside, "range end index {} is out of range for a slice of length {}", &[to, length]);
            to = self.b.calc_int(Calc::Add, to, inclusive);
        }
        if from != zero {
            let ordered = self.b.calc(Calc::Le, [from, to]);
            self.check(ordered, "slice index starts at {} but ends at {}", &[from, to]);
        }
        let stride = self.layout(element)?.size;
        Ok(Val::Slice(self.advance(&first, from, stride), self.b.calc(Calc::Sub, [to, from])))
    }
}
