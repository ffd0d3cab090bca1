//! Blocks, branches, loops and jumps.

use super::*;
use syn::visit_mut::VisitMut;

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

impl Checker<'_> {
    pub(super) fn block(&mut self, syntax: &syn::Block, expected: Option<&Ty>) -> Result<Expr> {
        self.scoped(|checker| {
            let mut statements = Vec::new();
            let mut tail = None;
            for (position, statement) in syntax.stmts.iter().enumerate() {
                let is_last = position + 1 == syntax.stmts.len();
                match statement {
                    syn::Stmt::Expr(expr, None) if is_last => tail = Some(checker.expr(expr, expected)?),
                    syn::Stmt::Item(item) => match landmark(item) {
                        Some(Landmark::Scope(scope)) => {
                            checker.context.scope = scope;
                            checker.front.items.require_imports(scope)?;
                        }
                        Some(Landmark::Macro(id)) => checker.names.define_macro(id),
                        None => {}
                    },
                    _ => match checker.statement(statement).and_then(|checked| checker.settle().map(|()| checked)) {
                        Ok(checked) => statements.push(checked),
                        Err(error) => checker.fail(error),
                    },
                }
            }
            let closing = checker.span(&syntax.brace_token.span.close());
            let (ty, span) = match &tail {
                Some(tail) => (tail.ty.clone(), tail.span),
                // A statement that failed may have been a `return`.
                None if checker.flow.unreachable || checker.errors.is_some() => (Kind::Never.into(), closing),
                None => (Ty::unit(), closing),
            };
            Ok(Expr { kind: ExprKind::Block(statements, tail.map(Box::new)), ty, span })
        })
    }

    fn statement(&mut self, syntax: &syn::Stmt) -> Result<Expr> {
        match syntax {
            syn::Stmt::Item(_) | syn::Stmt::Macro(_) => unreachable!("items and macros have been taken out"),
            syn::Stmt::Expr(expr, None) => self.coerced(expr, &Ty::unit()),
            syn::Stmt::Expr(expr, Some(_)) => self.expr(expr, None),
            syn::Stmt::Local(local) => self.declaration(local).inspect_err(|_| {
                let mut names = Names(Vec::new());
                names.visit_pat_mut(&mut local.pat.clone());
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
        let mut value = value.transpose()?;
        let found = value.as_ref().map(|value| value.ty.clone());
        let ty = annotation.or(found).unwrap_or_else(|| self.fresh());
        let (pattern, otherwise) = match syntax.init.as_ref().and_then(|init| init.diverge.as_ref()) {
            Some((_, otherwise)) => {
                let matched = self.flow.clone();
                let otherwise = self.coerced(otherwise, &Kind::Never.into())?;
                self.flow = matched;
                (self.pattern(pattern, &ty, value.as_mut())?, Some(otherwise.into()))
            }
            None => (self.irrefutable(pattern, &ty, value.as_mut())?, None),
        };
        if value.is_none() {
            self.flow.unset.extend(pattern.locals());
            self.late.extend(pattern.locals());
        }
        let kind = ExprKind::Let { pattern, value: value.map(Box::new), otherwise };
        Ok(Expr::new(kind, Ty::unit(), self.span(&syntax.pat)))
    }

    pub(super) fn branch(&mut self, syntax: &syn::ExprIf, expected: Option<&Ty>, span: Span) -> Checked {
        let (condition, skipped, mut then) = self.scoped(|checker| {
            Ok::<_, Error>((
                checker.condition(&syntax.cond)?,
                checker.flow.clone(),
                checker.block(&syntax.then_branch, expected)?,
            ))
        })?;
        let taken = std::mem::replace(&mut self.flow, skipped);
        let (otherwise, ty) = match &syntax.else_branch {
            Some((_, otherwise)) => {
                let mut otherwise = self.expr(otherwise, expected)?;
                let ty = self.unite(vec![&mut then, &mut otherwise], expected)?;
                (otherwise, ty)
            }
            None => {
                then = self.coerce(then, &Ty::unit())?;
                (Expr::unit(span), Ty::unit())
            }
        };
        self.flow.merge(taken);
        Ok((conditional_expr(condition, then, otherwise), ty))
    }

    /// A condition, in which `let` may stand between `&&`s.
    pub(super) fn condition(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        let kind = match syntax {
            syn::Expr::Let(test) => {
                let mut value = self.expr(&test.expr, None)?;
                ExprKind::Matches(self.pattern(&test.pat, &value.ty.clone(), Some(&mut value))?, value.into())
            }
            syn::Expr::Binary(both) if matches!(both.op, syn::BinOp::And(_)) => {
                let left = self.condition(&both.left)?;
                let skipped = self.flow.clone();
                let right = self.condition(&both.right)?;
                self.flow.merge(skipped);
                ExprKind::And(left.into(), right.into())
            }
            _ => return self.coerced(syntax, &Scalar::Bool.into()),
        };
        Ok(Expr::new(kind, Scalar::Bool, self.expr_span(syntax)))
    }

    pub(super) fn choice(&mut self, syntax: &syn::ExprMatch, expected: Option<&Ty>, span: Span) -> Checked {
        let mut value = self.expr(&syntax.expr, None)?;
        let subject = value.ty.clone();
        let before = self.flow.clone();
        let mut after = Flow::UNREACHABLE;
        let mut arms = Vec::new();
        for arm in &syntax.arms {
            self.flow = before.clone();
            arms.push(self.scoped(|checker| {
                let (pattern, guard) = match &arm.pat {
                    syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
                    pattern => (pattern, None),
                };
                let pattern = checker.pattern(pattern, &subject, Some(&mut value))?;
                let guard = guard.map(|guard| checker.condition(guard)).transpose()?;
                Ok::<_, Error>(Arm { pattern, guard, body: checker.expr(&arm.body, expected)? })
            })?);
            after.merge(self.flow.clone());
        }
        self.flow = after;
        let ty = self.unite(arms.iter_mut().map(|arm| &mut arm.body).collect(), expected)?;
        let certain = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| exhaustive::Coverage::of(&arm.pattern));
        self.defer(span, Deferred::Covers(subject, certain.collect()));
        Ok((ExprKind::Match(value.into(), arms), ty))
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
        self.routine.enclosing.push(Enclosing { label, on_break, on_continue, result, after: Flow::UNREACHABLE });
        let checked = self.scoped(check);
        let enclosing = self.routine.enclosing.pop().expect("pushed above");
        Ok((checked?, enclosing))
    }

    pub(super) fn labelled_block(&mut self, syntax: &syn::ExprBlock, expected: Option<&Ty>) -> Checked {
        let ty = expected.cloned().unwrap_or_else(|| self.fresh());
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
        ExprKind::Loop(Loop { head, body, on_break, on_continue }.into())
    }

    pub(super) fn forever(&mut self, syntax: &syn::ExprLoop, expected: Option<&Ty>) -> Checked {
        let ty = expected.cloned().unwrap_or_else(|| self.fresh());
        let (body, enclosing) =
            self.enclose(syntax.label.as_ref(), true, Some(ty.clone()), |checker| checker.loop_body(&syntax.body))?;
        let ty = if self.targeted[enclosing.on_break] { ty } else { Kind::Never.into() };
        Ok((self.looping(Head::Forever, body, enclosing, Flow::UNREACHABLE), ty))
    }

    pub(super) fn while_loop(&mut self, syntax: &syn::ExprWhile, span: Span) -> Checked {
        let mut skipped = Flow::default();
        let ([condition, body], enclosing) = self.enclose(syntax.label.as_ref(), true, None, |checker| {
            let condition = checker.condition(&syntax.cond)?;
            skipped = checker.flow.clone();
            Ok([condition, checker.loop_body(&syntax.body)?])
        })?;
        if !binds(&condition) {
            return Ok((self.looping(Head::While(condition), body, enclosing, skipped), Ty::unit()));
        }
        self.targeted[enclosing.on_break] = true;
        let stop = Expr::new(ExprKind::Jump(enclosing.on_break, None), Kind::Never, span);
        let body = Expr::new(conditional_expr(condition, body, stop), Ty::unit(), span);
        Ok((self.looping(Head::Forever, body, enclosing, skipped), Ty::unit()))
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Checked {
        let items = self.expr(&syntax.expr, None)?;
        let source = [items.ty.clone()];
        let item = self.output_of(Known::IntoIterator, &source, items.span)?;
        let items = self.call_known(Known::IntoIterator, &source, items)?;
        if self.routine.role == Role::Constant {
            return Err(unsupported(items.span, "`for` in a constant", "use `while`, as Rust requires"));
        }
        let skipped = self.flow.clone();
        self.scoped(|checker| {
            let pattern = checker.irrefutable(&syntax.pat, &item, None)?;
            let (body, enclosing) =
                checker.enclose(syntax.label.as_ref(), true, None, |checker| checker.loop_body(&syntax.body))?;
            Ok((checker.looping(Head::For(pattern, items), body, enclosing, skipped), Ty::unit()))
        })
    }

    pub(super) fn leave(
        &mut self,
        label: Option<&syn::Lifetime>,
        continues: bool,
        value: Option<&syn::Expr>,
        span: Span,
    ) -> Checked {
        let mut label = label.map(ToString::to_string);
        // A label that a macro wrote may be one of those around the macro's definition.
        while let Some((outer, _)) = label.as_deref().and_then(parse::before_last_mark)
            && self.routine.enclosing.iter().all(|enclosing| enclosing.label != label)
        {
            label = Some(outer.into());
        }
        let misplaced = |message: &str, help: &str| Diagnostic::new(Code::Misplaced, span, message).help(help);
        let position =
            (self.routine.enclosing.iter().rposition(|enclosing| label.is_none() || enclosing.label == label))
                .filter(|found| self.routine.enclosing[*found].on_continue.is_some() || (label.is_some() && !continues))
                .ok_or_else(|| misplaced("there is no such loop around this", "use `return` to leave a function"))?;
        let value = match (value, self.routine.enclosing[position].result.clone()) {
            (Some(value), Some(ty)) => Some(self.coerced(value, &ty)?.into()),
            (Some(_), None) => {
                return Err(misplaced("only `loop` can break with a value", "assign to a variable").into());
            }
            (None, Some(ty)) if !continues => self.unify(span, &ty, &Ty::unit()).map(|()| None)?,
            (None, _) => None,
        };
        let enclosing = &mut self.routine.enclosing[position];
        if !continues {
            enclosing.after.merge(self.flow.clone());
        }
        let target = enclosing.on_break + usize::from(continues);
        self.targeted[target] = true;
        Ok((ExprKind::Jump(target, value), Kind::Never.into()))
    }

    pub(super) fn early_return(&mut self, value: Option<&syn::Expr>, span: Span) -> Checked {
        let value = match value {
            Some(value) => self.expr(value, Some(&self.routine.result.clone()))?,
            None => Expr::unit(span),
        };
        Ok((self.returning(value)?, Kind::Never.into()))
    }

    fn returning(&mut self, value: Expr) -> Result<ExprKind> {
        self.targeted[self.routine.on_return] = true;
        Ok(ExprKind::Jump(self.routine.on_return, Some(self.coerce(value, &self.routine.result.clone())?.into())))
    }

    /// `?` on an `Option` or a `Result`.
    pub(super) fn question_mark(&mut self, syntax: &syn::Expr, span: Span) -> Checked {
        let value = self.expr(syntax, None)?;
        let ty = self.known(&value.ty, value.span)?;
        let known =
            self.front.items.known_as(&ty).filter(|known| matches!(known, Known::Option | Known::Result)).ok_or_else(
                || {
                    Diagnostic::new(Code::TypeMismatch, span, format!("`?` cannot be used on `{}`", self.show(&ty)))
                        .help("use it on an `Option` or a `Result`")
                },
            )?;
        let returned = Ty::new(ty.kind, ty.args.iter().map(|_| self.fresh()).collect::<Vec<_>>());
        if !self.inference.unify(&self.routine.result, &returned) {
            let message = format!("`?` cannot return from a function that gives `{}`", self.show(&self.routine.result));
            return Err(Diagnostic::new(Code::TypeMismatch, span, message)
                .help("use `let … else`, or move this into a helper")
                .into());
        }
        let [success, failure] = if known == Known::Option { [1, 0] } else { [0, 1] };
        let payload = |checker: &mut Self, variant| {
            let (position, own) = checker.field_of(&ty, variant, 0, span)?;
            let pattern = checker.bind("", own, false, span);
            Ok::<_, Error>((
                checker.variant_pattern(ty.clone(), variant, vec![(position, pattern)]),
                checker.local(checker.locals.len() - 1, span),
            ))
        };
        let (mut otherwise, mut parts) = (Pattern::new(PatternKind::Wild, ty.clone()), Vec::new());
        if known == Known::Result {
            let error;
            (otherwise, error) = payload(self, failure)?;
            let (position, wanted) = self.field_of(&returned, failure, 0, span)?;
            parts.push((position, self.call_known(Known::From, &[wanted, error.ty.clone()], error)?));
        }
        let leave = self.returning(Expr::new(ExprKind::Variant(failure, parts), returned, span))?;
        let leave = Arm { pattern: otherwise, guard: None, body: Expr::new(leave, Kind::Never, span) };
        let (pattern, body) = payload(self, success)?;
        let result = body.ty.clone();
        Ok((ExprKind::Match(value.into(), vec![Arm { pattern, guard: None, body }, leave]), result))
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

impl VisitMut for Names {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.0.push(parse::marked_name(&pattern.ident));
        syn::visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
}
