//! Gives each thread of an element-wise kernel several neighbouring iterations, so that it can load and store vectors.

use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_ITERATIONS: u32 = 4;
const VECTOR_BYTES: u32 = 16;
const MOST_INSTRUCTIONS: usize = 100;

/// How many iterations a thread should take: more than one only if the grid has no branch, loop or check, and each
/// access is to the iteration's own element or to one that all share.
pub fn factor(function: &Function, grid: &Inst) -> u32 {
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
    let is_fit = body.insts.len() <= MOST_INSTRUCTIONS && function.ty(index) == Type::U32;
    widest.filter(|_| is_fit).map_or(1, |size| (VECTOR_BYTES / size).min(MOST_ITERATIONS))
}

/// Makes a grid of bundles of `factor` iterations, the last of which may be short.
pub fn bundle(b: &mut Builder, mut grid: Inst, factor: u32) -> Inst {
    let body = grid.regions.remove(0);
    let extent = grid.args[0];
    let whole = b.calc_int(Div, extent, factor);
    let rest = b.calc_int(Rem, extent, factor);
    let extra = b.calc_int(Min, rest, 1);
    let bundles = b.calc(Add, [whole, extra]);
    let bundle = b.new_named(Type::U32, "bundle");
    let region = b.region(&[bundle], |b| {
        let first = b.calc_int(Mul, bundle, factor);
        let is_whole = b.calc(Lt, [bundle, whole]);
        let together = b.region(&[], |b| interleave(b, &body, first, factor));
        let one_by_one = b.region(&[], |b| b.count(first, extent, |b, index| _ = b.splice(None, &body, &[index])));
        b.emit(Op::If, &[is_whole], &[], vec![together, one_by_one]);
    });
    Inst { args: [bundles][..].into(), regions: vec![region], ..grid }
}

/// Iterations may run in any order, so each instruction is done for all of them before the next.
fn interleave(b: &mut Builder, body: &Region, first: Value, factor: u32) {
    let start = |step| FxHashMap::from_iter([(body.params[0], b.calc_int(Add, first, step))]);
    let mut copies: Vec<_> = (0..factor).map(start).collect();
    for inst in &body.insts {
        b.span = inst.span;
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
