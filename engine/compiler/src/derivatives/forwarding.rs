//! Has loads of variables take what was last stored, where that is known. A derivative then passes straight from value to
//! value, and needs no shadow of the variable.

use super::arrays::is_buffer;
use super::prepare::rewrite;
use super::{changed_by, made_in};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What some scalars of each variable hold, by their indices. Those of one variable are all of one type.
type Known = FxHashMap<Memory, FxHashMap<u64, Value>>;

pub fn forward_stores(b: &mut Builder, code: &mut Region) {
    b.open();
    visit(b, std::mem::take(&mut code.insts), Known::default());
    *code = b.close(&code.params, &code.yields);

    let mut unread: FxHashSet<_> = made_in(code).into_iter().filter(|memory| !is_buffer(b, *memory)).collect();
    code.walk(&mut |inst| inst.op.read().iter().for_each(|memory| _ = unread.remove(memory)));
    rewrite(b, code, |b, inst| {
        if !inst.op.memories().any(|memory| unread.contains(&memory)) {
            b.push(inst);
        }
    });
}

fn visit(b: &mut Builder, insts: Vec<Inst>, mut known: Known) {
    for mut inst in insts {
        b.enter(&mut inst);
        let index = inst.args.first().and_then(|index| b.constant(*index));
        match (inst.op.clone(), index) {
            (Op::Load(memory, ty), Some(index)) => {
                let held = known.get(&memory).and_then(|scalars| scalars.get(&index));
                if let Some(value) = held.filter(|value| b.ty(**value) == ty) {
                    b.replace(inst.results[0], *value);
                    continue;
                }
            }
            (Op::Store(memory, ty), Some(index)) if !is_buffer(b, memory) => {
                let scalars = known.entry(memory).or_default();
                if scalars.values().next().is_some_and(|other| b.ty(*other) != ty) {
                    scalars.clear();
                }
                scalars.insert(index, inst.args[1]);
            }
            _ => {
                let before = (inst.op == Op::If).then(|| known.clone());
                inst.walk(&mut |inner| {
                    let declared = if let Op::Declare(memory) = inner.op { Some(memory) } else { None };
                    changed_by(&inner.op).chain(declared).for_each(|memory| _ = known.remove(&memory));
                });
                b.rebuild_regions(&mut inst, |b, insts| visit(b, insts, before.as_ref().unwrap_or(&known).clone()));
            }
        }
        b.push(inst);
    }
}
