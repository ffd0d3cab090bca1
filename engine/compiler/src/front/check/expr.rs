//! Expressions: the dispatch, and those that make a value out of parts.

use super::*;
use crate::front::declarations::type_too_complex;

impl Checker<'_> {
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
                // A slice is only what an array may become, so it is no hint for anything else.
                let is_array = matches!(bare(&reference.expr), E::Array(_) | E::Repeat(_));
                let pointee = expected.filter(|ty| ty.is_reference()).map(Ty::inner);
                let pointee = pointee.filter(|ty| is_array || !self.inference.shallow(ty).is_unsized());
                let place = self.expr(&reference.expr, pointee)?;
                return Ok(Expr { span, ..self.borrow(place, reference.mutability.is_some())? });
            }
            E::Field(field) => self.field(field)?,
            E::Index(index) => self.index(index, span)?,
            E::Call(call) if let Some(name) = standard_macro(call) => self.macro_call(&name, call, span)?,
            E::Call(call) => self.call(call, expected, span)?,
            E::MethodCall(call) => self.method_call(call, expected, span)?,
            E::Const(block) => return self.block(&block.block, expected),
            E::If(branch) => self.branch(branch, expected, span)?,
            E::Match(choice) => self.choice(choice, expected, span)?,
            E::Loop(forever) => self.forever(forever, expected)?,
            E::While(looping) => self.while_loop(looping, span)?,
            E::ForLoop(looping) => self.for_loop(looping)?,
            E::Break(jump) => self.leave(jump.label.as_ref(), false, jump.expr.as_deref(), span)?,
            E::Continue(jump) => self.leave(jump.label.as_ref(), true, None, span)?,
            E::Return(jump) => self.early_return(jump.expr.as_deref(), span)?,
            E::Try(attempt) => self.question_mark(&attempt.expr, span)?,
            E::Closure(closure) => self.closure(closure, expected, span)?,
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
        let integer = |value: u32, ty: Scalar| Ok((ExprKind::Literal(Literal::Integer(value.into())), ty.into()));
        let (digits, suffix, kind) = match syntax {
            syn::Lit::Bool(flag) => return integer(flag.value.into(), Scalar::Bool),
            syn::Lit::Byte(byte) => return integer(byte.value().into(), Scalar::U8),
            syn::Lit::Char(letter) => return integer(letter.value().into(), Scalar::Char),
            syn::Lit::Str(text) => {
                return Ok((ExprKind::Literal(Literal::Text(text.value())), Ty::from(Kind::Str).borrowed(false)));
            }
            syn::Lit::ByteStr(text) => {
                let byte = |byte: u8| Expr::new(ExprKind::Literal(Literal::Integer(byte.into())), Scalar::U8, span);
                let bytes: Vec<_> = text.value().into_iter().map(byte).enumerate().collect();
                let ty = Ty::new(Kind::Array, [Scalar::U8.into(), Kind::Const(bytes.len() as u64).into()]);
                let reference = self.borrow(Expr::new(ExprKind::Aggregate(bytes), ty, span), false)?;
                return Ok((reference.kind, reference.ty));
            }
            syn::Lit::Int(number) => (number.base10_digits(), number.suffix(), Scalars::INTEGER),
            syn::Lit::Float(number) => (number.base10_digits(), number.suffix(), Scalars::FLOAT),
            _ => return Err(unsupported(span, "this literal", "write bytes as `b\"…\"`")),
        };
        // In a pattern, the sign is part of the literal.
        let is_negative = negated != digits.starts_with('-');
        let digits = digits.trim_start_matches('-');
        let ty = match Scalar::from_name(suffix) {
            Some(ty) if ty.is_in(kind.or(Scalars::FLOAT)) => ty.into(),
            None if suffix.is_empty() => {
                let hinted = expected.filter(|ty| ty.scalar().is_some_and(|ty| ty.is_in(kind)));
                hinted.cloned().unwrap_or_else(|| self.inference.fresh_among(kind))
            }
            _ => return Err(unsupported(span, &format!("the suffix `{suffix}`"), "use a type such as `i64` or `f32`")),
        };
        if is_negative {
            self.defer(span, Deferred::Among(ty.clone(), Scalars::NEGATABLE));
        }
        let literal = if self.inference.is(&ty, Scalars::FLOAT) {
            let digits = format!("{}{digits}", if is_negative { "-" } else { "" });
            self.defer(span, Deferred::FloatFits(ty.clone(), digits.clone()));
            Literal::Float(digits)
        } else {
            let too_large =
                || Diagnostic::new(Code::TypeMismatch, span, "no integer type holds this").help("make it a float");
            let size: u128 = digits.parse().map_err(|_| too_large())?;
            self.defer(span, Deferred::IntegerFits { ty: ty.clone(), size, is_negative });
            Literal::Integer(if is_negative { size.wrapping_neg() } else { size }.cast_signed())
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

    fn element_hint(expected: Option<&Ty>) -> Option<&Ty> {
        expected.filter(|ty| matches!(ty.kind, Kind::Array | Kind::Slice)).map(Ty::inner)
    }

    fn array(&mut self, syntax: &syn::ExprArray, expected: Option<&Ty>) -> Checked {
        let hint = Self::element_hint(expected);
        let mut parts = syntax.elems.iter().map(|part| self.expr(part, hint)).collect::<Result<Vec<_>>>()?;
        let element = match self.unite(parts.iter_mut().collect(), hint)? {
            Ty { kind: Kind::Never, .. } => hint.cloned().unwrap_or_else(|| self.fresh()),
            element => element,
        };
        let ty = Ty::new(Kind::Array, [element, Kind::Const(parts.len() as u64).into()]);
        Ok((ExprKind::Aggregate(parts.into_iter().enumerate().collect()), ty))
    }

    fn repeat(&mut self, syntax: &syn::ExprRepeat, expected: Option<&Ty>) -> Checked {
        let element = Self::element_hint(expected).cloned().unwrap_or_else(|| self.fresh());
        let value = self.coerced(&syntax.expr, &element)?;
        if let syn::Expr::Path(path) = bare(&syntax.len)
            && let Some(ident) = path.path.get_ident()
            && self.find_local(&parse::marked_name(ident)).is_some()
        {
            return Err(Diagnostic::new(Code::Constant, self.span(ident), "an array's length must be a constant")
                .help("make it a `const`, or have a `#[graph]` pass in a `vec![value; n]`")
                .into());
        }
        let length = self.reader().constant(&syntax.len, Scalar::Usize)?;
        let is_constant =
            matches!(value.kind, ExprKind::Const(..)) || matches!(bare(&syntax.expr), syn::Expr::Const(_));
        if !is_constant
            && !matches!(length.kind, Kind::Const(0 | 1))
            && !self.in_library()
            && !self.inference.is(&element, Scalars::ALL)
        {
            self.require(value.span, self.bound(Known::Copy, [element.clone()]))?;
        }
        Ok((ExprKind::Repeat(value.into()), Ty::new(Kind::Array, [element, length])))
    }

    fn range(&mut self, syntax: &syn::ExprRange, span: Span) -> Checked {
        let ty = self.fresh();
        let mut parts =
            syntax.start.iter().chain(&syntax.end).map(|end| self.coerced(end, &ty)).collect::<Result<Vec<_>>>()?;
        let known = match (&syntax.start, &syntax.end, matches!(syntax.limits, syn::RangeLimits::Closed(_))) {
            (None, None, _) => return Ok((ExprKind::Aggregate(Vec::new()), self.known_type(Known::RangeFull, []))),
            (Some(_), None, _) => Known::RangeFrom,
            (None, Some(_), false) => Known::RangeTo,
            (None, Some(_), true) => Known::RangeToInclusive,
            (Some(_), Some(_), false) => Known::Range,
            (Some(_), Some(_), true) => {
                // Whether it is used up.
                parts.push(Expr::new(ExprKind::Literal(Literal::Integer(0)), Scalar::Bool, span));
                Known::RangeInclusive
            }
        };
        Ok((ExprKind::Aggregate(parts.into_iter().enumerate().collect()), self.known_type(known, [ty])))
    }

    fn struct_literal(&mut self, syntax: &syn::ExprStruct, expected: Option<&Ty>, span: Span) -> Checked {
        let (ty, variant) = self.variant_path(syntax.qself.as_ref(), &syntax.path, span)?;
        if let Some(expected) = expected.filter(|expected| !self.inference.is_open(expected)) {
            self.inference.unify(&ty, expected);
        }
        let mut parts: Vec<(usize, Expr)> = Vec::new();
        for field in &syntax.fields {
            let (position, field_ty) = self.member(&ty, variant, &field.member)?;
            if parts.iter().any(|part| part.0 == position) {
                let error = Diagnostic::new(Code::Duplicate, self.span(&field.member), "this field is given twice");
                return Err(error.help("remove one").into());
            }
            let value = self.coerced(&field.expr, &field_ty).map_err(|mut error| {
                // In `Point { x }`, an edit of the value would be one of the field's name.
                error.0.iter_mut().filter(|_| field.colon_token.is_none()).for_each(|own| own.fix = None);
                error
            });
            parts.push((position, value?));
        }
        let base = syntax.rest.as_ref().filter(|_| !self.is_enum(&ty));
        for (number, field) in self.variant_item(&ty, variant).fields.iter().enumerate() {
            let (position, _) = self.field_of(&ty, variant, number, span)?;
            if base.is_none() && parts.iter().all(|part| part.0 != position) {
                return Err(Diagnostic::new(Code::Arguments, span, format!("the field `{}` is missing", field.name))
                    .help("give every field, or take the rest from another value with `..other`")
                    .into());
            }
        }
        Ok(match base {
            Some(base) => (ExprKind::Update(parts, self.coerced(base, &ty)?.into()), ty),
            None => (self.construction(&ty, variant, parts), ty),
        })
    }
}
