//! What a path names, by the rules of the Rust Reference.
//!
//! A name is looked up when it is needed, by a search that visits each module once, so imports may form circles.

use super::*;
use crate::front::parse::name;
use crate::front::scalars::Scalar;
use crate::front::unsupported;
use crate::{Code, Diagnostic};

const NAMESPACES: [Namespace; 3] = [Namespace::Type, Namespace::Value, Namespace::Macro];
/// Imports that one lookup may follow. Real code needs a handful.
const MOST_STEPS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Path {
    pub words: Vec<String>,
    /// It starts with `::`.
    pub is_global: bool,
    pub span: Span,
}

impl Path {
    pub fn of(syntax: &syn::Path, span: Span) -> Self {
        let words = syntax.segments.iter().map(|segment| name(&segment.ident)).collect();
        Self { words, is_global: syntax.leading_colon.is_some(), span }
    }
}

/// As much of a path as names an item. The rest is for the type checker.
#[derive(Clone, Copy)]
pub struct Resolved {
    pub def: Def,
    pub length: usize,
}

#[derive(Clone, Copy)]
struct Found {
    def: Def,
    is_visible: bool,
}

/// A glob that could not be followed, and so may hold any name.
struct Doubt {
    error: Error,
    /// `std` has none of the names that a kernel finds further out.
    is_of_std: bool,
}

#[derive(Default)]
struct Search {
    /// The imports being followed.
    open: Vec<*const Path>,
    steps: usize,
}

/// The lookup of one name.
struct Query<'q> {
    name: &'q str,
    namespace: Namespace,
    span: Span,
    /// Each module that globs have led to, with the scope from which its names had to be visible.
    visited: Vec<[ScopeId; 2]>,
    doubt: Option<Doubt>,
}

impl<'q> Query<'q> {
    fn new(name: &'q str, namespace: Namespace, span: Span) -> Self {
        Self { name, namespace, span, visited: Vec::new(), doubt: None }
    }
}

impl Items {
    pub fn resolve(&self, scope: ScopeId, path: &Path, namespace: Namespace) -> Result<Resolved> {
        match self.follow(scope, path, namespace, &mut Search::default())? {
            Ok(resolved) => Ok(resolved),
            Err(missing) => Err(self.unknown(scope, path, missing, &mut Search::default())),
        }
    }

    /// `None` if a name on the way is certainly not defined.
    pub fn try_resolve(&self, scope: ScopeId, path: &Path, namespace: Namespace) -> Result<Option<Resolved>> {
        Ok(self.follow(scope, path, namespace, &mut Search::default())?.ok())
    }

    /// Whether a block between `scope` and the scope `outer` around it has an item that hides a name of the latter.
    pub fn is_hidden(&self, name: &str, namespace: Namespace, scope: ScopeId, outer: ScopeId) -> bool {
        self.lexical_scopes(scope).take_while(|scope| *scope != outer).any(|scope| {
            let mut query = Query::new(name, namespace, Span::default());
            !matches!(self.member(scope, scope, &mut query, &mut Search::default()), Ok(None))
        })
    }

    /// The item that a lone name in a pattern stands for, unless it binds a variable. By Rust's convention, a glob that
    /// cannot be followed is taken to hold no constant in lower case.
    pub fn resolve_in_pattern(&self, scope: ScopeId, name: &str, span: Span) -> Result<Option<Def>> {
        let mut query = Query::new(name, Namespace::Value, span);
        match self.lexical(scope, &mut query, &mut Search::default()) {
            Err(_) if query.doubt.is_some() && !name.starts_with(char::is_uppercase) => Ok(None),
            found => found,
        }
    }

    /// Gives the position of the word that is not defined, if one is not.
    fn follow(
        &self,
        scope: ScopeId,
        path: &Path,
        namespace: Namespace,
        search: &mut Search,
    ) -> Result<Result<Resolved, usize>> {
        let query = |position: usize| {
            let namespace = if position + 1 == path.words.len() { namespace } else { Namespace::Type };
            Query::new(&path.words[position], namespace, path.span)
        };
        let module = self.module_of(scope);
        let is_type = query(0).namespace == Namespace::Type;
        let first = match path.words[0].as_str() {
            "crate" if is_type => self.ancestors(scope).find(|scope| self.is_crate(*scope)).map(Def::Module),
            "self" if is_type => Some(Def::Module(module)),
            "super" if is_type => self.parent_module(module),
            _ if path.is_global => self.in_known(Known::Crates, &mut query(0), search)?,
            _ => self.lexical(scope, &mut query(0), search)?,
        };
        let Some(mut def) = first else { return Ok(Err(0)) };
        // After `use std::f32;`, the name still stands for the type where the module will not do.
        let primitive = || primitive(&path.words[0]).map(|def| Resolved { def, length: 1 });
        for (position, word) in path.words.iter().enumerate().skip(1) {
            def = match def {
                Def::Module(module) if word == "super" => match self.parent_module(module) {
                    Some(parent) => parent,
                    None => return Ok(Err(position)),
                },
                Def::Module(module) => {
                    let mut query = query(position);
                    match (self.member(module, scope, &mut query, search)?, query.doubt) {
                        (Some(Found { def, is_visible: true }), _) => def,
                        (Some(_), _) if !self.is_library(module) => return Err(private(word, path.span)),
                        (_, Some(doubt)) => return Err(doubt.error),
                        _ => return Ok(primitive().filter(|_| position == 1).ok_or(position)),
                    }
                }
                Def::Adt(id) if let Some(variant) = self.variant_named(id, word) => variant,
                _ => return Ok(Ok(Resolved { def, length: position })),
            };
        }
        Ok(Ok(Resolved { def, length: path.words.len() }))
    }

    /// The operators are a crate to rustc, and a module of the library here.
    fn is_crate(&self, scope: ScopeId) -> bool {
        self[scope].parent.is_none() || Some(scope) == self.known_module(Known::Operators)
    }

    fn parent_module(&self, module: ScopeId) -> Option<Def> {
        self[module].parent.map(|parent| Def::Module(self.module_of(parent)))
    }

    pub fn variant_named(&self, id: AdtId, name: &str) -> Option<Def> {
        let position = self[id].variants.iter().position(|variant| variant.name == name);
        position.filter(|_| self[id].is_enum).map(|position| Def::Variant(id, position))
    }

    /// A block, the blocks around it, and their module.
    pub(super) fn lexical_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self[*scope].parent.filter(|_| !self[*scope].is_module))
    }

    fn lexical(&self, scope: ScopeId, query: &mut Query, search: &mut Search) -> Result<Option<Def>> {
        let unless_hidden = |def: Def, doubt: &Option<Doubt>| match doubt {
            Some(Doubt { error, is_of_std: false }) => Err(error.clone()),
            _ => Ok(Some(def)),
        };
        for scope in self.lexical_scopes(scope) {
            let inner_doubt = query.doubt.take();
            let found = self.member(scope, scope, query, search)?;
            let outcome = found.map(|found| unless_hidden(found.def, &inner_doubt));
            query.doubt = [inner_doubt, query.doubt.take()].into_iter().flatten().min_by_key(|doubt| doubt.is_of_std);
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
        // Every file has `use squall::prelude::*`, written or not.
        if let Some(def) = self.in_known(Known::SquallPrelude, query, search)? {
            return unless_hidden(def, &query.doubt);
        }
        for outermost in [Known::Crates, Known::StandardPrelude] {
            if let Some(def) = self.in_known(outermost, query, search)? {
                return Ok(Some(def));
            }
        }
        match (primitive(query.name).filter(|_| query.namespace == Namespace::Type), &query.doubt) {
            (None, Some(doubt)) => Err(doubt.error.clone()),
            (found, _) => Ok(found),
        }
    }

    fn in_known(&self, known: Known, query: &mut Query, search: &mut Search) -> Result<Option<Def>> {
        let Some(module) = self.known_module(known) else { return Ok(None) };
        let found = self.member(module, self.root, query, search)?;
        Ok(found.filter(|found| found.is_visible).map(|found| found.def))
    }

    /// What a scope itself defines or imports.
    fn member(&self, scope: ScopeId, from: ScopeId, query: &mut Query, search: &mut Search) -> Result<Option<Found>> {
        if let Some(found) = self.named_member(scope, from, query, search)? {
            return Ok(Some(found));
        }
        let is_through_glob = !query.visited.is_empty();
        if query.visited.contains(&[scope, from]) {
            return Ok(None);
        }
        query.visited.push([scope, from]);
        if !is_through_glob && scope != from && !self.is_library(scope) {
            // A private glob makes a name ambiguous too, also for those who cannot see that glob.
            self.member(scope, scope, &mut Query::new(query.name, query.namespace, query.span), search)?;
        }
        // A glob brings what its own scope can see, and passes on only what the next one can see too.
        let common = || self.ancestors(scope).find(|outer| self.is_visible(Visibility::Within(*outer), from));
        let mut found: Option<Def> = None;
        for glob in self[scope].globs.iter().filter(|glob| self.is_visible(glob.visibility, from)) {
            let new = match &glob.source {
                Some(Ok(Def::Module(source))) => {
                    let found = self.member(*source, common().unwrap_or(from), query, search)?;
                    found.filter(|found| found.is_visible).map(|found| found.def)
                }
                Some(Ok(Def::Adt(id))) if query.namespace != Namespace::Macro => self.variant_named(*id, query.name),
                Some(Err(error)) => {
                    let is_of_std = matches!(glob.path.words[0].as_str(), "std" | "core");
                    if query.doubt.as_ref().is_none_or(|doubt| doubt.is_of_std) {
                        let note = format!("`{}` may come from there", query.name);
                        query.doubt = Some(Doubt { error: error.clone().label(query.span, note), is_of_std });
                    }
                    None
                }
                _ => None,
            };
            if found.is_some() && new.is_some() && found != new {
                let message = format!("`{}` is ambiguous, since two globs import it", query.name);
                return Err(Diagnostic::new(Code::Duplicate, query.span, message).help("import one by name").into());
            }
            found = found.or(new);
        }
        Ok(found.map(|def| Found { def, is_visible: true }))
    }

    fn named_member(&self, scope: ScopeId, from: ScopeId, query: &Query, search: &mut Search) -> Result<Option<Found>> {
        let mut found = None;
        let mut broken_import = None;
        for binding in self[scope].names.get(query.name).into_iter().flatten() {
            let is_visible = self.is_visible(binding.visibility, from);
            let def = match &binding.target {
                Target::Item(namespace, def) => (*namespace == query.namespace).then_some(*def),
                Target::Refused(namespace, error) if *namespace == query.namespace && is_visible => {
                    return Err(error.clone().placed(query.span));
                }
                Target::Refused(..) => None,
                Target::Import(path) => self.imported(scope, path, query.namespace, search).unwrap_or_else(|error| {
                    broken_import = Some(error.placed(query.span)).filter(|_| is_visible);
                    None
                }),
            };
            if let Some(def) = def
                && found.replace(Found { def, is_visible }).is_some()
            {
                let message = format!("`{}` is defined more than once", query.name);
                let error = Diagnostic::new(Code::Duplicate, query.span, message);
                return Err(error.help("rename or remove one of the definitions").into());
            }
        }
        broken_import.filter(|_| found.is_none()).map_or(Ok(found), Err)
    }

    /// An import is an error only if it names nothing in any namespace.
    fn imported(&self, scope: ScopeId, path: &Path, namespace: Namespace, search: &mut Search) -> Result<Option<Def>> {
        search.steps += 1;
        if search.steps > MOST_STEPS || search.open.len() > crate::limits::NESTING {
            let error = Diagnostic::new(Code::Limit, path.span, "too many imports lead on from this one");
            return Err(error.help("import the item from where it is defined").into());
        }
        if search.open.contains(&std::ptr::from_ref(path)) {
            return Ok(None);
        }
        search.open.push(path);
        let mut whole = |namespace| match self.follow(scope, path, namespace, search)? {
            Ok(Resolved { def, length }) if length == path.words.len() => Ok(Ok(def)),
            Ok(Resolved { length, .. }) => Ok(Err(length)),
            Err(missing) => Ok::<_, Error>(Err(missing)),
        };
        let outcome = match whole(namespace) {
            Ok(Ok(def)) => Ok(Some(def)),
            Err(error) if error.is_ambiguity() => Err(error),
            _ if NAMESPACES.iter().any(|other| *other != namespace && matches!(whole(*other), Ok(Ok(_)))) => Ok(None),
            Ok(Err(missing)) => Err(self.unknown(scope, path, missing, search)),
            Err(error) => Err(error),
        };
        search.open.pop();
        outcome
    }

    /// A module may hold imports that only its host code uses, but all those of a block that is reached must be sound.
    pub fn require_imports(&self, block: ScopeId) -> Result<()> {
        for (name, bindings) in &self[block].names {
            let span = bindings.iter().find_map(|binding| match &binding.target {
                Target::Import(path) => Some(path.span),
                Target::Item(_, def) => self.head(*def).map(|head| head.span),
                Target::Refused(..) => None,
            });
            for namespace in NAMESPACES.into_iter().filter(|_| span.is_some()) {
                self.named_member(
                    block,
                    block,
                    &Query::new(name, namespace, span.unwrap_or_default()),
                    &mut Search::default(),
                )?;
            }
        }
        self[block].globs.iter().find_map(|glob| glob.source.clone()?.err()).map_or(Ok(()), Err)
    }

    /// The names that a trait has in a scope, those around it and `std`'s prelude. With any, its methods can be called.
    pub fn names_of_trait(&self, id: TraitId, scope: ScopeId) -> impl Iterator<Item = &TraitName> {
        let scopes = self.lexical_scopes(scope).chain(self.known_module(Known::StandardPrelude));
        scopes.flat_map(|scope| self.traits_of(scope)).filter(move |name| name.id == id)
    }

    pub fn traits_of(&self, scope: ScopeId) -> &[TraitName] {
        self[scope].traits.get_or_init(|| {
            let trait_in = |owner: ScopeId, name: &str| {
                let found = self.member(
                    owner,
                    scope,
                    &mut Query::new(name, Namespace::Type, Span::default()),
                    &mut Search::default(),
                )?;
                Ok::<_, Error>(if let Some(Found { def: Def::Trait(id), is_visible: true }) = found {
                    Some(id)
                } else {
                    None
                })
            };
            let mut traits = Vec::new();
            for name in self.names_in(scope).into_iter().collect::<std::collections::BTreeSet<_>>() {
                match trait_in(scope, name) {
                    Ok(found) => traits.extend(found.map(|id| TraitName { id, ambiguity: None })),
                    Err(error) => {
                        let owners =
                            self.glob_sources(scope).into_iter().filter(|owner| self[*owner].names.contains_key(name));
                        let rivals = owners.filter_map(|owner| trait_in(owner, name).ok()?);
                        traits.extend(rivals.map(|id| TraitName { id, ambiguity: Some(error.clone()) }));
                    }
                }
            }
            traits
        })
    }

    pub(super) fn is_named_around(&self, scope: ScopeId, name: &str) -> bool {
        self.lexical_scopes(scope).any(|scope| self[scope].names.contains_key(name))
    }

    /// The error for a path whose word at `missing` is not defined.
    fn unknown(&self, scope: ScopeId, path: &Path, missing: usize, search: &mut Search) -> Error {
        let word = path.words[missing].as_str();
        if let "Box" | "String" | "collections" | "HashMap" | "HashSet" | "BTreeMap" | "VecDeque" | "BinaryHeap"
        | "Rc" | "Arc" = word
        {
            return unsupported(path.span, &format!("`{word}`, which needs a heap"), "use an array, or pass a slice");
        }
        let owner = Path { words: path.words[..missing].to_vec(), ..path.clone() };
        let known = match missing {
            0 => self.names_around(scope),
            _ => match self.follow(scope, &owner, Namespace::Type, search) {
                Ok(Ok(Resolved { def: Def::Module(module), .. })) => self.names_in(module),
                _ => Vec::new(),
            },
        };
        let message = format!("cannot find `{}`", path.words[..=missing].join("::"));
        Diagnostic::new(Code::UnknownName, path.span, message)
            .help("a kernel sees its own file and modules, the prelude, and the part of `std` that needs no heap")
            .suggest(word, known)
            .into()
    }
}

pub fn primitive(name: &str) -> Option<Def> {
    let kind = match name {
        "str" => Kind::Str,
        "Vec" => Kind::Vec,
        _ => Kind::Scalar(Scalar::from_name(name)?),
    };
    Some(Def::Primitive(kind))
}

pub fn private(name: &str, span: Span) -> Error {
    Diagnostic::new(Code::Private, span, format!("`{name}` is private")).help("declare it `pub`").into()
}
