//! Which method or associated item a name stands for, by the search that the Rust Reference describes.

use super::coerce::Inward;
use super::*;

/// A member that has the name sought.
#[derive(Clone)]
struct Candidate {
    def: Def,
    /// The arguments of its trait, where a bound gives those.
    assumed: Option<List>,
    /// Why it cannot be told whether its trait is in scope.
    doubt: Option<Error>,
}

/// A member, with the generic arguments of its `impl` block or its trait.
pub(super) struct Member {
    pub def: Def,
    pub generics: Vec<Ty>,
}

#[derive(Clone, Copy)]
enum Subject<'s> {
    /// The type of a method's `self`.
    Receiver(&'s Ty),
    /// The type before `::`.
    Owner(&'s Ty),
}

/// Which members may be picked. The later ones serve only for messages.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Written,
    /// Also those of the prelude's traits, in a file that does not import it.
    Prelude,
    Everything,
}

impl Checker<'_> {
    /// Finds a method, and adjusts the receiver to its `self`.
    pub(super) fn method(&mut self, mut receiver: Expr, name: &str, span: Span) -> Result<(Member, Expr)> {
        self.settle()?;
        let mut steps = vec![(Inward::BuiltIn, self.known(&receiver.ty, receiver.span)?)];
        while let Some((step, ty)) = self.inward(&steps[steps.len() - 1].1.clone(), steps.len(), span)? {
            steps.push((step, self.known(&ty, receiver.span)?));
        }
        let types: Vec<_> = steps.iter().map(|(_, ty)| ty.clone()).collect();
        // Without the import, rustc asks for the type of a literal before it is given a method.
        let is_open = types.iter().any(|ty| self.inference.is_open(ty));
        let reaches = [Reach::Written, Reach::Prelude, Reach::Everything];
        for reach in reaches.into_iter().filter(|reach| *reach == Reach::Written || !is_open) {
            let groups = self.candidates(name, &types, reach)?;
            for (taken, ty) in types.iter().enumerate() {
                for borrow in [None, Some(false), Some(true)] {
                    let adjusted = borrow.map_or(ty.clone(), |mutable| ty.clone().borrowed(mutable));
                    let Some(member) = self.pick(&groups, Subject::Receiver(&adjusted), reach, span)? else { continue };
                    receiver = steps.drain(1..=taken).fold(receiver, |place, (step, ty)| step.apply(place, ty));
                    return Ok((
                        member,
                        if let Some(mutable) = borrow { self.borrow(receiver, mutable)? } else { receiver },
                    ));
                }
            }
        }
        Err(self.no_member(&types, name, true, span, receiver.span))
    }

    /// `Type::name`
    pub(super) fn associated_item(&mut self, ty: &Ty, name: &str, span: Span) -> Result<Member> {
        self.settle()?;
        let types = [self.inference.shallow(ty)];
        for reach in [Reach::Written, Reach::Prelude, Reach::Everything] {
            let groups = self.candidates(name, &types, reach)?;
            if let Some(member) = self.pick(&groups, Subject::Owner(ty), reach, span)? {
                return Ok(member);
            }
        }
        Err(self.no_member(&types, name, false, span, span))
    }

    /// The inherent ones, among which are those of a generic parameter's bounds, and then those of the traits in scope.
    fn candidates(&mut self, name: &str, types: &[Ty], reach: Reach) -> Result<[Vec<Candidate>; 2]> {
        let items = &self.front.items;
        let mut bounds = Vec::new();
        for ty in types.iter().filter(|ty| matches!(ty.kind, Kind::Param(_) | Kind::Projection(_) | Kind::Opaque(..))) {
            bounds.extend(
                self.solver()
                    .assumptions_about(ty)?
                    .iter()
                    .filter_map(Predicate::bound)
                    .filter(|bound| bound.args[0] == *ty)
                    .cloned(),
            );
        }
        let [mut inherent, mut of_traits] = [Vec::new(), Vec::new()];
        for def in items.members.get(name).into_iter().flatten().copied() {
            let head = items.head(def).expect("members are functions and constants");
            let is_library = items.is_library(head.scope);
            let is_visible =
                items.is_visible(head.visibility, self.context.scope) || reach == Reach::Everything && !is_library;
            if !is_visible || self.in_library() && !is_library {
                continue;
            }
            let Owner::Trait(id) = head.owner else {
                inherent.push(Candidate { def, assumed: None, doubt: None });
                continue;
            };
            // Only a parameter's bounds count without an import.
            let own = bounds.iter().filter(|bound| bound.id == id && matches!(bound.args[0].kind, Kind::Param(_)));
            inherent.extend(own.map(|bound| Candidate { def, assumed: Some(bound.args.clone()), doubt: None }));
            let prelude = items.known_module(Known::SquallPrelude).filter(|_| reach == Reach::Prelude);
            let names =
                prelude.into_iter().chain([self.context.scope]).flat_map(|scope| items.names_of_trait(id, scope));
            let is_own = self.context.own_trait.as_ref().is_some_and(|own| own.id == id) || reach == Reach::Everything;
            let doubts = names.map(|name| name.ambiguity.clone()).chain(is_own.then_some(None));
            of_traits.extend(doubts.min_by_key(Option::is_some).map(|doubt| Candidate { def, assumed: None, doubt }));
        }
        Ok([inherent, of_traits])
    }

    fn pick(
        &mut self,
        groups: &[Vec<Candidate>; 2],
        subject: Subject,
        reach: Reach,
        span: Span,
    ) -> Result<Option<Member>> {
        for group in groups {
            let mut fitting = Vec::new();
            for candidate in group {
                let before = self.inference.snapshot();
                let mut needed = Vec::new();
                let fits = self
                    .adopt(candidate, subject, &mut needed)
                    .and_then(|member| Ok(member.is_some() && self.solver().may_hold(needed)?));
                self.inference.undo(before);
                fitting.extend(fits.map_err(|error| error.placed(span))?.then_some(candidate));
            }
            let Some(first) = fitting.first() else { continue };
            let head = self.front.items.head(first.def).expect("members have heads");
            if reach == Reach::Everything {
                return Err(self.out_of_reach(head, span));
            }
            if let Some(doubt) = fitting.iter().find_map(|candidate| candidate.doubt.clone()) {
                return Err(doubt.placed(span));
            }
            if fitting.iter().any(|other| other.def != first.def) {
                let message = format!("several items called `{}` apply here", head.name);
                let help = format!("say which, as in `Trait::{}(value, …)`, or annotate the type", head.name);
                return Err(Diagnostic::new(Code::NeedsAnnotation, span, message).help(help).into());
            }
            // Which of a trait's several bounds is meant is left to inference.
            let candidate =
                Candidate { assumed: first.assumed.clone().filter(|_| fitting.len() == 1), ..(*first).clone() };
            let mut needed = Vec::new();
            let member = self.adopt(&candidate, subject, &mut needed)?;
            return self.require_all(span, needed).map(|()| member);
        }
        Ok(None)
    }

    fn out_of_reach(&self, head: &crate::front::names::Head, span: Span) -> Error {
        let Owner::Trait(id) = head.owner else { return private(&head.name, span) };
        let name = &self.front.items[id].head.name;
        Diagnostic::new(
            Code::NoSuchMember,
            span,
            format!("`{}` belongs to the trait `{name}`, which is not in scope", head.name),
        )
        .help(format!("import `{name}` with `use`"))
        .into()
    }

    /// Makes a member that of the subject, if its types allow.
    fn adopt(
        &mut self,
        candidate: &Candidate,
        subject: Subject,
        needed: &mut Vec<Predicate>,
    ) -> Result<Option<Member>> {
        let head = self.front.items.head(candidate.def).expect("members have heads");
        // A block for a type that no kernel can name is not for this one.
        let Ok(context) = self.front.owner_context(head) else { return Ok(None) };
        let generics: Vec<_> = match &candidate.assumed {
            Some(args) => args.to_vec(),
            None => context.generics.iter().map(|param| self.inference.fresh_among(param.possible)).collect(),
        };
        let self_ty = context.self_ty.expect("members have a `Self`").substitute(&generics);
        let (own, given) = match (subject, candidate.def) {
            (Subject::Owner(ty), _) => (self_ty.clone(), ty),
            (Subject::Receiver(ty), Def::Function(id))
                if let Some(receiver) = self.front.items[id].syntax.receiver() =>
            {
                match &receiver.kind {
                    syn::ReceiverKind::Reference(.., mutable) => (self_ty.clone().borrowed(mutable.is_some()), ty),
                    syn::ReceiverKind::Typed(_, written) => {
                        (self.front.reader(&self.front.owner_context(head)?).ty(written)?.substitute(&generics), ty)
                    }
                    _ => (self_ty.clone(), ty),
                }
            }
            _ => return Ok(None),
        };
        // A literal whose type is still open has no inherent members.
        let is_inherent = matches!(head.owner, Owner::Impl(_));
        if !self.inference.unify(&own, given) || is_inherent && self.inference.is_open(&self_ty) {
            return Ok(None);
        }
        needed.extend(self.front.owner_predicates(head)?.iter().map(|predicate| predicate.substitute(&generics)));
        Ok(Some(Member { def: candidate.def, generics }))
    }

    fn no_member(&mut self, types: &[Ty], name: &str, is_method: bool, span: Span, receiver: Span) -> Error {
        let ty = types.iter().find(|ty| !ty.is_reference()).unwrap_or(&types[0]);
        if self.inference.is_open(ty) && self.front.items.members.contains_key(name) {
            let message = format!("cannot call `{name}` on a number whose type is not known yet");
            return Diagnostic::new(Code::NeedsAnnotation, span, message)
                .label(receiver, format!("this is some `{}`", self.show(ty)))
                .help("give the literal that it comes from a suffix, as in `0.0_f32` or `0_u32`")
                .into();
        }
        let has = |this: &mut Self, name: &str| {
            let groups = this.candidates(name, types, Reach::Prelude).unwrap_or_default();
            groups.iter().flatten().any(|candidate| {
                types.iter().any(|ty| {
                    let before = this.inference.snapshot();
                    let mut needed = Vec::new();
                    let fits = matches!(this.adopt(candidate, Subject::Owner(ty), &mut needed), Ok(Some(_)))
                        && this.solver().may_hold(needed).unwrap_or(false);
                    this.inference.undo(before);
                    fits
                })
            })
        };
        let shown = self.show(ty);
        if is_method && has(self, name) {
            let error = Diagnostic::new(Code::NoSuchMember, span, format!("`{name}` is not a method"));
            return error.help(format!("write `{shown}::{name}`")).into();
        }
        let items = &self.front.items;
        let names: Vec<_> =
            items.members.keys().filter(|other| crate::nearest(name, [other]).is_some() && has(self, other)).collect();
        let is_of_iterators =
            items.named(&items[items.known_trait(Known::Iterator)].members, name, Namespace::Value).is_some();
        let help = match ty.kind {
            _ if items.names_around(self.context.scope).contains(&name) => format!("it is a function: `{name}(x)`"),
            Kind::Param(_) => format!("bound `{shown}` by a trait that has it"),
            Kind::Slice | Kind::Array if is_of_iterators => {
                format!("for an iterator's method, write `.iter().{name}(…)`")
            }
            _ => "the language's page in the manual lists the methods".into(),
        };
        Diagnostic::new(Code::NoSuchMember, span, format!("`{shown}` has no `{name}` that a kernel can use"))
            .help(help)
            .suggest(name, names)
            .into()
    }
}
