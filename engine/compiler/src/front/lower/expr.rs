//! Expressions.

use super::*;
use crate::front::check::float_bits;
use crate::front::constants::Constant;
use crate::front::names::ConstId;

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Val> {
        self.typed(expr).map(|typed| typed.val)
    }

    pub(super) fn typed(&mut self, expr: &Expr) -> Result<Typed> {
        self.at(expr, |this, ty| this.lower(expr, ty).and_then(|val| this.read(val, ty)))
    }

    /// Like `value`, but of a place expression it gives the place itself, unread.
    pub(super) fn locate(&mut self, expr: &Expr) -> Result<Val> {
        self.located(expr).map(|typed| typed.val)
    }

    fn located(&mut self, expr: &Expr) -> Result<Typed> {
        self.at(expr, |this, ty| this.lower(expr, ty))
    }

    pub(super) fn scalar_value(&mut self, expr: &Expr) -> Result<Value> {
        self.typed(expr).and_then(|typed| self.scalar_of(&typed))
    }

    fn at(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self, &Ty) -> Result<Val>) -> Result<Typed> {
        let outer = self.b.span;
        if !expr.span.is_empty() {
            self.b.span = expr.span;
        }
        self.depth += 1;
        let typed = self
            .check_limits()
            .and_then(|()| self.concrete(&expr.ty))
            .and_then(|ty| Ok(Typed { val: lower(self, &ty)?, ty }));
        self.depth -= 1;
        let span = std::mem::replace(&mut self.b.span, outer);
        typed.map_err(|stop| if let Stop::Error(error) = stop { Stop::Error(error.placed(span)) } else { stop })
    }

    fn lower(&mut self, expr: &Expr, ty: &Ty) -> Result<Val> {
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, ty),
            ExprKind::Local(local) => self.frame().locals[*local].clone(),
            ExprKind::Const(id, generics) => self.constant(*id, generics, ty)?,
            ExprKind::ConstParam(position) => match (self.frame().generics[*position].kind, ty.scalar()) {
                (Kind::Const(bits), Some(ty)) => Val::Scalar(self.b.bits(ty.in_ir(), bits)),
                _ => return Err(crate::front::declarations::needs_type(self.b.span).into()),
            },
            ExprKind::Aggregate(parts) => self.aggregate(parts, None, ty)?,
            ExprKind::Variant(variant, parts) => {
                let parts =
                    parts.iter().map(|(position, part)| Ok((*position, self.value(part)?))).collect::<Result<_>>()?;
                self.construct(ty, *variant, parts)?
            }
            ExprKind::Update(parts, base) => self.aggregate(parts, Some(base), ty)?,
            ExprKind::Repeat(element) => Val::Repeat(self.value(element)?.into()),
            ExprKind::NewVec(element, length) => self.new_vec(element, length, ty.inner())?,
            ExprKind::Closure(position) => self.closure(*position)?,

            ExprKind::Unary(calc, operand) => self.typed(operand).and_then(|operand| self.unary(*calc, operand))?,
            ExprKind::Binary(calc, left, right) => {
                let [left, right] = [self.typed(left)?, self.typed(right)?];
                self.binary(*calc, left, right)?
            }
            ExprKind::Compare(comparison, left, right) => {
                let is_scalar = self.concrete(&left.ty)?.scalar().is_some();
                let left = if is_scalar { self.typed(left)? } else { self.located(left)? };
                let right = if is_scalar { self.typed(right)? } else { self.located(right)? };
                Val::Scalar(self.compare(*comparison, &left, &right)?)
            }
            ExprKind::And(left, right) => self.short_circuit(left, right, false)?,
            ExprKind::Or(left, right) => self.short_circuit(left, right, true)?,
            ExprKind::Cast(operand) => {
                let operand = self.typed(operand)?;
                self.cast(operand, ty.scalar().ok_or(Stop::Diverged)?)?
            }
            ExprKind::Assign(target, value) => {
                let val = self.value(value)?;
                let target = self.located(target)?;
                self.assign(&target.val, &val, &target.ty)?
            }
            ExprKind::Modify(calc, target, operand) => self.modify(*calc, target, operand)?,

            // A reborrow gives the same reference, even that to a temporary which was never put in a variable.
            ExprKind::Borrow(place) if let ExprKind::Deref(_) = place.kind => self.locate(place)?.reference(),
            ExprKind::Borrow(place) => {
                let place = self.locate(place)?;
                self.reference_to(place, ty.inner(), ty.kind == Kind::Ref { mutable: true })?
            }
            ExprKind::Deref(reference) => {
                self.located(reference).and_then(|reference| self.pointee(&reference.val, &reference.ty))?
            }
            ExprKind::Unsize(array) => {
                let Typed { val, ty } = self.located(array)?;
                Val::Slice(self.in_memory(&val, &ty)?, self.length(&val, &ty))
            }
            ExprKind::Temporary(value) => self.located(value).and_then(|value| self.writable(value.val, &value.ty))?,
            ExprKind::Point(function) => self.typed(function).and_then(|function| self.point(function.ty))?,
            ExprKind::Field(base, position) => {
                self.located(base).and_then(|base| self.part(&base.val, &base.ty, *position))?
            }
            ExprKind::Index(base, index) => self.index(base, index)?,
            ExprKind::Overloaded { base, index, mutable } => {
                self.overloaded_place(base, index.as_deref(), *mutable, ty)?
            }

            ExprKind::Call(id, generics, args) => self.call_expr(*id, generics, args)?,
            ExprKind::Invoke(function, args) => {
                let is_pointer = self.concrete(&function.ty)?.kind == Kind::Pointer;
                let function = if is_pointer { self.typed(function)? } else { self.located(function)? };
                let args = args.iter().map(|arg| self.value(arg)).collect::<Result<_>>()?;
                self.invoke(function.val, &function.ty, args)?
            }
            ExprKind::Builtin(builtin, operands) => self.builtin(*builtin, operands, ty)?,
            ExprKind::Assert(condition, message) => self.assertion(condition.as_deref(), message)?,
            ExprKind::Print(message) => self.print(message)?,

            ExprKind::Block(statements, tail) => {
                statements.iter().try_for_each(|statement| self.locate(statement).map(drop))?;
                tail.as_ref().map_or(Ok(Val::unit()), |tail| self.value(tail))?
            }
            ExprKind::Labelled(target, body) => self.with_target(*target, "left", ty, |this| this.value(body))?,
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

    fn literal(&mut self, literal: &Literal, ty: &Ty) -> Val {
        match (literal, ty.scalar()) {
            (Literal::Integer(value), Some(ty)) => self.integer(ty, *value),
            (Literal::Float(digits), Some(ty)) => Val::Scalar(self.b.bits(ty.in_ir(), float_bits(ty.in_ir(), digits))),
            (Literal::Text(text), _) => {
                let first = self.table("text", text.as_bytes().into());
                Val::Slice(first, self.b.int(Type::Usize, text.len() as u64)).reference()
            }
            _ => unreachable!("a number is a scalar"),
        }
    }

    fn constant(&mut self, id: ConstId, generics: &[Ty], ty: &Ty) -> Result<Val> {
        let (bytes, own) = match self.front.constant(id, self.all_concrete(generics)?)? {
            Constant::Bytes(bytes, own) => (bytes, own),
            Constant::Inline(body, generics) => {
                return self.within(&body, generics, |this| this.value(&body.code.value));
            }
        };
        if let Some(ty) = self.front.as_scalar(ty)? {
            return Ok(Val::Scalar(self.b.bits(ty, ty.read(&bytes, 0).unwrap_or(0))));
        }
        let place = self.table(&self.front.items[id].head.name, bytes);
        Ok(match (ty.kind, own.length()) {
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

    /// A struct or a variant, from its fields by their positions among the parts.
    pub(super) fn construct(&mut self, ty: &Ty, variant: usize, fields: Vec<(usize, Val)>) -> Result<Val> {
        let Kind::Adt(id) = ty.kind else { unreachable!("only structs and enums have variants") };
        let shape = self.front.shape(id)?;
        let mut parts = vec![Val::Zero; shape.parts.len()];
        if let Some(tag) = shape.tag {
            parts[0] = self.integer(tag, shape.variants[variant].discriminant);
        }
        fields.into_iter().for_each(|(position, val)| parts[position] = val);
        Ok(if shape.is_only_tag() { parts.remove(0) } else { Val::Parts(parts.into()) })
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
        self.element_bytes.insert(memory, layout.size);
        self.b.effect(Op::Allocate(memory, layout.size), &[length]);
        let origin = std::mem::replace(&mut self.origin, Arc::new(Origin { name: "fill".into(), ..Origin::default() }));
        self.each_index(length, Some(Level::Grid), |this, index| {
            let place = this.advance(&memory.into(), index, layout.size);
            this.write(&place, &element, ty)
        })?;
        self.origin = origin;
        Ok(Val::Vec(memory))
    }

    fn index(&mut self, base: &Expr, index: &Expr) -> Result<Val> {
        let Typed { val, ty } = self.located(base)?;
        let index = self.scalar_value(index)?;
        let length = self.length(&val, &ty);
        let inside = self.b.calc(Calc::Lt, [index, length]);
        self.check(inside, crate::Site::OUT_OF_BOUNDS, &[length, index]);
        if self.b.constant(inside) == Some(0) {
            return Err(Stop::Diverged);
        }
        self.element(&val, &ty, index)
    }

    /// Of an array or a slice.
    pub(super) fn length(&mut self, sequence: &Val, ty: &Ty) -> Value {
        if let Val::Slice(_, length) = sequence { *length } else { self.b.int(Type::Usize, ty.length().unwrap_or(0)) }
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

    fn overloaded_place(&mut self, base: &Expr, index: Option<&Expr>, mutable: bool, ty: &Ty) -> Result<Val> {
        let Typed { val, ty: base_ty } = self.located(base)?;
        let mut args = vec![self.reference_to(val, &base_ty, mutable)?];
        let mut generics = vec![base_ty];
        if let Some(index) = index {
            let index = self.typed(index)?;
            args.push(index.val);
            generics.push(index.ty);
        }
        let known = match (index, mutable) {
            (None, false) => Known::Deref,
            (None, true) => Known::DerefMut,
            (Some(_), false) => Known::Index,
            (Some(_), true) => Known::IndexMut,
        };
        let reference = self.call_known(known, None, &generics, args)?;
        self.pointee(&reference, &ty.clone().borrowed(mutable))
    }
}
