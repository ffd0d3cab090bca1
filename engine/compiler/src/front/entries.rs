//! The `#[kernel]` and `#[graph]` functions of a file, as a host sees them.

use super::declarations::Context;
use super::items::Def;
use super::lower::{Lowered, lower_with};
use super::parse::{self, attribute, attribute_words};
use super::types::{Kind, Ty};
use super::{Front, Result};
use crate::input::{Input, Number};
use crate::ir::{Op, Origin, Rounding};
use crate::{Code, Diagnostic, Entry, EntryName, Layout, Param, Passing, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Lists the entries of a file, and describes the one that `pick` picks.
pub fn describe_entries<E: From<Vec<Diagnostic>>>(
    text: &str,
    pick: impl FnOnce(&[EntryName]) -> Result<Option<usize>, E>,
) -> Result<Option<Entry>, E> {
    let syntax = parse::parse(text, 0).map_err(|error| vec![error])?;
    let mut front = Front::of_file(&syntax, text, 0);
    let (ids, names): (Vec<_>, Vec<_>) = front.entries().into_iter().unzip();
    let Some(picked) = pick(&names)? else { return Ok(None) };
    front.entry(ids[picked]).map(Some).map_err(|error| {
        front.report(error);
        front.diagnostics.into()
    })
}

/// A generic entry has no outcome, since it is checked where it is called.
type Outcome = (EntryName, Option<Result<(Entry, Lowered, Vec<Diagnostic>), Vec<Diagnostic>>>);

/// Every entry of a file, with its warnings, from one parse. With `is_brief`, a kernel that a graph has launched has an
/// outcome only if its signature is faulty.
pub fn lower_entries(text: &str, is_brief: bool) -> Result<Vec<Outcome>, Vec<Diagnostic>> {
    let syntax = parse::parse(text, 0).map_err(|error| vec![error])?;
    let mut front = Front::of_file(&syntax, text, 0);
    let mut launched = FxHashSet::default();
    let mut entries = front.entries();
    entries.sort_by_key(|(_, name)| !name.is_graph);
    let lower = |(id, name): (usize, EntryName)| {
        // What has been checked is kept for the next entry, unless it has messages, which each must give again.
        if !front.diagnostics.is_empty() {
            front = Front::of_file(&syntax, text, 0);
        }
        let outcome = match (!name.is_generic).then(|| front.entry(id)) {
            None => None,
            Some(Err(error)) => {
                front.report(error);
                Some(Err(front.diagnostics.clone()))
            }
            Some(Ok(_)) if is_brief && !name.is_graph && launched.contains(&name.name) => None,
            Some(Ok(entry)) => Some(
                lower_with(std::slice::from_mut(&mut front), &entry.params, &[entry.task()])
                    .map(|(lowered, warnings)| (entry, lowered, warnings)),
            ),
        };
        if let Some(Ok((_, lowered, _))) = &outcome {
            lowered.function.body.walk(&mut |inst| {
                if let Op::Parallel(_, origin) = &inst.op {
                    launched.insert(origin.name.clone());
                }
            });
        }
        (id, (name, outcome))
    };
    Ok(entries.into_iter().map(lower).collect::<BTreeMap<_, _>>().into_values().collect())
}

impl Front<'_> {
    fn entries(&self) -> Vec<(usize, EntryName)> {
        let functions = self.items.functions.iter().enumerate().filter(|(_, item)| !self.items.is_library(item.scope));
        let marked = functions.filter_map(|(id, item)| {
            let is_graph = attribute(item.syntax.attributes, "graph").is_some();
            let syn::Signature { ident, generics, .. } = item.syntax.signature;
            let is_generic = generics.params.len() > generics.lifetimes().count();
            (is_graph || attribute(item.syntax.attributes, "kernel").is_some()).then(|| {
                (id, EntryName { name: parse::name(ident), is_graph, is_generic, span: self.span(item.scope, ident) })
            })
        });
        // Entries of one name in several modules are told apart by their order.
        let mut entries: Vec<(usize, EntryName)> = Vec::new();
        for (id, mut entry) in marked {
            let earlier = entries.iter().filter(|(_, other)| other.name.split('#').next() == Some(&entry.name)).count();
            if earlier > 0 {
                entry.name = format!("{}#{}", entry.name, earlier + 1);
            }
            entries.push((id, entry));
        }
        entries
    }

    pub(super) fn entry_named(&self, name: &str) -> Result<usize> {
        let found = self.entries().into_iter().find(|(_, entry)| entry.name == name);
        let missing = || Diagnostic::new(Code::Entry, Span::default(), format!("there is no entry `{name}`")).into();
        found.map(|(id, _)| id).ok_or_else(missing)
    }

    /// Checks everything that a function calls, so that an error in one helper does not hide those in others.
    pub(super) fn check_reachable(&mut self, id: usize) {
        self.called.push(id);
        while let Some(id) = self.called.pop() {
            if !self.items.is_library(self.items.functions[id].scope) {
                self.body(id, Span::default()).map_err(|error| self.report(error)).ok();
            }
        }
    }

    /// The name and options of a function, if it is a kernel or a graph.
    pub(super) fn origin(&self, id: usize) -> Result<Option<Origin>> {
        let item = self.items.functions[id];
        let attributes = item.syntax.attributes;
        let name = || parse::name(&item.syntax.signature.ident);
        let Some(marker) = attribute(attributes, "kernel").or(attribute(attributes, "graph")) else {
            return Ok(self.items.is_operator(id).then(|| operator_origin(name())));
        };
        let options = [attribute_words(attributes, "kernel"), attribute_words(attributes, "graph")].concat();
        let mut origin = Origin { name: name(), ..Origin::default() };
        for option in &options {
            let refuse = |message: String| Diagnostic::new(Code::Entry, self.span(item.scope, marker), message);
            match Rounding::from_option(option) {
                Some(rounding) if ![Rounding::Usual, rounding].contains(&origin.rounding) => {
                    return Err(refuse("`exact` and `fast_math` exclude each other".into()).help("keep one").into());
                }
                Some(rounding) => origin.rounding = rounding,
                None if option == "unchecked_races" => origin.ignores_races = true,
                None => {
                    let error = refuse(format!("unknown option `{option}`"));
                    return Err(error.help("the options are `exact`, `fast_math` and `unchecked_races`").into());
                }
            }
        }
        Ok(Some(origin))
    }

    pub(super) fn entry(&mut self, id: usize) -> Result<Entry> {
        let item = self.items.functions[id];
        let syntax = item.syntax.signature;
        let span = self.span(item.scope, &item.syntax.signature.ident);
        let refuse =
            |span, message: &str, help: &str| Err(Diagnostic::new(Code::Entry, span, message).help(help).into());
        if let Some(def @ Def::Duplicate) = self.items.resolve(item.scope, &[parse::name(&syntax.ident)]) {
            return Err(super::declarations::refused(&def, &syntax.ident.to_string(), span));
        }
        let signature = self.signature(id, span)?;
        if !signature.context.generics.is_empty() || item.owner.is_some() {
            return refuse(
                span,
                "a generic function or a method cannot be an entry",
                "call it from a `#[graph]` with concrete types",
            );
        }
        let mut params: Vec<Param> = Vec::new();
        for (input, ty) in syntax.inputs.iter().zip(&signature.params) {
            let syn::FnArg::Typed(input) = input else { continue };
            let span = self.span(item.scope, &input.ty);
            let (passing, element) = match ty.kind {
                Kind::Ref { mutable } if ty.inner().kind == Kind::Slice => {
                    (if mutable { Passing::MutSlice } else { Passing::Slice }, ty.inner().inner())
                }
                _ => (Passing::Value, ty),
            };
            if !self.is_plain(element)? || self.layout(element, span)?.size == 0 {
                let help = "take `&[T]`, `&mut [T]` or a value, made of numbers, arrays, tuples and structs";
                return refuse(span, &format!("an entry cannot take `{}`", self.show(ty, &[])), help);
            }
            let name = match &*input.pat {
                syn::Pat::Ident(binding) => parse::name(&binding.ident),
                _ => format!("arg{}", params.len()),
            };
            let default =
                attribute(&input.attrs, "input").map(|marker| self.default_input(marker, &signature.context, &params));
            params.push(Param {
                name,
                type_name: self.show(ty, &[]),
                passing,
                layout: (*self.layout(element, span)?).clone(),
                once: attribute(&input.attrs, "once").is_some(),
                input: default.transpose()?,
                span: self.span(item.scope, &input.pat),
            });
        }
        let result = &signature.result;
        let returns_tuple = result.kind == Kind::Tuple;
        let mut returns: Vec<Layout> = Vec::new();
        for ty in if returns_tuple { &result.args[..] } else { std::slice::from_ref(result) } {
            if ty.scalar().is_none() && !self.is_half(ty) {
                let message = format!("an entry cannot return `{}`", self.show(result, &[]));
                return refuse(
                    self.span(item.scope, &syntax.output),
                    &message,
                    "return scalars, and write the rest to a `&mut [T]`",
                );
            }
            returns.push((*self.layout(ty, span)?).clone());
        }
        let name = self.entries().into_iter().find(|entry| entry.0 == id).map(|entry| entry.1.name).unwrap_or_default();
        Ok(Entry { name, span, params, returns, returns_tuple })
    }

    /// Whether the host can hand over the type's bytes.
    fn is_plain(&mut self, ty: &Ty) -> Result<bool> {
        match ty.kind {
            Kind::Scalar(_) | Kind::Enum(_) => Ok(true),
            Kind::Array | Kind::Tuple | Kind::Struct(_) | Kind::Option => {
                self.layout(ty, Span::default())?;
                self.parts(ty)?.iter().try_fold(true, |plain, part| Ok(plain && self.is_plain(part)?))
            }
            _ => Ok(false),
        }
    }

    fn default_input(
        &mut self,
        marker: &syn::Attribute,
        context: &Context,
        earlier: &[Param],
    ) -> Result<(Input, Span)> {
        let file = self.file;
        let expr: syn::Expr = marker.parse_args().map_err(|error| {
            Diagnostic::new(Code::Entry, parse::convert(error.span(), file), error.to_string())
                .help("write `#[input(EXPR)]`")
        })?;
        let earlier: Vec<_> = earlier.iter().map(|param| param.name.as_str()).collect();
        let input = Input::from_syntax(&expr, file, &earlier, &mut |path| self.named_number(context, path))?;
        Ok((input, self.span(context.scope, &expr)))
    }

    /// The value of a scalar constant that an `#[input]` names.
    fn named_number(&mut self, context: &Context, path: &syn::Path) -> Option<Number> {
        let Def::Const(id) = self.items.resolve(context.scope, &parse::segments(path))? else { return None };
        let constant = self.constant(id, &[], Span::default()).ok()?;
        let ty = constant.ty.scalar()?;
        Some(Number::of(ty, ty.read(&constant.bytes, 0)?))
    }

    /// A method that the built-in library defines for a struct.
    pub(super) fn library_method(&mut self, name: &str, ty: &Ty) -> Result<usize> {
        for (owner, def) in self.items.members.get(name).cloned().unwrap_or_default() {
            let scope = self.items.impls[owner].scope;
            if let Def::Function(id) = def
                && self.items.is_library(scope)
                && self.context(scope, Some(owner))?.self_ty.as_ref() == Some(ty)
            {
                return Ok(id);
            }
        }
        unreachable!("the library defines `{name}`")
    }
}

/// An operator is plain Rust, and cannot carry the attribute that would give its options.
fn operator_origin(name: String) -> Origin {
    let rounding = if squall_operators::EXACT.contains(&&*name) { Rounding::Exact } else { Rounding::Usual };
    Origin { name, rounding, ..Origin::default() }
}
