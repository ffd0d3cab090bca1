//! An update that no other iteration can disturb is a load, some arithmetic and a store.

use super::{Pass, TIDY};
use crate::analysis::hazards;
use crate::ir::*;

pub const PRIVATE_UPDATES: Pass = Pass::new("private_updates", |function| {
    function.rewrite(|b, inst| match inst.op.access() {
        Some((memory, _)) if b.memory(memory).space == Space::Local => in_place(b, inst),
        _ => b.push(inst),
    });
});

/// The others wait for a launch, whose arguments may show more.
pub const UNCONTENDED_UPDATES: Pass = Pass::new("uncontended_updates", |function| {
    if !function.body.any(&|inst| matches!(inst.op, Op::Update(..) | Op::Peek(..))) {
        return;
    }
    let contended: Vec<_> = hazards(function).into_iter().map(|hazard| hazard.memory).collect();
    function.rewrite(|b, inst| match inst.op.access() {
        Some((memory, _)) if !contended.contains(&memory) => in_place(b, inst),
        _ => b.push(inst),
    });
    TIDY.run(function);
});

/// Pushes an `Update` or a `Peek` as plain accesses, and anything else as it is.
pub fn in_place(b: &mut Builder, inst: Inst) {
    match inst.op {
        Op::Peek(memory, ty) => b.push(Inst { op: Op::Load(memory, ty), ..inst }),
        Op::Update(memory, ty, calc) => {
            let old = b.value(Op::Load(memory, ty), &inst.args[..1], b.ty(inst.args[1]));
            let new = inst.args[1..].iter().fold(old, |total, operand| b.calc(calc, [total, *operand]));
            let new = if ty.is_integer() && ty.size() < 4 { b.extend_from(new, ty) } else { new };
            b.effect(Op::Store(memory, ty), &[inst.args[0], new]);
        }
        _ => b.push(inst),
    }
}
