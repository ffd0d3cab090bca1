//! Collects `use` declarations. What they name is looked up later.

use super::collect::Collector;
use super::*;
use crate::front::parse::name;

impl Collector<'_> {
    pub(super) fn import(&mut self, tree: &syn::UseTree, mut path: Path, visibility: Visibility) {
        let (ident, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.words.push(name(&step.ident));
                path.span =
                    if path.words.len() == 1 { self.span(&step.ident) } else { path.span.to(self.span(&step.ident)) };
                return self.import(&step.tree, path, visibility);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone(), visibility));
            }
            syn::UseTree::Glob(_) if path.words.is_empty() => return,
            syn::UseTree::Glob(_) => {
                let source = self.refusal.clone().map(Err);
                let glob = Glob { path: path.into(), visibility, is_fixed: source.is_some(), source };
                return self.items.scope_mut(self.site.scope).globs.push(glob);
            }
            syn::UseTree::Name(leaf) => (&leaf.ident, None),
            syn::UseTree::Rename(leaf) => (&leaf.ident, Some(name(&leaf.rename))),
        };
        if ident != "self" || path.words.is_empty() {
            path.words.push(name(ident));
        }
        path.span = if path.span.is_empty() { self.span(ident) } else { path.span.to(self.span(ident)) };
        let mut alias = alias.unwrap_or_else(|| path.words[path.words.len() - 1].clone());
        if alias == "_" {
            // It only brings a trait into scope, so it gets a name of its own that no one can write.
            alias = format!("_ {} {}", self.site.scope.0, self.items[self.site.scope].names.len());
        }
        if let Some(error) = self.refusal.clone() {
            let namespaces = [Namespace::Type, Namespace::Value, Namespace::Macro];
            return namespaces
                .into_iter()
                .for_each(|namespace| self.bind(alias.clone(), visibility, Target::Refused(namespace, error.clone())));
        }
        let above = self.site.macros.iter().rev().find(|id| path.words == [self.items[**id].name.as_str()]);
        let target =
            above.map_or(Target::Import(path.clone().into()), |id| Target::Item(Namespace::Macro, Def::Macro(*id)));
        self.bind(alias, visibility, target);
    }
}
