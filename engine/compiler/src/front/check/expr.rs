//! Expressions: the dispatch, and those that make a value out of parts.

use super::*;
use crate::front::declarations::{no_strings, type_too_complex};
use crate::front::unsupported;

pub(super) type Checked = Result<(ExprKind, Ty)>;

impl Checker<'_, '_> {
    pub(super) fn expr_span(&self, syntax: &syn::Expr) -> Span {
        if self.in_library() {
            return Span::default();
        }
        let (first, last) = parse::ends(syntax);
        self.span(&first).to(self.span(&last))
    }

    /// `expected` is a hint, which guides literals and branches; the caller coerces.
    pub(super) fn expr(&mut self, syntax: &syn::Expr, expected: Option<&Ty>) -> Result<Expr> {
        use syn::Expr as E;
        let span = self.expr_span(syntax);
        let expected = expected.map(|ty| self.inference.shallow(ty));
        let expected = expected.as_ref();
        let (kind, ty) = match syntax {
            E::Paren(inner) => return Ok(Expr { span, ..self.expr(&inner.expr, expected)? }),
            E::Group(inner) => return self.expr(&inner.expr, expected),
            E::Block(block) if block.label.is_none() => return self.block(&block.block, expected),
            E::Block(block) => self.labelled_block(block, expected)?,
            E::Lit(literal) => self.literal(&literal.lit, false, expected, span)?,
            E::Path(path) => self.path_value(path, span)?,
            E::Tuple(tuple) => self.tuple(tuple, expected)?,
            E::Array(array) => self.array(array, expected)?,
            E::Repeat(repeat) => self.repeat(repeat, expected)?,
            E::Struct(literal) => self.struct_literal(literal, expected, span)?,
            E::Range(range) => self.range(range, span)?,
            E::Unary(unary) => self.unary(unary, expected, span)?,
            E::Binary(binary) => self.binary(binary, span)?,
            E::Cast(cast) => self.cast(cast)?,
            E::Assign(assign) => self.assign(assign)?,
            E::Reference(reference) => {
                let pointee = expected.filter(|ty| matches!(ty.kind, Kind::Ref { .. })).map(Ty::inner);
                let place = self.expr(&reference.expr, pointee)?;
                return Ok(Expr { span, ..self.borrow(place, reference.mutability.is_some())? });
            }
            E::Field(field) => self.field(field)?,
            E::Index(index) => self.index(index)?,
            E::Call(call) => self.call(call, expected, span)?,
            E::MethodCall(call) => self.method_call(call, expected, span)?,
            E::Macro(call) => self.macro_call(&call.mac, span)?,
            E::If(branch) => self.branch(branch, expected, span)?,
            E::Match(choice) => self.choice(choice, expected, span)?,
            E::Loop(forever) => self.forever(forever)?,
            E::While(looping) => self.while_loop(looping, span)?,
            E::ForLoop(looping) => self.for_loop(looping)?,
            E::Break(jump) => self.leave(jump.label.as_ref(), false, jump.expr.as_deref(), span)?,
            E::Continue(jump) => self.leave(jump.label.as_ref(), true, None, span)?,
            E::Return(jump) => self.early_return(jump.expr.as_deref(), span)?,
            E::Try(attempt) => self.question_mark(&attempt.expr, span)?,
            E::Closure(_) => return Err(no_closures(span)),
            E::Unsafe(_) => {
                return Err(unsupported(
                    span,
                    "`unsafe`",
                    "index slices with `[]`; checks that cannot fail are removed",
                ));
            }
            _ => return Err(unsupported(span, "this kind of expression", "see the language's page in the manual")),
        };
        if !ty.args.is_empty() && !self.inference.is_small(&ty) {
            return Err(type_too_complex(span));
        }
        if ty.kind == Kind::Never {
            self.flow = Flow::UNREACHABLE;
        }
        Ok(Expr { kind, ty, span })
    }

    pub(super) fn literal(&mut self, syntax: &syn::Lit, negated: bool, expected: Option<&Ty>, span: Span) -> Checked {
        let (digits, suffix, default) = match syntax {
            syn::Lit::Bool(flag) => {
                return Ok((ExprKind::Literal(Literal::Integer(flag.value.into())), Type::Bool.into()));
            }
            syn::Lit::Byte(byte) => {
                return Ok((ExprKind::Literal(Literal::Integer(byte.value().into())), Type::U8.into()));
            }
            syn::Lit::ByteStr(text) => {
                let byte = |byte: u8| Expr::new(ExprKind::Literal(Literal::Integer(byte.into())), Type::U8, span);
                let bytes: Vec<_> = text.value().into_iter().map(byte).enumerate().collect();
                let ty = Ty::new(Kind::Array, [Type::U8.into(), Kind::Const(bytes.len() as u64).into()]);
                let reference = self.borrow(Expr::new(ExprKind::Aggregate(bytes), ty, span), false)?;
                return Ok((reference.kind, reference.ty));
            }
            syn::Lit::Int(number) => (number.base10_digits(), number.suffix(), Bound::INTEGER),
            syn::Lit::Float(number) => (number.base10_digits(), number.suffix(), Bound::FLOAT),
            _ => return Err(no_strings(span)),
        };
        let ty = match Type::from_name(suffix) {
            Some(ty) if Bound::only(ty).within(default.or(Bound::FLOAT)) => ty.into(),
            None if suffix.is_empty() => {
                let hinted = expected.filter(|ty| ty.scalar().is_some_and(|ty| Bound::only(ty).within(default)));
                hinted.cloned().unwrap_or_else(|| self.inference.fresh(default))
            }
            _ => return Err(unsupported(span, &format!("the suffix `{suffix}`"), "use a type such as `i64` or `f32`")),
        };
        let digits = format!("{}{digits}", if negated { "-" } else { "" });
        let literal = if self.possible(&ty).within(Bound::FLOAT) {
            self.require(span, Obligation::FloatFits(ty.clone(), digits.clone()));
            Literal::Float(digits)
        } else {
            let value = digits.parse().unwrap_or(i128::MAX);
            self.require(span, Obligation::IntegerFits(ty.clone(), value));
            Literal::Integer(value)
        };
        Ok((ExprKind::Literal(literal), ty))
    }

    fn tuple(&mut self, syntax: &syn::ExprTuple, expected: Option<&Ty>) -> Checked {
        let expected = expected.filter(|ty| ty.kind == Kind::Tuple && ty.args.len() == syntax.elems.len());
        let mut parts = Vec::new();
        let mut types = Vec::new();
        for (position, part) in syntax.elems.iter().enumerate() {
            let ty = expected.map_or_else(|| self.fresh(), |ty| ty.args[position].clone());
            parts.push((position, self.coerced(part, &ty)?));
            types.push(ty);
        }
        Ok((ExprKind::Aggregate(parts), Ty::new(Kind::Tuple, types)))
    }

    fn element_type(&mut self, expected: Option<&Ty>) -> Ty {
        let expected = expected.filter(|ty| matches!(ty.kind, Kind::Array | Kind::Slice));
        expected.map_or_else(|| self.fresh(), |ty| ty.inner().clone())
    }

    fn array(&mut self, syntax: &syn::ExprArray, expected: Option<&Ty>) -> Checked {
        let element = self.element_type(expected);
        let parts: Result<Vec<_>> = syntax.elems.iter().map(|part| self.coerced(part, &element)).collect();
        let ty = Ty::new(Kind::Array, [element, Kind::Const(syntax.elems.len() as u64).into()]);
        Ok((ExprKind::Aggregate(parts?.into_iter().enumerate().collect()), ty))
    }

    fn repeat(&mut self, syntax: &syn::ExprRepeat, expected: Option<&Ty>) -> Checked {
        let element = self.element_type(expected);
        let value = self.coerced(&syntax.expr, &element)?;
        if let syn::Expr::Path(path) = &*syntax.len
            && let Some(ident) = path.path.get_ident()
            && self.find_local(&parse::name(ident)).is_some()
        {
            return Err(Diagnostic::new(Code::Constant, self.span(ident), "an array's length must be a constant")
                .help("make it a `const`, or have a `#[graph]` pass in a `vec![value; n]`")
                .into());
        }
        let hole = &mut || Some(self.inference.fresh(Bound::ANY));
        let length = self.front.const_argument(&self.context, &syntax.len, Type::Usize, hole)?;
        Ok((ExprKind::Repeat(value.into()), Ty::new(Kind::Array, [element, length])))
    }

    fn range(&mut self, syntax: &syn::ExprRange, span: Span) -> Checked {
        let (Some(start), Some(end)) = (&syntax.start, &syntax.end) else {
            return Err(unsupported(span, "an open range outside `[]`", "give it both ends, or use `loop`"));
        };
        let ty = self.fresh();
        let ends = vec![(0, self.coerced(start, &ty)?), (1, self.coerced(end, &ty)?)];
        let inclusive = matches!(syntax.limits, syn::RangeLimits::Closed(_));
        Ok((ExprKind::Aggregate(ends), ty.wrapped(Kind::Range { inclusive })))
    }

    fn struct_literal(&mut self, syntax: &syn::ExprStruct, expected: Option<&Ty>, span: Span) -> Checked {
        let ty = self.struct_type(&syntax.path, span)?;
        if let Some(expected) = expected {
            self.inference.unify(&ty, expected);
        }
        let mut parts: Vec<(usize, Expr)> = Vec::new();
        for field in &syntax.fields {
            let (position, field_ty) = self.member(&ty, &field.member)?;
            if parts.iter().any(|part| part.0 == position) {
                let error = Diagnostic::new(Code::Duplicate, self.span(&field.member), "this field is given twice");
                return Err(error.help("remove one").into());
            }
            parts.push((position, self.coerced(&field.expr, &field_ty)?));
        }
        if let Some(base) = &syntax.rest {
            return Ok((ExprKind::Update(parts, self.coerced(base, &ty)?.into()), ty));
        }
        let names = self.field_names(&ty)?;
        match (0..names.len()).find(|position| parts.iter().all(|part| part.0 != *position)) {
            None => Ok((ExprKind::Aggregate(parts), ty)),
            Some(missing) => {
                Err(Diagnostic::new(Code::Arguments, span, format!("the field `{}` is missing", names[missing]))
                    .help("give every field, or take the rest from another value with `..other`")
                    .into())
            }
        }
    }
}

pub(super) fn no_closures(span: Span) -> Error {
    unsupported(span, "closures", "write a helper `fn`, and a `for` loop in place of `map`, `fold` or `sum`")
}
