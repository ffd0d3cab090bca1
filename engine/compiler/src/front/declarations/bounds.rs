//! Generic parameters, and the predicates that their bounds state.

use super::*;
use crate::front::parse::name;

fn trait_bounds<'b>(
    bounds: impl IntoIterator<Item = &'b syn::TypeParamBound>,
) -> impl Iterator<Item = &'b syn::TraitBound> {
    bounds
        .into_iter()
        .filter_map(|bound| if let syn::TypeParamBound::Trait(bound) = bound { Some(bound) } else { None })
}

fn where_clauses(generics: &syn::Generics) -> impl Iterator<Item = &syn::PredicateType> {
    let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    clauses.filter_map(|clause| if let syn::WherePredicate::Type(clause) = clause { Some(clause) } else { None })
}

fn lone_name(ty: &syn::Type) -> Option<String> {
    match ty {
        syn::Type::Path(path) if path.qself.is_none() => path.path.get_ident().map(name),
        syn::Type::Group(inner) => lone_name(&inner.elem),
        _ => None,
    }
}

impl Front {
    /// The set of scalars that a bound of the library stands for.
    fn scalars_named(&self, scope: ScopeId, path: &syn::Path) -> Option<Scalars> {
        Scalars::from_name(&name(path.get_ident().filter(|_| self.items.is_library(scope))?))
    }

    pub(super) fn add_bounds<'b>(
        &self,
        scope: ScopeId,
        param: &mut GenericParam,
        bounds: impl IntoIterator<Item = &'b syn::TypeParamBound>,
    ) {
        for bound in trait_bounds(bounds) {
            match self.scalars_named(scope, &bound.path) {
                Some(set) => param.possible = param.possible.and(set),
                None if bound.maybe.is_some() => param.may_be_unsized = true,
                None => param.bounds.push(bound.path.clone()),
            }
        }
    }

    pub(super) fn with_generics(&self, mut context: Context, generics: &syn::Generics) -> Result<Context> {
        let mut params = context.generics.to_vec();
        for param in &generics.params {
            let so_far = || Context { generics: params.as_slice().into(), ..context.clone() };
            params.push(match param {
                syn::GenericParam::Lifetime(_) => continue,
                syn::GenericParam::Type(syntax) => {
                    let default = syntax.default.as_ref().map(|(_, ty)| self.reader(&so_far()).ty(ty)).transpose()?;
                    let mut param = GenericParam { default, ..GenericParam::named(name(&syntax.ident)) };
                    self.add_bounds(context.scope, &mut param, &syntax.bounds);
                    param
                }
                syn::GenericParam::Const(syntax) => {
                    let ty = self.reader(&context).ty(&syntax.ty)?.scalar();
                    let ty = ty.filter(|ty| !ty.is_in(Scalars::FLOAT) && !ty.is_wide()).ok_or_else(|| {
                        unsupported(self.span(context.scope, &syntax.ty), "this const parameter", "use an integer type")
                    })?;
                    let default = syntax
                        .default
                        .as_ref()
                        .map(|(_, expr)| self.reader(&so_far()).constant(expr, ty))
                        .transpose()?;
                    GenericParam { constant: Some(ty), default, ..GenericParam::named(name(&syntax.ident)) }
                }
            });
        }
        for clause in where_clauses(generics) {
            let bounded = lone_name(&clause.bounded_ty);
            if let Some(param) = params.iter_mut().rfind(|param| Some(&param.name) == bounded.as_ref()) {
                self.add_bounds(context.scope, param, &clause.bounds);
            }
        }
        context.generics = params.into();
        Ok(context)
    }

    pub fn trait_context(&self, id: TraitId) -> Result<Context> {
        let item = &self.items[id];
        self.once(&item.context, item.head.scope, item.head.span, || {
            let own = GenericParam { may_be_unsized: true, ..GenericParam::named("Self".into()) };
            let outer = Context {
                generics: [own].into(),
                self_ty: Some(Kind::Param(0).into()),
                ..Context::of(item.head.scope)
            };
            let context = self.with_generics(outer, &item.generics)?;
            Ok(Context { own_trait: Some(TraitRef { id, args: List::identity(context.generics.len()) }), ..context })
        })
    }

    fn supertraits(&self, id: TraitId) -> Result<Rc<[Predicate]>> {
        let item = &self.items[id];
        self.once(&item.supertraits, item.head.scope, item.head.span, || {
            let context = self.trait_context(id)?;
            let on_self = where_clauses(&item.generics)
                .filter(|clause| lone_name(&clause.bounded_ty).is_some_and(|word| word == "Self"));
            let mut direct = Vec::new();
            let bounds = item.bounds.iter().chain(on_self.flat_map(|clause| &clause.bounds));
            self.reader(&context).bounds(&Kind::Param(0).into(), bounds, &mut direct)?;
            self.elaborate(&direct).map(Rc::from)
        })
    }

    /// The predicates, and all that their traits' supertraits add.
    pub fn elaborate(&self, predicates: &[Predicate]) -> Result<Vec<Predicate>> {
        let mut all = Vec::new();
        for predicate in predicates {
            let implied = match predicate {
                Predicate::Implements(bound) => {
                    self.supertraits(bound.id)?.iter().map(|implied| implied.substitute(&bound.args)).collect()
                }
                Predicate::Equals(..) => Vec::new(),
            };
            for new in [predicate.clone()].into_iter().chain(implied) {
                if !all.contains(&new) {
                    all.push(new);
                }
            }
        }
        Ok(all)
    }

    /// The associated type of that name, of a trait or of one of its supertraits.
    pub(super) fn associated_type(&self, bound: &TraitRef, name: &str) -> Result<Option<Ty>> {
        let own = |bound: &TraitRef| match self.items.named(&self.items[bound.id].members, name, Namespace::Type)? {
            Def::Alias(id) => Some(Ty { kind: Kind::Projection(id), args: bound.args.clone() }),
            _ => None,
        };
        if let Some(found) = own(bound) {
            return Ok(Some(found));
        }
        let inherited = self.supertraits(bound.id)?.iter().filter_map(Predicate::bound).find_map(own);
        Ok(inherited.map(|ty| ty.substitute(&bound.args)))
    }

    /// What a trait's definition says of one of its associated types.
    pub fn promises(&self, id: AliasId) -> Result<Rc<[Predicate]>> {
        let item = &self.items[id];
        self.once(&item.promises, item.head.scope, item.head.span, || {
            let context = self.owner_context(&item.head)?;
            let own = Ty { kind: Kind::Projection(id), args: List::identity(context.generics.len()) };
            let mut direct = Vec::new();
            self.reader(&context).bounds(&own, &item.bounds, &mut direct)?;
            self.elaborate(&direct).map(Rc::from)
        })
    }
}

impl Reader<'_> {
    /// What the parameters of one item, and its `where`, must satisfy.
    pub fn predicates(&mut self, generics: &syn::Generics, out: &mut Vec<Predicate>) -> Result<()> {
        for param in generics.type_params() {
            let position = self.context.generic(&self.front.items, &name(&param.ident), Namespace::Type);
            self.bounds(
                &Kind::Param(position.expect("the context has the item's parameters")).into(),
                &param.bounds,
                out,
            )?;
        }
        for clause in where_clauses(generics) {
            let bounded = self.ty(&clause.bounded_ty)?;
            self.bounds(&bounded, &clause.bounds, out)?;
        }
        Ok(())
    }

    pub fn bounds<'b>(
        &mut self,
        ty: &Ty,
        bounds: impl IntoIterator<Item = &'b syn::TypeParamBound>,
        out: &mut Vec<Predicate>,
    ) -> Result<()> {
        for syntax in trait_bounds(bounds) {
            if syntax.maybe.is_some() || self.front.scalars_named(self.context.scope, &syntax.path).is_some() {
                continue;
            }
            let bound = self.trait_ref(ty.clone(), &syntax.path, syntax.path.segments.len(), false)?;
            out.push(Predicate::Implements(bound.clone()));
            let span = self.span(&syntax.path);
            let front = self.front;
            let associated = |word: &str| {
                let missing = || {
                    Diagnostic::new(Code::UnknownName, span, format!("this trait has no type `{word}`"))
                        .help("remove it")
                        .into()
                };
                front.associated_type(&bound, word)?.ok_or_else::<Error, _>(missing)
            };
            match &syntax.path.segments[syntax.path.segments.len() - 1].arguments {
                syn::PathArguments::None => {}
                syn::PathArguments::Parenthesized(call) => {
                    out.push(Predicate::Equals(associated("Output")?, self.result(&call.output)?))
                }
                syn::PathArguments::AngleBracketed(list) => {
                    for arg in &list.args {
                        match arg {
                            syn::GenericArgument::AssocType(equal) => {
                                out.push(Predicate::Equals(associated(&name(&equal.ident))?, self.ty(&equal.ty)?))
                            }
                            syn::GenericArgument::Constraint(inner) => {
                                self.bounds(&associated(&name(&inner.ident))?, &inner.bounds, out)?
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn trait_named(&self, path: &syn::Path, length: usize) -> Result<TraitId> {
        let prefix = self.prefix(path, length);
        match self.front.items.resolve(self.context.scope, &prefix, Namespace::Type)? {
            Resolved { def: Def::Trait(id), length: used } if used == length => Ok(id),
            _ => {
                let message = format!("`{}` is not a trait", prefix.words.join("::"));
                Err(Diagnostic::new(Code::UnknownName, prefix.span, message).help("name a trait").into())
            }
        }
    }

    /// The trait that the first `length` segments of a path name, for a type.
    pub fn trait_ref(&mut self, self_ty: Ty, path: &syn::Path, length: usize, infers: bool) -> Result<TraitRef> {
        let id = self.trait_named(path, length)?;
        let segment = &path.segments[length - 1];
        let mut known = vec![self_ty];
        if let syn::PathArguments::Parenthesized(call) = &segment.arguments
            && self.front.items[id].head.known.is_some_and(Known::is_callable)
        {
            known.push(self.tuple(call.inputs.iter().map(|input| &input.ty))?);
        }
        let params = self.front.trait_context(id)?.generics;
        Ok(TraitRef { id, args: self.arguments(Some(segment), &params, known, infers)?.into_iter().collect() })
    }

    /// `T::Name`, where the trait is found among the bounds of `T`.
    pub(super) fn shorthand(&mut self, ty: &Ty, word: &str) -> Result<Option<Ty>> {
        let Kind::Param(position) = ty.kind else { return Ok(None) };
        let mut params = self.context.generics.to_vec();
        for (number, path) in self.context.generics[position].bounds.iter().enumerate() {
            // A bound cannot be read by way of itself.
            params[position].bounds.remove(number);
            let context =
                Context { scope: self.context.item_scope, generics: params.as_slice().into(), ..self.context.clone() };
            params[position].bounds.insert(number, path.clone());
            let mut reader = Reader { impl_trait: self.impl_trait, ..self.front.reader(&context) };
            let id = reader.trait_named(path, path.segments.len())?;
            let general = TraitRef { id, args: List::identity(self.front.trait_context(id)?.generics.len()) };
            if self.front.associated_type(&general, word)?.is_some() {
                return self
                    .front
                    .associated_type(&reader.trait_ref(ty.clone(), path, path.segments.len(), false)?, word);
            }
        }
        Ok(None)
    }
}
