//! The small kernels and the scratch buffers that guards bring along.

use super::buffer_of;
use crate::Kernel;
use crate::ir::*;
use crate::passes::TIDY;
use std::sync::Arc;

/// The position of a kernel in `Guarded::kernels`.
pub type Helper = usize;

pub struct Helpers {
    origin: Arc<Origin>,
    kernels: Vec<Kernel>,
    scratch: std::ops::Range<u32>,
}

/// A buffer as a helper must know it.
#[derive(Clone)]
pub struct Array {
    pub number: u32,
    name: Arc<str>,
}

impl Array {
    pub fn new(name: &str, number: u32) -> Self {
        Self { number, name: name.into() }
    }

    pub fn of(function: &Function, memory: Memory) -> Self {
        Self { number: buffer_of(function, memory), name: function.memory(memory).name.clone() }
    }

    pub fn within(&self, function: &mut Function) -> Memory {
        function.buffer(&self.name, self.number)
    }
}

impl Helpers {
    pub fn new(kernel: &Kernel, first_scratch: u32) -> Self {
        let origin = Origin { rounding: Rounding::Exact, ..kernel.grid().origin.clone() };
        Self { origin: origin.into(), kernels: Vec::new(), scratch: first_scratch..first_scratch }
    }

    pub fn scratch(&mut self, name: &str) -> Array {
        self.scratch.end += 1;
        Array::new(name, self.scratch.end - 1)
    }

    /// A kernel with `AXES` extents, and then the parameters that `body` adds.
    pub fn add<const AXES: usize>(&mut self, name: &str, body: impl FnOnce(&mut Builder, [Value; AXES])) -> Helper {
        let mut b = Builder::new(Function::new(name, Stage::Widened));
        let extents = [(); AXES].map(|()| b.new_param(Type::U32, "extent").0);
        let indices = [(); AXES].map(|()| b.new_named(Type::U32, "i"));
        let region = b.region(&indices, |b| body(b, indices));
        b.emit(Op::Parallel(Level::Grid, self.origin.clone()), &extents, &[], vec![region]);
        let params = b.body.params.clone();
        let mut function = b.finish(&params, &[]);
        function.verify(name);
        TIDY.run(&mut function);
        self.adopt(function)
    }

    pub fn adopt(&mut self, function: Function) -> Helper {
        self.kernels.push(function.into());
        self.kernels.len()
    }

    /// Its one argument is the number of words.
    pub fn clearing(&mut self, array: &Array) -> Helper {
        self.add("clear", |b, [index]| {
            let memory = array.within(b);
            let zero = b.word(0);
            b.store(memory, index, zero);
        })
    }

    /// Its arguments are the number of elements, and where they start in each array.
    pub fn copying(&mut self, from: &Array, to: &Array, ty: Type) -> Helper {
        self.add("copy", |b, [index]| {
            let [from, to] = [from, to].map(|array| array.within(b));
            let [source, target] = ["from", "to"].map(|name| b.past_parameter(name, index));
            let value = b.load_widened(from, ty, source);
            b.effect(Op::Store(to, ty), &[target, value]);
        })
    }

    /// All the kernels, and the numbers of the scratch buffers.
    pub fn finish(self, main: Kernel) -> (Vec<Kernel>, Vec<u32>) {
        ([main].into_iter().chain(self.kernels).collect(), self.scratch.collect())
    }
}

impl Builder {
    /// A new parameter, plus an offset.
    pub(super) fn past_parameter(&mut self, name: &str, offset: Value) -> Value {
        let (start, _) = self.new_param(Type::U32, name);
        self.calc(Calc::Add, [start, offset])
    }

    /// Whether two numbers have different bits.
    pub(super) fn differ(&mut self, first: Value, second: Value) -> Value {
        let ty = self.ty(first).unsigned();
        let bits = [first, second].map(|value| self.bitcast(value, ty));
        self.calc(Calc::Ne, bits)
    }
}
