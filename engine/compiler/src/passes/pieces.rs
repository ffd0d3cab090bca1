//! A kernel that runs a part of its grid, on parts of its arrays, for data that a device cannot hold at once.

use crate::ir::*;
use crate::{Kernel, limits};

/// A part of an array starts at a multiple of this, which keeps vectors aligned.
pub const WINDOW_ALIGNMENT: u64 = 16;

/// After its own arguments, the kernel takes the first index of its outermost axis, and for each of the buffers
/// returned where the device's part of it starts, in units of `WINDOW_ALIGNMENT`. Indices and lengths stay true.
pub fn piecewise(kernel: &Kernel) -> (Kernel, Vec<u32>) {
    limits::with_deep_stack(|| {
        let mut function = kernel.function.clone();
        start_anywhere(&mut function);
        let mut starts: Vec<(u32, Value)> = Vec::new();
        function.rewrite(|b, inst| shift(b, inst, &mut starts));
        function.body.params.extend(starts.iter().map(|(_, start)| *start));
        function.verify("pieces");
        (Kernel { function, ..*kernel }, starts.into_iter().map(|(buffer, _)| buffer).collect())
    })
}

/// Gives a kernel one more parameter, from which its outermost axis then counts.
pub fn start_anywhere(function: &mut Function) {
    let first = function.new_named(Type::U32, "first");
    function.rebuild_grid(|b, mut grid| {
        let outermost = grid.regions[0].params.first_mut();
        let renamed = outermost.map(|index| (std::mem::replace(index, b.new_value(Type::U32)), *index));
        b.rebuild_regions(&mut grid, |b, insts| {
            if let Some((index, offset)) = renamed {
                let true_index = b.calc(Calc::Add, [first, offset]);
                b.replace(index, true_index);
            }
            b.extend(insts);
        });
        b.push(grid);
    });
    function.body.params.push(first);
}

fn shift(b: &mut Builder, mut inst: Inst, starts: &mut Vec<(u32, Value)>) {
    if let Some((memory, ty)) = inst.op.access()
        && let MemoryInfo { space: Space::Buffer(buffer), bytes: 0, name } = b.memory(memory).clone()
    {
        let known = starts.iter().position(|(known, _)| *known == buffer).unwrap_or_else(|| {
            starts.push((buffer, b.new_named(Type::U32, &format!("{name}_start"))));
            starts.len() - 1
        });
        let start = b.calc_int(Calc::Mul, starts[known].1, WINDOW_ALIGNMENT / u64::from(ty.size()));
        inst.args[0] = b.calc(Calc::Sub, [inst.args[0], start]);
    }
    b.push(inst);
}
