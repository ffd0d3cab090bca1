//! The standard macros that a kernel may use.

use super::expr::Checked;
use super::*;
use crate::front::unsupported;
use crate::site::Format;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

impl Checker<'_, '_> {
    pub(super) fn macro_call(&mut self, syntax: &syn::Macro, span: Span) -> Checked {
        let name = parse::segments(&syntax.path).pop().unwrap_or_default();
        let mut statements = Vec::new();
        let (last, ty) = match name.as_str() {
            "builtin" if self.in_library() => {
                return Ok((ExprKind::Builtin(syntax.tokens.to_string()), self.result.clone()));
            }
            _ if !self.in_library() && self.front.items.macros.contains(&name) => {
                return Err(unsupported(span, "a macro of your own", "write a function"));
            }
            "vec" => return self.new_vec(syntax, span),
            "matches" => return self.matches(syntax, span),
            "println" | "eprintln" | "print" | "eprint" => {
                let mut pieces = self.message(&self.macro_arguments(syntax)?, &mut statements)?;
                pieces.extend(name.ends_with("ln").then(|| Piece::Text("\n".into())));
                (ExprKind::Print(pieces), Ty::unit())
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let mut pieces = self.message(&self.macro_arguments(syntax)?, &mut statements)?;
                pieces.extend(pieces.is_empty().then(|| Piece::Text(format!("reached `{name}!`"))));
                self.flow = Flow::UNREACHABLE;
                (ExprKind::Assert(None, pieces), Kind::Never.into())
            }
            "assert" | "assert_eq" | "assert_ne" => (self.assertion(&name, syntax, &mut statements, span)?, Ty::unit()),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                // Checked, but as in a release build, never run.
                self.assertion(&name["debug_".len()..], syntax, &mut statements, span)?;
                return Ok((Expr::unit(span).kind, Ty::unit()));
            }
            _ => {
                let help =
                    "the macros are `assert!`, `assert_eq!`, `panic!`, `println!`, `matches!` and, in a graph, `vec!`";
                return Err(unsupported(span, &format!("`{name}!`"), help));
            }
        };
        Ok((ExprKind::Block(statements, Some(Expr::new(last, ty.clone(), span).into())), ty))
    }

    fn parse_macro<T>(&self, syntax: &syn::Macro, parser: impl FnOnce(ParseStream) -> syn::Result<T>) -> Result<T> {
        syntax.parse_body_with(parser).map_err(|error| {
            Diagnostic::new(Code::Syntax, self.span(&error.span()), error.to_string())
                .help("check the macro's arguments")
                .into()
        })
    }

    fn macro_arguments(&self, syntax: &syn::Macro) -> Result<Vec<syn::Expr>> {
        Ok(self.parse_macro(syntax, Punctuated::<_, syn::Token![,]>::parse_terminated)?.into_iter().collect())
    }

    fn new_vec(&mut self, syntax: &syn::Macro, span: Span) -> Checked {
        if self.role != Role::Graph {
            return Err(no_vec(span));
        }
        let parser = |input: ParseStream| Ok((input.parse()?, input.parse::<syn::Token![;]>()?, input.parse()?));
        let (value, _, length): (syn::Expr, _, syn::Expr) =
            self.parse_macro(syntax, parser).map_err(|_| no_vec(span))?;
        let value = self.expr(&value, None)?;
        let length = self.coerced(&length, &Type::Usize.into())?;
        let ty = value.ty.clone().wrapped(Kind::Vec);
        Ok((ExprKind::NewVec(value.into(), length.into()), ty))
    }

    fn matches(&mut self, syntax: &syn::Macro, span: Span) -> Checked {
        let (value, pattern, guard) = self.parse_macro(syntax, |input| {
            let (value, _): (syn::Expr, syn::Token![,]) = (input.parse()?, input.parse()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<syn::Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?;
            input.parse::<Option<syn::Token![,]>>()?;
            Ok((value, pattern, guard))
        })?;
        let value = self.expr(&value, None)?;
        let answer = |flag| Expr::new(ExprKind::Literal(Literal::Integer(flag)), Type::Bool, span);
        let yes = self.scoped(|checker| {
            let pattern = checker.pattern(&pattern, &value.ty, Some(&value))?;
            Ok::<_, Error>(Arm {
                pattern,
                guard: guard.map(|guard| checker.condition(&guard)).transpose()?,
                body: answer(1),
            })
        })?;
        let no = Arm { pattern: Pattern::new(PatternKind::Wild, value.ty.clone()), guard: None, body: answer(0) };
        Ok((ExprKind::Match(value.into(), vec![yes, no]), Type::Bool.into()))
    }

    fn assertion(
        &mut self,
        name: &str,
        syntax: &syn::Macro,
        statements: &mut Vec<Expr>,
        span: Span,
    ) -> Result<ExprKind> {
        let args = self.macro_arguments(syntax)?;
        let (condition, mut pieces, message) = match (name, &args[..]) {
            ("assert", [condition, message @ ..]) => {
                let text = (!self.in_library()).then(|| syn::spanned::Spanned::span(condition).source_text()).flatten();
                let text =
                    text.filter(|_| message.is_empty()).map(|text| Piece::Text(format!("assertion failed: {text}")));
                (self.coerced(condition, &Type::Bool.into())?, text.into_iter().collect(), message)
            }
            ("assert_eq" | "assert_ne", [left, right, message @ ..]) => {
                let left = self.captured(left, statements)?;
                let right = self.captured(right, statements)?;
                let (comparison, sign) =
                    if name == "assert_eq" { (Comparison::Eq, "==") } else { (Comparison::Ne, "!=") };
                let kind = self.comparison(comparison, self.local(left, span), self.local(right, span))?;
                let pieces = vec![
                    Piece::Text(format!("assertion `left {sign} right` failed, with left = ")),
                    Piece::Value(left, Format::DEBUG),
                    Piece::Text(" and right = ".into()),
                    Piece::Value(right, Format::DEBUG),
                    Piece::Text(if message.is_empty() { "" } else { ": " }.into()),
                ];
                (Expr::new(kind, Type::Bool, span), pieces, message)
            }
            _ => {
                return Err(Diagnostic::new(Code::Arguments, span, "too few arguments")
                    .help("say what must hold")
                    .into());
            }
        };
        if message.len() <= 1 {
            pieces.extend(self.message(message, statements)?);
            return Ok(ExprKind::Assert(Some(condition.into()), pieces));
        }
        // The message's arguments are evaluated only on failure.
        let mut evaluation = Vec::new();
        pieces.extend(self.message(message, &mut evaluation)?);
        let failure = Expr::new(ExprKind::Assert(None, pieces), Kind::Never, span);
        let failure = Expr::new(ExprKind::Block(evaluation, Some(failure.into())), Kind::Never, span);
        Ok(ExprKind::If(condition.into(), Expr::unit(span).into(), failure.into()))
    }

    fn captured(&mut self, syntax: &syn::Expr, statements: &mut Vec<Expr>) -> Result<LocalId> {
        let value = self.expr(syntax, None)?;
        let (local, statement) = self.temporary(value);
        statements.push(statement);
        Ok(local)
    }

    /// A format string and its arguments.
    fn message(&mut self, args: &[syn::Expr], statements: &mut Vec<Expr>) -> Result<Vec<Piece>> {
        let Some((template, args)) = args.split_first() else { return Ok(Vec::new()) };
        let span = self.expr_span(template);
        let bad = |message: String| {
            let help = "write a literal with `{}`, `{name}`, `{:?}` or `{:8.3}`, and one argument for each `{}`";
            Error::from(Diagnostic::new(Code::Arguments, span, message).help(help))
        };
        let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(literal), .. }) = template else {
            return Err(bad("the format must be a string literal".into()));
        };
        let mut values = Vec::new();
        for arg in args {
            values.push(match arg {
                syn::Expr::Assign(named) if let syn::Expr::Path(name) = &*named.left => {
                    (parse::segments(&name.path).concat(), self.captured(&named.right, statements)?, false)
                }
                _ => (String::new(), self.captured(arg, statements)?, false),
            });
        }
        let template = literal.value();
        let mut pieces = Vec::new();
        let mut next = 0..;
        let mut rest = template.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            let doubled = rest[brace..].starts_with("{{") || rest[brace..].starts_with("}}");
            pieces.push(Piece::Text(rest[..brace + usize::from(doubled)].into()));
            if doubled {
                rest = &rest[brace + 2..];
                continue;
            }
            let hole = rest[brace..].strip_prefix('{').and_then(|hole| hole.split_once('}'));
            let (hole, after) = hole.ok_or_else(|| bad("this format has an unmatched brace".into()))?;
            let (name, spec) = hole.split_once(':').unwrap_or((hole, ""));
            let format = Format::parse(spec).ok_or_else(|| bad(format!("a kernel cannot format with `{{{hole}}}`")))?;
            let position = if name.is_empty() { next.next() } else { name.parse().ok() };
            let local = match position.or_else(|| values.iter().position(|value| value.0 == name)) {
                Some(position) => {
                    let value = values.get_mut(position).ok_or_else(|| bad("this format lacks an argument".into()))?;
                    value.2 = true;
                    value.1
                }
                None => {
                    let mut ident = syn::parse::Parser::parse_str(<syn::Ident as syn::ext::IdentExt>::parse_any, name)
                        .map_err(|_| bad(format!("`{name}` is not a name")))?;
                    ident.set_span(literal.span());
                    let path = syn::ExprPath { attrs: Vec::new(), qself: None, path: ident.into() };
                    self.captured(&syn::Expr::Path(path), statements)?
                }
            };
            pieces.push(Piece::Value(local, format));
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        if values.iter().any(|value| !value.2) {
            return Err(bad("this format does not use every argument".into()));
        }
        Ok(pieces)
    }
}

pub(super) fn no_vec(span: Span) -> Error {
    let help = "use an array such as `[0.0; 64]`, or have a `#[graph]` make `vec![value; length]` and pass it in";
    unsupported(span, "a `Vec` here", help)
}
