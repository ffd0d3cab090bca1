//! Calls of functions, methods and closures.

use super::paths::Named;
use super::*;
use crate::front::traits::Callable;

impl Checker<'_> {
    pub(super) fn call(&mut self, syntax: &syn::ExprCall, expected: Option<&Ty>, span: Span) -> Checked {
        let args: Vec<_> = syntax.args.iter().collect();
        let function_span = self.expr_span(&syntax.func);
        let syn::Expr::Path(path) = bare(&syntax.func) else {
            let function = self.expr(&syntax.func, None)?;
            return self.invoke(function, &args, expected, span);
        };
        match self.resolve(path.qself.as_ref(), &path.path, function_span)? {
            Named::Function(id, generics) => self.apply(id, generics, None, &args, expected, span),
            Named::Variant(ty, variant) if self.variant_item(&ty, variant).style == Style::Tuple => {
                let fields = (0..self.variant_item(&ty, variant).fields.len())
                    .map(|field| self.field_of(&ty, variant, field, span));
                let (positions, params): (Vec<_>, Vec<_>) = fields.collect::<Result<Vec<_>>>()?.into_iter().unzip();
                let parts = self.arguments(&params, &ty, &args, expected, span)?;
                Ok((self.construction(&ty, variant, positions.into_iter().zip(parts).collect()), ty))
            }
            named => {
                let (kind, ty) = self.value_of(named, function_span)?;
                self.invoke(Expr::new(kind, ty, function_span), &args, expected, span)
            }
        }
    }

    pub(super) fn method_call(&mut self, syntax: &syn::ExprMethodCall, expected: Option<&Ty>, span: Span) -> Checked {
        let name_span = self.span(&syntax.method);
        let receiver = self.expr(&syntax.receiver, None)?;
        let (member, receiver) = self.method(receiver, &parse::name(&syntax.method), name_span)?;
        let with_arguments = |list: &syn::AngleBracketedGenericArguments| syn::PathSegment {
            ident: syntax.method.clone(),
            arguments: syn::PathArguments::AngleBracketed(list.clone()),
        };
        let Named::Function(id, generics) =
            self.member_item(member, syntax.turbofish.as_ref().map(with_arguments).as_ref(), name_span)?
        else {
            unreachable!("only a function has a receiver")
        };
        self.apply(id, generics, Some(receiver), &Vec::from_iter(&syntax.args), expected, span)
    }

    /// A call of the first method of one of the library's traits.
    pub(super) fn call_known(&mut self, known: Known, generics: &[Ty], arg: Expr) -> Result<Expr> {
        let span = arg.span;
        self.require(span, self.bound(known, generics.iter().cloned()))?;
        let id = self.front.items.known_method(known, None);
        let result = self.normal(&self.front.signature(id, span)?.result.substitute(generics), span)?;
        Ok(Expr::new(ExprKind::Call(id, generics.iter().cloned().collect(), vec![arg]), result, span))
    }

    fn apply(
        &mut self,
        id: FunctionId,
        generics: List,
        receiver: Option<Expr>,
        rest: &[&syn::Expr],
        expected: Option<&Ty>,
        span: Span,
    ) -> Checked {
        self.require_const(id, span)?;
        let signature = self.front.signature(id, span)?;
        let params = signature
            .params
            .iter()
            .map(|ty| self.normal(&ty.substitute(&generics), span))
            .collect::<Result<Vec<_>>>()?;
        let result = self.normal(&signature.result.substitute(&generics), span)?;
        let mut args = Vec::from_iter(receiver.map(|receiver| self.coerce(receiver, &params[0])).transpose()?);
        args.extend(self.arguments(&params[args.len()..], &result, rest, expected, span)?);
        self.require_disjoint(&args)?;
        Ok((ExprKind::Call(id, generics, args), result))
    }

    fn require_const(&self, id: FunctionId, span: Span) -> Result<()> {
        let item = &self.front.items[id];
        let name = item.head.name.as_str();
        let is_library = self.front.items.is_library(item.head.scope);
        // Of the library, a constant may use what Rust's own `const fn`s cover: no math function, and no trait.
        let is_const = match is_library {
            true => {
                crate::ir::Math::from_name(name).is_none()
                    && name != "sqrt"
                    && name != "powi"
                    && !matches!(item.head.owner, Owner::Trait(_))
            }
            false => item.syntax.constness.is_some(),
        };
        if self.routine.role != Role::Constant || is_const || self.in_library() {
            return Ok(());
        }
        let help = if is_library { "write out the number, or use `let`" } else { "declare it `const fn`" };
        Err(unsupported(span, &format!("`{name}` in a constant"), help))
    }

    fn invoke(&mut self, mut function: Expr, args: &[&syn::Expr], expected: Option<&Ty>, span: Span) -> Checked {
        let mut ty = self.known(&function.ty, function.span)?;
        while ty.is_reference() {
            ty = self.known(ty.inner(), function.span)?;
            function = function.adjusted(ExprKind::Deref, ty.clone());
        }
        let mut pending = Vec::new();
        let mut may_change = match ty.kind {
            Kind::Closure(owner, position) if Some(owner) == self.owner => {
                self.closures[position].captures.iter().any(|capture| !capture.by_ref && capture.usage != Usage::Read)
            }
            _ => false,
        };
        let callable = match self.solver().callable(&ty, &mut pending)? {
            Some(callable) => callable,
            None => {
                let params = self.fresh();
                let mut can_be = |known| self.may_hold(self.bound(known, [ty.clone(), params.clone()]));
                if !can_be(Known::FnOnce)? {
                    let message = format!("`{}` is not a function", self.show(&ty));
                    return Err(Diagnostic::new(Code::TypeMismatch, function.span, message)
                        .help("index with `[…]`")
                        .into());
                }
                may_change = !can_be(Known::Fn)? && can_be(Known::FnMut)?;
                Callable { result: self.output_of(Known::FnOnce, &[ty, params.clone()], span)?, params }
            }
        };
        self.require_all(span, pending)?;
        let is_immutable = matches!(function.kind, ExprKind::Local(local) if !self.locals[local].mutable);
        // In a variable that is not `mut`, it can only be a closure that is called once.
        if may_change && !is_immutable {
            self.use_mutably(&mut function, Usage::Called)?;
        }
        let params = self.known(&callable.params, span)?.args;
        let args = self.arguments(&params, &callable.result, args, expected, span)?;
        Ok((ExprKind::Invoke(function.into(), args), callable.result))
    }

    /// As in rustc, closures are checked last, when the other arguments have said what their parameters are.
    fn arguments(
        &mut self,
        params: &[Ty],
        result: &Ty,
        args: &[&syn::Expr],
        expected: Option<&Ty>,
        span: Span,
    ) -> Result<Vec<Expr>> {
        if args.len() != params.len() {
            let wanted: Vec<_> = params.iter().map(|ty| self.show(ty)).collect();
            let message = format!("this takes {} argument(s), not {}", wanted.len(), args.len());
            return Err(Diagnostic::new(Code::Arguments, span, message)
                .help(format!("pass ({})", wanted.join(", ")))
                .into());
        }
        let before = self.inference.snapshot();
        let is_hinted = expected
            .is_some_and(|expected| !self.inference.is_open(expected) && self.inference.unify(expected, result));
        let hints: Vec<_> =
            params.iter().map(|ty| if is_hinted { self.inference.resolve(ty) } else { ty.clone() }).collect();
        self.inference.undo(before);

        let mut checked: Vec<_> = args.iter().map(|_| None).collect();
        for closures in [false, true] {
            for position in
                (0..args.len()).filter(|position| matches!(bare(args[*position]), syn::Expr::Closure(_)) == closures)
            {
                self.settle()?;
                let arg = self.expr(args[position], Some(&hints[position]))?;
                // The result's type only helps an argument to be coerced.
                let is_coerced =
                    matches!(self.inference.shallow(&hints[position]).kind, Kind::Ref { .. } | Kind::Pointer);
                let target = if is_coerced { &hints[position] } else { &params[position] };
                checked[position] = Some(self.coerce(arg, target)?);
                self.unify(span, &params[position], target)?;
            }
        }
        Ok(checked.into_iter().flatten().collect())
    }
}
