//! Blocks, branches, loops and jumps.

use super::expr::Checked;
use super::*;
use crate::front::unsupported;
use syn::visit::Visit;

/// A loop or a labelled block around the code being checked.
pub(super) struct Enclosing {
    label: Option<String>,
    on_break: TargetId,
    on_continue: Option<TargetId>,
    /// What `break` must carry, where it may carry anything.
    result: Option<Ty>,
    /// The state at every `break` so far.
    after: Flow,
}

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, syntax: &syn::Block, expected: Option<&Ty>) -> Result<Expr> {
        self.scoped(|checker| {
            checker.context.scope = checker.front.items.block_scope(syntax).unwrap_or(checker.context.scope);
            let mut statements = Vec::new();
            let mut tail = None;
            for (position, statement) in syntax.stmts.iter().enumerate() {
                let is_last = position + 1 == syntax.stmts.len();
                match statement {
                    syn::Stmt::Expr(expr, None) if is_last => tail = Some(checker.expr(expr, expected)?),
                    _ => match checker.statement(statement) {
                        Ok(checked) => statements.push(checked),
                        Err(error) => drop(checker.fail(error)),
                    },
                }
            }
            let closing = checker.span(&syntax.brace_token.span.close());
            let (ty, span) = match &tail {
                Some(tail) => (tail.ty.clone(), tail.span),
                // A statement that failed may have been a `return`.
                None if checker.flow.unreachable || checker.failed => (Kind::Never.into(), closing),
                None => (Ty::unit(), closing),
            };
            Ok(Expr { kind: ExprKind::Block(statements, tail.map(Box::new)), ty, span })
        })
    }

    fn statement(&mut self, syntax: &syn::Stmt) -> Result<Expr> {
        match syntax {
            syn::Stmt::Item(_) => Ok(Expr::unit(Span::default())),
            syn::Stmt::Expr(expr, None) => self.coerced(expr, &Ty::unit()),
            syn::Stmt::Expr(expr, Some(_)) => self.expr(expr, None),
            syn::Stmt::Macro(call) => {
                let span = self.span(&call.mac);
                self.macro_call(&call.mac, span).map(|(kind, ty)| Expr { kind, ty, span })
            }
            syn::Stmt::Local(local) => self.declaration(local).inspect_err(|_| {
                let mut names = Names(Vec::new());
                names.visit_pat(&local.pat);
                names.0.iter().for_each(|name| self.declare(name, None));
            }),
        }
    }

    fn declaration(&mut self, syntax: &syn::Local) -> Result<Expr> {
        let (pattern, annotation) = match &syntax.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.ty(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let value = syntax.init.as_ref().map(|init| match &annotation {
            Some(ty) => self.coerced(&init.expr, ty),
            None => self.expr(&init.expr, None),
        });
        let value = value.transpose()?;
        let found = value.as_ref().map(|value| value.ty.clone());
        let ty = annotation.or(found).unwrap_or_else(|| self.fresh());
        let (pattern, otherwise) = match syntax.init.as_ref().and_then(|init| init.diverge.as_ref()) {
            Some((_, otherwise)) => {
                let matched = self.flow.clone();
                let otherwise = self.coerced(otherwise, &Kind::Never.into())?;
                self.flow = matched;
                (self.pattern(pattern, &ty, value.as_ref())?, Some(otherwise.into()))
            }
            None => (self.irrefutable(pattern, &ty, value.as_ref())?, None),
        };
        if value.is_none() {
            self.flow.unset.extend(pattern.locals());
            self.deferred.extend(pattern.locals());
        }
        let kind = ExprKind::Let { pattern, value: value.map(Box::new), otherwise };
        Ok(Expr::new(kind, Ty::unit(), self.span(&syntax.pat)))
    }

    /// Makes one more branch agree with those before it; `joined` is their type, unless all of them jump away.
    fn join(&mut self, joined: &mut Option<Ty>, expected: Option<&Ty>, branch: Expr) -> Result<Expr> {
        if branch.ty.kind == Kind::Never {
            return Ok(branch);
        }
        let is_borrowed = |ty: &&Ty| matches!(ty.kind, Kind::Ref { .. }) && matches!(branch.ty.kind, Kind::Ref { .. });
        let ty = joined.get_or_insert_with(|| expected.filter(is_borrowed).unwrap_or(&branch.ty).clone()).clone();
        self.coerce(branch, &ty)
    }

    pub(super) fn branch(&mut self, syntax: &syn::ExprIf, expected: Option<&Ty>, span: Span) -> Checked {
        let mut joined = syntax.else_branch.is_none().then(Ty::unit);
        let (condition, skipped, then) = self.scoped(|checker| {
            let condition = checker.condition(&syntax.cond)?;
            let skipped = checker.flow.clone();
            let then = checker.block(&syntax.then_branch, expected)?;
            Ok::<_, Error>((condition, skipped, checker.join(&mut joined, expected, then)?))
        })?;
        let taken = std::mem::replace(&mut self.flow, skipped);
        let otherwise = match &syntax.else_branch {
            Some((_, otherwise)) => self.expr(otherwise, expected.or(joined.as_ref()))?,
            None => Expr::unit(span),
        };
        let otherwise = self.join(&mut joined, expected, otherwise)?;
        self.flow.merge(taken);
        Ok((conditional_expr(condition, then, otherwise), joined.unwrap_or(Kind::Never.into())))
    }

    /// A condition, in which `let` may stand between `&&`s.
    pub(super) fn condition(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        let kind = match syntax {
            syn::Expr::Let(test) => {
                let value = self.expr(&test.expr, None)?;
                ExprKind::Matches(self.pattern(&test.pat, &value.ty, Some(&value))?, value.into())
            }
            syn::Expr::Binary(both) if matches!(both.op, syn::BinOp::And(_)) => {
                let left = self.condition(&both.left)?;
                let skipped = self.flow.clone();
                let right = self.condition(&both.right)?;
                self.flow.merge(skipped);
                ExprKind::And(left.into(), right.into())
            }
            _ => return self.coerced(syntax, &Type::Bool.into()),
        };
        Ok(Expr::new(kind, Type::Bool, self.expr_span(syntax)))
    }

    pub(super) fn choice(&mut self, syntax: &syn::ExprMatch, expected: Option<&Ty>, span: Span) -> Checked {
        let value = self.expr(&syntax.expr, None)?;
        let before = self.flow.clone();
        let mut after = Flow::UNREACHABLE;
        let mut arms = Vec::new();
        let mut joined = None;
        for arm in &syntax.arms {
            self.flow = before.clone();
            arms.push(self.scoped(|checker| {
                let (pattern, guard) = checker.guarded_pattern(&arm.pat, &value)?;
                let body = checker.expr(&arm.body, expected.or(joined.as_ref()))?;
                Ok::<_, Error>(Arm { pattern, guard, body: checker.join(&mut joined, expected, body)? })
            })?);
            after.merge(self.flow.clone());
        }
        self.flow = after;
        let certain = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| exhaustive::Coverage::of(&arm.pattern));
        self.require(span, Obligation::Covers(value.ty.clone(), certain.collect()));
        Ok((ExprKind::Match(value.into(), arms), joined.unwrap_or(Kind::Never.into())))
    }

    pub(super) fn guarded_pattern(&mut self, syntax: &syn::Pat, value: &Expr) -> Result<(Pattern, Option<Expr>)> {
        match syntax {
            syn::Pat::Guard(guarded) => {
                Ok((self.pattern(&guarded.pat, &value.ty, Some(value))?, Some(self.condition(&guarded.guard)?)))
            }
            _ => Ok((self.pattern(syntax, &value.ty, Some(value))?, None)),
        }
    }

    fn enclose<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        result: Option<Ty>,
        check: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Enclosing)> {
        let on_break = self.targeted.len();
        self.targeted.extend([false; 2]);
        let label = label.map(|label| label.name.to_string());
        let on_continue = is_loop.then_some(on_break + 1);
        self.enclosing.push(Enclosing { label, on_break, on_continue, result, after: Flow::UNREACHABLE });
        let checked = self.scoped(check);
        let enclosing = self.enclosing.pop().expect("pushed above");
        Ok((checked?, enclosing))
    }

    pub(super) fn labelled_block(&mut self, syntax: &syn::ExprBlock, expected: Option<&Ty>) -> Checked {
        let ty = self.fresh();
        let (body, enclosing) = self.enclose(syntax.label.as_ref(), false, Some(ty.clone()), |checker| {
            let body = checker.block(&syntax.block, expected)?;
            checker.coerce(body, &ty)
        })?;
        self.flow.merge(enclosing.after);
        Ok((
            ExprKind::Labelled(enclosing.on_break, body.into()),
            if self.flow.unreachable { Kind::Never.into() } else { ty },
        ))
    }

    fn loop_body(&mut self, syntax: &syn::Block) -> Result<Expr> {
        let body = self.block(syntax, Some(&Ty::unit()))?;
        self.coerce(body, &Ty::unit())
    }

    fn looping(&mut self, head: Head, body: Expr, enclosing: Enclosing, skipped: Flow) -> ExprKind {
        let set = std::mem::replace(&mut self.flow, skipped).set;
        self.flow.merge(Flow { set, ..Flow::UNREACHABLE });
        self.flow.merge(enclosing.after);
        let on_break = enclosing.on_break;
        let on_continue = enclosing.on_break + 1;
        ExprKind::Loop(Loop { head, body: body.into(), on_break, on_continue })
    }

    pub(super) fn forever(&mut self, syntax: &syn::ExprLoop) -> Checked {
        let ty = self.fresh();
        let (body, enclosing) =
            self.enclose(syntax.label.as_ref(), true, Some(ty.clone()), |checker| checker.loop_body(&syntax.body))?;
        let ty = if self.targeted[enclosing.on_break] { ty } else { Kind::Never.into() };
        Ok((self.looping(Head::Forever, body, enclosing, Flow::UNREACHABLE), ty))
    }

    pub(super) fn while_loop(&mut self, syntax: &syn::ExprWhile, span: Span) -> Checked {
        let ((condition, skipped, body), enclosing) = self.enclose(syntax.label.as_ref(), true, None, |checker| {
            Ok((checker.condition(&syntax.cond)?, checker.flow.clone(), checker.loop_body(&syntax.body)?))
        })?;
        if !binds(&condition) {
            return Ok((self.looping(Head::While(condition.into()), body, enclosing, skipped), Ty::unit()));
        }
        self.targeted[enclosing.on_break] = true;
        let stop = Expr::new(ExprKind::Jump(enclosing.on_break, None), Kind::Never, span);
        let body = Expr::new(conditional_expr(condition, body, stop), Ty::unit(), span);
        Ok((self.looping(Head::Forever, body, enclosing, skipped), Ty::unit()))
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Checked {
        let items = self.expr(&syntax.expr, None)?;
        let items = self.iterator(items)?;
        if self.role == Role::Constant {
            return Err(unsupported(items.span, "`for` in a constant", "use `while`, as Rust requires"));
        }
        let item = self.inference.shallow(&items.ty).inner().clone();
        let skipped = self.flow.clone();
        let ((pattern, body), enclosing) = self.enclose(syntax.label.as_ref(), true, None, |checker| {
            Ok((checker.irrefutable(&syntax.pat, &item, None)?, checker.loop_body(&syntax.body)?))
        })?;
        Ok((self.looping(Head::For(pattern, items.into()), body, enclosing, skipped), Ty::unit()))
    }

    pub(super) fn leave(
        &mut self,
        label: Option<&syn::Lifetime>,
        continues: bool,
        value: Option<&syn::Expr>,
        span: Span,
    ) -> Checked {
        let label = label.map(ToString::to_string);
        let misplaced = |message: &str, help: &str| Diagnostic::new(Code::Misplaced, span, message).help(help);
        let position = (self.enclosing.iter().rposition(|enclosing| label.is_none() || enclosing.label == label))
            .filter(|found| self.enclosing[*found].on_continue.is_some() || (label.is_some() && !continues))
            .ok_or_else(|| misplaced("there is no such loop around this", "use `return` to leave a function"))?;
        let value = match (value, self.enclosing[position].result.clone()) {
            (Some(value), Some(ty)) => Some(self.coerced(value, &ty)?.into()),
            (Some(_), None) => {
                return Err(misplaced("only `loop` can break with a value", "assign to a variable").into());
            }
            (None, Some(ty)) if !continues => self.unify(span, &ty, &Ty::unit()).map(|()| None)?,
            (None, _) => None,
        };
        let enclosing = &mut self.enclosing[position];
        if !continues {
            enclosing.after.merge(self.flow.clone());
        }
        let target = enclosing.on_break + usize::from(continues);
        self.targeted[target] = true;
        Ok((ExprKind::Jump(target, value), Kind::Never.into()))
    }

    pub(super) fn early_return(&mut self, value: Option<&syn::Expr>, span: Span) -> Checked {
        let value = match value {
            Some(value) => self.expr(value, Some(&self.result.clone()))?,
            None => Expr::unit(span),
        };
        Ok((self.returning(value)?, Kind::Never.into()))
    }

    fn returning(&mut self, value: Expr) -> Result<ExprKind> {
        self.targeted[RETURN] = true;
        Ok(ExprKind::Jump(RETURN, Some(self.coerce(value, &self.result.clone())?.into())))
    }

    pub(super) fn question_mark(&mut self, syntax: &syn::Expr, span: Span) -> Checked {
        let payload = self.fresh();
        let option = self.coerced(syntax, &payload.clone().wrapped(Kind::Option))?;
        let none = Expr::new(ExprKind::Zero, self.fresh().wrapped(Kind::Option), span);
        let leave = Expr::new(self.returning(none)?, Kind::Never, span);
        let (option, statement) = self.temporary(option);
        let part = |position, ty: Ty| Expr::new(ExprKind::Field(self.local(option, span).into(), position), ty, span);
        let kind = conditional_expr(part(0, Type::Bool.into()), Expr::unit(span), leave);
        let statements = vec![statement, Expr::new(kind, Ty::unit(), span)];
        Ok((ExprKind::Block(statements, Some(part(1, payload.clone()).into())), payload))
    }
}

fn binds(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::And(left, right) => binds(left) || binds(right),
        kind => matches!(kind, ExprKind::Matches(..)),
    }
}

fn conditional_expr(condition: Expr, then: Expr, otherwise: Expr) -> ExprKind {
    if !binds(&condition) {
        return ExprKind::If(condition.into(), then.into(), otherwise.into());
    }
    let arm = |guard, body| Arm { pattern: Pattern::new(PatternKind::Wild, Ty::unit()), guard, body };
    ExprKind::Match(Expr::unit(condition.span).into(), vec![arm(Some(condition), then), arm(None, otherwise)])
}

/// The names in a pattern.
struct Names(Vec<String>);

impl Visit<'_> for Names {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.0.push(parse::name(&pattern.ident));
        syn::visit::visit_pat_ident(self, pattern);
    }
}
