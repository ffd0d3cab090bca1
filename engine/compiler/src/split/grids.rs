//! Merges directly nested parallel loops into one grid, and makes a `For` of each other inner one, which keeps its mark
//! as `Order::Any`.

use crate::ir::*;
use rustc_hash::FxHashSet;

pub fn form(function: &mut Function) {
    function.rebuild(|b, insts| visit(b, insts, None));
    function.stage = Stage::Partitioned;
}

/// `within` is the level of the innermost grid around the instructions.
fn visit(b: &mut Builder, insts: Vec<Inst>, within: Option<Level>) {
    for mut inst in insts {
        let mut inside = within;
        if let Op::Parallel(level, _) = inst.op {
            if within.is_none() || (within, level) == (Some(Level::Workgroups), Level::Lanes) {
                while inst.args.len() < 3 && absorb_inner(b, &mut inst) {}
                inside = Some(level);
            } else {
                inst.args.insert(0, b.word(0));
                inst.op = Op::For(Order::Any);
            }
        }
        b.rebuild_regions(&mut inst, |b, insts| visit(b, insts, inside));
        if inside != within {
            reduce_private_variables_serially(b, &mut inst);
        }
        b.push(inst);
    }
}

/// A loop that became serial reduces into a variable of one iteration, in order.
fn reduce_private_variables_serially(b: &mut Builder, grid: &mut Inst) {
    let private = grid.declared();
    b.rebuild_regions(grid, |b, insts| update_in_place(b, insts, &private));
}

fn update_in_place(b: &mut Builder, insts: Vec<Inst>, private: &FxHashSet<Memory>) {
    for mut inst in insts {
        match inst.op {
            Op::Reduce(memory, ty, calc) if private.contains(&memory) => inst.op = Op::Update(memory, ty, calc),
            Op::Parallel(..) => {}
            _ => b.rebuild_regions(&mut inst, |b, insts| update_in_place(b, insts, private)),
        }
        b.push(inst);
    }
}

/// Merges the loop that ends `outer`'s body into `outer`, if what stands before it can be repeated by every iteration.
fn absorb_inner(b: &mut Builder, outer: &mut Inst) -> bool {
    let body = &outer.regions[0];
    let same_level =
        |inner: &Inst| matches!((&inner.op, &outer.op), (Op::Parallel(a, _), Op::Parallel(b, _)) if a == b);
    let Some((inner, before)) = body.insts.split_last().filter(|(inner, _)| same_level(inner)) else { return false };
    let private = outer.declared();
    let written = inner.regions[0].written();
    let changed = body.written();
    let repeats_safely = |inst: &Inst| match inst.op {
        Op::Load(memory, _) | Op::Declare(memory) => !written.contains(&memory),
        Op::Store(memory, _) => private.contains(&memory),
        Op::Calc(_) | Op::Check(_) | Op::Iteration(_) | Op::If | Op::Len(_) => true,
        _ => false,
    };
    if before.iter().any(|inst| inst.any(&|inst| !repeats_safely(inst))) {
        return false;
    }

    // The inner extent moves out of the loop, so it must be computed from what no iteration changes.
    let mut needed = FxHashSet::from_iter(inner.args.iter().copied());
    let mut moved = FxHashSet::default();
    for (position, inst) in before.iter().enumerate().rev() {
        if inst.results.iter().any(|result| needed.contains(result)) {
            if let Op::Load(memory, _) = inst.op
                && (changed.contains(&memory)
                    || private.contains(&memory)
                    || b.memory(memory).bytes == 0
                    || b.constant(inst.args[0]).is_none())
            {
                return false;
            }
            needed.extend(&inst.args);
            moved.insert(position);
        }
    }
    if body.params.iter().any(|index| needed.contains(index)) {
        return false;
    }

    // That the inner extent has 32 bits is checked too, which one of zero passes.
    let is_about_extent = |condition: Value| {
        let bound = |inst: &Inst| {
            inst.op == Op::Calc(Calc::Le)
                && needed.contains(&inst.args[0])
                && b.constant(inst.args[1]) == Some(u32::MAX.into())
        };
        before.iter().any(|inst| inst.results[..] == [condition] && bound(inst))
    };
    let can_fail =
        before.iter().any(|inst| inst.any(&|inst| matches!(inst.op, Op::Check(_)) && !is_about_extent(inst.args[0])));

    let body = &mut outer.regions[0];
    let mut inner = body.insts.pop().expect("found above");
    let inner_body = inner.regions.remove(0);
    for (position, inst) in std::mem::take(&mut body.insts).into_iter().enumerate() {
        if moved.contains(&position) { b.push(inst) } else { body.insts.push(inst) }
    }
    if can_fail && b.constant(inner.args[0]).is_none_or(|extent| extent == 0) {
        run_alone_if_empty(b, outer, inner.args[0]);
    }
    let body = &mut outer.regions[0];
    body.insts.extend(inner_body.insts);
    body.params.extend(inner_body.params);
    outer.args.extend(inner.args);
    true
}

/// A grid with an empty axis has no iterations, and so would skip the checks that stand before the inner loop.
fn run_alone_if_empty(b: &mut Builder, outer: &Inst, inner_extent: Value) {
    let is_empty = b.calc_int(Calc::Eq, inner_extent, 0);
    b.when(is_empty, |b| {
        let indices: Vec<_> = outer.args.iter().map(|_| b.new_value(Type::U32)).collect();
        let body = b.region(&indices, |b| _ = b.splice(None, &outer.regions[0], &indices));
        b.push(Inst { regions: vec![body], ..outer.clone() });
    });
}
