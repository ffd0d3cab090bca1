//! The lane IR: structured code on registers that hold one value or one for each lane, and may be assigned again.
//!
//! A scalar `bool` is 0 or 1. A vector of them is a mask, whose lanes are all zeros or all ones.

use crate::Span;
use crate::ir::{Atomic, Calc, Type};
use smallvec::SmallVec;

/// Lanes at most this many elements apart are loaded with what lies between them, and picked out.
pub const CLOSE: i32 = 4;
/// Of the processor's caches.
pub const LINE_BYTES: u32 = 64;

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
        if self.ty == Type::Bool || !self.is_vector() { self.ty.size().max(4) } else { self.ty.size() }
    }

    /// A 128-bit constant from the bits of its lanes.
    pub fn vector_bits(self, lanes: &[u64]) -> u128 {
        let bits = 8 * self.lane_bytes();
        let of_lane = |lane: u32| u128::from(lanes[lane as usize % lanes.len()]) % (1 << bits);
        (0..self.lanes).map(|lane| of_lane(lane) << (bits * lane)).sum()
    }
}

/// Turns the squares in each 128 bits of two or four rows on their side. `shuffle` picks 32-bit words from the eight of two
/// rows, alike in each 128 bits.
pub(super) fn transposed<T>(rows: &[T], mut shuffle: impl FnMut(&T, &T, [u8; 4]) -> T) -> Vec<T> {
    const HALVES: [[u8; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];
    if let [first, second] = rows {
        return HALVES.map(|words| shuffle(first, second, words)).into();
    }
    let mut columns = Vec::new();
    for words in [[0, 4, 1, 5], [2, 6, 3, 7]] {
        let upper = shuffle(&rows[0], &rows[1], words);
        let lower = shuffle(&rows[2], &rows[3], words);
        columns.extend(HALVES.map(|half| shuffle(&upper, &lower, half)));
    }
    columns
}

/// Lane `l` is at `base + offset + index[l] * scale + l * step`, in bytes.
#[derive(Clone, Copy, Debug, Default)]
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
    /// For LLVM only: accesses that differ in this never overlap.
    pub owner: u32,
    /// For LLVM only: a store of whole, aligned lines that goes past the caches.
    pub streams: bool,
}

impl Address {
    /// So many elements further on.
    pub(super) fn past(self, elements: usize, ty: Type) -> Self {
        Self { offset: self.offset + (elements as u32 * ty.size()) as i32, ..self }
    }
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
    /// Picks bytes from the 32 of two vectors.
    Shuffle(Reg, Reg, [u8; 16]),
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Set(Reg, Expr),
    Store(Type, Address, Reg),
    /// In wide code only, with no mask: each lane's elements from its address on, one into each register. Unless they
    /// fill the room between the lanes, they have 32 or 64 bits.
    LoadRun(Type, Address, SmallVec<[Reg; 4]>),
    StoreRun(Type, Address, SmallVec<[Reg; 4]>),
    /// In wide code only: a hint that the line of each lane will soon be wanted. It may lie anywhere.
    Prefetch(Address),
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

    /// Whether the lanes' addresses are evenly spaced.
    pub(super) fn is_even(&self, address: &Address) -> bool {
        address.index.is_none_or(|index| !self.class(index).is_vector())
    }

    /// Whether runs of so many elements lie one behind the other.
    pub(super) fn is_dense(&self, address: &Address, ty: Type, count: usize) -> bool {
        self.is_even(address) && address.step == (count as u32 * ty.size()) as i32
    }

    /// For each register, the signed integer that a mask's lanes are best held as: one as wide as the numbers whose
    /// comparison it comes from. Any other register has its own type.
    pub(super) fn mask_elements(&self) -> Vec<Type> {
        let is_mask = |class: Class| class.ty == Type::Bool && class.is_vector();
        let mut elements: Vec<_> = self.registers().map(|class| class.ty).collect();
        // A loop's mask is assigned again at its end, so it takes two rounds to reach every use.
        for _ in 0..2 {
            self.walk(&mut |stmt| {
                let (reg, sources) = match stmt {
                    Stmt::Set(reg, Expr::Copy(from)) => (reg, std::slice::from_ref(from)),
                    Stmt::Set(reg, Expr::Calc(_, args)) => (reg, &args[..]),
                    _ => return,
                };
                let source = sources.iter().rev().map(|source| elements[source.index()]).find(|ty| *ty != Type::Bool);
                if let Some(ty) = source.filter(|_| is_mask(self.class(*reg))) {
                    elements[reg.index()] = ty.mask_element();
                }
            });
        }
        let settled = |(ty, class): (Type, Class)| if is_mask(Class { ty, ..class }) { Type::I32 } else { ty };
        elements.into_iter().zip(self.registers()).map(settled).collect()
    }

    /// Whether each register is assigned more than once. Any other's one assignment comes before all its uses.
    pub fn reassigned(&self) -> Vec<bool> {
        let mut counts = vec![0; self.classes.len()];
        self.walk(&mut |stmt| match stmt {
            Stmt::Set(reg, _) => counts[reg.index()] += 1,
            Stmt::LoadRun(.., regs) => regs.iter().for_each(|reg| counts[reg.index()] += 1),
            _ => {}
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
