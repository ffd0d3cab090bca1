//! The standard macros that a kernel may use.

use super::*;
use crate::site::Format;

struct FormatArgument {
    /// Empty unless it is written `name = value`.
    name: String,
    local: LocalId,
    is_used: bool,
}

impl Checker<'_> {
    pub(super) fn macro_call(&mut self, name: &str, syntax: &syn::ExprCall, span: Span) -> Checked {
        let args: Vec<_> = syntax.args.iter().collect();
        let mut statements = Vec::new();
        let (last, ty) = match name {
            "builtin" => return self.builtin(&args),
            "vec" => return self.new_vec(args[0], span),
            "println" | "eprintln" | "print" | "eprint" => {
                let mut pieces = self.message(&args, &mut statements)?;
                pieces.extend(name.ends_with("ln").then(|| Piece::Text("\n".into())));
                (ExprKind::Print(pieces), Ty::unit())
            }
            "assert" | "assert_eq" | "assert_ne" => (self.assertion(name, &args, &mut statements, span)?, Ty::unit()),
            _ if let Some(name) = name.strip_prefix("debug_") => {
                // Checked, but as in a release build, never run.
                self.assertion(name, &args, &mut statements, span)?;
                return Ok((Expr::unit(span).kind, Ty::unit()));
            }
            _ => {
                let mut pieces = self.message(&args, &mut statements)?;
                pieces.extend(pieces.is_empty().then(|| Piece::Text(format!("reached `{name}!`"))));
                self.flow = Flow::UNREACHABLE;
                (ExprKind::Assert(None, pieces), Kind::Never.into())
            }
        };
        Ok((ExprKind::Block(statements, Some(Expr::new(last, ty.clone(), span).into())), ty))
    }

    /// It gives whatever the function around it returns.
    fn builtin(&mut self, args: &[&syn::Expr]) -> Checked {
        let name = if let syn::Expr::Path(name) = bare(args[0]) {
            parse::segments(&name.path).concat()
        } else {
            String::new()
        };
        let builtin = Builtin::from_name(&name).unwrap_or_else(|| panic!("there is no builtin `{name}`"));
        let operands = args[1..].iter().map(|arg| self.expr(arg, None)).collect::<Result<_>>()?;
        Ok((ExprKind::Builtin(builtin, operands), self.routine.result.clone()))
    }

    fn new_vec(&mut self, items: &syn::Expr, span: Span) -> Checked {
        let (syn::Expr::Repeat(items), Role::Graph) = (items, self.routine.role) else {
            let help =
                "use an array such as `[0.0; 64]`, or have a `#[graph]` make `vec![value; length]` and pass it in";
            return Err(unsupported(span, "a `Vec` here", help));
        };
        let value = self.expr(&items.expr, None)?;
        let length = self.coerced(&items.len, &Scalar::Usize.into())?;
        // Its elements are copies, so `clone` must be no more than that.
        self.require(span, self.bound(Known::Copy, [value.ty.clone()]))?;
        let ty = value.ty.clone().wrapped(Kind::Vec);
        Ok((ExprKind::NewVec(value.into(), length.into()), ty))
    }

    fn assertion(
        &mut self,
        name: &str,
        args: &[&syn::Expr],
        statements: &mut Vec<Expr>,
        span: Span,
    ) -> Result<ExprKind> {
        let (condition, mut pieces, message) = match (name, args) {
            ("assert", [condition, message @ ..]) => {
                let text = (!self.in_library()).then(|| syn::spanned::Spanned::span(condition).source_text()).flatten();
                let text =
                    text.filter(|_| message.is_empty()).map(|text| Piece::Text(format!("assertion failed: {text}")));
                (self.coerced(condition, &Scalar::Bool.into())?, text.into_iter().collect(), message)
            }
            ("assert_eq" | "assert_ne", [left, right, message @ ..]) => {
                let left = self.captured(left, statements)?;
                let right = self.captured(right, statements)?;
                let (comparison, sign) =
                    if name == "assert_eq" { (Comparison::Eq, "==") } else { (Comparison::Ne, "!=") };
                let [first, second] = [left, right].map(|local| self.local(local, span));
                let kind = self.comparison(comparison, first, second, span)?;
                let pieces = vec![
                    Piece::Text(format!("assertion `left {sign} right` failed, with left = ")),
                    Piece::Value(left, Format::DEBUG),
                    Piece::Text(" and right = ".into()),
                    Piece::Value(right, Format::DEBUG),
                    Piece::Text(if message.is_empty() { "" } else { ": " }.into()),
                ];
                (Expr::new(kind, Scalar::Bool, span), pieces, message)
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
        let mut value = self.expr(syntax, None)?;
        if self.settled(&value.ty)?.is_unsized() {
            value = self.borrow(value, false)?;
        }
        let (local, statement) = self.temporary(value);
        statements.push(statement);
        Ok(local)
    }

    /// A format string and its arguments.
    fn message(&mut self, args: &[&syn::Expr], statements: &mut Vec<Expr>) -> Result<Vec<Piece>> {
        let Some((template, args)) = args.split_first() else { return Ok(Vec::new()) };
        let span = self.expr_span(template);
        let bad = |message: String| {
            let help = "write a literal with `{}`, `{name}`, `{:?}` or `{:8.3}`, and one argument for each `{}`";
            Error::from(Diagnostic::new(Code::Arguments, span, message).help(help))
        };
        let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(literal), .. }) = bare(template) else {
            return Err(bad("the format must be a string literal".into()));
        };
        let mut values = Vec::new();
        for arg in args {
            let (name, value) = match arg {
                syn::Expr::Assign(named) if let syn::Expr::Path(name) = &*named.left => {
                    (parse::segments(&name.path).concat(), &*named.right)
                }
                _ => (String::new(), *arg),
            };
            values.push(FormatArgument { name, local: self.captured(value, statements)?, is_used: false });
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
            let local = match position.or_else(|| values.iter().position(|value| value.name == name)) {
                Some(position) => {
                    let value = values.get_mut(position).ok_or_else(|| bad("this format lacks an argument".into()))?;
                    value.is_used = true;
                    value.local
                }
                None => {
                    let marked =
                        name.to_owned() + &if name == "self" { String::new() } else { parse::marks_of(literal) };
                    let mut ident =
                        syn::parse::Parser::parse_str(<syn::Ident as syn::ext::IdentExt>::parse_any, &marked)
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
        if values.iter().any(|value| !value.is_used) {
            return Err(bad("this format does not use every argument".into()));
        }
        Ok(pieces)
    }
}
