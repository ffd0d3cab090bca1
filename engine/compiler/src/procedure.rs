//! A call of one of the library's operators, as a host composes it: typed, and with no source text.

use crate::ir::Type;
use crate::program::Holder;
use crate::{Layout, Param, Passing, Span};

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Scalar(Type),
    Half,
}

/// An argument. It takes the type that the function wants there, whose generic parameters follow from all of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// One of the procedure's, by its position.
    Parameter(usize),
    /// By its bits.
    Number(Primitive, u64),
    Array(Vec<Term>),
    /// With its name, and all its fields.
    Struct(&'static str, Vec<(&'static str, Term)>),
    /// Of an enum with no data, as in `Reduction::Sum`.
    Variant(&'static str),
    /// A parameter of the closure around it, or after those the result of one of its steps.
    Local(usize),
    Closure(Box<Closure>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Closure {
    pub params: Vec<Primitive>,
    pub steps: Vec<Step>,
    pub result: Term,
    pub result_type: Primitive,
}

/// A call that gives one number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// In `squall::ops::scalar`.
    pub function: &'static str,
    pub args: Vec<Term>,
    pub result_type: Primitive,
}

/// It is compiled once, and then called with any arrays and sizes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Procedure {
    /// What a profile calls it.
    pub name: String,
    pub params: Vec<ProcedureParam>,
    /// In `squall::ops`.
    pub function: &'static str,
    pub args: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcedureParam {
    pub passing: Passing,
    pub primitive: Primitive,
}

impl Primitive {
    pub const INDEX: Self = Self::Scalar(Type::Usize);

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar(ty) => ty.name(),
            Self::Half => "f16",
        }
    }
}

impl ProcedureParam {
    /// As an entry would have it.
    pub fn named(self, name: &str) -> Param {
        let number = self.primitive.name();
        Param {
            name: name.into(),
            type_name: match self.passing {
                Passing::Value => number.into(),
                Passing::Slice => format!("&[{number}]"),
                Passing::MutSlice => format!("&mut [{number}]"),
            },
            passing: self.passing,
            layout: match self.primitive {
                Primitive::Scalar(ty) => Layout::scalar(ty),
                Primitive::Half => Layout::half(),
            },
            once: false,
            input: None,
            span: Span::default(),
            holder: Holder::default(),
        }
    }
}
