//! What globs import from, which is found by iterating to a fixed point, and so which names a scope has.

use super::*;
use crate::front::scalars::Scalar;
use crate::front::unsupported;

impl Items {
    /// Finds what the globs of these scopes import from.
    pub(super) fn resolve_globs(&mut self, scopes: std::ops::Range<u32>) {
        let scopes = scopes.map(ScopeId);
        let all = scopes.flat_map(|scope| (0..self[scope].globs.len()).map(move |glob| (scope, glob)));
        let all: Vec<_> = all.filter(|(scope, glob)| !self[*scope].globs[*glob].is_fixed).collect();
        for (scope, glob) in &all {
            self.scope_mut(*scope).globs[*glob].source = None;
        }
        // A glob may hide what another's path was first taken for, so each round looks at all of them.
        for _ in 0..=all.len() {
            let mut has_changed = false;
            for (scope, glob) in all.iter().copied() {
                let Glob { path, source, .. } = &self[scope].globs[glob];
                if let Ok(def) = self.glob_source(scope, path)
                    && !matches!(source, Some(Ok(known)) if *known == def)
                {
                    self.scope_mut(scope).globs[glob].source = Some(Ok(def));
                    has_changed = true;
                }
            }
            if !has_changed {
                break;
            }
        }
        let failure = |(scope, glob): (ScopeId, usize)| {
            Some((scope, glob, self.glob_source(scope, &self[scope].globs[glob].path).err()?))
        };
        for (scope, glob, error) in all.into_iter().filter_map(failure).collect::<Vec<_>>() {
            self.scope_mut(scope).globs[glob].source = Some(Err(error));
        }
    }

    fn glob_source(&self, scope: ScopeId, path: &Path) -> Result<Def> {
        match self.resolve(scope, path, Namespace::Type)? {
            Resolved { def: def @ (Def::Module(_) | Def::Adt(_)), length } if length == path.words.len() => Ok(def),
            _ => Err(unsupported(path.span, "a glob of this", "import from a module or an enum")),
        }
    }

    /// A scope, and all the modules that its globs lead to.
    pub(super) fn glob_sources(&self, scope: ScopeId) -> Vec<ScopeId> {
        let mut scopes = vec![scope];
        let mut next = 0;
        while let Some(&scope) = scopes.get(next) {
            next += 1;
            for glob in &self[scope].globs {
                match glob.source {
                    Some(Ok(Def::Module(source))) if !scopes.contains(&source) => scopes.push(source),
                    _ => {}
                }
            }
        }
        scopes
    }

    /// Every name of a scope, and of all that its globs lead to.
    pub fn names_in(&self, scope: ScopeId) -> Vec<&str> {
        let variants =
            |glob: &Glob| if let Some(Ok(Def::Adt(id))) = glob.source { &self[id].variants[..] } else { &[] };
        let names = |scope: ScopeId| {
            let variants = self[scope].globs.iter().flat_map(variants).map(|variant| &variant.name);
            self[scope].names.keys().chain(variants).map(String::as_str)
        };
        self.glob_sources(scope).into_iter().flat_map(names).collect()
    }

    /// The names that a path could start with.
    pub fn names_around(&self, scope: ScopeId) -> Vec<&str> {
        let preludes = [Known::SquallPrelude, Known::StandardPrelude].map(|known| self.known_module(known));
        let scopes = self.lexical_scopes(scope).chain(preludes.into_iter().flatten());
        scopes.flat_map(|scope| self.names_in(scope)).chain(Scalar::ALL.map(Scalar::name)).collect()
    }
}
