//! What a path in an expression names, and the search through `impl` blocks.

use super::expr::Checked;
use super::*;
use crate::front::declarations::refused;
use crate::front::items::{Def, Items};
use crate::front::unsupported;

/// A function or constant of an `impl` block, with that block's generic arguments.
pub(super) struct Member<'a> {
    pub def: Def<'a>,
    pub generics: Vec<Ty>,
}

pub(super) enum Named<'a> {
    Value(ExprKind, Ty),
    Function(usize, Vec<Ty>),
    /// A tuple struct.
    Constructor(Ty),
    Some,
    /// A member of a type that is looked up once its arguments are known.
    Associated(Ty, String, Vec<Member<'a>>),
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn find_local(&self, name: &str) -> Option<Result<LocalId>> {
        self.visible.get(name)?.last().map(|local| local.ok_or(Error(None)))
    }

    pub(super) fn read_local(&self, local: LocalId, span: Span) -> Result<Expr> {
        if self.flow.unset.contains(&local) {
            let Local { name, span: declared, .. } = &self.locals[local];
            return Err(Diagnostic::new(Code::Uninitialised, span, format!("`{name}` may have no value here"))
                .label(*declared, "declared without one")
                .help("give it a value on every path that leads here")
                .into());
        }
        Ok(self.local(local, span))
    }

    pub(super) fn path_value(&mut self, syntax: &syn::ExprPath, span: Span) -> Checked {
        match self.resolve(syntax, span)? {
            Named::Value(kind, ty) => Ok((kind, ty)),
            Named::Constructor(ty) if self.front.parts(&ty)?.is_empty() => Ok((ExprKind::Zero, ty)),
            Named::Associated(ty, name, members) if members.is_empty() => Err(self.no_member(&ty, &name, span)),
            _ => Err(unsupported(span, "a function as a value", "call it, with `(…)`")),
        }
    }

    pub(super) fn resolve(&mut self, syntax: &syn::ExprPath, span: Span) -> Result<Named<'a>> {
        let words = parse::segments(&syntax.path);
        let (name, owner) = words.split_last().expect("a path has a segment");
        if let Some(qself) = &syntax.qself {
            let ty = self.ty(&qself.ty)?;
            return self.associated(ty, name, span);
        }
        if owner.is_empty() {
            if let Some(local) = self.find_local(name) {
                let expr = self.read_local(local?, span)?;
                return Ok(Named::Value(expr.kind, expr.ty));
            }
            if let Some(position) = self.context.generic(name)
                && let Some(ty) = self.context.generics[position].constant
            {
                return Ok(Named::Value(ExprKind::ConstParam(position), ty.into()));
            }
        }
        match self.front.items.resolve(self.context.scope, &words) {
            Some(Def::Function(id)) => Ok(Named::Function(id, Vec::new())),
            Some(Def::Const(id)) => self.constant(id, Vec::new(), span),
            Some(Def::Variant(id, position)) => self.variant(id, position, span),
            Some(Def::Struct(_)) => self.struct_type(&syntax.path, span).map(Named::Constructor),
            Some(def) => Err(refused(&def, name, span)),
            None if name == "Self" => self.struct_type(&syntax.path, span).map(Named::Constructor),
            None if name == "Some" => Ok(Named::Some),
            None if name == "None" => {
                let ty = self.fresh().wrapped(Kind::Option);
                self.require(span, Obligation::Known(ty.clone()));
                Ok(Named::Value(ExprKind::Zero, ty))
            }
            None if owner == ["Default"] => Ok(Named::Associated(self.fresh(), name.clone(), Vec::new())),
            None if self.names_a_type(owner) => {
                let hole = &mut || Some(self.inference.fresh(Bound::ANY));
                let ty = self.front.named_type(&self.context, &syntax.path, owner.len(), hole)?;
                self.associated(ty, name, span)
            }
            None => Err(self.unknown(owner, name, span)),
        }
    }

    fn names_a_type(&self, path: &[String]) -> bool {
        match (self.front.items.resolve(self.context.scope, path), path) {
            (_, [word]) if Type::from_name(word).is_some() => true,
            (Some(Def::Module(_)), _) | (_, []) => false,
            (Some(_), _) => true,
            (None, [.., word]) => {
                word.starts_with(char::is_uppercase) || word.starts_with(['i', 'u']) && path.len() == 1
            }
        }
    }

    fn unknown(&self, owner: &[String], name: &str, span: Span) -> Error {
        let path = [owner, &[name.to_owned()]].concat().join("::");
        let mut known = self.front.items.names(self.context.scope, owner);
        known.extend(self.visible.iter().filter(|(_, locals)| !locals.is_empty()).map(|(name, _)| name.as_str()));
        let error = Diagnostic::new(Code::UnknownName, span, format!("cannot find `{path}`"));
        match owner {
            [] if crate::ir::Calc::from_name(name).is_some() => error.help(format!("it is a method: `x.{name}(…)`")),
            [] if ["PI", "TAU", "E", "SQRT_2", "LN_2"].contains(&name) => {
                error.help(format!("write `std::f32::consts::{name}`, or `std::f64::consts::{name}`"))
            }
            [] if name == "erfc" => error.help("write `1.0 - erf(x)`, which has few digits left where `x` is large"),
            [] if name == "atomic_sub" => {
                error.help("`atomic_add` the negated value, which for unsigned `n` is `n.wrapping_neg()`")
            }
            [word, module] if module == "consts" => error.help(format!("write `std::{word}::consts::{name}`")),
            _ => error.help("a kernel sees only its own file and the prelude").suggest(name, known),
        }
        .into()
    }

    fn variant(&mut self, id: usize, position: usize, span: Span) -> Result<Named<'a>> {
        let discriminant = self.front.enumeration(id, span)?.discriminants[position];
        Ok(Named::Value(ExprKind::Literal(Literal::Integer(discriminant)), Kind::Enum(id).into()))
    }

    fn constant(&mut self, id: usize, generics: Vec<Ty>, span: Span) -> Result<Named<'a>> {
        let ty = self.front.constant_type(id)?.1.substitute(&generics);
        generics.iter().for_each(|ty| self.require(span, Obligation::Known(ty.clone())));
        Ok(Named::Value(ExprKind::Const(id, generics), ty))
    }

    fn associated(&mut self, ty: Ty, name: &str, span: Span) -> Result<Named<'a>> {
        if let Kind::Enum(id) = ty.kind
            && let Some(position) =
                self.front.items.enums[id].syntax.variants.iter().position(|variant| variant.ident == name)
        {
            return self.variant(id, position, span);
        }
        if ty.kind == Kind::Vec {
            return Err(super::macros::no_vec(span));
        }
        let mut members = self.members(&ty, name)?;
        if let Some(Member { def: Def::Const(id), .. }) = members.first() {
            let id = *id;
            let member = members.swap_remove(0);
            self.adopt(&ty, &member, span)?;
            return self.constant(id, member.generics, span);
        }
        Ok(Named::Associated(ty, name.into(), members))
    }

    pub(super) fn struct_type(&mut self, path: &syn::Path, span: Span) -> Result<Ty> {
        let hole = &mut || Some(self.inference.fresh(Bound::ANY));
        let ty = self.front.named_type(&self.context, path, path.segments.len(), hole)?;
        if !matches!(ty.kind, Kind::Struct(_)) {
            let error = Diagnostic::new(Code::TypeMismatch, span, format!("`{}` is not a struct", self.show(&ty)));
            return Err(error.help("name a struct of this file").into());
        }
        self.require(span, Obligation::Known(ty.clone()));
        Ok(ty)
    }

    /// The members called `name` of the `impl` blocks that could be for `ty`. Inference is left as it was.
    pub(super) fn members(&mut self, ty: &Ty, name: &str) -> Result<Vec<Member<'a>>> {
        let mut found = Vec::new();
        for (owner, def) in self.front.items.members.get(name).cloned().unwrap_or_default() {
            let item = self.front.items.impls[owner];
            if !self.front.items.is_library(item.scope) && !self.may_be_for(item.syntax, item.scope, ty) {
                continue;
            }
            let context = self.front.context(item.scope, Some(owner))?;
            let generics: Vec<_> = context.generics.iter().map(|_| self.fresh()).collect();
            let mark = self.inference.mark();
            let fits = context
                .self_ty
                .is_some_and(|self_type| self.inference.unify(&self_type.substitute(&generics), ty))
                && generics.iter().zip(context.generics.iter()).all(|(ty, param)| self.may_satisfy(ty, param.bound));
            self.inference.undo(mark);
            if fits {
                let is_derived = name == "clone" && self.front.items.is_library(item.scope);
                found.push(((is_derived, item.syntax.trait_.is_some()), Member { def, generics }));
            }
        }
        // As in Rust, an inherent member hides a trait's. The library's `clone` stands for a derived one.
        found.sort_by_key(|(rank, _)| *rank);
        Ok(found.into_iter().map(|(_, member)| member).collect())
    }

    /// Rules out blocks for other structs by name, since those may hold what no kernel can use.
    fn may_be_for(&self, block: &syn::ItemImpl, scope: usize, ty: &Ty) -> bool {
        let syn::Type::Path(self_type) = &*block.self_ty else { return true };
        match self.front.items.resolve(scope, &parse::segments(&self_type.path)) {
            Some(Def::Struct(id)) => self.inference.shallow(ty).kind == Kind::Struct(id),
            Some(Def::Enum(id)) => self.inference.shallow(ty).kind == Kind::Enum(id),
            _ => true,
        }
    }

    fn may_satisfy(&self, ty: &Ty, bound: Bound) -> bool {
        let possible = self.possible(ty);
        if self.inference.open(ty).is_some() { !possible.and(bound).is_empty() } else { possible.within(bound) }
    }

    /// Commits to one of the `members` of `ty`.
    pub(super) fn adopt(&mut self, ty: &Ty, member: &Member, span: Span) -> Result<()> {
        let (scope, owner) = match member.def {
            Def::Function(id) => (self.front.items.functions[id].scope, self.front.items.functions[id].owner),
            Def::Const(id) => (self.front.items.constants[id].scope, self.front.items.constants[id].owner),
            _ => return Ok(()),
        };
        if let Some(self_type) = self.front.context(scope, owner)?.self_ty {
            self.unify(span, &self_type.substitute(&member.generics), ty)?;
        }
        Ok(())
    }

    /// The value that `#[derive(Default)]` gives, if the type has one.
    pub(super) fn derived_default(&mut self, ty: &Ty, span: Span) -> Result<Option<ExprKind>> {
        let ty = self.known(ty, span)?;
        match ty.kind {
            Kind::Option => return Ok(Some(ExprKind::Zero)),
            _ if self.possible(&ty).within(Bound::SCALAR) => return Ok(Some(ExprKind::Zero)),
            Kind::Enum(id) => {
                let mut variants = self.front.items.enums[id].syntax.variants.iter();
                let position = variants.position(|variant| parse::attribute(&variant.attrs, "default").is_some());
                let values = self.front.enumeration(id, span)?;
                return Ok(position.map(|position| ExprKind::Literal(Literal::Integer(values.discriminants[position]))));
            }
            Kind::Struct(id) if Items::derives(&self.front.items.structs[id].syntax.attrs, "Default") => {}
            Kind::Tuple | Kind::Array => {}
            _ => return Ok(None),
        }
        let mut parts = Vec::new();
        for part in self.front.parts(&ty)? {
            let members = self.members(&part, "default")?;
            let (kind, _) = self.call_associated(&part, "default", members, Vec::new(), span)?;
            parts.push(Expr::new(kind, part, span));
        }
        Ok(Some(match parts.pop_if(|_| ty.kind == Kind::Array) {
            Some(element) => ExprKind::Repeat(element.into()),
            None => ExprKind::Aggregate(parts.into_iter().enumerate().collect()),
        }))
    }

    pub(super) fn no_member(&mut self, ty: &Ty, name: &str, span: Span) -> Error {
        let ty = self.inference.shallow(ty);
        if ty.kind == Kind::Iter {
            let help = "write a `for` loop; its head may use `rev`, `step_by`, `enumerate`, `zip`, `take` and `skip`";
            return unsupported(span, &format!("the iterator method `{name}`"), help);
        }
        if matches!(name, "push" | "pop" | "insert" | "resize" | "extend" | "clear") {
            return super::macros::no_vec(span);
        }
        if name == "erf" {
            return unsupported(span, "`erf` as a method", "it is a function: `erf(x)`");
        }
        let mut names: Vec<_> = self.front.items.members.keys().cloned().collect();
        names.retain(|other| self.members(&ty, other).is_ok_and(|members| !members.is_empty()));
        Diagnostic::new(Code::NoSuchMember, span, format!("`{}` has no `{name}` that a kernel can use", self.show(&ty)))
            .help("the language's page in the manual lists the methods")
            .suggest(name, names)
            .into()
    }
}
