//! Which variable a name stands for.

use super::*;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Names {
    /// The declarations of each name, innermost last.
    visible: FxHashMap<String, Vec<Declaration>>,
    /// The names declared so far, to be forgotten when their block ends.
    declared: Vec<String>,
    /// For each macro that this body defines, how many names had been declared by then.
    macros: FxHashMap<MacroId, usize>,
}

#[derive(Clone, Copy)]
struct Declaration {
    /// `None` if it failed.
    local: Option<LocalId>,
    scope: ScopeId,
    /// Its place in `declared`.
    position: usize,
}

impl Names {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().map(|name| parse::unmarked(name))
    }

    pub fn define_macro(&mut self, id: MacroId) {
        self.macros.insert(id, self.declared.len());
    }
}

impl Checker<'_> {
    /// A name that a macro wrote sees that expansion's variables, and then those above the macro's definition.
    pub(super) fn find_local(&self, marked: &str) -> Option<Result<LocalId>> {
        let mut name = marked;
        let mut limit = usize::MAX;
        loop {
            let found = self.names.visible.get(name).and_then(|all| all.iter().rfind(|own| own.position < limit));
            if let Some(Declaration { local, scope, .. }) = found {
                let is_hidden =
                    self.front.items.is_hidden(parse::unmarked(name), Namespace::Value, self.context.scope, *scope);
                return (!is_hidden).then(|| local.ok_or_else(Error::default));
            }
            let (before, definition) = parse::before_last_mark(name)?;
            name = before;
            limit = limit.min(*self.names.macros.get(&MacroId(definition))?);
        }
    }

    pub(super) fn declare(&mut self, marked: &str, local: Option<LocalId>) {
        let declaration = Declaration { local, scope: self.context.scope, position: self.names.declared.len() };
        self.names.visible.entry(marked.into()).or_default().push(declaration);
        self.names.declared.push(marked.into());
    }

    pub(super) fn marked_name_of(&self, local: LocalId) -> Option<&str> {
        let is_own = |name: &&String| self.names.visible[*name].iter().any(|own| own.local == Some(local));
        self.names.declared.iter().rfind(is_own).map(String::as_str)
    }

    pub(super) fn bind(&mut self, marked: &str, ty: Ty, mutable: bool, span: Span) -> Pattern {
        let local = self.locals.len();
        self.locals.push(Local {
            name: parse::unmarked(marked).into(),
            ty: ty.clone(),
            mutable,
            usage: Usage::Read,
            span,
        });
        self.declare(marked, Some(local));
        self.defer(span, Deferred::Known(ty.clone()));
        Pattern::new(PatternKind::Bind { local, by_ref: false, rest: None }, ty)
    }

    /// A `let` of a variable that the user cannot name.
    pub(super) fn temporary(&mut self, value: Expr) -> (LocalId, Expr) {
        let pattern = self.bind("", value.ty.clone(), false, value.span);
        let span = value.span;
        let statement = ExprKind::Let { pattern, value: Some(value.into()), otherwise: None };
        (self.locals.len() - 1, Expr::new(statement, Ty::unit(), span))
    }

    pub(super) fn local(&mut self, local: LocalId, span: Span) -> Expr {
        self.note_usage(local, Usage::Read);
        Expr::new(ExprKind::Local(local), self.locals[local].ty.clone(), span)
    }

    pub(super) fn read_local(&mut self, local: LocalId, span: Span) -> Result<Expr> {
        if self.flow.unset.contains(&local) {
            let Local { name, span: declared, .. } = &self.locals[local];
            return Err(Diagnostic::new(Code::Uninitialised, span, format!("`{name}` may have no value here"))
                .label(*declared, "declared without one")
                .help("give it a value on every path that leads here")
                .into());
        }
        Ok(self.local(local, span))
    }

    /// Runs `check`, then forgets the variables that it declared.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let declared = self.names.declared.len();
        let scope = self.context.scope;
        let result = check(self);
        for name in self.names.declared.drain(declared..) {
            self.names.visible.entry(name).or_default().pop();
        }
        self.context.scope = scope;
        result
    }
}
