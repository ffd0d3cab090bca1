//! Gives each thread of an element-wise kernel several neighbouring iterations, so that it can load and store vectors.

use crate::Span;
use crate::ir::{Calc::*, *};
use crate::passes::as_loop;
use crate::target::GpuTarget;
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_ITERATIONS: u32 = 4;
const VECTOR_BYTES: u32 = 16;
const MOST_INSTRUCTIONS: usize = 100;

/// How many iterations a thread should take: more than one only if the grid has no branch, loop or check, and each
/// access is to the iteration's own element or to one that all share.
pub fn factor(function: &Function, grid: &Inst, target: &GpuTarget) -> u32 {
    let body = &grid.regions[0];
    let [index] = body.params[..] else { return 1 };
    let mut varying = FxHashSet::from_iter([index]);
    let mut widest = None;
    for inst in &body.insts {
        match inst.op {
            Op::Load(_, ty) | Op::Store(_, ty) if inst.args[0] == index => widest = widest.max(Some(ty.size())),
            Op::Load(..) if !varying.contains(&inst.args[0]) => {}
            Op::Calc(_) | Op::Reduce(..) => {}
            _ => return 1,
        }
        if inst.args.iter().any(|arg| varying.contains(arg)) {
            varying.extend(&inst.results);
        }
    }
    let is_fit = body.insts.len() <= MOST_INSTRUCTIONS
        && function.ty(index) == Type::U32
        && (target.merges_accesses || suits_arrays_of_vectors(body, target));
    widest.filter(|_| is_fit).map_or(1, |size| (VECTOR_BYTES / size).min(MOST_ITERATIONS))
}

/// Each array must have a binding of its own, and one type of 32 bits.
fn suits_arrays_of_vectors(body: &Region, target: &GpuTarget) -> bool {
    let mut types = FxHashMap::default();
    let keeps_its_type = |inst: &Inst| match inst.op {
        Op::Reduce(memory, ty, _) => *types.entry(memory).or_insert(ty) == ty,
        Op::Load(memory, ty) | Op::Store(memory, ty) => *types.entry(memory).or_insert(ty) == ty && ty.size() == 4,
        _ => true,
    };
    // Where arithmetic takes the time, four copies of it would only keep the driver's compiler busy.
    let is_light = body.insts.len() <= MOST_INSTRUCTIONS / 4 && !body.any(&|inst| matches!(inst.op, Op::Calc(Math(_))));
    // The status and the partial results take a binding each.
    is_light && body.insts.iter().all(keeps_its_type) && types.len() + 2 <= target.buffers as usize
}

/// Makes a grid of whole bundles of `factor` iterations. Also gives the code of those that are left over, for one thread.
pub fn bundle(b: &mut Builder, mut grid: Inst, factor: u32, target: &GpuTarget) -> (Inst, Region) {
    let body = grid.regions.remove(0);
    let extent = grid.args[0];
    let bundles = b.calc_int(Div, extent, factor);
    let bundle = b.new_named(Type::U32, "bundle");
    let region = b.region(&[bundle], |b| {
        let first = b.calc_int(Mul, bundle, factor);
        interleave(b, &body, first, factor, !target.merges_accesses);
    });
    b.span = Span::default();
    let rest = b.region(&[], |b| {
        let first = b.calc_int(Mul, bundles, factor);
        let bounds = [b.word(0), b.calc_int(Rem, extent, factor)];
        let one_by_one = b.count_carrying(bounds, &[], |b, step, _| {
            let index = b.calc(Add, [first, step]);
            b.splice(None, &body, &[index])
        });
        // A driver would unroll a counted loop, though this one has at most three trips.
        as_loop(b, one_by_one);
    });
    (Inst { args: [bundles][..].into(), regions: vec![region], ..grid }, rest)
}

/// Iterations may run in any order, so each instruction is done for all of them before the next.
fn interleave(b: &mut Builder, body: &Region, first: Value, factor: u32, in_runs: bool) {
    let start = |step| FxHashMap::from_iter([(body.params[0], b.calc_int(Add, first, step))]);
    let mut copies: Vec<_> = (0..factor).map(start).collect();
    for inst in &body.insts {
        b.span = inst.span;
        let is_own = in_runs && inst.args.first() == body.params.first();
        match inst.op {
            Op::Load(memory, ty) if is_own => {
                let elements = b.emit(Op::LoadRun(memory, ty, 0), &[first], &vec![ty; copies.len()], Vec::new());
                copies.iter_mut().zip(elements).for_each(|(copy, element)| _ = copy.insert(inst.results[0], element));
                continue;
            }
            Op::Store(memory, ty) if is_own => {
                let values = copies.iter().map(|copy| *copy.get(&inst.args[1]).unwrap_or(&inst.args[1]));
                b.effect(Op::StoreRun(memory, ty, 0), &Vec::from_iter([first].into_iter().chain(values)));
                continue;
            }
            _ => {}
        }
        for copy in &mut copies {
            let args: Values = inst.args.iter().map(|arg| *copy.get(arg).unwrap_or(arg)).collect();
            let types: Vec<_> = inst.results.iter().map(|result| b.ty(*result)).collect();
            for (result, copied) in inst.results.iter().zip(b.emit(inst.op.clone(), &args, &types, Vec::new())) {
                b.name_of(*result).cloned().iter().for_each(|name| b.suggest_name(copied, name));
                copy.insert(*result, copied);
            }
        }
    }
}
