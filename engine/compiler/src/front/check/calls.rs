//! Calls of functions, methods and overloaded operators.

use super::expr::{Checked, no_closures};
use super::paths::{Member, Named};
use super::*;
use crate::front::declarations::Signature;
use crate::front::items::Def;
use crate::front::unsupported;

/// A function about to be called, with its generic arguments.
struct Callee {
    id: usize,
    generics: Vec<Ty>,
    params: Vec<Ty>,
    result: Ty,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn call(&mut self, syntax: &syn::ExprCall, expected: Option<&Ty>, span: Span) -> Checked {
        let syn::Expr::Path(path) = &*syntax.func else { return Err(no_closures(span)) };
        let args = syntax.args.iter().collect::<Vec<_>>();
        let last = path.path.segments.last();
        match self.resolve(path, self.span(path))? {
            Named::Function(id, generics) => {
                let callee = self.instantiate(id, generics, last, span)?;
                self.apply(callee, Vec::new(), &args, span)
            }
            Named::Some => {
                let hinted = expected.filter(|ty| ty.kind == Kind::Option).map(|ty| ty.inner().clone());
                let payload = hinted.unwrap_or_else(|| self.fresh());
                let flag = Expr::new(ExprKind::Literal(Literal::Integer(1)), Type::Bool, span);
                let parts = self.arguments(&[flag.ty.clone(), payload.clone()], vec![flag], &args, span)?;
                Ok((ExprKind::Aggregate(parts.into_iter().enumerate().collect()), payload.wrapped(Kind::Option)))
            }
            Named::Constructor(ty) => {
                let fields = self.front.parts(&ty)?;
                let parts = self.arguments(&fields, Vec::new(), &args, span)?;
                Ok((ExprKind::Aggregate(parts.into_iter().enumerate().collect()), ty))
            }
            Named::Associated(ty, name, mut members) => {
                // A number's `from` is built in, besides those that are written out.
                let converts = name == "from" && self.possible(&ty).within(Bound::SCALAR);
                if !converts && let [Member { def: Def::Function(id), generics }] = &members[..] {
                    self.adopt(&ty, &members[0], span)?;
                    let callee = self.instantiate(*id, generics.clone(), last, span)?;
                    return self.apply(callee, Vec::new(), &args, span);
                }
                if let (Some(expected), Some(_)) = (expected, self.inference.open(&ty)) {
                    self.unify(span, expected, &ty)?;
                    members = self.members(&self.known(&ty, span)?, &name)?;
                }
                let args = args.iter().map(|arg| self.expr(arg, None)).collect::<Result<_>>()?;
                self.call_associated(&ty, &name, members, args, span)
            }
            Named::Value(_, ty) => {
                let message = format!("`{}` is not a function", self.show(&ty));
                Err(Diagnostic::new(Code::TypeMismatch, self.span(path), message).help("index with `[…]`").into())
            }
        }
    }

    pub(super) fn call_associated(
        &mut self,
        ty: &Ty,
        name: &str,
        members: Vec<Member<'a>>,
        mut args: Vec<Expr>,
        span: Span,
    ) -> Checked {
        if let Some(member) = self.choose(ty, members, &args, span)? {
            return self.call_member(ty, name, member, args, span);
        }
        match (name, args.len()) {
            ("default", 0) if let Some(value) = self.derived_default(ty, span)? => Ok((value, ty.clone())),
            ("from", 1) => Ok(self.lossless(args.remove(0), ty.clone(), span)),
            _ => Err(self.no_member(ty, name, span)),
        }
    }

    fn lossless(&mut self, value: Expr, to: Ty, span: Span) -> (ExprKind, Ty) {
        self.require(span, Obligation::Lossless(value.ty.clone(), to.clone()));
        (ExprKind::Cast(value.into()), to)
    }

    pub(super) fn method_call(&mut self, syntax: &syn::ExprMethodCall, expected: Option<&Ty>, span: Span) -> Checked {
        let name = parse::name(&syntax.method);
        let name_span = self.span(&syntax.method);
        let mut receiver = self.expr(&syntax.receiver, None)?;
        if let Some(closure) = syntax.args.iter().find(|arg| matches!(arg, syn::Expr::Closure(_))) {
            return Err(no_closures(self.expr_span(closure)));
        }
        if name == "into" && syntax.args.is_empty() {
            let is_own = |ty: &Ty| matches!(self.inference.shallow(ty).kind, Kind::Struct(_) | Kind::Enum(_));
            if let Some(to) = expected.filter(|to| is_own(to) || is_own(&receiver.ty)) {
                let to = self.known(to, span)?;
                let mut members = self.members(&to, "from")?;
                members.retain(|member| self.is_of_trait(member));
                return self.call_associated(&to, "from", members, vec![receiver], span);
            }
            let to = self.fresh();
            return Ok(self.lossless(receiver, to, span));
        }
        let is_owned = !matches!(self.inference.shallow(&receiver.ty).kind, Kind::Ref { .. });
        let (ty, mut members) = loop {
            let ty = self.known(&receiver.ty, receiver.span)?;
            let is_ordering = matches!(name.as_str(), "min" | "max" | "clamp");
            if self.inference.open(&ty).is_some_and(|bound| bound == Bound::FLOAT || !is_ordering) {
                let message = format!("cannot call `{name}` on a number whose type is not known yet");
                return Err(Diagnostic::new(Code::NeedsAnnotation, name_span, message)
                    .label(receiver.span, format!("this is some `{}`", self.show(&ty)))
                    .help("give the literal that it comes from a suffix, as in `0.0_f32` or `0_u32`")
                    .into());
            }
            // The library's methods of every type are for what a reference refers to.
            let members = if let Kind::Ref { .. } = ty.kind { Vec::new() } else { self.members(&ty, &name)? };
            if !members.is_empty() {
                break (ty, members);
            }
            if let Kind::Range { .. } = ty.kind {
                receiver = self.iterator(receiver)?;
            } else if !self.step_inward(&mut receiver) {
                return Err(self.no_member(&ty, &name, name_span));
            }
        };
        let mut args = Vec::new();
        let is_overloaded = members.len() > 1 && matches!(ty.kind, Kind::Struct(_)) && !syntax.args.is_empty();
        let takes = |checker: &Self, member: &Member| match member.def {
            Def::Function(id) => {
                checker.front.items.functions[id].syntax.signature.receiver().map(|receiver| receiver.kind.clone())
            }
            _ => None,
        };
        let Some(kind) = takes(self, &members[0]) else {
            let message = format!("`{name}` is not a method");
            let help = format!("write `{}::{name}`", self.show(&ty));
            return Err(Diagnostic::new(Code::NoSuchMember, name_span, message).help(help).into());
        };
        // Rust tries `self` before `&self`, so there a trait's method wins, if the trait is in scope.
        let is_borrowed = |kind: &syn::ReceiverKind| matches!(kind, syn::ReceiverKind::Reference(..));
        let takes_self = |member| takes(self, member).is_some_and(|kind| !is_borrowed(&kind));
        if is_owned && is_borrowed(&kind) && members.iter().any(|member| self.is_of_trait(member) && takes_self(member))
        {
            let help = format!("rename one of them, or write `{}::{name}(&…)`", self.show(&ty));
            return Err(unsupported(name_span, &format!("`{name}` as both a type's own method and a trait's"), &help));
        }
        args.push(match kind {
            syn::ReceiverKind::Reference(.., mutable) => self.borrow(receiver, mutable.is_some())?,
            _ => receiver,
        });
        if is_overloaded && members.iter().all(|member| self.is_of_trait(member)) {
            for arg in &syntax.args {
                args.push(self.expr(arg, None)?);
            }
            return self.call_associated(&ty, &name, members, args, span);
        }
        let member = members.swap_remove(0);
        self.adopt(&ty, &member, name_span)?;
        let Def::Function(id) = member.def else { return Err(self.no_member(&ty, &name, name_span)) };
        let arguments = syntax.turbofish.clone().map_or(syn::PathArguments::None, syn::PathArguments::AngleBracketed);
        let segment = syn::PathSegment { ident: syntax.method.clone(), arguments };
        let callee = self.instantiate(id, member.generics, Some(&segment), span)?;
        self.apply(callee, args, &syntax.args.iter().collect::<Vec<_>>(), span)
    }

    fn is_of_trait(&self, member: &Member) -> bool {
        let Def::Function(id) = member.def else { return false };
        self.front.items.functions[id].owner.is_some_and(|owner| self.front.items.impls[owner].syntax.trait_.is_some())
    }

    pub(super) fn overloaded(&mut self, method: &str, operands: Vec<Expr>, span: Span) -> Checked {
        let first = self.inference.shallow(&operands[0].ty);
        let ty = if method.ends_with("_assign") { first.inner().clone() } else { first };
        let mut members = self.members(&ty, method)?;
        members.retain(|member| self.is_of_trait(member));
        if let Some(member) = self.choose(&ty, members, &operands, span)? {
            return self.call_member(&ty, method, member, operands, span);
        }
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let name: String = method.replace("bit", "bit_").split('_').map(capitalised).collect();
        let other = operands.get(1).map_or(String::new(), |other| format!("<{}>", self.show(&other.ty)));
        Err(Diagnostic::new(Code::TypeMismatch, span, format!("this operator is not defined for `{}`", self.show(&ty)))
            .help(format!("write `impl std::ops::{name}{other} for {}`", self.show(&ty)))
            .into())
    }

    /// The one member that takes these arguments as they are. Guessing between two could pick another type than rustc.
    fn choose(&mut self, ty: &Ty, members: Vec<Member<'a>>, args: &[Expr], span: Span) -> Result<Option<Member<'a>>> {
        let mut fitting = Vec::new();
        for member in members {
            let Def::Function(id) = member.def else { continue };
            let signature = self.front.signature(id, span)?;
            let mut generics = member.generics.clone();
            generics.resize_with(signature.context.generics.len(), || self.fresh());
            let mark = self.inference.mark();
            let self_type = signature.context.self_ty.iter().map(|self_type| (self_type, ty));
            let mut pairs = self_type.chain(signature.params.iter().zip(args.iter().map(|arg| &arg.ty)));
            if pairs.all(|(param, arg)| self.inference.unify(&param.substitute(&generics), arg)) {
                fitting.push(member);
            }
            self.inference.undo(mark);
        }
        if fitting.len() > 1 && self.is_of_trait(&fitting[0]) {
            return Err(needs_type(span));
        }
        Ok(fitting.into_iter().next())
    }

    fn call_member(&mut self, ty: &Ty, name: &str, member: Member<'a>, args: Vec<Expr>, span: Span) -> Checked {
        self.adopt(ty, &member, span)?;
        let Def::Function(id) = member.def else { return Err(self.no_member(ty, name, span)) };
        let callee = self.instantiate(id, member.generics, None, span)?;
        self.apply(callee, args, &[], span)
    }

    fn instantiate(
        &mut self,
        id: usize,
        mut generics: Vec<Ty>,
        segment: Option<&syn::PathSegment>,
        span: Span,
    ) -> Result<Callee> {
        let signature = self.front.signature(id, span)?;
        let Signature { context, params, result } = &*signature;
        let remaining = &context.generics[generics.len()..];
        let hole = &mut || Some(self.inference.fresh(Bound::ANY));
        generics.extend(match segment {
            Some(segment) => self.front.generic_arguments(&self.context, segment, remaining, hole)?,
            None => remaining.iter().filter_map(|_| hole()).collect(),
        });
        for (ty, param) in generics.iter().zip(context.generics.iter()) {
            self.require(span, Obligation::Known(ty.clone()));
            if param.constant.is_none() {
                self.require(span, Obligation::Bound(ty.clone(), param.bound));
            }
        }
        let params = params.iter().map(|ty| ty.substitute(&generics)).collect();
        Ok(Callee { id, params, result: result.substitute(&generics), generics })
    }

    fn apply(&mut self, callee: Callee, checked: Vec<Expr>, rest: &[&syn::Expr], span: Span) -> Checked {
        let item = self.front.items.functions[callee.id];
        let name = &item.syntax.signature.ident;
        let is_library = self.front.items.is_library(item.scope);
        // Of the library, a constant may use what Rust's own `const fn`s cover: no math function, and no iterator.
        let is_const = match is_library {
            true => crate::ir::Math::from_name(&name.to_string()).is_none() && name != "sqrt" && name != "powi",
            false => item.syntax.signature.constness.is_some(),
        };
        if self.role == Role::Constant && !is_const && !self.in_library() {
            let help = if is_library { "write out the number, or use `let`" } else { "declare it `const fn`" };
            return Err(unsupported(span, &format!("`{name}` in a constant"), help));
        }
        self.front.called.push(callee.id);
        let args = self.arguments(&callee.params, checked, rest, span)?;
        self.require_disjoint(&args)?;
        Ok((ExprKind::Call(callee.id, callee.generics, args), callee.result))
    }

    fn arguments(&mut self, params: &[Ty], checked: Vec<Expr>, rest: &[&syn::Expr], span: Span) -> Result<Vec<Expr>> {
        if checked.len() + rest.len() != params.len() {
            let wanted: Vec<_> = params.iter().skip(checked.len()).map(|ty| self.show(ty)).collect();
            let message = format!("this takes {} argument(s), not {}", wanted.len(), rest.len());
            return Err(Diagnostic::new(Code::Arguments, span, message)
                .help(format!("pass ({})", wanted.join(", ")))
                .into());
        }
        let mut args =
            checked.into_iter().zip(params).map(|(arg, ty)| self.coerce(arg, ty)).collect::<Result<Vec<_>>>()?;
        for (arg, ty) in rest.iter().zip(&params[args.len()..]) {
            args.push(self.coerced(arg, ty)?);
        }
        Ok(args)
    }
}
