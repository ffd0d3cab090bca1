//! A kernel is a prologue and a grid. Code that takes one apart goes through here.

use super::*;

/// The parallel loop that a kernel ends with.
#[derive(Clone, Copy)]
pub struct Grid<'f> {
    pub inst: &'f Inst,
    pub level: Level,
    pub origin: &'f Origin,
    /// Its parameters are the indices, outermost first.
    pub body: &'f Region,
}

impl Grid<'_> {
    pub fn rank(&self) -> usize {
        self.body.params.len()
    }

    pub fn span(&self) -> Span {
        self.inst.span
    }

    pub fn has_inner_loop(&self) -> bool {
        self.body.any(&|inst| inst.op.is_loop())
    }
}

impl Function {
    /// Only for a function in one of the stages of a kernel.
    pub fn grid(&self) -> Grid<'_> {
        match self.body.insts.last() {
            Some(inst @ Inst { op: Op::Parallel(level, origin), regions, .. }) if self.stage.is_kernel() => {
                Grid { inst, level: *level, origin, body: &regions[0] }
            }
            _ => unreachable!("`{}` is no kernel", self.name),
        }
    }

    /// Keeps a kernel's prologue, and replaces its grid by what `write` makes of it.
    pub(crate) fn rebuild_grid(&mut self, write: impl FnOnce(&mut Builder, Inst)) {
        self.rebuild(|b, insts| {
            let grid = b.extend_to_grid(insts);
            write(b, grid);
        });
    }
}

impl Builder {
    /// Pushes the prologue of a kernel's instructions, and returns the grid.
    pub(crate) fn extend_to_grid(&mut self, mut insts: Vec<Inst>) -> Inst {
        let grid = insts.pop().expect("a kernel ends with its grid");
        self.extend(insts);
        grid
    }
}
