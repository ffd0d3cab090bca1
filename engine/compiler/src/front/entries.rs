//! The `#[kernel]` and `#[graph]` functions of a file, as a host sees them.

use super::declarations::Context;
use super::lower::{Lowered, lower_with};
use super::names::{Def, FunctionId, Known, Namespace, Owner, Path, Resolved};
use super::parse::{self, attribute, attribute_words};
use super::scalars::Scalar;
use super::types::{Kind, List, Ty};
use super::{Front, Result};
use crate::input::{Input, Number};
use crate::ir::{Op, Origin, Rounding};
use crate::program::Holder;
use crate::{Code, Diagnostic, Entry, EntryName, Layout, Param, Passing, Source, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Lists the entries of a file, and describes the one that `pick` picks.
pub fn describe_entries<E: From<Vec<Diagnostic>>>(
    source: &Source,
    pick: impl FnOnce(&[EntryName]) -> Result<Option<usize>, E>,
) -> Result<Option<Entry>, E> {
    let front = Front::of(source, 0).map_err(|error| error.0)?;
    let (ids, names): (Vec<_>, Vec<_>) = front.entries().into_iter().unzip();
    let Some(picked) = pick(&names)? else { return Ok(None) };
    front.entry(ids[picked]).map(Some).map_err(|error| error.0.into())
}

/// A generic entry has no outcome, since it is checked where it is called.
type Outcome = Option<Result<(Entry, Lowered), Vec<Diagnostic>>>;

/// Every entry of a file, from one parse. With `is_brief`, a kernel that a graph has launched has an outcome only if its
/// signature is faulty.
pub fn lower_entries(source: &Source, is_brief: bool) -> Result<Vec<(EntryName, Outcome)>, Vec<Diagnostic>> {
    let front = Front::of(source, 0).map_err(|error| error.0)?;
    let mut launched = FxHashSet::default();
    let mut entries: Vec<_> = front.entries().into_iter().enumerate().collect();
    entries.sort_by_key(|(_, (_, name))| !name.is_graph);
    let lower = |(position, (id, name)): (usize, (FunctionId, EntryName))| {
        let is_covered = is_brief && !name.is_graph && launched.contains(&name.name);
        let entry = (!name.is_generic).then(|| front.entry(id)).filter(|entry| entry.is_err() || !is_covered);
        let outcome = entry.map(|entry| {
            let lowered = |entry: Entry| {
                lower_with(std::slice::from_ref(&front), &entry.params, &[entry.task()]).map(|lowered| (entry, lowered))
            };
            entry.and_then(lowered).map_err(|error| error.0)
        });
        if let Some(Ok((_, lowered))) = &outcome {
            lowered.function.body.walk(&mut |inst| {
                if let Op::Parallel(_, origin) = &inst.op {
                    launched.insert(origin.name.clone());
                }
            });
        }
        (position, (name, outcome))
    };
    Ok(entries.into_iter().map(lower).collect::<BTreeMap<_, _>>().into_values().collect())
}

/// One of a function's parameters, or a field of one that is a struct of slices.
struct Declared<'d> {
    name: String,
    ty: Ty,
    attributes: &'d [syn::Attribute],
    span: Span,
    type_span: Span,
    holder: Holder,
}

fn refuse<T>(span: Span, message: &str, help: &str) -> Result<T> {
    Err(Diagnostic::new(Code::Entry, span, message).help(help).into())
}

impl Front {
    /// In the order of the text.
    fn entries(&self) -> Vec<(FunctionId, EntryName)> {
        let functions = (0..).map(FunctionId).zip(&self.items.tables.functions);
        let marked = functions.filter(|(_, item)| !self.items.is_library(item.head.scope)).filter_map(|(id, item)| {
            let is_graph = attribute(&item.attributes, "graph").is_some();
            let generics = &item.syntax.generics;
            let is_generic = generics.params.len() > generics.lifetimes().count()
                || self.signature(id, item.head.span).is_ok_and(|signature| !signature.context.generics.is_empty());
            let name = EntryName { name: item.head.name.clone(), is_graph, is_generic, span: item.head.span };
            (is_graph || attribute(&item.attributes, "kernel").is_some()).then_some((id, name))
        });
        let mut marked: Vec<_> = marked.collect();
        marked.sort_by_key(|(_, entry)| entry.span);
        // Entries of one name in several modules are told apart by their order.
        let mut entries: Vec<(FunctionId, EntryName)> = Vec::new();
        for (id, mut entry) in marked {
            let earlier = entries.iter().filter(|(_, other)| other.name.split('#').next() == Some(&entry.name)).count();
            if earlier > 0 {
                entry.name = format!("{}#{}", entry.name, earlier + 1);
            }
            entries.push((id, entry));
        }
        entries
    }

    pub(super) fn entry_named(&self, name: &str) -> Result<FunctionId> {
        let found = self.entries().into_iter().find(|(_, entry)| entry.name == name);
        let missing = || Diagnostic::new(Code::Entry, Span::default(), format!("there is no entry `{name}`")).into();
        found.map(|(id, _)| id).ok_or_else(missing)
    }

    /// Checks everything that a function names, so that an error in one helper does not hide those in others.
    pub(super) fn check_reachable(&self, id: FunctionId) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![id];
        let mut errors = self.items.ambiguous_impls.clone().placed(self.items[id].head.span);
        while let Some(id) = pending.pop() {
            let item = &self.items[id];
            if item.has_block && !self.items.is_library(item.head.scope) && seen.insert(id) {
                self.body(id, item.head.span).map_err(|error| errors.add(error)).ok();
                pending.extend(item.called.borrow().iter());
            }
        }
        if errors.0.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// An operator is a graph, though rustc compiles it before there is a `#[graph]` to mark it with.
    pub(super) fn is_operator(&self, id: FunctionId) -> bool {
        let head = &self.items[id].head;
        head.owner == Owner::Free && self.items.parent(head.scope) == self.items.known_module(Known::Operators)
    }

    /// The name and options of a function, if it is a kernel or a graph.
    pub(super) fn origin(&self, id: FunctionId) -> Result<Option<Origin>> {
        let item = &self.items[id];
        let attributes = &item.attributes;
        let name = || item.head.name.clone();
        let Some(marker) = attribute(attributes, "kernel").or(attribute(attributes, "graph")) else {
            return Ok(self.is_operator(id).then(|| operator_origin(name())));
        };
        let options = [attribute_words(attributes, "kernel"), attribute_words(attributes, "graph")].concat();
        let mut origin = Origin { name: name(), ..Origin::default() };
        for option in &options {
            let refuse = |message: String| Diagnostic::new(Code::Entry, self.span(item.head.scope, marker), message);
            match Rounding::from_option(option) {
                Some(rounding) if ![Rounding::Usual, rounding].contains(&origin.rounding) => {
                    let chosen = Rounding::OPTIONS
                        .map(|(name, _)| name)
                        .into_iter()
                        .filter(|name| options.iter().any(|it| it == name));
                    let names: Vec<_> = chosen.map(|name| format!("`{name}`")).collect();
                    return Err(refuse(format!("{} exclude each other", names.join(" and "))).help("keep one").into());
                }
                Some(rounding) => origin.rounding = rounding,
                None if option == "unchecked_races" => origin.ignores_races = true,
                None => {
                    let error = refuse(format!("unknown option `{option}`"));
                    return Err(error
                        .help("the options are `exact`, `fast_math`, `tf32` and `unchecked_races`")
                        .into());
                }
            }
        }
        Ok(Some(origin))
    }

    pub(super) fn entry(&self, id: FunctionId) -> Result<Entry> {
        let item = &self.items[id];
        let scope = item.head.scope;
        let span = item.head.span;
        let signature = self.signature(id, span)?;
        if !signature.context.generics.is_empty() || item.head.owner != Owner::Free {
            return refuse(
                span,
                "a generic function or a method cannot be an entry",
                "call it from a `#[graph]` with concrete types",
            );
        }
        self.items.resolve(
            scope,
            &Path { words: vec![item.head.name.clone()], is_global: false, span },
            Namespace::Value,
        )?;
        let mut params = Vec::new();
        for (position, (input, ty)) in item.syntax.inputs.iter().zip(&signature.params).enumerate() {
            let syn::FnArg::Typed(input) = input else { continue };
            let declared = Declared {
                name: if let syn::Pat::Ident(binding) = &*input.pat {
                    parse::name(&binding.ident)
                } else {
                    format!("arg{}", params.len())
                },
                ty: self.reveal(ty)?,
                attributes: &input.attrs,
                span: self.span(scope, &input.pat),
                type_span: self.span(scope, &input.ty),
                holder: Holder { position, fields: Vec::new() },
            };
            let type_span = declared.type_span;
            self.add_params(declared, &signature.context, &mut params).map_err(|error| error.placed(type_span))?;
        }
        let result = self.reveal(&signature.result)?;
        let returns_tuple = result.kind == Kind::Tuple;
        let mut returns: Vec<Layout> = Vec::new();
        for ty in if returns_tuple { &result.args[..] } else { std::slice::from_ref(&result) } {
            if !ty.scalar().is_some_and(is_in_tensors) && self.items.known_as(ty) != Some(Known::Half) {
                let message = format!("an entry cannot return `{}`", self.show(&result, &[]));
                return refuse(
                    self.span(scope, &item.syntax.output),
                    &message,
                    "return scalars, and write the rest to a `&mut [T]`",
                );
            }
            returns.push((*self.layout(ty)?).clone());
        }
        let name = self.entries().into_iter().find(|entry| entry.0 == id).map(|entry| entry.1.name).unwrap_or_default();
        Ok(Entry { name, span, params, returns, returns_tuple, derivatives: Vec::new() })
    }

    /// The struct, if the type is one that holds references or a reference to such. Its fields are arguments.
    pub(super) fn bundle(&self, ty: &Ty) -> Result<Option<Ty>> {
        let own = if ty.is_reference() { ty.inner() } else { ty };
        let is_struct = matches!(own.kind, Kind::Adt(id) if !self.items[id].is_enum);
        Ok((is_struct && self.holds(own, &Ty::is_reference)?).then(|| own.clone()))
    }

    fn add_params(&self, declared: Declared, context: &Context, params: &mut Vec<Param>) -> Result<()> {
        let Declared { name, ty, attributes, span, type_span, holder } = declared;
        if let Some(bundle @ Ty { kind: Kind::Adt(id), .. }) = self.bundle(&ty)? {
            if let Some(marker) = attribute(attributes, "input") {
                return refuse(
                    self.span(context.scope, marker),
                    "a struct of slices has no `#[input]`",
                    "give its fields as arguments, by their names",
                );
            }
            let fields = self.items[id].variants[0].fields.iter().zip(self.parts(&bundle)?.to_vec());
            return fields.into_iter().try_for_each(|(field, ty)| {
                let type_span = self.span(self.items[id].head.scope, &field.ty);
                let is_named = field.name.parse::<usize>().is_err();
                let name = if is_named { field.name.clone() } else { format!("{name}_{}", field.name) };
                let mut holder = holder.clone();
                holder.fields.push(field.name.clone());
                self.add_params(Declared { name, ty, attributes, span: type_span, type_span, holder }, context, params)
            });
        }
        let (passing, element) = match ty.kind {
            Kind::Ref { mutable } if ty.inner().kind == Kind::Slice => {
                (if mutable { Passing::MutSlice } else { Passing::Slice }, ty.inner().inner())
            }
            Kind::Ref { mutable: false } => (Passing::Value, ty.inner()),
            _ => (Passing::Value, &ty),
        };
        if element.is_unsized()
            || element.kind == Kind::Vec
            || self.holds(element, &|part| !self.is_plain(part))?
            || self.layout(element)?.size == 0
        {
            let help = "take `&[T]`, `&mut [T]` or a value, made of numbers, arrays, tuples and structs";
            return refuse(type_span, &format!("an entry cannot take `{}`", self.show(&ty, &[])), help);
        }
        if params.iter().any(|param| param.name == name) {
            return refuse(
                span,
                &format!("two of the entry's arguments are called `{name}`"),
                "rename a field or a parameter",
            );
        }
        let input =
            attribute(attributes, "input").map(|marker| self.default_input(marker, context, params)).transpose()?;
        let layout = (*self.layout(element)?).clone();
        let once = attribute(attributes, "once").is_some();
        params.push(Param { name, type_name: self.show(&ty, &[]), passing, layout, once, input, span, holder });
        Ok(())
    }

    /// Whether the host can hand over the type's bytes, if it can those of its parts.
    fn is_plain(&self, ty: &Ty) -> bool {
        match ty.kind {
            Kind::Scalar(scalar) => is_in_tensors(scalar),
            // A `repr` gives an enum with data the layout of a union, which it does not have here.
            Kind::Adt(id) => {
                self.shape(id).is_ok_and(|shape| shape.tag.is_none() || shape.is_only_tag() || !shape.has_fixed_layout)
            }
            kind => matches!(kind, Kind::Array | Kind::Tuple),
        }
    }

    fn default_input(&self, marker: &syn::Attribute, context: &Context, earlier: &[Param]) -> Result<(Input, Span)> {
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
    fn named_number(&self, context: &Context, path: &syn::Path) -> Option<Number> {
        let found = self.items.resolve(context.scope, &Path::of(path, Span::default()), Namespace::Value);
        let Ok(Resolved { def: Def::Const(id), .. }) = found else { return None };
        let ty = self.constant_type(id).ok()?.1.scalar()?;
        Some(Number::of(ty.in_ir(), self.bits_of(&self.constant(id, List::default()).ok()?).ok()??))
    }
}

fn is_in_tensors(scalar: Scalar) -> bool {
    !scalar.is_wide() && scalar != Scalar::Char
}

/// An operator is plain Rust, and cannot carry the attribute that would give its options.
fn operator_origin(name: String) -> Origin {
    let rounding = if squall_operators::EXACT.contains(&&*name) { Rounding::Exact } else { Rounding::Usual };
    Origin { name, rounding, ..Origin::default() }
}
