//! IR to lane IR. Uniform values stay scalar and uniform branches stay real; the rest is masked.

use super::Frame;
use super::lane::{Address, Code, Expr, Reg, Stmt};
use super::updates::MOST_WAITING_VALUES;
use crate::analysis::{Strides, Uniformity};
use crate::ir::{Calc::*, *};
use crate::target::CpuTarget;
use rustc_hash::{FxHashMap, FxHashSet};

/// A branch of this many pure operations is cheaper to run than to test.
const UNTESTED_BRANCH: usize = 24;
/// Outside a vector, the lanes in which a failed check leaves its values.
const IDLE_WIDTH: u32 = 4;

#[derive(Clone, Copy)]
pub(super) enum Lanes {
    Uniform(Reg),
    /// A 32-bit integer: the first lane's value, and what each lane adds.
    Linear(Reg, i32),
    Varying(Reg),
}

impl Lanes {
    pub fn reg(self) -> Reg {
        let (Self::Uniform(reg) | Self::Linear(reg, _) | Self::Varying(reg)) = self;
        reg
    }
}

pub(super) struct Vectoriser<'f> {
    pub function: &'f Function,
    pub uniformity: Uniformity,
    /// Of the vector that is being written.
    pub width: u32,
    pub target: CpuTarget,
    pub code: Code,
    pub frame: Frame,
    pub offsets: FxHashMap<Memory, u32>,
    pub streamed: &'f FxHashSet<Memory>,
    /// The active lanes, of which there is always one; `None` is all of them.
    pub mask: Option<Reg>,
    pub in_vector: bool,
    /// What else must hold for this vector's stores to stream.
    pub may_stream: Option<Reg>,
    values: FxHashMap<Value, Lanes>,
    /// From lane to lane, in the vector that is being written.
    strides: Strides,
    /// By the value of the comparison.
    rising_indices: FxHashMap<Value, RisingIndices>,
}

/// An `index < length` whose indices rise evenly from lane to lane.
#[derive(Clone, Copy)]
struct RisingIndices {
    first: Reg,
    distance_to_last: u64,
    length: Reg,
}

/// `streamed` are the buffers that are only written. Also returns where in the frame each variable lies.
pub fn vectorise(
    function: &Function,
    streamed: &FxHashSet<Memory>,
    target: CpuTarget,
) -> (Code, Frame, FxHashMap<Memory, u32>) {
    let uniformity = Uniformity::across_lanes(function);
    let (frame, offsets) = super::access::lay_out(function);
    let mut v = Vectoriser {
        function,
        uniformity,
        width: IDLE_WIDTH,
        streamed,
        target,
        code: Code::default(),
        frame,
        offsets,
        mask: None,
        in_vector: false,
        may_stream: None,
        values: FxHashMap::default(),
        strides: Strides::default(),
        rising_indices: FxHashMap::default(),
    };
    for (slot, param) in (0..).zip(&function.body.params) {
        let reg = v.load_frame(function.ty(*param), 8 * slot);
        v.values.insert(*param, Lanes::Uniform(reg));
    }
    v.insts(&function.body.insts);
    v.code.push(Stmt::Return(0));
    (v.code, v.frame, v.offsets)
}

impl Vectoriser<'_> {
    pub fn lanes(&mut self, value: Value) -> Lanes {
        match self.function.constant(value) {
            Some(bits) => Lanes::Uniform(self.code.constant(self.function.ty(value), 1, bits)),
            None => self.values[&value],
        }
    }

    pub fn vector(&mut self, value: Value) -> Reg {
        let ty = self.function.ty(value);
        match self.function.constant(value) {
            Some(bits) => self.code.constant(ty, self.width, bits),
            None => self.spread(self.values[&value]),
        }
    }

    pub fn spread(&mut self, lanes: Lanes) -> Reg {
        let reg = lanes.reg();
        let ty = self.code.class(reg).ty;
        match lanes {
            Lanes::Varying(_) => reg,
            Lanes::Uniform(_) => self.code.set(ty, self.width, Expr::Splat(reg)),
            Lanes::Linear(_, stride) => {
                let steps = (0..self.width).map(|lane| ty.wrap(i128::from(lane) * i128::from(stride))).collect();
                let terms = [self.spread(Lanes::Uniform(reg)), self.code.set(ty, self.width, Expr::Const(steps))];
                self.code.calc(Add, &terms)
            }
        }
    }

    /// The value with as many lanes as `like` has.
    fn shaped(&mut self, value: Value, like: Value) -> Reg {
        match self.lanes(value) {
            Lanes::Uniform(reg) if !self.varies(like) => reg,
            _ => self.vector(value),
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.uniformity.varies(value)
    }

    pub fn define(&mut self, value: Value, reg: Reg) {
        self.values
            .insert(value, if self.code.class(reg).is_vector() { Lanes::Varying(reg) } else { Lanes::Uniform(reg) });
    }

    /// A register for a value that several statements assign, zero to start with.
    fn variable(&mut self, value: Value) -> Reg {
        self.code.constant(self.function.ty(value), if self.varies(value) { self.width } else { 1 }, 0)
    }

    fn assign(&mut self, to: &[Reg], like: &[Value], from: &[Value]) {
        let copies: Vec<_> = (from.iter().zip(like))
            .map(|(value, like)| {
                let reg = self.shaped(*value, *like);
                let class = self.code.class(reg);
                self.code.set(class.ty, class.lanes, Expr::Copy(reg))
            })
            .collect();
        to.iter().zip(copies).for_each(|(to, copy)| self.code.push(Stmt::Set(*to, Expr::Copy(copy))));
    }

    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let enclosing = self.code.open();
        write(self);
        self.code.close(enclosing)
    }

    pub fn fork(&mut self, condition: Reg, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let sides = (self.nested(then), self.nested(otherwise));
        self.code.push(Stmt::If(condition, sides.0, sides.1));
    }

    pub fn any(&mut self, mask: Reg) -> Reg {
        self.code.set(Type::Bool, 1, Expr::Any(mask))
    }

    fn among_active(&mut self, mask: Reg) -> Reg {
        self.mask.map_or(mask, |active| self.code.calc(And, &[active, mask]))
    }

    pub fn active(&mut self) -> Reg {
        self.mask.unwrap_or_else(|| self.code.constant(Type::Bool, self.width, 1))
    }

    fn masked(&mut self, mask: Option<Reg>, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.mask, mask);
        write(self);
        self.mask = outer;
    }

    fn insts(&mut self, insts: &[Inst]) {
        let mut updates: Vec<&Inst> = Vec::new();
        for inst in insts {
            let waiting_values: usize = updates.iter().map(|update| update.args.len()).sum();
            if !inst.regions.is_empty() || waiting_values >= MOST_WAITING_VALUES {
                self.update(&std::mem::take(&mut updates));
            }
            self.code.push(Stmt::From(inst.span));
            match inst.op {
                Op::Calc(calc) => {
                    let lanes = self.linear(calc, inst).unwrap_or_else(|| self.calc(calc, inst));
                    self.values.insert(inst.results[0], lanes);
                }
                Op::Builtin(_) => {
                    let zero = self.code.constant(Type::U32, 1, 0);
                    self.values.insert(
                        inst.results[0],
                        if self.in_vector { Lanes::Linear(zero, 1) } else { Lanes::Uniform(zero) },
                    );
                }
                Op::Declare(_) | Op::Export(_) => {}
                Op::Load(memory, ty) | Op::LoadAdvanced(memory, ty) | Op::Broadcast(memory, ty) => {
                    self.load(inst, memory, ty)
                }
                Op::Store(memory, ty) => self.store(inst, memory, ty),
                Op::LoadRun(memory, ty, _) => self.load_run(inst, memory, ty),
                Op::StoreRun(memory, ty, _) => self.store_run(inst, memory, ty),
                Op::ReadRows(memory, ty, tile) | Op::WriteRows(memory, ty, tile) => self.rows(inst, memory, ty, tile),
                Op::MayStream => self.may_stream = Some(self.lanes(inst.args[0]).reg()),
                Op::Address(memory) => {
                    let address = self.low_address(memory);
                    self.define(inst.results[0], address);
                }
                Op::Atomic(memory, ty, atomic) => self.atomic(inst, memory, ty, atomic),
                Op::Update(..) => updates.push(inst),
                Op::Check(check) => self.check(inst, check.site),
                Op::If => self.branch(inst),
                Op::Loop => self.looping(inst),
                Op::Parallel(Level::Vector(width), _) => self.one_vector(inst, width),
                ref other => unreachable!("{other:?} is lowered before vectorising"),
            }
        }
        self.update(&updates);
    }

    fn calc(&mut self, calc: Calc, inst: &Inst) -> Lanes {
        let result = inst.results[0];
        if calc == Lt
            && self.function.ty(inst.args[0]) == Type::U32
            && let [Lanes::Linear(first, stride @ 0..), Lanes::Uniform(length)] =
                [0, 1].map(|side| self.lanes(inst.args[side]))
        {
            let distance_to_last = stride as u64 * u64::from(self.width - 1);
            self.rising_indices.insert(result, RisingIndices { first, distance_to_last, length });
        }
        let may_stay_scalar = |position| matches!((calc, position), (Shl | Shr, 1) | (Select, 0));
        let args = inst
            .args
            .iter()
            .enumerate()
            .map(|(position, arg)| self.shaped(*arg, if may_stay_scalar(position) { *arg } else { result }));
        let expr = match (calc, args.collect::<smallvec::SmallVec<_>>()) {
            (Opaque, args) => Expr::Copy(args[0]),
            (CastInRange, args) => Expr::Calc(Cast, args),
            (_, args) => Expr::Calc(calc, args),
        };
        let ty = self.function.ty(result);
        let varies = self.varies(result);
        let reg = self.code.set(ty, if varies { self.width } else { 1 }, expr);
        if varies { Lanes::Varying(reg) } else { Lanes::Uniform(reg) }
    }

    /// Index arithmetic that keeps the lanes evenly spaced is done once, for the first lane.
    fn linear(&mut self, calc: Calc, inst: &Inst) -> Option<Lanes> {
        let stride = self.strides.get(inst.results[0])?;
        let args = inst.args.iter().map(|arg| self.lanes(*arg).reg()).collect();
        Some(Lanes::Linear(self.code.set(self.function.ty(inst.results[0]), 1, Expr::Calc(calc, args)), stride as i32))
    }

    /// If the last of rising indices is inside, all are, and one scalar comparison tells.
    fn check(&mut self, inst: &Inst, site: u32) {
        let Some(&RisingIndices { first, distance_to_last, length }) = self.rising_indices.get(&inst.args[0]) else {
            return self.check_lanes(inst, site);
        };
        let [first, length] =
            [first, length].map(|reg| self.code.set(Type::U64, 1, Expr::Calc(Cast, [reg][..].into())));
        let distance = self.code.constant(Type::U64, 1, distance_to_last);
        let last = self.code.calc(Add, &[first, distance]);
        let is_doubtful = self.code.calc(Le, &[length, last]);
        self.fork(is_doubtful, |v| v.check_lanes(inst, site), |_| {});
    }

    fn check_lanes(&mut self, inst: &Inst, site: u32) {
        let holds = self.shaped(inst.args[0], inst.args[0]);
        let fails = self.code.calc(Not, &[holds]);
        let failing = self.varies(inst.args[0]).then(|| self.among_active(fails));
        let some_fail = failing.map_or(fails, |mask| self.any(mask));
        let report = |v: &mut Self| {
            let mut regs = vec![failing.unwrap_or_else(|| v.active())];
            regs.extend(inst.args[1..].iter().map(|value| v.vector(*value)));
            v.spill(&regs);
            v.code.push(Stmt::Return(site + 1));
        };
        self.fork(some_fail, report, |_| {});
    }

    fn branch(&mut self, inst: &Inst) {
        let condition = self.shaped(inst.args[0], inst.args[0]);
        let variables = |v: &mut Self| inst.results.iter().map(|result| v.variable(*result)).collect::<Vec<_>>();
        let run = |v: &mut Self, side: usize, into: &[Reg]| {
            v.insts(&inst.regions[side].insts);
            v.assign(into, &inst.results, &inst.regions[side].yields);
        };
        if !self.varies(inst.args[0]) {
            let results = variables(self);
            self.fork(condition, |v| run(v, 0, &results), |v| run(v, 1, &results));
            return inst.results.iter().zip(results).for_each(|(result, reg)| self.define(*result, reg));
        }
        let [yes, no] = [0, 1].map(|side| {
            let region = &inst.regions[side];
            let results = variables(self);
            let chosen = if side == 0 { condition } else { self.code.calc(Not, &[condition]) };
            let mask = self.among_active(chosen);
            if region.size() <= UNTESTED_BRANCH && !region.any(&|inner| !inner.op.is_pure() && inner.op != Op::If) {
                run(self, side, &results);
            } else {
                let is_taken = self.any(mask);
                self.fork(is_taken, |v| v.masked(Some(mask), |v| run(v, side, &results)), |_| {});
            }
            results
        });
        for (position, result) in inst.results.iter().enumerate() {
            let merged = self.code.calc(Select, &[condition, yes[position], no[position]]);
            self.define(*result, merged);
        }
    }

    /// The varying and the uniform half of a conjunction, such as `x < limit && step < 256`.
    fn parted(&mut self, insts: &[Inst], condition: Value) -> Option<(Reg, Reg)> {
        let halves = &insts.iter().find(|inst| inst.op == Op::Calc(And) && inst.results[0] == condition)?.args;
        let common = halves.iter().position(|half| !self.varies(*half))?;
        Some((self.vector(halves[1 - common]), self.shaped(halves[common], halves[common])))
    }

    fn looping(&mut self, inst: &Inst) {
        let body = &inst.regions[0];
        let position = body.insts.iter().position(|inner| inner.op == Op::While).expect("every loop has an exit");
        let head = &body.insts[..position];
        let exit = &body.insts[position];
        let rest = &body.insts[position + 1..];
        let [carried, results] = [&body.params, &inst.results]
            .map(|values| values.iter().map(|value| self.variable(*value)).collect::<Vec<_>>());
        self.assign(&carried, &body.params, &inst.args);
        body.params.iter().zip(&carried).for_each(|(param, reg)| self.define(*param, *reg));
        let running = self.varies(exit.args[0]).then(|| {
            let active = self.active();
            self.code.set(Type::Bool, self.width, Expr::Copy(active))
        });
        let iteration = |v: &mut Self| {
            v.insts(head);
            let mut go_on = v.shaped(exit.args[0], exit.args[0]);
            if let Some(running) = running {
                // Only what leaves the loop is blended; the carried values of a lane that has left do not matter.
                for (result, value) in results.iter().zip(&exit.args[1..]) {
                    let value = v.vector(*value);
                    v.code.push(Stmt::Set(*result, Expr::Calc(Select, [running, value, *result].into())));
                }
                let (by_lane, common) = v.parted(head, exit.args[0]).unzip();
                let by_lane = by_lane.unwrap_or(go_on);
                v.code.push(Stmt::Set(running, Expr::Calc(And, [running, by_lane][..].into())));
                common.into_iter().for_each(|common| v.code.push(Stmt::BreakUnless(common)));
                go_on = v.any(running);
            } else {
                v.assign(&results, &inst.results, &exit.args[1..]);
            }
            v.code.push(Stmt::BreakUnless(go_on));
            v.insts(rest);
            v.assign(&carried, &body.params, &body.yields);
        };
        let stmts = self.nested(|v| v.masked(running.or(v.mask), iteration));
        self.code.push(Stmt::Loop(stmts));
        inst.results.iter().zip(results).for_each(|(result, reg)| self.define(*result, reg));
    }

    fn one_vector(&mut self, inst: &Inst, width: u32) {
        let body = &inst.regions[0];
        self.width = width;
        self.in_vector = true;
        self.strides = Strides::across_lanes(self.function, body, &self.uniformity);
        let zero = self.code.constant(Type::U32, 1, 0);
        self.values.insert(body.params[0], Lanes::Linear(zero, 1));
        let mask = (self.function.constant(inst.args[0]) != Some(width.into())).then(|| {
            // Signed, since only AVX-512 compares unsigned lanes.
            let bounds = [body.params[0], inst.args[0]].map(|bound| {
                let unsigned = self.vector(bound);
                self.code.set(Type::I32, width, Expr::Calc(Bitcast, [unsigned][..].into()))
            });
            self.code.calc(Lt, &bounds)
        });
        self.masked(mask, |v| v.insts(&body.insts));
        self.in_vector = false;
        self.may_stream = None;
        self.width = IDLE_WIDTH;
    }

    /// A loop over the `u32`s from zero up to `end`.
    pub fn count(&mut self, end: Reg, step: u32, body: impl FnOnce(&mut Self, Reg)) {
        let [counter, step] = [0, step].map(|number| self.code.constant(Type::U32, 1, number.into()));
        let stmts = self.nested(|v| {
            let go_on = v.code.calc(Lt, &[counter, end]);
            v.code.push(Stmt::BreakUnless(go_on));
            body(v, counter);
            v.code.push(Stmt::Set(counter, Expr::Calc(Add, [counter, step][..].into())));
        });
        self.code.push(Stmt::Loop(stmts));
    }

    pub fn load_frame(&mut self, ty: Type, offset: u32) -> Reg {
        self.code.set(ty, 1, Expr::Load(ty, Address { offset: offset as i32, ..Address::default() }))
    }
}
