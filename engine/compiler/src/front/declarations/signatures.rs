//! The signatures of functions and constants, and the heads of `impl` blocks.

use super::*;

pub struct Signature {
    pub context: Context,
    /// How many generic parameters are those of its `impl` block or trait.
    pub inherited: usize,
    pub params: Vec<Ty>,
    pub result: Ty,
    /// Those of its `impl` block or trait too.
    pub predicates: Vec<Predicate>,
    pub inherited_predicates: usize,
    /// For each `impl Trait` in the result, what it promises.
    pub opaques: Vec<Vec<Predicate>>,
}

pub struct ImplHeader {
    pub context: Context,
    /// The type, and then any further arguments of the trait.
    pub args: List,
}

/// The `impl Trait`s within a type, outermost first.
fn impl_traits<'t>(ty: &'t syn::Type, found: &mut Vec<&'t syn::TypeImplTrait>) {
    fn in_path<'t>(path: &'t syn::Path, found: &mut Vec<&'t syn::TypeImplTrait>) {
        for segment in &path.segments {
            let syn::PathArguments::AngleBracketed(list) = &segment.arguments else { continue };
            for arg in &list.args {
                if let syn::GenericArgument::Type(ty) | syn::GenericArgument::AssocType(syn::AssocType { ty, .. }) = arg
                {
                    impl_traits(ty, found);
                }
            }
        }
    }
    match ty {
        syn::Type::ImplTrait(own) => {
            found.push(own);
            for bound in &own.bounds {
                if let syn::TypeParamBound::Trait(bound) = bound {
                    in_path(&bound.path, found);
                }
            }
        }
        syn::Type::Paren(syn::TypeParen { elem, .. })
        | syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Reference(syn::TypeReference { elem, .. })
        | syn::Type::Slice(syn::TypeSlice { elem, .. })
        | syn::Type::Array(syn::TypeArray { elem, .. }) => impl_traits(elem, found),
        syn::Type::Tuple(tuple) => tuple.elems.iter().for_each(|part| impl_traits(part, found)),
        syn::Type::Path(path) => in_path(&path.path, found),
        _ => {}
    }
}

impl Front {
    /// The context that an item's `impl` block or trait gives it.
    pub fn owner_context(&self, head: &Head) -> Result<Context> {
        match head.owner {
            Owner::Free => Ok(Context::of(head.scope)),
            Owner::Impl(id) => Ok(self.impl_header(id)?.context.clone()),
            Owner::Trait(id) => self.trait_context(id),
        }
    }

    pub fn owner_predicates(&self, head: &Head) -> Result<Vec<Predicate>> {
        match head.owner {
            Owner::Free => Ok(Vec::new()),
            Owner::Impl(id) => Ok(self.impl_predicates(id)?.to_vec()),
            Owner::Trait(id) => {
                let context = self.trait_context(id)?;
                let mut predicates = Vec::from_iter(context.own_trait.clone().map(Predicate::Implements));
                self.reader(&context).predicates(&self.items[id].generics, &mut predicates)?;
                Ok(predicates)
            }
        }
    }

    pub fn impl_header(&self, id: ImplId) -> Result<Rc<ImplHeader>> {
        let item = &self.items[id];
        self.once(&item.header, item.scope, item.span, || {
            let mut context = self.with_generics(Context::of(item.scope), &item.generics)?;
            let self_ty = self.reader(&context).ty(&item.self_ty)?;
            context.self_ty = Some(self_ty.clone());
            let read =
                |path: &syn::Path| self.reader(&context).trait_ref(self_ty.clone(), path, path.segments.len(), false);
            context.own_trait = item.trait_path.as_ref().map(read).transpose()?;
            let args = context.own_trait.as_ref().map_or([self_ty].into_iter().collect(), |own| own.args.clone());
            Ok(Rc::new(ImplHeader { context, args }))
        })
    }

    pub fn impl_predicates(&self, id: ImplId) -> Result<Rc<[Predicate]>> {
        let item = &self.items[id];
        self.once(&item.predicates, item.scope, item.span, || {
            item.refusal.clone().map_or(Ok(()), Err)?;
            let mut predicates = Vec::new();
            self.reader(&self.impl_header(id)?.context).predicates(&item.generics, &mut predicates)?;
            Ok(predicates.into())
        })
    }

    pub fn alias(&self, id: AliasId, used_at: Span) -> Result<(Context, Ty)> {
        let item = &self.items[id];
        if item.head.owner != Owner::Free && item.generics.params.len() > item.generics.lifetimes().count() {
            return Err(unsupported(item.head.span, "a generic associated type", "make the trait generic instead"));
        }
        let context = self.with_generics(self.owner_context(&item.head)?, &item.generics)?;
        let ty = self.once(&item.value, item.head.scope, used_at, || {
            self.reader(&context).ty(item.ty.as_ref().expect("only a trait's types have no value"))
        })?;
        Ok((context, ty))
    }

    pub fn constant_type(&self, id: ConstId) -> Result<(Context, Ty)> {
        let context = self.owner_context(&self.items[id].head)?;
        let ty = self.reader(&context).ty(&self.items[id].ty)?;
        Ok((context, ty))
    }

    pub fn signature(&self, id: FunctionId, used_at: Span) -> Result<Rc<Signature>> {
        let item = &self.items[id];
        self.once(&item.signature, item.head.scope, used_at, || self.read_signature(id).map(Rc::new))
    }

    fn read_signature(&self, id: FunctionId) -> Result<Signature> {
        let Function { head, syntax, .. } = &self.items[id];
        if syntax.asyncness.is_some() || matches!(syntax.safety, syn::Safety::Unsafe(_)) {
            return Err(unsupported(head.span, "`async` or `unsafe` functions", "make it a plain `fn`"));
        }
        let mut implicit = Vec::new();
        for input in &syntax.inputs {
            if let syn::FnArg::Typed(param) = input {
                impl_traits(&param.ty, &mut implicit);
            }
        }
        let mut opaque = Vec::new();
        if let syn::ReturnType::Type(_, ty) = &syntax.output {
            impl_traits(ty, &mut opaque);
        }

        let outer = self.owner_context(head)?;
        let inherited = outer.generics.len();
        let mut context = self.with_generics(outer, &syntax.generics)?;
        let written = context.generics.len();
        let implicit_param = |syntax: &&syn::TypeImplTrait| {
            let text = syn::spanned::Spanned::span(syntax).source_text().unwrap_or("impl Trait".into());
            let mut param = GenericParam { is_implicit: true, ..GenericParam::named(text) };
            self.add_bounds(head.scope, &mut param, &syntax.bounds);
            param
        };
        context.generics = context.generics.iter().cloned().chain(implicit.iter().map(implicit_param)).collect();
        let impl_trait = |syntax: &syn::TypeImplTrait| {
            let among = |list: &[&syn::TypeImplTrait]| list.iter().position(|own| std::ptr::eq(*own, syntax));
            let as_opaque =
                || Some(Ty { kind: Kind::Opaque(id, among(&opaque)?), args: List::identity(context.generics.len()) });
            among(&implicit).map(|position| Kind::Param(written + position).into()).or_else(as_opaque)
        };
        let mut reader = Reader { impl_trait: Some(&impl_trait), ..self.reader(&context) };

        let mut predicates = self.owner_predicates(head)?;
        let inherited_predicates = predicates.len();
        reader.predicates(&syntax.generics, &mut predicates)?;
        let mut bounds_of = |syntax: &&syn::TypeImplTrait| {
            let mut bounds = Vec::new();
            reader.bounds(&impl_trait(syntax).expect("it was listed"), &syntax.bounds, &mut bounds).map(|()| bounds)
        };
        predicates.extend(implicit.iter().map(&mut bounds_of).collect::<Result<Vec<_>>>()?.concat());
        let opaques = opaque.iter().map(|syntax| self.elaborate(&bounds_of(syntax)?)).collect::<Result<_>>()?;

        let param = |input: &syn::FnArg| match (input, context.self_ty.clone()) {
            (syn::FnArg::Typed(param), _) => reader.ty(&param.ty),
            (syn::FnArg::Receiver(receiver), Some(ty)) => match &receiver.kind {
                syn::ReceiverKind::Reference(.., mutable) => Ok(ty.borrowed(mutable.is_some())),
                syn::ReceiverKind::Typed(_, ty) => reader.ty(ty),
                _ => Ok(ty),
            },
            _ => Err(unsupported(head.span, "`self` outside an `impl` block", "name the parameter")),
        };
        let params = syntax.inputs.iter().map(param).collect::<Result<_>>()?;
        let result = reader.result(&syntax.output)?;
        Ok(Signature { context: context.clone(), inherited, params, result, predicates, inherited_predicates, opaques })
    }
}
