//! Turns local variables whose every index is constant into SSA values.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A scalar of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Cell {
    memory: Memory,
    index: u64,
    access: Type,
    /// That of its value, which may be wider than the access.
    ty: Type,
}

pub fn promote(function: &mut Function) {
    let mut promoted = function.body.declared();
    let indexed = function.indexed_memories();
    promoted.retain(|memory| function.memory(*memory).space == Space::Local && !indexed.contains(memory));
    if !promoted.is_empty() {
        let mut state = Promoter { promoted, current: FxHashMap::default(), leaving: Vec::new() };
        function.rebuild(|b, insts| state.visit(b, insts));
    }
}

struct Promoter {
    promoted: FxHashSet<Memory>,
    current: FxHashMap<Cell, Value>,
    /// For each enclosing `Loop`, the cells that its `While` must hand out.
    leaving: Vec<Vec<Cell>>,
}

impl Promoter {
    fn cell(&self, function: &Function, inst: &Inst) -> Option<Cell> {
        let (memory, access) = inst.op.access().filter(|(memory, _)| self.promoted.contains(memory))?;
        let value = inst.results.first().or(inst.args.get(1))?;
        Some(Cell { memory, index: function.constant(inst.args[0])?, access, ty: function.ty(*value) })
    }

    fn read(&self, b: &mut Builder, cells: &[Cell]) -> Values {
        cells.iter().map(|cell| self.current.get(cell).copied().unwrap_or_else(|| b.bits(cell.ty, 0))).collect()
    }

    /// Gives each cell a new value, to be defined by a region or an instruction.
    fn renew(&mut self, b: &mut Builder, cells: &[Cell]) -> Values {
        let fresh = |cell: &Cell| {
            let name = b.memory(cell.memory).name.clone();
            let value = b.new_named(cell.ty, &name);
            self.current.insert(*cell, value);
            value
        };
        cells.iter().map(fresh).collect()
    }

    fn visit(&mut self, b: &mut Builder, insts: Vec<Inst>) {
        for mut inst in insts {
            b.enter(&mut inst);
            match (&inst.op, self.cell(b, &inst)) {
                (Op::Declare(memory), _) if self.promoted.contains(memory) => continue,
                (Op::Store(memory, _), Some(cell)) => {
                    let name = b.memory(*memory).name.clone();
                    b.suggest_name(inst.args[1], &name);
                    self.current.insert(cell, inst.args[1]);
                    continue;
                }
                (_, Some(cell)) => {
                    let value = self.read(b, &[cell])[0];
                    b.replace(inst.results[0], value);
                    continue;
                }
                (Op::While, _) => inst.args.extend(self.read(b, self.leaving.last().map_or(&[], Vec::as_slice))),
                _ if !inst.regions.is_empty() => self.thread_through(b, &mut inst),
                _ => {}
            }
            b.push(inst);
        }
    }

    fn thread_through(&mut self, b: &mut Builder, inst: &mut Inst) {
        let declared = inst.declared();
        let mut written = BTreeSet::new();
        inst.walk(&mut |inner| {
            let stored =
                self.cell(b, inner).filter(|cell| inner.op.written().is_some() && !declared.contains(&cell.memory));
            written.extend(stored);
        });
        let cells = Vec::from_iter(written);
        let before = self.read(b, &cells);
        for region in &mut inst.regions {
            match inst.op {
                Op::If => self.current.extend(cells.iter().copied().zip(before.iter().copied())),
                _ => {
                    inst.args.extend(before.iter().copied());
                    region.params.extend(self.renew(b, &cells));
                }
            }
            self.leaving.push(cells.clone());
            b.open();
            self.visit(b, std::mem::take(&mut region.insts));
            region.yields.extend(self.read(b, &cells));
            *region = b.close(&region.params, &region.yields);
            self.leaving.pop();
        }
        inst.results.extend(self.renew(b, &cells));
    }
}
