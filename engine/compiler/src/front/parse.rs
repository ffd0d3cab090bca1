//! Text to syntax tree, and the places of syntax.

use crate::{Code, Diagnostic, Span, limits};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::spanned::Spanned;

/// Starts the mark that a macro gives a name. It is a variation selector, which an identifier may hold but none does.
const MARK: char = '\u{e01ef}';

pub fn parse<T: syn::parse::Parse>(text: &str, file: u32) -> Result<T, Diagnostic> {
    if text.len() > limits::SOURCE_BYTES {
        let message = format!("the source is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20);
        return Err(Diagnostic::new(Code::Limit, Span { file, ..Span::default() }, message)
            .help("pass large tables as arguments"));
    }
    let tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
        Diagnostic::new(Code::Syntax, convert(error.span(), file), "unbalanced bracket, or a malformed token")
            .help("check the brackets, quotes and comments from here on")
    })?;
    check_depth(tokens.clone(), file)?;
    syn::parse2(tokens).map_err(|error| {
        let mut span = convert(error.span(), file);
        if span.is_empty() {
            let end = text.trim_end().len() as u32;
            span = Span { file, start: end.saturating_sub(1), end };
        }
        Diagnostic::new(Code::Syntax, span, error.to_string()).help("a kernel file must be valid Rust")
    })
}

/// `syn` and every later stage recurse over the tree, so its depth is bounded before there is one.
pub fn check_depth(tokens: TokenStream, file: u32) -> Result<(), Diagnostic> {
    check_group(tokens, 0, 0, file)
}

fn check_group(tokens: TokenStream, nesting: usize, enclosing_run: usize, file: u32) -> Result<(), Diagnostic> {
    let mut run = enclosing_run;
    let mut after_block = false;
    let mut angles = 0_usize;
    let mut bars = false;
    let mut commas = 0;
    for token in tokens {
        let starts_statement = match &token {
            TokenTree::Ident(word) => after_block && word != "else" && word != "as",
            TokenTree::Punct(mark) => mark.as_char() == ';' || (after_block && mark.as_char() == '#'),
            _ => false,
        };
        match &token {
            _ if starts_statement => (run, angles, bars, commas) = (enclosing_run, 0, false, 0),
            TokenTree::Punct(mark) => match mark.as_char() {
                '<' => angles += 1,
                '>' => angles = angles.saturating_sub(1),
                '|' => bars = true,
                // Generic arguments and closures nest without brackets and hold commas, so those still count.
                ',' => {
                    commas += usize::from(angles > 0 || bars);
                    (run, bars) = (enclosing_run + commas, false);
                }
                _ => {}
            },
            _ => {}
        }
        run += 1;
        after_block = matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let refuse = |message: String| {
            Err(Diagnostic::new(Code::Limit, convert(token.span(), file), message)
                .help("split it up with `let` or with helper functions"))
        };
        if run > limits::EXPRESSION_TOKENS {
            return refuse(format!("an expression is longer than the limit of {} tokens", limits::EXPRESSION_TOKENS));
        }
        if let TokenTree::Group(group) = &token {
            if nesting == limits::NESTING {
                return refuse(format!("brackets nest deeper than the limit of {}", limits::NESTING));
            }
            check_group(group.stream(), nesting + 1, run, file)?;
        }
    }
    Ok(())
}

pub fn convert(span: proc_macro2::Span, file: u32) -> Span {
    let bytes = span.byte_range();
    Span { file, start: bytes.start as u32, end: bytes.end as u32 }
}

/// The first and the last token of an expression. `Spanned` would print all of it, at every level of the tree.
pub fn ends(expr: &syn::Expr) -> (proc_macro2::Span, proc_macro2::Span) {
    (end(expr, true), end(expr, false))
}

fn end(expr: &syn::Expr, first: bool) -> proc_macro2::Span {
    use syn::Expr::*;
    let braces = |block: &syn::Block| block.brace_token.span.join();
    match (expr, first) {
        (Binary(e), _) => end(if first { &e.left } else { &e.right }, first),
        (Assign(e), _) => end(if first { &e.left } else { &e.right }, first),
        (Call(e), true) => end(&e.func, first),
        (Call(e), false) => e.paren_token.span.join(),
        (MethodCall(e), true) => end(&e.receiver, first),
        (MethodCall(e), false) => e.paren_token.span.join(),
        (Index(e), true) => end(&e.expr, first),
        (Index(e), false) => e.bracket_token.span.join(),
        (Field(e), true) => end(&e.base, first),
        (Field(e), false) => e.member.span(),
        (Cast(e), true) => end(&e.expr, first),
        (Cast(e), false) => e.ty.span(),
        (Unary(e), true) => e.op.span(),
        (Unary(e), false) => end(&e.expr, first),
        (Group(e), _) => end(&e.expr, first),
        (Closure(e), true) => e.inputs_begin.span,
        (Closure(e), false) => e.inputs_end.span,
        (Reference(e), true) => e.and_token.span,
        (Reference(e), false) => end(&e.expr, first),
        (Paren(e), _) => e.paren_token.span.join(),
        (Array(e), _) => e.bracket_token.span.join(),
        (Tuple(e), _) => e.paren_token.span.join(),
        (Block(e), _) => braces(&e.block),
        (Lit(e), _) => e.lit.span(),
        // A construct with a body is known by its head.
        (If(e), true) => e.if_token.span,
        (If(e), false) => end(&e.cond, first),
        (While(e), true) => e.while_token.span,
        (While(e), false) => end(&e.cond, first),
        (ForLoop(e), true) => e.for_token.span,
        (ForLoop(e), false) => end(&e.expr, first),
        (Match(e), true) => e.match_token.span,
        (Match(e), false) => end(&e.expr, first),
        (Loop(e), _) => e.loop_token.span,
        _ => expr.span(),
    }
}

pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| name(&segment.ident)).collect()
}

/// The name of an item, a field or a method.
pub fn name(ident: &syn::Ident) -> String {
    let mut text = marked_name(ident);
    text.truncate(unmarked(&text).len());
    text
}

/// The name of a variable or a label, with the marks of the macros that wrote it.
pub fn marked_name(ident: &syn::Ident) -> String {
    // Not through `unraw`, which prints it twice: this is among the checker's commonest calls.
    let text = ident.to_string();
    text.strip_prefix("r#").map(Into::into).unwrap_or(text)
}

pub fn unmarked(name: &str) -> &str {
    name.split(MARK).next().unwrap_or(name)
}

pub fn mark(definition: u32, expansion: usize) -> String {
    format!("{MARK}{definition}_{expansion}")
}

/// The name as it was in the body of the last macro that marked it, and the number of that macro.
pub fn before_last_mark(name: &str) -> Option<(&str, u32)> {
    let (before, mark) = name.rsplit_once(MARK)?;
    Some((before, mark.split('_').next()?.parse().ok()?))
}

/// The marks of a string literal, for the names in it.
pub fn marks_of(literal: &syn::LitStr) -> String {
    literal.suffix().replace(&format!("_{MARK}"), &MARK.to_string())
}

/// Whether a word means something to the parser, and so cannot take a mark.
pub fn is_keyword(word: &str) -> bool {
    matches!(word, "_" | "as" | "async" | "await" | "break" | "const" | "continue" | "crate" | "dyn" | "else" | "enum")
        || matches!(word, "extern" | "false" | "fn" | "for" | "if" | "impl" | "in" | "let" | "loop" | "macro_rules")
        || matches!(word, "match" | "mod" | "move" | "mut" | "pub" | "ref" | "return" | "self" | "Self" | "static")
        || matches!(
            word,
            "struct" | "super" | "trait" | "true" | "type" | "union" | "unsafe" | "use" | "where" | "while"
        )
}

/// The attribute whose path ends in `wanted`.
pub fn attribute<'a>(attributes: &'a [syn::Attribute], wanted: &str) -> Option<&'a syn::Attribute> {
    attributes.iter().find(|attribute| attribute.path().segments.last().is_some_and(|last| name(&last.ident) == wanted))
}

/// The text of an attribute such as `#[path = "…"]`.
pub fn attribute_text(attributes: &[syn::Attribute], wanted: &str) -> Option<String> {
    let mut value = &attribute(attributes, wanted)?.meta.require_name_value().ok()?.value;
    while let syn::Expr::Group(group) = value {
        value = &group.expr;
    }
    if let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = value { Some(text.value()) } else { None }
}

/// The words inside every attribute such as `#[derive(…)]`.
pub fn attribute_words(attributes: &[syn::Attribute], wanted: &str) -> Vec<String> {
    let lists = attributes.iter().filter(|one| attribute(std::slice::from_ref(one), wanted).is_some());
    lists
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone())
        .filter_map(|token| if let TokenTree::Ident(word) = token { Some(name(&word)) } else { None })
        .collect()
}
