//! Writing and rewriting IR. The builder folds constants, so no instruction has only constant arguments.

use super::*;
use std::ops::{Deref, DerefMut};

pub struct Builder {
    function: Function,
    /// The regions being written, innermost last.
    open: Vec<Vec<Inst>>,
    replacements: FxHashMap<Value, Value>,
    /// Given to every new instruction.
    pub span: Span,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

impl Function {
    /// Replaces the body by what `write` makes of the old one's instructions.
    pub(crate) fn rebuild(&mut self, write: impl FnOnce(&mut Builder, Vec<Inst>)) {
        let Region { params, insts, yields } = std::mem::take(&mut self.body);
        let mut b = Builder::new(std::mem::take(self));
        write(&mut b, insts);
        *self = b.finish(&params, &yields);
    }

    /// Hands every instruction to `rule`, inner ones first, with replacements applied to its arguments.
    /// The rule pushes the instruction, or emits others and replaces its results.
    pub(crate) fn rewrite(&mut self, mut rule: impl FnMut(&mut Builder, Inst)) {
        self.rebuild(|b, insts| b.rewrite(insts, &mut rule));
    }
}

impl Builder {
    pub fn new(function: Function) -> Self {
        Self { function, open: vec![Vec::new()], replacements: FxHashMap::default(), span: Span::default() }
    }

    pub fn finish(mut self, params: &[Value], yields: &[Value]) -> Function {
        self.function.body = self.close(params, yields);
        self.function
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close(&mut self, params: &[Value], yields: &[Value]) -> Region {
        let insts = self.open.pop().expect("a region is open");
        Region { params: params.into(), insts, yields: yields.iter().map(|value| self.resolve(*value)).collect() }
    }

    pub fn push(&mut self, inst: Inst) {
        self.open.last_mut().expect("a region is open").push(inst);
    }

    /// Later uses of `old` become uses of `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        if old != new {
            if let Some(name) = self.name_of(old).cloned() {
                self.suggest_name(new, &name);
            }
            self.replacements.insert(old, new);
        }
    }

    /// Changes the type of every value, replacing constants by equal ones. Returns the old types, by index.
    pub fn retype(&mut self, new_type: impl Fn(Type) -> Type) -> Vec<Type> {
        let old: Vec<_> = self.values.iter().map(|info| info.ty).collect();
        for (value, ty) in (0..).map(Value).zip(&old).filter(|(_, ty)| new_type(**ty) != **ty) {
            match self.constant(value) {
                Some(bits) => {
                    let equal = self.int(new_type(*ty), ty.integer(bits));
                    self.replace(value, equal);
                }
                None => self.values[value.index()].ty = new_type(*ty),
            }
        }
        old
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.replacements.get(&value) {
            value = next;
        }
        value
    }

    /// Applies the replacements to an instruction's own arguments, and takes on its span.
    pub fn enter(&mut self, inst: &mut Inst) {
        inst.args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
        self.span = inst.span;
    }

    /// See [`Function::rewrite`].
    pub fn rewrite(&mut self, insts: Vec<Inst>, rule: &mut impl FnMut(&mut Builder, Inst)) {
        for mut inst in insts {
            self.rebuild_regions(&mut inst, |b, insts| b.rewrite(insts, rule));
            self.enter(&mut inst);
            rule(self, inst);
        }
    }

    /// Pushes instructions with the replacements applied.
    pub fn extend(&mut self, insts: Vec<Inst>) {
        self.rewrite(insts, &mut Builder::push);
    }

    pub fn rebuild_regions(&mut self, inst: &mut Inst, mut write: impl FnMut(&mut Builder, Vec<Inst>)) {
        for region in &mut inst.regions {
            self.open();
            write(self, std::mem::take(&mut region.insts));
            *region = self.close(&region.params, &region.yields);
        }
    }

    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type], regions: Vec<Region>) -> Values {
        let results: Values = results.iter().map(|ty| self.new_value(*ty)).collect();
        self.push(Inst { op, args: args.into(), results: results.clone(), regions, span: self.span });
        results
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, args, &[], Vec::new());
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.emit(op, args, &[ty], Vec::new())[0]
    }

    /// An operation whose result has the type that its arguments imply.
    pub fn calc<const N: usize>(&mut self, calc: Calc, args: [Value; N]) -> Value {
        let ty = match calc {
            _ if calc.is_comparison() => Type::Bool,
            Calc::LeadingZeros | Calc::TrailingZeros | Calc::CountOnes | Calc::Low | Calc::High => Type::U32,
            Calc::Select => self.ty(args[1]),
            _ => self.ty(args[0]),
        };
        self.calc_as(calc, &args, ty)
    }

    pub fn calc_as(&mut self, calc: Calc, args: &[Value], ty: Type) -> Value {
        self.fold(calc, args, ty).unwrap_or_else(|| self.value(Op::Calc(calc), args, ty))
    }

    /// An operation whose second argument is an integer constant.
    pub fn calc_int(&mut self, calc: Calc, value: Value, constant: impl Into<i128>) -> Value {
        let ty = if matches!(calc, Calc::Shl | Calc::Shr) { Type::U32 } else { self.ty(value) };
        let constant = self.int(ty, constant);
        self.calc(calc, [value, constant])
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        self.calc_as(Calc::Cast, &[value], ty)
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        self.calc_as(Calc::Bitcast, &[value], ty)
    }

    /// The result, if it needs no instruction.
    pub fn fold(&mut self, calc: Calc, args: &[Value], ty: Type) -> Option<Value> {
        let operand = self.ty(args[0]);
        let known: SmallVec<[_; 3]> = args.iter().map(|arg| self.constant(*arg)).collect();
        if known.iter().all(Option::is_some) && calc != Calc::Opaque {
            let bits = std::array::from_fn(|i| known.get(i).copied().flatten().unwrap_or(0));
            return Some(self.bits(ty, calc.evaluate(operand, ty, bits)));
        }
        let neutral = |i: usize| !ty.is_float() && known[i] == Some(calc.identity(ty));
        match calc {
            Calc::Cast | Calc::Bitcast if operand == ty => Some(args[0]),
            Calc::Select => known[0].map(|condition| args[2 - condition as usize]),
            Calc::Add | Calc::Mul | Calc::And | Calc::Or | Calc::Xor if neutral(0) => Some(args[1]),
            Calc::Add | Calc::Sub | Calc::Mul | Calc::And | Calc::Or | Calc::Xor if neutral(1) => Some(args[0]),
            Calc::Shl | Calc::Shr if neutral(1) => Some(args[0]),
            Calc::Div if ty.is_integer() && known[1] == Some(1) => Some(args[0]),
            _ => None,
        }
    }

    pub fn load(&mut self, memory: Memory, ty: Type, index: Value) -> Value {
        if let (Space::Table(bytes), Some(index)) = (&self.memory(memory).space, self.constant(index)) {
            let bits = ty.read(bytes, index as usize).unwrap_or(0);
            return self.bits(ty, bits);
        }
        self.value(Op::Load(memory, ty), &[index], ty)
    }

    pub fn store(&mut self, memory: Memory, index: Value, value: Value) {
        self.effect(Op::Store(memory, self.ty(value)), &[index, value]);
    }

    /// A load that gives the widened type, as those after `passes::widen` do.
    pub fn load_widened(&mut self, memory: Memory, ty: Type, index: Value) -> Value {
        self.value(Op::Load(memory, ty), &[index], ty.widened())
    }

    /// An atomic operation on a `u32`.
    pub fn atomic(&mut self, memory: Memory, atomic: Atomic, args: &[Value]) -> Value {
        self.value(Op::Atomic(memory, Type::U32, atomic), args, Type::U32)
    }

    pub fn declare(&mut self, name: &str, space: Space, bytes: u32) -> Memory {
        let memory = self.new_memory(name, space, bytes);
        self.effect(Op::Declare(memory), &[]);
        memory
    }

    /// A local variable of one scalar.
    pub fn variable(&mut self, name: &str, initial: Value) -> Memory {
        let memory = self.declare(name, Space::Local, self.ty(initial).size());
        self.set(memory, initial);
        memory
    }

    pub fn get(&mut self, variable: Memory, ty: Type) -> Value {
        let first = self.word(0);
        self.load(variable, ty, first)
    }

    pub fn set(&mut self, variable: Memory, value: Value) {
        let first = self.word(0);
        self.store(variable, first, value);
    }

    pub fn region(&mut self, params: &[Value], write: impl FnOnce(&mut Builder)) -> Region {
        let span = self.span;
        self.open();
        write(self);
        self.span = span;
        self.close(params, &[])
    }

    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Builder)) {
        let then = self.region(&[], write);
        self.emit(Op::If, &[condition], &[], vec![then, Region::default()]);
    }

    pub fn count(&mut self, start: Value, end: Value, write: impl FnOnce(&mut Builder, Value)) {
        let ty = self.ty(start);
        let index = self.new_value(ty);
        let body = self.region(&[index], |b| write(b, index));
        self.emit(Op::For(Order::Sequential), &[start, end], &[], vec![body]);
    }

    /// A `For` that carries values. `write` takes the counter and those, and gives the next.
    pub fn count_carrying(
        &mut self,
        bounds: [Value; 2],
        initial: &[Value],
        write: impl FnOnce(&mut Builder, Value, &[Value]) -> Values,
    ) -> Inst {
        let like =
            |b: &mut Builder, values: &[Value]| -> Values { values.iter().map(|value| b.new_like(*value)).collect() };
        let params = like(self, &[&bounds[..1], initial].concat());
        let span = self.span;
        self.open();
        let yields = write(self, params[0], &params[1..]);
        self.span = span;
        let regions = vec![self.close(&params, &yields)];
        let args = bounds.iter().chain(initial).copied().collect();
        Inst { op: Op::For(Order::Sequential), args, results: like(self, initial), regions, span }
    }

    /// How many numbers lie from `start` up to `end`, as a `u32`. Both have 32 bits.
    pub fn distance(&mut self, start: Value, end: Value) -> Value {
        let last = self.calc(Calc::Max, [start, end]);
        let distance = self.calc(Calc::Sub, [last, start]);
        self.cast(distance, Type::U32)
    }

    /// `start`, and so many more, which are a `u32`.
    pub fn advanced(&mut self, start: Value, steps: Value) -> Value {
        let steps = self.cast(steps, self.ty(start));
        self.calc(Calc::Add, [start, steps])
    }

    /// The quotient of two `u32`s, rounded up.
    pub fn div_ceil(&mut self, count: Value, divisor: u32) -> Value {
        let whole = self.calc_int(Calc::Div, count, divisor);
        let rest = self.calc_int(Calc::Rem, count, divisor);
        let further = self.calc_int(Calc::Min, rest, 1);
        self.calc(Calc::Add, [whole, further])
    }

    /// A `Loop` with no carried values; `write` emits its `While`.
    pub fn repeat(&mut self, write: impl FnOnce(&mut Builder)) {
        let body = self.region(&[], write);
        self.emit(Op::Loop, &[], &[], vec![body]);
    }

    /// Emits a copy of a region, with new values, local variables and checks, and returns what it yields.
    /// The region belongs to `origin`, or with `None` to this function. Code with no span takes the builder's.
    pub fn splice(&mut self, origin: Option<&Function>, region: &Region, args: &[Value]) -> Values {
        let values = region.params.iter().copied().zip(args.iter().copied()).collect();
        Splice { origin, values, memories: FxHashMap::default(), span: self.span }.contents(self, region)
    }
}

struct Splice<'a> {
    origin: Option<&'a Function>,
    values: FxHashMap<Value, Value>,
    memories: FxHashMap<Memory, Memory>,
    span: Span,
}

impl Splice<'_> {
    fn contents(&mut self, b: &mut Builder, region: &Region) -> Values {
        for inst in &region.insts {
            let args: Values = inst.args.iter().map(|arg| self.used(b, *arg)).collect();
            let mut op = inst.op.clone();
            if let Some(memory) = op.memory_mut() {
                *memory = self.memory(b, *memory, matches!(inst.op, Op::Declare(_)));
            }
            if let Op::Check(check) = &mut op {
                *check = b.new_check(check.site);
            }
            let regions = inst.regions.iter().map(|region| self.region(b, region)).collect();
            let results: Values = inst.results.iter().map(|result| self.defined(b, *result)).collect();
            let folded = if let Op::Calc(calc) = op { b.fold(calc, &args, b.ty(results[0])) } else { None };
            match folded {
                Some(value) => drop(self.values.insert(inst.results[0], value)),
                None => {
                    let span = if inst.span.is_empty() { self.span } else { inst.span };
                    b.push(Inst { op, args, results, regions, span });
                }
            }
        }
        region.yields.iter().map(|value| self.used(b, *value)).collect()
    }

    fn region(&mut self, b: &mut Builder, region: &Region) -> Region {
        let params: Values = region.params.iter().map(|param| self.defined(b, *param)).collect();
        b.open();
        let yields = self.contents(b, region);
        b.close(&params, &yields)
    }

    fn used(&self, b: &mut Builder, value: Value) -> Value {
        match (self.values.get(&value), self.origin) {
            (Some(copy), _) => *copy,
            (None, Some(origin)) => b.bits(origin.ty(value), origin.constant(value).expect("values are defined")),
            (None, None) => value,
        }
    }

    fn defined(&mut self, b: &mut Builder, value: Value) -> Value {
        let info = self.origin.unwrap_or(b).values[value.index()].clone();
        b.values.push(info);
        let copy = Value(b.values.len() as u32 - 1);
        self.values.insert(value, copy);
        copy
    }

    fn memory(&mut self, b: &mut Builder, memory: Memory, declared_here: bool) -> Memory {
        if declared_here || (self.origin.is_some() && !self.memories.contains_key(&memory)) {
            let info = self.origin.unwrap_or(b).memory(memory).clone();
            self.memories.insert(memory, b.new_memory(&info.name, info.space, info.bytes));
        }
        self.memories.get(&memory).copied().unwrap_or(memory)
    }
}
