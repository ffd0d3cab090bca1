//! Memory accesses of a vector of iterations. An inactive lane may hold any index, so it never reaches memory with it.

use super::Frame;
use super::lane::{Address, Expr, Reg, Stmt};
use super::updates::MOST_WAITING_VALUES;
use super::vectorise::{Lanes, Vectoriser};
use crate::analysis::Uniformity;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// Where everything lies in the frame. The lanes' copies of a variable are interleaved, scalar by scalar.
pub fn lay_out(function: &Function, uniformity: &Uniformity, width: u32) -> (Frame, FxHashMap<Memory, u32>) {
    let mut frame = Frame { args: function.body.params.len() as u32, ..Frame::default() };
    let mut variables = Vec::new();
    let mut spills = 5;
    function.body.walk(&mut |inst| {
        match inst.op.access().map(|(memory, _)| (memory, &function.memory(memory).space)) {
            Some((_, Space::Buffer(number))) => frame.buffers.push(*number),
            Some((memory, _)) => variables.push(memory),
            None => {}
        }
        match inst.op {
            Op::Check(_) => spills = spills.max(inst.args.len() as u32),
            Op::Update(..) => spills = spills.max((MOST_WAITING_VALUES + inst.args.len()) as u32),
            _ => {}
        }
    });
    frame.buffers.sort();
    frame.buffers.dedup();
    frame.scratch = (8 * frame.buffer_slot(frame.buffers.len())).next_multiple_of(64);
    frame.bytes = frame.scratch + spills * Frame::SPILL;
    let mut offsets = FxHashMap::default();
    for memory in variables {
        offsets.entry(memory).or_insert_with(|| {
            let copies = if uniformity.memory_varies(memory) { width } else { 1 };
            let offset = frame.bytes;
            frame.bytes += (function.memory(memory).bytes.max(8) * copies).next_multiple_of(16);
            offset
        });
    }
    (frame, offsets)
}

impl Vectoriser<'_> {
    pub fn address(&mut self, memory: Memory, ty: Type, index: Lanes) -> Address {
        let (base, offset) = match self.function.memory(memory).space {
            Space::Buffer(number) => {
                (self.frame.buffers.binary_search(&number).ok().map(|position| self.frame.buffer_slot(position)), 0)
            }
            _ => (None, self.offsets[&memory] as i32),
        };
        let size = ty.size();
        let (index, scale, step) = match index {
            Lanes::Uniform(reg) if self.is_per_lane(memory) => (reg, size * self.width, size as i32),
            _ if self.is_per_lane(memory) => (self.spread(index), size * self.width, size as i32),
            Lanes::Uniform(reg) | Lanes::Varying(reg) => (reg, size, 0),
            Lanes::Linear(reg, stride) => (reg, size, stride * size as i32),
        };
        Address { base, offset, index: Some(index), scale, step, advance: None, mask: None }
    }

    fn is_per_lane(&self, memory: Memory) -> bool {
        self.uniformity.memory_varies(memory)
    }

    fn takes_mask(&self, memory: Memory, index: Lanes) -> bool {
        let is_consecutive = if self.is_per_lane(memory) {
            matches!(index, Lanes::Uniform(_))
        } else {
            matches!(index, Lanes::Linear(_, 1))
        };
        if is_consecutive { self.target.has_masked_accesses() } else { self.target.has_masked_gathers() }
    }

    /// The index, with the first element in place of what inactive lanes hold. Every memory has room for one.
    fn safe_in_inactive_lanes(&mut self, index: Lanes) -> Lanes {
        match (index, self.mask) {
            (Lanes::Uniform(_), _) | (_, None) => index,
            (_, Some(mask)) => {
                let choices = [mask, self.spread(index), self.code.constant(Type::U32, self.width, 0)];
                Lanes::Varying(self.code.calc(Select, &choices))
            }
        }
    }

    /// Whether the inactive lanes of evenly spaced indices lie inside the memory too.
    fn all_inside(&mut self, memory: Memory, ty: Type, first: Reg, stride: i32) -> Reg {
        let bytes = match self.address(memory, ty, Lanes::Uniform(first)).base {
            Some(slot) => self.load_frame(Type::U64, 8 * (slot + 1)),
            None => self.code.constant(Type::U64, 1, self.function.memory(memory).bytes.into()),
        };
        let first = self.code.set(Type::U64, 1, Expr::Calc(Cast, [first][..].into()));
        let [reach, size] = [stride as u32 * (self.width - 1) + 1, ty.size()]
            .map(|number| self.code.constant(Type::U64, 1, number.into()));
        let end = self.code.calc(Add, &[first, reach]);
        let end = self.code.calc(Mul, &[end, size]);
        self.code.calc(Le, &[end, bytes])
    }

    pub fn load(&mut self, inst: &Inst, memory: Memory, ty: Type) {
        let mut index = self.lanes(inst.args[0]);
        let result = inst.results[0];
        let reg = self.code.register(self.function.ty(result), if self.varies(result) { self.width } else { 1 });
        if let (Op::LoadAdvanced(..), &[_, advance]) = (&inst.op, &inst.args[..]) {
            index = match (index, self.lanes(advance), self.mask) {
                // Under a mask, the first lane's index may be anything.
                (Lanes::Uniform(_), Lanes::Uniform(advance), _)
                | (Lanes::Linear(..), Lanes::Uniform(advance), None) => {
                    let address = Address { advance: Some(advance), ..self.address(memory, ty, index) };
                    self.code.push(Stmt::Set(reg, Expr::Load(ty, address)));
                    return self.define(result, reg);
                }
                (Lanes::Linear(first, stride), Lanes::Uniform(advance), _) => {
                    Lanes::Linear(self.code.calc(Add, &[first, advance]), stride)
                }
                (_, advance, _) => {
                    let terms = [self.spread(index), self.spread(advance)];
                    Lanes::Varying(self.code.calc(Add, &terms))
                }
            };
        }
        let read = |v: &mut Self, index| {
            let address = v.address(memory, ty, index);
            v.code.push(Stmt::Set(reg, Expr::Load(ty, address)));
        };
        let gather = |v: &mut Self| {
            let index = v.safe_in_inactive_lanes(index);
            read(v, index);
        };
        match index {
            Lanes::Linear(..) | Lanes::Varying(_) if self.takes_mask(memory, index) => {
                let address = Address { mask: self.mask, ..self.address(memory, ty, index) };
                self.code.push(Stmt::Set(reg, Expr::Load(ty, address)));
            }
            Lanes::Linear(first, stride @ 0..) if self.mask.is_some() && !self.is_per_lane(memory) => {
                let is_safe = self.all_inside(memory, ty, first, stride);
                self.fork(is_safe, |v| read(v, index), gather);
            }
            _ => gather(self),
        }
        self.define(result, reg);
    }

    pub fn store(&mut self, inst: &Inst, memory: Memory, ty: Type) {
        let index = self.lanes(inst.args[0]);
        let write = |v: &mut Self, index, value| {
            let address = v.address(memory, ty, index);
            v.code.push(Stmt::Store(ty, address, value));
        };
        if let (Lanes::Uniform(_), Lanes::Uniform(value), false) =
            (index, self.lanes(inst.args[1]), self.is_per_lane(memory))
        {
            return write(self, index, value);
        }
        let value = self.vector(inst.args[1]);
        let Some(mask) = self.mask else { return write(self, index, value) };
        if self.takes_mask(memory, index) {
            let address = Address { mask: Some(mask), ..self.address(memory, ty, index) };
            return self.code.push(Stmt::Store(ty, address, value));
        }
        // No other thread sees the frame, so inactive lanes may write back what they read.
        let blend = |v: &mut Self, index| {
            let address = v.address(memory, ty, index);
            let class = v.code.class(value);
            let old = v.code.set(class.ty, class.lanes, Expr::Load(ty, address));
            let merged = v.code.calc(Select, &[mask, value, old]);
            v.code.push(Stmt::Store(ty, address, merged));
        };
        let one_by_one = |v: &mut Self| {
            let indices = v.spread(index);
            v.each_active_lane(&[indices, value], |v, scalars, _| write(v, Lanes::Uniform(scalars[0]), scalars[1]));
        };
        match index {
            _ if self.is_per_lane(memory) => {
                let index = self.safe_in_inactive_lanes(index);
                blend(self, index);
            }
            Lanes::Linear(first, 1) if self.offsets.contains_key(&memory) => {
                let is_safe = self.all_inside(memory, ty, first, 1);
                self.fork(is_safe, |v| blend(v, index), one_by_one);
            }
            Lanes::Linear(_, 1) => {
                let inactive = self.code.calc(Not, &[mask]);
                let is_partial = self.any(inactive);
                self.fork(is_partial, one_by_one, |v| write(v, index, value));
            }
            _ => one_by_one(self),
        }
    }

    pub fn atomic(&mut self, inst: &Inst, memory: Memory, ty: Type, atomic: Atomic) {
        let perform = |v: &mut Self, scalars: &[Reg]| {
            let address = v.address(memory, ty, Lanes::Uniform(scalars[0]));
            if address.base.is_some() {
                return v.code.set(ty, 1, Expr::Atomic(atomic, address, scalars[1..].into()));
            }
            // No other thread sees the frame.
            let old = v.code.set(ty, 1, Expr::Load(ty, address));
            let new = match atomic {
                Atomic::Update(calc) => v.code.calc(calc, &[old, scalars[1]]),
                Atomic::CompareSwap => {
                    let matches = v.code.calc(Eq, &[old, scalars[1]]);
                    v.code.calc(Select, &[matches, scalars[2], old])
                }
                _ => scalars.get(1).copied().unwrap_or(old),
            };
            v.code.push(Stmt::Store(ty, address, new));
            old
        };
        let result = if self.varies(inst.results[0]) {
            let args: Vec<_> = inst.args.iter().map(|arg| self.vector(*arg)).collect();
            let results = self.spill_address(args.len() + 1, ty);
            self.each_active_lane(&args, |v, scalars, lane| {
                let old = perform(v, scalars);
                v.code.push(Stmt::Store(ty, Address { index: Some(lane), ..results }, old));
            });
            self.code.set(ty, self.width, Expr::Load(ty, results))
        } else {
            let args: Vec<_> = inst.args.iter().map(|arg| self.lanes(*arg).reg()).collect();
            perform(self, &args)
        };
        self.define(inst.results[0], result);
    }

    fn spill_address(&self, position: usize, ty: Type) -> Address {
        let offset = self.frame.scratch + position as u32 * Frame::SPILL;
        let size = ty.size().max(4);
        Address {
            base: None,
            offset: offset as i32,
            index: None,
            scale: size,
            step: size as i32,
            advance: None,
            mask: None,
        }
    }

    /// Stores vectors in the frame's scratch area, a mask as `u32`s.
    pub fn spill(&mut self, regs: &[Reg]) {
        for (position, reg) in regs.iter().enumerate() {
            let ty = stored_as(self.code.class(*reg).ty);
            self.code.push(Stmt::Store(ty, self.spill_address(position, ty), *reg));
        }
    }

    /// A loop that gives `body` each active lane's part of the vectors, and the lane's number.
    pub fn each_active_lane(&mut self, vectors: &[Reg], body: impl FnOnce(&mut Self, &[Reg], Reg)) {
        let spilled = [&[self.active()], vectors].concat();
        self.spill(&spilled);
        let [lane, one, width] = [0, 1, self.width].map(|number| self.code.constant(Type::U32, 1, number.into()));
        let stmts = self.nested(|v| {
            let go_on = v.code.calc(Lt, &[lane, width]);
            v.code.push(Stmt::BreakUnless(go_on));
            let scalars: Vec<_> = (spilled.iter().enumerate())
                .map(|(position, reg)| {
                    let ty = stored_as(v.code.class(*reg).ty);
                    v.code.set(ty, 1, Expr::Load(ty, Address { index: Some(lane), ..v.spill_address(position, ty) }))
                })
                .collect();
            let is_active = v.code.calc(Le, &[one, scalars[0]]);
            v.fork(is_active, |v| body(v, &scalars[1..], lane), |_| {});
            v.code.push(Stmt::Set(lane, Expr::Calc(Add, [lane, one][..].into())));
        });
        self.code.push(Stmt::Loop(stmts));
    }
}

fn stored_as(ty: Type) -> Type {
    if ty == Type::Bool { Type::U32 } else { ty }
}
