//! The parameters that give a kernel's loops and arrays their shape, such as the channels of a pixel.
//!
//! Where one is small, knowing it changes the best schedule: a loop over it unrolls, and a stride of it is no gather.

use super::Formulas;
use crate::ir::{Calc::*, *};

/// Their positions.
pub fn shaping_params(kernel: &Function) -> Vec<usize> {
    let grid = kernel.grid();
    let formulas = Formulas::within(&kernel.body);
    let mut indices = Vec::new();
    let mut sizes = if grid.rank() > 1 { grid.inst.args.to_vec() } else { Vec::new() };
    grid.body.walk(&mut |inst| match inst.op {
        Op::For(_) => sizes.extend(inst.controls()),
        _ => indices.extend(inst.op.access().map(|_| inst.args[0])),
    });
    let is_fixed = |value: Value| formulas.is_made_of(value, &kernel.body.params);
    let addressing = formulas.closure(indices);
    grid.body.walk(&mut |inst| match inst.op {
        Op::Calc(Mul | Div | Rem) if addressing.contains(&inst.results[0]) && !is_fixed(inst.results[0]) => {
            sizes.extend(&inst.args);
        }
        Op::Calc(Select) if addressing.contains(&inst.results[0]) => sizes.push(inst.args[0]),
        _ => {}
    });
    let shaping = formulas.closure(sizes.into_iter().filter(|size| is_fixed(*size)));
    let params = kernel.body.params.iter().enumerate();
    let is_shaping = |param: Value| shaping.contains(&param) && !kernel.ty(param).is_float();
    params.filter(|(_, param)| is_shaping(**param)).map(|(position, _)| position).collect()
}
