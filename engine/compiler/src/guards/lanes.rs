//! A `lanes` loop whose lanes may race runs in one lane, in order, and so gives rustc's answer. Marks would need more
//! workgroup memory than a GPU has to spare, and clearing at every barrier.

use crate::ir::*;

/// A `lanes` loop is known by its first index.
pub fn name(inst: &Inst) -> Option<Value> {
    inst.regions.first().filter(|_| matches!(inst.op, Op::Parallel(Level::Lanes, _)))?.params.first().copied()
}

pub fn run_in_order(function: &mut Function, loops: &[Value]) {
    function.rewrite(|b, mut inst| {
        if name(&inst).is_some_and(|name| loops.contains(&name)) {
            let mut body = std::mem::take(&mut inst.regions[0]);
            let zero = b.word(0);
            for (index, extent) in
                std::mem::take(&mut body.params).into_iter().zip(std::mem::take(&mut inst.args)).rev()
            {
                body.params.push(index);
                body = b.region(&[], |b| _ = b.emit(Op::For(Order::Sequential), &[zero, extent], &[], vec![body]));
            }
            inst.regions[0] = body;
        }
        b.push(inst);
    });
}
