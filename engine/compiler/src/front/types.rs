//! The types of the kernel language.

use super::names::{AdtId, AliasId, ConstId, FunctionId};
use super::scalars::Scalar;
use std::rc::Rc;

/// A type constructor applied to arguments. One shape for all keeps unification and substitution short.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub kind: Kind,
    pub args: List,
}

/// Most types have no arguments, and those need no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct List(Option<Rc<[Ty]>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Scalar(Scalar),
    Str,
    Tuple,
    /// Of an element and a length.
    Array,
    Slice,
    Ref {
        mutable: bool,
    },
    Adt(AdtId),
    Vec,
    /// A function as a value, with its generic arguments.
    Function(FunctionId),
    /// A tuple struct or a tuple variant as a value.
    Constructor(AdtId, usize),
    /// Of the tuple of its parameters, its result, and then the generic arguments of the body that holds it.
    Closure(BodyId, usize),
    /// One of the closures that a host has composed, of the tuple of its parameters and its result.
    Composed(usize),
    /// `fn(…) -> …`, of the tuple of its parameters and its result.
    Pointer,
    /// An associated type, with the arguments of its trait.
    Projection(AliasId),
    /// One of the `impl Trait`s that a function returns, with the function's generic arguments.
    Opaque(FunctionId, usize),
    /// The bits of a const generic argument or an array's length.
    Const(u64),
    Param(usize),
    Var(usize),
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyId {
    Function(FunctionId),
    Const(ConstId),
}

impl std::ops::Deref for List {
    type Target = [Ty];

    fn deref(&self) -> &[Ty] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<Ty> for List {
    fn from_iter<I: IntoIterator<Item = Ty>>(types: I) -> Self {
        let types = types.into_iter();
        Self((types.size_hint().1 != Some(0)).then(|| types.collect::<Rc<[_]>>()).filter(|types| !types.is_empty()))
    }
}

impl List {
    /// The first so many generic parameters, each standing for itself.
    pub fn identity(count: usize) -> Self {
        (0..count).map(|position| Kind::Param(position).into()).collect()
    }
}

impl Ty {
    pub fn new(kind: Kind, args: impl IntoIterator<Item = Ty>) -> Self {
        Self { kind, args: args.into_iter().collect() }
    }

    pub fn unit() -> Self {
        Kind::Tuple.into()
    }

    pub fn is_unit(&self) -> bool {
        self.kind == Kind::Tuple && self.args.is_empty()
    }

    pub fn wrapped(self, kind: Kind) -> Self {
        Self::new(kind, [self])
    }

    pub fn borrowed(self, mutable: bool) -> Self {
        self.wrapped(Kind::Ref { mutable })
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.kind, Kind::Ref { .. })
    }

    pub fn is_unsized(&self) -> bool {
        matches!(self.kind, Kind::Slice | Kind::Str)
    }

    /// The element, pointee or payload.
    pub fn inner(&self) -> &Ty {
        &self.args[0]
    }

    /// Of an array, a slice or text.
    pub fn element(&self) -> Ty {
        if self.kind == Kind::Str { Scalar::U8.into() } else { self.inner().clone() }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Kind::Scalar(ty) = self.kind { Some(ty) } else { None }
    }

    pub fn length(&self) -> Option<u64> {
        if let (Kind::Array, Some(Kind::Const(length))) = (self.kind, self.args.get(1).map(|ty| ty.kind)) {
            Some(length)
        } else {
            None
        }
    }

    pub fn contains(&self, test: &impl Fn(Kind) -> bool) -> bool {
        test(self.kind) || self.args.iter().any(|arg| arg.contains(test))
    }

    pub fn nodes(&self) -> usize {
        1 + self.args.iter().map(Ty::nodes).sum::<usize>()
    }

    /// With each part replaced that `replace` has a replacement for.
    pub fn map(&self, replace: &impl Fn(&Ty) -> Option<Ty>) -> Ty {
        replace(self).unwrap_or_else(|| Ty::new(self.kind, self.args.iter().map(|arg| arg.map(replace))))
    }

    pub fn substitute(&self, generics: &[Ty]) -> Ty {
        self.map(&|ty| if let Kind::Param(position) = ty.kind { Some(generics[position].clone()) } else { None })
    }
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        Self { kind, args: List::default() }
    }
}

impl From<Scalar> for Ty {
    fn from(ty: Scalar) -> Self {
        Kind::Scalar(ty).into()
    }
}
