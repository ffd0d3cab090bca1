//! Memory accesses of a vector of iterations. An inactive lane may hold any index, so it never reaches memory with it.

use super::Frame;
use super::lane::{Address, Expr, LINE_BYTES, Reg, Stmt};
use super::updates::MOST_WAITING_VALUES;
use super::vectorise::{Lanes, Vectoriser};
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

/// A larger output would not be in the caches when it is next read, so it is written past them.
const STREAMED_BYTES: u64 = 32 << 20;

/// Where everything lies in the frame. The lanes' copies of a variable are interleaved, scalar by scalar.
pub fn lay_out(function: &Function) -> (Frame, FxHashMap<Memory, u32>) {
    let mut frame = Frame { args: function.body.params.len() as u32, ..Frame::default() };
    let mut variables = Vec::new();
    let mut copies = FxHashMap::default();
    let mut spills = 6;
    function.body.walk(&mut |inst| {
        for memory in inst.op.memories() {
            match function.memory(memory).space {
                Space::Buffer(number) => frame.buffers.push(number),
                _ => variables.push(memory),
            }
        }
        match inst.op {
            Op::Check(_) => spills = spills.max(inst.args.len() as u32),
            Op::Update(..) => spills = spills.max((MOST_WAITING_VALUES + inst.args.len()) as u32),
            Op::Parallel(Level::Vector(width), _) => copies.extend(inst.declared().iter().map(|own| (*own, width))),
            _ => {}
        }
    });
    frame.buffers.sort();
    frame.buffers.dedup();
    frame.scratch = (8 * frame.buffer_slot(frame.buffers.len())).next_multiple_of(LINE_BYTES);
    frame.bytes = frame.scratch + spills * Frame::SPILL;
    let mut offsets = FxHashMap::default();
    for memory in variables {
        offsets.entry(memory).or_insert_with(|| {
            let copies = copies.get(&memory).unwrap_or(&1);
            let offset = frame.bytes;
            frame.bytes += (function.memory(memory).bytes.max(8) * copies).next_multiple_of(LINE_BYTES);
            offset
        });
    }
    (frame, offsets)
}

impl Vectoriser<'_> {
    pub fn address(&mut self, memory: Memory, ty: Type, index: Lanes) -> Address {
        let base = self.slot(memory);
        let offset = if base.is_some() { 0 } else { self.offsets[&memory] };
        let size = ty.size();
        let (index, scale, step) = match index {
            Lanes::Uniform(reg) if self.is_per_lane(memory) => (reg, size * self.width, size as i32),
            _ if self.is_per_lane(memory) => (self.spread(index), size * self.width, size as i32),
            Lanes::Uniform(reg) | Lanes::Varying(reg) => (reg, size, 0),
            Lanes::Linear(reg, stride) => (reg, size, stride * size as i32),
        };
        let owner = base.map_or(offset, |slot| 8 * slot);
        Address { base, offset: offset as i32, index: Some(index), scale, step, owner, ..Address::default() }
    }

    /// That of a buffer's address in the frame. Its size follows.
    fn slot(&self, memory: Memory) -> Option<u32> {
        let Space::Buffer(number) = self.function.memory(memory).space else { return None };
        self.frame.buffers.binary_search(&number).ok().map(|position| self.frame.buffer_slot(position))
    }

    pub fn low_address(&mut self, buffer: Memory) -> Reg {
        self.load_frame(Type::U32, 8 * self.slot(buffer).expect("only a buffer's address is taken"))
    }

    fn bytes(&mut self, memory: Memory) -> Reg {
        match self.slot(memory) {
            Some(slot) => self.load_frame(Type::U64, 8 * (slot + 1)),
            None => self.code.constant(Type::U64, 1, self.function.memory(memory).bytes.into()),
        }
    }

    /// Pushes a store of so many elements for each lane. Where those are whole lines of a large output, it streams.
    pub fn store_whole(&mut self, memory: Memory, ty: Type, index: Lanes, count: u32, store: impl Fn(Address) -> Stmt) {
        let address = self.address(memory, ty, index);
        let fills_lines = (self.width * count * ty.size()).is_multiple_of(LINE_BYTES);
        if !(self.streamed.contains(&memory) && fills_lines && self.code.is_dense(&address, ty, count as usize)) {
            return self.code.push(store(address));
        }
        let [size, within_line, zero] =
            [ty.size(), LINE_BYTES - 1, 0].map(|number| self.code.constant(Type::U32, 1, number.into()));
        let terms = [self.low_address(memory), self.code.calc(Mul, &[index.reg(), size])];
        let start = self.code.calc(Add, &terms);
        let past_line = self.code.calc(And, &[start, within_line]);
        let sizes = [self.code.constant(Type::U64, 1, STREAMED_BYTES), self.bytes(memory)];
        let reasons = [self.code.calc(Le, &sizes), self.code.calc(Eq, &[past_line, zero])];
        let is_worthwhile = self.code.calc(And, &reasons);
        let streams = self.may_stream.map_or(is_worthwhile, |may| self.code.calc(And, &[may, is_worthwhile]));
        self.code.push(Stmt::If(streams, vec![store(Address { streams: true, ..address })], vec![store(address)]));
    }

    fn is_per_lane(&self, memory: Memory) -> bool {
        self.uniformity.memory_varies(memory)
    }

    fn takes_mask(&self, memory: Memory, ty: Type, index: Lanes) -> bool {
        let is_consecutive = if self.is_per_lane(memory) {
            matches!(index, Lanes::Uniform(_))
        } else {
            matches!(index, Lanes::Linear(_, 1))
        };
        if is_consecutive { self.target.has_masked_accesses(ty.size()) } else { self.target.fast_gathers }
    }

    /// The index, with the first element in place of what inactive lanes hold. Every memory has room for one.
    pub fn safe_in_inactive_lanes(&mut self, index: Lanes) -> Lanes {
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
        let bytes = self.bytes(memory);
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
        match index {
            Lanes::Linear(..) | Lanes::Varying(_) if self.takes_mask(memory, ty, index) => {
                let address = Address { mask: self.mask, ..self.address(memory, ty, index) };
                self.code.push(Stmt::Set(reg, Expr::Load(ty, address)));
            }
            Lanes::Linear(first, stride @ 0..) if self.mask.is_some() && !self.is_per_lane(memory) => {
                self.load_around_mask(reg, memory, ty, first, stride);
            }
            _ => {
                let index = self.safe_in_inactive_lanes(index);
                let address = self.address(memory, ty, index);
                self.code.push(Stmt::Set(reg, Expr::Load(ty, address)));
            }
        }
        self.define(result, reg);
    }

    /// Loads the inactive lanes too, except at the ends of the memory.
    fn load_around_mask(&mut self, loaded: Reg, memory: Memory, ty: Type, first: Reg, stride: i32) {
        let index = Lanes::Linear(first, stride);
        let is_safe = self.all_inside(memory, ty, first, stride);
        let whole = self.address(memory, ty, index);
        let lane_by_lane = |v: &mut Self| {
            let collected = v.spill_address(2, ty);
            let indices = v.spread(index);
            v.each_active_lane(&[indices], |v, own, lane| {
                let address = v.address(memory, ty, Lanes::Uniform(own[0]));
                let element = v.code.set(ty.widened(), 1, Expr::Load(ty, address));
                v.code.push(Stmt::Store(ty, Address { index: Some(lane), ..collected }, element));
            });
            v.code.push(Stmt::Set(loaded, Expr::Load(ty, collected)));
        };
        self.fork(is_safe, |v| v.code.push(Stmt::Set(loaded, Expr::Load(ty, whole))), lane_by_lane);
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
        let Some(mask) = self.mask else {
            return self.store_whole(memory, ty, index, 1, |address| Stmt::Store(ty, address, value));
        };
        let unless_all_active = |v: &mut Self, partly: &dyn Fn(&mut Self)| {
            let inactive = v.code.calc(Not, &[mask]);
            let is_partial = v.any(inactive);
            v.fork(is_partial, partly, |v| write(v, index, value));
        };
        if self.takes_mask(memory, ty, index) {
            let address = Address { mask: Some(mask), ..self.address(memory, ty, index) };
            let under_mask = |v: &mut Self| v.code.push(Stmt::Store(ty, address, value));
            // Short of AVX-512, a masked store takes dozens of cycles on some processors.
            return if self.target.has_mask_registers() {
                under_mask(self)
            } else {
                unless_all_active(self, &under_mask)
            };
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
            Lanes::Linear(_, 1) => unless_all_active(self, &one_by_one),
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

    pub fn spill_address(&self, position: usize, ty: Type) -> Address {
        let owner = self.frame.scratch;
        let offset = (owner + position as u32 * Frame::SPILL) as i32;
        let scale = ty.size();
        Address { offset, scale, step: scale as i32, owner, ..Address::default() }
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
        self.spill(&[vectors, self.mask.as_slice()].concat());
        let [zero, width] = [0, self.width].map(|number| self.code.constant(Type::U32, 1, number.into()));
        let of_lane = |v: &mut Self, position: usize, ty: Type, lane: Reg| {
            v.code.set(ty, 1, Expr::Load(ty, Address { index: Some(lane), ..v.spill_address(position, ty) }))
        };
        self.count(width, 1, |v, lane| {
            let active = |v: &mut Self| {
                let scalar =
                    |(position, reg): (usize, &Reg)| of_lane(v, position, stored_as(v.code.class(*reg).ty), lane);
                let scalars: Vec<_> = vectors.iter().enumerate().map(scalar).collect();
                body(v, &scalars, lane);
            };
            if v.mask.is_none() {
                return active(v);
            }
            let flag = of_lane(v, vectors.len(), Type::U32, lane);
            let is_active = v.code.calc(Ne, &[flag, zero]);
            v.fork(is_active, active, |_| {});
        });
    }
}

fn stored_as(ty: Type) -> Type {
    if ty == Type::Bool { Type::U32 } else { ty }
}
