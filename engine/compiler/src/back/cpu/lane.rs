//! The lane IR: structured code on registers that hold one value or one for each lane, and may be assigned again.
//!
//! A scalar `bool` is 0 or 1. A vector of them is a mask, whose lanes are 32 bits of zeros or of ones.

use crate::Span;
use crate::ir::{Atomic, Calc, Type};
use smallvec::SmallVec;

/// Lanes at most this many elements apart are loaded with what lies between them, and picked out.
pub const CLOSE: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub ty: Type,
    pub lanes: u32,
}

impl Class {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// The bytes of one lane in a register.
    pub fn lane_bytes(self) -> u32 {
        self.ty.size().max(4)
    }

    /// A 128-bit constant from the bits of its lanes.
    pub fn vector_bits(self, lanes: &[u64]) -> u128 {
        (0..self.lanes)
            .map(|lane| u128::from(lanes[lane as usize % lanes.len()]) << (8 * self.lane_bytes() * lane))
            .sum()
    }
}

/// The bytes that a `Shuffle` of words picks.
pub fn shuffled_bytes(words: [u8; 4]) -> [u8; 16] {
    std::array::from_fn(|byte| 4 * words[byte / 4] + byte as u8 % 4)
}

/// Lane `l` is at `base + offset + index[l] * scale + l * step`, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The slot of the frame that holds the base, or with `None` the frame itself.
    pub base: Option<u32>,
    pub offset: i32,
    /// A `u32`.
    pub index: Option<Reg>,
    pub scale: u32,
    pub step: i32,
    /// For LLVM only: a scalar that is added to `index`, with no wrapping.
    pub advance: Option<Reg>,
    /// For LLVM only: the lanes that take part.
    pub mask: Option<Reg>,
}

#[derive(Clone, Debug)]
pub enum Expr {
    /// The bits of each lane, or one value for all.
    Const(SmallVec<[u64; 4]>),
    Copy(Reg),
    Splat(Reg),
    /// All arguments have the result's lanes, except that a shift's count and a select's condition may be scalars.
    /// In 128-bit code, a cast to or from 64 bits works on the two low lanes.
    Calc(Calc, SmallVec<[Reg; 3]>),
    /// Whether any lane of a mask is set.
    Any(Reg),
    /// Extends from the type in memory.
    Load(Type, Address),
    /// Scalar only.
    Atomic(Atomic, Address, SmallVec<[Reg; 2]>),
    /// In 128-bit code only, as are the next two.
    Extract(Reg, u8),
    Insert(Reg, u8, Reg),
    /// Picks 32-bit words from the eight of two vectors.
    Shuffle(Reg, Reg, [u8; 4]),
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Set(Reg, Expr),
    Store(Type, Address, Reg),
    If(Reg, Vec<Stmt>, Vec<Stmt>),
    Loop(Vec<Stmt>),
    /// Stands directly in a `Loop`.
    BreakUnless(Reg),
    Return(u32),
    /// Does nothing: the statements after it come from this place.
    From(Span),
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    classes: Vec<Class>,
    pub body: Vec<Stmt>,
}

impl Code {
    pub fn class(&self, reg: Reg) -> Class {
        self.classes[reg.index()]
    }

    pub fn registers(&self) -> impl ExactSizeIterator<Item = Class> {
        self.classes.iter().copied()
    }

    /// Visits every statement in order.
    pub fn walk(&self, visit: &mut impl FnMut(&Stmt)) {
        fn each(stmts: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
            for stmt in stmts {
                visit(stmt);
                match stmt {
                    Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|side| each(side, visit)),
                    Stmt::Loop(body) => each(body, visit),
                    _ => {}
                }
            }
        }
        each(&self.body, visit);
    }

    /// The places of the accesses that go to memory lane by lane: gathers and scatters.
    pub fn scattered_accesses(&self) -> Vec<Span> {
        let mut span = Span::default();
        let mut found = Vec::new();
        self.walk(&mut |stmt| match stmt {
            Stmt::From(from) => span = *from,
            Stmt::Set(_, Expr::Load(ty, address)) | Stmt::Store(ty, address, _) => {
                let is_uneven = address.index.is_some_and(|index| self.class(index).is_vector());
                found.extend((is_uneven || address.step.abs() > CLOSE * ty.size() as i32).then_some(span));
            }
            _ => {}
        });
        found
    }

    /// Whether each register is assigned more than once. Any other's one assignment comes before all its uses.
    pub fn reassigned(&self) -> Vec<bool> {
        let mut counts = vec![0; self.classes.len()];
        self.walk(&mut |stmt| {
            if let Stmt::Set(reg, _) = stmt {
                counts[reg.index()] += 1;
            }
        });
        counts.into_iter().map(|count| count > 1).collect()
    }

    pub(super) fn register(&mut self, ty: Type, lanes: u32) -> Reg {
        self.classes.push(Class { ty, lanes });
        Reg(self.classes.len() as u32 - 1)
    }

    pub(super) fn push(&mut self, stmt: Stmt) {
        self.body.push(stmt);
    }

    pub(super) fn set(&mut self, ty: Type, lanes: u32, expr: Expr) -> Reg {
        let reg = self.register(ty, lanes);
        self.push(Stmt::Set(reg, expr));
        reg
    }

    pub(super) fn constant(&mut self, ty: Type, lanes: u32, bits: u64) -> Reg {
        let bits = if ty == Type::Bool && lanes > 1 { bits * u64::from(u32::MAX) } else { bits };
        self.set(ty, lanes, Expr::Const([bits][..].into()))
    }

    /// An operation whose result has the class of its last argument, or is a mask for it.
    pub(super) fn calc(&mut self, calc: Calc, args: &[Reg]) -> Reg {
        let Class { ty, lanes } = self.class(args[args.len() - 1]);
        self.set(if calc.is_comparison() { Type::Bool } else { ty }, lanes, Expr::Calc(calc, args.into()))
    }

    /// Starts a nested list of statements, and returns the enclosing one for `close`.
    pub(super) fn open(&mut self) -> Vec<Stmt> {
        std::mem::take(&mut self.body)
    }

    pub(super) fn close(&mut self, enclosing: Vec<Stmt>) -> Vec<Stmt> {
        std::mem::replace(&mut self.body, enclosing)
    }
}
