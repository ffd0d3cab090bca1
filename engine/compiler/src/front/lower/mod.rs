//! The typed tree to IR. Helpers are inlined, so a reference is a place known while compiling, and aggregates fall
//! apart into scalars.

mod builtins;
mod control;
mod expr;
mod jumps;
mod loops;
mod messages;
mod patterns;
mod storage;
mod tasks;

pub(crate) use tasks::lower_tasks;
pub(super) use tasks::{lower_constant, lower_routine, lower_with};

use super::tree::*;
use super::types::{Kind, Ty};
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
    Iter(Rc<loops::Iter>),
    /// All zeros, or nothing that will be read.
    Zero,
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
    generics: Vec<Ty>,
    args: Vec<(Val, Ty)>,
    locals: Vec<Val>,
    targets: Vec<Option<jumps::JumpTarget>>,
}

/// A parallel loop around the code being lowered.
struct Enclosing {
    level: Level,
    span: Span,
    /// How a message names the iteration.
    label: (Arc<str>, Value),
}

/// What outlives the lowering of one task.
struct Output {
    b: Builder,
    sites: Sites,
    buffers: Vec<Buffer>,
    /// Memory that never changes once it is filled.
    frozen: FxHashSet<Memory>,
    /// For the length of each buffer, the `u32` that it was made from.
    lengths: FxHashMap<Value, Value>,
}

struct Lowerer<'f, 'a> {
    front: &'f mut Front<'a>,
    b: &'f mut Builder,
    sites: &'f mut Sites,
    buffers: &'f mut Vec<Buffer>,
    frozen: &'f mut FxHashSet<Memory>,
    lengths: &'f mut FxHashMap<Value, Value>,
    frames: Vec<Frame>,
    calls: Vec<usize>,
    jumps: jumps::Jumps,
    parallel: Vec<Enclosing>,
    origin: Arc<Origin>,
    /// What the reference stored at an offset of a memory points into.
    pointees: FxHashMap<(Memory, u32), Memory>,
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

impl Output {
    fn new(name: &str) -> Self {
        let b = Builder::new(Function::new(name, Stage::Lowered));
        Self {
            b,
            sites: Sites::default(),
            buffers: Buffer::reserved(),
            frozen: FxHashSet::default(),
            lengths: FxHashMap::default(),
        }
    }

    fn lowerer<'f, 'a>(&'f mut self, front: &'f mut Front<'a>, mode: Mode) -> Lowerer<'f, 'a> {
        Lowerer {
            front,
            b: &mut self.b,
            sites: &mut self.sites,
            buffers: &mut self.buffers,
            frozen: &mut self.frozen,
            lengths: &mut self.lengths,
            frames: Vec::new(),
            calls: Vec::new(),
            jumps: jumps::Jumps::default(),
            parallel: Vec::new(),
            origin: Arc::default(),
            pointees: FxHashMap::default(),
            mode,
            depth: 0,
            steps: 0,
        }
    }

    fn finish(self, params: &[Value], yields: &[Value]) -> Lowered {
        let function = self.b.finish(params, yields);
        function.verify("lowering");
        Lowered { function, sites: self.sites, buffers: self.buffers }
    }
}

impl Lowerer<'_, '_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code is lowered inside a call")
    }

    /// A type of the current body, with nothing left open.
    fn concrete(&mut self, ty: &Ty) -> Ty {
        let frame = self.frame();
        frame.body.inference.resolve(ty).substitute(&frame.generics)
    }

    fn layout(&mut self, ty: &Ty) -> Result<Rc<Layout>> {
        Ok(self.front.layout(ty, self.b.span)?)
    }

    fn scalar_type(&mut self, ty: &Ty) -> Result<Type> {
        Ok(match ty.scalar() {
            Some(ty) => ty,
            None => self.layout(ty)?.scalar_type().ok_or(Stop::Diverged)?,
        })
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

    fn call(&mut self, id: usize, generics: Vec<Ty>, args: Vec<Val>) -> Result<Val> {
        let item = self.front.items.functions[id];
        let name = &item.syntax.signature.ident;
        if self.calls.contains(&id) && !self.front.items.is_library(item.scope) {
            let help = "write it as a loop, with an array for a stack if it needs one";
            return Err(self.error(
                Code::Recursion,
                format!("`{name}` calls itself, and a kernel cannot recurse"),
                help,
            ));
        }
        if generics.iter().any(|ty| ty.nodes() > limits::TYPE_NODES) {
            return Err(super::declarations::type_too_complex(self.b.span).into());
        }
        let body = self.front.body(id, self.b.span)?;
        let result = self.front.signature(id, self.b.span)?.result.substitute(&generics);
        let outer = self.origin.clone();
        if self.parallel.is_empty()
            && let Some(origin) = self.front.origin(id)?
        {
            self.origin = Origin { call: self.b.value_count(), ..origin }.into();
        }
        self.calls.push(id);
        let value = self.inline(body, generics, args, &result);
        self.calls.pop();
        self.origin = outer;
        value
    }

    fn inline(&mut self, body: Rc<Body>, generics: Vec<Ty>, args: Vec<Val>, result: &Ty) -> Result<Val> {
        self.enter(&body, generics);
        let value = (|| {
            for ((pattern, ty), arg) in body.params.iter().zip(args) {
                let ty = self.concrete(ty);
                self.frame().args.push((arg.clone(), ty));
                self.bind(pattern, arg)?;
            }
            self.with_target(RETURN, result, |this| this.value(&body.value))
        })();
        self.frames.pop();
        value
    }

    fn enter(&mut self, body: &Rc<Body>, generics: Vec<Ty>) {
        let locals = vec![Val::Zero; body.locals.len()];
        let targets = vec![None; body.targeted.len()];
        self.frames.push(Frame { body: body.clone(), generics, args: Vec::new(), locals, targets });
    }
}
