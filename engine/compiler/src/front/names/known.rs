//! The library's items that the compiler itself refers to.

use super::*;
use crate::ir::Calc;

macro_rules! known {
    ($($variant:ident $(= $name:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Known {
            $($variant,)*
        }

        impl Known {
            pub fn from_name(name: &str) -> Option<Self> {
                $(if name == [$($name,)? stringify!($variant)][0] {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

known! {
    Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Neg, Not,
    AddAssign, SubAssign, MulAssign, DivAssign, RemAssign, BitAndAssign, BitOrAssign, BitXorAssign, ShlAssign, ShrAssign,
    Deref, DerefMut, Index, IndexMut, Fn, FnMut, FnOnce, Drop, Sized,
    Copy, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Display,
    From, Iterator, IntoIterator,
    Option, Result, Ordering, Range, RangeInclusive, RangeFrom, RangeTo, RangeToInclusive, RangeFull,
    Half = "f16",
    StandardPrelude = "standard_prelude",
    SquallPrelude = "squall_prelude",
    Crates = "crates",
    Operators = "operators",
    WideIntegers = "wide",
}

impl Known {
    /// The traits that a tuple has if its parts do, and that a struct or an enum can derive.
    pub fn is_derivable(self) -> bool {
        use Known::*;
        matches!(self, Copy | Clone | Default | PartialEq | Eq | PartialOrd | Ord | Hash | Debug)
    }

    /// The trait that overloads an operator, or its assigning form.
    pub fn of_operator(calc: Calc, assigns: bool) -> Self {
        use Known::*;
        let forms = match calc {
            Calc::Add => [Add, AddAssign],
            Calc::Sub => [Sub, SubAssign],
            Calc::Mul => [Mul, MulAssign],
            Calc::Div => [Div, DivAssign],
            Calc::Rem => [Rem, RemAssign],
            Calc::And => [BitAnd, BitAndAssign],
            Calc::Or => [BitOr, BitOrAssign],
            Calc::Xor => [BitXor, BitXorAssign],
            Calc::Shl => [Shl, ShlAssign],
            Calc::Shr => [Shr, ShrAssign],
            Calc::Neg => [Neg; 2],
            _ => [Not; 2],
        };
        forms[usize::from(assigns)]
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Known::Fn | Known::FnMut | Known::FnOnce)
    }
}

impl Items {
    pub fn known_trait(&self, known: Known) -> TraitId {
        let Some(Def::Trait(id)) = self.known.get(&known) else { unreachable!("the library has the trait {known:?}") };
        *id
    }

    pub fn known_adt(&self, known: Known) -> AdtId {
        let Some(Def::Adt(id)) = self.known.get(&known) else { unreachable!("the library has the type {known:?}") };
        *id
    }

    /// `None` while the library is being collected.
    pub fn known_module(&self, known: Known) -> Option<ScopeId> {
        if let Def::Module(id) = self.known.get(&known)? { Some(*id) } else { None }
    }

    /// The trait's method of that name, or with none its first.
    pub fn known_method(&self, known: Known, name: Option<&str>) -> FunctionId {
        let wanted = |def: &Def| match *def {
            Def::Function(id) if name.is_none_or(|name| self[id].head.name == name) => Some(id),
            _ => None,
        };
        self[self.known_trait(known)].members.iter().find_map(wanted).expect("the library's trait has the method")
    }

    /// The trait's first associated type.
    pub fn known_output(&self, known: Known) -> AliasId {
        let alias = |def: &Def| if let Def::Alias(id) = def { Some(*id) } else { None };
        self[self.known_trait(known)].members.iter().find_map(alias).expect("the library's trait has a type")
    }

    pub fn known_as(&self, ty: &Ty) -> Option<Known> {
        if let Kind::Adt(id) = ty.kind { self[id].head.known } else { None }
    }
}
