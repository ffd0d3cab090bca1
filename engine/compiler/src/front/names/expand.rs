//! Applies `cfg` and macros inside an item, and gives each block that holds items a scope.

use super::collect::Collector;
use super::macro_rules::{Failure, Mark};
use super::*;
use crate::front::parse::{self, name};
use crate::front::unsupported;
use crate::{Code, Diagnostic, limits};
use proc_macro2::{Literal, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};

/// What stands in a block in the place of its items.
pub enum Landmark {
    /// First in the block.
    Scope(ScopeId),
    /// The variables that are visible here are those that the macro's body can name.
    Macro(MacroId),
}

impl Landmark {
    fn statement(self) -> syn::Stmt {
        let number = match self {
            Landmark::Scope(scope) => Literal::u32_unsuffixed(2 * scope.0),
            Landmark::Macro(id) => Literal::u32_unsuffixed(2 * id.0 + 1),
        };
        syn::Stmt::Item(syn::Item::Verbatim(TokenTree::Literal(number).into()))
    }
}

pub fn landmark(item: &syn::Item) -> Option<Landmark> {
    let syn::Item::Verbatim(tokens) = item else { return None };
    let number: u32 = tokens.to_string().parse().ok()?;
    Some(if number.is_multiple_of(2) {
        Landmark::Scope(ScopeId(number / 2))
    } else {
        Landmark::Macro(MacroId(number / 2))
    })
}

/// A statement, with what it takes to expand it once its block's items are all known.
struct Waiting {
    statement: syn::Stmt,
    macros: Rc<Vec<MacroId>>,
    depth: usize,
}

impl Collector<'_> {
    /// The `macro_rules!` that a call names, if it is one.
    pub(super) fn find_macro(&self, call: &syn::Macro) -> Result<Option<MacroId>> {
        let word = call.path.get_ident().map(name);
        if let Some(id) = self.site.macros.iter().rev().find(|id| Some(&self.items[**id].name) == word.as_ref()) {
            return Ok(Some(*id));
        }
        if self.is_library() {
            return Ok(None);
        }
        match self.items.try_resolve(self.site.scope, &Path::of(&call.path, self.span(&call.path)), Namespace::Macro) {
            Ok(Some(Resolved { def: Def::Macro(id), .. })) => Ok(Some(id)),
            // No glob can hide a macro of `std`.
            Err(error) if word.is_none_or(|word| self.items.is_named_around(self.site.scope, &word)) => Err(error),
            _ => Ok(None),
        }
    }

    /// Parses what a call expands to, and has `visit` work on that.
    pub(super) fn expand<T, R>(
        &mut self,
        id: MacroId,
        call: &syn::Macro,
        parser: impl FnOnce(ParseStream) -> syn::Result<T>,
        visit: impl FnOnce(&mut Self, T) -> R,
    ) -> Result<R> {
        let span = self.span(call);
        self.items[id].refusal.clone().map_or(Ok(()), Err)?;
        if self.site.depth >= limits::NESTING {
            let message = format!("macros expand within each other deeper than the limit of {}", limits::NESTING);
            return Err(Diagnostic::new(Code::Limit, span, message).help("end the recursion sooner").into());
        }
        self.expansions += 1;
        let mark = Mark { definition: id, expansion: self.expansions };
        let mut tokens = self.items[id].expand(call.tokens.clone(), mark, &mut self.budget).map_err(|failure| {
            let code = if matches!(failure, Failure::TooLarge) { Code::Limit } else { Code::Syntax };
            Diagnostic::new(code, span, failure.to_string()).help("compare the call with the macro's rules")
        })?;
        if self.is_library() {
            tokens = wrap_bodies(tokens);
        } else {
            parse::check_depth(tokens.clone(), self.files.number())?;
        }
        let parsed = parser.parse2(tokens).map_err(|error| self.malformed(error).placed(span))?;
        self.site.depth += 1;
        let visited = visit(self, parsed);
        self.site.depth -= 1;
        Ok(visited)
    }

    pub(super) fn malformed(&self, error: syn::Error) -> Error {
        Diagnostic::new(Code::Syntax, self.span(&error.span()), error.to_string())
            .help("check the macro's arguments")
            .into()
    }

    /// Replaces a node that is a call of a `macro_rules!`.
    fn expand_in_place<T>(
        &mut self,
        call: &syn::Macro,
        parser: impl FnOnce(ParseStream) -> syn::Result<T>,
        visit: fn(&mut Self, &mut T),
    ) -> Result<Option<T>> {
        let visit = |this: &mut Self, mut node| {
            visit(this, &mut node);
            node
        };
        self.find_macro(call)?.map(|id| self.expand(id, call, parser, visit)).transpose()
    }

    fn expression_macro(&mut self, call: &syn::Macro) -> Result<syn::Expr> {
        let parser =
            |input: ParseStream| input.parse().and_then(|expr| input.parse::<Option<syn::Token![;]>>().and(Ok(expr)));
        if let Some(expr) = self.expand_in_place(call, parser, Self::visit_expr_mut)? {
            return Ok(expr);
        }
        let mut expr = self.standard(call)?;
        match &mut expr {
            syn::Expr::Call(call) => call.args.iter_mut().for_each(|arg| self.visit_expr_mut(arg)),
            other => self.visit_expr_mut(other),
        }
        Ok(expr)
    }

    /// Collects the items of some statements, and expands the macros that may give more.
    fn take_items(&mut self, statements: Vec<syn::Stmt>, block: &mut Option<ScopeId>, rest: &mut Vec<Waiting>) {
        for mut statement in statements {
            if statement_attributes(&mut statement).is_some_and(|attributes| !self.keeps(attributes)) {
                continue;
            }
            let statement = match statement {
                syn::Stmt::Item(item) => {
                    self.site.scope = *block.get_or_insert_with(|| self.new_scope(false));
                    let known_macros = self.site.macros.len();
                    self.item(item);
                    let Some(id) = self.site.macros.get(known_macros) else { continue };
                    Landmark::Macro(*id).statement()
                }
                syn::Stmt::Macro(call) if let Ok(Some(id)) = self.find_macro(&call.mac) => {
                    let visit = |this: &mut Self, mut statements: Vec<syn::Stmt>| {
                        if let Some(
                            syn::Stmt::Expr(_, end) | syn::Stmt::Macro(syn::StmtMacro { semi_token: end, .. }),
                        ) = statements.last_mut()
                        {
                            *end = end.or(call.semi_token);
                        }
                        this.take_items(statements, block, rest)
                    };
                    self.expand(id, &call.mac, syn::Block::parse_within, visit)
                        .unwrap_or_else(|error| self.refuse(error));
                    continue;
                }
                syn::Stmt::Macro(call) => syn::Stmt::Expr(
                    syn::Expr::Macro(syn::ExprMacro { attrs: call.attrs, mac: call.mac }),
                    call.semi_token,
                ),
                // At the end of a block, a macro may give statements too.
                syn::Stmt::Expr(syn::Expr::Macro(call), semi_token)
                    if matches!(self.find_macro(&call.mac), Ok(Some(_))) =>
                {
                    let call = syn::StmtMacro { attrs: call.attrs, mac: call.mac, semi_token };
                    self.take_items(vec![syn::Stmt::Macro(call)], block, rest);
                    continue;
                }
                other => other,
            };
            rest.push(Waiting { statement, macros: self.site.macros.clone(), depth: self.site.depth });
        }
    }

    pub(super) fn retain<T, P: Default>(
        &mut self,
        list: &mut Punctuated<T, P>,
        attributes: fn(&mut T) -> &mut Vec<syn::Attribute>,
    ) {
        if list.iter_mut().any(|node| !attributes(node).is_empty()) {
            let nodes = std::mem::take(list).into_iter();
            *list = nodes.filter_map(|mut node| self.keeps(attributes(&mut node)).then_some(node)).collect();
        }
    }
}

fn statement_attributes(statement: &mut syn::Stmt) -> Option<&mut Vec<syn::Attribute>> {
    use syn::Expr as E;
    Some(match statement {
        syn::Stmt::Local(local) => &mut local.attrs,
        syn::Stmt::Macro(call) => &mut call.attrs,
        syn::Stmt::Expr(E::Block(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::Call(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::MethodCall(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::If(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::Match(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::ForLoop(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::While(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::Loop(expr), _) => &mut expr.attrs,
        syn::Stmt::Expr(E::Return(expr), _) => &mut expr.attrs,
        _ => return None,
    })
}

impl VisitMut for Collector<'_> {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.site.clone();
        let mut scope = None;
        let mut rest = Vec::new();
        self.take_items(std::mem::take(&mut block.stmts), &mut scope, &mut rest);
        if let Some(scope) = scope {
            self.items.resolve_globs(scope.0..self.items.tables.scopes.len() as u32);
            block.stmts.push(Landmark::Scope(scope).statement());
        }
        for Waiting { mut statement, macros, depth } in rest {
            self.site.macros = macros;
            self.site.depth = depth;
            self.visit_stmt_mut(&mut statement);
            block.stmts.push(statement);
        }
        self.site = outer;
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        match expr {
            syn::Expr::Macro(call) => match self.expression_macro(&call.mac) {
                Ok(expanded) => *expr = expanded,
                Err(error) => self.refuse(error),
            },
            syn::Expr::Match(choice) => {
                choice.arms.retain_mut(|arm| self.keeps(&mut arm.attrs));
                visit_mut::visit_expr_mut(self, expr)
            }
            syn::Expr::Struct(literal) => {
                self.retain(&mut literal.fields, |field| &mut field.attrs);
                visit_mut::visit_expr_mut(self, expr)
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        let syn::Type::Macro(call) = ty else { return visit_mut::visit_type_mut(self, ty) };
        match self.expand_in_place(&call.mac.clone(), syn::Type::parse, Self::visit_type_mut) {
            Ok(expanded) => *ty = expanded.unwrap_or(syn::Type::Verbatim(TokenStream::new())),
            Err(error) => self.refuse(error),
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        let syn::Pat::Macro(call) = pattern else { return visit_mut::visit_pat_mut(self, pattern) };
        match self.expand_in_place(&call.mac.clone(), syn::Pat::parse_multi_with_leading_vert, Self::visit_pat_mut) {
            Ok(expanded) => *pattern = expanded.unwrap_or(syn::Pat::Verbatim(TokenStream::new())),
            Err(error) => self.refuse(error),
        }
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.retain(&mut signature.inputs, |input| match input {
            syn::FnArg::Receiver(receiver) => &mut receiver.attrs,
            syn::FnArg::Typed(param) => &mut param.attrs,
        });
        visit_mut::visit_signature_mut(self, signature);
    }

    /// `keeps` has removed those that it understood.
    fn visit_attribute_mut(&mut self, attribute: &mut syn::Attribute) {
        if attribute.path().get_ident().is_some_and(|word| name(word) == "cfg") {
            self.refuse(unsupported(self.span(attribute), "`#[cfg]` here", "put it on a block, a `let` or an item"));
        }
    }
}
