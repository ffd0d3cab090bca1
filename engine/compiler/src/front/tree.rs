//! The typed tree: names resolved, and every dereference, borrow and coercion spelt out.

use super::infer::Inference;
use super::names::{ConstId, FunctionId, Known};
use super::types::{List, Ty};
use crate::Span;
use crate::ir::Calc;
use crate::site::Format;
use std::rc::Rc;
use std::sync::Arc;

pub type LocalId = usize;
/// A place that a jump leads to: the end of a function, closure, block, loop or iteration.
pub type TargetId = usize;

/// A checked function or constant. Its types are read through `inference`.
pub struct Body {
    pub code: Definition,
    pub locals: Vec<Local>,
    pub closures: Vec<Closure>,
    /// Whether anything jumps to each target.
    pub targeted: Vec<bool>,
    /// The types behind the `impl Trait`s of its result.
    pub hidden_types: Vec<Ty>,
    pub is_library: bool,
    pub inference: Inference,
}

/// What a function or a closure does.
pub struct Definition {
    pub params: Vec<Pattern>,
    pub value: Expr,
    pub result: Ty,
    pub on_return: TargetId,
}

pub struct Closure {
    pub code: Definition,
    pub captures: Vec<Capture>,
}

pub struct Capture {
    pub local: LocalId,
    pub by_ref: bool,
    pub usage: Usage,
    /// As the closure holds it.
    pub ty: Ty,
}

/// The most that is done to a variable's own storage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Read,
    /// It is called as an `FnMut`, which changes only a closure that has state of its own.
    Called,
    Changed,
}

pub struct Local {
    pub name: Arc<str>,
    pub ty: Ty,
    pub mutable: bool,
    pub usage: Usage,
    pub span: Span,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

pub enum Literal {
    /// Of an integer, a `bool` or a `char`. The greater half of `u128` is negative here.
    Integer(i128),
    /// Decimal digits, which round once, to whichever type is inferred.
    Float(String),
    Text(String),
}

/// An operator is built in where its operands turn out to be scalars, and otherwise calls its trait.
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    Const(ConstId, List),
    ConstParam(usize),
    /// A tuple, an array or a struct: the parts in the order of evaluation, each with its position. A function as a
    /// value has none.
    Aggregate(Vec<(usize, Expr)>),
    /// Likewise, for the variant of this number.
    Variant(usize, Vec<(usize, Expr)>),
    /// A struct whose other fields come from a base.
    Update(Vec<(usize, Expr)>, Box<Expr>),
    Repeat(Box<Expr>),
    NewVec(Box<Expr>, Box<Expr>),
    Closure(usize),

    Unary(Calc, Box<Expr>),
    Binary(Calc, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Modify(Calc, Box<Expr>, Box<Expr>),

    Borrow(Box<Expr>),
    /// Of a reference, or of a `Vec` to its slice.
    Deref(Box<Expr>),
    /// An array, seen as a slice.
    Unsize(Box<Expr>),
    /// A value that is no place, in a variable so that its parts can be changed.
    Temporary(Box<Expr>),
    /// A function or a closure, as a pointer.
    Point(Box<Expr>),
    Field(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    /// The place that `Deref` gives, or with an index `Index`, or their mutable twins.
    Overloaded {
        base: Box<Expr>,
        index: Option<Box<Expr>>,
        mutable: bool,
    },

    Call(FunctionId, List, Vec<Expr>),
    /// A call of a value.
    Invoke(Box<Expr>, Vec<Expr>),
    /// An operation that the library leaves to the compiler.
    Builtin(Builtin, Vec<Expr>),
    /// Fails the run unless the condition holds; with no condition, always.
    Assert(Option<Box<Expr>>, Vec<Piece>),
    Print(Vec<Piece>),

    Block(Vec<Expr>, Option<Box<Expr>>),
    /// A block that `break` can leave.
    Labelled(TargetId, Box<Expr>),
    Let {
        pattern: Pattern,
        value: Option<Box<Expr>>,
        otherwise: Option<Box<Expr>>,
    },
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    /// `let` as a condition, which stands only in the guard of an `Arm`.
    Matches(Pattern, Box<Expr>),
    Loop(Rc<Loop>),
    Jump(TargetId, Option<Box<Expr>>),
}

macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident,)*) => {
        /// The library writes `builtin!(Name, operands…)`, or `builtin!(name, operands…)` for a calculation.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Builtin {
            Calc(Calc),
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($variant) => Some(Self::$variant),)*
                    _ => Calc::from_name(name).map(Self::Calc),
                }
            }
        }
    };
}

builtins! {
    /// These are about the first generic argument of the function that holds them.
    Bits,
    Least,
    Greatest,
    SizeOf,
    AlignOf,
    HasState,
    IsBuiltIn,
    /// Whether `clone` runs none of the user's code.
    IsClonedPlainly,

    /// To the result's type, between any numbers.
    Cast,
    /// Of a reference to an enum, and a variant's number.
    IsVariant,
    /// Of a reference: the number that tells the variants apart, or zero where there are none.
    Tag,
    /// An enum of two variants, with another tag.
    WithTag,

    Length,
    /// A reference to an element, with no check.
    Element,
    /// The value of an element of an array, which need not be in memory for that.
    ArrayElement,
    /// So many elements from an index on, with no check.
    Piece,
    /// `slice[from..to]`, where the last operand tells whether `to` is included.
    SubSlice,
    /// The same place as another type: text as bytes, the start of a slice as an array, or a slice of arrays as flat.
    Reinterpret,
    /// A slice with another length, counted in the result's elements.
    Resize,
    /// A slice of the one value that a reference is to.
    Alone,
    /// An array whose elements are yet to be written.
    Unset,
    Swap,
    /// Whether a reference is to a temporary, which nothing will look at afterwards.
    IsTemporary,

    AtomicAdd,
    AtomicMin,
    AtomicMax,
    AtomicAnd,
    AtomicOr,
    AtomicSwap,
    AtomicLoad,
    AtomicCompareSwap,

    /// Arithmetic on the lengths of iterators, which stays in 32 bits where they have no more.
    RangeLength,
    Shorter,
    Less,
    Quotient,
    QuotientUp,
    /// Runs the body of a `for` loop for one item.
    RunBody,
    /// Runs it for each number from the first operand up to the second.
    CountBetween,
    /// Runs it for each position below a length, at a level of parallelism.
    CountPositions,
    /// The level at which to fill so many elements: parallel in serial code, unless they are few.
    LevelForAll,
    /// Refuses the program with a message and a help.
    Refuse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    pub fn known(self) -> Known {
        if matches!(self, Self::Eq | Self::Ne) { Known::PartialEq } else { Known::PartialOrd }
    }

    pub fn method(self) -> &'static str {
        ["eq", "ne", "lt", "le", "gt", "ge"][self as usize]
    }
}

pub enum Piece {
    Text(String),
    Value(LocalId, Format),
}

pub struct Loop {
    pub head: Head,
    pub body: Expr,
    pub on_break: TargetId,
    pub on_continue: TargetId,
}

pub enum Head {
    Forever,
    While(Expr),
    /// With the iterator.
    For(Pattern, Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Ty,
}

#[derive(Clone)]
pub enum PatternKind {
    Wild,
    Bind {
        local: LocalId,
        by_ref: bool,
        rest: Option<Box<Pattern>>,
    },
    Deref(Box<Pattern>),
    /// Some parts of a tuple, an array or a struct, by position.
    Parts(Vec<(usize, Pattern)>),
    /// Likewise, of the variant of this number.
    Variant(usize, Vec<(usize, Pattern)>),
    /// The first and the last elements of a slice or an array, and a pattern for those between if there may be any.
    Elements {
        front: Vec<Pattern>,
        middle: Option<Box<Pattern>>,
        back: Vec<Pattern>,
    },
    /// From the first to the second, of a type of at most 64 bits. `i128`'s own bounds stand for open ends.
    Integers(i128, i128),
    /// Each value is compared with the subject, which is on the left.
    Compared(Vec<(Comparison, Rc<Expr>)>),
    Or(Vec<Pattern>),
}

impl Expr {
    pub fn new(kind: ExprKind, ty: impl Into<Ty>, span: Span) -> Self {
        Self { kind, ty: ty.into(), span }
    }

    pub fn unit(span: Span) -> Self {
        Self::new(ExprKind::Aggregate(Vec::new()), Ty::unit(), span)
    }

    /// Wraps the expression in an implicit operation.
    pub fn adjusted(self, wrap: impl FnOnce(Box<Expr>) -> ExprKind, ty: Ty) -> Self {
        Self { span: self.span, kind: wrap(self.into()), ty }
    }

    pub fn is_place(&self) -> bool {
        match &self.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Unsize(base) => base.is_place(),
            kind => matches!(kind, ExprKind::Local(_) | ExprKind::Deref(_) | ExprKind::Overloaded { .. }),
        }
    }
}

impl Pattern {
    pub fn new(kind: PatternKind, ty: impl Into<Ty>) -> Self {
        Self { kind, ty: ty.into() }
    }

    /// The patterns directly inside it.
    pub fn children(&self) -> Vec<&Pattern> {
        match &self.kind {
            PatternKind::Bind { rest, .. } => rest.iter().map(|rest| &**rest).collect(),
            PatternKind::Deref(inner) => vec![inner],
            PatternKind::Parts(parts) | PatternKind::Variant(_, parts) => parts.iter().map(|(_, part)| part).collect(),
            PatternKind::Elements { front, middle, back } => {
                front.iter().chain(middle.as_deref()).chain(back).collect()
            }
            PatternKind::Or(cases) => cases.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Pattern> {
        match &mut self.kind {
            PatternKind::Bind { rest, .. } => rest.iter_mut().map(|rest| &mut **rest).collect(),
            PatternKind::Deref(inner) => vec![inner],
            PatternKind::Parts(parts) | PatternKind::Variant(_, parts) => {
                parts.iter_mut().map(|(_, part)| part).collect()
            }
            PatternKind::Elements { front, middle, back } => {
                front.iter_mut().chain(middle.as_deref_mut()).chain(back).collect()
            }
            PatternKind::Or(cases) => cases.iter_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// The variables that it binds.
    pub fn locals(&self) -> Vec<LocalId> {
        let inner = self.children().into_iter().flat_map(Pattern::locals);
        match &self.kind {
            PatternKind::Bind { local, .. } => inner.chain([*local]).collect(),
            PatternKind::Or(cases) => cases[0].locals(),
            _ => inner.collect(),
        }
    }
}
