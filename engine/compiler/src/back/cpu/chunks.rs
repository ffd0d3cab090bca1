//! Turns a kernel into the function that runs one chunk of its grid. The only parallel loops left have one axis, and
//! become vector loops.

use crate::back::log;
use crate::back::reduce::{Accumulator, Reduction};
use crate::ir::{Calc::*, *};

/// Returns the accumulators of the grid's reductions. In the end, the first element of each holds the chunk's part.
pub fn schedule(function: &mut Function, width: u32, one_by_one: bool) -> Vec<Accumulator> {
    log::lower_prints(function);
    let (part, _) = function.new_param(Type::U32, "part");
    let mut chunk = Chunk { width, one_by_one, part, accumulators: Vec::new() };
    let mut bounds = Vec::new();
    let mut partials = Vec::new();
    function.rebuild_grid(|b, grid| {
        bounds.extend(grid.args.iter().map(|_| [b.new_named(Type::U32, "start"), b.new_named(Type::U32, "end")]));
        chunk.parallel(b, grid, &bounds, false, |b, accumulator, total| {
            let first = b.word(0);
            b.store(accumulator.memory, first, total);
            b.effect(Op::Export(accumulator.memory), &[]);
            partials.push(accumulator);
        });
    });
    function.body.params.extend(bounds.concat());
    function.stage = Stage::Chunk;
    partials
}

struct Chunk {
    width: u32,
    /// Whether the last axis is a plain loop too.
    one_by_one: bool,
    part: Value,
    /// Each lane accumulates into its own element.
    accumulators: Vec<Accumulator>,
}

impl Chunk {
    fn parallel(
        &mut self,
        b: &mut Builder,
        mut inst: Inst,
        bounds: &[[Value; 2]],
        is_inner: bool,
        mut deliver: impl FnMut(&mut Builder, Accumulator, Value),
    ) {
        let body = inst.regions.remove(0);
        let reductions = Reduction::within(b, &body, is_inner);
        let lanes: Vec<_> = (0..self.width).map(|lane| b.word(lane)).collect();
        for reduction in &reductions {
            let memory = b.new_memory("partial", Space::Workgroup, self.width * reduction.ty().size());
            let identity = reduction.identity(b);
            lanes.iter().for_each(|lane| b.store(memory, *lane, identity));
            self.accumulators.push(Accumulator { reduction: *reduction, memory });
        }
        self.over_axes(b, &inst.op, &body.params, bounds, body.insts);
        for accumulator in self.accumulators.split_off(self.accumulators.len() - reductions.len()) {
            let Accumulator { reduction, memory } = accumulator;
            let mut values: Vec<_> = lanes.iter().map(|lane| b.load(memory, reduction.ty(), *lane)).collect();
            while values.len() > 1 {
                values = values.chunks(2).map(|pair| b.calc(reduction.calc, [pair[0], pair[1]])).collect();
            }
            deliver(b, accumulator, values[0]);
        }
    }

    fn over_axes(&mut self, b: &mut Builder, op: &Op, indices: &[Value], bounds: &[[Value; 2]], body: Vec<Inst>) {
        let (Some(&index), Some(&[start, end])) = (indices.first(), bounds.first()) else { return self.body(b, body) };
        if indices.len() > 1 || self.one_by_one || matches!(op, Op::Parallel(Level::Workgroups, _)) {
            let inner = b.region(&[index], |b| self.over_axes(b, op, &indices[1..], &bounds[1..], body));
            b.emit(Op::For(Order::Sequential), &[start, end], &[], vec![inner]);
            return;
        }
        let count = b.calc(Sub, [end, start]);
        let offset = b.new_value(Type::U32);
        let inner = b.region(&[offset], |b| {
            let true_index = b.calc(Add, [start, offset]);
            b.replace(index, true_index);
            self.body(b, body);
        });
        b.emit(op.clone(), &[count], &[], vec![inner]);
    }

    fn body(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            match inst.op {
                Op::Parallel(..) => {
                    let bounds: Vec<_> = inst.args.iter().map(|extent| [b.word(0), *extent]).collect();
                    self.parallel(b, inst, &bounds, true, |b, accumulator, total| {
                        accumulator.reduction.finish(b, total)
                    });
                }
                Op::Part => b.replace(inst.results[0], self.part),
                Op::Reduce(..) => {
                    let Accumulator { reduction, memory } = Accumulator::of(&self.accumulators, &inst);
                    let lane = b.value(Op::Builtin(Builtin::Lane), &[], Type::U32);
                    reduction.accumulate(b, memory, lane, inst.args[1]);
                }
                _ => {
                    b.rebuild_regions(&mut inst, |b, insts| self.body(b, insts));
                    b.push(inst);
                }
            }
        }
    }
}
