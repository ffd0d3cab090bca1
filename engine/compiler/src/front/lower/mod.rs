//! The typed tree to IR. Every call is inlined at its own types, so a reference is usually a place known while compiling,
//! a closure is its code, and aggregates fall apart into scalars.

mod arithmetic;
mod builtins;
mod calls;
mod control;
mod derivatives;
mod derived;
mod expr;
mod jumps;
mod lengths;
mod loops;
mod messages;
mod patterns;
mod procedures;
mod references;
mod storage;
mod tasks;

pub(super) use calls::Pointee;
pub(crate) use procedures::lower_procedure;
pub(crate) use tasks::lower_tasks;
pub(super) use tasks::{lower_constant, lower_routine, lower_with};

use super::names::{FunctionId, Known};
use super::scalars::Scalar;
use super::tree::*;
use super::types::{Kind, List, Ty};
use super::{Error, Front};
use crate::ir::{Builder, Calc, Function, Level, Memory, Op, Order, Origin, Space, Stage, Type, Value};
use crate::{Buffer, Code, Diagnostic, Layout, Sites, Span, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::Arc;

pub struct Lowered {
    pub function: Function,
    pub sites: Sites,
    pub buffers: Vec<Buffer>,
    /// The size of one element of each buffer.
    pub element_bytes: FxHashMap<Memory, u32>,
}

/// A value while compiling.
#[derive(Clone)]
enum Val {
    Scalar(Value),
    Parts(Rc<[Val]>),
    /// An array of equal elements.
    Repeat(Rc<Val>),
    /// Whatever lies at a place.
    Stored(Place),
    /// So many elements from a place on.
    Slice(Place, Value),
    Ref(Rc<Val>),
    Vec(Memory),
    /// The body of a `for` loop, on its way through the iterator.
    Body(Rc<loops::LoopBody>),
    /// An array that is yet to be filled, so that writing it does nothing.
    Unset,
    /// All zeros, or nothing that will be read.
    Zero,
}

/// A value with its type, which has nothing left open.
#[derive(Clone)]
struct Typed {
    val: Val,
    ty: Ty,
}

/// An address in bytes: `offset`, plus each index times its stride.
#[derive(Clone)]
struct Place {
    memory: Memory,
    terms: Vec<(Value, u32)>,
    offset: u32,
}

impl From<Memory> for Place {
    fn from(memory: Memory) -> Self {
        Self { memory, terms: Vec::new(), offset: 0 }
    }
}

/// Why an expression has no value.
enum Stop {
    /// It jumps away or fails, so what follows is dead.
    Diverged,
    Error(Error),
}

type Result<T> = std::result::Result<T, Stop>;

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Stop::Error(error.into())
    }
}

/// One call being inlined.
struct Frame {
    body: Rc<Body>,
    generics: List,
    locals: Vec<Val>,
    targets: Vec<Option<jumps::JumpTarget>>,
}

/// A parallel loop around the code being lowered.
struct Enclosing {
    level: Level,
    span: Span,
    /// How a message names the iteration.
    name: Arc<str>,
    value: Value,
}

struct Lowerer<'f> {
    front: &'f Front,
    b: Builder,
    sites: Sites,
    buffers: Vec<Buffer>,
    element_bytes: FxHashMap<Memory, u32>,
    /// How many calls around the code being lowered are differentiated.
    derivatives: usize,
    /// Memory that never changes once it is filled.
    frozen: FxHashSet<Memory>,
    /// For a `usize` that was made from a `u32`, that.
    words: FxHashMap<Value, Value>,
    references: references::References,
    frames: Vec<Frame>,
    /// Usually the last frame, but the body of a `for` loop runs beneath those of its iterator.
    current: usize,
    /// The user's functions that are being inlined.
    calls: Vec<(FunctionId, List)>,
    pointers: calls::Pointers,
    composition: procedures::Composition,
    jumps: jumps::Jumps,
    parallel: Vec<Enclosing>,
    /// Whether one of the user's `for` loops has begun, and its body has not.
    is_in_loop_head: bool,
    origin: Arc<Origin>,
    mode: Mode,
    depth: usize,
    steps: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Program,
    /// Overflow is an error.
    Constant,
    /// Nothing is checked.
    Routine,
}

impl<'f> Lowerer<'f> {
    fn new(front: &'f Front, name: &str, mode: Mode) -> Self {
        Self {
            front,
            b: Builder::new(Function::new(name, Stage::Lowered)),
            sites: Sites::default(),
            buffers: Buffer::reserved(),
            element_bytes: FxHashMap::default(),
            derivatives: 0,
            frozen: FxHashSet::default(),
            words: FxHashMap::default(),
            references: references::References::default(),
            frames: Vec::new(),
            current: 0,
            calls: Vec::new(),
            pointers: calls::Pointers::default(),
            composition: procedures::Composition::default(),
            jumps: jumps::Jumps::default(),
            parallel: Vec::new(),
            is_in_loop_head: false,
            origin: Arc::default(),
            mode,
            depth: 0,
            steps: 0,
        }
    }

    fn finish(self, params: &[Value], yields: &[Value]) -> Lowered {
        let mut function = self.b.finish(params, yields);
        self.references.resolve(&mut function);
        function.verify("lowering");
        Lowered { function, sites: self.sites, buffers: self.buffers, element_bytes: self.element_bytes }
    }

    fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.current]
    }

    /// Lowers code of a body, with variables of its own.
    fn within<T>(&mut self, body: &Rc<Body>, generics: List, lower: impl FnOnce(&mut Self) -> T) -> T {
        let locals = vec![Val::Zero; body.locals.len()];
        let targets = vec![None; body.targeted.len()];
        let outer = std::mem::replace(&mut self.current, self.frames.len());
        self.frames.push(Frame { body: body.clone(), generics, locals, targets });
        let result = lower(self);
        self.frames.pop();
        self.current = outer;
        result
    }

    /// A type of the current body, with nothing left open.
    fn concrete(&self, ty: &Ty) -> Result<Ty> {
        let frame = &self.frames[self.current];
        Ok(self.front.reveal(&frame.body.inference.resolve(ty).substitute(&frame.generics))?)
    }

    fn all_concrete(&self, types: &[Ty]) -> Result<List> {
        types.iter().map(|ty| self.concrete(ty)).collect()
    }

    fn layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        Ok(self.front.layout(ty)?)
    }

    fn scalar_type(&self, ty: &Ty) -> Result<Type> {
        self.front.as_scalar(ty)?.ok_or(Stop::Diverged)
    }

    fn error(&self, code: Code, message: impl Into<String>, help: &str) -> Stop {
        Diagnostic::new(code, self.b.span, message).help(help).into()
    }

    fn check_limits(&mut self) -> Result<()> {
        self.steps += 1;
        let message = if self.b.value_count().max(self.steps / 8) > limits::VALUES {
            format!("with its helpers inlined, this is larger than the limit of {} operations", limits::VALUES)
        } else if self.b.depth() > limits::CONTROL_DEPTH || self.depth > 2 * limits::EXPRESSION_TOKENS {
            format!("with its helpers inlined, this nests deeper than the limit of {}", limits::CONTROL_DEPTH)
        } else {
            return Ok(());
        };
        Err(self.error(Code::Limit, message, "call helpers from loops instead of repeating the calls"))
    }
}
